"""Judging whole texts against each other."""

from collections import defaultdict
from typing import NamedTuple

from norn_tui.search.contradictions.claims import Claim, Slot, has_matter, read_claim
from norn_tui.search.contradictions.clauses import clauses
from norn_tui.search.contradictions.rules import DENIALS, clash, is_reversed, keys
from norn_tui.search.contradictions.words import Word, read_words

# Claims that share a key are compared with the few before them only, which keeps the work linear.
NEIGHBOURS = 4
_POINTS_BACK = ("it ", "its ", "they ", "their ", "this ", "that ", "these ", "those ", "he ", "she ")
_REWORDED_COSINE = 0.9


class Statement(NamedTuple):
    clause: str
    context: str  # For a later clause, the stems of the note's opening, which may say what it is about.
    claim: Claim
    keys: set[int]


def statement(clause: str, context: str) -> Statement:
    claim = read_claim(clause)
    return Statement(clause, context, claim, keys(claim))


def statements(text: str) -> list[Statement]:
    """Return what a text claims, less the claims that it opposes itself: those depend on their context."""
    found: list[Statement] = []
    latest: dict[int, int] = {}
    unsure: set[int] = set()
    opening = context = ""
    for clause in clauses(text):
        opening = opening or clause
        if context and clause.lower().startswith(_POINTS_BACK):
            continue
        new = statement(clause, "" if opening.startswith(clause) else context)
        context = context or "\t".join(new.claim.terms)
        if len(new.claim.terms) > bool(new.context):
            for earlier in {latest[key] for key in new.keys if key in latest}:
                if clash(found[earlier].claim, new.claim):
                    unsure |= {earlier, len(found)}
            latest |= dict.fromkeys(new.keys, len(found))
            found.append(new)
    return [kept for at, kept in enumerate(found) if at not in unsure]


def conflict(one: Statement, other: Statement) -> str | None:
    reason = clash(one.claim, other.claim)
    return reason if reason and _share_a_subject(one, other) else None


def contradiction(a: str, b: str) -> str | None:
    """Say why the two texts cannot both hold, such as "180 vs 120" or "negation"."""
    by_key: dict[int, list[Statement]] = defaultdict(list)
    for theirs in statements(b):
        for key in theirs.keys:
            by_key[key].append(theirs)
    for ours in statements(a):
        for key in sorted(ours.keys):
            for theirs in by_key[key][-NEIGHBOURS:]:
                if reason := conflict(ours, theirs):
                    return reason
    return None


def is_restatement(a: str, b: str, cosine: float) -> bool:
    """Tell whether two texts with similar embeddings state the same fact, so that one can stand for both."""
    (ours, our_denials), (theirs, their_denials) = _matter(a), _matter(b)
    differing = [word for stem, word in (ours | theirs).items() if (stem in ours) != (stem in theirs)]
    if our_denials != their_denials or any(w.family or w.traits & {"name", "setting"} for w in differing):
        return False
    fewest = min(len(ours.keys() - theirs.keys()), len(theirs.keys() - ours.keys()))
    # Embeddings barely notice one swapped word, so only a thorough rewording is left to them.
    if len(differing) > 1 and (fewest < 2 or cosine < _REWORDED_COSINE):
        return False
    our_claims, their_claims = ([read_claim(clause) for clause in clauses(text)] for text in (a, b))
    fixed = {
        s for claim in our_claims + their_claims for s, term in claim.terms.items() if term.slot == Slot.FIXED
    }
    if any(word.stem in fixed or word.stem == "without" for word in differing):
        return False
    return not any(map(is_reversed, our_claims, their_claims)) and not contradiction(a, b)


def _matter(text: str) -> tuple[dict[str, Word], int]:
    """Return the words that carry a text's meaning, by stem, and how many denials it has."""
    words = read_words(text)
    matter = {word.stem: word for word in words if has_matter(word) or word.stem == "without"}
    return matter, sum(word.role in DENIALS for word in words)


def _share_a_subject(one: Statement, other: Statement) -> bool:
    """A later clause such as "the timeout is 5 s" is about whatever its note opened with."""
    if one.context == other.context:
        return True
    shared = len(one.claim.terms.keys() & other.claim.terms.keys())
    if not one.context or not other.context:
        return shared >= 2
    ours, theirs = set(one.context.split("\t")), set(other.context.split("\t"))
    are_parallel = 2 * len(ours & theirs) >= min(len(ours), len(theirs))
    return shared >= 3 and not are_parallel
