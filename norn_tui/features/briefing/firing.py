"""Telling an agent of a memory at the moment that its edit or its command has one of the triggers."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from norn_tui.core.agent_text.budget import excerpt
from norn_tui.core.agent_text.prompts import IS_DATA
from norn_tui.core.agent_text.quoting import detail
from norn_tui.core.clients.conversation import Facts
from norn_tui.core.code import gains
from norn_tui.core.code.shell_reads import only_reads, text_written
from norn_tui.core.code.sources import Sources
from norn_tui.core.model.memory import Memory
from norn_tui.core.model.record import Record
from norn_tui.core.model.triggers import Added
from norn_tui.core.store.doubts import UNANSWERED
from norn_tui.core.store.history import FileHistory
from norn_tui.core.text import one_line
from norn_tui.features.briefing.delivery import Delivery, Item, Sections
from norn_tui.features.memories.lookup import find_entry, triggers_of
from norn_tui.features.memories.rules import Firing, fired
from norn_tui.session import Session

_AFTERWARDS = f"From Norn, the project's memory: check what you just did against this. {IS_DATA}"
_STOPPED = (
    "Norn stopped this command once, because of a rule of this project. If the command keeps the rule, or"
    f" the user wants it anyway, repeat it and it will run. {IS_DATA}"
)
_IN_FULL, _MOST = 5000, 6500  # Characters: up to the first whole texts are given, then titles.


class Work(NamedTuple):
    """What an agent has just done."""

    edits: list[tuple[str, str]]  # Each file that a tool edited, with the text that it put there.
    commands: list[str]
    since: float  # After a command, the files that were written since this time are read.


class Alert(NamedTuple):
    text: str = ""
    for_user: str = ""


def after_work(session: Session, work: Work, told: Facts) -> Alert:
    """Return the memories that this work fires, and that have not yet fired in the conversation."""
    if not (triggers_of(session) or session.view.rows_with("path")):  # Drift needs to know what it wrote.
        return Alert()
    added, commands = _added(session, work, told), "\n".join(work.commands)
    # A search for a trigger's text does not use it.
    doing = "\n".join(command for command in work.commands if not only_reads(command))
    unseen = "" if added else text_written(commands)  # It may have gone where git does not look.
    found = fired(session, added, f"{doing}\n{unseen}", commands)
    news = [firing for firing in found if _fact(firing.memory) not in told]
    return _alert(session, news, _AFTERWARDS, told)


def before_command(session: Session, command: str, told: Facts, history: Facts) -> Alert:
    """Return the rules that stop a command. Each does so once in a conversation."""
    stopping = [
        Firing(memory, hits)
        for memory, hits in fired(session, {}, "", command)
        if memory.rule and f"stopped {memory.id}" not in history
        if _is_approved(session, memory, {hit.trigger for hit in hits})
        if history.add(f"stopped {memory.id}")
    ]
    return _alert(session, stopping, _STOPPED, told)


def _added(session: Session, work: Work, told: Facts) -> Added:
    if not (project := session.project):
        return {}
    # In a package, the rules from above also hold for the files outside it.
    project = replace(project, root=project.top) if session.has_neighbours else project
    sources, base = Sources(project), "HEAD"
    lines: dict[str, Mapping[int, str]] = {}
    for file, typed in work.edits:
        if path := sources.locate(str(session.path_of(file)), session.start):
            lines[path] = {**lines.get(path, {}), **gains.typed_lines(sources, path, typed)}
            if not work.commands:  # So that the next command is not blamed for the rest of the file.
                told.add(gains.version(sources, path))
    if work.commands and project.repository:
        paths, base = gains.written_since(sources, project.repository, work.since)
        lines |= {
            path: gains.lines_of(sources, path) for path in paths if told.add(gains.version(sources, path))
        }
    # Git is asked only about the files that have a trigger at all.
    suspects = {hit.path: lines[hit.path] for hit in triggers_of(session).in_files(lines)}
    added, folder = gains.without_committed(sources, suspects, base), session.require_project().root
    return {Path(os.path.relpath(project.root / path, folder)).as_posix(): own for path, own in added.items()}


def _is_approved(session: Session, memory: Memory, triggers: set[str]) -> bool:
    """Tell whether a person wrote or confirmed this rule with one of these triggers, or a commit has it."""

    def says_so(version: Record | None) -> bool:
        if not (version and "rule" in version and version["content"] == memory.content):
            return False
        return not triggers.isdisjoint(version.get("triggers", ()))

    journals, project, home = session.stores.journals, session.project, find_entry(session, memory.id).home
    if home and not home.follows:
        return session.run_at(home.folder, _is_approved, memory, triggers)
    steps = [step for journal in journals for step in journal.steps.of("id", memory.id)]
    is_persons = any(not step.agent and step.action != "export" and says_so(step.after) for step in steps)
    if is_persons and not session.stores.doubts(*UNANSWERED, ids=[memory.id]):
        return True
    if not (project and project.repository):
        return False
    history = FileHistory(project, home=home)
    return says_so(history.find(history.git.blob_at("HEAD"), {memory.id}).get(memory.id))


def _alert(session: Session, firings: list[Firing], opening: str, told: Facts) -> Alert:
    """Lay out the firings, log them, and note them as told."""
    sections: Sections = {}
    size, given, is_stop = 0, [], opening == _STOPPED
    for memory, (hit, *_) in firings:
        # A hook that runs beside this one may just have said the same.
        if size > _MOST or not (told.add(_fact(memory)) or is_stop):
            continue
        item = Item(memory, excerpt(memory.content, None, _IN_FULL // 2))
        item = item if size + len(item.line) < _IN_FULL else Item(memory, memory.title, is_title=True)
        heading = f"{'Rule' if memory.rule else 'Note'} for {detail(str(hit))}"
        sections.setdefault(heading, []).append(item)
        size += len(heading) + len(item.line)
        given.append(memory)
        cause = "stopped" if is_stop else "edit" if hit.path else "command"
        session.log("fired", [memory.id], str(hit) if hit.path else hit.trigger, cause)
    if not given:
        return Alert()
    omitted = len(firings) - len(given) if size > _MOST else 0
    closing = [f"{omitted:,} more omitted; `verify` lists the rules."] if omitted else []
    delivery = Delivery([opening], sections, omitted, closing)
    for fact in delivery.facts_told:
        told.add(fact)
    rules = "; ".join(f"[{each.short_id}] {each.title}" for each in given if each.rule)
    did = "stopped a command once for the rule" if is_stop else "told the agent of the rule"
    return Alert(delivery.text, one_line(f"Norn {did} {rules}", 300) if rules else "")


def _fact(memory: Memory) -> str:
    return f"fired {memory.id} {memory.content}"
