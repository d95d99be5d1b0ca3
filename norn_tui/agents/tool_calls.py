"""A call of a tool, as the hook events of any client describe it."""

import os
import re
from pathlib import Path
from typing import Any

_SHELLS = ("bash", "exec", "powershell", "run_in_terminal", "run_shell_command", "shell")
_EDITING = ("create", "edit", "patch", "replace", "write")
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "path")
_PATCH_KEYS = ("command", "input", "patchText")
_OUTPUT_KEYS = ("llmContent", "text_result_for_llm", "output", "stderr")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update) File|Move to): (.+?)\r?$"
# Norn's tools, in each client's way to join a server's name to a tool's.
_NORNS_TOOL = r"(?:mcp__(?:plugin_norn_)?norn__|mcp_norn_|norn[-_/])([a-z]+)"
# How Gemini, Copilot and VS Code say, after a command's output, that it failed.
_FAILURE = r"(?m)^(?:Exit Code:|<shellId: .* exit code|Command exited with code) [1-9]"
_CLIENTS_LINES = r"(?m)^(?:</?untrusted_context>|<shellId: .*|Process Group PGID: .*)$|^Output: "
_ENDING = 200


class ToolCall:
    def __init__(self, fields: dict[str, Any], folder: Path) -> None:
        self._fields = fields
        self._folder = folder
        self.id = text_at(fields, "tool_use_id")
        self.name = text_at(fields, "tool_name") or text_at(fields, "toolName")
        given = fields.get("tool_input")
        self.arguments: dict[str, Any] = given if isinstance(given, dict) else {"input": given}

    @property
    def norns_tool(self) -> str:
        """Return Norn's own name for the tool; empty if the tool is another's."""
        found = re.fullmatch(_NORNS_TOOL, self.name) if "norn" in self.name else None
        return found[1] if found else ""

    @property
    def command(self) -> str:
        """Return the command line of a call to the shell; empty for any other call."""
        return text_at(self.arguments, "command") if self.name.lower() in _SHELLS else ""

    @property
    def is_edit(self) -> bool:
        return any(word in self.name.lower() for word in _EDITING)

    @property
    def files(self) -> list[str]:
        """Return the full paths of the files that it reads or edits."""
        if self.command:
            from norn_tui.code.shell_reads import files_read

            return files_read(self.command, self._folder)
        paths = (str(self._folder / name) for name in ([] if self.norns_tool else self._named_files()))
        return [path for path in paths if not os.path.isdir(path)]  # noqa: PTH112 - a name may be too long

    @property
    def output(self) -> str:
        result = self._result()
        if isinstance(result, dict):
            return "\n".join(filter(None, (text_at(result, key) for key in _OUTPUT_KEYS)))
        return result if isinstance(result, str) else ""

    @property
    def error(self) -> str:
        """Return what a failed command printed, if the event says that it failed."""
        if not self.command or self._fields.get("is_interrupt"):
            return ""
        if error := text_at(self._fields, "error"):
            return error
        if isinstance(result := self._result(), dict) and result.get("success") is False:
            return f"{self.output}\n{text_at(result, 'error')}".strip()
        if re.search(_FAILURE, self.output[-_ENDING:]):
            return re.sub(_CLIENTS_LINES, "", self.output)
        return ""

    def _result(self) -> object:
        return self._fields.get("tool_response") or self._fields.get("tool_result")

    def _named_files(self) -> list[str]:
        edits = [self.arguments, *_listed(self.arguments.get("replacements"))]
        names = [text_at(edit, key) for edit in edits for key in _PATH_KEYS]
        names += _listed(self.arguments.get("files"))
        if self.name == "apply_patch":
            parts = (self.arguments.get(key) for key in _PATCH_KEYS)
            patch = "\n".join(str(line) for part in parts for line in _listed(part) or [part])
            names += re.findall(_PATCHED_FILE, patch)
        return [name for name in names if name and isinstance(name, str)]


def text_at(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
