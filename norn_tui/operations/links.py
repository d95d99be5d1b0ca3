"""Links from memories to code. Most of the code package loads only when there are links to handle."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from norn_tui.code import globs
from norn_tui.code.link import Link, links_of
from norn_tui.code.mentions import mentions
from norn_tui.errors import InputError
from norn_tui.model.record import Record
from norn_tui.operations.lookup import find_entry
from norn_tui.session import Session
from norn_tui.store.view import Entry

if TYPE_CHECKING:
    from norn_tui.code.linker import Linker

MAX_LINKS = 200
R = TypeVar("R")
_ByTarget = dict[str, Record]


def with_links(session: Session, record: Record, before: Record, targets: Sequence[str] | None) -> Record:
    """Return the record with links to `targets`, and to the code that its text newly mentions.

    A target is `path`, `path::symbol` or another memory's id. None keeps the links that there are.
    """
    typed = [target.strip() for target in ([targets] if isinstance(targets, str) else targets or ())]
    if len(typed) > MAX_LINKS:
        raise InputError(f"That is {len(typed):,} links; the limit is {MAX_LINKS}.", "Link to a folder.")
    ids = {target: found for target in typed if (found := _other_memory(session, target, record))}
    if ids:
        record = record | {"related": [*record.get("related", ()), *ids.values()]}
    held = {Link.read(stored).target: stored for stored in record.get("links", ())}
    if targets is not None and not (ids and ids.keys() == set(typed)):
        held = _chosen(session, [target for target in typed if target and target not in ids], held)
    if session.project and record["content"] != (old_text := before.get("content", "")):
        if old_text and held:
            held = _after_rewording(session, held, old_text, record["content"])
        old = mentions(old_text)
        if new := [mention for mention in mentions(record["content"]) if mention not in old]:
            automatic = with_linker(session, lambda linker: linker.automatic(new))
            held = {link.target: link.stored() for link in automatic} | held
    return record | {"links": list(held.values())}


def renewed_links(session: Session, record: Record) -> list[Record]:
    """Return the record's links, made to fit the code as it is now. Dead ones are left out."""
    stored = record.get("links", [])
    return [each for each in _renewed(session, stored) if each] if stored and session.project else stored


def rows_about(session: Session, files: Sequence[str]) -> set[int]:
    """Return the memories on these files or folders, or on a folder or pattern that takes them in."""
    if session.project is None:
        return set()
    sources = session.checkout.drift.sources
    located = (sources.locate(Link.parse(file).path, session.start) for file in files)
    wanted = {path for path in located if path is not None}
    return {row for path, rows in _rows_by_path(session).items() if _meets(path, wanted) for row in rows}


def present_links(session: Session, entries: list[Entry]) -> list[tuple[Link, Entry]]:
    """Return each link of these memories, under the present name of its file."""
    pairs = [(link, entry) for entry in entries if entry.scope != "global" for link in links_of(entry.record)]
    places = session.checkout.drift.places({link for link, _ in pairs})
    return [(link._replace(path=places[link] or link.path), entry) for link, entry in pairs]


def all_links(session: Session) -> list[tuple[Link, Entry]]:
    """Return every link that the actor may see, newest memory first."""
    view = session.view
    rows = view.rows(session.actor.rights.filter, among=view.rows_with("path"), sort="updated")
    return present_links(session, view.entries(rows))


def with_linker(session: Session, work: "Callable[[Linker], R]") -> R:
    from norn_tui.code.linker import Linker

    session.require_project()
    drift = session.checkout.drift
    return drift.rebuilding_if_damaged(lambda: work(Linker(drift, session.start)))


def _rows_by_path(session: Session) -> dict[str, set[int]]:
    pairs = session.view.linked_paths()
    places = session.checkout.drift.places({Link(path) for path, _ in pairs})
    found: dict[str, set[int]] = {}
    for path, row in pairs:
        found.setdefault(places[Link(path)] or path, set()).add(row)
    # A move that git cannot see is found by a fingerprint, which only the record has.
    lost = {row for path, row in pairs if not places[Link(path)]}
    for link, entry in present_links(session, session.view.entries(sorted(lost))):
        found.setdefault(link.path, set()).add(entry.row)
    return found


def _meets(linked: str, wanted: set[str]) -> bool:
    return any(not path or globs.covers(linked, path) or globs.covers(path, linked) for path in wanted)


def _other_memory(session: Session, target: str, record: Record) -> str | None:
    """Return the id of the memory that a target names, if it names one rather than a file."""
    if not re.fullmatch(r"\[?[0-9a-fA-F]{8}[-0-9a-fA-F]*\]?", target):
        return None
    if session.project and session.checkout.drift.sources.kind(target):
        return None
    if (found := find_entry(session, target).id) == record["id"]:
        raise InputError("A memory cannot be linked to itself.")
    return found


def _chosen(session: Session, targets: list[str], held: _ByTarget) -> _ByTarget:
    """Check new targets. A link that the memory has already stays, even if its code has changed or gone."""
    chosen = {target: held[target] for target in targets if target in held}
    if new := [Link.parse(target) for target in targets if target not in held]:
        for link in with_linker(session, lambda linker: [*map(linker.checked, new)]):
            chosen[link.target] = held.get(link.target) or link.stored()
    return chosen


def _after_rewording(session: Session, held: _ByTarget, old_text: str, new_text: str) -> _ByTarget:
    """Renew the links for a new text. A dead one goes if the text stops naming it."""
    kept = []
    for stored, renewed in zip(held.values(), _renewed(session, list(held.values())), strict=True):
        link = Link.read(stored)
        name = link.symbol.rpartition(".")[2] or link.path.rpartition("/")[2]
        if renewed or name not in old_text or name in new_text:
            kept.append(renewed or stored)
    return {Link.read(stored).target: stored for stored in kept}


def _renewed(session: Session, stored: list[Record]) -> list[Record | None]:
    """Return each link for today's code, or None. Keys that a later version may have added survive."""
    links = with_linker(session, lambda linker: linker.renewed([*map(Link.read, stored)]))
    return [old | new.stored() if new else None for old, new in zip(stored, links, strict=True)]
