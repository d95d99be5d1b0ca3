"""How often `norn hook` brings a relevant note, and how often it brings anything else.

python -m benchmarks.hooks [--coding FOLDER…] [--samples SIZE…] [--cold]

An agent saves the notes over MCP. Each prompt or error opens a conversation of its own. A note counts as
given whether it comes in full or as its title. With --cold the engine is off, as it is while it starts.
"""

import argparse
import asyncio
import json
import os
from pathlib import Path
from typing import NamedTuple

from benchmarks import note_sets
from benchmarks.common import norn, throwaway_home

SAMPLES = 3
PROMPTS = ("task", "commit", "none")


class Outcome(NamedTuple):
    relevant: set[str]
    given: dict[str, bool]  # For each id, whether it came in full.


def ask(store, question, cold):
    event = {"hook_event_name": "UserPromptSubmit", "prompt": question.text}
    if question.type == "error":
        event = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "error": question.text}
    os.environ["NORN_ENGINE"] = "off" if cold else ""
    reply = norn(store.root, "hook", stdin=json.dumps(event | {"cwd": str(store.root)}))
    del os.environ["NORN_ENGINE"]
    text = json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply else ""
    entries = note_sets.ENTRY.findall(text)
    given = {short_id: "agent " in about for short_id, about in entries}  # A title's line names no writer.
    return Outcome({store.ids[name] for name in question.relevant}, given)


def row(name, outcomes):
    given = [(each in relevant, in_full) for relevant, ids in outcomes for each, in_full in ids.items()]
    columns = (
        [bool(relevant & ids.keys()) for relevant, ids in outcomes if relevant],
        [is_relevant for is_relevant, _ in given],
        [is_relevant for is_relevant, in_full in given if in_full],
        [not ids for relevant, ids in outcomes if not relevant],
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
        for name, notes, questions in sets:
            async with note_sets.saved(folder, notes) as store:
                for question in questions:
                    if question.type in (*PROMPTS, "error"):
                        group = f"{name}: errors" if question.type == "error" else name
                        groups.setdefault(group, []).append(ask(store, question, options.cold))
    print("| Set | Helped | Relevant, of what it gave | of what it gave in full | Quiet when nothing is |")
    print(f"|{'---|' * 5}", *(row(name, outcomes) for name, outcomes in groups.items()), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--coding", type=Path, nargs="+", default=note_sets.FOLDERS)
    parser.add_argument("--samples", type=int, nargs="*", default=[])
    parser.add_argument("--cold", action="store_true")
    asyncio.run(main(parser.parse_args()))
