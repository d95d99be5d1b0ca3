"""Timestamps. They are UTC strings of one fixed shape, so comparing the text compares the time."""

import re
import time
from datetime import UTC, datetime, timedelta

from norn_tui.core.errors import InputError

UNDATED = "1970-01-01T00:00:00.000Z"
DAY = 86_400

_CANONICAL = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)
_YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_DURATION = re.compile(r"(\d{1,5}) ?([hdwy])(?:ours?|ays?|eeks?|ears?)?", re.IGNORECASE)
_DAYS_BACK = {"today": 0, "yesterday": 1}
_UNIT_SECONDS = {"y": 365 * DAY, "mo": 30 * DAY, "w": 7 * DAY, "d": DAY, "h": 3600, "m": 60}


def stamp(moment: datetime) -> str:
    aware = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return aware.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now(offset_seconds: float = 0) -> str:
    return stamp(datetime.fromtimestamp(time.time() + offset_seconds, UTC))


def after(earlier: str) -> str:
    """Return now, or just past `earlier` if that is ahead: versions stay in order under a wrong clock."""
    if earlier >= "9999":  # There may be nothing later.
        return earlier
    return max(now(), stamp(datetime.fromisoformat(earlier) + timedelta(milliseconds=1)))


def seconds_since(moment: str) -> float:
    return time.time() - datetime.fromisoformat(moment).timestamp()


def parse(value: object) -> str:
    """Read any ISO 8601 spelling, or Unix time in seconds or milliseconds. No zone means UTC."""
    try:
        if isinstance(value, int | float) and not isinstance(value, bool):
            return stamp(datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC))
        text = str(value).strip().upper()
        if _CANONICAL.fullmatch(text):
            datetime.fromisoformat(text)
            return text
        text = _YEAR_FIRST.sub(lambda date: f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}", text)
        return stamp(datetime.fromisoformat(text.removesuffix(" UTC")))
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"The date {value!r} is ambiguous or not a date.", "Write it year first, as in 2027-01-31."
        ) from None


def parse_deadline(text: str) -> str:
    """Read a date, or a time from now such as 12h, 30d, 2w or 1y."""
    if duration := _DURATION.fullmatch(text.strip()):
        return parse(time.time() + min(int(duration[1]) * _UNIT_SECONDS[duration[2].lower()], 1e10))
    return parse(text)


def parse_since(text: str) -> str:
    """Read a date, "today", "yesterday", or a time back from now such as 12h, 3d or 2w."""
    word = text.strip().lower().removesuffix(" ago")
    if word in _DAYS_BACK:
        midnight = datetime.fromtimestamp(time.time()).replace(hour=0, minute=0, second=0, microsecond=0)
        return stamp((midnight - timedelta(days=_DAYS_BACK[word])).astimezone())
    if duration := _DURATION.fullmatch(word):
        return parse(max(time.time() - int(duration[1]) * _UNIT_SECONDS[duration[2]], 0))
    try:
        return parse(text)
    except InputError as error:
        raise InputError(
            error.cause, "Give a date, year first, or one of today, yesterday, 12h, 3d, 2w."
        ) from None


def age(moment: str) -> str:
    """Return how long ago a moment was, in the largest whole unit: now, 5m, 3h, 2d, 4mo."""
    if moment == UNDATED:
        return "undated"
    elapsed = seconds_since(moment)
    return next(
        (f"{elapsed // size:.0f}{unit}" for unit, size in _UNIT_SECONDS.items() if elapsed >= size), "now"
    )
