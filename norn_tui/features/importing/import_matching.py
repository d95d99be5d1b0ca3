"""Which memory an imported note is: one that is stored, one that it rewords, or one that was removed."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial

from norn_tui.core.errors import InputError
from norn_tui.core.git.tracked_file import NotFetchedError
from norn_tui.core.model.duplicates import same_statement, statement_key
from norn_tui.core.model.imported import Checksums, global_id, is_as_imported, is_inside, reach_of
from norn_tui.core.model.lineage import descends
from norn_tui.core.model.memory import SCOPES, Scope
from norn_tui.core.model.record import Record, checksum, derived_id, is_live, normalize
from norn_tui.core.store.history import FileHistory
from norn_tui.core.store.journal import Removal
from norn_tui.core.store.stores import Stores
from norn_tui.core.store.view import Entry
from norn_tui.features.importing.formats.notes import IncomingFile, Note
from norn_tui.session import Session

_SIMILAR = 60  # Percent of two texts' characters.
_MOST_PAIRS = 250_000  # In one document. Past that, only texts that are the same are matched.
_COMPARED_LENGTH = 1000
_MOST_CANDIDATES = 20  # Texts that differ only in symbols share a key; this keeps a file of those linear.
_MAY_RETURN = (None, Removal.UNDONE, Removal.MOVED, Removal.RETIRED)
_KEPT_WHEN_REWORDED = ("kind", "pinned", "confidence", "project", "createdAt", "related", "distinct")


def ids_by_scope(session: Session, file: IncomingFile, note: Note) -> dict[Scope, str]:
    """Return the id that a note gets in each scope.

    An id that is a hash of the text is one that a teammate or another project may make too. So it is the
    team's alone, and a private or global memory gets another.
    """
    own: str = note.record["id"]
    if note.has_own_id:
        return dict.fromkeys(SCOPES, own)
    place, project = ("project", session.require_project().key) if file.in_project else ("outside", "")
    return {"team": own, "private": derived_id(f"{place} {own}"), "global": global_id(project, own)}


def match_sections(new: list[Record], old: list[Record], renamed: dict[str, str]) -> dict[str, Record]:
    """Pair new sections with the old ones that they take the place of. Returns those by the new ids.

    A section matches the same text in any document, or else the most similar text in its own, under any name.
    """
    by_text = {record["content"]: record for record in reversed(old)}
    matches = {each["id"]: found for each in new if (found := by_text.pop(each["content"], None))}
    paired = {*matches, *(record["id"] for record in matches.values())}
    by_source: dict[str, tuple[dict[str, str], dict[str, str]]] = {}  # The new and the old texts, by id.
    for side, records in enumerate((new, old)):
        for record in (record for record in records if record["id"] not in paired):
            texts = by_source.setdefault(renamed.get(record["source"], record["source"]), ({}, {}))[side]
            texts[record["id"]] = record["content"][:_COMPARED_LENGTH]
    by_id = {record["id"]: record for record in old}
    for sections, earlier in by_source.values():
        if not 0 < len(sections) * len(earlier) <= _MOST_PAIRS:
            continue
        from rapidfuzz import fuzz, process

        similar = partial(process.extract_iter, choices=earlier, scorer=fuzz.ratio, score_cutoff=_SIMILAR)
        pairs = ((-score, key, other) for key, text in sections.items() for _, score, other in similar(text))
        for _, new_id, old_id in sorted(pairs):
            if paired.isdisjoint((new_id, old_id)):
                paired |= {new_id, old_id}
                matches[new_id] = by_id[old_id]
    return matches


def updated(old: Record, new: Record) -> Record:
    """Return a memory as its document has it now, with what people and agents have given it since."""
    was, now = Checksums.of(old), Checksums.of(new)
    if old["id"] == new["id"]:
        record = old | {key: new.get(key) for key in ("content", "title", "when", "imported", "importedWith")}
    else:
        record = new | {key: old[key] for key in _KEPT_WHEN_REWORDED if key in old}
        # With the old ids, two branches' different rewordings of one section show as a conflict.
        record["replaces"] = {old["id"], *old.get("replaces", ())} - {new["id"]}
        record["tags"] = new["tags"] + old["tags"]
    is_same_text = old["id"] == new["id"] or old["content"] == new["content"]
    if is_same_text and "title" in old and checksum(old["title"]) != was.title:
        record["title"] = old["title"]
    if was.conditions == now.conditions or (not was.conditions and "when" in old):
        record["when"] = old.get("when")
    # An ADR that is no longer in force expires on the day that it was written. A later day is a person's.
    deadline = old["expiresAt"] if old.get("expiresAt", "") > old["createdAt"] else None
    return normalize(record | {"expiresAt": new.get("expiresAt", deadline), "links": _links(old, new)})


def needs_links(old: Record, new: Record) -> bool:
    return old["id"] != new["id"] or Checksums.of(old).conditions != Checksums.of(new).conditions


def _links(old: Record, new: Record) -> list[Record]:
    """Return the new section's links, and those of the old that did not come from its document."""
    links: list[Record] = old.get("links", [])
    if not needs_links(old, new):
        return links
    has_other_patterns = Checksums.of(old).conditions not in ("", Checksums.of(new).conditions)

    def is_from_document(link: Record) -> bool:
        name = link.get("symbol", "").rpartition(".")[2] or link["path"].rpartition("/")[2]
        is_pattern = has_other_patterns and link.keys() == {"path"}
        is_unnamed = name in old["content"] and name not in new["content"]
        return link["path"] == old["source"] or is_pattern or is_unnamed

    return [*(link for link in links if not is_from_document(link)), *new.get("links", ())]


class RecordsByText:
    """Records by what they say, to find duplicates."""

    def __init__(self) -> None:
        self._records: dict[tuple[int, str], list[Record]] = {}

    def add(self, record: Record, scope: str = "") -> None:
        self._records.setdefault((statement_key(record["content"]), scope), []).append(record)

    def like(self, record: Record, scope: str = "") -> list[Record]:
        return self._records.get((statement_key(record["content"]), scope), [])[:_MOST_CANDIDATES]


def duplicate_of(record: Record, others: Iterable[Record]) -> Record | None:
    """Return the first of `others` that says the same, under the same label and for the same files.

    A note's own title may say what its text is about, so it counts too. A document's headings do not.
    """
    keys = ("project",) if "imported" in record else ("project", "title")
    for other in others:
        is_alike = all(record.get(key) in (None, other.get(key)) for key in keys)
        is_as_wide = reach_of(other) in ("", reach_of(record))
        if is_alike and is_as_wide and same_statement(record["content"], other["content"]):
            return other
    return None


class RemovedMemories:
    """What an import must not bring back: by this clone's journals, or by a teammate's stub in the file."""

    def __init__(self, stores: Stores, ids: Collection[str], held: Iterable[Entry]) -> None:
        """`ids` are those that will be asked about; `held` the memories of the imported documents."""
        self._view, self._ids = stores.view, ids
        self._trash = {item.id: item for journal in stores.journals for item in journal.trash()}
        self._stubs = {stub["id"]: stub for stub in stores.view.stubs()}
        self.moves: dict[str, str] = {}  # From a document to the one that has had its text since.
        for record in (entry.record for entry in held):
            for key in record.get("replaces", ()):  # Those were reworded or moved, not forgotten.
                old = self._stubs.pop(key, None) or (self._trash[key].record if key in self._trash else {})
                self.moves |= {old["source"]: record["source"]} if "source" in old else {}
        self.reasons: dict[str, str] = {}
        for journal in stores.journals:
            for key, reason in journal.removals([*ids, *self._trash, *self._stubs]).items():
                if self.reasons.get(key) in _MAY_RETURN:
                    self.reasons[key] = reason
        self._forgotten = RecordsByText()
        for item in self._trash.values():
            if item.reason not in _MAY_RETURN:
                self._forgotten.add(item.record)

    def is_forgotten(self, memory_id: str) -> bool:
        """Tell whether someone removed a memory on purpose. A stub from our own undo or move is not that."""
        if self.reasons.get(memory_id) not in _MAY_RETURN:
            return True
        stub, trashed = self._stubs.get(memory_id), self._trash.get(memory_id)
        return bool(stub and "retired" not in stub and not (trashed and stub["updatedAt"] <= trashed.at))

    def sections(self) -> list[Record]:
        """Return the forgotten imported memories that are not among `ids`. A teammate's come as stubs."""
        trashed = {
            key: item.record
            for key, item in self._trash.items()
            if "imported" in item.record
            and (item.scope != "global" or not is_inside(item.record.get("source", "")))
        }
        known = {key: each for key, each in (self._stubs | trashed).items() if "source" in each}
        wanted = known.keys() - self._ids - {entry.id for entry in self._view.by_ids(known)}
        return [known[key] for key in sorted(wanted) if self.is_forgotten(key)]

    def refuse(self, note: Note, ids: Iterable[str]) -> None:
        """Raise if a note was removed under any of these ids, or says the same as a forgotten memory."""
        for key in filter(self.is_forgotten, ids):
            if self.reasons.get(key) == Removal.PURGED:
                raise InputError("It was purged.")
            # A backup may hold what has left the team since, or a version that follows the forget.
            is_later = note.scope in ("private", "global") or descends(note.record, self._stubs.get(key, {}))
            if not (note.native and is_later and self.reasons.get(key) in _MAY_RETURN):
                raise InputError("It was forgotten.", f"`norn restore {key[:8]}` brings it back.")
        if not note.native and (same := duplicate_of(note.record, self._forgotten.like(note.record))):
            raise InputError("It was forgotten.", f"`norn restore {same['id'][:8]}` brings it back.")


def as_imported(session: Session, records: list[Record], *, with_git: bool) -> list[Record]:
    """Return corrected and forgotten memories as they were imported, or else in any version with a text."""
    found = {record["id"]: record for record in records}

    def consider(*versions: Record | None) -> None:
        for version in (each for each in versions if each and is_live(each) and each["id"] in found):
            if not is_as_imported(known := found[version["id"]]):
                found[known["id"]] = version | {"source": known["source"]}

    for key in list(found):
        consider(*(step.before for step in reversed(session.stores.steps_of(key))))
    wanted = set(session.view.in_file(key for key, record in found.items() if not is_as_imported(record)))
    if wanted and with_git and session.project and session.project.repository:
        with suppress(NotFetchedError):  # A partial clone lacks some history.
            for _, change in FileHistory(session.project).changes():
                consider(change.before)
                if change.id in wanted and (change.before is None or is_as_imported(found[change.id])):
                    wanted.remove(change.id)
                if not wanted:
                    break
    return [record for record in found.values() if record["content"]]
