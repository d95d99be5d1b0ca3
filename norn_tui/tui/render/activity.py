"""Events and usage figures."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping

from textual.content import Content

from norn_tui import clock
from norn_tui.model.memory import Memory
from norn_tui.operations.stats import Stats
from norn_tui.store.activity import Event
from norn_tui.text import plural
from norn_tui.tui.render import memories
from norn_tui.tui.render.blocks import mention, remark, section
from norn_tui.tui.render.inline import MUTED, ago, dotted, gauge, gist, kind_colour, line
from norn_tui.tui.widgets.item_list import Row
from norn_tui.tui.widgets.page import Block

_COLOURS = {"remember": "$text-success", "recall": "$text-primary", "forget": "$text-error"}
_PERIODS = {"hour": 3600, "day": clock.DAY, "week": 7 * clock.DAY, "90 days": 90 * clock.DAY}
_BARS = 24
_FEW = 5


def row(event: Event, named: Mapping[str, Memory]) -> Row:
    first = next((named[each] for each in event.ids if each in named), None)
    text = line(f"“{event.query}”") if event.query else gist(first.content) if first else line("gone", MUTED)
    if event.query:
        count = f"{len(event.ids)} found  "
    else:
        count = f"{len(event.ids)} in all  " if len(event.ids) > 1 else ""
    aside = line(event.agent or "you", "$text-secondary", 12).truncate(12, pad=True) + Content.styled(
        f" {clock.age(event.at):>3}", MUTED
    )
    return Row(text, _action(event), aside=Content.styled(count, MUTED) + aside)


def title(event: Event) -> Content:
    return Content.assemble(_action(event), " ", dotted((event.agent or "you", event.model, ago(event.at))))


def page(event: Event, named: Mapping[str, Memory]) -> Iterator[Block]:
    found = [named[each] for each in event.ids if each in named]
    if event.query:
        yield remark(f"“{event.query}”", "bold")
        yield from () if found else [remark("It found nothing relevant.")]
    elif len(found) == 1:
        yield from memories.body(found[0])
        return
    yield from map(mention, found)


def rhythm(events: list[Event]) -> tuple[str, list[float]]:
    """Return the shortest period that holds most of the events, and how many fall in each part of it."""
    ages = sorted(max(clock.seconds_since(event.at), 0) for event in events)
    most = ages[len(ages) * 2 // 3] if ages else 0
    period = next((name for name, length in _PERIODS.items() if most < length), "90 days")
    bars = [0.0] * _BARS
    for age in ages[: bisect_left(ages, _PERIODS[period])]:
        bars[-1 - int(age / _PERIODS[period] * _BARS)] += 1
    return period, bars


def insights(stats: Stats) -> Iterator[Block]:
    yield remark(f"{plural(stats.total, 'memory')}, {stats.total - stats.never_used_count:,} in use", "bold")
    yield from section("By kind")
    for name, count in stats.kinds.items():
        bar = gauge(count / max(stats.kinds.values()), 12, kind_colour(name))
        yield Block(bar, line(name, width=12).truncate(13, pad=True), aside=line(f"{count:,}", MUTED))
    yield from section("Most used")
    yield from [mention(memory, f"{count:,}×") for memory, count in stats.most_used[:_FEW]] or [
        remark("None yet.")
    ]
    yield from section(f"Never used: {stats.never_used_count:,}")
    yield from (mention(memory, memory.age) for memory in stats.never_used[:_FEW])


def _action(event: Event) -> Content:
    return line(event.action, _COLOURS.get(event.action, "$text-accent"))
