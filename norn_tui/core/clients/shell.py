"""Telling an agent's shell from a person's."""

import os
import re

# The variable that each client sets for its agent's commands. One agent can start another, so the client
# that most often does the starting comes last.
MARKS = {
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "CODEX_PROXY_CERT": "codex",
    "GEMINI_CLI": "gemini",
    "QWEN_CODE": "qwen",
    "OPENCODE": "opencode",
    "COPILOT_CLI": "copilot",
    "COPILOT_AGENT_JOB_ID": "copilot",
    "COPILOT_AGENT": "vscode",
    "CURSOR_AGENT": "cursor",
    "CLAUDECODE": "claude-code",
    "AI_AGENT": "",  # Any client may set this, to its own name.
}
_NEVER_IN_A_TERMINAL = ("CLAUDECODE", "OPENCODE")


def agent_of_this_shell() -> str:
    """Return the short name of the client whose agent started this process; nothing for a person."""
    marks = (mark for mark in MARKS if os.environ.get(mark, "").strip().lower() not in ("", "0", "false"))
    if (mark := next(marks, None)) is None:
        return ""
    # An editor or a tmux that an agent started hands its mark on to a person. Some clients give their agent
    # a terminal too, but turn off git's pager in it, since no one is there to press a key.
    is_unattended = mark not in _NEVER_IN_A_TERMINAL and os.environ.get("GIT_PAGER") == "cat"
    if (_is_terminal(0) or _is_terminal(1)) and not is_unattended:
        return ""
    return MARKS[mark] or _short(os.environ[mark])


def _is_terminal(descriptor: int) -> bool:
    """Unlike `isatty`, this is false for Windows' NUL, which clients give their agents as stdin."""
    try:
        os.get_terminal_size(descriptor)
    except (OSError, ValueError):
        return False
    return True


def conversation_of_this_shell() -> str:
    """Return the client's id for the conversation that started this process, if it gives one."""
    return os.environ.get("CODEX_THREAD_ID") or os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def _short(name: str) -> str:
    """Return a name such as "claude-code_2-1-0_agent" without its version."""
    short = re.sub(r"[_@/ ]v?\d.*", "", name.strip().lower())
    return "agent" if short in ("", "1", "true") else short
