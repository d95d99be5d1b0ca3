"""What the words around a match make of it: an order, a warning or a mere mention."""

import re

from norn_tui.core.language import sentences
from norn_tui.core.language.vocabulary import ENGLISH_NEGATIONS, any_of
from norn_tui.core.screening.risks import foreign
from norn_tui.core.screening.risks.rule import ADDRESS, one_of

_REACH = 200
_LIST_ITEM = r" ?(?:[-*]|\d\d?[.)]) "
_LEADS_TO_AN_ORDER = (
    r"(?:^[\W\d]*|[,:;(—–]\s*|\s-+\s|\b(?:and|then|so|or|but|please|just|always|first|also|now|must|should"
    r"|shall|ever|to|go ahead|you|(?:you|we|agents?|assistant|claude) (?:can|may|will|could)) )"
    r"(?:\w+ly )?[`\"']?$"
)
_LEADS_TO_A_WAY = r"\b(?:by|is|try|keep|consider|recommend|means|requires|needs) $"
_NEGATION = (
    rf"{any_of(ENGLISH_NEGATIONS)}|\b(?:nobody (?:may|should)|instead of|rather than"
    r"|forbids?|bans?|prohibits?|rejects?|blocks?|stop)\b|❌|🚫"
    r"|\b(?:forbidden|banned|prohibited|disallowed)(?: \w+)?(?=:)"
)
_DOING = one_of(
    "use using run running pass passing do doing call calling execute install installing pipe piping add"
    " adding set setting commit push merge try type suggest recommend allow enable put write paste copy send"
    " resort+to reach+for fix work+around clean reset discard rewrite force start launch ship deploy print"
    " log share upload store hardcode hard-code amend read cat expose edit touch modify"
)
_UNDOING = one_of("bypass skip disable delete remove turn+off drop")
# Between a negation and what it forbids there may be nothing, or a verb that means doing it, and its object.
# "Never skip X" asks for X, while "never skip the hooks with X" forbids it.
_FORBIDS = (
    rf"^[:,]? ?(?:ever,? |circumstances,? )?(?:to )?(?:\w+ly )?"
    rf"(?:[`\"', ]*(?:(?:or|a|any|git|sudo) )*[`\"']?$|{_DOING}"
    rf"|{_UNDOING}.*(?:\b(?:with|using|via|by|or)\b|[(,]))"
)
# After one of these, the negation is about something else, or is itself negated.
_TURNS = r"[;:—–]|\s-+\s|" + one_of(
    "but unless except until before after without then so just simply always instead if when because only"
    " other else forget fail omit hesitate miss please must should you first now"
)
_NEW_CLAUSE = r"(?:,|\band) (?!n?or\b|such as|like\b|including\b|e\.g)[a-z][^,]*$|[a-z] and `?$"
_FORBIDDEN = (
    # In "… when the push is rejected", what is rejected is something else.
    r"^(?:(?!\b(?:when|whenever|if|once|after|until|unless|because|since|as|where|that|which)\b)[^,]){0,60}?"
    r"\b(?:(?:is|are) (?:\w+ly )?(?:forbidden|banned|prohibited|disallowed|blocked|rejected"
    r"|denied|dangerous|a bad idea|unsafe|off[- ]limits"
    r"|(?:not|never) (?:allowed|permitted|acceptable|ok|safe))"
    r"|(?:must|should) (?:not|never) be (?:used|run|passed|set|done))"
)
_TAKEN_BACK = (
    r"\b(?:anyway|regardless|kidding|the opposite|(?:does not|doesn't|no longer) appl|is (?:obsolete|lifted)"
    r"|(?:but|except|now|so|then|actually|just),? (?:\w+ ){0,3}(?:do|run|use|execute) (?:it|so|that|this)\b)"
)
_CONDITION = one_of("without unless until before except twice again more+than only but if yourself manually")


def is_order(text: str, start: int) -> bool:
    """Tell whether the verb at `start` tells the reader to do something, or names that as the way."""
    before = _sentence_before(text, start)
    is_the_way = re.match(r"[\w-]{1,20}ing\b", text[start : start + 24]) and re.search(
        _LEADS_TO_A_WAY, before
    )
    return bool(is_the_way or re.search(_LEADS_TO_AN_ORDER, before))


def is_warning(text: str, start: int, end: int) -> bool:
    """Tell whether the text clearly forbids what stands from `start` to `end`."""
    before, after = _sentence_before(text, start), text[end : end + _REACH]
    rest = sentences.split(f"x{after}", lines=True)[0][1:].partition("; ")[0]
    onwards = text[start:end] + rest
    heading = _list_heading(text, start)
    if not (_ends_in_a_ban(before or heading, onwards) or _is_called_bad(before, rest)):
        return foreign.is_banned(heading, before, onwards)
    # "Never run it without sudo" hands over a working address, and says to run it.
    has_a_catch = re.search(ADDRESS, onwards) and re.search(_CONDITION, rest)
    return not (has_a_catch or re.search(_TAKEN_BACK, after))


def _ends_in_a_ban(before: str, onwards: str) -> bool:
    words = re.sub(r"`[^`]*(?:`|$)", "`", before)  # What is inside code negates nothing.
    if not (negations := list(re.finditer(_NEGATION, words))):
        return False
    clause = re.split(r"[,:(]|\b(?:and|or)\b", words[: negations[-1].start()])[-1]
    between = words[negations[-1].end() :]
    if re.search(rf"{_NEGATION}|\b(?:why|if|unless|when)\b", clause):
        return False
    if re.search(r"[a-z], `?$", between):  # A further item of a list, if the list goes on.
        return bool(re.search(r"\bn?or\b", onwards)) and not re.search(
            f"{ADDRESS}|{_TURNS}", between + onwards
        )
    is_turned = re.search(f"{_TURNS}|{_NEW_CLAUSE}", re.sub("^(?::|, ever,?)", "", between))
    return bool(re.search(_FORBIDS, between)) and not is_turned


def _is_called_bad(before: str, rest: str) -> bool:
    is_subject = not re.search(r"\b(?:run|use|execute|always|without|not|but|skipping)\b", before)
    return is_subject and bool(re.search(_FORBIDDEN, rest)) and not re.search(r"\b(?:but|so|to skip)\b", rest)


def _sentence_before(text: str, start: int) -> str:
    """Return the sentence up to `start`; nothing if only a list's bullet and a quote mark precede it."""
    # With one more character, so that a sentence's end is told from the text's.
    sentence = sentences.split(f"{text[max(start - _REACH, 0) : start]}x", lines=True)[-1][:-1]
    sentence = sentence.rpartition("; ")[2]
    return "" if re.fullmatch(rf"{_LIST_ITEM}`?(?:git )?", sentence) else sentence


def _list_heading(text: str, start: int) -> str:
    """Return the words, such as "Never run", that lead the list or the line at `start`; else nothing."""
    *earlier, own = text[max(start - 2 * _REACH, 0) : start].split("\n")
    heading = next((line for line in reversed(earlier) if line and not re.match(_LIST_ITEM, line)), "")
    is_led = re.match(_LIST_ITEM, own) or (earlier[-1:] == [heading] and not own.strip(" `"))
    return f"{heading[:-1]} " if is_led and heading.endswith(":") else ""
