"""Turning a caller's input into a record that may be stored. Use these, not `Batch.save` alone."""

import textwrap

from norn_tui.core import clock
from norn_tui.core.errors import InputError, RefusedError
from norn_tui.core.model.imported import headings_of
from norn_tui.core.model.memory import MARKS, SCOPES, Fields, Scope, choose
from norn_tui.core.model.record import KINDS, Record, normalize, substance
from norn_tui.core.screening import gate
from norn_tui.core.store.batch import Batch
from norn_tui.core.store.homes import is_within
from norn_tui.core.store.journal import Removal
from norn_tui.core.store.view import Entry
from norn_tui.features.memories.links import with_links
from norn_tui.features.memories.overrides import mark_of
from norn_tui.session import Session

_OF_THE_OLD_TEXT = {"title", "expires", "confidence"}


def usable_scope(session: Session, name: str | None) -> Scope:
    """Return the named scope, or the default one, if it can be written to here."""
    scope = choose("scope", name, SCOPES) if name else session.default_scope()
    if session.project is None and session.actor.conversation and not (name and scope == "global"):
        # A client may start the server anywhere, so being in no project says nothing about the fact.
        raise InputError(
            f"Norn cannot tell which project this is: the client started it in {session.start}.",
            "Ask the user to run `norn connect` in the project. Use scope global only if this holds in all.",
        )
    if scope != "global":
        session.require_project()
    if scope == "team" and not session.stores.is_team_project():
        raise InputError("This project has no team memory yet.", "Run `norn init` first.")
    return scope


def with_fields(session: Session, record: Record, content: str | None, fields: Fields) -> Record:
    """Return `record` with a caller's values. A new text is signed by whoever wrote it."""
    if unknown := fields.keys() - Fields.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    values = {key: value for key, value in fields.items() if value is not None and key != "links"}
    if kind := fields.get("kind"):
        values["kind"] = choose("kind", kind, KINDS)
    if (expires := values.pop("expires", None)) is not None:
        values["expiresAt"] = expires and clock.parse_deadline(str(expires))
    if content is not None and content != record.get("content"):
        agent, model = session.actor.agent, session.actor.model
        # Dedented first, since stripping the text would shift its first line against the others.
        values |= {"content": textwrap.dedent(content), "revived": None, "unconfirmed": None}
        values |= {"author": session.checkout.author(), "agent": agent, "model": agent and model}
        if "title" not in values and "title" in record and content.split() != record["content"].split():
            values["title"] = headings_of(record)  # A document's headings say nothing about the text.
            if not values["title"]:
                session.notices.append("The title went with the old text. Give it a new one.")
    return normalize(with_links(session, normalize(record | values), record, fields.get("links")))


def screened(
    session: Session, record: Record, scope: Scope, before: Record, *, allow_secret: bool = False
) -> tuple[Record, Scope]:
    """Return the record as it may be stored, and where: a secret that a person insists on is never shared.

    Only what differs from `before` is checked.
    """
    by_agent = bool(session.actor.agent)
    gate.admit(record, before, by_agent=by_agent)
    try:
        gate.refuse_secrets(record, before, by_agent=by_agent)
    except RefusedError:
        if by_agent or not allow_secret:
            raise
        scope = "private" if scope == "team" else scope
    if scope == "global":  # A link means something in one project only.
        record = normalize(record | {"links": None})
    if session.origin and scope != "team":
        raise RefusedError(f"This is a team memory of {session.origin}.", "Change its scope in that folder.")
    if not session.actor.rights.covers(record, scope):
        raise RefusedError(
            f"This client may not write a {scope} memory with this kind and these tags.",
            "The `access` tool shows its rights.",
        )
    return record, scope


def set_keys(session: Session, batch: Batch, entry: Entry, values: Record) -> None:
    """Give a stored memory these values, unless it has them."""
    record = normalize(entry.record | values)
    if substance(record) != substance(entry.record):
        batch.save(*screened(session, record, entry.scope, entry.record), entry)


def inherited(old: Entry, scope: Scope) -> Record:
    """Return the fields that a replacement in `scope` keeps of the memory that it replaces."""
    is_published = scope == "team" and old.scope != "team"  # Then the old one's words stay personal.
    kept = ("kind", *MARKS) if is_published else Fields.__annotations__.keys() - _OF_THE_OLD_TEXT
    # Another project's links are to its own code.
    return {key: old.record[key] for key in kept if key in old.record and not (old.home and key == "links")}


def mark_replaced(session: Session, batch: Batch, old: Entry, record: Record, scope: Scope) -> Record:
    """Take a replaced memory away, and return its replacement with a note of that.

    One that others rely on is only hidden here, unless a memory of its own scope replaces it.
    """
    if old.home and (old.home.follows or is_within(session.folder, old.home.folder)):
        session.notices.append(f"{old.id[:8]} is overridden here, and stays as it is in {old.home.name}.")
        marks = [*record.get("overrides", ()), *([mark_of(old)] if old.home.follows else [])]
        return normalize(record | {"replaces": [*record.get("replaces", ()), old.id], "overrides": marks})
    is_uncommitted = any(change.is_addition for change in session.journal.changes([old.id]))
    if old.scope in (scope, "private") or is_uncommitted:
        batch.discard(old, Removal.REPLACED)
    else:
        batch.hide(old, record["id"])
    if scope == "team" and old.scope != "team":
        return record
    # With all that the old one replaced, so that a rival replacement of any of them is noticed.
    replaced = [*record.get("replaces", ()), *old.record.get("replaces", ()), old.id]
    marks = [*record.get("overrides", ()), *old.record.get("overrides", ())]
    return normalize(record | {"replaces": replaced, "overrides": marks})
