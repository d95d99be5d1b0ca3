"""Clues from the documents that tell contributors how to work."""

import math
import re
from collections.abc import Iterable

from norn_tui.code.sources import Sources
from norn_tui.formats.markdown import Block, blocks, is_only_markup, split_front_matter
from norn_tui.seeding.clue import Clue, key_of, spread

_GUIDE = re.compile(
    r"(?:(?:\.github|\.gitlab|docs?)/(?:[\w-]+/)?)?"
    r"(?:contribut(?:ing|e)|develop(?:ing|ment|ers?)|hacking|pull_request_template|architecture|conventions"
    r"|(?:code|coding)?[-_]?style(?:[-_]?guide)?|project[-_]layout"
    r"|(?P<rare>releasing|release[-_]?(?:process|checklist)|maintain(?:ing|ers?)))"
    r"(?:\.(?:md|markdown|rst|txt))?|(?P<readme>readme(?:\.(?:md|markdown|rst|txt))?)|testing\.(?:md|rst)",
    re.IGNORECASE,
)
_FOR_CONTRIBUTORS = re.compile(r"contribut|develop|hacking|\btest(?:s|ing)\b|building|releas", re.IGNORECASE)
_EVERYDAY = re.compile(r"test|lint|format|changelog|commit message|style|generate", re.IGNORECASE)
_COURTESY = re.compile(
    r"conduct|licen[cs]e|\bCLA\b|sponsor|thank|welcome|\bissues?\b|report|feature request|question|support"
    r"|\bfork|git clone|discussion|communit|financ",
    re.IGNORECASE,
)
_RULE = re.compile(
    r"\b(?:must|never|always|only|do not|don't|should|avoid|prefer|instead|required?s?|make sure|ensure"
    r"|before|unless|because|need to|we use)\b",
    re.IGNORECASE,
)
_CODE = re.compile(r"`[^`\n]+`|^ {4}", re.MULTILINE)
_UNDERLINE = re.compile(r"^([~^\"#+*])\1{3,}$", re.MULTILINE)
_DECORATION = re.compile(r"!\[[^\]\n]{0,200}\]\([^)\n]{0,500}\)|^ *\.\. .*|^\[[^\]\n]+\]: .*", re.MULTILINE)
_MOST_GUIDES = 12
_LONGEST_GUIDE = 100_000
_PASSAGE = 800  # Characters. A longer list is taken item by item.
_LEAST_RATING = 0.04


def guide_clues(sources: Sources, paths: Iterable[str]) -> list[Clue]:
    """Return the guides' rules and commands. Of a README, only its sections for contributors."""
    guides, clues = [match for path in paths if (match := _GUIDE.fullmatch(path))], []
    for guide in sorted(guides, key=lambda match: len(match[0]))[:_MOST_GUIDES]:
        path, text = guide[0], (sources.read(guide[0]) or "")[:_LONGEST_GUIDE]
        if path.lower().endswith(".rst"):
            text = re.sub(r"(?m)^#\. ", "1. ", _UNDERLINE.sub("---", text))
        for passage in _passages(split_front_matter(text)[1]):
            if guide["readme"] and not _FOR_CONTRIBUTORS.search(" ".join(passage.headings[1:])):
                continue
            heading, words = "".join(passage.headings[-1:]), _without_markup(passage.text)
            if is_only_markup(words) or words.endswith(":"):  # A picture, or what introduced one.
                continue
            if (rating := _rating(heading, words)) >= _LEAST_RATING:
                shown = f"{heading}: {words}" if heading else words
                score = rating / 2 if guide["rare"] else rating
                clues.append(
                    Clue("guide", key_of(passage.text), score, f"line {passage.line}", shown, (path,))
                )
    return spread(clues, lambda clue: (clue.files, clue.text.partition(":")[0]))


def _passages(text: str) -> list[Block]:
    """Cut a guide into paragraphs, each with the code or the list that it introduces."""
    passages: list[Block] = []
    for block in blocks(text):
        last = passages[-1] if passages and passages[-1].headings == block.headings else None
        lead_in = last if last and last.type == "paragraph" and last.text.rstrip("*_").endswith(":") else None
        if block.items and len(block.text) > _PASSAGE:
            # Without its "Never do this:", an item would say the opposite.
            start = f"{lead_in.text[-200:]}\n" if lead_in else ""
            if lead_in:
                passages.pop()
            passages += [item._replace(text=start + item.text) for item in block.items]
        elif last and (lead_in or block.type in ("fence", "code_block")):
            passages[-1] = last._replace(type=block.type, text=f"{last.text}\n\n{block.text}")
        else:
            passages.append(block)
    return passages


def _rating(heading: str, text: str) -> float:
    """Rate a passage by its rules and commands for its length. Thanks and the like count against it."""
    telling = len(_RULE.findall(text)) + min(len(_CODE.findall(text)), 3)
    use = 1.5 if _EVERYDAY.search(f"{heading} {text}") else 1
    courtesies = len(_COURTESY.findall(text)) + 2 * len(_COURTESY.findall(heading))
    return (telling + 0.8) * use / math.sqrt(min(len(text), 2000) + 150) / (1 + courtesies) if text else 0


def _without_markup(text: str) -> str:
    """Drop pictures, the addresses of links and empty lines, indent fenced code, and unwrap the prose."""
    text = re.sub(r"\[([^\]]{1,200})\]\(http[^)\n]{0,500}\)", r"\1", _DECORATION.sub("", text))
    lines = []
    for place, part in enumerate(re.split(r"(?m)^[ \t]*```.*\n?", text)):
        if place % 2:
            lines += [f"    {line}" for line in part.split("\n")]
        else:
            lines += re.sub(r"(?<=\S)\n {0,3}(?=[^\s*+$-])(?!\d+[.)])", " ", part).split("\n")
    return "\n".join(line.rstrip() for line in lines if line.strip())
