"""Time the hook after a file is read: as a process, and as a call to the running server.

Needs Linux. CPU time is that of the hook's process or of the server, and holds on a busy machine too.

python -m benchmarks.hook_speed [--size 1000] [--beside PATH/TO/ANOTHER/norn]
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.common import NORN, git, project, seconds, texts, throwaway_home

ROUNDS = 25
LINKED = 50
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "claude-code", "version": "1"},
}


def filled(folder, size, program):
    """A project in which memories link to some functions, each in a file of its own."""
    root = project(folder, texts(size))
    for number in range(2 * LINKED):
        body = "".join(
            f"def step_{number}_{line}(value):\n    return value + {line}\n\n" for line in range(60)
        )
        (root / f"part{number}.py").write_text(body)
    file = root / ".norn" / "memory.json"
    stored = json.loads(file.read_bytes())
    for number, record in enumerate(stored["memories"][:LINKED]):
        record["links"] = [{"path": f"part{number}.py", "symbol": f"step_{number}_0"}]
    file.write_text(json.dumps(stored, indent=2))
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Code")
    subprocess.run([program, "list", "--limit", "1"], cwd=root, check=True, capture_output=True)
    return root


def reading(root, number):
    """An event without a conversation, so that nothing counts as said before and no briefing is due."""
    call = {"tool_name": "Read", "tool_input": {"file_path": str(root / f"part{number}.py")}}
    return {"hook_event_name": "PostToolUse", "cwd": str(root)} | call


def by_process(program, root, number):
    event = json.dumps(reading(root, number))
    done = subprocess.run([program, "hook"], cwd=root, input=event, capture_output=True, text=True)
    assert bool(done.stdout) == (number < LINKED) and not done.stderr, done


def ask(server, method, parameters):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
    print(json.dumps(message), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())["result"]


def by_server(server, root, number):
    result = ask(server, "tools/call", {"name": "hook", "arguments": reading(root, number)})
    assert bool(result["content"][0]["text"]) == (number < LINKED), result


def cpu_seconds(server):
    """The time that the ended child processes and the server's threads have run so far."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    threads = Path(f"/proc/{server.pid}/task").glob("*/schedstat")
    return ended.ru_utime + ended.ru_stime + sum(int(each.read_text().split()[0]) for each in threads) / 1e9


def timed(server, way, number):
    before = cpu_seconds(server)
    return seconds(way, number), cpu_seconds(server) - before


def measure(folder, size, beside):
    root, samples = filled(folder / "project", size, NORN), {}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([NORN, "serve"], cwd=root, text=True, **pipes) as server:
        ask(server, "initialize", HELLO)
        ways = {"Server": partial(by_server, server, root), "Process": partial(by_process, NORN, root)}
        if beside:
            ways["Process, the other"] = partial(by_process, beside, filled(folder / "other", size, beside))
        ways["Python alone"] = lambda _: subprocess.run([sys.executable, "-c", ""])
        for number in range(ROUNDS):
            for name, way in ways.items():
                row = (*timed(server, way, LINKED + number), *timed(server, way, number))
                samples.setdefault(name, []).append(row)
    return samples


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--beside", help="another version's `norn`, to time in turn with this one")
    options = parser.parse_args()
    print(
        "| Median, ms | Nothing to say | Its CPU time | A linked file | Its CPU time |\n|---|---|---|---|---|"
    )
    with throwaway_home() as scratch:
        for name, rows in measure(scratch, options.size, options.beside).items():
            columns = zip(*rows, strict=True)
            print(f"| {name} | {' | '.join(f'{statistics.median(each) * 1000:.1f}' for each in columns)} |")
