"""What the merge driver asks of git."""

from pathlib import Path

from norn_tui.git.layout import Repository
from norn_tui.git.runner import run

LAST_MERGE = "norn-last-merge"  # In git's folder: the name of the driver's last result.


def object_name(repository: Repository, file: Path) -> str:
    """Return the name under which git will store a file's bytes."""
    return run(repository.root, "hash-object", "--no-filters", "--", str(file)).decode().strip()


def read_object(repository: Repository, name: str) -> bytes:
    """Return a stored file's bytes, or none if git does not have them."""
    return run(repository.root, "cat-file", "blob", name, check=False)


def keep_both_sides(base: Path, ours: Path, theirs: Path) -> None:
    """Merge as text into `ours`, with both sides' lines in place of a conflict."""
    run(Path.cwd(), "merge-file", "--union", "--", str(ours), str(base), str(theirs))
