"""How a project finds its journal again: by a random key that no repository can ship.

The key lies in an *anchor* file, in git's own folder or, before `git init`, in a folder that ignores
itself. The journal notes where, which tells a moved project (it keeps its journal) from a copy (it
gets a new one).
"""

import os
import re
import shutil
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import orjson

from norn_tui.core import files, paths
from norn_tui.core.git.layout import Repository
from norn_tui.core.model.record import derived_id, new_id

MAIN_CHECKOUT = "main"
_ABOUT = "about.json"
_WORKTREE_ID = "norn-worktree"
_KEY = re.compile(r"[0-9a-f-]{36}")


class ProjectLocation(NamedTuple):
    """Where a journal's project was last seen."""

    root: str
    anchor: str
    git: bool
    stored: bool = True  # False while the anchor cannot be written.
    birthmark: str = ""  # Then this tells the repository from others at the same path.
    copied_from: str = ""  # The key of the project that this one began as a copy of.
    was_missing: bool = False  # The project had its key, but neither a journal nor a spare was found.


def journals_dir() -> Path:
    return paths.data_dir() / "projects"


def about(key: str) -> ProjectLocation | None:
    with suppress(OSError, ValueError, TypeError):
        stored = orjson.loads((journals_dir() / key / _ABOUT).read_bytes())
        return ProjectLocation(**{name: stored[name] for name in ProjectLocation._fields if name in stored})
    return None


@cache
def anchor_of(root: Path, repository: Repository | None) -> Path:
    if repository is None:
        return root / ".norn" / "local" / "id"
    return repository.common_dir / "norn" / anchor_name(root.relative_to(repository.root))


def anchor_name(relative_root: Path) -> str:
    return derived_id(ascii(relative_root.as_posix()))[:8]


def project_key(root: Path, repository: Repository | None) -> str:
    """Return the key of this project's journal, after making one if need be."""
    anchor = anchor_of(root, repository)
    key = found = known_key(root, repository)
    known = about(key) if key else None
    if known and known.anchor == _spelled(anchor) and known.stored and Path(known.root).exists():
        return key
    with _lock():
        key = _claim(known_key(root, repository), anchor, in_git=repository is not None)
        if repository and not key:
            early = _claim(read_key(anchor_of(root, None)), anchor_of(root, None), in_git=False)
            key = early if early and about(early) else ""
        copied_from = (known.copied_from if known else "") if key else found
        was_missing = False
        if found and key:
            was_missing = known.was_missing if known else not anchor.with_name(key).exists()
        elif found and repository:  # A copy has the original's spare journal, where no purge would reach it.
            shutil.rmtree(anchor.with_name(found), ignore_errors=True)
        key = key or new_id()
        if not (is_stored := _write_key(anchor, key)):
            key = _key_of_place(root, repository)
        birthmark = "" if is_stored else _birthmark(root, repository)
        place = _spelled(root), _spelled(anchor), repository is not None
        if (now := ProjectLocation(*place, is_stored, birthmark, copied_from, was_missing)) != about(key):
            folder = paths.private_dir(journals_dir() / key)
            files.replace(folder / _ABOUT, orjson.dumps(now._asdict()), 0o600)
    return key


def known_key(root: Path, repository: Repository | None) -> str:
    """Return the key that a project has already, or nothing. Writes nothing."""
    if key := read_key(anchor_of(root, repository)):
        return key
    known = about(by_place := _key_of_place(root, repository))
    return by_place if known and not known.stored else ""


def checkout_key(repository: Repository | None) -> str:
    """Return this working tree's key. A linked worktree has its own, because git reuses their names."""
    if repository is None or repository.git_dir == repository.common_dir:
        return MAIN_CHECKOUT
    anchor = repository.git_dir / _WORKTREE_ID
    if key := read_key(anchor):
        return key
    with _lock():
        key = read_key(anchor) or new_id()
        return key if _write_key(anchor, key) else derived_id(ascii(anchor))


def existing_checkouts(repository: Repository | None) -> set[str]:
    anchors = (folder / _WORKTREE_ID for folder in (repository.linked_git_dirs() if repository else []))
    return {MAIN_CHECKOUT, *(read_key(anchor) or derived_id(ascii(anchor)) for anchor in anchors)}


def read_key(anchor: Path) -> str:
    with suppress(OSError, ValueError):
        if anchor.is_file() and anchor.stat().st_size < 100:
            key = anchor.read_text("ascii").strip()
            return key if _KEY.fullmatch(key) else ""
    return ""


def _claim(key: str, anchor: Path, *, in_git: bool) -> str:
    """Return the key, unless it was copied from a project that still has it."""
    if not key or (known := about(key)) is None:
        return key
    original = Path(known.anchor)
    is_copy = read_key(original) == key and not original.samefile(anchor)
    return "" if is_copy or (known.git and not in_git) else key


def _write_key(anchor: Path, key: str) -> bool:
    if read_key(anchor) == key:
        return True
    with suppress(OSError):
        if not any(folder.is_symlink() for folder in anchor.parents[:2]):
            anchor.parent.mkdir(exist_ok=True)
            if anchor.parent.name == "local":
                files.replace(anchor.with_name(".gitignore"), b"*\n")
            files.replace(anchor, f"{key}\n".encode())
            return True
    return False


def _key_of_place(root: Path, repository: Repository | None) -> str:
    """Return the key of a project whose anchor cannot be written. Several may be mounted there in turn."""
    place, birthmark = ascii(anchor_of(root, repository)), _birthmark(root, repository)
    first = about(derived_id(place))
    is_ours = first is None or (not first.stored and first.birthmark in ("", birthmark))
    return derived_id(place if is_ours else f"{place} {birthmark}")


def _birthmark(root: Path, repository: Repository | None) -> str:
    return repository.birthmark() if repository else str(root.stat().st_ino)


def _spelled(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def _lock() -> AbstractContextManager[object]:
    return files.locked(paths.private_dir(journals_dir()) / "identity.lock", patience=5)
