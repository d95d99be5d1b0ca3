"""Risky text is kept from agents until this user has confirmed it, or has written it as a person."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from norn_tui.core.errors import GitError, InputError
from norn_tui.core.git.runner import ask, resolve, run_online
from norn_tui.core.model.difference import Difference
from norn_tui.core.model.memory import MARKS, Fields, Memory, Risk, Scope
from norn_tui.core.model.record import Record, is_live, split_list
from norn_tui.core.store.doubts import Kind
from norn_tui.core.store.view import Entry
from norn_tui.session import Session

if TYPE_CHECKING:
    from norn_tui.core.store.batch import Batch

# What an agent may know of an unconfirmed memory. A title or a tag could say the same in other words.
_ABOUT_IT = ("id", "kind", "createdAt", "updatedAt", "author", "agent", "branch", "expiresAt", *MARKS)


def memory_of(session: Session, entry: Entry, flags: tuple[str, ...] = (), dispute: str = "") -> Memory:
    """Return an entry as the actor may see it. Of an unconfirmed one, an agent gets the id and the reason."""
    origin = entry.home.name if entry.home else session.origin
    if not entry.risks:
        return Memory(entry.record, entry.scope, flags, dispute, origin=origin)
    flags = flags if "unconfirmed" in flags else (*flags, "unconfirmed")
    if not session.actor.agent:
        return Memory(entry.record, entry.scope, flags, dispute, entry.risks, origin=origin)
    risks = tuple(risk.unquoted() for risk in entry.risks)
    risky_fields = {risk.field for risk in risks} - {"id"}
    about = {key: entry.record[key] for key in _ABOUT_IT if key in entry.record and key not in risky_fields}
    dispute = "someone, for a reason that is withheld too" if "disputed" in risky_fields else dispute
    notice = f"Withheld until the user confirms it: {risks[0]}."
    return Memory(
        {"kind": "note"} | about | {"content": notice, "tags": []}, entry.scope, flags, dispute, risks
    )


def as_shown(session: Session, memory: Memory) -> Memory:
    """Return a version from outside the view, such as git's or the trash's, as the actor may see it."""
    if session.origin and not memory.origin:
        memory = replace(memory, origin=session.origin)
    if not session.actor.agent or memory.is_withheld or not is_live(memory.record):
        return memory
    entry = Entry(memory.record, memory.scope, risks=session.stores.waiting_risks(memory.record))
    return memory_of(session, entry, memory.flags, memory.dispute) if entry.risks else memory


def change_as_shown(session: Session, change: Difference) -> Difference:
    """Return a change with both its versions as the actor may see them."""
    if session.origin:
        change = replace(change, origin=session.origin)
    if not session.actor.agent:
        return change
    before, after = (
        record and as_shown(session, Memory(record, "team")).record
        for record in (change.before, change.after)
    )
    return replace(change, before=before, after=after, risks=tuple(risk.unquoted() for risk in change.risks))


def confirm_written(
    session: Session, batch: "Batch", record: Record, scope: Scope, content: str | None, fields: Fields
) -> None:
    """Count what a person has just given for a memory as confirmed; not what it had, or has inherited."""
    if session.actor.agent or not (risks := session.stores.waiting_risks(record)):
        return
    values = [
        content,
        *fields.values(),
        *split_list(fields.get("tags") or ()),
        *(fields.get("triggers") or ()),
    ]
    given = {tuple(value.split()) for value in values if isinstance(value, str)}
    confirm_risks(batch, Entry(record, scope), (risk for risk in risks if tuple(risk.text.split()) in given))


def keep_confirmed(session: Session, batch: "Batch", entry: Entry, scope: Scope) -> None:
    """Let a person's confirmations follow a memory to the global scope, which has a journal of its own."""
    if scope == "global" != entry.scope and not session.actor.agent:
        from norn_tui.core.screening.risks import risks_in

        confirm_risks(batch, entry._replace(scope=scope), set(risks_in(entry.record)) - set(entry.risks))


def confirm_shown(session: Session, memories: Iterable[Memory]) -> None:
    """Confirm the texts that a person has seen. One that has changed since goes on waiting."""
    seen: dict[str, tuple[Risk, ...]] = {memory.id: memory.risks for memory in memories if memory.risks}
    if seen:
        session.require_person()
        with session.write("confirm") as batch:
            for entry in session.view.by_ids(seen):
                if risks := set(entry.risks).intersection(seen[entry.id]):
                    confirm_risks(batch, entry, risks)
                    batch.end_doubts(entry, Kind.HELD)
                    batch.note_answer(entry)


def trust_merged(session: Session, *, is_on: bool) -> str:
    """Trust what the remote's default branch holds, now and later, or stop. Returns that branch."""
    session.require_person()
    repository, ref, name = session.require_project().require_repository(), "", None
    if is_on:
        if not (remote := repository.main_remote()):
            raise InputError("This clone has no remote `origin`, so it has no default branch to trust.")
        if not resolve(repository.root, ref := f"refs/remotes/{remote}/HEAD"):  # Only `git clone` sets it.
            with suppress(GitError):
                run_online(repository.root, "remote", "set-head", "--auto", "--", remote)
        if not (name := ask(repository.root, "symbolic-ref", "-q", "--short", ref)):
            advice = f"Push or fetch it, then run `git remote set-head {remote} --auto`."
            raise InputError(f"Git does not know the default branch of {remote}.", advice)
    repository.trust(ref)
    return (name or b"").decode(errors="replace").strip()


def may_offer_merged(session: Session) -> bool:
    """Tell whether this is a person who has a remote, and has not yet said whether to trust it."""
    repository = None if session.actor.agent else session.project and session.project.repository
    return bool(repository and repository.trusted_ref() is None and repository.main_remote())


def confirm_risks(batch: "Batch", entry: Entry, risks: Iterable[Risk]) -> None:
    """Let risky texts reach agents."""
    for text in {risk.text for risk in risks}:
        batch.add_doubt(entry, Kind.CONFIRMED, text)


def decline_risks(batch: "Batch", entry: Entry) -> None:
    """Keep a memory's unconfirmed texts out of exports, whichever memory holds them later."""
    for text in {risk.text for risk in entry.risks}:
        batch.add_doubt(entry, Kind.DECLINED, text)
