"""Commands that write a memory's text."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from norn_tui.cli import render
from norn_tui.cli.common import TEXT, Call, command, complete_id, options, tell, text_of
from norn_tui.core.errors import NornError
from norn_tui.core.model.record import KINDS
from norn_tui.features.memories.edit import editable
from norn_tui.features.memories.remember import Remembered

field_options = options(
    click.option("--title", type=TEXT, help="The point, in about 10 words."),
    click.option("--when", type=TEXT, help="The tasks, questions or symptoms for which to show it."),
    click.option(
        "--kind", type=click.Choice(KINDS, case_sensitive=False), metavar="KIND", help=f"{', '.join(KINDS)}."
    ),
    click.option(
        "--tags", "--tag", type=TEXT, multiple=True, metavar="A,B", help="Tags, with commas between."
    ),
    click.option("--project", type=TEXT, metavar="LABEL", help="A label, such as a package of a monorepo."),
    click.option(
        "--link", "links", type=TEXT, multiple=True, metavar="PATH[::SYMBOL]", help="The code it is about."
    ),
    click.option("--pin/--no-pin", "pinned", default=None, help="Put it in every briefing."),
    click.option("--rule/--no-rule", default=None, help="The team requires or forbids this."),
    click.option(
        "--trigger",
        "triggers",
        type=TEXT,
        multiple=True,
        help="Show it on adding this text; '$ TEXT': on a command.",
    ),
    click.option("--expires", metavar="WHEN", help="Leave recall then: 2027-06-30, 12h, 30d, 2w."),
    click.option("--confidence", metavar="0..1", help="How sure you are."),
    click.option(
        "--allow-secret", is_flag=True, help="Store it although it holds a secret, as a private memory."
    ),
)


def _fields(given: dict[str, Any]) -> dict[str, Any]:
    """Return the options as `Norn` takes them: None, not an empty tuple, leaves a field as it is."""
    return given | {
        "tags": ",".join(given["tags"]) if given["tags"] else None,
        "links": given["links"] or None,
        "triggers": given["triggers"] or None,
    }


@command(warns=True)
@click.argument("text", type=TEXT)
@click.option("--private", is_flag=True, help="Only for you, in this project.")
@click.option("--global", "everywhere", is_flag=True, help="Only for you, in every project.")
@click.option(
    "--replaces", metavar="ID", shell_complete=complete_id, help="The memory that this one corrects."
)
@field_options
def remember(
    call: Call, text: str, private: bool, everywhere: bool, replaces: str | None, **given: Any
) -> None:
    """Store a memory. Use - to read it from stdin."""
    if private and everywhere:
        raise click.UsageError("Give --private or --global, not both.")
    scope = ("private" if private else "global") if private or everywhere else None
    result = call.norn.remember(text_of(text), scope=scope, replaces=replaces, **_fields(given))
    call.show(result, _remembered(result))
    for notice in result.notices:
        tell(notice)


def _remembered(result: Remembered) -> Iterator[str]:
    memory = result.memory
    verb = "Remembered" if result.outcome == "created" else "Already remembered"
    place = f"{memory.scope} of {result.project}" if result.project else memory.scope
    yield render.brief(f"{verb} ({place})", memory.id, memory.content)
    yield from render.waiting(memory)
    if result.replaced:
        yield render.brief("  replaces", result.replaced.id, result.replaced.content)
    for near, relation, reason in result.related:
        if relation == "conflict":
            yield render.brief(f"  conflicts ({reason}) with", near.id, near.content, "yellow")
            yield render.styled(
                f"  If the new one is right: norn settle {memory.short_id} {near.short_id}", dim=True
            )
        else:
            yield render.brief("  similar to", near.id, near.content)
    if any(near.relation == "similar" for near in result.related):
        yield render.styled(f"  If it corrects one: norn edit {memory.short_id} --replaces ID", dim=True)


@command()
@click.argument("memory_id", metavar="ID", shell_complete=complete_id)
@click.option("--content", type=TEXT, help="The new text; - reads stdin.")
@click.option("--replaces", metavar="ID", shell_complete=complete_id, help="A memory that this one corrects.")
@field_options
def edit(call: Call, memory_id: str, content: str | None, replaces: str | None, **given: Any) -> None:
    """Change a memory; with no option, in $EDITOR. An empty value clears a field."""
    fields, based_on = _fields(given), None
    sets_a_field = any(value is not None for key, value in fields.items() if key != "allow_secret")
    if content is None and not replaces and not sets_a_field:
        based_on = call.norn.show(call.norn.run(editable, memory_id))
        content = click.edit(based_on.content, extension=".md") if sys.stdin.isatty() else None
    try:
        memory = call.norn.edit(
            memory_id, content and text_of(content), replaces=replaces or (), based_on=based_on, **fields
        )
    except NornError:
        if based_on and content:
            tell(f"Your text was not stored:\n{content}")
        raise
    call.show([memory], [*render.done("Edited", [memory]), *render.waiting(memory)])
    for notice in memory.notices:
        tell(notice)
