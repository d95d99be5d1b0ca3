"""Recall and reminders within and across languages: python -m benchmarks.languages CHECKOUT [--model NAME]

CHECKOUT is https://github.com/affaan-m/everything-claude-code (MIT) at c40b6c0, which has the same rule files
in English, Portuguese, Japanese and Chinese. The questions are model-written and model-labelled: a memory is
right if it is from the question's `file` and holds its `answer`, a piece of code that no translation changes.
A question without a file has no answer.
"""

import argparse
import shutil
from pathlib import Path

from benchmarks.common import read, throwaway_home, use_model
from benchmarks.rule_files import new_project
from norn_tui.features.briefing import reminders
from norn_tui.features.importing.importing import import_files

FOLDERS = {"en": "", "pt": "docs/pt-BR", "ja": "docs/ja-JP", "zh": "docs/zh-CN"}
RULES = ("coding-style", "git-workflow", "patterns", "performance", "security", "testing")
EXAMPLES = ("django-api", "go-microservice", "rust-api", "saas-nextjs")
COLUMNS = ("Recall@5", "All weak: answer in 5", "All weak: no answer", "Reminded", "Quiet: no answer")


def imported(folder, root):
    """A new project that has imported one language's files."""
    norn = new_project(root)
    rules = folder / "rules/common" if (folder / "rules/common").is_dir() else folder / "rules"
    files = [rules / f"{name}.md" for name in RULES]
    files += [folder / f"examples/{name}-CLAUDE.md" for name in EXAMPLES]
    norn.run(import_files, [Path(shutil.copy(file, root)) for file in files])
    assert norn.index().mode == "hybrid"
    return norn


def right_ids(memories, question):
    ids = {
        memory.id
        for memory in memories
        if memory.record["source"].startswith(question["file"]) and question["answer"] in memory.content
    }
    assert ids, question
    return ids


def measure(norn, questions, language):
    """Returns, for each of the columns, whether each question that counts there passed."""
    memories, agent = norn.list(), norn.as_client("benchmark")
    found, weak, rightly_weak, reminded, quiet = columns = [[] for _ in COLUMNS]
    for question in questions:
        results = norn.recall(question[language], limit=5, budget=100_000).results
        sections = agent.run(reminders.remind, question[language]).sections
        given = {item.memory.id for items in sections.values() for item in items}
        is_weak = all(match.weak for match in results)
        if not question["file"]:
            rightly_weak.append(is_weak)
            quiet.append(not given)
            continue
        right = right_ids(memories, question)
        found.append(any(match.memory.id in right for match in results))
        weak += [is_weak] * found[-1]
        reminded.append(bool(right & given))
    return columns


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--model", default="multilingual")
    options, questions = parser.parse_args(), read("language-questions.jsonl")
    print(f"| Rules | Questions | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 2)}")
    with throwaway_home() as scratch:
        use_model(options.model)
        for written, folder in FOLDERS.items():
            norn = imported(options.checkout / folder, scratch / written)
            for asked in FOLDERS:
                cells = (f"{sum(each)} of {len(each)}" for each in measure(norn, questions, asked))
                print(f"| {written} | {asked} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
