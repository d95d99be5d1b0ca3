"""What the merge driver needs of git's folder, and of git."""

import time
from pathlib import Path

from norn_tui.git.layout import Repository
from norn_tui.git.runner import run

_LAST_RESULT = "norn-last-merge"
_SAME_MERGE_SECONDS = 60


def leave_result(repository: Repository, data: bytes) -> None:
    """Keep a file's merged bytes for the driver's next call in this merge."""
    (repository.git_dir / _LAST_RESULT).write_bytes(data)


def take_result(repository: Repository) -> bytes:
    """Return what the driver has just left, if anything, and remove it."""
    file = repository.git_dir / _LAST_RESULT
    is_fresh = file.exists() and time.time() - file.stat().st_mtime < _SAME_MERGE_SECONDS
    data = file.read_bytes() if is_fresh else b""
    file.unlink(missing_ok=True)
    return data


def remove_results(repository: Repository) -> None:
    """Remove what the driver has left in any worktree."""
    for pattern in (_LAST_RESULT, f"worktrees/*/{_LAST_RESULT}"):
        for file in repository.common_dir.glob(pattern):
            file.unlink()


def keep_both_sides(base: Path, ours: Path, theirs: Path) -> None:
    """Merge as text into `ours`, with both sides' lines in place of a conflict."""
    run(Path.cwd(), "merge-file", "--union", "--", str(ours), str(base), str(theirs))
