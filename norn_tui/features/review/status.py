"""Overviews of a project's state."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from norn_tui.core import config
from norn_tui.core.errors import InputError, StoreError
from norn_tui.core.git.runner import noting_failure
from norn_tui.core.language.terms import is_foreign
from norn_tui.core.model.difference import Difference, between
from norn_tui.core.store import homes
from norn_tui.core.store.export import LeftOut
from norn_tui.core.store.feed import Cursor
from norn_tui.core.store.history import FileHistory
from norn_tui.core.store.project import read_memory_file
from norn_tui.features.memories.owners import everywhere
from norn_tui.features.memories.reading import counts
from norn_tui.features.memories.trust import change_as_shown
from norn_tui.features.review.review import review, rows_of
from norn_tui.features.review.rows import ReviewItem
from norn_tui.features.sharing.export import not_exported, unshared
from norn_tui.features.sharing.projects import adoption_notices
from norn_tui.session import Session

_SAMPLE, _SAMPLED_CHARACTERS, _FOREIGN_SHARE = 100, 200, 0.15
_MODEL_ADVICE = 'For notes in other languages, set model = "multilingual" in .norn/config.toml (415 MB).'


class Status(NamedTuple):
    project: str | None
    branch: str
    memories: dict[str, int]
    unshared: list[Difference]
    uncommitted: list[Difference]
    review: list[ReviewItem]
    notices: list[str]
    unpushed: list[Difference]
    unreviewed: list[str]  # The ids of the unshared changes that no person has made or confirmed.
    left_out: list[LeftOut]
    on_another_branch: list[Difference]  # Changes that were made there, or to a memory that only it has.

    def to_json(self) -> dict[str, object]:
        names = {"left_out": "leftOut", "on_another_branch": "onAnotherBranch"}
        return {names.get(key, key): value for key, value in self._asdict().items()}


class Sharing(NamedTuple):
    """How many changes wait at each step on their way to the team."""

    unshared: int
    uncommitted: int
    unpushed: int | None  # None if there is no remote.


def status(session: Session) -> Status:
    project, items = session.project, review(session)
    changes = [row for row in rows_of(session, items) if "unshared" in row.topics]

    def shown(each: Session, find: Callable[[Session], list[Difference] | None]) -> list[Difference]:
        return [change_as_shown(each, change) for change in find(each) or ()]

    uncommitted, unpushed = everywhere(session, shown, _uncommitted), everywhere(session, shown, _unpushed)
    return Status(
        str(project.root) if project else None,
        project.branch if project else "",
        counts(session, "scope"),
        everywhere(session, shown, unshared),
        uncommitted,
        [item for item in items if item.topic != "unshared"],
        [*notices(session), *session.notices],
        unpushed,
        [key for row in changes if row.group.agent or row.group.kind == "pressing" for key in row.ids],
        everywhere(session, not_exported),
        everywhere(session, shown, lambda each: on_another_branch(each, items)),
    )


def sharing(session: Session) -> Sharing:
    unshared, uncommitted, unpushed = zip(*everywhere(session, _sharing), strict=True)
    return Sharing(sum(unshared), sum(uncommitted), None if None in unpushed else sum(unpushed))


def _sharing(session: Session) -> list[Sharing]:
    repository = session.project and session.project.repository
    state = [session.stores.file.digest, repository and repository.refs_signature()]
    known, counts = session.view.cached("in git") or ([], [])
    if known != state:
        unpushed = _unpushed(session)
        counts = [len(_uncommitted(session)), None if unpushed is None else len(unpushed)]
        if not session.notices:
            session.view.cache("in git", [state, counts])
    return [Sharing(len(unshared(session)), *counts)]


def notices(session: Session) -> list[str]:
    """Return what a person should know about the projects themselves, each with the next step."""
    if (project := session.project) is None:
        return session.warnings()
    found = everywhere(session, lambda each: [(each.origin, notice) for notice in _notices(each)])
    own = [text for origin, text in found if not origin]
    others = [f"In {origin}: {text}" for origin, text in found if text not in own]
    others += [*_uncommitted_copies(session), *model_advice(session)]
    return [*own, *others, *adoption_notices(session, project)]


def _uncommitted_copies(session: Session) -> list[str]:
    repository = session.project and session.project.repository
    with noting_failure(session.notices):
        if repository and any(home.follows for home in session.stores.homes()):
            copies = sorted(home.file for home in homes.uncommitted(repository) if home.follows)
            return [f"{file} has changed. `norn diff` says how; commit it to share that." for file in copies]
    return []


def _notices(session: Session) -> list[str]:
    found, stores, project = session.warnings(), session.stores, session.require_project()
    found += [f"memory.json has {damage}; `norn import` repairs it." for damage in stores.file.damage[:3]]
    if stores.is_team_project() and not stores.file.exists:
        found.append("This branch has no memory.json; team memories wait until one that has it.")
    if ignored := config.ignored_settings(project.config_file):
        models = f" Its model can be {' or '.join(config.MODELS)}." if "model" in ignored else ""
        found.append(f".norn/config.toml cannot set {', '.join(ignored)}; Norn ignores that.{models}")
    return found


def model_advice(session: Session) -> list[str]:
    """Suggest the multilingual model if nobody has chosen one, and many notes are in another language."""
    if session.settings.is_model_chosen or not session.project:
        return []
    feed = session.view.feed
    rows = feed.rows_added(Cursor())
    texts = feed.contents(rows[:: len(rows) // _SAMPLE + 1]).values()
    if sum(is_foreign(text[:_SAMPLED_CHARACTERS]) for text in texts) <= _FOREIGN_SHARE * len(texts):
        return []
    return [_MODEL_ADVICE]


def on_another_branch(session: Session, items: list[ReviewItem]) -> list[Difference]:
    made_there = {each.id for each in not_exported(session) if not each.is_held}
    offered = {item.subject for item in items if item.topic == "offered"}
    edits = [each for each in session.journal.edits() if each.checkout == session.stores.checkout]
    known = session.view.in_file(change.id for change in edits).keys() | offered
    absent = [Difference(each.base, each.record) for each in edits if each.id not in known]
    return absent + [each for each in (unshared(session) if made_there else ()) if each.id in made_there]


def _uncommitted(session: Session) -> list[Difference]:
    if not (session.project and (data := read_memory_file(session.project.file))):
        return []
    if session.project.repository:
        with noting_failure(session.notices), suppress(StoreError, InputError):
            return FileHistory(session.project).uncommitted(data)
    return between({}, session.view.in_file())


def _unpushed(session: Session) -> list[Difference] | None:
    with noting_failure(session.notices):
        if session.project and session.project.repository:
            return FileHistory(session.project).unpushed()
    return None
