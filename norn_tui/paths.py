"""Where Norn keeps its per-user files. `NORN_HOME` puts them all under one folder."""

import os
from pathlib import Path


def data_dir() -> Path:
    """Return the folder of the journals and access rights: the files that cannot be rebuilt."""
    return _user_dir("data", "user_data_path")


def cache_dir() -> Path:
    """Return the folder of the views, indexes and vectors, which is safe to delete."""
    return _user_dir("cache", "user_cache_path")


def config_file() -> Path:
    return _user_dir("", "user_config_path") / "config.toml"


def encryption_file() -> Path:
    """Return the file that is present while encryption is on. It holds the key's salt."""
    return data_dir() / "encryption.json"


def models_dir() -> Path:
    """Return the models' folder.

    It is with the data, because people empty their caches and a download needs the network.
    """
    chosen = os.environ.get("NORN_MODELS")
    return Path(chosen).expanduser().absolute() if chosen else data_dir() / "models"


def template_dir() -> Path:
    """Return the folder that `norn init` and `norn connect` copy from.

    It is in the package, or beside it in a checkout.
    """
    package = Path(__file__).parent
    shipped = package / ".norn-template"
    return shipped if shipped.is_dir() else package.parent / ".norn-template"


def private_dir(path: Path) -> Path:
    """Make a folder that only its owner can enter."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def _user_dir(under_home: str, platform_function: str) -> Path:
    if home := os.environ.get("NORN_HOME"):
        folder = Path(home, under_home).expanduser().absolute()
    else:
        import platformdirs

        folder = getattr(platformdirs, platform_function)("norn", appauthor=False)
    return folder if folder.is_dir() else private_dir(folder)
