"""The `engine` fixture: one real engine for each test worker, with an empty home for each test."""

import shutil

import pytest

from norn_tui.core.engine.client import stop_engine


@pytest.fixture(scope="session")
def engine_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("norn")
    yield folder
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NORN_HOME", str(folder))
        stop_engine()


@pytest.fixture
def engine(home, engine_home, monkeypatch):
    """Turns the engine on and gives NORN_HOME. Ask for it before any fixture that writes there."""
    kept = engine_home / "cache"
    for path in [*engine_home.iterdir(), *kept.glob("*")]:
        if path not in (kept, kept / "engine"):
            # The engine may still be writing the last test's table.
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
    monkeypatch.setenv("NORN_HOME", str(engine_home))
    monkeypatch.delenv("NORN_ENGINE")
    return engine_home
