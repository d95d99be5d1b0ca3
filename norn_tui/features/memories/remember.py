"""Storing a memory, and telling the writer what is there already."""

import os
import sqlite3
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from norn_tui.core import clock
from norn_tui.core.code.link import Link, fixed_folder, links_of, split_rows
from norn_tui.core.config import Config, is_cloud_machine
from norn_tui.core.errors import BusyError, InputError
from norn_tui.core.model.duplicates import same_statement
from norn_tui.core.model.memory import Fields, Memory, Scope
from norn_tui.core.model.record import HEADINGS, Record, Wording, new_id, normalize, substance
from norn_tui.core.store.doubts import Kind
from norn_tui.core.store.homes import Home, is_within
from norn_tui.core.store.view import Entry
from norn_tui.features.memories.drafting import inherited, mark_replaced, screened, usable_scope, with_fields
from norn_tui.features.memories.links import on_different_code, renewed_links, with_links
from norn_tui.features.memories.lookup import find_entry
from norn_tui.features.memories.owners import holder_of
from norn_tui.features.memories.related import Related, with_related
from norn_tui.features.memories.rules import warn_of_broad
from norn_tui.features.memories.trust import confirm_written, memory_of
from norn_tui.session import Session

_MOST_RELATED = 3


class Remembered(NamedTuple):
    outcome: Literal["created", "duplicate"]
    memory: Memory
    related: list[Related]
    replaced: Memory | None = None
    notices: tuple[str, ...] = ()  # What was not stored, such as a link, and why.
    project: str = ""  # Which one has it, in a repository with several.

    @property
    def why_it_waits(self) -> str:
        """Why no agent gets the memory until a person confirms it; empty if it need not wait."""
        return "; ".join(map(str, self.memory.risks))

    def to_json(self) -> dict[str, Any]:
        related = [{"id": near.id, "content": near.content, "relation": how} for near, how, _ in self.related]
        shown = {"outcome": self.outcome, "memory": self.memory.to_json(), "related": related}
        optional = {"project": self.project, "notices": self.notices}
        return shown | {key: value for key, value in optional.items() if value}


def remember(
    session: Session,
    content: str,
    fields: Fields,
    *,
    scope: str | None = None,
    replaces: str | None = None,
    allow_secret: bool = False,
) -> Remembered:
    """Store a memory durably. Saying the same again only adds to the memory that is there."""
    old = find_entry(session, replaces) if replaces else None
    # A secret that a person insists on makes a memory private, and those stay in this project.
    is_team = (scope or (old.scope if old else "team")).lower() == "team" and not allow_secret
    if is_team and session.has_neighbours and fields.get("kind") != "handoff":
        links = _whole_links(session, "" if old else content, fields.get("links") or ())
        moved = fields | Fields(links=links) if links else fields
        if (folder := _project_for(session, links, old)) != session.folder:
            with session.visit(
                folder, is_alone=not (old and old.home and old.home.folder != folder)
            ) as other:
                return other.run(remember, content, moved, scope="team", replaces=old.id if old else None)
        if is_cloud_machine() and session.default_scope() == "private":
            cause = "This folder has no team memory, and a private one would be lost with this machine."
            raise InputError(cause, "Link the note to a file of one package that has a .norn/.")
        fields = moved if fields.get("links") and session.folder else fields
    _start_embedding(session, content, fields)
    target = usable_scope(session, scope or (old.scope if old else None))
    record = with_fields(session, _blank(session, old, target), content, fields)
    record, target = screened(session, record, target, {}, allow_secret=allow_secret)

    with session.write("remember") as batch:
        old = find_entry(session, old.id) if old else None  # As it is now that no one else can write.
        same = _same_statement(session, record, target)
        if same and old and same.row == old.row:
            # The caller means this spelling to stand, as when only a letter's case was wrong.
            old, same = (None, same) if same.record["content"] == record["content"] else (old, None)
        if same:
            _say_what_stays(session, same.record, record)
            record = _with_duplicate(same.record, record)
            batch.keep_copy(same)
        if old:
            record = mark_replaced(session, batch, old, record, target)
        if same is None or substance(record) != substance(same.record):
            record = batch.save(record, target, same)
        confirm_written(session, batch, record, target, content, fields)
    if not batch.touched:
        session.log("remember", [record["id"]])

    warn_of_broad(session, record.get("triggers", ()) if fields.get("triggers") else ())

    def report() -> Remembered:
        entry = session.view.get(record["id"]) or Entry(record, target)
        memory, related = with_related(session, entry, 2 * _MOST_RELATED)
        related = [
            near
            for near in related
            if near.reason or not on_different_code(session, record, near.memory.record)
        ]
        replaced = memory_of(session, old) if old else None
        return Remembered(
            "duplicate" if same else "created",
            memory,
            related[:_MOST_RELATED],
            replaced,
            tuple(session.notices),
            Home(session.folder).name
            if target != "global" and (session.origin or session.has_neighbours)
            else "",
        )

    result = session.read(report)
    if result.outcome == "created" and not result.replaced:
        _leave_for_tidy(session, result)
    return result


def _project_for(session: Session, links: list[str], old: Entry | None) -> str:
    """Return the folder of the project that a new team memory goes to."""
    folder = holder_of(
        session, [path for each in links if (path := Path(Link.parse(each).path)).is_absolute()]
    )
    if old is None:
        return folder
    owner = old.home.folder if old.home else session.folder
    # Linked to a package below the other memory's project, it overrides that memory only there.
    return folder if links and old.home and is_within(folder, owner) else owner


def _whole_links(session: Session, content: str, given: Sequence[str]) -> list[str]:
    """Return the given links, or else those that the text names, with paths that any project finds."""
    if not given:
        named = links_of(with_links(session, {"content": content}, {}, None))
        return [f"{session.require_project().root}/{link.target}" for link in named]
    targets = [given] if isinstance(given, str) else given
    places = {each: fixed_folder(Link.parse(split_rows(each)[0]).path) for each in targets}
    return [
        str(session.path_of(each)) if place and os.path.lexists(session.path_of(place)) else each
        for each, place in places.items()
    ]


def _start_embedding(session: Session, content: str, fields: Fields) -> None:
    """Let a local model work beside the write. A server gets no text before it has been screened."""
    if session.settings.provider == Config.provider:
        draft = {"content": textwrap.dedent(content)} | {key: fields.get(key) for key in HEADINGS}
        with suppress(InputError, UnicodeError):  # The write itself says what is wrong with the text.
            session.checkout.search.expect(Wording.of(normalize(draft)))


def _leave_for_tidy(session: Session, result: Remembered) -> None:
    """Note the memories that the new one might replace, in case its writer does not say."""
    if similar := [near.memory.id for near in result.related if near.relation == "similar"]:
        # A hint only: the memory is safe already.
        with (
            suppress(sqlite3.Error, BusyError),
            session.journal.database.transaction(patience=0, durable=False),
        ):
            session.journal.doubts.add(result.memory.id, Kind.SIMILAR, similar)


def _blank(session: Session, replaced: Entry | None, scope: Scope) -> Record:
    """Return a new record, with what it keeps of the one that it replaces."""
    blank = {"id": new_id(), "createdAt": clock.now()}
    if replaced is None:
        return blank
    blank |= inherited(replaced, scope)
    return blank | {"links": renewed_links(session, blank)}


def _same_statement(session: Session, record: Record, scope: Scope) -> Entry | None:
    """Return the memory of this scope that says the same, under the same label if `record` has one."""
    for entry in session.visible(session.view.same_statement(record["content"], scope)):
        labels_agree = all(record.get(key) in (None, entry.record.get(key)) for key in ("project", "branch"))
        if labels_agree and same_statement(record["content"], entry.record["content"]):
            return entry
    return None


def _say_what_stays(session: Session, existing: Record, again: Record) -> None:
    """Tell the writer of a duplicate that the title or the cue that came with it was not taken."""
    for key in HEADINGS:
        if key in existing and key in again and existing[key] != again[key]:
            session.notices.append(f"It keeps the `{key}` that it had. To change that, edit or update it.")


def _with_duplicate(existing: Record, again: Record) -> Record:
    """Add a duplicate's fields to a memory. Nothing is taken away, except an expiry that it lacks."""
    lacking = Fields.__annotations__.keys() - existing.keys() - {"links"}
    added: Record = {key: again[key] for key in (*lacking, "confidence") if key in again}
    if "expiresAt" in existing:
        added["expiresAt"] = again.get("expiresAt")
    if existing["kind"] == "note":
        added["kind"] = again["kind"]
    added["tags"] = existing["tags"] + again["tags"]
    added["triggers"] = existing.get("triggers", []) + again.get("triggers", [])
    added["links"] = again.get("links", []) + existing.get("links", [])
    return normalize(existing | added)
