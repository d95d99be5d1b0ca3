"""The command that searches past chats."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from norn_tui import clock
from norn_tui.cli import render
from norn_tui.cli.common import TEXT, Call, command

if TYPE_CHECKING:
    from norn_tui.chats.index import Turn


@command()
@click.argument("query", nargs=-1, type=TEXT)
@click.option("--on/--off", default=None, help="Allow it for this project; or stop, and delete the index.")
@click.option(
    "--limit", type=click.IntRange(1, 1000), default=10, show_default=True, help="At most this many."
)
@click.option("--save", metavar="ID", help="Store a turn as a private memory.")
@click.option("--dismiss", metavar="ID", help="Take a request to remember out of the review.")
def chats(call: Call, query: tuple[str, ...], on: bool | None, limit: int, save: str, dismiss: str) -> None:
    """Search this project's past chats with coding agents. Off until --on."""
    if on is not None:
        call.norn.set_chats(on=on)
    if save:
        saved = call.norn.save_chat(save)
        call.show(saved, render.done("Remembered (private)", [saved.memory]))
    elif dismiss:
        turn = call.norn.dismiss_chat(dismiss)
        call.show(turn, [render.brief("Dismissed", turn.id, turn.text)])
    elif query or on is None:
        turns = call.norn.chats(" ".join(query), limit=limit)
        call.show(turns, [line for turn in turns for line in _card(turn)] or ["No chat matches."])
    else:
        call.show({"on": on}, [f"Past chats are {'on' if on else 'off'} for this project."])


def _card(turn: "Turn") -> Iterator[str]:
    about = render.styled(f"{turn.role} · {turn.client} · {clock.age(turn.at)}", dim=True)
    yield f"{render.styled(turn.id[:8], 'cyan')}  {about}"
    yield from render.indented(turn.text)
