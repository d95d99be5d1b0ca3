"""The file that holds each client's rights, and its request for more. One user has one, for all projects."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import orjson

from norn_tui import files, paths
from norn_tui.errors import StoreError
from norn_tui.model.record import split_list
from norn_tui.model.rights import Rights

DEFAULT = "default"  # Stands for every client that has no rights of its own.


@dataclass(frozen=True)
class AccessRequest:
    """A changed request gets a new id, so a person grants only what they have read."""

    id: str
    client: str
    rights: Rights
    reason: str
    at: str

    def __str__(self) -> str:
        reason = f" (it says: {self.reason})" if self.reason else ""
        return f"{self.client} asks for: {self.rights}{reason}"


class AccessFile:
    """Read anew for every call, so that a change reaches running servers at once."""

    def __init__(self) -> None:
        self.path = paths.data_dir() / "access.json"
        try:
            stored = orjson.loads(files.read_text(self.path)) if self.path.exists() else {}
            self.rights = {name: _rights(each) for name, each in stored.get("rights", {}).items()}
            self.requests = {
                name: AccessRequest(**each | {"rights": _rights(each["rights"])})
                for name, each in stored.get("requests", {}).items()
            }
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            raise StoreError(
                f"{self.path} is damaged ({error}), so no agent is served.",
                "Mend it, or delete it and set the rights again with `norn access`.",
            ) from None

    def rights_of(self, client: str) -> Rights:
        return self.rights.get(client) or self.rights.get(DEFAULT) or Rights()

    @classmethod
    @contextmanager
    def changing(cls) -> Iterator["AccessFile"]:
        paths.require_writable()
        with files.locked(paths.data_dir() / "access.lock", patience=10):
            access = cls()
            yield access
            stored = {"rights": access.rights, "requests": access.requests}
            files.replace(access.path, orjson.dumps(stored, option=orjson.OPT_INDENT_2), 0o600)


def _rights(stored: dict[str, Any]) -> Rights:
    limits: dict[str, Any] = {
        key: tuple(split_list(names)) for key, names in stored.items() if key != "write"
    }
    return Rights(**limits, write=stored.get("write", True) is True)
