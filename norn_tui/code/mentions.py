"""The words of a text that look like a path or a symbol. An ordinary word never does."""

import re
from itertools import islice
from typing import NamedTuple

from norn_tui.code.link import Link, split_rows, symbol_name

_MAX_MENTIONS = 40
_MAX_LENGTH = 250
_PRODUCTS = {"node.js", "next.js", "vue.js", "nuxt.js", "react.js", "express.js", "three.js", "d3.js"}
# Scripts that put no space between words are left out, so that a name ends where they begin.
_TOKEN = r"[-`$@#:./\\()\[\]0-9A-Z_a-z\u00c0-\u052f]+"
_TELLING = r"[_/\\`]|\w[.:#(]\S|^\.\w|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}"
_NAME = r"[^\W\d][\w$]*"


class Mention(NamedTuple):
    """A word that may be a path or a symbol. One like `auth.config` could be either."""

    path: str = ""
    symbol: str = ""
    is_code: bool = False  # In backticks, called or qualified: the writer surely means code.
    rows: range = range(0)  # Of the path, as in `app.py:12`.


def mentions(text: str) -> list[Mention]:
    if not re.search(_TELLING, text):
        return []
    tokens = dict.fromkeys(token for token in re.findall(_TOKEN, text) if len(token) <= _MAX_LENGTH)
    found = (_mention(token) for token in tokens if re.search(_TELLING, token))
    return list(islice(filter(None, found), _MAX_MENTIONS))


def _mention(token: str) -> Mention | None:
    word, rows = split_rows(token.lstrip("`([@").rstrip("`)].:("))
    if "://" in token or word.lower() in _PRODUCTS:
        return None
    link = Link.parse(word)
    path, symbol = link.path, link.symbol
    if symbol and re.search(r"/|\.\w+$", path):
        return Mention(path.removeprefix("./"), symbol, is_code=True)
    is_path = re.fullmatch(r"[^:]*/[^:]*|[^:()]*\w\w\.[a-zA-Z]\w*|\.\w[\w.-]+", path) and not symbol
    name = symbol_name(word.partition("(")[0])
    is_called = f"{word.partition('(')[0]}(" in token and not token.endswith("(s)")
    is_code = is_called or "." in name or token.startswith("`")
    is_symbol = re.fullmatch(rf"{_NAME}(\.{_NAME})*", name) and _stands_out(name, token, is_called=is_called)
    if not (is_path or is_symbol):
        return None
    return Mention(path.removeprefix("./") if is_path else "", name if is_symbol else "", is_code, rows)


def _stands_out(name: str, token: str, *, is_called: bool) -> bool:
    """Tell whether a name is surely code.

    `main` in backticks is as likely a branch as a function, but `Session` is a type.
    """
    if "." in name:
        return all(len(part) > 1 for part in name.split("."))
    is_compound = re.search(r"[^\W_]_+[^\W_]|^_[^\W_]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}", name)
    return len(name) > 2 and bool(is_called or is_compound or (token.startswith("`") and name[0].isupper()))
