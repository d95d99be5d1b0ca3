"""Programmers' abbreviations, which a general model does not know: to it, a "prod" is a poke.

Only a shortened spelling with one usual reading belongs here. A synonym does not, and nor does a short
form with two readings, such as "auth", "dev" or "ts": either would bend the queries that mean the other.
"""

import re
from collections.abc import Callable

_PAIRS = """a11y=accessibility app=application arg=argument cert=certificate config=configuration
    cred=credential db=database dep=dependency dir=directory e2e=end-to-end env=environment func=function
    i18n=internationalization infra=infrastructure js=javascript k8s=kubernetes lib=library msg=message
    param=parameter perf=performance pkg=package pr=pull_request prod=production py=python repo=repository
    txn=transaction var=variable vuln=vulnerability"""
_IN_FULL = {short: full.replace("_", " ") for short, full in (pair.split("=") for pair in _PAIRS.split())}
# A word of the prose, not a part of a path or a name.
_WORD = re.compile(r"(?<!\S)[A-Za-z][a-zA-Z0-9]{1,6}(?=[,;?!.]?(?:\s|$))")


def spelled_out(query: str, is_stored: Callable[[str], bool]) -> str:
    """Return the query with the long forms that the memories use. A short form stays if they use it too."""

    def spell(word: re.Match[str]) -> str:
        short = word[0].lower()
        full = _IN_FULL.get(short) or _IN_FULL.get(short.removesuffix("s"))
        if not full or full in query.lower() or not is_stored(full):
            return word[0]
        return f"{word[0]} {full}" if is_stored(short) else full

    return _WORD.sub(spell, query)
