"""The keyword index: FTS5 says which memories hold a word, and BM25 weighs them."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import orjson

from norn_tui.db import BRIEF, Database, rebuilding_if_damaged
from norn_tui.errors import BusyError
from norn_tui.language import terms
from norn_tui.language.terms import Term
from norn_tui.store.feed import ChangeFeed, Cursor, Delta

_SCHEMA = """
CREATE VIRTUAL TABLE texts USING fts5(
    words, tokenize = 'porter unicode61 remove_diacritics 2', columnsize = 0
);
CREATE TABLE spellings (word TEXT PRIMARY KEY) WITHOUT ROWID;
"""
# A rowid is the view's row, then a byte for the text's length. That spares FTS5's own bm25() its
# look-up of the length of every match, which takes most of a query's time.
_LENGTH_BITS = 8
_STEPS_PER_DOUBLING = 8
_K1, _B = 1.2, 0.5
_MAX_LENGTH_RATIO = 3  # A fact in a very long note still counts.
_BATCH = 5000
_MAX_POSTINGS = 10_000
_MAX_EXACT = 200
_TYPO_WEIGHT = 0.8

Result = TypeVar("Result")


class KeywordIndex:
    def __init__(self, feed: ChangeFeed, folder: Path) -> None:
        self._feed = feed
        self._database = Database(folder / "keywords.db", _SCHEMA)

    def follow(self) -> None:
        self._current(lambda: None)

    def count(self) -> int:
        return int(self._database.get("totals", (0, 0))[0])

    def scores(self, wanted: list[Term]) -> dict[int, float]:
        """BM25 over the query's total IDF: about 1 for a row with every word, and little for a stray one."""
        return self._current(lambda: self._scores(wanted))

    def exact(self, query: str) -> dict[int, float]:
        """For the rows that hold identifiers of the query as typed, the share of the query that those are."""
        shares: dict[int, float] = {}
        pieces = sum(piece not in terms.STOP_WORDS for piece in query.lower().split())
        for identifier in terms.identifiers(query):
            rows = self._rows_with(terms.phrase(identifier))
            for row, content in self._feed.contents(rows).items():
                if exactness := terms.exactness(content, identifier):
                    shares[row] = shares.get(row, 0) + exactness / pieces
        return shares

    def holds(self, phrase: str) -> bool:
        sql = "SELECT 1 FROM texts WHERE texts MATCH ? LIMIT 1"
        return bool(self._current(lambda: self._database.value(sql, (f'"{phrase}"',))))

    def purge(self) -> None:
        """Start afresh, as FTS5 keeps the words of deleted rows for a while."""

        def rebuild() -> None:
            with self._database.transaction():
                self._clear()
            self._database.scrub()

        self._current(rebuild)
        self.follow()

    def close(self) -> None:
        self._database.close()

    def _current(self, action: Callable[[], Result]) -> Result:
        """Act on an index that is up to date, after rebuilding it if it turns out to be broken."""

        def work() -> Result:
            with suppress(BusyError):
                self._catch_up()
            return action()

        return rebuilding_if_damaged(work, self._database)

    def _catch_up(self) -> None:
        while Cursor(*self._database.get("cursor", ())) != self._feed.cursor():
            with self._database.transaction(patience=BRIEF):
                self._apply(self._feed.since(Cursor(*self._database.get("cursor", ())), _BATCH))

    def _apply(self, delta: Delta) -> None:
        database = self._database
        if delta.reset:
            self._clear()
        count, lengths = database.get("totals", (0, 0))
        for row in delta.removed:
            bounds = (row << _LENGTH_BITS, (row + 1) << _LENGTH_BITS)
            for rowid in database.column("SELECT rowid FROM texts WHERE rowid >= ? AND rowid < ?", bounds):
                database.execute("DELETE FROM texts WHERE rowid = ?", (rowid,))
                count, lengths = count - 1, lengths - (rowid - bounds[0])
        added, spellings = [], set()
        for text in delta.added:
            words = terms.words(f"{text.content} {text.labels}")
            length = round(math.log2(len(words) + 1) * _STEPS_PER_DOUBLING)
            added.append((text.row << _LENGTH_BITS | length, " ".join(words)))
            spellings.update(words)
            count, lengths = count + 1, lengths + length
        database.execute_many("INSERT INTO texts (rowid, words) VALUES (?, ?)", added)
        database.execute_many(
            "INSERT OR IGNORE INTO spellings VALUES (?)", [(word,) for word in spellings if _spelled(word)]
        )
        database.set("totals", (count, lengths))
        database.set("cursor", tuple(delta.cursor))

    def _clear(self) -> None:
        for table in ("texts", "spellings", "meta"):
            self._database.execute(f"DELETE FROM {table}")
        self._database.execute("INSERT INTO texts (texts) VALUES ('rebuild')")

    def _scores(self, wanted: list[Term]) -> dict[int, float]:
        count, lengths = self._database.get("totals", (0, 0))
        weighted = []
        for trust, rowids in map(self._matches, wanted):
            rarity = math.log((count + terms.UNSEEN_TEXTS) / (min(len(rowids), count) + 0.5))
            weighted.append((rarity, trust, rowids))
        total = sum(rarity for rarity, _, _ in weighted)
        sums: dict[int, float] = {}
        for rarity, trust, rowids in sorted(weighted, key=lambda term: -term[0]):
            # Among very many matches, a common word only adds to those of the rarer ones.
            crowded = sums and len(sums) + len(rowids) > _MAX_POSTINGS
            weight = rarity * trust / total
            both = {rowid: sums[rowid] + weight for rowid in sums.keys() & rowids}
            sums |= {} if crowded else dict.fromkeys(rowids, weight)
            sums |= both
        factors = _length_factors(round(lengths / max(count, 1)))
        mask = (1 << _LENGTH_BITS) - 1
        return {rowid >> _LENGTH_BITS: value * factors[rowid & mask] for rowid, value in sums.items()}

    def _matches(self, term: Term) -> tuple[float, list[int]]:
        """The rowids with this word, or else, trusted less, with a word that it may be a slip for."""
        rowids = self._rowids(f'"{term.word}"*' if term.prefix else f'"{term.word}"')
        if rowids or not (_spelled(term.word) or term.prefix):
            return 1, rowids
        sql = "SELECT word FROM spellings WHERE word >= ?1 AND word < ?1 || x'f7'"
        if term.prefix:  # The index holds stems, which can be shorter than what has been typed.
            longer = self._database.column(f"{sql} LIMIT 20", (term.word,))
            if longer or not _spelled(term.word):
                return 1, self._any_of(longer)
        alike = self._database.column(f"{sql} AND abs(length(word) - ?2) < 2", (term.word[0], len(term.word)))
        return _TYPO_WEIGHT, self._any_of([word for word in alike if terms.one_edit_apart(word, term.word)])

    def _rows_with(self, phrase: str) -> list[int]:
        rowids = self._current(lambda: self._rowids(f'"{phrase}"'))
        return [rowid >> _LENGTH_BITS for rowid in rowids[-_MAX_EXACT:]]

    def _any_of(self, words: list[str]) -> list[int]:
        return self._rowids(" OR ".join(f'"{word}"' for word in words)) if words else []

    def _rowids(self, match: str) -> list[int]:
        sql = "SELECT json_group_array(rowid) FROM texts WHERE texts MATCH ?"
        rowids: list[int] = orjson.loads(self._database.value(sql, (match,)))
        return rowids


def _spelled(word: str) -> bool:
    """True for a word in which a slip can be told from another word."""
    return 5 <= len(word) <= 30 and word.isalpha()


@cache
def _length_factors(usual: int) -> list[float]:
    """BM25's weight for one occurrence, by a text's length."""
    ratios = (2 ** ((length - usual) / _STEPS_PER_DOUBLING) for length in range(1 << _LENGTH_BITS))
    return [(_K1 + 1) / (1 + _K1 * (1 - _B + _B * min(ratio, _MAX_LENGTH_RATIO))) for ratio in ratios]
