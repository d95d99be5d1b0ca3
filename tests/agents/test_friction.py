"""Permissions, trust steps, and settings that work for a teammate without Norn."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import Repo

from norn_tui.core.clients import checkup
from norn_tui.core.clients.table import CLIENTS
from norn_tui.core.clients.target import ClientTarget

ASKING = ("claude-code", "codex", "gemini", "copilot", "devin")


def advice(repo, client):
    results = checkup.check(ClientTarget(CLIENTS[client], repo.root), lambda *_: "", repo.root)
    return " ".join(result.detail for result in results if result.advice)


def test_the_permission_is_listed_never_committed_and_can_be_declined(repo):
    steps = [step for setup in repo.connect(*ASKING) for step in setup.steps if step.part == "allow"]
    assert [step.outcome for step in steps] == ["added"] * 5
    repo.commit()
    assert not {repo.root / name for name in repo.git("ls-files").stdout.split()} & {s.path for s in steps}
    assert not any("may ask" in advice(repo, client) for client in ASKING)
    repo.connect(*ASKING, allow=False)
    assert not any(step.path.exists() for step in steps)
    assert all("may ask" in advice(repo, client) for client in ASKING)


def test_the_doctor_says_what_the_client_will_really_do(repo, home, monkeypatch):
    notes = [note for setup in repo.connect(*ASKING, hooks=True) for note in setup.notes]
    assert sum("trust" in note for note in notes) == 4
    assert "pending approval" in advice(repo, "claude-code") and "untrusted hooks" in advice(repo, "codex")
    (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(repo.root): "TRUST_FOLDER"}))
    assert advice(repo, "gemini") == "" and "does not trust" in advice(repo, "copilot")
    repo.connect("gemini", user=True)
    assert "connected both" in advice(repo, "gemini")
    monkeypatch.setenv("HF_ENDPOINT", "http://localhost")
    assert "HF_ENDPOINT" not in advice(repo, "codex")
    repo.write(".codex/config.toml", '[mcp_servers.norn]\ncommand = "norn"\nargs = ["serve"]\n')
    assert "HF_ENDPOINT" in advice(repo, "codex")


def test_a_worktree_has_the_trust_and_the_permissions_of_its_clone(repo, home, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Repo(tmp_path / "tree")
    (home / ".claude.json").write_text(
        json.dumps({"projects": {repo.root.as_posix(): {"enabledMcpjsonServers": ["norn"]}}})
    )
    repo.connect("claude-code", "copilot")
    (home / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(repo.root)]}))
    repo.commit()
    tree.git("merge", "-q", repo.git("rev-parse", "HEAD").stdout.strip())
    assert advice(tree, "claude-code") == advice(tree, "copilot") == ""
    assert "connect it there too" in tree.connect("codex", hooks=True)[0].notes[0]
    assert f"runs the hooks of {repo.root}" in advice(tree, "codex")
    tree.disconnect()
    assert advice(repo, "copilot") == ""


def test_copilots_hooks_and_permission_last_while_a_project_of_their_repository_needs_them(
    repo, home, tmp_path
):
    (repo.root / "web").mkdir()
    web, other = Repo(repo.root / "web"), Repo.create(tmp_path / "other")
    web.norn.init(web.root)
    for project in (web, repo, other):
        project.connect("copilot", hooks=True)
    hooks, allowed = repo.root / ".github/hooks/norn.json", home / ".copilot/permissions-config.json"
    repo.disconnect("copilot")
    assert hooks.exists() and str(repo.root) in json.loads(allowed.read_text())["locations"]
    web.disconnect("copilot")
    assert not hooks.exists() and [*json.loads(allowed.read_text())["locations"]] == [str(other.root)]


AS_CURSOR_RUNS_IT = [
    ("sh", "COMMAND <<'END'\nevent\nEND"),
    ("pwsh", "'event' | & COMMAND"),
    ("pwsh", "'event' | & { $input | COMMAND }"),
]


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for Norn is a shell script")
@pytest.mark.parametrize(
    ("client", "shell", "line"),
    [
        *((client, "sh", "COMMAND") for client in (*ASKING, "cursor")),
        *((client, "pwsh", "COMMAND") for client in ("claude-code", "gemini", "copilot", "devin", "cursor")),
        *((client, *way) for client in ("cursor", "claude-code") for way in AS_CURSOR_RUNS_IT),
    ],
)
def test_a_committed_hook_is_silent_without_norn(repo, client, shell, line):
    def run():
        options = {"input": b"event\n" if line == "COMMAND" else b"", "capture_output": True}
        done = subprocess.run(command, env=os.environ | {"PATH": f"{folder}:{os.defpath}"}, **options)
        return done.returncode, done.stdout + done.stderr

    if not (program := shutil.which(shell)):
        pytest.skip(f"needs {shell}")
    repo.connect(client, hooks=True)
    settings = json.loads((repo.root / CLIENTS[client].hooks.file.in_project).read_text())
    (entry,) = settings.get("hooks", settings)["sessionStart" if client == "cursor" else "SessionStart"]
    handler = entry.get("hooks", [entry])[0]
    written = handler.get("powershell", handler["command"]) if shell == "pwsh" else handler["command"]
    command = [program, "-c", line.replace("COMMAND", written)]
    (folder := repo.root / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    Path(".git").write_text("gitdir: /not/mounted/here")
    assert run() == (0, b"")
    repo.write("bin/norn", '#!/bin/sh\nread -r given; echo "$1 $given"')
    (folder / "norn").chmod(0o700)
    assert run() == (0, b"hook event\n")


def test_a_hook_that_git_starts_sees_a_project_in_a_folder_of_a_worktree(repo, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    (tmp_path / "tree/web").mkdir()
    (web := Repo(tmp_path / "tree/web")).write("site.py", "")
    web.norn.init(web.root)
    web.connect("cursor", hooks=True)
    web.remember("The site is blue.")
    web.commit()
    web.write("site.py", "BLUE = 1")
    (entry,) = json.loads((web.root / ".cursor/hooks.json").read_text())["hooks"]["sessionStart"]
    event = json.dumps({"hook_event_name": "sessionStart", "workspace_roots": [str(web.root)]})
    done = subprocess.run(
        entry["command"], shell=True, cwd=web.root, input=event.encode(), capture_output=True
    )
    assert b"The site is blue." in done.stdout and b"Uncommitted: site.py." in done.stdout


def test_clients_are_found_where_they_keep_their_settings(repo, home, monkeypatch):
    (packaged := home / "Packages/Claude_pzs8/LocalCache/Roaming/Claude").mkdir(parents=True)
    monkeypatch.setenv("LOCALAPPDATA", str(home))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "elsewhere"))
    setups = repo.connect("claude-desktop", "gemini", user=True)
    assert [setup.steps[0].path.parent for setup in setups] == [packaged, home / "elsewhere/.gemini"]
