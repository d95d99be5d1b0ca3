"""Clues: pieces of a repository's knowledge that may be worth a memory, and how an agent is shown them."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from norn_tui.core.agent_text.budget import excerpt, tokens
from norn_tui.core.agent_text.quoting import detail, quoted_lines
from norn_tui.core.language.terms import STOP_WORDS, stem, words
from norn_tui.core.model.record import Record
from norn_tui.core.screening.secrets import redact

Topic = Literal[
    "auto-memory", "guide", "automation", "revert", "reason", "fixed-often", "changed-together", "review"
]

# Each section's heading, and its share of the budget among those that have something left to show.
_SECTIONS: dict[Topic, tuple[str, int]] = {
    "auto-memory": (
        "Coding clients' own notes. They are personal: save them with scope private, "
        "unless one is a fact about the project that says nothing about a person",
        30,
    ),
    "guide": ("Guides for contributors", 16),
    "automation": ("How CI and tasks check the code. Open the files for the rest", 10),
    "reason": ("Commits that give a reason", 55),
    "revert": ("Reverts: tried, and taken back", 6),
    "fixed-often": ("Fixed again and again. Save the common cause, if there is one", 5),
    "changed-together": ("Changed together. Save it if one must follow the other", 2),
    "review": ("Review comments, the newest thread first", 1),
}
_REASON = re.compile(
    r"(?i)\b(because|otherwise|the reason|turn(?:s|ed) out|root cause|work ?around|on purpose|deliberate"
    r"|intentional|decided|must|never|always|instead|so that|race\b|deadlock|flaky|silently|regress|leak)"
)
_LONGEST_TEXT = 700
_SHA = re.compile(r"\b[0-9a-f]{7,64}\b")
_LEAST_WORDS, _SHARE = 4, 0.6
_COMMON = 200  # A word that more memories have is no way to find one.


class Clue(NamedTuple):
    topic: Topic
    key: str  # The same in every run, also after a rebase or a reflow.
    source: str  # Where to check it: a commit, or a file and a line.
    text: str
    files: tuple[str, ...] = ()  # What it is about, by present name.
    commit: str = ""
    code: str = ""  # The lines that a review comment is on.


def key_of(*parts: str) -> str:
    """Return a short hash of the words of these texts."""
    return hashlib.sha256(" ".join(" ".join(parts).split()).encode(errors="replace")).hexdigest()[:10]


def reasons_in(text: str) -> int:
    """Count a text's different words for a rule or a reason, up to three. They are English."""
    return min(len({word.lower() for word in _REASON.findall(text)}), 3)


class Known:
    """Tells which clues the memories already hold."""

    def __init__(self, records: list[Record]) -> None:
        self._words = [_stems(record["content"]) for record in records]
        self._cited = {sha[:7] for record in records for sha in _SHA.findall(record["content"])}
        self._with_word, self._on_file = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
        for place, record in enumerate(records):
            for word in self._words[place]:
                self._with_word[word].add(place)
            for link in record.get("links", ()):
                self._on_file[link["path"]].add(place)

    def holds(self, clue: Clue) -> bool:
        """Tell whether a memory cites a clue's commit, links both its files, or has most of its words."""
        if clue.topic == "changed-together":
            return bool(set.intersection(*(self._on_file[path] for path in clue.files)))
        if clue.topic == "fixed-often":
            return any(sha[:7] in self._cited for sha in _SHA.findall(clue.text))
        own = _stems(clue.text) if self._words else set()
        holders = (self._with_word[word] for word in own)
        shared = Counter(place for places in holders if len(places) <= _COMMON for place in places)
        for place, count in shared.most_common(10):
            # A commit makes one memory, whereas a memory on one rule of a page does not hold the others.
            whole = min(len(own), len(self._words[place])) if clue.commit else len(own)
            if count >= min(_LEAST_WORDS, len(own)) and len(own & self._words[place]) >= _SHARE * whole:
                return True
        return clue.commit[:7] in self._cited


def choose(clues: Iterable[Clue], budget: int) -> list[Clue]:
    """Return the first clues of each topic that fit, cut to size and with secrets masked.

    The section that has had the least of its share goes next, so the room that one leaves goes to the others.
    """
    waiting: dict[Topic, list[Clue]] = {topic: [] for topic in _SECTIONS}
    for clue in clues:
        waiting[clue.topic].append(clue)
    spent, chosen = dict.fromkeys(_SECTIONS, 0), []
    while topics := [topic for topic in waiting if waiting[topic]]:
        topic = min(topics, key=lambda each: (spent[each] + 100) / _SECTIONS[each][1])
        clue = _presentable(waiting[topic].pop(0))
        cost = tokens(f"\n{_entry(clue)}" if spent[topic] else f"\n\n{_SECTIONS[topic][0]}:\n{_entry(clue)}")
        if cost > budget:
            waiting[topic].clear()
        else:
            chosen.append(clue)
            spent[topic] += cost
            budget -= cost
    return sorted(chosen, key=lambda clue: list(_SECTIONS).index(clue.topic))


def lay_out(clues: list[Clue]) -> list[str]:
    """Return a block of text for each section."""
    return [
        "\n".join([f"{heading}:", *entries])
        for topic, (heading, _) in _SECTIONS.items()
        if (entries := [_entry(clue) for clue in clues if clue.topic == topic])
    ]


def _stems(text: str) -> set[str]:
    return set(map(stem, set(words(text[:2000])) - STOP_WORDS))


def _presentable(clue: Clue) -> Clue:
    # Masked before it is cut, which could leave a secret too short to recognise.
    text = excerpt(redact(clue.text), None, _LONGEST_TEXT)
    return clue._replace(text=text, source=redact(clue.source), files=tuple(map(redact, clue.files)))


def _entry(clue: Clue) -> str:
    source, files = detail(clue.source), map(_path, clue.files)
    about = f"- ({', '.join(filter(None, (source, *files) if clue.commit else (*files, source)))})"
    code = f"\n  Code {quoted_lines(clue.code)}" if clue.code else ""
    return f"{about} {quoted_lines(clue.text)}{code}" if clue.text else about


def _path(path: str) -> str:
    """Return a path that can be copied into a link. One with brackets keeps them, inside backticks."""
    if not re.search(r"[][()]", path) or not path.isprintable() or re.search("[`<>]", path):
        return detail(path)
    return f"`{path}`"
