"""What a commit's message says once its trailers and templates are gone."""

import re
from collections import Counter
from collections.abc import Iterable

_TEMPLATE_USES = 5  # A line that this many messages have is from a template or a tool.
_UNSAID = re.compile(r"<!--.*?(?:-->|\Z)|^```.*?(?:^```|\Z)|^#? ?Conflicts:.*", re.DOTALL | re.MULTILINE)
_BOOKKEEPING = re.compile(
    r"(?:[\w-]+-(?:by|id|on|to|url|revision)|cc|refs?|pr|see|related):"
    r"|(?:(?:clos|fix|resolv|ref|see|relate|address|part of|pr)\w*+(?: to)?:?\s+"
    r"(?:[\w/-]*+#\d|https?:|gh-\d)\S*+[\s\d#,.]*+)++$"
    r"|(?:\[\w+\]:?\s*|[-*]\s*)?<?https?://\S+$"
    r"|[-*] \[[ x]\]|#+ |[-=_*]{3,}$|this reverts commit \w+\.?$|\(cherry picked from|.{0,4}generated with ",
    re.IGNORECASE,
)
_ROUTINE = re.compile(
    r"(?:\w+\()?deps\b|(?:\w+(?:\(.*\))?: )?(?:bump|(?:prepare )?release v?\d|v?\d+\.\d+)|.*\btypos?\b",
    re.IGNORECASE,
)
_FIX = re.compile(r"\b(?:(?:bug|hot)?fix(?:e[sd])?|bug|regression|crash|panic)\b", re.IGNORECASE)
_HOUSEKEEPING = re.compile(
    r"\b(?:typos?|spelling|grammar|lint\w*|formatting|style|docs?|docstrings?|documentation|comments?|readme"
    r"|whitespace|refactor\w*|clean ?up|simplif\w+|renam\w+|minor|tidy|review)\b",
    re.IGNORECASE,
)


def template_lines(bodies: Iterable[str]) -> set[str]:
    """Return the lines that many different messages share."""
    counts = Counter(line for body in set(bodies) for line in {each.strip() for each in body.split("\n")})
    return {line for line, count in counts.items() if line and count >= _TEMPLATE_USES}


def explanation(body: str, template: set[str]) -> str:
    """Return a body's own prose, a paragraph or an item to a line."""
    if not body.strip():
        return ""
    lines = (line.strip() for line in _UNSAID.sub("", body).split("\n"))
    kept = "\n".join("" if line in template or _BOOKKEEPING.match(line) else line for line in lines)
    # A squash lists its commits' subjects, each on a line of its own. They say what was done, not why.
    kept = re.sub(r"(?:\A\n*|\n\n)\* .*(?=\n\n|\n*\Z)", "", kept)
    paragraphs = (" ".join(each.split()) for each in re.split(r"\n\n+|\n(?=[-*] )", kept))
    return "\n".join(filter(None, dict.fromkeys(paragraphs)))


def is_routine(author: str, subject: str) -> bool:
    """Tell whether a commit is a bot's, a release, a version bump or a typo."""
    return author.lower().endswith(("[bot]", " bot", "-bot")) or bool(_ROUTINE.match(subject))


def is_housekeeping(subject: str) -> bool:
    """Tell whether a commit says that it leaves behaviour alone."""
    return bool(_HOUSEKEEPING.search(subject))


def is_fix(subject: str) -> bool:
    return bool(_FIX.search(subject)) and not is_housekeeping(subject)
