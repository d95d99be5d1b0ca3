"""Marks: short hashes of what a link watches, which is a whole symbol or some lines of a file.

Code is read as a tree of statements or lines. If its fingerprint differs, a link is flagged unless all its
marks are still found.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from norn_tui.core.code.fingerprint import Piece, pieces_of
from norn_tui.core.code.languages.reader import Reader
from norn_tui.core.code.link import MARK_LENGTH

WORD = re.compile(r"\d[\w.]*\w|\w+")
_SMALL_BLOCK, _LARGEST_BLOCK = 6, 50  # In statements.
_EXITS = {"return", "raise", "throw"}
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
            statement = waiting.pop()
            if logging or not statement.is_logging:
                yield statement
                waiting += reversed(statement.children)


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
            is_variable = kind == "identifier" and reader.text(piece) in names
            if is_variable and not _is_label(piece, parent, statement):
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
    is_separate = is_in_list or bool(_BRANCHES.fullmatch(node.type))
    return is_separate and node.is_named and node.type != "statement_list"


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


class Part(NamedTuple):
    """A line, or a line with all that is beneath it."""

    mark: str
    statements: list[Statement]

    @property
    def rows(self) -> set[int]:
        return {row for statement in self.statements for row in statement.rows}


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


def symbol_marks(root: Statement, own_name: str) -> Iterator[str]:
    """Yield the mark of a whole symbol, without its own name, type hints, logging and local names.

    The marks that follow are of its parts. No new link gets them, but links stored by Norn 0.2 have them.
    """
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
