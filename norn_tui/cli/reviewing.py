"""Commands that show what needs review, and decide on memories."""

from collections.abc import Iterator

import click

from norn_tui.cli import render
from norn_tui.cli.common import (
    MOST_LISTED,
    SCOPE,
    TEXT,
    Call,
    command,
    complete_id,
    ids_argument,
    tell,
    text_of,
)
from norn_tui.core.text import one_line, plural, printable
from norn_tui.features.admin.purge import purge
from norn_tui.features.memories.edit import keep_both, keep_one
from norn_tui.features.memories.trust import trust_merged
from norn_tui.features.review import review
from norn_tui.features.review.rows import ReviewItem
from norn_tui.features.review.status import Status
from norn_tui.features.review.topics import TOPICS
from norn_tui.features.sharing.export import still_in_files
from norn_tui.wording import after_purge, after_trusting, word_for


@command()
def status(call: Call) -> None:
    """Show what is unshared, uncommitted or in need of review."""
    result = call.norn.status()
    call.show(result, _status(result))


def _status(result: Status) -> Iterator[str]:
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
        yield from _section(f"Needs review: {word_for(topic)}", TOPICS[topic].commands, items)
    if not (result.unshared or result.uncommitted or result.unpushed or result.review):
        yield "Nothing to export or review."


def _unshared(result: Status) -> Iterator[str]:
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


def _review_items(items: list[ReviewItem]) -> Iterator[str]:
    """Yield each item's lines. Single memories that follow each other share the line with their reason."""
    above = None
    for item in items:
        memories = item.memories[:MOST_LISTED]
        lines = [
            render.brief(" ", each.id, render.placed(each.origin, render.summary(each.record)))
            for each in memories
        ]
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
@ids_argument()
@click.option("--purge", is_flag=True, help="Erase from every local file, for good.")
def forget(call: Call, ids: tuple[str, ...], purge: bool) -> None:
    """Move memories to the trash, which keeps them for 30 days."""
    if purge:
        _purge(call, ids)
        return
    memories = call.norn.forget(*ids)
    way_back = "norn restore ID" if call.norn.actor.agent else "norn undo"
    advice = render.styled(f"`{way_back}` takes that back.", dim=True)
    call.show(memories, [*render.done("Forgot", memories), advice])


def _purge(call: Call, ids: tuple[str, ...]) -> None:
    purged = call.norn.run(purge, ids)
    call.show(purged, (f"Purged {each.memory.short_id} from this machine's Norn files." for each in purged))
    for warning in after_purge(purged):
        tell(warning)


@command()
@ids_argument()
@click.option("--version", metavar="REF", help="A version from `norn log ID`, such as v2 or a commit.")
def restore(call: Call, ids: tuple[str, ...], version: str | None) -> None:
    """Bring back forgotten memories, or an earlier version."""
    memories = call.norn.restore(*ids, version=version)
    call.show(memories, render.done("Restored", memories))


@command()
@ids_argument()
@click.argument("scope", type=SCOPE)
def move(call: Call, ids: tuple[str, ...], scope: str) -> None:
    """Move memories to another scope."""
    memories = call.norn.move(ids, scope)
    call.show(memories, render.done(f"Moved to {scope}", memories))
    for root in call.norn.run(still_in_files, [memory.id for memory in memories]) if scope != "team" else ():
        tell(f"memory.json in {root} still has the text, until you run `norn export` there.")


@command()
@ids_argument(required=False)
@click.option("--merged/--no-merged", default=None, help="Trust what the remote's default branch holds.")
def confirm(call: Call, ids: tuple[str, ...], merged: bool | None) -> None:
    """Say yes in Review: a memory is right as it stands."""
    if bool(ids) == (merged is not None):
        raise click.UsageError("Give either ids or --merged.")
    if merged is not None:
        branch = call.norn.run(trust_merged, is_on=merged)
        call.show({"trusted": branch}, [printable(after_trusting(branch))])
        return
    memories = call.norn.confirm(*ids)
    call.show(memories, render.done("Confirmed", memories) if memories else ["Confirmed."])


@command()
@click.argument("keep", shell_complete=complete_id)
@click.argument("other", shell_complete=complete_id)
@click.option("--both", is_flag=True, help="Keep both: they do not conflict.")
@click.option("--content", type=TEXT, help="Give KEEP this merged text.")
def settle(call: Call, keep: str, other: str, both: bool, content: str | None) -> None:
    """Settle a conflict or a duplicate: KEEP replaces OTHER."""
    if both and content is not None:
        raise click.UsageError("Give --both or --content, not both.")
    if both:
        kept = call.norn.run(keep_both, keep, other)
    else:
        kept = [call.norn.run(keep_one, keep, [other], content and text_of(content), {})]
    call.show(kept, render.done("Kept", kept))


@command()
@ids_argument()
def drop(call: Call, ids: tuple[str, ...]) -> None:
    """Say no in Review: take a change back, or forget a doubtful memory."""
    dropped = call.norn.run(review.drop, ids)
    call.show(
        dropped,
        [f"Dropped {', '.join(ids)}. `norn undo` takes that back." if dropped else "Nothing was dropped."],
    )


@command()
def undo(call: Call) -> None:
    """Take back your last change. Repeat it to go further back."""
    steps = call.norn.undo()
    result = {"action": steps[0].action, "ids": [step.id for step in steps]}
    texts = (render.brief(" ", step.id, (step.before or step.after or {})["content"]) for step in steps[:10])
    call.show(result, [f"Undid the {steps[0].action} of {plural(len(steps), 'memory')}:", *texts])
