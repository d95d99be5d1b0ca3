"""What differs between Linux, macOS and Windows: open files, processes, sockets, paths and shells.

These need neither git nor the model, so they also run under Wine.
"""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import quote

import psutil
import pytest
from support import NORN, Repo

from norn_tui.agents.roots import folder_at
from norn_tui.core import paths
from norn_tui.core.clients.hook_entries import HookEntries
from norn_tui.core.clients.table import CLIENTS
from norn_tui.core.engine.client import engine_status, stop_engine

IS_WINE = os.name == "nt" and hasattr(ctypes.windll.ntdll, "wine_get_version")  # Some programs are stubs.
NOTE = "Les factures sont numérotées par année, 年ごと."
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "zed", "version": "1"}}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUTF8", raising=False)  # Norn must not need it.
    (root := tmp_path / "my shop é").mkdir()
    made = Repo(root)
    made.cli("init")
    return made


@contextmanager
def server(project):
    """Start `norn serve`, and give a function that calls a tool."""
    with subprocess.Popen(
        [*NORN, "serve"], cwd=project.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:

        def ask(method, parameters):
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
            process.stdin.write(json.dumps(message).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())["result"]

        ask("initialize", HELLO)
        yield lambda tool, **given: ask("tools/call", {"name": tool, "arguments": given})["content"][0][
            "text"
        ]


def test_the_main_job_on_the_command_line_and_through_a_hook(project):
    project.write("src/pay.py", "LIMIT = 1\n")
    project.cli("remember", NOTE, "--link", os.path.join("src", "pay.py"))  # noqa: PTH118
    assert NOTE in project.cli("recall", "factures").stdout
    project.cli("export")
    assert b"\r" not in project.file.read_bytes() and project.records()[0]["links"][0]["path"] == "src/pay.py"
    for _ in range(2):
        read = {"tool_name": "Read", "tool_input": {"file_path": str(project.root / "src" / "pay.py")}}
        reply = project.cli("hook", stdin=json.dumps({"hook_event_name": "PostToolUse"} | read)).stdout
        assert NOTE in json.loads(reply)["hookSpecificOutput"]["additionalContext"]
    project.cli("forget", "--purge", project.records()[0]["id"])
    assert project.texts() == []


def test_writers_in_several_processes_lose_nothing(project):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: project.cli("remember", f"The {name} team owns one service."), "abcd"))
    assert len(project.texts()) == 4


def test_an_export_outlasts_a_reader_of_the_file(project):
    project.remember(NOTE)
    with project.file.open("rb") as reader:
        threading.Timer(0.5, reader.close).start()
        project.norn.export()
    assert [record["content"] for record in project.records()] == [NOTE]


def test_caches_can_be_damaged_or_deleted_under_a_running_server(project):
    with server(project) as call:
        assert "Created" in call("remember", content=NOTE)
        for view in paths.cache_dir().glob("views/*/*/view.db*"):
            with view.open("r+b") as file:
                file.write(b"damaged" * 20)
        assert NOTE in project.cli("recall", "factures").stdout
        shutil.rmtree(paths.cache_dir())
        assert NOTE in call("recall", query="factures")


def test_the_engine_starts_again_after_it_was_killed(project, monkeypatch):
    def started():
        deadline = time.monotonic() + 60
        while not (status := engine_status())["running"]:
            assert time.monotonic() < deadline
            project.cli("hook", stdin='{"hook_event_name": "UserPromptSubmit", "prompt": "les factures"}')
        return status["pid"]

    project.remember(NOTE)
    monkeypatch.delenv("NORN_ENGINE")
    try:
        (first := psutil.Process(started())).kill()
        while engine_status()["running"]:
            time.sleep(0.05)
        assert engine_status()["phase"] == "stopped" and started() != first.pid
    finally:
        assert stop_engine()


def test_a_root_is_understood_in_each_clients_spelling(project):
    path = project.root.as_posix()
    encoded = quote(path if path.startswith("/") else f"/{path[0].lower()}{path[1:]}")  # As VS Code: /c%3A/…
    for root in (
        project.root.as_uri(),
        str(project.root),
        path,
        f"file://{encoded}",
        f"vscode-remote://ssh{encoded}",
    ):
        assert folder_at(root) == project.root.resolve(), root
    assert [folder_at(root) for root in ("", "untitled:1", "file:///nowhere", "file://[", "\0")] == [None] * 5


@pytest.mark.parametrize("client", ["claude-code", "codex", "copilot", "gemini"])
def test_a_users_hook_is_quoted_for_the_shell_that_runs_it(tmp_path, client):
    (folder := tmp_path / "Pat O'Neil").mkdir()
    if os.name == "nt":
        (program := folder / "norn.cmd").write_text("@echo ran %1")
    else:
        (program := folder / "norn").write_text('#!/bin/sh\necho "ran $1"')
        program.chmod(0o700)
    entry = HookEntries(CLIENTS[client], [program.as_posix()]).by_event()["SessionStart"]
    command = entry.get("hooks", [entry])[0]["command"]
    shell = CLIENTS[client].hooks.windows_shell if sys.platform == "win32" else "sh"
    if not shutil.which(shell) or (shell == "powershell" and IS_WINE):
        pytest.skip(f"needs {shell}")
    line = {
        "cmd": f'cmd /C "{command}"',
        "powershell": [shell, "-Command", command],
        "sh": [shell, "-c", command],
    }
    assert subprocess.run(line[shell], input="", capture_output=True, text=True).stdout.strip() == "ran hook"


@pytest.mark.skipif(os.name != "nt" or IS_WINE, reason="needs cmd.exe and where.exe")
def test_codexs_committed_hook_is_silent_without_norn_on_windows(tmp_path, monkeypatch):
    def run():
        done = subprocess.run(
            f'cmd /C "{handler["commandWindows"]}"', input="", capture_output=True, text=True
        )
        return done.returncode, done.stdout.strip(), done.stderr

    (handler,) = HookEntries(CLIENTS["codex"], ["norn"]).by_event()["Stop"]["hooks"]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path), os.path.dirname(shutil.which("cmd"))]))  # noqa: PTH120
    assert run() == (0, "", "")
    (tmp_path / "norn.cmd").write_text("@echo ran %1")
    assert run() == (0, "ran hook", "")
