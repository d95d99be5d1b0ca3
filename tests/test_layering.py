"""Who may import whom, and what a short command may load."""

import ast
import os
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "norn_tui"
FRONTS = {"cli", "tui", "agents"}
# What the service hands out as it comes from the store.
RESULT_TYPES = ("norn_tui.store.activity.", "norn_tui.store.journal.Trashed")
HEAVY = {"textual", "lancedb", "fastembed", "numpy", "onnxruntime", "tree_sitter"}


def imports(path):
    """The parts of Norn that a module imports at run time."""
    tree = ast.parse(path.read_text("utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body = []
        elif isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (f"{prefix}{alias.name}" for alias in node.names if "norn_tui." in prefix + alias.name)


def test_fronts_import_the_service_and_nothing_imports_a_front():
    breaches = []
    for path in PACKAGE.glob("*/**/*.py"):
        layer = path.relative_to(PACKAGE).parts[0]
        forbidden = FRONTS - {layer} | ({"store", "git", "engine"} if layer in FRONTS else set())
        forbidden |= {"service"} if layer not in {*FRONTS, "service"} else set()
        breaches += [
            f"{path.relative_to(PACKAGE)}: {name}"
            for name in imports(path)
            if name.split(".")[1] in forbidden and not name.startswith(RESULT_TYPES)
        ]
    assert breaches == []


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
