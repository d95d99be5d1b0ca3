"""Commands about the code and its memories."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from norn_tui.cli import render
from norn_tui.cli.common import TEXT, Call, command
from norn_tui.core.text import printable
from norn_tui.features.symbols import symbols

if TYPE_CHECKING:
    from norn_tui.features.symbols.symbols import SymbolSearch, VerifyReport


@command()
@click.argument("name", type=TEXT)
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="Lines of each list.")
def symbol(call: Call, name: str, limit: int) -> None:
    """Show a symbol's definition, callers, callees and memories.

    NAME is Name, Class.method, PATH::Name or a file's path.
    """
    found = call.norn.run(symbols.symbol, name)
    call.show(found, _symbols(found, limit))


def _symbols(found: "SymbolSearch", limit: int) -> Iterator[str]:
    for report in found.symbols:
        yield render.styled(report.title, bold=True)
        yield from map(printable, report.details(limit))
        for memory in report.memories:
            yield from render.card(memory)
        for target, memory in report.nearby[:limit]:
            yield from render.card(memory, None, f"on {target}")
        yield ""
    if found.others:
        yield printable(found.remark(limit))


@command()
@click.argument("files", nargs=-1, type=TEXT)
@click.option("--since", metavar="REV", help="Check all that changed since the branch left REV.")
@click.option("--markdown", is_flag=True, help="Write a comment for a pull request: team memories only.")
@click.option("--strict", is_flag=True, help="Fail also if a memory's code has changed or gone.")
def verify(call: Call, files: tuple[str, ...], since: str | None, markdown: bool, strict: bool) -> None:
    """Report what a change broke, and the memories that it touches.

    The change is what is not yet committed, in FILES if they are given. Exits with 1 if it broke something.
    """
    report = call.norn.run(symbols.verify, files, since)
    call.show(report, map(printable, report.markdown()) if markdown else _verified(report))
    sys.exit(1 if report.problems or (strict and report.has_drift) else 0)


def _verified(report: "VerifyReport") -> Iterator[str]:
    yield report.summary
    yield from (render.styled(str(problem), "red") for problem in report.problems)
    for target, memory in report.touched:
        yield from render.card(memory, None, f"on {target}")
