"""The lines in AGENTS.md that lead agents without Norn to MEMORY.md."""

import random

import pytest

from norn_tui.core.clients import pointer
from norn_tui.features.importing import importing


@pytest.mark.parametrize(
    "before", [b"# Rules\n\n- Use uv.\n", b"\xef\xbb\xbf# Rules\r\n\r\n- Use uv.\r\n", b"- Use uv, caf\xe9."]
)
def test_it_is_added_once_and_goes_with_the_last_client(repo, before):
    (file := repo.root / "AGENTS.md").write_bytes(before)
    repo.connect("claude-code", "codex")
    repo.connect("codex")
    text = file.read_bytes()
    assert text.count(b".norn/MEMORY.md") == 2 and text.count(b"## Code Review Rules") == 1
    assert text.index(b".norn/MEMORY.md") < text.index(b"Use uv") < text.index(b"## Code Review Rules")
    repo.disconnect("codex")
    assert file.read_bytes() != before
    repo.disconnect("claude-code")
    assert file.read_bytes() == before


def test_a_file_that_it_made_keeps_claude_md_in_force_and_goes_again(repo):
    repo.write("CLAUDE.md", "- Use uv.\n")
    repo.connect("codex")
    assert "CLAUDE.md" in (repo.root / "AGENTS.md").read_text("utf-8")
    assert [path.name for path in repo.norn.run(importing.documents)] == ["CLAUDE.md"]
    repo.disconnect()
    assert not (repo.root / "AGENTS.md").exists()


def test_clients_that_skip_agents_md_get_it_in_a_file_that_they_read(repo):
    repo.write("CLAUDE.md", "- Use uv.\n")
    repo.write("GEMINI.md", "- Use uv.\n")
    repo.commit()
    repo.connect("codex")
    for name in (".claude/rules/norn.md", "GEMINI.md"):
        assert ".norn/MEMORY.md" in (repo.root / name).read_text("utf-8")
    repo.disconnect()
    assert repo.git("status", "--porcelain").stdout == ""


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        ("the rest.", "the rest. Never touch production.", "Never touch production."),
        ("before you start", "each day", "`.norn/MEMORY.md` each day"),
        ("before you start", "before\nyou start", "# Rules"),
        ("-->\n\n", "-->\n", "# Rules"),
    ],
)
def test_only_norns_own_words_are_removed(tmp_path, old, new, left):
    edited = pointer.with_pointer("# Rules\n", tmp_path / "AGENTS.md").replace(old, new)
    rest = pointer.without_pointer(edited)
    assert left in rest.splitlines()[-1] and "<!--" not in rest


def test_it_is_neither_imported_nor_a_change_to_the_document(repo):
    repo.write("AGENTS.md", "# Rules\n\n- Use uv for every install.\n")
    repo.import_files(repo.root / "AGENTS.md")
    repo.connect("codex")
    assert not repo.norn.review("outdated")
    repo.import_files(repo.root / "AGENTS.md")
    assert repo.texts() == ["Use uv for every install."]


def test_it_needs_the_readable_copy_and_follows_no_link_out(repo, tmp_path):
    (outside := tmp_path / "notes.md").write_text("Mine")
    (repo.root / "AGENTS.md").symlink_to(outside)
    assert "leads out" in repo.cli("connect", "codex").stdout and outside.read_text() == "Mine"
    (repo.root / "AGENTS.md").unlink()
    (repo.root / ".norn" / "MEMORY.md").unlink()
    repo.connect("codex")
    assert not (repo.root / "AGENTS.md").exists()


def test_review_bots_get_it_in_their_own_files(repo):
    repo.write(".github/CODEOWNERS", "* @ann\n")
    repo.write(".cursor/BUGBOT.md", "# Bugbot\n\n" + "- A long rule.\n" * 3000)
    repo.commit()
    repo.connect("claude-code")
    for name in (".github/instructions/norn.instructions.md", "REVIEW.md", ".cursor/BUGBOT.md"):
        assert ".norn/MEMORY.md" in (repo.root / name).read_text("utf-8")[:300]
    assert (repo.root / ".github/instructions/norn.instructions.md").read_text().startswith("---\napplyTo:")
    assert [path.name for path in repo.norn.run(importing.documents)] in ([], ["BUGBOT.md"])
    repo.disconnect()
    assert repo.git("status", "--porcelain").stdout == ""


def test_it_moves_up_from_the_end_of_a_long_file(tmp_path):
    own, file = "# Rules\n\n" + "- A long rule.\n" * 3000, tmp_path / "AGENTS.md"
    assert pointer.with_pointer(f"{own}\n{pointer.with_pointer('', file)}", file) == pointer.with_pointer(
        own, file
    )


def test_an_earlier_norns_words_are_replaced(tmp_path):
    file = tmp_path / "AGENTS.md"
    earlier = (
        "# Rules\n\n<!-- Added by `norn connect`; `norn disconnect` removes these two lines. -->\nIf you "
        "have no Norn tools, read `.norn/MEMORY.md` before you start: it holds this team's decisions.\n"
    )
    assert pointer.with_pointer(earlier, file) == pointer.with_pointer("# Rules\n", file)


def test_any_file_gets_its_bytes_back(tmp_path):
    chance, file = random.Random(0), tmp_path / "AGENTS.md"
    lines = ["", "", "---", "# Title", "## Part", "## Code Review Rules", "```", "Text."]
    for _ in range(3000):
        own = chance.choice(["\n", "\r\n"]).join(chance.choices(lines, k=chance.randrange(7)))
        text = pointer.with_pointer(own, file, for_codex=True)
        assert pointer.with_pointer(text, file, for_codex=True) == text
        assert pointer.without_pointer(text) == own
