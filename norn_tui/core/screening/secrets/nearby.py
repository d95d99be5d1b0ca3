"""A value that is no word, near the name of a secret: in a sentence, under a heading, in a table or in code.

The nearest word that names a secret or something else decides. The more plainly it names this very value,
the less the value itself must look like a secret.
"""

import re
from collections.abc import Iterator

from norn_tui.core.language import sentences
from norn_tui.core.language.terms import STOP_WORDS
from norn_tui.core.language.vocabulary import AS, IS, KEYS, PASSWORDS, any_of, word_set
from norn_tui.core.screening.secrets import names, values
from norn_tui.core.screening.secrets.values import Span

_REACH = 120  # Characters before a value. Half as many are read after it.
_IS = IS | word_set("is was are be s remains")
# These lead up to a value. After any other word, such as "user" or "in", a value is what that word says.
_LEAD_INS = _IS | word_set(
    "to now still currently just use uses using try enter type value default prod production staging"
)
# After a name, these show that it is the subject: "the password for", unlike "the password reset".
_FOLLOWERS = (_LEAD_INS | STOP_WORDS) | word_set("""
    got gets must rotated changed set used here today between after before since until again too
    für del de du da para от для
""")
# What goes by these names may be a password that a person chose.
_MAY_BE_CHOSEN = word_set("secret creds credentials decrypt unlock")
# As the names of settings these announce a secret, but in a sentence they often do not.
_EVERYDAY = word_set("pass pin mnemonic session auth license licence sid sig signing cookie")
_HAVE_IDS = word_set("tenant project user account client request build job run order traceparent")
_AFTER_LABEL = r"[*`]*(?:: | ?= ?| [-–—] )[ *`\"']*"
_STATING = r"[:：]|(?<![=!<>])=(?![=>])| \(| (?:--?|–|—) "
# Secrets that are only words or only digits, up to the end of the sentence.
_PLAIN = (
    r"(?i:pass(?:word|phrase)|phrase|mnemonic)(?: for [\w @.-]{1,40}?)?(?: is:?|:|=)\s{0,3}[\"“]?"
    r"([a-z]{3,12}+(?: [a-z]{3,12}+){3,23}+)(?! ?[\w-])"
    r"|(?i:pass(?:word|phrase) is|with password) [\"'“]([^\n\"'”]{4,100})[\"'”]"
    r"|\b(?:PIN|(?i:pass(?:code|word)|unlock code))(?: code)?(?: (?:for|to) [\w -]{1,40}?)?(?: is|:)\s{1,3}"
    r"(\d{4,12})(?![\w-]|[.,]\d| [a-z]*s\b)"
)
# For other languages, whose word order varies: what announces a value, and one that is only words or digits.
_ANNOUNCES = rf"(?i)(?:{any_of(IS | PASSWORDS)}|[:：=—–])[\s:：`*\"'“„«「]*\Z"
_FOREIGN_PLAIN = r"[\"“„«「] ?([!-~][ -~]{3,60}?) ?[\"”“»」]|(?<![!-~])(\d{6,12})(?![!-\-/-~]|\.\d)"
_PASSWORD = f"(?i){any_of(PASSWORDS)}"
_LEADS_TO_NAME = rf"(?i)\W*{any_of(IS | AS)}"
_FOREIGN_NAMES = {word.strip("*") for word in PASSWORDS | KEYS}


def find(text: str, heading: str, candidates: list[tuple[int, int]]) -> Iterator[Span]:
    """Yield the values that the words around them, or the heading above the text, call a secret."""
    above = "".join(f"{line}:\n" for line in heading.splitlines())
    whole, shift = above + text, len(above)
    if "PIN" in whole or any(name in whole.lower() for name in ("pass", "phrase", "mnemonic", "unlock")):
        for match in re.finditer(_PLAIN, whole):
            start, end = match.span(match.lastindex or 0)
            if start >= shift and (match[3] or names.fits(names.PASSWORD, whole[start:end], sure=True)):
                yield "password", start - shift, end - shift
    for start, end in candidates:
        value, before = text[start:end], text[max(start - _REACH, 0) : start]
        is_in_address = re.search(r"(?:arn:|://[^\s?=\"']*+\Z)", f"{before}{value[:2]}".split()[-1])
        if is_in_address or text.startswith("(", end):
            continue
        before, after = above + before, text[end : end + _REACH // 2].partition("\n")[0]
        if not any(map(str.isalnum, after)):
            # A label runs on to a value that has a line to itself, even across the fence of a code block.
            before = re.sub(r"\n(?:\s*+```\w*+)?[\s`*\"'>-]*+\Z", ": ", before)
        role = _named_before(before, value) or _named_after(before, value, after)
        if role := role or _named_by_column(text, start, value):
            yield names.kind_of(role), start, end
    if any(map(text.lower().__contains__, _FOREIGN_NAMES)):
        masked = re.sub(r"(?<=\d)!", "#", text)  # That ends a password, and no sentence.
        for start, end in sentences.spans(masked, lines=True):
            yield from ((kind, start + at, start + to) for kind, at, to in _in_foreign(text[start:end]))


def _in_foreign(sentence: str) -> Iterator[Span]:
    """Yield the secrets of a sentence that names one in another language than English."""
    plain = [match.span(match.lastindex or 0) for match in re.finditer(_FOREIGN_PLAIN, sentence)]
    for start, end in [*values.candidates(sentence), *plain]:
        value, before = sentence[start:end], sentence[max(start - _REACH, 0) : start]
        after = sentence[end : end + _REACH // 2]
        if values.is_code(value) or after.startswith("(") or re.search(r"://\S*\Z", before + value[:2]):
            continue
        is_named_after = re.search(_PASSWORD, after) and re.match(_LEADS_TO_NAME, after)
        if re.search(_PASSWORD, before) and re.search(_ANNOUNCES, before):
            is_quoted = not value.isdigit() and before.rstrip().endswith(tuple('"“„«「'))
            is_secret = value.isdigit() or names.fits(names.PASSWORD, value, sure=is_quoted)
        elif re.search(_PASSWORD, before) or is_named_after:
            is_secret = values.is_usual_password(value) and not values.may_be_id(value)
        else:
            is_named = re.search(f"{_PASSWORD}|{any_of(KEYS)}", f"{before} {after}")
            is_secret = bool(is_named) and values.is_unmistakable(value)
        if is_secret:
            yield "password", start, end


def _named_before(before: str, value: str) -> str | None:
    """Return the role that the text before a value gives it, if the value fits that role."""
    words, gaps = _words(before)
    roles = [names.role_at(words, index) for index in range(len(words))]
    if not any(roles):
        return None
    sentence = _words(sentences.split(f"{before}x", lines=True)[-1][:-1])[0]
    if values.may_be_id(value) and not names.OTHER_THINGS.isdisjoint(sentence[:2]):
        return None  # "The commit that leaked the token is ..."
    first = len(words) - len(sentence)
    for index, role in reversed(list(enumerate(roles))):
        if words[index] in names.OTHER_THINGS and index >= min(first, len(words) - 1):
            break
        if not role:
            continue
        is_an_id = names.only_identifies(_name(words, index), value)
        if is_an_id or _is_about_something_else(words[: index + 1], role):
            if names.PASSWORD not in roles[first:index]:  # As it is in "the passphrase of the GPG key".
                break
        elif index >= first:
            if _names(words[index:], gaps[index:], role, value):
                return role
        elif words[index] not in _EVERYDAY and _is_subject(words[index:], gaps[index:], loosely=True):
            return role if _answers_heading(sentence, gaps[-1], role, value) else None
    return None


def _names(words: list[str], gaps: list[str], role: str, value: str) -> bool:
    """Tell whether a secret's name, the first of the words that lead up to a value, is about that value."""
    name, is_next = words[0], len(words) == 1
    may_be_chosen = role == names.PASSWORD or name in _MAY_BE_CHOSEN
    is_usual = may_be_chosen and values.is_usual_password(value, 7 if is_next else 10)
    if name in _EVERYDAY:
        # As verbs, "pin" and "pass" go before the names of programs, such as Log4brains.
        is_usual = is_usual and is_next and name == "pass" and not value[-1].isalpha()
        return is_usual or (len(words) <= 2 and values.is_unmistakable(value))
    is_stated = words[-1] in _LEAD_INS or re.search(_STATING, gaps[-1])
    is_adjacent = is_next and not gaps[0].strip(" \t`*\"'“")
    if (is_adjacent or (is_stated and _is_subject(words, gaps))) and names.fits(role, value):
        return True
    if not (is_stated or is_next or gaps[-1].strip(" `*") or words[-1] in ("with", "and")):
        return False
    is_usual = is_usual and len(value) >= 10 and _is_subject(words, gaps, loosely=True)
    return is_usual or values.is_unmistakable(value)


def _answers_heading(words: list[str], gap: str, role: str, value: str) -> bool:
    """Tell whether a value is the secret that a heading names, as after "It is" or "Staging:"."""
    is_direct = all(word in _LEAD_INS or word == "it" for word in words)
    if not is_direct and (len(words) > 2 or words[-1] in _HAVE_IDS or not re.fullmatch(_AFTER_LABEL, gap)):
        return False
    is_password = role == names.PASSWORD and values.is_usual_password(value, 10)
    return is_password or values.is_unmistakable(value) or (is_direct and values.is_random(value, 16))


def _is_subject(words: list[str], gaps: list[str], *, loosely: bool = False) -> bool:
    """Tell whether the first word ends its phrase. Taken loosely, any punctuation ends one."""
    ends_phrase = gaps[0].strip(" _-") if loosely else gaps[0].endswith(" (")
    return len(words) == 1 or words[1] in _FOLLOWERS or bool(ends_phrase)


def _named_after(before: str, value: str, after: str) -> str | None:
    """Return the role that the rest of its sentence gives a value, as in "... is the root password"."""
    words, gaps = _words(sentences.split(f"x {after}")[0][1:])
    previous = _words(before)[0][-1:]
    is_stated = words[:1] in (["is"], ["as"], ["to"]) and names.OTHER_THINGS.isdisjoint(previous)
    if not (is_stated or _LEAD_INS.issuperset(previous)):
        return None
    for index, word in enumerate(words[:8]):
        if word in names.OTHER_THINGS or word in ("a", "an", "not"):
            break
        role = names.role_at(words, index)
        if role and word not in _EVERYDAY and _is_subject(words[index:], gaps[index:], loosely=True):
            if names.is_something_else(words[:index], word, role):
                break
            if is_stated and _FOLLOWERS.isdisjoint(set(words[1:index]) - {"the", "our", "my", "its"}):
                fits = names.fits(role, value) and not names.only_identifies(_name(words, index), value)
                return role if fits else None
            return role if role != names.KEY and values.is_unmistakable(value) else None
    return None


def _named_by_column(text: str, start: int, value: str) -> str | None:
    """Return the role that the head of its column gives a value, in Markdown, CSV or TSV."""
    if (delimiter := text[max(start - _REACH, 0) : start].rstrip(" `*\"'")[-1:]) not in ("|", "\t", ",", ";"):
        return None
    *above, own = text[max(start - 30 * _REACH, 0) : start].split("\n")
    head = ""
    while above and delimiter in above[-1]:
        head = above.pop()
    name = "".join(head.split(delimiter)[own.count(delimiter) :][:1]).strip()
    role = names.role_of(name) if name.count(" ") <= 3 else None
    if not role or (name.lower() in _EVERYDAY and "user" not in head.lower()):
        return None
    return role if names.fits(role, value) and not names.only_identifies(name, value) else None


def _is_about_something_else(words: list[str], role: str) -> bool:
    """Tell whether the last word is only a part of "the public key" or "the id of the key"."""
    *before, name = words
    owners = {word for word, link in zip(before[-5:], before[-5:][1:], strict=False) if link == "of"}
    return names.is_something_else(before[-2:], name, role) or not names.OTHER_THINGS.isdisjoint(owners)


def _name(words: list[str], index: int) -> str:
    """Return a name with the word before it, unless that is only grammar."""
    is_qualified = index and words[index - 1] not in _FOLLOWERS
    return " ".join(words[index - bool(is_qualified) : index + 1])


def _words(text: str) -> tuple[list[str], list[str]]:
    """Return a text's words in lower case, and what follows each up to the next."""
    parts = re.split(f"({values.WORD})", text)
    return [word.lower() for word in parts[1::2]], parts[2::2]
