"""A memory as callers get it, and what selects memories: a filter, a client's rights, the start of an id."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, TypedDict, TypeVar, get_args

from norn_tui.core import clock
from norn_tui.core.errors import InputError, NotFoundError
from norn_tui.core.model import imported
from norn_tui.core.model.record import Record, title_of
from norn_tui.core.text import one_line

Scope = Literal["team", "private", "global"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
MARKS = ("pinned", "rule")  # Keys of a record that are shown and filtered like flags.
FLAGS = (
    "unshared",
    "conflict",
    "stale",
    "expired",
    "outdated",
    "code-changed",
    "code-missing",
    "unconfirmed",
    "disputed",
    "unused",
)
_TEXT_NAMES = {"content": "text", "title": "title", "when": "cue", "tags": "tag", "triggers": "trigger"}

T = TypeVar("T")


class _Key(Generic[T]):
    """An attribute that reads one key of the record."""

    def __init__(self, key: str, default: T) -> None:
        self._key, self._default = key, default

    def __get__(self, memory: "Memory", owner: type) -> T:
        value: T = memory.record.get(self._key, self._default)
        return value


class Risk(NamedTuple):
    """Why one text of a memory should not reach agents before a person has read it."""

    field: str
    text: str
    reason: str  # Such as "can destroy data".
    excerpt: str  # The words that matched.

    def __str__(self) -> str:
        about = f"its {_TEXT_NAMES.get(self.field, 'label')} {self.reason}"
        return f"{about}: {self.excerpt}" if self.excerpt else about

    def unquoted(self) -> "Risk":
        """Return it without a word of the text, for an agent."""
        return self._replace(text="", excerpt="")

    def to_json(self) -> dict[str, str]:
        return {"field": self.field, "reason": self.reason, "excerpt": self.excerpt}


@dataclass(frozen=True, slots=True)
class Memory:
    record: Record
    scope: Scope
    flags: tuple[str, ...] = ()
    dispute: str = ""  # With the flag "disputed": who found it wrong, and why.
    risks: tuple[Risk, ...] = ()  # With the flag "unconfirmed": what is risky.
    moved: tuple[tuple[str, str], ...] = ()  # Each link whose code has moved, with where it is now.
    notices: tuple[str, ...] = ()  # After an edit: the links that it had to drop, and why.
    origin: str = ""  # If it is another project's: that one's folder, or the followed repository's name.

    id = _Key("id", "")
    content = _Key("content", "")
    when = _Key("when", "")
    kind = _Key("kind", "note")
    tags = _Key[list[str]]("tags", [])
    created_at = _Key("createdAt", clock.UNDATED)
    updated_at = _Key("updatedAt", clock.UNDATED)
    expires_at = _Key("expiresAt", "")
    project = _Key("project", "")
    author = _Key("author", "")
    agent = _Key("agent", "")
    model = _Key("model", "")
    pinned = _Key("pinned", False)
    rule = _Key("rule", False)
    triggers = _Key[list[str]]("triggers", [])
    confidence = _Key[float | None]("confidence", None)

    @property
    def title(self) -> str:
        """The stored title or, without one, the first sentence. An imported memory shows both."""
        return imported.title_of(self.record) if "imported" in self.record else title_of(self.record)

    @property
    def is_withheld(self) -> bool:
        """Whether a notice stands in for its text, because it is unconfirmed and an agent is asking."""
        return bool(self.risks) and not self.risks[0].text

    @property
    def marks(self) -> list[str]:
        return [mark for mark in MARKS if mark in self.record]

    @property
    def code_flags(self) -> list[str]:
        """Return the flags that say that its code has changed, or is gone."""
        return [flag for flag in self.flags if flag in ("code-changed", "code-missing")]

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def age(self) -> str:
        return clock.age(self.updated_at)

    @property
    def links(self) -> list[str]:
        """Return each link as `path` or `path::symbol`."""
        return [
            "::".join(filter(None, (link["path"], link.get("symbol"))))
            for link in self.record.get("links", ())
        ]

    @property
    def places(self) -> list[str]:
        """Return each link for a reader: where its code is now and, if it has moved, where it was."""
        moved = dict(self.moved)
        return [f"{moved[link]}, moved from {link}" if link in moved else link for link in self.links]

    def to_json(self) -> dict[str, Any]:
        shown = self.record | {"scope": self.scope, "flags": list(self.flags)}
        details = {
            "origin": self.origin,
            "dispute": self.dispute,
            "risks": [risk.to_json() for risk in self.risks],
            "moved": dict(self.moved),
            "notices": list(self.notices),
        }
        return shown | {key: value for key, value in details.items() if value}


@dataclass(frozen=True)
class Filter:
    """A memory passes if it has all the tags and flags and, for each other field given, one of its values."""

    scopes: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    any_tags: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    since: str = ""  # Written or changed since a date, or in the last 12h, 3d or 2w.


EVERYTHING = Filter()


class Fields(TypedDict, total=False):
    """What a caller may set on a memory. None leaves a field as it is; an empty value clears it."""

    title: str | None
    when: str | None
    kind: str | None
    tags: str | Sequence[str] | None
    project: str | None
    links: Sequence[str] | None
    pinned: bool | None
    rule: bool | None
    triggers: str | Sequence[str] | None
    expires: str | None
    confidence: float | str | None
    branch: str | None


def choose(what: str, value: str, choices: tuple[T, ...]) -> T:
    """Return the choice that `value` names, in any letter case."""
    for choice in choices:
        if choice == value.strip().lower():
            return choice
    raise InputError(f"{value!r} is not a {what}.", f"Use one of: {', '.join(map(str, choices))}.")


@dataclass(frozen=True)
class Rights:
    """An empty field sets no limit. A memory is within `tags` if it has any of them."""

    scopes: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    write: bool = True

    @property
    def filter(self) -> Filter:
        return Filter(scopes=self.scopes, kinds=self.kinds, any_tags=self.tags)

    def covers(self, record: Record, scope: Scope) -> bool:
        tags = {tag.lower() for tag in record.get("tags", ())}
        return (
            (not self.scopes or scope in self.scopes)
            and (not self.kinds or record.get("kind") in self.kinds)
            and (not self.tags or any(tag.lower() in tags for tag in self.tags))
        )

    def is_within(self, other: "Rights") -> bool:
        """Tell whether these rights allow nothing that `other` forbids."""
        limits = ((self.scopes, other.scopes), (self.kinds, other.kinds), (self.tags, other.tags))
        return (other.write or not self.write) and all(
            not theirs or (ours and set(ours) <= set(theirs)) for ours, theirs in limits
        )

    def __str__(self) -> str:
        limits = {"scopes": self.scopes, "kinds": self.kinds, "tags": self.tags}
        named = [f"{what} {', '.join(names)}" for what, names in limits.items() if names]
        return "; ".join(["read and write" if self.write else "read only", *(named or ["all memories"])])


SHORTEST = 4


def cleaned(prefix: str) -> str:
    return one_line(prefix, 200).strip("[] ").lower()


def matching(prefix: str, ids: Iterable[str]) -> list[str]:
    """Return the ids that `prefix` may stand for. A whole id stands only for itself."""
    wanted = cleaned(prefix)
    found = sorted({memory_id for memory_id in ids if memory_id.startswith(wanted)})
    if wanted in found:
        return [wanted]
    return found if len(wanted) >= SHORTEST else []


def resolve(prefix: str, ids: Iterable[str], what: str = "memory") -> str:
    """Return the one id that starts with `prefix`."""
    found, wanted = matching(prefix, ids), cleaned(prefix)
    if len(found) > 1:
        raise NotFoundError(f"The id {wanted!r} is ambiguous: {', '.join(found[:5])}.", "Type more of it.")
    if not found and len(wanted) < SHORTEST:
        raise NotFoundError(
            f"The id {wanted!r} is too short.", f"Give at least its first {SHORTEST} characters."
        )
    if not found:
        raise NotFoundError(f"No {what} has the id {wanted!r}.", "List or search the memories to find it.")
    return found[0]
