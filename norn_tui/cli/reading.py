"""Commands that read memories."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from norn_tui.cli import render
from norn_tui.cli.common import TEXT, Call, command, complete_id, options, tell
from norn_tui.core import clock
from norn_tui.core.errors import NotFoundError
from norn_tui.core.model.difference import in_words
from norn_tui.core.model.memory import FLAGS, SCOPES, Filter, Memory, matching, resolve
from norn_tui.core.model.record import split_list
from norn_tui.core.text import plural
from norn_tui.features.memories import reading, related
from norn_tui.wording import word_for

if TYPE_CHECKING:
    from norn_tui.features.recall.recall import Recalled

_FILTERS = (
    ("--kind", "kinds", "Only this kind."),
    ("--tag", "tags", "Only with this tag."),
    ("--scope", "scopes", f"Only this scope: {', '.join(SCOPES)}."),
    ("--project", "projects", "Only with this label."),
    ("--file", "files", "Linked to this file; recall favours those."),
    ("--by", "authors", "Only by this author or agent."),
    ("--flag", "flags", f"Only with this flag: pinned, rule, {', '.join(FLAGS)}."),
)
# `show` has these in its heading and text, or leaves them out as bookkeeping.
_NOT_LISTED = ("id", "title", "content", "kind", "tags", "textHistory", "was", "order", "unconfirmed")


filter_options = options(
    click.option(
        "--since",
        default="",
        metavar="WHEN",
        help="Only if written or changed since: 2027-01-31, yesterday, 3d.",
    ),
    *(click.option(name, field, type=TEXT, multiple=True, help=text) for name, field, text in _FILTERS),
)


def _filter(given: dict[str, Any]) -> Filter:
    lists: dict[str, Any] = {
        key: tuple(split_list(",".join(given[key]))) for key in ("kinds", "tags", "scopes", "flags")
    }
    return Filter(**given | lists)


@command()
@click.argument("query", nargs=-1, required=True, type=TEXT)
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="At most this many.")
@click.option("--budget", type=click.IntRange(1), help="At most this many tokens.  [default: 1500]")
@filter_options
@click.option("--why", is_flag=True, help="Explain each score.")
@click.option("--deep", is_flag=True, help="Rerank with a cross-encoder: slower, and downloads a model.")
def recall(
    call: Call, query: tuple[str, ...], limit: int, budget: int | None, why: bool, deep: bool, **filters: Any
) -> None:
    """Find memories by meaning and by keyword."""
    words, where = " ".join(query), _filter(filters)
    with render.progress_bar() as bar:
        found = call.norn.recall(words, where, limit=limit, budget=budget, deep=deep, wait=600, progress=bar)
    call.show(found.to_json(why=why), _matches(found, why))


def _matches(found: "Recalled", why: bool) -> Iterator[str]:
    if found.verdict:
        yield found.verdict
    for match in found.results:
        yield from render.card(match.memory, match.text, *match.remarks)
        if why:
            parts = ", ".join(f"{name} {part:.3f}" for name, part in match.why.items())
            yield render.styled(f"  score {match.score:.2f}: {parts}", dim=True)
    if found.omitted:
        yield render.styled(f"{found.omitted} more left out; raise --budget to see them.", dim=True)
    if remark := found.remark:
        yield render.styled(remark, dim=True)


@command("list", warns=True)
@click.option("--limit", type=click.IntRange(1), help="At most this many.")
@click.option(
    "--sort", default="updated", help="updated (the default), created, oldest, kind, text or unused."
)
@filter_options
def list_memories(call: Call, limit: int | None, sort: str, **filters: Any) -> None:
    """List memories, newest first."""
    memories = call.norn.list(_filter(filters), sort=sort, limit=limit)
    call.show(memories, map(render.row, memories))
    if not memories and not call.as_json:
        tell("No memories match." if any(filters.values()) else 'No memories yet. Add one: norn remember "…"')


@command(warns=True)
@click.argument("memory_id", metavar="ID", shell_complete=complete_id)
def show(call: Call, memory_id: str) -> None:
    """Show one memory in full."""
    try:
        memory = call.norn.show(memory_id)
    except NotFoundError:
        proposals = {item.subject: item.memories[0] for item in call.norn.review("proposed")}
        if not matching(memory_id, proposals):
            raise
        memory = proposals[resolve(memory_id, proposals)]
        call.show(memory, [*render.card(memory), *render.waiting(memory), "", "Proposed in MEMORY.md."])
    else:
        call.show(memory, _details(call, memory))


def _details(call: Call, memory: Memory) -> Iterator[str]:
    yield from render.card(memory)
    yield from render.waiting(memory)
    yield ""
    fields = {"id": memory.id} | {
        key: field for key, field in memory.record.items() if key not in _NOT_LISTED
    }
    if memory.moved:
        fields["links"] = "; ".join(memory.places)
    fields["recalled"] = plural(call.norn.run(reading.usage, memory.id).recalls, "time")
    for key, field in fields.items():
        yield f"{render.styled(f'{in_words(word_for(key)):11}', dim=True)} {in_words(field)}"
    for relation, other in call.norn.run(related.relations, memory.id):
        yield render.brief(f"{relation:11}", other.id, other.content, "yellow")


@command()
def trash(call: Call) -> None:
    """List what was forgotten or replaced in the last 30 days."""
    from norn_tui.features.review.restore import trashed

    items = call.norn.run(trashed)
    listed = [
        Memory(item.record, item.scope).to_json() | {"trashedAt": item.at, "reason": item.reason}
        for item in items
    ]
    lines = (
        render.brief(f"{item.reason:9} {clock.age(item.at):>4}", item.record["id"], item.record["content"])
        for item in items
    )
    call.show(listed, lines if items else ["The trash is empty."])
