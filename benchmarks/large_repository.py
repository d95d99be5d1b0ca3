"""Links, `status` and `verify` in a large, made-up repository, each with empty caches.

    python -m benchmarks.large_repository [--files 50000] [--commits 50000] [--notes 5000] [--functions 3]

Each note is linked to a function. Since then, one in ten has changed, and one in a hundred has moved or gone.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import git, throwaway_home
from norn_tui import Norn
from norn_tui.core import paths
from norn_tui.core.code.versions import FileVersion

CHANGED_FILES, RULES = 2000, 100


def path_of(number: int) -> str:
    return f"src/p{number // 2500}/q{number // 50 % 50}/m{number}.py"


def source(number: int, functions: int, version: int = 0) -> str:
    body = f"(rows):\n    total = save_all(rows) + {version}\n    return round(total, 2)\n"
    defined = (f"def step_{number}_{each}{body}" for each in range(functions))
    return "\n\n".join(["from src.shared import save_all\n", *defined])


def commits(options: argparse.Namespace) -> Iterator[dict[str, str | None]]:
    """Yield what each commit writes. None deletes a file."""
    count, notes, functions = options.files, options.notes, options.functions
    first = {path_of(number): source(number, functions) for number in range(count)}
    yield {"src/shared.py": "def save_all(rows):\n    return len(rows)\n", **first}
    for version in range(options.commits - notes // 10):
        number = notes + version * 7919 % (count - notes)
        yield {path_of(number): source(number, functions, version)}
    for number in range(0, notes, 10):
        if number % 200 == 0:
            yield {path_of(number): None, f"src/moved/m{number}.py": source(number, functions)}
        else:
            yield {path_of(number): source(number, functions, 1) if number % 100 else ""}


def build(root: Path, options: argparse.Namespace) -> None:
    git(root.parent, "init", "-q", "-b", "main", root)
    stream = []
    for number, files in enumerate(commits(options)):
        stream.append(f"commit refs/heads/main\ncommitter A <a@example.com> {1_600_000_000 + number} +0000\n")
        stream.append("data 4\nWork\n")
        for path, text in files.items():
            stream.append(
                f"D {path}\n" if text is None else f"M 644 inline {path}\ndata {len(text)}\n{text}\n"
            )
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input="".join(stream).encode(), check=True)
    git(root, "reset", "-q", "--hard")
    Norn(root).init()
    records = []
    for number in range(options.notes):
        path, symbol = path_of(number), f"step_{number}_0"
        version = FileVersion(path, source(number, options.functions))
        hashes = {"fingerprint": version.fingerprint(symbol), "watched": next(version.marks(symbol))}
        link = {"path": path, "symbol": symbol, **hashes}
        records.append({"id": str(uuid.uuid4()), "content": f"{symbol} rounds its total.", "links": [link]})
    (root / ".norn/memory.json").write_text(json.dumps({"version": 1, "memories": records}, indent=2))
    git(root, "add", ".norn")
    git(root, "commit", "-qm", "Add notes")


def measure(root: Path, label: str, *arguments: str, is_first: bool = True) -> None:
    if is_first:
        shutil.rmtree(paths.cache_dir(), ignore_errors=True)
    start, before = time.perf_counter(), os.times()
    subprocess.run([sys.executable, "-m", "norn_tui", *arguments], cwd=root, check=True, capture_output=True)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"{label}: {time.perf_counter() - start:.1f} s, {cpu:.1f} s of CPU", flush=True)


def report(root: Path, options: argparse.Namespace) -> None:
    last = options.files - 1
    measure(root, "first status", "status")
    measure(root, "next status", "status", is_first=False)
    measure(root, "first link to a symbol", "remember", f"step_{last}_0() is slow.")
    measure(root, "next link", "remember", f"step_{last - 1}_0() is quick.", is_first=False)
    rules = (f"## Rule {each}\n\nCall `step_{last - each}_1` before `save_all()`.\n" for each in range(RULES))
    (root / "AGENTS.md").write_text("\n".join(rules))
    measure(root, f"first import of {RULES} rules", "import", "AGENTS.md")
    for number in range(1, min(CHANGED_FILES, last) + 1):
        if (file := root / path_of(number)).exists():
            file.write_text(source(number, options.functions, 2))
    measure(root, f"first verify of {CHANGED_FILES} files", "verify")


def main() -> None:
    parser = argparse.ArgumentParser()
    for name, default in {"files": 50_000, "commits": 50_000, "notes": 5000, "functions": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with throwaway_home() as scratch:
        os.environ["NORN_ENGINE"] = "off"
        build(scratch / "repo", options)
        report(scratch / "repo", options)


if __name__ == "__main__":
    main()
