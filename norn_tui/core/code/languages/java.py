"""Java."""

# ruff: noqa: RUF012 (Reader declares its tables as read-only class variables.)

import posixpath

from tree_sitter import Node

from norn_tui.core.code.languages.language import Language
from norn_tui.core.code.languages.reader import CodeScope, Reader
from norn_tui.core.code.outline import STAR, joined
from norn_tui.core.code.sources import Layout


class JavaReader(Reader):
    definitions = {
        "class_declaration": "class",
        "record_declaration": "class",
        "enum_declaration": "class",
        "interface_declaration": "interface",
        "annotation_type_declaration": "interface",
        "method_declaration": "function",
        "enum_constant": "variable",
    }
    closures = ("static_initializer",)
    members = {
        "field_access": ("object", "field"),
        "scoped_identifier": ("scope", "name"),
        "scoped_type_identifier": None,
        "method_reference": None,
    }
    calls = {"object_creation_expression": "type"}
    wrappers = {"generic_type": "", "parenthesized_expression": "", "cast_expression": "type"}
    variables = dict.fromkeys(
        (
            "formal_parameter",
            "catch_formal_parameter",
            "enhanced_for_statement",
            "resource",
            "variable_declarator",
        ),
        ("name", ""),
    )
    heritage = {"superclass": "extends", "extends_interfaces": "extends", "super_interfaces": "implements"}
    result_field = "type"
    selves = ("this",)

    on_inferred_parameters = Reader.read_parameters

    def on_package_declaration(self, node: Node, scope: CodeScope) -> None:
        """Skip the declaration: the folder says the same."""

    def on_import_declaration(self, node: Node, scope: CodeScope) -> None:
        """Record an import. A package is in lower case, so the first capital names the file."""
        names = "".join(map(self.text, node.named_children[:1])).split(".")
        star = STAR if any(child.type == "asterisk" for child in node.named_children) else ""
        file = next((place for place, name in enumerate(names) if name[:1].isupper()), len(names))
        self.add_import(node, joined(*names[: file + 1]), joined(*names[file:], star), star or names[-1])

    def on_constructor_declaration(self, node: Node, scope: CodeScope) -> None:
        """Define it as `Type.new`: `Type.Type` would hide the class from its own methods."""
        self.enter(node, "new", "function", scope)

    def on_lambda_expression(self, node: Node, scope: CodeScope) -> None:
        inner, parameters = scope.inner(scope.owner, "function"), node.child_by_field_name("parameters")
        if parameters and parameters.type == "identifier":
            self.declare(node, [self.text(parameters)], "", inner)
        self.visit(node.named_children, inner)

    def on_field_declaration(self, node: Node, scope: CodeScope) -> None:
        declared = node.child_by_field_name("type")
        for each in node.children_by_field_name("declarator"):
            value = each.child_by_field_name("value")
            held = self.type_of(value if self.text(declared) == "var" else declared)
            self.visit([declared, value], self.declare(node, [self.field(each, "name")], held, scope))

    on_constant_declaration = on_local_variable_declaration = on_field_declaration

    def on_method_invocation(self, node: Node, scope: CodeScope) -> None:
        receiver = node.child_by_field_name("object")
        start = self.chain(receiver, scope) if receiver else ""
        self.use("calls", joined(start, self.field(node, "name")), node, scope)
        self.visit([node.child_by_field_name("arguments")], scope)


class Java(Language):
    reader = JavaReader
    sees_members = True
    builtins = given_members = ("clone", "equals", "hashCode", "toString", "values", "valueOf")

    def locate(self, module: str, importer: str, layout: Layout) -> str | None:
        tail = module.replace(".", "/")
        found = layout.ending(f"{tail}.java") or layout.ending(tail)
        return max(found, key=lambda path: len(posixpath.commonprefix([path, importer])), default=None)

    def packages(self, path: str, layout: Layout) -> list[str]:
        """Return the file's own package. A test shares that of the code that it tests."""
        folder = f"/{posixpath.dirname(path)}/"
        return list(dict.fromkeys(each.strip("/") for each in (folder, folder.replace("/test/", "/main/"))))


JAVA = Java("tree_sitter_java")
