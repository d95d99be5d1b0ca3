"""Time hooks and recall in a repository with many packages and followed notes, against one project.

Both hold the same notes, linked to the same files. The calls take turns, to be fair on a busy machine.

python -m benchmarks.projects [--packages 200] [--followed 5000]
"""

import argparse
import json
import statistics
import subprocess
import uuid
from contextlib import ExitStack
from functools import partial

from benchmarks.common import NORN, git, norn, project, seconds, texts, throwaway_home
from benchmarks.hook_speed import HELLO, ask
from norn_tui.core import clock
from norn_tui.core.model.memory_file import MemoryFile
from norn_tui.core.model.record import normalize

ROUNDS = 21
IN_EACH = 10  # Notes of a package, and of the root. The first is linked to the package's file.
IN_USE = 20  # Packages that this clone has written to.
_NEW = "A note that is not exported yet, number"


def repository(root, packages, followed, *, is_split):
    """Return a committed repository, with a project for each package or with one for all."""
    stock = iter(texts(followed + IN_EACH * (packages + 1)))
    own = [next(stock) for _ in range(IN_EACH)]
    company = [next(stock) for _ in range(followed)]
    notes = {f"packages/p{number}": [next(stock) for _ in range(IN_EACH)] for number in range(packages)}
    for folder, (first, *rest) in notes.items():
        path = "main.py" if is_split else f"{folder}/main.py"
        notes[folder] = [{"content": first, "links": [{"path": path}]}, *({"content": each} for each in rest)]
    project(root, own if is_split else [*own, *company, *(each for some in notes.values() for each in some)])
    for folder, some in notes.items():
        (root / folder / ".norn" if is_split else root / folder).mkdir(parents=True)
        (root / folder / "main.py").write_text("def main():\n    return 1\n")
        if is_split:
            records = [normalize({"id": str(uuid.uuid4()), "createdAt": clock.now()} | each) for each in some]
            document = MemoryFile({each["id"]: each for each in records})
            (root / folder / ".norn" / "memory.json").write_bytes(document.to_bytes())
    if is_split and company:
        norn(root, "follow", project(root.with_name("company"), company).as_uri())
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Packages")
    for number, folder in enumerate([*notes][:IN_USE]):
        norn(root / folder, "remember", f"{_NEW} {number}.")
    return root


def calls(root, folder, server):
    """Return what is timed, by name. Each takes a text that has not been asked before."""

    def event(name, **fields):
        return {"hook_event_name": name, "cwd": str(folder), **fields}

    def by_process(fields):
        return norn(folder, "hook", stdin=json.dumps(fields))

    def by_server(tool, arguments):
        return ask(server, "tools/call", {"name": tool, "arguments": arguments})["content"][0]["text"]

    read = event("PostToolUse", tool_name="Read", tool_input={"file_path": str(root / "packages/p0/main.py")})
    return {
        "Hook: the briefing": lambda text: by_process(event("SessionStart", session_id=uuid.uuid4().hex)),
        "Hook: a prompt": lambda text: by_process(event("UserPromptSubmit", prompt=text)),
        "Hook: a linked file": lambda text: by_process(read),
        "Hook in the server: a prompt": lambda text: by_server(
            "hook", event("UserPromptSubmit", prompt=text)
        ),
        "Hook in the server: a linked file": lambda text: by_server("hook", read),
        "`norn recall`": partial(norn, folder, "recall"),
        "MCP recall": lambda text: by_server("recall", {"query": text}),
    }


def measure(one, split, place):
    """Yield each call's name, with its median time in the two repositories."""
    with ExitStack() as servers:
        both = []
        for root in (one, split):
            norn(root / place, "import")
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            server = subprocess.Popen([NORN, "serve"], cwd=root / place, text=True, **pipes)
            ask(servers.enter_context(server), "initialize", HELLO)
            both.append(calls(root, root / place, server))
        for seed, name in enumerate(both[0], 1):
            questions = texts(ROUNDS, seed, sentences=1)
            assert all(each[name](questions[0]) or "prompt" in name for each in both), name
            rounds = [[seconds(each[name], question) for each in both] for question in questions]
            yield name, *map(statistics.median, zip(*rounds, strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packages", type=int, default=200)
    parser.add_argument("--followed", type=int, default=5000)
    options = parser.parse_args()
    with throwaway_home() as scratch:
        build = partial(repository, packages=options.packages, followed=options.followed)
        repositories = build(scratch / "one", is_split=False), build(scratch / "split", is_split=True)
        print("| Median | From | One project, ms | Packages, ms | Ratio |\n|---|---|---|---|---|")
        for where, start in (("the root", "."), ("a package", "packages/p0")):
            for call, flat, nested in measure(*repositories, start):
                print(f"| {call} | {where} | {flat * 1000:.1f} | {nested * 1000:.1f} | {nested / flat:.2f} |")
