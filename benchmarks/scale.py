"""Recall in very large stores, and the cost of single writes.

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
from pathlib import Path

import psutil

from benchmarks.common import project, seconds, texts, throwaway_home
from norn_tui import Norn
from norn_tui.core import paths
from norn_tui.core.config import Config
from norn_tui.core.engine.client import stop_engine
from norn_tui.core.engine.embedding import Embedding, labelled, rounded
from norn_tui.core.engine.models import load_model
from norn_tui.core.engine.protocol import ModelChoice
from norn_tui.core.engine.table import Table
from norn_tui.core.model.record import Wording
from norn_tui.core.store.feed import Cursor
from norn_tui.core.store.view import View
from norn_tui.features.browsing.browse import browse

QUERIES = 100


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
        self.model = load_model(ModelChoice.of(Config()))
        embedded = self.model.embed_memories(list(map(Wording, sentences)))
        self.embeddings = dict(zip(sentences, embedded, strict=True))

    def embedding(self, pair):
        first, second = (self.embeddings[sentence][0] for sentence in pair)
        ids = {
            each.token_ids[at : at + 2] for each in (first, second) for at in range(0, len(each.token_ids), 2)
        }
        signs = first.token_signs + second.token_signs
        return Embedding(rounded(first.vector + second.vector), b"".join(ids), signs)


def indexed_store(folder, corpus, size):
    """Returns a project whose vectors are all in its table, as if the model had just made them."""
    pairs = {" ".join(pair): pair for pair in corpus.pairs[:size]}
    norn = Norn(project(folder, pairs))
    os.environ["NORN_ENGINE"] = "off"
    norn.index()
    del os.environ["NORN_ENGINE"]
    table = Path(norn.engine_status()["folder"])
    view = View(table.parent.parent)
    stored = view.feed.texts(view.feed.rows_added(Cursor()))
    memories = [(text, [corpus.embedding(pairs[text.content])]) for text in stored]
    Table(view.folder, table.name, corpus.model.width).update(labelled(memories), view.feed)
    return norn


def recall(norn, query):
    answer = norn.recall(query, limit=10, budget=10**5, wait=600)
    assert (answer.mode, answer.note) == ("hybrid", ""), answer


def recall_at(corpus, size):
    with throwaway_home() as folder:
        norn = indexed_store(folder / "project", corpus, size)
        cold = seconds(recall, norn, "Start the engine.")
        times = sorted(seconds(recall, norn, query) * 1000 for query in corpus.queries)
        typed = [seconds(norn.run, browse, query[:20]) * 1000 for query in corpus.queries]
        megabytes = psutil.Process(norn.engine_status()["pid"]).memory_info().rss / 2**20
        cells = (statistics.median(times), times[-QUERIES // 20], statistics.median(typed), cold, megabytes)
        print(f"| {size:,} | {' | '.join(f'{cell:.1f}' for cell in cells)} |", flush=True)


def index_megabytes(count, *, singly):
    with throwaway_home() as folder:
        contents = texts(count)
        norn = Norn(project(folder / "project", [] if singly else contents))
        for content in contents if singly else ():
            norn.remember(content)
        norn.index()
        stop_engine()
        patterns = ("keywords.db*", "lancedb/**/*")
        files = [file for each in patterns for file in paths.cache_dir().rglob(each)]
        return sum(file.stat().st_size for file in files if file.is_file()) / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="*", default=[50_000, 500_000])
    parser.add_argument("--writes", type=int, default=2000)
    options = parser.parse_args()
    if options.sizes:
        corpus = Corpus()
        print("| Memories | Recall, ms | 95th percentile | As you type, ms | Engine down, s | Memory, MB |")
        print(f"|{'---|' * 6}")
        for size in options.sizes:
            recall_at(corpus, size)
    if options.writes:
        fresh, grown = (index_megabytes(options.writes, singly=singly) for singly in (False, True))
        print(
            f"\nAfter {options.writes:,} single writes: {grown:.1f} MB, {grown / fresh:.2f}x a fresh index."
        )


if __name__ == "__main__":
    main()
