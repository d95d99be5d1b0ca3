"""Places where position says what a value is: tables, .pgpass, Kubernetes secrets, arguments of calls."""

import re
from collections.abc import Iterator

from norn_tui.screening.secrets import names, shapes
from norn_tui.screening.secrets.reading import values_after
from norn_tui.screening.secrets.shapes import Span

_PGPASS = r"(?<![^\s\"'`])(?:[\w.-]{1,100}+|\*):(?:\d{4,5}|\*):(?:[\w-]{1,60}+|\*):[A-Za-z_*][\w.@-]{0,60}+:"
# auth=("user", "password"), smtp.login("user", "password"), getConnection(url, "user", "password")
_LOGIN_CALL = (
    r"(?i)(?:auth|login|credentials?|connect(?:ion)?|authenticate|client|pdo|mysqli)(?: ?= ?)?\("
    r"(?:[^\s,()]{1,200}+, ?)?[\"'][^\s\"']{1,100}+[\"'], ?(?=[\"'])"
)
# NewStaticCredentials(id, "secret"), createHmac("sha256", "secret"), jwt.sign(claims, "secret")
_SECRET_ARGUMENT = (
    r"(?i:credentials?|auth|login|hmac|jwt\.\w{4,6}|token|key|secret|client)\((?:[^\n(),]{1,80}+, ?){0,3}?"
    r"b?[\"']([^\s\"']{10,200}+)[\"']"
)
_KUBERNETES_DATA = r"\n(?:stringData|data):((?:\n +[^\n]*+)++)"


def find(text: str) -> Iterator[Span]:
    """Yield the secrets that their position gives away."""
    if text.count(":") >= 4:
        yield from _passwords_after(_PGPASS, text, sure=True)
    if '",' in text or "'," in text:
        yield from _passwords_after(_LOGIN_CALL, text, sure=False)
    if "(" in text and ('")' in text or "')" in text or '",' in text or "'," in text):
        for match in re.finditer(_SECRET_ARGUMENT, text):
            if names.fits(names.KEY, match[1], sure=True) and not names.is_id("key", match[1]):
                yield "secret value", *match.span(1)
    if "kind: Secret" in text:
        for block in re.finditer(_KUBERNETES_DATA, text):
            for entry in re.compile(r": \"?([A-Za-z\d+/=]{24,}+)").finditer(text, *block.span(1)):
                yield "secret value", *entry.span(1)
    if "|" in text and names.may_name_a_secret(text):
        yield from _in_tables(text)


def _passwords_after(pattern: str, text: str, *, sure: bool) -> Iterator[Span]:
    for _, start, end, _ in values_after(re.finditer(pattern, text)):
        if names.fits(names.PASSWORD, text[start:end], sure=sure):
            yield "password", start, end


def _in_tables(text: str) -> Iterator[Span]:
    """Yield the secrets in Markdown tables. A cell is named by its column's head or the cell to its left."""
    heads: list[str | None] = []
    for line in re.finditer(r"[^\n]+", text):
        cells = list(re.compile(r"[^|]+").finditer(text, *line.span())) if "|" in line[0] else []
        values = [cell[0].strip(" \t\r`*\"'") for cell in cells]
        roles = [names.role_of(value) if _is_label(value) else None for value in values]
        # "Pass" heads a column of passwords beside users, and a column of results elsewhere.
        if "user" not in line[0].lower() and "login" not in line[0].lower():
            roles = [
                None if value.lower() == "pass" else role for value, role in zip(values, roles, strict=True)
            ]
        for column, (cell, value) in enumerate(zip(cells, values, strict=True)):
            role = (heads[column] if column < len(heads) else None) or (roles[column - 1] if column else None)
            if role and names.fits(role, value[: shapes.LONGEST]) and " " not in value:
                start = cell.start() + cell[0].index(value)
                yield names.kind_of(role), start, start + len(value)
        heads = (heads or roles) if cells else []


def _is_label(cell: str) -> bool:
    return len(cell) <= 50 and cell.count(" ") <= 3 and names.may_name_a_secret(cell)
