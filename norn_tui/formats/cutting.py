"""Cutting Markdown into pieces that each mean alone what they meant in place."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from norn_tui.formats.markdown import Block, blocks, points_ahead
from norn_tui.model.imported import changes_meaning

Lists = Literal["all", "sentences", "none"]

_PIECE = 1200  # Characters. Blocks are gathered up to this size, and a larger one is never cut.
_SHORTEST_RULE = 20  # A list of shorter items is an inventory, whose items mean little alone.
_LONGEST_REMARK = 300
_BULLET = re.compile(r"\s*[-*+](?:[ \t]{1,4}|\n|\Z)")
_START = r"(?i)[\W\d_]{0,12}"
# A text that starts so goes on from the one before it, or from all before it.
_GOES_ON = re.compile(
    rf"{_START}(?:(?:otherwise|else|then|except(?:ions?)?|unless|instead|however|but|or|and|also|likewise"
    r"|similarly|same|the same|if (?:so|not)|in (?:that|this|which) case|this|that|it|its|they|their|these"
    r"|those|such|both|neither|the (?:former|latter|above)|for example|e\.g)\b(?!-)(?! (?:project|repo))"
    r"|(?:good|bad|wrong|right|correct|incorrect|after|why|reason|example)\W{0,3}:)"
)
_THE_REST = re.compile(
    rf"{_START}(?:(?:for|in|on) )?(?:(?:every|any)\w+ else|(?:all|any|every) other|others?\b"
    r"|the rest|elsewhere|(?:all|none|any|each) of (?:the above|these|them|this))"
)
_ABOUT_THE_LIST = re.compile(r"(?i)\b(?:above|these|those|them|this list)\b")


class Piece(NamedTuple):
    line: int
    text: str
    headings: tuple[str, ...]


def pieces(text: str, split: Lists = "all") -> Iterator[Piece]:
    """Yield a piece for each rule in a list, and for each run of other blocks under one heading.

    `split` says which short lists are cut into their items.
    """
    for _, grouped in groupby(blocks(text), key=lambda block: block.headings):
        section = list(grouped)
        run: list[Block] = []
        for block, following in zip(section, [*section[1:], None], strict=True):
            lead_in = run[-1] if run and _leads_in(run[-1]) else None
            if _is_list_of_rules(block, lead_in, split) and not _is_turned_round(block, following):
                yield from _joined(run[:-1] if lead_in else run)
                yield from (piece for group in _groups(block.items) for piece in _item(group, lead_in))
                run = []
                continue
            if run and _ends_before(block, run):
                yield from _joined(run)
                run = []
            run.append(block)
        yield from _joined(run)


def _ends_before(block: Block, run: list[Block]) -> bool:
    """Tell whether a run ends before this block.

    A full run does, but not between a paragraph and the list or code that it introduces.
    """
    size = sum(len(each.text) + 2 for each in run) + len(block.text)
    is_code = block.type in ("fence", "code_block")
    introduces = block.type != "paragraph" and (
        _leads_in(run[-1]) or (is_code and run[-1].type == "paragraph")
    )
    return size > _PIECE and not (introduces and size - len(block.text) < 3 * _PIECE)


def _leads_in(block: Block) -> bool:
    """Tell whether a block may introduce the next.

    Without its "Each of these has hurt us.", an item would say the opposite of what is meant. No word list
    can tell that, so any short paragraph counts.
    """
    is_remark = len(block.text) <= _LONGEST_REMARK
    ending = block.text[-_LONGEST_REMARK:].rpartition(". ")[2]
    return block.type == "paragraph" and (is_remark or points_ahead(block.text) or changes_meaning(ending))


def _is_turned_round(block: Block, following: Block | None) -> bool:
    """Tell whether a list is followed by a remark such as "Never do any of these."."""
    if following is None or following.type != "paragraph" or following.text.rstrip("*_").endswith(":"):
        return False
    is_short = len(block.text) + len(following.text) <= _PIECE and len(following.text) <= _LONGEST_REMARK
    return is_short and changes_meaning(following.text) and bool(_ABOUT_THE_LIST.search(following.text))


def _is_list_of_rules(block: Block, lead_in: Block | None, split: Lists) -> bool:
    """Tell whether a list's items stand alone.

    Unless they are long, numbered steps stay together, and so does a list that a sentence introduces.
    """
    if block.type == "ordered_list":
        return len(block.text) > 2 * _PIECE and len(lead_in.text if lead_in else "") < _PIECE
    if block.type != "bullet_list" or len(block.text) < _SHORTEST_RULE * len(block.items):
        return False
    if lead_in:
        return len(lead_in.text) < _PIECE < len(block.text)
    has_sentences = any(item.text.rstrip("*_)").endswith((".", "!", "。")) for item in block.items)
    return split == "all" or (split == "sentences" and has_sentences) or len(block.text) > _PIECE


def _groups(items: tuple[Block, ...]) -> list[list[Block]]:
    """Return a list's items, each together with those that it depends on."""
    groups: list[list[Block]] = []
    for item in items:
        group, size = [item], len(item.text)
        wants_all = bool(_THE_REST.match(item.text))
        wants_one = wants_all or _GOES_ON.match(item.text) or (groups and groups[-1][-1].text.endswith(":"))
        while groups and (wants_one or wants_all):
            size += sum(len(each.text) for each in groups[-1])
            if size > (2 * _PIECE if wants_one else _PIECE):
                break
            group, wants_one = groups.pop() + group, False
        groups.append(group)
    return groups


def _item(group: list[Block], lead_in: Block | None) -> Iterator[Piece]:
    first, text = group[0], "\n".join(item.text for item in group)
    if lead_in:
        text = f"{lead_in.text}\n{text}"
    elif len(group) == 1:
        indent = bullet.end() if (bullet := _BULLET.match(text)) else 0
        text = text[indent:].replace("\n" + " " * indent, "\n")
    if text:
        yield Piece(first.line, text, first.headings)


def _joined(run: list[Block]) -> Iterator[Piece]:
    if run:
        yield Piece(run[0].line, "\n\n".join(block.text for block in run), run[0].headings)
