"""The sets of notes and questions that quality is measured on, and an agent that saves them over MCP."""

import json
import os
import random
import re
from contextlib import asynccontextmanager
from typing import NamedTuple

from mcp import Client, StdioServerParameters

from benchmarks.common import DATA, NORN, norn, project

FOLDERS = [DATA, *sorted(file.parent for file in DATA.glob("*/coding-memories.jsonl"))]
ENTRY = re.compile(r"^\[(\w{8})\](?: \(([^)]*)\))?", re.MULTILINE)


class Question(NamedTuple):
    text: str
    relevant: set[str]
    type: str


class NoteSet(NamedTuple):
    name: str
    notes: dict[str, dict]  # The arguments of `remember`, by the note's name.
    questions: list[Question]

    def without_cues(self):
        notes = {name: without_cues(note) for name, note in self.notes.items()}
        return NoteSet(f"{self.name}, no cues", notes, self.questions)

    def sample(self, size, seed):
        """Some of the notes. A question that loses all its answers is left out."""
        notes = dict(random.Random(seed).sample(list(self.notes.items()), size))
        questions = [
            each._replace(relevant=each.relevant & notes.keys())
            for each in self.questions
            if not each.relevant or each.relevant & notes.keys()
        ]
        return NoteSet(f"{self.name}, samples of {size}", notes, questions)


def without_cues(note):
    return {key: value for key, value in note.items() if key not in ("title", "when")}


def lines(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def coding(folder):
    notes = {
        each["id"]: {"content": each["text"]}
        | {key: each[key] for key in ("kind", "title", "when") if key in each}
        for each in lines(folder / "coding-memories.jsonl")
    }
    questions = [
        Question(each["query"], set(each["relevant"]), each["type"])
        for each in lines(folder / "coding-queries.jsonl")
    ]
    return NoteSet("payments" if folder.resolve() == DATA.resolve() else folder.name, notes, questions)


def locomo(file):
    """Each turn is one memory. Questions of category 5 or without evidence are left out."""
    data = json.loads(file.read_text("utf-8"))
    turns = [turn for name, session in data.items() if re.fullmatch(r"session_\d+", name) for turn in session]
    notes = {turn["dia_id"]: {"content": f"{turn['speaker']}: {turn['text']}"} for turn in turns}
    questions = [
        Question(each["question"], relevant, "question")
        for each in data["qa"]
        if each["category"] != 5 and (relevant := notes.keys() & each["evidence"])
    ]
    return NoteSet("LoCoMo", notes, questions)


class Store(NamedTuple):
    root: object
    client: Client
    ids: dict[str, str]  # Each note's short id, by its name.
    replies: list[str]  # To the saving of each.

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result
        return result.content[0].text


@asynccontextmanager
async def saved(folder, notes):
    """Yields a new project in `folder` in which an agent has saved the notes, with its index complete."""
    root = project(folder / os.urandom(4).hex(), [])
    server = StdioServerParameters(command=NORN, args=["-C", str(root), "serve"], env=dict(os.environ))
    async with Client(server) as client:
        store = Store(root, client, {}, [])
        for name, note in notes.items():
            store.replies.append(await store.call("remember", **note))
            store.ids[name] = ENTRY.search(store.replies[-1])[1]
        assert json.loads(norn(root, "--json", "import"))["mode"] == "hybrid"
        yield store
