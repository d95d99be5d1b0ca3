"""Recall in very large stores, and the index's size after many single writes.

python -m benchmarks.scale [--sizes 50000 500000] [--writes 2000]

The large stores have real texts and a real keyword index, but synthetic vectors: those of a few
hundred texts, with noise. Embedding them all would take half an hour. Even so, the largest takes
over ten minutes to set up.
"""

import argparse
import os
import statistics

import numpy as np
import psutil
from norn_tui.engine.snapshot import PART_BITS, Snapshot

from benchmarks.common import project, seconds, texts, throwaway_home
from norn_tui import Norn, paths
from norn_tui.config import Config
from norn_tui.engine.embedding import pack, unpack
from norn_tui.engine.models import load_model
from norn_tui.engine.settings import SNAPSHOTS, Settings, table_dir
from norn_tui.store.view import View

QUERIES = 100
SAMPLES = 200
PAGE = 10_000


def write_synthetic_vectors(view, contents):
    model = load_model(Settings.of(Config()), lambda *_: None)
    samples = model.embed(contents[:SAMPLES])
    vectors, rng = unpack([sample.vector for sample in samples]), np.random.default_rng(0)
    snapshot = Snapshot(view.folder / SNAPSHOTS.replace("*", model.name))
    rows = view.rows()
    for start in range(0, len(rows), PAGE):
        with snapshot.database.transaction():
            snapshot.add(
                [
                    (row << PART_BITS, pack(vectors[row % SAMPLES] + noise), *samples[row % SAMPLES][1:])
                    for row, noise in zip(
                        rows[start:], rng.normal(0, 0.04, (PAGE, model.width)), strict=False
                    )
                ]
            )
    snapshot.mark(view.feed.cursor(), len(rows))
    snapshot.database.close()


def recall_at(size):
    with throwaway_home() as folder:
        contents = texts(size)
        norn = Norn(project(folder / "project", contents))
        os.environ["NORN_ENGINE"] = "off"
        norn.index()
        del os.environ["NORN_ENGINE"]
        view = max(paths.cache_dir().rglob("view.db"), key=lambda path: path.stat().st_size)
        write_synthetic_vectors(View(view.parent), contents)
        cold = seconds(norn.recall, "Start the engine.")
        answer = norn.recall("Is the index complete?")
        assert (answer.mode, answer.note) == ("hybrid", ""), answer
        queries = texts(QUERIES, seed=1, sentences=1)
        recalls = sorted(seconds(norn.recall, query, limit=5) * 1000 for query in queries)
        typed = [seconds(norn.search, query[:20], meaning=False) * 1000 for query in queries]
        megabytes = psutil.Process(norn.engine_status()["pid"]).memory_info().rss / 2**20
        print(
            f"| {size:,} | {statistics.median(recalls):.1f} | {recalls[-QUERIES // 20]:.1f} "
            f"| {statistics.median(typed):.1f} | {cold:.1f} | {megabytes:.0f} |",
            flush=True,
        )


def index_megabytes(count, *, singly):
    with throwaway_home() as folder:
        contents = texts(count)
        norn = Norn(project(folder / "project", [] if singly else contents))
        for content in contents if singly else ():
            norn.remember(content)
        norn.index()
        norn.stop_engine()
        patterns = (f"{SNAPSHOTS}*", "keywords.db*")
        files = [
            *table_dir().rglob("*"),
            *(file for each in patterns for file in paths.cache_dir().rglob(each)),
        ]
        return sum(file.stat().st_size for file in files if file.is_file()) / 2**20


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="*", default=[50_000, 500_000])
    parser.add_argument("--writes", type=int, default=2000)
    options = parser.parse_args()
    print("| Memories | Recall, ms | 95th percentile | As you type, ms | Engine down, s | Engine, MB |")
    print(f"|{'---|' * 6}")
    for size in options.sizes:
        recall_at(size)
    if options.writes:
        fresh, grown = (index_megabytes(options.writes, singly=singly) for singly in (False, True))
        print(
            f"\nAfter {options.writes:,} single writes: {grown:.1f} MB, {grown / fresh:.2f}x a fresh index."
        )
