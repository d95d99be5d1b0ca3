"""Work that git let go of. It is offered back, and never returns unasked."""

from contextlib import suppress
from typing import NamedTuple

from norn_tui.errors import GitError
from norn_tui.model.change import Change
from norn_tui.model.merge import merge_record
from norn_tui.model.record import Record, is_live
from norn_tui.service.writing import Writing
from norn_tui.store import identity
from norn_tui.store.batch import Batch
from norn_tui.store.view import Entry

_DROPPED = "committed once, but no longer in git"
_RETURNED = "you forgot it, but git has dropped that change"


class Offer(NamedTuple):
    record: Record
    reason: str
    change: Change | None = None  # Set if it comes from a removed worktree.


class Offers(Writing):
    def _offers(self) -> list[Offer]:
        from norn_tui.store.dropped import dropped

        if self.project is None:
            return []
        journal = self._stores.journal
        existing = identity.existing_checkouts(self.project.repository) | {self.project.checkout}
        orphans = journal.changes_outside(existing)
        in_file = self._view.in_file(change.id for change in orphans)
        offers = [
            Offer(change.record, "left unshared in a worktree that was removed", change)
            for change in orphans
            if change.over(in_file.get(change.id))
        ]
        with suppress(GitError):
            set_aside = {key for key, _ in self._stores.set_aside()}
            offers += [
                Offer(record, _DROPPED if is_live(record) else _RETURNED)
                for record in dropped(self.project, self._stores, existing - {self.project.checkout})
                if record["id"] not in set_aside
            ]
        return offers

    def _accept_offer(self, batch: Batch, memory_id: str) -> bool:
        """Make what was offered under this id a change of this checkout. False if nothing was."""
        offer = next((offer for offer in self._offers() if offer.record["id"] == memory_id), None)
        if offer is None:
            return False
        entry = self._view.get(memory_id)
        self._end_offer(offer, keep_copy=True)
        if entry and entry.standing == "elsewhere":
            entry = None
        sleeping = (change.record for change in self._own_changes([memory_id]) if is_live(change.record))
        merged = merge_record(None, offer.record, entry.record if entry else next(sleeping, None))
        if is_live(merged[0]):
            batch.save_merged(merged, entry.scope if entry else "team", entry)
        elif entry:
            batch.discard(entry)
        return True

    def _decline_offer(self, batch: Batch, offer: Offer) -> None:
        self._end_offer(offer)
        if is_live(offer.record):
            batch.let_go(Entry(offer.record, "team"))

    def _end_offer(self, offer: Offer, *, keep_copy: bool = False) -> None:
        journal = self._stores.journal
        if not keep_copy:
            journal.drop_committed(offer.record)
        for change in journal.changes([offer.record["id"]]):
            if change == offer.change or change.record == offer.record:
                journal.drop_change(change)
                if change.base and not (offer.change or keep_copy):
                    journal.drop_committed(change.base)
