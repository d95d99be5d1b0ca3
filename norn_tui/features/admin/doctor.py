"""`norn doctor`: each part of an installation, and the fix for each fault."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from norn_tui.core import paths
from norn_tui.core.clients.checkup import check, start_server
from norn_tui.core.errors import NornError
from norn_tui.core.git import setup
from norn_tui.core.git.hook import CommitHook
from norn_tui.core.git.ignoring import ignored
from norn_tui.core.store import spare
from norn_tui.core.text import plural
from norn_tui.features.access import AccessFile
from norn_tui.features.admin.connect import all_targets
from norn_tui.features.sharing.projects import missing_journal
from norn_tui.session import Session


class Finding(NamedTuple):
    part: str
    detail: str
    fix: str = ""  # Empty unless it is a fault.
    advice: str = ""  # For what works only in part, or only after a step of the user's.


def examine(open_session: Callable[[], Session]) -> list[Finding]:
    """Check each part in a session of its own, so that one run shows all faults."""
    checks: dict[str, Callable[[Session], Iterable[Finding]]] = {
        "data": _check_for_loss,  # First, since reading starts a new journal in place of one that is gone.
        "memories": _check_memories,
        "journal": _check_journals,
        "git": _check_git,
        "model": _check_engine,
        "agents": _check_clients,
        "access": _check_access,
    }
    findings: list[Finding] = []
    for part, run in checks.items():
        try:
            findings += run(open_session())
        except NornError as error:
            findings.append(Finding(part, error.cause, error.next_step or "Fix that and run this again."))
        except Exception as error:  # noqa: BLE001 - the other checks may still explain it
            findings.append(Finding(part, str(error), "Check the free space and the permissions."))
    return findings


def _check_for_loss(session: Session) -> Iterator[Finding]:
    """Notice a journal that has gone since this checkout was last read, and has no spare to restore it."""
    journal, advice = session.journal, "Put it back from a backup, if it had private or unshared memories."
    if session.view.database.path.exists() and not (journal.database.path.exists() or spare.folders(journal)):
        yield Finding("journal", f"{journal.database.path} was missing, so a new one has begun", advice)
    elif session.project and (notice := missing_journal(session, session.project)):
        yield Finding("journal", notice, advice=advice)


def _check_memories(session: Session) -> Iterator[Finding]:
    count, damage = session.run(lambda _: (len(session.view.rows()), session.stores.file.damage))
    place = session.project.root if session.project else "the global store"
    yield Finding("memories", f"{plural(count, 'memory')} in {place}")
    yield from (Finding("memories", warning, "Correct that.") for warning in session.warnings())
    yield from (Finding("memory.json", each, "Run `norn import`.") for each in damage[:3])


def _check_journals(session: Session) -> Iterator[Finding]:
    if folder := paths.original_of(paths.data_dir()):
        advice = "In a coding agent's sandbox, reading works, and writing needs the MCP tools."
        yield Finding("journal", f"{folder} cannot be written from here", advice=advice)
        return
    for journal in session.stores.journals:
        journal.set_aside_if_damaged()
        yield Finding("journal", str(journal.database.path))
        for aside in journal.folder.glob("damaged-*"):
            fix = "Read what it holds with `sqlite3 journal.db .recover`, then delete the folder."
            yield Finding("journal", f"a damaged journal is kept in {aside}", fix)


def _check_engine(session: Session) -> list[Finding]:
    from norn_tui.core.engine.model_files import model_fault

    config = session.settings
    if os.environ.get("NORN_ENGINE") == "off":
        return [Finding("model", "turned off by NORN_ENGINE: recall uses keywords only")]
    if fault := model_fault(config):
        return [Finding("model", fault, "Run `norn import` with the network up.")]
    return [Finding("model", config.model), session.run(_check_index)]


def _check_index(session: Session) -> Finding:
    built = session.checkout.search.build()
    if built.mode == "hybrid" and not built.note:
        return Finding("index", "complete")
    return Finding("index", built.note, "Fix that, then run `norn engine stop` and `norn import`.")


def _check_clients(session: Session) -> list[Finding]:
    start, findings = cache(start_server), []
    root = session.project.root if session.project else None
    for target in all_targets(session):
        try:
            findings += [Finding(target.client.name, *found) for found in check(target, start, root)]
        except (NornError, OSError) as error:
            findings.append(Finding(target.client.name, str(error), "Mend that file."))
    return findings or [Finding("agents", "none is connected", advice="`norn connect` does that.")]


def _check_access(session: Session) -> list[Finding]:
    return [Finding("access", f"{name}: {rights}") for name, rights in AccessFile().rights.items()]


def _check_git(session: Session) -> Iterator[Finding]:
    if not ((project := session.project) and project.repository and project.file.exists()):
        return
    program = setup.driver_program(project.repository)
    if not program:
        yield Finding("merge driver", "not registered in this clone", "Run `norn import`.")
    elif not shutil.which(program):
        yield Finding("merge driver", f"git cannot find {program}", "Run `norn import` to register it again.")
    elif setup.attribute(project.file, "merge") != "norn":
        yield Finding("merge driver", ".norn/.gitattributes does not name it", "Run `norn init`.")
    elif setup.is_driver_outdated(project.repository):
        yield Finding("merge driver", "registered, but it cannot renew MEMORY.md", advice="Run `norn init`.")
    else:
        yield Finding("merge driver", "registered")
    if ignored(project.repository, [project.file]):
        yield Finding("memory.json", "git ignores it, so no teammate gets it", "Take it out of .gitignore.")
    if setup.attribute(project.file, "filter") == "lfs":
        yield Finding("memory.json", "Git LFS has it, so it cannot be merged", "Run `norn init`.")
    yield Finding("pre-commit hook", *CommitHook(project.repository, project.root).state())
