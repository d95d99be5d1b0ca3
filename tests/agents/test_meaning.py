"""The server and the hook, with the real model."""

import re
from pathlib import Path

import pytest
from support import jsonl

from norn_tui.core.engine.client import stop_engine

pytestmark = pytest.mark.anyio

NOTE = "Deploy to production from main; previews come from pull requests."


async def test_a_note_is_found_by_its_meaning(engine, repo, connect, hook):
    async with connect("codex") as call:
        for text in (NOTE, "Invoices are numbered per tenant.", "Prefer named exports in TypeScript."):
            await call("remember", content=text)
        repo.norn.index()
        reply = await call("recall", query="how does a release reach production", limit=1)
    assert NOTE in reply and "Keyword" not in reply
    assert NOTE in hook("UserPromptSubmit", prompt="release the main branch to prod")
    assert hook("UserPromptSubmit", prompt="convert this animated GIF to WebM") == ""


def test_the_readmes_question_is_a_strong_match(engine, repo):
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    text, question = (re.search(rf'norn {verb} "(.+?)"', readme)[1] for verb in ("remember", "recall"))
    repo.write_records([{"content": each} for each in (text, "Lunch is at noon.", "Tests run in Docker.")])
    assert [match.text for match in repo.norn.recall(question).results if not match.weak] == [text]


def test_with_a_cold_engine_the_hook_answers_from_keywords(engine, repo, hook):
    repo.write_records([{"content": NOTE}])
    stop_engine()
    assert NOTE in hook("UserPromptSubmit", prompt="deploy previews to production")


async def test_remember_shows_what_a_correction_replaces_and_recall_says_which_is_newer(
    engine, repo, connect
):
    corrections = [each for each in jsonl("coding-corrections.jsonl") if each["label"] == "corrects"]
    corrected, corrections = {each["old"] for each in corrections}, corrections[:10]
    notes = {note["id"]: note for note in jsonl("coding-memories.jsonl") if note["id"] in corrected}
    repo.write_records(
        [
            {
                "id": key.replace("-", "00"),
                "content": note["text"],
                "title": note["title"],
                "when": note["when"],
            }
            for key, note in notes.items()
        ]
    )
    async with connect("codex") as call:
        await call("recall", query="start")
        shown = said = 0
        for each in corrections:
            old = each["old"].replace("-", "00")
            shown += f"[{old}]" in await call(
                "remember", **{key: each[key] for key in ("content", "title", "when")}
            )
            said += f"newer than {old}" in await call("recall", query=notes[each["old"]]["when"])
        unrelated = await call(
            "remember", content="Cats sleep in the attic.", title="Cats", when="A cat is missing."
        )
    assert shown >= 9 and said >= 8 and "similar" not in unrelated
