"""The time that a question asks about, as in "what did we decide last week". English only."""

import re
import time
from datetime import datetime, timedelta
from typing import NamedTuple

from norn_tui.core import clock
from norn_tui.core.language import prompts, terms
from norn_tui.core.language.terms import stem
from norn_tui.core.language.vocabulary import NUMBERS

_DAYS = {"day": 1, "week": 7, "month": 30}
_COUNTS = {**NUMBERS, "a": 1, "couple of": 2, "few": 4}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNT, _UNIT = rf"[0-9]{{1,3}}|{'|'.join(map(re.escape, _COUNTS))}", "|".join(_DAYS)
_RECENT_DAYS = 14
_PHRASE = re.compile(
    rf"""(?aix) (?<![\w./-]) (?P<since>since\s)? (?:
        (?P<today> today | tonight | this\s(?:morning|afternoon|evening) )
      | (?P<yesterday> yesterday | last\snight )
      | (?P<recently> recently | lately )
      | (?P<which>this|last) \s (?P<unit>week|month)
      | (?P<up_to_now>(?:the\s)?(?:last|past)\s)? (?:a\s)?? (?:(?P<count>{_COUNT})\s)? (?P<span>{_UNIT})s?
        (?(up_to_now)|\sago)
      | (?:(?:on|last)\s|(?<=since\s)) (?P<weekday>{"|".join(_WEEKDAYS)})
    ) (?:['’]s)? (?! [\w(/-] | \.\w | \sof\s )"""
)
# "Can we deploy today" and "what runs on Friday" are not about the past.
_LOOKS_BACK = re.compile(
    r"(?i)\b(?:did|was|were|had|ago|since|last|past|yesterday|recently|lately|new|decisions|notes"
    r"|(?:have|has) (?:we|i|you|been)|\w{2,}(?<!e)ed)\b"
)
# Words that ask what went on, rather than about a subject. Some name a kind of memory.
_KINDS = {"decision": "decide decision agree choose", "bugfix": "fix bug", "discovery": "learn discover find"}
_RECOUNTING = """add anything change discuss during earlier everything happen learnt list made make memory new
    note out over record remember remind save show summarise summarize summary talk tell thing work write"""


class Period(NamedTuple):
    start: str
    end: str
    topic: str  # The question without its time. Empty if all that it asks is what went on.
    kinds: set[str]  # The kinds of memory that it names.


def asked_about(question: str) -> Period | None:
    """Return the past time that a question names, in whole local days."""
    if not (phrase := _PHRASE.search(question)):
        return None
    rest = f"{question[: phrase.start()]}{question[phrase.end() :]}".strip()
    if rest and not _LOOKS_BACK.search(question):
        return None
    today = datetime.fromtimestamp(time.time()).replace(hour=0, minute=0, second=0, microsecond=0)
    first, last = _days_back(phrase, today)
    if phrase["since"]:
        last = 0
    start, end = today - timedelta(days=first), today - timedelta(days=last - 1)
    said, recounting = terms.stems(rest), terms.stems(" ".join([_RECOUNTING, *_KINDS.values()]))
    has_topic = set(map(stem, prompts.subject(rest))) - recounting
    if has_topic and said.isdisjoint({*recounting, "what", "which"}):
        return None  # "The job died today" dates a fault, and not the memory that explains it.
    return Period(
        clock.stamp(start.astimezone()),
        clock.stamp(end.astimezone()),
        rest if has_topic else "",
        {kind for kind, words in _KINDS.items() if said & terms.stems(words)},
    )


def _days_back(phrase: re.Match[str], today: datetime) -> tuple[int, int]:
    """Return how many days ago the period's first and last days were. People are vague, so it is wide."""
    said = {name: text.lower() for name, text in phrase.groupdict().items() if text}
    if "today" in said:
        return 0, 0
    if "yesterday" in said:
        return 1, 1
    if "weekday" in said:
        back = (today.weekday() - _WEEKDAYS.index(said["weekday"])) % 7 or 7
        return back, back
    if "unit" in said:
        length = _DAYS[said["unit"]]
        begun = today.weekday() if said["unit"] == "week" else today.day - 1
        return (begun, 0) if said["which"] == "this" else (2 * length, min(begun + 1, length // 2))
    if "recently" in said:
        return _RECENT_DAYS, 0
    count = said.get("count", "1")
    length = _DAYS[said["span"]]
    back = length * (int(count) if count.isdecimal() else _COUNTS[count])
    if "up_to_now" in said:
        return back, 0
    slack = length // 2 + (length if count in ("few", "couple of") else 0)
    return back + slack, back - slack
