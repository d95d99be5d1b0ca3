"""The TUI's start, keystrokes, scrolling, views and memory, on a real pseudo-terminal (so not on Windows).

python -m benchmarks.tui [--memories 50000] [--no-engine]
"""

import argparse
import contextlib
import os
import pty
import statistics
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import orjson
import psutil

from benchmarks.common import read, throwaway_home
from benchmarks.conflicts import varied
from norn_tui import Norn
from norn_tui.core import clock

# Each program writes a line for every frame that has reached the terminal.
REPORT = "import os; report = lambda text: os.write(int(os.environ['FRAMES']), f'{text}\\n'.encode())\n"
BARE = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self): yield Static("Hello")
    def post_display_hook(self): report("0|")
Bare().run()
"""
NORN = """
import gc; gc.disable()  # As the command does before it imports the TUI.
from norn_tui.__main__ import main
from norn_tui.tui.app import NornApp
from norn_tui.tui.widgets.memory_list import MemoryList
drawn, render_lines = [], MemoryList.render_lines
def noting(self, crop):
    if self.memory or self.listing.words: drawn.append(f"{self.cursor}|{self.listing.words}")
    return render_lines(self, crop)
MemoryList.render_lines = noting
NornApp.post_display_hook = lambda self: drawn and (report(drawn[-1]), drawn.clear())
main()
"""
VIEWS = """
from norn_tui.__main__ import main
from norn_tui.tui.app import NornApp
def shown(app):
    view = app.main.tab if app.screen is app.main else app.screen
    lists, pages = view.query("ItemList"), view.query("Page")
    if any(each.items for each in lists) if lists else all(page.text for page in pages):
        report(f"0|{type(view).__name__}")
NornApp.post_display_hook = shown
main()
"""
OPENED_BY = {"Review": "2", "Live": "3", "Code": "4", "Trash": "5", "Memories": "1"}
DIALOGS = {"Export": "x", "Preview": "v", "Import": "I", "Editor": "e", "Choose": "h", "Help": "?"}
PAGE_DOWN = "\x1b[6~"
FILES = 200
BETWEEN_KEYS = 0.12


class Terminal:
    def __init__(self, program: str, folder: Path) -> None:
        self._keys, screen = pty.openpty()
        termios.tcsetwinsize(screen, (36, 120))
        frames, reports = os.pipe()
        self.started = time.perf_counter()
        self.process = psutil.Popen(
            [sys.executable, "-c", REPORT + program],
            cwd=folder,
            env=os.environ | {"FRAMES": str(reports), "TERM": "xterm-256color", "COLORTERM": "truecolor"},
            stdin=screen,
            stdout=screen,
            stderr=screen,
            pass_fds=[reports],
        )
        os.close(screen)
        os.close(reports)
        self._frames = os.fdopen(frames)
        self._watchdog = threading.Timer(240, self.process.terminate)
        self._watchdog.start()
        threading.Thread(target=self._drain, daemon=True).start()

    def frames(self) -> Iterator[tuple[int, str]]:
        """The list's cursor and search words, as each frame shows them."""
        for line in self._frames:
            cursor, _, words = line.rstrip("\n").partition("|")
            yield int(cursor), words
        raise SystemExit("The app ended, or did not answer.")

    def send(self, keys: str) -> float:
        time.sleep(BETWEEN_KEYS)
        os.write(self._keys, keys.encode())
        return time.perf_counter()

    def close(self) -> None:
        self._watchdog.cancel()
        self.process.terminate()
        self.process.wait()

    def _drain(self) -> None:
        with contextlib.suppress(OSError):
            while os.read(self._keys, 2**16):
                pass


def fill(folder: Path, count: int) -> None:
    subprocess.run(["git", "init", "-q", folder], check=True)
    norn, notes = Norn(folder), read("coding-memories.jsonl")
    norn.init()
    (folder / "src").mkdir()
    for n in range(FILES):
        (folder / f"src/part_{n}.py").write_text(f"LIMIT = {n}\n")
    (folder / "AGENTS.md").write_text("".join(f"# Rule {n}\n\n{notes[n]['text']}\n\n" for n in range(30)))
    records = [
        {"content": text, "kind": notes[n % len(notes)]["kind"], "tags": [f"area-{n % 40}"]}
        | {"author": f"Author {n % 12}", "createdAt": clock.now(-n * 60)}
        | {"links": [] if n % 10 else [{"path": f"src/part_{n // 10 % FILES}.py"}]}
        for n, text in enumerate(varied([note["text"] for note in notes], count))
    ]
    (folder / ".norn/memory.json").write_bytes(orjson.dumps({"version": 1, "memories": records}))
    norn.export()
    git = ["git", "-C", str(folder), "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run([*git, "add", "-A"], check=True)
    subprocess.run([*git, "commit", "-qm", "Add memories"], check=True)
    norn.index()
    work_for_a_day(norn)
    norn.review()


def work_for_a_day(norn: Norn) -> None:
    """Leave 40 new memories to review, 20 in the trash, and some activity."""
    agent, queries = norn.as_agent("codex"), read("coding-queries.jsonl")
    norn.forget(*(memory.id for memory in norn.list(limit=20)))
    for each in queries[:40]:
        agent.recall(each["query"])
        agent.remember(f"Asked today: {each['query']}")


def first_frame(program: str, folder: Path) -> float:
    with contextlib.closing(Terminal(program, folder)) as terminal:
        next(terminal.frames())
        return time.perf_counter() - terminal.started


def scrolling(terminal: Terminal, count: int) -> Iterator[float]:
    cursor = 0
    for _ in range(min(100, count // 36)):
        sent = terminal.send(PAGE_DOWN)
        cursor = next(now for now, _ in terminal.frames() if now > cursor)
        yield time.perf_counter() - sent


def typing(terminal: Terminal) -> Iterator[float]:
    terminal.send("/")
    for query in [each["query"] for each in read("coding-queries.jsonl") if each["query"].isascii()][:8]:
        for end in range(1, len(query[:40]) + 1):
            sent = terminal.send(query[end - 1])
            next(words for _, words in terminal.frames() if words == query[:end])
            yield time.perf_counter() - sent
        time.sleep(0.6)
        terminal.send("\x15")  # Ctrl+U clears the box.


def opening(terminal: Terminal) -> Iterator[tuple[str, float]]:
    """Yield how long each view takes from its key to its first filled frame, the first time."""
    for view, key in (OPENED_BY | DIALOGS).items():
        time.sleep(1)
        sent = terminal.send(key)
        next(name for _, name in terminal.frames() if name == view)
        yield view, time.perf_counter() - sent
        if view in DIALOGS:
            terminal.send("\x1b")
            next(name for _, name in terminal.frames() if name == "Memories")


def report(name: str, seconds: list[float]) -> None:
    median, worst = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"{name}: median {median * 1000:.0f} ms, 95th percentile {worst * 1000:.0f} ms")


def measure(folder: Path, count: int) -> None:
    starts = [(first_frame(BARE, folder), first_frame(NORN, folder)) for _ in range(7)]
    bare, own = map(statistics.median, zip(*starts, strict=True))
    print(f"First list: {own:.2f} s, {own / bare:.2f}x a bare Textual app's {bare:.2f} s")
    with contextlib.closing(Terminal(NORN, folder)) as terminal:
        next(terminal.frames())
        time.sleep(2)
        report("A page of scrolling", list(scrolling(terminal, count)))
        report("A keystroke's results", list(typing(terminal)))
        print(f"Memory: {terminal.process.memory_info().rss / 2**20:.0f} MB")
    with contextlib.closing(Terminal(VIEWS, folder)) as terminal:
        next(terminal.frames())
        print(", ".join(f"{view} {seconds * 1000:.0f} ms" for view, seconds in opening(terminal)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=50_000)
    parser.add_argument("--no-engine", action="store_true", help="skip the minutes that embedding takes")
    options = parser.parse_args()
    with throwaway_home() as scratch:
        os.environ |= {"NORN_ENGINE": "off"} if options.no_engine else {}
        fill(scratch / "project", options.memories)
        measure(scratch / "project", options.memories)


if __name__ == "__main__":
    main()
