"""How well and how fast contradictions are found: python -m benchmarks.conflicts [LOCOMO_FOLDER]

All pairs are model-written and model-labelled.
"""

import argparse
import json
import random
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.common import DATA, read
from norn_tui.core.model.record import normalize
from norn_tui.core.search.contradictions import find_pairs
from norn_tui.core.store.view import Entry, View

SIZE = 10_000


def add(view: View, texts: Iterable[str]) -> None:
    entries = [Entry(normalize({"content": text}), "team") for text in texts]
    with view.database.transaction():
        view.update([entry.record["id"] for entry in entries], entries)


@contextmanager
def store(texts: Iterable[str]) -> Iterator[View]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        view = View(Path(folder))
        add(view, texts)
        yield view


def count_flags(texts: Iterable[str]) -> int:
    with store(texts) as view:
        return len(find_pairs(view))


def report_quality(name: str) -> None:
    pairs = read(name)
    flagged = [pair["label"] for pair in pairs if count_flags([pair["a"], pair["b"]])]
    right, conflicts = flagged.count("conflict"), sum(pair["label"] == "conflict" for pair in pairs)
    print(
        f"{name}: precision {right / len(flagged):.2f}, recall {right / conflicts:.2f} ({len(pairs)} pairs)"
    )


def report_conversation(path: Path) -> None:
    sessions = [v for k, v in json.loads(path.read_bytes()).items() if re.fullmatch(r"session_\d+", k)]
    turns = [f"{turn['speaker']}: {turn['text']}" for session in sessions for turn in session]
    print(f"{path.name}: {count_flags(turns)} pairs flagged among {len(turns)} turns")


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def report_speed(name: str, texts: list[str]) -> None:
    with store(texts[:SIZE]) as view:
        build, after_write, idle = milliseconds(lambda: find_pairs(view)), [], []
        for text in texts[SIZE:]:
            add(view, [text])
            after_write.append(milliseconds(lambda: find_pairs(view, range(SIZE, SIZE + 10))))
            idle.append(milliseconds(lambda: find_pairs(view, range(10))))
        print(
            f"{SIZE:,} {name} notes: build {build / 1000:.1f} s, after a write "
            f"{statistics.median(after_write):.2f} ms, unchanged {statistics.median(idle):.2f} ms"
        )


def varied(notes: list[str], count: int) -> list[str]:
    """Two sentences of the notes each, with one word changed so that no sentence repeats."""
    chance = random.Random(0)
    sentences = [sentence for note in notes for sentence in re.split(r"(?<=\.) ", note)]
    return [
        " ".join(sentence.replace(" ", f" x{n} ", 1) for sentence in chance.sample(sentences, 2))
        for n in range(count)
    ]


def templated(count: int) -> list[str]:
    return [
        f"The billing worker times out after {n} seconds. Its queue is drained by job {n % 97} every hour."
        for n in range(count)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", nargs="?", type=Path, help="a folder of locomo-*.json conversations")
    locomo = parser.parse_args().locomo
    for path in sorted(DATA.glob("*-pairs.jsonl")):
        report_quality(path.name)
    notes = [note["text"] for note in read("coding-memories.jsonl")]
    print(f"coding-memories.jsonl: {count_flags(notes)} pairs flagged among {len(notes)} notes")
    for path in sorted(locomo.glob("locomo-*.json")) if locomo else ():
        report_conversation(path)
    report_speed("varied", varied(notes, SIZE + 100))
    report_speed("templated", templated(SIZE + 100))


if __name__ == "__main__":
    main()
