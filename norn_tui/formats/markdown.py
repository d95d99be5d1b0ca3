"""Cutting Markdown into pieces that each stand alone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from norn_tui.formats.fields import RawNote, folded

_PIECE = 1200  # Characters. Blocks are gathered up to this size, and a larger one is never cut.
_SHORTEST_RULE = 20  # A list of shorter items is an inventory, whose items mean little alone.
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:[\w#].{0,20000}?\n)??)---[ \t]*(?:\n|\Z)", re.DOTALL)
_KEY_AND_VALUE = re.compile(r"^([\w-]+):(.*)", re.MULTILINE)
_BULLET = re.compile(r"\s*[-*+](?:[ \t]{1,4}|\n|\Z)")
_SHORTEST_HEADING_RULE = 4  # Words. A shorter heading with nothing under it is only an empty section.
_POINTS_AHEAD = re.compile(r"[:：]\Z|\b(?:following|these|below)\b[^.!?]{0,100}\.?\Z", re.IGNORECASE)
_BADGE = r"\[?!\[[^\]]*\]\([^)]*\)(?:\]\([^)]*\))?"
_NAVIGATION = re.compile(rf"[-*+\d. \t]{{0,20}}(?:(?:{_BADGE}|\[[^\]]*\]\(#[^)]*\)) *)+")
_NO_STATEMENT = re.compile(r"(?:@\S+(?:\n|\Z))+\Z|This file provides guidance to .{0,200}\Z")


class Block(NamedTuple):
    type: str
    line: int
    text: str
    headings: tuple[str, ...]
    items: tuple["Block", ...] = ()


class Piece(NamedTuple):
    line: int
    text: str
    headings: tuple[str, ...]


def split_front_matter(text: str) -> tuple[RawNote, str]:
    """Return the folded front matter, and the text with blank lines in its place."""
    match = _FRONT_MATTER.match(text)
    if match is None or (match[1] and not _KEY_AND_VALUE.search(match[1])):
        return {}, text
    return _front_matter(match[1]), "\n" * match[0].count("\n") + text[match.end() :]


def blocks(text: str) -> Iterator[Block]:
    """Yield the top-level blocks that say something, each with the headings above it."""
    lines = text.split("\n")
    tokens = MarkdownIt("commonmark").disable(["inline", "reference"]).parse(text)
    starts = [(index, token) for index, token in enumerate(tokens) if token.map and token.level < 2]
    headings: dict[str, str] = {}
    found: list[Block] = []
    items: dict[int, list[Block]] = {}
    for index, token in starts:
        first, last = token.map or (0, 0)
        kind = token.type.removesuffix("_open")
        block = Block(kind, first + 1, "\n".join(lines[first:last]).rstrip(), tuple(headings.values()))
        if kind == "heading" and not token.level:
            headings = {tag: name for tag, name in headings.items() if tag < token.tag}
            title = " ".join(tokens[index + 1].content.split())
            if _is_rule_itself(token, title, tokens[index + 3 : index + 4]):
                found.append(Block("paragraph", first + 1, title, tuple(headings.values())))
            headings[token.tag] = title[:200]
        elif kind == "list_item":
            items.setdefault(found[-1].line, []).append(block)
        elif not token.level:
            found.append(block)
    return (
        block._replace(items=tuple(items.get(block.line, ()))) for block in found if _says_something(block)
    )


def pieces(text: str, *, split_lists: bool = True) -> Iterator[Piece]:
    """Yield a piece for each rule in a list, and for each run of other blocks under one heading."""
    for _, section in groupby(blocks(text), key=lambda block: block.headings):
        run: list[Block] = []
        for block in section:
            lead_in = run[-1] if run and _leads_in(run[-1]) else None
            if _is_list_of_rules(block, lead_in, split_lists):
                yield from _joined(run[:-1] if lead_in else run)
                yield from (piece for item in block.items for piece in _item(item, lead_in))
                run = []
                continue
            if run and _ends_before(block, run):
                yield from _joined(run)
                run = []
            run.append(block)
        yield from _joined(run)


def _front_matter(text: str) -> RawNote:
    import yaml

    with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError):
        if isinstance(table := yaml.load(text, yaml.BaseLoader), dict):
            nested = table.get("metadata")
            fields = folded((nested if isinstance(nested, dict) else {}) | table)
            return {key: value for key, value in fields.items() if _is_flat(value)}
    # Cursor writes `globs: *.ts`, which is not YAML.
    return folded({key: value.strip() for key, value in _KEY_AND_VALUE.findall(text)})


def _is_flat(value: object) -> bool:
    return all(isinstance(each, str) for each in (value if isinstance(value, list) else [value]))


def _is_rule_itself(heading: Token, title: str, following: list[Token]) -> bool:
    """Tell whether a heading is a whole sentence with nothing under it."""
    is_empty = all(each.type == "heading_open" and each.tag <= heading.tag for each in following)
    return is_empty and heading.tag != "h1" and len(title.split()) >= _SHORTEST_HEADING_RULE


def _says_something(block: Block) -> bool:
    *comments, rest = block.text.split("-->")
    is_comment = not rest and all(each.lstrip().startswith("<!--") for each in comments)
    is_navigation = all(_NAVIGATION.fullmatch(line) for line in block.text.split("\n") if line)
    return not (block.type == "hr" or is_comment or is_navigation or _NO_STATEMENT.match(block.text))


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
    """Tell whether a block introduces the next.

    Without its "Never do the following.", an item would say the opposite of what is meant.
    """
    text = block.text.rstrip("*_")
    is_label = len(text) < 80 and (block.text.endswith("**") or not text.endswith((".", "!", "?", "。")))
    return block.type == "paragraph" and (is_label or bool(_POINTS_AHEAD.search(text[-200:])))


def _is_list_of_rules(block: Block, lead_in: Block | None, split_lists: bool) -> bool:
    """Tell whether a list's items stand alone.

    Unless they are long, numbered steps stay together, and so does a list that a sentence introduces.
    """
    if block.type == "ordered_list":
        return len(block.text) > 2 * _PIECE and len(lead_in.text if lead_in else "") < _PIECE
    if block.type != "bullet_list" or len(block.text) < _SHORTEST_RULE * len(block.items):
        return False
    if lead_in:
        return len(lead_in.text) < _PIECE < len(block.text)
    return split_lists or len(block.text) > _PIECE


def _item(item: Block, lead_in: Block | None) -> Iterator[Piece]:
    if lead_in:
        yield Piece(item.line, f"{lead_in.text}\n{item.text}", item.headings)
    else:
        indent = bullet.end() if (bullet := _BULLET.match(item.text)) else 0
        if text := item.text[indent:].replace("\n" + " " * indent, "\n"):
            yield Piece(item.line, text, item.headings)


def _joined(run: list[Block]) -> Iterator[Piece]:
    if run:
        yield Piece(run[0].line, "\n\n".join(block.text for block in run), run[0].headings)
