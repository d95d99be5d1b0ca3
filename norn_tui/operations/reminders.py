"""The few memories that bear on what an agent is doing right now."""

from collections.abc import Sequence

from norn_tui.agent_text.budget import Budget, tokens
from norn_tui.agent_text.sections import Claim, Item, select
from norn_tui.operations import prompts
from norn_tui.operations.delivery import IS_DATA, Delivery, log_delivery, on_files, withheld_rows
from norn_tui.operations.filtering import searchable_rows
from norn_tui.operations.recall import as_matches
from norn_tui.session import Session
from norn_tui.text import MAX_QUERY

_ON_PROMPT = 3
_BUDGET = 500
_CLOSING = 17


def remind(session: Session, prompt: str, files: Sequence[str], claim: Claim) -> Delivery:
    """Return the memories that bear on a prompt or on files, if any. Never waits for the model."""
    withheld = withheld_rows(session)
    sections = {
        "Possibly relevant to this prompt": relevant(session, prompt, _ON_PROMPT, withheld, wait=0),
        "About the code just read or edited": on_files(session, files, withheld),
    }
    opening = f"From Norn, the project's memory. {IS_DATA}"
    chosen, left_over = select(sections, _BUDGET - tokens(opening) - _CLOSING, claim)
    log_delivery(session, "reminder", chosen, "prompt" if prompt else "file")
    closing = [f"{len(left_over):,} more omitted; recall finds them."] if left_over else []
    return Delivery([opening], chosen, len(left_over), closing)


def relevant(session: Session, query: str, limit: int, withheld: set[int], wait: float) -> list[Item]:
    if not (words := prompts.subject(query[:MAX_QUERY])):
        return []
    allowed = searchable_rows(session)
    ranking = session.checkout.search.rank(query, limit=limit, only=allowed, without=[*withheld], wait=wait)
    texts = session.view.feed.contents([hit.row for hit in ranking.hits if ranking.mode == "keyword"])
    hits = [hit for hit in ranking.hits if not hit.weak or prompts.is_about(words, texts.get(hit.row, ""))]
    unwanted = set(session.view.ids_of(withheld).values()) if hits else set()
    return [
        Item(match.memory, Budget(_BUDGET).fit(match.memory, match.span) or match.text)
        for match in (as_matches(session, hits, limit, allowed) if hits else ())
        if match.memory.id not in unwanted  # A hit brings its newer versions along.
    ]
