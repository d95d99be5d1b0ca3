"""Memories on their way out: JSON and JSONL that restore every field, and Markdown for reading."""

from collections.abc import Callable, Iterator
from itertools import groupby

import orjson

from norn_tui import clock, markdown
from norn_tui.model.memory import SCOPES, Memory
from norn_tui.model.memory_file import VERSION
from norn_tui.model.record import Record
from norn_tui.text import one_line, plural

MARKDOWN_MARK = "<!-- Exported by Norn for reading. A JSON or JSONL export can be imported again. -->"


def _json(memories: list[Memory]) -> bytes:
    whole = {"version": VERSION, "memories": [_with_scope(memory) for memory in memories]}
    return orjson.dumps(whole, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _jsonl(memories: list[Memory]) -> bytes:
    return b"".join(orjson.dumps(_with_scope(memory)) + b"\n" for memory in memories)


def _with_scope(memory: Memory) -> Record:
    return memory.record | {"scope": memory.scope}


def _markdown(memories: list[Memory]) -> bytes:
    parts = [MARKDOWN_MARK, "# Memories", f"{plural(len(memories), 'memory')}, oldest first."]
    ordered = sorted(memories, key=lambda memory: (SCOPES.index(memory.scope), memory.kind))
    for scope, of_scope in groupby(ordered, key=lambda memory: memory.scope):
        parts.append(f"## {scope.capitalize()}")
        for kind, of_kind in groupby(of_scope, key=lambda memory: memory.kind):
            parts.append(f"### {markdown.inline(one_line(kind, 80).capitalize())}")
            parts += ("\n".join(_item(memory)) for memory in of_kind)
    return ("\n\n".join(parts) + "\n").encode()


def _item(memory: Memory) -> Iterator[str]:
    """Yield a memory as a list item."""
    title = [f"**{markdown.inline(memory.title)}**", ""] if "title" in memory.record else []
    details = markdown.inline(one_line(" · ".join(filter(None, _details(memory))), 2000))
    first, *rest = [*title, *markdown.block(memory.content), "", f"*{details}*"]
    yield f"- {first}"
    yield from (f"  {line}" if line else "" for line in rest)


def _details(memory: Memory) -> Iterator[str]:
    yield memory.short_id
    yield "" if memory.updated_at == clock.UNDATED else memory.updated_at[:10]
    yield from (memory.agent or memory.author, memory.project, ", ".join(memory.tags), *memory.links)
    if memory.pinned:
        yield "pinned"
    if memory.expires_at:
        yield "expired" if memory.expires_at <= clock.now() else f"expires {memory.expires_at[:10]}"


WRITERS: dict[str, Callable[[list[Memory]], bytes]] = {"json": _json, "jsonl": _jsonl, "markdown": _markdown}
