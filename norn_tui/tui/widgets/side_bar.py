"""What there is to browse, with counts: scopes, kinds, tags, labels, authors and other projects."""

from typing import NamedTuple

from textual.content import Content

from norn_tui.core.model.memory import SCOPES
from norn_tui.core.search.filters import term
from norn_tui.features.sharing.projects import KnownProject
from norn_tui.tui.render.parts import MUTED, kind_colour, line
from norn_tui.tui.widgets.item_list import Heading, ItemList, Row

_HEADINGS = {"is": "", "kind": "Kinds", "tag": "Tags", "label": "Labels", "by": "Written by"}
_MOST = 12  # Of each group. The search box completes the others.


class Place(NamedTuple):
    """A line of the side bar. It leads to a search or to a project."""

    row: Row
    target: str | KnownProject


class SideBar(ItemList[Place]):
    PICKS_ON_CLICK = True

    def __init__(self) -> None:
        super().__init__(self._row, lambda place: place.target)
        self.border_title = "Browse"
        self._active: str | None = ""

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus

    def fill(self, facets: dict[str, dict[str, int]], projects: list[KnownProject]) -> None:
        places = [_place(Content("All"), sum(facets["is"].get(scope, 0) for scope in SCOPES), "")]
        sections = {_HEADINGS[key]: _filters(key, counts) for key, counts in facets.items()}
        headings = []
        for title, section in (sections | {"Other projects": [*map(_project, projects)]}).items():
            if title and section:
                headings += [Heading(len(places)), Heading(len(places), line(title, f"bold {MUTED}"))]
            places += section
        self.show(places, headings=headings)

    def follow(self, search: str) -> None:
        """Set off the line that leads to this search."""
        active = search if any(place.target == search for place in self.items) or not search else None
        if active != self._active:
            self._active = active
            self.refresh()

    def _row(self, place: Place) -> Row:
        if place.target == self._active:
            return place.row._replace(text=place.row.text.stylize("bold $text-primary"))
        return place.row


def _filters(key: str, counts: dict[str, int]) -> list[Place]:
    def name(value: str) -> Content:
        bullet = Content.styled("● ", kind_colour(value)) if key == "kind" else Content()
        return bullet + line({"is": value.title(), "tag": f"#{value}"}.get(key, value))

    return [_place(name(value), count, term(key, value)) for value, count in [*counts.items()][:_MOST]]


def _project(known: KnownProject) -> Place:
    return Place(Row(line(known.name), aside=line("" if known.exists else "gone", "$text-warning")), known)


def _place(name: Content, count: int, search: str) -> Place:
    return Place(Row(name, aside=line(f"{count:,}", MUTED)), search)
