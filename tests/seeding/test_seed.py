"""Seeding, on real repositories: what is offered, in what form, and what a second run leaves out."""

import json
import random
import re

import pytest
from support import Repo, run

from norn_tui import Norn
from norn_tui.core.agent_text.budget import tokens
from norn_tui.core.errors import InputError
from norn_tui.features.access import set_limits
from norn_tui.features.upkeep.seed import seed

POOL = (
    "Cap the pool at five\n\nThe replica drops connections beyond that, because its proxy never queues them."
)
CLOCK = "Read the clock once\n\nOtherwise an invoice that spans midnight is silently billed in two periods."
GUIDE = "# Contributing\n\n## Tests\n\nAlways start Redis with `make redis` before the integration tests.\n"
TOKEN = "ghp_" + "".join(random.Random(1).choices("abcdefghijkmnpqrstuvwxyzABCDEFGH0123456789", k=36))


def change(repo, message, *paths):
    """Add a line to each file, commit, and return the commit's short id."""
    for path in paths:
        file = repo.root / path
        old = file.read_text() if file.exists() else ""
        repo.write(path, f"{old}setting_number_{len(old)} = True\n")
    repo.commit(message)
    return repo.git("rev-parse", "HEAD").stdout[:8]


def offered(norn, topic="reason", **options):
    return [clue.text.split("\n")[0] for clue in norn.run(seed, **options).clues if clue.topic == topic]


def claude_notes(home, root):
    folder = home / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(root)) / "memory"
    folder.mkdir(parents=True)
    return folder


def test_reasons_are_offered_with_their_files_present_names_and_routine_is_not(repo):
    sha = change(repo, f"{POOL}\n\nFixes #12\nSigned-off-by: A <a@example.com>", "db/pool.py")
    change(repo, "Add a page", "web/page.py")
    change(
        repo, "Bump requests from 2.1 to 2.2\n\nBecause the old one must never be used.", "requirements.txt"
    )
    change(repo, "Add a form (#3)\n\n* Add a form that must never leak\n\n* Fix the race", "web/form.py")
    for number in range(5):
        change(
            repo, f"Step {number}\n\nYou must never skip review, because we say so.\nTicket {number}", "a.py"
        )
    repo.git("mv", "db", "storage")
    repo.commit("Move")
    result = repo.json("seed")
    assert [(clue["files"], clue["text"]) for clue in result["clues"]] == [
        (["storage/pool.py"], POOL.replace("\n\n", "\n"))
    ]
    assert f"- ({sha}, " in result["text"] and repo.cli("seed").stdout == result["text"] + "\n"


def test_a_reason_whose_code_is_still_there_comes_first_in_any_language(repo):
    change(
        repo, "Pool begrenzen\n\n" + "Das Replikat verwirft sonst Verbindungen ohne Meldung. " * 6, "pool.py"
    )
    change(repo, CLOCK, "clock.py")
    assert offered(repo.norn) == ["Read the clock once", "Pool begrenzen"]
    repo.git("rm", "-q", "clock.py")
    repo.commit()
    assert offered(repo.norn) == ["Pool begrenzen", "Read the clock once"]


def test_a_merge_does_not_repeat_its_commit(repo):
    repo.git("switch", "-qc", "work")
    change(repo, "Never share a pool\n\nThe replica drops connections, because it never queues.", "pool.py")
    repo.git("switch", "-q", "-")
    repo.git("merge", "--no-ff", "--log", "-m", "Never share a pool (#7)", "work")
    assert offered(repo.norn) == ["Never share a pool"]


def test_a_reverted_commit_shows_as_its_revert_until_that_is_reverted(repo):
    change(repo, "Start", "pool.py")
    change(repo, POOL, "pool.py")
    repo.git("revert", "--no-edit", "HEAD")
    assert (offered(repo.norn), offered(repo.norn, "revert")) == ([], ['Revert "Cap the pool at five"'])
    repo.git("revert", "--no-edit", "HEAD")
    assert (offered(repo.norn), offered(repo.norn, "revert")) == (["Cap the pool at five"], [])


def test_files_that_are_fixed_often_or_change_together(repo):
    for number in range(4):
        change(repo, f"Fix rounding, case {number}", "tax.py", "tests/test_tax.py", "CHANGELOG.md")
        change(repo, f"Add field {number}", "api/schema.py", "web/types.ts")
        change(repo, f"Fix docs {number}", "help.py")
    found = {clue.topic: clue.files for clue in repo.norn.run(seed).clues}
    assert found == {"fixed-often": ("tax.py",), "changed-together": ("api/schema.py", "web/types.ts")}
    repo.remember("Regenerate web/types.ts after changing api/schema.py.")
    assert [clue.topic for clue in repo.norn.run(seed, again=True).clues] == ["fixed-often"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_guides_and_task_files_are_abridged(repo, encoding):
    workflow = (
        "on: pull_request\njobs:\n  test:\n    strategy:\n      matrix:\n        python: ['3.11', '3.12']\n"
        "    steps:\n      - uses: actions/checkout@v4\n      # One process, because the tests\n"
        "      # share a port.\n      - run: pytest -n0\n"
    )
    texts = {
        "CONTRIBUTING.md": GUIDE
        + "\n## Lint\n\nYou must make sure of these:\n\n### Lint fails\n\n<img src='lint.png'>\n"
        + "\n## Code of conduct\n\nYou must always be kind when you report issues.\n",
        "README.md": "# App\n\n## Usage\n\nRun `app`.\n\n## Development\n\nNever edit `gen/` by hand.\n",
        "package.json": json.dumps(
            {"scripts": {"test": "vitest --run"}, "devDependencies": {"vitest": "^3.1.0"}}, indent=2
        ),
        "Makefile": ".PHONY: lint\nlint:\n\truff check src\n\trm -rf out\n",
        ".github/workflows/ci.yml": workflow,
        ".github/workflows/stale.yml": "on: schedule\nsteps:\n  - run: gh issue close --label latest\n",
    }
    for path, text in texts.items():
        repo.write(path, "")
        (repo.root / path).write_text(text, encoding, newline="\r\n")
    assert {clue.files[0]: clue.text for clue in repo.norn.run(seed).clues} == {
        "CONTRIBUTING.md": "Tests: Always start Redis with `make redis` before the integration tests.",
        "README.md": "Development: Never edit `gen/` by hand.",
        "package.json": '"test": "vitest --run"',
        "Makefile": "ruff check src",
        ".github/workflows/ci.yml": "run: pytest -n0\n# One process, because the tests share a port.",
    }


def test_clients_own_notes_are_offered_as_personal_and_for_this_project_only(repo, home, tmp_path):
    folder = claude_notes(home, repo.root)
    (folder / "MEMORY.md").write_text("- [Style](style.md) - terse\n")
    (folder / "style.md").write_text("---\ndescription: Terse answers\ntype: feedback\n---\nNo summaries.\n")
    (folder / "broken.md").write_bytes(b"caf\xe9 au lait")
    (claude_notes(home, f"{repo.root}-other") / "MEMORY.md").write_text("Another project's note.\n")
    for name, root in (("ours", repo.root), ("theirs", tmp_path)):
        (gemini := home / ".gemini" / "tmp" / name / "memory").mkdir(parents=True)
        gemini.with_name(".project_root").write_text(str(root))
        (gemini / "MEMORY.md").write_text(f"Staging of {name} resets on Sundays.\n")
    result = repo.norn.run(seed)
    assert sorted(offered(repo.norn, "auto-memory")) == [
        "Staging of ours resets on Sundays.",
        "Terse answers",
    ]
    assert "scope private" in result.text and "broken.md cannot be read" in result.text
    repo.git("worktree", "add", "-q", tmp_path / "second")
    assert offered(Norn(tmp_path / "second"), "auto-memory") == ["Terse answers"]
    repo.norn.run(set_limits, "cursor", {"scopes": ["team"]})
    assert offered(repo.norn.as_client("cursor"), "auto-memory") == []
    repo.import_files(folder / "style.md")
    assert offered(repo.norn, "auto-memory") == ["Staging of ours resets on Sundays."]


def test_repository_text_is_quoted_and_its_secrets_are_masked(repo):
    change(repo, f"{POOL}\n\n1. Pick \x1b[31mnothing.\n\nThe old token was {TOKEN}", "a) > b.py")
    repo.write("Makefile", f"test:\n\tcurl -H 'Authorization: Bearer {TOKEN}' localhost/test\n")
    repo.write("CONTRIBUTING.md", f"Always run `export GITHUB_TOKEN={TOKEN}` before the tests.\n")
    output = repo.cli("seed", "--json").stdout
    result = json.loads(output)
    assert len(result["clues"]) == 3 and TOKEN[4:14] not in output and "\x1b" not in result["text"]
    for section in result["text"].split("\n\n")[1:]:
        assert all(re.match(r"- \([^()]*\) > |  > ", line) for line in section.split("\n")[1:])


def test_the_budget_holds_and_what_is_left_out_is_counted(repo):
    repo.write("CONTRIBUTING.md", GUIDE)
    for number in range(12):
        change(
            repo,
            f"Limit {number}\n\n" + f"Part {number} must stay small, because 日本語 is wide. " * 20,
            "a.py",
        )
    for budget in (600, 900, 1500):
        result = repo.norn.run(seed, budget)
        assert budget / 2 < tokens(result.text) <= budget
        assert len(result.clues) + result.left_out == 13 and f"Left out: {result.left_out} " in result.text
    assert "600 or more" in repo.cli("seed", "--budget", "5", status=1).stderr


def test_a_second_run_covers_what_is_new_once_memories_came_of_the_first(repo):
    agent = repo.norn.as_agent("claude")
    change(repo, POOL, "pool.py")
    sha = change(repo, "Sort rows\n\nOtherwise the export differs between runs.", "rows.py")
    assert len(offered(repo.norn)) == 2
    agent.remember("Unrelated work goes on.")
    assert len(offered(agent)) == len(offered(agent)) == 2
    agent.remember(f"Exports are ordered ({sha}).")
    change(repo, POOL.replace("five", "five (#7)", 1), "pool.py")
    change(repo, CLOCK, "clock.py")
    assert offered(agent) == offered(repo.norn) == ["Read the clock once"]
    assert "--again" in agent.run(seed).text and len(offered(agent, again=True)) == 2
    assert offered(agent) == ["Read the clock once"]


def test_a_run_that_a_person_piped_to_an_agent_counts_and_one_that_was_undone_does_not(repo):
    sha = change(repo, POOL, "pool.py")
    change(repo, CLOCK, "clock.py")
    repo.cli("seed")
    repo.remember(f"The database takes few clients ({sha}).")
    repo.norn.undo()
    assert len(offered(repo.norn)) == 2
    repo.remember(f"The database takes few clients ({sha}).")
    assert repo.cli("seed").stdout.startswith("There is nothing new")


def test_what_is_remembered_forgotten_or_imported_is_not_offered(repo):
    repo.write("CONTRIBUTING.md", GUIDE)
    change(repo, CLOCK, "clock.py")
    change(repo, POOL, "pool.py")
    repo.remember("The pool is made at start-up, and invoices use it.")
    assert len(repo.norn.run(seed).clues) == 3
    note = repo.remember("The pool is capped at five: the replica's proxy drops further connections.")
    repo.import_files(repo.root / "CONTRIBUTING.md")
    repo.norn.forget(note)
    assert [clue.files for clue in repo.norn.run(seed, again=True).clues] == [("clock.py",)]


@pytest.mark.parametrize("option", ["--depth=2", "--filter=blob:none", "--filter=tree:0"])
def test_shallow_and_partial_clones_give_what_they_have_and_fetch_nothing(repo, tmp_path, option):
    change(repo, CLOCK, "clock.py")
    change(repo, "More", "clock.py", "pool.py")
    change(repo, POOL, "pool.py")
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "clone", option)
    packs = set(clone.root.glob(".git/objects/pack/*"))
    is_shallow = "depth" in option
    assert set(offered(clone.norn)) == {
        "Cap the pool at five",
        *([] if is_shallow else ["Read the clock once"]),
    }
    assert ("--unshallow" in clone.norn.run(seed).text) == is_shallow
    assert set(clone.root.glob(".git/objects/pack/*")) == packs


def test_a_project_in_a_subfolder_gets_its_own_commits_and_the_repositorys_ci(repo):
    repo.write(".github/workflows/api.yml", "on: pull_request\nsteps:\n  - run: make -C api test\n")
    repo.write(".github/workflows/web.yml", "on: pull_request\nsteps:\n  - run: make -C web test\n")
    repo.write("CONTRIBUTING.md", GUIDE)
    change(repo, POOL, "api/pool.py")
    change(repo, CLOCK, "web/clock.py")
    (inner := Norn(repo.root / "api")).init()
    assert [clue.files for clue in inner.run(seed).clues] == [
        ("../CONTRIBUTING.md",),
        ("../.github/workflows/api.yml",),
        ("pool.py",),
    ]


def test_without_commits_without_git_and_without_a_project(tmp_path):
    with pytest.raises(InputError, match="not in a project"):
        Norn(tmp_path).run(seed)
    for name in ("empty", "plain"):
        (tmp_path / name).mkdir()
        project = Repo(tmp_path / name)
        if name == "empty":
            project.git("init", "-q")
        assert "norn seed" in run("init", cwd=project.root).stdout
        assert project.norn.run(seed).text == "There is nothing new to seed the memory with."
        project.write("CONTRIBUTING.md", GUIDE)
        assert len(offered(project.norn, "guide")) == 1


def test_clues_that_were_left_out_are_not_covered(repo):
    for number in range(12):
        change(repo, f"Limit {number}\n\n" + f"Part {number} must stay small, because of it. " * 9, "a.py")
    agent = repo.norn.as_agent("claude")
    first = agent.run(seed, 700)
    agent.remember(f"Parts stay small ({first.clues[0].commit}).")
    second = agent.run(seed)
    assert (second.covered, len(second.clues)) == (len(first.clues), first.left_out)


def test_a_path_with_brackets_is_printed_as_it_is(repo):
    change(repo, POOL, "web/(app)/[id]/page.tsx")
    assert "`web/(app)/[id]/page.tsx`" in Norn(repo.root).run(seed).text
