"""Time the check for triggers through the running server, and as a process.

Needs Linux. Each rule has four triggers, made of the words of the benchmarks' notes. CPU time includes git's.

python -m benchmarks.rule_speed [--rules 1000] [--files 1000]
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
from pathlib import Path

from benchmarks.common import NORN, git, project, seconds, texts, throwaway_home
from benchmarks.hook_speed import HELLO, ROUNDS, ask, cpu_seconds

CODE = "".join(f"def step_{line}(value):\n    return value + {line}\n\n" for line in range(100))
NEW = "".join(f"    total += price_of(item_{line}, currency)\n" for line in range(20))


def filled(folder, rules, files):
    """Return a project with rules, and one trigger of each."""
    root, chance = project(folder, notes := texts(rules)), random.Random(0)
    words = sorted(set(re.findall(r"[a-z]{3,}", " ".join(notes))))
    stored = json.loads((file := root / ".norn" / "memory.json").read_bytes())
    for record in stored["memories"]:
        calls = ["{}.{}(".format(*chance.sample(words, 2)) for _ in range(3)]
        record |= {"rule": True, "triggers": [*calls, "$ {} --{}".format(*chance.sample(words, 2))]}
    file.write_text(json.dumps(stored, indent=2))
    for number in range(files):
        (root / f"part{number}.py").write_text(CODE)
        os.utime(root / f"part{number}.py", (1e9, 1e9))  # Git reads a file again that is as new as its index.
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Code")
    return root, [record["triggers"][0] for record in stored["memories"]]


def events(root, number, trigger):
    """Do each kind of work, and yield its event and whether a rule must fire."""
    file = root / "part0.py"
    command = {"tool_name": "Bash", "tool_input": {"command": f"make test ROUND={number}"}}
    yield "Before a command", {"hook_event_name": "PreToolUse"} | command, False
    for name, new in (("After an edit", NEW), ("After an edit that fires", f"{NEW}    {trigger})\n")):
        file.write_text(CODE + new)
        edit = {"tool_name": "Edit", "tool_input": {"file_path": str(file), "new_string": new}}
        yield name, edit, new != NEW
    file.write_text(f"{CODE}{NEW}# {number}\n")
    yield "After a command that edits", command, False


def measure(folder, rules, files):
    (root, triggers), samples = filled(folder, rules, files), {}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([NORN, "serve"], cwd=root, text=True, **pipes) as server:

        def by_server(event):
            return ask(server, "tools/call", {"name": "hook", "arguments": event})["content"][0]["text"]

        def by_process(event):
            return subprocess.check_output([NORN, "hook"], cwd=root, input=json.dumps(event), text=True)

        def check(way, event, fires):
            assert ("Rule for" in way(event)) == fires, event

        def cpu():
            waited_for = Path(f"/proc/{server.pid}/stat").read_text().split()[15:17]  # Its git, in 10 ms.
            return cpu_seconds(server) + sum(map(int, waited_for)) / 100

        ask(server, "initialize", HELLO)
        for way in (by_server, by_process):
            common = {"hook_event_name": "PostToolUse", "session_id": way.__name__, "cwd": str(root)}
            way(common | {"hook_event_name": "SessionStart"})
            for number in range(ROUNDS):
                for name, event, fires in events(root, number, triggers[number]):
                    before, took = cpu(), seconds(check, way, common | event, fires)
                    samples.setdefault(name, {}).setdefault(way, []).append((took, cpu() - before))
    return samples


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, default=1000)
    parser.add_argument("--files", type=int, default=1000)
    options = parser.parse_args()
    print("| ms | Server, median | Its CPU time, mean | Process, median | Its CPU time, mean |")
    print("|---|---|---|---|---|")
    with throwaway_home() as scratch:
        for name, ways in measure(scratch / "project", options.rules, options.files).items():
            columns = (zip(*rows[1:], strict=True) for rows in ways.values())  # The first loads the code.
            figures = [
                each for took, cpu in columns for each in (statistics.median(took), statistics.mean(cpu))
            ]
            print(f"| {name} | {' | '.join(f'{each * 1000:.1f}' for each in figures)} |")
