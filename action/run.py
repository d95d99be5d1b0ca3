"""Norn's step in CI: `python3 run.py BASE`, in a checkout.

It runs the Norn beside it, with the few packages of requirements.txt in a temporary folder. Nothing is
imported from the checkout, which is a stranger's in a pull request.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

HERE = Path(__file__).resolve().parent
IS_GITHUB = os.environ.get("GITHUB_ACTIONS") == "true"
DEPTHS = (50, 2**31 - 1)  # To git, the second means all.
MOST_ANNOTATIONS = 50  # GitHub keeps no more for a job, and may show only the first ten.
LONGEST_MESSAGE = 1000
# What GitHub, Azure Pipelines and TeamCity would take for a command in a log.
LOG_COMMAND = re.compile(r"(?m)^\s*:(?=:)|##(?=\w*\[)")


def main(base: str, temporary: Path) -> int:
    packages = temporary / "packages"
    pip = [sys.executable, "-P", "-m", "pip", "install", "-q", "--no-deps", "--no-compile", "--target"]
    if status := subprocess.call([*pip, packages, "--only-binary=:all:", "-r", HERE / "requirements.txt"]):
        return status
    os.environ["PYTHONPATH"] = os.pathsep.join(map(str, (HERE.parent, packages)))
    os.environ |= {"NORN_HOME": str(temporary), "NORN_ENGINE": "off"}
    os.chdir(git("rev-parse", "--show-toplevel").stdout.strip() or ".")

    checked = norn("check")
    log(checked.stdout)
    if checked.returncode and IS_GITHUB:
        annotate("error", checked.stdout + checked.stderr, title="norn check")
        add_to_summary("**`norn check` failed.** The annotation says why.")
    if checked.returncode and "holds a secret" in checked.stdout:
        return 1  # The reports would copy it into a log, which outlasts the commit.
    return 0 if report(fork_point(base.removeprefix("origin/"))) and not checked.returncode else 1


def report(since: str) -> bool:
    """Say what changed since a commit, and return whether that worked. No finding is a failure."""
    changes = norn("diff", f"{since}..HEAD", "--format", "markdown" if IS_GITHUB else "text")
    found = json.loads(norn("verify", "--since", since, "--json").stdout or "{}")
    text = changes.stdout
    if found.get("files"):
        text += "\n" + norn("verify", "--since", since, *(["--markdown"] if IS_GITHUB else [])).stdout
    log(text)
    if IS_GITHUB:
        add_to_summary(text)
        for message, place in list(warnings(found))[:MOST_ANNOTATIONS]:
            annotate("warning", message, **place)
    return not changes.returncode and "files" in found


def add_to_summary(text: str) -> None:
    with Path(os.environ["GITHUB_STEP_SUMMARY"]).open("a", encoding="utf-8") as summary:
        print(text, end="\n\n", file=summary)


def norn(*arguments: str) -> "subprocess.CompletedProcess[str]":
    command = [sys.executable, "-P", "-S", "-m", "norn_tui", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    log(done.stderr)
    return done


def git(*arguments: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["git", *arguments], capture_output=True, encoding="utf-8", errors="replace")


def fork_point(base: str) -> str:
    """Return the commit at which HEAD left `base`. CI's clones lack that branch, or have an old one."""
    remote = f"refs/remotes/origin/{base}"
    is_shallow = git("rev-parse", "--is-shallow-repository").stdout.strip() == "true"
    for limit in [[f"--depth={depth}"] for depth in DEPTHS] if is_shallow else [[]]:
        fetch = ("fetch", "-q", "--no-tags", "--no-recurse-submodules", *limit, "origin")
        errors = git(*fetch, f"+{base}:{remote}").stderr
        if is_shallow:  # By itself, as origin lacks a merge that CI has made.
            errors += git(*fetch, git("rev-parse", "HEAD").stdout.strip()).stderr
        for name in (remote, base):
            if commit := git("merge-base", "--", "HEAD", name).stdout.strip():
                return commit
    log(f"{errors}HEAD has no commit in common with {base!r} here. Check its name, or fetch all history.")
    sys.exit(1)


def warnings(found: dict[str, Any]) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each warning with its place. Every memory's first place comes before any second one."""
    titles = {"rules": "Check the team's rule {}", "memories": "This change may make the note {} untrue"}
    places = [
        (number, title.format(memory["id"][:8]), memory["content"], path, line)
        for key, title in titles.items()
        for memory in found.get(key, ())
        for number, (path, line) in enumerate(sorted({(hit["path"], hit["line"]) for hit in memory["at"]}))
    ]
    for _, title, text, path, line in sorted(places, key=lambda each: each[0]):
        yield text, {"file": path, "line": str(line or 1), "title": title}


def annotate(level: str, message: str, **properties: str) -> None:
    listed = ",".join(f"{name}={escaped(value, ':,')}" for name, value in properties.items())
    cut = message if len(message) <= LONGEST_MESSAGE else f"{message[:LONGEST_MESSAGE]}…"
    print(f"::{level} {listed}::{escaped(cut.strip())}")


def escaped(text: str, also: str = "") -> str:
    """Return a text as a workflow command takes it. GitHub has no escapes for other control characters."""
    text = re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", text)
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]", "\ufffd", text)


def log(text: str) -> None:
    if text:
        print(LOG_COMMAND.sub(r"\g<0> ", text.rstrip()))


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.version_info < (3, 11):
        sys.exit("With Python 3.11 or newer, run: run.py BASE, where BASE is the branch to compare with.")
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)  # type: ignore[union-attr]
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        sys.exit(main(sys.argv[1], Path(folder)))
