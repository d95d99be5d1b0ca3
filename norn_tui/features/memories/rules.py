"""Which memories a change or a shell command brings up, by their triggers. It needs no model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from norn_tui.core import clock
from norn_tui.core.errors import GitError
from norn_tui.core.git.added import added_by_commits
from norn_tui.core.model.memory import Memory
from norn_tui.core.model.record import is_expired
from norn_tui.core.model.triggers import COMMAND, Added, Hit, Triggers
from norn_tui.features.memories.flags import with_flags
from norn_tui.features.memories.lookup import triggers_of
from norn_tui.features.memories.reach import Reach
from norn_tui.session import Session

_RECENT_COMMITS = 100
_BROAD_SHARE, _FEWEST_COMMITS = 0.15, 3
_MOST_PLACES = 5


class Firing(NamedTuple):
    memory: Memory
    hits: list[Hit]

    @property
    def places(self) -> str:
        places = [*dict.fromkeys(map(str, self.hits))]
        more = f" and {len(places) - _MOST_PLACES:,} more" if len(places) > _MOST_PLACES else ""
        return ", ".join(places[:_MOST_PLACES]) + more


def fired(session: Session, added: Added, command: str = "", any_command: str = "") -> list[Firing]:
    """Return the memories that have a trigger in the added lines or in the command, rules first.

    In `any_command`, only the triggers for commands count.
    Paths start at the project's root. What has expired, or waits as unconfirmed, does not fire.
    """
    view, now = session.view, clock.now()
    triggers = triggers_of(session)
    hits = [*triggers.in_files(added), *triggers.in_command(command)]
    hits += [hit for hit in triggers.in_command(any_command) if hit.trigger.startswith(COMMAND)]
    found = session.visible(view.entries(view.rows_with("trigger", {hit.trigger for hit in hits})))
    entries = [entry for entry in found if not (entry.risks or is_expired(entry.record, now))]
    firings, reach = [], Reach(session, f"{command} {any_command}")
    by_id = {entry.id: entry for entry in entries}
    for memory in sorted(with_flags(session, entries, []), key=lambda memory: not memory.rule):
        own = {trigger.lower(): trigger for trigger in memory.triggers}  # The view ignores letter case.
        its = (hit._replace(trigger=own[key]) for hit in hits if (key := hit.trigger.lower()) in own)
        if held := [hit for hit in dict.fromkeys(its) if reach.holds(by_id[memory.id], hit.path)]:
            firings.append(Firing(memory, held))
    return firings


def warn_of_broad(session: Session, triggers: Iterable[str]) -> None:
    """Leave a notice for each of these new triggers that would have fired on many recent commits."""
    project, finder = session.project, Triggers(each for each in triggers if not each.startswith(COMMAND))
    if not (finder and project and project.repository):
        return
    with suppress(GitError):  # No commit yet, a partial clone, or a history that is too slow to read.
        commits = _recent_commits(project.root, project.repository.refs_signature())
        counts = Counter(
            each for added in commits for each in {hit.trigger for hit in finder.in_files(added)}
        )
        session.notices += [
            f"The trigger {trigger!r} would have fired on {count} of the last {len(commits)} commits."
            " Make it narrower, or drop it."
            for trigger, count in counts.most_common()
            if count >= max(_BROAD_SHARE * len(commits), _FEWEST_COMMITS)
        ]


@lru_cache(1)  # For an agent that saves many notes.
def _recent_commits(root: Path, _refs: str) -> Sequence[Added]:
    return added_by_commits(root, _RECENT_COMMITS)
