"""Patterns such as `src/**/*.sql`. Brackets are plain text, since web frameworks put them in file names."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import accumulate, takewhile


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
