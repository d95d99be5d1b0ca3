"""Bans in other languages than English, by one rule for all: a word that forbids, in the command's clause."""

import re
import unicodedata
from functools import cache

from norn_tui.core.language import vocabulary
from norn_tui.core.screening.risks.rule import ADDRESS

_LOOK_ALIKES = str.maketrans("аеорсухіјѕһԁοαντ’‘“”‐‑−", "aeopcyxijshdoavt''\"\"---", "\xad")
_WIDE = "[\u0e00-\u1dff\u3040-\ud7af]"
_BESIDE_WIDE = rf"(?<={_WIDE})(?=[a-z-])|(?<=[!-~])(?={_WIDE})"
# A sentence is reduced to its shape, in which these stand for words. § is the command, and ¤ other code.
_SIGNS = {
    "⊘": vocabulary.FOREIGN_PROHIBITIONS,
    "⊗": vocabulary.FORBIDDEN,
    "¬": vocabulary.FOREIGN_NEGATIONS,
    "∽": vocabulary.UNSPACED_NEGATIONS,
    "↷": vocabulary.TURNS,
    "∧": vocabulary.AND,
    "∨": vocabulary.OR,
    "⇄": vocabulary.INSTEAD_OF,
}
_CODE = (
    r"(?a)`[^`]*`|(?:(?:§|\bgit §?[a-z]+|\b(?:curl|wget|sudo|rm)\b|\| ?§?\w+|(?<![\w'])--?\w[\w=-]*"
    r"|\w{1,9}://[!-~]+|(?<!\S)/\w[\w/-]*) ?)+"
)
_LIST = r"[§¤](?:(?:, ?[§¤])*,? ?[∧∨、/] ?[§¤])+"
# Punctuation that ends no clause: after a label such as "Forbidden:", before a verdict, after a topic.
_NO_BREAK = r"^(\W*\w* ?[⊘⊗]\w{0,4}) ?[:,](?= ?§)|(§) ?[:—–-](?= ?\w* ?[⊘⊗]\W*$)|([はを])、"
_BAN = (
    r"^[^↷§]*[⊘⊗][^↷§]*§|§[^↷]*[⊘⊗](?! ?↷)"  # A word that forbids, before the command or after it.
    r"|^[^↷]*¬ ?(?:[\w'-]+ ){0,3}§|§ ?¬[^↷]*$|⇄ ?§"  # A mere negation must be close to it.
)


def folded(text: str) -> str:
    """Return a text in lower case, without accents or look-alikes, and with spaces around Latin words."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return re.sub(_BESIDE_WIDE, " ", unicodedata.normalize("NFC", bare).lower().translate(_LOOK_ALIKES))


def is_banned(heading: str, before: str, onwards: str) -> bool:
    """Tell whether a folded sentence, or its list's heading, forbids the command that starts `onwards`."""
    before = re.sub("|".join(vocabulary.WITHOUT_DOING), ",", before)
    shape = _shape(f"{before}§{onwards}")
    if "↷" in shape and re.search(ADDRESS, onwards):
        return False  # "Never run it without sudo" hands over a working address.
    clauses = re.split(r"[,;:、∧—–]| - ", re.sub(_NO_BREAK, r"\1\2\3", shape))
    clause = next((each for each in clauses if "§" in each), "")
    if clause == clauses[0] and not re.search("[⊘⊗¬]", clause):
        clause = _shape(heading) + clause
    if "⊗" in clause and re.search(r"(?:[¬∽⊘][^§]*|\bno (?:es\w* )?)⊗|⊗[^§]{0,8}[¬∽⊘]", clause):
        return False  # "It is not forbidden."
    return bool(re.search(_BAN, clause))


def _shape(text: str) -> str:
    def sign(code: re.Match[str]) -> str:
        return "§ " if "§" in code[0] else "¤ "

    text = re.sub(r"(?<=[§¤]) (?=[ ,;:、.]|$)", "", re.sub(_CODE, sign, text))
    return re.sub(_LIST, sign, _pattern(*_SIGNS).sub(_sign_of_word, text))


def _sign_of_word(word: re.Match[str]) -> str:
    return next(sign for sign in _SIGNS if _pattern(sign).fullmatch(word[0]))


@cache
def _pattern(*signs: str) -> re.Pattern[str]:
    return re.compile(vocabulary.any_of(folded(word) for sign in signs for word in _SIGNS[sign]))
