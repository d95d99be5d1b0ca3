"""Commands that bring someone up to date."""

import click

from norn_tui.cli import render
from norn_tui.cli.common import TEXT, Call, command
from norn_tui.features.briefing import briefing, handoffs


@command()
@click.argument("task", nargs=-1, type=TEXT)
@click.option("--file", "files", type=TEXT, multiple=True, metavar="PATH", help="A file in hand.")
@click.option("--budget", type=click.IntRange(1), help="At most this many tokens.  [default: 2250]")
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
