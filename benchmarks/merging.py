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
from norn_tui.core.model.record import normalize, stub
from norn_tui.core.store import readable


class Case(NamedTuple):
    stored: int
    exports: tuple[int, ...]  # How many memories each side adds in each of its exports.
    edited: int
    target: float
    forgotten: int = 0
    replaced: int = 0


FILES = (
    lambda records: MemoryFile(records).to_bytes(),
    lambda records: str(readable.layout(records.values())).encode(),
)
CASES = (
    Case(200, (5, 5), 1, 0.02, forgotten=2, replaced=2),
    Case(20, (3,), 0, 0.02, forgotten=1, replaced=1),
    Case(20, (), 0, 0.02, replaced=2),
    Case(200, (5, 5), 0, 0.05),
    Case(20, (3,), 0, 0.10),
)
RULES, PINS = 0.05, 0.01  # Their shares of the memories.


def branch(records, exports, edited=(), forgotten=(), replaced=()):
    """The file after one branch's exports, with keys placed as `norn export` places them."""
    records, last_key = dict(records), None
    for memory_id in edited:
        old = records[memory_id]
        records[memory_id] = next_version(old | {"content": f"Edit {random.random()}"}, old, [old])
    batches = [
        [{"rule": random.random() < RULES, "pinned": random.random() < PINS} for _ in range(count)]
        for count in exports
    ]
    for memory_id in (*forgotten, *replaced):
        old = records[memory_id]
        records[memory_id] = next_version(stub(old), old, [old])
        if memory_id in replaced:
            batches.append([{"replaces": [memory_id], "rule": "rule" in old, "pinned": "pinned" in old}])
    # Edits and forgets go with the first export, and each replacement in a later one of its own.
    changed = [records[key] for key in (*edited, *forgotten, *(() if exports else replaced[:1]))]
    for batch in batches:
        keys = order.new_keys(records.values(), len(batch), last_key, changed)
        for last_key, marks in zip(keys, batch, strict=True):
            memory_id = str(uuid.UUID(int=random.getrandbits(128)))
            new = {"id": memory_id, "content": f"Note {random.random()}", "author": "A", "order": last_key}
            records[memory_id] = normalize(new | marks | {"createdAt": clock.now(-random.random() * 1e6)})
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
            # The sides change different memories: two changes to one are a conflict by right.
            ids, counts = random.sample(list(base), len(base)), (case.edited, case.forgotten, case.replaced)
            ours, theirs = (
                branch(base, case.exports, *([ids.pop() for _ in range(count)] for count in counts))
                for _ in range(2)
            )
            conflicts += any(conflict(folder, write, base, ours, theirs) for write in FILES)
    return conflicts / trials


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    for case in CASES:
        added = " + ".join(map(str, case.exports)) or "0"
        rate = conflict_rate(case, trials, seed=0)
        changed = f"{case.edited} edited, {case.forgotten} forgotten and {case.replaced} replaced"
        print(f"{case.stored} stored; {added} added, {changed} a side: {rate:.1%} conflict")
