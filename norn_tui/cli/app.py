"""The root command."""

from collections.abc import Mapping
from importlib import import_module

import click

from norn_tui import __version__
from norn_tui.cli.common import shared_options

# For each heading of the help, the modules and the names of their commands.
Sections = Mapping[str, Mapping[str, str]]


class _LazyGroup(click.Group):
    sections: Sections
    modules: Mapping[str, str]

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return None
        members = vars(import_module(f"norn_tui.{self.modules[cmd_name]}")).values()
        return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, modules in self.sections.items():
            commands = filter(
                None, (self.get_command(ctx, name) for name in " ".join(modules.values()).split())
            )
            with formatter.section(heading):
                formatter.write_dl([(f"{each.name:12}", each.get_short_help_str(200)) for each in commands])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [_as_typed(argument) for argument in args])


def build(sections: Sections, default: str) -> click.Group:
    @click.pass_context
    def run_default(context: click.Context, /) -> None:
        if context.invoked_subcommand is None and (fallback := group.get_command(context, default)):
            context.invoke(fallback)

    group = _LazyGroup(
        "norn",
        help="Memory for AI coding agents that a team can see, trust and keep in git.",
        callback=run_default,
        invoke_without_command=True,
        params=shared_options(),
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    group.sections = sections
    group.modules = {
        name: module for each in sections.values() for module in each for name in each[module].split()
    }
    return click.version_option(__version__, message="norn %(version)s")(group)


def _as_typed(argument: str) -> str:
    """Mark an argument such as "-1 means no limit" as text, by a leading space.

    No option's name has a space.
    """
    is_text = argument.startswith("-") and " " in argument.partition("=")[0]
    return f" {argument}" if is_text else argument
