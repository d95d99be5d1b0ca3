"""Rust. A path such as `crate::a::b` is read as a chain that starts in the file itself."""

# ruff: noqa: RUF012 (Reader declares its tables as read-only class variables.)

import posixpath

from tree_sitter import Node

from norn_tui.core.code.languages.language import Language, folders_above, within
from norn_tui.core.code.languages.reader import CodeScope, Reader
from norn_tui.core.code.outline import STAR, Outline, joined, last_name
from norn_tui.core.code.sources import Layout


class RustReader(Reader):
    definitions = {
        "struct_item": "class",
        "union_item": "class",
        "enum_item": "type",
        "type_item": "type",
        "trait_item": "interface",
        "function_item": "function",
        "function_signature_item": "function",
        "enum_variant": "variable",
        "const_item": "variable",
        "static_item": "variable",
    }
    closures = ("closure_expression", "function_type")
    members = {
        "field_expression": ("value", "field"),
        "scoped_identifier": ("path", "name"),
        "scoped_type_identifier": ("path", "name"),
    }
    calls = {"call_expression": "function", "macro_invocation": "macro"}
    wrappers = {
        **dict.fromkeys(("reference_type", "generic_type", "pointer_type"), "type"),
        **dict.fromkeys(("try_expression", "await_expression"), ""),
        "generic_function": "function",
        "reference_expression": "value",
        "struct_expression": "name",
        "dynamic_type": "trait",
    }
    variables = {
        "let_declaration": ("pattern", "value"),
        "let_condition": ("pattern", ""),
        "parameter": ("pattern", ""),
        "for_expression": ("pattern", ""),
        "match_arm": ("pattern", ""),
        "field_declaration": ("name", ""),
    }
    super_is_base = False
    selves = ("self", "Self")

    on_closure_parameters = Reader.read_parameters

    def on_attribute_item(self, node: Node, scope: CodeScope) -> None:
        """Skip the attribute: what it names is the compiler's."""

    on_inner_attribute_item = on_lifetime = on_attribute_item

    def on_macro_definition(self, node: Node, scope: CodeScope) -> None:
        self.define(node, self.field(node, "name"), "function", scope)

    def on_token_tree(self, node: Node, scope: CodeScope) -> None:
        """Read a macro's arguments: bare tokens, among which `a.b(…)` is most likely a call."""
        chain, is_joined = "", False
        for token in node.children:
            if token.type in ("identifier", "self"):
                chain = joined((chain or "?") if is_joined else "", self.text(token))
            elif token.type not in (".", "::"):
                if chain:
                    self.use("calls" if token.type == "token_tree" else "references", chain, token, scope)
                chain = ""
                self.visit([token] if token.type == "token_tree" else [], scope)
            is_joined = token.type in (".", "::")

    def on_mod_item(self, node: Node, scope: CodeScope) -> None:
        name = self.field(node, "name")
        if node.child_by_field_name("body"):
            self.enter(node, name, "module", scope)
        elif not scope.owner:
            self.add_import(node, name, "", name)

    def on_impl_item(self, node: Node, scope: CodeScope) -> None:
        name = last_name(self.type_of(node.child_by_field_name("type"))) or "impl"
        inner = scope.inner(joined(scope.owner, name), "class")
        if trait := self.type_of(node.child_by_field_name("trait")):
            self.use("implements", trait, node, inner)
        self.visit(node.named_children, inner)

    def on_use_declaration(self, node: Node, scope: CodeScope) -> None:
        waiting = [(node.child_by_field_name("argument"), "")]
        while waiting:
            part, prefix = waiting.pop()
            if part is None or part.is_extra:
                continue
            path = joined(prefix, self.type_of(part.child_by_field_name("path")))
            if part.type == "scoped_use_list":
                waiting.append((part.child_by_field_name("list"), path))
            elif part.type == "use_list":
                waiting += ((child, prefix) for child in part.named_children)
            elif part.type == "use_wildcard":
                self._bind(part, joined(prefix, *map(self.type_of, part.named_children)), STAR, scope)
            elif part.type == "use_as_clause":
                self._bind(part, path.removesuffix(".self"), self.field(part, "alias"), scope)
            else:
                whole = joined(prefix, self.type_of(part)).removesuffix(".self")
                self._bind(part, whole, last_name(whole), scope)

    def use(self, kind: str, chain: str, node: Node, scope: CodeScope) -> None:
        is_outer = chain.startswith("super.") and _in_inline_module(scope)
        super().use(kind, chain.removeprefix("super.") if is_outer else chain, node, scope)

    def _bind(self, node: Node, chain: str, alias: str, scope: CodeScope) -> None:
        """Record one import.

        It counts for the whole file, so in an inline module `super` is the file itself.
        """
        first, _, rest = chain.partition(".")
        chain = rest if first == ("super" if _in_inline_module(scope) else "self") else chain
        if chain and chain != alias:
            self.add_import(node, "", joined(chain, STAR if alias == STAR else ""), alias)


class Rust(Language):
    reader = RustReader
    index_files = ("mod", "lib", "main")
    given_members = ("clone", "cmp", "default", "eq", "fmt", "from", "hash", "into", "to_string")
    builtins = frozenset(("Box", "Default", "Iterator", "Option", "Result", "String", "Vec"))

    def locate(self, module: str, importer: str, layout: Layout) -> str | None:
        folders = (_folder_of(importer), posixpath.dirname(importer))
        return layout.first(*(file for folder in folders for file in _files_of(within(folder, module))))

    def submodule(self, path: str, name: str, layout: Layout) -> str | None:
        if name == "crate":
            return layout.first(*(file for above in folders_above(path) for file in _roots_in(above)))
        if name == "super":
            above = posixpath.dirname(_folder_of(path))
            return layout.first(*_files_of(above), *_roots_in(above))
        return None

    def is_open(self, path: str, outline: Outline) -> bool:
        """Tell whether a macro is called at the top of the file, where it can define anything."""
        return any(use.kind == "calls" and not use.owner for use in outline.uses)

    def method_folder(self, path: str) -> str | None:
        return f"/{path}".partition("/src/")[0]


def _in_inline_module(scope: CodeScope) -> bool:
    return any(outer.kind == "module" and outer.owner for outer in scope.outwards())


def _folder_of(path: str) -> str:
    """Return the folder that holds the file's submodules."""
    stem = path.removesuffix(".rs")
    return posixpath.dirname(path) if posixpath.basename(stem) in Rust.index_files else stem


def _files_of(module: str) -> tuple[str, str]:
    return f"{module}.rs", within(module, "mod.rs")


def _roots_in(folder: str) -> tuple[str, str]:
    return within(folder, "lib.rs"), within(folder, "main.rs")


RUST = Rust("tree_sitter_rust")
