"""Hook events, in the dialects of Claude Code, Codex, Gemini and Cursor."""

import os
import re
from pathlib import Path
from typing import Any

_MOMENTS = {
    "SessionStart": "start",
    "sessionStart": "start",
    "UserPromptSubmit": "prompt",
    "BeforeAgent": "prompt",
    "beforeSubmitPrompt": "prompt",
    "PreToolUse": "tool",
    "PostToolUse": "tool",
    "PostToolUseFailure": "tool",
    "AfterTool": "tool",
    "postToolUse": "tool",
    "Stop": "stop",
    "AfterAgent": "stop",
    "PreCompact": "compaction",
    "PreCompress": "compaction",
    "preCompact": "compaction",
}
_GEMINI_EVENTS = ("BeforeAgent", "AfterAgent", "AfterTool", "PreCompress")
_PATH_KEYS = ("file_path", "notebook_path", "absolute_path", "path")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update) File|Move to): (.+?)\r?$"


class HookEvent:
    def __init__(self, fields: dict[str, Any], client: str) -> None:
        self._fields = fields
        self._name = self._text("hook_event_name")
        # Cursor also runs the hooks that were set up for Claude Code.
        self._is_cursors = "workspace_roots" in fields or "conversation_id" in fields
        self.client = "cursor" if self._is_cursors else client or self._likely_client()
        self.prompt = self._text("prompt")
        self.error = "" if fields.get("is_interrupt") else self._text("error")
        self.is_resumed = self._text("source") == "resume"
        self.has_been_kept_on = bool(fields.get("stop_hook_active"))  # By a hook, the last time it stopped.

    @property
    def moment(self) -> str:
        """Return "start", "prompt", "tool" or "compaction"; empty for an event of no interest."""
        if self._name == "PreCompress" and self._text("trigger") == "auto":
            return ""  # Gemini sends this on every turn, before it checks whether to compress.
        return _MOMENTS.get(self._name, "")

    @property
    def conversation(self) -> str:
        """Return a key for the conversation.

        A subagent has a context of its own. With no id, nothing counts as said before.
        """
        session = self._text("conversation_id") or self._text("session_id") or os.urandom(8).hex()
        return f"{self.client} {session} {self._text('agent_id')}"

    @property
    def folder(self) -> Path:
        roots = self._fields.get("workspace_roots") or [""]
        if os.name == "nt":  # Cursor writes a Windows path as /c:/….
            roots = [re.sub(r"^/(?=\w:)", "", root) for root in roots]
        root = next((root for root in roots if Path(root, ".norn").is_dir()), roots[0])
        return Path(self._text("cwd") or root or os.environ.get("CLAUDE_PROJECT_DIR", ""))

    @property
    def files(self) -> list[str]:
        given = self._fields.get("tool_input")
        if not isinstance(given, dict):
            return []
        names = [given[key] for key in _PATH_KEYS if given.get(key)]
        if self._text("tool_name") == "apply_patch":
            patch = given.get("command", "")
            names += re.findall(_PATCHED_FILE, "\n".join(patch) if isinstance(patch, list) else patch)
        return [str(self.folder.absolute() / name) for name in names]

    @property
    def command(self) -> str:
        """Return the command line of a call to the shell; empty for any other event."""
        given = self._fields.get("tool_input")
        command = given.get("command") if isinstance(given, dict) else None
        return command if self._text("tool_name") == "Bash" and isinstance(command, str) else ""

    @property
    def has_edited(self) -> bool:
        is_after = self.moment == "tool" and self._name not in ("PreToolUse", "PostToolUseFailure")
        return is_after and not self._text("tool_name").lower().startswith("read")

    def reply(self, context: str) -> dict[str, Any]:
        if self._is_cursors:
            return {"additional_context": context} | ({"continue": True} if self.moment == "prompt" else {})
        return {"hookSpecificOutput": {"hookEventName": self._name, "additionalContext": context}}

    def one_more_turn(self, reason: str) -> dict[str, Any]:
        return {"decision": "block", "reason": reason}

    def _likely_client(self) -> str:
        folders = Path(self._text("transcript_path")).parts
        if self._name in _GEMINI_EVENTS or ".gemini" in folders:
            return "gemini"
        return "codex" if ".codex" in folders else "claude-code"

    def _text(self, key: str) -> str:
        value = self._fields.get(key)
        return value if isinstance(value, str) else ""
