"""`norn import`: taking in documents, other tools' stores and backups, and building the index."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from norn_tui.cli import render
from norn_tui.cli.common import MOST_LISTED, SCOPE, Call, command, tell_what_waits
from norn_tui.core.text import plural, printable
from norn_tui.features.importing.importing import import_files

if TYPE_CHECKING:
    from norn_tui.features.admin.setup import Indexed
    from norn_tui.features.importing.importing import Imported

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
    lines = [*_imported(result), *_indexed(indexed)]
    if result.kept_from_team:
        lines.append("Personal notes stay private. To share them all, undo and import with `--scope team`.")
    if result.changes and not call.norn.actor.agent:
        lines.append("`norn undo` takes this back.")
    call.show(result.to_json() | indexed._asdict(), lines)
    tell_what_waits(call, [change.record["id"] for change in result.changes])


def _index(call: Call) -> "Indexed":
    with render.progress_bar() as progress:
        return call.norn.index(progress)


def _indexed(result: "Indexed") -> Iterator[str]:
    summary = f"Indexed {plural(result.memories, 'memory')}; embedded {plural(result.embedded, 'text')}."
    return map(printable, filter(None, [*result.done, summary, result.remark]))


def _imported(result: "Imported") -> Iterator[str]:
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
