"""Telling, without compiling them, which patterns a text could match.

Compiling every rule would take longer than the rest of a command, and most notes have the words of none.
The parser inside `re` is private, and is half of that time.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

_Clause = frozenset[str]  # A match holds at least one of these runs of letters. Spaces mark a whole word.

# A list of whole words, an escape, a class, a group's start, a run of letters or anything else.
_ATOM = (
    r"\\b\(\?:(?:[a-z\d |'-]|\\\.)++\)\\b|\\.|\[(?:\\.|[^\]\\])++\]|\((?:\?(?:P<\w+>|P=\w+|<?[!=]|[:>]))?"
    r"|[a-z]+(?![?*{])|."
)
_TOKEN = re.compile(rf"({_ATOM})([?*]|\{{0,)?(?:[\d,]+\}})?")  # With whether it may be left out.
_LONGEST_RUN = 8  # A longer one is known by its start.


class Prefilter:
    """Reads from each pattern the runs of letters that its matches must hold."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._runs: set[str] = set()
        self._always: set[int] = set()
        # Under each run of an alternative's rarest clause: the pattern's place, and all the clauses.
        self._by_run: dict[str, list[tuple[int, list[_Clause]]]] = {}
        self._runs_in = lru_cache(50_000)(self._find_runs)
        for place, pattern in enumerate(patterns):
            for clauses in _alternatives(iter(_TOKEN.findall(pattern)))[0]:
                self._runs.update(*clauses)
                if not clauses:
                    self._always.add(place)
                for run in _rarest(clauses):
                    self._by_run.setdefault(run, []).append((place, clauses))

    def possible(self, text: str) -> list[int]:
        """Return the places of the patterns that may match a text in lower case."""
        held = set[str]().union(*map(self._runs_in, text.split()))
        tried = (each for run in held & self._by_run.keys() for each in self._by_run[run])
        return sorted(
            self._always | {place for place, clauses in tried if not any(map(held.isdisjoint, clauses))}
        )

    def _find_runs(self, piece: str) -> set[str]:
        spaced, sizes = re.sub("[^a-z]+", " ", f" {piece} "), range(1, _LONGEST_RUN + 1)
        return self._runs.intersection(spaced[at : at + size] for at in range(len(spaced)) for size in sizes)


@cache
def _longest_word(phrase: str) -> str:
    return f" {max(re.findall('[a-z]+', phrase), key=len)} "[:_LONGEST_RUN]


def _rarest(clauses: list[_Clause]) -> _Clause:
    return max(clauses, key=lambda clause: min(map(len, clause)), default=frozenset())


def _alternatives(tokens: Iterator[tuple[str, str]]) -> tuple[list[list[_Clause]], bool]:
    """Read to the end of a group. Return each alternative's clauses, and whether the group is optional."""
    found: list[list[_Clause]] = [[]]
    for token, optional in tokens:
        if token == ")":
            return found, bool(optional)
        if token == "|":
            found.append([])
        elif token[0] == "(":
            inner, is_optional = _alternatives(tokens)
            if all(inner) and not (is_optional or token.endswith("!")):
                found[-1] += inner[0] if len(inner) == 1 else [frozenset().union(*map(_rarest, inner))]
        elif token.startswith(r"\b("):
            found[-1].append(frozenset(map(_longest_word, token[5:-3].split("|"))))
        elif token.isalpha() and not optional:
            found[-1].append(frozenset([token[:_LONGEST_RUN]]))
    return found, False
