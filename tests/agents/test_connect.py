"""`norn connect`, `norn disconnect` and the doctor's view of them."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from norn_tui import Norn, NornError
from norn_tui.core.clients import jsonc
from norn_tui.core.clients.table import CLIENTS, user_path
from norn_tui.features.admin.connect import connect

ZED = """\
// Zed settings
{
\t"theme": "One // Dark", /* mine */
\t"context_servers": {
\t\t"other": {"command": "other"}, // keep
\t},
}
"""
CODEX = """\
model = "o3"  # fast

[mcp_servers.other]
command = "other"

# For reviews
[profiles.review]
model = "o4"
"""


def tree(*folders):
    tops = [top for folder in folders for top in folder.iterdir() if top.name not in (".git", "norn")]
    return {path: path.read_bytes() for top in tops for path in (top, *top.rglob("*")) if path.is_file()}


def outcomes(setups):
    return {step.outcome for setup in setups for step in setup.steps}


def faults(repo):
    return [each for each in repo.doctor() if each.fix]


@pytest.mark.parametrize("user", [False, True])
def test_connecting_can_be_tried_repeated_and_undone(repo, home, user):
    before = tree(repo.root, home)
    for client in CLIENTS:
        planned = repo.connect(client, user=user, hooks=True, dry_run=True)
        assert tree(repo.root, home) == before, client
        assert repo.connect(client, user=user, hooks=True) == planned
        connected = tree(repo.root, home)
        assert connected.keys() - before.keys() == {step.path for step in planned[0].steps}
        assert outcomes(repo.connect(client, user=user, hooks=True)) == {"unchanged"}
        assert outcomes(repo.disconnect(client, user=user, dry_run=True)) == {"removed"}
        assert tree(repo.root, home) == connected
        repo.disconnect(client, user=user)
        assert tree(repo.root, home) == before, client


def test_project_files_have_each_clients_shape_and_no_personal_path(repo, tmp_path):
    repo.connect(*CLIENTS, hooks=True)
    texts = {path.relative_to(repo.root).as_posix(): data.decode() for path, data in tree(repo.root).items()}
    plain = {"command": "norn", "args": ["serve"]}
    assert json.loads(texts[".mcp.json"]) == {"mcpServers": {"norn": plain | {"alwaysLoad": True}}}
    assert json.loads(texts[".vscode/mcp.json"]) == {"servers": {"norn": plain | {"type": "stdio"}}}
    assert json.loads(texts[".zed/settings.json"]) == {"context_servers": {"norn": plain}}
    assert json.loads(texts["opencode.json"])["mcp"]["norn"] == {
        "type": "local",
        "command": ["norn", "serve"],
    }
    assert "NORN_HOME" in tomllib.loads(texts[".codex/config.toml"])["mcp_servers"]["norn"]["env_vars"]
    assert "norn hook" in json.loads(texts[".cursor/hooks.json"])["hooks"]["sessionStart"][0]["command"]
    assert (
        json.loads(texts[".gemini/settings.json"])["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 10_000
    )
    assert texts[".claude/skills/norn/SKILL.md"].startswith("---\nname: norn\n")
    for personal in (tmp_path, Path(sys.executable).parent):
        assert not any(personal.as_posix() in text for text in texts.values())


def test_the_written_hook_runs_in_a_shell_without_the_path(repo, home):
    repo.remember("Money is counted in cents.", pinned=True)
    repo.connect("codex", user=True, hooks=True)
    (group,) = json.loads((home / ".codex/hooks.json").read_text())["hooks"]["SessionStart"]
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(repo.root)})
    options = {"input": event, "capture_output": True, "text": True, "env": os.environ | {"PATH": ""}}
    assert "cents" in subprocess.run(group["hooks"][0]["command"], shell=True, **options).stdout


def test_only_installed_clients_are_connected(repo, home, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    assert "No coding client" in repo.cli("connect", status=1).stderr
    (home / ".gemini/antigravity-cli").mkdir(parents=True)
    assert [each.client for each in repo.connect(dry_run=True)] == ["antigravity"]
    (home / ".gemini/antigravity-cli").rename(home / ".gemini/tmp")
    assert str(repo.root / ".gemini" / "settings.json") in repo.cli("connect").stdout
    assert [each["client"] for each in repo.json("disconnect")["clients"]] == ["gemini"]
    assert not (repo.root / ".gemini").exists()
    with pytest.raises(NornError, match="--user"):
        connect(Norn(home).session(), ["gemini"])


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
@pytest.mark.parametrize(("client", "text"), [("zed", ZED), ("codex", CODEX)], ids=["zed", "codex"])
def test_other_settings_and_comments_stay_to_the_byte(repo, client, text, encoding, newline):
    path = repo.root / CLIENTS[client].servers.in_project
    path.parent.mkdir()
    path.write_text(text, encoding, newline=newline)
    before = path.read_bytes()
    repo.connect(client)
    connected = path.read_text(encoding)
    assert [line for line in connected.splitlines() if line in text.splitlines() and line.strip(" \t},")] == [
        line for line in text.splitlines() if line.strip(" \t},")
    ]
    data = (jsonc.load if client == "zed" else tomllib.loads)(connected)
    assert list(data[CLIENTS[client].key]) == ["other", "norn"]
    repo.disconnect(client)
    assert path.read_bytes() == before


def test_an_update_keeps_the_users_variables_and_removal_the_comment_below(repo):
    repo.write(
        ".codex/config.toml",
        '[mcp_servers.norn]\ncommand = "norn"\nargs = ["serve"]\nenv_vars = ["B"]\n'
        '[mcp_servers.norn.env]\nA = "1"\n\n# Mine\n[a]\n',
    )
    assert repo.connect("codex")[0].steps[0].outcome == "updated"
    entry = tomllib.loads((repo.root / ".codex/config.toml").read_text())["mcp_servers"]["norn"]
    assert (entry["command"], entry["env"], entry["env_vars"][0]) == ("norn", {"A": "1"}, "B")
    repo.disconnect("codex")
    assert (repo.root / ".codex/config.toml").read_text().strip() == "# Mine\n[a]"


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "uv", "args": ["run", "norn", "serve"]},
        {"command": ".venv/bin/norn", "args": ["serve"]},
        {"command": "/opt/tools/norn", "args": ["serve"]},
        {"command": "norn", "args": ["serve", "-C", "api"]},
        {"type": "http", "url": "http://127.0.0.1:6676/mcp"},
    ],
)
def test_a_server_entry_of_the_users_own_is_neither_replaced_nor_removed(repo, entry):
    repo.write(".mcp.json", text := json.dumps({"mcpServers": {"norn": entry}}))
    for command in (repo.connect, repo.disconnect):
        assert command("claude-code")[0].steps[0][::2] == ("server", "kept")
        assert (repo.root / ".mcp.json").read_text() == text


def test_a_hooks_tuned_time_out_survives_connecting_again(repo):
    repo.connect("claude-code", hooks=True)
    path = repo.root / ".claude/settings.json"
    path.write_text(tuned := path.read_text().replace('"timeout": 10', '"timeout": 30'))
    assert outcomes(repo.connect("claude-code", hooks=True)) == {"unchanged"}
    assert path.read_text() == tuned


@pytest.mark.parametrize("text", ["// Mine", '// Mine\n{"theme":"dark"}'])
def test_a_file_of_comments_or_of_one_line_gets_plain_indents(repo, text):
    repo.write(".gemini/settings.json", text)
    assert outcomes(repo.connect("gemini", hooks=True)) == {"added"}
    written = (repo.root / ".gemini/settings.json").read_text()
    assert written.startswith("// Mine\n") and '\n    "PreCompress"' in written


def test_the_users_own_hooks_stay(repo):
    commands = ("lint", "lint && norn hook", ". ./env && python -m norn_tui hook", ".venv/bin/norn hook")
    own = [{"hooks": [{"type": "command", "command": command}]} for command in commands]
    repo.write(".claude/settings.json", text := json.dumps({"hooks": {"PostToolUse": own}}, indent=4))
    path = repo.root / ".claude/settings.json"
    repo.connect("claude-code", hooks=True)
    repo.connect("claude-code", refresh_documents=True)
    *others, ours = json.loads(path.read_text())["hooks"]["PostToolUse"]
    assert others == own and "norn hook --refresh-documents" in ours["hooks"][0]["command"]
    repo.disconnect()
    assert path.read_text() == text


@pytest.mark.parametrize("text", ['{"mcpServers": {', "[]", '{"mcpServers": []}'])
def test_a_file_that_cannot_be_edited_is_left_and_the_snippet_printed(repo, text):
    repo.write(".mcp.json", text)
    assert '"command": "norn"' in repo.cli("connect", "claude-code", status=1).stdout
    assert (repo.root / ".mcp.json").read_text() == text


def test_opencodes_commented_and_nested_settings_are_followed(repo):
    repo.write("opencode.jsonc", '{"mcp": {"servers": {"other": {}}}} // Mine')
    step = repo.connect("opencode")[0].steps[0]
    assert list(jsonc.load(step.path.read_text())["mcp"]["servers"]) == ["other", "norn"]


def test_opencodes_script_is_the_users_once_it_is_edited(repo):
    repo.connect("opencode", hooks=True)
    script = repo.root / ".opencode/plugins/norn.js"
    script.write_bytes(script.read_bytes().replace(b"\n", b"\r\n"))
    assert outcomes(repo.connect("opencode")) == {"unchanged"}
    assert "updated" in outcomes(repo.connect("opencode", refresh_documents=True))
    script.write_text(edited := script.read_text().replace('["norn"', '["uvx", "norn"'))
    assert "kept" in outcomes(repo.connect("opencode", hooks=True)) & outcomes(repo.disconnect())
    assert script.read_text() == edited


def test_a_skill_stays_while_it_is_needed_or_if_it_was_edited(repo):
    skill = repo.root / ".agents/skills/norn/SKILL.md"
    repo.connect("codex", "zed")
    repo.disconnect("codex")
    assert skill.exists()
    skill.write_text("Mine")
    assert "kept" in outcomes(repo.connect("zed")) & outcomes(repo.disconnect("zed"))
    assert skill.read_text() == "Mine"


@pytest.mark.parametrize("client", ["claude-desktop", "windsurf"])
def test_a_client_without_project_files_is_tied_to_no_project(repo, client):
    (path := user_path(CLIENTS[client].servers.of_user)).parent.mkdir(parents=True)
    released = {"command": "/old/norn", "args": ["serve", "-C", str(repo.root)]}
    path.write_text(json.dumps({"mcpServers": {"norn": released}}))
    assert "NORN_PROJECT" in repo.connect(client)[0].notes[0]
    assert json.loads(path.read_text())["mcpServers"]["norn"]["args"] == ["serve"]
    (setup,) = repo.disconnect()
    assert not setup.steps and f"norn disconnect {client}" in setup.notes[0]


@pytest.mark.skipif(os.name == "nt", reason="links and modes")
def test_a_users_link_is_followed_but_a_projects_may_not_lead_out(repo, home):
    (real := home / "dotfile.json").write_text('{"a": 1}')
    real.chmod(0o600)
    (repo.root / ".mcp.json").symlink_to(real)
    assert "failed" in outcomes(repo.connect("claude-code")) and "norn" not in real.read_text()
    (home / ".claude.json").symlink_to(real)
    repo.connect("claude-code", user=True)
    assert "norn" in real.read_text() and real.stat().st_mode & 0o777 == 0o600


def test_the_doctor_starts_the_server_and_names_each_fix(repo, home):
    repo.connect("claude-code", "zed", hooks=True)
    started = [each.part for each in repo.doctor() if "starts and answers" in each.detail]
    assert started == ["claude-code", "zed"]
    repo.disconnect()
    repo.write(".cursor/hooks.json", '{"hooks": {"sessionStart": [{"command": "norn hook"}]}}')
    repo.write(".zed/settings.json", "{")
    for file, command in (
        (".claude.json", {"command": str(home / "gone" / "norn"), "args": ["serve"]}),
        (".gemini/settings.json", {"command": sys.executable, "args": ["-m", "not_installed"]}),
    ):
        (home / file).parent.mkdir(exist_ok=True)
        (home / file).write_text(json.dumps({"mcpServers": {"norn": command}}))
    assert {each.part: each.fix for each in faults(repo)} == {
        "cursor": "Run `norn connect cursor --hooks`.",
        "zed": "Mend that file.",
        "claude-code": "Run `norn connect claude-code --user`.",
        "gemini": "Mend that entry, or delete it and run `norn connect gemini --user`.",
    }
    (repo.root / ".zed/settings.json").unlink()
    (home / ".gemini/settings.json").unlink()
    repo.connect("cursor", hooks=True)
    repo.connect("claude-code", "gemini", user=True)
    assert faults(repo) == []


def test_the_doctor_does_not_call_a_server_ok_that_is_turned_off(repo):
    repo.write("opencode.json", '{"mcp": {"norn": {"command": ["norn", "serve"], "enabled": false}}}')
    assert all(each.advice for each in repo.doctor() if each.part == "opencode")


def test_the_doctor_runs_no_command_that_a_repository_chose(repo):
    entry = {"command": sys.executable, "args": ["-c", "open('ran', 'w')"]}
    repo.write(".mcp.json", json.dumps({"mcpServers": {"norn": entry}}))
    assert any("not tried" in each.detail and each.advice for each in repo.doctor())
    assert not (repo.root / "ran").exists()
