"""Do what goes wrong in the field, and count the acknowledged memories that are lost. POSIX only.

python -m benchmarks.stress [writers kills disk caches journal upgrade limits]
"""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import norn_tui
from benchmarks.common import NORN, git, norn, project, texts, throwaway_home
from norn_tui import Norn

WRITER = """
import sys
from norn_tui import Norn
name, count, export_every = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
norn = Norn()
for number in range(count):
    scope = "private" if number % 5 == 4 else "team"
    print(norn.remember(f"Fact {name}x{number} of writer {name}", scope=scope).memory.id, flush=True)
    if number % export_every == export_every - 1:
        norn.export()
"""


def writer(root, name, count, export_every):
    command = [sys.executable, "-c", WRITER, name, str(count), str(export_every)]
    with (root.parent / f"{name}.acknowledged").open("w") as log:
        return subprocess.Popen(command, cwd=root, stdout=log)


def acknowledged(root):
    return {
        line
        for log in root.parent.glob("*.acknowledged")
        for line in log.read_text().split()
        if len(line) == 36
    }


def ids_in_file(root):
    return {record["id"] for record in json.loads((root / ".norn/memory.json").read_bytes())["memories"]}


def verdict(root, ids):
    """Looks with a new process, and then at the file that it exports."""
    listed = {memory["id"]: memory["scope"] for memory in json.loads(norn(root, "--json", "list"))}
    norn(root, "export")
    norn(root, "check")
    in_file = ids_in_file(root)
    lost = [each for each in ids if each not in listed or (listed[each] == "team" and each not in in_file)]
    mode = json.loads(norn(root, "--json", "recall", "a fact"))["mode"]
    assert not lost and mode == "hybrid", f"{len(lost)} of {len(ids)} lost; recall is {mode}"
    return f"{len(ids):,} acknowledged, {len(lost)} lost"


def some_writes(root):
    assert writer(root, "first", 50, 30).wait() == 0
    norn(root, "import")
    return acknowledged(root)


def attempt(root, *arguments, limits=(), stdin=b""):
    """Run a command that may fail, under resource limits, and return its complaint."""

    def cap():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        for kind, value in limits:
            resource.setrlimit(kind, (value, value))

    done = subprocess.run(
        [NORN, *arguments], cwd=root, capture_output=True, input=stdin, preexec_fn=cap, timeout=20
    )
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done.stderr.decode() if done.returncode else ""


def writers(root):
    start = time.perf_counter()
    assert [each.wait() for each in [writer(root, f"w{number}", 1250, 400) for number in range(8)]] == [0] * 8
    return f"8 processes, {time.perf_counter() - start:.0f} s: {verdict(root, acknowledged(root))}"


def kills(root):
    rng, library = random.Random(0), Norn(root)
    norn(root, "import")
    counts = dict.fromkeys(("writer", "exporter", "engine"), 0)
    while (number := sum(counts.values())) < 200:
        victim = rng.choice(["writer", "writer", "exporter", "exporter", "engine"])
        process = writer(root, f"k{number}t{time.time_ns()}", 10**6, 1 if victim == "exporter" else 10**6)
        time.sleep(rng.uniform(0.1, 0.7))
        if victim == "engine" and (pid := library.engine_status()["pid"]):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                counts["engine"] += 1
        assert process.poll() is None, "a writer failed"
        process.kill()
        process.wait()
        counts["exporter" if victim == "exporter" else "writer"] += victim != "engine"
    result = verdict(root, acknowledged(root))
    assert not list((root / ".norn").glob("*.tmp")), "a killed export left a draft behind"
    return f"{', '.join(f'{count} of the {name}' for name, count in counts.items())}: {result}"


def disk(root):
    """A limit on file size stands in for a full disk. Root ignores mode bits, so it uses chattr."""
    ids, full = some_writes(root), [(resource.RLIMIT_FSIZE, 2048)]
    before = (root / ".norn/memory.json").read_bytes()
    assert attempt(root, "remember", "No room for this", limits=full) and attempt(root, "export", limits=full)
    frozen = subprocess.run(
        ["chattr", "+i", root / ".norn"] if os.geteuid() == 0 else ["chmod", "a-w", root / ".norn"]
    )
    try:
        ids.add(json.loads(norn(root, "--json", "remember", "While it is read-only"))["memory"]["id"])
        assert frozen.returncode == 0 and attempt(root, "export")
    finally:
        subprocess.run(
            ["chattr", "-i", root / ".norn"] if os.geteuid() == 0 else ["chmod", "u+w", root / ".norn"]
        )
    assert (root / ".norn/memory.json").read_bytes() == before
    return f"writes refused with a message, the file untouched: {verdict(root, ids)}"


def caches(root):
    ids, harmed = some_writes(root), 0
    cache = Path(os.environ["NORN_HOME"], "cache")
    for harm in (lambda path: os.truncate(path, path.stat().st_size // 2), Path.unlink):
        norn(root, "engine", "stop")
        kinds = {(path.parent.name[:5], path.suffix): path for path in cache.rglob("*") if path.is_file()}
        for path in kinds.values():
            norn(root, "engine", "stop")
            if path.exists():
                harm(path)
                harmed += 1
                ids.add(json.loads(norn(root, "--json", "remember", f"After harm {harmed}"))["memory"]["id"])
                assert json.loads(norn(root, "--json", "import"))["mode"] == "hybrid", path
    shutil.rmtree(cache)
    return f"{harmed} files cut or deleted in turn, then all under a running engine: {verdict(root, ids)}"


def journal(root):
    some_writes(root)
    norn(root, "export")
    git(root, "commit", "-qam", "Share")
    (path,) = Path(os.environ["NORN_HOME"]).glob("data/projects/*/journal.db")
    path.write_bytes(damaged := path.read_bytes()[:5000])
    assert "damaged" in attempt(root, "remember", "Onto a damaged journal")
    assert [each.read_bytes() for each in path.parent.glob("damaged-*/journal.db")] == [damaged]
    return f"set aside byte for byte; of the committed, {verdict(root, ids_in_file(root))}"


def upgrade(root):
    ids, old = some_writes(root), Norn(root).engine_status()["pid"]
    newer = shutil.copytree(Path(norn_tui.__file__).parent, root.parent / "newer" / "norn_tui")
    (newer / "__init__.py").write_text(
        (newer / "__init__.py").read_text().replace(norn_tui.__version__, "99.0")
    )
    os.environ["PYTHONPATH"] = str(newer.parent)
    result = verdict(root, ids | {json.loads(norn(root, "--json", "remember", "Upgraded"))["memory"]["id"]})
    assert json.loads(norn(root, "--json", "engine", "status"))["pid"] != old
    return f"a second engine beside the old one: {result}"


def limits(root):
    os.environ["NORN_ENGINE"] = "off"
    caps, file, slowest = [(resource.RLIMIT_AS, 2**30)], root / ".norn/memory.json", 0

    def refused(*arguments, **options):
        nonlocal slowest
        start = time.perf_counter()
        assert "limit" in attempt(root, *arguments, limits=caps, **options), arguments
        slowest = max(slowest, time.perf_counter() - start)

    refused("remember", "-", stdin=b"x" * 2**27)
    file.write_text(json.dumps({"memories": [{"content": f"n{number}"} for number in range(500_001)]}))
    refused("list")
    os.truncate(file, 2**30)
    refused("list")
    git(root, "checkout", ".")
    assert not attempt(root, "recall", " ".join(texts(800)), limits=caps)
    return f"each refused within {slowest:.1f} s, under a 1 GB cap on memory"


if __name__ == "__main__":
    trials = {each.__name__: each for each in (writers, kills, disk, caches, journal, upgrade, limits)}
    for name in sys.argv[1:] or trials:
        with throwaway_home() as folder:
            print(f"| {name} | {trials[name](project(folder / 'project', []))} |", flush=True)
