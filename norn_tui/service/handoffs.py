"""Where the work on a branch stands, so that another agent can carry on."""

from functools import partial

from norn_tui.errors import InputError
from norn_tui.model.memory import Filter, Memory, choose
from norn_tui.service.reviewing import Reviewing
from norn_tui.service.session import action

HANDOFFS = Filter(kinds=("handoff",))


class Handoffs(Reviewing):
    @action
    def hand_off(
        self,
        summary: str = "",
        *,
        decided: str = "",
        done: str = "",
        next: str = "",
        open: str = "",
        scope: str | None = None,
        branch: str | None = None,
    ) -> Memory:
        """Record a handoff, private unless `scope` is "team". Earlier ones stay until they go stale."""
        # What is left to do comes first, because a briefing may cut the end.
        parts = {"": summary, "Next: ": next, "Open: ": open, "Decided: ": decided, "Done: ": done}
        content = "\n".join(label + text.strip() for label, text in parts.items() if text.strip())
        if not content:
            raise InputError("The handoff is empty.", "Say what was decided, done, is next or is open.")
        target = choose("scope for a handoff", scope or "private", ("private", "team"))
        record = partial(
            self.remember, content, scope=target, kind="handoff", branch=branch or self._branch()
        )
        result, last = record(), self.last_handoff(branch)
        is_repeat = result.outcome == "duplicate" and result.memory.kind == "handoff"
        if is_repeat and last and last.id != result.memory.id:
            # The work is back where an earlier handoff left it, and that must be the last word again.
            self.forget(result.memory.id)
            result = record()
        return result.memory

    @action
    def last_handoff(self, branch: str | None = None) -> Memory | None:
        """The newest of this branch. One that names no branch counts for all."""
        wanted = branch or self._branch()
        handoffs = self._view.entries(set(self._rows(HANDOFFS)) - self._flags.rows("expired"))
        ours = (entry for entry in handoffs if entry.record.get("branch", wanted) == wanted)
        newest = max(ours, key=lambda entry: (entry.record["createdAt"], entry.row), default=None)
        return self._flags.memories([newest], [])[0] if newest else None

    def _branch(self) -> str:
        return (self.project and self.project.branch) or "HEAD"
