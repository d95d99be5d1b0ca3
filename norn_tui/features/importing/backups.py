"""Writing the memories of all scopes to a file of the user's choice."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import orjson

from norn_tui.core import files, markdown, paths
from norn_tui.core.errors import GitError, InputError
from norn_tui.core.git.ignoring import ignored
from norn_tui.core.model.memory import SCOPES, Memory, Scope, choose
from norn_tui.core.model.memory_file import VERSION
from norn_tui.core.store import readable
from norn_tui.core.store.export import held_changes
from norn_tui.core.text import one_line, plural
from norn_tui.features.importing.formats.notes import EXPORT_MARK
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
    return sum(memory.scope != "team" for memory in _everything(session, scopes))


def dump_to(session: Session, path: Path, format: str = "", scopes: Sequence[str] = ()) -> Dumped:
    """Write `dump` to a file that only its owner can read. Its suffix gives the default format."""
    target = Path(path).expanduser().resolve()
    if ".norn" in (Path(path).parent.name.lower(), target.parent.name.lower()):
        raise InputError(f"{path} is in .norn/, which is shared with the team.", "Write it elsewhere.")
    if target.is_relative_to(paths.data_dir().resolve()):
        raise InputError(f"{path} is in Norn's own data folder.", "Write it elsewhere.")
    if not target.parent.is_dir() or (target.exists() and not target.is_file()):
        raise InputError(f"{path} cannot be written.", "Give a file's name in a folder that exists.")
    format = format or _BY_SUFFIX.get(target.suffix.lower(), "json")
    memories = _everything(session, scopes)
    data = _written(memories, format)
    with suppress(FileNotFoundError):
        target.chmod(0o600)
    files.replace(target, data, 0o600)
    counts = {scope: count for scope in SCOPES if (count := sum(each.scope == scope for each in memories))}
    repository = session.project.repository if session.project else None
    is_at_risk = bool(counts.keys() - {"team"})
    with suppress(GitError):
        is_at_risk = is_at_risk and repository is not None and not ignored(repository, [target])
    return Dumped(target, format, len(memories), counts, is_at_risk)


def _everything(session: Session, scopes: Sequence[str]) -> list[Memory]:
    """Return the memories of these scopes. A held one counts as private, or a restore would share it."""
    wanted = {choose("scope", scope, SCOPES) for scope in scopes or SCOPES}
    held = held_changes(session.stores, session.stores.own_changes())
    memories = []
    for entry in session.visible(session.view.entries(session.view.own_rows())):
        scope = "private" if entry.scope == "team" and (entry.origin or entry.id) in held else entry.scope
        if scope in wanted:
            memories.append(Memory(entry.record, scope))
    return sorted(memories, key=lambda memory: (memory.created_at, memory.id))


def _written(memories: list[Memory], format: str) -> bytes:
    format = choose("format", format, FORMATS)
    if format == "markdown":
        return "\n".join([*_page(memories), ""]).encode()
    records = [memory.record | {"scope": memory.scope} for memory in memories]
    if format == "jsonl":
        return b"".join(orjson.dumps(record) + b"\n" for record in records)
    whole = {"version": VERSION, "memories": records}
    return orjson.dumps(whole, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _page(memories: list[Memory]) -> Iterator[str]:
    """Yield the lines of a page with a list item for each memory, by scope and kind."""
    yield from (EXPORT_MARK, "", "# Memories", "", f"{plural(len(memories), 'memory')}, oldest first.")
    ordered = sorted(memories, key=lambda memory: (SCOPES.index(memory.scope), memory.kind))
    for scope, of_scope in groupby(ordered, key=lambda memory: memory.scope):
        yield f"\n## {scope.capitalize()}"
        for kind, of_kind in groupby(of_scope, key=lambda memory: memory.kind):
            yield f"\n### {markdown.inline(one_line(kind, 80).capitalize())}"
            for memory in of_kind:
                title = markdown.inline(f"{memory.short_id} {memory.record.get('title', '')}".strip())
                lines = ["", *markdown.block(memory.content), "", *readable.about(memory.record)]
                yield f"\n- **{title}**"
                yield from (f"  {line}" if line else "" for line in lines)
