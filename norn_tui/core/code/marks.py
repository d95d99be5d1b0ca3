"""Which lines of a small file a memory is about.

A file is read as a tree of statements or lines, without layout or comments. A link keeps a short hash, the
mark, of each line or block that its memory names. The memory is flagged once one of them is no longer found.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from norn_tui.core.code.fingerprint import Piece, pieces_of
from norn_tui.core.code.languages.reader import Reader
from norn_tui.core.code.link import MARK_LENGTH
from norn_tui.core.language.terms import STOP_WORDS, stem, words
from norn_tui.core.language.vocabulary import NUMBERS

WORD = re.compile(r"\d[\w.]*\w|\w+")
# Each thing in one of these is a statement of its own.
_LISTS = re.compile(
    r"module|program|source_file|(?:\w+_)?(?:block|body)|(?:formal_)?parameters|object|object_type|dictionary"
    r"|(?:\w*declaration|statement|enum_variant|var_spec|parameter|field_initializer)_list|literal_value"
)
_BRANCHES = re.compile(r"(?:elif|else|except|catch|finally)_clause|\w+_case|switch_default")
_ANNOTATED = re.compile(r"(?:typed_\w*|required_|optional_)parameter|\w*function\w*|method_definition")
_VARIABLES = ("assignment", "variable_declarator")  # Their types are hints too, if they have a value.
_LOGGING = re.compile(
    rb"(?:(?:self|this)\.)?_*(?:log|logger|logging|slog|console|tracing)(?:\.|::)"
    rb"(?:trace|debug|info|warn|warning|error|exception|critical|log|print)(?:f|ln)?!?\s*\("
    rb"|(?:trace|debug|info|warn|error)!\s*\(",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"(?:^\s*(?:#|//|--\s|;)|\s(?:#|//)\s).*")
_PUNCTUATION = re.compile(r"""^\s*- |[\s"',\[\]{}\\]+""")


@dataclass(eq=False)
class Statement:
    """A simple statement, or the head of a compound one."""

    parent: "Statement | None" = None
    place: int = 0  # Which of its parent's blocks it is in.
    tokens: list[str] = field(default_factory=list)
    variables: set[int] = field(default_factory=set)  # The tokens that name a local variable.
    hints: list[str] = field(default_factory=list)  # The tokens of its type hints.
    rows: set[int] = field(default_factory=set)
    children: "list[Statement]" = field(default_factory=list)
    blocks: int = 0
    is_logging: bool = False

    @property
    def text(self) -> str:
        # Strings that stand side by side are one string, as in a fingerprint.
        return " ".join(self.tokens).replace(" \4 \3 ", "").replace(" \6 \5 ", "")

    @property
    def words(self) -> list[str]:
        """Return its names and numbers, and the words in its strings."""
        return WORD.findall(self.text)

    def add(self) -> "Statement":
        self.children.append(child := Statement(self, self.blocks))
        return child

    def walk(self, *, logging: bool = True) -> Iterator["Statement"]:
        """Yield it and all beneath it, in order."""
        waiting = [self]
        while waiting:
            if logging or not waiting[-1].is_logging:
                yield (statement := waiting.pop())
                waiting += reversed(statement.children)
            else:
                waiting.pop()


def mark_of(*texts: str) -> str:
    """Return a short hash. Marks are committed, so how they are taken must not change."""
    joined = "".join(texts).replace("\4\3", "").replace("\6\5", "")
    return hashlib.sha256(joined.encode(errors="replace")).hexdigest()[:MARK_LENGTH]


def of_code(reader: Reader, nodes: list[Node]) -> Statement:
    root, variables = Statement(), reader.variables_by_node()
    waiting: list[tuple[Piece, str, Statement, set[str]]] = [
        (node, "", root, set()) for node in reversed(nodes)
    ]
    while waiting:
        piece, parent, statement, names = waiting.pop()
        if isinstance(piece, bytes):
            statement.tokens.append(piece.decode(errors="replace"))
            continue
        kind, inside = piece.type, pieces_of(piece, parent)
        if not piece.child_count or kind.startswith("string") or kind.endswith("string_literal"):
            statement.rows.update(range(piece.start_point[0], piece.end_point[0] + 1))
            if (
                kind == "identifier"
                and reader.text(piece) in names
                and not _is_label(piece, parent, statement)
            ):
                statement.variables.add(len(statement.tokens))
        if piece.id in variables:
            names = names | variables[piece.id]
        is_assigned = kind in _VARIABLES and any(child.type == "=" for child in piece.children)
        if is_assigned or _ANNOTATED.fullmatch(kind):
            inside = _without_hints(reader, inside, statement)
        is_list = (len(inside) > 1 or kind in ("statement_list", "module")) and bool(_LISTS.fullmatch(kind))
        statement.blocks += is_list
        queued = []
        for inner in inside:
            owner = statement
            if isinstance(inner, Node) and _starts_a_statement(inner, is_in_list=is_list):
                if not pieces_of(inner, kind):  # A docstring.
                    continue
                owner = statement.add()
                owner.is_logging = bool(_LOGGING.match(reader.source, inner.start_byte))
            elif is_list and isinstance(inner, Node) and inner.type == ",":
                continue
            queued.append((inner, kind, owner, names))
        waiting += reversed(queued)
    return root


def of_lines(text: str) -> Statement:
    """Read YAML, TOML, JSON, a Makefile or the like by its indentation and its [sections]."""
    root = Statement()
    open_lines: list[tuple[float, Statement]] = [(-2, root)]
    for row, whole in enumerate(text.split("\n")):
        line = _COMMENT.sub("", whole).expandtabs()
        spaced = re.sub(r"(:(?=\s|$)|=)", r" \1 ", line)
        if not (tokens := list(filter(None, _PUNCTUATION.split(spaced)))):
            continue
        depth: float = len(line) - len(line.lstrip())
        if re.fullmatch(r"\[[^,]+\]\s*", line):
            depth = -1
        elif line.lstrip().startswith("- "):  # YAML need not indent a list.
            depth += 0.5
        while open_lines[-1][0] >= depth:
            open_lines.pop()
        statement = open_lines[-1][1].add()
        statement.tokens, statement.rows = tokens, {row}
        open_lines.append((depth, statement))
    return root


def _starts_a_statement(node: Node, *, is_in_list: bool) -> bool:
    """Tell whether a node is a statement of its own. Go wraps a block's statements in a further list."""
    return (
        node.is_named
        and node.type != "statement_list"
        and (is_in_list or bool(_BRANCHES.fullmatch(node.type)))
    )


def _is_label(name: Node, parent: str, statement: Statement) -> bool:
    """Tell whether a name is that of a member or of a keyword argument, and so of no variable."""
    return statement.tokens[-1:] == ["."] or (parent == "keyword_argument" and not name.prev_sibling)


def _without_hints(reader: Reader, inside: list[Piece], statement: Statement) -> list[Piece]:
    """Set aside the type hints of Python and TypeScript, which do not change what the code does."""
    kept: list[Piece] = []
    for piece in inside:
        if isinstance(piece, Node) and piece.type in ("type", "type_annotation"):
            statement.hints += re.findall(r"\w+|[|?]", reader.text(piece))
            if kept and isinstance(kept[-1], Node) and kept[-1].type in (":", "->"):
                kept.pop()
        else:
            kept.append(piece)
    return kept


_MOST_MARKS = 12
_SHORT_BLOCK, _LARGEST_BLOCK = 12, 50  # In statements.
_FEW_USES = 4  # A word that is in more lines points at none of them.
_PLAIN, _EXACT = 1, 2
_LONGEST_TEXT = 4000
_AS_CODE = re.compile(r"""`[^`]+`|"[^"\s]+"|(?<!\w)'[^'\s]+'|\w+\(|(?<=\w\.)\w{4,}|(?<!\S)--?\w[\w-]*""")
_CODE_LIKE = re.compile(r"\d|_|[a-z][A-Z]|^[A-Z]{4}")
_FILLER = {"not", "no", "else", "self", "all", "only", "must", "use", "uses", "new", "true", "false"}
_SWITCHES = {"true", "false", "True", "False"}
_LABELS = ("name", "description", "title")  # Keys whose values are prose, which shares words by chance.


class Part(NamedTuple):
    """A line, or a line with all that is beneath it."""

    mark: str
    statements: list[Statement]

    @property
    def rows(self) -> set[int]:
        return {row for statement in self.statements for row in statement.rows}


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


def parts_of(root: Statement) -> Iterator[Part]:
    """Yield each statement of a file alone, and with all that is beneath it.

    A list has one mark whether it stands on one line or on many.
    """
    seen = Counter[str]()

    def part(inside: list[Statement], heading: list[str]) -> Part:
        mark = mark_of(*heading, "\n", " ".join(each.text for each in inside))
        seen[mark] += 1  # So that the loss of one of two like lines shows.
        return Part(mark_of(mark, str(seen[mark])), inside)

    for statement in root.walk():
        if statement.parent:
            heading, inside = statement.parent.tokens[:1], list(islice(statement.walk(), _LARGEST_BLOCK))
            yield part([statement], heading)
            if 1 < len(inside) < _LARGEST_BLOCK:
                yield part(inside, heading)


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
