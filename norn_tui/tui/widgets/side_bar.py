"""What there is to browse, with counts: scopes, kinds, tags, labels, authors and other projects."""

from collections.abc import Iterator
from typing import NamedTuple

from textual.content import Content

from norn_tui.model.memory import SCOPES
from norn_tui.operations.projects import KnownProject
from norn_tui.search.filters import term
from norn_tui.tui.render.inline import MUTED, kind_colour, line
from norn_tui.tui.widgets.item_list import ItemList, Row

_HEADINGS = {"is": "", "kind": "Kinds", "tag": "Tags", "label": "Labels", "by": "Written by"}
_MOST = 12  # Of each group. The search box completes the others.


class Place(NamedTuple):
    """A line of the side bar. It leads to a search or to a project; a heading leads nowhere."""

    row: Row
    target: str | KnownProject | None = None


class SideBar(ItemList[Place]):
    def __init__(self) -> None:
        super().__init__(self._row, lambda place: place.target, roomy=False)
        self.border_title = "Browse"
        self._active: str | None = ""

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus

    def fill(self, facets: dict[str, dict[str, int]], projects: list[KnownProject]) -> None:
        self.show([*_filters(facets), *_projects(projects)])

    def follow(self, search: str) -> None:
        """Set off the line that leads to this search."""
        active = search if any(place.target == search for place in self.items) or not search else None
        if active != self._active:
            self._active = active
            self.refresh()

    def move_to(self, index: int) -> None:
        step = -1 if index < self.cursor else 1
        while 0 < index < len(self.items) and self.items[index].target is None:
            index += step
        super().move_to(index)

    def _row(self, place: Place) -> Row:
        is_active = place.target is not None and place.target == self._active
        return (
            place.row._replace(text=place.row.text.stylize("bold $text-primary")) if is_active else place.row
        )


def _filters(facets: dict[str, dict[str, int]]) -> Iterator[Place]:
    yield _place(Content("All"), sum(facets["is"].get(scope, 0) for scope in SCOPES), "")
    for key, counts in facets.items():
        if counts and _HEADINGS[key]:
            yield from _heading(_HEADINGS[key])
        for value, count in [*counts.items()][:_MOST]:
            bullet = Content.styled("● ", kind_colour(value)) if key == "kind" else Content()
            name = line({"is": value.title(), "tag": f"#{value}"}.get(key, value))
            yield _place(bullet + name, count, term(key, value))


def _projects(projects: list[KnownProject]) -> Iterator[Place]:
    if projects:
        yield from _heading("Other projects")
    for known in projects:
        yield Place(Row(line(known.name), aside=line("" if known.exists else "gone", "$text-warning")), known)


def _heading(title: str) -> list[Place]:
    return [Place(Row(Content())), Place(Row(line(title, f"bold {MUTED}")))]


def _place(name: Content, count: int, search: str) -> Place:
    return Place(Row(name, aside=line(f"{count:,}", MUTED)), search)
