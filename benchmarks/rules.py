"""Whether a team's rules reach an agent that never asks, what that costs, and how often they fire needlessly.

python -m benchmarks.rules CLONE [--sizes SIZE…] [--commits COUNT] [--briefing CHARACTERS]

CLONE is a full clone of https://github.com/Textualize/rich (MIT), which is left as it is. The data in
`data/rich` is model-written, in three roles that did not see each other's work: the rules and one task for
each; the notes, saved over MCP; and the commands and added lines of an agent that had no notes.

Each task is one conversation, replayed through `norn hook` as Claude Code. No command is run: the agent's
lines are written when its first writing command would have run. Docstrings of the standard library fill the
memory up. Past commits go through the hook's matcher, without the hook.
"""

import argparse
import ast
import asyncio
import json
import os
import random
import re
import sysconfig
import uuid
from pathlib import Path
from statistics import mean

from mcp import Client, StdioServerParameters

from benchmarks.common import NORN, git, norn, read, throwaway_home
from norn_tui import Norn
from norn_tui.core.git.added import added_by
from norn_tui.core.git.runner import run
from norn_tui.core.model.memory_file import MemoryFile
from norn_tui.core.model.record import normalize
from norn_tui.features.memories.rules import fired

COMMIT = "42899d8a"
NOTES, TASKS = read("rich/notes.jsonl"), read("rich/tasks.jsonl")


def docstrings():
    for file in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py")):
        if re.search("site-packages|test|lib2to3|idlelib", str(file)):
            continue
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                text = " ".join(re.split(r"(?<=\.) ", " ".join((ast.get_docstring(node) or "").split()))[:2])
                if 70 < len(text) < 320 and text.endswith("."):
                    yield text, f"In {file.stem}, {node.name}: {text}"


def filler(count):
    """Unrelated notes, of the same kinds and ages as the others."""
    rng = random.Random(1)
    for text in rng.sample(list(dict(docstrings()).values()), count) if count > 0 else ():
        like = rng.choice(NOTES)
        key = str(uuid.UUID(int=rng.getrandbits(128), version=4))
        yield {"id": key, "content": text} | {name: like[name] for name in ("kind", "createdAt", "agent")}


def checkout(clone, root, size, briefing):
    git(root.parent, "clone", "-q", "--no-checkout", clone.resolve(), root)
    git(root, "checkout", "-q", "-B", "benchmark", COMMIT)
    norn(root, "init")
    records = {each["id"]: normalize(each) for each in (*NOTES, *filler(size - len(NOTES)))}
    (root / ".norn/memory.json").write_bytes(MemoryFile(records).to_bytes())
    if briefing:
        (root / ".norn/config.toml").write_text(f"briefing_characters = {briefing}\n")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Memories")
    assert json.loads(norn(root, "--json", "import"))["mode"] == "hybrid"
    return root


async def tool_list(root):
    """The characters of the server's instructions and of its tools, as they are sent."""
    server = StdioServerParameters(command=NORN, args=["-C", str(root), "serve"], env=dict(os.environ))
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
        sent = "".join(tool.model_dump_json(by_alias=True, exclude_none=True) for tool in tools)
        return len(client.instructions) + len(sent)


def write(root, hunks):
    for hunk in hunks:
        file, start = root / hunk["path"], hunk["line"] - 1
        lines = file.read_text("utf-8").split("\n") if file.exists() else [""]
        lines[start : start + hunk["removed"]] = hunk["added"]
        file.write_text("\n".join(lines), "utf-8")


def replay(root, task):
    """Returns the briefing, and all that the hook said after it."""
    conversation = {"session_id": str(uuid.uuid4()), "cwd": str(root)}

    def hook(name, **fields):
        event = json.dumps({"hook_event_name": name} | conversation | fields)
        reply = json.loads(norn(root, "hook", "--client", "claude-code", stdin=event) or "{}")
        said = reply.get("hookSpecificOutput", {})
        return said.get("additionalContext") or said.get("permissionDecisionReason") or ""

    briefing = hook("SessionStart", source="startup")
    later = hook("UserPromptSubmit", prompt=task["prompt"])
    for number, command in enumerate(task["commands"]):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": str(uuid.uuid4())}
        later += hook("PreToolUse", **call)
        if number == task["writing"]:
            write(root, task["hunks"])
        later += hook("PostToolUse", **call)
    git(root, "add", "-A")
    git(root, "commit", "-qm", "A task")
    return briefing, later


def row(root, size):
    contents = {note["id"]: note["content"] for note in NOTES}
    tools, said = asyncio.run(tool_list(root)), [replay(root, task) for task in TASKS]
    arrived = [
        [contents[task["rule"]] in text for text in texts] for task, texts in zip(TASKS, said, strict=True)
    ]
    counts = (sum(map(any, arrived)), *map(sum, zip(*arrived, strict=True)))
    lengths = [tools, *(mean(map(len, texts)) for texts in zip(*said, strict=True))]
    cells = [f"{count} of {len(TASKS)}" for count in counts]
    return f"| {size:,} | {' | '.join(cells + [f'{each:,.0f}' for each in (*lengths, sum(lengths))])} |"


def quiet_commits(root, count):
    """The number of past commits, other than merges, on whose added lines no rule fires."""
    library, commits = Norn(root), run(root, "rev-list", "--no-merges", f"-{count}", COMMIT).decode().split()
    firings = (library.run(fired, added_by(root, f"{commit}^", commit)) for commit in commits)
    return sum(not any(firing.memory.rule for firing in each) for each in firings)


def main(options):
    print("| Notes | Rule in full | in the briefing | later | Tools | Briefing | Reminders | Characters |")
    print(f"|{'---|' * 8}")
    with throwaway_home() as folder:
        for size in options.sizes:
            root = checkout(options.clone, folder / f"rich-{size}", size, options.briefing)
            print(row(root, size), flush=True)
        if options.commits:
            print(f"\nNo rule fires on {quiet_commits(root, options.commits)} of {options.commits} commits.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[len(NOTES), 3000])
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--briefing", type=int)
    main(parser.parse_args())
