import shutil
import time
from datetime import datetime
from pathlib import Path

import pytest
from support import Repo


@pytest.fixture
def released(request, tmp_path, home, monkeypatch):
    """A clone with the stores in the test module's folder `HERE`, a day after they were written."""
    key, data, here = (
        "00000000-0000-4000-8000-000000000000",
        home / "norn" / "data",
        Path(request.module.HERE),
    )
    behind = time.time() - datetime.fromisoformat("2027-01-05T19:00Z").timestamp()
    monkeypatch.setattr(time, "time", lambda: time.time_ns() / 1e9 - behind)  # Or the trash would run out.
    root = tmp_path / "repo"
    for file in here.iterdir():
        owner, _, name = file.name.rpartition("-")
        in_clone = root / ".norn" if name.lower().startswith("memory.") else root
        folder = {"project": data / "projects" / key, "global": data / "global", "": in_clone}[owner]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / name)
    repo = Repo(root)
    repo.git("init", "-q")
    repo.write(".git/norn/715102aa", key)
    repo.commit()
    return repo
