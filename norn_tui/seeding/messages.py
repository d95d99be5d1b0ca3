"""What a commit's message says once its trailers and templates are gone, and how much of that is a reason."""

import math
import re
from collections import Counter
from collections.abc import Iterable

_TEMPLATE_USES = 5  # A line that this many messages have is from a template or a tool.
_UNSAID = re.compile(r"<!--.*?(?:-->|\Z)|^```.*?(?:^```|\Z)|^#? ?Conflicts:.*", re.DOTALL | re.MULTILINE)
_BOOKKEEPING = re.compile(
    r"(?:[\w-]+-(?:by|id|on|to|url|revision)|cc|refs?|pr|see|related):"
    r"|(?:clos|fix|resolv|ref|see|relate|address|part of)\w*(?: to)?:?\s+"
    r"(?:\S*#\d|https?:|gh-\d)\S*[\s\d#,.]*$"
    r"|(?:\[\w+\]:?\s*|[-*]\s*)?<?https?://\S+$"
    r"|[-*] \[[ x]\]|#+ |[-=_*]{3,}$|this reverts commit \w+\.?$|\(cherry picked from|.{0,4}generated with ",
    re.IGNORECASE,
)
_REASON = re.compile(
    r"""\b(because|since|otherwise|so that|so we|in order to|instead|rather than|due to|the reason|why
    |turns out|turned out|root cause|caus(?:e[sd]?|ing)|to (?:avoid|prevent|ensure)|work ?around
    |on purpose|deliberate|intentional|trade-?off|decided|unfortunately|however|can(?:no|')t|must|never
    |not (?:safe|possible)|break(?:s|ing)?\b|broke|backwards?[- ]compat|rel(?:y|ies) on|assum|require[sd]
    |race|deadlock|flaky|silently|subtle|surpris)""".replace("\n    ", ""),
    re.IGNORECASE,
)
_ROUTINE = re.compile(
    r"(?:\w+\()?deps|bump\b|(?:\w+(?:\(.*\))?: )?(?:bump|release|prepare release|v?\d+\.\d+)\b|.*\btypos?\b",
    re.IGNORECASE,
)
_FIX = re.compile(r"\b(?:(?:bug|hot)?fix(?:e[sd])?|bug|regression|crash|panic)\b", re.IGNORECASE)
_COSMETIC = re.compile(
    r"\b(?:typos?|spelling|grammar|lint\w*|format\w*|style|doc\w*|comments?|links?|warnings?|whitespace)\b",
    re.IGNORECASE,
)
_ENOUGH_WORDS = 60


def template_lines(bodies: Iterable[str]) -> set[str]:
    counts = Counter(line for body in bodies for line in {each.strip() for each in body.split("\n")})
    return {line for line, count in counts.items() if line and count >= _TEMPLATE_USES}


def explanation(body: str, template: set[str]) -> str:
    """Return a body's own prose, a paragraph or an item to a line."""
    lines = (line.strip() for line in _UNSAID.sub("", body).split("\n"))
    kept = "\n".join("" if line in template or _BOOKKEEPING.match(line) else line for line in lines)
    paragraphs = (" ".join(each.split()) for each in re.split(r"\n\n+|\n(?=[-*] )", kept))
    # A squash lists its commits' subjects, which say what was done and not why.
    return "\n".join(
        each for each in dict.fromkeys(paragraphs) if each and (each[:2] != "* " or _REASON.search(each))
    )


def reasoning(subject: str, explained: str) -> float:
    """Rate how much a message explains. Prose counts in any language; English words of reason add to it."""
    cues = {cue.lower() for cue in _REASON.findall(f"{subject}\n{explained}")}
    words = len(explained.encode()) / 6
    return min(words / _ENOUGH_WORDS, 1) + math.sqrt(len(cues))


def is_routine(author: str, subject: str) -> bool:
    """Tell whether a commit is a bot's, a release, a version bump or a typo."""
    return author.lower().endswith(("[bot]", " bot", "-bot")) or bool(_ROUTINE.match(subject))


def is_fix(subject: str) -> bool:
    return bool(_FIX.search(subject)) and not _COSMETIC.search(subject)


def gist(explained: str, length: int) -> str:
    """Return as many sentences as fit: the first, and then those that give a reason, in their order."""
    if len(explained) <= length:
        return explained
    sentences = re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) +|\n", explained)
    chosen = set()
    for place in sorted(range(len(sentences)), key=lambda at: at > 0 and not _REASON.search(sentences[at])):
        if len(sentences[place]) <= length:
            chosen.add(place)
            length -= len(sentences[place]) + 1
    if not chosen:
        return f"{explained[:length]}…"
    parts = (sentence if place in chosen else "…" for place, sentence in enumerate(sentences))
    return re.sub("…(?: …)+", "…", " ".join(parts))
