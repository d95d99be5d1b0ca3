"""Time every command and MCP tool, and the work around git, with the engine up.

python -m benchmarks.commands [--sizes 100 10000 50000]
"""

import argparse
import asyncio
import json
import os
import statistics
import time

from mcp import Client, StdioServerParameters

from benchmarks.common import NORN, git, norn, project, seconds, texts, throwaway_home
from norn_tui import Norn

ROUNDS = 3
READS = ["list --limit 50", "list", "status", "stats", "diff", "log", "check", "context", "doctor", "import"]
READS += [
    "list --since 1d --limit 50",
    "diff HEAD~1 --format markdown",
    "tidy",
    "seed --again",
    "uninstall",
    "init",
]


def time_commands(root, note):
    for text in texts(ROUNDS, seed=1):
        note("norn remember", seconds(norn, root, "remember", text))
        memory_id = json.loads(norn(root, "--json", "list", "--limit", 1))[0]["id"]
        note("norn recall", seconds(norn, root, "recall", text[:50]))
        note("norn edit", seconds(norn, root, "edit", memory_id, "--content", f"Edited: {text}"))
        for command in ("show", "forget", "restore"):
            note(f"norn {command}", seconds(norn, root, command, memory_id))
        note("norn export", seconds(norn, root, "export"))
        git(root, "commit", "-qam", "Share")
        note("norn log ID", seconds(norn, root, "log", memory_id))
        for command in READS:
            note(f"norn {command}", seconds(norn, root, *command.split()))
        prompt = {"hook_event_name": "UserPromptSubmit", "cwd": str(root), "prompt": text}
        note("norn hook, on a prompt", seconds(norn, root, "hook", stdin=json.dumps(prompt)))


async def time_tools(root, note):
    server = StdioServerParameters(command=NORN, args=["serve"], cwd=root, env=dict(os.environ))
    async with Client(server) as client:

        async def call(tool, **arguments):
            start = time.perf_counter()
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            note(f"MCP {tool}", time.perf_counter() - start)
            return result.content[0].text

        for text in texts(15, seed=2):
            memory_id = (await call("remember", content=text)).split("\n[")[1][:8]
            await call("recall", query=text[20:80])
            await call("get", id=memory_id)
            await call("list")
            await call("feedback", id=memory_id, verdict="helped")
            await call("context", task=text[:60])
            await call("update", id=memory_id, content=f"Edited: {text}")
            await call("forget", id=memory_id)
        for prompt in ("seed", "tidy", "wrap-up") * ROUNDS:
            start = time.perf_counter()
            await client.get_prompt(prompt)
            note(f"MCP prompt {prompt}", time.perf_counter() - start)


def time_git(root, note):
    """A teammate's branch edits 10 memories while this one adds one; then it is merged."""
    library = Norn(root)
    for number in range(ROUNDS):
        git(root, "worktree", "add", "-q", other := root.with_name(f"teammate{number}"))
        file = other / ".norn" / "memory.json"
        text = file.read_text("utf-8")
        for memory in library.list(limit=10):
            text = text.replace(json.dumps(memory.content), json.dumps(f"Revised. {memory.content}"))
        file.write_text(text, "utf-8")
        git(other, "commit", "-qam", "Edit ten")
        library.remember(f"Added here in round {number}")
        library.export()
        git(root, "commit", "-qam", "Add one")
        library.index()
        note("git merge, through the driver", seconds(git, root, "merge", "--no-edit", other.name))
        note("first norn recall after it", seconds(norn, root, "recall", "revised"))


def measure(size):
    samples = {}

    def note(job, elapsed):
        samples.setdefault(job, []).append(elapsed)

    with throwaway_home() as folder:
        root = project(folder / "project", texts(size))
        note("first norn import", seconds(norn, root, "import"))
        time_commands(root, note)
        asyncio.run(time_tools(root, note))
        time_git(root, note)
    return {job: statistics.median(values) for job, values in samples.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000, 50_000])
    sizes = parser.parse_args().sizes
    columns = [measure(size) for size in sizes]
    print(f"| Median, ms | {' | '.join(f'{size:,}' for size in sizes)} |\n|{'---|' * (len(sizes) + 1)}")
    for job in columns[0]:
        print(f"| {job} | {' | '.join(f'{column[job] * 1000:,.0f}' for column in columns)} |")
