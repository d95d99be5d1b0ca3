"""What becomes of a document's memories when it has changed, or when another release cut it differently."""

from collections.abc import Iterable, Iterator

from norn_tui.formats.incoming import IncomingFile, Note
from norn_tui.model.imported import Fingerprints, changes_meaning, checksum, claim_of, says_the_same
from norn_tui.model.record import Record, normalize
from norn_tui.store.view import Entry

_KEPT_BY_A_SUCCESSOR = ("kind", "pinned", "confidence", "project", "createdAt")
_SIMILAR = 60
_MOST_COMPARED = 200
_SHORTEST_TELLING_LINE = 12


def notes_beside(incoming: IncomingFile, held: Iterable[Entry]) -> list[Note]:
    """Return a document's notes with secrets masked, except those that a personal memory holds already."""
    masked = {note.record["id"] for note in incoming.notes}
    records = {entry.id: entry.record for entry in held if entry.id not in masked and entry.scope != "team"}
    with_secrets = [
        note
        for note in incoming.unmasked
        if note.record["id"] in records and says_the_same(records[note.record["id"]], note.record)
    ]
    lines = {note.line for note in with_secrets}
    others = (note for note in incoming.notes if note.line not in lines)
    return sorted([*with_secrets, *others], key=lambda note: note.line)


def is_current(old: Record, new: Record) -> bool:
    """Tell whether a memory says what its section says now, and on the same conditions."""
    if "expiresAt" in new and "expiresAt" not in old:
        return False
    if Fingerprints.of(old).conditions not in ("", Fingerprints.of(new).conditions):
        return False
    return says_the_same(old, new)


def refreshed(old: Record, new: Record) -> Record:
    """Return a memory with what its document has changed. What people and agents have added stays."""
    was, now = Fingerprints.of(old), Fingerprints.of(new)
    # Headings that Norn 0.1 has put back in front may stay, or two releases would take turns for ever.
    if was == now and claim_of(old) != old["content"] and is_current(old, new):
        return old
    # An expiry stays if a person set it, rather than an ADR's status.
    deadline = old["expiresAt"] if old.get("expiresAt", "") > old["createdAt"] else None
    values = {key: new[key] for key in ("content", "imported", "importedWith")}
    values["expiresAt"] = new.get("expiresAt", deadline)
    if "title" not in old or was.title == checksum(old["title"]):
        values["title"] = new.get("title")
    if not was.conditions:
        values |= {
            "when": old.get("when") or new.get("when"),
            "links": new.get("links", []) + old.get("links", []),
        }
    elif was.conditions != now.conditions:
        to_code = [link for link in old.get("links", ()) if "fingerprint" in link]
        values |= {"when": new.get("when"), "links": new.get("links", []) + to_code}
    return normalize(old | values)


def succeeding(record: Record, old: Record) -> Record:
    """Return a new record as the successor of an old one, with what people gave that."""
    kept = {key: old[key] for key in _KEPT_BY_A_SUCCESSOR if key in old}
    if "when" in old and Fingerprints.of(old).conditions == Fingerprints.of(record).conditions:
        kept["when"] = old["when"]
    return absorbing(record | kept, old)


def absorbing(record: Record, old: Record) -> Record:
    """Return a record that takes in another's text. Naming it lets the text return if it is cut out."""
    replaces = {*record.get("replaces", ()), old["id"], *old.get("replaces", ())} - {record["id"]}
    pinned = record.get("pinned") or old.get("pinned")
    return normalize(record | {"replaces": replaces, "tags": record["tags"] + old["tags"], "pinned": pinned})


def successions(notes: list[Note], leaving: list[Entry]) -> Iterator[tuple[str, Entry]]:
    """Yield the id of each new note that rewords a leaving memory, with that memory."""
    if not notes or not leaving or len(notes) * len(leaving) > _MOST_COMPARED**2:
        return
    from rapidfuzz.fuzz import ratio

    claims = [claim_of(entry.record)[:1000] for entry in leaving]
    pairs = [
        (score, note.record["id"], position)
        for note in notes
        for position, claim in enumerate(claims)
        if (score := ratio(note.record["content"][:1000], claim, score_cutoff=_SIMILAR))
    ]
    paired: set[str | int] = set()
    for _, key, position in sorted(pairs, reverse=True):
        if paired.isdisjoint((key, position)):
            paired |= {key, position}
            yield key, leaving[position]


class NotesByLine:
    """A document's notes, to find where the lines of a memory stand now."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self._notes: dict[str, Record] = {}
        for note in notes:
            for line in _lines(note.record["content"]):
                self._notes.setdefault(line, note.record)

    def sharing(self, record: Record) -> list[Record]:
        """Return the notes that have any of a memory's lines."""
        lines = (line for line in _lines(claim_of(record)) if len(line) >= _SHORTEST_TELLING_LINE)
        return list({note["id"]: note for line in lines if (note := self._notes.get(line))}.values())

    def hold_all_of(self, record: Record) -> bool:
        """Tell whether all of a memory's lines still stand, under no introduction that it lacks."""
        notes = self.sharing(record)
        openings = {opening for note in notes for opening in _lines(note["content"])[:1]}
        return all(line in self._notes for line in _lines(claim_of(record))) and all(
            opening.rstrip(":") in record["content"] for opening in openings if changes_meaning(opening)
        )


def _lines(text: str) -> list[str]:
    return [plain for line in text.split("\n") if (plain := line.strip().lstrip("-*+ "))]
