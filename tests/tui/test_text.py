"""The TUI's own parsers: search filters and Markdown."""

import random
import re

import pytest

from norn_tui.core.errors import InputError
from norn_tui.core.model.memory import Filter
from norn_tui.core.search import filters
from norn_tui.features.browsing.browse import browse
from norn_tui.tui.render.markdown import rendered


@pytest.mark.parametrize(
    ("text", "words", "where"),
    [
        ("Kind:bugfix slow tag:a tag:b", "slow", Filter(kinds=("bugfix",), tags=("a", "b"))),
        ('by:"A Name" is:PRIVATE is:stale', "", Filter(("private",), authors=("A Name",), flags=("stale",))),
        (
            'label:api file:a.py by:"Half typ',
            "",
            Filter(projects=("api",), files=("a.py",), authors=("Half typ",)),
        ),
        ("https://example.com/tag:x a::b error: tag:", "https://example.com/tag:x a::b error:", Filter()),
    ],
)
def test_filters(text, words, where):
    query = filters.parse(text)
    assert (query.words.strip(), query.where) == (words, where)


def test_completion_puts_the_exact_value_first_and_quotes():
    values = {"by": ["Ann Other", "ann", "Bo"]}.get
    assert list(filters.completions("x by:ann", values).values()) == ["x by:ann ", 'x by:"Ann Other" ']
    assert filters.completions("by:ann x", values) == {}


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("seed author:ann", "author: is not a filter."),
        ("kind:bugfx ", "No memory has kind:bugfx"),
        ("seed tag:Deploy tag:nope ", "No memory has tag:nope"),
        ("tag:money kind:decision ", ""),
        ("error: https://example.com a::b localhost:8080", ""),
    ],
)
def test_a_search_names_what_may_be_a_mistake(notes, text, doubt):
    assert notes.norn.run(browse, text).doubt.partition(" Use ")[0] == doubt


def noise(chance, pieces):
    return "".join(chance.choices(pieces, k=chance.randrange(1, 25)))


def test_any_value_survives_being_written_as_a_filter():
    chance = random.Random(1)
    for _ in range(2000):
        if value := noise(chance, ['"', " ", "a", "tag:", "\\", "ſ", "\n", ":"]).strip():
            assert filters.parse(f"{filters.term('tag', value)} word") == ("word", Filter(tags=(value,)))


def test_no_search_breaks_the_service(notes):
    chance, every_row = random.Random(2), set(notes.norn.run(browse, "").ids)
    pieces = [
        *(f" {key}:" for key in filters.KEYS),
        *"\"' %*\\\0(İ\ud800",
        "Kind:",
        "iſ:",
        "deploy",
        "../",
        "team",
    ]
    for _ in range(400):
        try:
            assert set(notes.norn.run(browse, noise(chance, pieces), meaning=True).ids) <= every_row
        except InputError as error:
            assert "is not a state" in str(error)


def test_markdown_loses_no_word():
    chance = random.Random(3)
    pieces = [
        "word",
        "\n",
        "\n\n",
        "- ",
        "> " * 7,
        "# ",
        "**",
        "*",
        "_",
        "`",
        "\n```\n",
        "    ",
        "<b>",
        "[",
        "](",
        "\\",
    ]
    for _ in range(1500):
        text = noise(chance, pieces)
        shown = " ".join(block.text.plain for block in rendered(text))
        assert re.findall("word|<b>", shown) == re.findall("word|<b>", text), text
