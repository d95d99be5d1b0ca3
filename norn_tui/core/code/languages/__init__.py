"""The languages whose symbols Norn knows. Nothing of a language is loaded until a file needs it."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from norn_tui.core.code.languages.language import Language

_BY_SUFFIX = {
    **dict.fromkeys(("py", "pyi"), "python.PYTHON"),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), "javascript.JAVASCRIPT"),
    **dict.fromkeys(("ts", "mts", "cts"), "javascript.TYPESCRIPT"),
    "tsx": "javascript.TSX",
    "go": "go.GO",
    "rs": "rust.RUST",
    "java": "java.JAVA",
}


def is_source(path: str) -> bool:
    return _suffix(path) in _BY_SUFFIX and not path.endswith(".min.js")


def language_of(path: str) -> "Language":
    return _load(_BY_SUFFIX[_suffix(path)])


def _suffix(path: str) -> str:
    return path[path.rfind(".") + 1 :].lower() if "." in path else ""


@cache
def _load(name: str) -> "Language":
    module, _, constant = name.partition(".")
    language: Language = getattr(import_module(f"{__name__}.{module}"), constant)
    return language
