"""Whether the code that a memory is about has changed."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from norn_tui.code import globs
from norn_tui.code.cache import Cache
from norn_tui.code.link import Link
from norn_tui.code.prints import GONE, UNREADABLE, Prints
from norn_tui.code.sources import Sources
from norn_tui.errors import BusyError
from norn_tui.model.record import Record
from norn_tui.store.project import Project

CHANGED, MISSING = "code-changed", "code-missing"


class Drift:
    def __init__(self, project: Project, folder: Path) -> None:
        self.sources = Sources(project)
        self.cache = Cache(folder)
        self.prints = Prints(self.sources, self.cache.links)

    def flags(self, links: Mapping[int, Sequence[Record]]) -> dict[int, str]:
        """For each row with these links, "code-changed" or "code-missing" where one applies."""
        read = {row: [*map(Link.read, own)] for row, own in links.items()}
        verdicts = self.verdicts({link for own in read.values() for link in own})
        found = {row: {verdicts.get(link) for link in own} for row, own in read.items()}
        return {row: flag for flag in (CHANGED, MISSING) for row, own in found.items() if flag in own}

    def verdicts(self, links: Iterable[Link]) -> dict[Link, str]:
        """The links whose code has changed or gone. A file, folder or pattern can only be gone."""
        places = self.places(link for link in links if not link.ignored)
        verdicts = {link: MISSING for link, path in places.items() if not path}
        by_file: dict[str, list[Link]] = {}
        for link, path in places.items():
            if path and link.symbol:
                by_file.setdefault(path, []).append(link)
        return (
            verdicts | self.cache.rebuilding_if_damaged(lambda: self._judged(by_file))
            if by_file
            else verdicts
        )

    def places(self, links: Iterable[Link]) -> dict[Link, str]:
        """The path that each link's code has now, through any renames; empty if it is gone."""
        anchored = {link: _anchor(link) for link in links}
        present = {path for path in {each.path for each in anchored.values()} if self.sources.kind(path)}
        lost = {each for link, each in anchored.items() if each.path and each.path not in present}
        moved = self.cache.rebuilding_if_damaged(lambda: self._moved(lost)) if lost else {}
        return {
            link: moved[anchor] and moved[anchor] + link.path[len(anchor.path) :]
            if anchor in moved
            else link.path
            for link, anchor in anchored.items()
        }

    def _judged(self, by_file: dict[str, list[Link]]) -> dict[Link, str]:
        verdicts = {}
        for path, links in by_file.items():
            current = self.prints.current(path, {link.symbol for link in links})
            for link in links:
                if (now := current[link.symbol]) == GONE:
                    verdicts[link] = MISSING
                elif link.fingerprint and now not in (link.fingerprint, UNREADABLE):
                    verdicts[link] = CHANGED
        return verdicts

    def _moved(self, links: set[Link]) -> dict[Link, str]:
        """A move holds while its target exists. That there was none holds until git's state changes."""
        database, stamp, moved = self.cache.links, self.sources.git_signature(), {}
        sql = "SELECT target, stamp FROM moves WHERE path = ? AND fingerprint = ?"
        for link in links:
            for target, then in database.execute(sql, (link.path, link.fingerprint)):
                if self.sources.kind(target) if target else then == stamp:
                    moved[link] = target
        if unknown := links - moved.keys():
            from norn_tui.code.moves import Moves

            moved |= Moves(self.sources, self.prints).find(unknown)
            with suppress(BusyError), database.transaction(patience=0.1):
                rows = [(link.path, link.fingerprint, moved[link], stamp) for link in unknown]
                database.execute_many("REPLACE INTO moves VALUES (?, ?, ?, ?)", rows)
        return moved


def _anchor(link: Link) -> Link:
    """What must exist for a link to hold: of a pattern, the folder in front."""
    return Link(globs.fixed_folder(link.path)) if globs.is_glob(link.path) else link
