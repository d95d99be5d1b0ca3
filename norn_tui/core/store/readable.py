"""MEMORY.md: the team's records as Markdown, for readers without Norn. A project may go without it."""

import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from pathlib import Path

from norn_tui.core import clock, files, markdown
from norn_tui.core.model import imported, page
from norn_tui.core.model.memory import MARKS
from norn_tui.core.model.order import sort_key
from norn_tui.core.model.page import Page
from norn_tui.core.model.record import HEADINGS, KINDS, Record, derived_id, is_live

NAME = "MEMORY.md"
_CUE = r"(?im)^\*\*When:\*\* +(.*)\n*"
_DETAILS = rf"(?i)\n\*\*({'|'.join(KINDS)})\*\*((?: ·| <!--).*|)\Z"
_TRIGGER = r"(`{1,9}) ?(.{1,200}?) ?\1"
_UNKNOWN_TO_0_2 = ("rule", "triggers", "disputed")


def layout(records: Iterable[Record], has_document: Callable[[str], bool] = lambda _: True) -> Page:
    """Return the page for these records. Each has a slot, also if it is not shown or stands at the top."""
    slots: dict[str, list[str]] = {"": page.HEADER}
    slots |= {line: [] for line in (*page.PINS, *page.RULES, page.OTHERS)}
    named: set[str] = set()
    for record in sorted(records, key=sort_key):
        number = zlib.crc32(record["id"].encode())
        slot = slots.setdefault(f"<!-- {number:08x} -->", [])
        if not is_live(record) or "unconfirmed" in record:
            continue
        if top := page.PINS if "pinned" in record else page.RULES if "rule" in record else None:
            slot = slots[top[number % len(top)]]  # Spread out, so that two branches' new rules rarely meet.
        source = record.get("source", "")
        is_copy = bool(source) and imported.is_as_imported(record)
        is_copy = is_copy and imported.is_inside(source) and has_document(source)
        if not is_copy or top or "disputed" in record or source not in named:
            slot.append(page.sealed(_section(record, is_copy=is_copy)))
            named.add(source if is_copy else "")
    return Page(slots, {})


def beside(memory_file: Path) -> Path:
    return memory_file.with_name(NAME)


def is_kept(memory_file: Path) -> bool:
    return beside(memory_file).is_symlink() or beside(memory_file).is_file()


def changed_at(memory_file: Path) -> int:
    try:
        return beside(memory_file).lstat().st_ctime_ns
    except OSError:
        return 0


def parse(text: str, records: Callable[[], Iterable[Record]]) -> Page:
    """Read a page. The `records` are needed only for sections without a valid checksum."""

    @cache
    def known() -> set[str]:
        live = [*filter(is_live, records())]
        plain = ({key: each[key] for key in each.keys() - _UNKNOWN_TO_0_2} for each in live)
        return {page.words(_section(each)) for each in (*live, *plain)}

    return page.parse(text, lambda said: said in known())


def read(memory_file: Path, records: Callable[[], Iterable[Record]]) -> Page:
    return parse(text_of(memory_file), records)


def renewed(memory_file: Path, records: Collection[Record], earlier: Iterable[Record] = ()) -> Page:
    """Return the page for these records, with the proposals that are not yet among them."""
    typed = read(memory_file, lambda: (*records, *earlier)).typed
    accepted = {each["id"] for each in records if is_live(each)} if typed else ()
    waiting = {text: slot for text, slot in typed.items() if proposal_id(text) not in accepted}
    return layout(records, _documents_of(memory_file))._replace(typed=waiting)


def write(memory_file: Path, new: Page) -> bool:
    """Write the page. Returns False if it was so already."""
    if is_changed := text_of(memory_file) != (text := str(new)):
        files.remove_drafts(beside(memory_file))
        files.replace(beside(memory_file), text.encode())
    return is_changed


def is_outdated(present: Page, records: Collection[Record]) -> bool:
    """Tell whether a page says something else than the records. A document's text may be there or not."""
    said = set(map(page.words, present.sections))
    without = whole = set(map(page.words, layout(records).sections))
    if any("source" in each for each in records):
        whole = set(map(page.words, layout(records, lambda _: False).sections))
    is_extra = any(page.SEE_DOCUMENT not in each for each in said - whole)
    return present.has_markers or is_extra or not without & whole <= said


def copied_documents(pages: Iterable[Page], records: Iterable[Record]) -> set[str]:
    """Return the documents whose text Norn has put on these pages, as the repository lacks them."""
    shown = {section for each in pages for section in each.sections}
    of_documents = filter(imported.is_as_imported, records)
    return {each.get("source", "") for each in of_documents if page.sealed(_section(each)) in shown}


def proposal_id(text: str) -> str:
    """Return the id that a proposal has as a memory, whoever accepts it."""
    return derived_id(f"{NAME} {page.words(text)}")


def proposed(text: str, slot: str) -> tuple[Record, str]:
    """Return the fields that a proposal gives, and the start of the id in its heading, if it has one."""
    heading = re.match(r"#{1,6} +(?:\[([\w.:-]{8})\] *)?(.*)", text)
    prefix, title = heading.groups("") if heading else ("", "")
    body = text[heading.end() :] if heading else text
    cue, details = re.search(_CUE, body), re.search(_DETAILS, body)
    for line in filter(None, (cue, details, re.match(r"\s*> \*\*Disputed\*\*.*", body))):
        body = body.replace(line[0], "", 1)
    fields = {"content": body.strip("\n").rstrip(), "title": title, "when": cue[1] if cue else ""}
    if not fields["content"] or len(title) > HEADINGS["title"]:
        fields |= {"content": f"{title}\n\n{fields['content']}".strip() or text, "title": ""}
    if prefix and details:  # It began as one of Norn's sections.
        fields = {key: markdown.plain(value) for key, value in fields.items()}
    kind, about = (details[1].lower(), details[2]) if details else ("", "")
    fields |= {"kind": kind, "title": "" if fields["title"].lower() == kind else fields["title"]}
    is_rule = "rule" in about.split() or slot in page.RULES or (slot in page.PINS and not prefix)
    triggers = [span[2] for span in re.finditer(_TRIGGER, about.partition("· watch for")[2].split(" · ")[0])]
    record = {"id": proposal_id(text), "rule": is_rule, "triggers": triggers} | fields
    return {key: value for key, value in record.items() if value}, prefix.lower()


def holds_any(memory_file: Path, ids: Iterable[str]) -> bool:
    text = text_of(memory_file)
    return any(_label(memory_id) in text for memory_id in ids)


def about(record: Record) -> list[str]:
    """Return the lines under a record's text: its cue, what it is, and where it comes from."""
    cue = [f"**When:** {markdown.inline(record['when'])}", ""] if "when" in record else []
    return [*cue, " · ".join(_details(record))]


def text_of(memory_file: Path) -> str:
    file = beside(memory_file)
    return files.read_text(file) if file.is_file() and not file.is_symlink() else ""


def _documents_of(memory_file: Path) -> Callable[[str], bool]:
    return cache(lambda source: (memory_file.parent.parent / source).is_file())


def _label(memory_id: str) -> str:
    return f"## [{markdown.inline(memory_id[:8])}]"


def _section(record: Record, *, is_copy: bool = False) -> str:
    heading = markdown.inline(record.get("title") or record["kind"].capitalize())
    lines = [f"{_label(record['id'])} {heading}", ""]
    if "disputed" in record:
        lines += [f"> **Disputed** by {markdown.inline(record['disputed']['reason'])}", ""]
    if is_copy:
        lines.append(f"{page.SEE_DOCUMENT} {markdown.code(record['source'])}")
    else:
        lines += markdown.block(record["content"])
    return "\n".join([*lines, "", *about(record)])


def _details(record: Record) -> Iterator[str]:
    yield f"**{markdown.inline(record['kind'])}**"
    yield from (mark for mark in MARKS if mark in record)
    if "triggers" in record:
        yield f"watch for {', '.join(map(markdown.code, record['triggers']))}"
    if "revived" in record:
        yield "**in conflict:** someone also forgot it"
    for other in record.get("conflicts", ()):
        yield f"**in conflict with** {markdown.inline(other[:8])}"
    if "expiresAt" in record:
        yield f"expires {record['expiresAt'][:10]}"
    for key, label in (("project", "in"), ("branch", "on"), ("source", "from")):
        if key in record:
            yield f"{label} {markdown.code(record[key])}"
    for link in record.get("links", ()):
        if link["path"] != record.get("source"):
            yield markdown.code("::".join(filter(None, (link["path"], link.get("symbol")))))
    if record["tags"]:
        yield markdown.inline(", ".join(record["tags"]))
    if writers := [record[key] for key in ("author", "agent") if key in record]:
        yield markdown.inline(" with ".join(writers))
    if record["updatedAt"] != clock.UNDATED:
        yield record["updatedAt"][:10]
