"""Real kinds of rule files and ADRs come in with their meaning and their conditions."""

import gzip
import json

import pytest

from norn_tui.core import paths
from norn_tui.core.errors import InputError
from norn_tui.features.briefing import reminders
from norn_tui.features.importing.importing import refresh_document

SHOP = """\
# Shop guide

## Billing

- Refunds are allowed for 30 days.
- Always use pnpm to install packages.
- The API listens on port 8080.
"""
RST = """\
=============
Use one queue
=============

.. contents::
   :local:

Status
------

{}

Decision
--------

All jobs share ``one_queue``, as `the guide <https://example.com>`_ says.

.. code-block:: python

    # Not a heading
    push(job)

.. note:: It is durable.

.. _target: https://example.com
"""
ASCIIDOC = """\
= Use UTC
Pat Doe <pat@example.com>
:status: {}

// A remark.
== Decision

Times are stored in UTC:

* in the database
** and its replicas

[source,sql]
----
== not a heading
----
"""


def load(repo, files):
    for name, text in files.items():
        repo.write(name, text)
    return repo.import_files([repo.root])


def links(repo):
    return {memory.content: set(memory.links) - {memory.record["source"]} for memory in repo.norn.list()}


def test_headings_make_the_title_and_no_conflict(repo):
    adr = "# 3. {}\n\nDate: {}\n\n## Status\n\nAccepted\n\n## Decision\n\n{}\n"
    rules = "## 1. Naming\n\n- Name booleans as questions, such as isReady.\n\n"
    rules += "## 2. Logging\n\n- Write logs as JSON."
    load(
        repo,
        {
            "AGENTS.md": f"# Team rules\n\n{rules}",
            "CLAUDE.md": "## Types\n\n- Do not use the any type.\n- Use `import type` for types.\n",
            "adr/0003-queue.md": adr.format("Queue choice", "2024-02-01", "Jobs go through SQS."),
            "adr/0007-fonts.md": adr.format("Font hosting", "2024-05-09", "Fonts come from our own bucket."),
        },
    )
    assert repo.norn.review("conflict") == []
    first = repo.json("recall", "how do I name booleans")["results"][0]
    assert (first["title"], first["weak"]) == ("Team rules > Naming", False)
    assert repo.norn.show(first["id"]).title == "Naming: Name booleans as questions, such as isReady."


def test_an_imported_rule_conflicts_and_repeats_as_a_remembered_one_does(repo):
    load(repo, {"AGENTS.md": SHOP})
    assert repo.norn.remember("Refunds are allowed for 30 days.").outcome == "duplicate"
    repo.remember("Refunds are allowed for 60 days.")
    repo.remember("Always use npm to install packages.")
    load(repo, {"CLAUDE.md": "# Ports\n\nThe API listens on port 9090."})
    reasons = {item.reason for item in repo.norn.review("conflict")}
    assert reasons == {"30 days vs 60 days", "pnpm vs npm", "8080 vs 9090"}


def test_rules_for_different_places_neither_conflict_nor_repeat(repo):
    rules = "- The server listens on port {}.\n- Run the linter before a push.\n"
    stages = "## Staging\n\nThe pool size is 5.\n\n## Production\n\nThe pool size is 50."
    load(repo, {"api/AGENTS.md": rules.format(80), "web/AGENTS.md": rules.format(81), "AGENTS.md": stages})
    assert (len(repo.texts()), repo.norn.review("conflict")) == (6, [])


def test_a_text_under_two_headings_is_one_memory_with_both(repo):
    load(repo, {"AGENTS.md": "## API\n\nUse tabs.\n\n## Web\n\nUse tabs.\n\n## Never\n\nUse tabs."})
    found = {memory.content: memory.record["title"] for memory in repo.norn.list()}
    assert found == {"Use tabs.": "API; Web", "Never:\nUse tabs.": "Never"}


@pytest.mark.parametrize(
    ("before", "after", "word"),
    [
        ("<never>\n\n", "\n</never>", "Never"),
        ("<rules>\n  <do_not>\n", "  </do_not>\n</rules>", "Do not"),
        ("## Anti-patterns\n\n### Git\n\n", "", "Anti-patterns"),
        ("## ❌ Don't\n\n", "", "Don't"),
        ("Each habit in this list has hurt us, so avoid them all.\n\n", "", "avoid"),
        ("Das hat uns schon Ausfälle beschert.\n\n", "", "Ausfälle"),
        ("Never do any of these:\n\n### Git\n\n", "", "Never"),
        ("", "\nNone of the above is allowed.", "None of the above"),
    ],
)
def test_an_item_keeps_what_forbids_it(repo, before, after, word):
    indent = "  " if "  <" in before else ""
    items = f"{indent}- Edit files under the generated folder.\n{indent}- Force-push to the release branch.\n"
    load(repo, {"CLAUDE.md": f"# Rules\n\n{before}{items}{after}\n\n## Style\n\n- Keep all functions short."})
    forbidden = [text for text in repo.texts() if "Force-push" in text or "generated" in text]
    assert forbidden
    assert all(word in text for text in forbidden)
    assert "Keep all functions short." in repo.texts()
    assert not any("<" in text for text in repo.texts())
    agreeing = repo.norn.remember("Never force-push to the release branch.").memory
    assert "conflict" not in agreeing.flags or not word.isascii()  # The rule knows English.


def test_an_imported_ban_does_not_wait_as_if_it_were_an_order(repo):
    bans = "<never>\n\n- Force-push to the release branch.\n\n</never>\n\n"
    bans += "## Don't\n\n- Disable TLS verification in any client.\n\n"
    bans += "## Git\n\nYou must NOT:\n\n1. Commit directly to main\n2. Skip the linter\n\n"
    load(repo, {"AGENTS.md": f"{bans}## Releases\n\n- Force-push to the main branch."})
    waiting = [memory.content for memory in repo.norn.list() if "unconfirmed" in memory.flags]
    assert (len(repo.texts()), waiting) == (4, ["Force-push to the main branch."])


def test_an_item_stays_with_those_that_it_depends_on(repo):
    branches = "- Fixes target the stable branch.\n- Features target next.\n- Everything else goes to trunk."
    cache = "- Read prices from the cache first.\n- Otherwise, ask the billing service."
    load(
        repo, {"CLAUDE.md": f"## Branches\n\n{branches}\n\n## Prices\n\n- Prices are integer cents.\n{cache}"}
    )
    assert repo.texts() == sorted([branches, cache, "Prices are integer cents."])


def test_no_memory_is_only_a_tag_an_anchor_or_a_pointer(repo):
    parts = [
        '<a name="top"></a>',
        "<details>",
        "See [the guide](docs/guide.md).",
        "[ci]: https://example.com/ci",
    ]
    facts = ["Staging: https://staging.example.com", "<example>\nlog.info(event)\n</example>"]
    report = load(
        repo, {"AGENTS.md": "".join(f"## P{at}\n\n{part}\n\n" for at, part in enumerate(parts + facts))}
    )
    assert repo.texts() == sorted(facts)
    assert ["only points elsewhere" in each.reason for each in report.skipped] == [True, True]


def test_a_password_does_not_cost_its_section(repo):
    sample = "Write test data like this:\n\n```\n- Email: pat@example.com\n- Password: {}\n```"
    other = "Tr0ub4dor" + "&3xq9"
    report = load(repo, {"AGENTS.md": sample.format("WrongPassword456"), "CLAUDE.md": sample.format(other)})
    assert repo.texts() == [sample.format("****"), sample.format("WrongPassword456")]
    assert ["masked" in each.reason for each in report.skipped] == [True]
    assert (load(repo, {}).changes, repo.norn.review("outdated")) == ([], [])
    load(repo, {"GEMINI.md": "Start the server with JWT_SECRET=" + "q8Zr2Lx9" + "Vb4Nw7Kp set."})
    assert "Start the server with JWT_SECRET=**** set." in repo.texts()


def test_no_part_of_a_secret_is_stored_wherever_a_document_has_it(repo):
    noise = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    token, key = f"ghp_{noise}", "\n".join([noise * 2] * 25)
    armour = "-----{} RSA PRIVATE KEY-----".format
    files = {
        "AGENTS.md": f"# {'Deploys ' * 12}{token}\n\n- Push with {token} on Fridays.",
        "CLAUDE.md": f"Sign with:\n\n{armour('BEGIN')}\n\n{key}\n{armour('END')}\n# Or\n{token} ok",
        ".cursor/rules/a.mdc": f"---\ndescription: When {token} is refused\n---\n- Ask Ann for a new one.",
    }
    report = load(repo, files)
    assert {"Push with ghp_**** on Fridays.", "Ask Ann for a new one."} < set(repo.texts())
    assert ("CLAUDE.md", files["CLAUDE.md"].count("\n") + 1) in [each[:2] for each in report.skipped]
    assert all("masked" in each.reason for each in report.skipped)
    repo.norn.export()
    stores = [*paths.data_dir().rglob("*"), *paths.cache_dir().rglob("*"), *(repo.root / ".norn").rglob("*")]
    assert not [each for each in stores if each.is_file() and noise[4:12].encode() in each.read_bytes()]
    assert (load(repo, {}).changes, repo.norn.review("outdated")) == ([], [])


def test_a_documents_secret_that_is_insisted_on_stays_private_and_current(repo):
    rule = "Push with ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    (repo.root / "AGENTS.md").write_text(rule)
    assert repo.import_files([repo.root], allow_secret=True).scopes == {"private": 1}
    assert (load(repo, {}).changes, repo.norn.review("outdated"), repo.texts()) == ([], [], [rule])


@pytest.mark.parametrize(("plain", "typed"), [(" ", "\xa0"), ("\n", "  \n")])
def test_unseen_spaces_change_nothing(repo, plain, typed):
    text = f"---\ndescription: On billing\n---\n{SHOP}  - Only on the loopback.\n"
    load(repo, {"AGENTS.md": text})
    assert load(repo, {"AGENTS.md": text.replace(plain, typed)}).summary == "Import: 3 unchanged."


@pytest.mark.parametrize(
    ("name", "front", "expected"),
    [
        (".cursor/rules/a.mdc", "globs: src/**/*.py\nalwaysApply: false", {"src/**/*.py"}),
        (".cursor/rules/a.mdc", "globs: *.{py,pyi}, gone/*.py", {"*.py", "*.pyi"}),
        (".cursor/rules/a.mdc", 'globs: ["*.py", "!*.pyi"]\ndescription: a: b', {"*.py"}),
        (".cursor/rules/a.mdc", "globs: *.py\nalwaysApply: true", set()),
        ("src/.cursor/rules/a.mdc", "globs: *.py", {"src/**/*.py"}),
        (".claude/rules/a.md", "paths:\n  - src/*.py\n  - *.pyi", {"src/*.py", "*.pyi"}),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.py,src'", {"**/*.py", "src"}),
        (".github/instructions/a.instructions.md", "applyTo: '**'", set()),
        (".devin/rules/a.md", "trigger: glob\nglobs: src/*.py", {"src/*.py"}),
        ("src/AGENTS.md", "", {"src"}),
    ],
)
def test_a_rule_comes_up_for_the_files_that_it_is_limited_to(repo, name, front, expected):
    rule = "Money values use Decimal, never float."
    load(
        repo, {"src/a.py": "x = 1", "a.txt": "", name: f"---\n{front}\n---\n- {rule}\n".replace("\n\n", "\n")}
    )
    assert links(repo) == {rule: expected}
    assert (rule in repo.norn.run(reminders.remind, files=["src/a.py"]).text) == bool(expected)
    assert rule not in repo.norn.run(reminders.remind, files=["a.txt"]).text
    assert repo.norn.list()[0].flags == ("unshared",)


def test_a_description_becomes_the_cue_and_named_code_is_linked(repo):
    front = "---\ntrigger: model_decision\ndescription: When writing a migration\n---\n"
    load(
        repo,
        {
            "api/db/steps.py": "def add_column():\n    pass\n",
            "web/db/steps.py": "",
            ".devin/rules/db.md": f"{front}Call `add_column()` for that.",
            "web/AGENTS.md": "Steps are in db/steps.py.",
        },
    )
    assert {memory.when for memory in repo.norn.list()} == {"When writing a migration", ""}
    assert links(repo) == {
        "Call `add_column()` for that.": {"api/db/steps.py::add_column"},
        "Steps are in db/steps.py.": {"web", "web/db/steps.py"},
    }


def test_imports_are_followed_within_the_project_and_named_otherwise(repo, tmp_path):
    (tmp_path / "diary.md").write_text("Not for the team.")
    report = load(
        repo,
        {
            "web/CLAUDE.md": "@../docs/style.md\n@../../diary.md\n@gone.md\n\n```\n@../docs/unused.md\n```",
            "docs/style.md": "- Prices are stored as integer cents.\n\nGit rules: @git.md",
            "docs/git.md": "- Squash every pull request on merge.\n\n@style.md",
            "docs/unused.md": "Unused.",
        },
    )
    rules = {text: found for text, found in links(repo).items() if "```" not in text}
    assert rules == {
        "Prices are stored as integer cents.": {"web"},
        "Squash every pull request on merge.": {"web"},
    }
    assert [(each.line, each.reason.split()[2]) for each in report.skipped] == [
        (2, "../../diary.md"),
        (3, "gone.md"),
    ]
    assert repo.norn.run(refresh_document, "docs/git.md").changes == repo.norn.review("outdated") == []


def test_every_file_that_looks_like_notes_is_read_or_named(repo):
    read = [
        "memory-bank/techContext.md",
        ".serena/memories/done.md",
        ".devin/rules/a.md",
        "a/b/c/d/AGENTS.md",
        "docs/architecture/decision_log/0001-a.md",
    ]
    named = ["NOTES.md", "docs/adr/0001-a.pdf", ".beads/issues.jsonl", ".other/rules/a.md", "docs/notes/a.md"]
    named += [".goosehints", "WARP.md", "a/b/c/adr-001.md"]
    for number in range(400):
        (repo.root / f"a{number}").mkdir()
    report = load(
        repo, {name: f"What number {at} says." for at, name in enumerate([*read, *named, "README.md"])}
    )
    assert sorted(report.formats) == sorted(read)
    assert {each.file for each in report.skipped} == {
        "NOTES.md",
        "docs/adr/0001-a.pdf",
        ".beads",
        ".other",
        "docs/notes",
        *named[-3:],
    }
    assert repo.import_files([repo.root / ".goosehints"]).formats == {".goosehints": "instructions"}


def test_adrs_in_restructured_text_and_asciidoc(repo):
    def decide(status):
        load(
            repo,
            {"docs/decisions/1.rst": RST.format(status), "docs/decisions/2.adoc": ASCIIDOC.format(status)},
        )
        return {memory.record["title"]: memory for memory in repo.norn.list()}

    assert {title: memory.content for title, memory in decide("Accepted").items()} == {
        "Use one queue": "## Status\n\nAccepted\n\n## Decision\n\n"
        "All jobs share `one_queue`, as [the guide](https://example.com) says.\n\n"
        "```python\n\n    # Not a heading\n    push(job)\n```\nNote: It is durable.",
        "Use UTC": "Status: Accepted\n\n## Decision\n\nTimes are stored in UTC:\n\n"
        "* in the database\n   * and its replicas\n\n```\n== not a heading\n```",
    }
    assert decide("Accepted")["Use one queue"].title.startswith("Use one queue: All jobs share")
    assert ["expired" in memory.flags for memory in decide("Superseded").values()] == [True, True]


def test_a_long_adr_says_what_was_chosen_and_what_only_considered(repo):
    options = "## Considered options\n\n### Option 1: Kafka\n\nUse Kafka.\n\n"
    options += f"### Option 2: NATS\n\n{'Fast. ' * 400}"
    load(repo, {"adr/1.md": f"# Queue\n\n{options}\n\n## Decision\n\nWe chose option 2."})
    assert {"Considered options:\nUse Kafka.", "We chose option 2.\n\nOption 2: NATS"} < set(repo.texts())


def test_what_is_cut_from_a_long_adr_keeps_its_meaning(repo):
    table = "|===\n|Speed\n\n- It is fast enough.\n\n" + "|More\n\n" * 300 + "|==="
    options = f"== Pros and Cons\n\n[[nats]]\n=== NATS\n\n{table}\n\n=== Kafka\n\nEvents go through Kafka."
    load(repo, {"adr/1.adoc": f"= Queue\n\n== Decision\n\nWe chose <<nats>>.\n\n{options}"})
    others = [text for text in repo.texts() if "|" not in text]
    assert others == ["Pros and Cons:\nEvents go through Kafka.", "We chose NATS."]
    assert [text.count("|More") for text in repo.texts() if "|" in text] == [300]


def test_closed_issues_are_no_current_facts(repo):
    issues = [
        {"id": "x-1", "title": "Login loops", "description": "Users cannot sign in.", "status": "closed"},
        {"id": "x-2", "title": "Export is slow", "description": "It takes a minute.", "status": "open"},
        {"_type": "memory", "key": "auth", "value": "Sessions last a day."},
    ]
    repo.write("issues.jsonl", "\n".join(map(json.dumps, issues)))
    repo.import_files(repo.root / "issues.jsonl")
    assert {memory.content: "expired" in memory.flags for memory in repo.norn.list()} == {
        "Issue x-1 (closed): Login loops\n\nUsers cannot sign in.": True,
        "Issue x-2 (open): Export is slow\n\nIt takes a minute.": False,
        "Sessions last a day.": False,
    }


def test_an_engram_chunk_is_read_and_an_unknown_store_is_named(repo):
    own = {"session_id": "s", "revision_count": 1, "type": "decision", "title": "Queue", "scope": "project"}
    observations = [
        own | {"id": 1, "content": "Jobs share one queue."},
        own | {"id": 2, "content": "I like it.", "scope": "personal"},
        own | {"id": 3, "content": "Each job has its own.", "deleted_at": "2026-01-02 10:00:00"},
    ]
    chunk = repo.root / "chunk.jsonl.gz"
    chunk.write_bytes(gzip.compress(json.dumps({"sessions": None, "observations": observations}).encode()))
    repo.import_files(chunk)
    assert {(memory.content, memory.scope, "expired" in memory.flags) for memory in repo.norn.list()} == {
        ("Jobs share one queue.", "team", False),
        ("I like it.", "private", False),
        ("Each job has its own.", "team", True),
    }
    for name, data, problem in [
        ("store.json", b'{"graph": {"nodes": []}}', "unsupported"),
        ("engram.db", b"SQLite format 3\0\xff\xfe", "no format that Norn imports"),
        ("cut.json.gz", chunk.read_bytes()[:30], "gzip"),
    ]:
        (repo.root / name).write_bytes(data)
        with pytest.raises(InputError, match=problem):
            repo.import_files(repo.root / name)


def test_a_manual_does_not_crowd_out_a_note(repo):
    note = "A webhook retry keeps its first signature, so the receiver has to accept a stale timestamp too."
    repo.remember(note)
    repo.remember("Invoices are numbered per tenant.")
    sections = (f"## Part {at}\n\nWebhook retry signature w{at}.\n\n" for at in range(40))
    repo.write("docs/manual.md", "".join(sections))
    repo.import_files(repo.root / "docs")
    found = [match.memory for match in repo.norn.recall("webhook retry signature", limit=5).results]
    assert [memory.content for memory in found if "imported" not in memory.record] == [note]
    assert (len(found), "imported" in found[0].record) == (5, True)


def test_items_under_one_introduction_have_titles_of_their_own(repo):
    items = [f"Rule {number} holds. " + "It has its reasons. " * 12 for number in range(6)]
    repo.write("AGENTS.md", "# Code\n\nThese have hurt us.\n\n" + "".join(f"- {item}\n" for item in items))
    repo.import_files(repo.root / "AGENTS.md")
    assert sorted(memory.title for memory in repo.norn.list()) == [
        f"Code: These have hurt us. Rule {number} holds." for number in range(6)
    ]
