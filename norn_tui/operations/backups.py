"""Writing the memories of all scopes to a file of the user's choice."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from norn_tui import files
from norn_tui.errors import GitError, InputError
from norn_tui.model.memory import SCOPES, Filter, Memory, Scope, choose
from norn_tui.session import Session

FORMATS = ("json", "jsonl", "markdown")
_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".md": "markdown", ".markdown": "markdown"}


@dataclass(frozen=True)
class Dumped:
    path: Path
    format: str
    exported: int
    scopes: dict[Scope, int]
    could_be_committed: bool  # It holds memories that are not the team's, and git does not ignore it.


def dump(session: Session, format: str = "json", scopes: Sequence[str] = ()) -> bytes:
    """Return the memories, by default of all scopes, as "json", "jsonl" or "markdown"."""
    return _written(_everything(session, scopes), format)


def count_personal(session: Session, scopes: Sequence[str] = ()) -> int:
    """Count the private and global memories that `dump` returns."""
    counts = session.view.counts("scope", Filter(scopes=tuple(scopes)), session.actor.rights.filter)
    return sum(count for scope, count in counts.items() if scope != "team")


def dump_to(session: Session, path: Path, format: str = "", scopes: Sequence[str] = ()) -> Dumped:
    """Write `dump` to a file that only its owner can read. Its suffix gives the default format."""
    target = Path(path).expanduser().resolve()
    if ".norn" in (Path(path).parent.name.lower(), target.parent.name.lower()):
        raise InputError(f"{path} is in .norn/, which is shared with the team.", "Write it elsewhere.")
    if not target.parent.is_dir() or (target.exists() and not target.is_file()):
        raise InputError(f"{path} cannot be written.", "Give a file's name in a folder that exists.")
    format = format or _BY_SUFFIX.get(target.suffix.lower(), "json")
    memories = _everything(session, scopes)
    data = _written(memories, format)
    with suppress(FileNotFoundError):
        target.chmod(0o600)
    files.replace(target, data, 0o600)
    counts = {scope: count for scope in SCOPES if (count := sum(each.scope == scope for each in memories))}
    return Dumped(
        target, format, len(memories), counts, bool(counts.keys() - {"team"}) and _git_sees(session, target)
    )


def _everything(session: Session, scopes: Sequence[str]) -> list[Memory]:
    where = Filter(scopes=tuple(choose("scope", scope, SCOPES) for scope in scopes))
    entries = session.view.all_entries(where, session.actor.rights.filter)
    memories = [Memory(entry.record, entry.scope) for entry in entries]
    return sorted(memories, key=lambda memory: (memory.created_at, memory.id))


def _git_sees(session: Session, path: Path) -> bool:
    from norn_tui.git.excluding import ignored

    try:
        return bool(
            (repository := session.project and session.project.repository) and not ignored(repository, [path])
        )
    except GitError:
        return True


def _written(memories: list[Memory], format: str) -> bytes:
    from norn_tui.formats.backup import WRITERS

    return WRITERS[choose("format", format, FORMATS)](memories)
