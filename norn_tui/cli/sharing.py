"""Commands on the file that git carries: its changes and history, checking it and merging it."""

import sys
from collections import Counter
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

import click

from norn_tui.cli import render
from norn_tui.cli.common import Call, command, complete_id
from norn_tui.core import clock, markdown
from norn_tui.core.model.difference import Difference, field_change
from norn_tui.core.store import readable
from norn_tui.core.text import one_line, plural, printable
from norn_tui.features.sharing.check import check_files
from norn_tui.features.sharing.history import Version
from norn_tui.features.sharing.merge_driver import merge_files

_RISKY_WAITS = (
    "A risky memory is unconfirmed for each user, and kept from their agents, until they confirm it."
)


@command()
@click.argument("revisions", metavar="[REV[..REV]]", default="HEAD")
@click.option(
    "--format", "style", type=click.Choice(["text", "markdown"], case_sensitive=False), default="text"
)
def diff(call: Call, revisions: str, style: str) -> None:
    """Say in words how the team memories changed since REV (default HEAD)."""
    differences = call.norn.diff(revisions)
    in_words = (line for each in differences for line in render.change_in_full(each))
    lines = _comment(differences) if style == "markdown" else in_words
    call.show(differences, lines if differences else ["No team memory changed."])


@command()
@click.argument("memory_id", metavar="[ID]", required=False, shell_complete=complete_id)
@click.option(
    "--limit", type=click.IntRange(1), help="At most this many changes.  [default: 50, or all of one ID]"
)
def log(call: Call, memory_id: str | None, limit: int | None) -> None:
    """Show who changed memories, when and in which commit."""
    versions = call.norn.log(memory_id, limit=limit)
    lines = _log(versions, in_full=memory_id is not None)
    call.show(
        versions, lines if versions else ["No change is committed yet. `norn status` lists the others."]
    )


def _log(versions: list[Version], *, in_full: bool) -> Iterator[str]:
    shown = None
    for version in versions:
        if version.ref != shown:
            about = f"{version.at[:16].replace('T', ' ')} UTC ({clock.age(version.at)}) · {version.who}"
            ref, summary = render.styled(version.ref, "yellow"), one_line(version.summary, 80)
            yield f"{ref}  {render.styled(about, dim=True)}  {summary}"
        shown = version.ref
        lines = render.change_in_full(version.difference) if in_full else [render.change(version.difference)]
        yield from (f"  {line}" for line in lines)


@command()
@click.argument("files", nargs=-1)
def check(call: Call, files: tuple[str, ...]) -> None:
    """Fail if memory.json is broken, badly merged or holds a secret; list risky text. For CI."""
    problems, risky = check_files([call.path(file) for file in files], call.folder)
    note = [_RISKY_WAITS] if risky else []
    lines = [*(problems or ["memory.json is sound."]), *risky, *note]
    call.show({"ok": not problems, "problems": problems, "risky": risky}, map(printable, lines))
    sys.exit(1 if problems else 0)


@command("merge-driver")
@click.argument("base", type=Path)
@click.argument("ours", type=Path)
@click.argument("theirs", type=Path)
def merge_driver(call: Call, base: Path, ours: Path, theirs: Path) -> None:
    """Merge three versions of memory.json into OURS. Git calls this."""
    merge_files(*map(call.path, (base, ours, theirs)))
    call.show({"merged": ours}, [])


_MOST_CHARACTERS = 60_000  # GitHub refuses a comment of more than 65,536.
# What could mislead an agent comes first, and what is plainly new last.
_ORDER = ("edited", "forgotten", "removed", "restored", "proposed", "added")


def _comment(differences: list[Difference]) -> Iterator[str]:
    """Yield the changes as Markdown, for a pull request's comment."""
    counts = Counter(each.action for each in differences)
    summary = ", ".join(f"{counts[action]:,} {action}" for action in reversed(_ORDER) if counts[action])
    yield f"### Team memory: {summary}"
    room, left_out = _MOST_CHARACTERS, 0
    for difference in sorted(differences, key=lambda each: (not each.risks, _ORDER.index(each.action))):
        if len(text := "\n".join(_change(difference))) <= room:
            room -= len(text) + 2
            yield f"\n{text}"
        else:
            left_out += 1
    if left_out:
        yield f"\n**Left out for length:** {plural(left_out, 'change')}. `norn diff` shows all."


def _change(difference: Difference) -> Iterator[str]:
    record, fields = difference.record, difference.fields
    title = markdown.inline(record.get("title", ""))
    yield f"#### {difference.action.capitalize()} {markdown.code(difference.id[:8])} {title}".rstrip()
    if difference.origin:
        yield f"\nIn {markdown.code(difference.origin)}."
    for risk in difference.risks:
        yield f"\n**Risky: {markdown.inline(str(risk))}**"
    if difference.takes_pin:
        yield "\n**It was pinned,** and so in every briefing."
    if "unconfirmed" in record and not difference.risks:
        yield "\n**Unconfirmed:** no person has confirmed it."
    yield ""
    old, _ = fields.pop("content", ("", ""))
    is_gone = difference.action in ("forgotten", "removed")
    if is_gone:
        yield from _texts(record["content"], "")
    else:
        yield from _texts(old, record["content"])
        yield from ["", *readable.about(record)]
    if fields:
        yield ""
    for key, values in fields.items():
        yield f"- **{markdown.inline(key)}:** {markdown.inline(' → '.join(field_change(key, *values)))}"


def _texts(old: str, new: str) -> list[str]:
    """Return prose as a quotation, with the old text struck out; and a text with a layout as a diff."""
    if markdown.has_layout(old) or markdown.has_layout(new):
        # The first three lines are the two file names and the header of the one hunk.
        _, _, _, *lines = unified_diff(_lines(old), _lines(new), n=len(old), lineterm="")
        return markdown.fenced([f"{line[0]} {line[1:]}" for line in lines], "diff")
    struck = [f"~~{markdown.inline(old)}~~"] if old else []
    gap = [""] if old and new else []
    return [f"> {line}".rstrip() for line in (*struck, *gap, *(markdown.block(new) if new else ()))]


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []
