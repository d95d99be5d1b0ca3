"""What is embedded, where it is kept, and that it can be erased."""

import sqlite3
from contextlib import closing

import lancedb
import numpy as np
import pytest
from support import Repo

from norn_tui import paths
from norn_tui.config import Config
from norn_tui.engine import lance
from norn_tui.engine.client import stop_engine
from norn_tui.engine.settings import SNAPSHOTS, table_dir
from norn_tui.engine.table import TABLE_NAME, key_of
from norn_tui.model.record import normalize
from norn_tui.search.index import SearchIndex
from norn_tui.store.view import Entry, View

SHIP, PETS = (
    "Releases go to production from the main branch.",
    "The zebrafish aquarium is cleaned on Fridays.",
)


def cache_bytes():
    return b"".join(path.read_bytes() for path in paths.cache_dir().rglob("*") if path.is_file())


def snapshot_vectors(folder):
    (path,) = folder.rglob(SNAPSHOTS)
    with closing(sqlite3.connect(path)) as snapshot:
        return [vector for (vector,) in snapshot.execute("SELECT vector FROM vectors ORDER BY slot")]


def table_keys():
    (folder,) = table_dir().iterdir()
    return set(lancedb.connect(folder).open_table(TABLE_NAME).to_arrow()["key"].to_pylist())


def first(norn, query):
    recalled = norn.recall(query)
    assert (recalled.mode, recalled.note) == ("hybrid", "")
    return recalled.results[0].text


def test_only_new_text_is_embedded_and_a_clone_reuses_the_vectors(repo, own_engine, tmp_path):
    notes = [{"content": f"Service {number} listens on port {8000 + number}."} for number in range(30)]
    repo.write_records(notes)
    assert repo.norn.index().embedded == 30
    assert repo.norn.index().embedded == 0
    repo.write_records([*notes[3:], {"content": SHIP}, {"content": PETS}])
    assert repo.norn.index().embedded == 2
    repo.commit()
    stop_engine()
    assert len(table_keys()) == 32
    clone = repo.clone(tmp_path / "clone")
    assert clone.norn.index().embedded == 0
    assert first(clone.norn, "who looks after the fish") == PETS


def test_one_project_never_sees_another(engine, repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    repo.remember(PETS)
    other.remember(SHIP)
    assert first(repo.norn, "fish") == PETS
    assert [match.text for match in other.norn.recall("fish").results] == [SHIP]


def test_purge_leaves_no_word_hash_or_vector(repo, own_engine):
    repo.remember(SHIP)
    doomed = repo.remember(PETS)
    repo.norn.index()
    traces = [b"zebrafish", key_of(PETS).encode(), snapshot_vectors(paths.cache_dir())[1]]
    assert key_of(PETS) in table_keys() and traces[2] in cache_bytes()
    repo.norn.purge(doomed)
    assert not any(trace in cache_bytes() for trace in traces)
    assert repo.norn.index().embedded == 0
    assert [match.text for match in repo.norn.recall("fish").results] == [SHIP]


def test_with_encryption_a_private_vector_is_never_written(own_engine, tmp_path):
    view = View(paths.cache_dir() / "view")
    entries = [Entry(normalize({"content": PETS}), "private"), Entry(normalize({"content": SHIP}), "team")]
    view.update([], entries)
    index = SearchIndex(view.feed, view.folder, Config(encrypt=True))
    assert index.build().embedded == 2
    stop_engine()
    assert (table_keys(), len(snapshot_vectors(view.folder))) == ({key_of(SHIP)}, 1)
    assert [hit.row for hit in index.rank("who looks after the fish", limit=5).hits] == [1, 2]


@pytest.mark.parametrize(
    "damage", [None, b"", b"not a database" * 999], ids=["deleted", "emptied", "garbled"]
)
def test_caches_heal_under_a_running_engine(engine, repo, damage):
    repo.remember(SHIP)
    assert first(repo.norn, "how do we ship") == SHIP
    for pattern in (SNAPSHOTS, "keywords.db"):
        (path,) = paths.cache_dir().rglob(pattern)
        for file in path.parent.glob(f"{path.name}*"):
            file.unlink()
        if damage is not None:
            path.write_bytes(damage)
    repo.remember(PETS)
    assert (repo.json("recall", "how do we ship")["results"][0]["content"]) == SHIP
    assert first(repo.norn, "fish") == PETS


def test_a_broken_table_and_snapshot_are_made_anew(repo, own_engine):
    repo.remember(SHIP)
    repo.norn.index()
    stop_engine()
    for path in [*table_dir().rglob("*"), *paths.cache_dir().rglob(f"{SNAPSHOTS}*")]:
        if path.is_file():
            path.write_bytes(path.read_bytes()[:50])
    assert repo.norn.index().embedded == 1
    assert (first(repo.norn, "how do we ship"), table_keys()) == (SHIP, {key_of(SHIP)})


@pytest.mark.filterwarnings("ignore:optimize")  # About other writers, and there are none.
def test_single_writes_are_compacted_and_never_doubled(tmp_path):
    rows = {
        f"{number:032x}": (np.full(8, number, np.float16).tobytes(), b"ids", b"signs") for number in range(40)
    }
    for key in [*rows, *list(rows)[:3]]:
        lance.save(tmp_path / "table", {key: rows[key]})
    table = lancedb.connect(tmp_path / "table").open_table(TABLE_NAME)
    assert table.count_rows() == 40 and len(table.list_versions()) < 20
    assert lance.find(tmp_path / "table", [*rows, "0"]) == rows
