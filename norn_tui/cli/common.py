"""What every command shares: `--json`, `-C`, and how results and errors are printed."""

import re
import sys
from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import orjson

from norn_tui.core.errors import NornError
from norn_tui.core.model.memory import SCOPES, Filter
from norn_tui.core.text import plural, printable
from norn_tui.features.memories.reading import starting_with

if TYPE_CHECKING:
    from norn_tui.api import Norn

MOST_LISTED = 15  # Lines of one list in a summary.
# JSON allows these control characters unescaped, but a terminal would act on them.
_RAW_IN_JSON = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


class Call:
    """One run of a command: its `Norn`, and how to print its result."""

    def __init__(self, folder: Path | None, as_json: bool) -> None:
        self.folder = folder
        self.as_json = as_json

    @cached_property
    def norn(self) -> "Norn":
        from norn_tui.api import Norn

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
            options = orjson.OPT_INDENT_2 | orjson.OPT_PASSTHROUGH_DATACLASS
            text = orjson.dumps(result, default=_as_json, option=options).decode()
            if not text.isascii() or "\x7f" in text:
                text = re.sub(_RAW_IN_JSON, _escaped, text)
            click.echo(text)
        elif text := "\n".join(lines):
            click.echo(text)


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
        def run(**options: object) -> None:
            meta = click.get_current_context().meta
            call = Call(meta.get("norn.folder"), meta.get("norn.json", False))
            try:
                function(call, **options)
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


def complete_id(context: click.Context, _: click.Parameter, typed: str) -> list[Any]:
    """Return the shell's completions for a memory's id."""
    from click.shell_completion import CompletionItem

    from norn_tui.api import Norn
    from norn_tui.core.text import one_line

    try:
        found = Norn(context.meta.get("norn.folder")).run(starting_with, typed)
    except NornError:
        return []
    return [CompletionItem(memory.short_id, help=one_line(memory.content, 60)) for memory in found]


def ids_argument(*, required: bool = True) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.argument("ids", nargs=-1, required=required, shell_complete=complete_id)


def _as_json(value: Any) -> object:
    """Turn a value that orjson cannot write into one that it can."""
    if hasattr(value, "to_json"):
        return value.to_json()
    if isinstance(value, Path):
        return printable(str(value))
    return value._asdict() if hasattr(value, "_asdict") else vars(value)


def _escaped(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"


def tell_what_waits(call: Call, ids: list[str]) -> None:
    """Say how many of these memories are unconfirmed, if any is."""
    if not ids:
        return
    unconfirmed = {memory.id for memory in call.norn.list(Filter(flags=("unconfirmed",)))}
    if waiting := unconfirmed.intersection(ids):
        tell(f"Unconfirmed, and so kept from agents: {plural(len(waiting), 'memory')}. See `norn status`.")
