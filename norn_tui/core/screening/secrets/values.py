"""Where a value begins and ends, and what it looks like: generated, chosen by a person, code or prose."""

import re
from collections.abc import Iterator
from itertools import pairwise

from norn_tui.core.language.vocabulary import IS, KEYS, PASSWORDS, word_set

# The kind of a secret, and where it starts and ends in the text.
Span = tuple[str, int, int]

# No more of a value is read, so that a text full of names is not read once for each of them.
LONGEST = 200
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
# A word, or a hump of a name. Chinese and Japanese have no spaces, so their words for secrets are listed.
_UNSPACED = sorted(word for word in PASSWORDS | KEYS | IS if word > "\u0e00")
WORD = "|".join([r"[A-Z]?[a-zß-ž]+|[A-Z]+(?![a-z])|[Ѐ-ӿ]+", *_UNSPACED])

_FIELD = r"(?:(?!\d{3})[\w.])*+(?:![rs])?"  # Of a format string, where names seldom hold a long number.
_VALUE = (
    rf"""(?:[brf]?\\?(?P<quote>["'`])|[“‘])"""
    rf"""(?P<quoted>(?(quote)(?:(?!\\?(?P=quote)).)|[^\n”’]){{1,{LONGEST}}}+)"""
    rf"""|(?<==)\{{(?P<braced>(?!{_FIELD}\}})[^\s{{}}]{{1,{LONGEST}}}+)\}}"""  # ODBC
    # A comma, a semicolon or an ampersand ends a value only if another setting or a space follows.
    rf"""|(?P<bare>(?:[^\s"'`,;&<\\]|[,;&<](?![\s"'/&]|$|[A-Za-z_][\w .-]{{0,30}}=)"""
    rf"""|\\(?![nr"\s])){{1,{LONGEST}}}+)"""
)
_CANDIDATE = r"(?a)(?<![\w!#$%+./?@^~-])(?!\*)(?:[\w!#$%*+./?@^~-]|&(?!\w+=)){6,}+(?:=++(?![\w\"'$]))?"
_CODE = (
    r"[A-Za-z_][\w.:$>-]*+(?:\((?:[\w.(]*+|.*\)(?!\w).*)|\[(?:[\w.]*+|.*\]\W*)|<[A-Z]\w+>?)"  # calls, types
    r"|[a-z_][a-z_\d]*+(?:\.\w++)*+[(\[](?:[a-z_]{2}(?!.*[)\]]\w).*|\$\d)"  # calls that go on after a space
    r"|[A-Z][a-z]++\[[a-zA-Z]++\].*"  # a type and its default
    r"|[A-Za-z_$@][\w-]*+(?:(?:\??\.|::|->)[A-Za-z_][A-Za-z_-]*+\d{0,2}[a-z_]*+)+(?:!|:\d+)?"  # a.b.c
    r"|[A-Z][A-Z\d]*+(?:_[A-Z\d]++)+|[a-z][a-z_-]*+=[\w.]{0,12}+|--?[a-z][a-z\d-]*+(?:=.*)?"  # settings
    r"|.*?(?:\\[sdw][*+{]|\(\?[:<=i]|\[[^\[\]]{0,20}(?:a-z|A-Z|0-9)).*|\^.*[\].)].*\$"  # regular expressions
    r"|(?:[~.]{0,2}/[\w.-]*[a-z]{3}[\w.-]*+|[A-Z]:\\\w+)(?:[/\\][\w.@-]*+)*(?:\?.*)?"  # absolute paths
    r"|[A-Za-z@][a-z\d_.-]*+(?:/[A-Za-z\d][a-z\d_.-]*+|/[A-Z_]++)+/?(?:[#:][\w-]+)?"  # relative paths
    r"|[\w/.@-]*\.(?:[cjt]sx?|py|rb|go|java|kt|rs|php|md|json|ya?ml|toml|pem|txt|html|sh)(?::\d+)?"  # files
    r"|[a-z][\w+]*://.*|(?:arn|vault|env|file|ssm|secretsmanager|keyring|ref\+\w+):.*"  # references
    r"|.*\]\([#/h.].*|\(.*\)|[\w.+-]++@[a-z\d-]++(?:\.[a-z]{2,}+)+"  # links, asides, e-mail addresses
    r"|[A-Z]{2,10}-\d{1,6}|[#!]\d+"  # tickets
    r"|[v^~<>=]{0,2}\d++(?:[.:/TZ-]\d++)+[\w+-]{0,6}"  # versions and dates
    r"|[<>=~]{0,2}\d{1,4}(?:-\d+)?\+?-?[a-z]+(?:-[a-z]+)*"  # amounts
)
# A selector, a name in snake or kebab case, a package with its version, a number inside a name.
_PROGRAMMERS_NAME = r"^[#@.]|^[a-z]+_|^[a-z\d-]+-[a-z\d]+$|@\d+\.|\d[A-Z][a-z]{2}|[a-z]V\d$"
_TECHNICAL_TERM = (
    r"(?i)(?<![a-z\d])(?:(?:argon|pbkdf|hmac-?sha|sha|aes|base|utf|rsa|ecdsa|ed|x|hs|rs|es|md|oauth|pkcs|fido"
    r"|rfc|iso|cve|tls|ipv|uuid|ntlm|wpa|chacha|poly|blake|latin|ldap|int|uint|varchar|char|bytes|python|win"
    r"|http|secp|auth|saml|fips|nist|cp|log|i|neo|s|ec|k|v)[#.-]?v?\d{1,5}(?:[a-z]{1,2}\d?)?"
    r"|[bs]crypt|1password|2fa|e2e)(?![a-z\d])"
)
# The letters that commonly follow each letter in technical English.
_FOLLOWING = {
    entry[0]: entry[2:]
    for entry in word_set("""
        a:bcdfgiklmnprstuvwxy b:aeijlorsuy c:acehiklorstu d:abdeilmorstu e:abcdefgilmnopqrstuvwxy
        f:aefilorstu g:aeghilnorsu h:aeiorstu i:abcdefgklmnoprstvxz j:aeos k:aeis l:adeilopstuvy
        m:abeilmopsuy n:acdefgiklmnopstuvy o:abcdfgiklmnoprstuvwx p:aehiloprstuy q:u r:acdefgiklmnoprstuvy
        s:acdehiklmnopqstuwy t:acdefhilmoprstuy u:abcdefgilmnprst v:aeio w:aehinors x:ceipt y:eilmnpst z:ei
    """)
}
# A passphrase is made of words that mean nothing together. With these, a value is prose or a name instead.
_GRAMMAR = word_set("""
    a an the and or but not no of in on at to for from by with without via per as if is are was be been it
    its this that these you your we our see ask use must should can cannot will when only same each any all
    never always than has have does need needs
""")
_DESCRIBING = word_set("""
    none null nil true false yes undefined empty blank unset optional default unknown missing hidden invalid
    valid str string text bytes bool boolean int number object type value field input output form name file
    path env var variable config settings options args params prompt auto random plain plaintext mandatory
    wrong incorrect password passwords passwd pass pwd pw passphrase secret secrets token tokens key keys
    credential credentials creds auth login hash vault get set read write enter min max length long short weak
    case sensitive insensitive error required stored hashed encrypted encoded generated rotated expired
    changed provided specified salted masked manager reset policy user characters disabled enabled provider
    service factory handler controller helper encoder validator payload request response
""")


def read(text: str, position: int) -> tuple[int, int, bool]:
    """Return where the value at this position starts and ends, and whether it is in quotes."""
    if not (match := re.compile(_VALUE).match(text, position)):
        return position, position, False
    if not match["bare"]:
        return *match.span("quoted" if match["quoted"] else "braced"), True
    value = match["bare"]
    if len(value) < LONGEST and not value.endswith(("...", "***")):
        value = value.rstrip(".:?)]}|").removesuffix("**")
    return position, position + len(value), False


def candidates(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each run of characters is that could be a secret, since it is no ordinary word."""
    for match in re.finditer(_CANDIDATE, text):
        value = match[0].rstrip(".").removesuffix("**")
        is_word = value.replace("-", "").isalpha() and value[1:].islower() and len(value) < 16
        if len(value) >= 6 and not is_word:
            yield match.start(), match.start() + len(value)


def is_random(value: str, shortest: int = 12) -> bool:
    """Tell whether the value is generated: a long stretch of it does not read as words."""
    if len(value) < shortest or not value.isascii() or " " in value or "://" in value:
        return False
    value = value[:LONGEST]
    parts = re.findall(r"[A-Za-z\d]+", value)
    if any(len(part) >= 16 and _is_noise(part) for part in parts):
        return not re.search(r"^[~.]{0,2}/?(?:[a-z_.-]{3,}/){2}|^arn:|@sha\d|\w\(|\.[a-z]{2,4}$", value)
    if re.search(UUID, value):
        return re.fullmatch(rf"(?:\w{{1,12}}[_:-])?{UUID}(?::\w+)?", value) is not None
    if re.fullmatch(r"\d{6}(?:-\d{6}){5,}", value):  # A recovery key, which would pass for a version.
        return True
    if is_code(value):
        return False
    if any(len(part) >= min(shortest, 12) and _is_noise(part) for part in parts):
        return True
    # Short parts in one case are a name such as s3-eu1-v2b, unless they are the even groups of a licence key.
    in_groups = len(parts) > 3 and len({len(part) for part in parts[1:]}) == 1 and len(parts[1]) > 3
    mixed = any(re.search(r"[a-z\d][A-Z].*[a-z]|[a-z].*[A-Z]", part) for part in parts)
    if in_groups and value.isupper():
        return True
    return (in_groups or mixed) and _is_noise(re.sub(_TECHNICAL_TERM, "name", value))


def is_chosen(value: str) -> bool:
    """Tell whether the value looks like a password that a person chose: letters with digits or symbols."""
    if len(value) < 6 or " " in value or is_code(value) or not _is_latin(value):
        return False
    rest = re.sub(_TECHNICAL_TERM, "", value)
    # Names hold digits too, but not inside a word or as a year: db_password_v2, S3SecretField.
    if _describes(value) and re.fullmatch(r"[\w-]+", value) and not re.search(r"\d[a-z]|\d{3}", rest):
        return False
    has_letters = re.search(r"[^\W\d_].*[^\W\d_]", rest)
    return bool(has_letters and re.search(r"\d|[!@#$%^&*+~=].|[A-Z].*[!#$%]$", rest))


def is_strong(value: str) -> bool:
    """Tell whether the value could hardly be anything but a password: `Orchid#552`, `tr0ub4dor`."""
    if len(value) < 8 or not re.fullmatch(r"[\w!@#$%^&*?+-]++", value) or not is_chosen(value):
        return False
    if re.fullmatch(r"[a-z\d]++(?:[_-][a-z\d]++)+|[\da-fA-F]++", value):
        return False
    rest = re.sub(_TECHNICAL_TERM, "", value)
    if re.search(r"[!$%&*]|[@#](?!v?\d{1,2}$)", rest) and re.search(r"\d", rest) and not rest.islower():
        return True
    return len(re.findall(r"(?<=[A-Za-z])[013457](?=[a-z])|[g-z][013457]$", rest)) >= 2


def is_unmistakable(value: str) -> bool:
    """Tell whether the value is a secret wherever one is mentioned. A commit, a checksum or an id is not."""
    return not may_be_id(value) and (is_strong(value) or is_random(value, 16))


def may_be_id(value: str) -> bool:
    """Tell whether the value has the shape of a commit, a checksum, a database's id or a UUID."""
    return bool(re.fullmatch(rf"[\da-f]{{7,24}}|[\da-f]{{40}}|[\da-f]{{64}}|(?:\w+[_:-])?{UUID}", value))


def is_usual_password(value: str, shortest: int = 7) -> bool:
    """Tell whether a value looks like a usual password, and not like a path or a product such as Safari17."""
    is_name = re.search(_PROGRAMMERS_NAME, value) and not is_random(value)
    if len(value) < shortest or "/" in value or is_name:
        return False
    marked = re.search(r"\d[A-Za-z]|[!@#$%&*]|\d{4}|[a-z][A-Z].*\d|[A-Z].*-.*\d|^[a-z]{4,}\d{1,4}$", value)
    is_generated = value.isalnum() and not (value.islower() or value.isupper()) and is_random(value)
    return is_generated or (marked is not None and is_chosen(value))


def is_passphrase(value: str) -> bool:
    """Tell whether the value is several unrelated words, with or without spaces or hyphens between them."""
    if len(value) < 14 or not re.fullmatch(r"[A-Za-z]++(?:[ -][A-Za-z]++)*+", value) or _describes(value):
        return False
    words = split_words(value)
    if len(words) == 1:
        return len(value) >= 16 and not value.endswith(("ed", "ly", "ble", "tion", "ive"))
    is_prose = words[0].endswith(("ed", "ly")) or not (value.isalpha() or _GRAMMAR.isdisjoint(words))
    return len(words) >= 3 and not is_prose


def is_literal(value: str) -> bool:
    """Tell whether the value is anything but code or a description. For places that hold only passwords."""
    if is_chosen(value) or is_passphrase(value):
        return True
    if len(value) < 4 or not _is_latin(value) or is_code(value) or _describes(value):
        return False
    words = split_words(value)
    if " " in value:
        # Labels and messages have spaces too: "Mot de passe".
        is_phrase = value.islower() and len(words) > 3
        is_marked = is_strong(value.replace(" ", "")) or re.fullmatch(r"[A-Z][A-Za-z ]+\d{2,4}!?", value)
        return is_phrase or bool(is_marked and _GRAMMAR.isdisjoint(words))
    is_prose = len(words) < 3 and not _GRAMMAR.isdisjoint(words)
    return bool(words) and not is_prose and not re.match(_TECHNICAL_TERM, value)


def is_code(value: str) -> bool:
    """Tell whether the value is a call, a path, a reference, a variable's name or a number with a unit."""
    return re.fullmatch(_CODE, value[:LONGEST]) is not None


def split_words(name: str) -> list[str]:
    """Return the words of a name in any style, in lower case."""
    return [word.lower() for word in re.findall(WORD, name)]


def _is_noise(value: str) -> bool:
    if re.fullmatch(r"[\da-f]{16,}|[\dA-F]{16,}", value):
        return not value.isdigit()
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", value)
    letters = [piece for piece in pieces if piece.isalpha()]
    if len(pieces) < 4 and not any(len(piece) >= 7 for piece in letters):
        return False
    if not (value.islower() or value.isupper() or value.isalpha()) and len(value) > 3.2 * len(pieces) >= 16:
        return False  # In noise of both cases, the kind of character changes about every two.
    # Three letters are a word by chance too often to count in full.
    in_words = sum(len(word) if len(word) > 3 else 2 for word in letters if _is_word(word.lower()))
    in_words += 2 * sum(word.istitle() and word.lower() in _GRAMMAR for word in letters if len(word) == 2)
    return in_words < 0.55 * sum(map(len, pieces if len(letters) > 3 else letters))


def _is_word(letters: str) -> bool:
    """Tell whether the letters could be English. A rare pair is allowed where two words meet."""
    rare = sum(second not in _FOLLOWING[first] for first, second in pairwise(letters))
    return len(letters) > 2 and rare <= (len(letters) + 1) // 6 and not set(letters).isdisjoint("aeiouy")


def _is_latin(value: str) -> bool:
    """Tell whether a value is in a script such as Latin. Without spaces, a sentence would be one value."""
    return value.isascii() or all(letter < "\u0530" or letter == "€" for letter in value)


def _describes(value: str) -> bool:
    return not _DESCRIBING.isdisjoint(split_words(value))
