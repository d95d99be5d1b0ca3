"""Finishing a link that is being typed."""

from norn_tui.code.index import SymbolIndex
from norn_tui.code.link import Link
from norn_tui.code.outline import last_name

_MIN_NAME = 3


def completions(index: SymbolIndex, typed: str) -> list[str]:
    link = Link.parse(typed)
    path, symbol = link.path.removeprefix("./"), link.symbol
    if "::" in typed:
        names = index.outline(path).named
        return [
            f"{path}::{name}" for name in names if _starts(name, symbol) or _starts(last_name(name), symbol)
        ]
    below = (file for file in index.paths if _starts(file, path) and not file.startswith(".norn/"))
    found = sorted({file[: file.find("/", len(path)) + 1] or file for file in below}, key=_folders_first)
    if len(path) >= _MIN_NAME:
        found += (file for file in index.paths if f"/{path.lower()}" in file.lower())
    if len(path) >= _MIN_NAME and "/" not in path:
        found += _symbols(index, path)
    return list(dict.fromkeys(found))


def _symbols(index: SymbolIndex, prefix: str) -> list[str]:
    owner, dot, _ = prefix.partition(".")
    if not dot:
        return [f"{each.path}::{each.name}" for each in index.starting_with(prefix)]
    paths = dict.fromkeys(each.path for each in index.definitions(owner))
    return [
        f"{path}::{name}" for path in paths for name in index.outline(path).named if _starts(name, prefix)
    ]


def _starts(text: str, prefix: str) -> bool:
    return text[: len(prefix)].lower() == prefix.lower()


def _folders_first(path: str) -> tuple[bool, str]:
    return not path.endswith("/"), path.lower()
