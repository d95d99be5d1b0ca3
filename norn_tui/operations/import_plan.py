"""Deciding what an import changes. Nothing here writes, so a dry run is the same work."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from norn_tui import clock
from norn_tui.errors import InputError
from norn_tui.formats.finding import is_inside
from norn_tui.formats.incoming import IncomingFile, Note
from norn_tui.model.lineage import descends
from norn_tui.model.memory import Scope
from norn_tui.model.record import Record, is_expired, normalize, substance
from norn_tui.operations.import_checks import RecordsByText, RemovedMemories, twin_of
from norn_tui.store.stores import Stores
from norn_tui.store.view import Entry, View

_KEPT_BY_A_SUCCESSOR = ("kind", "pinned", "confidence", "project", "createdAt")
_SIMILAR = 60
_MOST_COMPARED = 200


class PlannedChange(NamedTuple):
    action: Literal["created", "updated", "retired"]
    record: Record
    scope: Scope
    before: Entry | None = None  # Under another id if a document's text has changed.


class ImportPlan:
    def __init__(
        self,
        stores: Stores,
        chosen: Scope | None,
        scope_of: Callable[[Scope | None, IncomingFile], Scope],
        screened: Callable[[Record, Scope], tuple[Record, Scope]],
    ) -> None:
        self.changes: list[PlannedChange] = []
        self.unchanged = 0
        self._stores, self._view = stores, stores.view
        self._chosen, self._scope_of, self._screened = chosen, scope_of, screened
        self._now = clock.now()
        self._seen: dict[str, str] = {}
        self._said = RecordsByText()
        self._leaving: dict[str, Entry] = {}
        self._leaving_ids: dict[tuple[str, Scope], str] = {}  # By text and scope.
        self.removed = RemovedMemories(stores)

    def take(self, files: list[IncomingFile]) -> None:
        held = [held_from(self._view, incoming.source) for incoming in files]
        for incoming, entries in zip(files, held, strict=True):
            self._find_leaving(incoming, entries)
        for incoming, entries in zip(files, held, strict=True):
            self._take_file(incoming, entries)
        self.changes += [
            PlannedChange("retired", entry.record, entry.scope, entry) for entry in self._leaving.values()
        ]

    def _find_leaving(self, incoming: IncomingFile, held: list[Entry]) -> None:
        if incoming.skipped and not incoming.notes:  # The document is unreadable, not empty.
            return
        staying = {note.record["id"] for note in incoming.notes}
        for entry in (entry for entry in held if entry.record["id"] not in staying):
            if _is_as_imported(entry.record):
                self._leaving[entry.record["id"]] = entry
                self._leaving_ids[entry.record["content"], entry.scope] = entry.record["id"]
            else:
                incoming.skip(0, f"The text of {_short(entry.record)} is gone, but its correction stays.")

    def _take_file(self, incoming: IncomingFile, held: list[Entry]) -> None:
        ids = [note.record["id"] for note in incoming.notes]
        present = {entry.record["id"]: entry for entry in self._view.by_ids(ids)}
        self.removed.look_up([key for key in ids if key not in present])
        leaving = [entry for entry in held if entry.record["id"] in self._leaving]
        successions = dict(
            _successions([note for note in incoming.notes if note.record["id"] not in present], leaving)
        )
        replaced = {key for entry in held for key in entry.record.get("replaces", ())}
        usual = _usual_scope(held)
        for note in incoming.notes:
            with incoming.skipping(note.line):
                key, before = note.record["id"], successions.get(note.record["id"])
                own = before.scope if before else note.scope or usual
                scope = self._chosen or self._scope_of(own, incoming)
                if self._is_repeat(note, scope, is_new=key not in present):
                    self.unchanged += 1
                elif key in present:
                    self._update(note, present[key])
                else:
                    self.removed.refuse_return(note, was_reworded=key in replaced)
                    self._create(note, scope, self._predecessor(note, scope, before))

    def _predecessor(self, note: Note, scope: Scope, reworded: Entry | None) -> Entry | None:
        """Return the memory that a note rewords, or that held its text in another document.

        Each has one heir.
        """
        key = (
            reworded.record["id"] if reworded else self._leaving_ids.get((note.record["content"], scope), "")
        )
        return None if note.native else self._leaving.get(key)

    def _is_repeat(self, note: Note, scope: Scope, *, is_new: bool) -> bool:
        """Tell whether this very note came earlier in the import. Another that says the same is refused."""
        record = note.record
        if record["id"] in self._seen:
            if self._seen[record["id"]] != record["content"]:
                raise InputError(f"An earlier note in this import has the id {record['id']} too.")
            return True
        self._seen[record["id"]] = record["content"]
        if is_new and not note.native and not is_expired(record, self._now):
            stored = [entry.record for entry in self._view.same_statement(record["content"], scope)]
            if twin := twin_of(record, filter(self._stands, self._said.like(record, scope) + stored)):
                self._screened(record, scope)  # A twin that was refused for a secret is no memory to name.
                raise InputError(f"It says the same as {_short(twin)}.")
        self._said.add(record, scope)
        return False

    def _stands(self, record: Record) -> bool:
        return record["id"] not in self._leaving and not is_expired(record, self._now)

    def _create(self, note: Note, scope: Scope, before: Entry | None) -> None:
        record = note.record
        if record["createdAt"] == clock.UNDATED and not note.native:
            record = record | {"createdAt": self._now, "updatedAt": self._now}
        if before:
            replaces = {before.record["id"], *before.record.get("replaces", ())} - {record["id"]}
            record = normalize(
                _inherit(record, before.record) | {"replaces": replaces, "updatedAt": self._now}
            )
        record, scope = self._screened(record, scope)
        if before:
            del self._leaving[before.record["id"]]
        self.changes.append(PlannedChange("updated" if before else "created", record, scope, before))

    def _update(self, note: Note, entry: Entry) -> None:
        """Take a newer version, but never over what someone has done in Norn."""
        new, old = note.record, entry.record
        if "imported" in new and not note.native:
            is_newer = _is_as_imported(old) and new["content"] != old["content"]
            new = _reworded(old, new)
        else:
            is_newer = substance(new) != substance(old) and (descends(new, old) or self._follows(new, old))
        wanted = self._chosen or (note.scope if note.native or is_newer else None)
        if wanted and wanted != entry.scope:
            raise InputError(
                f"It is here already, as a {entry.scope} memory.",
                f"`norn move {_short(old)} {wanted}` moves it.",
            )
        if is_newer:
            self.changes.append(PlannedChange("updated", *self._screened(new, entry.scope), entry))
        elif new["content"] == old["content"]:
            self.unchanged += 1
        else:
            raise InputError(f"{_short(old)} has another text in Norn, which stays.")

    def _follows(self, new: Record, old: Record) -> bool:
        """Tell whether `old` is as an import here left it, and its tool has since changed or ended it."""
        ends = is_expired(new, self._now) and "expiresAt" not in old and new["content"] == old["content"]
        if not (ends or (new["createdAt"] == old["createdAt"] and new["updatedAt"] > old["updatedAt"])):
            return False
        last = next(reversed(self._stores.steps_of(old["id"])), None)
        return last is not None and last.action == "import" and substance(last.after) == substance(old)


def held_from(view: View, source: str) -> list[Entry]:
    """Return the memories that imports made of a document.

    A global one may be of another project's namesake.
    """
    return [
        entry
        for entry in view.entries(view.rows_with("source", [source]))
        if entry.record["source"] == source
        and "imported" in entry.record
        and not (entry.scope == "global" and is_inside(source))
    ]


def _is_as_imported(record: Record) -> bool:
    from norn_tui.formats.documents import checksum

    return record.get("imported") == checksum(record["content"])


def _reworded(old: Record, new: Record) -> Record:
    """Return the old record with the text of a section under new headings.

    An expiry stays if a person set it, rather than an ADR's status.
    """
    deadline = old["expiresAt"] if old.get("expiresAt", "") > old["createdAt"] else None
    text = {key: new[key] for key in ("content", "imported")}
    return normalize(old | text | {"expiresAt": new.get("expiresAt", deadline)})


def _inherit(record: Record, old: Record) -> Record:
    kept = {key: old[key] for key in _KEPT_BY_A_SUCCESSOR if key in old}
    return record | kept | {"tags": record["tags"] + old["tags"]}


def _usual_scope(held: list[Entry]) -> Scope | None:
    """Return the scope for a document's new text: where its old text is and, in doubt, not the team."""
    counts = Counter(entry.scope for entry in held)
    return max(counts, key=lambda scope: (counts[scope], scope != "team"), default=None)


def _successions(notes: list[Note], leaving: list[Entry]) -> Iterator[tuple[str, Entry]]:
    """Yield the id of each new note that rewords a leaving memory, with that memory."""
    if not notes or not leaving or len(notes) * len(leaving) > _MOST_COMPARED**2:
        return
    from rapidfuzz.fuzz import ratio

    pairs = [
        (score, note.record["id"], position)
        for note in notes
        for position, entry in enumerate(leaving)
        if (
            score := ratio(
                note.record["content"][:1000], entry.record["content"][:1000], score_cutoff=_SIMILAR
            )
        )
    ]
    paired: set[str | int] = set()
    for _, key, position in sorted(pairs, reverse=True):
        if paired.isdisjoint((key, position)):
            paired |= {key, position}
            yield key, leaving[position]


def _short(record: Record) -> str:
    return str(record["id"][:8])
