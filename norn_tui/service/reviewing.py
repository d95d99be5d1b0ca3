"""What needs a person, and the ways to settle it. Norn surfaces; people decide."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from norn_tui.errors import InputError
from norn_tui.model.difference import Difference
from norn_tui.model.memory import Memory
from norn_tui.service.editing import Editing
from norn_tui.service.flags import STALE_DAYS, Conflict
from norn_tui.service.offers import Offers
from norn_tui.service.remembering import Remembering
from norn_tui.service.session import action, matching, resolve
from norn_tui.store.view import Entry


@dataclass(frozen=True)
class ReviewItem:
    """One item of the review. `topic` is a key of `Reviewing._topics`; a pair comes newer first."""

    topic: str
    memories: tuple[Memory, ...]
    reason: str
    difference: Difference | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "topic": self.topic,
            "reason": self.reason,
            "memories": [each.to_json() for each in self.memories],
        }


class Reviewing(Editing, Remembering, Offers):
    @action
    def review(self, *topics: str) -> list[ReviewItem]:
        """Everything that waits for a person, the most pressing first; or just the named topics."""
        found = (
            concern
            for topic, find in self._topics().items()
            if topic in topics or not topics
            for concern in find()
        )
        rights = self._actor.rights
        return [
            each
            for each in found
            if all(rights.covers(memory.record, memory.scope) for memory in each.memories)
        ]

    @action
    def confirm(self, *ids: str) -> list[Memory]:
        """Vouch that memories are right as they stand: no longer stale, unconfirmed or in doubt."""
        self._require_person()
        with self._writing("confirm") as batch:
            for entry in (entries := self._entries(ids)):
                batch.accept_return(entry)
                self._update(
                    batch,
                    entry,
                    {"unconfirmed": None, "revived": None, "links": self._confirmed_links(entry.record)},
                )
        confirmed = [entry.record["id"] for entry in entries]
        if unchanged := [memory_id for memory_id in confirmed if memory_id not in batch.touched]:
            self._log("confirm", unchanged)
        return self._memories(confirmed)

    @action
    def keep_both(self, one: str, other: str) -> list[Memory]:
        """Declare that two memories neither conflict nor repeat. Between team memories, that is shared."""
        with self._writing("settle") as batch:
            # The narrower scope holds the relation, so that the file never names a private memory.
            first, second = sorted(
                self._pair(one, other), key=lambda entry: ("private", "global", "team").index(entry.scope)
            )
            distinct = [*first.record.get("distinct", ()), second.record["id"]]
            self._update(batch, first, _without_rival(first, second) | {"distinct": distinct})
            self._update(batch, second, _without_rival(second, first))
        return self._memories(entry.record["id"] for entry in (first, second))

    @action
    def keep_one(self, kept: str, other: str, content: str | None = None) -> Memory:
        """Let one memory replace the other and take on its tags; with `content`, as a merge of the two."""
        with self._writing("settle") as batch:
            winner, loser = self._pair(kept, other)
            tags = winner.record["tags"] + (loser.record["tags"] if loser.scope == winner.scope else [])
            record = self._changed(winner.record | _without_rival(winner, loser), content, {"tags": tags})
            record, scope = self._screened(record, winner.scope, winner.record)
            batch.save(self._replace(batch, loser, record, scope), scope, winner)
        return self._memories([winner.record["id"]])[0]

    @action
    def drop(self, *ids: str) -> list[str]:
        """Give up unshared changes, or decline what the review offers back. The texts can be restored."""
        with self._writing("drop") as batch:
            offers = {offer.record["id"]: offer for offer in self._offers()}
            waiting = self._unshared_ids(tuple(prefix for prefix in ids if not matching(prefix, offers)))
            declined = {resolve(prefix, offers) for prefix in ids if matching(prefix, offers)}
            for memory_id in declined:
                self._decline_offer(batch, offers[memory_id])
            for change in self._own_changes():
                if change.id in waiting:
                    batch.withdraw(change)
        return sorted({*declined, *batch.touched})

    def _pair(self, one: str, other: str) -> list[Entry]:
        if len(entries := self._entries([one, other])) < 2:
            raise InputError("Both ids name the same memory.", "Give two different ones.")
        return entries

    def _topics(self) -> dict[str, Callable[[], Iterator[ReviewItem]]]:
        return {
            "conflict": lambda: self._pairs("conflict", self._flags.conflicts()),
            "revived": lambda: self._flagged(
                "revived", lambda _: "edited on one side, forgotten on the other"
            ),
            "offered": self._offered,
            "unconfirmed": lambda: self._flagged("unconfirmed", _why_unconfirmed),
            "code-changed": lambda: self._flagged("code-changed", lambda _: "its code has changed"),
            "code-missing": lambda: self._flagged("code-missing", lambda _: "its code is gone"),
            "unshared": self._waiting,
            "restatement": self._restatements,
            "stale": lambda: self._flagged(
                "stale", lambda each: f"not used for over {STALE_DAYS[each.kind]} days"
            ),
        }

    def _flagged(self, flag: str, reason: Callable[[Memory], str]) -> Iterator[ReviewItem]:
        for memory in self._flags.memories(self._view.entries(sorted(self._flags.rows(flag)))):
            yield ReviewItem(flag, (memory,), reason(memory))

    def _pairs(self, topic: str, pairs: list[Conflict]) -> Iterator[ReviewItem]:
        memories = self._flags.memories(
            [entry for pair in pairs for entry in (pair.newer, pair.older)],
            pairs if topic == "conflict" else [],
        )
        for pair, newer, older in zip(pairs, memories[::2], memories[1::2], strict=True):
            yield ReviewItem(topic, (newer, older), pair.reason)

    def _restatements(self) -> Iterator[ReviewItem]:
        from norn_tui.search.contradictions import is_restatement

        near = self._place.search.similar_pairs()
        texts = self._view.feed.contents([row for one, other, _ in near for row in (one, other)])
        pairs = {
            frozenset((one, other)): "says the same in other words"
            for one, other, cosine in near
            if {one, other} <= texts.keys() and is_restatement(texts[one], texts[other], cosine)
        }
        yield from self._pairs(
            "restatement",
            [each for each in self._flags.unsettled(pairs) if each.newer.scope == each.older.scope],
        )

    def _waiting(self) -> Iterator[ReviewItem]:
        for difference in self._unshared():
            yield ReviewItem(
                "unshared", (Memory(difference.record, "team", ("unshared",)),), difference.action, difference
            )

    def _offered(self) -> Iterator[ReviewItem]:
        offers = self._offers()
        in_file = self._view.in_file(offer.record["id"] for offer in offers)
        for offer in offers:
            difference = Difference(in_file.get(offer.record["id"]), offer.record)
            yield ReviewItem("offered", (Memory(difference.record, "team"),), offer.reason, difference)


def _without_rival(entry: Entry, rival: Entry) -> dict[str, Any]:
    return {
        "conflicts": [other for other in entry.record.get("conflicts", ()) if other != rival.record["id"]]
    }


def _why_unconfirmed(memory: Memory) -> str:
    from norn_tui.screening.danger import needs_confirmation

    reason = needs_confirmation(memory.content) or "not yet confirmed"
    return f"written by {memory.agent or 'an agent'}: {reason}"
