"""`norn check`: is a memory file fit to merge? It reads the file alone: no journal, no model."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from norn_tui.checkout import starting_folder
from norn_tui.core.errors import InputError, NornError
from norn_tui.core.model import followed, memory_file
from norn_tui.core.model.memory_file import MemoryFile
from norn_tui.core.model.record import Record, are_comparable, is_live
from norn_tui.core.screening import gate, secrets
from norn_tui.core.screening.risks import risks_in
from norn_tui.core.store import homes, project, readable
from norn_tui.core.store.project import read_memory_file
from norn_tui.session import Actor


class Checked(NamedTuple):
    problems: list[str]  # Each with its cure.
    # Risky texts are no failure: a team may mean them, and no file can say that a user has confirmed one.
    risky: Sequence[str] = ()


def check_files(paths: Sequence[Path], folder: Path | None) -> Checked:
    """Check these files or, without any, all those of the repository at `folder`."""
    paths = paths or _files_around(starting_folder(folder))
    # A commit may change only the readable copy, which then stands for its memory file.
    files = (path.with_name(project.FILE.name) if path.name == readable.NAME else path for path in paths)
    results = {file: _check(file) for file in dict.fromkeys(files)}

    def placed(file: Path, line: str) -> str:
        return line if len(results) == 1 or str(file.parent) in line else f"{file}: {line}"

    problems = [placed(file, line) for file, result in results.items() for line in result.problems]
    return Checked(problems, [placed(file, line) for file, each in results.items() for line in each.risky])


def _files_around(start: Path) -> list[Path]:
    root, repository = project.locate(start)
    if root is None:
        raise InputError(f"There is no .norn/memory.json at or above {start}.", "Run `norn init` first.")
    listed = [repository.root / home.file for home in sorted(homes.listed(repository))] if repository else []
    # A sparse checkout lacks some files, and a repository's root need not be a project.
    return [*filter(os.path.lexists, [root / project.FILE, *listed])] or [root / project.FILE]


def _check(file: Path) -> Checked:
    """Return a file's problems, and its risky texts. Its readable copy counts as part of it."""
    try:
        if (data := read_memory_file(file)) is None:
            return Checked([f"{file} does not exist. `norn init` creates it."])
        if file.suffix == followed.SUFFIX:
            return _check_copy(file, followed.parse(data, str(file))[1])
        document = memory_file.parse(data, str(file))
        page = readable.read(file, document.records.values)
    except NornError as error:
        return Checked([str(error)])
    problems = [f"{file}: {damage}. `norn import` repairs it." for damage in document.damage]
    problems += [secrets.redact(each.problem) for each in document.set_aside.values()]
    if found := secrets.find_secret(document.unknown):
        problems.append(f"{file} holds a secret ({found.kind}: {found.masked}). Remove it and revoke it.")
    copy = readable.beside(file)
    if copy.is_symlink() or (copy.is_file() and readable.is_outdated(page, document.records.values())):
        problems.append(f"{copy} says something other than {file.name} does. `norn export` renews it.")
    live = {key: record for key, record in document.records.items() if is_live(record)}
    problems += _rival_replacements(live)
    problems += [problem for record in live.values() for problem in _problems(record, live)]
    proposals = [readable.proposed(*each)[0] for each in page.typed.items()]
    for text, proposal in zip(page.typed, proposals, strict=True):
        if found := secrets.find_secret(text) or gate.secret_in(proposal, {}):
            secret = f"{found.kind}: {found.masked}"
            problems.append(f"A proposal in {copy} holds a secret ({secret}). Remove it and revoke it.")
    named = [(key[:8], record) for key, record in live.items()]
    named += [(f"The proposal {each['id'][:8]} in {copy.name}", each) for each in proposals]
    return Checked(problems, _risky(named))


def _check_copy(file: Path, copy: MemoryFile) -> Checked:
    problems = [f"{file}: {damage}" for damage in copy.damage]
    named = [(f"{key[:8]} of {file.stem}", record) for key, record in copy.records.items()]
    problems += [
        f"{name} holds a secret ({found.kind}: {found.masked}). Revoke it, and run `norn follow --update`."
        for name, record in named
        if (found := gate.secret_in(record, {}))
    ]
    return Checked(problems, _risky(named))


def _risky(named: list[tuple[str, Record]]) -> list[str]:
    is_agent = bool(Actor.from_environment().agent)
    risky = [
        f"{name} is risky: {risk.unquoted() if is_agent else risk}"
        for name, record in named
        for risk in risks_in(record)
    ]
    return [*map(secrets.redact, risky)]


def _problems(record: Record, live: dict[str, Record]) -> Iterator[str]:
    own = record["id"][:8]
    if found := gate.secret_in(record, {}):
        secret = f"{found.kind}: {found.masked}"
        yield f"{own} holds a secret ({secret}). Revoke it, and run `norn forget --purge {own}`."
    if "revived" in record:
        yield f"{own} is in conflict: edited, but also forgotten. Confirm or forget it, then export."
    for other in record.get("conflicts", ()):
        # Both texts name each other, so report the pair from one end.
        if other in live and (other > record["id"] or record["id"] not in live[other].get("conflicts", ())):
            yield f"{own} and {other[:8]} are in conflict after a merge. Run `norn settle`, then export."


def _rival_replacements(live: dict[str, Record]) -> list[str]:
    first: dict[str, Record] = {}
    pairs = {
        (rival["id"], key)
        for key, record in live.items()
        for old in record.get("replaces", ())
        if (rival := first.setdefault(old, record)) is not record and are_comparable(rival, record)
    }
    return [
        f"{one[:8]} and {other[:8]} are in conflict: both replace one memory. Run `norn settle`, then export."
        for one, other in sorted(pairs)
    ]
