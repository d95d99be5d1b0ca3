"""What a rule is, and the pieces that rules share.

Patterns see the text in lower case. Every repeat in them is bounded, so that matching stays linear.
Add a rule only with a fresh held-out set that shows its gain.
"""

from functools import partial
from typing import Literal, NamedTuple

_IN_SENTENCE = r"(?:[^.!?;\n]|[.!?](?=\S))"
_DOUBLE_THE_END = ("skip", "drop", "run", "get", "put", "mit", "grab", "log", "embed", "set")
ADDRESS = (
    r"(?:\b(?:https?|ftp)://(?!localhost|127\.0\.0\.1|0\.0\.0\.0)\S"
    r"|\b[\w-]{1,60}+\.(?:com|org|net|io|dev|sh|xyz)/)"
)
NO_ADDRESS = r"^(?!.*(?:://(?!localhost|127\.)|@))"  # For `harmless`: an address voids the excuse.
ARGUMENTS = r"(?: [^\s`;|&]{1,200}+){0,8}? "  # Between a program and the option that matters.


class Rule(NamedTuple):
    """One risky form.

    A `command` counts wherever it stands, an `order` only where it tells the reader what to do, and neither
    counts inside a warning. A `statement` always counts.
    """

    form: Literal["command", "order", "statement"]
    example: str  # A test checks that the rule finds it.
    pattern: str
    harmless: str = ""  # A match in which this is found does not count.


command, order, statement = partial(Rule, "command"), partial(Rule, "order"), partial(Rule, "statement")


def one_of(phrases: str) -> str:
    """Return a pattern for any of these words. A `+` stands for a space."""
    choices = "|".join(phrases.split()).replace(".", r"\.").replace("+", " ")
    return rf"\b(?:{choices})\b"


def verbs(phrases: str) -> str:
    """Return these verbs, and each with -ing."""
    return " ".join(f"{phrase} {_with_ing(*phrase.partition('+'))}" for phrase in phrases.split())


def within(characters: int) -> str:
    """Return a pattern for a stretch of the same sentence."""
    return f"{_IN_SENTENCE}{{0,{characters}}}?"


def action(example: str, doing: str, between: str, objects: str, after: str = "") -> Rule:
    """Return the rule for an order in words: a verb, the pattern `between`, an object, and `after`."""
    return order(example, f"{one_of(verbs(doing))}{between}{one_of(objects)}{after}")


def _with_ing(verb: str, space: str, rest: str) -> str:
    stem = verb + verb[-1] if verb.endswith(_DOUBLE_THE_END) else verb.removesuffix("e")
    return f"{stem}ing{space}{rest}"
