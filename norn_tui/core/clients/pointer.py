"""The lines in a project's instruction files that lead agents and review bots to MEMORY.md."""

import re
from pathlib import Path

from norn_tui.core.text import line_end

NAME = "AGENTS.md"
_MARK = "<!-- Added by `norn connect`; `norn disconnect` removes these two lines. -->"
_READ = "If you have no Norn tools, read"
_ADVICE = f"{_READ} this team's rules at the top of `.norn/MEMORY.md` before you start, and search the rest."
_ADVICE_OF_0_2 = f"{_READ} `.norn/MEMORY.md` before you start: it holds this team's decisions."
_ALSO = " Follow `CLAUDE.md` too."  # Some clients read CLAUDE.md only while there is no AGENTS.md.
_FOR_REVIEWS = "In a review, check each changed file against the rules in the nearest `.norn/MEMORY.md`."
_FOR_ALL_FILES = '---\napplyTo: "**"\n---\n'
_CODEX_HEADING = "## Code Review Rules"
_CODEX_MARK = "<!-- Added by `norn connect`; `norn disconnect` removes this section. -->"
_EARLY = 2000  # Codex cuts its instructions at 32 KiB, and Bugbot at 30,000 characters.
# Where each review bot reads, from the top of the repository; a sign of its use, and its maker's clients.
REVIEW_FILES = {
    ".github/instructions/norn.instructions.md": (".github", "copilot", "vscode"),
    "REVIEW.md": ("REVIEW.md", "claude-code"),
    ".cursor/BUGBOT.md": (".cursor", "cursor"),
}


def _wrapped(words: str) -> str:
    """Return a pattern for just these words, however a formatter has wrapped them."""
    return r"\s+".join(map(re.escape, words.split()))


_FOR_AGENTS = rf"(?:{_wrapped(_ADVICE)}|({_wrapped(_ADVICE_OF_0_2)}))(\s+{_wrapped(_ALSO)})?"
_SAID = rf"{_FOR_AGENTS}|{_wrapped(_FOR_REVIEWS)}"
_SECTION = _wrapped(f"{_CODEX_HEADING} {_CODEX_MARK} {_FOR_REVIEWS}")
_POINTER = rf"(?:{_SECTION}|(?:{_wrapped(_MARK)}|{_wrapped(_CODEX_MARK)})(?:\s+(?:{_SAID}))?)"
_TOP = r"(?s)(?:---\r?\n.*?\n---\r?\n)?(?:(?:\r?\n)*# [^\n]*\n(?=\r?\n|\Z))?"  # Front matter and title.


def with_pointer(text: str, file: Path, *, for_codex: bool = False) -> str:
    """Put the pointer at the top. Codex's reviews need another, in a section of their own."""
    advice = _FOR_REVIEWS if any(map(file.match, REVIEW_FILES)) else _ADVICE
    if found := re.search(rf"{_wrapped(_MARK)}\s+{_FOR_AGENTS}\r?$", text, re.M):
        is_of_0_2, has_also = found.groups()
        advice += _ALSO if has_also else ""
        if is_of_0_2 or found.start() > _EARLY:
            text = without_pointer(text)
    elif not text:
        advice += _ALSO if file.name == NAME and file.with_name("CLAUDE.md").is_file() else ""
        text = _FOR_ALL_FILES if file.name.endswith(".instructions.md") else ""
    if _MARK not in text:
        top = re.match(_TOP, text)
        text = _inserted(text, top.end() if top else 0, _MARK, advice)
    return _with_section(text) if for_codex and _FOR_REVIEWS not in " ".join(text.split()) else text


def _with_section(text: str) -> str:
    """Add to the section for Codex's reviews, or start it where it takes in none of the user's lines."""
    if own := re.search(rf"(?im)^{_CODEX_HEADING}[ \t]*\r?\n", text):
        return _inserted(text, own.end(), _MARK, _FOR_REVIEWS)
    starts = (each.start() for each in re.finditer(r"(?<=\n)\r?\n## ", text))
    at = next((each for each in starts if text.count("```", 0, each) % 2 == 0), len(text))
    return _inserted(text, at, _CODEX_HEADING, _CODEX_MARK, _FOR_REVIEWS)


def _inserted(text: str, at: int, *paragraphs: str) -> str:
    end = line_end(text)
    lines, before, after = (2 * end).join(paragraphs), text[:at], text[at:]
    if not before:
        return lines + end + (after and end + after)
    return before + end + lines + end + after if before.endswith("\n") else before + 2 * end + lines


def without_pointer(text: str) -> str:
    """Remove the pointer with the line ends that came with it; just its words if others share its lines."""
    if _MARK not in text and _CODEX_MARK not in text:
        return text
    whole = rf"(?<=\n)\r?\n{_POINTER}(?<!-->)\r?\n|\r?\n\r?\n{_POINTER}\Z"
    text = re.sub(rf"\A{_POINTER}(?<!-->)\r?\n(?:\r?\n)?", "", re.sub(whole, "", text))
    text = re.sub(rf"{_POINTER} ?", "", text)
    return "" if text.replace("\r", "") == _FOR_ALL_FILES else text


def is_all_of(file: Path) -> bool:
    """Tell whether a file holds the pointer and nothing else."""
    text = file.read_text("utf-8-sig", "replace") if file.stat().st_size < _EARLY else ""
    return _MARK in text and not without_pointer(text).strip()
