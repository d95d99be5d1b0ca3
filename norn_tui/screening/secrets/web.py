"""Credentials in URLs and in authorization headers. Query parameters and cookies are `settings`."""

import re
from collections.abc import Iterator

from norn_tui.screening.secrets import keys, names, shapes
from norn_tui.screening.secrets.shapes import Span

# People paste passwords with "/" and "@" unescaped, so the host begins after the last "@".
_PASSWORD = (
    r"://(?P<user>[^\s:/]{0,100}+):(?!\d{1,5}[/?,\"])(?P<value>(?:(?!://)[^\s\"`]){1,200})@(?=[\w\[$<{(/])"
)
_WITHOUT_SCHEME = (
    r"(?<![\w.:/-])(?P<user>[\w.-]{1,40}+):(?P<value>[^\s:/\"'`]{4,100})@"
    r"(?!sha\d)(?:tcp\(|[\w-]{1,60}+[.:]\w)",
    # Oracle writes user/password@host.
    r"(?:thin:|\b(?:sqlplus|expdp|impdp|rman target) (?:-\w )?)"
    r"(?P<user>\w{1,40}+)/\"?(?P<value>[^\s\"]{1,100})\"?@",
)
# Sentry's DSN has this shape and ends in a number. It is public.
_TOKEN = r"(?<!ssh)://([\w.~%=+-]{16,200}+)(?::(?:x-oauth-basic|[xX])?)?@(?![\w.:-]{1,100}+/\d++(?![\w.]\w))"
# Services for which the URL itself is the credential.
_SECRET_PATHS = ("hook", "hc-ping", "infura", "alchemy", "quiknode")
_SECRET_PATH = (
    rf"://[\w./-]{{0,80}}?(?:{'|'.join(_SECRET_PATHS)})s?[./](?:[\w.-]{{1,23}}+/){{0,4}}([\w-]{{24,200}}+)"
)
# Other parameters have names that `names` knows. These mean a secret only in a URL.
_SIGNED = r"(?i)[?&](?:signature|code|appid(?!=\w{8}-))=([\w%~+/=-]{20,}+)"
_HEADER = (
    r"(?i)\b(?:bearer|(?P<basic>basic)|authorization[\"'\]]{0,2} ?[:=,] ?[\"']?[\w-]{3,16}+)"
    r" ++(?P<value>[\w.~+/=:|%-]{8,}+)"
)


def find(text: str) -> Iterator[Span]:
    """Yield the passwords and tokens that a URL or a header carries."""
    lower = text.lower()
    if "@" in text and (":" in text or "/" in text):
        yield from _before_hosts(text)
    if "://" in text and any(service in text for service in _SECRET_PATHS):
        matches = re.finditer(_SECRET_PATH, text)
        yield from (("URL token", *match.span(1)) for match in matches if shapes.is_random(match[1], 24))
    if "signature=" in lower or "code=" in lower or "appid=" in lower:
        yield from (("URL token", *m.span(1)) for m in re.finditer(_SIGNED, text) if shapes.is_random(m[1]))
    if "bearer " in lower or "basic " in lower or "authorization" in lower:
        for match in re.finditer(_HEADER, text):
            value = match["value"].rstrip(".")
            # "Basic" alone is too common a word, so what follows it must decode to a login.
            if _is_login(value) or (shapes.is_random(value) and not match["basic"]):
                yield "bearer token", match.start("value"), match.start("value") + len(value)


def _before_hosts(text: str) -> Iterator[Span]:
    if "://" in text:
        for match in re.finditer(_PASSWORD, text):
            if match["value"] != match["user"] and names.fits(names.PASSWORD, match["value"], sure=True):
                yield "URL password", *match.span("value")
        yield from (("URL token", *m.span(1)) for m in re.finditer(_TOKEN, text) if shapes.is_random(m[1]))
    for pattern in _WITHOUT_SCHEME:
        for match in re.finditer(pattern, text):
            if match["user"] != "mailto" and names.fits(names.PASSWORD, match["value"]):
                yield "URL password", *match.span("value")


def _is_login(encoded: str) -> bool:
    """Tell whether this is base64 of `user:password`, with a password that is no sample."""
    login = re.fullmatch(rb"[\w.@-]*+:([!-~]++)\n?", keys.decode(encoded[: shapes.LONGEST]))
    return login is not None and shapes.is_literal(login[1].decode())
