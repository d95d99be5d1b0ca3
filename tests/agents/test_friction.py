"""Permissions, trust steps, and settings that work for a teammate without Norn."""

import json
import os
import subprocess

import pytest

from norn_tui.clients import checkup
from norn_tui.clients.table import CLIENTS
from norn_tui.clients.target import ClientTarget

ASKING = ("claude-code", "codex", "gemini", "copilot")


def advice(repo, client):
    results = checkup.check(ClientTarget(CLIENTS[client], repo.root), lambda *_: "", repo.root)
    return " ".join(result.detail for result in results if result.advice)


def test_the_permission_is_listed_never_committed_and_can_be_declined(repo):
    steps = [step for setup in repo.norn.connect(*ASKING) for step in setup.steps if step.part == "allow"]
    assert [step.outcome for step in steps] == ["added"] * 4
    repo.commit()
    assert not {repo.root / name for name in repo.git("ls-files").stdout.split()} & {s.path for s in steps}
    assert not any("may ask" in advice(repo, client) for client in ASKING)
    repo.norn.connect(*ASKING, allow=False)
    assert not any(step.path.exists() for step in steps)
    assert all("may ask" in advice(repo, client) for client in ASKING)


def test_the_doctor_says_what_the_client_will_really_do(repo, home, monkeypatch):
    notes = [note for setup in repo.norn.connect(*ASKING, hooks=True) for note in setup.notes]
    assert sum("trust" in note for note in notes) == 4
    assert "pending approval" in advice(repo, "claude-code") and "untrusted hooks" in advice(repo, "codex")
    (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(repo.root): "TRUST_FOLDER"}))
    assert advice(repo, "gemini") == "" and "does not trust" in advice(repo, "copilot")
    repo.norn.connect("gemini", user=True)
    assert "connected both" in advice(repo, "gemini")
    monkeypatch.setenv("HF_ENDPOINT", "http://localhost")
    assert "HF_ENDPOINT" not in advice(repo, "codex")
    repo.write(".codex/config.toml", '[mcp_servers.norn]\ncommand = "norn"\nargs = ["serve"]\n')
    assert "HF_ENDPOINT" in advice(repo, "codex")


@pytest.mark.parametrize("client", [*ASKING, "devin"])
def test_a_committed_hook_is_silent_without_norn(repo, client):
    def run(path):
        done = subprocess.run(command, shell=True, input=b"", capture_output=True, env={"PATH": path})
        return done.returncode, done.stdout + done.stderr

    repo.norn.connect(client, hooks=True)
    settings = json.loads((repo.root / CLIENTS[client].hooks.project_file).read_text())
    (entry,) = settings.get("hooks", settings)["SessionStart"]
    command = entry.get("hooks", [entry])[0]["command"]
    repo.write("bin/norn", "#!/bin/sh\necho ran")
    (repo.root / "bin/norn").chmod(0o700)
    assert (run(os.devnull), run(str(repo.root / "bin"))) == ((0, b""), (0, b"ran\n"))


def test_clients_are_found_where_they_keep_their_settings(repo, home, monkeypatch):
    (packaged := home / "Packages/Claude_pzs8/LocalCache/Roaming/Claude").mkdir(parents=True)
    monkeypatch.setenv("LOCALAPPDATA", str(home))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "elsewhere"))
    setups = repo.norn.connect("claude-desktop", "gemini", user=True)
    assert [setup.steps[0].path.parent for setup in setups] == [packaged, home / "elsewhere/.gemini"]
