"""What there is to browse, with counts: scopes, kinds, tags, labels, authors and other projects."""

from textual.content import Content

from norn_tui.core.model.memory import SCOPES
from norn_tui.core.search.filters import term
from norn_tui.features.sharing.projects import KnownProject
from norn_tui.tui.render.parts import MUTED, kind_colour, line
from norn_tui.tui.widgets.item_list import Heading, ItemList, Row

_HEADINGS = {"is": "", "kind": "Kinds", "tag": "Tags", "label": "Labels", "by": "Written by"}
_MOST = 12  # Of each group. The search box completes the others.
Target = str | KnownProject  # A line leads to a search or to a project.


class SideBar(ItemList[Target]):
    PICKS_ON_CLICK = True
    HIDES_IDLE_CURSOR = True

    def __init__(self) -> None:
        super().__init__(self._row)
        self.border_title = "Browse"
        self._rows: dict[Target, Row] = {}
        self._search = ""

    def fill(self, facets: dict[str, dict[str, int]], projects: list[KnownProject]) -> None:
        total = sum(facets["is"].get(scope, 0) for scope in SCOPES)
        self._rows, headings = {"": _counted(Content("All"), total)}, []
        sections = {_HEADINGS[key]: _filters(key, counts) for key, counts in facets.items()}
        sections["Other projects"] = {
            each: Row(line(each.name), aside=line("" if each.exists else "gone", "$text-warning"))
            for each in projects
        }
        for title, section in sections.items():
            if title and section:
                headings += [Heading(len(self._rows)), Heading(len(self._rows), line(title, f"bold {MUTED}"))]
            self._rows |= section
        self.show([*self._rows], headings=headings)

    def follow(self, search: str) -> None:
        """Highlight the line that leads to this search."""
        if search in self._rows or self._search in self._rows:
            self.refresh()
        self._search = search

    def _row(self, target: Target) -> Row:
        row = self._rows[target]
        return row._replace(text=row.text.stylize("bold $text-primary")) if target == self._search else row


def _filters(key: str, counts: dict[str, int]) -> dict[Target, Row]:
    def name(value: str) -> Content:
        bullet = Content.styled("● ", kind_colour(value)) if key == "kind" else Content()
        return bullet + line({"is": value.title(), "tag": f"#{value}"}.get(key, value))

    return {term(key, value): _counted(name(value), count) for value, count in [*counts.items()][:_MOST]}


def _counted(name: Content, count: int) -> Row:
    return Row(name, aside=line(f"{count:,}", MUTED))
