"""The keyword index: FTS5 says which memories hold a word, and BM25 weighs them."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import orjson

from norn_tui.core.db import BRIEF, Database, json_list, rebuilding_if_damaged
from norn_tui.core.errors import BusyError
from norn_tui.core.language import terms
from norn_tui.core.language.terms import Term
from norn_tui.core.search import ranking
from norn_tui.core.store.feed import ChangeFeed, Cursor

# `spellings` has the words as they were written, and how many texts hold each, to find typos by.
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
# Programmers' abbreviations, which a general model does not know: to it, a "prod" is a poke. A synonym does
# not belong here, nor does a short form with two readings, such as "auth": it would bend other queries.
_PAIRS = """a11y=accessibility app=application arg=argument cert=certificate config=configuration
    cred=credential db=database dep=dependency dir=directory e2e=end-to-end env=environment func=function
    i18n=internationalization infra=infrastructure js=javascript k8s=kubernetes lib=library msg=message
    param=parameter perf=performance pkg=package pr=pull_request prod=production py=python repo=repository
    txn=transaction var=variable vuln=vulnerability"""
_IN_FULL = {short: full.replace("_", " ") for short, full in (pair.split("=") for pair in _PAIRS.split())}
# A word of the prose, not a part of a path or a name.
_WORD = re.compile(r"(?<!\S)[A-Za-z][a-zA-Z0-9]{1,6}(?=[,;?!.]?(?:\s|$))")

Result = TypeVar("Result")


class Contents(NamedTuple):
    """What the index holds."""

    cursor: Cursor
    texts: int
    lengths: int  # The sum of their length bytes.


class KeywordIndex:
    """Search it inside `when_current`."""

    def __init__(self, feed: ChangeFeed, folder: Path) -> None:
        self._feed = feed
        self._database = Database(folder / "keywords.db", _SCHEMA)

    def when_current(self, cursor: Cursor, action: Callable[[Contents], Result]) -> Result:
        """Take in the view's changes up to a cursor, and then act. A damaged index is rebuilt."""

        def work() -> Result:
            held = self._contents()
            with suppress(BusyError):  # Another process is taking them in.
                while not held.cursor.includes(cursor) and held.cursor != self._feed.cursor():
                    with self._database.transaction(patience=BRIEF):
                        held = self._catch_up()
            return action(held)

        return rebuilding_if_damaged(work, self._database)

    def purge(self) -> None:
        """Delete the index, since FTS5 keeps the words of deleted rows. The next search rebuilds it."""
        self._database.delete()

    def spelled_out(self, query: str) -> str:
        """Return the query with the long forms that memories use. A short form stays if they use it too."""

        def is_stored(phrase: str) -> bool:
            sql = "SELECT 1 FROM texts WHERE texts MATCH ? LIMIT 1"
            return bool(self._database.value(sql, (terms.phrase_pattern(phrase),)))

        def spell(word: re.Match[str]) -> str:
            short = word[0].lower()
            full = _IN_FULL.get(short) or _IN_FULL.get(short.removesuffix("s"))
            if not full or full in query.lower() or not is_stored(full):
                return word[0]
            return f"{word[0]} {full}" if is_stored(short) else full

        return _WORD.sub(spell, query)

    def scores(self, wanted: list[Term], held: Contents) -> dict[int, float]:
        """Score rows by BM25, as a share of the query: about 1 with every word, little for a stray one."""
        found = zip(wanted, self._rowids(term.pattern for term in wanted), strict=True)
        every = ((rowids, 1) if rowids else self._near_matches(term) for term, rowids in found)
        rarest_first = sorted(every, key=lambda matches: len(matches[0]))
        rarities = [terms.rarity(len(rowids), held.texts) for rowids, _ in rarest_first]
        sums: dict[int, float] = {}
        for (rowids, worth), rarity in zip(rarest_first, rarities, strict=True):
            weight = rarity * worth / sum(rarities)
            both = {rowid: sums[rowid] + weight for rowid in sums.keys() & rowids}
            # Among very many matches, a common word only adds to those of the rarer ones.
            if not sums or len(sums) + len(rowids) <= _MAX_POSTINGS:
                sums |= dict.fromkeys(rowids, weight)
            sums |= both
        factors = _length_factors(round(held.lengths / max(held.texts, 1)))
        mask = (1 << _LENGTH_BITS) - 1
        return {rowid >> _LENGTH_BITS: value * factors[rowid & mask] for rowid, value in sums.items()}

    def exact(self, query: str) -> dict[int, float]:
        """Score the rows that hold identifiers of the query as typed, by the share of the query those are."""
        shares: dict[int, float] = {}
        pieces = sum(piece not in terms.STOP_WORDS for piece in query.lower().split())
        identifiers = terms.identifiers(query)
        found = self._rowids(map(terms.phrase_pattern, identifiers)) if identifiers else []
        for identifier, rowids in zip(identifiers, found, strict=True):
            rows = [rowid >> _LENGTH_BITS for rowid in rowids]
            rows = rows if len(rows) <= _MAX_EXACT else self._feed.newest(rows, _MAX_EXACT)
            for row, wording in self._feed.wordings(rows).items():
                if exactness := terms.exactness(wording.joined, identifier):
                    shares[row] = shares.get(row, 0) + exactness / pieces
        return shares

    def _contents(self) -> Contents:
        cursor, texts, lengths = self._database.get("contents", ((), 0, 0))
        return Contents(Cursor(*cursor), texts, lengths)

    def _catch_up(self) -> Contents:
        """Take in one batch of the view's changes."""
        database = self._database
        seen, count, lengths = self._contents()
        delta = self._feed.since(seen, _BATCH)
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
            written = list(filter(_shows_typos, set(words)))
            added.append((text.row << _LENGTH_BITS | length, terms.stemmed(words), " ".join(written)))
            spellings.update(written)
            count, lengths = count + 1, lengths + length
        database.execute_many("INSERT INTO texts (rowid, stems, spellings) VALUES (?, ?, ?)", added)
        sql = "INSERT INTO spellings VALUES (?1, ?2) ON CONFLICT (word) DO UPDATE SET texts = texts + ?2"
        database.execute_many(sql, spellings.items())
        fewer = [(word,) for word, change in spellings.items() if change < 0]
        database.execute_many("DELETE FROM spellings WHERE word = ? AND texts = 0", fewer)
        database.set("contents", (tuple(delta.cursor), count, lengths))
        return Contents(delta.cursor, count, lengths)

    def _near_matches(self, term: Term) -> tuple[list[int], float]:
        """Find the texts with a word that this one, which none has, begins or is a typo for, and a weight."""
        sql = "SELECT word FROM spellings WHERE word >= ?1 AND word < ?1 || x'f7'"
        # The index holds stems, which can be shorter than what has been typed.
        if term.prefix and (longer := self._database.column(f"{sql} LIMIT 20", (term.word,))):
            return self._any_of(longer), 1
        if not _shows_typos(term.word):
            return [], 1
        alike = self._database.column(f"{sql} AND abs(length(word) - ?2) < 2", (term.word[0], len(term.word)))
        return self._any_of(terms.one_edit_away(term.word, alike)), ranking.TYPO_WEIGHT

    def _any_of(self, words: list[str]) -> list[int]:
        return self._rowids([" OR ".join(Term(word).pattern for word in words)])[0] if words else []

    def _rowids(self, patterns: Iterable[str]) -> list[list[int]]:
        """Return the texts that match each pattern, in one statement."""
        sql = "SELECT (SELECT json_group_array(rowid) FROM texts WHERE texts MATCH value) FROM json_each(?)"
        return list(map(orjson.loads, self._database.column(sql, (json_list(patterns),))))


def _shows_typos(word: str) -> bool:
    """Tell whether a word is long enough for a typo in it to be told from another word."""
    return 5 <= len(word) <= 30 and word.isalpha()


@cache
def _length_factors(usual: int) -> list[float]:
    """Return the weight of one occurrence for each length that a rowid can hold."""
    ratios = (2 ** ((length - usual) / _STEPS_PER_DOUBLING) for length in range(1 << _LENGTH_BITS))
    return list(map(ranking.occurrence_weight, ratios))
