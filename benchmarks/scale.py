"""Recall in very large stores, LanceDB's index beside the full comparison, and the cost of single writes.

python -m benchmarks.scale [--sizes 50000 500000] [--writes 2000]

Each memory is two sentences from the docstrings of one module of Python's standard library, and its vector
is the mean of theirs. So the vectors cluster as a real store's do, and only 13,000 sentences need the model.
The queries are other sentences of those modules. The largest store takes about ten minutes to set up.
"""

import argparse
import ast
import itertools
import os
import random
import re
import statistics
import sysconfig
import time
from pathlib import Path

import psutil

from benchmarks.common import project, seconds, texts, throwaway_home
from norn_tui import Norn, paths
from norn_tui.config import Config
from norn_tui.engine.embedder import Embedder
from norn_tui.engine.embedding import summary
from norn_tui.engine.model_files import model_key
from norn_tui.engine.models import load_model
from norn_tui.engine.settings import COPIES, Settings, copy_file
from norn_tui.engine.vector_copy import PART_BITS, VectorCopy
from norn_tui.model.wording import Wording
from norn_tui.store.feed import Cursor
from norn_tui.store.view import View

QUERIES = 100
PAGE = 10_000


def docstring_sentences():
    """Returns a list of sentences for each module, and no sentence twice."""
    modules, seen = [], set()
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted(library.rglob("*.py")):
        if {"test", "tests", "site-packages"}.isdisjoint(path.relative_to(library).parts):
            nodes = ast.walk(ast.parse(path.read_bytes()))
            documented = (
                node for node in nodes if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            )
            prose = (" ".join((ast.get_docstring(node) or "").split()) for node in documented)
            found = dict.fromkeys(each for text in prose for each in re.split(r"(?<=\.) ", text))
            modules.append([each for each in found if 40 < len(each) < 140 and each not in seen])
            seen.update(found)
    return modules


class Corpus:
    def __init__(self):
        modules, rng = docstring_sentences(), random.Random(0)
        sentences = list(itertools.chain(*modules))
        self.queries = rng.sample(sentences, QUERIES)
        kept = ([each for each in module if each not in self.queries] for module in modules)
        self.pairs = [pair for module in kept for pair in itertools.combinations(module, 2)]
        rng.shuffle(self.pairs)
        self.model = load_model(Settings.of(Config()), lambda *_: None)
        self.embeddings = Embedder(self.model).embed(list(map(Wording, sentences)))

    def embedding(self, pair):
        first, second = (self.embeddings[Wording(sentence)] for sentence in pair)
        ids = {
            each.token_ids[at : at + 2] for each in (first, second) for at in range(0, len(each.token_ids), 2)
        }
        signs = first.token_signs + second.token_signs
        return summary([first, second])._replace(token_ids=b"".join(ids), token_signs=signs)


def indexed_store(folder, corpus, size):
    """Returns a project whose vectors are all in the copy, as if the model had just made them."""
    pairs = {" ".join(pair): pair for pair in corpus.pairs[:size]}
    norn = Norn(project(folder, pairs))
    os.environ["NORN_ENGINE"] = "off"
    norn.index()
    del os.environ["NORN_ENGINE"]
    view = View(Path(norn.engine_status()["folder"]).parent.parent)
    copy = VectorCopy(copy_file(view.folder, model_key(Settings.of(Config()))))
    copy.start_over(view.feed.cursor().generation, corpus.model.width)
    rows = view.feed.rows_added(Cursor())
    for start in range(0, len(rows), PAGE):
        contents = view.feed.contents(rows[start : start + PAGE])
        copy.add({row << PART_BITS: corpus.embedding(pairs[text]) for row, text in contents.items()})
    copy.database.close()
    return norn


def timed_recalls(norn, queries):
    """Returns the sorted times in milliseconds, and the ids that each query found."""
    times, found = [], []
    for query in queries:
        start = time.perf_counter()
        answer = norn.recall(query, limit=10, budget=10**5)
        times.append((time.perf_counter() - start) * 1000)
        assert (answer.mode, answer.note) == ("hybrid", ""), answer
        found.append({match.memory.id for match in answer.results})
    return sorted(times), found


def megabytes(norn):
    """The engine's resident memory, with LanceDB's process if that is running."""
    engine = psutil.Process(norn.engine_status()["pid"])
    return sum(each.memory_info().rss for each in (engine, *engine.children())) / 2**20


def recall_at(corpus, size):
    with throwaway_home() as folder:
        norn = indexed_store(folder / "project", corpus, size)
        norn.recall("Start the engine.")
        # There is no table yet, so every vector is compared.
        exact_times, exact = timed_recalls(norn, corpus.queries)
        writing = seconds(norn.index)
        norn.stop_engine()
        cold = seconds(norn.recall, "Start the engine again.")
        time.sleep(5)  # LanceDB loads behind the first answers.
        times, found = timed_recalls(norn, corpus.queries)
        agreement = statistics.mean(
            len(ours & true) / len(true) for ours, true in zip(found, exact, strict=True)
        )
        typed = [seconds(norn.browse, query[:20]) * 1000 for query in corpus.queries]
        cells = [
            f"{size:,}",
            f"{statistics.median(times):.1f}",
            f"{times[-QUERIES // 20]:.1f}",
            f"{statistics.median(exact_times):.1f}",
            f"{agreement:.3f}",
            f"{statistics.median(typed):.1f}",
            f"{cold:.1f}",
            f"{writing:.0f}",
            f"{megabytes(norn):.0f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def index_megabytes(count, *, singly):
    with throwaway_home() as folder:
        contents = texts(count)
        norn = Norn(project(folder / "project", [] if singly else contents))
        for content in contents if singly else ():
            norn.remember(content)
        norn.index()
        norn.stop_engine()
        patterns = (f"{COPIES}*", "keywords.db*", "lancedb/**/*")
        files = [file for each in patterns for file in paths.cache_dir().rglob(each)]
        return sum(file.stat().st_size for file in files if file.is_file()) / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="*", default=[50_000, 500_000])
    parser.add_argument("--writes", type=int, default=2000)
    options = parser.parse_args()
    if options.sizes:
        corpus = Corpus()
        print(
            "| Memories | Recall, ms | 95th percentile | Comparing all, ms | Same first 10 | As you type, ms "
            f"| Engine down, s | Writing the table, s | Memory, MB |\n|{'---|' * 9}"
        )
        for size in options.sizes:
            recall_at(corpus, size)
    if options.writes:
        fresh, grown = (index_megabytes(options.writes, singly=singly) for singly in (False, True))
        print(
            f"\nAfter {options.writes:,} single writes: {grown:.1f} MB, {grown / fresh:.2f}x a fresh index."
        )


if __name__ == "__main__":
    main()
