"""Which memories are so likely to bear on a prompt or an error that an agent should get them unasked."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from norn_tui.agent_text.budget import Budget
from norn_tui.agent_text.sections import Item
from norn_tui.language import failures, periods, prompts
from norn_tui.operations.filtering import rows_of_period, searchable_rows
from norn_tui.operations.matches import as_matches
from norn_tui.search import confidence
from norn_tui.search.ranking import by_time_alone
from norn_tui.search.results import Hit
from norn_tui.session import Session
from norn_tui.text import searchable

_TOKENS_EACH = 500


class _Candidate(NamedTuple):
    hit: Hit
    confidence: float


def on_prompt(session: Session, prompt: str, limit: int, without: set[int]) -> list[Item]:
    """Return the memories that bear on what a person typed, the surest first."""
    return _surest(session, _for_prompt(session, prompt, without, wait=0), limit)


def on_error(session: Session, output: str, limit: int, without: set[int]) -> list[Item]:
    """Return the memories that bear on what a failed command printed, the surest first."""
    lines = failures.telling_lines(output)
    queries = {text: confidence.FOR_ERROR for text in ("\n".join(lines), *lines) if prompts.subject(text)}
    return _surest(session, _candidates(session, queries, without, wait=0), limit)


def on_task(session: Session, task: str, limit: int, without: set[int], wait: float) -> list[Item]:
    """Return the memories for a briefing on a task, in full. It has room for any strong match."""
    found = _best_of_each(_for_prompt(session, task, without, wait)).values()
    return _in_full(session, [each for each in found if each.confidence >= 0 or not each.hit.weak][:limit])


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


def _candidates(
    session: Session, queries: dict[str, float], without: set[int], wait: float
) -> Iterator[_Candidate]:
    """Yield the hits of each query. Its value is added to their confidence."""
    search, meaning = session.checkout.search, True
    for query, shift in queries.items():
        ranking = search.rank(
            f"{query} ",  # The space says that the last word is whole.
            limit=confidence.LOOKED_AT,
            only=searchable_rows(session),
            without=[*without],
            meaning=meaning,
            wait=wait,
        )
        meaning, wait = ranking.mode == "hybrid", 0  # An engine that is down is not asked again.
        # To an English model, all texts in another language mean much the same.
        needs_words = prompts.is_foreign(query) and not search.reads_any_language()
        by_words = [hit.row for hit in ranking.hits if needs_words or not confidence.has_meaning(hit)]
        wordings = session.view.feed.wordings(by_words)
        unrelated = {row for row, each in wordings.items() if not prompts.shares_subject(query, each.joined)}
        sureness = confidence.confidences(ranking)
        yield from (
            _Candidate(hit, sureness[hit.row] + shift) for hit in ranking.hits if hit.row not in unrelated
        )


def _best_of_each(candidates: Iterable[_Candidate]) -> dict[int, _Candidate]:
    """Return each row's surest candidate, the surest first."""
    best: dict[int, _Candidate] = {}
    for each in sorted(candidates, key=lambda each: -each.confidence):
        best.setdefault(each.hit.row, each)
    return best


def _surest(session: Session, candidates: Iterable[_Candidate], limit: int) -> list[Item]:
    """Return those that are worth giving. A doubtful one goes as its title, unless that is all of it."""
    best = _best_of_each(candidates)
    sureness = {row: each.confidence for row, each in best.items()}
    surest, imported = confidence.worth_giving(sureness, limit), {*session.view.rows_with("source")}
    # A note that would be given by itself is not pushed out by imported documents.
    notes = confidence.worth_giving({row: sureness[row] for row in sureness if row not in imported}, limit)
    rows = [*dict.fromkeys([*surest[:1], *notes, *surest])][:limit]
    doubtful = session.view.ids_of(row for row in rows if best[row].confidence < confidence.SURE).values()
    return [
        Item(memory, memory.title, is_title=True)
        if memory.id in doubtful and memory.title != memory.content
        else Item(memory, text)
        for memory, text, _ in _in_full(session, [best[row] for row in rows])
    ]


def _in_full(session: Session, candidates: list[_Candidate]) -> list[Item]:
    hits = [hit._replace(score=sure, weak=False) for hit, sure in candidates]
    return [
        Item(match.memory, Budget(_TOKENS_EACH).fit(match.memory, match.span) or match.text)
        for match in (as_matches(session, hits, len(hits)) if hits else ())
    ]
