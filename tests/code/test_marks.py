"""Which edits bear on a memory: those to the lines of a file that it names, or to its marked parts."""

import random

import pytest
from support import Repo

from norn_tui.core.code.versions import FileVersion
from norn_tui.features.symbols.code_browsing import code_diff

UPLOAD = """\
def upload(client, path, bucket):
    size = os.stat(path).st_size
    name = os.path.basename(path)
    headers = {"Content-Type": guess(name)}
    if size > MAX_SIZE:
        raise TooLarge(name)
    metrics.count("uploads")
    for attempt in range(3):
        reply = client.put(bucket, name, headers=headers, timeout=30)
        if reply.ok:
            break
        time.sleep(2**attempt)
    cleanup(path)
    return reply
"""
STORE = """\
class Store:
    limit = 100

    def get(self, key):
        return self.rows.get(key)

    def put(self, key, value):
        self.rows[key] = value
"""
CI = """\
name: CI
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        python-version: ["3.11", "3.12"]
    services:
      db:
        image: postgres:16
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
      - name: Run the tests
        run: pytest -n0
  docs:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: mkdocs build
"""
PROJECT = """\
[project]
name = "shop"
version = "1.4.0"
requires-python = ">=3.11"
dependencies = [
    "click>=8.2",
    "pydantic<2",
    "requests",
]

[tool.ruff]
line-length = 110
"""
LISTED = 'python-version:\n          - "3.11"\n          - "3.12"'
# For each link: its file, a memory, the edits that leave it alone, and the edits that flag it.
CASES = {
    "a value in a long function": (
        "a.py::upload",
        UPLOAD,
        "upload() gives each request a timeout of 30 seconds, because the gateway cuts at 35.",
        [
            ('    metrics.count("uploads")\n', ""),
            ("guess(name)", "guess(name, strict=True)"),
            ("path, bucket)", "path, bucket, dry_run=False)"),
            ("attempt", "turn"),
            ("range(3):", "range(3):  # Enough."),
        ],
        [
            ("timeout=30", "timeout=60"),
            (", timeout=30", ""),
            ("    cleanup(path)", "    client.confirm(timeout=5)"),
            ("    name =", "    if cached(path):\n        return None\n    name ="),
        ],
    ),
    "a condition and its block": (
        "a.py::upload",
        UPLOAD,
        "Files over MAX_SIZE are refused before anything is sent.",
        [("timeout=30", "timeout=60"), ("cleanup(path)", "cleanup(path, force=True)")],
        [("size > MAX", "size >= MAX"), ("raise TooLarge(name)", "split(path)")],
    ),
    "nothing named in a function": (
        "a.py::upload",
        UPLOAD,
        "Only the worker may call this.",
        [
            ("    cleanup(", '    logger.info("sent %s", name)\n    cleanup('),
            ("(client, path, bucket):", "(client: Client, path: str, bucket: str) -> Reply:"),
            ("size =", "size: int ="),
            ("reply", "answer"),
        ],
        [
            ("cleanup(path)", "cleanup(name)"),
            ("timeout=30", "timeout=60"),
            ("    cleanup", "        cleanup"),
        ],
    ),
    "logging": (
        "a.py::upload",
        UPLOAD,
        "Never log the headers: they hold the session.",
        [("cleanup(path)", "cleanup(path, force=True)")],
        [("    cleanup(", '    logger.info("sent %s", headers)\n    cleanup(')],
    ),
    "a type hint": (
        "a.ts::find",
        "function find(id: UserId) { return users.get(id) }",
        "find takes a UserId, never a bare string.",
        [("{ return", "{ console.log(id); return")],
        [("UserId", "string")],
    ),
    "a small class": (
        "a.py::Store",
        STORE,
        "Nothing here survives a restart.",
        [("    def put", "    def size(self):\n        return len(self.rows)\n\n    def put")],
        [("= value", "= value\n        self.save()"), ("Store:", "Store(Disk):"), ("100", "200")],
    ),
    "a member of a class": (
        "a.py::Store",
        STORE,
        "`limit` is 100 because of the proxy.",
        [("get(key)", "get(key, None)")],
        [("100", "200")],
    ),
    "an enumeration": (
        "a.rs::State",
        "enum State { Open, Paid }",
        "There are just these states.",
        [("Paid }", "Paid, }")],
        [("Paid }", "Paid, Void }")],
    ),
    "a Go function": (
        "a.go::dial",
        "package a\nfunc dial(host string) error {\n\tcount(host)\n\tc := conf()\n\tc.KeepAlive = false\n"
        "\tc.Port = 80\n\treturn c.Open()\n}\n",
        "KeepAlive is off, since the balancer drops idle connections.",
        [("80", "8080"), ("\tcount(host)", '\tlog.Printf("%s", host)')],
        [("false", "true")],
    ),
    "a Java method": (
        "A.java::A.run",
        "class A { void run(Job job) { check(job); int n = 5; lock.acquire(); job.go(n); done(job); } }",
        "`lock` is taken first.",
        [("done(job)", "done(job, true)")],
        [("lock.acquire(); ", "")],
    ),
    "a matrix": (
        "ci.yml",
        CI,
        "CI tests on Python 3.11 and 3.12 only.",
        [
            ("setup-python@v5", "setup-python@v6"),
            ("name: CI", "name: Checks"),
            ("Run the tests", "Test"),
            ('python-version: ["3.11", "3.12"]', LISTED),
            ('"3.12"]', "'3.12']  # The newest."),
            ("postgres:16", "postgres:17"),
        ],
        [('"3.12"]', '"3.12", "3.13"]'), ('"3.11", ', "")],
    ),
    "a matrix on several lines": (
        "ci.yml",
        CI.replace('python-version: ["3.11", "3.12"]', LISTED),
        "CI tests on Python 3.11 and 3.12 only.",
        [("checkout@v4", "checkout@v5")],
        [('- "3.12"', '- "3.12"\n          - "3.13"')],
    ),
    "a command": (
        "ci.yml",
        CI,
        "ci.yml runs `pytest -n0`, since the tests share a database.",
        [("mkdocs build", "mkdocs build --strict"), ("15", "20")],
        [("-n0", "-n4")],
    ),
    "settings in plain words": (
        "ci.yml",
        CI,
        "The tests need Postgres, and fail-fast is off so that every job reports.",
        [("15", "20"), ("ubuntu-latest", "ubuntu-24.04")],
        [("postgres:16", "mysql:8"), ("false", "true")],
    ),
    "one of many dependencies": (
        "pyproject.toml",
        PROJECT,
        "We stay on a pydantic version below 2 until the plugins move.",
        [('    "requests",\n', '    "requests",\n    "rich",\n'), ("1.4.0", "1.5.0"), ("8.2", "8.3")],
        [("pydantic<2", "pydantic>=2")],
    ),
    "JSON": (
        "package.json",
        '{\n  "version": "2.0.0",\n  "engines": {\n    "node": ">=20"\n  },\n  "private": true\n}\n',
        "We need Node 20 for the built-in test runner.",
        [("2.0.0", "2.1.0"), ('">=20"\n', '">=20",\n    "npm": ">=9"\n')],
        [(">=20", ">=22")],
    ),
    "settings in code": (
        "settings.py",
        'DEBUG = False\nSESSION_COOKIE_AGE = 3600\nAPPS = ["a", "b"]\n',
        "The session cookie age is one hour, as the auditors asked.",
        [("False", "True"), ('"b"', '"b", "c"'), ("= 3600", "= (\n    3600\n)")],
        [("3600", "7200")],
    ),
    "one value": (".nvmrc", "20.11.0\n", "The runtime is pinned here.", [("\n", "")], [("20.11", "22.1")]),
    "nothing named in a file": ("ci.yml", CI, "Ask the platform team first.", [(CI, "on: push\n")], []),
    "given lines": ("ci.yml:6", CI, "The runners are paid for.", [("-n0", "-n4")], [("15", "20")]),
}
# What Norn 0.2 stored for the links to symbols. New ones watch the whole symbol.
STORED_MARKS = {
    "a value in a long function": "1dcb44 c96b06 ffdd04",
    "a condition and its block": "2d9746 6f1adc ffdd04",
    "nothing named in a function": "0e81bd",
    "logging": "0a1498 5b98fc ffdd04",
    "a type hint": "c33ee1 ce0e41",
    "a small class": "13794c b047a0 b549a0 fc4f22",
    "a member of a class": "33c51f b047a0 e4a687",
    "an enumeration": "899a1c",
    "a Go function": "d0df91 ec42a7",
    "a Java method": "98c1eb f915f6",
}


def flags(repo, memory):
    return [flag for flag in repo.norn.show(memory).flags if flag.startswith("code-")]


@pytest.mark.parametrize("case", CASES)
def test_only_edits_that_bear_on_a_memory_flag_it(repo, case):
    target, text, note, harmless, bearing = CASES[case]
    path = target.partition(":")[0]
    repo.write(path, text)
    memory = repo.remember(note, links=[target])
    if case in STORED_MARKS:
        repo.share()
        (record,) = repo.records()
        (link,) = (each for each in record["links"] if each.get("symbol") == target.partition("::")[2])
        assert len(link["watched"].split()) == 1
        repo.write_records([record | {"links": [link | {"watched": STORED_MARKS[case]}]}])
    for old, new in (*harmless, *bearing):
        assert old in text
        (repo.root / path).write_text(text.replace(old, new), "utf-8-sig", newline="\r\n")
        assert flags(repo, memory) == (["code-changed"] if (old, new) in bearing else []), new
        assert bool(repo.norn.run(code_diff, memory)) == ((old, new) in bearing)


@pytest.mark.parametrize(
    ("target", "text", "note", "edits", "shown"),
    [
        ("a.py::upload", UPLOAD, "The timeout is 30 s.", [("30", "60")], "timeout"),
        (
            "ci.yml",
            CI,
            "CI tests on 3.11 and 3.12.",
            [("3.11", "3.13"), ("mkdocs", "sphinx")],
            "python-version",
        ),
    ],
)
def test_the_diff_shows_what_bears_on_the_memory_in_every_clone(
    repo, tmp_path, target, text, note, edits, shown
):
    path = target.partition("::")[0]
    repo.write(path, text)
    memory = repo.remember(note, links=[target])
    repo.share()
    for old, new in edits:
        repo.write(path, text := text.replace(old, new))
        repo.commit()
    for each in (repo, repo.clone(tmp_path / "clone")):
        changed = [line for line in each.norn.run(code_diff, memory).split("\n")[2:] if line[0] in "+-"]
        assert [line[0] for line in changed] == ["-", "+"] and all(shown in line for line in changed)


def test_a_new_link_watches_the_whole_symbol_but_for_hints_logging_and_local_names(repo):
    *_, harmless, bearing = CASES["nothing named in a function"]
    repo.write("a.py", UPLOAD)
    memory = repo.remember("Files over MAX_SIZE are refused.", links=["a.py::upload"])
    for edit in (*harmless, *bearing):
        repo.write("a.py", UPLOAD.replace(*edit))
        assert flags(repo, memory) == (["code-changed"] if edit in bearing else []), edit


def test_the_diff_is_short_and_names_what_is_gone(repo):
    repo.write("a.py", "def f():\n" + "".join(f"    step_{number}()\n" for number in range(200)))
    repo.write("docs/b.md", "B\n")
    memory = repo.remember("A fact", links=["a.py::f", "docs"])
    repo.write("a.py", "")
    (repo.root / "docs/b.md").unlink()
    (repo.root / "docs").rmdir()
    lines = repo.norn.run(code_diff, memory).split("\n")
    assert lines[:2] == ["--- a.py::f", "+++ gone"]
    assert lines[42:] == ["… and 162 more lines", "--- docs", "+++ gone"]


def test_confirming_watches_the_lines_as_they_are_now_and_a_new_text_watches_its_own(repo):
    repo.write("ci.yml", CI)
    memory = repo.remember("The job's timeout-minutes is kept low.", links=["ci.yml"])
    repo.write("ci.yml", CI.replace("15", "20"))
    assert repo.norn.as_agent("claude").feedback(memory, "still-true").flags == ("unshared",)
    repo.write("ci.yml", CI.replace("15", "25"))
    assert flags(repo, memory) == ["code-changed"]
    repo.norn.edit(memory, "The tests need postgres:16.")
    repo.write("ci.yml", CI.replace("15", "30"))
    assert flags(repo, memory) == []
    replacement = repo.remember("Docs are built with `mkdocs build`.", replaces=memory)
    repo.write("ci.yml", CI.replace(":16", ":17"))
    assert flags(repo, replacement) == []
    repo.write("ci.yml", CI.replace("mkdocs", "sphinx"))
    assert flags(repo, replacement) == ["code-changed"]


def test_a_link_without_marks_or_with_unknown_ones_watches_its_whole_symbol_and_no_lines(repo):
    repo.write("a.py", UPLOAD)
    repo.write("ci.yml", CI)
    ids = [repo.remember(f"{path}: timeout 30 or 15", links=[path]) for path in ("a.py::upload", "ci.yml")]
    repo.share()
    records = repo.records()
    repo.write("a.py", UPLOAD.replace("st_size", "size"))
    repo.write("ci.yml", CI.replace("15", "20"))
    assert [flags(repo, each) for each in ids] == [["code-changed"], ["code-changed"]]
    for marks in (None, ["later"], "v2:abcdef"):
        for record in records:
            record["links"][0]["watched"] = marks
        repo.write_records(records)
        assert [flags(repo, each) for each in ids] == [["code-changed"], []]


def test_marks_stay_as_teams_have_committed_them(repo):
    found = {}
    for case in ("a matrix", "JSON"):
        target, text, note, *_ = CASES[case]
        repo.write(target.partition(":")[0], text)
        found[case] = repo.norn.remember(note, links=[target]).memory.record["links"][0]["watched"]
    assert found == {
        "a matrix": "97b881 ca635c",
        "JSON": "781efb",
    }


def test_a_secret_in_a_linked_file_is_not_copied_to_the_cache(tmp_path, home):
    repo = Repo.create(tmp_path / "repo")
    token = "ghp_" + "".join(random.Random(1).choices("abcdefghijkmnpqrstuvwxyzABCDEFGH0123456789", k=36))
    repo.write("app.ini", f"workers = 12\ntoken = {token}\n")
    memory = repo.remember("We run 12 workers.", links=["app.ini"])
    repo.write("app.ini", f"workers = 16\ntoken = {token}\n")
    assert "-workers = 12" in (diff := repo.norn.run(code_diff, memory)) and token not in diff
    assert not [file for file in home.rglob("*") if file.is_file() and token.encode() in file.read_bytes()]


def test_any_text_has_parts_and_a_line_keeps_its_mark_when_others_come():
    chance = random.Random(3)
    pieces = ["a", "b: ", "- ", "[s]", "\n", "\n  ", "\n\t", "=", '"', "# ", "{", "}", ",", "1.2", "é", "("]
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 25)))
        assert all(FileVersion("a.py", f"def f():\n  {text}").marks("f"))
        before, after = (FileVersion("a.yml", each).parts() for each in (text, f"{text}\n[new]\nkey = 1"))
        assert {part.mark for part in before} <= {part.mark for part in after}
