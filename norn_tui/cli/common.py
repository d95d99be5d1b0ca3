"""What every command shares: `--json`, `-C`, and how results and errors are printed."""

import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, reduce, wraps
from pathlib import Path
from typing import Any

import click
import orjson
from click.shell_completion import CompletionItem

from norn_tui.api import Norn
from norn_tui.core.errors import InputError, NornError
from norn_tui.core.model.memory import SCOPES
from norn_tui.core.model.record import MAX_CONTENT
from norn_tui.core.text import decode, one_line, printable
from norn_tui.features.memories.reading import starting_with

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
MOST_LISTED = 15  # Lines of one list in a summary.
_MOST_BYTES = 4 * MAX_CONTENT + 4  # Four for each character at most, and a byte order mark.
# JSON allows these control characters unescaped, but a terminal would act on them.
_RAW_IN_JSON = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


class Call:
    """One run of a command: its `Norn`, and how to print its result."""

    def __init__(self, folder: Path | None, as_json: bool) -> None:
        self.folder = folder
        self.as_json = as_json

    @cached_property
    def norn(self) -> Norn:
        return Norn(self.folder)

    def path(self, given: str | Path) -> Path:
        """Return a path that the user typed, seen from `-C`."""
        return (self.folder or Path()) / Path(given).expanduser()

    def short_path(self, path: Path) -> str:
        """Return a path to print: as seen from the project's root, or from the home folder."""
        root = self.norn.project.root if self.norn.project else None
        for folder, start in ((root, ""), (Path.home(), "~/")):
            if folder and path.is_relative_to(folder):
                return printable(start + path.relative_to(folder).as_posix())
        return printable(str(path))

    def can_ask(self) -> bool:
        """Tell whether a person is at a terminal, to answer questions."""
        return sys.stdin.isatty() and sys.stdout.isatty() and not (self.as_json or self.norn.actor.agent)

    def show(self, result: object, lines: Iterable[str]) -> None:
        """Print `result` under `--json`, else the lines, whose user text must be printable already."""
        if self.as_json:
            style = orjson.OPT_INDENT_2 | orjson.OPT_PASSTHROUGH_DATACLASS
            text = orjson.dumps(result, default=_as_json, option=style).decode()
            if not text.isascii() or "\x7f" in text:
                text = re.sub(_RAW_IN_JSON, lambda found: f"\\u{ord(found[0]):04x}", text)
        elif not (text := "\n".join(lines)):
            return
        click.echo(text)
        if "norn" in vars(self) and self.norn.actor.agent:
            from norn_tui.features.browsing.stats import sent

            with suppress(NornError):  # `norn doctor` answers even if the stores do not open.
                sent(self.norn.session(), "commands", click.unstyle(text))


class _Text(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """UTF-8 text, which arrives undecoded under a locale such as LANG=C."""

    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return value.encode(errors="surrogateescape").decode(errors="surrogateescape")


TEXT = _Text()
SCOPE = click.Choice(SCOPES, case_sensitive=False)


def shared_options() -> list[click.Parameter]:
    """Return the options that are accepted before the command's name and after it."""

    def keep(context: click.Context, option: click.Parameter, value: object) -> None:
        if value:
            context.meta[f"norn.{option.name}"] = value

    common: dict[str, Any] = {"expose_value": False, "callback": keep}
    folder = click.Path(path_type=Path)
    return [
        click.Option(
            ["-C", "folder"], type=folder, metavar="DIR", help="Run as if started in DIR.", **common
        ),
        click.Option(["--json"], is_flag=True, help="Print the result as JSON.", **common),
    ]


def command(
    name: str | None = None, *, warns: bool = False
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of a function whose first argument is a `Call`.

    With `warns`, it ends by naming on stderr any record or setting that had to be set aside.
    """

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(**given: object) -> None:
            meta = click.get_current_context().meta
            call = Call(meta.get("norn.folder"), meta.get("norn.json", False))
            try:
                function(call, **given)
                if warns:
                    for warning in call.norn.run_in(["private"], lambda session: session.warnings()):
                        tell(warning)
            except BrokenPipeError:
                raise
            except (NornError, OSError) as error:
                tell(f"Error: {error}")
                sys.exit(1)

        made = click.command(name)(run)
        made.params += shared_options()
        return made

    return decorate


def tell(message: str) -> None:
    """Print a remark for the person on stderr. Stdout carries only results."""
    click.echo(printable(message), err=True)


def text_of(argument: str) -> str:
    """Return the argument or, if it is "-", what stdin holds."""
    if argument != "-":
        return argument
    data = sys.stdin.buffer.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise InputError(
            f"The input is over the limit of {MAX_CONTENT:,} characters.", "Split it into several."
        )
    return decode(data, "The input")


def complete_id(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    """Return the shell's completions for a memory's id."""
    try:
        found = Norn(context.meta.get("norn.folder")).run(starting_with, typed)
    except NornError:
        return []
    return [CompletionItem(memory.short_id, help=one_line(memory.content, 60)) for memory in found]


def options(*parameters: Decorator) -> Decorator:
    """Return one decorator for several options, to share among commands."""
    return lambda function: reduce(lambda inner, each: each(inner), reversed(parameters), function)


def ids_argument(*, required: bool = True) -> Decorator:
    return click.argument("ids", nargs=-1, required=required, shell_complete=complete_id)


def _as_json(value: Any) -> object:
    """Turn a value that orjson cannot write into one that it can."""
    if hasattr(value, "to_json"):
        return value.to_json()
    if isinstance(value, Path):
        return printable(str(value))
    return value._asdict() if hasattr(value, "_asdict") else vars(value)
