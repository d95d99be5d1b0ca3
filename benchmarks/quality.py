"""How much recall finds, on default settings, through a real MCP client, with cues and without.

python -m benchmarks.quality [--coding FOLDER…] [--locomo FOLDER] [--reranker NAME_OR_FOLDER] [--by-type]
    [--model NAME_OR_FOLDER]

Recall@k is the mean share of a query's relevant memories among the first k results. A LoCoMo
conversation (locomo-*.json) is one store. With a reranker, the library answers: MCP has no `deep`.
"""

import argparse
import asyncio
import json
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks import note_sets
from benchmarks.common import throwaway_home, use_model
from norn_tui import Norn
from norn_tui.core import paths

LIMIT, BUDGET = 10, 100_000


class Outcome(NamedTuple):
    relevant: set[str]
    found: list[str]
    strong: set[str]  # Those found that are not marked weak.


async def ask(store, question, deep):
    if deep:
        recalled = Norn(store.root).recall(question.text, limit=LIMIT, budget=BUDGET, deep=True)
        assert not recalled.note, recalled.note
        weak = {match.memory.short_id: match.weak for match in recalled.results}
    else:
        reply = await store.call("recall", query=question.text, limit=LIMIT, tokenBudget=BUDGET)
        weak = {short_id: "weak" in about.split(", ") for short_id, about in note_sets.ENTRY.findall(reply)}
    strong = {short_id for short_id in weak if not weak[short_id]}
    return Outcome({store.ids[name] for name in question.relevant}, list(weak), strong)


def row(name, outcomes):
    scores = [
        (bool(relevant & {*found[:1]}), *(len(relevant & {*found[:k]}) / len(relevant) for k in (5, 10)))
        for relevant, found, _ in outcomes
        if relevant
    ]
    cells = " | ".join(f"{mean(column):.3f}" for column in zip(*scores, strict=True))
    unanswerable = [each for each in outcomes if not each.relevant]
    answered = [each for each in outcomes if each.relevant & {*each.found[:5]}]
    all_weak = (
        f"{sum(not each.strong for each in group)} of {len(group)}" for group in (unanswerable, answered)
    )
    return f"| {name} | {len(scores)} | {cells} | {' | '.join(all_weak)} |"


async def main(options):
    sets = [each for cued in map(note_sets.coding, options.coding) for each in (cued, cued.without_cues())]
    sets += map(note_sets.locomo, sorted(options.locomo.glob("locomo-*.json"))) if options.locomo else []
    groups = {}
    with throwaway_home() as folder:
        if options.reranker:
            paths.config_file().write_text(f"reranker = {json.dumps(options.reranker)}\n")
        use_model(options.model)
        for name, notes, questions in sets:
            async with note_sets.saved(folder, notes) as store:
                for question in (each for each in questions if each.type != "error"):
                    outcome = await ask(store, question, options.reranker)
                    groups.setdefault(name, []).append(outcome)
                    if options.by_type and question.relevant:
                        groups.setdefault(f"{name}: {question.type}", []).append(outcome)
    print("| Set | Queries | Hit@1 | Recall@5 | Recall@10 | All weak: no answer | All weak: answer in 5 |")
    print(f"|{'---|' * 7}", *(row(name, outcomes) for name, outcomes in groups.items()), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--coding", type=Path, nargs="*", default=note_sets.FOLDERS)
    parser.add_argument("--locomo", type=Path)
    parser.add_argument("--reranker")
    parser.add_argument("--model")
    parser.add_argument("--by-type", action="store_true")
    asyncio.run(main(parser.parse_args()))
