"""What a person needs to browse memories: the search box, its completions, and counts."""

import re
from collections.abc import Sized
from typing import NamedTuple

from norn_tui.core import config
from norn_tui.core.model.memory import MARKS, SCOPES, Filter, Scope
from norn_tui.core.search import filters
from norn_tui.core.search.results import Hit
from norn_tui.core.store import readable
from norn_tui.core.text import printable
from norn_tui.features import access
from norn_tui.features.memories.flags import flagged_rows
from norn_tui.features.memories.reading import counts, passing_rows, searchable_rows
from norn_tui.session import Session

_MOST_HITS = 200
_GUESSES = 10  # This many hits are listed even if they are weak and share no word with the search.
_COUNTED_BY = {"kind": "kind", "tag": "tag", "by": "by", "label": "project", "file": "path"}


class Overview(NamedTuple):
    """The project and its state. It differs from the last one whenever there is something new to show."""

    revision: str
    folder: str  # The project's, or else the one that Norn started in.
    project: str
    branch: str
    scopes: tuple[Scope, ...]  # Those that can be written to here, the default first.
    theme: str
    requests: tuple[str, ...]  # Clients' requests for more rights.
    last_event: int
    refs: str  # Changes with a commit, a fetch or a push.


class Listing(NamedTuple):
    ids: list[str]
    words: str
    hits: dict[str, Hit]  # Empty if the memories are sorted, not ranked.
    doubt: str = ""  # What in the search may be a mistake.


def overview(session: Session) -> Overview:
    project = session.project
    return Overview(
        f"{project} {session.stores.revision()} {project and readable.changed_at(project.file)}",
        str(project.root if project else session.start),
        project.name if project else "",
        project.branch if project else "",
        SCOPES[SCOPES.index(session.default_scope()) :],
        session.settings.theme,
        tuple(request.id for request in access.requests(session)),
        next((event.number for event in session.stores.activity.events(1)), 0),
        project.repository.refs_signature() if project and project.repository else "",
    )


def browse(session: Session, text: str, sort: str = "updated", *, meaning: bool = False) -> Listing:
    """List the memories for what is in a search box: expired ones too, and no use is counted."""
    text = printable(text)
    # A filter that is still being typed counts as completed.
    words, where = filters.parse(next(iter(complete_search(session, text).values()), text))
    if not words.strip():
        ids = session.view.ids_of(rows := passing_rows(session, where, sort))
        return Listing([ids[row] for row in rows if row in ids], "", {}, _doubt(session, "", where, ids))
    if meaning:
        hits = _with_meaning(session, words, where)
    else:  # A letter or two after other words start thousands of words, and can wait for the pause.
        hits = _as_typed(session, re.sub(r"(?<=\s)[A-Za-z]{1,2}$", "", words), where)
    ids = session.view.ids_of(hit.row for hit in hits)
    found = {ids[hit.row]: hit for hit in hits if hit.row in ids}
    return Listing(list(found), words, found, _doubt(session, words, where, found))


def complete_search(session: Session, text: str) -> dict[str, str]:
    """Return the values that the filter at the end of `text` could have, each with the text that it makes."""
    return filters.completions(
        text, lambda key: filters.STATES if key == "is" else counts(session, _COUNTED_BY[key])
    )


def facets(session: Session) -> dict[str, dict[str, int]]:
    """Count, for the search filters' keys, how many memories have each value."""
    states = counts(session, "scope")
    states |= {mark: count for mark in MARKS if (count := len(flagged_rows(session, mark)))}
    return {"is": states} | {key: counts(session, _COUNTED_BY[key]) for key in ("kind", "tag", "label", "by")}


def save_theme(_: Session, name: str) -> None:
    config.save("theme", name)


def _doubt(session: Session, words: str, where: Filter, found: Sized) -> str:
    """Name a filter that does not exist or, if nothing was found, a value that no memory has."""
    if key := filters.unknown_key(words):  # It is still searched for, since `test:unit` is a word.
        return f"{key}: is not a filter. Use {' '.join(f'{known}:' for known in filters.KEYS)}"
    asked = {"kind": where.kinds, "tag": where.tags, "by": where.authors, "label": where.projects}
    for key, values in () if found else asked.items():
        known = {name.lower() for name in counts(session, _COUNTED_BY[key])} if values else set()
        if missing := next((value for value in values if value.lower() not in known), ""):
            return f"No memory has {filters.term(key, missing)}"
    return ""


def _as_typed(session: Session, words: str, where: Filter, limit: int = _MOST_HITS) -> list[Hit]:
    rows = searchable_rows(session, where)
    return session.checkout.search.rank(words, limit=limit, only=rows, meaning=False).hits


def _with_meaning(session: Session, words: str, where: Filter) -> list[Hit]:
    """Add hits by meaning. Half a word means nothing to the model, so what starts with it stays ahead."""
    search, typed = session.checkout.search, _as_typed(session, words, where)
    ranking = search.rank(words, limit=_MOST_HITS, only=searchable_rows(session, where), wait=0)
    if ranking.mode == "keyword":
        search.warm()  # The engine may have gone to sleep.
        return typed
    is_whole = words[-1].isspace() or _as_typed(session, f"{words.split()[-1]} ", Filter(), limit=1)
    rows = {hit.row for hit in typed}
    meant = [hit for at, hit in enumerate(ranking.hits) if at < _GUESSES or not hit.weak or hit.row in rows]
    merged: dict[int, Hit] = {}
    for hit in [*(hit for hit in typed if not (is_whole or hit.weak)), *meant, *typed]:
        merged.setdefault(hit.row, hit)
    return list(merged.values())
