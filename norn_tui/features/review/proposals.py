"""What people and agents without Norn have typed into MEMORY.md: listing, accepting and dropping it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from norn_tui.core import clock, files
from norn_tui.core.errors import InputError
from norn_tui.core.model.memory import Fields
from norn_tui.core.model.page import Page
from norn_tui.core.model.record import MAX_CONTENT, Record, normalize
from norn_tui.core.screening import gate
from norn_tui.core.store import readable
from norn_tui.core.store.view import Entry
from norn_tui.features.memories.drafting import inherited, mark_replaced, screened, with_fields
from norn_tui.features.memories.trust import confirm_risks, memory_of
from norn_tui.features.review.rows import ReviewItem, ReviewRow
from norn_tui.session import Session


def find(session: Session) -> Iterator[ReviewItem]:
    for key, (text, slot) in _waiting(session).items():
        record, old = _proposed(session, text, slot)
        shown = normalize(gate.masked(record | {"content": record["content"][:MAX_CONTENT]}))
        memory = memory_of(session, Entry(shown, "team", risks=session.stores.waiting_risks(shown)))
        reason = f"typed into MEMORY.md, in place of {old.id[:8]}" if old else "typed into MEMORY.md"
        reason += "; risky, so read all of it first" if memory.risks else ""
        yield ReviewItem("proposed", (memory,), reason, subject=key)


def accept(session: Session, rows: list[ReviewRow]) -> list[ReviewRow]:
    """Make memories of proposals. The export that shares them takes the typed text off the page."""
    with session.write("confirm") as batch:
        waiting = _waiting(session)
        rows = [row for row in rows if row.subject in waiting]
        for row in rows:
            typed, old = _proposed(session, *waiting[row.subject])
            blank = inherited(old, "team") if old else {}
            blank |= {"id": typed.pop("id"), "createdAt": clock.now()}
            record = with_fields(session, blank, typed.pop("content"), cast(Fields, typed))
            record, _ = screened(session, record, "team", {})
            if old and old.id not in batch.touched:
                record = mark_replaced(session, batch, old, record, "team")
            entry = Entry(batch.save(record, "team"), "team")
            batch.on_undo(entry, "proposal", waiting[row.subject])
            confirm_risks(batch, entry, row.memory.risks if row.memory else ())
    return rows


def drop(session: Session, rows: list[ReviewRow]) -> list[ReviewRow]:
    """Take proposals off the page. Only that changes, so the next commit shows what was turned down."""
    with session.write("drop") as batch:
        waiting, page = _waiting(session), _page(session)
        rows = [row for row in rows if row.subject in waiting]
        for row in rows:
            text, slot = waiting[row.subject]
            about = Entry({"id": row.subject, "content": "A proposal in MEMORY.md"}, "team")
            batch.note_answer(about)
            if not gate.secret_in({"id": row.subject, "content": text}, {}):  # No journal may hold one.
                batch.on_undo(about, "proposal", [text, slot])
            page.typed.pop(text, None)
    readable.write(session.require_project().file, page)
    return rows


def put_back(session: Session, text: str, slot: str) -> None:
    if text not in (page := _page(session)).typed:
        readable.write(session.require_project().file, page._replace(typed=page.typed | {text: slot}))


def _page(session: Session) -> Page:
    return readable.read(session.require_project().file, lambda: session.view.in_file().values())


def legible_page(session: Session) -> Page:
    """Return the page, or an empty one: `norn check` and an export say why it cannot be read."""
    with suppress(InputError):
        return _page(session)
    return Page({}, {})


def _waiting(session: Session) -> dict[str, tuple[str, str]]:
    """Return each proposal that is no memory yet, with its slot, by the id that it would get."""
    if not session.project:
        return {}
    stamp = [files.signature(readable.beside(session.project.file)), session.stores.file.digest]
    # Only whether there are any is kept, since one may hold a secret.
    has_any = session.view.memo("has proposals", stamp, lambda: bool(legible_page(session).typed))
    typed = legible_page(session).typed if has_any else {}
    found = {readable.proposal_id(text): (text, slot) for text, slot in typed.items()}
    for entry in session.view.by_ids(found):
        del found[entry.id]
    return found


def _proposed(session: Session, text: str, slot: str) -> tuple[Record, Entry | None]:
    """Return a proposal's fields, and the memory that it corrects if its heading names one."""
    record, prefix = readable.proposed(text, slot)
    named = session.view.starting_with(prefix) if len(prefix) == 8 else []
    return record, next((entry for entry in named if entry.scope == "team" and not entry.home), None)
