"""Markdown as blocks under their headings and tags, and text that only points to other files."""

import re
import textwrap
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from norn_tui.core.language.vocabulary import word_set
from norn_tui.core.model.imported import changes_meaning
from norn_tui.features.importing.formats.notes import RawNote, folded

_PARSER = MarkdownIt("commonmark").disable(["inline", "reference"])
_LONGEST_HEADING = 200
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:[\w#].{0,20000}?\n)??)---[ \t]*(?:\n|\Z)", re.DOTALL)
_KEY_AND_VALUE = re.compile(r"^([\w-]+):(.*(?:\n[ \t]*- .*)*)", re.MULTILINE)
_SHORTEST_HEADING_RULE = 4  # Words. A shorter heading with nothing under it is only an empty section.
_POINTS_AHEAD = re.compile(r"[:：]\Z|\b(?:following|these|below)\b[^.!?]{0,100}\.?\Z", re.IGNORECASE)
_BADGE = r"\[?!\[[^\]]*\]\([^)]*\)(?:\]\([^)]*\))?"
_NAVIGATION = re.compile(rf"[-*+\d. \t]{{0,20}}(?:(?:{_BADGE}|\[[^\]]*\]\(#[^)]*\)) *)+")
_NO_STATEMENT = re.compile(r"(?:@\S+(?:\n|\Z))+\Z|This file provides guidance to .{0,200}\Z")

_TAG_LINE = re.compile(r"\s*<(/?)([A-Za-z][\w-]*)((?: [^<>\n]{0,300})?)(?<!/)>\s*")
_FENCE = re.compile(r"\s*(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})")
_STRUCTURE = re.compile(r"\s*(?:#{1,6}|[-*+]) ")
_LONGEST_WHOLE = 1200
_DEEPEST = 20
_BREAK = "<!-- -->"  # Says nothing, but ends a list, which a blank line would not.
_NEVER_CUT = ("table", "pre", "ul", "ol", "dl", "script", "style", "svg", "picture")
_LAYOUT = word_set("details summary div p section center span a br hr img blockquote")

_IMPORT = re.compile(r"(?<![^\s(*_])@([\w~./][\w./\\-]{0,300}\w)")
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_MARKUP = re.compile(r"<!--.{0,2000}?-->|</?[A-Za-z][\w-]*(?: [^<>]{0,500})?/?>|\{#[\w-]+\}", re.DOTALL)
_DEFINITION = re.compile(r"^ {0,3}\[[^\]\n]{1,200}\]: +\S+.*$", re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]\n]{0,200})\]\(([^()\n]{1,500})\)")
_FILE = re.compile(r"(?<![\w/.-])@?[\w./-]{1,300}\.(?:mdc?|rst|adoc|txt)\b(?:#[\w-]+)?")
_ADDRESS = re.compile(r"<?https?://\S+")
_POINTING = re.compile(
    r"(?i)\b(?:see|also|read|refer|follow|source|for|to|in|at|on|the|this|and|or|more|full|further|details?"
    r"|info|information|here|please|docs?|documentation)\b"
)
_LONGEST_POINTER = 2000
_LONGEST_LABEL = 3  # Words, as in "Git rules: @docs/git.md".


class Block(NamedTuple):
    type: str
    line: int
    text: str
    headings: tuple[str, ...]
    items: tuple["Block", ...] = ()


class _Tag(NamedTuple):
    """A tag on a line of its own, such as `<never>`, which prompts use as a heading."""

    role: Literal["start", "end", "unclosed", "whole"]
    text: str = ""  # The tag's name in words or, for "whole", all from the tag to its end.


class _Outline:
    """The blocks of a document so far, and the headings and tags that are open after them."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._open: list[tuple[float, str]] = []  # Levels and names. A tag has 0: only its end closes it.

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name[:_LONGEST_HEADING] for _, name in self._open if name)

    def heading(self, line: int, level: int, title: str, *, is_empty: bool) -> None:
        last = self.blocks[-1] if self.blocks else None
        if last and last.headings == self.names and self._level < level and _is_preamble(last):
            self._open.append((level - 0.5, " ".join(last.text.split())))
        self._close(level)
        if is_empty and level > 1 and len(title.split()) >= _SHORTEST_HEADING_RULE:
            self.blocks.append(Block("paragraph", line + 1, title, self.names))  # It is a rule itself.
        self._open.append((level, title))

    def tag(self, line: int, tag: _Tag) -> None:
        if tag.role == "whole":
            self.blocks.append(Block("fence", line + 1, tag.text, self.names))
        elif tag.role == "end":
            self._close(1)
            del self._open[-1:]
        else:  # Any heading closes a tag that has no end.
            self._open.append((0 if tag.role == "start" else 7, tag.text))

    @property
    def _level(self) -> float:
        return self._open[-1][0] if self._open else 0

    def _close(self, level: int) -> None:
        while self._level >= level:
            self._open.pop()


def split_front_matter(text: str) -> tuple[RawNote, str]:
    """Return the folded front matter, and the text with blank lines in its place."""
    match = _FRONT_MATTER.match(text)
    if match is None or (match[1] and not _KEY_AND_VALUE.search(match[1])):
        return {}, text
    return _front_matter(match[1]), "\n" * match[0].count("\n") + text[match.end() :]


def blocks(text: str) -> Iterator[Block]:
    """Yield the top-level blocks that say something, each with the headings above it."""
    lines, tags = _take_tags(text.split("\n"))
    nodes, outline = SyntaxTreeNode(_PARSER.parse("\n".join(lines))).children, _Outline()

    def block(node: SyntaxTreeNode) -> Block:
        first, last = node.map or (0, 0)
        items = tuple(block(each) for each in node.children if each.type == "list_item")
        return Block(node.type, first + 1, "\n".join(lines[first:last]).rstrip(), outline.names, items)

    for node, following in zip_longest(nodes, nodes[1:]):
        first, last = node.map or (0, 0)
        if node.type == "heading":
            is_empty = following is None or (following.type == "heading" and following.tag <= node.tag)
            title = " ".join(node.children[0].content.split())
            outline.heading(first, int(node.tag.lstrip("h")), title, is_empty=is_empty)
        else:
            outline.blocks.append(block(node))
        for line in (line for line in range(first, last) if line in tags):
            outline.tag(line, tags[line])
    return filter(_says_something, outline.blocks)


def points_ahead(text: str) -> bool:
    return bool(_POINTS_AHEAD.search(text.rstrip("*_")[-200:]))


def _is_preamble(block: Block) -> bool:
    """Tell whether a block is a sentence such as "Never do these:" above a run of subsections."""
    is_short_paragraph = block.type == "paragraph" and len(block.text) <= _LONGEST_HEADING
    return is_short_paragraph and points_ahead(block.text) and changes_meaning(block.text)


def _front_matter(text: str) -> RawNote:
    import yaml

    with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError):
        if isinstance(table := yaml.load(text, yaml.BaseLoader), dict):
            nested = table.get("metadata")
            fields = folded((nested if isinstance(nested, dict) else {}) | table)
            return {  # Only texts and lists of texts: with aliases, nested values can be endless.
                key: value
                for key, value in fields.items()
                if not isinstance(value, dict) and all(isinstance(each, str) for each in value)
            }
    # Cursor writes `globs: *.ts`, which is not YAML.
    pairs = _KEY_AND_VALUE.findall(text)
    return folded({key: re.sub(r"\n[ \t]*- ", ",", value).strip(" \t,\"'") for key, value in pairs})


def _says_something(block: Block) -> bool:
    *comments, rest = block.text.split("-->")
    is_comment = not rest and all(each.lstrip().startswith("<!--") for each in comments)
    is_navigation = all(_NAVIGATION.fullmatch(line) for line in block.text.split("\n") if line)
    return not (block.type == "hr" or is_comment or is_navigation or _NO_STATEMENT.match(block.text))


def _take_tags(lines: list[str]) -> tuple[list[str], dict[int, _Tag]]:
    """Return the lines without their tags, and the tags by line.

    A tag around a short passage, such as an example, is taken whole. One around rules is their heading.
    """
    prose = set(prose_lines(lines))
    tags = {
        at: found for at in sorted(prose) if "<" in lines[at] and (found := _TAG_LINE.fullmatch(lines[at]))
    }
    ends, left = _ends(tags), list(lines)
    taken: dict[int, _Tag] = {}
    for at, tag in tags.items():
        closes, name, attributes = tag.groups()
        if closes or left[at] == _BREAK or not left[at].startswith("<"):
            continue  # It is part of a list item, or was taken already.
        end, label = ends.get(at, at), "" if name.lower() in _LAYOUT else _in_words(name, attributes)
        has_rules = any(line in prose and _STRUCTURE.match(left[line]) for line in range(at, end))
        whole = "\n".join(left[at : end + 1])
        if end == at:
            taken |= {at: _Tag("unclosed", label)} if label else {}
            left[at] = _BREAK
        elif name.lower() in _NEVER_CUT or not (has_rules or len(whole) > _LONGEST_WHOLE):
            taken[at] = _Tag("whole", whole)
            left[at : end + 1] = [_BREAK, *[""] * (end - at)]
        else:
            taken[at], taken[end] = _Tag("start", label), _Tag("end")
            left[at : end + 1] = [_BREAK, *textwrap.dedent("\n".join(left[at + 1 : end])).split("\n"), _BREAK]
    return left, taken


def prose_lines(lines: list[str]) -> Iterator[int]:
    """Yield the numbers, from 0, of the lines that are not in a fenced block of code."""
    fence = ""
    for at, line in enumerate(lines):
        found = _FENCE.match(line)
        if not (fence or found):
            yield at
        elif found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and not line[found.end() :].strip():
            fence = ""


def _ends(tags: dict[int, re.Match[str]]) -> dict[int, int]:
    """Return the line that closes each tag that is closed."""
    ends = {}
    unclosed: deque[tuple[str, int]] = deque(maxlen=_DEEPEST)
    for at, tag in tags.items():
        closes, name = tag[1], tag[2].lower()
        if not closes:
            unclosed.append((name, at))
        elif (start := dict(unclosed).get(name)) is not None:
            ends[start] = at
            unclosed = deque((each for each in unclosed if each[1] < start), _DEEPEST)
    return ends


def _in_words(name: str, attributes: str) -> str:
    words = re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).capitalize()
    return " ".join([words, *re.findall(r"""=["']([^"']+)["']""", attributes)])


def imports_in(text: str) -> Iterator[tuple[int, str]]:
    """Yield the line and the name of each `@name` that is not in code."""
    lines = text.split("\n") if "@" in text else []
    for at in prose_lines(lines):
        if "@" in lines[at]:
            yield from ((at + 1, name) for name in _IMPORT.findall(_CODE_SPAN.sub(" ", lines[at])))


def is_only_markup(text: str) -> bool:
    return re.search(r"\w", _MARKUP.sub("", text)) is None


def is_pointer(text: str) -> bool:
    """Tell whether a text only sends its reader elsewhere. "Staging: https://…" is a fact, and does not."""
    has_target = re.search(r"\]\(|\]: |https?://|\.(?:md|rst|adoc|txt)", text)
    if len(text) > _LONGEST_POINTER or "```" in text or not has_target:
        return False
    return all(map(_only_points, _DEFINITION.sub("", _MARKUP.sub("", text)).split("\n")))


def _only_points(line: str) -> bool:
    if any(_LINK.search(span) for span in _CODE_SPAN.findall(line)):  # An example of the syntax.
        return False
    links = _LINK.findall(line)
    # A link's long text may be a rule; a short one is a name.
    rest = _LINK.sub(lambda link: link[1] if len(link[1].split()) > _LONGEST_LABEL + 1 else " ", line)
    rest, addresses = _ADDRESS.subn(" ", rest)
    words = re.findall(r"[^\W\d_]+", _POINTING.sub(" ", _FILE.sub(" ", rest)))
    if not words:
        return not (addresses and line.strip("<> -*").startswith("http"))  # Its heading says what it is.
    is_local = "@" in "".join(_FILE.findall(rest)) or any("://" not in target for _, target in links)
    is_labelled = ":" in rest or bool(_POINTING.match(rest.lstrip("-*+> ")))
    return is_local and is_labelled and len(words) <= _LONGEST_LABEL
