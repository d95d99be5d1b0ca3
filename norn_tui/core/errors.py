"""The one family of errors. Every front shows them as they are, without a traceback."""


class NornError(Exception):
    """Something that a user can act on: the cause and, where there is one, the next step."""

    def __init__(self, cause: str, next_step: str = "") -> None:
        super().__init__(f"{cause} {next_step}".strip())
        self.cause = cause
        self.next_step = next_step


class InputError(NornError):
    """A value, option or file that Norn cannot accept."""


class NotFoundError(NornError):
    """No memory, or more than one, goes by the given id."""


class RefusedError(NornError):
    """Screening or access rights forbid the action."""


class StoreError(NornError):
    """The memory file, a journal or a cache cannot be read or written."""


class GitError(NornError):
    """Git is missing, or failed."""


class EngineError(NornError):
    """The model or the vector table is unavailable."""


class BusyError(StoreError):
    """Another process holds a lock, and is not getting on with its work."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "If you stopped a Norn command with Ctrl-Z, resume or end it.")
