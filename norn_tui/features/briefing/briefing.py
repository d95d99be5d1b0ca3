"""What an agent is told as it starts: the few memories that it must know, then an index of the rest."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from norn_tui.core import clock
from norn_tui.core.agent_text.budget import tokens, tokens_for
from norn_tui.core.agent_text.prompts import IS_DATA
from norn_tui.core.agent_text.quoting import detail, title_line, writer
from norn_tui.core.errors import InputError
from norn_tui.core.model.memory import FLAGS, Filter, Memory
from norn_tui.core.store.activity import Usage
from norn_tui.core.store.homes import is_within
from norn_tui.core.store.view import Entry
from norn_tui.core.text import plural
from norn_tui.features.briefing import delivery, reminders
from norn_tui.features.briefing.delivery import NEW_READER, Delivery, Item, Reader, Sections, lay_out
from norn_tui.features.briefing.handoffs import open_handoffs
from norn_tui.features.memories.flags import BRIEF_WAIT, find_conflicts, flagged_rows, with_flags
from norn_tui.features.memories.reach import Reach
from norn_tui.features.memories.reading import passing_rows
from norn_tui.session import Session

_HOW_TO = (
    "Call `get` with the ids of titles that bear on your task, `recall` for anything else or an unfamiliar"
    " error, and `remember` for decisions, corrections and lessons."
)
_FOR_REVIEW = [flag for flag in FLAGS if flag not in ("expired", "unused")]
_FIRST = _PINNED, _RULES, _MORE_RULES = "Pinned", "Rules of this project", "More rules, as titles"
_MOST_RULES = 300  # More titles than a briefing has room for.
_MOST_PATHS, _MOST_PACKAGES = 5, 20
_MOST_TOPICS = 12
_SHARES_IN_FULL = (0.92, 0.85, 0.75, 0.6)  # Of the room: the first that leaves each pin and rule a title.
_SHARE_FOR_TOPICS = 0.04
_SHORTEST_LINE = 6  # In tokens.
_CLOSING = 12
# Conventions come first: an agent cannot know to ask for them, while an error leads it to a bug's note.
_BY_KIND = {
    "convention": 3,
    "preference": 3,
    "decision": 2,
    "architecture": 2,
    "procedure": 2,
    "reference": 0,
}
_OTHER_KINDS = 1
_ON_THE_BRANCH = 3
_HALF_LIFE_DAYS = 60


def context(
    session: Session,
    task: str = "",
    files: Sequence[str] = (),
    *,
    budget: int | None = None,
    wait: float = 15,
    reader: Reader = NEW_READER,
) -> Delivery:
    """Return a briefing within `budget` tokens. Without `files`, the uncommitted ones count as in hand."""
    if budget is not None and budget < 1:
        raise InputError("The budget must be at least 1.")
    budget = budget or tokens_for(session.settings.briefing_characters)
    visible = set(passing_rows(session))
    (situation, opening), handoffs = _situation(session, visible), open_handoffs(session)
    reach = Reach(session, task, files or situation["uncommitted"])
    needless = delivery.needless_rows(session, reader) | reach.other_projects
    withheld = needless | flagged_rows(session, "unconfirmed")
    on_task = {"On the task": reminders.on_task(session, task, needless | reach.apart, wait)}
    unconfirmed = delivery.unconfirmed_among(on_task, reader)
    opening += delivery.unconfirmed_notice(unconfirmed)
    if any("unconfirmed" in handoff.flags for handoff in handoffs):
        opening.insert(1, "A handoff is unconfirmed, so it is left out until the user confirms it.")
    while len(opening) > 1 and tokens("\n".join(opening)) > budget // 2:
        opening.pop()
    room = budget - tokens("\n".join(opening)) - _CLOSING

    confirmed = [Item(handoff, handoff.content) for handoff in handoffs if "unconfirmed" not in handoff.flags]
    first = {
        _PINNED: delivery.in_full(session, Filter(flags=("pinned",)), withheld | reach.apart),
        _RULES: _rules(session, files or situation["uncommitted"], visible - withheld),
        "Last handoff": confirmed[:1],
        "Unfinished handoffs of other agents": confirmed[1:],
        **on_task,
        "On the files in hand": delivery.on_files(session, files or situation["uncommitted"], withheld),
    }
    first[_RULES][:0] = [item for item in first["On the task"] if item.memory.rule]
    for heading in first.keys() - _FIRST:
        first[heading] = [item for item in first[heading] if not item.memory.rule]
    ids = {item.memory.id for items in first.values() for item in items}
    rest = visible - withheld - {entry.row for entry in session.view.by_ids(ids)}
    for share in _SHARES_IN_FULL if rest else (1, *_SHARES_IN_FULL):
        sections, left_over = delivery.select(first, int(room * share), reader)
        if sum(tokens(title_line(memory)) + 1 for memory in left_over if memory.marks) <= room * (1 - share):
            break
    room -= tokens("\n".join(["", *lay_out(sections)]))

    index, shown = _index(session, left_over, rest, room, reader)
    omitted = len(left_over) + len(rest) - len(shown)
    unshown = rest - {entry.row for entry in session.view.by_ids(shown)}
    closing = [_closing(session, omitted, unshown, int(room * _SHARE_FOR_TOPICS))] if omitted else []
    sections = _uncut(sections, room - tokens("\n".join(["", *lay_out(index), *closing])))
    sections = dict(sorted((sections | index).items(), key=lambda each: each[0] not in _FIRST))
    if given := [item.memory.id for items in sections.values() for item in items if not item.is_title]:
        session.log("briefing", given)
    return Delivery(opening, sections, omitted, closing, unconfirmed, situation)


def _rules(session: Session, files: Sequence[str], rows: set[int]) -> list[Item]:
    """Return the rules: those for the folder in hand, those for all code, then the rest; the newest first."""
    view, project = session.view, session.project
    if not (rules := view.rows(among=rows.intersection(view.rows_with("mark", ["rule"])), sort="updated")):
        return []
    placed, near = {*view.rows_with("path"), *view.rows_with("project")}, set()
    if project and placed.intersection(rules):
        from norn_tui.features.memories.links import rows_about

        inside = (
            session.start.relative_to(project.root).parts if project.root in session.start.parents else ()
        )
        near = rows_about(session, [str(session.start)] if inside else files[:_MOST_RULES])
        near.update(view.rows_with("project", [*inside, "/".join(inside)]))
    reach, others, followed = Reach(session), {*view.rows_with("home")}, {*view.rows_with("follows")}
    near, placed = near - others | reach.near, placed - others
    rules.sort(
        key=lambda row: (row not in near, row in reach.apart, row in placed, row in others, row in followed)
    )
    return [
        Item(memory, memory.content) for memory in with_flags(session, view.entries(rules[:_MOST_RULES]), [])
    ]


def most_important(session: Session, rows: set[int], limit: int) -> list[Entry]:
    """Return up to `limit` of these rows, by kind, use, recency and the files that the branch has changed.

    Imported text comes last, since it can be read in the repository.
    """
    view, usage = session.view, session.stores.activity.usage()
    on_branch, reach = _on_the_branch(session) & rows, Reach(session)
    if len(rows) > 4 * limit:  # Read only those that could make it.
        used = sorted(usage, key=lambda key: -usage[key].uses)[:limit]
        candidates = {*sorted(on_branch)[-limit:], *(entry.row for entry in view.by_ids(used))}
        notes = rows.difference(view.rows_with("source"))
        nearest = [rows.intersection(each) for each in (view.own_rows(), reach.near)]
        for kind in view.counts("kind"):
            newest = view.rows(Filter(kinds=(kind,)), sort="updated")
            for among in (rows, notes, *nearest):
                candidates.update([row for row in newest if row in among][:limit])
        rows = rows & candidates

    def weight(entry: Entry) -> float:
        days = max(clock.seconds_since(entry.record["updatedAt"]), 0) / clock.DAY
        total = _BY_KIND.get(entry.record["kind"], _OTHER_KINDS) + math.pow(0.5, days / _HALF_LIFE_DAYS)
        total += math.log2(1 + usage.get(entry.id, Usage()).uses)
        return total + (_ON_THE_BRANCH if entry.row in on_branch else 0)

    def rank(entry: Entry) -> tuple[bool, bool, float, float, str]:
        record = entry.record
        return (
            "rule" not in record,
            "imported" in record,
            reach.distance(entry),
            -round(weight(entry), 2),
            entry.id,
        )

    return sorted(view.entries(rows), key=rank)[:limit]


def _on_the_branch(session: Session) -> set[int]:
    project = session.project
    if not (project and project.repository and session.view.rows_with("path")):
        return set()
    from norn_tui.features.memories.links import rows_about

    changed = project.repository.branch_files(project.root)
    return rows_about(session, [str(project.root / path) for path in changed])


def _situation(session: Session, visible: set[int]) -> tuple[dict[str, Any], list[str]]:
    """Return the project's state for JSON, and in words: the most needed first, as a budget cuts the last."""
    counts = {flag: len(flagged_rows(session, flag, BRIEF_WAIT) & visible) for flag in _FOR_REVIEW}
    review, project = {flag: count for flag, count in counts.items() if count}, session.project
    name, branch = (project.name, project.branch) if project else ("", "")
    paths = project.repository.uncommitted_files(project.root) if project and project.repository else []
    place = "".join(f" {word} {detail(text)}" for word, text in (("for", name), ("on", branch)) if text)
    lines = [f"Norn briefing{place}: {plural(len(visible), 'memory')}. {IS_DATA}", _HOW_TO]
    lines += map(detail, session.warnings())
    if packages := sorted(each for each in session.stores.neighbours() if is_within(each, session.folder)):
        named = (
            f"{_some(packages, _MOST_PACKAGES)}. Their notes come with their files, or name one in `recall`"
        )
        lines.append(f"Packages with memories of their own: {named}.")
    if doubts := ", ".join(f"{n:,} {flag}" for flag, n in review.items() if flag != "unshared"):
        lines.append(f"For the user's review: {doubts}.")
    if paths:
        lines.append(f"Uncommitted: {_some(paths, _MOST_PATHS)}.")
    state = {"project": name, "branch": branch, "total": len(visible), "review": review, "uncommitted": paths}
    return state, lines


def _some(names: list[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(detail, names[:most])) + more


def _index(
    session: Session, first: list[Memory], rows: set[int], room: int, reader: Reader
) -> tuple[Sections, list[str]]:
    """Return these memories in full if all fit, else as many titles as do; and the ids with a place."""
    entries = most_important(session, rows, room // _SHORTEST_LINE)
    conflicts = find_conflicts(session, {entry.row for entry in entries}, wait=0) if entries else []
    memories = sorted(first, key=lambda memory: not memory.marks) + with_flags(session, entries, conflicts)
    sections = {"Memories in full": [Item(memory, memory.content) for memory in memories]}
    if len(entries) < len(rows) or tokens("\n".join(["", *lay_out(sections)])) > room:
        sections = _by_writer(memories, int(room * (1 - _SHARE_FOR_TOPICS)))
    news = {key: [item for item in items if item.fact not in reader.told] for key, items in sections.items()}
    placed = [item.memory.id for items in sections.values() for item in items]
    return {heading: items for heading, items in news.items() if items}, placed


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
        heading = f"Titles, written by {detail(writer(memory)) if memory.agent else 'people'}"
        heading = _MORE_RULES if memory.rule else heading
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
