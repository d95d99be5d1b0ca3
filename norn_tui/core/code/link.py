"""A link from a memory to code: its stored form, patterns, and the words of a text that may be links."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import accumulate, islice, takewhile
from typing import NamedTuple

from norn_tui.core.model.record import Record

FINGERPRINT_LENGTH = 12
MARK_LENGTH = 6
_MARKS = rf"[0-9a-f]{{{MARK_LENGTH}}}(?: [0-9a-f]{{{MARK_LENGTH}}})*"
_LINES = r"(?::|#L)(\d{1,9})(?:[:C]\d+)?(?:[-–]L?(\d{1,9})(?:[:C]\d+)?)?$"


class Link(NamedTuple):
    path: str
    symbol: str = ""
    fingerprint: str = ""
    ignored: bool = False  # By git. Other clones lack it, so it is never judged.
    watched: str = ""  # The marks of the symbol or the lines that the memory is about, with spaces between.

    @classmethod
    def read(cls, stored: Record) -> "Link":
        """Make a link from its stored form.

        A fingerprint or marks of another form are left out: they are not this version's to judge.
        """
        fingerprint = stored.get("fingerprint")
        is_known = isinstance(fingerprint, str) and len(fingerprint) == FINGERPRINT_LENGTH
        symbol, ignored = str(stored.get("symbol") or ""), bool(stored.get("ignored"))
        marks = stored.get("watched")
        watched = marks if isinstance(marks, str) and re.fullmatch(_MARKS, marks) else ""
        return cls(stored["path"], symbol, str(fingerprint) if is_known else "", ignored, watched)

    @classmethod
    def parse(cls, target: str) -> "Link":
        path, _, symbol = target.partition("::")
        return cls(path.strip().replace("\\", "/"), symbol_name(symbol))

    @property
    def target(self) -> str:
        return f"{self.path}::{self.symbol}" if self.symbol else self.path

    def holds(self, other: "Link") -> bool:
        """Tell whether the other's code is a part of this link's, or all of it."""
        is_inside = not self.symbol or f"{other.symbol}.".startswith(f"{self.symbol}.")
        return is_inside and (self.path == other.path or covers(self.path, other.path))

    def stored(self) -> Record:
        return {key: value for key, value in self._asdict().items() if value}


def links_of(record: Record) -> list[Link]:
    return [Link.read(stored) for stored in record.get("links", ())]


def split_rows(target: str) -> tuple[str, range]:
    """Return `path:10-20` or `path#L10` as the path and the rows, which count from 0. They may be none."""
    if not (match := re.search(_LINES, target)):
        return target, range(0)
    first, last = sorted((int(match[1]), int(match[2] or match[1])))
    return target[: match.start()], range(first - 1, last)


def symbol_name(typed: str) -> str:
    """Return a typed symbol with dots: `Type::method()` and `Type#method` are `Type.method`."""
    return re.sub(r"::|(?<=\w)#", ".", typed.strip().removesuffix("()"))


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

    @property
    def is_name(self) -> bool:
        """Tell whether it may be a symbol without a file in front."""
        return bool(self.symbol) and self.path in ("", self.symbol)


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


def is_glob(path: str) -> bool:
    """Tell whether a path is a pattern. Brackets are plain text: web frameworks put them in file names."""
    return "*" in path or "?" in path


def fixed_folder(pattern: str) -> str:
    """Return the part of a pattern before its first wildcard."""
    return "/".join(takewhile(lambda name: not is_glob(name), pattern.split("/")))


def covers(link: str, path: str) -> bool:
    """Tell whether a file, folder or pattern takes in `path`.

    A pattern without a slash holds in any folder.
    """
    if not is_glob(link):
        return f"{path}/".startswith(f"{link}/")
    names, reached = path.split("/"), {0}
    for part in (link if "/" in link else f"**/{link}").replace("[", "[[]").split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {done + 1 for done in reached if done < len(names) and fnmatchcase(names[done], part)}
        if not reached:
            return False
    return True


def meeting(links: Iterable[str], paths: set[str]) -> list[str]:
    """Return the links that take in one of these paths, or that one takes in. An empty path takes in all."""
    if "" in paths:
        return list(links)
    patterns = [*filter(is_glob, paths)]
    around = {folder for path in paths for folder in with_folders(path)}
    return [
        link
        for link in links
        if (any(covers(link, path) for path in paths) if is_glob(link) else link in around)
        or not paths.isdisjoint(with_folders(link))
        or any(covers(pattern, link) for pattern in patterns)
    ]


def with_folders(path: str) -> Iterable[str]:
    """Return a path and each folder above it."""
    return accumulate(path.split("/"), "{}/{}".format)
