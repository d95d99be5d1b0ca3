"""Seeding: handing an agent what the repository knows, so that a new memory does not start empty."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from norn_tui import clock
from norn_tui.agent_text.budget import tokens
from norn_tui.agent_text.quoting import detail
from norn_tui.code.sources import Sources
from norn_tui.errors import InputError
from norn_tui.formats.finding import source_of
from norn_tui.model.record import Record
from norn_tui.operations.lookup import in_trash
from norn_tui.seeding import auto_memory, automation, brief, commits, guides, habits, history
from norn_tui.seeding.clue import Clue
from norn_tui.seeding.known import Known
from norn_tui.session import Session
from norn_tui.store.journal import Seeding
from norn_tui.store.project import Project
from norn_tui.text import plural

BUDGET = 7000  # Tokens. Claude Code cuts a command's output at 30,000 characters.
LEAST_BUDGET = 600
_CLOSING_TOKENS = 50
_WORK_SECONDS = 3600
_NOTES_OF_A_SEEDING = 3


class Seed(NamedTuple):
    text: str  # For the agent: instructions, then the clues.
    clues: list[Clue]
    left_out: int  # For want of room.
    covered: int  # By an earlier run or by a memory.
    notices: list[str]

    def to_json(self) -> dict[str, Any]:
        keys = ("topic", "source", "files", "text")
        clues = [{key: getattr(clue, key) for key in keys} for clue in self.clues]
        counts = {"leftOut": self.left_out, "covered": self.covered}
        return {"text": self.text, "clues": clues, **counts, "notices": self.notices}


def seed(session: Session, budget: int | None, *, again: bool) -> Seed:
    """Return the best clues that no memory holds and, unless `again`, no earlier seeding covered."""
    budget = BUDGET if budget is None else budget
    if budget < LEAST_BUDGET:
        raise InputError(f"A budget of {budget} tokens holds too little.", f"Give {LEAST_BUDGET} or more.")
    session.require_project()
    sources, notices = session.checkout.drift.sources, list[str]()
    paths = sources.listing()
    log = history.read_commits(sources, set(paths))
    # Of two with one key, the first stands: the newest commit, or the main guide.
    every = [*commits.commit_clues(log), *habits.habit_clues(log), *_from_files(session, paths, notices)]
    found = list({clue.key: clue for clue in reversed(every)}.values())[::-1]

    live = [entry.record for entry in session.view.all_entries(session.actor.rights.filter)]
    known = Known(live + [item.record for item in in_trash(session) if item.reason == "forgotten"])
    last = session.journal.seeding()
    covered = {*last.covered, *(last.found if _was_acted_on(last, found, known, live) else ())}
    new = [clue for clue in found if (again or clue.key not in covered) and not known.holding(clue)]

    reasons = commits.by_what_is_left([clue for clue in new if clue.topic == "reason"], log, sources)
    notices += _limits(session, log)
    room = budget - tokens("\n\n".join([brief.INSTRUCTIONS, *notices])) - _CLOSING_TOKENS
    chosen = brief.choose([*reasons, *(clue for clue in new if clue.topic != "reason")], room)
    if session.actor.rights.write:
        keys = [clue.key for clue in chosen]
        session.journal.note_seeding(Seeding(sorted(covered), keys, clock.now(), session.actor.agent))
    if chosen:
        session.begin_assignment("seed")
    result = Seed("", chosen, len(new) - len(chosen), len(found) - len(new), notices)
    return result._replace(text=_text(result))


def _from_files(session: Session, paths: list[str], notices: list[str]) -> Iterator[Clue]:
    """Yield the clues in guides, task files and clients' notes, but not in those that have been imported."""
    project, sources = session.require_project(), session.checkout.drift.sources
    imported = session.view.counts("source")
    yield from guides.guide_clues(sources, (path for path in paths if path not in imported))
    yield from automation.automation_clues(sources, paths)
    yield from _from_above(project)
    if not session.actor.rights.covers({}, "private"):  # What may not see private notes may not see these.
        return
    for client, file in auto_memory.note_files(project):
        if source_of(file.resolve(), project.root) not in imported:
            try:
                yield from auto_memory.auto_memory_clues(client, file)
            except (InputError, OSError):
                notices.append(f"{client}'s note {detail(file.name)} cannot be read as text.")


def _from_above(project: Project) -> Iterator[Clue]:
    """Yield, for a project in a subfolder, the repository's guides and the task files that name it."""
    if not project.repository or project.root == project.repository.root:
        return
    sources = Sources(replace(project, root=project.repository.root))
    folder = project.root.relative_to(sources.root)
    outside = [path for path in sources.listing() if not path.startswith(f"{folder.as_posix()}/")]
    tasks = automation.automation_clues(sources, outside, naming=folder.as_posix())
    for clue in (*guides.guide_clues(sources, outside), *tasks):
        yield clue._replace(files=tuple("../" * len(folder.parts) + path for path in clue.files))


def _was_acted_on(last: Seeding, found: list[Clue], known: Known, live: list[Record]) -> bool:
    """Tell whether memories came of the last run. One that was only looked at, or undone, covers nothing."""
    later = {each["id"]: each for each in live if each["createdAt"] >= last.at and "source" not in each}
    if not (last.found and later):
        return False
    began = datetime.fromisoformat(last.at)
    at_once = sum(
        "agent" in each
        and (datetime.fromisoformat(each["createdAt"]) - began).total_seconds() < _WORK_SECONDS
        for each in later.values()
    )
    offered = set(last.found)
    holders = (record for clue in found if clue.key in offered for record in known.holding(clue))
    return at_once >= (1 if last.agent else _NOTES_OF_A_SEEDING) or any(
        each["id"] in later for each in holders
    )


def _limits(session: Session, log: list[history.Commit]) -> Iterator[str]:
    repository = session.require_project().repository
    if repository and (repository.common_dir / "shallow").exists():
        yield "This clone is shallow. After `git fetch --unshallow`, another run covers the older commits."
    if repository and repository.is_partial() and not any(commit.changed for commit in log):
        yield "This partial clone cannot tell which files a commit changed."


def _text(result: Seed) -> str:
    closing = list(result.notices)
    if result.left_out:
        closing.append(f"Left out: {plural(result.left_out, 'weaker clue')}. A larger budget may show more.")
    if result.covered:
        closing.append(
            f"Already covered: {plural(result.covered, 'clue')}. `norn seed --again` offers those not saved."
        )
    if not (result.clues or result.left_out):
        return "\n".join(["There is nothing new to seed the memory with.", *closing])
    return "\n\n".join(filter(None, [brief.INSTRUCTIONS, *brief.lay_out(result.clues), "\n".join(closing)]))
