"""Other projects' team memories, mirrored into a project's view. Private ones never are."""

import os
from collections.abc import Container, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from norn_tui.core import files
from norn_tui.core.errors import GitError, InputError, RefusedError, StoreError
from norn_tui.core.model import followed
from norn_tui.core.model.memory_file import MemoryFile, parse
from norn_tui.core.model.record import Record, is_live
from norn_tui.core.store import homes, identity
from norn_tui.core.store.homes import Home
from norn_tui.core.store.journal import Journal
from norn_tui.core.store.project import Project, read_memory_file
from norn_tui.core.store.view import Entry, View
from norn_tui.core.text import one_line

WRITTEN = "written"  # A file beside a journal, touched after each write: a stat is cheaper than a query.


class _Read(NamedTuple):
    """How a file was when the view last took it in."""

    signature: str = ""
    fault: str = ""
    position: int = 0  # Of its project's journal.


class Others:
    def __init__(self, project: Project, view: View, *, is_alone: bool) -> None:
        """With `is_alone`, a view that does not have the other projects yet is spared taking them in."""
        self._project, self._view, self._is_alone = project, view, is_alone
        self._top, self._folder = project.top, project.folder
        self._listing: tuple[list[str], dict[Home, str]] = [], {}
        self.keys: dict[Home, str] = {}  # Each file, with the key of its project's journal if it has one.

    def signatures(self) -> dict[str, str]:
        """Return, by file, a value that differs whenever its memories may."""
        found = dict.fromkeys(homes.at_and_above(self._top, self._folder), "")
        if self._is_alone and not self._view.cached("homes"):
            found = {home: "" for home in found if home.folder == self._folder}
        else:
            found |= self._in_repository()
        found.pop(Home(self._folder), None)
        top, signatures, keys = str(self._top), {}, {}
        journals = str(identity.journals_dir()) if found else ""
        for home, key in found.items():
            if (signature := files.signature(f"{top}/{(file := home.file)}")) != "absent":
                is_written = key and not home.follows
                written = files.signature(f"{journals}/{key}/{WRITTEN}") if is_written else ""
                signatures[file], keys[home] = f"{signature} {written}", key
        self.keys = keys
        return signatures

    def catch_up(self, signatures: dict[str, str]) -> list[str]:
        """Take in the files that have changed, and return the ids to look at again. A broken one stays."""
        state = {file: _Read(*each) for file, each in self._view.database.get("others", {}).items()}
        ids: list[str] = []
        for home in sorted(self._view.mirrored_homes() | homes.homes_among([*state, *signatures])):
            seen, signature = state.pop(home.file, _Read()), signatures.get(home.file)
            if signature is None:
                ids += self._view.mirror_other(home, [])
            elif signature == seen.signature:
                state[home.file] = seen
            else:
                with self.journal_of(home) as journal:
                    position, fault = journal.position()[1] if journal else 0, ""
                    ids += journal.touched_since(seen.position) if journal else []  # As by a confirmation.
                    try:
                        ids += self._view.mirror_other(home, self._records(home, journal))
                    except (StoreError, InputError, OSError) as error:
                        fault = f"{home.file} cannot be read, so its changes are left out: {error}"
                state[home.file] = _Read(signature, fault, position)
        self._view.database.set("others", {file: tuple(each) for file, each in state.items()})
        self._view.database.set("faults", [each.fault for each in state.values() if each.fault])
        return ids

    def nearest(self, ids: list[str]) -> dict[str, Entry]:
        """Return, for each of these ids that another project has, the nearest one's memory."""
        found = [entry for entry in self._view.in_others(ids) if is_live(entry.record)]
        found.sort(key=lambda entry: entry.home.distance(self._folder) if entry.home else (), reverse=True)
        return {entry.id: entry for entry in found}

    def overridden(self) -> list[str]:
        """Return the ids of others' memories that one of this project, or of a folder above, replaces.

        An override also holds against what a followed source has since put in that memory's place.
        """

        def holds_here(home: Home | None) -> bool:
            return not home or (not home.follows and homes.is_within(self._folder, home.folder))

        replaced = {
            old
            for old, theirs, home in self._view.replaced_others()
            if holds_here(home) and theirs != home
            if theirs.follows or homes.is_within(self._folder, theirs.folder)
        }
        overrides = (each.record for each in self._view.overrides() if holds_here(each.home))
        later = self._view.followed_successors(old for each in overrides for old in each.get("replaces", ()))
        return sorted(replaced.union(later))

    def in_use(self) -> list[str]:
        """Return the folders of the other projects that this clone has written to."""
        folders = []
        for home, key in self.keys.items():
            with self.journal_of(None if home.follows else home) as journal:
                if journal and ((identity.journals_dir() / key / WRITTEN).exists() or journal.count_local()):
                    folders.append(home.folder)
        return folders

    @contextmanager
    def journal_of(self, home: Home | None) -> Iterator[Journal | None]:
        """Open the journal of a file's project, if this clone has one."""
        if home and (key := self.keys.get(Home(home.folder))) and identity.about(key):
            with closing((journal := Journal(identity.journals_dir() / key)).database):
                yield journal
        else:
            yield None

    def _records(self, home: Home, journal: Journal | None) -> list[tuple[Record, bool]]:
        """Return a file's records with this checkout's changes, each with whether it is unshared."""
        records, changed = document_in(self._project, home).records, set[str]()
        for change in journal.changes() if journal and not home.follows else ():
            if change.checkout == self._project.checkout:
                merged = {record["id"]: record for record in change.over(records.get(change.id))}
                records |= merged
                changed.update(merged)
        return [
            (homes.as_seen_from(self._folder, home, record), key in changed)
            for key, record in records.items()
            if record["kind"] != "handoff"
        ]

    def _in_repository(self) -> dict[Home, str]:
        """Return the repository's files and keys. Git is asked after its index or Norn's folder changed."""
        if (repository := self._project.repository) is None:
            return {}
        stamp = [
            files.signature(f"{repository.git_dir}/index"),
            files.signature(f"{repository.common_dir}/norn"),
        ]
        if stamp != self._listing[0]:
            known, listing = self._view.cached("homes") or (["", ""], [])
            with suppress(GitError):
                if known != stamp:
                    found = homes.listed(repository, untracked=known[1] != stamp[1])
                    found.update(
                        Home(*each[:2]) for each in listing if (self._top / Home(*each[:2]).file).exists()
                    )
                    listing = [
                        (*each, identity.known_key(self._top / each.folder, repository)) for each in found
                    ]
                    self._view.cache("homes", [stamp, listing])
            self._listing = stamp, {Home(folder, follows): key for folder, follows, key in listing}
        return self._listing[1]


def document_in(project: Project, home: Home, known: Container[bytes] = ()) -> MemoryFile:
    """Read one of a repository's files of memories. Records that are `known` are not checked again."""
    if not (data := read_memory_file(unlinked_file(project, home))):
        return MemoryFile()
    return followed.parse(data, home.file)[1] if home.follows else parse(data, home.file, known)


def refusal(project: Project | None, home: Home, memory_id: str) -> RefusedError:
    """Return the error for a write to a memory from a project that only reads it."""
    from norn_tui.core.git.remote import without_credential

    cause, place = f"The memory {memory_id[:8]} belongs to {home.name}", "it"
    if not (project and home.follows):
        return RefusedError(f"{cause}, another project of this repository.", "Change it by itself.")
    with suppress(StoreError, InputError):
        url = followed.parse(read_memory_file(unlinked_file(project, home)) or b"", "")[0].url
        place = (
            place if " " in url else one_line(without_credential(url), 200)
        )  # No sentence reaches an agent.
    return RefusedError(
        f"{cause}, which this repository only follows.",
        f"Propose the change at the source: make it in a clone of {place}, run `norn export`, and open a pull"
        " request. To differ only here, remember a text that `replaces` it.",
    )


def unlinked_file(project: Project, home: Home) -> Path:
    """Return the path of one of a repository's files, unless a link is on the way to it."""
    file = project.top / home.file
    if file.parent.resolve() != file.parent:
        raise StoreError(f"{file} is behind a symbolic link, which Norn does not follow.")
    return file


def announce_new_file(project: Project) -> None:
    """Have all of a repository's projects look for files of memories that git does not track yet."""
    if project.repository:
        with suppress(OSError):
            os.utime(project.repository.common_dir / "norn")
