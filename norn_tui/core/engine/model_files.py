"""What is known of a choice of model without loading it: its files, its faults, and its table's name."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from norn_tui.core.config import Config
from norn_tui.core.engine.protocol import ModelChoice
from norn_tui.core.errors import EngineError

DEFAULT_MODEL = Config.model
PROVIDERS = ("fastembed", "ollama", "openai")
TABLE = "memories"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_SHA256 = {
    "config.json": "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7",
    "special_tokens_map.json": "b6d346be366a7d1d48332dbc9fdf3bf8960b5d879522b7799ddba59e76237ee3",
    "tokenizer_config.json": "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3",
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
_ONNX_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class Prefixes(NamedTuple):
    """The words that a model was trained to find before a query and before a passage."""

    query: str = ""
    passage: str = ""


_INSTRUCTED = Prefixes("Instruct: Given a question, retrieve the notes that answer it\nQuery:")
# Neither fastembed nor Ollama adds them. The first pattern that a model's name holds counts.
_BY_FAMILY = {
    r"qwen3-embed|papr-embed|\be5-.*instruct": _INSTRUCTED,
    r"\be5\b": Prefixes("query: ", "passage: "),
    r"nomic-embed-text": Prefixes("search_query: ", "search_document: "),
    r"arctic-embed(?:2|.*v2)": Prefixes("query: "),
    r"arctic-embed|mxbai-embed-large|bge-(?:small|base|large)-en$": Prefixes(
        "Represent this sentence for searching relevant passages: "
    ),
    r"embeddinggemma": Prefixes("task: search result | query: ", "title: none | text: "),
}


def prefixes_for(model: str) -> Prefixes:
    """Return a model's prefixes, by the last part of its name or of its folder's path."""
    name = Path(model).name.lower()
    return next((found for family, found in _BY_FAMILY.items() if re.search(family, name)), Prefixes())


def local_folder(name: str) -> Path | None:
    """Return a model's folder if its name is a full path: never one below the current directory."""
    path = Path(name).expanduser()
    return path if path.is_absolute() else None


def onnx_file(folder: Path) -> str:
    found = next((name for name in _ONNX_FILES if (folder / name).is_file()), None)
    if found is None or not (folder / "tokenizer.json").is_file():
        raise EngineError(f"{folder} holds no model.", "It needs a model.onnx and its tokenizer's files.")
    return found


def check_choice(choice: ModelChoice) -> None:
    if choice.provider not in PROVIDERS:
        raise EngineError(f"The provider {choice.provider!r} is unknown.", f"Use {', '.join(PROVIDERS)}.")
    if choice.provider == "fastembed":
        if folder := local_folder(choice.model):
            onnx_file(folder)
    elif choice.model == DEFAULT_MODEL:
        raise EngineError(f"The provider {choice.provider} needs a model.", "Set `model` in config.toml.")
    elif not choice.url.startswith(("http://", "https://")) and (choice.url or choice.provider == "openai"):
        raise EngineError("The model's `url` must start with http:// or https://.", "Set it in config.toml.")
    elif choice.api_key_env and not choice.api_key:
        raise EngineError(f"The variable {choice.api_key_env} is not set.", "It must hold the API key.")


def model_key(choice: ModelChoice) -> str:
    """Return the name under which a model's vectors are kept, without loading it."""
    identity: list[object] = [choice.provider, choice.model]
    if choice.provider != "fastembed":
        identity.append(choice.url)
    elif folder := local_folder(choice.model):
        with suppress(EngineError):
            weights = (folder / onnx_file(folder)).stat()
            identity += [weights.st_size, weights.st_mtime_ns]
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:16]


def tables_dir(view_folder: Path) -> Path:
    """Return where a view's tables are, each in a folder that is named by its `model_key`."""
    return view_folder / "lancedb"


def model_fault(config: Config) -> str | None:
    """Say what is wrong with a choice of model, without loading it or using the network."""
    try:
        check_choice(choice := ModelChoice.of(config))
    except EngineError as error:
        return str(error)
    folder = Path(choice.models_dir, DEFAULT_MODEL)
    if choice.model != DEFAULT_MODEL or not (faulty := _faulty(folder)):
        return None
    if len(faulty) == len(_SHA256):
        return f"The model is not yet downloaded to {folder}."
    return f"The model's {faulty[0]} in {folder} is missing or damaged."


def fetch_default(choice: ModelChoice, on_download: Callable[[], object]) -> Path:
    """Return the default model's folder, after downloading any file that is missing or damaged."""
    if _faulty(folder := Path(choice.models_dir, DEFAULT_MODEL)):
        on_download()
        from filelock import FileLock
        from huggingface_hub import hf_hub_download

        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            for name in _faulty(folder):
                require_hub(DEFAULT_MODEL)
                hf_hub_download(
                    DEFAULT_MODEL, name, revision=_REVISION, local_dir=folder, force_download=True
                )
        if faulty := _faulty(folder):
            raise EngineError(f"The downloaded {faulty[0]} is not the expected file.", "Check your proxy.")
    return folder


def require_hub(repository: str) -> None:
    """Fail now if the model hub is out of reach: a download would keep retrying for minutes."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(repository, "config.json"), timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except Exception as error:  # noqa: BLE001 - the hub's client passes on its HTTP library's errors
        cause = f"The model {repository} cannot be downloaded ({type(error).__name__})."
        raise EngineError(cause, "Run `norn import` when you are online.") from None


def _faulty(folder: Path) -> list[str]:
    return [name for name, digest in _SHA256.items() if _digest(folder / name) != digest]


def _digest(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
