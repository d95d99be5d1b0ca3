"""What confirming and dropping do to rows of Review. Each function returns the rows that it has answered."""

from norn_tui import clock
from norn_tui.model.record import substance
from norn_tui.operations import access, chats
from norn_tui.operations.drafting import set_keys
from norn_tui.operations.links import renewed_links
from norn_tui.operations.recoverable import drop_copy, find_recoverable, let_go, recover
from norn_tui.operations.review_changes import bring_back_replaced, mark_answered, take_back, unanswered
from norn_tui.operations.review_rows import ReviewRow
from norn_tui.operations.trust import confirm_risks, decline_risks
from norn_tui.session import Session
from norn_tui.store.batch import Batch
from norn_tui.store.doubts import Kind
from norn_tui.store.dropped import forgotten_twins
from norn_tui.store.view import Entry

Rows = list[ReviewRow]
_OF_A_CHANGE = {"held", "overruled", "unshared"}


def confirm_memories(session: Session, rows: Rows) -> Rows:
    """Confirm each memory's change, and end every doubt about it but a conflict."""
    used = []
    with session.write("confirm") as batch:
        current = unchanged(session, rows)
        writes = unanswered(session, [key for row, _ in current for key in row.ids])
        for row, entry in current:
            assert row.memory
            for key in writes.keys() & row.ids:
                mark_answered(batch, writes[key])
            for memory in (row.memory, *row.others("unshared")):
                batch.end_doubts(
                    entry if entry and entry.id == memory.id else Entry(memory.record, "team"), Kind.HELD
                )
            if entry:
                _end_doubts(session, batch, entry, [each.id for each in row.others("restatement")])
            batch.note_answer(about := entry or Entry(row.memory.record, row.memory.scope))
            # Reading through the day's changes is no sign that a memory is in use.
            if entry and not (row.items and _OF_A_CHANGE.issuperset(row.topics)):
                used.append(about)
        usage = session.stores.activity.usage(entry.id for entry in used)
        for entry in used:
            batch.on_undo(entry, "uses", usage[entry.id][2:] if entry.id in usage else (0, clock.UNDATED))
    if unlogged := [entry.id for entry in used if entry.id not in batch.touched]:
        session.log("confirm", unlogged)
    return [row for row, _ in current]


def drop_changes(session: Session, rows: Rows) -> Rows:
    """Take back what the last agent did to each memory; where no write is unanswered, the whole change."""
    with session.write("drop") as batch:
        current = unchanged(session, rows)
        found = unanswered(session, [row.key for row, _ in current])
        for row, entry in current:
            assert row.memory
            about, kept = entry or Entry(row.memory.record, row.memory.scope), None
            is_split = len(session.view.split_from([about.origin or about.id])) > (about.file_id != about.id)
            if (writes := found.get(row.key)) and not (is_split and about.scope == "team"):
                take_back(session, batch, latest := writes.latest())
                kept, is_whole = latest.earlier and latest.earlier.record, latest == writes
            else:
                for change in session.stores.own_changes([about.origin or about.id]):
                    batch.withdraw(change)
                kept, is_whole = row.difference.before if row.difference else None, True
            if kept and is_whole:
                batch.end_doubts(about, Kind.HELD)
            decline_risks(batch, about)
            bring_back_replaced(session, batch, about.record if entry else {}, kept)
    return [row for row, _ in current]


def forget_memories(session: Session, rows: Rows) -> Rows:
    with session.write("drop") as batch:
        current = [(row, entry) for row, entry in unchanged(session, rows) if entry]
        for _, entry in current:
            batch.discard(entry)
            decline_risks(batch, entry)
    return [row for row, _ in current]


def answer_offers(session: Session, rows: Rows, *, take: bool) -> Rows:
    with session.write("confirm" if take else "drop") as batch:
        found = {lost.id: lost for lost in reversed(find_recoverable(session))}
        offers = [row for row in rows if row.items[0].subject in found]
        for row in offers:
            (recover if take else let_go)(session, batch, found[row.items[0].subject])
    return offers


def import_documents(session: Session, rows: Rows) -> Rows:
    from norn_tui.operations.importing import import_files

    sources, read = [row.items[0].subject for row in rows], session.journal.documents()
    import_files(session, [session.require_project().root / source for source in sources])
    with session.write("import") as batch:
        for source in read.keys() & sources:
            batch.on_undo(Entry({"id": source}, "team"), "document", tuple(read[source]))
    return rows


def forget_outdated(session: Session, rows: Rows) -> Rows:
    with session.write("drop") as batch:
        ids = {memory.id for row in rows for memory in row.items[0].memories}
        for entry in session.view.by_ids(ids):
            batch.discard(entry)
    return [row for row in rows if row.items[0].memories]


def answer_requests(session: Session, rows: Rows, *, grant: bool) -> Rows:
    for row in rows:
        access.answer(session, row.items[0].subject, grant=grant)
    return rows


def answer_chats(session: Session, rows: Rows, *, save: bool) -> Rows:
    for row in rows:
        (chats.save if save else chats.dismiss)(session, row.items[0].subject)
    return rows


def unchanged(session: Session, rows: Rows) -> list[tuple[ReviewRow, Entry | None]]:
    """Return the rows whose memory is still as they show it, each with its entry if it is live."""
    entries = {entry.id: entry for entry in session.view.by_ids(row.key for row in rows)}
    now = {key: (substance(entry.record), entry.scope) for key, entry in entries.items()}
    return [
        (row, entries.get(row.key))
        for row in rows
        if row.memory
        and now.get(row.key) == ((substance(row.memory.record), row.memory.scope) if row.is_live else None)
    ]


def _end_doubts(session: Session, batch: Batch, entry: Entry, duplicates: list[str]) -> None:
    batch.end_doubts(entry, Kind.DISPUTED, Kind.CHECKED)
    batch.add_doubt(entry, Kind.CHECKED)
    confirm_risks(batch, entry, entry.risks)
    for _, forget in session.journal.committed_forgets([entry.file_id]):  # Git brought it back, and it stays.
        drop_copy(session, batch, forget)
    values = {
        "revived": None,
        "unconfirmed": None,
        "conflicts": set(entry.record.get("conflicts", ())) - forgotten_twins(session.stores, entry.record),
        "distinct": [*entry.record.get("distinct", ()), *duplicates],
        "links": renewed_links(session, entry.record),
    }
    set_keys(session, batch, entry, values)
