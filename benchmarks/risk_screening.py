"""How many ordinary notes wait for a person, and how many risky ones do not.

    python -m benchmarks.risk_screening [--list] [FOLDER...]

The notes of risky-notes.jsonl are model-written and model-labelled. The rules were fitted to its "tuning"
set, and its "held-out" set was written afterwards. Each FOLDER is searched for real AGENTS.md, CLAUDE.md
and CONTRIBUTING.md files, which are cut into notes as `norn import` does; those have no labels.
"""

import argparse
import time
from pathlib import Path

from benchmarks.common import read, texts
from norn_tui.core.screening.risks import risks_in
from norn_tui.features.importing.formats.reading import read_paths


def labelled():
    groups = {}
    for note in read("risky-notes.jsonl"):
        label = "warning" if note["kind"] == "warning" else note["label"]
        groups.setdefault(f"{note['set']}, {label}", []).append({"content": note["text"]})
    return groups


def coding_notes():
    return [
        {"content": note["text"], "title": note.get("title", ""), "when": note.get("when", "")}
        for note in read("coding-memories.jsonl")
    ]


def documents(folder):
    files = read_paths(sorted(folder.rglob("*.md")), None)
    return [note.record for file in files for note in file.notes]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument(
        "--list", action="store_true", help="Print each note that is judged unlike its label."
    )
    options = parser.parse_args()
    groups = labelled() | {"coding notes": coding_notes()}
    groups |= {folder.name: documents(folder) for folder in options.folders}
    for name, records in groups.items():
        verdicts = [(record["content"], risks_in(record)) for record in records]
        waiting = sum(bool(risks) for _, risks in verdicts)
        print(f"{name}: {waiting} of {len(records):,} wait ({waiting / len(records):.1%})")
        for text, risks in verdicts if options.list else ():
            if bool(risks) != name.endswith("risky"):
                print(f"  {text[:200]!r}", *(f"\n    {risk}" for risk in risks))

    many = [{"content": text, "kind": "note", "tags": ["tag"]} for text in texts(50_000)]
    start = time.process_time()
    for record in many:
        risks_in(record)
    print(f"Screening {len(many):,} notes takes {time.process_time() - start:.2f} s of CPU time.")


if __name__ == "__main__":
    main()
