""".norn/.gitattributes names the merge driver, and keeps out Git LFS, whose pointers cannot be merged."""

from pathlib import Path

from norn_tui.core import files, paths
from norn_tui.core.git import setup
from norn_tui.core.git.layout import Repository

NAME = ".gitattributes"
_OUT_OF_LFS = "* !filter !diff"
_COPIES = "followed/*.jsonl"


def filters_of(folder: Path, repository: Repository | None) -> set[str]:
    shared = [folder / "memory.json", folder / "MEMORY.md", *folder.glob(_COPIES)] if repository else []
    return {setup.attribute(each, "filter") for each in shared} - {""}


def missing_attributes(folder: Path, repository: Repository | None) -> list[str]:
    present, filters = _text(folder), filters_of(folder, repository)
    named = {line.split()[0].lstrip("/") for line in present.splitlines() if "merge=" in line}
    wanted = files.read_text(paths.template_dir() / "gitattributes").splitlines()
    wanted += [f"{_COPIES} merge=union text eol=lf"] if any(folder.glob(_COPIES)) else []
    missing = [line for line in wanted if line.split()[0] not in named]
    # Any other filter stays, as it may encrypt the files.
    if filters <= {"lfs"} and (filters or not present) and _OUT_OF_LFS not in present:
        missing.append(_OUT_OF_LFS)
    return missing


def write_attributes(folder: Path, repository: Repository | None) -> list[str]:
    """Add the missing lines, and return what was done in words."""
    if not (missing := missing_attributes(folder, repository)):
        return []
    present = _text(folder)
    files.replace(folder / NAME, "\n".join([present.rstrip(), *missing, ""]).lstrip().encode())
    if present and _OUT_OF_LFS in missing:
        return ["Took .norn/ out of Git LFS. Run `git add --renormalize .norn` and commit."]
    return ["Wrote .norn/.gitattributes, which names the merge driver."]


def _text(folder: Path) -> str:
    file = folder / NAME
    return files.read_text(file) if file.is_file() and not file.is_symlink() else ""
