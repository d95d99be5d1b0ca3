"""Who may import whom, and what a short command may load."""

import ast
import os
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "norn_tui"
# Each may import only from the lines above its own.
LAYERS = """
core.errors
core.text core.clock
core.files core.paths core.markdown
core.config
core.language
core.model core.encryption
core.db core.agent_text core.screening
core.git
core.store
core.engine
core.search
core.code core.clients
checkout
session
features.memories
features.sharing features.recall features.chats features.symbols
features.briefing features.access features.importing
features.upkeep
features.review
features.browsing
features.admin
api wording
cli tui agents
launch __main__
"""
LEVEL = {name: level for level, line in enumerate(LAYERS.strip().splitlines()) for name in line.split()}
HEAVY = {"textual", "lancedb", "fastembed", "numpy", "onnxruntime", "tree_sitter"}
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def imports(module):
    """The modules of Norn that a module imports: at its top, inside functions, or only for types."""
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "norn_tui":
            for alias in node.names:
                name = f"{node.module}.{alias.name}".removeprefix("norn_tui.")
                if (found := name if name in MODULES else name.rpartition(".")[0]) in MODULES:
                    yield found


def layer(module):
    return next((name for name in LEVEL if f"{module}.".startswith(f"{name}.")), None)


def test_packages_import_in_one_direction():
    pairs = {(module, layer(other)) for module in MODULES for other in imports(module)}
    assert [
        (module, other)
        for module, other in sorted(pairs)
        if other != layer(module) and LEVEL[other] >= LEVEL[layer(module)]
    ] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: set(imports(module)) - {module} for module in MODULES}
    assert set(TopologicalSorter(graph).static_order()) >= graph.keys()


def test_only_the_runner_starts_git():
    starts_git = re.compile(r"""\[\s*["']git["']|^\s*(?:from|import) git\b""", re.MULTILINE)
    assert [name for name, path in MODULES.items() if starts_git.search(path.read_text("utf-8"))] == [
        "core.git.runner"
    ]


@pytest.mark.parametrize(
    "command", ["--help", "remember fact", "recall fact", "import", "status", "hook", "serve"]
)
def test_commands_hooks_and_the_server_load_no_heavy_library(engine, repo, command):
    event = '{"hook_event_name": "UserPromptSubmit", "prompt": "a fact"}\n'
    profile = repo.cli(
        *command.split(), stdin=event, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    ).stderr
    loaded = set(re.findall(r"\| +(\w+)", profile))
    assert "norn_tui" in loaded and not loaded & HEAVY
    assert ("mcp" in loaded) == (command == "serve")
