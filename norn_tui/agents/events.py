"""Reading a hook event of any client, and shaping the reply. `clients/table.py` has each client's dialect."""

import json
import os
import re
from collections import Counter
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from norn_tui.core.clients.table import dialect_of
from norn_tui.core.clients.transcripts import Transcript

_EVENTS = {
    "start": "SessionStart sessionStart SubagentStart",
    "prompt": "UserPromptSubmit BeforeAgent beforeSubmitPrompt",
    "permission": "PermissionRequest permissionRequest",
    "before tool": "PreToolUse BeforeTool preToolUse",
    "after tool": "PostToolUse PostToolBatch AfterTool postToolUse",
    "failed tool": "PostToolUseFailure postToolUseFailure",
    "compaction": "PreCompact PreCompress preCompact PostCompaction",
    "stop": "Stop AfterAgent stop",
}
_MOMENTS = {name: moment for moment, names in _EVENTS.items() for name in names.split()}
_SHELLS = ("bash", "exec", "powershell", "run_in_terminal", "run_shell_command", "shell")
_EDITING = ("create", "edit", "patch", "replace", "write")
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "path")
_PATCH_KEYS = ("command", "input", "patch", "patchText")
_OLD_KEYS = ("old_string", "oldString", "old_str", "oldText")
_NEW_PART_KEYS = ("new_string", "newString", "new_str", "newText", "new_source", "newCode")
_NEW_KEYS = (*_NEW_PART_KEYS, "content", "contents", "file_text", "code")
_OUTPUT_KEYS = ("llmContent", "text_result_for_llm", "output", "stdout", "stderr")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update) File|Move to): (.+?)\r?$"
# Norn's tools, in each client's way to join a server's name to a tool's.
_NORNS_TOOL = r"(?:mcp__(?:plugin_norn_)?norn__|mcp_norn_|norn[-_/])([a-z]+)"
# How Gemini, Copilot and VS Code say, after a command's output, that it failed.
_FAILURE = r"(?m)^(?:Exit Code:|<shellId: .* exit code|Command exited with code) [1-9]"
_CLIENTS_LINES = r"(?m)^(?:</?untrusted_context>|<shellId: .*|Process Group PGID: .*)$|^Output: "
_ENDING = 200
_LAST_LINE = 10**8


class HookEvent:
    def __init__(self, fields: dict[str, Any], client: str) -> None:
        self._fields = fields
        self._name = _text(fields, "hook_event_name", "hookEventName", "hookName")
        self.client = client
        self.dialect = dialect_of(client)
        self.prompt = _text(fields, "prompt")
        self.source = _text(fields, "source")
        self.subagent = _text(fields, "agent_id")
        self.model = _text(fields, "model")
        self.turn = _text(fields, "prompt_id", "turn_id", "generation_id", "timestamp")
        session = _text(fields, "conversation_id", "session_id", "sessionId")
        self.transcript = Transcript(self.dialect, session, _text(fields, "transcript_path"))
        # A subagent has a context of its own. Without an id, nothing counts as said before.
        self.has_id = bool(session and (self.subagent or self._name != "SubagentStart"))
        self.conversation = f"{client} {session if self.has_id else os.urandom(8).hex()} {self.subagent}"

    @property
    def moment(self) -> str:
        """Return one of the keys of `_EVENTS`; empty for an event of no interest."""
        if self._name == "PreCompress" and self._fields.get("trigger") == "auto":
            return ""  # Gemini sends this on every turn, before it checks whether to compress.
        return _MOMENTS.get(self._name, "")

    @property
    def is_ordinary_stop(self) -> bool:
        """Tell whether the main agent stops of its own accord, and no hook has kept it on before."""
        was_kept_on = self._fields.get("stop_hook_active") or self._fields.get("loop_count")
        return not (was_kept_on or self.subagent) and _text(self._fields, "status") in ("", "completed")

    @property
    def is_interruption(self) -> bool:
        """Tell whether a person has cut a tool or the whole turn short."""
        return bool(self._fields.get("is_interrupt")) or self._fields.get("status") == "aborted"

    def is_attended(self, *, was_resumed: bool) -> bool:
        """Tell whether a person is known to be there. A script can resume what a person has begun."""
        if self._fields.get("attended") is True or os.environ.get(self.dialect.attended_variable) == "1":
            return True
        return not was_resumed and self.transcript.began_attended()

    @cached_property
    def started_in(self) -> Path | None:
        """Return the folder that the client was opened on, if it tells. Of several, one with memories."""
        variable = os.environ.get(self.dialect.project_variable, "")
        roots = _listed(self._fields.get("workspace_roots")) or [variable]
        if os.name == "nt":  # Cursor writes a Windows path as /c:/….
            roots = [re.sub(r"^/(?=\w:)", "", root or "") for root in roots]
        folders = [Path(root) for root in roots if root]
        return max(folders, key=lambda folder: (folder / ".norn").is_dir(), default=None)

    @cached_property
    def folder(self) -> Path:
        """Return the folder that the agent works in now."""
        return Path(_text(self._fields, "cwd") or self.started_in or "").absolute()

    @cached_property
    def calls(self) -> list["ToolCall"]:
        if not self.moment.endswith("tool") and self.moment != "permission":
            return []
        listed = _decoded(self._fields.get("tool_calls")) or [self._fields]
        return [ToolCall(fields, self) for fields in _listed(listed) if isinstance(fields, dict)]

    def with_context(self, text: str) -> dict[str, Any]:
        text = re.sub(r"(?m)^(.*?) > ", rf"\1 {self.dialect.quote_mark} ", text)
        key = self.dialect.context_key
        reply = {key: text} if key else self._nested({"additionalContext": text})
        return {**reply, **(self.dialect.prompt_reply if self.moment == "prompt" else {})}

    def denying(self, reason: str) -> dict[str, Any]:
        if not self.dialect.denial:
            return self._nested({"permissionDecision": "deny", "permissionDecisionReason": reason})
        key, value, reason_key = self.dialect.denial
        return {key: value, reason_key: reason}

    def for_user(self, line: str) -> dict[str, Any]:
        return {self.dialect.user_key: line} if line and self.dialect.user_key else {}

    def one_more_turn(self, reason: str) -> dict[str, Any]:
        reply = {"decision": "block", "reason": reason}
        return self._nested(reply) if self.dialect.nests_question else reply

    def allowing(self) -> dict[str, Any]:
        allowed = {"behavior": "allow"}
        return self._nested({"decision": allowed}) if self.dialect.nests_permission else allowed

    def _nested(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": self._name, **fields}}


class ToolCall:
    def __init__(self, fields: dict[str, Any], event: HookEvent) -> None:
        self._fields = fields
        self._event = event
        self.id = _text(fields, "tool_use_id")
        self.name = _text(fields, "tool_name", "toolName")
        given = fields.get("tool_input")
        self.arguments: dict[str, Any] = given if isinstance(given, dict) else {"input": given}
        self.command = _text(self.arguments, "command") if self.name.lower() in _SHELLS else ""
        self.is_edit = event.moment == "after tool" and any(word in self.name.lower() for word in _EDITING)
        self.may_write_anywhere = self.name.lower().startswith("mcp") and not self.norns_tool
        parts = self.arguments.get("edits") or self.arguments.get("replacements")
        self._edits = [self.arguments, *_listed(parts)]

    @property
    def norns_tool(self) -> str:
        """Return Norn's own name for the tool; empty if the tool is another's."""
        found = re.fullmatch(_NORNS_TOOL, self.name) if "norn" in self.name else None
        return found[1] if found else ""

    @cached_property
    def files(self) -> list[str]:
        """Return the full paths of the files that it reads or edits."""
        if self.command:
            from norn_tui.core.code.shell_reads import files_read

            return files_read(self.command, self._event.folder)
        paths = (str(self._event.folder / name) for name in ([] if self.norns_tool else self._named_files()))
        return [path for path in paths if not os.path.isdir(path)]  # noqa: PTH112 - a name may be too long

    @property
    def places(self) -> list[str]:
        """Return its files, as `path:10-20` where its arguments tell which lines it reads."""
        given = self.arguments
        first, last = [*_listed(given.get("view_range")), None, None][:2]
        first = first or given.get("offset") or given.get("start_line") or given.get("startLine") or 1
        last = last or given.get("end_line") or given.get("endLine")
        if isinstance(first, int) and isinstance(given.get("limit"), int):
            last = first + given["limit"] - 1
        if self.command or not isinstance(first, int) or (first <= 1 and not last):
            return self.files
        return [
            f"{path}:{first}-{last if isinstance(last, int) and last > 0 else _LAST_LINE}"
            for path in self.files
        ]

    @property
    def typed(self) -> str:
        """Return all the text in its arguments."""
        from norn_tui.core.model.record import strings_in

        return "\n".join(strings_in([*self.arguments.values()]))

    def added_to(self, path: str) -> str:
        """Return the text that an edit puts in one of its files, without the lines that it only keeps."""
        folder, lines = self._event.folder, list[str]()
        for name, patch in pairwise(re.split(_PATCHED_FILE, self.typed)):
            lines += re.findall(r"(?m)^\+(.*)", patch) if str(folder / name) == path else []
        for edit in self._edits:
            if str(folder / (_text(edit, *_PATH_KEYS) or path)) == path:
                old, new = (map(str.strip, _text(edit, *keys).split("\n")) for keys in (_OLD_KEYS, _NEW_KEYS))
                lines += Counter(new) - Counter(old)
        return "\n".join(lines)

    @property
    def error(self) -> str:
        """Return what a failed command printed; empty for any other call."""
        fields = self._fields
        if not self.command or fields.get("is_interrupt"):
            return ""
        if error := _text(fields, "error", "error_message"):
            return error
        result = (
            fields.get("tool_response") or fields.get("tool_result") or _decoded(fields.get("tool_output"))
        )
        parts = result if isinstance(result, dict) else {"output": result}
        output = "\n".join(filter(None, (_text(parts, key) for key in _OUTPUT_KEYS)))
        if parts.get("success") is False or parts.get("exitCode"):
            return f"{output}\n{_text(parts, 'error')}".strip()
        if re.search(_FAILURE, output[-_ENDING:]):
            return re.sub(_CLIENTS_LINES, "", output)
        return output if output and self._event.transcript.has_failed(self.id) else ""

    def _named_files(self) -> list[str]:
        names = [_text(edit, key) for edit in self._edits for key in _PATH_KEYS]
        names += _listed(self.arguments.get("files"))
        if self.is_edit:  # A patch names its files itself, whatever the tool is called.
            parts = (self.arguments.get(key) for key in _PATCH_KEYS)
            patch = "\n".join(str(line) for part in parts for line in _listed(part) or [part])
            names += re.findall(_PATCHED_FILE, patch)
        return [name for name in names if name and isinstance(name, str)]


def _text(fields: object, *keys: str) -> str:
    """Return the first text under one of these keys."""
    values = map(fields.get, keys) if isinstance(fields, dict) else ()
    return next((value for value in values if value and isinstance(value, str)), "")


def _decoded(value: object) -> object:
    """Return the value that a client has sent as JSON inside a string; any other as it is."""
    with suppress(ValueError):
        return json.loads(value) if isinstance(value, str) else value
    return value


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
