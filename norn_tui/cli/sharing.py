"""Commands on the file that git carries: its changes and history, checking it and merging it."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from norn_tui.cli import render
from norn_tui.cli.common import Call, command, complete_id
from norn_tui.core import clock
from norn_tui.core.text import one_line, printable

if TYPE_CHECKING:
    from norn_tui.features.sharing.history import Version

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
    from norn_tui.cli.comment import comment

    differences = call.norn.diff(revisions)
    in_words = (line for each in differences for line in render.change_in_full(each))
    lines = comment(differences) if style == "markdown" else in_words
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


def _log(versions: "list[Version]", *, in_full: bool) -> Iterator[str]:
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
    from norn_tui.features.sharing.check import check_files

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
    from norn_tui.features.sharing.merge_driver import merge_files

    merge_files(*map(call.path, (base, ours, theirs)))
    call.show({"merged": ours}, [])
