"""A memory as a row of a list, and as a page."""

from collections.abc import Iterator, Sequence

from textual.content import Content, Span

from norn_tui.core import clock
from norn_tui.core.language.terms import highlights
from norn_tui.core.model.memory import Memory
from norn_tui.core.screening.invisible import spelt_out
from norn_tui.core.search.results import Hit
from norn_tui.core.store.activity import Event, Usage
from norn_tui.core.text import plural
from norn_tui.features.memories.related import Related
from norn_tui.features.sharing.history import Version
from norn_tui.tui.render import diffs
from norn_tui.tui.render.markdown import rendered
from norn_tui.tui.render.parts import (
    GAP,
    MUTED,
    ago,
    column,
    dot,
    dotted,
    fact,
    gauge,
    gist,
    hint,
    kind,
    line,
    mention,
    section,
    state,
    writer,
)
from norn_tui.tui.widgets.item_list import Row
from norn_tui.tui.widgets.page import Block

_MATCH = "bold underline $text-accent"
_RULE = "bold $text-accent"
LONG = 5000  # Characters. Laying out more would slow the cursor down.
_EXCERPT = 300
_ORIGIN = 20
_LAST_FIRINGS = 3
SCOPES = {
    "team": "shared through git",
    "private": "only you, in this project",
    "global": "only you, everywhere",
}
_FLAGS = {
    "unshared": "until you export it (x)",
    "conflict": "settle it with a",
    "unused": "no agent has opened it, or said that it helped",
    "stale": "not used for a long time",
    "expired": "agents no longer recall it",
    "code-changed": "see the diff in Review",
    "outdated": "its document no longer says this",
    "code-missing": "its code is gone",
}


def row(memory: Memory, words: str = "", hit: Hit | None = None) -> Row:
    text = _highlighted(gist(memory.title, MUTED if hit and hit.weak else ""), words)

    def excerpt() -> Content:
        return "  " + _highlighted(gist(_from_the_match(memory.content, words, hit), MUTED), words)

    def columns() -> Content:
        return " " + column(kind(memory.kind), 12) + column(line(writer(memory), MUTED), 12)

    if words and not any(span.style == _MATCH for span in text.spans):
        text += excerpt()
    marks = [state(flag) for flag in memory.flags if flag not in ("unshared", "unused")]
    if memory.scope != "team":
        marks.append(line(memory.scope, MUTED))
    if memory.origin:
        marks.append(origin(memory))
    if memory.rule:
        marks.append(line("rule", _RULE))
    if memory.pinned:
        marks.append(line("◆", "$text-accent"))
    if "unshared" in memory.flags:
        marks.append(line("↑", "$text-accent"))
    aside = Content(" ").join([*marks, Content.styled(f"{memory.age:>3}", MUTED)])
    return Row(dot(memory) + text, aside=aside, columns=columns, below=excerpt)


def origin(memory: Memory) -> Content:
    return line(memory.origin.rpartition("/")[2], MUTED, _ORIGIN)


def title(memory: Memory) -> Content:
    return Content.assemble(kind(memory.kind), " ", line(memory.short_id, MUTED))


def body(memory: Memory, words: str = "", *, whole: bool = True) -> Iterator[Block]:
    """Draw all that an agent would read: the title, the text and the cue."""
    if memory.risks:
        yield from risky(memory)
        return
    yield from headline(memory, words)
    for block in rendered(memory.content if whole else memory.content[:LONG]):
        yield block._replace(text=_highlighted(block.text, words))
    if not whole and (rest := len(memory.content) - LONG) > 0:
        yield Block(hint("enter", f"shows {plural(rest, 'more character')}").stylize_before(MUTED))
    yield from cue(memory, words)


def page(memory: Memory, words: str = "", *, whole: bool = False) -> Iterator[Block]:
    yield from body(memory, words, whole=whole)
    yield from _warnings(memory)


def headline(memory: Memory, words: str = "") -> Iterator[Block]:
    if "title" in memory.record:
        yield Block(_highlighted(gist(memory.title, "bold"), words))


def cue(memory: Memory, words: str = "") -> Iterator[Block]:
    if memory.when:
        yield Block(_highlighted(line(memory.when, MUTED, 2000), words), line("Cue", f"bold {MUTED}") + " ")
    if memory.rule:
        yield Block(line("Every briefing starts with it.", MUTED), line("Rule", _RULE) + " ")
    for trigger in memory.triggers:
        yield Block(line(trigger, "$text-primary"), line("Trigger", f"bold {MUTED}") + " ")


def _warnings(memory: Memory) -> Iterator[Block]:
    notes = {flag: _FLAGS.get(flag) for flag in memory.flags}
    if memory.dispute:
        notes["disputed"] = f"by {memory.dispute}"
    if any(notes.values()):
        yield GAP
    yield from (concern(flag, note) for flag, note in notes.items() if note)


def concern(topic: str, reason: str) -> Block:
    return Block(line(reason, width=2000), state(topic).stylize("bold") + " ", Content("  "))


def signature(memory: Memory) -> Block:
    return Block(dotted((memory.kind, memory.scope, writer(memory), ago(memory.updated_at))))


def provenance(memory: Memory, usage: Usage | None = None, fired: Sequence[Event] = ()) -> Iterator[Block]:
    facts = {
        "Scope": f"{memory.scope}: {SCOPES[memory.scope]}",
        "From": memory.origin,
        "Pinned": "in every briefing" if memory.pinned else "",
        "Written": " by ".join(filter(None, (ago(memory.created_at), memory.author))),
        "Agent": " · ".join(filter(None, (memory.agent, memory.model))),
        "Edited": ago(memory.updated_at) if memory.updated_at[:19] != memory.created_at[:19] else "",
        "Tags": " ".join(f"#{tag}" for tag in memory.tags),
        "Label": memory.project,
        "Source": memory.record.get("source", ""),
        "Branch": memory.record.get("branch", ""),
        "Expires": memory.expires_at[:10],
        "Confidence": "" if memory.confidence is None else f"{memory.confidence:.0%}",
    }
    yield from section("About")
    yield from (fact(name, value) for name, value in facts.items() if value)
    yield from (
        fact("" if at else "Code", line(link, "$text-primary")) for at, link in enumerate(memory.places)
    )
    if usage is not None:
        yield fact("Recalled", _times(usage.recalls, usage.last))
        yield fact("Used", _times(usage.uses, usage.last_use))
    if usage is not None and (memory.triggers or fired):
        yield fact("Fired", plural(len(fired), "time") if fired else "never")
        yield from (
            fact("", dotted((ago(each.at), each.agent, each.query))) for each in fired[:_LAST_FIRINGS]
        )


def _times(count: int, last: str) -> str:
    return f"{plural(count, 'time')}, last {ago(last)}" if count else "never"


def score(hit: Hit) -> Iterator[Block]:
    yield from section(f"{'Weak match' if hit.weak else 'Match'} {hit.score:.2f}")
    for name, part in hit.parts.items():
        yield Block(line(name, MUTED), gauge(part, 10) + f" {part:+.2f} ")


def related(others: Sequence[Related]) -> Iterator[Block]:
    """Draw the related memories with their texts, so that a contradiction can be seen."""
    if others:
        yield from section("Related")
    for other in others:
        memory = other.memory
        aside = ("conflict", "$text-error") if other.relation == "conflict" else (memory.age, MUTED)
        yield from mention(memory, *aside)
        if memory.content != memory.title:
            yield Block(gist(memory.content, MUTED, _EXCERPT), Content("  "))


def excerpts(listed: Sequence[Memory]) -> Iterator[Block]:
    for memory in listed:
        yield Block(gist(memory.content, width=_EXCERPT), dot(memory))


def history(versions: Sequence[Version], has_more: bool) -> Iterator[Block]:
    if versions or has_more:
        yield from section("History")
    for version in versions:
        about = version_row(version)
        yield Block(about.text, about.label + " ", aside=about.aside, action="app.simulate_key('h')")
        if version.difference.action == "edited" and len(version.difference.record["content"]) <= LONG:
            yield from diffs.change(version.difference, brief=True)
    if has_more:
        yield Block(hint("h", "shows all of it").stylize_before(MUTED), action="app.simulate_key('h')")


def version_row(version: Version) -> Row:
    ref = line(version.ref, "$text-secondary" if version.commit else "$text-primary")
    return Row(line(version.summary), ref, aside=dotted((version.who, clock.age(version.at))))


def _highlighted(text: Content, words: str) -> Content:
    if not words:
        return text
    return text.add_spans([Span(start, end, _MATCH) for start, end in highlights(words, text.plain)])


def _from_the_match(text: str, words: str, hit: Hit | None) -> str:
    """Return the text from a word or two before its first match."""
    start = 0
    if words and (found := highlights(words, text[:4000])):
        start, _ = found[0]
    elif hit and hit.span:
        start, _ = hit.span
    word_before = text.rfind(" ", 0, max(start - 6, 0))
    return f"…{text[word_before + 1 :]}" if word_before > 0 else text


_EXPOSED = "bold $text-error on $error 20%"
_NAMES = {"title": "Title", "when": "Cue", "triggers": "Trigger"}


def risky(memory: Memory) -> Iterator[Block]:
    """Draw why a memory waits, then its texts as typed: Markdown could hide what an agent would read."""
    for risk in memory.risks:
        yield Block(exposed(str(risk)), line("unconfirmed", "bold $text-warning") + " ", Content("  "))
    yield GAP
    texts = [(key, memory.record[key]) for key in ("title", "content", "when") if key in memory.record]
    triggers = (("triggers", trigger) for trigger in memory.triggers)
    for field, text in dict.fromkeys(
        [*texts, *triggers, *((risk.field, risk.text) for risk in memory.risks)]
    ):
        name = line(_NAMES.get(field, field.title()), f"bold {MUTED}", 20) + " "
        yield Block(exposed(text), Content() if field == "content" else name)


def exposed(text: str) -> Content:
    """Return a text with its invisible characters spelt out."""
    parts = (Content.styled(part, _EXPOSED if is_hidden else "") for part, is_hidden in spelt_out(text))
    return Content("").join(parts)
