"""What is known of a choice of model without loading it: its files, its faults, and its table's name."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from norn_tui.core.config import MODELS, Config
from norn_tui.core.engine.protocol import ModelChoice
from norn_tui.core.errors import EngineError

DEFAULT_MODEL = Config.model
PROVIDERS = ("fastembed", "ollama", "openai")
TABLE = "memories"
_ONNX_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
OnDownload = Callable[[int, int], object]  # Is told how many bytes have come, and of how many, if known.


class Pinned(NamedTuple):
    """One version of a model on the hub."""

    revision: str
    size: int  # Of all its files, in bytes, roughly.
    sha256: dict[str, str]


PINNED = {
    DEFAULT_MODEL: Pinned(
        "751bff37182d3f1213fa05d7196b954e230abad9",
        23_700_000,
        {
            "config.json": "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7",
            "special_tokens_map.json": "b6d346be366a7d1d48332dbc9fdf3bf8960b5d879522b7799ddba59e76237ee3",
            "tokenizer_config.json": "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3",
            "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
            "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        },
    ),
    # Its quantized file is made for one kind of processor.
    MODELS["multilingual"]: Pinned(
        "835ad14087e140460703cf0fae09f97d469d65c2",
        415_300_000,
        {
            "config.json": "de948b0bdc6f356afad7a84b276d8dd7e7fe10fb9add1bb5e610621c28e41ebc",
            "1_Pooling/config.json": "8bc5c9a40814fcf48d2fbe7cfeff4bee6736c3c2a823ba0ce098985c59d12ab7",
            "special_tokens_map.json": "013787ee251ff611722479197c00853b62113ad303cb0a36524231783c676c69",
            "tokenizer_config.json": "6ed69389e30a8ecabfce2f9ebcdf0c908b34056f24d994340f2f216521c057d5",
            "tokenizer.json": "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
            "onnx/model.onnx": "68e592b160673d30250824c1116bc6ab33f70efb22b97c9e1d7ce1e69c1c9d70",
        },
    ),
}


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
    folder, pinned = Path(choice.models_dir, choice.model), PINNED.get(choice.model)
    if not (pinned and choice.provider == "fastembed" and (faulty := _faulty(folder, pinned))):
        return None
    if len(faulty) == len(pinned.sha256):
        return f"The model is not yet downloaded to {folder}."
    return f"The model's {faulty[0]} in {folder} is missing or damaged."


def fetch(choice: ModelChoice, on_download: OnDownload) -> Path:
    """Return a pinned model's folder, after downloading any file that is missing or damaged."""
    folder, pinned = Path(choice.models_dir, choice.model), PINNED[choice.model]
    if _faulty(folder, pinned):
        on_download(0, pinned.size)
        from filelock import FileLock
        from huggingface_hub import hf_hub_download

        options = {"revision": pinned.revision, "tqdm_class": _progress_bar(on_download, pinned.size)}
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            for name in _faulty(folder, pinned):
                require_hub(choice.model, name, pinned.revision)
                hf_hub_download(choice.model, name, local_dir=folder, force_download=True, **options)
        if faulty := _faulty(folder, pinned):
            raise EngineError(f"The downloaded {faulty[0]} is not the expected file.", "Check your proxy.")
    return folder


def _progress_bar(on_download: OnDownload, total: int) -> Any:
    """Return a class of progress bars that draw nothing, and report the bytes of all files together."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        received = 0

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)  # type: ignore[no-untyped-call]
            self.reached = Bar.received

        def update(self, count: float | None = 1) -> None:
            self.reached += int(count or 0)
            Bar.received = max(Bar.received, self.reached)  # One file may have two bars.
            on_download(min(Bar.received, total), total)

    return Bar


def require_hub(repository: str, file: str = "config.json", revision: str | None = None) -> None:
    """Fail now if the model hub is out of reach: a download would keep retrying for minutes."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    try:
        url = hf_hub_url(repository, file, revision=revision)
        get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except Exception as error:  # noqa: BLE001 - the hub's client passes on its HTTP library's errors
        cause = f"The model {repository} cannot be downloaded ({type(error).__name__})."
        raise EngineError(cause, "Run `norn import` when you are online.") from None


def _faulty(folder: Path, pinned: Pinned) -> list[str]:
    return [name for name, digest in pinned.sha256.items() if _digest(folder / name) != digest]


def _digest(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
