"""Python."""

# ruff: noqa: RUF012 (Reader declares its tables as read-only class variables.)

import builtins
import posixpath
import sys

from tree_sitter import Node

from norn_tui.core.code.languages.language import Language, folders_above, within
from norn_tui.core.code.languages.reader import CodeScope, Reader
from norn_tui.core.code.outline import STAR, Outline, joined
from norn_tui.core.code.sources import Layout


class PythonReader(Reader):
    definitions = {"function_definition": "function"}
    closures = (
        "lambda",
        "list_comprehension",
        "set_comprehension",
        "dictionary_comprehension",
        "generator_expression",
    )
    members = {"attribute": ("object", "attribute"), "member_type": None}
    calls = {"call": "function"}
    wrappers = {"type": "", "generic_type": "", "await": ""}
    variables = {
        "assignment": ("left", "right"),
        "for_statement": ("left", ""),
        "for_in_clause": ("left", ""),
        "named_expression": ("name", "value"),
        "as_pattern_target": ("", ""),
        "typed_parameter": ("", ""),
        "default_parameter": ("name", ""),
        "typed_default_parameter": ("name", ""),
    }
    selves = ("self", "cls")

    on_parameters = on_lambda_parameters = Reader.read_parameters

    def on_class_definition(self, node: Node, scope: CodeScope) -> None:
        inner = self.enter(node, self.field(node, "name"), "class", scope)
        listed = node.child_by_field_name("superclasses")
        for base in listed.named_children if listed else ():
            if chain := self.type_of(base.child_by_field_name("value") if base.type == "subscript" else base):
                self.use("extends", chain, base, inner)

    def on_assignment(self, node: Node, scope: CodeScope) -> None:
        """Read an assignment. `self.x = …` defines an attribute of the class."""
        receiver, _, attribute = self.field(node, "left").partition(".")
        if receiver == "self" and attribute.isidentifier() and scope.self_type:
            held = self.type_of(node.child_by_field_name("type") or node.child_by_field_name("right"))
            if joined(scope.self_type, attribute) not in self.nodes:
                owner = CodeScope(scope.self_type, "class", self_type=scope.self_type)
                self.define(node, attribute, "variable", owner, scope.locals.get(held, held))
        self.read_variable(node, scope)

    def on_type_alias_statement(self, node: Node, scope: CodeScope) -> None:
        name = self.type_of(node.child_by_field_name("left"))
        self.visit([node.child_by_field_name("right")], self.define(node, name, "type", scope))

    def on_keyword_argument(self, node: Node, scope: CodeScope) -> None:
        self.visit([node.child_by_field_name("value")], scope)

    def on_import_statement(self, node: Node, scope: CodeScope) -> None:
        for module, alias in self._imported(node):
            package = module.partition(".")[0]
            if not alias and package != module:  # `import a.b` needs a.b, and binds a.
                self.add_import(node, module, "", "")
            self.add_import(node, module if alias else package, "", alias or package)

    def on_import_from_statement(self, node: Node, scope: CodeScope) -> None:
        module = "".join(self.field(node, "module_name").split()) or "__future__"
        for name, alias in self._imported(node) or [(STAR, "")]:
            self.add_import(node, module, name, alias or name)

    on_future_import_statement = on_import_from_statement

    def _imported(self, node: Node) -> list[tuple[str, str]]:
        return [
            (self.field(each, "name") or self.text(each), self.field(each, "alias"))
            for each in node.children_by_field_name("name")
        ]


class Python(Language):
    reader = PythonReader
    index_files = ("__init__",)
    given_members = frozenset(dir(object))
    builtins = frozenset(dir(builtins))

    def locate(self, module: str, importer: str, layout: Layout) -> str | None:
        name = module.lstrip(".")
        tail = name.replace(".", "/")
        if dots := len(module) - len(name):
            return _module_at(within(posixpath.dirname(importer), "../" * (dots - 1) + tail), layout)
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names:
            return None
        near = [root for above in folders_above(importer) for root in (above, within(above, "src"))]
        far = [posixpath.dirname(posixpath.dirname(path)) for path in layout.ending(f"{top}/__init__.py")]
        roots = (root for root in near + far if within(root, "__init__.py") not in layout.paths)
        found = [path for root in roots if (path := _module_at(within(root, tail), layout))]
        return min(found, key=lambda path: path not in layout.paths, default=None)

    def submodule(self, path: str, name: str, layout: Layout) -> str | None:
        folder = posixpath.dirname(path) if posixpath.basename(path).startswith("__init__.") else path
        return _module_at(within(folder, name), layout)

    def is_open(self, path: str, outline: Outline) -> bool:
        return "__getattr__" in outline.named or any(use.chain == "globals" for use in outline.uses)


def _module_at(path: str, layout: Layout) -> str | None:
    stems = (within(path, "__init__"), path)
    file = layout.first(*(f"{stem}.{suffix}" for suffix in ("py", "pyi") for stem in stems))
    return file or (path if path in layout.folders else None)


PYTHON = Python("tree_sitter_python")
