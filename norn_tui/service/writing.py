"""The frame around every write: the lock, rights, screening, the log and export-on-write."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypedDict

from norn_tui import clock
from norn_tui.db import rebuilding_if_damaged
from norn_tui.errors import InputError, NornError, RefusedError
from norn_tui.model.memory import SCOPES, Scope, choose
from norn_tui.model.record import KINDS, Record, normalize
from norn_tui.service.exporting import Exporting
from norn_tui.service.linking import Linking
from norn_tui.store.batch import Batch


class Fields(TypedDict, total=False):
    """What a caller may set on a memory. None leaves a field as it is; an empty value clears it."""

    kind: str | None
    tags: str | Sequence[str] | None
    project: str | None
    links: Sequence[str] | None
    pinned: bool | None
    expires: str | None
    confidence: float | str | None
    branch: str | None


class Writing(Linking, Exporting):
    @contextmanager
    def _writing(self, what: str) -> Iterator[Batch]:
        """Read, decide and write with no other writer in between. When the block ends, all is on disk."""
        if not self._actor.rights.write:
            raise RefusedError(
                "This client may only read memories.", "The user can change that with `norn access`."
            )
        with self._stores.writing():
            batch = Batch(self._stores, what, self._actor.agent)
            yield batch
        self._thread.has_committed = True
        batch.tidy()
        rebuilding_if_damaged(self._stores.sync, self._view.database)
        if batch.touched:
            self._thread.last_batch = batch.id
            self._log(what, batch.touched)
            if self._place.config.export_on_write and self._stores.has_file():
                with suppress(NornError, OSError):  # The write is safe in the journal, and shows as unshared.
                    self.export(automatic=True)

    def _scope(self, name: str | None) -> Scope:
        scope = choose("scope", name, SCOPES) if name else self.default_scope()
        if scope != "global":
            self._require_project()
        if scope == "team" and not self._stores.is_team_project():
            raise InputError("This project has no team memory yet.", "Run `norn init` first.")
        return scope

    def _changed(self, record: Record, content: str | None, fields: Fields) -> Record:
        """`record` with a caller's values. New text is signed by whoever wrote it."""
        if unknown := fields.keys() - Fields.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        values = {key: value for key, value in fields.items() if value is not None and key != "links"}
        if kind := fields.get("kind"):
            values["kind"] = choose("kind", kind, KINDS)
        if (expires := values.pop("expires", None)) is not None:
            values["expiresAt"] = expires and clock.parse_deadline(str(expires))
        if content is not None and content != record.get("content"):
            # Dedented first, since stripping the text would shift its first line against the others.
            values |= {"content": textwrap.dedent(content), "revived": None, "unconfirmed": None}
            values |= {"author": self._place.author, "agent": self._actor.agent}
            values["model"] = self._actor.agent and self._actor.model
        return normalize(self._linked(normalize(record | values), record, fields.get("links")))

    def _screened(
        self, record: Record, scope: Scope, before: Record, *, allow_secret: bool = False
    ) -> tuple[Record, Scope]:
        """The record as it may be stored, and where: a secret that a person insists on is never shared."""
        from norn_tui.screening import gate

        by_agent = bool(self._actor.agent)
        record = gate.admit(record, before, by_agent=by_agent)
        try:
            gate.refuse_secrets(gate.changed_fields(record, before), by_agent=by_agent)
        except RefusedError:
            if by_agent or not allow_secret:
                raise
            scope = "private" if self.project else "global"
        if scope == "global":  # A link means something in one project only.
            record = normalize(record | {"links": None})
        if not self._actor.rights.covers(record, scope):
            raise RefusedError(
                f"This client may not write a {scope} memory with this kind and these tags.",
                "The `access` tool shows its rights.",
            )
        return record, scope
