"""`norn export`: sharing changes through memory.json, and writing backups."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from norn_tui.cli import render
from norn_tui.cli.common import MOST_LISTED, SCOPE, Call, command, ids_argument, tell, tell_what_waits
from norn_tui.core.model.memory import Memory
from norn_tui.core.text import plural, printable
from norn_tui.features.importing import backups
from norn_tui.features.importing.backups import dump_to

if TYPE_CHECKING:
    from norn_tui.core.model.difference import Difference


@command(warns=True)
@ids_argument(required=False)
@click.option(
    "--format",
    type=click.Choice(["json", "jsonl", "markdown"], case_sensitive=False),
    help="Write all memories in this format instead. JSON and JSONL are backups.",
)
@click.option("--out", type=click.Path(), metavar="FILE", help="Where to write them. Default: stdout.")
@click.option("--scope", "scopes", type=SCOPE, multiple=True, help="Write only this scope's memories.")
@click.option("--for-commit", is_flag=True, hidden=True)
def export(
    call: Call,
    ids: tuple[str, ...],
    format: str | None,
    out: str | None,
    scopes: tuple[str, ...],
    for_commit: bool,
) -> None:
    """Write unshared changes, or only these IDS, to .norn/memory.json."""
    if format or out:
        if ids:
            raise click.UsageError("IDS cannot be combined with --format or --out.")
        _dump(call, format or "", out or "-", scopes)
    elif scopes:
        raise click.UsageError("--scope needs --format or --out.")
    else:
        _share(call, ids, for_commit=for_commit)


def _share(call: Call, ids: tuple[str, ...], *, for_commit: bool) -> None:
    """Export to memory.json, and name what is left out. A person at a terminal is asked about risky texts."""
    from norn_tui.features.sharing.export import export_for_commit, not_exported

    if for_commit:
        written = call.norn.run(export_for_commit)
    else:
        waiting = call.norn.waiting_to_share(*ids) if call.can_ask() else []
        confirmed = [memory for memory in waiting if _ask_to_confirm(memory)]
        declined = [memory.id for memory in waiting if memory not in confirmed]
        written = call.norn.export(*ids, shown=confirmed, without=declined)
    left = call.norn.run(not_exported)
    if not for_commit:
        lines = _exported(written) if written or not left else ()
        call.show({"exported": len(written), "changes": written, "leftOut": left}, lines)
    elif written:
        tell(f"Norn added {plural(len(written), 'memory change')} to this commit.")
    for each in left[:MOST_LISTED]:
        tell(str(each))
    if left:
        tell(f"{plural(len(left), 'change')} left out. `norn export ID` takes one; `norn drop ID` drops it.")
    tell_what_waits(call, [change.id for change in written])


def _ask_to_confirm(memory: Memory) -> bool:
    """Show a risky memory whole, and ask whether to confirm it."""
    lines = list(render.card(memory))
    for risk in memory.risks:
        if risk.field not in ("content", "title"):  # The card has those two.
            lines += render.indented(f"{risk.field}: {risk.text}")
        lines.append(render.styled(f"  Risky: {risk}", "yellow"))
    click.echo("\n".join(lines))
    return click.confirm("Confirm it, so that your agents get it, and export it?")


def _exported(written: "list[Difference]") -> Iterator[str]:
    yield from map(render.change, written[:MOST_LISTED])
    if written:
        yield f"Wrote {plural(len(written), 'change')} to .norn/memory.json. Commit .norn/ to share them."
    else:
        yield "Nothing is unshared."


def _dump(call: Call, format: str, out: str, scopes: tuple[str, ...]) -> None:
    from norn_tui.features.importing.backups import count_personal

    if out == "-":
        if call.as_json and format not in ("", "json"):
            raise click.UsageError(f"With --json, --format {format} needs --out.")
        data = call.norn.run(backups.dump, format or "json", scopes)
        click.echo(printable(data.decode()) if sys.stdout.isatty() else data, nl=False)
        if not sys.stdout.isatty() and (personal := call.norn.run(count_personal, scopes)):
            tell(f"This holds {plural(personal, 'private or global memory')}. Do not commit it.")
        return
    result = call.norn.run(dump_to, call.path(out), format, scopes)
    where = ", ".join(f"{count:,} {scope}" for scope, count in result.scopes.items()) or "none"
    call.show(result, [printable(f"Wrote {plural(result.exported, 'memory')} ({where}) to {out}.")])
    if result.could_be_committed:
        tell(f"{out} holds memories that are not the team's, and git does not ignore it. Do not commit it.")
