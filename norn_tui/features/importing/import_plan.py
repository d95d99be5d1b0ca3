"""Deciding what an import changes. Nothing here writes: a dry run and the `outdated` flag use it too."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import cache, partial
from itertools import chain
from typing import Literal, NamedTuple

from norn_tui.core import clock
from norn_tui.core.errors import InputError, RefusedError
from norn_tui.core.model.imported import is_as_imported, same_words
from norn_tui.core.model.lineage import descends
from norn_tui.core.model.memory import Scope
from norn_tui.core.model.record import MAX_MEMORIES, Record, is_expired, substance
from norn_tui.core.store.view import Entry
from norn_tui.features.importing import import_matching as matching
from norn_tui.features.importing.formats.notes import IncomingFile, Note, Skipped
from norn_tui.features.importing.import_files import is_present, memories_of
from norn_tui.features.memories.drafting import screened, usable_scope
from norn_tui.session import Session

_KEY_LENGTH = 13


class PlannedChange(NamedTuple):
    action: Literal["created", "updated", "retired"]
    record: Record
    scope: Scope
    before: Entry | None = None  # Under another id if a document's text has changed.
    file: str = ""
    key: str = ""  # Of its note, whatever the scope.


class Options(NamedTuple):
    scope: Scope | None = None  # For all new memories.
    allow_secret: bool = False
    left_out: Collection[str] = ()  # The keys of new notes that a person does not want.
    link: Callable[[Record], Record] | None = None  # Gives a section its links to code.
    only_compare: bool = False  # For the `outdated` flag: skip screening, limits and git's history.


def key_of(memory_id: str) -> str:
    """Return the start of an id, by which the journal lists a document's notes."""
    return memory_id[:_KEY_LENGTH]


class ImportPlan:
    def __init__(self, session: Session, files: list[IncomingFile], options: Options) -> None:
        self.changes: list[PlannedChange] = []
        self.unchanged: Counter[str] = Counter()  # By file.
        self.skipped: list[Skipped] = []
        self.left_out: dict[str, list[str]] = {file.name: [] for file in files}  # The keys, by file.
        self.deleted: dict[str, list[str]] = {}  # The keys of forgotten or corrected sections, by source.
        self._session, self._options, self._now = session, options, clock.now()
        self._usable_scope = cache(partial(usable_scope, session))
        self._texts: dict[str, str] = {}  # Of the notes so far, by id.
        self._said = matching.RecordsByText()

        # A note is known here by its record's id; it may be stored under that of any scope.
        notes = [(file, note) for file in files for note in file.notes]
        self._ids = {note.record["id"]: matching.ids_by_scope(session, file, note) for file, note in notes}
        every_id = {key for ids in self._ids.values() for key in ids.values()}
        self._stored = {entry.id: entry for entry in session.view.by_ids(every_id) if not entry.home}
        held = {file.name: memories_of(session, file.source) for file in files}
        self.removed = matching.RemovedMemories(session.stores, every_id, chain(*held.values()))

        self._obsolete: dict[str, Entry] = {}  # Their section has gone. They are replaced or retired.
        corrected = [each for file in files for each in self._find_obsolete(file, held[file.name])]
        self._matches = self._match(files, corrected)
        for file in files:
            self._take_file(file, held[file.name])
        names = {file.source: file.name for file in files}
        for entry in self._obsolete.values():
            name = names[entry.record["source"]]
            self.changes.append(PlannedChange("retired", entry.record, entry.scope, entry, name))
        added = sum(change.action == "created" and change.scope == "team" for change in self.changes)
        if not options.only_compare and added + session.view.counts("scope").get("team", 0) > MAX_MEMORIES:
            raise InputError(f"That would take the team past the limit of {MAX_MEMORIES:,} memories.")

    def _find_obsolete(self, file: IncomingFile, held: list[Entry]) -> list[Record]:
        """Mark as obsolete the memories whose section is gone. Corrected ones stay, and are returned."""
        corrected = []
        without_section = (each for each in held if (each.origin or each.id) not in self._stored)
        for entry in () if file.is_unreadable else without_section:
            if not self._may_change(file, entry):
                if file.format:
                    self._skip(file, 0, f"{entry.id[:8]} is the team's: a personal file does not change it.")
            elif is_as_imported(entry.record):
                self._obsolete[entry.id] = entry
            else:
                corrected.append(entry.record)
                self._skip(file, 0, f"The text of {entry.id[:8]} is gone, but its correction stays.")
        return corrected

    def _may_change(self, file: IncomingFile, entry: Entry) -> bool:
        is_persons_choice = self._options.scope == "team" and not self._session.actor.agent
        return not (file.personal and entry.scope == "team") or is_persons_choice

    def _match(self, files: list[IncomingFile], corrected: list[Record]) -> dict[str, Record]:
        """Return the earlier memory, if any, of each section that has none yet."""
        session, read = self._session, self._session.journal.documents()
        new = [
            note.record
            for file in files
            for note in (file.notes if file.source else ())
            if not any(key in self._stored or self.removed.is_forgotten(key) for key in self._ids_of(note))
        ]
        obsolete = [entry.record for entry in self._obsolete.values()]
        sources = {file.source for file in files if not file.is_unreadable}
        kept_out = [
            each
            for each in corrected + self.removed.sections()
            if each["source"] in sources or not is_present(session, each["source"])
        ]
        # A section that an earlier import found deleted is no candidate: new text cannot be its rewording.
        deleted = {key for past in read.values() for key in past.deleted}
        candidates = [each for each in kept_out if new and key_of(each["id"]) not in deleted]
        earlier = matching.as_imported(session, candidates, with_git=not self._options.only_compare)
        # A document that is gone was renamed to the one that has its text.
        places = {each["content"]: each["source"] for each in new}
        moves = self.removed.moves | {
            each["source"]: places[each["content"]] for each in obsolete if each["content"] in places
        }
        renamed = {old: source for old, source in moves.items() if not is_present(session, old)}
        matches = matching.match_sections(new, obsolete + earlier, renamed)
        reworded = {each["id"] for each in matches.values()}
        for record in (each for each in kept_out if each["id"] not in reworded):
            source = str(renamed.get(record["source"], record["source"]))
            self.deleted.setdefault(source, []).append(key_of(record["id"]))
        return matches

    def _ids_of(self, note: Note) -> Collection[str]:
        return self._ids[note.record["id"]].values()

    def _obsolete_for(self, note: Note) -> Entry | None:
        return self._obsolete.get(self._matches.get(note.record["id"], {}).get("id", ""))

    def _take_file(self, file: IncomingFile, held: list[Entry]) -> None:
        # New text goes where the document's other text is, also after a rename; in doubt, not to the team.
        moved = (entry for entry in map(self._obsolete_for, file.notes) if entry)
        renamed = (entry for entry in moved if not is_present(self._session, entry.record["source"]))
        counts = Counter(entry.scope for entry in held or renamed)
        usual = max(counts, key=lambda scope: (counts[scope], scope != "team"), default=None)
        for note in file.notes:
            try:
                self._take_note(file, note, self._scope(file, note, usual))
            except (InputError, RefusedError) as error:
                self._skip(file, note.line, str(error))

    def _scope(self, file: IncomingFile, note: Note, usual: Scope | None) -> Scope:
        """Return the scope for a note's text. Only a person's choice takes personal text to the team."""
        if file.personal and self._options.scope == "team":
            self._session.require_person()
        before = self._obsolete_for(note)
        scope = before.scope if before else usual
        if file.personal and scope in (None, "team"):
            scope = "private" if self._session.project else "global"
        return self._usable_scope(self._options.scope or note.scope or scope)

    def _take_note(self, file: IncomingFile, note: Note, scope: Scope) -> None:
        record, key = note.record, note.record["id"]
        if key in self._texts:
            if self._texts[key] != record["content"]:
                raise InputError(f"An earlier note in this import has the id {key} too.")
            self.unchanged[file.name] += 1
            return
        self._texts[key] = record["content"]
        if not (entries := [self._stored[each] for each in self._ids_of(note) if each in self._stored]):
            self._refuse_duplicate(note, scope)
        self._said.add(record | {"id": self._ids[key][scope]}, scope)
        is_unwanted = any(key_of(each) in self._options.left_out for each in self._ids_of(note))
        if entries:
            self._update(file, note, next((each for each in entries if each.scope == scope), entries[0]))
        elif is_unwanted and key not in self._matches:
            self.left_out[file.name].append(key_of(key))
        else:
            self._create(file, note, scope)

    def _refuse_duplicate(self, note: Note, scope: Scope) -> None:
        record = note.record
        if note.native or is_expired(record, self._now):
            return
        stored = [entry.record for entry in self._session.view.same_statement(record["content"], scope)]
        standing = (
            each
            for each in self._said.like(record, scope) + stored
            if each["id"] not in self._obsolete and not is_expired(each, self._now)
        )
        if same := matching.duplicate_of(record, standing):
            self._screened(record, scope)  # If that one was refused for a secret, it is no memory to name.
            raise InputError(f"It says the same as {same['id'][:8]}.")

    def _create(self, file: IncomingFile, note: Note, scope: Scope) -> None:
        record, ids, before = note.record, self._ids[note.record["id"]], self._obsolete_for(note)
        self.removed.refuse(note, ids.values())
        if not before and (earlier := self._matches.get(record["id"])):
            short = earlier["id"][:8]
            if self._session.view.get(earlier["id"]):
                raise InputError(f"It rewords the text of {short}, whose correction stays.")
            raise InputError(f"It rewords {short}, which was forgotten.", "`norn restore` that to import it.")
        if record["createdAt"] == clock.UNDATED and not note.native:
            record = record | {"createdAt": self._now, "updatedAt": self._now}
        record, scope = self._screened(self._linked(file, record), scope)
        record = record | {"id": ids[scope]}
        if before and before.scope != scope:
            before = None  # What people gave that memory stays in its scope.
        if before:
            record = matching.updated(before.record, record) | {"updatedAt": self._now}
            del self._obsolete[before.id]
        action: Literal["updated", "created"] = "updated" if before else "created"
        self.changes.append(PlannedChange(action, record, scope, before, file.name, key_of(ids["team"])))

    def _update(self, file: IncomingFile, note: Note, entry: Entry) -> None:
        """Take a newer version, but never over what someone has done in Norn."""
        new, old, wanted = note.record | {"id": entry.id}, entry.record, self._options.scope
        if file.source:
            is_same = is_as_imported(old) or same_words(old["content"], new["content"])
            is_newer = is_as_imported(old) and self._may_change(file, entry)
            if is_newer:
                new = self._linked(file, new) if matching.needs_links(old, new) else new
                new = matching.updated(old, new)
                is_newer = new != old
        else:
            is_same = new["content"] == old["content"]
            is_newer = substance(new) != substance(old) and (descends(new, old) or self._follows(new, old))
            if not wanted and (note.native or is_newer):
                wanted = note.scope or ("private" if is_newer and not self._may_change(file, entry) else None)
        if wanted and wanted != entry.scope:
            hint = f"`norn move {entry.id[:8]} {wanted}` moves it."
            raise InputError(f"It is here already, as a {entry.scope} memory.", hint)
        if is_newer:
            self.changes.append(PlannedChange("updated", *self._screened(new, entry.scope), entry, file.name))
        elif is_same:
            self.unchanged[file.name] += 1
        else:
            raise InputError(f"{entry.id[:8]} has another text in Norn, which stays.")

    def _follows(self, new: Record, old: Record) -> bool:
        """Tell whether `old` is as an import here left it, and its tool has since changed or ended it."""
        ends = is_expired(new, self._now) and "expiresAt" not in old and new["content"] == old["content"]
        if not (ends or (new["createdAt"] == old["createdAt"] and new["updatedAt"] > old["updatedAt"])):
            return False
        last = next(reversed(self._session.stores.steps_of(old["id"])), None)
        return last is not None and last.action == "import" and substance(last.after) == substance(old)

    def _linked(self, file: IncomingFile, record: Record) -> Record:
        link = self._options.link
        return link(record) if link and file.source and file.in_project else record

    def _screened(self, record: Record, scope: Scope) -> tuple[Record, Scope]:
        if self._options.only_compare:
            return record, scope
        record, allowed = screened(self._session, record, scope, {}, allow_secret=self._options.allow_secret)
        return record, scope if scope == "global" else allowed

    def _skip(self, file: IncomingFile, line: int, reason: str) -> None:
        self.skipped.append(Skipped(file.name, line, reason))
