"""When two claims cannot both hold, and the keys by which such claims find each other."""

from zlib import crc32

from norn_tui.search.contradictions.claims import Claim, Slot, Term
from norn_tui.search.contradictions.words import QUANTITIES

DENIALS = ("not", "optional")
_OPPOSED_STANCES = ({"is", "not"}, {"must", "not"}, {"may", "not"}, {"must", "optional"})
_NEGATIVE_PREFIXES = ("un", "in", "im", "non", "dis", "de", "a")


def clash(one: Claim, other: Claim) -> str | None:
    ours, theirs = leftovers(one, other), leftovers(other, one)
    if not all(term.slot for term in ours + theirs):
        return None
    shared = len(one.terms) - len(ours)
    if {one.stance, other.stance} in _OPPOSED_STANCES:
        denied, affirmed = (ours, theirs) if one.stance in DENIALS else (theirs, ours)
        is_same_matter = not denied and _is_detail(affirmed) and not is_reversed(one, other)
        return "negation" if is_same_matter and shared > sum(not t.word.family for t in affirmed) else None
    if (one.stance in DENIALS) != (other.stance in DENIALS):
        return None
    if [term.word.stem for term in ours + theirs] == ["without"]:
        return "negation"
    # Any number of things can be ruled out, but only from one threshold on.
    if one.stance in DENIALS and not (ours and all(map(_is_threshold, ours + theirs))):
        return None
    if not ours and not theirs:
        return "opposite order" if is_reversed(one, other) else None
    if ours and theirs:
        return _rival_values(ours, theirs, shared) or (_rival_phrases(ours, theirs) if shared else None)
    return None


def keys(claim: Claim) -> set[int]:
    """Hashes of the claim with each part left out that a rival could change. Rivals share at least one."""
    whole = values = 0
    words: list[int] = []
    phrases: dict[int, int] = {}
    for stem, term in claim.terms.items():
        code = crc32(stem.encode(errors="replace"))
        whole += code
        if term.slot and term.word.family:
            values += code
        elif term.slot:
            words.append(code)
        if term.slot >= Slot.NAME:
            phrases[term.phrase] = phrases.get(term.phrase, 0) + code
    return {
        whole,
        whole - values,
        *(whole - values - w for w in words),
        *(whole - p for p in phrases.values()),
    }


def leftovers(claim: Claim, other: Claim) -> list[Term]:
    return [term for stem, term in claim.terms.items() if stem not in other.terms]


def is_reversed(one: Claim, other: Claim) -> bool:
    (first, second), (other_first, other_second) = one.order, other.order
    moved_back = (first - second) & (other_second - other_first)
    moved_forward = (second - first) & (other_first - other_second)
    return bool(moved_back and moved_forward)


def _is_threshold(term: Term) -> bool:
    return not term.phrase and term.word.family in QUANTITIES


def _is_detail(extra: list[Term]) -> bool:
    """At most one word more, and none that confines the claim to a place or time."""
    return len(extra) <= 1 and all(
        term.word.family in QUANTITIES or term.lead not in ("in", "on", "at", "from") for term in extra
    )


def _rival_values(ours: list[Term], theirs: list[Term], shared: int) -> str | None:
    rivals, unmatched, remaining = [], [], list(theirs)
    for term in ours:
        if rival := next((other for other in remaining if _are_rivals(term, other)), None):
            remaining.remove(rival)
            rivals.append((term, rival))
        else:
            unmatched.append(term)
    if not rivals or not _is_detail(unmatched + remaining):
        return None
    # Of two changes, one usually says which case is meant: "at least 8" and "at most 64".
    if len(rivals) > 1 and not all(_is_one_value(side) for side in zip(*rivals, strict=True)):
        return None
    # "Use pnpm" needs no further subject, but "it is 5" does.
    if not shared and (unmatched or remaining or ours[0].word.family in QUANTITIES):
        return None
    return _versus([pair[0] for pair in rivals], [pair[1] for pair in rivals])


def _is_one_value(terms: tuple[Term, ...]) -> bool:
    """As "Postgres 16" and "15 EUR" are."""
    is_one_phrase = len(terms) == 2 and terms[0].phrase == terms[1].phrase != 0
    return is_one_phrase and not any("bound" in term.word.traits for term in terms)


def _are_rivals(one: Term, other: Term) -> bool:
    if Slot.LISTED in (one.slot, other.slot):
        return False
    short, long = sorted((one.word.stem, other.word.stem), key=len)
    if one.word.family and one.word.family == other.word.family:
        # 16.3 is a version 16.
        return not (long.startswith(f"{short}.") and ("." in short or len(short) > 1))
    return len(short) > 3 and long.endswith(short) and long.removesuffix(short) in _NEGATIVE_PREFIXES


def _rival_phrases(ours: list[Term], theirs: list[Term]) -> str | None:
    """Two different fillings of a place that takes one."""
    both = ours + theirs
    if any(len(side) > 3 or side[0].phrase != side[-1].phrase for side in (ours, theirs)):
        return None
    leads = {ours[0].lead, theirs[0].lead}
    if (len(leads) > 1 and "is" not in leads) or any(term.word.family in QUANTITIES for term in both):
        return None
    slot = min(term.slot for term in both)
    are_names = all("name" in term.word.traits for term in both)
    families = {term.word.family for term in both if term.word.family}
    if slot == Slot.SINGLE or (slot == Slot.NAME and are_names and len(families) < 2):
        return _versus(ours, theirs)
    return None


def _versus(*sides: list[Term]) -> str:
    return " vs ".join(" ".join(term.word.text[:40] for term in side) for side in sides)
