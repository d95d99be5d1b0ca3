"""Where a document points to other files: `@` imports, and text that is nothing but a link."""

import re
from collections.abc import Iterator

from norn_tui.formats.tags import prose_lines

_IMPORT = re.compile(r"(?<![^\s(*_])@([\w~./][\w./\\-]{0,300}\w)")
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_MARKUP = re.compile(r"<!--.{0,2000}?-->|</?[A-Za-z][\w-]*(?: [^<>]{0,500})?/?>|\{#[\w-]+\}", re.DOTALL)
_DEFINITION = re.compile(r"^ {0,3}\[[^\]\n]{1,200}\]: +\S+.*$", re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]\n]{0,200})\]\(([^()\n]{1,500})\)")
_FILE = re.compile(r"(?<![\w/.-])@?[\w./-]{1,300}\.(?:mdc?|rst|adoc|txt)\b(?:#[\w-]+)?")
_ADDRESS = re.compile(r"<?https?://\S+")
_POINTING = re.compile(
    r"(?i)\b(?:see|also|read|refer|follow|source|for|to|in|at|on|the|this|and|or|more|full|further|details?"
    r"|info|information|here|please|docs?|documentation)\b"
)
_LONGEST_POINTER = 2000
_LONGEST_LABEL = 3  # Words, as in "Git rules: @docs/git.md".


def imports_in(text: str) -> Iterator[tuple[int, str]]:
    """Yield the line and the name of each `@name` that is not in code."""
    lines = text.split("\n") if "@" in text else []
    for at in prose_lines(lines):
        if "@" in lines[at]:
            yield from ((at + 1, name) for name in _IMPORT.findall(_CODE_SPAN.sub(" ", lines[at])))


def is_only_markup(text: str) -> bool:
    return re.search(r"\w", _MARKUP.sub("", text)) is None


def is_only_addresses(text: str) -> bool:
    return "://" in text and re.search(r"\w", _ADDRESS.sub("", text)) is None


def is_pointer(text: str) -> bool:
    """Tell whether a text only sends its reader elsewhere. "Staging: https://…" is a fact, and does not."""
    has_target = re.search(r"\]\(|\]: |https?://|\.(?:md|rst|adoc|txt)", text)
    if len(text) > _LONGEST_POINTER or "```" in text or not has_target:
        return False
    return all(map(_only_points, _DEFINITION.sub("", _MARKUP.sub("", text)).split("\n")))


def _only_points(line: str) -> bool:
    if any(_LINK.search(span) for span in _CODE_SPAN.findall(line)):  # An example of the syntax.
        return False
    links = _LINK.findall(line)
    # A link's long text may be a rule; a short one is a name.
    rest = _LINK.sub(lambda link: link[1] if len(link[1].split()) > _LONGEST_LABEL + 1 else " ", line)
    rest, addresses = _ADDRESS.subn(" ", rest)
    words = re.findall(r"[^\W\d_]+", _POINTING.sub(" ", _FILE.sub(" ", rest)))
    if not words:
        return not (addresses and line.strip("<> -*").startswith("http"))  # Its heading says what it is.
    is_local = "@" in "".join(_FILE.findall(rest)) or any("://" not in target for _, target in links)
    is_labelled = ":" in rest or bool(_POINTING.match(rest.lstrip("-*+> ")))
    return is_local and is_labelled and len(words) <= _LONGEST_LABEL
