"""A short hash of code that comments, layout and formatters do not change.

It is taken over the text of the tokens, and never over the names of syntax nodes, which differ
between versions of a grammar. Parentheses that only group are dropped; every operator is bracketed
instead, so `(a + b) * c` still differs from `a + b * c`.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping
from functools import cache

from tree_sitter import Node

from norn_tui.core.code.link import FINGERPRINT_LENGTH

_OPEN, _CLOSE, _QUOTE, _UNQUOTE, _BYTES, _UNBYTES = (bytes([code]) for code in range(1, 7))
_OPERATORS = re.compile(
    r"(binary|unary|ternary|conditional|boolean|comparison|not|await|yield|as|satisfies|cast|type_cast|named"
    r"|assignment|range|reference|sequence|instanceof|closure)_(expression|operator|type)"
    r"|(union|intersection|function)_type|await|yield|lambda|arrow_function|return_statement|block"
)
_TUPLES = {"tuple", "tuple_pattern", "expression_list", "pattern_list"}
_LOOSE_PARENTHESES = {
    *_TUPLES,
    "parenthesized_expression",
    "parenthesized_type",
    "with_clause",
    "import_from_statement",
}
_LOOSE_COMMAS = {"object_type", "interface_body"}
_FIRM_SEMICOLONS = {"array_expression", "array_type", "for_clause"}
_KEYED = {("object", "pair"), ("object_pattern", "pair_pattern")}  # JavaScript may quote a key or not.
_NUMBERS = {"integer", "float", "number", "int_literal", "float_literal", "imaginary_literal"}
_ESCAPE = re.compile(rb"""\\(['"\\]|x\w\w|u\w{4}|U\w{8})""")
_CLOSERS = {")", "]", "}", ">", "|"}

Piece = Node | bytes


def of_nodes(nodes: list[Node], renamed: Mapping[bytes, bytes] | None = None) -> str:
    """Hash code; with `renamed`, as if those names were others."""
    tokens = []
    waiting: list[tuple[Iterator[Piece], str]] = [(iter(nodes), "")]
    while waiting:
        pieces, parent = waiting[-1]
        for piece in pieces:
            if isinstance(piece, bytes):
                tokens.append(piece)
            elif piece.child_count:
                waiting.append((iter(pieces_of(piece, parent)), piece.type))
                break
            else:
                tokens.append(_token(piece.type, piece.text or b""))
        else:
            waiting.pop()
    if renamed:
        tokens = [renamed.get(token, token) for token in tokens]
    # Strings that stand side by side are one string.
    return _hash(b"".join(tokens).replace(_UNQUOTE + _QUOTE, b"").replace(_UNBYTES + _BYTES, b""))


def of_text(text: str) -> str:
    """Hash all but the white space. This is for a language without a grammar."""
    return _hash("".join(text.split()).encode())


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:FINGERPRINT_LENGTH]


def pieces_of(node: Node, parent: str) -> list[Piece]:
    """Return the tokens and the inner nodes that make up a node's meaning."""
    kind = node.type
    if kind == "string" and node.is_named:
        return [*_string(node)]
    if not node.child_count or kind.endswith("string_literal") or kind == "format_specifier":
        return [_token(kind, node.text or b"")]
    # Extras are comments, and backslashes that continue a line.
    children = [child for child in node.children if not child.is_extra or child.is_error]
    if _says_nothing(kind, children, parent):
        return []
    if inside := _unwrapped(kind, children, parent):
        return [*inside]
    kept = _without_optional_punctuation(kind, children)
    if (parent, kind) in _KEYED and children[0].type == "string":
        kept[0] = (children[0].text or b"")[1:-1]
    is_tuple = kind in _TUPLES and any(child.type == "," for child in children)
    return [_OPEN, *kept, _CLOSE] if is_tuple or _is_operator(kind) else kept


@cache
def _is_operator(kind: str) -> bool:
    return bool(_OPERATORS.fullmatch(kind))


def _says_nothing(kind: str, children: list[Node], parent: str) -> bool:
    """Tell whether a node leaves the code's meaning alone.

    Those are a docstring, the parentheses of `class A()` and `new A()`, and JSX's `{" "}` for a space.
    """
    if kind == "expression_statement":
        is_python = parent in ("block", "module")  # In JavaScript, "use server" says a lot.
        return is_python and all(child.type in ("string", "concatenated_string") for child in children)
    if kind in ("argument_list", "arguments"):
        return len(children) == 2 and parent in ("class_definition", "new_expression")
    return kind == "jsx_expression" and all(not (child.text or b"").strip(b"{}'\" ") for child in children)


def _unwrapped(kind: str, children: list[Node], parent: str) -> list[Node]:
    """Return what is inside brackets that a formatter may add or take away."""
    if kind == "union_type" and children[0].type == "|":
        return children[1:]
    if kind == "block" and len(children) == 3 and parent in ("match_arm", "closure_expression"):
        return children[1:-1]
    if kind == "formal_parameters" and parent == "arrow_function":
        inside = [child for child in children if child.is_named]
        return inside if len(inside) == 1 else []
    return []


def _without_optional_punctuation(kind: str, children: list[Node]) -> list[Piece]:
    kept: list[Piece] = []
    for place, child in enumerate(children, 1):
        token = child.type
        if token == ",":
            is_optional = kind in _LOOSE_COMMAS or place == len(children) or children[place].type in _CLOSERS
        elif token in ("(", ")"):
            is_optional = kind in _LOOSE_PARENTHESES
        else:
            is_optional = token == ";" and kind not in _FIRM_SEMICOLONS
        if not is_optional:
            kept.append(child)
    return kept


def _token(kind: str, text: bytes) -> bytes:
    if kind in _NUMBERS:
        number = re.sub(rb"^\.", b"0.", text.lower().replace(b"e+", b"e"))
        return re.sub(rb"(\.\d*?)0{1,20}(?=$|[ej])", rb"\1", number).replace(b".e", b"e")
    return b"".join(text.split()) if kind == "jsx_text" else text


def _string(node: Node) -> Iterator[Piece]:
    """Yield a string's pieces, alike for either quote and for any letter case of a prefix or an escape."""
    children = node.children
    prefix = (children[0].text or b"").lower() if children else b""
    quote, unquote = (_BYTES, _UNBYTES) if b"b" in prefix else (_QUOTE, _UNQUOTE)
    yield quote
    for child in children[1:-1]:
        text = child.text or b""
        if child.type == "interpolation":
            yield child
        else:
            yield text.replace(b"\\", b"\\\\") if b"r" in prefix else _ESCAPE.sub(_plain_escape, text)
    yield unquote


def _plain_escape(escape: re.Match[bytes]) -> bytes:
    return escape[1] if escape[1] in b"'\"" else escape[0].lower()
