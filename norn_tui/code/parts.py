"""The parts of a symbol or a small file that a memory can rest on, each with a short hash: its mark.

A link keeps the marks of the parts that its memory names, and the memory is in doubt once one of them is no
longer found. Marks are committed, so how they are taken must not change.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from norn_tui.code.link import MARK_LENGTH
from norn_tui.code.statements import Statement

WORD = re.compile(r"\d[\w.]*\w|\w+")
_SMALL_BLOCK = 6  # Statements. Up to this size, a block counts as a part of its head.
_LARGEST_BLOCK = 50
_EXITS = {"return", "raise", "throw"}


class Part(NamedTuple):
    kind: Literal["whole", "head", "member", "word", "exits", "logging", "hints", "line", "block"]
    name: str  # A word, or the tokens of its first statement.
    mark: str
    statements: list[Statement]
    uses: int = 1  # How many statements have the word.

    @property
    def rows(self) -> set[int]:
        return {row for statement in self.statements for row in statement.rows}


def of_symbol(root: Statement, own_name: str) -> Iterator[Part]:
    """Yield a symbol's parts. Marks survive the renaming of the symbol and of its local variables.

    Logging and type hints are parts of their own, and count in no other.
    """
    every = list(root.walk())
    for statement in every:
        statement.tokens = ["\0" if token == own_name else token for token in statement.tokens]
    acting = list(root.walk(logging=False))
    yield Part("whole", "", _mark("whole", *_nested(acting)), acting)
    yield Part("head", _text(root), _mark("head", *root.tokens), [root])
    for member in root.children:
        inside = list(member.walk(logging=False))
        yield Part("member", _text(member), _mark("member", *_nested(inside)), inside)

    logging = [each for each in every if each.is_logging]
    messages = " ".join(map(_text, logging))
    yield Part("logging", messages, _mark("logging", messages), logging)
    hints = " ".join(token for each in every for token in each.hints)
    yield Part("hints", hints, _mark("hints", hints), [each for each in every if each.hints])

    surroundings = {statement: _with_surroundings(statement) for statement in acting}
    marks = {statement: _mark(*_nested(around)) for statement, around in surroundings.items()}
    using, exits = defaultdict(list), []
    for statement in acting:
        for word in dict.fromkeys(words_of(statement)):
            using[word].append(statement)
        if _EXITS.intersection(statement.tokens[:2]):
            exits.append(statement)
    for word, statements in {"": exits, **using}.items():  # The empty word stands for the exits.
        reach = [inner for each in statements for inner in surroundings[each]]
        mark = _mark("word", word, *(marks[each] for each in statements))
        yield Part("word" if word else "exits", word, mark, reach, len(statements))


def of_file(root: Statement) -> Iterator[Part]:
    """Yield each statement of a file alone, and with all that is beneath it.

    A list has one mark whether it stands on one line or on many.
    """
    seen = Counter[str]()

    def mark(inside: list[Statement], heading: list[str]) -> str:
        found = _mark(*heading, "\n", " ".join(map(_text, inside)))
        seen[found] += 1  # So that the loss of one of two like lines shows.
        return _mark(found, str(seen[found]))

    for statement in root.walk():
        if statement.parent:
            heading, inside = statement.parent.tokens[:1], list(islice(statement.walk(), _LARGEST_BLOCK))
            yield Part("line", _text(statement), mark([statement], heading), [statement])
            if 1 < len(inside) < _LARGEST_BLOCK:
                yield Part("block", _text(statement), mark(inside, heading), inside)


def words_of(statement: Statement) -> list[str]:
    """Return a statement's names and numbers, and the words in its strings."""
    return WORD.findall(_text(statement))


def _text(statement: Statement) -> str:
    # Strings that stand side by side are one string, as in a fingerprint.
    return " ".join(statement.tokens).replace(" \4 \3 ", "").replace(" \6 \5 ", "")


def _with_surroundings(statement: Statement) -> list[Statement]:
    """Return a statement with the one that it is directly inside, and with its own block if that is small."""
    outer = [statement.parent] if statement.parent and statement.parent.parent else []
    inside = list(islice(statement.walk(logging=False), _SMALL_BLOCK + 1))
    return outer + (inside if len(inside) <= _SMALL_BLOCK else [statement])


def _nested(statements: Iterable[Statement]) -> Iterator[str]:
    """Yield the statements' nesting and tokens, with each local variable as the number of its first use."""
    numbers: dict[str, int] = {}
    depths: dict[Statement | None, int] = {}
    for statement in statements:
        depths[statement] = depth = depths.get(statement.parent, 0) + 1
        yield f"\n{depth} {statement.place if depth > 1 else 0} "
        for at, token in enumerate(statement.tokens):
            yield f"\0{numbers.setdefault(token, len(numbers))}" if at in statement.variables else token


def _mark(*texts: str) -> str:
    joined = "".join(texts).replace("\4\3", "").replace("\6\5", "")
    return hashlib.sha256(joined.encode(errors="replace")).hexdigest()[:MARK_LENGTH]
