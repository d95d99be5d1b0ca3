"""The server, through the official TypeScript client."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import NORN

SDK = "@modelcontextprotocol/sdk"
CACHE = Path(__file__).parents[2] / ".pytest_cache" / "typescript-client"

pytestmark = pytest.mark.skipif(not (shutil.which("node") and shutil.which("npm")), reason="needs Node.js")


@pytest.fixture(scope="module")
def script():
    """Installed before HOME is replaced, so that npm finds its registry."""
    CACHE.mkdir(parents=True, exist_ok=True)
    if not (CACHE / "node_modules" / ".package-lock.json").exists():
        options = ["--prefix", CACHE, "--no-audit", "--no-fund", "--ignore-scripts"]
        subprocess.run([shutil.which("npm"), "install", *options, f"{SDK}@1"], check=True, timeout=300)
    return shutil.copy(Path(__file__).with_name("client.mjs"), CACHE)


def test_it_lists_remembers_recalls_and_sees_errors(script, repo):
    command = ["node", script, *NORN, "serve"]
    answers = json.loads(subprocess.check_output(command, cwd=repo.root, timeout=120))
    assert "recall" in answers["instructions"]
    assert {"remember", "recall", "context", "handoff"} <= set(answers["tools"])
    assert "> Déploy from main 🙂" in answers["recall"]["content"][0]["text"]
    assert answers["forget"]["isError"]
    assert [each.agent for each in repo.norn.list()] == ["typescript-client"]
