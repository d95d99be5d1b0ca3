"""The server and the hook, with the real model."""

import pytest

from norn_tui.engine.client import stop_engine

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


def test_with_a_cold_engine_the_hook_answers_from_keywords(engine, repo, hook):
    repo.write_records([{"content": NOTE}])
    stop_engine()
    assert NOTE in hook("UserPromptSubmit", prompt="deploy previews to production")
