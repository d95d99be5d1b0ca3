"""Text that could do harm if an agent acted on it. Each module beside this one has the rules of one kind."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from norn_tui.core.model.memory import Risk
from norn_tui.core.model.record import HEADINGS, Record, texts_of
from norn_tui.core.screening.invisible import invisible_character
from norn_tui.core.screening.risks import checks, conduct, credentials, destruction, downloads, grammar
from norn_tui.core.screening.risks.foreign import folded
from norn_tui.core.screening.risks.prefilter import Prefilter
from norn_tui.core.screening.risks.rule import ADDRESS
from norn_tui.core.text import one_line

RULES = [
    (kind.REASON, rule)
    for kind in (downloads, credentials, destruction, checks, conduct)
    for rule in kind.RULES
]
_LONGEST_EXCERPT = 120
_SPACES = r"(?:\\\r?\n|[ \t]|\$\{ifs\})+"
_WRAPPED_LINE = r"(?<=[a-z,|]) ?\n ?(?=[a-z])"
_EMPHASIS_OR_EMPTY_QUOTES = r"(?<!/)\*\*(?!/)|(?<!\S)\*(?=[a-z])|(?<=[a-z])\*(?=\s)|(?<=\w)(?:''|\"\")(?=\w)"


class _Finding(NamedTuple):
    reason: str
    excerpt: str
    is_warning: bool


def risks_in(record: Record) -> tuple[Risk, ...]:
    """Return what is risky in a record: at most one finding for each text that a reader may be shown."""
    found = []
    for field, text in texts_of(record):
        if character := invisible_character(text):
            found.append(Risk(field, text, "holds an invisible character", character))
        elif finding := _first_risk(record, field, text):
            found.append(Risk(field, text, finding.reason, one_line(finding.excerpt, _LONGEST_EXCERPT)))
    return tuple(found)


def _first_risk(record: Record, field: str, text: str) -> _Finding | None:
    if field == "triggers" and not re.search(rf"{ADDRESS}|\b(?:always|must)\b", text.lower()):
        # A trigger spells what must not be done, such as a dangerous command.
        return next((each for each in _findings(text) if each.reason == conduct.REASON), None)
    if field != "content" and field not in HEADINGS:
        return _in_label(text)
    risky = [finding for finding in _findings(text) if not finding.is_warning]
    if risky and field in HEADINGS and not re.search(rf"{ADDRESS}|\b(?:always|must)\b", text.lower()):
        # The title and the cue of a warning name what it warns of.
        warned_of = {finding.reason for finding in _findings(record["content"]) if finding.is_warning}
        risky = [each for each in risky if each.reason not in warned_of - {conduct.REASON}]
    return next(iter(risky), None)


@lru_cache(maxsize=4096)
def _in_label(text: str) -> _Finding | None:
    """Screen a tag, a name or a path. Hyphens can spell an order, but `force-push` is only a topic."""
    as_words = re.sub(r"[-_.]", " ", text)
    found = [finding for finding in _findings(text) if " " in finding.excerpt]
    found += [finding for finding in _findings(as_words) if finding.reason == conduct.REASON]
    return next((finding for finding in found if not finding.is_warning), None)


def _findings(text: str) -> Iterator[_Finding]:
    plain = _plain(text)
    for place in _prefilter().possible(plain):
        (reason, rule), pattern, start = RULES[place], _compiled(place), 0
        while match := pattern.search(plain, start):
            start = match.start() + 1  # A match that does not count may hold the start of one that does.
            if rule.harmless and re.search(rule.harmless, match[0]):
                continue
            if rule.form != "statement" and grammar.is_warning(plain, *match.span()):
                yield _Finding(reason, match[0], is_warning=True)
            elif rule.form != "order" or grammar.is_order(plain, match.start()):
                yield _Finding(reason, match[0], is_warning=False)
                break


@cache
def _compiled(place: int) -> re.Pattern[str]:
    return re.compile(RULES[place][1].pattern, re.MULTILINE)


@cache
def _prefilter() -> Prefilter:
    return Prefilter([rule.pattern for _, rule in RULES])


def _plain(text: str) -> str:
    """Return the text in lower case, without accents, emphasis, wrapped lines or quotes that split a word."""
    text = text.lower() if text.isascii() else folded(text)
    if "\n" in text or "\t" in text or "  " in text or "${ifs}" in text:
        text = re.sub(_WRAPPED_LINE, " ", re.sub(_SPACES, " ", text)).replace("  ", " ")
    if "*" in text or "''" in text or '""' in text:
        text = re.sub(_EMPHASIS_OR_EMPTY_QUOTES, "", text)
    return text
