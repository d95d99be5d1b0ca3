"""Links from memories to code. The code package is imported only by a call that has links to handle."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from norn_tui.code import globs
from norn_tui.code.link import Link, links_of
from norn_tui.errors import InputError
from norn_tui.model.record import Record
from norn_tui.service.session import Session
from norn_tui.store.view import Entry

if TYPE_CHECKING:
    from norn_tui.code.drift import Drift
    from norn_tui.code.linker import Linker

MAX_LINKS = 200

R = TypeVar("R")


class Linking(Session):
    def _linked(self, record: Record, before: Record, targets: Sequence[str] | None) -> Record:
        """The record with links to `targets` and to the code that its text newly mentions.

        A target is `path`, `path::symbol` or another memory's id. None keeps the links that there are.
        """
        from norn_tui.code.mentions import mentions

        typed = [target.strip() for target in ([targets] if isinstance(targets, str) else targets or ())]
        if len(typed) > MAX_LINKS:
            raise InputError(f"That is {len(typed):,} links; the limit is {MAX_LINKS}.", "Link to a folder.")
        ids = {target: found for target in typed if (found := self._other_id(target, record))}
        if ids:
            record = record | {"related": [*record.get("related", ()), *ids.values()]}
        held = {Link.read(stored).target: stored for stored in record.get("links", ())}
        if targets is not None and not (ids and ids.keys() == set(typed)):
            held = self._chosen([target for target in typed if target and target not in ids], held)
        if self.project and record["content"] != (old_text := before.get("content", "")):
            if old_text and held:
                held = self._rewritten(held, old_text, record["content"])
            old = mentions(old_text)
            if new := [mention for mention in mentions(record["content"]) if mention not in old]:
                automatic = self._with_linker(lambda linker: linker.automatic(new))
                held = {link.target: link.stored() for link in automatic} | held
        return record | {"links": list(held.values())}

    def _confirmed_links(self, record: Record) -> list[Record]:
        """The record's links, once a person has said that it fits the code as it is now."""
        stored = record.get("links", [])
        return [each for each in self._renewed(stored) if each] if stored and self.project else stored

    def _rows_about(self, files: Sequence[str]) -> set[int]:
        """The memories on these files or folders, or on a folder or pattern that takes them in."""
        if self.project is None:
            return set()
        located = (self._drift.sources.locate(Link.parse(file).path, self._locator.start) for file in files)
        wanted = {path for path in located if path is not None}
        return {row for path, rows in self._rows_by_path().items() if _meets(path, wanted) for row in rows}

    def _rows_by_path(self) -> dict[str, set[int]]:
        """The linked paths, under their present names."""
        pairs = self._view.database.execute("SELECT value, row FROM facets WHERE name = 'path'").fetchall()
        places = self._drift.places({Link(path) for path, _ in pairs})
        found: dict[str, set[int]] = {}
        for path, row in pairs:
            found.setdefault(places[Link(path)] or path, set()).add(row)
        # A move that git cannot see is found by a fingerprint, which only the record has.
        lost = {row for path, row in pairs if not places[Link(path)]}
        for link, entry in self._present_links(self._view.entries(sorted(lost))):
            found.setdefault(link.path, set()).add(entry.row)
        return found

    def _present_links(self, entries: list[Entry]) -> list[tuple[Link, Entry]]:
        """Each link of these memories, under the present name of its file."""
        pairs = [
            (link, entry) for entry in entries if entry.scope != "global" for link in links_of(entry.record)
        ]
        places = self._drift.places({link for link, _ in pairs})
        return [(link._replace(path=places[link] or link.path), entry) for link, entry in pairs]

    @property
    def _drift(self) -> "Drift":
        self._require_project()
        assert self._place.drift
        return self._place.drift

    def _with_linker(self, work: "Callable[[Linker], R]") -> R:
        from norn_tui.code.linker import Linker

        return self._drift.cache.rebuilding_if_damaged(lambda: work(Linker(self._drift, self._locator.start)))

    def _other_id(self, target: str, record: Record) -> str | None:
        if not re.fullmatch(r"\[?[0-9a-fA-F]{8}[-0-9a-fA-F]*\]?", target):
            return None
        if self.project and self._drift.sources.kind(target):
            return None
        if (found := self._entry(target).record["id"]) == record["id"]:
            raise InputError("A memory cannot be linked to itself.")
        return str(found)

    def _chosen(self, targets: list[str], held: dict[str, Record]) -> dict[str, Record]:
        """A link that the memory has already stays as it is, even if its code has changed or gone."""
        chosen = {target: held[target] for target in targets if target in held}
        if new := [Link.parse(target) for target in targets if target not in held]:
            for link in self._with_linker(lambda linker: [*map(linker.checked, new)]):
                chosen[link.target] = held.get(link.target) or link.stored()
        return chosen

    def _rewritten(self, held: dict[str, Record], old_text: str, new_text: str) -> dict[str, Record]:
        """A new text is about the code as it is now. A dead link goes if the text stops naming it."""
        kept = []
        for stored, renewed in zip(held.values(), self._renewed(list(held.values())), strict=True):
            link = Link.read(stored)
            name = link.symbol.rpartition(".")[2] or link.path.rpartition("/")[2]
            if renewed or name not in old_text or name in new_text:
                kept.append(renewed or stored)
        return {Link.read(stored).target: stored for stored in kept}

    def _renewed(self, stored: list[Record]) -> list[Record | None]:
        """Keys that a later version may have added to a link survive."""
        links = self._with_linker(lambda linker: linker.renewed([*map(Link.read, stored)]))
        return [old | new.stored() if new else None for old, new in zip(stored, links, strict=True)]


def _meets(linked: str, wanted: set[str]) -> bool:
    return any(not path or globs.covers(linked, path) or globs.covers(path, linked) for path in wanted)
