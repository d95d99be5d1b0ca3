"""What the TUI and the command line both say."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `remember` and the TUI's first list do not wait for it.
    from norn_tui.features.admin.purge import Purged


def after_purge(purged: "list[Purged]") -> Iterator[str]:
    """Say what a purge could not erase, and what to do about it."""
    yield from dict.fromkeys(notice for each in purged for notice in each.memory.notices)
    if ids := ", ".join(each.memory.short_id for each in purged if each.in_git_history):
        yield f"Git history still holds {ids}. If it is a secret, revoke it."
    if ids := ", ".join(each.memory.short_id for each in purged if each.in_git_leftovers):
        yield f"Git still holds a stray copy of {ids}. `git gc --prune=now` erases it."
    for worktree in dict.fromkeys(worktree for each in purged for worktree in each.in_worktrees):
        yield f"It is still staged or in the file in {worktree}. Purge it there, and `git add .norn`."


def after_trusting(branch: str) -> str:
    if not branch:
        return "A risky text waits until you confirm it, on every branch."
    return f"Your agents get what {branch} holds, until `norn confirm --no-merged`. Other risky texts wait."


def word_for(key: str) -> str:
    """Return a person's word for a topic, a field or an event whose key in JSON is another."""
    return {"restatement": "duplicate", "when": "cue", "hint": "reminder"}.get(key, key)
