"""A bounded list of what is in doubt, for an agent to work through. Norn finds; the agent judges."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from norn_tui.core.agent_text.budget import excerpt, tokens
from norn_tui.core.agent_text.prompts import IS_DATA, RULE_AND_TRIGGERS
from norn_tui.core.agent_text.quoting import cues, quote, quoted_lines
from norn_tui.core.errors import InputError
from norn_tui.core.language.terms import overlap
from norn_tui.core.model.memory import MARKS, Memory
from norn_tui.core.screening.secrets import redact
from norn_tui.core.store.doubts import Kind
from norn_tui.core.store.view import Entry
from norn_tui.features.briefing.briefing import most_important
from norn_tui.features.briefing.handoffs import HANDOFFS
from norn_tui.features.memories import flags
from norn_tui.features.memories.flags import flagged_rows, with_flags
from norn_tui.features.memories.reading import passing_rows
from norn_tui.features.symbols.code_browsing import code_diff
from norn_tui.session import Session

BUDGET = 6000
_MOST_OF_A_TOPIC = 12
_MOST_TO_JUDGE = 60
_ASKED = "asked whether a rule"
_MOST_PAIRS = 2000
_LONGEST_TEXT = 900
_LONGEST_DIFF = 1200
_WAIT_SECONDS = 0.4  # For each of: contradictions that are still being indexed, and the code's diffs.
_OPENING = f"""Tidy this project's memory with Norn's tools. {IS_DATA}
Check each item against the code before you change it, and leave alone what you cannot check. The user \
reviews your changes, and one `norn undo` takes them all back. End with a short account of what you did.
If a memory below is a rule or a trap, `update` it with these. {RULE_AND_TRIGGERS}"""
_STILL_TRUE = "call `feedback` with still-true"
# What to do about each topic, the most pressing first.
_INSTRUCTIONS = {
    "disputed": "An agent found these wrong. Correct each with `update`, or `forget` it."
    f" If it is right, {_STILL_TRUE}.",
    "drifted": f"The code of these has changed or gone. If a memory still holds, {_STILL_TRUE};"
    " else `update` or `forget` it.",
    "pair": "Each pair may repeat or contradict itself; the newer comes first. To keep one, `update` it with"
    f" `replaces` naming the other, and merged content if need be. If both hold, {_STILL_TRUE} on the older.",
    "unhelpful": "These are often shown, and never used. Give each a sharper `when` with `update`,"
    " or `forget` it.",
    "untitled": "These lack a `title` (the point, in about 10 words) or a `when` (one sentence: the tasks,"
    " questions or symptoms to show it for). Add them with `update`, and leave the content alone.",
}


class TidyItem(NamedTuple):
    topic: str
    memories: list[Memory]
    diff: str = ""

    @property
    def text(self) -> str:
        lines = [quote(memory, excerpt(memory.content, None, _LONGEST_TEXT)) for memory in self.memories]
        if self.topic != "pair":  # A cue cannot be sharpened unseen.
            lines += [f"  {line}" for line in cues(self.memories[0], ["triggers", "when"])]
        if self.diff:
            lines.append(f"  Its code's diff {quoted_lines(self.diff)}")
        return "\n".join(lines)


class WorkList(NamedTuple):
    items: list[TidyItem]
    omitted: int
    unjudged: list[Memory]  # Nothing is wrong with these, but they may be rules or traps.
    more_unjudged: int

    @property
    def text(self) -> str:
        parts = [] if self.items or self.omitted else ["Nothing in this project's memory needs tidying."]
        parts += [_OPENING] if self.items or self.omitted or self.unjudged else []
        for topic, instruction in _INSTRUCTIONS.items():
            if texts := [item.text for item in self.items if item.topic == topic]:
                parts.append(instruction + "\n" + ("\n\n" if topic == "pair" else "\n").join(texts))
        if texts := [TidyItem("", [memory]).text for memory in self.unjudged]:
            parts.append("\n".join(["Of these, only judge whether they are rules or traps.", *texts]))
        if waiting := self.omitted + self.more_unjudged:
            parts.append(f"{waiting:,} more wait for the next tidy.")
        return "\n\n".join(parts)

    def to_json(self) -> dict[str, Any]:
        items = [
            item._asdict() | {"memories": [each.to_json() for each in item.memories]} for item in self.items
        ]
        unjudged = [memory.to_json() for memory in self.unjudged]
        return {"items": items, "omitted": self.omitted, "unjudged": unjudged, "text": self.text}


def tidy(session: Session, budget: int | None) -> WorkList:
    """Return the work list, and make what the asking agent's conversation changes next one batch."""
    if budget is not None and budget < 1:
        raise InputError("The budget must be at least 1.")
    unfit = flagged_rows(session, "unconfirmed") | flagged_rows(session, "expired")
    unfit.update(session.view.rows_with("follows"))  # Only their source can change these.
    rows = set(passing_rows(session)) - unfit - set(session.view.rows(HANDOFFS))
    checks = {doubt.id: doubt.at for doubt in session.stores.doubts(Kind.CHECKED)}
    untitled = rows & set(session.view.rows_with("mark", ["untitled"]))
    drifted = rows & (flagged_rows(session, "code-changed") | flagged_rows(session, "code-missing"))
    candidates = {
        "disputed": [[entry] for entry in _disputed(session, checks) if entry.row in rows],
        "drifted": [[entry] for entry in session.view.entries(sorted(drifted))],
        "pair": [pair for pair in _pairs(session, checks) if all(entry.row in rows for entry in pair)],
        "unhelpful": [[entry] for entry in _unhelpful(session) if entry.row in rows],
        "untitled": [[entry] for entry in most_important(session, untitled, _MOST_OF_A_TOPIC)],
    }
    total = sum(map(len, candidates.values())) - len(candidates["untitled"]) + len(untitled)
    room = (budget or BUDGET) - tokens("\n\n".join([_OPENING, *_INSTRUCTIONS.values()]))
    items = []
    for item in _in_turns(session, candidates):
        if (cost := tokens(item.text) + 1) <= room:
            items.append(item)
            room -= cost
    # The answer "not a rule" changes nothing in a memory, so a list keeps it from being asked again.
    asked = {*(session.view.cached(_ASKED) or ()), *(memory.id for item in items for memory in item.memories)}
    rows -= {*session.view.rows_with("trigger"), *(entry.row for entry in session.view.by_ids(asked))}
    unjudged = []
    for memory in with_flags(session, most_important(session, rows, _MOST_TO_JUDGE), []):
        if (room := room - tokens(TidyItem("", [memory]).text) - 1) >= 0:
            unjudged.append(memory)
    if session.actor.agent:
        session.view.cache(_ASKED, [*asked, *(memory.id for memory in unjudged)])
    if items or unjudged:
        session.begin_assignment("tidy")
    return WorkList(items, total - len(items), unjudged, len(rows) - len(unjudged))


def _in_turns(session: Session, candidates: dict[str, list[list[Entry]]]) -> Iterator[TidyItem]:
    """Yield each topic's first item, then each one's second, and so on: a long topic crowds out no other."""
    deadline = time.monotonic() + _WAIT_SECONDS
    for place in range(_MOST_OF_A_TOPIC):
        for topic, groups in candidates.items():
            if place < len(groups) and (topic != "drifted" or place == 0 or time.monotonic() < deadline):
                diff = code_diff(session, groups[place][0].id) if topic == "drifted" else ""
                shown = excerpt(redact(diff[: 2 * _LONGEST_DIFF]), None, _LONGEST_DIFF)
                yield TidyItem(topic, with_flags(session, groups[place], []), shown)


def _disputed(session: Session, checks: dict[str, str]) -> list[Entry]:
    """Return the disputed memories, without those that were since found true: a person settles these."""
    disputed = {doubt.id: doubt.at for doubt in session.stores.doubts(Kind.DISPUTED)}
    return [
        each
        for each in flags.flagged(session, "disputed")
        if checks.get(each.id, "") < (disputed.get(each.id) or each.record["updatedAt"])
    ]


def _pairs(session: Session, checks: dict[str, str]) -> list[list[Entry]]:
    """Return the conflicts, then the most alike pairs, that nobody has judged since the newer was written."""
    noted = [{doubt.id, other} for doubt in session.stores.doubts(Kind.SIMILAR) for other in doubt.data]
    row_of = {entry.id: entry.row for entry in session.view.by_ids(set().union(*noted))}
    rows = [frozenset(row_of[key] for key in ids if key in row_of) for ids in noted]
    rows += [frozenset((one, other)) for one, other, _ in session.checkout.search.similar_pairs()]
    similar = flags.unsettled(session, dict.fromkeys(rows[-_MOST_PAIRS:], ""))
    similar.sort(key=lambda pair: -overlap(*(each.record["content"][:_LONGEST_TEXT] for each in pair[:2])))
    pairs = {
        (newer.id, older.id): [newer, older]
        for newer, older, _ in flags.find_conflicts(session, wait=_WAIT_SECONDS) + similar
        if max(checks.get(newer.id, ""), checks.get(older.id, "")) < newer.record["updatedAt"]
    }
    return [*pairs.values()]


def _unhelpful(session: Session) -> list[Entry]:
    """Return the unused memories that have been shown often, and again since they last changed."""
    usage = session.stores.activity.usage()
    often = (key for key, each in usage.items() if each.recalls >= flags.OFTEN_SHOWN and not each.uses)
    entries = sorted(session.view.by_ids(often), key=lambda entry: -usage[entry.id].recalls)
    unpinned = (entry for entry in entries if entry.record.keys().isdisjoint(MARKS))
    return [entry for entry in unpinned if usage[entry.id].last > entry.record["updatedAt"]]
