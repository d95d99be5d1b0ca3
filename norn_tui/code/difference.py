"""How linked code differs from what it was when it was linked, in the few lines that bear on the memory."""

import time
from collections.abc import Iterator
from datetime import datetime
from difflib import SequenceMatcher

from norn_tui.code.drift import MISSING, Drift
from norn_tui.code.excerpts import FileVersion, version_of
from norn_tui.code.link import Link
from norn_tui.code.parts import Part
from norn_tui.code.sources import is_plain
from norn_tui.git.runner import in_pairs
from norn_tui.screening.secrets import redact

_COMMITS = 300
_SECONDS = 0.3  # For each link, the most that is spent on reading old versions of its file.
_VERSIONS_ALWAYS_READ = 4
_CONTEXT = 2
_MOST_LINES = 40
_LONGEST_LINE = 200


def differences(drift: Drift, links: list[Link], written_at: str) -> Iterator[str]:
    """Yield the lines of a unified diff for each flagged link, symbols first, and no change twice."""
    states = drift.states(link for link in links if is_plain(link.path))
    shown = set[tuple[str, ...]]()
    # A member comes before its class, which often has just the same change to show.
    for link in sorted(states, key=lambda link: (not link.symbol, -link.symbol.count("."))):
        now, flag = states[link]
        if not flag:
            continue
        then = _old_version(drift, link, now, written_at) if link.symbol or now else None
        current = version_of(now.path, drift.sources.read(now.path) or "") if now else None
        if not link.symbol:  # A settings file may hold a secret, which the cache has only masked.
            then, current = _masked(then), _masked(current)
        lines = list(_hunks(link, then, now or link, current) if then else _as_it_is(now, current))
        changed = tuple(line for line in lines if line[0] in "+-")
        if changed and (link.path, *changed) in shown:
            continue
        shown.add((link.path, *changed))
        is_unknown = then is None and (link.symbol or flag != MISSING)
        yield f"--- {link.target}{' (that version is not in this clone)' if is_unknown else ''}"
        yield f"+++ {now.target if now else 'gone'}"
        yield from _shortened(lines)


def _masked(version: FileVersion | None) -> FileVersion | None:
    return version_of(version.path, redact(version.text)) if version else None


def _shortened(lines: list[str]) -> Iterator[str]:
    for line in lines[:_MOST_LINES]:
        yield line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"
    if len(lines) > _MOST_LINES:
        yield f"… and {len(lines) - _MOST_LINES} more lines"


def _hunks(link: Link, then: FileVersion, now: Link, current: FileVersion | None) -> Iterator[str]:
    """Yield the hunks that touch the parts whose marks were lost; all of them if that cannot be told."""
    old_rows, new_rows = _rows(then, link.symbol), _rows(current, now.symbol) if current else []
    old = [then.lines[row] for row in old_rows]
    new = [current.lines[row] for row in new_rows] if current else []
    groups = list(SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT))
    if current and link.watched:
        were, are = _lost_rows(link, then.parts(link.symbol), current.parts(now.symbol))
        bearing = [
            group
            for group in groups
            if any(
                were.intersection(old_rows[start:end]) or are.intersection(new_rows[first:last])
                for tag, start, end, first, last in group
                if tag != "equal"
            )
        ]
        groups = bearing or groups
    for group in groups:
        (_, start, _, first, _), (_, _, end, _, last) = group[0], group[-1]
        yield f"@@ -{start + 1},{end - start} +{first + 1},{last - first} @@"
        for tag, start, end, first, last in group:
            if tag == "equal":
                yield from (f" {line}" for line in new[first:last])
            else:
                yield from (f"-{line}" for line in old[start:end])
                yield from (f"+{line}" for line in new[first:last])


def _as_it_is(now: Link | None, current: FileVersion | None) -> Iterator[str]:
    if now and current:
        yield from (f" {current.lines[row]}" for row in _rows(current, now.symbol))


def _rows(version: FileVersion, symbol: str) -> list[int]:
    return version.rows(symbol) if symbol else list(range(len(version.text.removesuffix("\n").split("\n"))))


def _lost_rows(link: Link, old: list[Part], new: list[Part]) -> tuple[set[int], set[int]]:
    """Return the rows that the parts with lost marks had, and those that parts of their names have now."""
    lost = set(link.watched.split()) - {part.mark for part in new}
    gone = [part for part in old if part.mark in lost]
    names = {(part.kind, part.name) for part in gone}
    heirs = [part for part in new if (part.kind, part.name) in names]
    return {row for part in gone for row in part.rows}, {row for part in heirs for row in part.rows}


def _old_version(drift: Drift, link: Link, now: Link | None, written_at: str) -> FileVersion | None:
    """Return the file as it was linked: from this checkout's cache, or from the commits nearest that time."""
    if (text := drift.fingerprints.linked_file(link)) is not None:
        return version_of(link.path, text)
    if not drift.sources.head():
        return None
    written, deadline = datetime.fromisoformat(written_at).timestamp(), time.monotonic() + _SECONDS
    log = ("log", "-z", "--format=%H%x00%ct", f"--max-count={_COMMITS}", "HEAD", "--")
    versions = []
    for path in dict.fromkeys((link.path, (now or link).path)):
        commits = in_pairs(drift.sources.git_fields(*log, path))
        later = sum(int(date) > written for _, date in commits)
        # By distance from the time of writing. The last commit before it comes first, then the next after.
        versions += [(abs(place - later + 0.25), sha, path) for place, (sha, _) in enumerate(commits)]
    for count, (_, sha, path) in enumerate(sorted(versions) if link.fingerprint else ()):
        if count >= _VERSIONS_ALWAYS_READ and time.monotonic() > deadline:
            break
        version = version_of(path, drift.sources.read_at(sha, path) or "")
        if _is_as_linked(version, link):
            return version
    return None


def _is_as_linked(version: FileVersion, link: Link) -> bool:
    """Tell whether a version has the link's code: all of it, or all the parts that are watched."""
    if (excerpt := version.excerpt(link.symbol)) is None:
        return False
    if excerpt.fingerprint == link.fingerprint:
        return True
    watched = set(link.watched.split())
    return bool(link.watched) and watched <= {part.mark for part in version.parts(link.symbol)}
