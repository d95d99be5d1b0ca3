"""A memory that was made from a document: what it claims, and what is only its context.

Its text is the claim, and its title holds the headings. Norn 0.1 puts the headings in front of the text
instead, and a teammate who still imports with it does so again.
"""

import re
import zlib
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from norn_tui.language.vocabulary import NEGATIONS, PROHIBITIONS, any_of
from norn_tui.model import record as records
from norn_tui.model.record import Record, derived_id

OUTSIDE = "outside:"  # Starts the `source` of a document that is not in the project.
LONGEST_CONTEXT = 1000  # Of a heading or a name that is repeated in many memories.
NEXT_HEADING = " > "

_MOST_COLONS = 8
# Words that forbid, or that say that something is no fact.
_CHANGES_MEANING = (
    rf"(?i)(?!no-){any_of(NEGATIONS)}"
    r"|\b(?:none|don['’]?ts|avoid\w*|forbid\w*|prohibit\w*|disallow\w*|ban(?:ned|s)?"
    r"|anti[ -]?patterns?|bad|wrong|incorrect|mistakes?|pitfalls?|discouraged|unsupported|off[ -]limits"
    r"|deprecated|super[sc]eded|obsolete|withdrawn|rejected|considered|alternatives|non[ -]?goals?"
    r"|pros and cons|out of scope|ask first|verboten|interdit|prohibido)\b"
    r"|n['’]t\b|\((?:proposed|draft|pending)\)|[❌🚫⛔✗]|запрещ"
)
_FORBIDS_BY_ITSELF = rf"(?i)[\W_]{{0,9}}{any_of(PROHIBITIONS)}[^\n]*"
_OUTCOME = r"(?i)[\W\d]*(?:(?:the |final )?decisions?(?: outcomes?)?|outcome)\W*"
_REACH = r"In \S+/(?= > |$)|For \S*[*/.].*?(?= > |$)"


class Fingerprints(NamedTuple):
    """The checksums in `importedWith`: of what the document gave a memory beside its text."""

    title: str = ""
    conditions: str = ""

    @classmethod
    def of(cls, record: Record) -> "Fingerprints":
        return cls(*str(record.get("importedWith", "")).split()[:2])

    def __str__(self) -> str:
        return f"{self.title} {self.conditions}"


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def is_as_imported(record: Record) -> bool:
    """Tell whether a record has the text that an import gave it. If not, someone has corrected it."""
    return "imported" in record and record["imported"] == checksum(record["content"])


def section_id(source: str, text: str) -> str:
    """Return the id of a document's text. Only the words count, not the headings or the line width."""
    name = PurePosixPath(source).name if source.startswith(OUTSIDE) else source
    return derived_id(f"{name}\n{' '.join(text.split())}")


def changes_meaning(text: str) -> bool:
    """Tell whether a heading or an introduction may turn what follows into something else than it says."""
    return re.search(_CHANGES_MEANING, text) is not None


def in_context(headings: Sequence[str], text: str) -> str:
    """Return a text under the nearest heading, if any, without which it would mean something else."""
    heading = next(filter(changes_meaning, reversed(headings)), "")
    if not heading or re.fullmatch(_FORBIDS_BY_ITSELF, text):
        return text
    return f"{heading}\n{text}" if heading.rstrip("*_").endswith((":", ".", "!")) else f"{heading}:\n{text}"


def claim_of(record: Record) -> str:
    """Return what a record says, without any headings in front."""
    headings, text = _split(record)
    return in_context(headings.split(NEXT_HEADING), text) if headings else text


def says_the_same(record: Record, new: Record) -> bool:
    """Tell whether a record claims what a new import of its section does, at any line width."""
    return new["content"].split() in (claim_of(record).split(), record["content"].split())


def headings_of(record: Record) -> str:
    """Return the headings that an imported record stood under, unless someone has changed its title."""
    if "title" in record:
        return record["title"] if Fingerprints.of(record).title == checksum(record["title"]) else ""
    return _split(record)[0]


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
    claim, is_whole_adr = claim_of(record), "adr" in record["tags"] and NEXT_HEADING not in headings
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


def _split(record: Record) -> tuple[str, str]:
    """Return the headings that Norn 0.1 put in front of a record's text, and the text."""
    content: str = record["content"]
    if "imported" not in record or Fingerprints.of(record).title == checksum(""):
        return "", content
    first_line = content[: LONGEST_CONTEXT + 3].partition("\n")[0]
    colons = [found.start() for found in re.finditer(r":(?= |$)", first_line)][:_MOST_COLONS]
    cuts = [(content[:at], content[at + 1 :].lstrip("\n ")) for at in colons if _ends_headings(content, at)]
    # The id was made from the text alone, so it shows where the headings end.
    for headings, text in cuts:
        if section_id(record.get("source", ""), text) == record["id"]:
            return headings, text
    if "importedWith" not in record and cuts and NEXT_HEADING in cuts[0][0]:
        return cuts[0]  # A corrected text no longer fits its id.
    return "", content


def _ends_headings(content: str, at: int) -> bool:
    return content.startswith((": ", ":\n\n"), at)
