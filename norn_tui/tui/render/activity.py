"""Events and usage figures."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime

from textual.content import Content

from norn_tui.core import clock
from norn_tui.core.model.memory import Memory
from norn_tui.core.store.activity import Event
from norn_tui.core.text import one_line
from norn_tui.features.browsing.activity import Happenings
from norn_tui.features.browsing.stats import DAYS, Stats
from norn_tui.tui.render import memories
from norn_tui.tui.render.parts import MUTED, dotted, gauge, gist, kind_colour, line, mention, remark, section
from norn_tui.tui.widgets.item_list import Row
from norn_tui.tui.widgets.page import Block
from norn_tui.wording import word_for

_COLOURS = {
    "remember": "$text-success",
    "helped": "bold $text-success",
    "recall": "$text-primary",
    "get": "$text-primary",
    "reminder": "$text-secondary",
    "hint": "$text-secondary",
    "briefing": "$text-secondary",
    "fired": "bold $text-accent",
    "forget": "$text-error",
    "wrong": "$text-error",
}
_HELPED = "✓ helped"
_PERIODS = {"hour": 3600, "day": clock.DAY, "week": 7 * clock.DAY, "90 days": 90 * clock.DAY}
_BARS = 24
_FEW = 5


def row(event: Event, found: Happenings) -> Row:
    if named := found.named_by(event):
        text = gist(named[-1 if event.action == "remember" else 0].title)  # What it replaced comes first.
    else:
        text = line("gone" if event.ids else "nothing", MUTED)
    if event.query or event.cause:
        text = Content.assemble(_cause(event), (" → ", MUTED), text)
    aside = [
        line(f"+{len(event.ids) - 1}" if len(event.ids) > 1 else "", MUTED),
        line(_HELPED if found.helpful.get(event.number) else "", "$text-success"),
        line(event.agent or "you", "$text-secondary", 12).truncate(11, pad=True),
        Content.styled(f"{clock.age(event.at):>3}", MUTED),
    ]
    return Row(text, _action(event), aside=Content(" ").join(filter(None, aside)))


def title(event: Event) -> Content:
    moment = datetime.fromisoformat(event.at).astimezone().strftime("%b %d, %H:%M:%S")
    return Content.assemble(_action(event), " ", dotted((event.agent or "you", event.model, moment)))


def page(event: Event, found: Happenings) -> Iterator[Block]:
    named = found.named_by(event)
    if event.query or event.cause:
        yield remark(_story(event), "bold")
        if not event.ids:
            yield remark("It found nothing relevant.")
    elif len(named) == 1:
        yield from memories.page(named[0])
        return
    for memory in named:
        has_helped = memory.id in found.helpful.get(event.number, ())
        yield from mention(memory, _HELPED if has_helped else "", "$text-success")


def rhythm(times: list[str]) -> tuple[str, list[float]]:
    """Return the shortest period that holds most of these moments, and how many fall in each part of it."""
    ages = sorted(max(clock.seconds_since(moment), 0) for moment in times)
    most = ages[len(ages) * 2 // 3] if ages else 0
    period = next((name for name, length in _PERIODS.items() if most < length), "90 days")
    bars = [0.0] * _BARS
    for age in ages[: bisect_left(ages, _PERIODS[period])]:
        bars[-1 - int(age / _PERIODS[period] * _BARS)] += 1
    return period, bars


def insights(stats: Stats) -> Iterator[Block]:
    yield remark(f"Last {DAYS} days, on this machine", "bold")
    yield remark(stats.payoff.sent_in_words)
    for name, tally in stats.payoff.tallies.items():
        yield from _ranking(f"{name}: {tally.times:,}×", tally.top)
    recalled = f"{stats.total - stats.never_used_count:,} of {stats.total:,}"
    yield from _ranking(f"Ever recalled: {recalled}", stats.most_shown)
    yield from section(f"Never recalled: {stats.never_used_count:,}")
    for memory in stats.never_used[:_FEW]:
        yield from mention(memory, memory.age)
    yield from section("By kind")
    most = max(stats.kinds.values(), default=0)
    for name, count in stats.kinds.items():
        bar = gauge(count / most, 12, kind_colour(name))
        yield Block(bar, line(name, width=12).truncate(13, pad=True), aside=line(f"{count:,}", MUTED))


def _ranking(name: str, counted: list[tuple[Memory, int]]) -> Iterator[Block]:
    yield from section(name)
    for memory, count in counted[:_FEW]:
        yield from mention(memory, f"{count:,}×")


def _cause(event: Event) -> Content:
    if not event.cause:
        return line(f"“{one_line(event.query, 32)}”")
    return line(event.query or event.cause, "$text-primary")


def _story(event: Event) -> str:
    agent = event.agent or "you"
    if not event.cause:
        return f"“{event.query}”"
    if event.action == "fired":
        what = "An edit at" if event.cause == "edit" else "A command with"
        stopped = "was stopped once, and " if event.cause == "stopped" else ""
        return f"{what} {event.query} {stopped}brought {agent} this:"
    causes = {"prompt": "A prompt", "error": "A failed command's error", "file": f"The file {event.query}"}
    cause = causes[event.cause]
    return f"{cause} brought {agent} {'the titles of ' if event.action == 'hint' else ''}these:"


def _action(event: Event) -> Content:
    return line(word_for(event.action), _COLOURS.get(event.action, "$text-accent"))
