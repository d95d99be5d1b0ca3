"""What a client tells the engine about the model it wants, and where the engine keeps its files."""

import os
from pathlib import Path
from typing import NamedTuple

from norn_tui import __version__, paths
from norn_tui.config import Config

TABLE = "memories"
# Patterns within a view's folder. The star is a model's key.
TABLE_FOLDERS = "lancedb/*/"
COPIES = "vectors-*.db"


class Settings(NamedTuple):
    """A choice of model. Paths and the key are the client's: the engine may have another environment."""

    provider: str
    model: str
    url: str
    api_key_env: str
    api_key: str
    reranker: str
    encrypt: bool
    models_dir: str
    idle_seconds: int

    @property
    def choice(self) -> tuple[str, ...]:
        """The settings that decide which model is loaded."""
        return self.provider, self.model, self.url, self.api_key_env, self.api_key, self.models_dir

    @classmethod
    def of(cls, config: Config) -> "Settings":
        return cls(
            config.provider.lower(),
            config.model,
            config.url,
            config.api_key_env,
            os.environ.get(config.api_key_env, ""),
            config.reranker,
            config.encrypt,
            str(paths.models_dir()),
            config.engine_idle_seconds,
        )


def engines_dir() -> Path:
    return paths.cache_dir() / "engine"


def engine_dir() -> Path:
    """Return the folder of this version's engine. Each version has its own, and never talks to another."""
    return engines_dir() / __version__


def table_folder(view_folder: Path, model_key: str) -> Path:
    return view_folder / TABLE_FOLDERS.replace("*", model_key)


def copy_file(view_folder: Path, model_key: str) -> Path:
    return view_folder / COPIES.replace("*", model_key)
