"""Reading and replacing files safely."""

import errno
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from norn_tui.core.errors import BusyError, InputError, StoreError
from norn_tui.core.text import decode

MAX_FILE_BYTES = 512 * 2**20
_IN_USE_SECONDS = 2
# As Linux names them. The last row is what virtual machines and Docker Desktop share folders with.
_NETWORK_SYSTEMS = re.compile(
    r"nfs4?|cifs|smb3|smbfs|afs|ceph|lustre|gpfs|beegfs|ocfs2|gfs2|fuse\.(sshfs|glusterfs|ceph.*|rclone)"
    r"|9p|drvfs|virtiofs|vboxsf|fakeowner|fuse\.(grpcfuse|osxfs)"
)


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    if path.stat().st_size > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB.", "Split it.")
    return path.read_bytes()


def replace(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Write durably, so that a reader or a crash finds the old bytes or the new, never a part."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            _sync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        when_free(lambda: draft.replace(path))
        _sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def rewrite(path: Path, data: bytes, blank: bytes = b" ") -> None:
    """Write a user's text file in place: it keeps its links, owner and mode, and there is no temporary file.

    Shorter text is padded with `blank` until the file is cut, so that a kill in between leaves it valid.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("r+b" if path.exists() else "w+b", buffering=0) as file:
        old, kept = file.readall(), data
        try:
            file.seek(0)
            padded = data + blank * ((len(old) - len(data)) // len(blank))
            if file.write(padded) < len(padded):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
        except OSError:
            file.seek(0)
            file.write(kept := old)
            raise
        finally:
            file.truncate(len(kept))
        _sync(file.fileno())


def when_free(change: Callable[[], object]) -> None:
    """Replace, move or delete a file. Windows refuses while anyone reads it, so there this retries."""
    deadline = time.monotonic() + _IN_USE_SECONDS
    while True:
        try:
            change()
            return
        except PermissionError as error:
            if sys.platform != "win32":
                raise
            if time.monotonic() > deadline:
                cause = f"{error.filename2 or error.filename} is read-only, or open in another program."
                raise StoreError(cause, "Close that; `norn engine stop` ends Norn's own.") from None
        time.sleep(0.01)


def _sync_folder(folder: Path) -> None:
    """Make a new or renamed file's name outlast a power cut."""
    with suppress(OSError):  # Windows and some file systems cannot sync a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # There, fsync leaves the data in the drive's own cache.
        import fcntl

        with suppress(OSError):  # Not every file system has it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def is_on_network(folder: Path) -> bool:
    """Tell whether another machine may open this folder's files. On macOS, SQLite itself finds that out."""
    if sys.platform == "win32":
        return os.path.realpath(folder).startswith("\\\\")  # A mapped drive resolves to its share.
    return bool(_NETWORK_SYSTEMS.fullmatch(_mounts().get(mount_of(folder), "")))


def mount_of(folder: Path) -> str:
    """Return the mount point that a folder is under. It is known only on Linux."""
    real = f"{os.path.realpath(folder)}/"
    return max(filter(real.startswith, _mounts()), key=len, default="")


@cache
def _mounts() -> dict[str, str]:
    """Return each mount point, with a final slash, and the type of its file system."""
    try:
        rows = [line.split() for line in os.fsdecode(Path("/proc/self/mounts").read_bytes()).split("\n")]
    except OSError:
        return {}
    return {row[1].replace("\\040", " ").rstrip("/") + "/": row[2] for row in rows if row}


@contextmanager
def locked(path: Path, patience: float) -> Iterator[None]:
    """Hold a lock file until the block ends, after waiting at most `patience` seconds for it."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(path, timeout=patience).acquire()
    except Timeout:
        raise BusyError(f"Another process holds {path}.") from None
    with held:
        yield


def remove_drafts(path: Path) -> None:
    """Clear away what a killed `replace` left. The caller makes sure that none is running."""
    if not path.parent.is_symlink():
        for draft in path.parent.glob(f".{path.name}.*.tmp"):
            draft.unlink(missing_ok=True)


def signature(path: Path | str, *, follow_links: bool = False) -> str:
    """Return a value that differs whenever the file's bytes may have changed.

    It includes the inode's change time, which no tool can set back. A file changed within the
    last tick of the file system's clock could change again unseen, so its signature never repeats.
    """
    try:
        status = os.stat(path, follow_symlinks=follow_links)  # noqa: PTH116 - every call makes a dozen
    except (FileNotFoundError, NotADirectoryError):
        return "absent"
    changed = max(status.st_ctime_ns, status.st_mtime_ns)
    tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
    if 0 <= time.time_ns() - changed < tick:
        return os.urandom(8).hex()
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
