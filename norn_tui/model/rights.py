"""What one MCP client may see and do."""

from dataclasses import dataclass

from norn_tui.model.memory import Filter, Scope
from norn_tui.model.record import Record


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
