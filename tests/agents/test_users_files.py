"""Connecting and disconnecting give users their files back byte for byte, and upset no formatter."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tomllib

import pytest

from norn_tui.core.clients import jsonc, parts
from norn_tui.core.clients.settings import SettingsFile
from norn_tui.core.clients.table import CLIENTS
from norn_tui.core.clients.target import ClientTarget

ENCODINGS = [("", "utf-8")] * 3 + [("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be")]
HOOK = {"hooks": [{"type": "command", "command": "source .env && python -m norn_tui hook"}]}
TOML_KEYS = ["#:schema ./x.json\n", "# Mine\n", "\n", 'model = "o3"  # fast\n']
TOML_TABLES = [
    "[mcp_servers]\n",
    '\n# Docs\n[mcp_servers.nornish]\nargs = [\n  "a", # first\n]\n',
    '[[skills]]\nname = "é"\n\n',
    "# [mcp_servers.norn]\n",
]


def some(chance, items):
    return [item for item in items if chance.random() < 0.5]


def typed(chance, value):
    def gap():
        return chance.choice(["", "", " ", "\n  ", "\n\n", ' // mine ",}\n', "/* mine,\n] */"])

    if not isinstance(value, dict | list):
        return json.dumps(value)
    is_list = isinstance(value, list)
    pairs = [("", item) for item in value] if is_list else [(f'"{k}": ', item) for k, item in value.items()]
    body = ",".join(gap() + key + typed(chance, item) + gap() for key, item in pairs)
    return "{["[is_list] + body + chance.choice(["", ","] if value else [""]) + gap() + "}]"[is_list]


def users_text(chance, path, client):
    if path.suffix == ".md":
        return "".join(some(chance, ["# Rules\n", "\n", "- Use uv.\n", "\n", "Café."]))
    if path.suffix == ".toml":
        wait = "mcp_optional_startup_grace_ms = 10000\n"
        return "".join(some(chance, [*TOML_KEYS, wait, *TOML_TABLES, "[last]"]))
    events = some(chance, client.hooks.events if client.hooks else ())
    members = {
        "version": 1,
        client.key: dict(some(chance, [("other", {"command": "other"})])),
        "hooks": {event: some(chance, [HOOK]) for event in events},
        "permissions": dict(some(chance, [("allow", some(chance, ["Bash(ls)"])), ("deny", [])])),
        "env": {},
    }
    value = typed(chance, dict(some(chance, members.items())))
    return "".join(some(chance, ["// Mine\n"])) + chance.choice([value, f"{value}\n", value, ""])


def change(path, how):
    how(file := SettingsFile(path))
    if file.is_changed:
        file.save()


@pytest.mark.parametrize("name", ["claude-code", "codex", "cursor", "gemini", "devin", "opencode"])
def test_random_files_come_back_byte_for_byte(tmp_path, name, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # Hundreds of writes.
    chance, target = random.Random(name), ClientTarget(CLIENTS[name], tmp_path)
    ours = [*parts.all_of(target), *parts.pointers(target, ())]
    ours = [part for part in ours if part.path.name not in ("SKILL.md", "norn.js", "norn.toml")]
    for _ in range(12):
        before = {}
        for path in dict.fromkeys(part.path for part in ours):
            ends, (bom, codec) = chance.choice([["\n"], ["\r\n"], ["\n", "\r\n"]]), chance.choice(ENCODINGS)
            text = re.sub(
                "\n", lambda _, ends=ends: chance.choice(ends), users_text(chance, path, target.client)
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(before.setdefault(path, (bom + text).encode(codec)))
        for part in ours:
            change(part.path, part.add)
        assert all(part.is_present() and not part.is_outdated() for part in ours)
        for part in ours:
            change(part.path, part.remove)
        assert {path: path.read_bytes() for path in before} == before


def test_comments_typed_into_norns_entry_stay(repo):
    repo.connect("codex", "zed")
    codex, zed = repo.root / ".codex/config.toml", repo.root / ".zed/settings.json"
    codex.write_text(codex.read_text().replace('command = "norn"', '# Ask Pat\ncommand = "norn" # why'))
    zed.write_text(zed.read_text().replace('"command"', '// Ask Pat\n"command"'))
    repo.disconnect()
    assert codex.read_text().split() == ["#", "Ask", "Pat", "#", "why"]
    assert "// Ask Pat" in zed.read_text() and jsonc.load(zed.read_text()) == {"context_servers": {}}


def test_toml_that_only_looks_like_norns_table_is_left(repo):
    text = 'note = """\n[mcp_servers.norn]\nmine = 1\n[end]\n"""\n'
    repo.write(".codex/config.toml", text)
    repo.connect("codex")
    repo.disconnect()
    assert (
        tomllib.loads((repo.root / ".codex/config.toml").read_text())["note"] == tomllib.loads(text)["note"]
    )


@pytest.mark.skipif(os.name == "nt", reason="links and modes")
def test_hard_links_and_modes_stay(repo, home):
    repo.write(".mcp.json", "{}\n")
    (file := repo.root / ".mcp.json").chmod(0o640)
    (twin := home / "twin.json").hardlink_to(file)
    repo.connect("claude-code")
    assert "norn" in twin.read_text()
    repo.norn.uninstall()
    assert file.samefile(twin) and twin.read_text() == "{}\n" and file.stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(os.name == "nt", reason="limits on a file's size")
def test_a_write_that_fails_half_way_leaves_the_old_bytes(tmp_path):
    (file := tmp_path / "settings.json").write_text('{"a": 1}')
    program = (
        "import pathlib, resource; from norn_tui.core import files;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20));"
        "files.rewrite(pathlib.Path('settings.json'), b'x' * 100)"
    )
    assert b"No space" in subprocess.run([sys.executable, "-B", "-c", program], capture_output=True).stderr
    assert file.read_text() == '{"a": 1}'


def test_at_no_write_is_there_a_temporary_file(repo, tmp_path, monkeypatch):
    """Each write ends in a sync, so what is on disk then is what a kill would leave."""

    def present():
        return {path for path in repo.root.rglob("*") if path.is_file()}

    seen = set()
    repo.connect("claude-code", dry_run=True)
    monkeypatch.setattr("norn_tui.core.files._sync", lambda _: seen.update(present()))
    repo.connect("claude-code", hooks=True)
    assert seen == present()


def test_short_lists_are_on_one_line_as_prettier_has_them(repo):
    repo.connect("claude-code")
    assert '"args": ["serve"],\n' in (repo.root / ".mcp.json").read_text()


@pytest.mark.parametrize("command", [["prettier", "--check"], ["detect-secrets-hook"]], ids=lambda c: c[0])
def test_what_is_written_passes_other_tools_with_their_defaults(repo, command):
    if not (program := shutil.which(command[0])):
        pytest.skip(f"needs {command[0]}")
    repo.write("AGENTS.md", "# Rules\n\n- Use uv.\n")
    repo.write(".claude/settings.local.json", '{\n  "permissions": {\n    "allow": ["Bash(ls)"]\n  }\n}\n')
    written = {step.path for setup in repo.connect(*CLIENTS, refresh_documents=True) for step in setup.steps}
    files = [path for path in written if path.is_relative_to(repo.root)]
    ignoring = ["--ignore-unknown"] if command[0] == "prettier" else []
    done = subprocess.run([program, *command[1:], *ignoring, *files], cwd=repo.root, capture_output=True)
    assert done.returncode == 0, done
