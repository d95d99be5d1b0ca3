"""Telling prose that gives a reason from prose that only reports. It ranks; the agent judges."""

import math
import re

from norn_tui.language.sentences import split

# Words that tell of a constraint, a trap or a choice; and words that any explanation has.
_STRONG = re.compile(
    r"\b(because|otherwise|the reason|turn(?:s|ed) out|root cause|work ?around|on purpose|deliberate"
    r"|intentional|trade-?off|decided|chose|unfortunately|must|never|not (?:safe|possible)|unsafe|invariant"
    r"|backwards?[- ]compat|rel(?:y|ies|ied) on|race\b|deadlock|flaky|silently|subtle|surpris|gotcha"
    r"|regress|security|vulnerab|leak|corrupt|the problem|do not|don't)"
)
_WEAK = re.compile(
    r"\b(since|so that|so we|in order to|instead|rather than|due to|why|caus(?:e|ing)|to (?:avoid|prevent)"
    r"|however|can(?:no|')t|break|broke|assum|require|need|fail)"
)
_ENOUGH_BYTES = 300


def weight(text: str) -> float:
    """Count a text's different words of reason, which are English."""
    folded = text.lower()
    return len(set(_STRONG.findall(folded))) + 0.4 * len(set(_WEAK.findall(folded)))


def reasoning(subject: str, explained: str) -> float:
    """Rate how much a message explains. Prose counts in any language, but more of it only up to a point."""
    size = len(explained.encode()) / _ENOUGH_BYTES
    return min(size, 1) + math.sqrt(weight(f"{subject}\n{explained}") / max(size / 2, 1) ** 0.5)


def gist(prose: str, length: int) -> str:
    """Return the sentences that fit: the first, those that give a reason, and those that lead up to one."""
    if len(prose) <= length:
        return prose
    sentences = split(prose, lines=True)
    weights = [weight(each) for each in sentences]
    telling = sorted((at for at, each in enumerate(weights) if each), key=lambda at: -weights[at])
    chosen, room = set(), length
    for place in (0, *telling, *(at - 1 for at in telling if at), *range(min(len(sentences), 4))):
        if place not in chosen and len(sentences[place]) <= room and not sentences[place].endswith(":"):
            chosen.add(place)
            room -= len(sentences[place]) + 2
    if not chosen:
        return f"{prose[:length]}…"
    parts = (sentence if place in chosen else "…" for place, sentence in enumerate(sentences))
    return re.sub("…(?: …)+", "…", " ".join(parts))
