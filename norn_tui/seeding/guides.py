"""Clues from the documents that tell contributors how to work."""

import math
import re
from collections.abc import Iterable, Iterator

from norn_tui.code.sources import Sources
from norn_tui.formats.markdown import pieces, split_front_matter
from norn_tui.seeding.clue import Clue, key_of

_GUIDE = re.compile(
    r"(?:(?:\.github|\.gitlab|docs?)/(?:[\w-]+/)?)?"
    r"(?:contribut(?:ing|e)|develop(?:ing|ment|ers?)|hacking|testing|releasing|release[-_](?:process|checklist)"
    r"|maintain(?:ing|ers?)|architecture|conventions|(?:code|coding)?[-_]?style(?:[-_]?guide)?"
    r"|pull_request_template|(?P<readme>readme))(?:\.(?:md|markdown|rst|txt|adoc))?",
    re.IGNORECASE,
)
_FOR_CONTRIBUTORS = re.compile(
    r"contribut|develop|hacking|\btest(?:s|ing)\b|building|releasing", re.IGNORECASE
)
_COURTESIES = re.compile(
    r"conduct|licen[cs]e|\bCLA\b|sponsor|thank|welcome|\bissues?\b|report|feature request|question|support"
    r"|\bfork|discussion|communit|financ",
    re.IGNORECASE,
)
_RULE = re.compile(
    r"\b(?:must|never|always|only|do not|don't|should|avoid|prefer|instead|required?s?|make sure|ensure"
    r"|before|unless|because|need to)\b",
    re.IGNORECASE,
)
_CODE = re.compile(r"`[^`\n]+`|^(?:```| {4}|\s*\$ )", re.MULTILINE)
_UNDERLINE = re.compile(r"^([~^\"#+*])\1{3,}$", re.MULTILINE)
_MOST_GUIDES = 12
_LONGEST_GUIDE = 100_000


def guide_clues(sources: Sources, paths: Iterable[str]) -> Iterator[Clue]:
    """Yield the guides' rules and commands. Of a README, only its sections for contributors."""
    guides = [match for path in paths if (match := _GUIDE.fullmatch(path))]
    for guide in sorted(guides, key=lambda match: (bool(match["readme"]), len(match[0])))[:_MOST_GUIDES]:
        path, text = guide[0], (sources.read(guide[0]) or "")[:_LONGEST_GUIDE]
        if path.endswith(".rst"):
            text = _UNDERLINE.sub("---", text)
        for piece in pieces(split_front_matter(text)[1]):
            if guide["readme"] and not _FOR_CONTRIBUTORS.search(" ".join(piece.headings[1:])):
                continue
            heading, words = "".join(piece.headings[-1:]), _without_markup(piece.text)
            if score := _rating(heading, words):
                shown = f"{heading}: {words}" if heading else words
                yield Clue("guide", key_of(piece.text), score, f"line {piece.line}", shown, (path,))


def _rating(heading: str, text: str) -> float:
    """Rate a passage by its rules and commands for its length. Every project has the courtesies."""
    telling = len(_RULE.findall(text)) + min(len(_CODE.findall(text)), 4) + 0.5
    courtesies = len(_COURTESIES.findall(text)) + 2 * len(_COURTESIES.findall(heading))
    return telling / math.sqrt(len(text) + 200) / (1 + courtesies) if len(text) >= 20 else 0


def _without_markup(text: str) -> str:
    """Drop pictures, the addresses of links, empty lines and fences, and unwrap the paragraphs."""
    text = re.sub(r"!\[[^\]\n]{0,200}\]\([^)\n]{0,500}\)|^\.\. .*|^\[[^\]\n]+\]: .*", "", text, flags=re.M)
    text = re.sub(r"\[([^\]]{1,200})\]\(http[^)\n]{0,500}\)", r"\1", text)
    parts = re.split(r"(?m)^[ \t]*```.*\n?", text)
    prose = [re.sub(r"(?<=\S)\n {0,3}(?=[^\s*+$-])(?!\d+[.)])", " ", part) for part in parts[::2]]
    parts[::2], parts[1::2] = prose, [re.sub(r"(?m)^(?=.)", "    ", code) for code in parts[1::2]]
    return "\n".join(line.rstrip() for line in "".join(parts).split("\n") if line.strip())
