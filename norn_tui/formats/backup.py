"""Memories on their way out: JSON and JSONL that restore every field, and Markdown for reading."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby

import orjson

from norn_tui import clock
from norn_tui.model.memory import SCOPES, Memory
from norn_tui.model.memory_file import VERSION
from norn_tui.model.record import Record
from norn_tui.text import one_line, plural, printable

MARKDOWN_MARK = "<!-- Exported by Norn for reading. A JSON or JSONL export can be imported again. -->"
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$#]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)])")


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
            parts.append(f"### {_escaped(one_line(kind, 80).capitalize())}")
            parts += ("\n".join(_item(memory)) for memory in of_kind)
    return ("\n\n".join(parts) + "\n").encode()


def _item(memory: Memory) -> Iterator[str]:
    """Yield a memory as a list item.

    Users' text stays text: one line is escaped, and several are fenced, which keeps their layout.
    """
    content = printable(memory.content)
    if "\n" in content:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
        yield f"- {fence}text"
        yield from (f"  {line}" if line else "" for line in (*content.split("\n"), fence))
    else:
        yield "- " + _BLOCK_START.sub(r"\1\\\2", _escaped(content)) + "\\"
    yield f"  *{_escaped(one_line(' · '.join(filter(None, _details(memory))), 2000))}*"


def _details(memory: Memory) -> Iterator[str]:
    yield memory.short_id
    yield "" if memory.updated_at == clock.UNDATED else memory.updated_at[:10]
    yield from (memory.agent or memory.author, memory.project, ", ".join(memory.tags), *memory.links)
    if memory.pinned:
        yield "pinned"
    if memory.expires_at:
        yield "expired" if memory.expires_at <= clock.now() else f"expires {memory.expires_at[:10]}"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


WRITERS: dict[str, Callable[[list[Memory]], bytes]] = {"json": _json, "jsonl": _jsonl, "markdown": _markdown}
