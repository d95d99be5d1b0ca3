"""Changes, with the words that differ marked. Marks never rely on colour alone."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from textual.content import Content, Span

from norn_tui.core.model.difference import Difference, field_change
from norn_tui.core.text import printable
from norn_tui.tui.render.parts import MUTED, fact, line, section
from norn_tui.tui.widgets.page import Block
from norn_tui.wording import word_for

OLD = "underline $text-error on $error 16%"
NEW = "bold underline $text-success on $success 16%"
CONTESTED = "bold underline $text-accent on $accent 16%"


def marked(one: str, other: str, styles: tuple[str, str]) -> list[Content]:
    """Return both texts, each with the words that the other lacks in its style."""
    texts = printable(one), printable(other)
    words = [list(re.finditer(r"\w+|\S", text)) for text in texts]
    spans: tuple[list[Span], list[Span]] = [], []
    matcher = SequenceMatcher(None, [word[0] for word in words[0]], [word[0] for word in words[1]])
    for verdict, one_start, one_end, other_start, other_end in matcher.get_opcodes():
        for side, (start, end) in enumerate(((one_start, one_end), (other_start, other_end))):
            if verdict != "equal" and start < end:
                spans[side].append(Span(words[side][start].start(), words[side][end - 1].end(), styles[side]))
    return [Content(text, found) for text, found in zip(texts, spans, strict=True)]


def change(difference: Difference, *, brief: bool = False) -> Iterator[Block]:
    """Draw a change to a memory; with `brief`, only the lines that differ."""
    fields = difference.fields
    if texts := fields.pop("content", None):
        old, new = texts
        yield from _text_change(old.split("\n"), new.split("\n"), context=not brief)
    elif difference.action != "edited":
        sign = "+" if difference.action in ("added", "restored") else "-"
        yield _signed(sign, Content(printable(difference.record["content"])))
    for name, values in fields.items():
        parts = field_change(name, *values)
        styles = ("$text-error", "$text-success") if len(parts) > 1 else (MUTED,)
        yield fact(word_for(name), Content.styled(" → ", MUTED).join(map(line, parts, styles)))


def code_change(diff: str) -> Iterator[Block]:
    """Draw a unified diff, if there is one."""
    if diff:
        yield from section("The code")
    for text in printable(diff).split("\n") if diff else ():
        if text.startswith(("--- ", "+++ ", "@@ ")):
            yield Block(Content.styled(text, MUTED))
        elif text[:1] in ("+", "-"):
            yield _signed(text[0], Content(text[1:]))
        else:
            yield Block(Content(text[1:]), Content("  "))


def _text_change(old: list[str], new: list[str], *, context: bool) -> Iterator[Block]:
    for verdict, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        before, after = "\n".join(old[old_start:old_end]), "\n".join(new[start:end])
        if verdict != "equal":
            texts = marked(before, after, (OLD, NEW) if before and after else ("", ""))
            yield from (_signed(sign, text) for sign, text in zip("-+", texts, strict=True) if text)
        elif context:
            yield Block(Content(printable(after)), Content("  "))


def _signed(sign: str, text: Content) -> Block:
    role = "success" if sign == "+" else "error"
    lead = Content.styled(f"{sign} ", f"bold $text-{role}")
    return Block(text, lead, lead, style=f"on ${role} 7%")
