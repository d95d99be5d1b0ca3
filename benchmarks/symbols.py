"""The symbol index on real code: its speed, its agreement with Python's `ast`, and what drift checks cost.

    python -m benchmarks.symbols FOLDER...

Each folder is copied into a new repository, so it is left as it is.
"""

import ast
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from norn_tui import Norn
from norn_tui.core.code.drift import Drift
from norn_tui.core.code.languages import is_source
from norn_tui.core.code.link import links_of
from norn_tui.core.code.outline import Outline, joined
from norn_tui.features.symbols import symbols
from norn_tui.features.symbols.graph import Graph
from norn_tui.features.symbols.resolver import UNKNOWN


def milliseconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def outlines(drift: Drift) -> dict[str, Outline]:
    index = drift.index()
    return {path: index.outline(path) for path in index.paths if is_source(path)}


def facts_of_ast(node: ast.AST, owner: str = "") -> Iterator[tuple[object, ...]]:
    for child in ast.iter_child_nodes(node):
        inner = owner
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            inner = joined(owner, child.name)
            yield "definitions", inner, child.lineno
        elif isinstance(child, ast.ImportFrom):
            module = "." * child.level + (child.module or "")
            yield from (("imports", module, each.name, each.asname or each.name) for each in child.names)
        elif isinstance(child, ast.Import):
            for each in child.names:
                package = each.name.partition(".")[0]
                yield "imports", each.name, "", each.asname or (package if package == each.name else "")
                if not each.asname:
                    yield "imports", package, "", package
        yield from facts_of_ast(child, inner)


def facts_of_outline(outline: Outline) -> Iterator[tuple[object, ...]]:
    for symbol in outline.symbols:
        if symbol.kind in ("class", "function", "method"):
            yield "definitions", symbol.name, symbol.line
    yield from (("imports", *each[:3]) for each in outline.imports)


def report_agreement(drift: Drift, found: dict[str, Outline]) -> None:
    ours, theirs = set(), set()
    for path in (path for path in found if path.endswith(".py")):
        try:
            tree = ast.parse(drift.sources.read(path) or "")
        except SyntaxError:
            continue
        theirs |= {(*fact, path) for fact in facts_of_ast(tree)}
        ours |= {(*fact, path) for fact in facts_of_outline(found[path])}
    for kind in ("definitions", "imports") if theirs else ():
        both, missed, extra = (
            sum(fact[0] == kind for fact in facts) for facts in (ours & theirs, theirs - ours, ours - theirs)
        )
        print(f"  {kind} against ast: {both:,} the same, {missed} missed, {extra} extra")


def report_resolution(drift: Drift, found: dict[str, Outline]) -> None:
    resolver = Graph(drift.index()).resolver
    ends = [resolver.follow(path, each) for path, outline in found.items() for each in outline.imports]
    outside, dead = ends.count(UNKNOWN), ends.count(None)
    print(f"  imports: {len(ends) - outside - dead:,} resolved, {outside:,} outside, {dead:,} not found")


def report_memories(norn: Norn, drift: Drift, found: dict[str, Outline]) -> None:
    functions = {
        path: symbol.name
        for path, outline in found.items()
        for symbol in outline.symbols
        if symbol.kind == "function" or symbol.kind == "method"
    }
    chosen = list(functions.items())[:: max(len(functions) // 10, 1)][:10]
    links = [
        links_of(norn.remember(f"Fact {row}", links=[f"{path}::{name}"]).memory.record)[0]
        for row, (path, name) in enumerate(chosen)
    ]
    drift.states(links, [])
    took = milliseconds(lambda: drift.states(links, []), 50)
    print(f"  drift check of {len(links)} linked memories: {took:.2f} ms")
    numbers = iter(range(1000))
    path, name = chosen[-1]
    for what, text in (("plain words", "the weather"), ("a path and a symbol", f"{name}() in {path}")):
        took = milliseconds(lambda text=text: norn.remember(f"Note {next(numbers)} on {text}"), 21)
        print(f"  remember with {what}: {took:.1f} ms")
    print(f"  symbol {name}: {milliseconds(lambda: norn.run(symbols.symbol, f'{path}::{name}'), 5):.0f} ms")


def measure(folder: Path, scratch: Path) -> None:
    root = scratch / "project"
    shutil.copytree(
        folder, root / folder.name, ignore=shutil.ignore_patterns(".git", "node_modules", "*.pyc")
    )
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    subprocess.run(["git", "add", "."], cwd=root, check=True, capture_output=True)
    norn = Norn(root)
    assert norn.project
    drift = Drift(norn.project, scratch / "cache")
    cold = milliseconds(lambda: outlines(drift))
    found = outlines(drift)
    lines = {path: (drift.sources.read(path) or "").count("\n") for path in found}
    total, faulty = sum(lines.values()), sum(bool(outline.faults) for outline in found.values())
    print(f"{folder}: {len(found):,} files ({faulty} with syntax errors), {total:,} lines")
    print(f"  full index: {cold / 1000:.1f} s, or {cold * 250 / total:.1f} s for 250,000 lines")
    large = sorted(lines, key=lines.__getitem__)[len(lines) * 95 // 100]
    with (root / large).open("a") as file:
        file.write("\n")
    took = milliseconds(lambda: drift.index().outline(large))
    print(f"  one changed file of {lines[large]:,} lines: {took:.0f} ms")
    report_agreement(drift, found)
    report_resolution(drift, found)
    report_memories(norn, drift, found)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for folder in sys.argv[1:]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            os.environ.update(NORN_HOME=f"{scratch}/home", NORN_ENGINE="off")
            measure(Path(folder).resolve(), Path(scratch))


if __name__ == "__main__":
    main()
