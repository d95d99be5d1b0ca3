"""The words that some models were trained to find before a query and before a passage."""

import re
from pathlib import PurePath
from typing import NamedTuple


class Prefixes(NamedTuple):
    query: str = ""
    passage: str = ""


_INSTRUCTED = Prefixes("Instruct: Given a question, retrieve the notes that answer it\nQuery:")
# Neither fastembed nor Ollama adds them. The first pattern that a model's name holds counts.
_BY_FAMILY = {
    r"qwen3-embed|papr-embed|\be5-.*instruct": _INSTRUCTED,
    r"\be5\b": Prefixes("query: ", "passage: "),
    r"nomic-embed-text": Prefixes("search_query: ", "search_document: "),
    r"arctic-embed(?:2|.*v2)": Prefixes("query: "),
    r"arctic-embed|mxbai-embed-large|bge-(?:small|base|large)-en$": Prefixes(
        "Represent this sentence for searching relevant passages: "
    ),
    r"embeddinggemma": Prefixes("task: search result | query: ", "title: none | text: "),
}


def prefixes_for(model: str) -> Prefixes:
    """Return a model's prefixes, by the last part of its name or of its folder's path."""
    name = PurePath(model).name.lower()
    return next((found for family, found in _BY_FAMILY.items() if re.search(family, name)), Prefixes())
