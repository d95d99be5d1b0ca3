"""How often a reminder brings a relevant note, and how often it brings anything else.

python -m benchmarks.hooks [--coding FOLDER…] [--samples SIZE…] [--cold] [--by-type]
    [--model NAME_OR_FOLDER]

An agent saves the notes over MCP. Each prompt or error goes to `Norn.remind`, as `norn hook` sends it in a
new conversation. A note counts as given whether it comes in full or as its title. With --cold the engine is
off, as it is while it starts.
"""

import argparse
import asyncio
import os
from pathlib import Path
from typing import NamedTuple

from benchmarks import note_sets
from benchmarks.common import throwaway_home, use_model
from norn_tui import Norn
from norn_tui.features.briefing import reminders

SAMPLES = 3
PROMPTS = ("task", "commit", "none")


class Outcome(NamedTuple):
    type: str
    relevant: set[str]
    given: dict[str, bool]  # For each id, whether it came in full.


def ask(store, agent, question, cold):
    os.environ["NORN_ENGINE"] = "off" if cold else ""
    reminder = (
        agent.run(reminders.remind, error=question.text)
        if question.type == "error"
        else agent.run(reminders.remind, question.text)
    )
    del os.environ["NORN_ENGINE"]
    items = [item for items in reminder.sections.values() for item in items]
    given = {item.memory.short_id: not item.is_title for item in items}
    return Outcome(question.type, {store.ids[name] for name in question.relevant}, given)


def row(name, outcomes):
    given = [(each in relevant, in_full) for _, relevant, ids in outcomes for each, in_full in ids.items()]
    columns = (
        [bool(relevant & ids.keys()) for _, relevant, ids in outcomes if relevant],
        [is_relevant for is_relevant, _ in given],
        [is_relevant for is_relevant, in_full in given if in_full],
        [not each.given for each in outcomes if each.type == "none"],
        [not each.given for each in outcomes if each.type != "none" and not each.relevant],
    )
    cells = (f"{sum(each) / len(each):.0%} of {len(each)}" if each else "" for each in columns)
    return f"| {name} | {' | '.join(cells)} |"


async def main(options):
    sets = []
    for whole in map(note_sets.coding, options.coding):
        sets += [whole, whole.without_cues()]
        sets += [
            whole.sample(size, seed)
            for size in options.samples
            if size < len(whole.notes)
            for seed in range(SAMPLES)
        ]
    groups = {}
    with throwaway_home() as folder:
        use_model(options.model)
        for name, notes, questions in sets:
            async with note_sets.saved(folder, notes) as store:
                agent = Norn(store.root).as_client("benchmark")
                for question in (each for each in questions if each.type in (*PROMPTS, "error")):
                    outcome = ask(store, agent, question, options.cold)
                    if question.type in PROMPTS:
                        groups.setdefault(name, []).append(outcome)
                    if question.type == "error" or options.by_type:
                        groups.setdefault(f"{name}: {question.type}", []).append(outcome)
    print("| Set | Helped | Relevant, of all given | of those in full | Quiet: unrelated | Quiet: no note |")
    print(f"|{'---|' * 6}", *(row(name, outcomes) for name, outcomes in groups.items()), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--coding", type=Path, nargs="+", default=note_sets.FOLDERS)
    parser.add_argument("--samples", type=int, nargs="*", default=[])
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--model")
    parser.add_argument("--by-type", action="store_true")
    asyncio.run(main(parser.parse_args()))
