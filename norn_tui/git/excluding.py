"""Keeping a user's own file out of commits, without a change to anything that is committed."""

import os
import re
from pathlib import Path

from norn_tui import files
from norn_tui.git.layout import Repository
from norn_tui.git.runner import run

_TITLE = "# Added by `norn connect`"


def is_tracked(repository: Repository, path: Path) -> bool:
    return bool(run(repository.root, "ls-files", "--", str(path), check=False))


def exclude_while_present(repository: Repository, path: Path) -> None:
    """Have this clone ignore a file; or, once the file is gone, take that line back."""
    excludes = repository.common_dir / "info" / "exclude"
    pattern = re.sub(r"[][*?\\]", r"\\\g<0>", path.relative_to(repository.root).as_posix())
    lines = os.fsencode(f"\n{_TITLE}\n/{pattern}\n")
    old = excludes.read_bytes() if excludes.is_file() else b""
    if path.exists() != (lines in old):
        files.rewrite(excludes, old + lines if path.exists() else old.replace(lines, b""))
