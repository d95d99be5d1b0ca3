"""Which clues the memories already hold."""

import re
from collections import Counter, defaultdict

from norn_tui.language.stemming import stem
from norn_tui.language.terms import STOP_WORDS, rarity, words
from norn_tui.model.record import Record
from norn_tui.seeding.clue import Clue

_LONGEST = 2000
_LEAST_WORDS = 4
_SHARE = 0.6
_COMMON = 200  # Memories. A word that more of them have is no way to find one.
_SHA = re.compile(r"\b[0-9a-f]{7,64}\b")


class Known:
    """Finds the memories that cite a clue's commit, or say the same in much the same words."""

    def __init__(self, records: list[Record]) -> None:
        self._records = records
        self._stems: dict[str, str] = {}
        self._words = [self._words_of(record["content"]) for record in records]
        self._with_word, self._citing, self._on_file = (defaultdict[str, set[int]](set) for _ in range(3))
        for place, record in enumerate(records):
            for word in self._words[place]:
                self._with_word[word].add(place)
            for sha in _SHA.findall(record["content"]):
                self._citing[sha[:7]].add(place)
            for link in record.get("links", ()):
                self._on_file[link["path"]].add(place)

    def holding(self, clue: Clue) -> list[Record]:
        if clue.topic == "changed-together":
            places = set.intersection(*(self._on_file[path] for path in clue.files))
        elif clue.topic == "fixed-often":
            places = set().union(*(self._citing[sha[:7]] for sha in _SHA.findall(clue.text)))
        else:
            places = self._citing[clue.commit[:7]] | self._saying(clue)
        return [self._records[place] for place in places]

    def _saying(self, clue: Clue) -> set[int]:
        """Return the memories that have most of a clue's words or, for a commit, most of whose words it has.

        A commit makes one memory, whereas a memory on one rule of a page does not hold the others.
        """
        own = self._words_of(clue.text) if self._records else set()
        holders = (self._with_word[word] for word in own)
        shared = Counter(place for places in holders if len(places) <= _COMMON for place in places)
        found = set()
        for place, count in shared.most_common(10):
            other = self._words[place]
            whole = min(self._weight(own), self._weight(other)) if clue.commit else self._weight(own)
            if count >= min(_LEAST_WORDS, len(own)) and self._weight(own & other) >= _SHARE * whole:
                found.add(place)
        return found

    def _weight(self, found: set[str]) -> float:
        return sum(rarity(max(len(self._with_word[word]), 1), len(self._records)) for word in found)

    def _words_of(self, text: str) -> set[str]:
        found = set(words(text[:_LONGEST])) - STOP_WORDS
        self._stems |= {word: stem(word) for word in found if word not in self._stems}
        return {self._stems[word] for word in found}
