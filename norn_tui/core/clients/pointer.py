"""Two lines in a project's instruction files that lead agents without Norn to MEMORY.md."""

import re
from pathlib import Path

from norn_tui.core.text import line_end

NAME = "AGENTS.md"
_MARK = "<!-- Added by `norn connect`; `norn disconnect` removes these two lines. -->"
_ADVICE = (
    "If you have no Norn tools, read `.norn/MEMORY.md` before you start: it holds this team's decisions."
)
_ALSO = " Follow `CLAUDE.md` too."  # Some clients read CLAUDE.md only while there is no AGENTS.md.
# Only Norn's exact words, however a formatter has wrapped them.
_WORDS = "{}(?: {}(?:{})?)?".format(*map(re.escape, (_MARK, _ADVICE, _ALSO))).replace("\\ ", " ")
_POINTER = _WORDS.replace(" ", r"\s+")


def with_pointer(text: str, file: Path) -> str:
    end = line_end(text)
    if _MARK in text:  # Norn 0.2 left out the blank line, which prettier wants.
        return text.replace(_MARK + end + _ADVICE, _MARK + 2 * end + _ADVICE)
    lines = _MARK + 2 * end + _ADVICE
    if not text:
        return lines + (_ALSO if file.name == NAME and file.with_name("CLAUDE.md").is_file() else "") + end
    return text + end + lines + end if text.endswith("\n") else text + 2 * end + lines


def without_pointer(text: str) -> str:
    """Remove the pointer with the line ends that came with it; just its words if others share its lines."""
    whole = rf"(?:\A|(?<=\n)\r?\n){_POINTER}(?<!-->)\r?\n|\r?\n\r?\n{_POINTER}\Z"
    return re.sub(rf"{whole}|{_POINTER} ?", "", text) if _MARK in text else text


def is_all_of(file: Path) -> bool:
    """Tell whether a file holds the pointer and nothing else."""
    text = file.read_text("utf-8-sig", "replace") if file.stat().st_size < 2 * len(_MARK + _ADVICE) else ""
    return _MARK in text and not without_pointer(text).strip()
