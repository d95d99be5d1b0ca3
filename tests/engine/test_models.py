"""Downloading the default model, and choosing another."""

import hashlib
import json
import shutil
import threading
import zlib
from pathlib import Path
from types import SimpleNamespace

import pytest

from norn_tui.core import paths
from norn_tui.core.config import MODELS, Config
from norn_tui.core.engine import model_files, remote
from norn_tui.core.engine.client import stop_engine
from norn_tui.core.engine.model_files import DEFAULT_MODEL, fetch, model_fault
from norn_tui.core.engine.models import load_model
from norn_tui.core.engine.protocol import ModelChoice

RELEASES, PETS = "Releases go to production from the main branch.", "The aquarium is cleaned on Fridays."


def configure(**settings):
    paths.config_file().write_text(
        "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    )


def word_counts(text):
    vector = [0.0] * 256
    for word in text.lower().split():
        vector[zlib.crc32(word.strip(".").encode()) % 256] += 1
    return vector


@pytest.fixture
def model_folder():
    return fetch(ModelChoice.of(Config()), lambda *_: None)


@pytest.fixture
def hub(serve, model_folder, monkeypatch, tmp_path):
    """A model hub, and an empty model cache."""

    class Hub:
        status, damage, requests = 200, b"", 0

    def answer(request, _):
        Hub.requests += 1
        data = (model_folder / request.path.split("/", 5)[5]).read_bytes() + Hub.damage
        return Hub.status, {"ETag": f'"{zlib.crc32(data)}"', "X-Repo-Commit": "0" * 40}, data

    monkeypatch.setenv("HF_ENDPOINT", serve(answer))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv("NORN_MODELS", str(tmp_path / "models"))
    return Hub


def test_offline_then_downloaded_then_repaired_then_no_network(hub, own_engine, repo):
    hub.status = 503
    repo.remember(RELEASES)
    for _ in range(3):
        recalled = repo.norn.recall("production")
        assert (recalled.mode, recalled.results[0].text) == ("keyword", RELEASES)
        assert "cannot be downloaded" in recalled.note
    assert hub.requests == 1
    assert "not yet downloaded" in model_fault(Config())

    hub.status = 200
    assert repo.norn.index().mode == "hybrid"
    stop_engine()
    weights = paths.models_dir() / DEFAULT_MODEL / "onnx" / "model_quantized.onnx"
    weights.write_bytes(weights.read_bytes()[:1000])
    assert "damaged" in model_fault(Config())
    assert repo.norn.recall("how are new versions deployed").mode == "hybrid"
    assert model_fault(Config()) is None

    stop_engine()
    hub.requests = 0
    assert (repo.norn.recall("how are new versions deployed").mode, hub.requests) == ("hybrid", 0)


def test_a_download_with_the_wrong_hash_is_not_loaded(hub, own_engine, repo):
    hub.damage = b" "
    assert "not the expected file" in repo.norn.recall("anything").note


def test_the_multilingual_model_is_fetched_with_progress_and_pooled_by_its_first_token(
    serve, model_folder, monkeypatch, tmp_path
):
    """The default model's files stand in for its own, which are too large for a test."""
    name, weights = MODELS["multilingual"], model_folder / "onnx" / "model_quantized.onnx"
    files = {file.name: file.read_bytes() for file in model_folder.glob("*.json")}
    files["onnx/model.onnx"] = weights.read_bytes()
    files["1_Pooling/config.json"] = b'{"pooling_mode_cls_token": true}'
    assert files.keys() == model_files.PINNED[name].sha256.keys()
    size, hashes = sum(map(len, files.values())), {n: hashlib.sha256(d).hexdigest() for n, d in files.items()}
    monkeypatch.setitem(model_files.PINNED, name, model_files.Pinned("0" * 40, size, hashes))
    headers = {"ETag": '"1"', "X-Repo-Commit": "0" * 40}
    url = serve(lambda request, _: (200, headers, files[request.path.split("/", 5)[5]]))
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    choice, told = ModelChoice.of(Config(model=name))._replace(models_dir=str(tmp_path)), []
    model = load_model(choice, lambda done, total: told.append(done / total))
    assert told == sorted(told) and (told[0], told[-1]) == (0, 1) and any(0.1 < each < 0.9 for each in told)
    by_mean = load_model(ModelChoice.of(Config())).query(RELEASES).vector
    assert 0 < model.query(RELEASES).vector @ by_mean < 0.9


@pytest.mark.parametrize(
    ("projects", "users", "used"),
    [
        ("Multilingual", {}, MODELS["multilingual"]),
        ("multilingual", {"model": "english"}, DEFAULT_MODEL),
        ("multilingual", {"provider": "ollama", "model": "mine"}, "mine"),
        ("/models/theirs", {}, DEFAULT_MODEL),
        (MODELS["multilingual"], {}, DEFAULT_MODEL),
    ],
)
def test_a_project_chooses_only_from_the_short_list(repo, projects, users, used):
    repo.write(".norn/config.toml", f'model = "{projects}"')
    configure(**users)
    assert repo.norn.session().settings.model == used
    assert ("cannot set model" in repo.cli("status").stdout) == ("/" in projects)


def test_the_multilingual_model_is_suggested_until_one_is_chosen(repo):
    repo.remember(RELEASES)
    assert "model =" not in repo.cli("status").stdout
    repo.write("AGENTS.md", "# Regeln\n\nBeträge werden immer in Cent gespeichert, und nie als Kommazahl.\n")
    for command in (["import", "AGENTS.md"], ["status"], ["init"], ["init", "--yes"]):
        assert 'model = "multilingual"' in repo.cli(*command).stdout
    repo.write(".norn/config.toml", 'model = "english"')
    assert "model =" not in repo.cli("status").stdout


def test_the_multilingual_model_has_weights_of_its_own_also_in_a_folder(engine, repo, model_folder, tmp_path):
    repo.remember(RELEASES)
    scores = []
    for name in ("other", Path(MODELS["multilingual"]).name):
        configure(model=str(shutil.copytree(model_folder, tmp_path / name)))
        scores.append(repo.norn.recall("production").results[0].score)
    assert scores[0] > scores[1]


def test_a_local_folder(engine, repo, model_folder, tmp_path):
    configure(model=str(shutil.copytree(model_folder, tmp_path / "own")))
    repo.remember(RELEASES)
    repo.remember(PETS)
    best, other = repo.norn.recall("how are new versions deployed").results
    assert (best.text, other.weak) == (RELEASES, True)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": "nobody/nothing"}, "fastembed has no model"),
        ({"model": str(Path(__file__).parent)}, "holds no model"),
        ({"provider": "other"}, "is unknown"),
        ({"provider": "openai"}, "needs a model"),
        ({"provider": "openai", "model": "small"}, "must start with http"),
    ],
)
def test_a_bad_choice_gives_keywords_and_the_cause(engine, repo, settings, cause):
    configure(**settings)
    repo.remember(RELEASES)
    recalled = repo.norn.recall("production")
    assert (recalled.mode, recalled.results[0].text) == ("keyword", RELEASES)
    assert cause in recalled.note


def test_a_reranker_that_cannot_load_leaves_the_first_ranking(engine, repo, tmp_path):
    configure(reranker=str(tmp_path))
    repo.remember(RELEASES)
    recalled = repo.norn.recall("how are new versions deployed", deep=True)
    assert (recalled.mode, recalled.results[0].text) == ("hybrid", RELEASES)
    assert recalled.note.startswith("Not reranked.")


@pytest.mark.parametrize(("provider", "path"), [("ollama", "/v1/api/embed"), ("openai", "/v1/embeddings")])
def test_a_server_gets_batches_and_its_vectors_replace_the_old(
    engine, repo, serve, monkeypatch, provider, path
):
    batches = []

    def answer(request, body):
        asked = json.loads(body)
        assert (request.path, request.headers["Authorization"], asked["model"]) == (path, "Bearer k", "small")
        batches.append(asked["input"])
        vectors = list(map(word_counts, asked["input"]))
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        reply = {"embeddings": vectors} if provider == "ollama" else {"data": data[::-1]}
        return 429 if len(batches) == 2 else 200, {}, json.dumps(reply).encode()

    repo.remember(PETS)
    assert repo.norn.recall("fish").mode == "hybrid"
    repo.write_records([{"content": f"Service s{number} has a port."} for number in range(100)])
    monkeypatch.setenv("EMBEDDING_KEY", "k")
    configure(provider=provider, model="small", url=f"{serve(answer)}/v1/", api_key_env="EMBEDDING_KEY")
    recalled = repo.norn.recall("aquarium is cleaned")
    assert (recalled.mode, recalled.results[0].text) == ("hybrid", PETS)
    assert recalled.results[0].why["meaning"] > 0.1
    assert max(map(len, batches)) == 64 and any(PETS in batch for batch in batches)


def test_a_server_that_refuses_a_batch_or_a_text_does_not_stop_the_rest(engine, repo, serve):
    def answer(_, body):
        texts = json.loads(body)["input"]
        if len(texts) > 10 or any(len(text) > 150 or "forbidden" in text for text in texts):
            return 413 if len(texts) > 10 else 400, {}, b"Refused."
        return 200, {}, json.dumps({"embeddings": list(map(word_counts, texts))}).encode()

    long, refused = f"{PETS} {'It takes a while. ' * 12}".strip(), "The forbidden valve is never opened."
    services = [f"Service s{number} has a port." for number in range(50)]
    repo.write_records([{"content": text} for text in [*services, long, refused]])
    configure(provider="ollama", model="small", url=serve(answer))
    assert "refused 1 of the memories" in repo.norn.index().remark
    for query, text in [("aquarium is cleaned", long), ("service s49", services[49])]:
        recalled = repo.norn.recall(query)
        assert (recalled.mode, recalled.results[0].text) == ("hybrid", text)
        assert recalled.results[0].why["meaning"] > 0
    assert repo.norn.recall("valve opened").results[0].text == refused
    assert repo.norn.recall("forbidden valve").results[0].text == refused
    assert repo.norn.recall("aquarium is cleaned").mode == "hybrid"


def test_an_unrelated_setting_does_not_load_the_model_again(engine, repo, serve):
    asked = []

    def answer(_, body):
        asked.extend(texts := json.loads(body)["input"])
        return 200, {}, json.dumps({"embeddings": list(map(word_counts, texts))}).encode()

    model = {"provider": "ollama", "model": "small", "url": serve(answer)}
    for other in ({}, {"engine_idle_seconds": 901}, {"reranker": "another"}):
        configure(**model, **other)
        assert repo.norn.recall("fish").mode == "hybrid"
    assert len(asked) == len(set(asked))


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (404, b'{"error": "model not found"}', "answered 404.*model not found"),
        (401, b"Incorrect key: hush", "Incorrect key: …"),
        (302, b"", "answered 302"),
        (200, b"<html>", "did not answer with vectors"),
        (200, b'{"embeddings": []}', "did not answer with vectors"),
        (200, b'{"embeddings": [[1], [2], [3]]}', "wrong number or size"),
        (None, b"", "timed out"),
    ],
)
def test_a_servers_faults_are_named(serve, monkeypatch, status, body, cause):
    done = threading.Event()

    def answer(request, _):
        done.wait(0 if status else 30)
        return status or 200, {"Location": request.path}, body

    monkeypatch.setattr(remote, "_TIMEOUT_SECONDS", 30 if status else 0.1)
    monkeypatch.setenv("EMBEDDING_KEY", "hush")
    config = Config(provider="ollama", model="small", url=serve(answer), api_key_env="EMBEDDING_KEY")
    with pytest.raises(ConnectionError, match=cause):
        remote.EmbeddingServer(ModelChoice.of(config)).vectors(["one", "two"])
    done.set()


@pytest.mark.parametrize(
    ("model", "query", "passage"),
    [
        ("nomic-embed-text:latest", "search_query: ", "search_document: "),
        ("intfloat/multilingual-e5-large", "query: ", "passage: "),
        ("snowflake-arctic-embed:s", "Represent this sentence for searching relevant passages: ", ""),
        ("/models/e5/mine5", "", ""),
    ],
)
def test_a_model_gets_the_prefixes_that_it_was_trained_with(serve, model, query, passage):
    inputs = []

    def answer(_, body):
        inputs.append(json.loads(body)["input"])
        return 200, {}, json.dumps({"embeddings": list(map(word_counts, inputs[-1]))}).encode()

    loaded = load_model(ModelChoice.of(Config(provider="ollama", model=model, url=serve(answer))), print)
    loaded.query("fish")
    loaded.embed([PETS])
    assert inputs[-2:] == [[f"{query}fish"], [f"{passage}{PETS}"]]


def test_a_server_may_have_a_query_string_ask_for_a_pause_and_omit_the_first_index(serve, monkeypatch):
    asked, pauses = [], []

    def answer(request, _):
        asked.append(request.path)
        data = [{"index": 1, "embedding": [0, 1]}, {"embedding": [1, 0]}]
        return 429 if len(asked) == 1 else 200, {"Retry-After": "7"}, json.dumps({"data": data}).encode()

    monkeypatch.setattr(remote, "time", SimpleNamespace(sleep=pauses.append))
    config = Config(provider="openai", model="small", url=f"{serve(answer)}/v1?api-version=2")
    assert remote.EmbeddingServer(ModelChoice.of(config)).vectors(["a", "b"]).tolist() == [[1, 0], [0, 1]]
    assert (asked[-1], pauses) == ("/v1/embeddings?api-version=2", [7])
