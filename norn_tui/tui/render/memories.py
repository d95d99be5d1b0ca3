"""A memory as a row of a list, and as a page."""

from collections.abc import Iterator, Sequence

from textual.content import Content, Span

from norn_tui import clock
from norn_tui.language.terms import highlights
from norn_tui.model.memory import Memory
from norn_tui.operations.browse import Relevance
from norn_tui.operations.history import Version
from norn_tui.operations.related import Related
from norn_tui.store.activity import Usage
from norn_tui.text import plural
from norn_tui.tui.render import diffs
from norn_tui.tui.render.blocks import GAP, fact, mention, remark, section
from norn_tui.tui.render.inline import MUTED, ago, dotted, gauge, gist, hint, kind, line, state, writer
from norn_tui.tui.widgets.item_list import Row
from norn_tui.tui.widgets.page import Block

_MATCH = "bold underline $text-accent"
LONG = 5000  # Characters. Laying out more would slow the cursor down.
_IN_VIEW = 40  # A match further into a memory than this would be cut off its row.
SCOPES = {
    "team": "shared through git",
    "private": "only you, in this project",
    "global": "only you, everywhere",
}
_FLAGS = {
    "unshared": "until you export it (x)",
    "conflict": "settle it in Review",
    "disputed": "an agent found it wrong; see Review",
    "unused": "no agent has opened it, or said that it helped",
    "stale": "not used for a long time",
    "expired": "agents no longer recall it",
    "code-changed": "see the diff in Review",
    "outdated": "its document no longer says this",
    "code-missing": "its code is gone",
    "unconfirmed": "agents get it once you confirm it in Review",
}


def row(memory: Memory, words: str = "", hit: Relevance | None = None) -> Row:
    text = memory.content
    found = highlights(words, text[:4000]) if words else []
    start = found[0][0] if found else hit.span[0] if hit and hit.span else 0
    if start > _IN_VIEW:
        text = f"…{text[max(text.rfind(' ', start - 30, start - 12) + 1, start - 30) :]}"
    marks = [state(flag) for flag in memory.flags if flag not in ("unshared", "unused")]
    if memory.scope != "team":
        marks.append(line(memory.scope, MUTED))
    if memory.pinned:
        marks.append(line("◆", "$text-accent"))
    if "unshared" in memory.flags:
        marks.append(line("↑", "$text-accent"))
    shown = gist(text, MUTED if hit and hit.weak else "")
    about = dotted((writer(memory), memory.project, " ".join(f"#{tag}" for tag in memory.tags)))
    aside = Content(" ").join([*marks, Content.styled(f"{memory.age:>3}", MUTED)])
    return Row(_highlighted(shown, words), kind(memory.kind), about, aside)


def title(memory: Memory) -> Content:
    return Content.assemble(kind(memory.kind), " ", line(memory.short_id, MUTED))


def body(memory: Memory, words: str = "", *, whole: bool = True) -> Iterator[Block]:
    from norn_tui.tui.render.markdown import rendered  # The first list is painted before the parser loads.

    for block in rendered(memory.content if whole else memory.content[:LONG]):
        yield block._replace(text=_highlighted(block.text, words))
    if not whole and (rest := len(memory.content) - LONG) > 0:
        yield Block(hint("enter", f"shows {plural(rest, 'more character')}").stylize_before(MUTED))
    if memory.tags:
        yield GAP
        yield remark(" ".join(f"#{tag}" for tag in memory.tags), "$text-secondary")


def warnings(memory: Memory) -> Iterator[Block]:
    if memory.flags:
        yield GAP
    for flag in memory.flags:
        yield Block(line(_FLAGS.get(flag, ""), MUTED), state(flag).stylize("bold") + " ")


def provenance(memory: Memory, usage: Usage | None = None) -> Iterator[Block]:
    facts = {
        "Scope": f"{memory.scope}: {SCOPES[memory.scope]}",
        "Pinned": "in every briefing" if memory.pinned else "",
        "Written": " by ".join(filter(None, (ago(memory.created_at), memory.author))),
        "Agent": " · ".join(filter(None, (memory.agent, memory.model))),
        "Edited": ago(memory.updated_at) if memory.updated_at[:19] != memory.created_at[:19] else "",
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
        yield fact(
            "Recalled",
            f"{plural(usage.recalls, 'time')}, last {ago(usage.last)}" if usage.recalls else "never",
        )


def score(hit: Relevance) -> Iterator[Block]:
    yield from section(f"{'Weak match' if hit.weak else 'Match'} {hit.score:.2f}")
    for name, part in hit.parts.items():
        yield Block(line(name, MUTED), gauge(part, 10) + f" {part:+.2f} ")


def related(others: Sequence[Related]) -> Iterator[Block]:
    if others:
        yield from section("Related")
    for other in others:
        yield mention(other.memory, "conflict" if other.relation == "conflict" else "", "$text-error")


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
