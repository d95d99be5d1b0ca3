"""How linked code differs from what it was when it was linked, in the few lines that bear on the memory."""

from collections.abc import Iterator
from datetime import datetime
from difflib import SequenceMatcher

from norn_tui.core.code.drift import Drift, State
from norn_tui.core.code.link import Link
from norn_tui.core.code.sources import Sources, is_plain
from norn_tui.core.code.versions import FileVersion, read_version
from norn_tui.core.git.runner import ObjectReader, in_pairs
from norn_tui.core.screening.secrets import redact

_MOST_COMMITS, _MOST_VERSIONS = 300, 20
_CONTEXT = 2
_MOST_LINES = 40
_LONGEST_LINE = 200


def keep_linked_text(drift: Drift, link: Link, version: FileVersion) -> None:
    """Keep the code as it is being linked, since it may never be committed in this form."""
    drift.keep({_key(link): _shown(version, link.symbol)})


def differences(drift: Drift, states: dict[Link, State], written_at: str) -> Iterator[str]:
    """Yield the lines of a unified diff for each flagged link, symbols first, and no change twice."""
    shown = set[tuple[str, ...]]()
    flagged = (link for link, state in states.items() if state.flag and is_plain(link.path))
    # A member comes before its class, which often has just the same change to show.
    for link in sorted(flagged, key=lambda link: (not link.symbol, -link.symbol.count("."), link)):
        now = states[link].now
        old = _old_text(drift, link, now, written_at) if link.symbol or now else ""
        new = _shown(read_version(drift.sources, now.path), now.symbol) if now else ""
        lines = [f" {line}" for line in _lines(new)] if old is None else [*_hunks(link, old, new)]
        changed = tuple(line for line in lines if line[0] in "+-")
        if changed and (link.path, *changed) in shown:
            continue
        shown.add((link.path, *changed))
        yield f"--- {link.target}{' (that version is not in this clone)' if old is None else ''}"
        yield f"+++ {now.target if now else 'gone'}"
        for line in lines[:_MOST_LINES]:
            yield line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"
        if len(lines) > _MOST_LINES:
            yield f"… and {len(lines) - _MOST_LINES} more lines"


def _hunks(link: Link, old_text: str, new_text: str) -> Iterator[str]:
    """Yield the hunks that touch a file's watched lines; all of them if that cannot be told."""
    old, new = _lines(old_text), _lines(new_text)
    groups = list(SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT))
    parts = [] if link.symbol else FileVersion(link.path, old_text).parts()
    watched = {row for part in parts if part.mark in link.watched.split() for row in part.rows}
    bearing = [group for group in groups if watched.intersection(range(group[0][1], group[-1][2]))]
    for group in bearing or groups:
        (_, start, _, first, _), (_, _, end, _, last) = group[0], group[-1]
        yield f"@@ -{start + 1},{end - start} +{first + 1},{last - first} @@"
        for tag, start, end, first, last in group:
            if tag == "equal":
                yield from (f" {line}" for line in new[first:last])
            else:
                yield from (f"-{line}" for line in old[start:end])
                yield from (f"+{line}" for line in new[first:last])


def _old_text(drift: Drift, link: Link, now: Link | None, written_at: str) -> str | None:
    """Return the code as it was linked: from this checkout's memo, or from the commits nearest that time."""
    if kept := drift.memo.get(_key(link)):
        return str(kept)
    versions = _versions_around(drift.sources, {link.path, (now or link).path}, written_at)
    return next((_shown(version, link.symbol) for version in versions if version.matches(link)), None)


def _versions_around(sources: Sources, paths: set[str], written_at: str) -> Iterator[FileVersion]:
    """Yield these files' committed versions: the last before that time, the next after it, and so on."""
    written, found = datetime.fromisoformat(written_at).timestamp(), []
    log = ("log", "-z", "--format=%H%x00%ct", f"-{_MOST_COMMITS}", "--ignore-missing", "HEAD", "--")
    with sources.as_far_as_fetched():
        for path in paths:
            commits = in_pairs(sources.git_fields(*log, path))
            later = sum(int(date) > written for _, date in commits)
            found += [(abs(place - later + 0.25), sha, path) for place, (sha, _) in enumerate(commits)]
        objects = ObjectReader(sources.root)
        for _, sha, path in sorted(found)[:_MOST_VERSIONS]:
            yield FileVersion(path, sources.read_at(sha, path, objects) or "")


def _shown(version: FileVersion, symbol: str) -> str:
    """Return a symbol's text, or a file's with its secrets masked."""
    return version.text_of(symbol) if symbol else redact(version.text)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _key(link: Link) -> str:
    return f"text {link.target} {link.fingerprint}"
