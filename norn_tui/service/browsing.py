"""What a person needs to browse memories."""

import re
from typing import TYPE_CHECKING, NamedTuple

from norn_tui import files, paths
from norn_tui.model.memory import SCOPES, Filter, Memory, Scope
from norn_tui.search import filters
from norn_tui.service.access import Access
from norn_tui.service.history import Version
from norn_tui.service.projects import KnownProject
from norn_tui.service.recalling import Recalling
from norn_tui.service.session import action
from norn_tui.service.upkeep import Upkeep
from norn_tui.store.activity import Event
from norn_tui.text import printable

if TYPE_CHECKING:
    from norn_tui.search.index import Hit

_GUESSES = 10  # This many hits are listed even if they are weak and share no word with the search.
_GLANCE_BYTES = 20 * 2**20  # For a version, git unpacks the whole file of that commit.
_BYTES_PER_COMMIT = 200_000  # What starting git costs, in the same coin.
_FACETS = {"kind": "kind", "tag": "tag", "by": "by", "label": "project", "file": "path"}


class Pulse(NamedTuple):
    """Where we are. It differs from the last one whenever there is something new to show."""

    revision: str
    folder: str  # The project's, or else the one that Norn started in.
    project: str
    branch: str
    scopes: tuple[Scope, ...]  # Those that can be written to here, the default first.
    theme: str
    requests: tuple[str, ...]  # Clients' requests for more rights.
    last_event: int


class Listing(NamedTuple):
    rows: list[int]
    words: str
    hits: "dict[int, Hit]"  # Empty if the rows are sorted, not ranked.


class Browsing(Access, Upkeep, Recalling):
    @action
    def pulse(self) -> Pulse:
        """Cheap enough to poll."""
        project = self.project
        return Pulse(
            self.revision(),
            str(project.root if project else self._locator.start),
            project.name if project else "",
            project.branch if project else "",
            SCOPES[SCOPES.index(self.default_scope()) :],
            self._place.config.theme,
            tuple(request.id for request in self.access_requests()),
            next((event.number for event in self.activity(1)), 0),
        )

    @action
    def browse(self, text: str, *, sort: str = "updated", meaning: bool = False) -> Listing:
        """The rows for what is in a search box. A filter that is still being typed counts as completed."""
        text = printable(text)
        words, where = filters.parse(next(iter(self.complete_search(text).values()), text))
        if not words.strip():
            return Listing(self.rows(where, sort), "", {})
        if meaning:
            hits = self._with_meaning(words, where)
        else:  # A letter or two after other words start thousands of words, and can wait for the pause.
            hits = self.search(re.sub(r"(?<=\s)[A-Za-z]{1,2}$", "", words), where, meaning=False).hits
        return Listing([hit.row for hit in hits], words, {hit.row: hit for hit in hits})

    @action
    def complete_search(self, text: str) -> dict[str, str]:
        """The values that the filter at the end of `text` could have, each with the text that it makes."""
        return filters.completions(
            text, lambda key: filters.STATES if key == "is" else self.counts(_FACETS[key])
        )

    @action
    def facets(self) -> dict[str, dict[str, int]]:
        """For the search filters' keys, how many memories have each value."""
        pinned = {"pinned": count} if (count := len(self._flags.rows("pinned"))) else {}
        counts = {key: self.counts(_FACETS[key]) for key in ("kind", "tag", "label", "by")}
        return {"is": self.counts("scope") | pinned} | counts

    @action
    def glance_at_log(self, memory_id: str, limit: int) -> tuple[list[Version], bool]:
        """The latest versions, with git's if those are quick to read; and whether any may be missing."""
        project, is_quick = self.project, True
        if project and project.repository and project.file.exists():
            affordable = _GLANCE_BYTES // (project.file.stat().st_size + _BYTES_PER_COMMIT)
            is_quick = affordable > 0 and len(self._history().git.log(affordable + 1)) <= affordable
        versions = self.log(memory_id, with_git=is_quick)
        return versions[:limit], not is_quick or len(versions) > limit

    @action
    def other_projects(self) -> list[KnownProject]:
        return [known for known in self.projects() if not self.project or known.key != self.project.key]

    @action
    def mentioned(self, events: list[Event]) -> dict[str, Memory]:
        """The memories that these events name, by id; those in the trash too."""
        ids = {memory_id for event in events for memory_id in event.ids}
        known = [Memory(item.record, item.scope) for item in self._trashed() if item.record["id"] in ids]
        known += (Memory(entry.record, entry.scope) for entry in self._visible(self._view.by_ids(ids)))
        return {memory.id: memory for memory in known}

    @action
    def save_theme(self, name: str) -> None:
        """Keep the choice in the user's config.toml, with its other settings and comments."""
        import tomlkit

        file = paths.config_file().resolve()
        settings = tomlkit.parse(files.read_text(file) if file.is_file() else "")
        settings[next((key for key in settings if key.lower() == "theme"), "theme")] = name
        files.replace(file, tomlkit.dumps(settings).encode())

    def _with_meaning(self, words: str, where: Filter) -> "list[Hit]":
        """Half a word means nothing to the model, so what starts with it stays ahead."""
        typed, ranking = self.search(words, where, meaning=False).hits, self.search(words, where)
        if ranking.mode == "keyword":
            self.warm()  # The engine may have gone to sleep.
            return typed
        is_whole = words[-1].isspace() or self.search(f"{words.split()[-1]} ", limit=1, meaning=False).hits
        rows = {hit.row for hit in typed}
        meant = [
            hit for at, hit in enumerate(ranking.hits) if at < _GUESSES or not hit.weak or hit.row in rows
        ]
        merged: dict[int, Hit] = {}
        for hit in [*(hit for hit in typed if not (is_whole or hit.weak)), *meant, *typed]:
            merged.setdefault(hit.row, hit)
        return list(merged.values())
