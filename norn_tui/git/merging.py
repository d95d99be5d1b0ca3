"""What the merge driver needs of git's folder, and of git."""

import os
import time
from pathlib import Path

from norn_tui.git.layout import Repository
from norn_tui.git.runner import run

_MERGING = "NORN_MERGING"
# Git gives a driver nameless copies, so its command starts with this: which git is merging which path.
NAMING_THE_MERGE = f"{_MERGING}=$PPID:%P "
_LAST_RESULT = "norn-last-merge"
_SAME_MERGE_SECONDS = 60  # A process id comes round again, and sh on Windows does not know git's.


def leave_result(repository: Repository, data: bytes) -> None:
    """Keep a file's merged bytes for the driver's next call in this merge and this folder."""
    if label := _label():
        (repository.git_dir / _LAST_RESULT).write_bytes(label + data)


def take_result(repository: Repository) -> bytes:
    """Return what the driver has just left for this merge and this folder, if anything. Nothing stays."""
    file, label = repository.git_dir / _LAST_RESULT, _label()
    is_fresh = file.exists() and time.time() - file.stat().st_mtime < _SAME_MERGE_SECONDS
    data = file.read_bytes() if is_fresh else b""
    file.unlink(missing_ok=True)
    return data.removeprefix(label) if label and data.startswith(label) else b""


def remove_results(repository: Repository) -> None:
    """Remove what the driver has left in any worktree."""
    for pattern in (_LAST_RESULT, f"worktrees/*/{_LAST_RESULT}"):
        for file in repository.common_dir.glob(pattern):
            file.unlink()


def keep_both_sides(base: Path, ours: Path, theirs: Path) -> None:
    """Merge as text into `ours`, with both sides' lines in place of a conflict."""
    run(Path.cwd(), "merge-file", "--union", "--", str(ours), str(base), str(theirs))


def _label() -> bytes:
    """Return what all files of one folder share in one merge; empty if the driver's command does not say."""
    folder = os.environ.get(_MERGING, "").rpartition("/")[0]
    return os.fsencode(f"{folder}\0") if folder else b""
