import random

import pytest

from norn_tui.core.language import sentences
from norn_tui.core.language.terms import is_foreign


@pytest.mark.parametrize(
    "expected",
    [
        ["Use pnpm.", "npm is banned!"],
        ["1. Stop the worker.", "2. Run the migration."],
        ["Steps: 1. Stop it.", "Then wait."],
        ["Retry up to 3.", "Then give up."],
        ["Pin tools, e.g. Node, Go etc. in v1.2 of the file.", "Lint, test etc.", "Done."],
        ['He said "stop."', "So we did."],
        ["A wrapped\nsentence uses a ? b : c."],
    ],
)
def test_splits_prose(expected):
    assert sentences.split(" ".join(expected)) == expected


def test_splits_blocks_and_scripts_without_spaces():
    assert sentences.split("Rules:\n1. One\n- Two\n\nThree") == ["Rules:", "1. One", "- Two", "Three"]
    assert sentences.split("本番は禁止。テストを使う。") == ["本番は禁止。", "テストを使う。"]
    assert sentences.split("One\ntwo", lines=True) == ["One", "two"]


def test_the_first_sentence_takes_in_what_its_colon_introduces():
    assert sentences.first("1. Stop the worker. Then wait.") == "1. Stop the worker."
    assert sentences.first("To release:\n\n1. Tag it.\n2. Push.") == "To release:\n\n1. Tag it."


def test_no_character_is_lost():
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(chance.choices([*".!\n :。-1a", "e.g", "etc"], k=30))
        assert "".join("".join(sentences.split(text)).split()) == "".join(text.split())


def test_plain_english_is_not_foreign():
    english = ["add non-blocking per-user rate limit", "workers die per request", "run ls -la on example.com"]
    others = ["Warum schlägt der Test fehl?", "aggiungi un limite per il server", "テストが失敗する理由"]
    assert [prompt for prompt in english + others if is_foreign(prompt)] == others
