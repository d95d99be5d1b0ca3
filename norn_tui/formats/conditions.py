"""When a rule applies: to the files that its front matter names, to its folder, or on an occasion."""

import posixpath
import re
from typing import NamedTuple

from norn_tui.code import globs
from norn_tui.code.sources import is_plain
from norn_tui.formats.fields import RawNote, listed
from norn_tui.model.imported import is_inside
from norn_tui.model.record import HEADINGS
from norn_tui.text import one_line

_MOST_PATTERNS = 100
_EVERYTHING = ("*", "**", "**/*", "**/*.*", "*.*")
_PATTERN = re.compile(r"""(?:\{[^{}]*\}|[^,\s"'])+""")
_BRACES = re.compile(r"\{([^{}]*)\}")


class Conditions(NamedTuple):
    reach: str = ""  # The files or the folder, in words.
    paths: tuple[str, ...] = ()  # The same as patterns or a folder, from the project's root.
    when: str = ""


def conditions_of(front: RawNote, source: str) -> Conditions:
    """Return the conditions of an instruction file, or of one that the file at `source` imports."""
    folder, description = _folder_of(source), front.get("description", "")
    when = one_line(description if isinstance(description, str) else "", HEADINGS["when"])
    written = _written_patterns(front)
    if not written:
        return Conditions(f"In {folder}/", (folder,), when) if folder else Conditions(when=when)
    patterns = [each for pattern in written if not pattern.startswith("!") for each in _expanded(pattern)]
    paths = dict.fromkeys(_from_root(pattern, folder) for pattern in patterns[:_MOST_PATTERNS])
    inside = tuple(filter(is_plain, paths)) if is_inside(source) else ()
    return Conditions(f"For {', '.join(posixpath.join(folder, each) for each in written)}", inside, when)


def _written_patterns(front: RawNote) -> list[str]:
    """Return the patterns that limit a rule; none if it always applies."""
    is_always = str(front.get("alwaysapply")).lower() == "true" or front.get("trigger") == "always_on"
    values = (
        each for key in ("globs", "paths", "applyto", "filematchpattern") for each in listed(front, key)
    )
    lists = (
        value.strip().removeprefix("[").removesuffix("]") if '"' in value or "'" in value else value
        for value in values
    )
    patterns = [
        pattern.replace("\\", "/").removeprefix("./").strip("/")
        for value in lists
        for pattern in _PATTERN.findall(value)
        if pattern not in ("[]", "null", "~")
    ]
    return [] if is_always or any(each in _EVERYTHING for each in patterns) else patterns[:_MOST_PATTERNS]


def _expanded(pattern: str) -> list[str]:
    """Return a pattern for each choice in braces: `*.{ts,js}` is `*.ts` and `*.js`."""
    found = [pattern]
    while braces := _BRACES.search(found[0]):
        first = found.pop(0)
        choices = [
            first[: braces.start()] + each.strip() + first[braces.end() :] for each in braces[1].split(",")
        ]
        found = sorted([*found, *choices], key=lambda each: "{" not in each)[:_MOST_PATTERNS]
    return found


def _from_root(pattern: str, folder: str) -> str:
    is_anywhere = globs.is_glob(pattern) and "/" not in pattern
    return posixpath.join(folder, "**" if folder and is_anywhere else "", pattern)


def _folder_of(source: str) -> str:
    """Return the folder that a document holds for: its own, or the one above its client's folder."""
    if not is_inside(source):
        return ""
    *folders, _ = source.split("/")
    for at, name in enumerate(folders):
        if name.startswith(".") and (name != ".github" or folders[at + 1 :] in ([], ["instructions"])):
            return "/".join(folders[:at])
    return "/".join(folders)
