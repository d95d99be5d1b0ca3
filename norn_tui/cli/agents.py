"""Commands that print what an agent is given: briefings, handoffs, work lists and reports on code."""

import sys
from collections.abc import Iterator

import click

from norn_tui.cli import render
from norn_tui.cli.common import TEXT, Call, command
from norn_tui.core.text import printable
from norn_tui.features.briefing import briefing, handoffs
from norn_tui.features.symbols import symbols
from norn_tui.features.symbols.symbols import SymbolSearch, VerifyReport


@command()
@click.argument("task", nargs=-1, type=TEXT)
@click.option("--file", "files", type=TEXT, multiple=True, metavar="PATH", help="A file in hand.")
@click.option("--budget", type=click.IntRange(1), help="At most this many tokens.")
def context(call: Call, task: tuple[str, ...], files: tuple[str, ...], budget: int | None) -> None:
    """Print what an agent is told as it starts on the TASK."""
    in_hand = [str(call.path(file).absolute()) if call.path(file).exists() else file for file in files]
    brief = call.norn.run(briefing.context, " ".join(task), in_hand, budget=budget)
    call.show(brief, [brief.text])


@command()
@click.argument("summary", nargs=-1, type=TEXT)
@click.option("--decided", type=TEXT, multiple=True, help="What was decided, and why.")
@click.option("--done", type=TEXT, multiple=True, help="What is finished.")
@click.option("--next", type=TEXT, multiple=True, help="What to do next.")
@click.option("--open", type=TEXT, multiple=True, help="What is still unclear.")
@click.option(
    "--scope", type=click.Choice(("team", "private"), False), help="Who gets it.  [default: private]"
)
@click.option("--branch", type=TEXT, help="Another branch than the current one.")
def handoff(
    call: Call, summary: tuple[str, ...], scope: str | None, branch: str | None, **parts: tuple[str, ...]
) -> None:
    """Record where the work on this branch stands; with no text, show the last record."""
    if summary or any(parts.values()):
        texts = {part: "; ".join(given) for part, given in parts.items()}
        memory = call.norn.run(handoffs.hand_off, texts | {"summary": " ".join(summary)}, scope, branch)
        call.show(memory, [*render.done(f"Handed off ({memory.scope})", [memory]), *render.waiting(memory)])
    else:
        found = call.norn.run(handoffs.open_handoffs, branch)
        lines = [line for handoff in found for line in render.card(handoff)]
        call.show(next(iter(found), None), lines or ["This branch has no handoff."])


@command()
@click.option("--budget", type=int, help="At most this many tokens.  [default: 7000]")
@click.option("--again", is_flag=True, help="Start over: also offer what earlier runs covered.")
@click.option(
    "--reviews",
    is_flag=False,
    flag_value="",
    metavar="[FILE]",
    help="Offer the new review comments of pull requests: through `gh`, or from a FILE that `gh api` wrote.",
)
def seed(call: Call, budget: int | None, again: bool, reviews: str | None) -> None:
    """Print what the repository knows, for an agent to save as memories."""
    from norn_tui.features.upkeep.seed import seed_reviews

    if reviews is None:
        result = call.norn.seed(budget=budget, again=again)
    else:
        result = call.norn.run(seed_reviews, call.path(reviews) if reviews else None, budget, again=again)
    call.show(result, [result.text])


@command()
@click.option("--budget", type=click.IntRange(1), help="At most this many tokens.  [default: 6000]")
def tidy(call: Call, budget: int | None) -> None:
    """Print the memories that are in doubt, for an agent to check."""
    work = call.norn.tidy(budget=budget)
    call.show(work, [work.text])


@command()
@click.argument("name", type=TEXT)
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="Lines of each list.")
def symbol(call: Call, name: str, limit: int) -> None:
    """Show a symbol's definition, callers, callees and memories.

    NAME is Name, Class.method, PATH::Name or a file's path.
    """
    found = call.norn.run(symbols.symbol, name)
    call.show(found, _symbols(found, limit))


def _symbols(found: SymbolSearch, limit: int) -> Iterator[str]:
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
    """Report the rules and memories that a change touches, and what it broke.

    The change is what is not yet committed, in FILES if they are given. Exits with 1 if it broke something.
    """
    report = call.norn.run(symbols.verify, files, since)
    call.show(report, map(printable, report.markdown()) if markdown else _verified(report))
    sys.exit(1 if report.problems or (strict and report.has_drift) else 0)


def _verified(report: VerifyReport) -> Iterator[str]:
    yield report.summary
    for rule in report.rules:
        yield from render.card(rule.memory, None, f"at {rule.places}")
    yield from (render.styled(str(problem), "red") for problem in report.problems)
    for target, memory in report.notes:
        yield from render.card(memory, None, f"on {target}")
