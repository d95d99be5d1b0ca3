"""The few memories that bear on what an agent is doing right now.

A memory is given with a prompt if it passes these steps. An error and a file go the same way from step 3.

1. `_for_prompt`: the prompt has a request in it, as a menu answer or a client's notice has not.
2. `_candidates`: the search finds the memory, and `search/confidence.py` puts it above the bar.
3. `delivery.needless_rows`: it is not expired, outdated, a handoff, or in a file that the client loads.
4. `_surest`: it is one of the three best, and close to the first. A doubtful one goes as its title.
5. `delivery.select`: it is confirmed, this conversation has not had it, and it fits the budget.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from norn_tui.core.agent_text.budget import Budget, tokens
from norn_tui.core.agent_text.prompts import IS_DATA
from norn_tui.core.code.link import split_rows
from norn_tui.core.language import failures, periods, prompts, terms
from norn_tui.core.search import confidence
from norn_tui.core.search.ranking import by_time_alone, with_room_for_notes
from norn_tui.core.search.results import Hit
from norn_tui.core.text import searchable
from norn_tui.features.briefing import delivery
from norn_tui.features.briefing.delivery import NEW_READER, Delivery, Item, Reader, Sections
from norn_tui.features.memories.links import rows_about
from norn_tui.features.memories.reach import FAR, Reach
from norn_tui.features.memories.reading import rows_of_period, searchable_rows
from norn_tui.features.recall.matches import as_matches
from norn_tui.session import Session

_HEADINGS = {
    "prompt": "Possibly relevant to this prompt",
    "error": "Possibly relevant to this error",
    "file": "About the code just read or edited",
}
_OPENING = f"From Norn, the project's memory. {IS_DATA}"
_TITLES = "A line without an age is a title; `get` has the text."
_MOST_PER_CAUSE, _MOST_ON_FILES, _MOST_ON_TASK = 3, 6, 8
_BUDGET, _CLOSING = 500, 17  # In tokens.


class _Candidate(NamedTuple):
    hit: Hit
    confidence: float  # How far it is above the bar.


def remind(
    session: Session,
    prompt: str = "",
    files: Sequence[str] = (),
    *,
    error: str = "",
    reader: Reader = NEW_READER,
) -> Delivery:
    """Return the memories that bear on a prompt, files or a command's error. Never waits for the model."""
    needless = delivery.needless_rows(session, reader)
    reach = Reach(session, prompt or error, files)
    apart = needless | reach.apart if prompt or error else needless
    on_files = delivery.on_files(session, files, needless)
    few = _few_in_full(on_files)
    found = {
        _HEADINGS["prompt"]: _surest(session, reach, _for_prompt(session, prompt, apart, wait=0)),
        _HEADINGS["error"]: _surest(session, reach, _for_error(session, error, apart)),
        _HEADINGS["file"]: few,
    }
    unconfirmed = delivery.unconfirmed_among(found, reader)
    closing = delivery.unconfirmed_notice(unconfirmed)
    room = _BUDGET - tokens("\n".join([_OPENING, *closing, _TITLES])) - _CLOSING
    chosen, left_over = delivery.select(found, room, reader)
    if not (chosen or closing):
        return delivery.NOTHING
    _log(session, chosen, files)
    if any(item.is_title for items in chosen.values() for item in items):
        closing.insert(0, _TITLES)
    if omitted := len(left_over) + len(on_files) - len(few):
        closing.append(f"{omitted:,} more omitted; recall finds them.")
    return Delivery([_OPENING], chosen, omitted, closing, unconfirmed)


def on_task(session: Session, task: str, without: set[int], wait: float) -> list[Item]:
    """Return the memories for a briefing on a task, in full. It has room for any strong match."""
    found = _best_of_each(_for_prompt(session, task, without, wait)).values()
    return _items(session, [hit for hit, sure in found if sure >= 0 or not hit.weak][:_MOST_ON_TASK])


def _for_prompt(session: Session, prompt: str, without: set[int], wait: float) -> list[_Candidate]:
    request, timely = prompts.request_in(prompt), list[int]()
    if period := periods.asked_about(searchable(request)):
        timely = rows_of_period(session, period, searchable_rows(session), without)
        if not period.topic:
            hits = by_time_alone(timely[: confidence.LOOKED_AT], []) if prompts.is_question(request) else []
            return [_Candidate(hit, confidence.SURE) for hit in hits]
    parts = prompts.parts(period.topic if period and timely else request)
    queries = {part: confidence.FOR_SENTENCE if place else 0 for place, part in enumerate(parts)}
    favoured = dict.fromkeys(timely, confidence.FOR_ASKED_TIME)
    found = _candidates(session, queries, without, wait)
    # A time orders what is on the subject, and lifts nothing over the bar.
    return [_Candidate(hit, sure + favoured.get(hit.row, 0) if sure >= 0 else sure) for hit, sure in found]


def _for_error(session: Session, output: str, without: set[int]) -> Iterator[_Candidate]:
    lines = failures.telling_lines(output)
    queries = {text: confidence.FOR_ERROR for text in ("\n".join(lines), *lines) if prompts.subject(text)}
    return _candidates(session, queries, without, wait=0)


def _candidates(
    session: Session, queries: dict[str, float], without: set[int], wait: float
) -> Iterator[_Candidate]:
    """Yield the hits of each query. The query's value is added to their confidence."""
    meaning = True
    for query, shift in queries.items():
        search = session.checkout.search
        ranking = search.rank(
            f"{query} ",  # The space says that the last word is whole.
            limit=confidence.LOOKED_AT,
            only=searchable_rows(session),
            without=[*without],
            meaning=meaning,
            wait=wait,
            awaits_download=False,
        )
        meaning, wait = ranking.mode == "hybrid", 0  # An engine that is down is not asked again.
        # To an English model, all texts in another language mean much the same.
        needs_words = terms.is_foreign(query) and not search.reads_any_language()
        by_words = [hit.row for hit in ranking.hits if needs_words or not confidence.has_meaning(hit)]
        wordings = session.view.feed.wordings(by_words)
        unrelated = {row for row, each in wordings.items() if not prompts.shares_subject(query, each.joined)}
        sureness = confidence.confidences(ranking, search.calibration)
        yield from (
            _Candidate(hit, sureness[hit.row] + shift) for hit in ranking.hits if hit.row not in unrelated
        )


def _best_of_each(candidates: Iterable[_Candidate]) -> dict[int, _Candidate]:
    """Return each row's surest candidate, the surest first."""
    best: dict[int, _Candidate] = {}
    for each in sorted(candidates, key=lambda each: -each.confidence):
        best.setdefault(each.hit.row, each)
    return best


def _surest(session: Session, reach: Reach, candidates: Iterable[_Candidate]) -> list[Item]:
    """Return those that are worth giving. A doubtful one goes as its title."""
    if not (best := _best_of_each(candidates)):
        return []
    sureness = {row: each.confidence for row, each in best.items()}
    if near := {row: sure for row, sure in sureness.items() if row in reach.near and sure >= 0}:
        far = {entry.row for entry in session.view.entries(best) if reach.distance(entry) == FAR}
        sureness = {row: sure for row, sure in sureness.items() if row not in far}
    imported = set(session.view.rows_with("source"))
    notes = {row: sure for row, sure in sureness.items() if row not in imported}
    # A note, or a near memory, that would be given by itself is a candidate, however well others match.
    groups = (sureness, notes, near)
    worthy = {row for among in groups for row in confidence.worth_giving(among, _MOST_PER_CAUSE)}
    in_order = sorted((row for row in best if row in worthy), key=lambda row: row not in near)
    rows = with_room_for_notes(in_order, _MOST_PER_CAUSE, imported.__contains__)
    doubtful = session.view.ids_of(row for row in rows if sureness[row] < confidence.SURE).values()
    items = _items(session, [best[row].hit for row in rows])
    return [item.as_title() if item.memory.id in doubtful else item for item in items]


def _few_in_full(items: list[Item]) -> list[Item]:
    """Keep the text of the first few, and of rules. A few more go as titles."""
    return [
        item if place < _MOST_PER_CAUSE or item.memory.rule else item.as_title()
        for place, item in enumerate(items)
        if place < _MOST_ON_FILES or item.memory.rule or "unconfirmed" in item.memory.flags
    ]


def _items(session: Session, hits: list[Hit]) -> list[Item]:
    """Return the hits' memories in the order of a recall, a long one cut to the part that matches."""
    return [
        Item(match.memory, Budget(_BUDGET).fit(match.memory, match.span) or match.text)
        for match in (as_matches(session, hits, len(hits)) if hits else ())
    ]


def _log(session: Session, chosen: Sections, files: Sequence[str]) -> None:
    """Note which memories the agent was given, and what brought them. Never the user's words."""
    for cause, heading in _HEADINGS.items():
        given = chosen.get(heading, [])
        about = _linked_files(session, files) if given and cause == "file" else ""
        for action, is_title in (("reminder", False), ("hint", True)):
            if ids := [item.memory.id for item in given if item.is_title == is_title]:
                session.log(action, ids, about, cause)


def _linked_files(session: Session, places: Sequence[str]) -> str:
    """Name the first few of these files that have memories."""
    files = dict.fromkeys(split_rows(place)[0] for place in places)
    linked = islice((file for file in files if rows_about(session, [file])), _MOST_PER_CAUSE)
    return ", ".join(str(session.checkout.drift.sources.locate(file, session.start)) for file in linked)
