"""Private keys: in PEM armour, encoded once more as base64, or in the formats of PuTTY and JSON Web Keys."""

import re
from collections.abc import Iterator

from norn_tui.screening.secrets.shapes import Span

_BODY = (
    r"([A-Za-z\d+/]{16}[A-Za-z\d+/=]*+"
    # Further lines, of which the last may be short.
    r"(?:(?:\s|\\[rn]){1,40}+(?:[A-Za-z\d+/=]{16,}+|[A-Za-z\d+/=]++(?=\s*+(?:-|$)|\\)))*+)"
)
# A substring that the format holds, and a pattern whose group is the key material.
_FORMATS = (
    # A header that is only mentioned has no key material after it.
    (
        "PRIVATE KEY",
        r"BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{3,5}(?:[\s\"'+>,]|\\[rn]){0,40}+"
        r"(?:[A-Z][\w-]{3,12}: [^\n]{0,80}+\s{1,20}+){0,3}" + _BODY,
    ),
    ("Private-Lines", r"Private-Lines: \d{1,3}\s{1,4}" + _BODY),
    # Without armour: OpenSSH, then the version field with which RSA, EC and Ed25519 keys begin.
    ("b3BlbnNzaC1rZXktdjE", r"(b3BlbnNzaC1rZXktdjE[A-Za-z\d+/=]{20,}+)"),
    ("IBA", r"\b(MII[A-Za-z\d+/]{3}IBA[AD][A-Za-z\d+/=]{30,}+)"),
    ("CAQ", r"\b(M(?:HcCAQEE|C4CAQAw)[A-Za-z\d+/=]{30,}+)"),
    ('"kty"', r'"[dk]": ?"([\w-]{22,}+)"'),
)
_BASE64 = r"(?<![A-Za-z\d+/])(?:LS0t|eyJ|ewo)[A-Za-z\d+/]{36,}+=*+"


def find(text: str) -> Iterator[Span]:
    """Yield the key material of private keys."""
    for fragment, pattern in _FORMATS:
        if fragment in text:
            yield from (("private key", *match.span(1)) for match in re.finditer(pattern, text))
    # These are how "---" and a JSON object begin in base64.
    if "LS0t" in text or "eyJ" in text or "ewo" in text:
        for match in re.finditer(_BASE64, text):
            if b"PRIVATE KEY" in (inside := decode(match[0])):
                yield "private key", *match.span()
            elif inside.replace(b" ", b"").replace(b"\n", b"").replace(b"\t", b"").startswith(b'{"auths":{"'):
                yield "registry login", *match.span()


def decode(encoded: str) -> bytes:
    """Decode base64 in either alphabet, even if it is cut short. Anything else gives no bytes."""
    import binascii

    plain = encoded.rstrip("=").replace("-", "+").replace("_", "/")
    if len(plain) % 4 == 1:  # One character alone holds no byte.
        plain = plain[:-1]
    try:
        return binascii.a2b_base64(plain + "==")
    except ValueError:
        return b""
