"""What is embedded, where it is kept, and that it can be erased."""

import random
import re
import shutil
import sys
from pathlib import Path

import lancedb
import numpy as np
import pytest
from support import Repo, run

from norn_tui import Filter
from norn_tui.core import paths
from norn_tui.core.engine.client import stop_engine
from norn_tui.core.engine.embedding import Embedding, labelled, rounded, text_hash
from norn_tui.core.engine.protocol import Nearest, RowFilter
from norn_tui.core.engine.similarity import Matrix
from norn_tui.core.errors import InputError
from norn_tui.core.store.feed import Text
from norn_tui.features.admin.purge import purge

RELEASES, PETS = (
    "Releases go to production from the main branch.",
    "The zebrafish aquarium is cleaned on Fridays.",
)
DEPLOYING = "how are new versions deployed"
SERVICES = [{"content": f"Service {number} listens on port {8000 + number}."} for number in range(30)]


def cache_bytes():
    return b"".join(path.read_bytes() for path in paths.cache_dir().rglob("*") if path.is_file())


def folder_of(repo):
    return Path(repo.norn.engine_status()["folder"])


def table_of(repo):
    """Opened as docs/engine.md tells a user to."""
    status = repo.norn.engine_status()
    return lancedb.connect(status["folder"]).open_table(status["table"])


def stored(repo):
    return sorted((row["memory_id"], row["text"]) for row in table_of(repo).to_arrow().to_pylist())


def vector_of(repo, text):
    (row,) = [row for row in table_of(repo).to_arrow().to_pylist() if row["text"] == text]
    return np.array(row["vector"], np.float16).tobytes()


def is_complete(repo):
    return stored(repo) == sorted((memory.id, memory.content) for memory in repo.norn.list())


def first(norn, query):
    recalled = norn.recall(query)
    assert (recalled.mode, recalled.note) == ("hybrid", "")
    return recalled.results[0].text


def test_only_new_text_is_embedded_and_a_clone_reuses_the_vectors(repo, own_engine, tmp_path):
    repo.write_records(SERVICES)
    assert repo.norn.index().embedded == 30
    assert repo.norn.index().embedded == 0
    repo.write_records([*SERVICES[3:], {"content": RELEASES}, {"content": PETS}])
    assert repo.norn.index().embedded == 2
    repo.commit()
    stop_engine()
    assert len(stored(repo)) == 29 and is_complete(repo)
    clone = repo.clone(tmp_path / "clone")
    assert clone.norn.index().embedded == 0
    assert first(clone.norn, "who looks after the fish") == PETS


def test_a_branch_or_a_worktree_embeds_nothing_again(repo, own_engine, tmp_path):
    repo.write_records(SERVICES)
    repo.commit()
    repo.norn.index()
    repo.git("switch", "-qc", "other")
    repo.write_records([{"content": PETS}])
    repo.commit()
    assert repo.norn.index().embedded == 1 and is_complete(repo)
    stop_engine()
    repo.git("worktree", "add", "-q", tmp_path / "tree", "main")
    tree = Repo(tmp_path / "tree")
    assert tree.norn.index().embedded == 0 and is_complete(tree)
    gone = folder_of(tree)
    repo.git("worktree", "remove", tree.root)
    repo.git("switch", "-q", "main")
    assert repo.norn.index().embedded == 0 and is_complete(repo)
    assert not gone.exists()


def test_a_user_can_find_open_and_search_the_table(engine, repo, monkeypatch, capsys):
    long = " ".join(f"Step {number} of the launch is checked by two people." for number in range(12))
    ids = [repo.remember(RELEASES), repo.remember(PETS, scope="private"), repo.remember(long)]
    repo.norn.forget(repo.remember("This is forgotten."))
    repo.cli("import")
    repo.norn.edit(ids[0], content="Releases are made on Tuesdays.")
    repo.cli("import")
    stop_engine()
    status = repo.json("engine", "status")
    assert (
        not status["running"] and f"folder: {status['folder']}\ntable: memories" in repo.cli("engine").stdout
    )
    table = lancedb.connect(status["folder"]).open_table(status["table"])
    rows = sorted(table.to_arrow().to_pylist(), key=lambda row: (ids.index(row["memory_id"]), row["passage"]))
    assert [(row["scope"], row["text"]) for row in rows[:2]] == [
        ("team", "Releases are made on Tuesdays."),
        ("private", PETS),
    ]
    assert len(rows) == 8 and " ".join(row["text"] for row in rows[2:]) == long
    assert table.search(rows[1]["vector"]).limit(1).to_list()[0]["memory_id"] == ids[1]
    manual = (Path(__file__).parents[2] / "docs" / "engine.md").read_text("utf-8")
    monkeypatch.chdir(repo.root)
    exec(re.search(r"```py\n(.*?)```", manual, re.DOTALL)[1], {})
    assert PETS in capsys.readouterr().out


def test_import_completes_a_table_that_was_deleted_or_changed(engine, repo):
    repo.write_records(SERVICES)
    repo.norn.index()
    harms = [
        lambda: shutil.rmtree(folder_of(repo)),
        lambda: table_of(repo).delete("text LIKE 'Service 1%'"),
        lambda: table_of(repo).add(table_of(repo).head(2)),
    ]
    for harm in harms:
        harm()
        assert repo.norn.index().embedded == 0 and is_complete(repo)
    shutil.rmtree(paths.cache_dir() / "views")
    assert repo.json("import")["mode"] == "hybrid" and is_complete(repo)


def test_a_new_engine_loads_its_vectors_from_the_table(repo, own_engine):
    repo.write_records([*SERVICES, {"content": PETS}])
    assert first(repo.norn, "who looks after the fish") == PETS
    stop_engine()
    vector = vector_of(repo, PETS)
    files = [path for path in paths.cache_dir().rglob("*") if path.is_file()]
    holders = [path for path in files if vector in path.read_bytes()]
    assert holders and all(folder_of(repo) / "memories.lance" in path.parents for path in holders)
    for path in list(paths.cache_dir().rglob("*.db*")):
        path.unlink()
    assert repo.norn.index().embedded == 0
    assert first(repo.norn, "who looks after the fish") == PETS


def test_one_project_never_sees_another(engine, repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    repo.remember(PETS)
    other.remember(RELEASES)
    assert first(repo.norn, "fish") == PETS
    assert [match.text for match in other.norn.recall("fish").results] == [RELEASES]
    for each in (repo, other):
        assert each.norn.index().mode == "hybrid" and is_complete(each)


def test_purge_leaves_no_word_hash_or_vector_and_keeps_the_others(repo, own_engine, tmp_path):
    other = Repo.create(tmp_path / "other")
    other.remember("Invoices are numbered per tenant.")
    other.norn.index()
    repo.remember(RELEASES)
    earlier = "The axolotl aquarium is cleaned on Mondays."
    doomed = repo.remember(earlier)
    repo.share()
    clone = repo.clone(tmp_path / "clone")
    for each in (clone, repo):
        each.norn.index()
    traces = [b"axolotl", text_hash(earlier).encode(), vector_of(repo, earlier)]
    repo.norn.edit(doomed, content=PETS)
    repo.norn.index()
    traces += [b"zebrafish", text_hash(PETS).encode(), vector_of(repo, PETS)]
    assert (doomed, PETS) in stored(repo) and all(trace in cache_bytes() for trace in traces[2::3])
    untouched = {path: path.stat().st_mtime_ns for path in folder_of(other).rglob("*")}

    stop_engine()
    repo.norn.run(purge, [doomed])

    assert [trace for trace in traces if trace in cache_bytes()] == []
    assert untouched == {path: path.stat().st_mtime_ns for path in folder_of(other).rglob("*")}
    for each in (repo, clone):
        assert [text for _, text in stored(each)] == [RELEASES]
        for path in folder_of(each).glob("*.lance"):
            table = lancedb.connect(folder_of(each)).open_table(path.stem)
            for version in table.list_versions():
                table.checkout(version["version"])
                assert doomed not in table.to_arrow()["memory_id"].to_pylist()
    assert repo.norn.index().embedded == 0
    assert [match.text for match in repo.norn.recall("fish").results] == [RELEASES]


def test_a_purge_is_final_even_if_lancedb_no_longer_runs(repo, own_engine, monkeypatch):
    doomed = repo.remember(PETS)
    repo.norn.index()
    monkeypatch.setitem(sys.modules, "lancedb", None)
    repo.norn.run(purge, [doomed])
    assert not folder_of(repo).exists() and b"zebrafish" not in cache_bytes()


def test_with_encryption_only_shared_texts_reach_the_table(home, own_engine, tmp_path, monkeypatch):
    monkeypatch.setenv("NORN_KEY", "a long enough passphrase")
    run("encrypt", cwd=tmp_path)
    repo = Repo.create(tmp_path / "repo")
    repo.write_records([{"content": RELEASES}])
    repo.remember(PETS)
    repo.remember("The axolotl is fed at noon.", scope="private")
    assert repo.norn.index().mode == "hybrid" and [text for _, text in stored(repo)] == [RELEASES]
    assert first(repo.norn, "who looks after the fish") == PETS
    repo.share()
    assert repo.norn.index().embedded == 0 and {text for _, text in stored(repo)} == {RELEASES, PETS}


@pytest.mark.parametrize(
    "damage", [None, b"", b"not a database" * 999], ids=["deleted", "emptied", "garbled"]
)
def test_caches_heal_under_a_running_engine(engine, repo, damage):
    repo.remember(RELEASES)
    assert first(repo.norn, DEPLOYING) == RELEASES
    (path,) = paths.cache_dir().rglob("keywords.db")
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink()
    if damage is not None:
        path.write_bytes(damage)
    repo.remember(PETS)
    assert (repo.json("recall", DEPLOYING)["results"][0]["content"]) == RELEASES
    assert first(repo.norn, "fish") == PETS


def test_a_broken_table_is_made_anew(repo, own_engine):
    repo.remember(RELEASES)
    repo.norn.index()
    stop_engine()
    for path in folder_of(repo).rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:50])
    assert repo.norn.index().embedded == 1
    assert first(repo.norn, DEPLOYING) == RELEASES and is_complete(repo)


def test_single_writes_are_compacted_and_a_branchs_vectors_outlast_that(engine, repo):
    repo.write_records(SERVICES)
    repo.norn.index()
    repo.write_records([])
    for number in range(20):
        repo.remember(f"Backup {number} is kept for a week.")
        assert repo.norn.index().remark == ""
    assert len(table_of(repo).list_versions()) < 18 and is_complete(repo)
    repo.write_records(SERVICES)
    assert repo.norn.index().embedded == 0 and is_complete(repo)


def test_the_matrix_agrees_with_plain_products_after_any_additions_and_removals():
    rng, numbers = random.Random(0), np.random.default_rng(0)
    matrix, kept = Matrix(8, 0), {}
    for row in range(1, 300):
        kept[row] = rounded(numbers.normal(size=8).astype(np.float32))
        text = Text(row, *[""] * 7)
        matrix.add(labelled([(text, [Embedding(kept[row])] * rng.choice([1, 1, 2]))]))
        gone = rng.sample(sorted(kept)[1:], min(len(kept) - 1, rng.choice([0, 0, 0, 1, 2])))
        matrix.remove(gone)
        kept = {key: vector for key, vector in kept.items() if key not in gone}
        probe = rng.choice(sorted(kept))
        found = dict(matrix.nearest(Nearest(probe, RowFilter(), 999)))
        assert matrix.rows == kept.keys()
        products = {key: float(vector @ kept[probe]) for key, vector in kept.items()}
        assert found == pytest.approx(products, abs=0.004)


def test_the_table_follows_a_title_and_a_cue_and_a_purge_erases_them(repo, own_engine):
    doomed = repo.remember(PETS, title="Axolotl care", when="Feeding the newts.")
    repo.norn.index()
    repo.norn.edit(doomed, when="Cleaning for salamanders.")
    assert repo.norn.index().embedded <= 1
    (row,) = lancedb.connect(folder_of(repo)).open_table("memories").to_arrow().to_pylist()
    assert (row["text"], row["title"], row["cue"]) == (PETS, "Axolotl care", "Cleaning for salamanders.")
    repo.norn.recall("newts", Filter(kinds=("decision",)))

    repo.norn.run(purge, [doomed])

    hashes = [row["text_hash"], text_hash(PETS, "Axolotl care", "Feeding the newts.")]
    left = b"".join(
        path.read_bytes() for path in paths.cache_dir().parent.rglob("*") if path.is_file()
    ).lower()
    assert [trace for trace in ("axolotl", "newt", "salamand", *hashes) if trace.encode() in left] == []


@pytest.mark.parametrize("field", ["title", "when"])
def test_a_lone_surrogate_in_a_heading_gets_a_clear_error(engine, repo, field):
    with pytest.raises(InputError, match="not valid Unicode"):
        repo.norn.remember(PETS, **{field: "Half of an emoji: \ud83d"})
