"""Which version of a record came from which. Squashes, rebases and stashes hide that from git.

Two histories are kept apart, so that taking a record's tags never passes for taking its text:

- The **text history** has a short mark for the present text, then one for every shared text that its
  writers had seen. A forget counts as an empty text. It is never cut, and it decides which text wins.
- **`was`** has fingerprints of the last whole versions. It decides between the other fields, and between
  texts that have no text history, as after an edit by hand.
"""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, zip_longest

import orjson

from norn_tui.core import clock
from norn_tui.core.model.record import Record, is_live, normalize, substance

_KEPT_VERSIONS = 12
_SET_BY_EXPORT = ("order", "unconfirmed")
_IN_STUB = "texts:"  # A stub has its text history inside `was`, as one word that starts so.
_MOVED = ">"  # `mark>id`: a conflict moved that text to the record with this id.


def text_history(record: Record) -> list[str]:
    """Return the marks of a record's texts, the present one first."""
    listed = _listed(record)
    if _starts_with_own_text(listed, record):
        return listed
    # The first text, or one that was changed by hand: it follows whatever is listed.
    return [_mark(record["content"], listed), *listed]


def text_mark(record: Record) -> str:
    return text_history(record)[0]


def lists_text(record: Record, other: Record) -> bool:
    """Tell whether the other's text is the record's own, or one that its history lists."""
    wanted = text_mark(other)
    return any(entry.partition(_MOVED)[0] == wanted for entry in text_history(record))


def has_seen(record: Record, other: Record) -> bool:
    """Tell whether the writer of the record's text had seen the other's text."""
    return lists_text(record, other) or was_edited_from(record, other)


def moved_to(record: Record, other: Record) -> str | None:
    """Return the id to which a conflict in `record` moved the other's text, or one of its earlier texts."""
    moves = _moves(record)
    return next((moves[mark] for mark in text_history(other) if mark in moves), None)


def with_moved(look_up: Callable[[set[str]], dict[str, Record]], ids: set[str]) -> dict[str, Record]:
    """Return the records with these ids, and those to which a conflict moved one of their texts."""
    found, asked = dict[str, Record](), set[str]()
    while ids:
        found |= (new := look_up(ids))
        asked |= ids
        ids = {target for record in new.values() for target in _moves(record).values()} - asked
    return found


def descends(record: Record, ancestor: Record) -> bool:
    """Tell whether `was` lists this very version, with all its fields."""
    return "was" in record and _fingerprint(ancestor) in record["was"]


def was_edited_from(record: Record, ancestor: Record) -> bool:
    """Tell whether `was` shows an unbroken line of edits from `ancestor`.

    A merged record can list a version whose text it did not take, but a merge also breaks the line.
    """
    if not descends(record, ancestor) or record["updatedAt"] <= ancestor["updatedAt"]:
        return False
    versions, line = _versions(record), [_fingerprint(ancestor), *_versions(ancestor)]
    return line[0] in versions and (rest := versions[versions.index(line[0]) :]) == line[: len(rest)]


def succeeds(record: Record | None, version: Record) -> bool:
    """Tell whether `record` is that version, or a later one whose writer had seen it."""
    if record is None:
        return False
    if record["content"] == version["content"]:
        return not is_live(record) or record["updatedAt"] >= version["updatedAt"]
    if lists_text(record, version):
        return text_mark(version) in text_history(record)
    if lists_text(version, record):
        return was_edited_from(record, version)
    if _starts_with_own_text(_listed(record), record):
        return descends(record, version)
    # Changed by hand. Where `was` is absent or has overflowed, only the dates can tell.
    is_complete = 0 < len(_versions(record)) < _KEPT_VERSIONS
    is_later = record["updatedAt"] > version["updatedAt"] and not is_complete
    return is_later or record["updatedAt"] == version["updatedAt"] or descends(record, version)


def is_held(version: Record, records: Mapping[str, Record]) -> bool:
    """Tell whether these records have a version or its successor, also where a conflict moved it."""
    key, tried = version["id"], set()
    while key in records and key not in tried:
        tried.add(key)
        if succeeds(records[key], version):
            return True
        key = moved_to(records[key], version)
    return False


def next_version(record: Record, parent: Record, shared: Sequence[Record]) -> Record:
    """Return `record`, dated and marked as the version that follows `parent`.

    `shared` are the versions that others may have. Drafts in between leave no trace.
    """
    earlier = text_history(parent)
    if record["content"] != parent["content"]:
        if earlier[0] not in map(text_mark, shared):
            del earlier[0]
        earlier.insert(0, _mark(record["content"], earlier))
    own = _listed(record) if _starts_with_own_text(_listed(record), record) else []
    is_shared = substance(parent) in map(substance, shared)
    versions = ancestry([parent]) if is_shared else _versions(parent)
    return with_ancestry(redated(record, parent), [*earlier, *own], versions)


def redated(record: Record, parent: Record) -> Record:
    """Return `record` with a date after its parent's, whatever the clock says, and in its parent's place."""
    updated = clock.after(max(parent["updatedAt"], record["updatedAt"]))
    return normalize(record | {"updatedAt": updated, "order": parent.get("order") or record.get("order")})


def ancestry(parents: Iterable[Record]) -> list[str]:
    """Return the `was` of a version made from these parents: newest first, whatever order they come in."""
    lines = [[_fingerprint(parent), *_versions(parent)] for parent in parents]
    newest_first = chain.from_iterable(sorted(filter(None, level)) for level in zip_longest(*lines))
    return list(dict.fromkeys(newest_first))[:_KEPT_VERSIONS]


def history_after_move(first: Record, moved: Record, new_id: str) -> list[str]:
    """Return the text history of `first`, once the rival text `moved` has an id of its own."""
    mark, *earlier = text_history(moved)
    return [*text_history(first), f"{mark}{_MOVED}{new_id}", *earlier]


def with_ancestry(record: Record, texts: list[str], versions: list[str]) -> Record:
    """Return `record` with this text history and this `was`."""
    # The first two stay in place, because the present text's mark is made from the one after it.
    replaced = {entry for entry in texts if _MOVED not in entry}
    rest = {entry for entry in texts[2:] if _MOVED not in entry or entry[:8] not in replaced}
    marks = [*dict.fromkeys([*texts[:2], *sorted(rest)])]
    if len(marks) == 1:
        marks = []
    if not is_live(record):
        versions = [*versions, _IN_STUB + ",".join(marks)] if marks else versions
    return normalize(record | {"textHistory": " ".join(marks), "was": " ".join(versions)})


def without_moves(record: Record) -> Record:
    """Return `record` as if it had never met the texts that a conflict moved to other ids."""
    return with_ancestry(record, [entry for entry in text_history(record) if _MOVED not in entry], [])


def without_foreign_history(record: Record) -> Record:
    """Return `record` without a text history that belongs to another text, as a line merge can leave it."""
    is_own = _starts_with_own_text(_listed(record), record)
    return record if is_own else normalize(record | {"textHistory": None})


def _listed(record: Record) -> list[str]:
    if is_live(record):
        return list(record.get("textHistory", "").split())
    words = record.get("was", "").split()
    return next((word.removeprefix(_IN_STUB).split(",") for word in words if word.startswith(_IN_STUB)), [])


def _moves(record: Record) -> dict[str, str]:
    return dict(entry.split(_MOVED, 1) for entry in _listed(record) if _MOVED in entry)


def _versions(record: Record) -> list[str]:
    return [word for word in record.get("was", "").split() if not word.startswith(_IN_STUB)]


def _starts_with_own_text(listed: list[str], record: Record) -> bool:
    return bool(listed) and listed[0] in (_mark(record["content"], listed[1:]), _mark(record["content"], []))


def _mark(content: str, earlier: list[str]) -> str:
    """Name a text by its words and the text before it, so that going back to old words is a new text."""
    before = earlier[0][:8] if earlier else ""
    return f"{zlib.crc32(f'{before}{content}'.encode(errors='replace')):08x}"


def _fingerprint(record: Record) -> str:
    version = {key: value for key, value in record.items() if key not in _SET_BY_EXPORT}
    return f"{zlib.crc32(orjson.dumps(version)):08x}"
