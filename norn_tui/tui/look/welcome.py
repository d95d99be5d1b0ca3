"""The page of a project that has no memories yet."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from textual.binding import BindingType

from norn_tui.operations.browse import Overview
from norn_tui.text import one_line
from norn_tui.tui.keys import binding_of
from norn_tui.tui.look.blocks import GAP, offer, remark, section
from norn_tui.tui.widgets.page import Block


def page(pulse: Overview, documents: list[Path], bindings: Sequence[BindingType]) -> Iterator[Block]:
    where = f"in {pulse.project} " if pulse.project else ""
    yield remark(f"Nothing is remembered {where}yet.", "bold $text-accent")
    yield remark("Norn keeps what agents learn where you can see it, correct it and share it through git.")
    yield from section("Begin here")
    for block in offers(pulse, documents, bindings):
        yield from (GAP, block)
    yield from section("Connect an agent")
    yield GAP
    yield remark("$ norn connect", "$text-success")
    yield remark("What it remembers shows up here as it happens.")


def offers(pulse: Overview, documents: list[Path], bindings: Sequence[BindingType]) -> Iterator[Block]:
    if "team" not in pulse.scopes:
        yield offer(
            binding_of("set_up", bindings),
            f"Set up a team memory in {one_line(Path(pulse.folder).name, 60)}/",
        )
    if documents:
        yield offer(binding_of("import", bindings), f"Import {listing(documents)}")
    yield offer(binding_of("new", bindings), "Write the first memory")


def listing(documents: list[Path]) -> str:
    return one_line(", ".join(path.name for path in documents), 200)
