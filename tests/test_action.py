"""The steps of action.yml, run as GitHub runs them on a pull request, and the line for other systems."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml
from markdown_it import MarkdownIt
from support import Repo

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs" / "pull-requests.md").read_text("utf-8")
BASE = "release/$(exit)"
MARKUP = "\n::error::forged ##[error] 100%0A <img src=x> [link](https://example.com)"
RULE = "Reports never query the primary." + MARKUP
NOTE = "total() rounds half up."
CODE = """import math


def total(amount):
    cents = amount * 100
    return math.floor(cents + 0.5)


def rate():
    return 0.19
"""
# In place of a download, it links the required packages, and no others, from the tests' own.
PIP = """
import importlib.metadata, pathlib, re, sys
(target := pathlib.Path(sys.argv[sys.argv.index("--target") + 1])).mkdir()
for name in re.findall(r"(?m)^([\\w-]+)[^;\\n]*$", pathlib.Path(sys.argv[-1]).read_text()):
    package = importlib.metadata.distribution(name)
    for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
        (target / top).symlink_to(package.locate_file(top))
"""
pytestmark = pytest.mark.skipif(os.name == "nt", reason="The stand-in for pip makes symbolic links.")


@pytest.fixture(autouse=True)
def stand_in_for_pip(tmp_path, monkeypatch):
    (tmp_path / "stand-in").mkdir()
    (tmp_path / "stand-in" / "pip.py").write_text(PIP)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "stand-in"))
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


@pytest.fixture
def pull_request(repo):
    """A branch that touches a rule, changes a note's code and adds a memory, while its base moves on."""
    repo.git("switch", "-qc", BASE)
    repo.write("money.py", CODE)
    repo.write("old.py", "def gone():\n    return 1\n")
    repo.remember(RULE, rule=True, triggers=["primary.query(", "query(SQL"])
    repo.remember(NOTE, links=["money.py::total"])
    repo.remember("gone() is cached.", links=["old.py::gone"])
    repo.remember("rate() was doubtful before the branch.", links=["money.py::rate"])
    repo.write("money.py", CODE.replace("0.19", "0.2"))
    repo.write(".norn/config.toml", "budget = 2000\n")
    repo.write("AGENTS.md", "---\ntitle: Money\n---\n# Money\n\n- Amounts in `money.py` are in euros.\n")
    repo.cli("import", "AGENTS.md")
    repo.share()
    repo.git("switch", "-qc", "feature")
    repo.write("money.py", CODE.replace("0.19", "0.2").replace("math.floor(cents + 0.5)", "round(cents)"))
    repo.write("a,b: 100%.py", "rows = []\nrows += primary.query(SQL)\n")
    (repo.root / "old.py").unlink()
    for name in ("pip", "json", "click", "norn_tui"):
        repo.write(f"{name}.py", "raise SystemExit('The checkout was imported.')\n")
    repo.remember("Exports are in UTC." + MARKUP)
    repo.share()
    repo.git("switch", "-q", BASE)
    repo.remember("The base has moved on.")
    repo.share()
    repo.git("switch", "-q", "feature")
    return repo


def checked_out(repo, folder):
    """Fetch one commit and nothing else, as actions/checkout does."""
    folder.mkdir()
    runner = Repo(folder)
    runner.git("init", "-q")
    runner.git("remote", "add", "origin", repo.root.as_uri())
    runner.git("fetch", "-q", "--depth=1", "origin", "feature")
    runner.git("checkout", "-q", "FETCH_HEAD")
    return runner


def run_action(runner):
    """Return the exit status, the log's commands, each as (name, properties, message), and the summary."""
    summary = runner.root.with_name("summary.md")
    summary.write_text("")
    values = {
        "inputs.base": BASE,
        "steps.python.outputs.python-path": sys.executable,
    }
    set_up, step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    assert set_up["uses"].startswith("actions/setup-python@") and "${{" not in step["run"]
    variables = {name: values[text.strip("${ }")] for name, text in step["env"].items()}
    variables |= {"GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": ROOT, "GITHUB_STEP_SUMMARY": summary}
    done = subprocess.run(
        [step["shell"], "-e", "-o", "pipefail", "-c", step["run"]],
        cwd=runner.root,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert "Traceback" not in done.stdout, done.stdout
    assert not any("##[" in line and not line.startswith("::") for line in done.stdout.split("\n"))
    commands = re.findall(r"(?m)^\s*::([\w-]+) ?(.*?)::(.*)", done.stdout)
    return (
        done.returncode,
        [
            (name, {key: unquote(value) for key, value in re.findall("(\\w+)=([^,]*)", given)}, unquote(text))
            for name, given, text in commands
        ],
        summary.read_text("utf-8"),
    )


def test_the_action_annotates_and_summarises_and_text_stays_text(pull_request, tmp_path):
    runner = checked_out(pull_request, tmp_path / "runner")
    status, commands, summary = run_action(runner)
    assert status == 0 and not runner.git("status", "--porcelain").stdout
    assert sorted((name, given["file"], given["line"], text) for name, given, text in commands) == [
        ("warning", "a,b: 100%.py", "2", RULE),
        ("warning", "money.py", "6", NOTE),
        ("warning", "old.py", "1", "gone() is cached."),
    ]
    assert "1 added" in summary and "Exports are in UTC." in summary and "moved on" not in summary
    html = MarkdownIt().render(summary)
    assert "forged" in html and "<img" not in html and "<a " not in html


def test_the_action_fails_on_a_broken_file_and_says_why(pull_request, tmp_path):
    pull_request.file.write_text("{broken")
    pull_request.commit()
    status, ((name, _, text),), summary = run_action(checked_out(pull_request, tmp_path / "runner"))
    assert (status, name) == (1, "error") and "memory.json" in text and "failed" in summary


def test_a_secret_fails_the_action_and_is_not_copied(pull_request, tmp_path):
    token = "ghp_" + "aB3dE5fG7hJ9kL2mN4pQ6rS8tU0vW1xY3zA5"
    pull_request.file.write_text(pull_request.file.read_text("utf-8").replace("in UTC", token), "utf-8")
    pull_request.commit()
    status, commands, summary = run_action(checked_out(pull_request, tmp_path / "runner"))
    assert status == 1 and "holds a secret" in str(commands) and token not in f"{commands} {summary}"


def test_a_diff_that_takes_a_secret_out_does_not_show_it(repo):
    token = "ghp_" + "aB3dE5fG7hJ9kL2mN4pQ6rS8tU0vW1xY3zA5"
    repo.remember("Deploy with the bot's token.")
    repo.share()
    clean = repo.file.read_text("utf-8")
    for text in (clean.replace("the bot's token", token), clean):
        repo.file.write_text(text, "utf-8")
        repo.commit()
    (change,) = repo.norn.diff("HEAD~1..HEAD")
    assert "Deploy with" in change.before["content"] and token not in str(change.to_json())


@pytest.mark.parametrize("packages", [["api"], ["api", "web"]])
def test_one_run_covers_every_package(repo, tmp_path, packages):
    shutil.rmtree(repo.root / ".norn")
    repo.git("switch", "-qc", BASE)
    for name in packages:
        repo.write(f"{name}/money.py", CODE)
        repo.norn.init(repo.root / name)
        package = Repo(repo.root / name)
        package.remember(f"{name}: {NOTE}", links=["money.py::total"])
        package.remember(f"{name}: {RULE}", rule=True, triggers=["primary.query("])
        package.share()
    repo.git("switch", "-qc", "feature")
    for name in packages:
        repo.write(f"{name}/money.py", CODE.replace("100", "10") + "primary.query(SQL)\n")
        (package := Repo(repo.root / name)).remember(f"The {name} package is new.")
        package.share()
    status, commands, summary = run_action(checked_out(repo, tmp_path / "runner"))
    assert status == 0 and f"{len(packages)} added" in summary
    assert sorted((given["file"], given["line"], text) for _, given, text in commands) == [
        (f"{name}/money.py", line, f"{name}: {text}")
        for name in packages
        for line, text in (("11", RULE), ("5", NOTE))
    ]


def test_a_long_branch_of_a_fork_in_a_workspace_that_is_used_again(pull_request, tmp_path):
    runner = checked_out(pull_request, tmp_path / "runner")
    run_action(runner)
    pull_request.git("switch", "-q", BASE)
    pull_request.git("merge", "-q", "--no-edit", "feature")
    pull_request.git("switch", "-q", "--detach")
    pull_request.write("new.py", "primary.query(1)\n")
    pull_request.commit()
    for _ in range(55):
        pull_request.git("commit", "-qm", "More", "--allow-empty")
    pull_request.git("update-ref", "refs/pull/2/head", "HEAD")  # No branch has a fork's commits.
    runner.git("fetch", "-q", "--depth=1", "origin", "refs/pull/2/head")
    runner.git("checkout", "-q", "FETCH_HEAD")
    status, commands, summary = run_action(runner)
    assert (status, [given["file"] for _, given, _ in commands]) == (0, ["new.py"])
    assert "No team memory changed." in summary


def test_the_line_for_other_systems(pull_request):
    line = re.search(r"&& (python3 /tmp/norn/.*) main\n", PAGE)[1].replace("/tmp/norn", str(ROOT))
    done = subprocess.run([*line.split(), BASE], cwd=pull_request.root, capture_output=True, text=True)
    assert done.returncode == 0 and not re.search(r"(?m)^\s*::|##\[", done.stdout)
    assert all(text in done.stdout for text in ("is sound", "Exports are in UTC.", "a,b: 100%.py:2", NOTE))


def test_the_light_packages_have_the_projects_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    light = set(re.findall(r"(?m)^\w[^;\n]*", (ROOT / "action" / "requirements.txt").read_text()))
    assert light - {*project} == {"colorama", "gitdb", "mdurl", "smmap"}  # What the others need.


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_accepts_the_manuals_workflows_and_our_own(repo):
    shutil.copytree(ROOT / ".github" / "workflows", repo.root / ".github" / "workflows")
    shutil.copy(ROOT / "action.yml", repo.root)
    for number, workflow in enumerate(re.findall(r"(?s)```yaml\n(.*?)```", PAGE)):
        repo.write(f".github/workflows/{number}.yml", workflow.replace("OWNER/norn@main", "./"))
    done = subprocess.run(["actionlint"], cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
