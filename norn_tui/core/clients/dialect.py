"""How a client deals with hooks and instruction files. Each client's values are in `table.py`."""

import os
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

_INCLUDE = r"(?s)```.*?```|`[^`\n]*`|(?<!\S)@([\w./-]*\w)"  # In code, an @ includes nothing.
_GEMINI_EVENTS = ("BeforeAgent", "AfterAgent", "BeforeTool", "AfterTool", "PreCompress")
_COPILOT_VARIABLES = ("COPILOT_PROJECT_DIR", "COPILOT_AGENT_PROMPT")  # The second is its cloud agent's.
_DEVIN_TOOLS = ("edit", "exec", "read", "write")


class Documents(NamedTuple):
    """The files that a client is sure to load by itself. A rule from any other file is given by Norn."""

    names: tuple[str, ...] = ()  # At the project's root. Those in subfolders load late, or never.
    fallback: str = ""  # Loaded where there is none of `names`.
    follows_includes: bool = False  # Whether `@path` in them loads that file too.
    rule_files: str = ""  # A glob of further files, which load if their text starts as `always` says.
    always: str = ""
    most_bytes: int = 2**22  # It cuts the text there, and counts that of the folders above first.

    def loaded(self, root: Path, documents: Iterable[str]) -> list[str]:
        """Return those of a project's `documents` that the client has put before its agent."""
        names = [name for name in self.names if (root / name).is_file()] or [self.fallback]
        files = [root / name for name in names if name and _size_down_to(root, name) <= self.most_bytes]
        for file in tuple(files) if self.follows_includes else ():
            files += [file.parent / name for name in re.findall(_INCLUDE, self._text(file)) if name]
        resolved = {file.resolve() for file in files}
        return [
            name
            for name in documents
            if (root / name).resolve() in resolved
            or (fnmatchcase(name, self.rule_files) and re.match(self.always, self._text(root / name)))
        ]

    def _text(self, file: Path) -> str:
        if not file.is_file():
            return ""
        with file.open(encoding="utf-8-sig", errors="replace") as text:
            return text.read(self.most_bytes)


class Dialect(NamedTuple):
    """The defaults are Claude Code's formats, which most clients follow."""

    documents: Documents = Documents()
    project_variable: str = ""  # Names the folder in which it was started.
    # How it takes replies.
    context_key: str = ""  # A top-level key for added text, in place of `hookSpecificOutput`.
    prompt_reply: Mapping[str, object] = {}  # What a reply to a prompt needs beside the text.
    nests_question: bool = False
    nests_permission: bool = True
    denial: tuple[str, str, str] | None = None  # A top-level key, its value, and the key for the reason.
    user_key: str = "systemMessage"  # For a line that the user sees; empty if it shows none.
    quote_mark: str = ">"
    may_ignore: tuple[str, ...] = ()  # The moments at which added text may not reach the model.
    needs_instructions: bool = False  # It hides the server's instructions, so the briefing repeats them.
    # How it shows that a person is there. Without such a sign, the run may be a script's.
    attended_variable: str = ""  # It is "1" then.
    attended_transcript: str = ""  # A pattern for the transcript's path or first line.
    # What it writes to its transcript, but leaves out of its events. Each value is a dotted path of keys.
    sessions: str = ""  # If its events do not name the file: the folder with SESSION/events.jsonl.
    model_at: tuple[str, ...] = ()
    exit_code_at: str = ""
    # Over MCP.
    call_id_key: str = ""  # The key of `_meta` with the id that the hook before the call also gets.
    fetches_prompts: bool = False  # It gets every prompt as it starts, without being asked to.


def sender(fields: Mapping[str, object], named: str) -> str:
    """Return the client that sent an event. Cursor, Copilot, VS Code and Devin also run Claude Code's hooks.

    The event's fields come first: one client may run in another's shell, and inherit its variables.
    """
    if "workspace_roots" in fields or "conversation_id" in fields:
        return "cursor"
    if named:
        return named
    folders = re.split(r"[/\\]", str(fields.get("transcript_path") or ""))
    if fields.get("hook_event_name") in _GEMINI_EVENTS or ".gemini" in folders[-5:]:
        return "gemini"
    if "workspaceStorage" in folders or "hookEventName" in fields:
        return "vscode"
    is_dated = "timestamp" in fields  # Claude Code's, Codex's and Devin's events are not.
    if is_dated and any(name in os.environ for name in _COPILOT_VARIABLES):
        return "copilot"
    if is_dated and os.environ.get("GEMINI_SESSION_ID") == fields.get("session_id", ""):
        return "gemini"
    if "DEVIN_PROJECT_DIR" in os.environ and ".claude" not in folders:
        return "devin"
    if is_dated:
        return "vscode"
    if fields.get("tool_name") in _DEVIN_TOOLS:
        return "devin"
    return "codex" if folders[-1].startswith("rollout-") or ".codex" in folders else "claude-code"


def _size_down_to(root: Path, name: str) -> int:
    files = (folder / name for folder in (root, *root.parents))
    return sum(file.stat().st_size for file in files if file.is_file())
