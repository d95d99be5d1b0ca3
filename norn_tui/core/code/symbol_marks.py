"""The marks that Norn 0.2 stored for parts of a symbol.

No new link gets them. They are taken only to judge a stored link as it was judged then, so that an upgrade
neither raises a flag nor clears one. Confirming or rewording the memory removes them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from norn_tui.core.code.marks import Statement, mark_of

_SMALL_BLOCK = 6  # Statements. Up to this size, a block counts as a part of its head.
_EXITS = {"return", "raise", "throw"}


def marks_of(root: Statement, own_name: str) -> Iterator[str]:
    every = list(root.walk())
    for statement in every:
        statement.tokens = ["\0" if token == own_name else token for token in statement.tokens]
    acting = list(root.walk(logging=False))
    yield mark_of("whole", *_nested(acting))
    yield mark_of("head", *root.tokens)
    yield from (mark_of("member", *_nested(member.walk(logging=False))) for member in root.children)
    yield mark_of("logging", " ".join(each.text for each in every if each.is_logging))
    yield mark_of("hints", " ".join(token for each in every for token in each.hints))

    using: dict[str, list[str]] = defaultdict(list, {"": []})  # The empty word stands for the exits.
    for statement in acting:
        mark = mark_of(*_nested(_with_surroundings(statement)))
        exits = [""] if _EXITS.intersection(statement.tokens[:2]) else []
        for word in {*statement.words, *exits}:
            using[word].append(mark)
    yield from (mark_of("word", word, *marks) for word, marks in using.items())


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
