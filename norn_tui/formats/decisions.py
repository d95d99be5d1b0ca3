"""Architecture decision records: their status, their date and their parts."""

import re
from pathlib import Path
from typing import NamedTuple

from norn_tui.formats import finding
from norn_tui.formats.cutting import Piece, pieces
from norn_tui.formats.fields import RawNote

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
_RECORD_KEEPING = re.compile(r"(?i)[\W_]*(?:status|date|deciders?|authors?|decision[ -]makers)[*_ ]*:")


class Decision(NamedTuple):
    pieces: list[Piece]
    date: str | None
    in_force: bool


def is_decision(front: RawNote, body: str, path: Path) -> bool:
    is_numbered = re.match(r"(?i)(?:adr\W?)?\d", path.name) and ("status" in front or _state(body))
    return bool(is_numbered) or any(map(finding.is_adr_folder, path.parents[:2]))


def read_decision(front: RawNote, body: str, path: Path) -> Decision:
    """Cut an ADR into pieces. A short one stays whole: its context would mislead without the outcome."""
    state = _state(f"status: {front['status']}" if "status" in front else body) or "accepted"
    if path.parent.name.lower() in _NO_LONGER_IN_FORCE:
        state = path.parent.name.lower()
    remark = () if state in ("accepted", "approved") else (f"({state})",)
    title = (str(front["title"]),) if "title" in front else ()
    if len(body.strip()) <= _WHOLE_ADR:
        first, _, rest = re.sub(r"\n{3,}", "\n\n", body.strip()).partition("\n")
        has_title = first.startswith("# ") and rest
        found = [
            Piece(1, rest.strip(), (first.removeprefix("# "),))
            if has_title
            else Piece(1, body.strip(), title)
        ]
    else:
        found = [
            piece._replace(headings=(*title, *piece.headings))
            for piece in pieces(body, "none")
            if not _is_record_keeping(piece.text, state)
        ]
        found = [_with_option_named(piece, found) for piece in found]
    remarked = [
        piece._replace(headings=(" ".join((*piece.headings[:1], *remark)), *piece.headings[1:]))
        for piece in found
    ]
    date = _DATE.search(body)
    return Decision(remarked, date[1] if date else None, state not in _NO_LONGER_IN_FORCE)


def _with_option_named(piece: Piece, others: list[Piece]) -> Piece:
    """Return an outcome such as "We chose option 2." with the heading that says what that option is."""
    if len(piece.text) > _SHORT_OUTCOME or not (option := _OPTION.search(piece.text)):
        return piece
    named = re.compile(rf"{re.escape(option[0])}\W+\w", re.IGNORECASE)
    name = next((heading for other in others for heading in other.headings if named.match(heading)), "")
    is_known = not name or name in piece.headings or name.lower() in piece.text.lower()
    return piece if is_known else piece._replace(text=f"{piece.text}\n\n{name}")


def _is_record_keeping(text: str, state: str) -> bool:
    """Tell whether a piece gives only the status, the date or the deciders."""
    lines = [line for line in text.split("\n") if line and not line.startswith(" ")]
    return text.lower().strip(".*()-/ 0123456789") == state or (
        bool(lines) and all(map(_RECORD_KEEPING.match, lines))
    )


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
