"""How well real rule files and ADRs come in: python -m benchmarks.rule_files FOLDER

FOLDER holds a checkout of each public project. Beside NAME/, NAME.jsonl may hold questions about it, each as
{"question": …, "answers": […]}: a memory is right if its text has one of the answers.
NAME.notes.jsonl may hold what an agent might learn there, each as {"note": …, "task": …}, to see whether the
project's documents and its docs/ crowd those notes out.
"""

import argparse
import json
import random
import re
import shutil
from collections import Counter
from pathlib import Path

from benchmarks.common import git, throwaway_home
from norn_tui import Norn
from norn_tui.features.importing.importing import import_files

MOST_CHANGES = 12
ITEM = re.compile(r"^ *[-*] +(\S.{20,200})\n(?! +\S)", re.MULTILINE)
CHANGES = (
    (r"(?<=[a-z] )\d+(?=[ .,]|$)", lambda number: str(int(number[0]) + 7)),
    (r"^(?:Never|NEVER|Do not|Do NOT|DO NOT|Don't) ", "Always "),
    (r"^(?:Always|ALWAYS) ", "Never "),
)


def new_project(folder, files=None):
    if files:
        shutil.copytree(files, folder, symlinks=True, ignore=shutil.ignore_patterns(".git", ".norn"))
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-q")
    norn = Norn(folder)
    norn.init()
    return norn


def plain(text):
    return " ".join(text.split())


def ask(norn, questions, verbose):
    counts = Counter(questions=len(questions))
    for each in questions:
        results = norn.recall(each["question"], limit=5, budget=100_000).results
        right = [
            any(answer in plain(match.memory.content) for answer in each["answers"]) for match in results
        ]
        is_first = any(right[:1])
        counts.update({"first": is_first, "first and strong": is_first and not results[0].weak})
        counts.update({"in top 5": any(right)})
        if verbose and not (is_first and not results[0].weak):
            print(f"  {each['question']} {right}")
            for match in results[:2]:
                title, text = match.memory.record.get("title"), match.memory.content[:150]
                print(f"    {match.score:.2f} {title} | {text!r}")
    return counts


def changed_rules(root, documents):
    """List items of the documents, each with a copy that has another number or the opposite command."""
    items = {item for name in documents for item in ITEM.findall((root / name).read_text("utf-8"))}
    pairs = [
        (item, changed)
        for item in sorted(items)
        for pattern, replacement in CHANGES
        if (changed := re.sub(pattern, replacement, item, count=1)) != item
    ]
    return random.Random(0).sample(pairs, min(len(pairs), MOST_CHANGES))


def is_caught(norn, changed):
    memory = norn.remember(changed, scope="private", allow_secret=True).memory
    norn.forget(memory.id)
    return "conflict" in memory.flags


def correct(norn, by_hand, pairs, verbose):
    counts = Counter(changed=len(pairs))
    for item, changed in pairs:
        original = by_hand.remember(item, allow_secret=True).memory
        imported, remembered = is_caught(norn, changed), is_caught(by_hand, changed)
        by_hand.forget(original.id)
        counts.update({"caught if imported": imported, "caught if remembered": remembered})
        if verbose and not (imported and remembered):
            print(f"  imported {imported}, remembered {remembered}: {changed}")
    return counts


def crowd(norn, root, notes):
    """Counts the tasks that get their note in the top 5, before and after all documentation is imported."""
    ids = [norn.remember(each["note"]).memory.id for each in notes]

    def helped():
        norn.index()
        found = [
            [match.memory.id for match in norn.recall(each["task"], limit=5, budget=100_000).results]
            for each in notes
        ]
        return sum(own in others for own, others in zip(ids, found, strict=True))

    alone = helped()
    added = norn.run(import_files, [root, *root.glob("docs")]).counts["created"]
    return Counter(
        {"tasks": len(notes), "helped alone": alone, "sections": added, "helped among them": helped()}
    )


def read_lines(path):
    return [*map(json.loads, path.read_text("utf-8").splitlines())] if path.exists() else []


def measure(files, scratch, verbose):
    root = scratch / files.name
    norn = new_project(root, files)
    norn.run(import_files, [root])
    norn.index()
    memories, conflicts = norn.list(), norn.review("conflict")
    counts = Counter(
        memories=len(memories), flagged=len({each.id for item in conflicts for each in item.memories})
    )
    for item in conflicts if verbose else ():
        print(f"  {item.reason}:", *(repr(each.content[:200]) for each in item.memories))
    counts.update(ask(norn, read_lines(files.with_name(f"{files.name}.jsonl")), verbose))
    if notes := read_lines(files.with_name(f"{files.name}.notes.jsonl")):
        other = scratch / f"{files.name} with notes"
        counts.update(crowd(new_project(other, files), other, notes))
    pairs = changed_rules(root, {memory.record["source"] for memory in memories if not memory.expires_at})
    counts.update(correct(norn, new_project(scratch / f"{files.name} by hand"), pairs, verbose))
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--verbose", action="store_true", help="show each flag and each miss")
    options = parser.parse_args()
    total = Counter()
    with throwaway_home() as scratch:
        for files in sorted(path for path in options.folder.iterdir() if path.is_dir()):
            counts = measure(files, scratch, options.verbose)
            print(files.name, dict(counts), flush=True)
            total.update(counts)
    print("All:", ", ".join(f"{count:,} {name}" for name, count in total.items()))


if __name__ == "__main__":
    main()
