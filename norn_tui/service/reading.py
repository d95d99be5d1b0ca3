"""Looking memories up by id, by filter and by the page."""

import builtins
from collections.abc import Sequence

from norn_tui.agent_text.budget import Budget
from norn_tui.model.memory import FLAGS, SCOPES, Filter, Memory, choose
from norn_tui.service.linking import Linking
from norn_tui.service.session import action, clean_id
from norn_tui.store.activity import Event, Usage
from norn_tui.store.journal import Trashed
from norn_tui.store.view import SORTS, Entry

EVERYTHING = Filter()


class Reading(Linking):
    @action
    def show(self, memory_id: str) -> Memory:
        return self._flags.memories([self._entry(memory_id)])[0]

    @action
    def find(self, ids: Sequence[str]) -> builtins.list[Memory]:
        """The memories with these whole ids, leaving out those that are gone."""
        return self._memories(ids)

    @action
    def starting_with(self, prefix: str) -> builtins.list[Memory]:
        """Some memories whose ids start like this, for completion."""
        return self._flags.memories(self._visible(self._view.starting_with(clean_id(prefix))), [])

    @action
    def relations(self, memory_id: str) -> builtins.list[tuple[str, Memory]]:
        """The memories that this one conflicts with, replaces or is linked to, from either end."""
        entry, view = self._entry(memory_id), self._view
        record = entry.record
        conflicts = self._flags.conflicts([entry.row])
        found = [("conflicts", older if newer.row == entry.row else newer) for newer, older, _ in conflicts]
        linked = view.by_ids(record.get("related", ())) + view.entries(
            view.rows_with("related", [record["id"]])
        )
        found += [("related", other) for other in self._visible(linked)]
        if replaced := record.get("replaces"):
            found += [
                ("replaces", Entry(*item[:2])) for item in self._trashed() if item.record["id"] in replaced
            ]
        return [(relation, Memory(other.record, other.scope)) for relation, other in found]

    @action
    def page(
        self, where: Filter = EVERYTHING, *, offset: int = 0, limit: int = 50, budget: int | None = None
    ) -> tuple[builtins.list[tuple[Memory, str]], int]:
        """The newest memories that fit a token budget, each with the text to show; and how many there are."""
        rows, room, page = self.rows(where), Budget(budget or self._place.config.budget), []
        for memory in self.fetch(rows[offset : offset + limit]).values():
            if (text := room.fit(memory)) is None:
                break
            page.append((memory, text))
        return page, len(rows)

    @action
    def rows(self, where: Filter = EVERYTHING, sort: str = "updated") -> builtins.list[int]:
        """Handles for `fetch`, to page through many memories. Each is good until its text changes."""
        return self._rows(where, choose("sort order", sort, tuple(SORTS)))

    @action
    def fetch(self, rows: Sequence[int], *, quick: bool = False) -> dict[int, Memory]:
        """With `quick`, skip the search for conflicts, which may have an index to build."""
        entries = self._visible(self._view.entries(rows))
        memories = self._flags.memories(entries, [] if quick else None)
        return {entry.row: memory for entry, memory in zip(entries, memories, strict=True)}

    @action
    def row_of(self, memory_id: str) -> int | None:
        return next((entry.row for entry in self._visible(self._view.by_ids([memory_id]))), None)

    @action
    def counts(self, by: str) -> dict[str, int]:
        """How many memories have each "scope", "kind", "tag", "project" or "by" (author or agent)."""
        return self._view.counts(by, self._actor.rights.filter)

    @action
    def trash(self) -> builtins.list[Trashed]:
        return self._trashed()

    @action
    def activity(self, limit: int = 100, agent: str | None = None) -> builtins.list[Event]:
        """The latest remembers, recalls, edits and forgets. A person's have the agent ""."""
        return self._stores.activity.events(limit, agent)

    @action
    def usage(self, memory_id: str) -> Usage:
        return self._stores.activity.usage([memory_id]).get(memory_id, Usage())

    @action
    def list(
        self, where: Filter = EVERYTHING, *, sort: str = "updated", limit: int | None = None
    ) -> builtins.list[Memory]:
        return [*self.fetch(self.rows(where, sort)[:limit]).values()]

    def _rows(self, where: Filter, sort: str = "") -> builtins.list[int]:
        for scope in where.scopes:
            choose("scope", scope, SCOPES)
        flagged = [self._flags.rows(choose("flag", flag, (*FLAGS, "pinned"))) for flag in where.flags]
        if where.files:
            flagged.append(self._rows_about(where.files))
        among = set.intersection(*flagged) if flagged else None
        return self._view.rows(where, self._actor.rights.filter, among=among, sort=sort)

    def _allowed(self, where: Filter = EVERYTHING) -> builtins.list[int] | None:
        """The rows that a search may return, or None for all."""
        return None if where == self._actor.rights.filter == EVERYTHING else self._rows(where)
