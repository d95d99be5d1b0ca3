"""Commands that change memories."""

import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import click

from norn_tui.cli import render
from norn_tui.cli.common import SCOPE, TEXT, Call, command, complete_id, ids_argument, tell
from norn_tui.core.errors import InputError, NornError
from norn_tui.core.model.record import KINDS, MAX_CONTENT
from norn_tui.core.text import decode, plural
from norn_tui.features.admin.purge import purge
from norn_tui.features.memories.edit import keep_both, keep_one
from norn_tui.features.review import review

if TYPE_CHECKING:
    from norn_tui.features.memories.remember import Remembered

_MOST_BYTES = 4 * MAX_CONTENT + 4  # Four for each character at most, and a byte order mark.
_FIELDS = (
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
    click.option("--expires", metavar="WHEN", help="Leave recall then: 2027-06-30, 12h, 30d, 2w."),
    click.option("--confidence", metavar="0..1", help="How sure you are."),
    click.option(
        "--allow-secret", is_flag=True, help="Store it although it holds a secret, as a private memory."
    ),
)


def field_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_FIELDS):
        function = option(function)
    return function


def _fields(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options as `Norn` takes them: None, not an empty tuple, leaves a field as it is."""
    return options | {
        "tags": ",".join(options["tags"]) if options["tags"] else None,
        "links": options["links"] or None,
    }


def _text(argument: str) -> str:
    """Return the argument or, if it is "-", what stdin holds."""
    if argument != "-":
        return argument
    data = sys.stdin.buffer.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise InputError(
            f"The input is over the limit of {MAX_CONTENT:,} characters.", "Split it into several."
        )
    return decode(data, "The input")


@command(warns=True)
@click.argument("text", type=TEXT)
@click.option("--private", is_flag=True, help="Only for you, in this project.")
@click.option("--global", "everywhere", is_flag=True, help="Only for you, in every project.")
@click.option(
    "--replaces", metavar="ID", shell_complete=complete_id, help="The memory that this one corrects."
)
@field_options
def remember(
    call: Call, text: str, private: bool, everywhere: bool, replaces: str | None, **options: Any
) -> None:
    """Store a memory. Use - to read it from stdin."""
    if private and everywhere:
        raise click.UsageError("Give --private or --global, not both.")
    scope = None
    if private:
        scope = "private"
    elif everywhere:
        scope = "global"
    result = call.norn.remember(_text(text), scope=scope, replaces=replaces, **_fields(options))
    call.show(result, _remembered(result))
    for notice in result.notices:
        tell(notice)


def _remembered(result: "Remembered") -> Iterator[str]:
    memory = result.memory
    verb = "Remembered" if result.outcome == "created" else "Already remembered"
    yield render.brief(f"{verb} ({memory.scope})", memory.id, memory.content)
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
def edit(call: Call, memory_id: str, content: str | None, replaces: str | None, **options: Any) -> None:
    """Change a memory; with no option, in $EDITOR. An empty value clears a field."""
    fields, based_on = _fields(options), None
    sets_a_field = any(value is not None for key, value in fields.items() if key != "allow_secret")
    if content is None and not replaces and not sets_a_field:
        based_on = call.norn.show(memory_id)
        content = click.edit(based_on.content, extension=".md") if sys.stdin.isatty() else None
    try:
        memory = call.norn.edit(
            memory_id, content and _text(content), replaces=replaces or (), based_on=based_on, **fields
        )
    except NornError:
        if based_on and content:
            tell(f"Your text was not stored:\n{content}")
        raise
    call.show([memory], [*render.done("Edited", [memory]), *render.waiting(memory)])
    for notice in memory.notices:
        tell(notice)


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
    for notice in dict.fromkeys(notice for each in purged for notice in each.memory.notices):
        tell(notice)
    for each in purged:
        if each.in_git_history:
            tell(f"Git history still holds {each.memory.short_id}. If it is a secret, revoke it.")
        if each.in_git_leftovers:
            tell(f"Git still holds a stray copy of {each.memory.short_id}. `git gc --prune=now` erases it.")
        for worktree in each.in_worktrees:
            tell(f"It is still staged or in the file in {worktree}. Purge it there, and `git add .norn`.")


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
    from norn_tui.features.sharing.export import still_in_files

    memories = call.norn.move(ids, scope)
    call.show(memories, render.done(f"Moved to {scope}", memories))
    for root in call.norn.run(still_in_files, [memory.id for memory in memories]) if scope != "team" else ():
        tell(f"memory.json in {root} still has the text, until you run `norn export` there.")


@command()
@ids_argument()
def confirm(call: Call, ids: tuple[str, ...]) -> None:
    """Say yes in Review: a memory is right as it stands."""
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
        kept = [call.norn.run(keep_one, keep, [other], content and _text(content), {})]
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
