"""What an import must not add: a repeat, or something that a person has removed."""

from collections.abc import Iterable

from norn_tui.errors import InputError
from norn_tui.formats.incoming import Note
from norn_tui.model.duplicates import same_statement, statement_key
from norn_tui.model.imported import claim_of, reach_of
from norn_tui.model.lineage import descends
from norn_tui.model.record import Record, is_live
from norn_tui.store.stores import Stores

RETIRED = "retired"
_MAY_RETURN = ("undone", "moved", RETIRED)
_MOST_CANDIDATES = 20  # Texts that differ only in symbols share a key; this keeps a file of those linear.


class RecordsByText:
    """Records by what they say."""

    def __init__(self) -> None:
        self._records: dict[tuple[int, str], list[Record]] = {}

    def add(self, record: Record, scope: str = "") -> None:
        self._records.setdefault((statement_key(claim_of(record)), scope), []).append(record)

    def like(self, record: Record, scope: str = "") -> list[Record]:
        return self._records.get((statement_key(record["content"]), scope), [])[:_MOST_CANDIDATES]


def twin_of(record: Record, others: Iterable[Record]) -> Record | None:
    """Return the first of `others` that says the same, under the same label and for the same files."""
    alike = (
        other
        for other in others
        if record.get("project") in (None, other.get("project")) and reach_of(other) in ("", reach_of(record))
    )
    return next((other for other in alike if same_statement(record["content"], claim_of(other))), None)


class RemovedMemories:
    """The memories that have gone: by this clone's journals, or by a teammate's stub in the file."""

    def __init__(self, stores: Stores) -> None:
        self.reasons: dict[str, str] = {}
        self._stores = stores
        self._in_file: dict[str, Record] = {}
        self._trashed_at: dict[str, str] = {}
        self._unsaid = RecordsByText()
        for item in (item for journal in stores.journals for item in journal.trash()):
            self._trashed_at[item.record["id"]] = item.at
            if item.reason not in _MAY_RETURN:
                self._unsaid.add(item.record)

    def look_up(self, ids: list[str]) -> None:
        """Get ready for questions about these ids, none of which is in the view."""
        self._in_file |= self._stores.view.in_file(ids)
        for journal in self._stores.journals:
            for key, reason in journal.removals(ids).items():
                if self.reasons.get(key, RETIRED) in _MAY_RETURN:
                    self.reasons[key] = reason

    def refuse_return(self, note: Note, *, was_reworded: bool) -> None:
        """Raise if importing a note would bring back what was removed.

        `was_reworded` says that a live memory of the note's document took its place.
        """
        record, reason = note.record, self.reasons.get(note.record["id"])
        if reason == "purged":
            raise InputError("It was purged.")
        forgotten: Record | None = record
        if reason in (None, *_MAY_RETURN) and (was_reworded or not self._has_stub(note)):
            forgotten = None if note.native else twin_of(record, self._unsaid.like(record))
        if forgotten:
            raise InputError("It was forgotten.", f"`norn restore {forgotten['id'][:8]}` brings it back.")

    def _has_stub(self, note: Note) -> bool:
        """Tell whether the file has a stub that bars this note.

        Our own undo or retirement leaves a stub too, and so does a move out of the team.
        """
        stub = self._in_file.get(note.record["id"])
        if stub is None or is_live(stub) or stub["updatedAt"] <= self._trashed_at.get(stub["id"], ""):
            return False
        return not (note.native and (note.scope in ("private", "global") or descends(note.record, stub)))
