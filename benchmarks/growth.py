"""How Norn copes with a long history, many branches and long memories.

python -m benchmarks.growth
"""

import json
import os
import subprocess
import sys

from benchmarks.common import NORN, git, norn, project, seconds, texts, throwaway_home
from norn_tui.core.model import memory_file
from norn_tui.core.model.record import new_id, normalize

MEMORIES, COMMITS, BRANCHES = 3000, 2000, 500


def teammates_commits(root, count, *, branch_each):
    """Make commits that each add a memory: in a row on origin/b0, or each on a branch of its own."""
    document = memory_file.parse((root / ".norn" / "memory.json").read_bytes(), "memory.json")
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=root, text=True).strip()
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=root, stdin=subprocess.PIPE) as process:
        for number, text in enumerate(texts(count, seed=1)):
            record = normalize({"id": new_id(), "content": text})
            document.records[record["id"]] = record
            data = document.to_bytes()
            if branch_each:
                del document.records[record["id"]]
            start = f"from {head}\n" if branch_each or not number else ""
            about = f"committer B <b@example.com> {1_900_000_000 + number} +0000\ndata 1\nm\n{start}"
            ref = f"refs/remotes/origin/b{number if branch_each else 0}"
            header = f"commit {ref}\n{about}M 100644 inline .norn/memory.json\ndata {len(data)}\n"
            process.stdin.write(header.encode() + data + b"\n")


def after_a_pull(folder):
    root = project(folder / "pull", texts(MEMORIES))
    norn(root, "import")
    norn(root, "remember", "Exported, and then stashed.")
    norn(root, "export")
    git(root, "stash")
    teammates_commits(root, COMMITS, branch_each=False)
    git(root, "gc", "-q")  # As a server would send them.
    git(root, "merge", "--ff-only", "origin/b0")
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(root)})
    yield (
        f"First hook after a pull of {COMMITS:,} commits",
        f"{seconds(norn, root, 'hook', stdin=event):.2f} s",
    )
    yield "`norn log` then", f"{seconds(norn, root, 'log'):.2f} s"


def with_many_branches(folder):
    root = project(folder / "branches", texts(MEMORIES))
    git(root, "switch", "-qc", "doomed")
    norn(root, "remember", "On a branch that is deleted.")
    norn(root, "export")
    git(root, "commit", "-qam", "Doomed")
    git(root, "switch", "-q", "main")
    git(root, "branch", "-qD", "doomed")
    norn(root, "import")
    teammates_commits(root, BRANCHES, branch_each=True)
    git(root, "gc", "-q")
    times = []
    for _ in range(5):
        git(root, "commit", "-qm", "Work", "--allow-empty")
        times.append(seconds(norn, root, "status"))
    yield f"`norn status` with {BRANCHES} branches and an offer, slowest of 5", f"{max(times):.2f} s"


def with_long_memories(folder):
    root = project(folder / "long", [text[:20_000] for text in texts(1000, sentences=330)])
    for command in (["recall", "payment"], ["status"]):
        process = subprocess.Popen([NORN, *command], cwd=root, stdout=subprocess.DEVNULL)
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        yield f"First `norn {command[0]}` on 1,000 memories of 20,000 characters", f"{peak:.0f} MB"


if __name__ == "__main__":
    os.environ["NORN_ENGINE"] = "off"
    print("| Trial | Result |\n|---|---|")
    for trial in (with_long_memories, after_a_pull, with_many_branches):
        with throwaway_home() as scratch:
            for name, result in trial(scratch):
                print(f"| {name} | {result} |", flush=True)
