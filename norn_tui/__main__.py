"""The `norn` command."""

import atexit
import gc
import io
import sys

# Each command's module loads only when it runs: imports are most of a short command's time.
COMMANDS = {
    "launch": "tui serve hook",
    "cli.reading": "recall list show trash",
    "cli.writing": "remember edit",
    "cli.reviewing": "status forget restore move confirm settle drop undo",
    "cli.setup": "init uninstall",
    "cli.sharing": "diff log check merge-driver",
    "cli.following": "follow",
    "cli.transfer": "export import",
    "cli.connecting": "connect disconnect access chats",
    "cli.agents": "context handoff seed tidy symbol verify",
    "cli.machine": "stats projects adopt doctor engine encrypt completion",
}


def main() -> None:
    if _command(sys.argv[1:]) == "hook" and not {"-h", "--help"} & set(sys.argv):
        # Click is slow to load, and its exit status for bad usage would block the user's prompt.
        from norn_tui.agents.hook import run_hook

        run_hook(sys.argv[1:])
    # Imports make many objects and no garbage, and looking for it takes a tenth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    from norn_tui.cli.app import build

    build(COMMANDS, default="tui")(prog_name="norn")


def _command(arguments: list[str]) -> str | None:
    pairs = zip(["", *arguments], arguments, strict=False)
    return next((word for before, word in pairs if before != "-C" and not word.startswith("-")), None)


if __name__ == "__main__":
    main()
