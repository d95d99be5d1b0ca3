"""Which lines of a small file a memory's text names. Its link watches only those."""

import re
from collections import Counter
from collections.abc import Container

from norn_tui.core.code.marks import WORD, Part
from norn_tui.core.language.terms import STOP_WORDS, stem, words
from norn_tui.core.language.vocabulary import NUMBERS

_MOST_MARKS = 12
_SHORT_BLOCK = 12  # In statements.
_FEW_USES = 4  # A word that is in more lines points at none of them.
_PLAIN, _EXACT = 1, 2
_LONGEST_TEXT = 4000
_AS_CODE = re.compile(r"""`[^`]+`|"[^"\s]+"|(?<!\w)'[^'\s]+'|\w+\(|(?<=\w\.)\w{4,}|(?<!\S)--?\w[\w-]*""")
_CODE_LIKE = re.compile(r"\d|_|[a-z][A-Z]|^[A-Z]{4}")
_FILLER = {"not", "no", "else", "self", "all", "only", "must", "use", "uses", "new", "true", "false"}
_SWITCHES = {"true", "false", "True", "False"}
_LABELS = ("name", "description", "title")  # Keys whose values are prose, which shares words by chance.


class NamesInText:
    """What a memory's text names: exactly, as code or a value, or in plain words."""

    def __init__(self, text: str, *own_names: str) -> None:
        """Read a text, except for `own_names`: those of the file itself name nothing in it."""
        text = text[:_LONGEST_TEXT]
        for name in filter(None, own_names):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?:(?::|#L)\d+(?:-L?\d+)?)?(?!\w)", " ", text)
        plain = set(words(text))
        self.stems = {stem(word) for word in plain - STOP_WORDS - _FILLER}
        self._exact = {term for term in WORD.findall(text) if _CODE_LIKE.search(term)}
        self._exact |= {term for code in _AS_CODE.findall(text) for term in WORD.findall(code)}
        self._exact |= set(re.findall(r"(?<![\w.])v?(\d[\d.]*)[a-zA-Z]{0,3}\b", text))  # As in "30s".
        self._exact |= {str(value) for word, value in NUMBERS.items() if value > 1 and word in plain}
        self._exact -= {"self", "this"}
        self.proper_names = {name.lower() for name in re.findall(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b", text)}

    def strength(self, word: str) -> int:
        """Tell how surely the text names a word of the code. "The max retries" is exact for MAX_RETRIES."""
        if word in self._exact:
            return _EXACT
        if word[0].isdigit():  # "Node 20" names 20.11.0, and "30 seconds" 30s.
            starts = (word[:at] for at, character in enumerate(word) if not character.isdigit() and at > 1)
            return _EXACT if any(start in self._exact for start in starts) else 0
        pieces = {stem(each) for each in words(word) if each != word.lower()} or {stem(word.lower())}
        return min(len(pieces), _EXACT) if pieces <= self.stems else 0


def in_file(names: NamesInText, parts: list[Part], rows: Container[int] = ()) -> list[Part]:
    """Return the lines of a small file that are in `rows`, and those that a memory names."""
    lines = [part for part in parts if len(part.statements) == 1]
    blocks = {part.statements[0]: part for part in parts if len(part.statements) > 1}
    given = [line for line in lines if any(row in rows for row in line.rows)]
    is_one_value = len(lines) == 1 and len(lines[0].statements[0].tokens) <= 3  # As in .nvmrc.
    chosen = given + (lines if is_one_value else _named_lines(names, lines))
    picked, found = {line.statements[0] for line in chosen}, {}
    for line in chosen[: 2 * _MOST_MARKS]:
        statement, part = line.statements[0], line
        outer, own = blocks.get(statement.parent or statement), blocks.get(statement)
        items = outer.statements[1:] if outer else []
        is_list = all(len(item.tokens) == 1 for item in items)
        if outer and is_list and 2 * len(picked.intersection(items)) >= len(items):
            part = outer  # Whoever names most of a list means the list.
        elif own and len(own.statements) <= _SHORT_BLOCK and picked.isdisjoint(own.statements[1:]):
            part = own
        found[part.mark] = part
    return list(found.values())[:_MOST_MARKS]


def _named_lines(names: NamesInText, lines: list[Part]) -> list[Part]:
    """Return the lines that account for a memory's words, the best first.

    A line needs an exact name or value, a proper name, or plain words that make up half of it. Of the lines
    that share a word, the one with more of the memory's other words in it or in its heading is meant.
    """
    own = [set(line.statements[0].words) - _SWITCHES for line in lines]
    strengths = {word: names.strength(word) for word in set().union(*own)}
    named = [{word for word in each if strengths[word]} for each in own]
    uses = Counter(word for each in named for word in each)
    has_exact = any(strengths[word] == _EXACT and uses[word] <= _FEW_USES for word in uses)
    scores = {}
    for place, line in enumerate(lines):
        if named[place] and (parent := line.statements[0].parent):
            heading = min(sum(strengths.get(word, 0) for word in parent.words), 2) / 2
            share = len(named[place]) / len(own[place])
            scores[place] = sum(strengths[word] for word in named[place]) + heading + share

    def is_telling(place: int, word: str) -> bool:
        if uses[word] > _FEW_USES or len(word) == 1:
            return strengths[word] == _EXACT and len(named[place]) > 1
        is_label = lines[place].statements[0].tokens[0] in _LABELS
        count, size = len(named[place]), len(own[place])
        is_enough = 2 * count >= size and (count > 1 or count == size or not has_exact)
        return strengths[word] == _EXACT or (not is_label and (is_enough or word in names.proper_names))

    best, chosen = dict[str, float](), []
    for place in sorted(scores, key=lambda place: -scores[place]):
        if any(is_telling(place, word) and best.get(word, 0) <= scores[place] for word in named[place]):
            chosen.append(lines[place])
            best = dict.fromkeys(named[place], scores[place]) | best
    return chosen
