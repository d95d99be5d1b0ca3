"""Replays real commits: how often is a linked memory flagged, and how often is a symbol followed?

    python -m benchmarks.drift REPOSITORY... [--commits 300] [--show]

Each repository is cloned, so it is left as it is. Before each commit, memories are linked to what it changes:

- to each symbol with a doc comment, that comment. If the commit leaves the comment alone, the memory counts
  as still true; if it takes words out of the comment, as outdated.
- to each settings file, a sentence on each of a few of its `key: value` lines.
- to each function or class that the commit takes out of its file, a memory that names nothing.
"""

import argparse
import random
import re
import statistics
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from benchmarks.common import git, throwaway_home
from norn_tui import Norn
from norn_tui.core.code.difference import differences
from norn_tui.core.code.drift import Drift
from norn_tui.core.code.languages import is_source
from norn_tui.core.code.linker import Linker
from norn_tui.core.code.versions import FileVersion
from norn_tui.core.errors import InputError
from norn_tui.core.git.runner import ObjectReader
from norn_tui.features.upkeep.seeding.history import is_incidental

SETTING = re.compile(r"""[\s-]*"?([A-Za-z][\w.-]+)"? ?[:=] "?'?([\w^~>=.\[][^#{$]{0,50}?)["',]*""")
SENTENCES = (
    "We keep `{key}` at {value} on purpose.",
    "Do not change the {words} from {value}: it broke a release.",
)
DOCSTRING = re.compile(r'(?:(?!\n\s*(?:async def|def|class) ).)*?:\n\s*r?"""(.*?)"""', re.DOTALL)


def doc_comment(version, symbol):
    if version.path.endswith(".py"):
        found = DOCSTRING.match(re.sub(r"\A(?:\s*@.*\n)*", "", version.text_of(symbol)).lstrip())
        return " ".join(found[1].split()) if found else ""
    lines = []
    for line in reversed(version.lines[: version.rows(symbol)[0]]):
        if not re.match(r"\s*(//|/\*|\*)", line):
            break
        lines.insert(0, line.strip(" \t/*"))
    return " ".join(" ".join(lines).split())


def symbol_cases(old, new, chance):
    """Yield each case as its group, its target and its memory's text."""
    removed = [each for each in old.symbols() if not new.has(each) and old.kind(each) != "variable"]
    for symbol in chance.sample(removed, min(len(removed), 3)):
        yield "symbol that left its file", f"{old.path}::{symbol}", "A fact."
    for symbol in filter(new.has, old.symbols()):
        if (
            old.text_of(symbol) == new.text_of(symbol)
            or not 40 <= len(text := doc_comment(old, symbol)) <= 700
        ):
            continue
        if old.fingerprint(symbol) != new.fingerprint(symbol):
            after = doc_comment(new, symbol)
            if after == text:
                yield "changed symbol, still true", f"{old.path}::{symbol}", text
            elif set(re.findall(r"\w+", text.lower())) - set(re.findall(r"\w+", after.lower())):
                yield "changed symbol, outdated", f"{old.path}::{symbol}", text


def setting_cases(old, new, chance):
    before, after = (Counter(line.strip(" ,") for line in each.lines) for each in (old, new))
    found = [
        match for line in old.lines if (match := SETTING.fullmatch(line)) and before[line.strip(" ,")] == 1
    ]
    for group, is_kept in (("changed file, other lines", True), ("changed file, the named line", False)):
        lines = [match for match in found if bool(after[match[0].strip(" ,")]) == is_kept]
        for match in chance.sample(lines, min(len(lines), 2)):
            key, value = match.groups()
            yield (
                group,
                old.path,
                chance.choice(SENTENCES).format(key=key, words=re.sub("[-_]", " ", key), value=value),
            )


def cases(sources, commit, chance):
    for path in sources.git_fields(
        "diff", "-z", "--name-only", "--no-renames", "--diff-filter=MD", "HEAD", commit
    )[:20]:
        old, new = (
            FileVersion(path, sources.read(path) or ""),
            FileVersion(path, sources.read_at(commit, path, ObjectReader(sources.root)) or ""),
        )
        if is_incidental(path) or len(old.text) > 100_000:
            continue
        if is_source(path):
            yield from symbol_cases(old, new, chance)
        elif (
            new.text and old.is_small() and path.endswith((".yml", ".yaml", ".toml", ".json", ".ini", ".cfg"))
        ):
            yield from setting_cases(old, new, chance)


def replay(source, scratch, count, show):
    git(scratch, "clone", "-q", source, clone := Path(tempfile.mkdtemp(dir=scratch)))
    drift, chance = Drift(Norn(clone).project, scratch / f"{clone.name}-cache"), random.Random(1)
    tally, times = Counter(), {"following a symbol": [], "a diff": []}
    for commit in (
        drift.sources.git("rev-list", "--no-merges", "--min-parents=1", f"-{count}", "HEAD").decode().split()
    ):
        git(clone, "checkout", "-qf", f"{commit}^")
        linked = []
        for group, target, text in cases(drift.sources, commit, chance):
            with suppress(InputError):
                linked.append((group, Linker(drift, clone).checked(target, text), text))
        if linked:
            git(clone, "checkout", "-qf", commit)
        for group, link, text in linked:
            start = time.perf_counter()
            states = drift.states([link], [])
            now, flag = states[link]
            if is_about_moves := group == "symbol that left its file":
                times["following a symbol"].append(time.perf_counter() - start)
            tally[group, "all"] += 1
            tally[group, "counted"] += bool(now if is_about_moves else flag)
            start = time.perf_counter()
            diff = "\n".join(differences(drift, states, "2000-01-01T00:00:00Z"))
            times["a diff"] += [time.perf_counter() - start] if flag else []
            if show:
                print(
                    f"## {group}",
                    flag,
                    commit[:8],
                    link.target,
                    now and now.target,
                    f"{text}\n{diff}",
                    sep=" | ",
                )
    print(
        source.name,
        *(f"{what}: median {1000 * statistics.median(each or [0]):.0f} ms." for what, each in times.items()),
    )
    return tally


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--show", action="store_true", help="print every case")
    options, total = parser.parse_args(), Counter()
    with throwaway_home() as scratch:
        for source in options.repositories:
            total += replay(source.resolve(), scratch, options.commits, options.show)
    for group in sorted({group for group, _ in total}):
        counted, every = total[group, "counted"], total[group, "all"]
        verb = "followed" if "left" in group else "flagged"
        print(f"{group}: {counted} of {every} {verb} ({counted / every:.0%})")


if __name__ == "__main__":
    main()
