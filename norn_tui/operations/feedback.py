"""What an agent found when it relied on a memory."""

from norn_tui.errors import InputError
from norn_tui.model.memory import Memory, choose
from norn_tui.operations.drafting import screened, set_keys
from norn_tui.operations.flags import checksum, read_back
from norn_tui.operations.links import renewed_links
from norn_tui.operations.lookup import find_entry
from norn_tui.session import Session
from norn_tui.store.doubts import Kind
from norn_tui.store.view import Entry
from norn_tui.text import one_line

VERDICTS = ("helped", "still-true", "wrong")
_LONGEST_NOTE = 300


def feedback(session: Session, memory_id: str, verdict: str, note: str) -> Memory:
    """Record a verdict. "still-true" clears a flag about the code; "wrong" sends the memory to Review."""
    verdict = choose("verdict", verdict.replace("_", "-").replace(" ", "-"), VERDICTS)
    entry = find_entry(session, memory_id)
    if verdict != "helped":
        with session.write(verdict) as batch:
            entry = find_entry(session, entry.id)
            if verdict == "wrong":
                batch.add_doubt(entry, Kind.DISPUTED, [checksum(entry), _reason(session, entry, note)])
            else:
                set_keys(session, batch, entry, {"links": renewed_links(session, entry.record)})
                batch.add_doubt(entry, Kind.CHECKED)
    if verdict == "helped" or not batch.touched:
        session.log(verdict, [entry.id])
    return read_back(session, [entry.id])[0]


def _reason(session: Session, entry: Entry, note: str) -> str:
    """Return who disputes a memory and why. Other agents will read it, so it is screened like a memory."""
    who = session.actor.agent or session.checkout.author() or "you"
    if not note.strip():
        return f"{who}: no reason given"
    draft = {"id": entry.id, "content": note, "kind": entry.record["kind"], "tags": entry.record["tags"]}
    screened(session, draft, entry.scope, {})
    if session.stores.waiting_risks({"content": note, "agent": who}):
        raise InputError("The note holds something risky.", "Say only what is wrong with the memory.")
    return f"{who}: {one_line(note, _LONGEST_NOTE)}"
