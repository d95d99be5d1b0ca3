"""Commands about the installation and its state."""

import sys
from collections.abc import Iterator

import click
from click.shell_completion import get_completion_class

from norn_tui.cli import render
from norn_tui.cli.common import Call, command
from norn_tui.core.engine.client import stop_engine
from norn_tui.core.model.difference import in_words
from norn_tui.core.model.memory import Memory
from norn_tui.core.text import one_line, plural, printable
from norn_tui.features.admin.doctor import Finding, examine
from norn_tui.features.admin.encrypt import encrypt
from norn_tui.features.admin.engine import status
from norn_tui.features.browsing.stats import DAYS, Stats, stats
from norn_tui.features.sharing import projects
from norn_tui.features.sharing.projects import KnownProject

_MOST_COUNTS, _MOST_NAMED = 12, 5


@command("stats", warns=True)
def stats_command(call: Call) -> None:
    """Count memories, and what they did in the last 30 days."""
    result = call.norn.run(stats)
    call.show(result, _stats(result))


def _stats(result: Stats) -> Iterator[str]:
    yield f"{plural(result.total, 'memory')}, {result.never_used_count:,} never recalled"
    for title in ("scopes", "kinds", "tags", "authors"):
        if counts := list(getattr(result, title).items())[:_MOST_COUNTS]:
            listed = ", ".join(f"{one_line(name, 40)} {count:,}" for name, count in counts)
            yield f"{render.styled(f'{title:8}', dim=True)} {listed}"
    yield render.styled(f"\nThe last {DAYS} days, on this machine", bold=True)
    for name, tally in result.payoff.tallies.items():
        yield from (f"{name}: {tally}", *_counted(tally.top[:_MOST_NAMED]))
    yield result.payoff.sent_in_words
    yield from (f"{count:9,}  {route}" for route, count in result.payoff.sent.items())
    if result.most_shown:
        yield from (render.styled("\nMost recalled", bold=True), *_counted(result.most_shown))


def _counted(memories: list[tuple[Memory, int]]) -> Iterator[str]:
    return (render.brief(f"{count:5}×", memory.id, memory.content) for memory, count in memories)


@command("projects")
def projects_command(call: Call) -> None:
    """List your projects, also those whose folder is gone."""
    known = call.norn.run(projects.projects)
    call.show(known, map(_project, known) if known else ["No projects yet. Run `norn init` in one."])


def _project(known: KnownProject) -> str:
    place = printable(str(known.root) if known.exists else f"{known.root} (gone)")
    count = render.styled(f"{known.local_memories:,} private or unshared", dim=True)
    return f"{render.styled(known.key[:8], 'cyan')}  {place}  {count}"


@command()
@click.argument("project")
def adopt(call: Call, project: str) -> None:
    """Bring here what a deleted clone never shared. See `norn projects`."""
    memories = call.norn.run(projects.adopt, project)
    call.show(
        memories, [*render.done("Adopted", memories), "`norn status` shows what is unshared or offered back."]
    )


@command()
def doctor(call: Call) -> None:
    """Check the installation, and say how to fix each fault."""
    findings = examine(call.norn.session)
    is_healthy = not any(finding.fix for finding in findings)
    call.show({"ok": is_healthy, "findings": findings}, map(_finding, findings))
    sys.exit(0 if is_healthy else 1)


def _finding(finding: Finding) -> str:
    if finding.fix:
        mark = render.styled("FAULT", "red")
    else:
        mark = render.styled("note ", "yellow") if finding.advice else render.styled("ok   ", "green")
    line, step = f"{mark} {printable(f'{finding.part}: {finding.detail}')}", finding.fix or finding.advice
    return f"{line}\n      {printable(step)}" if step else line


@command()
@click.argument("action", type=click.Choice(["status", "stop"]), default="status")
def engine(call: Call, action: str) -> None:
    """Show or stop the helper process that holds the model."""
    if action == "stop":
        stopped = stop_engine()
        call.show({"stopped": stopped}, ["Stopped the engine." if stopped else "The engine is not running."])
    else:
        state = call.norn.run(status)
        call.show(
            state,
            (f"{key}: {in_words(field) if field is not False else 'no'}" for key, field in state.items()),
        )


@command("encrypt")
@click.option("--off", is_flag=True, help="Decrypt it all again.")
def encrypt_command(call: Call, off: bool) -> None:
    """Encrypt your journals and indexes on this machine."""
    left = encrypt(call.norn.session(), on=not off)
    lines = [
        f"Encryption is {'off' if off else 'on'}.",
        *(f"Left as it was, being damaged: {path}" for path in left),
    ]
    call.show({"encrypted": not off, "left": left}, map(printable, lines))


@command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(call: Call, shell: str) -> None:
    """Print a completion script. Use it as: eval "$(norn completion bash)"."""
    root, writer = click.get_current_context().find_root().command, get_completion_class(shell)
    assert writer
    script = writer(root, {}, "norn", "_NORN_COMPLETE").source()
    call.show({"script": script}, [script])
