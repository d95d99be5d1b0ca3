"""Cutting Markdown and ADRs into pieces that each mean alone what they meant in place."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from norn_tui.core.model.imported import changes_meaning
from norn_tui.features.importing.formats import finding
from norn_tui.features.importing.formats.markdown import Block, blocks, points_ahead
from norn_tui.features.importing.formats.notes import RawNote

Lists = Literal["all", "sentences", "none"]

_PIECE = 1200  # Characters. Blocks are gathered up to this size, and a larger one is never cut.
_SHORTEST_RULE = 20  # A list of shorter items is an inventory, whose items mean little alone.
_LONGEST_REMARK = 300
_BULLET = re.compile(r"\s*[-*+](?:[ \t]{1,4}|\n|\Z)")
_START = r"(?i)[\W\d_]{0,12}"
# A text that starts so continues the item before it; the next pattern, all items before it.
_CONTINUES = re.compile(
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

_WHOLE_ADR = 2000
_SHORT_OUTCOME = 300
_OPTION = re.compile(r"\b(?:[Oo]ption|[Aa]lternative) (?:\d\d?|[A-H])\b")
_NO_LONGER_IN_FORCE = ("superseded", "superceded", "deprecated", "rejected", "obsolete", "withdrawn")
_STATUS = re.compile(r"^[#*|\-_ \t]{0,9}status", re.MULTILINE)
_STATE = re.compile(
    rf"[\W\d_]{{1,60}}(accepted|approved|proposed|draft|pending|provisional|{'|'.join(_NO_LONGER_IN_FORCE)})"
)
_LATER_STATE = re.compile(
    r"[\n,;.)>→][\W\d_]{0,20}(super[sc]eded(?= by[:*_ ]{1,6}(?:\[|adr|\d))|deprecated(?= since| on |\W*\Z))"
)
_DATE = re.compile(r"^[#*|\-_ \t]{0,9}date[\W_]{1,40}(\d{4}-\d\d-\d\d)", re.IGNORECASE | re.MULTILINE)
_METADATA = re.compile(r"(?i)[\W_]*(?:status|date|deciders?|authors?|decision[ -]makers)[*_ ]*:")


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
            introduction = run[-1] if run and _is_introduction(run[-1]) else None
            if _is_list_of_rules(block, introduction, split) and not _is_negated_afterwards(block, following):
                yield from _joined(run[:-1] if introduction else run)
                yield from (piece for group in _groups(block.items) for piece in _item(group, introduction))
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
        _is_introduction(run[-1]) or (is_code and run[-1].type == "paragraph")
    )
    return size > _PIECE and not (introduces and size - len(block.text) < 3 * _PIECE)


def _is_introduction(block: Block) -> bool:
    """Tell whether a block may introduce the next.

    An introduction such as "Each of these has hurt us." reverses the meaning of a list's items. No word list
    can detect that, so any short paragraph counts.
    """
    is_remark = len(block.text) <= _LONGEST_REMARK
    ending = block.text[-_LONGEST_REMARK:].rpartition(". ")[2]
    return block.type == "paragraph" and (is_remark or points_ahead(block.text) or changes_meaning(ending))


def _is_negated_afterwards(block: Block, following: Block | None) -> bool:
    """Tell whether a list is followed by a remark such as "Never do any of these."."""
    if following is None or following.type != "paragraph" or following.text.rstrip("*_").endswith(":"):
        return False
    is_short = len(block.text) + len(following.text) <= _PIECE and len(following.text) <= _LONGEST_REMARK
    return is_short and changes_meaning(following.text) and bool(_ABOUT_THE_LIST.search(following.text))


def _is_list_of_rules(block: Block, introduction: Block | None, split: Lists) -> bool:
    """Tell whether a list's items stand alone.

    Unless they are long, numbered steps stay together, and so does a list that a sentence introduces.
    """
    if block.type == "ordered_list":
        return len(block.text) > 2 * _PIECE and len(introduction.text if introduction else "") < _PIECE
    if block.type != "bullet_list" or len(block.text) < _SHORTEST_RULE * len(block.items):
        return False
    if introduction:
        return len(introduction.text) < _PIECE < len(block.text)
    has_sentences = any(item.text.rstrip("*_)").endswith((".", "!", "。")) for item in block.items)
    return split == "all" or (split == "sentences" and has_sentences) or len(block.text) > _PIECE


def _groups(items: tuple[Block, ...]) -> list[list[Block]]:
    """Return a list's items, each together with those that it depends on."""
    groups: list[list[Block]] = []
    for item in items:
        group, size = [item], len(item.text)
        wants_all = bool(_THE_REST.match(item.text))
        wants_one = wants_all or _CONTINUES.match(item.text) or (groups and groups[-1][-1].text.endswith(":"))
        while groups and (wants_one or wants_all):
            size += sum(len(each.text) for each in groups[-1])
            if size > (2 * _PIECE if wants_one else _PIECE):
                break
            group, wants_one = groups.pop() + group, False
        groups.append(group)
    return groups


def _item(group: list[Block], introduction: Block | None) -> Iterator[Piece]:
    first, text = group[0], "\n".join(item.text for item in group)
    if introduction:
        text = f"{introduction.text}\n{text}"
    elif len(group) == 1:
        indent = bullet.end() if (bullet := _BULLET.match(text)) else 0
        text = text[indent:].replace("\n" + " " * indent, "\n")
    if text:
        yield Piece(first.line, text, first.headings)


def _joined(run: list[Block]) -> Iterator[Piece]:
    if run:
        yield Piece(run[0].line, "\n\n".join(block.text for block in run), run[0].headings)


def is_decision(front: RawNote, body: str, path: Path) -> bool:
    is_numbered = re.match(r"(?i)(?:adr\W?)?\d", path.name) and ("status" in front or _state(body))
    return bool(is_numbered) or any(map(finding.is_adr_folder, path.parents[:2]))


def read_decision(front: RawNote, body: str, path: Path) -> tuple[list[Piece], str | None, bool]:
    """Return an ADR's pieces, date, and whether it is in force. A short one stays whole."""
    state = _state(f"status: {front['status']}" if "status" in front else body) or "accepted"
    if path.parent.name.lower() in _NO_LONGER_IN_FORCE:
        state = path.parent.name.lower()
    remark = () if state in ("accepted", "approved") else (f"({state})",)
    title, date = (str(front["title"]),) if "title" in front else (), _DATE.search(body)
    if len(body.strip()) <= _WHOLE_ADR:
        first, _, rest = re.sub(r"\n{3,}", "\n\n", body.strip()).partition("\n")
        if first.startswith("# ") and rest:
            title, body = (first.removeprefix("# "),), rest
        found = [Piece(1, body.strip(), title)]
    else:
        found = [
            piece._replace(headings=(*title, *piece.headings))
            for piece in pieces(body, "none")
            if not _is_metadata(piece.text, state)
        ]
        found = [_with_option_named(piece, found) for piece in found]
    remarked = [
        piece._replace(headings=(" ".join((*piece.headings[:1], *remark)), *piece.headings[1:]))
        for piece in found
    ]
    return remarked, date[1] if date else None, state not in _NO_LONGER_IN_FORCE


def _with_option_named(piece: Piece, others: list[Piece]) -> Piece:
    """Return an outcome such as "We chose option 2." with the heading that says what that option is."""
    if len(piece.text) > _SHORT_OUTCOME or not (option := _OPTION.search(piece.text)):
        return piece
    named = re.compile(rf"{re.escape(option[0])}\W+\w", re.IGNORECASE)
    name = next((heading for other in others for heading in other.headings if named.match(heading)), "")
    is_known = not name or name in piece.headings or name.lower() in piece.text.lower()
    return piece if is_known else piece._replace(text=f"{piece.text}\n\n{name}")


def _is_metadata(text: str, state: str) -> bool:
    """Tell whether a piece gives only the status, the date or the deciders."""
    lines = [line for line in text.split("\n") if line and not line.startswith(" ")]
    is_state = text.lower().strip(".*()-/ 0123456789") == state
    return is_state or (bool(lines) and all(map(_METADATA.match, lines)))


def _state(text: str) -> str:
    """Return an ADR's status.

    Many teams leave "Accepted" standing, or strike it out, and add what became of the decision.
    """
    text = text.lower()
    for label in _STATUS.finditer(text):
        status = re.sub(r"~~.*?~~", " ", text[label.end() : label.end() + 400]).partition("\n#")[0]
        if first := _STATE.match(status):
            return (_LATER_STATE.search(status) or first)[1]
    return ""
