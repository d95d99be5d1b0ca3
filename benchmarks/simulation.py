"""A team does random work with real git, and an oracle checks that Norn kept its first promise.

    python -m benchmarks.simulation --seeds 500

Every text is unique. It is *current* until someone who sees it edits, replaces or forgets it.

- A current text ends up live in every clone. Where git was told to throw work away, it may instead be
  offered back to whoever wrote it.
- A text that is no longer current stays away, or is flagged for whoever did away with it.
- A title stays with the text that it was written for.

Odd seeds use the moves that throw work away; on even seeds nothing may need to be offered back.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import contextmanager
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from unittest import mock

from norn_tui import Norn
from norn_tui.core.clients.shell import MARKS

STEPS = 150
WRITES = (
    "remember",
    "edit",
    "edit",
    "edit",
    "retag",
    "retag",
    "retag",
    "retitle",
    "retitle",
    "pin",
    "forget",
    "replace",
    "long_run",
)
PLAIN_GIT = (
    "commit",
    "commit",
    "commit",
    "pull",
    "pull",
    "export",
    "switch",
    "merge",
    "stash",
    "pop",
    "reset",
)
REWRITING = ("amend", "cherry_pick", "cherry_pick", "reorder", "carry_field_edit")
DISCARDING = (
    "revert",
    "drop_last_commit",
    "drop_earlier_commit",
    "force_push",
    "check_out_old_file",
    "delete_branch",
    "add_worktree",
    "remove_worktree",
)
SKEWS = (0, 0, 3 * 3600, -26 * 3600)


class Checkout:
    def __init__(self, root, clone=None):
        self.root, self.clone, self.skew = root, clone or self, 0
        self.norn = Norn(root)

    def shown(self):
        return self.norn.list(sort="text")

    def offered(self):
        return [item.memories[0].id for item in self.norn.review("offered")]

    def git(self, *arguments, check=True, **variables):
        date = f"{int(time.time())} +0000"
        variables |= {"GIT_COMMITTER_DATE": date, "GIT_EDITOR": "true"}
        done = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.root,
            capture_output=True,
            text=True,
            env=os.environ | variables,
        )
        assert not check or done.returncode == 0, f"git {arguments} stopped: {done.stdout}{done.stderr}"
        return done.stdout.split()

    @contextmanager
    def clock(self):
        with mock.patch("time.time", lambda: time.time_ns() / 1e9 + self.clone.skew):
            yield

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads")

    def unpushed(self):
        """The last commits of this branch that are no merges and on no other branch, newest first."""
        others = self.git("branch", "--show-current")
        mine = self.git("rev-list", "HEAD", "--not", "--remotes", f"--exclude={others[0]}", "--branches")
        return [] if self.git("rev-list", "--merges", "--no-walk", "HEAD", *mine) else mine


class Team:
    def __init__(self, folder, seed, trace=lambda *_: None):
        self.folder, self.random, self.trace = folder, random.Random(seed), trace
        self.discards = seed % 2 == 1
        self.moves = WRITES + PLAIN_GIT + REWRITING + (DISCARDING if self.discards else ())
        (folder / "first").mkdir()
        first = Checkout(folder / "first")
        first.git("init", "-q", "-b", "main")
        first.norn.init()
        first.git("add", "-A")
        first.git("commit", "-qm", "Set up")
        first.git("clone", "-q", "--bare", ".", folder / "origin.git")
        (self.root_commit,) = first.git("rev-parse", "HEAD")
        self.clones, self.worktrees = [], []
        for name in "abc":
            first.git("clone", "-q", folder / "origin.git", folder / name)
            self.clones.append(Checkout(folder / name))
            self.clones[-1].norn.init()
        self.current = set()
        self.retired_by = {}  # Each text that is not current, with the clones that did away with it.
        self.forgotten_by = {}
        self.counter, self.here = 0, None
        self.ages = {}  # The order in which ids were first seen.
        for _ in range(3):
            self.remember(self.clones[0])
        self.commit(self.clones[0])
        for clone in self.clones:
            self.pull(clone)
            for branch in ("one", "two"):
                clone.git("branch", branch)

    def step(self):
        # People work in bursts, and faults need several commits on one memory.
        if self.random.random() < 0.25 or self.here not in self.clones + self.worktrees:
            self.here = self.random.choice(self.clones + self.worktrees)
        here = self.here
        move = self.random.choice(self.moves)
        if self.random.random() < 0.05:
            here.clone.skew = self.random.choice(SKEWS)
        self.trace(here.root.name, move)
        with here.clock():
            getattr(self, move)(here)
            if move in WRITES and self.random.random() < 0.6:
                self.commit(here)

    # What people do with Norn.

    def name(self, prefix):
        self.counter += 1
        return f"{prefix}{self.counter:04}"

    def fresh_text(self):
        # Letters only, so that no two texts look like rival values of one fact.
        text = "".join(chr(ord("a") + int(digit)) for digit in self.name("")) + "note"
        self.current.add(text)
        self.trace("  writes", text)
        return text

    def pick(self, here):
        shown = here.shown()
        shown.sort(key=lambda each: self.ages.setdefault(each.id, len(self.ages)))
        # Most work goes to the same few memories, so that changes meet.
        memory = shown[min(int(self.random.expovariate(0.8)), len(shown) - 1)] if shown else None
        self.trace("  on", memory and (memory.id, memory.content, memory.flags))
        assert all(each.title.startswith(each.content) for each in shown), "a title has left its text"
        return memory, sum(each.content == memory.content for each in shown) > 1

    def retire(self, here, *, forgetting=False):
        memory, has_twin = self.pick(here)
        if memory and not has_twin:
            self.current.discard(memory.content)
            self.retired_by.setdefault(memory.content, set()).add(here.clone)
            if forgetting:
                self.forgotten_by.setdefault((memory.id, memory.content), set()).add(here.clone)
        return memory

    def remember(self, here):
        here.norn.remember(self.fresh_text())

    def edit(self, here):
        if memory := self.retire(here):
            here.norn.edit(memory.id, self.fresh_text())

    def replace(self, here):
        if memory := self.retire(here, forgetting=True):
            here.norn.remember(self.fresh_text(), replaces=memory.id)

    def forget(self, here):
        if memory := self.retire(here, forgetting=True):
            here.norn.forget(memory.id)

    def retag(self, here):
        if memory := self.pick(here)[0]:
            here.norn.edit(memory.id, tags=self.name("tag"))

    def retitle(self, here):
        if memory := self.pick(here)[0]:
            heading = self.name(f"{memory.content} ")
            here.norn.edit(memory.id, **{self.random.choice(["title", "when"]): heading})

    def pin(self, here):
        if memory := self.pick(here)[0]:
            here.norn.pin(memory.id, pinned=self.random.random() < 0.5)

    def long_run(self, here):
        """More exported versions of one memory than `was` has room for."""
        if self.random.random() < 0.3 and (memory := self.pick(here)[0]):
            for _ in range(13):
                here.norn.edit(memory.id, tags=self.name("tag"))
                here.norn.export()

    def export(self, here):
        here.norn.export()

    # What people do with git.

    def commit(self, here):
        here.norn.export()
        here.git("commit", "-qam", self.name("Work "), "--allow-empty")

    def amend(self, here):
        if here.unpushed():
            here.norn.export()
            here.git("commit", "-qa", "--amend", "--no-edit", "--allow-empty")

    def pull(self, here, styles=("--rebase", "--no-rebase")):
        here.git("stash")
        here.git("pull", "-q", "--no-edit", self.random.choice(styles), "origin", "main")
        if here.git("branch", "--show-current") == ["main"]:
            here.git("push", "-q", "origin", "main")

    def stash(self, here):
        here.git("stash")

    def pop(self, here):
        if here.git("stash", "list") and not here.git("status", "--porcelain"):
            here.git("stash", "pop")

    def reset(self, here):
        here.git("reset", "--hard")

    def switch(self, here):
        if here is here.clone:
            branch = self.random.choice(["main", "one", "two"])
            here.git("stash")
            here.git("switch", "-q", *([] if branch in here.branches() else ["-c"]), branch)

    def merge(self, here):
        here.git("stash")
        style = self.random.choice(["--squash", "--ff", "--no-ff"])
        here.git("merge", "--no-edit", style, self.random.choice(here.branches()))
        here.git("commit", "-qm", self.name("Merge "), "--allow-empty")

    def carry_field_edit(self, here):
        self.retag(here)
        self.switch(here)
        self.commit(here)

    def cherry_pick(self, here):
        here.git("stash")
        if commits := here.git("rev-list", "--no-merges", "--branches", "--remotes", "^HEAD", "--topo-order"):
            here.git("cherry-pick", "--keep-redundant-commits", self.random.choice(commits))

    def rebase(self, here, rearranged):
        here.git("stash")
        if len(commits := here.unpushed()[:4]) > 1:
            plan = self.folder / "plan"
            plan.write_text("".join(f"pick {commit}\n" for commit in rearranged(commits[::-1])))
            here.git("rebase", "-qi", "--empty=drop", f"{commits[-1]}^", GIT_SEQUENCE_EDITOR=f"cp '{plan}'")

    def reorder(self, here):
        self.rebase(here, lambda commits: self.random.sample(commits, len(commits)))

    def drop_earlier_commit(self, here):
        self.rebase(here, lambda commits: commits[1:])

    def drop_last_commit(self, here):
        if here.unpushed():
            here.git("reset", "--hard", "HEAD~1")

    def earlier_commit(self, here):
        commits = here.git("rev-list", "--topo-order", "-6", "HEAD", f"^{self.root_commit}")
        return self.random.choice(commits) if commits else None

    def revert(self, here):
        here.git("stash")
        if commit := self.earlier_commit(here):
            here.git("revert", "--no-commit", "-m", 1, commit)
            here.git("commit", "-qm", self.name("Revert "), "--allow-empty")

    def check_out_old_file(self, here):
        if commit := self.earlier_commit(here):
            here.git("checkout", commit, "--", ".norn")
            here.git("commit", "-qm", self.name("Old file "), "--allow-empty")

    def force_push(self, here):
        if here.git("branch", "--show-current") == ["main"]:
            here.git("push", "-qf", "origin", "main")

    def delete_branch(self, here):
        here.git("branch", "-D", self.random.choice(["one", "two"]), check=False)

    def add_worktree(self, here):
        if len(self.worktrees) < 2:
            root = self.folder / self.name("tree")
            here.git("worktree", "add", "-q", root)
            self.worktrees.append(Checkout(root, clone=here.clone))

    def remove_worktree(self, _):
        if self.worktrees:
            tree = self.worktrees.pop(self.random.randrange(len(self.worktrees)))
            tree.clone.git("worktree", "remove", "--force", tree.root)
            if self.random.random() < 0.5:
                tree.clone.git("branch", "-D", tree.root.name)

    # The oracle.

    def share_everything(self):
        while self.worktrees:
            self.remove_worktree(None)
        for clone in self.clones * 2:
            clone.git("reset", "--hard")
            clone.git("switch", "-q", "main")
            for branch in clone.branches():
                clone.git("merge", "--no-edit", branch)
            self.pull(clone, ["--no-rebase"])
            self.commit(clone)
            self.pull(clone, ["--no-rebase"])
        for clone in self.clones:
            self.pull(clone, ["--no-rebase"])

    def faults(self):
        """Bring all work together, and yield each way in which the promise is broken."""
        self.share_everything()
        for (memory_id, text), clones in self.forgotten_by.items():
            for clone in clones:
                for shown in clone.shown():
                    if (shown.id, shown.content) == (memory_id, text) and "conflict" not in shown.flags:
                        yield f"{clone.root.name} forgot {text}, and it is back without a flag"
        for _ in range(3 if self.discards else 0):
            for clone in self.clones:
                self.pull(clone, ["--no-rebase"])
                for _ in range(STEPS):
                    if not (offered := clone.offered()):
                        break
                    self.trace(clone.root.name, "restores", offered[0])
                    clone.norn.restore(offered[0])
                self.commit(clone)
                self.pull(clone, ["--no-rebase"])
        self.share_everything()
        for clone in self.clones:
            shown = {each.content: each.flags for each in clone.shown()}
            yield from (f"{clone.root.name} has lost {text}" for text in sorted(self.current - shown.keys()))
            for text, flags in shown.items():
                if clone in self.retired_by.get(text, ()) and "conflict" not in flags and not self.discards:
                    yield f"{clone.root.name} did away with {text}, and it is back without a flag"
        if len({(clone.root / ".norn" / "memory.json").read_bytes() for clone in self.clones}) > 1:
            yield "the clones' files differ"


def simulate(folder, seed, trace=lambda *_: None, moves=STEPS):
    """Return the faults that one seed finds."""
    team = Team(folder, seed, trace)
    for _ in range(moves):
        team.step()
    return list(team.faults())


def in_new_home(seed, trace, moves):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (folder / ".gitconfig").write_text("[user]\nname = A\nemail = a@example.com\n[gc]\nauto = 0\n")
        os.environ.update(HOME=name, NORN_HOME=f"{name}/norn", NORN_ENGINE="off", GIT_CONFIG_NOSYSTEM="1")
        os.environ.update(dict.fromkeys(MARKS, ""))  # Its people are people, whoever starts it.
        try:
            return simulate(folder, seed, print if trace else lambda *_: None, moves)
        except Exception:  # noqa: BLE001 - a crash is a finding too
            return [traceback.format_exc(-3)]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--moves", type=int, default=STEPS)
    parser.add_argument("--trace", action="store_true", help="print every move")
    options = parser.parse_args()
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    seeds, failed = range(options.first, options.first + options.seeds), 0
    with Pool(maxtasksperchild=5) as pool:
        trial = partial(in_new_home, trace=options.trace, moves=options.moves)
        results = pool.imap(trial, seeds)
        for seed, faults in zip(seeds, results, strict=True):
            failed += bool(faults)
            if faults:
                print(f"seed {seed}: {'; '.join(faults[:3])}", flush=True)
    print(f"{failed} of {len(seeds)} seeds found a fault, in {options.moves} moves each.")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
