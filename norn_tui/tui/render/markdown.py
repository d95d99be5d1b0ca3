"""A memory's Markdown as blocks. What would lose characters (HTML, escapes, `__init__`) stays as typed."""

from collections.abc import Iterator
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from textual.content import Content, Span

from norn_tui.core.text import printable
from norn_tui.tui.render.parts import MUTED
from norn_tui.tui.widgets.page import Block

_CODE = "$text-success"
_DEEPEST = 20  # The parser drops whatever is nested deeper.


@lru_cache(2)
def rendered(text: str) -> list[Block]:
    tokens = _parser().parse(text := printable(text))
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        return [Block(Content(text))]
    return list(_blocks(tokens))


@cache
def _parser() -> MarkdownIt:
    rules = ["list", "heading", "fence", "code", "blockquote", "hr", "newline", "backticks", "emphasis"]
    return MarkdownIt("zero", {"maxNesting": _DEEPEST}).enable(rules)


def _blocks(tokens: list[Token]) -> Iterator[Block]:
    leads: list[str] = []  # For each quote and list item that is open, what stands before its next line.
    for at, token in enumerate(tokens):
        if at and token.level == 0 and token.nesting >= 0:
            yield Block()
        if token.type == "blockquote_open":
            leads.append("▎ ")
        elif token.type == "list_item_open":
            leads.append(f"{token.info}{token.markup} " if token.info else "• ")
        elif token.type in ("blockquote_close", "list_item_close"):
            if tokens[at - 1].nesting > 0:
                yield Block(lead=Content("".join(leads)))
            leads.pop()
        elif block := _leaf(token, is_heading=tokens[at - 1].type == "heading_open"):
            lead = Content.styled("".join(leads), MUTED)
            leads = [each if each == "▎ " else " " * len(each) for each in leads]
            yield block._replace(lead=lead, margin=Content.styled("".join(leads), MUTED))


def _leaf(token: Token, *, is_heading: bool) -> Block | None:
    if token.type == "inline":
        return Block(_inline(token.children or []).stylize_before("bold $text-primary" if is_heading else ""))
    if token.type in ("fence", "code_block"):
        return Block(Content(token.content.rstrip("\n")), style=f"{_CODE} on $surface")
    return Block(ruled=True) if token.type == "hr" else None


def _inline(tokens: list[Token]) -> Content:
    text, spans, opened = "", [], []
    for token in tokens:
        start = len(text)
        if token.type.endswith("break"):
            text += "\n"
        elif not token.nesting:
            text += token.content
            spans += [Span(start, len(text), _CODE)] if token.type == "code_inline" else []
        elif token.markup != "**":  # Single stars and underscores are more often globs and names.
            text += token.markup
        elif token.nesting > 0:
            opened.append(start)
        else:
            spans.append(Span(opened.pop(), start, "bold"))
    return Content(text, spans)
