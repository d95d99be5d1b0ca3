"""Whether `remember` shows the note that a new one corrects, and whether recall then says which is newer.

python -m benchmarks.corrections [--coding FOLDER] [--model NAME_OR_FOLDER]

Each correction is saved over MCP beside all the old notes, and forgotten again before the next.
"""

import argparse
import asyncio
from collections import Counter
from pathlib import Path
from statistics import mean

from benchmarks import note_sets
from benchmarks.common import DATA, throwaway_home, use_model


async def measure(store, corrections, questions):
    counts = Counter()
    for old, note in corrections:
        new, *shown = (
            short_id for short_id, _ in note_sets.ENTRY.findall(await store.call("remember", **note))
        )
        counts["shown"] += store.ids[old] in shown[:3]
        counts["others"] += len(set(shown) - {store.ids[old]})
        found = dict(note_sets.ENTRY.findall(await store.call("recall", query=questions[old], limit=5)))
        if {new, store.ids[old]} <= found.keys():
            counts["both"] += 1
            counts["said"] += store.ids[old] in found[new]
        await store.call("forget", id=new)
    total = len(corrections)
    shown, said = f"{counts['shown']} of {total}", f"{counts['said']} of {counts['both']}"
    return f"{shown} | {counts['others'] / total:.1f} | {said} | {mean(map(len, store.replies)):.0f}"


async def main(options):
    cued = note_sets.coding(options.coding)
    corrections = [
        (each["old"], {key: each[key] for key in ("content", "title", "when")})
        for each in note_sets.lines(options.coding / "coding-corrections.jsonl")
        if each["label"] == "corrects"
    ]
    plain = [(old, note_sets.without_cues(note)) for old, note in corrections]
    questions = {name: note["when"] for name, note in cued.notes.items()}
    print("| Cues | Old note shown | Others shown | Recall says which is newer | Characters a save |")
    print("|---|---|---|---|---|")
    with throwaway_home() as folder:
        use_model(options.model)
        async with note_sets.saved(folder, cued.notes) as store:
            print(f"| On both | {await measure(store, corrections, questions)} |")
        async with note_sets.saved(folder, cued.without_cues().notes) as store:
            print(f"| On the new note | {await measure(store, corrections, questions)} |")
            print(f"| On neither | {await measure(store, plain, questions)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--coding", type=Path, default=DATA)
    parser.add_argument("--model")
    asyncio.run(main(parser.parse_args()))
