"""Markdown as blocks, each with the headings and tags that it stands under."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from norn_tui.formats.fields import RawNote, folded
from norn_tui.formats.tags import Tagged, take_tags
from norn_tui.model.imported import changes_meaning

_LONGEST_HEADING = 200
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:[\w#].{0,20000}?\n)??)---[ \t]*(?:\n|\Z)", re.DOTALL)
_KEY_AND_VALUE = re.compile(r"^([\w-]+):(.*(?:\n[ \t]*- .*)*)", re.MULTILINE)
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


class _Heading(NamedTuple):
    level: float  # 0 for a tag, which only its end closes.
    name: str


class _Outline:
    """The headings and tags that are open at a point in a document."""

    def __init__(self) -> None:
        self._open: list[_Heading] = []

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self._open if each.name)

    @property
    def level(self) -> float:
        return self._open[-1].level if self._open else 0

    def end_section(self, level: int) -> None:
        while self.level >= level:
            self._open.pop()

    def begin(self, level: float, name: str) -> None:
        self._open.append(_Heading(level, name[:_LONGEST_HEADING]))

    def end_tag(self) -> None:
        self.end_section(1)
        self._open.pop()


def split_front_matter(text: str) -> tuple[RawNote, str]:
    """Return the folded front matter, and the text with blank lines in its place."""
    match = _FRONT_MATTER.match(text)
    if match is None or (match[1] and not _KEY_AND_VALUE.search(match[1])):
        return {}, text
    return _front_matter(match[1]), "\n" * match[0].count("\n") + text[match.end() :]


def blocks(text: str) -> Iterator[Block]:
    """Yield the top-level blocks that say something, each with the headings above it."""
    lines, tagged = take_tags(text.split("\n"))
    tokens = _parser().parse("\n".join(lines))
    outline, waiting = _Outline(), tagged[::-1]
    found: list[Block] = []
    items: dict[int, list[Block]] = {}
    for index, token in enumerate(tokens):
        if not token.map or token.level > 1 or token.type == "inline":
            continue
        first, last = token.map
        while waiting and waiting[-1].line <= first and not token.level:
            found += _follow_tag(waiting.pop(), outline)
        kind = token.type.removesuffix("_open")
        block = Block(kind, first + 1, "\n".join(lines[first:last]).rstrip(), outline.names)
        if kind == "heading" and not token.level:
            _follow_heading(tokens[index : index + 4], outline, found, is_last=not waiting)
        elif kind == "list_item":
            items.setdefault(found[-1].line, []).append(block)
        elif not token.level:
            found.append(block)
    found += [block for tag in reversed(waiting) for block in _follow_tag(tag, outline)]
    return (
        block._replace(items=tuple(items.get(block.line, ()))) for block in found if _says_something(block)
    )


def points_ahead(text: str) -> bool:
    return bool(_POINTS_AHEAD.search(text.rstrip("*_")[-200:]))


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").disable(["inline", "reference"])


def _follow_tag(tag: Tagged, outline: _Outline) -> list[Block]:
    if tag.role == "whole":
        return [Block("fence", tag.line + 1, tag.text, outline.names)]
    if tag.role == "start":
        outline.begin(0, tag.text)
    elif tag.role == "end":
        outline.end_tag()
    else:  # Nothing closes it, so the next heading does.
        outline.begin(7, tag.text)
    return []


def _follow_heading(tokens: list[Token], outline: _Outline, found: list[Block], *, is_last: bool) -> None:
    """Enter a section. `tokens` are the heading's three and the one after them."""
    heading, level, title = tokens[0], int(tokens[0].tag.lstrip("h")), " ".join(tokens[1].content.split())
    if found and found[-1].headings == outline.names and outline.level < level and _governs(found[-1]):
        outline.begin(level - 0.5, " ".join(found[-1].text.split()))
    outline.end_section(level)
    is_empty = all(each.type == "heading_open" and each.tag <= heading.tag for each in tokens[3:])
    if is_empty and (tokens[3:] or is_last) and level > 1 and len(title.split()) >= _SHORTEST_HEADING_RULE:
        found.append(Block("paragraph", (heading.map or [0])[0] + 1, title, outline.names))  # A rule itself.
    outline.begin(level, title)


def _governs(block: Block) -> bool:
    """Tell whether a block is a sentence such as "Never do these:" above a run of subsections."""
    is_short_paragraph = block.type == "paragraph" and len(block.text) <= _LONGEST_HEADING
    return is_short_paragraph and points_ahead(block.text) and changes_meaning(block.text)


def _front_matter(text: str) -> RawNote:
    import yaml

    with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError):
        if isinstance(table := yaml.load(text, yaml.BaseLoader), dict):
            nested = table.get("metadata")
            fields = folded((nested if isinstance(nested, dict) else {}) | table)
            return {key: value for key, value in fields.items() if _is_flat(value)}
    # Cursor writes `globs: *.ts`, which is not YAML.
    pairs = _KEY_AND_VALUE.findall(text)
    return folded({key: re.sub(r"\n[ \t]*- ", ",", value).strip(" \t,\"'") for key, value in pairs})


def _is_flat(value: object) -> bool:
    return all(isinstance(each, str) for each in (value if isinstance(value, list) else [value]))


def _says_something(block: Block) -> bool:
    *comments, rest = block.text.split("-->")
    is_comment = not rest and all(each.lstrip().startswith("<!--") for each in comments)
    is_navigation = all(_NAVIGATION.fullmatch(line) for line in block.text.split("\n") if line)
    return not (block.type == "hr" or is_comment or is_navigation or _NO_STATEMENT.match(block.text))
