"""Links from memories to code. Most of the code package loads only when there are links to handle."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

from norn_tui.core.code.languages import is_source
from norn_tui.core.code.link import Link, fixed_folder, links_of, meeting, mentions, split_rows, with_folders
from norn_tui.core.errors import InputError, NornError, NotFoundError
from norn_tui.core.git.runner import ObjectReader, noting_failure
from norn_tui.core.model.record import Record
from norn_tui.core.store.homes import is_within
from norn_tui.core.store.view import Entry
from norn_tui.core.text import one_line
from norn_tui.features.memories.lookup import find_entry
from norn_tui.session import Session

if TYPE_CHECKING:
    from norn_tui.core.code.linker import Linker

MAX_LINKS = 200
_MOST_FILES_READ = 20
R = TypeVar("R")
_ByTarget = dict[str, Record]
_linkers: "WeakKeyDictionary[Session, Linker]" = WeakKeyDictionary()


def with_links(session: Session, record: Record, before: Record, targets: Sequence[str] | None) -> Record:
    """Return the record with links to `targets`, and to the code that its text newly mentions.

    A target is `path`, `path::symbol`, `path:line` or a memory's id. None keeps the links that there are.
    """
    typed = [target.strip() for target in ([targets] if isinstance(targets, str) else targets or ())]
    if len(typed) > MAX_LINKS:
        raise InputError(f"That is {len(typed):,} links; the limit is {MAX_LINKS}.", "Link to a folder.")
    text, old_text = record["content"], before.get("content", "")
    ids = {target: _other_memory(session, target, record) for target in typed if _is_an_id(session, target)}
    if related := [found for found in ids.values() if found]:
        record = record | {"related": [*record.get("related", ()), *related]}
    held = _by_target(record.get("links", ()))
    wanted = [target for target in typed if target and target not in ids]
    if session.project and text != old_text and held:
        lasting = _after_rewording(session, held, old_text, text)
        wanted, held = [target for target in wanted if target in lasting or target not in held], lasting
    if targets is not None and not (ids and ids.keys() == set(typed)):
        held = _chosen(session, wanted, held, text)
    if session.project and text != old_text:
        old = mentions(old_text)
        if new := [mention for mention in mentions(text) if mention not in old]:
            automatic = []
            with noting_failure(session.notices):
                automatic = with_linker(session, lambda linker: linker.automatic(new, text))
            held = _by_target([*map(Link.stored, automatic), *held.values()])
    return record | {"links": _watching_once(list(held.values()))}


def renewed_links(session: Session, record: Record) -> list[Record]:
    """Return the record's links, made to fit its text and the code as it is now. Dead ones are left out."""
    stored: list[Record] = record.get("links", [])
    if not (stored and session.project):
        return stored
    return _watching_once([each for each in _renewed(session, stored, record.get("content", "")) if each])


def rows_about(session: Session, files: Sequence[str]) -> set[int]:
    """Return the memories on these files or folders, or on a folder or pattern that takes them in."""
    if session.project is None:
        return set()
    located = (_located(session, Link.parse(file).path) for file in files)
    wanted = {path for path in located if path is not None}
    by_path = session.once("rows by path", lambda: _rows_by_path(session))
    linked = {row for path in meeting(by_path, wanted) for row in by_path[path]}
    return linked | _rows_moved_into(session, wanted, linked) | _rows_of_packages(session, wanted)


def _rows_of_packages(session: Session, paths: set[str]) -> set[int]:
    """Return the memories without links of the packages that these paths meet. They are about all of it."""
    view, places = session.view, {posixpath.normpath(posixpath.join(session.folder, each)) for each in paths}
    above, below = (
        {each for place in places for each in with_folders(place)},
        tuple(f"{each}/" for each in places),
    )
    met = (
        each
        for each in session.stores.neighbours()
        if each in above or each.startswith(below) or "." in places
    )
    if not (packages := [each for each in met if not is_within(session.folder, each)]):
        return set()
    entries = view.entries(view.rows_with("home", packages))
    return {
        each.row for each in entries if "links" not in each.record and each.home and not each.home.follows
    }


def narrowest_first(session: Session, entries: list[Entry], places: Sequence[str]) -> list[Entry]:
    """Order memories by their links to these places: symbols by length, then files, folders and packages.

    For a place like `path:10-20`, a memory that is only on symbols in other lines is left out.
    """
    from norn_tui.core.code.versions import FileVersion

    sources, in_hand = session.checkout.drift.sources, defaultdict[str, list[range]](list)
    for file, rows in map(split_rows, places):
        in_hand[_located(session, file) or ""].append(rows)
    versions = {path: FileVersion(path, sources.read(path) or "") for path in [*in_hand][:_MOST_FILES_READ]}
    widths = defaultdict[int, list[tuple[float, int]]](list)
    widths |= {entry.row: [(math.inf, 1)] for entry in entries if "links" not in entry.record}
    for link, entry in present_links(session, entries, lambda _: True):
        own = versions[link.path].rows(link.symbol) if link.symbol and link.path in versions else []
        if own and any(not rows or any(row in rows for row in own) for rows in in_hand[link.path]):
            widths[entry.row].append((len(own), 0))
        elif not own and meeting([link.path], set(in_hand)):
            widths[entry.row].append((math.inf, -len(fixed_folder(link.path))))
    return sorted((entry for entry in entries if entry.row in widths), key=lambda each: min(widths[each.row]))


def present_links(
    session: Session, entries: list[Entry], follow: Callable[[Link], bool] = lambda _: False
) -> list[tuple[Link, Entry]]:
    """Return each link of these memories, at its present place.

    For the links that `follow` picks, a symbol is also followed out of a file that still exists, which takes
    reading that file.
    """
    drift = session.checkout.drift
    pairs = [(link, entry) for entry in entries if entry.scope != "global" for link in links_of(entry.record)]
    places = drift.places({link for link, _ in pairs}, session.notices)
    states = drift.states((link for link in places if link.symbol and follow(link)), session.notices)
    places |= {link: state.now for link, state in states.items()}
    return [(places[link] or link, entry) for link, entry in pairs]


def all_links(session: Session, follow: Callable[[Link], bool]) -> list[tuple[Link, Entry]]:
    """Return every link that the actor may see, newest memory first."""
    view = session.view
    rows = view.rows(session.actor.rights.filter, among=view.rows_with("path"), sort="updated")
    return present_links(session, view.entries(rows), follow)


def on_different_code(session: Session, one: Record, other: Record) -> bool:
    """Tell whether both have links, and to nothing in common. Code that has drifted may be anywhere now."""
    # An imported memory is linked to its document, which is not the code that it is about.
    ours, theirs = ([link for link in links_of(it) if link.path != it.get("source")] for it in (one, other))
    if not (ours and theirs and session.project):
        return False
    states = session.checkout.drift.states(ours + theirs, session.notices)
    if any(state.flag for state in states.values()):
        return False
    pairs = ((states[a].now or a, states[b].now or b) for a in ours for b in theirs)
    return not any(a.holds(b) or b.holds(a) for a, b in pairs)


def is_own_change(session: Session, link: Link, now: Link) -> bool:
    """Tell whether a link held at the last commit, and the asking agent last wrote its file."""
    from norn_tui.core.code.gains import version
    from norn_tui.core.code.versions import FileVersion

    sources = session.checkout.drift.sources
    if not (sources.has_git and sources.kind(now.path) and version(sources, now.path) in session.actor.told):
        return False
    before = sources.read_at("HEAD", link.path, ObjectReader(sources.root))
    return before is not None and FileVersion(link.path, before).matches(link)


def with_linker(session: Session, work: "Callable[[Linker], R]") -> R:
    """Do `work` with the session's linker, so that an import lists and indexes the files only once."""
    from norn_tui.core.code.linker import Linker

    session.require_project()
    drift = session.checkout.drift

    def attempt() -> R:
        linker = _linkers.pop(session, None) or Linker(drift, session.start)
        result = work(linker)
        _linkers[session] = linker  # Not after an error, which may have been in its index.
        return result

    return drift.rebuilding_if_damaged(attempt)


def _located(session: Session, typed: str) -> str | None:
    """Return a typed path as links have it. Other projects' links may lead up into the repository."""
    path, project = session.checkout.drift.sources.locate(typed, session.start), session.require_project()
    if (
        path is None
        and session.folder
        and typed.isprintable()
        and project.top in (full := session.path_of(typed)).parents
    ):
        return posixpath.relpath(full.relative_to(project.top).as_posix(), session.folder)
    return path


def _rows_moved_into(session: Session, paths: set[str], known: set[int]) -> set[int]:
    """Return the other memories whose symbols are now in these files, which must have the symbols' names."""
    sources = session.checkout.drift.sources
    texts = (sources.read(path) or "" for path in sorted(filter(is_source, paths))[:_MOST_FILES_READ])
    names = {name for text in texts for name in re.findall(r"[\w$]+", text)}
    entries = session.view.entries(set(session.view.rows_with("symbol", names)) - known) if names else []
    links = present_links(session, entries, lambda link: link.symbol.rpartition(".")[2] in names)
    return {entry.row for link, entry in links if link.path in paths}


def _rows_by_path(session: Session) -> dict[str, set[int]]:
    stored, found = defaultdict[str, list[int]](list), defaultdict[str, set[int]](set)
    for path, row in session.view.linked_paths():
        stored[path].append(row)
    places = session.checkout.drift.places([*map(Link, stored)], session.notices)
    for link, place in places.items():
        found[(place or link).path].update(stored[link.path])
    # A move that git cannot see is found by a fingerprint, which only the record has.
    lost = {row for link, place in places.items() if not place for row in stored[link.path]}
    for link, entry in present_links(session, session.view.entries(sorted(lost))):
        found[link.path].add(entry.row)
    return found


def _is_an_id(session: Session, target: str) -> bool:
    """Tell whether a target names a memory rather than a file."""
    is_id = re.fullmatch(r"\[?[0-9a-fA-F]{8}[-0-9a-fA-F]*\]?", target)
    return bool(is_id) and not (session.project and session.checkout.drift.sources.kind(target))


def _other_memory(session: Session, target: str, record: Record) -> str | None:
    try:
        if (found := find_entry(session, target).id) == record["id"]:
            raise InputError("A memory cannot be linked to itself.")
    except (InputError, NotFoundError) as error:
        _give_up(session, target, error)
        return None
    return found


def _chosen(session: Session, targets: list[str], held: _ByTarget, text: str) -> _ByTarget:
    """Check new targets. A link that the memory has already stays, even if its code has changed or gone.

    If none of the targets can be linked, the memory keeps the links that it has.
    """
    if not targets:
        return {}
    links = [*map(Link.read, held.values())] if session.project else []
    states = session.checkout.drift.states(links, session.notices) if links else {}
    places = zip((states[link].now for link in links), held.values(), strict=False)
    known = {now.target: stored for now, stored in places if now} | held
    chosen = [known[target] for target in targets if target in known]
    for target in (target for target in targets if target not in known):
        if new := _checked(session, target, text):
            chosen.append(known.get(new.target) or new.stored())
    return _by_target(chosen) or held


def _checked(session: Session, target: str, text: str) -> Link | None:
    """Return the link for a target. For an agent, a bad one gives its file if that exists, or else None."""
    try:
        return with_linker(session, lambda linker: linker.checked(target, text))
    except InputError as error:
        file, link = Link.parse(split_rows(target)[0]).path, None
        if session.actor.agent and file != target:
            with suppress(InputError):
                link = with_linker(session, lambda linker: linker.checked(file, text))
        instead = link if link and not link.symbol else None
        _give_up(session, target, error, instead)
        return instead


def _give_up(session: Session, target: str, error: NornError, instead: Link | None = None) -> None:
    """Refuse a person's bad link. An agent may not call again, so its memory is stored without the link."""
    if not session.actor.agent:
        raise error
    outcome = f"dropped, and {instead.target} linked as a whole" if instead else "dropped"
    session.notices.append(one_line(f"The link {one_line(target, 100)} was {outcome}. {error}", 600))


def _after_rewording(session: Session, held: _ByTarget, old_text: str, new_text: str) -> _ByTarget:
    """Renew the links for a new text. A dead one goes if the text stops naming it."""
    kept, stored_links = {}, list(held.values())
    renewals = _renewed(session, stored_links, new_text, is_reworded=True)
    for stored, renewed in zip(stored_links, renewals, strict=True):
        link = Link.read(stored)
        name = link.symbol.rpartition(".")[2] or link.path.rpartition("/")[2]
        if renewed or name not in old_text or name in new_text:
            kept[link.target] = renewed or stored
    return kept


def _renewed(
    session: Session, stored: list[Record], text: str, *, is_reworded: bool = False
) -> list[Record | None]:
    """Return each link for today's code, or None. Keys that a later version may have added survive."""
    old = [*map(Link.read, stored)]
    states = session.checkout.drift.states(old, session.notices)
    places = [states[link].now for link in old]
    links = with_linker(
        session, lambda linker: [now and linker.renewed(now, text, is_reworded=is_reworded) for now in places]
    )
    return [_unwatched(each) | new.stored() if new else None for each, new in zip(stored, links, strict=True)]


def _watching_once(stored: list[Record]) -> list[Record]:
    """Let a link to a file watch no lines if another link is to a symbol in it, which says more exactly."""
    with_symbols = {each["path"] for each in stored if each.get("symbol")}
    return [
        each if each.get("symbol") or each["path"] not in with_symbols else _unwatched(each)
        for each in stored
    ]


def _by_target(stored: Iterable[Record]) -> _ByTarget:
    return {Link.read(each).target: each for each in stored}


def _unwatched(stored: Record) -> Record:
    return {key: value for key, value in stored.items() if key != "watched"}
