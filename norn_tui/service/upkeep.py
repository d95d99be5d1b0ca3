"""Overviews of a project's state and health."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from norn_tui import config
from norn_tui.errors import GitError, InputError, StoreError
from norn_tui.model.difference import Difference, between
from norn_tui.model.memory import Memory
from norn_tui.service.history import History
from norn_tui.service.projects import Projects
from norn_tui.service.reviewing import Reviewing, ReviewItem
from norn_tui.service.session import action

if TYPE_CHECKING:
    from norn_tui.search.index import IndexState

_TOP = 10


@dataclass(frozen=True)
class Status:
    project: str | None
    branch: str
    memories: dict[str, int]
    unshared: list[Difference]
    uncommitted: list[Difference]
    review: list[ReviewItem]
    notices: list[str]


@dataclass(frozen=True)
class Stats:
    total: int
    scopes: dict[str, int]
    kinds: dict[str, int]
    tags: dict[str, int]
    authors: dict[str, int]
    most_used: list[tuple[Memory, int]]
    never_used: list[Memory]  # The oldest few.
    never_used_count: int

    def to_json(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("total", "scopes", "kinds", "tags", "authors")}
        most_used = [memory.to_json() | {"recalls": recalls} for memory, recalls in self.most_used]
        return counts | {"mostUsed": most_used, "neverUsed": self.never_used_count}


class Upkeep(Reviewing, History, Projects):
    @action
    def status(self) -> Status:
        """What is unshared, what is exported but not committed, and what needs review."""
        project = self.project
        return Status(
            str(project.root) if project else None,
            project.branch if project else "",
            self.counts("scope"),
            self._unshared(),
            self._uncommitted(),
            self.review(*self._topics().keys() - {"unshared"}),
            self.notices(),
        )

    @action
    def notices(self) -> list[str]:
        """Things about the project itself that a person should know, each with the next step."""
        if (project := self.project) is None:
            return self.warnings()
        notices = self.warnings() + [
            f"memory.json has {damage}; `norn import` repairs it." for damage in self._stores.damage()[:3]
        ]
        if self._stores.is_team_project() and not self._stores.has_file():
            notices.append("This branch has no memory.json; team memories wait until one that has it.")
        if ignored := config.ignored_settings(project.config_file):
            notices.append(f".norn/config.toml cannot set {', '.join(ignored)}; Norn ignores that.")
        return [*notices, *self._adoption_notices(project)]

    @action
    def stats(self) -> Stats:
        recalls = {key: used.recalls for key, used in self._stores.activity.usage().items() if used.recalls}
        used = {entry.row: recalls[entry.record["id"]] for entry in self._visible(self._view.by_ids(recalls))}
        unused = [row for row in self.rows(sort="oldest") if row not in used]
        top = self.fetch(sorted(used, key=lambda row: -used[row])[:_TOP], quick=True)
        return Stats(
            len(used) + len(unused),
            scopes=self.counts("scope"),
            kinds=self.counts("kind"),
            tags=self.counts("tag"),
            authors=self.counts("by"),
            most_used=[(memory, used[row]) for row, memory in top.items()],
            never_used=[*self.fetch(unused[:_TOP], quick=True).values()],
            never_used_count=len(unused),
        )

    @action
    def warm(self) -> None:
        """Start the engine, and indexing behind it. Returns at once."""
        self._place.search.warm()

    @action
    def index_state(self) -> "IndexState":
        return self._place.search.state()

    def engine_status(self) -> dict[str, Any]:
        from norn_tui.engine.client import engine_status

        return engine_status()

    def stop_engine(self) -> bool:
        """False if it was not running. It starts again when it is needed."""
        from norn_tui.engine.client import stop_engine

        return stop_engine()

    def _uncommitted(self) -> list[Difference]:
        if self.project and self._stores.has_file():
            committed = {}
            with suppress(GitError, StoreError, InputError):
                if self._history().git.is_committed():
                    return []
                committed = self._history(whole=True).records("HEAD")
            return between(committed, self._view.in_file(self._view.file_ids()))
        return []
