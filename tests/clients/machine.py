"""A user's machine in a folder: an empty home, a project with memories, and an empty environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

from stand_in import StandIn

SOURCE = Path(__file__).parents[2]
CLIENTS = Path(os.environ.get("NORN_CLIENTS", ""), "node_modules")
NORN = Path(sys.executable).parent / "norn"
PROMPT = "How do we deploy the zebracorn service to production?"
# Each has a word to look for in the model's requests. The briefing has room for the titles only.
MEMORIES = [
    {"title": "Money", "content": "Money is whole cents, never floats (PINNED).", "pinned": True},
    {"title": "Locks", "content": "Refunds lock the payment row (LINKED).", "links": ["src/refunds.py"]},
    {"title": "Deploying", "content": "We deploy to production from the main branch only (PROMPTED)."},
    {"title": "Ledger", "content": "The error 'ledger database is locked' means a second worker (FAILED)."},
    {"title": "Plants", "content": "The office has plants. " * 500},
]
FAILING = "sh migrate.sh"


class Machine:
    def __init__(self, folder, engine="off"):
        self.home, self.project, self.bin = (folder / name for name in ("home", "shop", "bin"))
        for made in (self.home, self.project / "src", self.bin, folder / "tmp"):
            made.mkdir(parents=True)
        (self.bin / "norn").symlink_to(NORN)
        self.model = StandIn()
        self.env = {
            "HOME": str(self.home),
            "NORN_HOME": str(self.home / "norn"),
            "NORN_MODELS": os.environ["NORN_MODELS"],
            "NORN_ENGINE": engine,
            "PATH": f"{self.bin}:{CLIENTS}/.bin:/usr/bin:/bin",
            "TMPDIR": str(folder / "tmp"),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
        }
        self._fill_project()

    def run(self, *command, folder=None, check=True, stdin=""):
        """Run a program, and return all that it printed."""
        folder = folder or self.project
        done = subprocess.run(
            [*map(str, command)],
            cwd=folder,
            env=self.env | {"PWD": str(folder)},
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=240,
        )
        assert not (check and done.returncode), done.stdout
        return done.stdout

    def norn(self, *arguments, **options):
        return self.run(NORN, *arguments, **options)

    def memory(self, word, **options):
        """Return the memory that holds this word, or None."""
        listed = json.loads(self.norn("list", "--json", **options))
        return next((memory for memory in listed if word in memory["content"]), None)

    def commit(self):
        self.run("sh", "-c", "git add -A && git commit -qm Work --allow-empty")

    def put_json(self, path, more):
        """Add top-level keys to a JSON file under the home."""
        (file := self.home / path).parent.mkdir(parents=True, exist_ok=True)
        lines = file.read_text().splitlines() if file.exists() else ["{}"]
        old = json.loads("".join(line for line in lines if not line.startswith("//")))
        file.write_text(json.dumps(old | more))

    def close(self):
        if self.env["NORN_ENGINE"] != "off":
            self.norn("engine", "stop")
        self.model.close()

    def _fill_project(self):
        (self.home / ".gitconfig").write_text("[user]\nname = Pat\nemail = pat@example.com\n")
        (self.project / "src" / "refunds.py").write_text("def refund(payment):\n    return -payment\n")
        (self.project / "migrate.sh").write_text("echo 'Error: ledger database is locked' >&2; exit 1\n")
        self.run("git", "init", "-qb", "main")
        self.norn("init")
        (self.project / ".norn/memory.json").write_text(json.dumps({"version": 1, "memories": MEMORIES}))
        self.norn("import")
        self.commit()
