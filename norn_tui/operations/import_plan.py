"""Deciding what an import changes. Nothing here writes, so a dry run is the same work."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Literal, NamedTuple

from norn_tui import clock
from norn_tui.errors import InputError
from norn_tui.formats.incoming import IncomingFile, Note
from norn_tui.model.imported import claim_of, is_as_imported, says_the_same
from norn_tui.model.lineage import descends
from norn_tui.model.memory import Scope
from norn_tui.model.record import Record, is_expired, substance
from norn_tui.operations import import_updates as updates
from norn_tui.operations.import_checks import RecordsByText, RemovedMemories, twin_of
from norn_tui.operations.outdated import held_from
from norn_tui.session import Session
from norn_tui.store.view import Entry


class PlannedChange(NamedTuple):
    action: Literal["created", "updated", "retired"]
    record: Record
    scope: Scope
    before: Entry | None = None  # Under another id if a document's text has changed.
    file: str = ""


class ImportPlan:
    def __init__(
        self,
        session: Session,
        chosen: Scope | None,
        scope_of: Callable[[Scope | None, IncomingFile], Scope],
        screened: Callable[[Record, Scope], tuple[Record, Scope]],
        left: Collection[str] = (),
    ) -> None:
        """`left` are the ids of new memories that a person does not want."""
        self.changes: list[PlannedChange] = []
        self.unchanged: Counter[str] = Counter()  # By file.
        self.removed = RemovedMemories(session.stores)
        self._session, self._view = session, session.view
        self._chosen, self._scope_of, self._screened, self._left = chosen, scope_of, screened, left
        self._now = clock.now()
        self._file = ""
        self._seen: dict[str, str] = {}
        self._said = RecordsByText()
        self._leaving: dict[str, Entry] = {}
        self._leaving_ids: dict[tuple[str, Scope], str] = {}  # By text and scope.

    def take(self, files: list[IncomingFile]) -> None:
        held = [held_from(self._session, incoming.source) for incoming in files]
        for incoming, entries in zip(files, held, strict=True):
            self._find_leaving(incoming, entries)
        for incoming, entries in zip(files, held, strict=True):
            self._file = incoming.name
            self._take_file(incoming, entries)
        names = {incoming.source: incoming.name for incoming in files}
        self.changes += [
            PlannedChange("retired", entry.record, entry.scope, entry, names[entry.record["source"]])
            for entry in self._leaving.values()
        ]

    def _find_leaving(self, incoming: IncomingFile, held: list[Entry]) -> None:
        if incoming.is_unreadable:
            return
        staying = {note.record["id"] for note in incoming.notes}
        for entry in (entry for entry in held if entry.id not in staying):
            if is_as_imported(entry.record):
                self._leaving[entry.id] = entry
                self._leaving_ids[claim_of(entry.record), entry.scope] = entry.id
            else:
                incoming.skip(0, f"The text of {_short(entry.record)} is gone, but its correction stays.")

    def _take_file(self, incoming: IncomingFile, held: list[Entry]) -> None:
        ids = [note.record["id"] for note in incoming.notes]
        present = {entry.id: entry for entry in self._view.by_ids(ids)}
        self.removed.look_up([key for key in ids if key not in present])
        leaving = [entry for entry in held if entry.id in self._leaving]
        new_notes = [note for note in incoming.notes if note.record["id"] not in present]
        successions = dict(updates.successions(new_notes, leaving))
        by_line = updates.NotesByLine(incoming.notes if leaving else ())
        heirs = {entry.id: [note["id"] for note in by_line.sharing(entry.record)] for entry in leaving}
        recut = {key for keys in heirs.values() for key in keys}
        replaced = {key for entry in held for key in entry.record.get("replaces", ())}
        usual, first_change = _usual_scope(held), len(self.changes)
        for note in incoming.notes:
            with incoming.skipping(note.line):
                key, before = note.record["id"], successions.get(note.record["id"])
                own = before.scope if before else note.scope or usual
                scope = self._chosen or self._scope_of(own, incoming)
                if self._is_repeat(note, scope, is_new=key not in present):
                    self.unchanged[self._file] += 1
                elif key in present:
                    self._update(note, present[key])
                elif key in self._left and not before and key not in recut:
                    continue
                else:
                    self.removed.refuse_return(note, was_reworded=key in replaced or key in recut)
                    self._create(note, scope, self._predecessor(note, scope, before))
        self._absorb(heirs, present, first_change)

    def _absorb(self, heirs: dict[str, list[str]], present: dict[str, Entry], first_change: int) -> None:
        """Let each leaving memory whose lines are now part of another hand its pin and tags to that one."""
        planned = {each.record["id"]: at for at, each in enumerate(self.changes[first_change:], first_change)}
        for old in (self._leaving[key] for key in heirs if key in self._leaving):
            heir = next((key for key in heirs[old.id] if key in planned or key in present), None)
            if heir and heir not in planned:
                planned[heir] = len(self.changes)
                self._plan("updated", present[heir].record, present[heir].scope, present[heir])
            if heir and (change := self.changes[planned[heir]]).scope == old.scope:
                self.changes[planned[heir]] = change._replace(
                    record=updates.absorbing(change.record, old.record)
                )

    def _predecessor(self, note: Note, scope: Scope, reworded: Entry | None) -> Entry | None:
        """Return the memory that a note rewords, or that held its text in another document.

        Each has one heir.
        """
        key = reworded.id if reworded else self._leaving_ids.get((note.record["content"], scope), "")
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
            record = updates.succeeding(record, before.record) | {"updatedAt": self._now}
        self._plan("updated" if before else "created", *self._screened(record, scope), before)
        if before:
            del self._leaving[before.id]

    def _update(self, note: Note, entry: Entry) -> None:
        """Take a newer version, but never over what someone has done in Norn."""
        new, old = note.record, entry.record
        if "imported" in new and not note.native:
            is_same = is_as_imported(old) or says_the_same(old, new)
            new = updates.refreshed(old, new) if is_as_imported(old) else old
            is_newer = new != old
        else:
            is_same = new["content"] == old["content"]
            is_newer = substance(new) != substance(old) and (descends(new, old) or self._follows(new, old))
        wanted = self._chosen or (note.scope if note.native or is_newer else None)
        if wanted and wanted != entry.scope:
            raise InputError(
                f"It is here already, as a {entry.scope} memory.",
                f"`norn move {_short(old)} {wanted}` moves it.",
            )
        if is_newer:
            self._plan("updated", *self._screened(new, entry.scope), entry)
        elif is_same:
            self.unchanged[self._file] += 1
        else:
            raise InputError(f"{_short(old)} has another text in Norn, which stays.")

    def _plan(
        self, action: Literal["created", "updated"], record: Record, scope: Scope, before: Entry | None
    ) -> None:
        self.changes.append(PlannedChange(action, record, scope, before, self._file))

    def _follows(self, new: Record, old: Record) -> bool:
        """Tell whether `old` is as an import here left it, and its tool has since changed or ended it."""
        ends = is_expired(new, self._now) and "expiresAt" not in old and new["content"] == old["content"]
        if not (ends or (new["createdAt"] == old["createdAt"] and new["updatedAt"] > old["updatedAt"])):
            return False
        last = next(reversed(self._session.stores.steps_of(old["id"])), None)
        return last is not None and last.action == "import" and substance(last.after) == substance(old)


def _usual_scope(held: list[Entry]) -> Scope | None:
    """Return the scope for a document's new text: where its old text is and, in doubt, not the team."""
    counts = Counter(entry.scope for entry in held)
    return max(counts, key=lambda scope: (counts[scope], scope != "team"), default=None)


def _short(record: Record) -> str:
    return str(record["id"][:8])
