"""What an agent is told as it starts: the few memories that it must know, then an index of the rest."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from norn_tui.agent_text.budget import tokens, tokens_for
from norn_tui.agent_text.quoting import detail, writer
from norn_tui.agent_text.sections import Claim, Item, Sections, lay_out, select
from norn_tui.errors import InputError
from norn_tui.model.memory import Filter, Memory
from norn_tui.operations.conflicts import BRIEF_WAIT, find_conflicts
from norn_tui.operations.delivery import (
    IS_DATA,
    Delivery,
    in_full,
    log_delivery,
    needless_rows,
    on_files,
    split_waiting,
    waiting_notice,
    withheld_rows,
)
from norn_tui.operations.filtering import passing_rows
from norn_tui.operations.flags import flagged_rows, with_flags
from norn_tui.operations.handoffs import open_handoffs
from norn_tui.operations.importance import most_important
from norn_tui.session import Session
from norn_tui.text import plural

_HOW_TO = (
    "Call `get` with the ids of titles that bear on your task, `recall` for anything else or an unfamiliar"
    " error, and `remember` for decisions, corrections and lessons."
)
_FOR_REVIEW = (
    "conflict",
    "disputed",
    "outdated",
    "unconfirmed",
    "code-changed",
    "code-missing",
    "stale",
    "unshared",
)
_ON_TASK = 8
_MOST_PATHS = 5
_MOST_TOPICS = 12
_SHARE_IN_FULL = 2 / 3  # Of the room, so that many pins leave some for the index.
_SHARE_FOR_TOPICS = 0.04
_SHORTEST_LINE = 6  # In tokens.
_CLOSING = 12


class Situation(NamedTuple):
    project: str
    branch: str
    total: int
    review: dict[str, int]
    uncommitted: list[str]

    def lines(self) -> list[str]:
        """Say it in words, the most needed first: a small budget drops the last."""
        place = "".join(
            f" {word} {detail(name)}" for word, name in (("for", self.project), ("on", self.branch)) if name
        )
        lines = [f"Norn briefing{place}: {plural(self.total, 'memory')}. {IS_DATA}", _HOW_TO]
        if self.review:
            counts = (f"{count:,} {flag}" for flag, count in self.review.items())
            lines.append(f"For the user's review: {', '.join(counts)}.")
        if paths := self.uncommitted:
            more = f" and {len(paths) - _MOST_PATHS:,} more" if len(paths) > _MOST_PATHS else ""
            lines.append(f"Uncommitted: {', '.join(map(detail, paths[:_MOST_PATHS]))}{more}.")
        return lines


def context(
    session: Session, task: str, files: Sequence[str], *, budget: int | None, wait: float, claim: Claim
) -> Delivery:
    """Return a briefing within `budget` tokens. Without `files`, the uncommitted ones count as in hand."""
    if budget is not None and budget < 1:
        raise InputError("The budget must be at least 1.")
    budget = budget or tokens_for(session.settings.briefing_characters)
    visible, withheld = set(passing_rows(session)), withheld_rows(session)
    situation, handoffs = _situation(session, visible), open_handoffs(session)
    on_task, waiting = split_waiting(_on_task(session, task, wait))
    opening = [*situation.lines(), *waiting_notice(waiting, claim)]
    opening[2:2] = map(detail, session.warnings())
    if any("unconfirmed" in handoff.flags for handoff in handoffs):
        opening.insert(1, "A handoff is unconfirmed, so it is left out until the user confirms it.")
    while len(opening) > 1 and tokens("\n".join(opening)) > budget // 2:
        opening.pop()
    room = budget - tokens("\n".join(opening)) - _CLOSING

    confirmed = [Item(handoff, handoff.content) for handoff in handoffs if "unconfirmed" not in handoff.flags]
    first = {
        "Pinned": in_full(session, Filter(flags=("pinned",)), withheld),
        "Last handoff": confirmed[:1],
        "Unfinished handoffs of other agents": confirmed[1:],
        "On the task": on_task,
        "On the files in hand": on_files(session, files or situation.uncommitted, withheld),
    }
    ids = {item.memory.id for items in first.values() for item in items}
    rest = visible - withheld - {entry.row for entry in session.view.by_ids(ids)}
    sections, left_over = select(first, int(room * _SHARE_IN_FULL) if rest else room, claim)
    room -= tokens("\n".join(["", *lay_out(sections)]))

    index, shown = _index(session, left_over, rest, room, claim)
    omitted = len(left_over) + len(rest) - len(shown)
    unshown = rest - {entry.row for entry in session.view.by_ids(shown)}
    closing = [_closing(session, omitted, unshown, int(room * _SHARE_FOR_TOPICS))] if omitted else []
    sections = _uncut(sections, room - tokens("\n".join(["", *lay_out(index), *closing])))
    log_delivery(session, "briefing", sections | index)
    return Delivery(opening, sections | index, omitted, closing, situation._asdict())


def _situation(session: Session, visible: set[int]) -> Situation:
    counts = {flag: len(flagged_rows(session, flag, BRIEF_WAIT) & visible) for flag in _FOR_REVIEW}
    review = {flag: count for flag, count in counts.items() if count}
    if (project := session.project) is None:
        return Situation("", "", len(visible), review, [])
    uncommitted = project.repository.uncommitted_files(project.root) if project.repository else []
    return Situation(project.name, project.branch, len(visible), review, uncommitted)


def _on_task(session: Session, task: str, wait: float) -> list[Item]:
    if not task:
        return []
    from norn_tui.operations.relevance import on_task

    return on_task(session, task, _ON_TASK, needless_rows(session), wait)


def _index(
    session: Session, first: list[Memory], rows: set[int], room: int, claim: Claim
) -> tuple[Sections, list[str]]:
    """Return these memories in full if all fit, else as many titles as do; and the ids with a place."""
    entries = most_important(session, rows, room // _SHORTEST_LINE)
    conflicts = find_conflicts(session, {entry.row for entry in entries}, wait=0) if entries else []
    memories = first + with_flags(session, entries, conflicts)
    whole = {"Memories in full": [Item(memory, memory.content) for memory in memories]}
    if len(entries) == len(rows) and tokens("\n".join(["", *lay_out(whole)])) <= room:
        sections = whole
    else:
        titles = _by_writer(memories, room)
        is_complete = len(entries) == len(rows) and sum(map(len, titles.values())) == len(memories)
        sections = titles if is_complete else _by_writer(memories, int(room * (1 - _SHARE_FOR_TOPICS)))
    placed = [item.memory.id for items in sections.values() for item in items]
    claimed = {heading: [*filter(claim, items)] for heading, items in sections.items()}
    return {heading: items for heading, items in claimed.items() if items}, placed


def _uncut(sections: Sections, spare: int) -> Sections:
    """Give the texts that were cut for the sake of the index their whole length, where it has left room."""
    result: Sections = {}
    for heading, items in sections.items():
        for item in items:
            whole = item if item.is_title else item._replace(text=item.memory.content)
            fits = (extra := tokens(whole.line) - tokens(item.line)) < spare
            spare -= extra if fits else 0
            result.setdefault(heading, []).append(whole if fits else item)
    return result


def _by_writer(memories: list[Memory], room: int) -> Sections:
    """Group as many titles as fit. A heading for each agent spares each line its name."""
    sections: Sections = {}
    text = ""
    for memory in memories:
        heading = (
            f"Titles, written by {detail(writer(memory))}" if memory.agent else "Titles, written by people"
        )
        item = Item(memory, memory.title, is_title=True)
        text += f"\n{item.line}" if heading in sections else f"\n{heading}:\n{item.line}"
        if tokens(text) > room:
            break
        sections.setdefault(heading, []).append(item)
    return sections


def _closing(session: Session, omitted: int, rows: set[int], room: int) -> str:
    """Say how many memories have no line, and what they are about: their tags, or else their kinds."""
    counts = Counter(session.view.counts("tag", among=rows))
    if counts.total() < len(rows) / 2:
        counts.update(session.view.counts("kind", among=rows))
    topics = [f"{detail(name)} {count:,}" for name, count in counts.most_common(_MOST_TOPICS)]
    while topics and tokens(f" Topics: {', '.join(topics)}.") > room:
        topics.pop()
    about = f" Topics: {', '.join(topics)}." if topics else ""
    return f"{omitted:,} more omitted; recall finds them.{about}"
