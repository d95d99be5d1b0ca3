"""Where Norn keeps its per-user files. `NORN_HOME` puts them all under one folder."""

import errno
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from norn_tui import __version__
from norn_tui.core.errors import RefusedError

# Part of the name of each checkout's cache folder. Raise the number with any change to what a cache holds,
# or to how that is computed: the caches are then built anew, and the old ones deleted.
CACHE_VERSION = f"{__version__}+6"
_FORBIDDEN = (errno.EROFS, errno.EACCES, errno.EPERM)
_USE_THE_TOOLS = "In a coding agent's sandbox, use Norn's MCP tools, which run outside it."
_originals: dict[Path, Path] = {}  # Of each folder that this process has had to copy.


def data_dir() -> Path:
    """Return the folder of the journals and access rights: the files that cannot be rebuilt."""
    return _writable(_user_dir("data", "user_data_path"))


def cache_dir() -> Path:
    """Return the folder of the views, indexes and vectors, which is safe to delete."""
    return _writable(_user_dir("cache", "user_cache_path"))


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
    return Path(chosen).expanduser().absolute() if chosen else _user_dir("data", "user_data_path") / "models"


def template_dir() -> Path:
    """Return the folder that `norn init` and `norn connect` copy from.

    It is in the package, or beside it in a checkout.
    """
    package = Path(__file__).parent.parent
    shipped = package / ".norn-template"
    return shipped if shipped.is_dir() else package.parent / ".norn-template"


def private_dir(path: Path) -> Path:
    """Make a folder that only its owner can enter."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def original_of(path: Path) -> Path | None:
    """Return what a path stands for, if it is in the temporary copy of a folder that cannot be written."""
    copy = next((copy for copy in _originals if path.is_relative_to(copy)), None)
    return copy and _originals[copy] / path.relative_to(copy)


def require_writable() -> None:
    """Refuse a change that would only reach a temporary copy."""
    if folder := original_of(data_dir()):
        raise RefusedError(
            f"Nothing was changed, since {folder} cannot be written from here.", _USE_THE_TOOLS
        )


def remove_copies() -> None:
    for copy in _originals:
        import shutil

        shutil.rmtree(copy, ignore_errors=True)


@cache
def _writable(folder: Path) -> Path:
    """Return the folder or, if it cannot be written, a temporary copy: even a read updates the caches."""
    try:
        os.close(os.open(private_dir(folder) / ".writable", os.O_WRONLY | os.O_CREAT, 0o600))
    except OSError as error:
        if error.errno in _FORBIDDEN:
            return _copy(folder)
    return folder


def _copy(folder: Path) -> Path:
    """Copy the small files of a folder. Each database is copied when it is opened."""
    import atexit
    import shutil
    import tempfile

    places = filter(None, (os.environ.get("TMPDIR"), os.environ.get("TEMP"), "/tmp", "/dev/shm"))
    for place in places:
        with suppress(OSError):
            copy = Path(tempfile.mkdtemp(prefix="norn-", dir=place))
            break
    else:
        raise RefusedError(f"Neither {folder} nor a temporary folder can be written.", _USE_THE_TOOLS)
    _originals[copy] = folder
    atexit.register(remove_copies)
    left_out = shutil.ignore_patterns("*.db*", "*.lock", "models", "engine", "views", "conversations")
    with suppress(OSError):
        shutil.copytree(folder, copy, ignore=left_out, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for inner, _, _ in os.walk(copy):  # They have taken the originals' permissions.
        Path(inner).chmod(0o700)
    return copy


def _user_dir(under_home: str, platform_function: str) -> Path:
    if home := os.environ.get("NORN_HOME"):
        folder = Path(home, under_home).expanduser().absolute()
    else:
        import platformdirs

        folder = getattr(platformdirs, platform_function)("norn", appauthor=False)
    if not folder.is_dir():
        with suppress(OSError):  # What then fails to use it says why.
            private_dir(folder)
    return folder
