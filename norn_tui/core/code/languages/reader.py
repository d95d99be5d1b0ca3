"""One walk over a syntax tree that makes its outline.

A language fills in the tables, which are keyed by node type, and adds `on_<node type>` methods for
the rest. Unlike tree-sitter's queries, these take no time to compile and survive a renamed node.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import ClassVar

from tree_sitter import Node

from norn_tui.core.code.outline import COMPUTED, TYPES, Import, Outline, Symbol, SyntaxFault, Use, joined
from norn_tui.core.text import one_line

_NAMES = {"identifier", "type_identifier", "package_identifier", "shorthand_property_identifier"}
_ROOTS = {*_NAMES, "this", "self", "super", "crate"}
_BOUND_NAMES = {"identifier", "shorthand_property_identifier_pattern", "shorthand_field_identifier"}
_CLOSURE_NAMES = ("name", "parameter", "left")  # Fields, as in `x => …` and `for (x of …)`.
_MAX_CHAIN = 8
_MAX_NAME = 300
_MAX_NESTING = 50
_MAX_FAULTS = 20
_MAX_DECORATOR_LINES = 500


@dataclass
class CodeScope:
    owner: str = ""
    kind: str = "module"
    parent: "CodeScope | None" = None
    self_type: str = ""
    locals: dict[str, str] = field(default_factory=dict)  # Each with its type's chain, if that is known.

    @property
    def is_function(self) -> bool:
        return self.kind in ("function", "method")

    def outwards(self) -> Iterator["CodeScope"]:
        scope: CodeScope | None = self
        for _ in range(_MAX_NESTING):
            if scope is None:
                break
            yield scope
            scope = scope.parent

    def inner(self, owner: str, kind: str) -> "CodeScope":
        return CodeScope(owner, kind, self, owner if kind in TYPES else self.self_type)


class Reader:
    definitions: ClassVar[Mapping[str, str]] = {}  # The kind of symbol that each makes.
    closures: ClassVar[tuple[str, ...]] = ()
    members: ClassVar[Mapping[str, tuple[str, str] | None]] = {}  # Fields of receiver and name, if any.
    calls: ClassVar[Mapping[str, str]] = {}  # The field of what is called.
    wrappers: ClassVar[Mapping[str, str]] = {}  # The field of the type inside; empty for the first child.
    variables: ClassVar[Mapping[str, tuple[str, str]]] = {}  # Fields of the pattern and the value.
    heritage: ClassVar[Mapping[str, str]] = {}  # The kind of use that its children are.
    result_field = "return_type"
    super_is_base = True
    selves: ClassVar[tuple[str, ...]] = ()

    def __init__(self, root: Node, source: bytes, only: Collection[str] = ()) -> None:
        """Read a file. With `only`, just find the `nodes` of the symbols with these last names."""
        self.root = root
        self.source = source
        self.outline = Outline()
        self.nodes: dict[str, list[Node]] = {}  # Each symbol's syntax, decorators and overloads included.
        self._variables: dict[str, set[str]] = {}  # The local ones, by their symbol.
        self._uses: list[tuple[str, str, CodeScope, int]] = []
        self._waiting = [(root, CodeScope())]
        self._is_quick = bool(only)
        self._walk([name.encode(errors="replace") for name in only])
        if not only:
            self._finish_uses()
            self.outline.symbols.sort(key=lambda symbol: symbol.line)
            self.outline.faults = sorted({each.line: each for each in self._faults()}.values())[:_MAX_FAULTS]

    def text(self, node: Node | None) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def field(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    def variables_by_node(self) -> dict[int, set[str]]:
        """Return each symbol's local variables, by the ids of its nodes."""
        return {
            node.id: names for owner, names in self._variables.items() for node in self.nodes.get(owner, ())
        }

    def visit(self, nodes: Iterable[Node | None], scope: CodeScope) -> None:
        self._waiting += reversed([(node, scope) for node in nodes if node])

    def add_import(self, node: Node, module: str, name: str, alias: str) -> None:
        self.outline.imports.append(Import(module, name, alias, line_of(node)))

    def use(self, kind: str, chain: str, node: Node, scope: CodeScope) -> None:
        self._uses.append((kind, chain, scope, line_of(node)))

    def define(self, node: Node, name: str, kind: str, scope: CodeScope, type_chain: str = "") -> CodeScope:
        """Record a symbol, and return the scope inside it."""
        full = joined(scope.owner, name)
        if not name or len(full) > _MAX_NAME:
            return scope
        if kind == "function" and scope.kind in TYPES:
            kind = "method"
        self.nodes.setdefault(full, []).extend([*_decorators(node), node])
        if self._is_quick:
            return scope.inner(full, kind)
        body = node.child_by_field_name("body")
        stop = min(body.start_byte if body else node.end_byte, node.start_byte + _MAX_NAME)
        head = self.source[node.start_byte : stop].decode(errors="replace")
        signature = one_line(head if body else head.partition("\n")[0], 160).rstrip(" :{;")
        signature = signature.replace("( ", "(").replace(", )", ")").replace(" )", ")")
        if type_chain.partition(".")[0] in self.selves:
            type_chain = joined(scope.self_type, type_chain.partition(".")[2])
        end = node.end_point[0] + 1
        self.outline.symbols.append(Symbol(full, kind, line_of(node), end, signature, type_chain))
        return scope.inner(full, kind)

    def enter(self, node: Node, name: str, kind: str, scope: CodeScope) -> CodeScope:
        """Record a definition, and read what is inside it."""
        result = self.type_of(node.child_by_field_name(self.result_field)) if kind == "function" else ""
        inner = self.define(node, name, kind, scope, result)
        own_name = node.child_by_field_name("name")
        self.visit((child for child in node.named_children if child != own_name), inner)
        return inner

    def declare(self, node: Node, names: Iterable[str], type_chain: str, scope: CodeScope) -> CodeScope:
        """Declare names: in a function as local variables, elsewhere as symbols."""
        inner = scope
        for name in names:
            if scope.is_function:
                self._variables.setdefault(scope.owner, set()).add(name)
                scope.locals[name] = type_chain if scope.locals.get(name, type_chain) == type_chain else ""
            else:
                inner = self.define(node, name, "variable", scope, type_chain)
        return inner

    def bound_names(self, patterns: Iterable[Node | None]) -> Iterator[str]:
        waiting = [pattern for pattern in patterns if pattern]
        while waiting:
            node = waiting.pop()
            if node.type in _BOUND_NAMES or node.type.endswith(("field_identifier", "property_identifier")):
                yield self.text(node)
            elif node.type not in self.members and "subscript" not in node.type:
                others = [node.child_by_field_name(name) for name in ("type", "right", "key", "condition")]
                waiting += (child for child in node.named_children if child not in others)

    def type_of(self, node: Node | None) -> str:
        """Return the chain of a type, or of an expression whose type follows from names; else ""."""
        names: list[str] = []
        for _ in range(2 * _MAX_CHAIN):
            if node is None:
                break
            kind = node.type
            if kind in _ROOTS:
                return ".".join([self.text(node), *reversed(names)])
            if kind in self.members:
                node, name = self.split_member(node)
                names.append(name)
            elif (inside := self.calls.get(kind, self.wrappers.get(kind))) is not None:
                node = node.child_by_field_name(inside) if inside else next(iter(node.named_children), None)
            else:
                break
        return ""

    def split_member(self, node: Node) -> tuple[Node | None, str]:
        if fields := self.members[node.type]:
            receiver, member = fields
            return node.child_by_field_name(receiver), self.field(node, member)
        children = node.named_children
        return (children[0], self.text(children[-1])) if len(children) > 1 else (None, "")

    def chain(self, node: Node | None, scope: CodeScope) -> str:
        """Return the names of an expression like `a.b.c`, and read whatever else stands at its start."""
        names = []
        while node and node.type in self.members:
            node, name = self.split_member(node)
            names.append(name)
        if node and node.type not in _ROOTS:
            self.visit([node], scope)
        start = self.type_of(node) if node and (names or node.type not in self.calls) else ""
        return joined(start or COMPUTED, *reversed(names))

    def read_name(self, node: Node, scope: CodeScope) -> None:
        self._uses.append(("references", self.text(node), scope, line_of(node)))

    def read_member(self, node: Node, scope: CodeScope) -> None:
        self.use("references", self.chain(node, scope), node, scope)

    def read_call(self, node: Node, scope: CodeScope) -> None:
        called = node.child_by_field_name(self.calls[node.type])
        self.visit((child for child in node.named_children if child != called), scope)
        self.use("calls", self.chain(called, scope), node, scope)

    def read_definition(self, node: Node, scope: CodeScope) -> None:
        self.enter(node, self.field(node, "name"), self.definitions[node.type], scope)

    def read_closure(self, node: Node, scope: CodeScope) -> None:
        """Read a node that has names of its own, but is no symbol."""
        inner = scope.inner(scope.owner, "function")
        self.declare(node, self.bound_names(map(node.child_by_field_name, _CLOSURE_NAMES)), "", inner)
        self.visit(node.named_children, inner)

    def read_variable(self, node: Node, scope: CodeScope) -> None:
        pattern_field, value_field = self.variables[node.type]
        patterns = node.children_by_field_name(pattern_field) if pattern_field else node.named_children[:1]
        names = [*self.bound_names(patterns)]
        declared, value = node.child_by_field_name("type"), node.child_by_field_name(value_field or "-")
        is_plain = all(pattern.named_child_count <= 1 for pattern in patterns)
        type_chain = self.type_of(declared or value) if is_plain else ""
        inner = self.declare(node, names, type_chain, scope)
        is_whole = node.child_by_field_name("body") is None
        rest = (child for child in node.named_children if child not in patterns or child.named_child_count)
        self.visit(rest, inner if is_whole else scope)

    def read_parameters(self, node: Node, scope: CodeScope) -> None:
        """Read a list of parameters, which may be bare names or patterns."""
        inner = scope if scope.is_function else scope.inner(scope.owner, "function")
        for child in node.named_children:
            if child.type in self.variables:
                self.read_variable(child, inner)
            else:
                self.declare(child, self.bound_names([child]), "", inner)

    def read_heritage(self, node: Node, scope: CodeScope) -> None:
        for child in node.named_children:
            for base in child.named_children if child.type == "type_list" else [child]:
                if chain := self.type_of(base):
                    self.use(self.heritage[node.type], chain, base, scope)
        self.visit(node.named_children, scope)

    @classmethod
    @cache
    def _handlers(cls) -> "dict[str, Callable[[Reader, Node, CodeScope], None]]":
        return {
            **dict.fromkeys(_NAMES, cls.read_name),
            **dict.fromkeys(cls.members, cls.read_member),
            **dict.fromkeys(cls.calls, cls.read_call),
            **dict.fromkeys(cls.definitions, cls.read_definition),
            **dict.fromkeys(cls.closures, cls.read_closure),
            **dict.fromkeys(cls.variables, cls.read_variable),
            **dict.fromkeys(cls.heritage, cls.read_heritage),
            **{name.removeprefix("on_"): getattr(cls, name) for name in dir(cls) if name.startswith("on_")},
        }

    def _walk(self, only: list[bytes]) -> None:
        handlers, waiting = self._handlers(), self._waiting
        while waiting:
            node, scope = waiting.pop()
            if only and all(self.source.find(name, node.start_byte, node.end_byte) < 0 for name in only):
                continue
            if handler := handlers.get(node.type):
                handler(self, node, scope)
            elif node.named_child_count:
                waiting += [(child, scope) for child in reversed(node.named_children)]

    def _finish_uses(self) -> None:
        """Put the uses into the outline, now that all local variables are known.

        Of equal uses in one symbol, the first is kept.
        """
        kept: dict[tuple[str, str, str], int] = {}
        for kind, written, scope, line in self._uses:
            chain = self._without_locals(written, scope)
            if chain and (kind == "calls" or not chain.startswith(COMPUTED)):
                key = kind, chain, scope.owner
                kept[key] = min(line, kept.get(key, line))
        self.outline.uses = sorted((Use(*key, line) for key, line in kept.items()), key=lambda use: use.line)

    def _without_locals(self, chain: str, scope: CodeScope) -> str:
        for _ in range(_MAX_CHAIN):
            first, _, rest = chain.partition(".")
            if first == "super" and self.super_is_base and scope.self_type and rest:
                return joined(scope.self_type, chain)
            if first in self.selves:
                return rest and joined(scope.self_type or COMPUTED, rest)
            owner = next((outer for outer in scope.outwards() if first in outer.locals), None)
            if owner is None:
                return "" if chain == COMPUTED else chain
            if not rest or not (type_chain := owner.locals[first]):
                return rest and joined(COMPUTED, rest)
            chain = joined(type_chain, rest)
        return joined(COMPUTED, chain.rpartition(".")[2])

    def _faults(self) -> Iterator[SyntaxFault]:
        waiting = [self.root] if self.root.has_error else []
        while waiting:
            node = waiting.pop()
            inside = [child for child in node.children if child.has_error]
            if node.is_missing:
                yield SyntaxFault(line_of(node), f"missing {node.type}")
            elif not inside:
                start = self.source[node.start_byte : node.end_byte][:200].decode(errors="replace")
                yield SyntaxFault(line_of(node), f"cannot parse {one_line(start, 40)}")
            waiting += inside


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def _decorators(node: Node) -> list[Node]:
    """Return the decorators that stand before a definition. Comments may stand between."""
    found = []
    before = node.prev_named_sibling
    for _ in range(_MAX_DECORATOR_LINES):
        if not (before and (before.is_extra or before.type in ("decorator", "attribute_item"))):
            break
        found.append(before)
        before = before.prev_named_sibling
    return [each for each in reversed(found) if not each.is_extra]
