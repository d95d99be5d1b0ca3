"""Every test runs with a throw-away HOME and NORN_HOME. Only the downloaded model is kept between runs."""

import os
import sys
from pathlib import Path

import pytest
from engine_fixture import engine, engine_home  # noqa: F401
from support import Repo

from norn_tui.core.clients.shell import MARKS
from norn_tui.core.config import CLOUD_MARKS

ROOT = Path(__file__).parent.parent
MODELS = os.environ.get("NORN_MODELS") or str(ROOT / ".pytest_cache" / "models")
collect_ignore = ["clients"]  # They start real coding clients, so only tests/clients/run runs them.


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home, with the engine off: a test that needs meaning turns it on."""
    folder = tmp_path / "home"
    folder.mkdir()
    (folder / ".gitconfig").write_text(
        "[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
    )
    for name in list(os.environ):
        if name.startswith(("NORN_", "XDG_", "CLAUDE", "CODEX_", "GIT_")) and name != "GIT_SSL_CAINFO":
            monkeypatch.delenv(name)
    for name in (*MARKS, *CLOUD_MARKS):  # An agent may be running the tests.
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("NORN_HOME", str(folder / "norn"))
    monkeypatch.setenv("NORN_MODELS", MODELS)
    monkeypatch.setenv("NORN_ENGINE", "off")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def repo(tmp_path):
    """A git repository with an empty, committed team memory."""
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def anyio_backend():
    return "asyncio"
