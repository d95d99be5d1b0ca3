"""The commands that hand over to another front. They live here so that no front imports another."""

import gc
import sys
from contextlib import suppress
from pathlib import Path

import click

from norn_tui.cli.common import Call, command
from norn_tui.core.errors import InputError, NornError
from norn_tui.features.admin import engine


@command()
def tui(call: Call) -> None:
    """Browse, search and edit memories (the default command)."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("The TUI needs a terminal.", "`norn --help` lists the commands for scripts.")
    from norn_tui.tui import run

    run(call.norn)


@command()
@click.option("--http", is_flag=True, help="Serve scripts over HTTP on 127.0.0.1, with a bearer token.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=6676, show_default=True, help="0 picks a free one."
)
def serve(call: Call, http: bool, port: int) -> None:
    """Serve memories to a coding agent over MCP, on stdin and stdout."""
    with suppress(NornError):  # The first tool call reports it. The model loads while the SDK does.
        call.norn.run(engine.stay)
    if http:
        from norn_tui.agents.http import serve_http

        def announce(url: str, token_file: Path) -> None:
            lines = [f"Serving MCP at {url}", f"The bearer token is in {token_file}"]
            call.show({"url": url, "tokenFile": token_file}, lines)

        serve_http(call.folder, port, announce)
    else:
        gc.disable()  # Loading the SDK makes many objects, and they all stay.
        from norn_tui.agents.stdio import serve_stdio

        gc.freeze()
        gc.enable()
        serve_stdio(call.folder)


@command()
@click.option("--client", metavar="NAME", help="Whose rights apply.  [default: told from the event]")
@click.option("--refresh-documents", is_flag=True, help="Import a document again when the agent edits it.")
@click.option("--allow", is_flag=True, help="Grant a request to call one of Norn's own tools.")
def hook(call: Call, **_: object) -> None:
    """Answer a coding agent's hook event on stdin. Always exits 0."""
    from norn_tui.agents.hook import run_hook

    run_hook(sys.argv[1:])
