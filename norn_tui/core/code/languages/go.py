"""Go."""

# ruff: noqa: RUF012 (Reader declares its tables as read-only class variables.)

import posixpath
import re

from tree_sitter import Node

from norn_tui.core.code.languages.language import Language, folders_above, within
from norn_tui.core.code.languages.reader import CodeScope, Reader
from norn_tui.core.code.outline import STAR
from norn_tui.core.code.sources import Layout

_KINDS = {"struct_type": "class", "interface_type": "interface"}


class GoReader(Reader):
    definitions = {"function_declaration": "function", "method_elem": "function"}
    closures = ("func_literal", "function_type")
    members = {"selector_expression": ("operand", "field"), "qualified_type": ("package", "name")}
    calls = {"call_expression": "function"}
    wrappers = {
        **dict.fromkeys(("pointer_type", "expression_list", "parameter_list", "unary_expression"), ""),
        **dict.fromkeys(("generic_type", "composite_literal", "parameter_declaration"), "type"),
    }
    variables = {
        "const_spec": ("name", ""),
        "var_spec": ("name", "value"),
        "parameter_declaration": ("name", ""),
        "variadic_parameter_declaration": ("name", ""),
        "range_clause": ("left", ""),
        "receive_statement": ("left", ""),
        "type_switch_statement": ("alias", ""),
    }
    heritage = {"type_elem": "extends"}
    result_field = "result"

    def on_package_clause(self, node: Node, scope: CodeScope) -> None:
        """Skip the clause: its name refers to nothing."""

    def on_type_arguments(self, node: Node, scope: CodeScope) -> None:
        self.visit((part for child in node.named_children for part in child.named_children), scope)

    def on_import_spec(self, node: Node, scope: CodeScope) -> None:
        module, alias = self.field(node, "path")[1:-1], self.field(node, "name")
        if alias == ".":
            self.add_import(node, module, STAR, STAR)
        else:
            self.add_import(node, module, "", alias or posixpath.basename(re.sub(r"[/.]v\d+$", "", module)))

    def on_type_spec(self, node: Node, scope: CodeScope) -> None:
        body = node.child_by_field_name("type")
        self.enter(node, self.field(node, "name"), _KINDS.get(body.type if body else "", "type"), scope)

    on_type_alias = on_type_spec

    def on_method_declaration(self, node: Node, scope: CodeScope) -> None:
        receiver = self.type_of(node.child_by_field_name("receiver"))
        self.enter(node, self.field(node, "name"), "function", scope.inner(receiver, "class"))

    def on_field_declaration(self, node: Node, scope: CodeScope) -> None:
        held = self.type_of(node.child_by_field_name("type"))
        names = [*map(self.text, node.children_by_field_name("name"))]
        if scope.kind == "class":
            self.declare(node, names, held, scope)
            if held and not names:
                self.use("extends", held, node, scope)
        self.visit([node.child_by_field_name("type")], scope)

    def on_short_var_declaration(self, node: Node, scope: CodeScope) -> None:
        """Declare the names. In `value, err := f()` the first has the type that f returns."""
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        names = [self.text(name) for name in left.named_children] if left else []
        self.declare(node, names[:1], self.type_of(right), scope)
        self.declare(node, names[1:], "", scope)
        self.visit([right], scope)

    def on_keyed_element(self, node: Node, scope: CodeScope) -> None:
        self.visit(node.named_children[-1:], scope)


class Go(Language):
    reader = GoReader
    builtins = frozenset(("any", "clear", "close", "copy", "delete", "len", "max", "min", "new", "print"))

    def locate(self, module: str, importer: str, layout: Layout) -> str | None:
        for root in folders_above(importer):
            if (manifest := within(root, "go.mod")) in layout.paths:
                declared = re.search(r'^module\s+"?([^\s"]+)', layout.read(manifest) or "", re.MULTILINE)
                if declared and f"{module}/".startswith(f"{declared[1]}/"):
                    folder = within(root, f".{module.removeprefix(declared[1])}")
                    return folder if folder in layout.folders else None
        return None

    def packages(self, path: str, layout: Layout) -> list[str]:
        return [posixpath.dirname(path)]

    def method_folder(self, path: str) -> str | None:
        return posixpath.dirname(path)


GO = Go("tree_sitter_go")
