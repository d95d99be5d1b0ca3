"""All that can wait for a person. `TOPICS`, at the end, says how each is found, confirmed and dropped.

An answer gets all of its rows at once, and returns those that it has answered.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from norn_tui.core.model.difference import Difference
from norn_tui.core.model.memory import Memory
from norn_tui.core.model.record import stub, substance
from norn_tui.core.store.activity import Usage
from norn_tui.core.store.batch import Batch
from norn_tui.core.store.doubts import Kind
from norn_tui.core.store.export import held_changes
from norn_tui.core.store.view import Entry
from norn_tui.core.text import one_line, plural
from norn_tui.features import access
from norn_tui.features.chats import chats
from norn_tui.features.importing.outdated import changed_documents
from norn_tui.features.memories.drafting import set_keys
from norn_tui.features.memories.flags import (
    STALE_DAYS,
    Conflict,
    find_conflicts,
    flagged,
    unsettled,
    with_flags,
)
from norn_tui.features.memories.links import renewed_links
from norn_tui.features.memories.overrides import changed_at_source, renewed_marks
from norn_tui.features.memories.owners import as_stored
from norn_tui.features.memories.trust import confirm_risks, decline_risks, memory_of
from norn_tui.features.review import changes, proposals
from norn_tui.features.review.restore import drop_copy, find_recoverable, let_go, recover
from norn_tui.features.review.rows import ReviewItem, ReviewRow
from norn_tui.features.sharing.export import unshared
from norn_tui.session import Session

Rows = list[ReviewRow]
_Finder = Callable[[Session], Iterator[ReviewItem]]
_OF_A_CHANGE = {"held", "overruled", "unshared"}


class Answer(NamedTuple):
    effect: str  # As a person is told.
    give: Callable[[Session, Rows], Rows]


def _confirm_memories(session: Session, rows: Rows) -> Rows:
    """Confirm each memory's change, and end every doubt about it but a conflict."""
    with session.write("confirm") as batch:
        current = unchanged(session, rows)
        for writes in changes.unanswered(session, [key for row, _ in current for key in row.ids]).values():
            changes.mark_answered(batch, writes)
        for row, entry in current:
            for each in (entry, *(Entry(old.record, "team") for old in row.others("unshared"))):
                batch.end_doubts(each, Kind.HELD)
            if row.is_live:
                _end_doubts(session, batch, entry, [each.id for each in row.others("restatement")])
            batch.note_answer(entry)
        # Reading through the day's changes is no sign that a memory is in use.
        used = [entry for row, entry in current if not (row.items and _OF_A_CHANGE.issuperset(row.topics))]
        usage = session.stores.activity.usage(entry.id for entry in used)
        for entry in used:
            before = usage.get(entry.id, Usage())
            batch.on_undo(entry, "uses", [before.uses, before.last_use])
    if unlogged := [entry.id for entry in used if entry.id not in batch.touched]:
        session.log("confirm", unlogged)
    return [row for row, _ in current]


def _drop_memories(session: Session, rows: Rows) -> Rows:
    """Take back each memory's change or, if it has none, forget it."""
    with session.write("drop") as batch:
        current = unchanged(session, rows)
        found = changes.unanswered(session, [row.key for row, _ in current])
        for row, entry in current:
            if row.difference:
                changes.drop_change(session, batch, row, entry, found.get(row.key))
            elif entry.home and entry.risks:  # A followed memory is dropped for this user alone.
                batch.note_answer(entry)
            else:
                batch.discard(entry)
            decline_risks(batch, entry)
    return [row for row, _ in current]


def _answer_offers(session: Session, rows: Rows, *, take: bool) -> Rows:
    with session.write("confirm" if take else "drop") as batch:
        found = {lost.id: lost for lost in reversed(find_recoverable(session))}
        offers = [row for row in rows if row.subject in found]
        for row in offers:
            (recover if take else let_go)(session, batch, found[row.subject])
    return offers


def _import_documents(session: Session, rows: Rows) -> Rows:
    from norn_tui.features.importing.importing import import_files

    sources, read = [row.subject for row in rows], session.journal.documents()
    import_files(session, [session.require_project().root / source for source in sources])
    with session.write("import") as batch:
        for source in read.keys() & sources:
            batch.on_undo(Entry({"id": source}, "team"), "document", tuple(read[source]))
    return rows


def _forget_outdated(session: Session, rows: Rows) -> Rows:
    with session.write("drop") as batch:
        for entry in session.view.by_ids({memory.id for row in rows for memory in row.items[0].memories}):
            batch.discard(entry)
    return [row for row in rows if row.items[0].memories]


def _one_by_one(effect: str, answer: Callable[[Session, str], object]) -> Answer:
    """Make an answer out of an operation that takes one request's id."""

    def give(session: Session, rows: Rows) -> Rows:
        for row in rows:
            answer(session, row.subject)
        return rows

    return Answer(effect, give)


def unchanged(session: Session, rows: Rows) -> list[tuple[ReviewRow, Entry]]:
    """Return the rows whose memory is still as they show it, each with that memory, live or gone."""
    live = {entry.id: entry for entry in session.view.by_ids(row.key for row in rows)}
    found = []
    for row, memory in ((row, row.memory) for row in rows if row.memory):
        entry = live.get(row.key) or Entry(memory.record, memory.scope)
        seen = as_stored(session, memory)
        is_same = (substance(entry.record), entry.scope) == (substance(seen.record), seen.scope)
        if is_same and row.is_live == (row.key in live):
            found.append((row, entry))
    return found


def _end_doubts(session: Session, batch: Batch, entry: Entry, duplicates: list[str]) -> None:
    batch.end_doubts(entry, Kind.DISPUTED, Kind.CHECKED)
    batch.add_doubt(entry, Kind.CHECKED)
    confirm_risks(batch, entry, entry.risks)
    for _, forget in session.journal.committed_forgets([entry.file_id]):  # Git brought it back, and it stays.
        drop_copy(session, batch, forget)
    values = {
        "revived": None,
        "disputed": None,
        "unconfirmed": None,
        "distinct": [*entry.record.get("distinct", ()), *duplicates],
        "links": renewed_links(session, entry.record),
    }
    if not entry.home:  # A followed memory is confirmed for this user alone.
        set_keys(session, batch, entry, values | renewed_marks(session, entry.record))


_yes = partial(Answer, give=_confirm_memories)
_TAKE_BACK = Answer("Take the change back", _drop_memories)


class Topic(NamedTuple):
    heading: str
    find: _Finder
    confirm: Answer = _yes("Confirm that it is right as it stands")
    drop: Answer = Answer("Forget it", _drop_memories)
    commands: str = "norn confirm ID, or norn drop ID"


def topic_to_confirm(row: ReviewRow) -> Topic:
    """Return the topic that answers a yes: the row's most pressing one, or a plain one if it has none."""
    return next((TOPICS[name] for name in TOPICS if name in row.topics), TOPICS["stale"])


def topic_to_drop(row: ReviewRow) -> Topic:
    """Return the topic that answers a no. A memory that has a change is not forgotten."""
    return TOPICS["unshared"] if row.difference and not row.subject else topic_to_confirm(row)


def _flagged(flag: str, reason: str | Callable[[Memory], str]) -> _Finder:
    def find(session: Session) -> Iterator[ReviewItem]:
        for memory in with_flags(session, flagged(session, flag)):
            yield ReviewItem(flag, (memory,), reason(memory) if callable(reason) else reason)

    return find


def _pairs(session: Session, topic: str, pairs: list[Conflict]) -> Iterator[ReviewItem]:
    entries = [entry for pair in pairs for entry in (pair.newer, pair.older)]
    memories = {each.id: each for each in with_flags(session, entries, pairs if topic == "conflict" else [])}
    for newer, older, reason in pairs:
        yield ReviewItem(topic, (memories[newer.id], memories[older.id]), reason)


def _conflicts(session: Session) -> Iterator[ReviewItem]:
    return _pairs(session, "conflict", find_conflicts(session))


def _duplicates(session: Session) -> Iterator[ReviewItem]:
    from norn_tui.core.search.contradictions.rule import is_duplicate

    near = session.checkout.search.similar_pairs()
    entries = session.view.entries({row for one, other, _ in near for row in (one, other)})
    texts = {entry.row: entry.record["content"] for entry in entries}
    pairs = {
        frozenset((one, other)): "says the same in other words"
        for one, other, cosine in near
        if {one, other} <= texts.keys() and is_duplicate(texts[one], texts[other], cosine)
    }
    within_a_scope = [pair for pair in unsettled(session, pairs) if pair.newer.scope == pair.older.scope]
    return _pairs(session, "restatement", within_a_scope)


def _unshared(session: Session) -> Iterator[ReviewItem]:
    waiting = unshared(session)
    shown_as = {each.file_id: each.id for each in session.view.split_from(change.id for change in waiting)}
    for change in waiting:
        memory = Memory(change.record | {"id": shown_as.get(change.id, change.id)}, "team", ("unshared",))
        yield ReviewItem("unshared", (memory,), change.action, change)


def _held(session: Session) -> Iterator[ReviewItem]:
    if held := held_changes(session.stores, session.stores.own_changes()):
        for item in _unshared(session):
            if item.difference and (why := held.get(item.difference.id)):
                yield item._replace(topic="held", reason=f"no export takes it: {why}")


def _overruled(session: Session) -> Iterator[ReviewItem]:
    found = changes.find_overruled(session)
    removals = {key: why for each in session.stores.journals for key, why in each.removals(found).items()}
    for key, writes in found.items():
        now, earlier = writes.entry, writes.earlier
        if now and earlier:
            did = "changed it" if now.scope == earlier.scope else f"moved it out of {earlier.scope}"
        else:
            did = "restored it" if now else "replaced it" if removals.get(key) == "replaced" else "forgot it"
        gone = stub(writes.subject.record)
        difference = Difference(earlier.record if earlier else gone, now.record if now else gone)
        memory = Memory(difference.record, (now or earlier or writes.subject).scope)
        yield ReviewItem("overruled", (memory,), f"{writes.steps[-1].agent} {did}", difference)


def _offered(session: Session) -> Iterator[ReviewItem]:
    found = find_recoverable(session)
    in_file = session.view.in_file(lost.id for lost in found)
    for lost in found:
        difference = Difference(in_file.get(lost.id), lost.record)
        yield ReviewItem("offered", (Memory(difference.record, "team"),), lost.reason, difference, lost.id)


def _changed_documents(session: Session) -> Iterator[ReviewItem]:
    for source, outdated, new in changed_documents(session):
        counts = ((len(outdated), "outdated memory"), (new, "new note"))
        place = f"{session.folder}/{source}".lstrip("/") if session.origin else source
        reason = f"{place}: {' and '.join(plural(*each) for each in counts if each[0])}"
        yield ReviewItem("outdated", tuple(with_flags(session, outdated)), reason, subject=source)


def _changed_sources(session: Session) -> Iterator[ReviewItem]:
    for entry in session.view.overrides():
        for mark, now in changed_at_source(session, entry.record):
            name, _, old = mark.partition(" ")
            reason = f"{name} has {'changed' if now else 'dropped'} {old[:8]}, which this overrides"
            memories = (memory_of(session, each) for each in (entry, now) if each)
            yield ReviewItem("source-changed", (*memories,), reason)


def _requests(session: Session) -> Iterator[ReviewItem]:
    for request in access.requests(session):
        yield ReviewItem("access", (), f"[{request.id}] {request}", subject=request.id)


def _chats(session: Session) -> Iterator[ReviewItem]:
    for turn in chats.unsaved_requests(session):
        reason = f"asked of {turn.client}, but not saved [{turn.id[:8]}]: {one_line(turn.request, 300)}"
        yield ReviewItem("chat", (), reason, subject=turn.id, text=turn.request)


_SETTLE = "norn settle KEEP OTHER [--both]"
# Only a project's own journal and files tell of these. The view tells of the rest, for all projects.
OF_EACH_PROJECT = {"held", "overruled", "offered", "proposed", "outdated", "unshared", "stale"}

# Each row of these needs a look of its own.
PRESSING = {
    "access": Topic(
        "Requests for rights",
        _requests,
        _one_by_one("Grant these rights", partial(access.answer, grant=True)),
        _one_by_one("Deny the request", partial(access.answer, grant=False)),
    ),
    "conflict": Topic("Conflicts", _conflicts, _yes("Choose which is right"), commands=_SETTLE),
    "revived": Topic(
        "Forgotten on one side", _flagged("revived", "edited on one side, forgotten on the other")
    ),
    "disputed": Topic(
        "Found wrong",
        _flagged("disputed", lambda memory: f"found wrong by {memory.dispute}"),
        commands="norn edit ID, or norn forget ID; if it is right, norn confirm ID",
    ),
    "unconfirmed": Topic(
        "Risky texts",
        _flagged("unconfirmed", lambda memory: "; ".join(map(str, memory.risks))),
        _yes("Read it whole, and confirm it"),
    ),
    "held": Topic("Held back", _held, _yes("Let the next export take it"), _TAKE_BACK),
}
# The most pressing come first.
TOPICS = PRESSING | {
    "overruled": Topic("Changed by an agent", _overruled, _yes("Let the agent's change stand"), _TAKE_BACK),
    "proposed": Topic(
        "Proposed in MEMORY.md",
        proposals.find,
        Answer("Make it a memory", proposals.accept),
        Answer("Take it off the page", proposals.drop),
    ),
    "offered": Topic(
        "Lost by git",
        _offered,
        Answer("Restore it", partial(_answer_offers, take=True)),
        Answer("Let it go", partial(_answer_offers, take=False)),
        commands="norn restore ID, or norn drop ID",
    ),
    "outdated": Topic(
        "Documents that have changed",
        _changed_documents,
        Answer("Import the document again", _import_documents),
        Answer("Forget what it no longer says", _forget_outdated),
        commands="norn import FILE, or norn drop FILE",
    ),
    "source-changed": Topic(
        "Overrides whose source has changed",
        _changed_sources,
        _yes("Keep the override"),
        Answer("Forget it, and follow the source again", _drop_memories),
    ),
    "code-changed": Topic("Their code has changed", _flagged("code-changed", "its code has changed")),
    "code-missing": Topic("Their code is gone", _flagged("code-missing", "its code is gone")),
    "restatement": Topic("Duplicates", _duplicates, _yes("Keep both"), commands=_SETTLE),
    "unshared": Topic("Unshared", _unshared, _yes("Confirm the change"), _TAKE_BACK),
    "stale": Topic(
        "Not used for a long time",
        _flagged("stale", lambda memory: f"not used for over {STALE_DAYS[memory.kind]} days"),
    ),
    "chat": Topic(
        "Asked for in a chat",
        _chats,
        _one_by_one("Save it as a private memory", chats.save),
        _one_by_one("Dismiss it", chats.dismiss),
    ),
}
