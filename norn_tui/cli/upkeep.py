"""Commands that list work: what waits for a person, and what an agent can fill in or check."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from norn_tui.cli import render
from norn_tui.cli.common import MOST_LISTED, Call, command
from norn_tui.core.text import one_line

if TYPE_CHECKING:
    from norn_tui.features.review.rows import ReviewItem
    from norn_tui.features.review.status import Status


@command()
def status(call: Call) -> None:
    """Show what is unshared, uncommitted or in need of review."""
    result = call.norn.status()
    call.show(result, _status(result))


def _status(result: "Status") -> Iterator[str]:
    from norn_tui.features.review.topics import TOPICS

    counts = ", ".join(f"{count:,} {scope}" for scope, count in result.memories.items()) or "no memories yet"
    place = result.project or "No project here"
    if result.project and result.branch:
        place += f" on {result.branch}"
    yield f"{render.styled(place, bold=True)}: {counts}"
    yield from (render.styled(notice, "yellow") for notice in result.notices)
    yield from _unshared(result)
    lines = [render.change(each) for each in result.on_another_branch]
    yield from _section("On another branch", "norn export, on that branch", lines)
    yield from _section(
        "Exported, not committed", "git commit", [render.change(each) for each in result.uncommitted]
    )
    yield from _section(
        "Committed, not pushed", "git push", [render.change(each) for each in result.unpushed]
    )
    for topic in dict.fromkeys(item.topic for item in result.review):
        items = list(_review_items([item for item in result.review if item.topic == topic]))
        yield from _section(f"Needs review: {topic}", TOPICS[topic].commands, items)
    if not (result.unshared or result.uncommitted or result.unpushed or result.review):
        yield "Nothing to export or review."


def _unshared(result: "Status") -> Iterator[str]:
    """List the unshared changes; those that still wait for a person come first, and are marked."""
    waiting, left = set(result.unreviewed), {each.id for each in result.left_out}
    changes = sorted(
        (each for each in result.unshared if each.id not in left), key=lambda each: each.id not in waiting
    )
    no_mark = " " if waiting else ""  # Keeps the lines aligned.
    lines = [render.change(each, "?" if each.id in waiting else no_mark) for each in changes]
    yield from _section("Unshared", "norn export", lines)
    if count := sum(each.id in waiting for each in changes):
        advice = "`norn export` takes those too; to choose, run `norn` and press 2."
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
@click.option("--budget", type=int, help="At most this many tokens.  [default: 7000]")
@click.option("--again", is_flag=True, help="Start over: also offer what earlier runs covered.")
def seed(call: Call, budget: int | None, again: bool) -> None:
    """Print what the repository knows, for an agent to save as memories."""
    result = call.norn.seed(budget=budget, again=again)
    call.show(result, [result.text])


@command()
@click.option("--budget", type=click.IntRange(1), help="At most this many tokens.  [default: 6000]")
def tidy(call: Call, budget: int | None) -> None:
    """Print the memories that are in doubt, for an agent to check."""
    work = call.norn.tidy(budget=budget)
    call.show(work, [work.text])
