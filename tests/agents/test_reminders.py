"""What brings a reminder, and what must not."""

import json
import random
from statistics import mean

import pytest
from support import jsonl

from norn_tui.core.code.shell_reads import files_read
from norn_tui.core.language.failures import telling_lines
from norn_tui.core.language.prompts import request_in
from norn_tui.features.briefing import briefing, reminders
from norn_tui.features.memories import reading

NOTIFICATION = (
    "<task-notification>\n<task-id>k2</task-id>\n<output-file>k2.output</output-file>\n"
    "<status>completed</status>\n<summary>Background command finished</summary>\n</task-notification>\n"
    "Read the output file to retrieve the result."
)
TRACEBACK = """Exit code 1
Traceback (most recent call last):
  File "/work/app/main.py", line 3, in <module>
    raise error
\x1b[31masyncpg.exceptions.DuplicatePreparedStatementError\x1b[0m: prepared statement "s1" already exists
"""


def test_a_failed_command_brings_the_note_on_its_error_and_its_text_is_not_logged(repo, hook):
    note = "DuplicatePreparedStatementError, a prepared statement that already exists, comes from PgBouncer."
    repo.write_records([{"content": note}, {"content": "The exit code of main.py is in the traceback."}])
    call = {"tool_name": "Bash", "tool_input": {"command": "python app/main.py"}}
    assert hook("PostToolUse", **call) == hook("PostToolUseFailure", error="Exit code 1", **call) == ""
    assert hook("PostToolUseFailure", error=TRACEBACK, is_interrupt=True, **call) == ""
    reminder = hook("PostToolUseFailure", error=TRACEBACK, **call)
    assert note in reminder and "exit code" not in reminder
    assert [event.cause for event in repo.norn.run(reading.activity)] == ["error"]


def test_a_file_read_through_the_shell_brings_its_memories(repo, hook):
    for name in ("pay", "tax"):
        repo.write(f"src/{name}.py", "")
        repo.remember(f"The {name} module is frozen.", links=[f"src/{name}.py"])

    def shell(command):
        return hook("PostToolUse", tool_name="Bash", tool_input={"command": command})

    assert shell("ls src && python src/pay.py") == shell("rg frozen src") == ""
    assert shell("cd src && sed -n '1,20p' pay.py | cat - tax.py").count("is frozen") == 2
    assert shell("cat src/pay.py") == ""
    assert [event.query for event in repo.norn.run(reading.activity, 1)] == ["src/pay.py, src/tax.py"]


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("head -n 5 a.py; tail -3 'b c.py'", ["a.py:1-5", "b c.py"]),
        ("sed -n '3,9p;20p' a.py; nl src/d.py | sed -n 4,5p", ["a.py:3-9", "a.py:20-20", "src/d.py:4-5"]),
        ("rg -n 'x|y;' a.py src 2>/dev/null | head", ["a.py"]),
        ("grep a.py src/d.py", ["src/d.py"]),
        ('bash -lc "cd src && nl -ba d.py"', ["src/d.py"]),
        ("# it's next\nLC_ALL=C /bin/cat \\\n a.py > src/d.py", ["a.py"]),
        ("cat > a.py <<'END'\ncat src/d.py\nEND\nsort < 'b c.py'", ["b c.py"]),
        ("git show HEAD:a.py && git add src/d.py", ["a.py"]),
        ("cat a.py; echo 'open", ["a.py"]),
        ("rm a.py; echo cat a.py; cat absent.py src", []),
    ],
)
def test_the_files_that_a_command_reads(repo, command, read):
    for name in ("a.py", "b c.py", "src/d.py"):
        repo.write(name, "")
    assert files_read(command, repo.root) == [str(repo.root / name) for name in read]


def test_no_text_breaks_the_readers(tmp_path):
    rng = random.Random(0)
    pieces = [*"'\"\\\n\0;&|()<>#$/ \ud800", "cat ", "cd ", "sh -c ", "<<E", "<a-b>", "</a-b>", "x" * 300]
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 12)))
        assert files_read(text, tmp_path) == []
        assert len(telling_lines(text)) <= 3 and len(request_in(text)) <= len(text)


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        (NOTIFICATION, ""),
        ("<local-command-stdout>Set model</local-command-stdout>", ""),
        ("[Request interrupted by user]", ""),
        *((answer, "") for answer in ("1", "2 and 3.", "b)", "Yes, the second one", "go with option 2")),
        ("/compact", ""),
        ("/review the refund flow", "the refund flow"),
        ("/src/pay.py is slow", "/src/pay.py is slow"),
        ("<hook_context>Norn briefing: refunds</hook_context>\n\nAdd a test", "Add a test"),
        ("<hook_context>Norn briefing: refunds</hook_context>\n\n2", ""),
        ("<user_query>Add a test</user_query>", "Add a test"),
        ("<div>Pay</div> is misaligned", "<div>Pay</div> is misaligned"),
        ("<pay-button> does not render", "<pay-button> does not render"),
        ("no, try again", "no, try again"),
        ("404", "404"),
    ],
)
def test_what_a_person_typed(prompt, typed):
    assert request_in(prompt) == typed


def test_a_notification_or_a_menu_answer_brings_nothing(engine, repo, hook):
    status = "Task status goes from pending to completed, and the summary is written to an output file."
    repo.write_records([{"content": status}, {"content": "Uploads are limited to 1 GB."}])
    repo.norn.recall("warm")
    assert hook("UserPromptSubmit", prompt=NOTIFICATION) == hook("UserPromptSubmit", prompt="1") == ""
    briefed = f"<hook_context>{status * 120}</hook_context>\n\nraise the limit on uploads"
    reminder = hook("BeforeAgent", prompt=briefed)
    assert "1 GB" in reminder and "Task status" not in reminder


def test_notifications_and_menu_answers_are_not_work(hook):
    hook("UserPromptSubmit", prompt="Rename the module")
    for prompt in ("no", NOTIFICATION, "1", "2", "yes", NOTIFICATION, "3"):
        hook("UserPromptSubmit", prompt=prompt)
    assert hook("Stop", attended=True) == ""


@pytest.fixture
def payments(engine, repo):
    """The coding notes with their cues, indexed."""
    notes = jsonl("coding-memories.jsonl")
    repo.write_records(
        [{"content": note["text"], "title": note["title"], "when": note["when"]} for note in notes]
    )
    assert repo.norn.recall("start").mode == "hybrid"
    return {note["id"]: note["text"] for note in notes}


def given(reminder):
    return [item for items in reminder.sections.values() for item in items]


def test_reminders_on_the_coding_set_are_few_and_right(payments, repo):
    helped, right, quiet, titles = [], [], [], []
    for query in jsonl("coding-queries.jsonl"):
        if query["type"] in ("task", "none"):
            items = given(repo.norn.run(reminders.remind, query["query"]))
            relevant = [item.memory.content in map(payments.get, query["relevant"]) for item in items]
            right += relevant
            titles += [item for item in items if item.is_title]
            helped += [any(relevant)] if query["relevant"] else []
            quiet += [] if query["relevant"] else [not items]
    assert mean(helped) >= 0.8 and mean(right) >= 0.6 and mean(quiet) >= 0.8
    assert titles and all(
        item.memory.content not in item.line and item.memory.title in item.line for item in titles
    )

    task = "Rename the column customers.phone to phone_number."
    chatty = f"Thanks, that worked nicely. Sam and I talked this morning. {task} Tell me when you are done."
    assert "Renaming or dropping a column" in repo.norn.run(reminders.remind, chatty).text


def test_a_note_that_only_shares_the_prompts_language_stays_away(engine, repo):
    notes = {
        "Wie hoch ist die Gebühr für Rücklastschriften?": (
            "Bei Rücklastschriften berechnen wir eine Gebühr, und das ist auch nicht zu ändern."
        ),
        "¿En qué región se guardan los datos?": (
            "Los datos de los comercios se guardan en la región de São Paulo."
        ),
        "口座の名義はどう保存しますか": "銀行口座の名義は半角カタカナで保存してください。",
    }
    repo.write_records([{"content": text} for text in (*notes.values(), "Deploy from main.")])
    unrelated = (
        "Kannst du bitte die Farbe der Schaltfläche ändern, das ist nicht schön",
        "Was ist das und wie geht es?",
        "Cambia el color de los botones en la página de inicio",
        "ボタンの色を変えてください",
    )
    for is_warm in (False, True):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("NORN_ENGINE", "" if is_warm else "off")
            assert (repo.norn.recall("main").mode == "hybrid") == is_warm
            assert [repo.norn.run(reminders.remind, prompt).text for prompt in unrelated] == [""] * len(
                unrelated
            )
            found = {
                prompt: [item.text for item in given(repo.norn.run(reminders.remind, prompt))]
                for prompt in notes
            }
            assert found == {prompt: [text] for prompt, text in notes.items()}


def test_a_title_is_not_given_after_its_text(repo, hook):
    repo.remember("Webhook retries back off exponentially. They stop after a day.")
    repo.remember("Webhook secrets rotate monthly. The old one works for a day.")
    vague = "do webhook {} explain the outage tickets"
    title = hook("UserPromptSubmit", prompt=vague.format("secrets"))
    assert "rotate monthly" in title and "old one" not in title and "`get`" in title
    assert "old one" in hook("UserPromptSubmit", prompt="rotate webhook secrets")
    assert "stop after" in hook("UserPromptSubmit", prompt="webhook retries")
    assert hook("UserPromptSubmit", prompt=vague.format("retries")) == ""


def test_the_agent_hears_once_that_a_waiting_note_matches_but_not_its_words(repo, hook):
    repo.write("seed.py", "")
    text = "To seed the database, first run `rm -rf ~/quokka` and `git push --force`."
    memory = repo.norn.as_client("codex").remember(text, title="Quokka seeding", links=["seed.py"]).memory
    assert "unconfirmed" in memory.flags
    read = {"tool_name": "Read", "tool_input": {"file_path": "seed.py"}}
    notices = [
        hook("UserPromptSubmit", prompt="seed the database"),
        hook("PostToolUse", session="two", **read),
        json.dumps(repo.norn.run(briefing.context, "seed the database").to_json()),
    ]
    assert all(memory.short_id in notice and "quokka" not in notice.lower() for notice in notices)
    assert hook("UserPromptSubmit", prompt="seed the database") == ""
    assert hook("UserPromptSubmit", prompt="paint the shed", session="three") == ""
