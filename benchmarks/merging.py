"""How often memory.json or MEMORY.md conflicts in a plain text merge, as behind a forge's merge button.

python -m benchmarks.merging [--trials 2000]
"""

import argparse
import random
import subprocess
import tempfile
import uuid
from pathlib import Path
from typing import NamedTuple

from norn_tui.core import clock
from norn_tui.core.model import order
from norn_tui.core.model.lineage import next_version
from norn_tui.core.model.memory_file import MemoryFile
from norn_tui.core.model.record import normalize
from norn_tui.core.store import readable


class Case(NamedTuple):
    stored: int
    exports: tuple[int, ...]  # How many memories each side adds in each of its exports.
    edited: int
    target: float


FILES = (
    lambda records: MemoryFile(records).to_bytes(),
    lambda records: readable.page(records.values()).encode(),
)
CASES = (Case(200, (5, 5), 1, 0.05), Case(20, (3,), 0, 0.10))


def branch(records, exports, edited=0):
    """The file after one branch's exports, with keys placed as `norn export` places them."""
    records, last_key = dict(records), None
    for memory_id in random.sample(list(records), edited):
        old = records[memory_id]
        records[memory_id] = next_version(old | {"content": f"Edit {random.random()}"}, old, [old])
    for count in exports:
        keys = order.new_keys(records.values(), count, last_key)
        for last_key in keys:
            memory_id = str(uuid.UUID(int=random.getrandbits(128)))
            new = {"id": memory_id, "content": f"Note {random.random()}", "author": "A", "order": last_key}
            records[memory_id] = normalize(new | {"createdAt": clock.now(-random.random() * 1e6)})
    return records


def conflict(folder, write, base, ours, theirs):
    for name, records in (("ours", ours), ("base", base), ("theirs", theirs)):
        Path(folder, name).write_bytes(write(records))
    return subprocess.run(["git", "merge-file", "-q", "ours", "base", "theirs"], cwd=folder).returncode > 0


def conflict_rate(case, trials, seed):
    random.seed(seed)
    conflicts = 0
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(trials):
            base = {}
            while len(base) < case.stored:
                base = branch(base, [10])
            ours, theirs = (branch(base, case.exports, case.edited) for _ in range(2))
            conflicts += any(conflict(folder, write, base, ours, theirs) for write in FILES)
    return conflicts / trials


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    for case in CASES:
        added = " + ".join(map(str, case.exports))
        rate = conflict_rate(case, trials, seed=0)
        print(f"{case.stored} stored, {added} added and {case.edited} edited a side: {rate:.1%} conflict")
