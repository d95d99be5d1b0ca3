"""The page of a project that has no memories yet."""

from collections.abc import Iterator
from pathlib import Path

from norn_tui.core.text import one_line
from norn_tui.features.browsing.browse import Overview
from norn_tui.tui import keys
from norn_tui.tui.render.parts import GAP, offer, remark, section
from norn_tui.tui.widgets.page import Block


def page(overview: Overview, documents: list[Path], *, is_brief: bool) -> Iterator[Block]:
    """Draw the ways to begin. It `is_brief` above a list that has only global memories."""
    if not is_brief:
        where = f"in {overview.project} " if overview.project else ""
        yield remark(f"Nothing is remembered {where}yet.", "bold $text-accent")
        yield remark(
            "Norn keeps what agents learn where you can see it, correct it and share it through git."
        )
        yield from section("Begin here")
    if "team" not in overview.scopes:
        yield offer(keys.SET_UP, f"Set up a team memory in {one_line(Path(overview.folder).name, 60)}/")
    if documents:
        yield offer(keys.IMPORT, f"Import {one_line(', '.join(path.name for path in documents), 200)}")
    yield offer(keys.NEW, "Write the first memory")
    if is_brief:
        yield remark("Or ask your agent to run `norn seed`: it saves what the repository knows.")
        return
    yield from section("Let an agent fill it")
    yield remark("$ norn connect", "$text-success")
    yield from (remark("What it remembers shows up here as it happens."), GAP)
    yield remark("$ norn seed", "$text-success")
    yield remark("Ask your agent to run this: it saves what the repository's history and guides know.")
