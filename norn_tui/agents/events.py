"""Hook events in each client's dialect: who sent one, what it says, and how to answer it."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from norn_tui.agents.tool_calls import ToolCall, text_at

_EVENTS = {
    "start": "SessionStart sessionStart SubagentStart",
    "prompt": "UserPromptSubmit BeforeAgent beforeSubmitPrompt",
    "permission": "PermissionRequest permissionRequest",
    "before tool": "PreToolUse BeforeTool",
    "after tool": "PostToolUse PostToolUseFailure PostToolBatch AfterTool postToolUse",
    "compaction": "PreCompact PreCompress preCompact PostCompaction",
    "stop": "Stop AfterAgent stop",
}
_MOMENTS = {name: moment for moment, names in _EVENTS.items() for name in names.split()}
_GEMINI_EVENTS = ("BeforeAgent", "AfterAgent", "BeforeTool", "AfterTool", "PreCompress")
_DEVIN_TOOLS = ("edit", "exec", "read", "write")
_QUOTE_MARK = r"(?m)^(.*?) > "


class HookEvent:
    def __init__(self, fields: dict[str, Any], client: str, *, is_certain: bool = False) -> None:
        """Read an event. Unless `client` is certain, the event's own marks may show it to be another's."""
        self._fields = fields
        self._name = self._text("hook_event_name", "hookEventName", "hookName")
        self.client = client if is_certain else self._sender(client)
        self.prompt = self._text("prompt")
        self.source = self._text("source")
        self.subagent = self._text("agent_id")
        self.model = self._text("model")
        self.turn = self._text("prompt_id", "turn_id", "generation_id", "timestamp")
        self.session = self._text("conversation_id", "session_id", "sessionId")
        self.transcript = self._text("transcript_path")

    @property
    def moment(self) -> str:
        """Return one of the keys of `_EVENTS`; empty for an event of no interest."""
        if self._name == "PreCompress" and self._text("trigger") == "auto":
            return ""  # Gemini sends this on every turn, before it checks whether to compress.
        return _MOMENTS.get(self._name, "")

    @property
    def may_ask(self) -> bool:
        """Tell whether the main agent stops of its own accord, and no hook has kept it on before."""
        was_kept_on = self._fields.get("stop_hook_active") or self._fields.get("loop_count")
        return not (was_kept_on or self.subagent) and self._text("status") in ("", "completed")

    @property
    def has_succeeded(self) -> bool:
        return self.moment == "after tool" and self._name != "PostToolUseFailure"

    @property
    def conversation(self) -> str:
        """Return a key for the conversation.

        A subagent has a context of its own. With no id, nothing counts as said before.
        """
        return f"{self.client} {self.session or os.urandom(8).hex()} {self.subagent}"

    @cached_property
    def folder(self) -> Path:
        roots = self._fields.get("workspace_roots") or [""]
        if os.name == "nt":  # Cursor writes a Windows path as /c:/….
            roots = [re.sub(r"^/(?=\w:)", "", root) for root in roots]
        root = next((root for root in roots if Path(root, ".norn").is_dir()), roots[0])
        named = os.environ.get("DEVIN_PROJECT_DIR" if self.client == "devin" else "CLAUDE_PROJECT_DIR", "")
        return Path(self._text("cwd") or root or named).absolute()

    @cached_property
    def calls(self) -> list[ToolCall]:
        if not self.moment.endswith("tool") and self.moment != "permission":
            return []
        listed = self._fields.get("tool_calls") or [self._fields]
        return [ToolCall(fields, self.folder) for fields in listed if isinstance(fields, dict)]

    def with_context(self, text: str) -> dict[str, Any]:
        if self.client == "cursor":
            return {"additional_context": text} | ({"continue": True} if self.moment == "prompt" else {})
        if self.client == "copilot":
            return {"additionalContext": text}
        if self.client == "gemini":  # It would write the mark as &gt;.
            text = re.sub(_QUOTE_MARK, r"\1 › ", text)
        return self._specific(additionalContext=text)

    def one_more_turn(self, reason: str) -> dict[str, Any]:
        if self.client == "cursor":
            return {"followup_message": reason}
        if self.client == "vscode":
            return self._specific(decision="block", reason=reason)
        return {"decision": "block", "reason": reason}

    def allowing(self) -> dict[str, Any]:
        allowed = {"behavior": "allow"}
        return allowed if self.client == "copilot" else self._specific(decision=allowed)

    def _specific(self, **fields: object) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": self._name, **fields}}

    def _sender(self, named: str) -> str:
        """Tell whose event this is. Cursor, Copilot, VS Code and Devin also run Claude Code's hooks.

        The event's fields come first: one client may run in another's shell, and inherit its variables.
        """
        if "workspace_roots" in self._fields or "conversation_id" in self._fields:
            return "cursor"
        if named:
            return named
        folders = re.split(r"[/\\]", self._text("transcript_path"))
        if self._name in _GEMINI_EVENTS or ".gemini" in folders[-5:]:
            return "gemini"
        if "workspaceStorage" in folders or "hookEventName" in self._fields:
            return "vscode"
        is_dated = "timestamp" in self._fields  # Claude Code's, Codex's and Devin's are not.
        if is_dated and "COPILOT_PROJECT_DIR" in os.environ:
            return "copilot"
        if is_dated and os.environ.get("GEMINI_SESSION_ID") == self._text("session_id"):
            return "gemini"
        if "DEVIN_PROJECT_DIR" in os.environ and ".claude" not in folders:
            return "devin"
        if is_dated:
            return "vscode"
        if self._text("tool_name") in _DEVIN_TOOLS:
            return "devin"
        return "codex" if folders[-1].startswith("rollout-") or ".codex" in folders else "claude-code"

    def _text(self, *keys: str) -> str:
        return next(filter(None, (text_at(self._fields, key) for key in keys)), "")
