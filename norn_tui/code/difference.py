"""How linked code differs from what it was when its fingerprint was taken."""

from collections.abc import Iterator
from difflib import unified_diff

from norn_tui.code.drift import Drift
from norn_tui.code.excerpts import Excerpt, FileVersion
from norn_tui.code.link import Link
from norn_tui.code.sources import is_plain

_COMMITS = 25


def differences(drift: Drift, links: list[Link], written_at: str) -> Iterator[str]:
    """Yield the lines of a unified diff, symbols before whole files."""
    places = drift.places(link for link in links if link.fingerprint and is_plain(link.path))
    for link in sorted(places, key=lambda link: not link.symbol):
        path = places[link]
        now = _excerpt(link, path, drift.sources.read(path))
        if now and now.fingerprint == link.fingerprint:
            continue
        new_name = link._replace(path=path).target if now else "gone"
        then = drift.fingerprints.text(link.fingerprint) or _from_history(drift, link, path, written_at)
        if then is not None:
            old, new = then.splitlines(), now.text.splitlines() if now else []
            yield from unified_diff(old, new, link.target, new_name, lineterm="")
        elif link.symbol:
            yield from (f"--- {link.target} (that version is not in this clone)", f"+++ {new_name}")
            yield from (f" {line}" for line in (now.text.splitlines() if now else ()))


def _from_history(drift: Drift, link: Link, path: str, written_at: str) -> str | None:
    """Find the linked code's old text in git: in the commits up to the memory's date, then the latest."""
    for name in dict.fromkeys(filter(None, (link.path, path))):
        log = ("log", "-z", "--format=%H", f"--max-count={_COMMITS}")
        periods = (f"--until={written_at}", "--date-order")
        commits = (sha for period in periods for sha in drift.sources.git_fields(*log, period, "--", name))
        for sha in dict.fromkeys(commits):
            then = _excerpt(link, name, drift.sources.read_at(sha, name))
            if then and then.fingerprint == link.fingerprint:
                return then.text
    return None


def _excerpt(link: Link, path: str, text: str | None) -> Excerpt | None:
    return None if text is None else FileVersion(path, text).excerpt(link.symbol)
