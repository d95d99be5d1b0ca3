"""What changed, when and by whom, in the journals and in git."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from norn_tui.core.errors import GitError
from norn_tui.core.model.difference import Difference, between
from norn_tui.core.model.memory import matching, resolve
from norn_tui.core.model.record import Record, is_live
from norn_tui.core.screening.gate import masked
from norn_tui.core.screening.risks import risks_in
from norn_tui.core.store import homes
from norn_tui.core.store.history import FileHistory
from norn_tui.core.store.homes import Home
from norn_tui.core.store.others import document_in
from norn_tui.features.memories.lookup import find_any_id
from norn_tui.features.memories.owners import everywhere, in_owner
from norn_tui.features.memories.trust import change_as_shown
from norn_tui.features.sharing.export import unshared
from norn_tui.session import Session

_FIRST_PAGE = 50
_QUICK_BYTES = 20 * 2**20  # For a version, git unpacks the whole file of that commit.
_BYTES_PER_COMMIT = 200_000  # The overhead of one commit, counted as bytes.


class Version(NamedTuple):
    """One change to one memory. `ref` is a commit's short hash or, for a local version, v1, v2 and so on."""

    ref: str
    at: str
    who: str
    difference: Difference
    summary: str
    commit: str = ""

    def to_json(self) -> dict[str, Any]:
        about = {"ref": self.ref, "at": self.at, "who": self.who, "summary": self.summary}
        return self.difference.to_json() | about | {"commit": self.commit or None}


def diff(session: Session, revisions: str) -> list[Difference]:
    """Return what changed in the repository, each new version with its risks, whoever has confirmed them."""
    project = session.require_project()
    repository, (start, end) = project.require_repository(), _ends(FileHistory(project), revisions)
    own, unexported = Home(session.folder), {} if end else dict(everywhere(session, _unexported))
    files = homes.changed(repository, *filter(None, (start, end))) if start else set()
    files |= set() if end else homes.uncommitted(repository) | unexported.keys()
    changes = []
    for home in (own, *sorted(files - {own})):
        known = session.view.packed_file() if home == own else ()
        history = FileHistory(project, known, home)
        now = history.records(end) if end else document_in(project, home, known).records
        old, now = history.records(start) if start else {}, now | unexported.get(home, {})
        typed = history.proposals(end, old | now)
        new = typed.keys() - (history.proposals(start, old) if start and typed else ())
        for each in between(old, now | {key: typed[key] for key in sorted(new)}):
            origin = "" if home == own else home.name
            # A diff ends up in CI's logs, which outlast a commit that held a secret.
            before, after = (
                masked(one) if one and is_live(one) else one for one in (each.before, each.after)
            )
            changes.append(Difference(before, after, risks_in(each.after or {}), origin, each.id in new))
    return [change_as_shown(session, each) for each in changes]


def _unexported(session: Session) -> list[tuple[Home, dict[str, Record]]]:
    return [(Home(session.folder), {each.id: each.after or {} for each in unshared(session)})]


def _ends(history: FileHistory, revisions: str) -> tuple[str, str]:
    """Return the commits that `A..B` or `A...B` compares. One revision has no end, and an unborn no start."""
    old, dots, new = revisions.partition("..." if "..." in revisions else "..")
    if not dots:
        is_unborn = revisions == "HEAD" and history.git.resolve("HEAD") is None
        return "" if is_unborn else _commit(history, old), ""
    start, end = _commit(history, old), _commit(history, new)
    if not (base := history.git.merge_base(start, end) if dots == "..." else start):
        cure = "If the clone is shallow, run `git fetch --unshallow`."
        raise GitError("The two revisions have no commit in common here.", cure)
    return base, end


@in_owner
def log(
    session: Session, prefix: str | None, limit: int | None = None, *, with_git: bool = True
) -> list[Version]:
    """Return one memory's versions, local and committed, or the latest commits' changes. Newest first."""
    if prefix is None:
        versions = list(islice(committed_versions(session, None), limit or _FIRST_PAGE))
    else:
        overridden = matching(prefix, session.view.cached("overridden") or ())
        memory_id = resolve(prefix, overridden) if overridden else find_any_id(session, prefix)
        versions = versions_of(session, memory_id, with_git=with_git)[:limit]
    return [each._replace(difference=change_as_shown(session, each.difference)) for each in versions]


def versions_of(session: Session, memory_id: str, *, with_git: bool = True) -> list[Version]:
    """Return a memory's versions as they are stored, newest first."""
    versions = []
    for number, step in enumerate(session.stores.steps_of(memory_id), 1):
        difference = Difference(step.before, step.after or {"id": memory_id, "forgotten": True})
        versions.append(Version(f"v{number}", step.at, step.agent or "you", difference, step.action))
    if with_git and session.project and session.project.repository:
        versions += committed_versions(session, memory_id)
    # Git's dates stop at whole seconds, and a commit follows the local change that it holds.
    return sorted(versions, key=lambda each: f"{each.at[:19]}~" if each.commit else each.at, reverse=True)


@in_owner
def recent_versions(session: Session, memory_id: str, limit: int) -> tuple[list[Version], bool]:
    """Return the latest versions, with git's if those are quick to read; and whether any may be missing."""
    project, home, is_quick = session.project, _home_of(session, memory_id), True
    if project and project.repository and (file := project.top / home.file).exists():
        affordable = _QUICK_BYTES // (file.stat().st_size + _BYTES_PER_COMMIT)
        is_quick = (
            affordable > 0 and len(FileHistory(project, home=home).git.log(affordable + 1)) <= affordable
        )
    versions = log(session, memory_id, with_git=is_quick)
    return versions[:limit], not is_quick or len(versions) > limit


def committed_versions(session: Session, memory_id: str | None) -> Iterator[Version]:
    home = _home_of(session, memory_id or "")
    for commit, difference in FileHistory(session.require_project(), home=home).changes(memory_id):
        yield Version(commit.sha[:8], commit.at, commit.author, difference, commit.subject, commit.sha)


def _home_of(session: Session, memory_id: str) -> Home:
    others = [] if session.view.in_file([memory_id]) else session.view.in_others([memory_id])
    return next((each.home for each in others if each.home), Home(session.folder))


def _commit(history: FileHistory, revision: str) -> str:
    if (sha := history.git.resolve(revision or "HEAD")) is None:
        raise GitError(f"Git knows no revision {revision!r}.", "Give a branch, a tag or a commit.")
    return sha
