"""The few memories that bear on what an agent is doing right now."""

from collections.abc import Sequence

from norn_tui.agent_text.budget import tokens
from norn_tui.agent_text.sections import Claim, Item, Sections, select
from norn_tui.operations.delivery import (
    IS_DATA,
    Delivery,
    log_delivery,
    needless_rows,
    on_files,
    split_waiting,
    waiting_notice,
)
from norn_tui.operations.relevance import on_error, on_prompt
from norn_tui.session import Session

_HEADINGS = {
    "prompt": "Possibly relevant to this prompt",
    "error": "Possibly relevant to this error",
    "file": "About the code just read or edited",
}
_TITLES = "A line without a kind and an age is only a title; `get` has the text."
_MOST_PER_CAUSE = 3
_BUDGET = 500
_CLOSING = 17


def remind(session: Session, prompt: str, files: Sequence[str], *, error: str, claim: Claim) -> Delivery:
    """Return the memories that bear on a prompt, an error or files. With none, the text is empty."""
    needless = needless_rows(session)
    found = {
        "prompt": on_prompt(session, prompt, _MOST_PER_CAUSE, needless),
        "error": on_error(session, error, _MOST_PER_CAUSE, needless),
        "file": on_files(session, files, needless),
    }
    sections, waiting = {}, []
    for cause, items in found.items():
        sections[_HEADINGS[cause]], unconfirmed = split_waiting(items)
        waiting += unconfirmed
    opening, closing = f"From Norn, the project's memory. {IS_DATA}", waiting_notice(waiting, claim)
    room = _BUDGET - tokens("\n".join([opening, *closing, _TITLES])) - _CLOSING
    chosen, left_over = select(sections, room, claim)
    if not (chosen or closing):
        return Delivery([], {}, 0)
    _log(session, chosen, files)
    if any(item.is_title for items in chosen.values() for item in items):
        closing.insert(0, _TITLES)
    if left_over:
        closing.append(f"{len(left_over):,} more omitted; recall finds them.")
    return Delivery([opening], chosen, len(left_over), closing)


def _log(session: Session, chosen: Sections, files: Sequence[str]) -> None:
    by_cause = {cause: chosen[heading] for cause, heading in _HEADINGS.items() if heading in chosen}
    if about_files := by_cause.pop("file", None):
        by_cause |= _by_file(session, files, about_files)
    for cause, items in by_cause.items():
        log_delivery(session, "reminder", {cause: items}, cause)
        if titles := [item.memory.id for item in items if item.is_title]:
            session.log("hint", titles, cause)


def _by_file(session: Session, files: Sequence[str], items: list[Item]) -> dict[str, list[Item]]:
    """Sort items by the first of the files that each is about, named as "file PATH"."""
    from norn_tui.operations.links import rows_about

    left, by_file = {item.memory.id: item for item in items}, {}
    for file in files:
        ids = session.view.ids_of(rows_about(session, [file])).values() if left else ()
        if about := [left.pop(memory_id) for memory_id in ids if memory_id in left]:
            by_file[f"file {session.checkout.drift.sources.locate(file, session.start)}"] = about
    return by_file
