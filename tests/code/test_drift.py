"""When a memory is flagged because of its code, and when it is left alone."""

import shutil

import pytest
from support import Repo

from norn_tui.core import paths
from norn_tui.features.symbols import symbols
from norn_tui.features.symbols.code_browsing import code_diff

BILLING = """\
import math

def total(items):
    return math.fsum(item.price for item in items)

def other():
    return 1
"""
# The same code as two formatters would write it, and then with a change of meaning.
LAYOUTS = {
    "a.py": (
        "@cached\ndef f(a, b=0XFF):\n  '''Old.'''\n  x, y = (a + b) * 2, 'it\\'s' ' so'; return (x, y)\n",
        '@cached\ndef f(\n    a,\n    b=0xff,\n):\n    """New."""\n'
        '    (x, y) = ((a + b) * 2), "it\'s so"  # Why.\n'
        "    return \\\n        x, y\n",
        [("(a + b)", "a + b"), ("@cached", ""), ("s so", "s  so"), ("x, y\n", "y, x\n")],
    ),
    "b.py": (
        "def f(a):\n if a:\n  g((a,))\n  h()\n",
        "def f(a):\n\tif (a):\n\t\tg((a,),)\n\t\th()\n",
        [("\t\th", "\th"), ("(a,)", "(a)")],
    ),
    "a.tsx": (
        "const f = x => { let o: A|B = {'k': new Set, n: .50}; return <p id='a'>one two {x}</p> }",
        "const f = (x) => {\n  /* Why. */\n  let o:\n    | A\n    | B = "
        "{ k: new Set(), n: 0.5, };\n  return (\n"
        '    <p id="a">\n      one\n      two{" "}\n      {x}\n    </p>\n  );\n};\n',
        [("let", "const"), ("0.5", "5"), ("one", "won")],
    ),
    "a.go": (
        'package a\nfunc f(a int) int { if (a > 1) { g(a, "x y") }; return a }\n',
        "package a\n\n// Why.\nfunc f(a int) int {\n\tif a > 1 {\n\t\tg(\n"
        '\t\t\ta,\n\t\t\t"x y",\n\t\t)\n\t}\n\treturn a\n}\n',
        [(">", ">="), ("x y", "xy")],
    ),
    "a.rs": (
        "#[inline] fn f(a: u8) -> u8 { match a { 0 => g(|x| x + 1), _ => (a) } }",
        "#[inline]\n/// Why.\nfn f(a: u8) -> u8 {\n match a {\n 0 => {\n"
        " g(|x| { x + 1 })\n }\n _ => a,\n }\n}\n",
        [("#[inline]", ""), ("+ 1", "+ 2")],
    ),
    "A.java": (
        "class f { int g(int a) { return (a); } int g() { return 0; } }",
        "/** Why. */\nclass f {\n  int g(int a) {\n    return a; // So.\n  }\n\n  int g() { return 0; }\n}\n",
        [("return 0", "return 1"), ("  int g()", "  private int g()")],
    ),
}


@pytest.fixture
def memory(repo):
    repo.write("shop/billing.py", BILLING)
    remembered = repo.remember("Sums are exact", links=["shop/billing.py::total"])
    repo.share()
    return remembered


def flags(repo, memory):
    return [flag for flag in repo.norn.show(memory).flags if flag.startswith("code-")]


@pytest.mark.parametrize("path", LAYOUTS)
def test_layout_flags_nothing_and_meaning_does(repo, path):
    before, after, changes = LAYOUTS[path]
    repo.write(path, before)
    memory = repo.remember("A fact", links=[f"{path}::f"])
    for encoding, line_end in (("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")):
        (repo.root / path).write_bytes(after.replace("\n", line_end).encode(encoding))
        assert flags(repo, memory) == []
    for old, new in changes:
        repo.write(path, after.replace(old, new))
        assert flags(repo, memory) == ["code-changed"], new


def test_fingerprints_stay_as_teams_have_committed_them(repo):
    for path, (text, *_) in LAYOUTS.items():
        repo.write(path, text)
    record = repo.norn.remember("A fact", links=[f"{path}::f" for path in LAYOUTS]).memory.record
    assert {link["path"]: link["fingerprint"] for link in record["links"]} == {
        "A.java": "fc1ab37e7bd9",
        "a.go": "31a958a9d37a",
        "a.py": "e211a3b996ec",
        "a.rs": "1c287f281d78",
        "a.tsx": "3f76b685d613",
        "b.py": "1b1a5dec71f4",
    }


def test_only_the_symbol_itself_counts(repo, memory):
    whole = repo.remember("About all of it", links=["shop/billing.py", "shop", "shop/*.py"])
    written = repo.file.read_bytes()
    repo.write("shop/billing.py", "# New.\n" + BILLING.replace("return 1", "return 2"))
    assert flags(repo, memory) == []
    repo.write("shop/billing.py", BILLING.replace("math.fsum", "sum"))
    assert "code-changed" in repo.norn.recall("sums").results[0].memory.flags
    repo.write("shop/billing.py", BILLING[BILLING.index("def other") :])
    assert (flags(repo, memory), flags(repo, whole)) == (["code-missing"], [])
    shutil.rmtree(repo.root / "shop")
    assert flags(repo, memory) == flags(repo, whole) == ["code-missing"]
    repo.git("checkout", "shop")
    assert flags(repo, memory) == flags(repo, whole) == []
    assert repo.file.read_bytes() == written


def test_a_half_typed_file_does_not_lose_its_symbols(repo, memory):
    repo.write("shop/billing.py", "x = ([{\n" + BILLING.replace("def total", "def def total"))
    assert "code-missing" not in flags(repo, memory)


def test_renames_are_followed_in_every_clone(repo, memory, tmp_path):
    folder = repo.remember("About the folder", links=["shop", "shop/*.py"])
    repo.share()
    repo.git("mv", "shop", "store")
    assert flags(repo, memory) == flags(repo, folder) == []
    repo.commit()
    (repo.root / "store/billing.py").rename(repo.root / "store/bills.py")
    assert flags(repo, memory) == []
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    assert flags(clone, memory) == flags(clone, folder) == []
    clone.write("store/bills.py", BILLING.replace("math.fsum", "sum"))
    assert flags(clone, memory) == ["code-changed"]
    assert clone.norn.confirm(memory)[0].links == ["store/bills.py::total"]


def test_a_shallow_clone_finds_a_moved_file_by_its_fingerprint(repo, memory, tmp_path):
    repo.git("mv", "shop", "store")
    repo.commit()
    assert flags(repo.clone(tmp_path / "shallow", "--depth=1"), memory) == []


def test_only_a_new_text_or_a_confirmation_clears_the_flag(repo, memory):
    repo.write("shop/billing.py", BILLING.replace("math.fsum", "sum"))
    repo.norn.edit(memory, tags="money", links=["shop/billing.py::total", "./shop/billing.py::total"])
    repo.remember("Sums are exact", links=["shop/billing.py::total"])
    assert flags(repo, memory) == ["code-changed"]
    repo.norn.edit(memory, "Sums are rounded")
    assert flags(repo, memory) == []
    repo.write("shop/billing.py", BILLING)
    assert [item.topic for item in repo.norn.review("code-changed")] == ["code-changed"]
    repo.norn.confirm(memory)
    assert flags(repo, memory) == []


def test_confirming_finds_a_moved_symbol_or_drops_the_link(repo, memory):
    repo.write("shop/billing.py", "")
    repo.write("shop/sums.py", BILLING)
    assert repo.norn.confirm(memory)[0].links == ["shop/sums.py::total"]
    repo.write("shop/sums.py", "")
    assert repo.norn.edit(memory, "Sums are still exact").links == ["shop/sums.py::total"]
    assert repo.norn.confirm(memory)[0].links == []


def test_the_diff_comes_from_the_cache_or_from_history(repo, memory, tmp_path):
    assert repo.norn.run(code_diff, memory) == ""
    for version in ("sum", "max"):
        repo.write("shop/billing.py", BILLING.replace("math.fsum", version))
        repo.commit()
    for each in (repo, repo.clone(tmp_path / "clone")):
        assert each.norn.run(code_diff, memory).splitlines()[2:] == [
            "@@ -1,2 +1,2 @@",
            " def total(items):",
            "-    return math.fsum(item.price for item in items)",
            "+    return max(item.price for item in items)",
        ]
    assert "not in this clone" in repo.clone(tmp_path / "shallow", "--depth=1").norn.run(code_diff, memory)


@pytest.mark.parametrize("damage", [b"not a database" * 100, b"", None])
def test_the_caches_heal(repo, memory, damage):
    repo.cli("symbol", "total")
    repo.write("shop/billing.py", BILLING.replace("math.fsum", "sum"))
    caches = [file for name in ("links.db*", "symbols.db*") for file in paths.cache_dir().rglob(name)]
    assert caches
    for file in caches:
        file.unlink()
        if damage is not None and file.suffix == ".db":
            file.write_bytes(damage)
    assert flags(repo, memory) == ["code-changed"]
    assert repo.norn.run(symbols.symbol, "total").symbols[0].memories[0].id == memory


def test_a_file_that_git_ignores_is_neither_fingerprinted_nor_missed(repo, tmp_path):
    repo.write(".gitignore", ".env\n")
    repo.write(".env", "MODE=dev\n")
    memory = repo.remember("Set the mode there", links=[".env"])
    repo.share()
    assert repo.records()[0]["links"] == [{"path": ".env", "ignored": True}]
    assert flags(repo.clone(tmp_path / "clone"), memory) == []


def test_a_project_in_a_subfolder_follows_its_own_paths(repo):
    repo.write("apps/web/.norn/memory.json", '{"version": 1, "memories": []}')
    web = Repo(repo.root / "apps/web")
    web.write("billing.py", BILLING)
    web.write("main.py", "from billing import total\n")
    memory = web.remember("Sums are exact", links=["billing.py::total"])
    web.share()
    web.git("mv", "billing.py", "sums.py")
    web.write("sums.py", BILLING.replace("math.fsum", "sum"))
    web.commit()
    assert flags(web, memory) == ["code-changed"]
    assert [str(problem) for problem in web.norn.run(symbols.verify, since="HEAD~").problems] == [
        "main.py:1: import: total in billing cannot be found"
    ]


def test_a_rename_on_the_branch_that_added_the_file_is_followed_after_its_merge(repo):
    repo.commit()
    repo.git("switch", "-c", "feature")
    repo.write("billing.py", BILLING)
    memory = repo.remember("Sums are exact", links=["billing.py::total"])
    repo.share()
    repo.git("mv", "billing.py", "sums.py")
    repo.commit()
    repo.git("switch", "-")
    repo.git("merge", "--no-ff", "--no-edit", "feature")
    assert flags(repo, memory) == []


def test_a_file_brings_its_memories_before_its_move_is_staged(repo, memory):
    (repo.root / "shop/billing.py").rename(repo.root / "shop/sums.py")
    assert [each["id"] for each in repo.json("list", "--file", "shop/sums.py")] == [memory]


def test_a_javascript_directive_is_no_docstring(repo):
    repo.write("a.ts", "function save() { 'use server'; return 1 }")
    memory = repo.remember("A fact", links=["a.ts::save"])
    repo.write("a.ts", 'function save() {\n  "use server"\n  return 1\n}')
    assert flags(repo, memory) == []
    repo.write("a.ts", "function save() { return 1 }")
    assert flags(repo, memory) == ["code-changed"]
