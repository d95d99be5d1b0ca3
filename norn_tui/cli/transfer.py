"""`norn export` and `norn import`: memory.json, backups, documents and other tools' stores."""

import sys
from collections import Counter
from collections.abc import Iterator

import click

from norn_tui.cli import render
from norn_tui.cli.common import MOST_LISTED, SCOPE, Call, command, ids_argument, tell
from norn_tui.core.model.difference import Difference
from norn_tui.core.model.memory import Filter, Memory
from norn_tui.core.text import plural, printable
from norn_tui.features.admin.setup import Indexed
from norn_tui.features.importing import backups
from norn_tui.features.importing.importing import Imported, import_files
from norn_tui.features.memories.owners import everywhere
from norn_tui.features.review.status import model_advice
from norn_tui.features.sharing.export import export_for_commit, not_exported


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
    if for_commit:
        written = call.norn.run(everywhere, export_for_commit)
    else:
        waiting = call.norn.waiting_to_share(*ids) if call.can_ask() else []
        confirmed = [memory for memory in waiting if _ask_to_confirm(memory)]
        declined = [memory.id for memory in waiting if memory not in confirmed]
        written = call.norn.export(*ids, shown=confirmed, without=declined)
    left = call.norn.run(everywhere, not_exported, is_automatic=for_commit)
    if not for_commit:
        lines = _exported(written) if written or not left else ()
        call.show({"exported": len(written), "changes": written, "leftOut": left}, lines)
    elif written:
        tell(f"Norn added {plural(len(written), 'memory change')} to this commit.")
    for each in left[:MOST_LISTED]:
        tell(str(each))
    if left:
        tell(f"{plural(len(left), 'change')} left out. `norn export ID` takes one; `norn drop ID` drops it.")
    _tell_what_waits(call, [change.id for change in written])


def _ask_to_confirm(memory: Memory) -> bool:
    """Show a risky memory whole, and ask whether to confirm it."""
    lines = list(render.card(memory))
    for risk in memory.risks:
        if risk.field not in ("content", "title"):  # The card has those two.
            lines += render.indented(f"{risk.field}: {risk.text}")
        lines.append(render.styled(f"  Risky: {risk}", "yellow"))
    click.echo("\n".join(lines))
    return click.confirm("Confirm it, so that your agents get it, and export it?")


def _exported(written: list[Difference]) -> Iterator[str]:
    yield from map(render.change, written[:MOST_LISTED])
    if written:
        place = "each project's .norn/" if any(each.origin for each in written) else ".norn/"
        yield f"Wrote {plural(len(written), 'change')} to {place}memory.json. Commit {place} to share them."
    else:
        yield "Nothing is unshared."


def _dump(call: Call, format: str, out: str, scopes: tuple[str, ...]) -> None:
    if out == "-":
        if call.as_json and format not in ("", "json"):
            raise click.UsageError(f"With --json, --format {format} needs --out.")
        data = call.norn.run(backups.dump, format or "json", scopes)
        click.echo(printable(data.decode()) if sys.stdout.isatty() else data, nl=False)
        if not sys.stdout.isatty() and (personal := call.norn.run(backups.count_personal, scopes)):
            tell(f"This holds {plural(personal, 'private or global memory')}. Do not commit it.")
        return
    result = call.norn.run(backups.dump_to, call.path(out), format, scopes)
    where = ", ".join(f"{count:,} {scope}" for scope, count in result.scopes.items()) or "none"
    call.show(result, [printable(f"Wrote {plural(result.exported, 'memory')} ({where}) to {out}.")])
    if result.could_be_committed:
        tell(f"{out} holds memories that are not the team's, and git does not ignore it. Do not commit it.")


_COLOURS = {"created": "green", "updated": "yellow", "retired": "red"}


@command("import", warns=True)
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--scope", type=SCOPE, help="Put all new memories in this scope, personal ones too.")
@click.option("--allow-secret", is_flag=True, help="Keep notes that hold a secret, but never for the team.")
def import_memories(
    call: Call, paths: tuple[str, ...], dry_run: bool, scope: str | None, allow_secret: bool
) -> None:
    """Import other tools' memories, documents or a backup from PATHS.

    Without PATHS, make this clone ready: register the merge driver and build the index.
    """
    if not paths:
        if dry_run or scope or allow_secret:
            raise click.UsageError("--dry-run, --scope and --allow-secret need PATHS.")
        indexed = _index(call)
        call.show(indexed, _indexed(indexed))
        return
    files = [call.path(path) for path in paths]
    result = call.norn.run(import_files, files, dry_run=dry_run, scope=scope, allow_secret=allow_secret)
    if dry_run:
        call.show(result.to_json() | {"embedded": 0}, _imported(result))
        return
    indexed = _index(call)
    lines = [*_imported(result), *_indexed(indexed), *call.norn.run(model_advice)]
    if result.kept_from_team:
        lines.append("Personal notes stay private. To share them all, undo and import with `--scope team`.")
    if result.changes and not call.norn.actor.agent:
        lines.append("`norn undo` takes this back.")
    call.show(result.to_json() | indexed._asdict(), lines)
    _tell_what_waits(call, [change.record["id"] for change in result.changes])


def _index(call: Call) -> Indexed:
    with render.progress_bar() as progress:
        return call.norn.index(progress)


def _indexed(result: Indexed) -> Iterator[str]:
    summary = f"Indexed {plural(result.memories, 'memory')}; embedded {plural(result.embedded, 'text')}."
    return map(printable, filter(None, [*result.done, summary, result.remark]))


def _imported(result: Imported) -> Iterator[str]:
    for format, count in Counter(result.formats.values()).items():
        yield f"Read {plural(count, 'file')} as {format}."
    listed = result.changes if result.dry_run else result.changes[:MOST_LISTED]
    for change in listed:
        label = f"{change.action} {change.scope:7}"
        yield render.brief(label, change.record["id"], change.record["content"], _COLOURS[change.action])
    if more := len(result.changes) - len(listed):
        yield f"… and {more:,} more"
    for file, line, reason in result.skipped:
        place = f"{file}, line {line}" if line else file
        yield f"{render.styled('skipped', 'yellow')} {printable(f'{place}: {reason}')}"
    yield result.summary


def _tell_what_waits(call: Call, ids: list[str]) -> None:
    """Say how many of these memories are unconfirmed, if any is."""
    if not ids:
        return
    unconfirmed = {memory.id for memory in call.norn.list(Filter(flags=("unconfirmed",)))}
    if waiting := unconfirmed.intersection(ids):
        tell(f"Unconfirmed, and so kept from agents: {plural(len(waiting), 'memory')}. See `norn status`.")
