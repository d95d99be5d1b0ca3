"""Secrets in plain English: "the staging password is ...", "use ... as the token"."""

import re
from collections.abc import Iterator
from itertools import pairwise

from norn_tui.screening.secrets import names, shapes
from norn_tui.screening.secrets.reading import read_value
from norn_tui.screening.secrets.shapes import Span, word_set

# How many words may stand between a value and the word that announces it.
_REACH = 10
_PUNCTUATION = "\"'`*()[]“”‘’.,;:"
# These lead up to a value: "is now ...", "changed to ...".
_LEAD_INS = word_set(
    "is was are be to now still currently it's just use using try enter remains = - – — -> => →"
)
# After "password" these show that it is the subject, unlike "password reset".
_FOLLOWERS = _LEAD_INS | word_set("""
    for of on in at from we i you that which has have had got gets will should must and rotated changed set
    used here today value
""")
# Near a value, these say what it really is.
_OTHER_THINGS = word_set("""
    commit sha sha1 sha256 md5 hash digest checksum fingerprint thumbprint id ids uuid guid identifier kid
    arn address contract mint revision version tag branch name named called serial etag nonce public fix
    fixed bug algorithm format example e.g trace request sealed publishable
""")
# As the names of settings these announce a secret, but in a sentence they seldom do.
_TOO_COMMON = word_set("pin session auth license licence salt sid sig")
_CREDENTIALS = word_set("api_key apikey token secret password credential credentials bearer authorization")

# Words with spaces between them, up to the end of the sentence. Google's app passwords look like this too.
_PHRASE = (
    r"(?i:pass(?:word|phrase)|phrase|mnemonic)(?: for [\w -]{1,40}?)?(?: is:?|:|=) ?"
    r"([a-z]{3,12}+(?: [a-z]{3,12}+){3,23}+)(?! ?[\w-])"
)
_PIN = (
    r"\b(?:PIN|(?i:pass(?:code|word)))(?: code)?(?: (?:for|to) [\w -]{1,40}?)?(?: is|:) "
    r"(\d{4,12})(?![\w-]|[.,]\d| [a-z]*s\b)"
)


def find(text: str) -> Iterator[Span]:
    """Yield the values that a sentence calls a secret."""
    lower = text.lower()
    if names.may_name_a_secret(lower):
        yield from _announced(text)
    if any(fragment in lower for fragment in ("password", "phrase", "mnemonic", "passcode")) or "PIN" in text:
        for match in re.finditer(_PHRASE, text):
            if shapes.is_passphrase(match[1]):
                yield "password", *match.span(1)
        yield from (("password", *match.span(1)) for match in re.finditer(_PIN, text))


def _announced(text: str) -> Iterator[Span]:
    position = 0
    label: list[str] = []
    for line in text.split("\n"):
        # A line that ends in a colon announces the next one, even across the fence of a code block.
        if (words := line.split()) and not words[0].startswith("```"):
            if label or names.may_name_a_secret(line):
                yield from _in_line(text, position, label, words)
            label = words[-_REACH:] if words[-1].endswith((":", ":**")) or words[-1] == "is" else []
        position += len(line) + 1


def _in_line(text: str, position: int, label: list[str], words: list[str]) -> Iterator[Span]:
    for index, word in enumerate(words):
        position = text.index(word, position) + len(word)
        bare = word.strip(_PUNCTUATION)
        if (len(bare) < 6 or (bare.isalpha() and len(bare) < 14)) and word[0] not in "\"'“":
            continue
        before = words[max(0, index - _REACH) : index] or (label if len(words) == 1 else [])
        after = words[index + 1 : index + _REACH]
        if (
            role := _role_before(before, word)
            or _role_after(before, after)
            or _role_near(before, bare, after)
        ):
            start, end, quoted = read_value(text, position - len(word.lstrip("*(")))
            value = text[start:end]
            sure = quoted and text[start - 1] != "`" and _is_stated(before)
            if names.fits(role, value, sure=sure) and not _is_id_of_key(role, before, value):
                yield names.kind_of(role), start, end


def _role_before(before: list[str], value: str) -> str | None:
    """Return the role that the words before a value give it, as in "the API key for staging is"."""
    words = _plain(before)
    if not words:
        return None
    if words[-1] not in _LEAD_INS and not before[-1].rstrip("*").endswith(":") and value[0] != "(":
        # With nothing to lead up to it, only the word right before the value counts.
        is_apart = before[-1].endswith((",", ";")) and not _is_plainly_secret(value)
        return None if is_apart or before[-1].endswith((".", "?", "!")) else _role_at(before, len(words) - 1)
    for index in reversed(range(len(words))):
        if before[index].endswith((".", "?", "!")) or words[index] in _OTHER_THINGS:
            break
        if (role := _role_at(before, index)) and (_is_subject(before, index) or _is_plainly_secret(value)):
            # In "the passphrase of the deploy key" and "the id of the key", the first noun decides.
            owners = {noun for noun, link in pairwise(words[:index]) if link in ("of", "for", "on")}
            if owners & _OTHER_THINGS:
                break
            return names.PASSWORD if owners & {"password", "passphrase"} else role
    return None


def _role_after(before: list[str], after: list[str]) -> str | None:
    """Return the role that the words after a value give it, as in "... is the root password"."""
    words = _plain(after[:6])
    if words[:1] not in (["is"], ["as"]) or _OTHER_THINGS.intersection(_plain(before[-1:])):
        return None
    for index, word in enumerate(words[1:], 1):
        if word in _FOLLOWERS or word in _OTHER_THINGS:
            break
        if (role := _role_at(after, index)) and _is_subject(after, index):
            return role if index == 1 or words[1] in ("the", "our", "my", "its") else None
    return None


def _role_near(before: list[str], value: str, after: list[str]) -> str | None:
    """Return KEY for a long generated word with talk of credentials around it, whatever the grammar."""
    if len(value) < 24 or not value.isalnum() or value.islower() or value.isupper():
        return None
    nearby = {part for word in before + after for part in shapes.split_words(word[:40])}
    is_about_credentials = nearby & _CREDENTIALS or {"api", "key"} <= nearby
    return names.KEY if is_about_credentials and not nearby & _OTHER_THINGS else None


def _role_at(words: list[str], index: int) -> str | None:
    """Return the role of one word, which the two before it can change."""
    noun = words[index].strip(_PUNCTUATION)
    pair = " ".join(words[max(0, index - 1) : index + 1])
    if not names.may_name_a_secret(pair) or noun.lower() in _TOO_COMMON or not re.fullmatch(r"[\w.-]+", noun):
        return None
    phrase = " ".join(words[max(0, index - 2) : index + 1])
    if noun.lower() in ("pass", "mnemonic"):
        is_noun = "user" in phrase.lower() or "@" in phrase or words[index + 1 : index + 2] == ["is"]
        return names.PASSWORD if is_noun else None
    ends_the_name = names.role_of(noun) or names.is_pair(pair)
    return names.role_of(phrase) if ends_the_name else None


def _is_subject(words: list[str], index: int) -> bool:
    """Tell whether the word ends its phrase, as "token" does in "token for CI" and not in "token bucket"."""
    if index + 1 == len(words) or words[index][-1] in ".:,)":
        return True
    return words[index + 1][0] == "(" or _plain(words[index + 1 : index + 2])[0] in _FOLLOWERS


def _is_plainly_secret(word: str) -> bool:
    """Tell whether the value is a secret whatever the grammar. A commit, a checksum or a UUID is not."""
    value = word.strip(_PUNCTUATION)
    is_id = re.fullmatch(rf"[\da-f]{{7,12}}|[\da-f]{{40}}|[\da-f]{{64}}|{shapes.UUID}", value)
    return not is_id and (shapes.is_random(value, 16) or shapes.is_strong(value))


def _is_id_of_key(role: str, before: list[str], value: str) -> bool:
    """Tell whether a UUID that is called a key is only an id. With a vendor ("the Heroku key"), it is not."""
    owners = [first for first, second in pairwise(before) if second.strip(_PUNCTUATION) == "key"]
    is_plain_key = role == names.KEY and bool(owners) and (owners[-1].islower() or owners[-1] == "The")
    return is_plain_key and re.fullmatch(shapes.UUID, value) is not None


def _is_stated(before: list[str]) -> bool:
    """Tell whether even a plain word is a password after these words, provided that it is in quotes."""
    lead = " ".join(before[-2:])
    return lead.endswith("PASSWORD") or lead.lower() in ("password is", "passphrase is", "with password")


def _plain(words: list[str]) -> list[str]:
    return [word.strip(_PUNCTUATION).lower() or word for word in words]
