"""Real repositories and the real command, for tests."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from norn_tui import Norn
from norn_tui.features.admin.connect import connect, disconnect
from norn_tui.features.admin.doctor import examine
from norn_tui.features.importing.importing import import_files

NORN = [sys.executable, "-m", "norn_tui"]
DATA = Path(__file__).parent.parent / "benchmarks" / "data"


def run(*arguments, cwd=None, stdin="", status=0, **options):
    """Run `norn` as a process. With `status=None`, any exit status will do."""
    command = [*NORN, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


def run_at_a_terminal(*arguments, cwd, typed="", env=None):
    """Run `norn` on a pseudo-terminal, and give what it showed."""
    pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminals.")

    ours, theirs = pty.openpty()
    command = [*NORN, *arguments]
    with subprocess.Popen(command, cwd=cwd, env=env, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        with suppress(OSError):  # Linux signals the end of the output as an error.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def jsonl(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").splitlines()]


class Repo:
    """A working tree. `norn` is the library on it; `cli` and `json` run the command there."""

    def __init__(self, root):
        self.root = Path(root)
        self.file = self.root / ".norn" / "memory.json"
        self.norn = Norn(self.root)

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True, exist_ok=True)
        repo = cls(root)
        repo.git("init", "-q")
        repo.norn.init()
        repo.commit("Set up Norn")
        return repo

    def clone(self, target, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), target)
        clone = Repo(target)
        clone.norn.init()
        return clone

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.root, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "-qm", message, "--allow-empty")

    def share(self, message="Share memories"):
        self.norn.export()
        self.commit(message)

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, "utf-8")

    def remember(self, text, **options):
        return self.norn.remember(text, **options).memory.id

    def import_files(self, paths, **options):
        return self.norn.run(import_files, [paths] if isinstance(paths, Path) else list(paths), **options)

    def connect(self, *clients, **options):
        return connect(self.norn.session(), clients, **options)

    def disconnect(self, *clients, **options):
        return disconnect(self.norn.session(), clients, **options)

    def doctor(self):
        return examine(self.norn.session)

    def texts(self):
        return sorted(memory.content for memory in self.norn.list())

    def records(self):
        return json.loads(self.file.read_bytes())["memories"]

    def write_records(self, records):
        self.file.write_text(json.dumps({"version": 1, "memories": records}, indent=2), "utf-8")

    def cli(self, *arguments, **options):
        return run(*arguments, cwd=self.root, **options)

    def json(self, *arguments, **options):
        return json.loads(self.cli("--json", *arguments, **options).stdout)
