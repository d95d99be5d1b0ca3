"""The root command."""

from collections.abc import Mapping
from difflib import get_close_matches
from importlib import import_module

import click

from norn_tui import __version__
from norn_tui.cli.common import shared_options

_ABOUT = """Memory for AI coding agents that a team can see, trust and keep in git.

`norn` alone opens the memories in your terminal. New here? Run `norn init` in your project."""
# `norn --help` describes these commands.
_EVERY_DAY = "remember recall list show edit forget status confirm drop export"
# It only names these. What is in neither list is plumbing, which git and the coding clients call.
_NAMED = {
    "Setting up": "init connect import seed follow doctor disconnect uninstall",
    "Upkeep": "tui settle move tidy",
    "History": "diff log undo trash restore",
    "Agents": "context handoff chats access",
    "Code and CI": "symbol verify check",
    "This machine": "stats projects adopt encrypt completion",
}
# What people may type for a command, for "Did you mean".
_OTHER_WORDS = {
    "remember": "add new create save note store write learn",
    "recall": "search find query grep ask lookup",
    "list": "ls all",
    "show": "get cat view read info",
    "edit": "update change set pin unpin tag rename",
    "forget": "rm del delete remove purge",
    "export": "share push commit publish backup dump",
    "import": "sync pull index reindex rebuild load",
    "init": "setup install start",
    "tui": "review browse open ui",
    "confirm": "accept approve",
    "drop": "reject decline",
    "settle": "merge resolve",
    "move": "mv",
    "log": "history blame",
    "serve": "mcp server",
    "--help": "help",
    "--version": "version",
}


class _LazyGroup(click.Group):
    """A group that imports a command's module only when the command is needed."""

    modules: Mapping[str, str]  # By command.

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return None
        members = vars(import_module(f"norn_tui.{self.modules[cmd_name]}")).values()
        return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.modules and not ctx.resilient_parsing and (meant := self._meant(args[0])):
            ctx.fail(f"No such command {args[0]!r}. Did you mean `norn {meant}`?")
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        commands = filter(None, (self.get_command(ctx, name) for name in _EVERY_DAY.split()))
        with formatter.section("Every day"):
            formatter.write_dl([(f"{each.name:12}", each.get_short_help_str(200)) for each in commands])
        with formatter.section("More, each with its own --help"):
            formatter.write_dl([(topic, ", ".join(names.split())) for topic, names in _NAMED.items()])
        click.Command.format_options(self, ctx, formatter)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [_as_typed(argument) for argument in args])

    def _meant(self, typed: str) -> str | None:
        known = {word: name for name, words in _OTHER_WORDS.items() for word in words.split()}
        known |= {name: name for name in self.modules}
        closest = get_close_matches(typed.lower(), known, n=1, cutoff=0.7)
        return known[closest[0]] if closest else None


def build(commands: Mapping[str, str], default: str) -> click.Group:
    """Return the root command, given each module with the names of its commands."""

    @click.pass_context
    def run_default(context: click.Context, /) -> None:
        if context.invoked_subcommand is None and (fallback := group.get_command(context, default)):
            context.invoke(fallback)

    group = _LazyGroup(
        "norn",
        help=_ABOUT,
        callback=run_default,
        invoke_without_command=True,
        params=shared_options(),
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    group.modules = {name: module for module, names in commands.items() for name in names.split()}
    return click.version_option(__version__, message="norn %(version)s")(group)


def _as_typed(argument: str) -> str:
    """Mark an argument such as "-1 means no limit" as text, by a leading space.

    No option's name has a space.
    """
    is_text = argument.startswith("-") and " " in argument.partition("=")[0]
    return f" {argument}" if is_text else argument
