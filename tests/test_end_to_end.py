"""The main job, from a built wheel: an agent remembers, the team commits, a fresh clone recalls."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from support import NORN, Repo, jsonl

QUESTIONS = {
    "how does a release reach production": "dev-101",
    "can two promo codes be combined": "dev-087",
    "what data type should represent prices": "dev-037",
    "WEBHOOK_DELIVERY_TIMEOUT_S": "dev-063",
}


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """Every `norn` process runs the wheel's files, not the checkout's."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=Path(__file__).parent.parent, check=True, capture_output=True)
    zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))).extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    assert list((tmp_path / "site" / "norn_tui" / "tui").rglob("*.tcss"))


def server(repo):
    return Client(
        StdioServerParameters(command=NORN[0], args=[*NORN[1:], "serve"], cwd=repo.root, env=dict(os.environ))
    )


@pytest.mark.anyio
async def test_an_agent_remembers_and_a_fresh_clone_recalls(engine, wheel, tmp_path):
    notes = {note["id"]: note for note in jsonl("coding-memories.jsonl")}
    (tmp_path / "origin").mkdir()
    origin = Repo(tmp_path / "origin")
    origin.git("init", "-q")
    origin.cli("init")
    async with server(origin) as agent:
        for note in notes.values():
            assert not (
                await agent.call_tool("remember", {"content": note["text"], "kind": note["kind"]})
            ).is_error
    assert origin.json("export")["exported"] == 220
    origin.commit()

    origin.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert clone.json("import").items() >= {"memories": 220, "mode": "hybrid"}.items()
    ids = {memory["content"]: memory["id"] for memory in clone.json("list")}
    async with server(clone) as agent:
        for question, answer in QUESTIONS.items():
            wanted = ids[notes[answer]["text"]]
            assert wanted in [each["id"] for each in clone.json("recall", question, "--limit", 5)["results"]]
            reply = await agent.call_tool("recall", {"query": question, "limit": 5})
            assert f"[{wanted[:8]}]" in reply.content[0].text

    origin.cli("edit", wanted, "--content", "Deliveries time out after a while, says a teammate.")
    origin.share()
    clone.git("pull", "-q")
    assert clone.json("import")["embedded"] <= 1
    assert clone.json("recall", "what does the teammate say")["results"][0]["id"] == wanted
