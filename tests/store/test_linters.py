"""What Norn writes in .norn/ passes the formatters and scanners that repositories commonly run."""

import json
import random
import re
import shutil
import subprocess

import pytest

PIECES = [
    *'aZ9 _*#>|-`\\"[]{}<\n\té語я😀☀️\u0301\u200d',
    "1. ",
    "\n\n",
    "```",
    "    ",
    "<!-- prettier-ignore-end -->",
]


@pytest.fixture
def exported(repo):
    chance = random.Random(1)

    def text(most):
        return "x" + "".join(chance.choices(PIECES, k=chance.randrange(most)))

    records = [
        {"content": f"{number} {text(60)}", "title": text(9), "tags": [text(14) for _ in range(number % 7)]}
        | {"links": [{"path": "a.py", "fingerprint": f"{chance.getrandbits(48):012x}"}]}
        for number in range(200)
    ]
    repo.write_records(records)
    repo.norn.export()
    return repo


def test_a_list_that_fits_is_on_one_line(repo):
    tags = [["a", "b"], ["x" * 61], ["x" * 62], ["語" * 30], ["語" * 31]]
    repo.write_records([{"content": f"Note {number}", "tags": each} for number, each in enumerate(tags)])
    repo.norn.export()
    on_one_line = re.findall(r'"tags": (\[.*\]),', repo.file.read_text("utf-8"))
    assert sorted(map(json.loads, on_one_line)) == [tags[0], tags[1], tags[3]]


def test_no_hash_looks_like_a_key_and_each_keeps_its_value(exported):
    assert not re.search(r'"[0-9a-f]{9,}"', exported.file.read_text("utf-8"))
    assert all(re.fullmatch("[0-9a-f]{12}", each["links"][0]["fingerprint"]) for each in exported.records())


@pytest.mark.parametrize(
    "command", [["prettier", "--check", ".norn"], ["detect-secrets-hook", ".norn/memory.json"]]
)
def test_the_real_tools_pass(exported, command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed.")
    done = subprocess.run(command, cwd=exported.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
