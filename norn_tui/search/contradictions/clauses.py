"""Cutting a text into clauses that each state one thing, put the same way round."""

import re
from collections.abc import Iterator

_LONGEST_SENTENCE = 600
# Samples of code are examples, not claims.
_CODE = r"(?ms)^ {0,8}```.*?(?:^ {0,8}```|\Z)|^ {0,40}[\w.]+ = [\w.]+\([^\n]*"
_SENTENCE_END = r"[\s。！？](?:(?<=[.!?]\s)(?<!e\.g\. )(?<!i\.e\. )|(?<=\n)(?![a-z])|(?<=[。！？]))"
_CLAUSE_END = r"(?:;| [-–—]{1,2}|, (?:and|but)(?= \w+ \w+ \w)) (?:(?:and|but) )?"
# What comes before a comma or "and" also holds alone, unless a list goes on.
_HEAD = r"(?:[^ ,]++ (?!and )){2,}+[^ ,]++(?=(?:,| and) (?!and |or )[a-z]+ \S+ \S)"
_ASIDE = (
    r", (?:so|which|as|after|per|following|effective|starting|previously"
    r"|(?:up|down) from|to (?:avoid|keep|save))\b.*"
)
_CHANGED = r"(?:chang|mov|switch|migrat|rais|lower|increas|decreas|reduc|bump|upgrad|extend|shorten|renam)"

# A cue that is quick to look for, a pattern, and what to put in its place.
_REWRITES = (
    (":", r"(?i)^(?:note|update|correction|fyi|decision|important|reminder|rule|convention): ", ""),
    # Reasons, dates and asides do not change what is claimed.
    ("(", r" \((?:was|previously|since|as of|see|not|up from|down from|changed|e\.g)\b[^()]*\)", ""),
    (" since ", r",? since .*", ""),
    (" because ", r",? because .*", ""),
    (" due to ", r",? due to .*", ""),
    (" as of ", r",? as of .*", ""),
    (",", r"(?i)^(?:as of|since|actually|now|however|from now on|going forward)\b[^,]*, ", ""),
    (
        ",",
        _ASIDE,
        "",
    ),
    (", not ", r", not ([^,]*),", r" than \1"),
    (", not ", r", not ", " than "),
    (",", r"(?i)^((?:before|after|if|when|unless|on|in|for|during) [^,]+), (.*)", r"\2 \1"),
    # A change claims its outcome.
    (" to ", rf"(?i)^(?:we (?:have |are )?)?{_CHANGED}(?:ed|ing) (.+?)(?: from .+?)? to ", r"\1 is "),
    (" to ", rf" (?:(?:has|have|was|were|is|are|been) )*{_CHANGED}ed(?: from .+?)? to ", " is "),
    (" last ", r" last (?:week|sprint|month|quarter|year)$", ""),
    # Whoever holds a role is its value.
    (" owns ", r"^(.{1,40}) owns (.+)", r"\2 is owned by \1"),
    (" maintains ", r"^(.{1,40}) maintains (.+)", r"\2 is maintained by \1"),
    (" is the ", r"^(?!The )(\S+(?: \S+)?) is (the .+)", r"\2 is \1"),
    (" on", r"(?<=\b(?:is|to)) on$|(?<=are) on$| on(?= (?:in|for|by default)\b)", " enabled"),
)
# History and guesses.
_NO_CLAIM = r"\b(?:used to|[Pp]reviously|[Ff]ormerly|[Oo]riginally|[Mm]aybe|[Pp]erhaps)\b"


def clauses(text: str) -> Iterator[str]:
    prose = re.sub(_CODE, "", text) if "```" in text or " = " in text else text
    for sentence in re.split(_SENTENCE_END, prose.replace("**", "")):
        if len(sentence) <= _LONGEST_SENTENCE and not sentence.endswith("?"):
            plain = " ".join(sentence.split()).lstrip("-*•> ").rstrip(".!")
            for clause in map(_rewrite, re.split(_CLAUSE_END, plain)):
                if clause and not re.search(_NO_CLAIM, clause):
                    yield clause
                    if head := re.match(_HEAD, clause):
                        yield head[0]


def _rewrite(clause: str) -> str:
    for cue, pattern, replacement in _REWRITES:
        if cue in clause:
            clause = re.sub(pattern, replacement, clause)
    return clause
