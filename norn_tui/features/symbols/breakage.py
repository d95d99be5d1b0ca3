"""The files of a change, and what it broke: each name is resolved in the code before it and after it."""

import ast
import posixpath
import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from norn_tui.core.code.gains import lines_of
from norn_tui.core.code.index import SymbolIndex
from norn_tui.core.code.languages import is_source, language_of
from norn_tui.core.code.link import Link, covers, is_glob, with_folders
from norn_tui.core.code.outline import STAR, Import, Outline, SyntaxFault, last_name
from norn_tui.core.code.sources import Layout, Sources, is_plain
from norn_tui.core.code.versions import FileVersion
from norn_tui.core.errors import GitError, InputError
from norn_tui.core.git.added import added_by
from norn_tui.core.git.runner import ObjectReader, ask, in_pairs, resolve
from norn_tui.core.model.triggers import Added, Hit
from norn_tui.core.text import one_line
from norn_tui.features.symbols.graph import module_words
from norn_tui.features.symbols.resolver import UNKNOWN, Resolver, Target


class CodeChange:
    def __init__(self, index: SymbolIndex, files: Sequence[str], start: Path, since: str | None) -> None:
        self._sources = sources = index.sources
        self._new_version = cache(lambda path: FileVersion(path, sources.read(path) or ""))
        self._old_version = cache(lambda path: FileVersion(path, self.before[path] or ""))
        base, listed = _base(sources, since), index.paths if sources.has_git else ()
        self._base = base
        changed = self._changed(base) if base else dict.fromkeys(listed, False)
        self.named = self._named(files, start, {*index.paths, *changed}) if files else set()
        self.paths = self.named if files else set(changed)
        self._folders = {folder for path in self.paths for folder in with_folders(path)}
        objects = ObjectReader(sources.root)
        # Each changed file as it was: None if it is new, and empty if it is not source code.
        self.before = {
            path: (is_source(path) and sources.read_at(base, path, objects)) or "" if changed[path] else None
            for path in self.paths & changed.keys()
        }

    @cached_property
    def added(self) -> Added:
        """Return the lines that the change adds."""
        tracked = added_by(self._sources.root, self._base) if self._base else {}
        untracked = self._sources.untracked() if self._base else self.before
        new = (path for path in untracked if self.before.get(path, "") is None)
        lines = tracked | {path: lines_of(self._sources, path) for path in new}
        return {path: lines[path] for path in sorted(self.paths & lines.keys())}

    def first_line(self, link: Link) -> Hit:
        """Return the first line that the change adds to the linked code, or else where that code starts."""
        rows = set(self._new_version(link.path).rows(link.symbol)) if link.symbol else None
        linked = ((path, lines) for path, lines in self.added.items() if covers(link.path, path))
        hits = (Hit("", path, at) for path, lines in linked for at in lines if rows is None or at - 1 in rows)
        return next(hits, Hit("", link.path, min(rows) + 1 if rows else 0))

    def touches(self, link: Link) -> bool:
        """Tell whether the change touches a link. A symbol is touched only if its own code differs."""
        if is_glob(link.path):
            return any(covers(link.path, path) for path in self.paths)
        if not link.symbol:
            return link.path in self._folders
        if link.path not in self.before:
            return False
        old = self._old_version(link.path).fingerprint(link.symbol)
        return old != self._new_version(link.path).fingerprint(link.symbol)

    def _changed(self, base: str) -> dict[str, bool]:
        """Return the changed files, each with whether the commit has it."""
        options = ("-z", "--name-status", "--no-renames", "--relative", "--ignore-submodules")
        fields = self._sources.git_fields("diff", *options, base, "--")
        changed = dict.fromkeys(self._sources.untracked(), False)
        changed |= {path: status != "A" for status, path in in_pairs(fields)}
        return {path: was for path, was in changed.items() if is_plain(path) and "/.norn/" not in f"/{path}"}

    def _named(self, files: Sequence[str], start: Path, known: set[str]) -> set[str]:
        """Return the known files that the typed paths, folders and patterns take in."""
        named = set()
        for typed in files:
            if (wanted := self._sources.locate(typed, start)) is None:
                raise InputError(f"{one_line(typed, 200)} is outside the project.")
            found = {wanted} & known or {path for path in known if not wanted or covers(wanted, path)}
            if not found:
                raise InputError(
                    f"{one_line(typed, 200)} names no file of the project, or only ignored ones."
                )
            named |= found
        return named


def _base(sources: Sources, since: str | None) -> str:
    """Return the commit to compare with; empty before the first commit."""
    if not since:
        return sources.head() or ""
    if not (sources.has_git and (commit := resolve(sources.root, since))):
        raise GitError(f"Git knows no revision {one_line(since, 100)!r}.", "Fetch it, or check its name.")
    if not (fork := ask(sources.root, "merge-base", commit, "HEAD")):
        raise GitError(
            f"{since} and HEAD have no commit in common here.", "Fetch more history: git fetch --unshallow."
        )
    return fork.decode().strip()


class Problem(NamedTuple):
    path: str
    line: int
    kind: str  # "syntax", "import" or "reference".
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.kind}: {self.message}"


class BreakageFinder:
    def __init__(self, index: SymbolIndex, before: Mapping[str, str | None]) -> None:
        """Take, in `before`, each changed file's earlier text, or None if the file is new."""
        self._index = index
        self._before = before
        self._texts = {path: text or "" for path, text in before.items() if is_source(path)}
        read = index.sources.read
        present = {path for path in index.paths if path not in before or index.sources.kind(path)}
        earlier = {path for path in (*present, *before) if before.get(path, "") is not None}
        self._deleted = earlier - present
        self._new = Resolver(index.outline, index.mentioning, Layout(present, read))
        layout = Layout(earlier, lambda path: before.get(path) or read(path))
        self._old = Resolver(cache(self._old_outline), self._old_mentioning, layout)

    def problems(self, in_full: Collection[str] = ()) -> list[Problem]:
        """Return what the change broke.

        For the files `in_full`, add the syntax errors and dead imports that were there before.
        """
        own = {path for path in (*self._texts, *in_full) if is_source(path)} - self._deleted
        lost = {name for path in self._before for name in self._lost_names(path)}
        users = set().union(*map(self._index.mentioning, lost)) - own - self._deleted
        found = [problem for path in own for problem in self._syntax_errors(path, path in in_full)]
        found += (problem for path in own for problem in self._broken_names(path, None, path in in_full))
        found += (problem for path in users for problem in self._broken_names(path, lost, with_older=False))
        return sorted(set(found))

    def _old_outline(self, path: str) -> Outline:
        text = self._texts.get(path)
        return self._index.outline(path) if text is None else language_of(path).read(text).outline

    def _old_mentioning(self, word: str) -> list[str]:
        changed = (path for path, text in self._texts.items() if word in text)
        return sorted({*self._index.mentioning(word), *changed})

    def _lost_names(self, path: str) -> set[str]:
        """Return the names that a changed file no longer offers, to find the files that used them."""
        if not is_source(path):
            return {posixpath.basename(path).partition(".")[0]} if path in self._deleted else set()
        old, new = self._old.outline(path), self._index.outline(path)
        lost = {*map(last_name, old.named.keys() - new.named.keys())}
        for each in _bindings(old) - _bindings(new):
            lost.add(each.alias)
            if each.alias == STAR and (source := self._old.follow(path, each)):
                lost |= self._old.outline(source.path).named.keys()
        if path in self._deleted or "default" in lost:
            lost.update(module_words(path))
        return lost - {"", STAR}

    def _syntax_errors(self, path: str, with_older: bool) -> Iterator[Problem]:
        """Yield a file's new syntax errors or, `with_older`, all of them.

        What the grammar failed on before is more likely its gap than the author's mistake.
        """
        old = [] if with_older else _faults(path, self._old.outline(path), self._texts[path])
        known = {fault.text for fault in old}
        faults = _faults(path, self._index.outline(path), self._index.sources.read(path) or "")
        if len(faults) > len(old):
            faults = [fault for fault in faults if fault.text not in known] or faults
            yield from (Problem(path, fault.line, "syntax", fault.text) for fault in faults[:3])

    def _broken_names(self, path: str, suspects: set[str] | None, with_older: bool) -> Iterator[Problem]:
        """Yield a file's dead imports and references; with `suspects`, only references to those names."""
        outline, broken = self._index.outline(path), set()
        for each in outline.bindings:
            if self._is_dead(path, each, with_older):
                broken.add(each.alias)
                yield Problem(path, each.line, "import", f"{_described(each)} cannot be found")
        for use in outline.uses:
            names = use.chain.split(".")
            if names[0] in broken or (suspects is not None and suspects.isdisjoint(names)):
                continue
            if self._new.resolve(path, use.owner, use.chain):
                continue
            if message := self._why_broken(path, use.owner, use.chain):
                yield Problem(path, use.line, "reference", message)

    def _why_broken(self, path: str, owner: str, chain: str) -> str:
        """Return what the first dead name of a chain used to be; empty if it never resolved."""
        names = chain.split(".")
        starts = (".".join(names[:length]) for length in range(1, len(names) + 1))
        dead = next(start for start in starts if not self._new.resolve(path, owner, start))
        old = self._old.resolve(path, owner, dead)
        language = language_of(path)
        if old is None or last_name(dead) in (language.given_members if "." in dead else language.builtins):
            return ""
        if old != UNKNOWN:
            return f"{dead} is no longer defined (it was {old})"
        was_imported = any(each.alias == dead for each in self._old.outline(path).imports)
        is_covered = any(each.alias == STAR for each in self._index.outline(path).imports)
        return f"{dead} is no longer imported" if was_imported and not is_covered else ""

    def _is_dead(self, path: str, imported: Import, with_older: bool) -> bool:
        """Tell whether an import surely finds nothing. One that was dead before counts only `with_older`."""
        now = self._new.follow(path, imported)
        if now not in (None, UNKNOWN):
            return False
        if now == UNKNOWN:
            module = imported._replace(name="") if imported.module else imported
            is_deleted = self._is_deleted(self._old.follow(path, module))
            return is_deleted and self._new.follow(path, module) == UNKNOWN
        if self._old.follow(path, imported) not in (None, UNKNOWN):
            return True
        is_new = imported._replace(line=0) not in _bindings(self._old.outline(path))
        words = re.findall(r"[\w-]+", f"{imported.module} {imported.name}")
        return (with_older or is_new) and self._unseen.isdisjoint(words)

    def _is_deleted(self, target: Target | None) -> bool:
        if target is None:
            return False
        was_folder = target.path in self._old.layout.folders
        return target.path in self._deleted or (was_folder and target.path not in self._new.layout.folders)

    @cached_property
    def _unseen(self) -> set[str]:
        """Return the names of files that the index cannot see.

        An import may mean one that a build makes or compiles, or one in another language.
        """
        options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
        ignored = self._index.sources.git_fields("ls-files", *options)
        foreign = (path for path in self._index.paths if path.endswith((".pyx", ".json", ".vue", ".svelte")))
        return {posixpath.basename(path.rstrip("/")).partition(".")[0] for path in (*ignored, *foreign)}


def _bindings(outline: Outline) -> set[Import]:
    """Return a file's imports and exports, without their lines."""
    return {each._replace(line=0) for each in outline.bindings}


def _described(imported: Import) -> str:
    name = "" if imported.name == STAR else imported.name
    return " in ".join(filter(None, (name, imported.module)))


def _faults(path: str, outline: Outline, text: str) -> list[SyntaxFault]:
    """Return a file's syntax errors.

    Python's own parser knows indentation better, but only the syntax of its own version.
    """
    if not path.endswith((".py", ".pyi")):
        return outline.faults
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as error:
        is_sure = isinstance(error, IndentationError) or outline.faults
        return [SyntaxFault(error.lineno or 1, error.msg)] if is_sure else []
    except (RecursionError, MemoryError):
        return outline.faults
    return []
