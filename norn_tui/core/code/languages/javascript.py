"""JavaScript and TypeScript."""

# ruff: noqa: RUF012 (Reader declares its tables as read-only class variables.)

import posixpath

from tree_sitter import Node

from norn_tui.core.code.languages.language import Language, folders_above, within
from norn_tui.core.code.languages.reader import CodeScope, Reader, line_of
from norn_tui.core.code.outline import STAR, Import, Outline, last_name
from norn_tui.core.code.sources import Layout

_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_TYPED = (".ts", ".tsx", ".mts", ".cts", ".d.ts", ".d.mts", ".d.cts")
_PLAIN = (".js", ".jsx", ".mjs", ".cjs")


class JavaScriptReader(Reader):
    definitions = {
        "class_declaration": "class",
        "abstract_class_declaration": "class",
        "interface_declaration": "interface",
        "type_alias_declaration": "type",
        "enum_declaration": "type",
        "internal_module": "module",
        "function_declaration": "function",
        "generator_function_declaration": "function",
        "function_signature": "function",
    }
    closures = (*_FUNCTIONS, "class", "function_type", "object_type", "call_signature", "class_static_block")
    members = {"member_expression": ("object", "property"), "nested_type_identifier": ("module", "name")}
    calls = {
        "call_expression": "function",
        "new_expression": "constructor",
        "jsx_opening_element": "name",
        "jsx_self_closing_element": "name",
    }
    wrappers = dict.fromkeys(
        (
            "type_annotation",
            "generic_type",
            "await_expression",
            "non_null_expression",
            "parenthesized_expression",
        ),
        "",
    )
    variables = {
        "variable_declarator": ("name", "value"),
        "field_definition": ("property", "value"),
        "public_field_definition": ("name", "value"),
        "property_signature": ("name", ""),
        "required_parameter": ("pattern", ""),
        "optional_parameter": ("pattern", ""),
        "type_parameter": ("name", ""),
    }
    heritage = {
        "class_heritage": "extends",
        "extends_clause": "extends",
        "extends_type_clause": "extends",
        "implements_clause": "implements",
    }
    selves = ("this",)

    on_catch_clause = on_for_statement = on_for_in_statement = Reader.read_closure

    def on_formal_parameters(self, node: Node, scope: CodeScope) -> None:
        self.read_parameters(node, scope)
        for parameter in node.named_children:
            is_field = any(part.type in ("accessibility_modifier", "readonly") for part in parameter.children)
            if is_field and scope.parent:
                held = self.type_of(parameter.child_by_field_name("type"))
                self.define(parameter, self.field(parameter, "pattern"), "variable", scope.parent, held)

    def on_type_parameter(self, node: Node, scope: CodeScope) -> None:
        scope.locals[self.field(node, "name")] = ""
        self.visit(node.named_children[1:], scope)

    def on_method_definition(self, node: Node, scope: CodeScope) -> None:
        """Read a method. That of an object is a symbol only where a variable of the file holds the object."""
        name = self.field(node, "name")
        if scope.is_function or not scope.owner or name.startswith(("[", "'", '"')):
            self.read_closure(node, scope)
        else:
            self.enter(node, name, "function", scope)

    on_method_signature = on_abstract_method_signature = on_method_definition

    def on_variable_declarator(self, node: Node, scope: CodeScope) -> None:
        target, value = node.named_children[0], node.child_by_field_name("value")
        name = node.child_by_field_name("name") or node.child_by_field_name("property") or target
        if value and (module := self._required(value)):
            self._import_pattern(name, module)
        elif value and value.type in (*_FUNCTIONS, "class") and not scope.is_function:
            kind = "class" if value.type == "class" else "function"
            inner = self.define(node, self.text(name), kind, scope)
            self.declare(node, self.bound_names([value.child_by_field_name("parameter")]), "", inner)
            self.visit([node.child_by_field_name("type"), *value.named_children], inner)
        else:
            self.read_variable(node, scope)

    on_field_definition = on_public_field_definition = on_variable_declarator

    def on_assignment_expression(self, node: Node, scope: CodeScope) -> None:
        """Read an assignment.

        `exports.name = …` and `Type.prototype.name = …` are definitions in older code.
        """
        name = self.type_of(node.child_by_field_name("left")).removeprefix("module.")
        short = name.removeprefix("exports.").replace(".prototype.", ".")
        value = node.child_by_field_name("right")
        if short != name and not scope.owner and value and value.type in _FUNCTIONS:
            self.visit(value.named_children, self.define(node, short, "function", scope))
        else:
            self.visit(node.named_children, scope)

    def on_call_expression(self, node: Node, scope: CodeScope) -> None:
        if module := self._required(node):
            self.add_import(node, module, "", "")
        self.read_call(node, scope)

    def on_import_statement(self, node: Node, scope: CodeScope) -> None:
        parts = [part for clause in node.named_children for part in clause.named_children]
        source = node.child_by_field_name("source") or next(iter(parts[-1:]), None)
        module, before = self.text(source)[1:-1], len(self.outline.imports)
        for part in parts:
            if part.type == "identifier":
                name = "default" if node.child_by_field_name("source") else ""
                self.add_import(node, module, name, self.text(part))
            elif part.type == "namespace_import":
                self.add_import(node, module, "", self.text(part.named_children[-1]))
            elif part.type == "named_imports":
                self.outline.imports += self._specifiers(part, module)
        if len(self.outline.imports) == before:
            self.add_import(node, module, "", "")

    def on_export_statement(self, node: Node, scope: CodeScope) -> None:
        module = self.field(node, "source")[1:-1]
        parts = {child.type: child for child in node.children}
        value = node.child_by_field_name("value")
        if clause := parts.get("export_clause"):
            exports = self._specifiers(clause, module)
        elif module:
            alias = self.text(whole.children[-1]) if (whole := parts.get("namespace_export")) else STAR
            exports = [Import(module, "" if whole else STAR, alias, line_of(node))]
        else:
            names = [self.text(value) if value.type == "identifier" else "default"] if value else []
            names = names or self._declared(node.child_by_field_name("declaration"))
            exports = [
                Import("", name, "default" if "default" in parts else name, line_of(node)) for name in names
            ]
            inner = self.define(node, "default", "variable", scope) if names == ["default"] else scope
            self.visit(node.named_children, inner)
        if not scope.owner:
            self.outline.exports += exports

    def _declared(self, node: Node | None) -> list[str]:
        if node and node.type == "ambient_declaration":
            node = node.named_children[0]
        if node is None or node.child_by_field_name("name"):
            return [self.field(node, "name")] if node else []
        return [*self.bound_names(child.child_by_field_name("name") for child in node.named_children)]

    def _specifiers(self, node: Node, module: str) -> list[Import]:
        return [
            Import(module, name, self.field(each, "alias") or name, line_of(each))
            for each in node.named_children
            if (name := self.field(each, "name"))
        ]

    def _required(self, node: Node) -> str:
        """Return the module of `require("…")` or `import("…")`."""
        called, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        is_bare = called and not called.named_child_count
        if not (arguments and is_bare and self.text(called) in ("require", "import")):
            return ""
        return next((self.text(each)[1:-1] for each in arguments.named_children if each.type == "string"), "")

    def _import_pattern(self, pattern: Node, module: str) -> None:
        if pattern.type == "identifier":
            self.add_import(pattern, module, "", self.text(pattern))
        for part in pattern.named_children:
            for alias in self.bound_names([part]):
                self.add_import(part, module, self.field(part, "key") or alias, alias)


class JavaScript(Language):
    reader = JavaScriptReader
    index_files = ("index",)
    given_members = ("constructor", "toString", "valueOf")
    builtins = (
        *("AbortController", "Buffer", "Event", "Headers", "Promise", "Request", "Response", "URL"),
        *("WebSocket", "console", "crypto", "describe", "expect", "fetch", "it", "performance", "process"),
        "test",
    )

    def locate(self, module: str, importer: str, layout: Layout) -> str | None:
        module = module.partition("?")[0]
        if module.startswith("."):
            places = [within(posixpath.dirname(importer), module)]
        elif module.startswith(("@/", "~/")):
            roots = (within(above, folder) for above in folders_above(importer) for folder in ("src", ""))
            places = [within(root, module.partition("/")[2]) for root in roots]
        else:
            return None
        suffixes = _TYPED + _PLAIN if importer.endswith(_TYPED) else _PLAIN + _TYPED
        return layout.first(*(file for place in places for file in _files_for(place, suffixes)))

    def is_open(self, path: str, outline: Outline) -> bool:
        return not outline.exports or ".d." in posixpath.basename(path)


def _files_for(path: str, suffixes: tuple[str, ...]) -> list[str]:
    """Return the files that an import may mean.

    TypeScript imports `a.ts` by the name of its output, `a.js`.
    """
    stem, written = posixpath.splitext(path)
    if written in _PLAIN:
        family = written.strip(".x").removesuffix("js")  # "m" or "c" for the two module systems.
        return [stem + suffix for suffix in suffixes if last_name(suffix).rstrip("x")[:-2] == family]
    return [path, *(each + suffix for each in (path, within(path, "index")) for suffix in suffixes)]


JAVASCRIPT = JavaScript("tree_sitter_javascript")
TYPESCRIPT = JavaScript("tree_sitter_typescript", "language_typescript")
TSX = JavaScript("tree_sitter_typescript", "language_tsx")
