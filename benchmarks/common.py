"""What the benchmarks share: a throw-away home, made-up memories and a project to put them in."""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

from norn_tui.core import clock, config, paths
from norn_tui.core.clients.shell import MARKS
from norn_tui.core.model.memory_file import MemoryFile
from norn_tui.core.model.record import KINDS, normalize
from norn_tui.core.store import readable

DATA = Path(__file__).parent / "data"
NORN = str(Path(sys.executable).with_name("norn"))


@contextmanager
def throwaway_home():
    """Yields a scratch folder. Only the model cache is the user's."""
    saved = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="norn-") as folder:
        os.environ["NORN_MODELS"] = str(paths.models_dir())
        os.environ |= {"HOME": folder, "NORN_HOME": f"{folder}/home"}
        for name in ("PYTHONDONTWRITEBYTECODE", "NORN_AGENT_ID", *MARKS):
            os.environ.pop(name, None)
        Path(folder, ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n")
        try:
            yield Path(folder)
        finally:
            norn(folder, "engine", "stop")
            os.environ.clear()
            os.environ |= saved


def use_model(name):
    """Sets the model, by its name or its folder, in the throw-away home."""
    if name:
        config.save("model", name)


def read(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").splitlines()]


def norn(folder, *arguments, stdin=""):
    done = subprocess.run(
        [NORN, *map(str, arguments)], cwd=folder, input=stdin, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"norn {' '.join(map(str, arguments))}: {done.stdout}{done.stderr}")
    return done.stdout


def git(folder, *arguments):
    subprocess.run(["git", *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def texts(count, seed=0, sentences=2):
    """Distinct texts: short sentences of the coding notes, each with a third of its words exchanged."""
    notes = " ".join(note["text"] for note in read("coding-memories.jsonl"))
    stock = [each.split() for each in re.split(r"(?<=\.) ", notes) if 40 < len(each) < 100 and each.isascii()]
    words = sorted(set(re.findall(r"\b[a-z]{4,}\b", notes)))
    rng, made = random.Random(seed), {}

    def sentence():
        first, *middle, last = rng.choice(stock)
        return " ".join(
            [first, *(rng.choice(words) if rng.random() < 1 / 3 else word for word in middle), last]
        )

    while len(made) < count:
        made[" ".join(sentence() for _ in range(sentences))] = None
    return list(made)


def cued(contents, seed=0):
    """The arguments of `remember` for each text, with a made-up title and cue of the usual lengths."""
    stock, rng = (
        [note for note in read("coding-memories.jsonl") if note["text"].isascii()],
        random.Random(seed),
    )

    def spliced(key):
        first, second = (note[key].split() for note in rng.sample(stock, 2))
        return " ".join(first[: len(first) // 2] + second[len(second) // 2 :])

    return [{"content": text, "title": spliced("title"), "when": spliced("when")} for text in contents]


def project(folder, contents):
    """A repository whose committed memory.json holds these texts, plain or `cued`. Norn has not read it."""
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    norn(folder, "init")
    records = [
        normalize(
            {
                "id": str(uuid.uuid4()),
                "kind": KINDS[number % 8],
                "tags": [f"tag{number % 20}"],
                "createdAt": clock.now(-number),
            }
            | ({"content": text} if isinstance(text, str) else text)
        )
        for number, text in enumerate(contents)
    ]
    (folder / ".norn" / "memory.json").write_bytes(
        MemoryFile({each["id"]: each for each in records}).to_bytes()
    )
    readable.write(folder / ".norn" / "memory.json", readable.layout(records))
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Memories")
    return folder
