"""Commands about coding agents: connecting them, their rights, and their past chats."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, cast

import click

from norn_tui.cli import render
from norn_tui.cli.common import TEXT, Call, command, options
from norn_tui.core import clock
from norn_tui.core.clients.table import CLIENTS
from norn_tui.core.text import printable
from norn_tui.features import access
from norn_tui.features.admin.connect import ClientSetup, connect, disconnect
from norn_tui.features.chats import chats
from norn_tui.features.chats.index import Turn

_COLOURS = {"added": "green", "updated": "yellow", "removed": "yellow", "failed": "red"}
_shared = options(
    click.argument("clients", metavar="[CLIENT]...", nargs=-1, type=click.Choice(CLIENTS, False)),
    click.option("--user", is_flag=True, help="In your own settings, for every project."),
    click.option("--dry-run", is_flag=True, help="List the changes, and make none."),
)


@command("connect")
@_shared
@click.option("--hooks", is_flag=True, help="Also bring memories to the agent without its asking.")
@click.option(
    "--refresh-documents", is_flag=True, help="Hooks that also import a document again when it is edited."
)
@click.option(
    "--allow/--no-allow",
    default=True,
    help="Whether it may call Norn's tools without asking.  [default: allow]",
)
def connect_command(call: Call, clients: tuple[str, ...], **flags: bool) -> None:
    """Connect coding agents to Norn; by default, all that are installed.

    CLIENT is claude-code, claude-desktop, cursor, windsurf, devin, vscode, copilot, gemini, codex,
    antigravity, opencode or zed.
    """
    _report(call, connect(call.norn.session(), clients, **flags), flags["dry_run"])


@command("disconnect")
@_shared
def disconnect_command(call: Call, clients: tuple[str, ...], **flags: bool) -> None:
    """Take out of clients' settings what `norn connect` put in."""
    _report(call, disconnect(call.norn.session(), clients, **flags), flags["dry_run"])


def _report(call: Call, setups: list[ClientSetup], dry_run: bool) -> None:
    lines = [line for setup in setups for line in setup_lines(setup)] or ["Nothing is connected here."]
    if dry_run:
        lines.append("A dry run: nothing was changed.")
    call.show({"dryRun": dry_run, "clients": setups}, lines)
    sys.exit(any(step.outcome == "failed" for setup in setups for step in setup.steps))


def setup_lines(setup: ClientSetup, spelled: Callable[[Path], str] = str) -> Iterator[str]:
    yield render.styled(setup.client, bold=True)
    for step in setup.steps:
        outcome = render.styled(f"{step.outcome:9}", _COLOURS.get(step.outcome))
        yield f"  {outcome} {step.part:7}  {printable(spelled(step.path))}"
        if step.note:
            yield from render.indented(step.note, "    ")
    yield from (render.styled(f"  {note}", dim=True) for note in setup.notes)


@command("access")
@click.argument("client", required=False, type=TEXT)
@click.option("--scopes", "--scope", multiple=True, metavar="A,B", help="Only these scopes, or all.")
@click.option("--kinds", "--kind", multiple=True, metavar="A,B", help="Only these kinds, or all.")
@click.option("--tags", "--tag", type=TEXT, multiple=True, metavar="A,B", help="Only these tags, or all.")
@click.option("--write/--read-only", default=None, help="Whether it may change memories.")
@click.option("--reset", is_flag=True, help="Give it the default rights again.")
@click.option("--grant", metavar="ID", help="Grant a request for wider rights.")
@click.option("--deny", metavar="ID", help="Deny one.")
def access_command(
    call: Call, client: str | None, write: bool | None, reset: bool, grant: str, deny: str, **lists: Any
) -> None:
    """Show or set what each client may see and do.

    The CLIENT `default` stands for all that have no rights of their own. Rights guard the MCP tools and
    the hooks, not against an agent that has a shell.
    """
    limits: dict[str, Any] = {key: ",".join(given) for key, given in lists.items() if given}
    is_change = bool(limits) or write is not None
    if (is_change or reset) and not client:
        raise click.UsageError("Name a CLIENT, or `default` for all that have no rights of their own.")
    if grant:
        call.norn.run(access.answer, grant, grant=True)
    if deny:
        call.norn.run(access.answer, deny, grant=False)
    if client and reset:
        call.norn.run(access.reset, client)
    if client and is_change:
        call.norn.run(access.set_limits, client, cast(access.Limits, limits | {"write": write}))
    rights, requests = call.norn.run(access.listed, client), call.norn.run(access.requests)
    lines = [printable(f"{name:15} {each}") for name, each in rights.items()]
    if client and is_change and (name := call.norn.run(access.unknown_client, client)):
        caution = f"This applies only to a client that calls itself {name}. Norn knows"
        lines.append(render.styled(f"{caution} {', '.join(CLIENTS)} and http.", "yellow"))
    for request in requests:
        lines.append(render.styled(str(request), "yellow"))
        lines.append(render.styled(f"  norn access --grant {request.id}, or --deny", dim=True))
    call.show({"rights": rights, "requests": requests}, lines)


@command("chats")
@click.argument("query", nargs=-1, type=TEXT)
@click.option("--on/--off", default=None, help="Allow it for this project; or stop, and delete the index.")
@click.option(
    "--limit", type=click.IntRange(1, 1000), default=10, show_default=True, help="At most this many."
)
@click.option("--save", metavar="ID", help="Store a turn as a private memory.")
@click.option("--dismiss", metavar="ID", help="Take a request to remember out of the review.")
def chats_command(
    call: Call, query: tuple[str, ...], on: bool | None, limit: int, save: str, dismiss: str
) -> None:
    """Search this project's past chats with coding agents. Off until --on."""
    if on is not None:
        call.norn.run(chats.switch, on=on)
    if save:
        saved = call.norn.run(chats.save, save)
        call.show(saved, render.done("Remembered (private)", [saved.memory]))
    elif dismiss:
        turn = call.norn.run(chats.dismiss, dismiss)
        call.show(turn, [render.brief("Dismissed", turn.id, turn.text)])
    elif query or on is None:
        turns = call.norn.run(chats.search, " ".join(query), limit)
        call.show(turns, [line for turn in turns for line in _card(turn)] or ["No chat matches."])
    else:
        call.show({"on": on}, [f"Past chats are {'on' if on else 'off'} for this project."])


def _card(turn: Turn) -> Iterator[str]:
    about = render.styled(f"{turn.role} · {turn.client} · {clock.age(turn.at)}", dim=True)
    yield f"{render.styled(turn.id[:8], 'cyan')}  {about}"
    yield from render.indented(turn.text)
