"""Results as lines for a terminal. All of users' text passes through `printable` here."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import click

from norn_tui.core.model.difference import Difference, field_change, in_words
from norn_tui.core.model.memory import Memory
from norn_tui.core.model.record import Record
from norn_tui.core.search.results import OnProgress
from norn_tui.core.text import in_columns, one_line, printable
from norn_tui.wording import word_for

_ACTION_COLOURS = {"added": "green", "restored": "green", "edited": "yellow", "proposed": "yellow"}
_PHASES = {"downloading": "Downloading the model", "indexing": "Indexing"}
_ID_AND_GAPS = 14  # Columns.
_SHORTEST_TEXT = 30


def styled(text: str, colour: str | None = None, *, dim: bool = False, bold: bool = False) -> str:
    if os.environ.get("NO_COLOR"):
        return printable(text)
    return click.style(printable(text), fg=colour, dim=dim or None, bold=bold or None)


def heading(memory: Memory, *remarks: str) -> str:
    """Return a memory's id, its details and its flags, followed by the `remarks`, as one line."""
    tags = " ".join(f"#{tag}" for tag in memory.tags)
    scope = f"{memory.scope} of {memory.origin}" if memory.origin else memory.scope
    about = (memory.kind, scope, memory.age, memory.agent or memory.author, memory.project, tags)
    warnings = " ".join(filter(None, (*memory.marks, *memory.flags, *remarks)))
    details = styled(one_line(" · ".join(filter(None, about)), 300), dim=True)
    return _with_warnings(f"{styled(memory.short_id, 'cyan')}  {details}", warnings)


def card(memory: Memory, text: str | None = None, *remarks: str) -> Iterator[str]:
    """Yield a memory in full: its heading, its title and its content, or `text` in place of that."""
    yield heading(memory, *remarks)
    if _title_adds_something(memory.record):
        yield f"  {styled(memory.record['title'], bold=True)}"
    yield from indented(memory.content if text is None else text)
    yield from (styled(f"  Trigger: {trigger}", dim=True) for trigger in memory.triggers)
    if memory.dispute:
        yield styled(f"  Disputed by {memory.dispute}", "yellow")


def indented(text: str, prefix: str = "  ") -> Iterator[str]:
    return (prefix + line for line in printable(text).split("\n"))


def row(memory: Memory) -> str:
    """Return a memory as one line that fits the terminal."""
    about = f"{one_line(memory.kind, 12):12} {memory.origin or memory.scope:7} {memory.age:>4}"
    flags = " ".join(flag for flag in (*memory.marks, *memory.flags) if flag not in ("pinned", "unused"))
    text = _fitted(memory.title if "title" in memory.record else memory.content, len(about) + len(flags))
    short_id = styled(f"{memory.short_id:8}", "cyan")
    return _with_warnings(f"{short_id}  {styled(about, dim=True)}  {text}", flags)


def brief(label: str, memory_id: str, content: str, colour: str | None = None) -> str:
    """Return a label, an id and as much of a text as fits, as one line."""
    return f"{styled(label, colour)} {styled(memory_id[:8], 'cyan')}  {_fitted(content, len(label))}"


def summary(record: Record) -> str:
    """Return a record's text after its title, so that a line that is cut short still makes its point."""
    is_titled = _title_adds_something(record) and "imported" not in record
    return f"{record['title']} · {record['content']}" if is_titled else str(record["content"])


def _title_adds_something(record: Record) -> bool:
    return "title" in record and record["title"] != record["content"].rstrip(".")


def done(verb: str, memories: Iterable[Memory]) -> Iterator[str]:
    """Yield a line for each memory that says what was done to it."""
    return (brief(verb, memory.id, memory.content) for memory in memories)


def waiting(memory: Memory) -> Iterator[str]:
    """Say why a memory waits, if it does, and what follows."""
    if memory.risks:
        yield styled(f"  It waits as unconfirmed: {'; '.join(map(str, memory.risks))}", "yellow")
        yield styled(f"  No agent gets it until the user runs `norn confirm {memory.short_id}`.", dim=True)


def change(difference: Difference, mark: str = "") -> str:
    """Return a change as one line, with `mark` in front."""
    colour = _ACTION_COLOURS.get(difference.action, "red")
    label = f"{mark} {difference.action:9}" if mark else f"{difference.action:9}"
    return brief(label, difference.id, placed(difference.origin, summary(difference.record)), colour)


def placed(origin: str, text: str) -> str:
    return f"({origin}) {text}" if origin else text


def change_in_full(difference: Difference) -> Iterator[str]:
    colour = _ACTION_COLOURS.get(difference.action, "red")
    pin = ", which was pinned" if difference.takes_pin else ""
    place = printable(f" in {difference.origin}") if difference.origin else ""
    yield f"{styled(difference.action, colour)} {styled(difference.id[:8], 'cyan')}{place}{pin}"
    fields = difference.fields
    if old_and_new := fields.pop("content", None):
        old, new = old_and_new
        yield from (styled(line, "red") for line in indented(old, "  - "))
        yield from (styled(line, "green") for line in indented(new, "  + "))
    else:
        yield from indented(difference.record["content"])
    for key in () if difference.action == "edited" else ("rule", "triggers"):
        if key in difference.record:
            yield styled(f"  {key}: {in_words(difference.record[key])}", dim=True)
    for key, (old, new) in fields.items():
        yield styled(f"  {one_line(word_for(key), 40)}: {' → '.join(field_change(key, old, new))}", dim=True)
    yield from (styled(f"  Risky: {risk}", "yellow") for risk in difference.risks)


@contextmanager
def progress_bar() -> Iterator["OnProgress | None"]:
    """Show a bar on stderr for each slow phase, if that is a terminal."""
    bars: dict[str, Any] = {}
    with ExitStack() as current:

        def report(phase: str, count: int, total: int) -> None:
            if phase in _PHASES and total:
                if phase not in bars:
                    current.close()
                    bar = click.progressbar(length=total, label=_PHASES[phase], file=sys.stderr)
                    bars[phase] = current.enter_context(bar)
                bars[phase].length = total
                bars[phase].update(count - bars[phase].pos)

        yield report if sys.stderr.isatty() else None


def _with_warnings(line: str, warnings: str) -> str:
    return f"{line}  {styled(warnings, 'yellow')}" if warnings else line


def _fitted(text: str, taken: int) -> str:
    """Cut a text to what is left of a line that has an id and `taken` other characters."""
    return in_columns(text, max(_width() - taken - _ID_AND_GAPS, _SHORTEST_TEXT))


@cache  # A list asks for each of its lines.
def _width() -> int:
    return shutil.get_terminal_size((160, 24)).columns
