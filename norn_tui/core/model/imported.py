"""A memory that was made from a document: its text is a section, and its title holds the headings."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from norn_tui.core.language.vocabulary import (
    FORBIDDEN,
    NEGATIONS,
    OTHER_LETTER,
    PROHIBITIONS,
    WARNING_HEADINGS,
    any_of,
)
from norn_tui.core.model import record as records
from norn_tui.core.model.record import Record, checksum, derived_id

OUTSIDE = "outside:"  # Starts the `source` of a document that is not in the project.
LONGEST_CONTEXT = 1000  # Of a heading or a name that is repeated in many memories.
NEXT_HEADING = " > "

# Words that forbid, or that say that something is no fact.
_CHANGES_MEANING = (
    rf"(?i)(?!no-){any_of(NEGATIONS | FORBIDDEN | WARNING_HEADINGS)}"
    r"|\b(?:none|don['’]?ts|avoid\w*|forbid\w*|prohibit\w*|disallow\w*|ban(?:ned|s)?"
    r"|anti[ -]?patterns?|bad|wrong|incorrect|mistakes?|pitfalls?|discouraged|unsupported|off[ -]limits"
    r"|deprecated|super[sc]eded|obsolete|withdrawn|rejected|considered|alternatives|non[ -]?goals?"
    r"|pros and cons|out of scope|ask first)\b"
    r"|n['’]t\b|\((?:proposed|draft|pending)\)|[❌🚫⛔✗]"
)
_FORBIDS_BY_ITSELF = rf"(?i)[\W_]{{0,9}}{any_of(PROHIBITIONS)}[^\n]*"
_OUTCOME = r"(?i)[\W\d]*(?:(?:the |final )?decisions?(?: outcomes?)?|outcome)\W*"
_REACH = r"In \S+/(?= > |$)|For \S*[*/.].*?(?= > |$)"


class Checksums(NamedTuple):
    """The checksums in `importedWith`: of what the document gave a memory beside its text."""

    title: str = ""
    conditions: str = ""

    @classmethod
    def of(cls, record: Record) -> "Checksums":
        return cls(*str(record.get("importedWith", "")).split()[:2])

    def __str__(self) -> str:
        return f"{self.title} {self.conditions}"


def is_as_imported(record: Record) -> bool:
    """Tell whether a record has the text that an import gave it. If not, someone has corrected it."""
    return "imported" in record and record["imported"] == checksum(record["content"])


def is_inside(source: str) -> bool:
    return not source.startswith(OUTSIDE)


def same_words(one: str, other: str) -> bool:
    return one.split() == other.split()


def section_id(source: str, text: str) -> str:
    """Return the id of a document's text. Only the words count, not the headings or the line width."""
    name = source if is_inside(source) else PurePosixPath(source).name
    return derived_id(f"{name}\n{' '.join(text.split())}")


def global_id(project: str, hashed_id: str) -> str:
    """Return the id of an imported text in the global scope, where it must be no project's team id."""
    return derived_id(f"global {project} {hashed_id}")


def changes_meaning(text: str) -> bool:
    """Tell whether a heading or an introduction may turn what follows into something else than it says."""
    return re.search(_CHANGES_MEANING, text) is not None


def in_context(headings: Sequence[str], text: str) -> str:
    """Return a text under the nearest heading, if any, without which it would mean something else.

    In a language that Norn has no words for, any heading may be that one.
    """
    every = NEXT_HEADING.join(headings)
    is_unknown = not (every + text).isascii() and len(re.findall(OTHER_LETTER, every + every + text)) > 1
    heading = next(filter(changes_meaning, reversed(headings)), every if is_unknown else "")
    if not heading or re.fullmatch(_FORBIDS_BY_ITSELF, text):
        return text
    return f"{heading}\n{text}" if heading.rstrip("*_").endswith((":", ".", "!")) else f"{heading}:\n{text}"


def headings_of(record: Record) -> str:
    """Return the headings that an imported record stood under, unless someone has changed its title."""
    title: str = record.get("title", "")
    return title if Checksums.of(record).title == checksum(title) else ""


def is_outcome_of_adr(record: Record) -> bool:
    """Tell whether a record is the section in which an imported ADR says what was decided."""
    is_of_adr = "adr" in record["tags"] and "imported" in record and "source" in record
    return is_of_adr and bool(re.fullmatch(_OUTCOME, headings_of(record).rpartition(NEXT_HEADING)[2]))


def _opening(claim: str) -> str:
    """Return a claim's first sentence and, since a list's items share their introduction, its item's too."""
    introduction, *items = re.split(r"\n+[-*+] +", claim, maxsplit=2)
    first = records.title_of({"content": introduction})
    if len(items) != 1 or (changes_meaning(introduction) and not changes_meaning(first)):
        return records.title_of({"content": claim})
    return f"{first} {records.title_of({'content': items[0]})}"


def _from_outcome(text: str) -> str:
    """Return a whole ADR from its decision on, since it starts with its date and status."""
    headings = re.finditer(r"^#+ (.*)\n+(?=.)", text, re.MULTILINE)
    return next((text[each.end() :] for each in headings if re.fullmatch(_OUTCOME, each[1])), text)


def title_of(record: Record) -> str:
    """Return an imported record's nearest heading with its first words, since many share their headings."""
    headings = headings_of(record)
    if "title" in record and not headings:
        return str(record["title"])
    claim, is_whole_adr = record["content"], "adr" in record["tags"] and NEXT_HEADING not in headings
    opening = _opening(_from_outcome(claim) if is_whole_adr else claim)
    nearest = headings.rpartition(NEXT_HEADING)[2]
    context = dict.fromkeys(each for each in (reach_of(record), nearest) if each not in opening)
    return ": ".join(filter(None, (NEXT_HEADING.join(context), opening)))


def reach_of(record: Record) -> str:
    """Return the folder or the files that an imported rule is limited to, in words; empty if it is not."""
    found = re.match(_REACH, headings_of(record)) if "imported" in record else None
    return found[0] if found else ""


def are_meant_to_differ(one: Record, other: Record) -> bool:
    """Tell whether two imported texts stand side by side in one document, or hold for different files."""
    if not (is_as_imported(one) and is_as_imported(other)):
        return False
    return one.get("source") == other.get("source") or reach_of(one) != reach_of(other)
