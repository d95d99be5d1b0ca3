"""Links that people give, and links that a text earns."""

import os
import random
import subprocess
import sys
from functools import partial

import pytest
from support import Repo

from norn_tui import Norn
from norn_tui.core.errors import InputError
from norn_tui.core.model.memory import Filter
from norn_tui.features.memories import related
from norn_tui.features.symbols import symbols
from norn_tui.features.symbols.code_browsing import code_diff, code_tree, complete_link

PORT = """\
export const MAX_RETRIES = 3;
export class AuthPort {
  user_id = "";
  verify(token: string) { return token.length > 0; }
  refresh() { return 1; }
}
"""
JOBS = """\
def main(): pass
def send_invoice(): pass
def load_all(): pass
class Session:
    def refresh(self): pass
"""


@pytest.fixture
def code(repo):
    repo.write("src/auth/port.ts", PORT)
    repo.write("src/jobs.py", JOBS)
    repo.write("src/other.py", "def load_all(): pass\n")
    repo.write("db/schema.sql", "CREATE TABLE t (a);\n")
    repo.write("app/[id]/page.tsx", "export default function Page() { return <p />; }\n")
    repo.write(".gitignore", ".env\nbuild/\n")
    repo.write(".env", "MODE=dev\n")
    repo.write("build/out.py", "def only_built(): pass\n")
    repo.commit()
    return repo


def links(repo, text, **options):
    return repo.norn.remember(text, **options).memory.links


def test_typed_links_are_stored_from_the_root(code):
    for number, (typed, stored) in enumerate(
        [
            ("src/auth/port.ts::AuthPort.verify", "src/auth/port.ts::AuthPort.verify"),
            ("./src\\auth\\port.ts::AuthPort#verify()", "src/auth/port.ts::AuthPort.verify"),
            ("src/auth/port.ts::verify", "src/auth/port.ts::AuthPort.verify"),
            ("AuthPort.verify", "src/auth/port.ts::AuthPort.verify"),
            (f"{code.root}/src/auth/", "src/auth"),
            ("src/**/*.py", "src/**/*.py"),
            ("*.sql", "*.sql"),
            ("app/[id]/page.tsx", "app/[id]/page.tsx"),
        ]
    ):
        assert links(code, f"Fact {number}", links=[typed]) == [stored]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("../elsewhere.py", "outside the project"),
        (".git/config", "outside the project"),
        (".", "the whole project"),
        ("src/nothing.py", "no file, folder or symbol"),
        ("src/*.go", "No file matches"),
        ("src/jobs.py::send_invoices", "Did you mean send_invoice"),
        ("db/schema.sql::t", "as a whole"),
        ("load_all", "ambiguous: src/jobs.py::load_all, src/other.py::load_all"),
    ],
)
def test_a_link_to_nothing_is_refused(code, typed, message):
    with pytest.raises(InputError, match=message):
        code.remember("A fact", links=[typed])
    assert code.texts() == []


def test_a_path_is_seen_from_the_working_folder_first(code):
    code.write("jobs.py", "")
    inside = Norn(code.root / "src")
    found = inside.remember("A fact", links=["jobs.py", "db/schema.sql", "../app"]).memory.links
    assert found == ["app", "db/schema.sql", "src/jobs.py"]


def test_paths_and_unambiguous_names_in_a_text_are_linked(code):
    for text, expected in {
        "Call AuthPort.verify() first.": ["src/auth/port.ts::AuthPort.verify"],
        "See src/jobs.py:12, and (schema.sql).": ["db/schema.sql", "src/jobs.py"],
        "MAX_RETRIES is low; send_invoice's slow": [
            "src/auth/port.ts::MAX_RETRIES",
            "src/jobs.py::send_invoice",
        ],
        "A `Session` is short-lived": ["src/jobs.py::Session"],
        "jobs.main is the entry": ["src/jobs.py::main"],
        "load_all in other.py is lazy": ["src/other.py", "src/other.py::load_all"],
        "Note src/auth/port.ts::refresh": ["src/auth/port.ts::AuthPort.refresh"],
        "All of src/auth/ is legacy": ["src/auth"],
        "先调用AuthPort再说": ["src/auth/port.ts::AuthPort"],
    }.items():
        assert links(code, text) == expected, text


def test_ordinary_words_and_unshared_files_are_not_linked(code):
    for text in (
        "We deploy from `main`. The Session ends when we verify and/or refresh the app in src.",
        "load_all and refresh() each name two things",
        "The user_id column is indexed",
        "Set it in .env; build/out.py has only_built",
        "See https://example.com/src/jobs.py and os.main",
        "../src/jobs.py and /etc/hosts are elsewhere",
    ):
        assert links(code, text) == [], text


def test_new_code_is_linked_at_once(code):
    assert links(code, "brand_new is not written yet") == []
    code.write("src/deep/fresh.py", "def brand_new(): pass\n")
    assert links(code, "brand_new is here") == ["src/deep/fresh.py::brand_new"]


def test_a_removed_link_stays_removed_and_new_words_add_theirs(code):
    memory = code.remember("send_invoice is slow")
    assert code.norn.edit(memory, links=[]).links == []
    assert code.norn.edit(memory, "send_invoice is slow, as is AuthPort").links == [
        "src/auth/port.ts::AuthPort"
    ]


def test_there_are_no_links_outside_a_project(code, home):
    assert Norn(home).remember("send_invoice in src/jobs.py").memory.links == []
    with pytest.raises(InputError, match="not in a project"):
        Norn(home).remember("A fact", links=["a.py"])


def test_a_project_needs_no_git(tmp_path):
    (tmp_path / "plain").mkdir()
    plain = Repo(tmp_path / "plain")
    plain.norn.init()
    plain.write("jobs.py", JOBS)
    plain.write("node_modules/jobs.py", JOBS)
    assert links(plain, "send_invoice is slow") == ["jobs.py::send_invoice"]


def test_a_file_brings_the_memories_on_it_and_around_it(code):
    for target in (
        "src/auth/port.ts::AuthPort",
        "src/auth",
        "src/**/*.ts",
        "*.ts",
        "src/*.py",
        "src/jobs.py",
    ):
        code.remember(f"About number {len(code.texts())}", links=[target])

    def about(file):
        return sorted(memory.links[0] for memory in code.norn.list(Filter(files=(str(file),))))

    assert about(code.root / "src/auth/port.ts") == [
        "*.ts",
        "src/**/*.ts",
        "src/auth",
        "src/auth/port.ts::AuthPort",
    ]
    assert "src/jobs.py" in about("src")
    assert about("src/authority.go") == about(code.root.parent / "outside.ts") == []
    code.git("mv", "src/jobs.py", "src/work.py")
    assert about("src/work.py") == ["src/*.py", "src/jobs.py"]


def test_memories_link_to_each_other(code):
    shared, own = code.remember("send_invoice is slow"), code.remember("A hunch", scope="private")
    third = code.norn.remember("Invoices go out nightly", links=[shared[:8]]).memory
    code.norn.edit(own, links=[shared])
    assert {other.id for _, other in code.norn.run(related.relations, shared)} == {own, third.id}
    assert code.norn.edit(shared, links=[own]).links == ["src/jobs.py::send_invoice"]
    code.share()
    assert own not in code.file.read_text()
    code.norn.forget(own)
    assert [other.id for _, other in code.norn.run(related.relations, shared)] == [third.id]


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links and pipes")
def test_a_cloned_link_is_never_followed_out_of_the_project(code, tmp_path):
    (tmp_path / "secret.py").write_text("def hidden(): return 'outside'\n")
    (code.root / "door.py").symlink_to(tmp_path / "secret.py")
    (code.root / "gate").symlink_to(tmp_path)
    (code.root / "loop.py").symlink_to("loop.py")
    os.mkfifo(code.root / "pipe.py")
    paths = ["../secret.py", f"{tmp_path}/secret.py", "door.py", "gate/secret.py", "pipe.py", "loop.py"]
    paths += ["a\0b", "--output=x", ".git/HEAD", "C:/secret.py", "a\nb", "x" * 5000]
    link = {"symbol": "hidden", "fingerprint": "0" * 12}
    code.write_records(
        [{"content": f"Fact {n}", "links": [link | {"path": path}]} for n, path in enumerate(paths)]
    )
    for memory in code.norn.list():
        assert set(memory.flags) - {"unconfirmed"} == {"code-missing"}, memory.links
        assert "outside" not in code.norn.run(code_diff, memory.id)
    assert code.norn.run(code_tree).count == len(paths)
    assert links(code, "hidden() is in door.py") == []
    with pytest.raises(InputError, match="outside the project"):
        code.remember("A fact", links=["door.py"])


def test_completion_goes_a_level_at_a_time(code):
    complete = partial(code.norn.run, complete_link)
    assert complete("") == ["app/", "db/", "src/", ".gitignore"]
    assert complete("src/") == ["src/auth/", "src/jobs.py", "src/other.py"]
    assert complete("schem") == ["db/schema.sql"]
    assert complete("AuthP") == ["src/auth/port.ts::AuthPort"]
    assert (
        complete("src/auth/port.ts::ver") == complete("AuthPort.v") == ["src/auth/port.ts::AuthPort.verify"]
    )


def test_the_tree_counts_each_memory_once(code):
    code.remember("AuthPort.verify and MAX_RETRIES")
    code.remember("Another fact", links=["src/**/*.py", "db/schema.sql"])

    def flat(node):
        return [(node.target, node.kind, node.count)] + [
            each for child in node.children for each in flat(child)
        ]

    assert flat(code.norn.run(code_tree)) == [
        ("", "folder", 2),
        ("db", "folder", 1),
        ("db/schema.sql", "file", 1),
        ("src", "folder", 2),
        ("src/auth", "folder", 1),
        ("src/auth/port.ts", "file", 1),
        ("src/auth/port.ts::AuthPort.verify", "symbol", 1),
        ("src/auth/port.ts::MAX_RETRIES", "symbol", 1),
        ("src/**/*.py", "glob", 1),
    ]


def test_no_text_breaks_a_write_or_a_completion(code):
    pieces = [
        "src/",
        "jobs.py",
        "::",
        "AuthPort",
        ".",
        "()",
        "`",
        "..",
        "/",
        "\\",
        "*",
        "#",
        "$",
        "é",
        " ",
        "~",
        '"',
    ]
    chance = random.Random(7)
    for number in range(60):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 8)))
        assert code.norn.remember(f"Fact {number} {text}").memory.flags == ("unshared",)
        assert all(
            target.startswith(("src/", "app/", "db/", ".")) for target in code.norn.run(complete_link, text)
        )


def test_warm_calls_load_neither_a_parser_nor_git(code):
    code.remember("send_invoice is slow")
    script = (
        "import sys; from norn_tui import Norn; norn = Norn(); norn.remember('Plain words only');"
        "assert norn.recall('invoice').results[0].memory.links;"
        "print(sorted({'tree_sitter', 'git', 'norn_tui.core.code.linker'} & sys.modules.keys()))"
    )
    outputs = [
        subprocess.check_output([sys.executable, "-c", script], cwd=code.root, text=True) for _ in range(2)
    ]
    assert outputs[1].strip() == "[]"


def test_a_line_is_a_link_to_the_symbol_there(code):
    code.write(
        "src/cart.py",
        "import os\n\n@cached\ndef size():\n    pass\nclass C:\n  def a(self):\n    self.x = 1\n",
    )
    for number, (typed, stored) in enumerate(
        {
            "src/auth/port.ts:4": "src/auth/port.ts::AuthPort.verify",
            "src/auth/port.ts:4:17": "src/auth/port.ts::AuthPort.verify",
            "src/auth/port.ts#L1": "src/auth/port.ts::MAX_RETRIES",
            "src/auth/port.ts:4-5": "src/auth/port.ts::AuthPort",
            "src/auth/port.ts#L1-L5": "src/auth/port.ts",
            "src/cart.py:1": "src/cart.py",
            "src/cart.py:2-3": "src/cart.py::size",
            "src/cart.py:8": "src/cart.py::C.a",
            "db/schema.sql:1": "db/schema.sql",
        }.items()
    ):
        assert links(code, f"Fact {number}", links=[typed]) == [stored], typed
        assert links(code, f"Another fact ({typed}).") == [stored], typed
    with pytest.raises(InputError, match="has no line 99"):
        code.remember("A fact", links=["src/jobs.py:99"])


def test_an_agents_bad_link_costs_only_the_link(code, home):
    agent = code.norn.as_agent("claude")
    typed = ["src/nothing.py", "src/jobs.py::send_invoices", "AuthPort", "../outside.py", "0badc0de"]
    result = agent.remember("A fact", links=typed)
    assert result.memory.links == ["src/auth/port.ts::AuthPort", "src/jobs.py"]
    assert len(result.notices) == 4 and "Did you mean send_invoice?" in " ".join(result.notices)
    edited = agent.edit(result.memory.id, tags="x", links=["load_all"])
    assert edited.links == result.memory.links and "ambiguous" in edited.notices[0]
    with pytest.raises(InputError, match=r"change nothing.*src/nothing\.py was dropped"):
        agent.edit(result.memory.id, links=["src/nothing.py"])
    assert "not in a project" in Norn(home).as_agent("claude").remember("A fact", links=["a.py"]).notices[0]


def test_a_name_that_many_files_use_is_linked_however_much_is_indexed(code, monkeypatch):
    monkeypatch.setattr("norn_tui.core.code.index._BATCH", 5)
    for number in range(60):
        code.write(f"src/job_{number}.py", "from jobs import send_invoice\nsend_invoice()\n")
    (code.root / "src/rare.py").write_text("def late_fee(): pass\n", "utf-16")
    assert links(code, "send_invoice adds late_fee") == ["src/jobs.py::send_invoice", "src/rare.py::late_fee"]
    assert len(code.norn.run(symbols.symbol, "send_invoice").symbols[0].code.callers) == 60
