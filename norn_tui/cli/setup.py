"""Setting Norn up in a project, and taking it out again."""

import shlex
import sys
from collections.abc import Iterator

import click

from norn_tui.cli import render
from norn_tui.cli.common import Call, command
from norn_tui.cli.connecting import setup_lines
from norn_tui.core.errors import NornError
from norn_tui.core.text import plural, printable
from norn_tui.features.admin.connect import Uninstalled, connect
from norn_tui.features.admin.setup import Initialized
from norn_tui.features.importing import importing
from norn_tui.features.memories import reading
from norn_tui.features.memories.trust import may_offer_merged, trust_merged
from norn_tui.features.review.status import model_advice
from norn_tui.wording import after_trusting

_SEED = "To fill it from this repository's history and guides, tell your agent: run `norn seed`."
_MOST_LISTED = 8
_MANY = 100  # More than a person wants without having seen them.
_MERGED = (
    "A risky memory waits until you confirm it. With `norn confirm --merged` you trust what the remote's "
    "default branch holds, as you do its AGENTS.md."
)
_KEPT = {
    "team": "The team's memories, readable without Norn",
    "journal": "This project's private and unshared ones",
    "data": "Global memories, other projects' and the model",
    "cache": "Indexes, which are safe to delete",
    "settings": "Your settings",
}


@command()
@click.option(
    "--hooks/--no-hooks", default=None, help="Only add or remove a pre-commit hook that exports and stages."
)
@click.option("--yes", "-y", is_flag=True, help="Also connect the clients and import the rules, unasked.")
def init(call: Call, hooks: bool | None, yes: bool) -> None:
    """Set Norn up in this folder: a new project, or your clone of one.

    On a terminal it goes on to connect your coding clients and import your rule files, and asks first.
    """
    if yes and call.as_json:
        raise click.UsageError("--yes cannot be combined with --json.")
    result = call.norn.init(hooks=hooks)
    lines = [printable(line) for line in result.done or [f"{result.root} is set up already."]]
    if yes or (call.can_ask() and hooks is None):
        click.echo("\n".join(lines))
        _walk_through(call, result, asks=not yes)
    else:
        call.show(result, [*lines, *map(printable, _advice(call, result))])


def _advice(call: Call, result: Initialized) -> Iterator[str]:
    if result.created:
        yield '\nNext: commit .norn/, then `norn connect --hooks` your agent or `norn remember "…"`.'
        yield _SEED
    if call.norn.run(may_offer_merged) and result.done:
        yield _MERGED
    if documents := [path.relative_to(result.root).as_posix() for path in call.norn.run(importing.documents)]:
        yield f"These could become memories: norn import {shlex.join(documents)}"
    yield from call.norn.run(model_advice)


def _walk_through(call: Call, result: Initialized, *, asks: bool) -> None:
    """Offer each further step. One that fails says why, and the next goes on."""
    # In a clone, what was not imported was left out by the team.
    is_first = not call.norn.run(reading.counts, "scope").get("team")
    for step in (_connect, _import, _trust) if is_first else (_connect, _trust):
        try:
            step(call, result, asks)
        except NornError as error:
            click.echo(printable(str(error)))
    with render.progress_bar() as progress:
        indexed = call.norn.index(progress)
    said = [*indexed.done, f"Norn is ready, with {plural(indexed.memories, 'memory')}.", indexed.remark]
    said += call.norn.run(model_advice)
    if is_first:
        said += [_SEED, "Then `norn` shows what it saved, for you to review and share."]
    if result.created:
        said.append("Commit the new files, and a teammate only needs `norn init` in their clone.")
    click.echo("\n" + printable("\n".join(filter(None, said))))


def _connect(call: Call, result: Initialized, asks: bool) -> None:
    click.echo()
    for found in connect(call.norn.session(), dry_run=True):
        # Planned anew, as an earlier client may have brought what they share.
        (planned,) = connect(call.norn.session(), [found.client], hooks=True, dry_run=True)
        changing = [step.path for step in planned.steps if step.outcome in ("added", "updated")]
        if not changing:
            click.echo(f"{planned.client} is connected.")
            continue
        names = ", ".join(map(call.short_path, dict.fromkeys(changing)))
        if not asks or click.confirm(f"Connect {planned.client}? It changes {names}", default=True):
            (done,) = connect(call.norn.session(), [planned.client], hooks=True)
            click.echo("\n".join(setup_lines(done, call.short_path)))


def _trust(call: Call, _: Initialized, asks: bool) -> None:
    if call.norn.run(may_offer_merged):
        click.echo(f"\n{_MERGED}")
        if asks:  # Trust is never given unasked, not even with --yes.
            is_on = click.confirm("Trust it?", default=False)
            click.echo(printable(after_trusting(call.norn.run(trust_merged, is_on=is_on))))


def _import(call: Call, result: Initialized, asks: bool) -> None:
    counts = {each.name: len(each.memories) for each in call.norn.run(importing.preview) if each.ticked}
    if not (total := sum(counts.values())):
        return
    click.echo("\nThese hold rules or decisions. They stay the source; Norn finds the part that fits a task.")
    largest = sorted(filter(counts.get, counts), key=lambda name: -counts[name])
    for name in largest[:_MOST_LISTED]:
        click.echo(f"  {counts[name]:5,}  {printable(name)}")
    if rest := largest[_MOST_LISTED:]:
        click.echo(f"  {sum(counts[name] for name in rest):5,}  in {plural(len(rest), 'more file')}")
    if asks and not click.confirm(f"Import {plural(total, 'memory')}?", default=total <= _MANY):
        click.echo("To choose among them, run `norn` and press I.")
    else:
        click.echo(
            f"{call.norn.run(importing.import_files, [result.root]).summary} `norn undo` takes this back."
        )


@command()
@click.option("--user", is_flag=True, help="Also disconnect the clients in your own settings.")
def uninstall(call: Call, user: bool) -> None:
    """Take Norn out of this repository's git settings, hooks and clients. The memories stay."""
    result = call.norn.uninstall(user=user)
    call.show(result, _uninstalled(call, result))
    sys.exit(any(step.outcome == "failed" for setup in result.clients for step in setup.steps))


def _uninstalled(call: Call, result: Uninstalled) -> Iterator[str]:
    yield from map(printable, result.done)
    yield from (line for setup in result.clients for line in setup_lines(setup, call.short_path))
    if not (result.done or result.clients):
        yield "Norn had nothing in this repository's git settings, hooks or clients."
    if names := ", ".join(result.for_every_project):
        yield f"Still connected for every project: {names}. `norn uninstall --user` takes that out too."
    yield render.styled("\nKept", bold=True)
    yield from (printable(f"  {_KEPT[what]}: {path}") for what, path in result.kept.items())
    yield "`norn export --out FILE.json` saves all memories in one file, and `norn init` sets Norn up again."
