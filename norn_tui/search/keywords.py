"""The keyword index: FTS5 says which memories hold a word, and BM25 weighs them."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import orjson

from norn_tui.db import BRIEF, Database, rebuilding_if_damaged
from norn_tui.errors import BusyError
from norn_tui.language import terms
from norn_tui.language.terms import Term
from norn_tui.search import ranking
from norn_tui.store.feed import ChangeFeed, Cursor, Delta

# `spellings` has the words as they were written, and how many texts hold each, to find slips by.
_SCHEMA = """
CREATE VIRTUAL TABLE texts USING fts5(
    stems, spellings UNINDEXED, tokenize = 'unicode61 remove_diacritics 2', columnsize = 0
);
CREATE TABLE spellings (word TEXT PRIMARY KEY, texts INTEGER) WITHOUT ROWID;
"""
# A rowid is the view's row, then a byte for the text's length. That spares FTS5's own bm25() its
# look-up of the length of every match, which takes most of a query's time.
_LENGTH_BITS = 8
_STEPS_PER_DOUBLING = 8
_BATCH = 5000
_MAX_POSTINGS = 10_000
_MAX_EXACT = 200

Result = TypeVar("Result")


class _Matches(NamedTuple):
    """The texts that hold one term of a query."""

    rowids: list[int]
    weight: float = 1


class KeywordIndex:
    def __init__(self, feed: ChangeFeed, folder: Path) -> None:
        self._feed = feed
        self._database = Database(folder / "keywords.db", _SCHEMA)

    def follow(self) -> None:
        """Take in the view's changes now, rather than at the next search."""
        self._when_current(lambda: None)

    def count(self) -> int:
        return int(self._database.get("totals", (0, 0))[0])

    def scores(self, wanted: list[Term]) -> dict[int, float]:
        """Score rows by BM25, as a share of the query: about 1 with every word, little for a stray one."""
        return self._when_current(lambda: self._scores(wanted))

    def exact(self, query: str) -> dict[int, float]:
        """Score the rows that hold identifiers of the query as typed, by the share of the query those are."""
        shares: dict[int, float] = {}
        pieces = sum(piece not in terms.STOP_WORDS for piece in query.lower().split())
        for identifier in terms.identifiers(query):
            rows = self._rows_with(identifier)
            for row, wording in self._feed.wordings(rows).items():
                if exactness := terms.exactness(wording.joined, identifier):
                    shares[row] = shares.get(row, 0) + exactness / pieces
        return shares

    def holds(self, phrase: str) -> bool:
        sql = "SELECT 1 FROM texts WHERE texts MATCH ? LIMIT 1"
        return bool(self._when_current(lambda: self._database.value(sql, (terms.phrase_pattern(phrase),))))

    def purge(self) -> None:
        """Leave no trace of the rows that have left the view."""

        def scrub() -> None:
            with self._database.transaction():
                self._catch_up()
                if not self._database.get("has deleted"):
                    return
                # FTS5 keeps the words of deleted rows for a while.
                self._database.execute("INSERT INTO texts (texts) VALUES ('rebuild')")
            self._database.scrub()
            self._database.set("has deleted", False)

        if self._database.path.exists():
            rebuilding_if_damaged(scrub, self._database)

    def _when_current(self, action: Callable[[], Result]) -> Result:
        """Act on an index that is up to date, after rebuilding it if it turns out to be broken."""

        def work() -> Result:
            with suppress(BusyError):
                self._catch_up()
            return action()

        return rebuilding_if_damaged(work, self._database)

    def _seen(self) -> Cursor:
        return Cursor(*self._database.get("cursor", ()))

    def _catch_up(self) -> None:
        while self._seen() != self._feed.cursor():
            with self._database.transaction(patience=BRIEF):
                self._apply(self._feed.since(self._seen(), _BATCH))

    def _apply(self, delta: Delta) -> None:
        database = self._database
        count, lengths = database.get("totals", (0, 0))
        if delta.removed or (delta.reset and self._seen() != Cursor()):
            database.set("has deleted", True)
        if delta.reset:
            count = lengths = 0
            database.execute("DELETE FROM texts")
            database.execute("DELETE FROM spellings")
        added, spellings = [], Counter[str]()
        for row in delta.removed:
            sql = "SELECT rowid, spellings FROM texts WHERE rowid >= ? AND rowid < ?"
            bounds = (row << _LENGTH_BITS, (row + 1) << _LENGTH_BITS)
            for rowid, written in database.execute(sql, bounds).fetchall():
                database.execute("DELETE FROM texts WHERE rowid = ?", (rowid,))
                spellings.subtract(written.split())
                count, lengths = count - 1, lengths - (rowid - bounds[0])
        for text in delta.added:
            words = terms.words(f"{text.wording.joined} {text.labels}")
            length = round(math.log2(len(words) + 1) * _STEPS_PER_DOUBLING)
            written = list(filter(_shows_slips, set(words)))
            added.append((text.row << _LENGTH_BITS | length, terms.stemmed(words), " ".join(written)))
            spellings.update(written)
            count, lengths = count + 1, lengths + length
        database.execute_many("INSERT INTO texts (rowid, stems, spellings) VALUES (?, ?, ?)", added)
        self._count_spellings(spellings)
        database.set("totals", (count, lengths))
        database.set("cursor", tuple(delta.cursor))

    def _count_spellings(self, changes: Counter[str]) -> None:
        sql = "INSERT INTO spellings VALUES (?1, ?2) ON CONFLICT (word) DO UPDATE SET texts = texts + ?2"
        self._database.execute_many(sql, changes.items())
        fewer = [(word,) for word, change in changes.items() if change < 0]
        self._database.execute_many("DELETE FROM spellings WHERE word = ? AND texts = 0", fewer)

    def _scores(self, wanted: list[Term]) -> dict[int, float]:
        count, lengths = self._database.get("totals", (0, 0))
        rarest_first = sorted(map(self._matches, wanted), key=lambda matches: len(matches.rowids))
        rarities = [terms.rarity(len(matches.rowids), count) for matches in rarest_first]
        sums: dict[int, float] = {}
        for matches, rarity in zip(rarest_first, rarities, strict=True):
            weight = rarity * matches.weight / sum(rarities)
            if not sums:
                sums = dict.fromkeys(matches.rowids, weight)
                continue
            both = {rowid: sums[rowid] + weight for rowid in sums.keys() & matches.rowids}
            # Among very many matches, a common word only adds to those of the rarer ones.
            if len(sums) + len(matches.rowids) <= _MAX_POSTINGS:
                sums |= dict.fromkeys(matches.rowids, weight)
            sums |= both
        factors = _length_factors(round(lengths / max(count, 1)))
        mask = (1 << _LENGTH_BITS) - 1
        return {rowid >> _LENGTH_BITS: value * factors[rowid & mask] for rowid, value in sums.items()}

    def _matches(self, term: Term) -> _Matches:
        """Find the texts with this word, or else with a word that it may be a slip for."""
        if rowids := self._rowids(term.pattern):
            return _Matches(rowids)
        sql = "SELECT word FROM spellings WHERE word >= ?1 AND word < ?1 || x'f7'"
        # The index holds stems, which can be shorter than what has been typed.
        if term.prefix and (longer := self._database.column(f"{sql} LIMIT 20", (term.word,))):
            return _Matches(self._any_of(longer))
        if not _shows_slips(term.word):
            return _Matches([])
        alike = self._database.column(f"{sql} AND abs(length(word) - ?2) < 2", (term.word[0], len(term.word)))
        return _Matches(self._any_of(terms.one_edit_away(term.word, alike)), ranking.SLIP_WEIGHT)

    def _rows_with(self, identifier: str) -> list[int]:
        rowids = self._when_current(lambda: self._rowids(terms.phrase_pattern(identifier)))
        rows = [rowid >> _LENGTH_BITS for rowid in rowids]
        return rows if len(rows) <= _MAX_EXACT else self._feed.newest(rows, _MAX_EXACT)

    def _any_of(self, words: Iterable[str]) -> list[int]:
        pattern = " OR ".join(Term(word).pattern for word in words)
        return self._rowids(pattern) if pattern else []

    def _rowids(self, pattern: str) -> list[int]:
        sql = "SELECT json_group_array(rowid) FROM texts WHERE texts MATCH ?"
        rowids: list[int] = orjson.loads(self._database.value(sql, (pattern,)))
        return rowids


def _shows_slips(word: str) -> bool:
    """Tell whether a word is long enough for a slip in it to be told from another word."""
    return 5 <= len(word) <= 30 and word.isalpha()


@cache
def _length_factors(usual: int) -> list[float]:
    """Return the weight of one occurrence for each length that a rowid can hold."""
    ratios = (2 ** ((length - usual) / _STEPS_PER_DOUBLING) for length in range(1 << _LENGTH_BITS))
    return list(map(ranking.occurrence_weight, ratios))
