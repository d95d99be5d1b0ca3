"""Everything that waits for a person. `_TOPICS`, at the end, is the whole list."""

from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from norn_tui.model.difference import Difference
from norn_tui.model.memory import Memory
from norn_tui.model.record import stub
from norn_tui.operations import access, chats
from norn_tui.operations.conflicts import Conflict, find_conflicts, unsettled
from norn_tui.operations.export import unshared
from norn_tui.operations.flags import STALE_DAYS, flagged_rows, with_flags
from norn_tui.operations.lookup import in_trash
from norn_tui.operations.outdated import changed_documents
from norn_tui.operations.overruled import find_overruled
from norn_tui.operations.recoverable import find_recoverable
from norn_tui.operations.trust import as_shown, change_as_shown
from norn_tui.session import Session
from norn_tui.text import one_line, plural

if TYPE_CHECKING:
    from norn_tui.chats.index import Turn
    from norn_tui.operations.access import AccessRequest


class ReviewItem(NamedTuple):
    topic: str
    memories: tuple[Memory, ...]  # Of a pair, the newer comes first.
    reason: str
    difference: Difference | None = None
    request: "AccessRequest | None" = None
    turn: "Turn | None" = None
    document: str = ""  # To import again, with `refresh_document`.

    def to_json(self) -> dict[str, Any]:
        return {
            "topic": self.topic,
            "reason": self.reason,
            "memories": [each.to_json() for each in self.memories],
        }


_Finder = Callable[[Session], Iterator[ReviewItem]]


def review(session: Session, topics: Collection[str] = ()) -> list[ReviewItem]:
    """Return what waits for a person, the most pressing first; or just the named topics."""
    found = (
        item for topic, find in _TOPICS.items() if topic in topics or not topics for item in find(session)
    )
    covers = session.actor.rights.covers
    items = [item for item in found if all(covers(memory.record, memory.scope) for memory in item.memories)]
    return [_item_as_shown(session, item) for item in items] if session.actor.agent else items


def _item_as_shown(session: Session, item: ReviewItem) -> ReviewItem:
    return item._replace(
        memories=tuple(as_shown(session, memory) for memory in item.memories),
        difference=item.difference and change_as_shown(session, item.difference),
    )


def _flagged(flag: str, reason: Callable[[Memory], str]) -> _Finder:
    def find(session: Session) -> Iterator[ReviewItem]:
        for memory in with_flags(session, session.view.entries(sorted(flagged_rows(session, flag)))):
            yield ReviewItem(flag, (memory,), reason(memory))

    return find


def _pairs(session: Session, topic: str, pairs: list[Conflict]) -> Iterator[ReviewItem]:
    entries = [entry for pair in pairs for entry in (pair.newer, pair.older)]
    memories = {
        memory.id: memory for memory in with_flags(session, entries, pairs if topic == "conflict" else [])
    }
    for newer, older, reason in pairs:
        yield ReviewItem(topic, (memories[newer.id], memories[older.id]), reason)


def _conflicts(session: Session) -> Iterator[ReviewItem]:
    return _pairs(session, "conflict", find_conflicts(session))


def _restatements(session: Session) -> Iterator[ReviewItem]:
    from norn_tui.search.contradictions.restatements import is_restatement

    near = session.checkout.search.similar_pairs()
    entries = session.view.entries({row for one, other, _ in near for row in (one, other)})
    texts = {entry.row: entry.record["content"] for entry in entries}
    pairs = {
        frozenset((one, other)): "says the same in other words"
        for one, other, cosine in near
        if {one, other} <= texts.keys() and is_restatement(texts[one], texts[other], cosine)
    }
    within_a_scope = [pair for pair in unsettled(session, pairs) if pair.newer.scope == pair.older.scope]
    return _pairs(session, "restatement", within_a_scope)


def _unshared(session: Session) -> Iterator[ReviewItem]:
    for change in unshared(session):
        yield ReviewItem("unshared", (Memory(change.record, "team", ("unshared",)),), change.action, change)


def _recoverable(session: Session) -> Iterator[ReviewItem]:
    found = find_recoverable(session)
    in_file = session.view.in_file(lost.id for lost in found)
    for lost in found:
        difference = Difference(in_file.get(lost.id), lost.record)
        yield ReviewItem("offered", (Memory(difference.record, "team"),), lost.reason, difference)


def _overruled(session: Session) -> Iterator[ReviewItem]:
    found = find_overruled(session)
    now = {entry.id: entry.record for entry in session.view.by_ids(each.id for each in found)}
    replaced = {item.id for item in in_trash(session) if item.reason == "replaced"} if found else set()
    for before in found:
        difference = Difference(before.record, now.get(before.id) or stub(before.record))
        did = "changed" if before.id in now else "replaced" if before.id in replaced else "forgot"
        memory = Memory(difference.record, before.scope)
        yield ReviewItem("overruled", (memory,), f"{before.agent} {did} it", difference)


def _changed_documents(session: Session) -> Iterator[ReviewItem]:
    for source, outdated, new in changed_documents(session):
        counts = ((len(outdated), "outdated memory"), (new, "new note"))
        reason = f"{source}: {' and '.join(plural(*each) for each in counts if each[0])}"
        yield ReviewItem("outdated", tuple(with_flags(session, outdated)), reason, document=source)


def _access_requests(session: Session) -> Iterator[ReviewItem]:
    for request in access.requests(session):
        yield ReviewItem("access", (), str(request), request=request)


def _unsaved_from_chats(session: Session) -> Iterator[ReviewItem]:
    for turn in chats.unsaved_requests(session):
        about = f"asked of {turn.client}, but not saved [{turn.id[:8]}]"
        yield ReviewItem("chat", (), f"{about}: {one_line(turn.request, 300)}", turn=turn)


def _why_unconfirmed(memory: Memory) -> str:
    return "; ".join(map(str, memory.risks))


_TOPICS: dict[str, _Finder] = {
    "access": _access_requests,
    "conflict": _conflicts,
    "revived": _flagged("revived", lambda _: "edited on one side, forgotten on the other"),
    "disputed": _flagged("disputed", lambda memory: f"found wrong by {memory.dispute}"),
    "overruled": _overruled,
    "offered": _recoverable,
    "unconfirmed": _flagged("unconfirmed", _why_unconfirmed),
    "outdated": _changed_documents,
    "code-changed": _flagged("code-changed", lambda _: "its code has changed"),
    "code-missing": _flagged("code-missing", lambda _: "its code is gone"),
    "unshared": _unshared,
    "restatement": _restatements,
    "stale": _flagged("stale", lambda memory: f"not used for over {STALE_DAYS[memory.kind]} days"),
    "chat": _unsaved_from_chats,
}
