"""Private data at rest."""

import os

import pytest
from support import Repo, run

KEYRING = """
import pathlib
from keyring.backend import KeyringBackend

class InAFile(KeyringBackend):
    priority = 1
    file = pathlib.Path(__file__).with_name("kept")
    def get_password(self, service, name): return self.file.read_text() if self.file.exists() else None
    def set_password(self, service, name, password): self.file.write_text(password)
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Used through the command alone, since converting needs the files to itself."""
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    (tmp_path / "project").mkdir()
    project = Repo(tmp_path / "project")
    project.cli("init")
    for scope in ([], ["--private"], ["--global"]):
        project.cli("remember", f"The quokka sleeps {scope}", *scope)
    project.cli("recall", "quokka")
    return project


def readable(home):
    return [path for path in home.rglob("*") if path.is_file() and b"quokka" in path.read_bytes()]


def test_nothing_private_stays_readable_and_it_can_be_undone(project, home, monkeypatch):
    before = project.json("list")
    assert readable(home)
    monkeypatch.setenv("NORN_KEY", "correct horse")
    project.cli("encrypt")
    assert project.json("list") == before
    project.cli("remember", "Another quokka", "--private")
    assert len(project.json("recall", "quokka")["results"]) == 4
    project.cli("export")
    assert readable(home) == [] and "quokka" in project.file.read_text()
    project.cli("encrypt", "--off")
    monkeypatch.delenv("NORN_KEY")
    assert len(project.json("list")) == 4


def test_no_vector_of_private_text_is_written(project, home, monkeypatch):
    monkeypatch.setenv("NORN_KEY", "key")
    project.cli("encrypt")
    monkeypatch.delenv("NORN_ENGINE")
    try:
        for _ in range(2):  # With no vector on disk, a new engine has to embed everything again.
            assert project.json("import")["embedded"] == 3
            assert project.json("recall", "a marsupial rests")["mode"] == "hybrid"
            project.cli("engine", "stop")
    finally:
        project.cli("engine", "stop")
    assert readable(home) == []


def test_an_encrypted_cache_heals_too(project, home, monkeypatch):
    monkeypatch.setenv("NORN_KEY", "key")
    project.cli("encrypt")
    project.cli("recall", "quokka")
    for path in (home / "norn" / "cache").rglob("*.db"):
        path.write_bytes(path.read_bytes()[:4096] + b"x" * 8192)
    assert len(project.json("recall", "quokka")["results"]) == 3


def test_a_wrong_or_missing_key_is_a_clear_error_and_harms_nothing(project):
    assert "NORN_KEY" in project.cli("encrypt", status=1).stderr
    right, wrong = (os.environ | {"NORN_KEY": key} for key in ("right", "wrong"))
    project.cli("encrypt", env=right)
    for command in (["list"], ["remember", "More"], ["encrypt", "--off"]):
        assert "key is wrong" in project.cli(*command, status=1, env=wrong).stderr
    assert "NORN_KEY" in project.cli("list", status=1).stderr
    assert len(project.json("list", env=right)) == 3


def test_the_key_can_live_in_the_keyring(project, home, tmp_path, monkeypatch):
    (tmp_path / "test_keyring.py").write_text(KEYRING)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "test_keyring.InAFile")
    run("encrypt")
    assert len(project.json("list")) == 3 and readable(home) == []


def test_a_journal_that_another_process_has_open_is_not_converted(project):
    assert len(project.norn.list()) == 3
    keyed = os.environ | {"NORN_KEY": "key"}
    assert "Another process" in project.cli("encrypt", status=1, env=keyed).stderr
    assert len(project.json("list", env=keyed)) == 3
