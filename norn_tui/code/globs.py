"""Patterns such as `src/**/*.sql`. Brackets are plain text, since web frameworks put them in file names."""

from fnmatch import fnmatchcase
from itertools import takewhile


def is_glob(path: str) -> bool:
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
