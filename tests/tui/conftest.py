import pytest

from norn_tui.tui import backend, watcher


@pytest.fixture(autouse=True)
def prompt(monkeypatch):
    """The app neither pauses nor polls, so that a test can tell when it is done. `User.notice` polls."""
    monkeypatch.setattr(backend, "PAUSE", 0)
    monkeypatch.setattr(watcher, "POLL_SECONDS", 3600)
    for name in ("NO_COLOR", "VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def notes(repo):
    """Three shared memories. The list shows them last first."""
    repo.remember("Deploy to production from main.", kind="decision", tags="deploy")
    repo.remember("Refunds wait until the balance covers them.", kind="discovery", tags="money")
    repo.remember("Seed the database with make seed.", kind="procedure", tags="deploy,db")
    repo.share()
    return repo
