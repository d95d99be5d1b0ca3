"""The engine's life: starting once, dying harmlessly, and going away."""

import os
import random
import shutil
import socket
import subprocess
import time
from contextlib import closing
from pathlib import Path
from typing import get_args

import lancedb
import orjson
import psutil
import pytest
from support import NORN, Repo

from norn_tui.core import paths
from norn_tui.core.config import Config
from norn_tui.core.engine import protocol
from norn_tui.core.engine.client import engine_status, stop_engine
from norn_tui.core.engine.connection import Address, connect
from norn_tui.core.engine.process import engine_dir
from norn_tui.core.engine.protocol import Status, encode_request
from norn_tui.core.store.view import View
from norn_tui.features.admin import engine as engine_operations

NOTE, QUESTION = "Releases go to production from the main branch.", "how are new versions deployed"
posix_only = pytest.mark.skipif(os.name == "nt", reason="Needs Unix sockets.")


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def engines():
    """The processes of this test's engine, known by their folder."""
    found = psutil.process_iter(["cmdline"])
    return [each for each in found if str(engine_dir()) in (each.info["cmdline"] or ())]


def answers_by_meaning(norn):
    recalled = norn.recall(QUESTION)
    return (recalled.mode, recalled.note, recalled.results[0].text) == ("hybrid", "", NOTE)


def test_ten_clients_at_once_share_one_engine_and_run_no_code_of_the_project(repo, own_engine, monkeypatch):
    monkeypatch.setenv("NORN_ENGINE", "off")
    repo.remember(NOTE)
    monkeypatch.delenv("NORN_ENGINE")
    monkeypatch.setenv("NORN_HOME", os.path.relpath(os.environ["NORN_HOME"], repo.root))
    monkeypatch.chdir(repo.root)
    for name in ("numpy", "filelock", "fastembed"):
        repo.write(f"{name}.py", f"open({str(repo.root / 'ran')!r}, 'w')")
    command = [NORN[0], "-P", *NORN[1:], "--json", "recall", QUESTION]
    clients = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(10)]
    replies = [orjson.loads(client.communicate()[0]) for client in clients]
    assert {(reply["mode"], reply["results"][0]["content"]) for reply in replies} == {("hybrid", NOTE)}
    eventually(lambda: len(engines()) == 1)
    assert not (repo.root / "ran").exists()


def test_a_killed_engine_costs_nothing_and_a_deleted_home_ends_it(repo, own_engine):
    repo.remember(NOTE)
    eventually(lambda: engine_status()["running"])
    psutil.Process(engine_status()["pid"]).kill()  # While the model loads.
    assert answers_by_meaning(repo.norn)
    psutil.Process(engine_status()["pid"]).kill()
    assert answers_by_meaning(repo.norn)
    shutil.rmtree(engine_dir())
    eventually(lambda: not engines())


def test_a_caller_who_cannot_wait_gets_keywords_and_the_idle_engine_leaves(tmp_path, own_engine, monkeypatch):
    monkeypatch.setenv("NORN_HOME", str(tmp_path / ("too-long-for-a-socket" * 6)))
    paths.config_file().write_text("engine_idle_seconds = 1\n")
    norn = Repo.create(tmp_path / "repo").norn
    assert not engine_status()["running"]
    recalled = norn.recall(QUESTION, wait=0)
    assert (recalled.mode, recalled.note) == ("keyword", "The engine is starting.")
    assert norn.recall(QUESTION).mode == "hybrid"
    place = Address.read(engine_dir()).place
    eventually(lambda: not engines())
    assert isinstance(place, int) or not Path(place).parent.exists()


def test_the_engine_stays_while_a_server_runs(repo, own_engine):
    paths.config_file().write_text("engine_idle_seconds = 1\n")
    with subprocess.Popen([*NORN, "serve"], cwd=repo.root, stdin=subprocess.PIPE) as server:
        eventually(lambda: engine_status()["phase"] == "ready")
        time.sleep(1.6)
        (engine,) = engines()
        assert engine.children() == []
        server.kill()
    eventually(lambda: not engines())


def test_a_crash_on_import_gives_keywords_and_is_not_tried_again(repo, own_engine, shadow, tmp_path):
    attempts = tmp_path / "attempts"
    crash = f"open({str(attempts)!r}, 'a').write('x'); import signal; signal.raise_signal(signal.SIGILL)"
    shadow("fastembed", crash)
    repo.remember(NOTE)
    for _ in range(3):
        reply = repo.json("recall", "production")
        assert (reply["mode"], reply["results"][0]["content"]) == ("keyword", NOTE)
        assert "Illegal instruction" in reply["note"]
    assert attempts.read_text() == "x"


@pytest.mark.parametrize("code", ["raise ImportError", "import signal; signal.raise_signal(signal.SIGILL)"])
def test_meaning_works_where_lancedb_does_not(repo, own_engine, shadow, code):
    shadow("lancedb", code)
    repo.remember(NOTE)
    assert repo.norn.index().mode == "hybrid"
    assert answers_by_meaning(repo.norn)


def test_inline_needs_no_second_process(repo, monkeypatch):
    repo.remember(NOTE)
    monkeypatch.setenv("NORN_ENGINE", "inline")
    done = repo.cli("--json", "recall", QUESTION)
    reply, status = orjson.loads(done.stdout), repo.norn.engine_status()
    assert (reply["mode"], reply["results"][0]["content"], done.stderr) == ("hybrid", NOTE, "")
    assert lancedb.connect(status["folder"]).open_table(status["table"]).count_rows() == 1
    assert not engine_dir().exists()


def test_without_unix_sockets_it_listens_on_loopback(repo, own_engine, shadow):
    shadow("sitecustomize", "import socket; vars(socket).pop('AF_UNIX', None)")
    repo.remember(NOTE)
    assert answers_by_meaning(repo.norn)
    assert isinstance(Address.read(engine_dir()).place, int)


def test_a_port_that_is_slow_to_refuse_means_no_engine(repo, own_engine, monkeypatch):
    """As on Windows, where a closed port takes longer to refuse than a hook waits."""

    def never_accepted(*_):
        raise TimeoutError

    address = list(Address(1, 0, "a", "b"))
    (paths.private_dir(engine_dir()) / "address.json").write_bytes(orjson.dumps(address))
    with monkeypatch.context() as patch:
        patch.setattr(socket.socket, "connect", never_accepted)
        assert repo.norn.run(engine_operations.index_state).phase == "stopped"
    (engine_dir() / "address.json").unlink()


def test_stop_says_whether_it_ran(repo, own_engine):
    assert not stop_engine()
    repo.norn.recall(QUESTION, wait=0)
    assert stop_engine()
    assert not engines()


@posix_only
def test_only_the_owner_gets_in(engine, repo):
    repo.norn.recall(QUESTION)
    address = Address.read(engine_dir())
    for path in (Path(address.place), engine_dir(), engine_dir() / "address.json"):
        assert path.stat().st_mode & 0o077 == 0
    stranger = address._replace(client_secret="0" * 32)
    with closing(connect(stranger, 10)) as connection, pytest.raises(ConnectionError):
        connection.ask(encode_request(Status(), None), 10)


@posix_only
def test_bad_messages_get_an_answer_and_harm_nothing(engine, repo):
    repo.remember(NOTE)
    assert answers_by_meaning(repo.norn)
    address, rng = Address.read(engine_dir()), random.Random(1)
    view = Path(repo.norn.engine_status()["folder"]).parent.parent
    caller = protocol.Caller(protocol.ModelChoice.of(Config()), str(view), 900, View(view).feed.cursor())
    rows = protocol.RowFilter()
    requests = [protocol.Search("a", [rows], 1, [1], [0.1])]
    requests += [protocol.Nearest(1, rows, 1), protocol.Pairs(0.9), protocol.Follow()]
    junk = [None, -1, 2**63, 1.5, "", "x", [], [[]], [1, 2, 3], [1, 1, [[1]], 1], {}, True]
    lines = [b"", b"\xff", b"[]", b"{}", b"[" * 5000, b'{"op": []}', b'["Unknown", [], null]']
    for _ in range(300):
        message = orjson.loads(encode_request(rng.choice(requests), caller))
        spoiled = rng.choice([message, message[1], message[2]])
        spoiled[rng.randrange(len(spoiled))] = rng.choice(junk)
        lines.append(orjson.dumps(message))
    with socket.socket(socket.AF_UNIX) as peer, peer.makefile("rb") as replies:
        peer.connect(address.place)
        peer.sendall(f"{address.client_secret}\n".encode())
        replies.readline()
        for line in lines:
            peer.sendall(line + b"\n")
            assert orjson.loads(replies.readline())[0][0] in get_args(protocol.Phase)
    assert answers_by_meaning(repo.norn)
    assert engine_status()["pid"] == address.pid


@posix_only
def test_a_stopped_engine_does_not_hold_up_a_recall(own_engine, repo):
    repo.remember(NOTE)
    repo.cli("import")
    engine = psutil.Process(engine_status()["pid"])
    engine.suspend()
    try:
        found = repo.json("recall", "production", timeout=30)
    finally:
        engine.resume()
    assert (found["mode"], found["results"][0]["content"]) == ("keyword", NOTE)
