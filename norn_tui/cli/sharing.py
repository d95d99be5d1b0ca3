"""Commands around git: seeing what has changed and what is not shared yet, checking and merging."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from norn_tui import clock
from norn_tui.cli import render
from norn_tui.cli.common import MOST_LISTED, Call, command, complete_id
from norn_tui.text import one_line, printable

if TYPE_CHECKING:
    from norn_tui.operations.history import Version
    from norn_tui.operations.review import ReviewItem
    from norn_tui.operations.status import Status

_RISKY_WAITS = (
    "A risky memory is unconfirmed for each user, and kept from their agents, until they confirm it."
)
_NEXT_STEPS = {
    "conflict": "norn settle KEEP OTHER [--both]",
    "restatement": "norn settle KEEP OTHER [--both]",
    "outdated": "norn import FILE, or norn import . for all",
    "offered": "norn restore ID, or norn drop ID",
    "disputed": "norn edit ID or norn forget ID; norn confirm ID if it is right",
    "overruled": "norn confirm ID to agree, or norn restore ID",
    "access": "norn access, then --grant ID or --deny ID",
    "chat": "norn chats --save ID, or --dismiss ID",
}


@command()
def status(call: Call) -> None:
    """Show what is unshared, uncommitted or in need of review."""
    result = call.norn.status()
    call.show(result, _status(result))


def _status(result: "Status") -> Iterator[str]:
    counts = ", ".join(f"{count:,} {scope}" for scope, count in result.memories.items()) or "no memories yet"
    place = result.project or "No project here"
    if result.project and result.branch:
        place += f" on {result.branch}"
    yield f"{render.styled(place, bold=True)}: {counts}"
    yield from (render.styled(notice, "yellow") for notice in result.notices)
    yield from _unshared(result)
    yield from _section(
        "Exported, not committed", "git commit", [render.change(each) for each in result.uncommitted]
    )
    yield from _section(
        "Committed, not pushed", "git push", [render.change(each) for each in result.unpushed]
    )
    for topic in dict.fromkeys(item.topic for item in result.review):
        items = list(_review_items([item for item in result.review if item.topic == topic]))
        yield from _section(
            f"To review: {topic}", _NEXT_STEPS.get(topic, "norn confirm ID, or norn forget ID"), items
        )
    if not (result.unshared or result.uncommitted or result.unpushed or result.review):
        yield "Nothing to share or review."


def _unshared(result: "Status") -> Iterator[str]:
    """List the unshared changes; those that still wait for a person come first, and are marked."""
    waiting = set(result.unreviewed)
    changes = sorted(result.unshared, key=lambda each: each.id not in waiting)
    no_mark = " " if waiting else ""  # Keeps the lines aligned.
    lines = [render.change(each, "?" if each.id in waiting else no_mark) for each in changes]
    yield from _section("Unshared", "norn export", lines)
    if count := sum(each.id in waiting for each in changes):
        advice = "`norn export` shares those too; to choose, run `norn` and press 2."
        yield render.styled(f"  ? {count:,} not reviewed yet. {advice}", "yellow")


def _review_items(items: "list[ReviewItem]") -> Iterator[str]:
    """Yield each item's lines. Single memories that follow each other share the line with their reason."""
    above = None
    for item in items:
        memories = item.memories[:MOST_LISTED]
        lines = [render.brief(" ", each.id, render.summary(each.record)) for each in memories]
        if item.reason != above or len(lines) != 1:
            lines.insert(0, render.styled(one_line(item.reason, 200), "yellow"))
        yield "\n  ".join(lines)
        above = item.reason


def _section(title: str, next_step: str, lines: list[str]) -> Iterator[str]:
    if lines:
        heading = render.styled(f"{title} ({len(lines):,})", bold=True)
        yield f"\n{heading}  {render.styled(next_step, dim=True)}"
        yield from (f"  {line}" for line in lines[:MOST_LISTED])
    if len(lines) > MOST_LISTED:
        yield render.styled(f"  and {len(lines) - MOST_LISTED:,} more", dim=True)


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
    call.show(versions, _log(versions, in_full=memory_id is not None) if versions else ["No changes yet."])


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
    from norn_tui.operations import check as checking

    paths = [call.path(file) for file in files] or [checking.project_file(call.folder)]
    results = [checking.check(path) for path in dict.fromkeys(map(checking.memory_file_of, paths))]
    problems = [problem for result in results for problem in result.problems]
    risky = [line for result in results for line in result.risky]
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
    from norn_tui.operations.merge_driver import merge_files

    merge_files(*map(call.path, (base, ours, theirs)))
    call.show({"merged": ours}, [])
