"""Norn beside other memory servers, in one run, with the calls interleaved.

python -m benchmarks.peers [--sizes 1000 10000] [--mnemo COMMAND] [--service COMMAND]
                           [--cues] [--calls-only] [--in-a-row] [--keep FOLDER]

A peer's COMMAND has `{store}` for its data folder. It is run with `mcp` (a stdio server), with
`load FILE` (fill the store from a JSON list of texts) or with `cli ARGS…` after it.

With --cues, Norn's memories have titles and cues. The peers have no such fields, and get the text alone.
--calls-only times nothing but recall and remember over MCP. With --keep, each peer's filled store is
kept in FOLDER as NAME-SIZE, and later runs start from a copy of it. With --in-a-row, each server gets a few
calls at a time without a pause, and so finds the processor's caches warm.
"""

import argparse
import asyncio
import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import time
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import islice
from pathlib import Path

import psutil
from mcp import Client, StdioServerParameters

from benchmarks.common import NORN, cued, norn, project, seconds, texts, throwaway_home

CALLS = 50
IN_A_ROW = 10
LAUNCHES = 7
AGENTS = 4
PAUSE = 0.1  # So that what one server does after its reply is not timed as the next one's.
# Each system's tools: to store, to search, and the search's argument for the number of results.
TOOLS = {
    "Norn": ("remember", "recall", "limit"),
    "Mnemo": ("mnemo_remember", "mnemo_recall", "k"),
    "mcp-memory-service": ("memory_store", "memory_search", "limit"),
}


class System:
    def __init__(self, name, command, store, *, cues=False):
        self.name, self.store, self.has_cues = name, store, cues and not command
        self.command = shlex.split(command.format(store=store)) if command else [NORN, "-C", str(store)]
        self.is_norn = not command

    def load(self, contents, keep):
        """Fill the store. Returns the seconds that it took, unless it was copied."""
        if self.is_norn:
            project(self.store, cued(contents) if self.has_cues else contents)
            return seconds(norn, self.store, "import")
        kept = keep and keep / f"{self.name}-{len(contents)}"
        if kept and kept.exists():
            shutil.copytree(kept, self.store, symlinks=True)
            return None
        file = self.store.with_suffix(".json")
        file.write_text(json.dumps(contents))
        elapsed = seconds(subprocess.run, [*self.command, "load", file], check=True, capture_output=True)
        if kept:
            shutil.copytree(self.store, kept, symlinks=True)
        return elapsed

    def recall_by_command(self, query):
        command = [*self.command, *["cli"] * (not self.is_norn), "recall", query]
        return seconds(subprocess.run, command, check=True, capture_output=True)

    @asynccontextmanager
    async def connect(self):
        program, *arguments = [*self.command, "serve" if self.is_norn else "mcp"]
        server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
        async with Client(server, mode="legacy") as client:
            yield client

    async def call(self, client, job, text):
        store, search, count = TOOLS[self.name]
        tool, arguments = search, {"query": text, count: 5}
        if job == "remember":
            tool, arguments = store, cued([text], seed=text)[0] if self.has_cues else {"content": text}
        start = time.perf_counter()
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        return time.perf_counter() - start

    async def launch(self, query):
        start = time.perf_counter()
        async with self.connect() as client:
            await self.call(client, "recall", query)
            return time.perf_counter() - start

    async def megabytes(self, queries):
        """Resident memory of several connected servers that have each answered, with Norn's engine."""
        async with AsyncExitStack() as stack:
            for _ in range(AGENTS):
                client = await stack.enter_async_context(self.connect())
                for _ in range(3):
                    await self.call(client, "recall", next(queries))
                if self.is_norn:
                    await self.call(client, "remember", next(queries))
            processes = set(psutil.Process().children(recursive=True))
            if self.is_norn:
                processes.add(
                    psutil.Process(json.loads(norn(self.store, "--json", "engine", "status"))["pid"])
                )
            return sum(process.memory_info().rss for process in processes) / 2**20


async def time_calls(systems, queries, note, at_a_time):
    notes, rng = iter(texts(CALLS, seed=2)), random.Random(0)
    async with AsyncExitStack() as stack:
        clients = {system: await stack.enter_async_context(system.connect()) for system in systems}
        for job, source in (("recall", queries), ("remember", notes)):
            for done in range(0, CALLS, at_a_time):
                fresh = list(islice(source, at_a_time))
                for system, client in rng.sample(list(clients.items()), len(clients)):
                    await asyncio.sleep(PAUSE)
                    os.sync()  # Or a durable write waits for the disk to take what a peer left unsynced.
                    for text in fresh:
                        elapsed = await system.call(client, job, text)
                        if done >= IN_A_ROW:  # The first calls load what the later ones use.
                            note(f"MCP {job}, ms", system, elapsed * 1000)


async def time_processes(systems, queries, note):
    for _ in range(LAUNCHES):
        for system in systems:
            note("Launch to first MCP answer, s", system, await system.launch(next(queries)))
            if system.name != "mcp-memory-service":
                note("Command-line recall, s", system, system.recall_by_command(next(queries)))
    for system in systems:
        note(f"Memory of {AGENTS} agents, MB", system, await system.megabytes(queries))
    for _ in range(LAUNCHES):
        for system in systems:
            if system.is_norn:
                prompt = {
                    "hook_event_name": "UserPromptSubmit",
                    "cwd": str(system.store),
                    "prompt": next(queries),
                }
                note("Prompt hook, s", system, seconds(norn, system.store, "hook", stdin=json.dumps(prompt)))
                norn(system.store, "engine", "stop")
            if system.name != "mcp-memory-service":
                note("Command-line recall, engine down, s", system, system.recall_by_command(next(queries)))


async def measure(systems, size, options):
    """Each job's median for each system."""
    queries, samples = iter(texts(2000, seed=1, sentences=1)), {}

    def note(job, system, value):
        samples.setdefault(job, {}).setdefault(system.name, []).append(value)

    for system in systems:
        if elapsed := system.load(texts(size), options.keep):
            note("Indexing from nothing, s", system, elapsed)
    norn(systems[0].store, "import")  # In case the engine has idled out while the peers loaded.
    await time_calls(systems, queries, note, IN_A_ROW if options.in_a_row else 1)
    if not options.calls_only:
        await time_processes(systems, queries, note)
    return {
        job: {name: statistics.median(each) for name, each in by_name.items()}
        for job, by_name in samples.items()
    }


def report(size, names, medians):
    print(f"\n| {size:,} memories | {' | '.join(names)} | Best peer ÷ Norn |\n|{'---|' * (len(names) + 2)}")
    for job, values in medians.items():
        cells = (
            f"{values[name]:.3g}"
            if values.get(name, 1e9) < 1000
            else f"{values[name]:.0f}"
            if name in values
            else ""
            for name in names
        )
        peers = [value for name, value in values.items() if name != "Norn"]
        print(
            f"| {job} | {' | '.join(cells)} | {f'{min(peers) / values[names[0]]:.2f}' if peers else ''} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--mnemo")
    parser.add_argument("--service")
    parser.add_argument("--cues", action="store_true")
    parser.add_argument("--calls-only", action="store_true")
    parser.add_argument("--in-a-row", action="store_true")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    peers = {"Mnemo": options.mnemo, "mcp-memory-service": options.service}
    commands = {"Norn": None} | {name: command for name, command in peers.items() if command}
    for size in options.sizes:
        with throwaway_home() as folder:
            systems = [
                System(name, command, folder / name, cues=options.cues) for name, command in commands.items()
            ]
            report(size, list(commands), asyncio.run(measure(systems, size, options)))
