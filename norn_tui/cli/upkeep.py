"""Commands that hand an agent work on the memory: filling it, and checking it."""

import click

from norn_tui.cli.common import Call, command


@command()
@click.option("--budget", type=int, help="At most this many tokens.  [default: 7000]")
@click.option("--again", is_flag=True, help="Start over: also offer what earlier runs covered.")
def seed(call: Call, budget: int | None, again: bool) -> None:
    """Print what the repository knows, for an agent to save as memories."""
    result = call.norn.seed(budget=budget, again=again)
    call.show(result, [result.text])


@command()
@click.option("--budget", type=click.IntRange(1), help="At most this many tokens.  [default: 6000]")
def tidy(call: Call, budget: int | None) -> None:
    """Print the memories that are in doubt, for an agent to check."""
    work = call.norn.tidy(budget=budget)
    call.show(work, [work.text])
