"""The manual's commands run, its links lead somewhere, and its table of commands is the program's."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from support import NORN

from norn_tui.__main__ import COMMANDS
from norn_tui.cli.app import build

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# CI itself runs the set-up, the benchmarks take minutes, and HTTP and `follow` have their own tests.
RUN_ELSEWHERE = ("-m venv", "pipx ", "benchmarks", "--http", "curl ", "norn follow ")


def scripts(page):
    for language, block in re.findall(
        r"^```(sh|console|python)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M
    ):
        if language == "python":
            yield [sys.executable, "-c", block]
        elif not any(word in block for word in RUN_ELSEWHERE):
            typed = "\n".join(re.findall(r"^\$ (.*)", block, re.M)) if language == "console" else block
            yield ["bash", "-e", "-c", typed]


@pytest.mark.parametrize("page", [page for page in PAGES if any(scripts(page))], ids=lambda page: page.name)
def test_a_pages_commands_run_in_order(tmp_path, home, page):
    (home / ".claude").mkdir()
    project = tmp_path / "project"
    for folder in ("src/auth", "packages/pay"):
        (project / folder).mkdir(parents=True)
    (project / "src" / "auth" / "port.ts").write_text("export class AuthPort { verify(token: string) {} }\n")
    (project / "CLAUDE.md").write_text("# Rules\n\n- Run the tests before each commit.\n")
    set_up = "git init && norn init && git add . && git commit -m Start"
    set_up += " && git fetch . main:refs/remotes/origin/main"
    for command in (["bash", "-c", set_up], *scripts(page)):
        done = subprocess.run(command, cwd=project, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_http_example(repo):
    repo.remember("We deploy from main.")
    example = re.search(r"^curl .*?(?=^```)", (ROOT / "docs" / "mcp.md").read_text("utf-8"), re.S | re.M)[0]
    with subprocess.Popen(
        [*NORN, "serve", "--http", "--port", "0"], cwd=repo.root, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url, token_file = (server.stdout.readline().split()[-1] for _ in range(2))
            script = f"TOKEN_FILE={token_file}\n" + example.replace("http://127.0.0.1:6676/mcp", url)
            assert "We deploy from main." in subprocess.check_output(["bash", "-c", script], text=True)
        finally:
            server.terminate()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in headings]


def test_the_architecture_names_only_files_that_exist():
    named = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs" / "architecture.md").read_text("utf-8"))
    assert len(named) > 30
    assert [
        path for path in named if not ((ROOT / "norn_tui" / path).exists() or (ROOT / path).exists())
    ] == []


def test_the_list_of_commands_is_current():
    """UPDATE_SNAPSHOTS=1 rewrites it."""
    group, rows = build(COMMANDS, "tui"), []
    for name in group.list_commands(context := click.Context(group)):
        command = group.get_command(context, name)
        usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        options = [
            each.opts[0] for each in command.params[:-2] if isinstance(each, click.Option) and not each.hidden
        ]
        spelled = "".join(f" `{each}`" for each in options)
        rows.append(f"- `{usage}`: {command.get_short_help_str(200)}{spelled}")
    page = ROOT / "docs" / "cli.md"
    text = page.read_text("utf-8")
    current = re.sub(r"(?s)(?<=<!-- commands -->\n).*?(?=<!-- /)", lambda _: "\n".join([*rows, ""]), text)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        page.write_text(text := current, "utf-8")
    assert text == current
