"""A symbol that has moved or has a new name is followed, and one that is gone is not taken for another."""

import pytest
from support import Repo

from norn_tui.core.model.memory import Filter
from norn_tui.features.symbols import symbols
from norn_tui.features.symbols.code_browsing import code_diff, code_tree

TOTAL = """\
def total(items, rate):
    prices = [item.price for item in items if item.is_billed]
    return round(math.fsum(prices) * (1 + rate), 2)
"""
CART = """\
class Cart:
    def close(self):
        pass

    def add(self, item):
        self.items.append(item)
"""
OTHER = "def other():\n    return 1\n"
START = {
    "billing.py": TOTAL + CART + OTHER + "LIMIT = 3\n",
    "tax.py": OTHER,
    "old.py": "def close(self):\n    pass\n",
}
REST = START["billing.py"].replace(TOTAL, "")
RENAMED = TOTAL.replace("total", "amount")
# For each change: the linked symbol, the files after it, where the symbol is then, and its flag.
CHANGES = {
    "moved": (
        "total",
        {"billing.py": "from tax import total\n" + REST, "tax.py": OTHER + TOTAL},
        "tax.py::total",
        "",
    ),
    "moved to a new file": ("total", {"billing.py": REST, "a/sums.py": TOTAL}, "a/sums.py::total", ""),
    "renamed": ("total", {"billing.py": RENAMED + REST}, "billing.py::amount", ""),
    "moved and renamed": ("total", {"billing.py": REST, "sums.py": RENAMED}, "sums.py::amount", ""),
    "renamed and changed": (
        "total",
        {"billing.py": RENAMED.replace(", 2)", ", 4)") + REST},
        "billing.py::amount",
        "code-changed",
    ),
    "file split": ("total", {"billing.py": None, "a.py": TOTAL, "b.py": REST}, "a.py::total", ""),
    "class renamed": (
        "Cart.close",
        {"billing.py": START["billing.py"].replace("Cart", "Basket")},
        "billing.py::Basket.close",
        "",
    ),
    "constant renamed": (
        "LIMIT",
        {"billing.py": START["billing.py"].replace("LIMIT", "MOST")},
        "billing.py::MOST",
        "",
    ),
    "deleted beside a new namesake": (
        "total",
        {"billing.py": REST, "tax.py": "def total():\n    raise NotImplementedError\n"},
        "",
        "code-missing",
    ),
    "deleted beside an old twin": ("Cart.close", {"billing.py": TOTAL}, "", "code-missing"),
    "copied twice": ("total", {"billing.py": REST, "a.py": TOTAL, "b.py": TOTAL}, "", "code-missing"),
}


@pytest.fixture
def code(repo):
    apply(repo, START)
    repo.commit()
    return repo


def apply(repo, files):
    for path, text in files.items():
        if text is None:
            (repo.root / path).unlink()
        else:
            repo.write(path, text)


def state(repo, memory):
    found = repo.norn.show(memory)
    return "".join(dict(found.moved).values()), "".join(
        flag for flag in found.flags if flag.startswith("code-")
    )


@pytest.mark.parametrize("change", CHANGES)
def test_a_symbol_is_followed_before_and_after_the_commit_and_in_other_clones(code, tmp_path, change):
    symbol, files, *expected = CHANGES[change]
    memory = code.remember("A fact", links=[f"billing.py::{symbol}"])
    code.share()
    written = code.file.read_bytes()
    apply(code, files)
    assert state(code, memory) == tuple(expected)
    code.commit()
    assert state(code, memory) == state(code.clone(tmp_path / "clone"), memory) == tuple(expected)
    assert code.file.read_bytes() == written
    assert code.norn.confirm(memory)[0].links == list(filter(None, expected[:1]))


def test_moves_in_a_row_are_followed_and_so_is_a_cut_that_is_pasted_later(code, tmp_path):
    memory = code.remember("A fact", links=["billing.py::total"])
    code.share()
    code.write("billing.py", REST)
    assert state(code, memory) == ("", "code-missing")
    code.write("tax.py", OTHER + TOTAL)
    assert state(code, memory) == ("tax.py::total", "")
    code.commit()
    code.write("tax.py", OTHER + RENAMED)
    code.commit()
    code.git("mv", "tax.py", "vat.py")
    code.commit()
    assert state(code, memory) == state(code.clone(tmp_path / "clone"), memory) == ("vat.py::amount", "")
    code.git("checkout", "-q", "HEAD~3")
    assert state(code, memory) == ("", "")


@pytest.mark.parametrize("change", ["moved", "renamed"])
def test_unchanged_code_is_followed_without_history(code, tmp_path, change):
    _, files, place, _ = CHANGES[change]
    memory = code.remember("A fact", links=["billing.py::total"])
    code.share()
    apply(code, files)
    code.commit()
    assert state(code.clone(tmp_path / "shallow", "--depth=1"), memory) == (place, "")
    (tmp_path / "plain").mkdir()
    (plain := Repo(tmp_path / "plain")).norn.init()
    apply(plain, START)
    memory = plain.remember("A fact", links=["billing.py::total"])
    apply(plain, files)
    assert state(plain, memory) == (place, "")


def test_a_moved_symbol_takes_its_memories_along(code):
    memory = code.remember("Sums are exact", links=["billing.py::total"])
    code.share()
    apply(code, CHANGES["moved"][1])
    assert [each.id for each in code.norn.list(Filter(files=("tax.py",)))] == [memory]
    assert [each.id for each in code.norn.run(symbols.symbol, "total").symbols[0].memories] == [memory]
    assert [node.target for node in code.norn.run(code_tree).children] == ["tax.py"]
    assert "tax.py::total, moved from billing.py::total" in code.cli("show", memory).stdout
    assert code.json("show", memory)["moved"] == {"billing.py::total": "tax.py::total"}
    assert "tax.py::total" in code.cli("verify", "--strict").stdout
    code.write("tax.py", TOTAL.replace("math.fsum", "sum"))
    assert code.norn.run(code_diff, memory).split("\n")[:2] == ["--- billing.py::total", "+++ tax.py::total"]
    assert "code-changed" in code.norn.edit(memory, tags="money", links=["tax.py::total"]).flags


def test_a_move_is_followed_past_another_branchs_edit_of_the_old_file(code, monkeypatch):
    memories = [code.remember(f"About {each}", links=[each]) for each in ("billing.py", "billing.py::LIMIT")]
    code.share()
    code.git("switch", "-qc", "feature")
    code.git("mv", "billing.py", "sums.py")
    code.commit()
    code.git("switch", "-q", "main")
    code.write("billing.py", START["billing.py"].replace("= 3", "= 4"))
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
    code.commit()
    code.git("merge", "--no-edit", "feature")
    assert [state(code, each) for each in memories] == [("sums.py", ""), ("sums.py::LIMIT", "code-changed")]


def test_a_java_constructor_is_followed_though_its_name_is_not_in_the_code(repo):
    repo.write("Cart.java", "class Cart { Cart(int size) { this.size = size; } }")
    memory = repo.remember("A fact", links=["Cart.java::Cart.new"])
    repo.commit()
    repo.git("mv", "Cart.java", "Old.java")
    assert state(repo, memory) == ("Old.java::Cart.new", "")


def test_a_symbol_that_is_copied_first_and_deleted_later_is_followed(repo, monkeypatch):
    monkeypatch.setattr("norn_tui.core.code.moves._PAGE", 2)
    total = "def total(items):\n    return sum(items)\n"
    repo.write("old.py", total)
    memory = repo.remember("A fact", links=["old.py::total"])
    repo.share()
    for path, text in (("new.py", total), ("other.py", "def total(): pass\n"), ("old.py", "")):
        repo.write(path, text)
        repo.commit()
    assert repo.norn.confirm(memory)[0].links == ["new.py::total"]
