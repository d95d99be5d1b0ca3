"""Whatever a file holds, an import gives a report or a clear error, and a second one changes nothing."""

import json
import random
from contextlib import suppress

import pytest

from norn_tui.core.errors import InputError
from norn_tui.features.importing.formats.reading import read_paths

SHAPES = [
    "id content kind tags createdAt updatedAt scope links replaces was order source imported forgotten",
    "id content scope lastAccessedAt projectHash channel expiresAt title tags",
    "content content_hash metadata tags created_at memory_type superseded_by",
    "id project_id category title content topic_key entities",
    "name entityType observations",
    "from to relationType",
]
VALUES = [None, True, -1, 1e300, 1782896400, "", " ", "team", "2026-07-01", "9999-12-31T23:59:59.999Z", "\0é"]
VALUES += [[], {}, [None], [[1]], ["a", 2], {"superseded_by": [1]}, [{"path": 1, "file_path": ["a"]}]]
FRONTS = [
    "type: user",
    "permalink: a\ntype: [b]",
    "globs: *.ts",
    "tags: {a: b}\ndate: x",
    "a: &a [*a]",
    "? [a]\n: b",
]
LINES = [
    "# W",
    "### W",
    "W",
    "W:",
    "===",
    "---",
    "- W and a long tail to it",
    "  - W",
    "-",
    "1. W",
    "> W",
    "",
]
LINES += [
    "```",
    "    W",
    "\t* W",
    "<div>",
    "<never>",
    "</never>",
    "- Otherwise W and a tail",
    ".. note:: W",
    ".. code::",
    "== W",
    "----",
    "[W]: /url",
    "| W |",
    "- [idea] W #tag",
    "- uses [[W]]",
    "Status: W",
]


def json_file(chance):
    def value(key):
        usual = "2026-07-01" if key.lower().endswith(("edat", "sat", "_at")) else f"w{chance.randrange(50)}"
        return chance.choice(VALUES) if chance.random() < 0.15 else usual

    shapes = chance.choices(SHAPES, k=4)
    items = [{key: value(key) for key in shape.split() if chance.random() < 0.9} for shape in shapes]
    text = json.dumps(items, indent=1) if chance.random() < 0.5 else "\n".join(map(json.dumps, items))
    cut = chance.randrange(len(text))
    return text[:cut] + chance.choice(',]}"\\') + text[cut + 1 :] if chance.random() < 0.2 else text


def markdown_file(chance, lines=LINES):
    return "\n".join(
        line.replace("W", f"w{number}x") for number, line in enumerate(chance.choices(lines, k=15))
    )


@pytest.mark.parametrize(
    "name", ["notes.json", "AGENTS.md", "adr/0001.md", "adr/1.rst", "adr/1.adoc", "notes.txt"]
)
def test_random_files_import_once(repo, name):
    chance, changed = random.Random(name), 0
    for _ in range(30):
        front = f"---\n{chance.choice(FRONTS)}\n---\n" * (chance.random() < 0.4)
        repo.write(name, json_file(chance) if name.endswith("json") else front + markdown_file(chance))
        first = None
        with suppress(InputError):
            first = repo.import_files([repo.root / name], scope="private")
        if first:
            changed += len(first.changes)
            assert repo.import_files([repo.root / name], scope="private").changes == []
            assert repo.norn.review("outdated") == []
    assert changed > 15


def test_cutting_a_document_loses_no_word(tmp_path):
    chance, file = random.Random(1), tmp_path / "AGENTS.md"
    without_headings = [line for line in LINES if not line.startswith(("#", "===", "---")) and line != "-"]
    for _ in range(500):
        file.write_text(text := markdown_file(chance, without_headings))
        [read] = read_paths([file], tmp_path)
        kept = " ".join(
            [*(note.record["content"] for note in read.notes), *(each.reason for each in read.skipped)]
        )
        assert [number for number in range(15) if f"w{number}x" in text and f"w{number}x" not in kept] == []
