"""A name and its value: variables, options, config files, connection strings, query parameters, cookies."""

import re
from collections.abc import Iterator

from norn_tui.screening.secrets import names, shapes
from norn_tui.screening.secrets.reading import values_after
from norn_tui.screening.secrets.shapes import Span

_NAME = r"(?<![\w.-])(?P<name>[\w.-]{2,100}+)"
_TYPE = r"(?:: ?&?(?:str|[Ss]tring|SecretStr))?"

# To add a syntax: substrings of which it holds one, and a pattern from the name up to the value.
_SYNTAXES = (
    # NAME=value, name: value, "name" => value, env["NAME"] = value, **Name:** value, and YAML's blocks
    (
        ("=", ":"),
        rf"{_NAME}[\\\"'`*\]]{{0,3}}+{_TYPE}"
        r"(?P<sign>[ \t]{0,30}+(?::=|=>|\?=|=(?!=)|:(?!:))(?:\*\*)?(?: [|>]-?\n)?[ \t]{0,30}+)",
    ),
    # A shell's ${NAME:-fallback}
    ((":-",), r"\$\{(?P<name>\w{2,100}+)(?P<sign>:-)"),
    # --name value
    ((" -", "--"), r"(?<![^\s`])(?P<name>--?[A-Za-z][\w.-]{1,60}+)(?P<sign> (?:\\\n)? {0,20}+)(?!-)"),
    # ENV NAME value, `aws configure set name value`, and the directives of redis.conf and .netrc
    (
        ("ENV ", "set", "pass", "auth"),
        r"(?:\b(?:ENV|setx?|setenv|login \S{1,60}+)\s{1,9}(?:-\w{1,9} )?|\b(?=requirepass|masterauth))"
        r"(?P<name>[\w./:-]{2,100}+)[\"']?(?P<sign> )",
    ),
    # camelCaseName "value", as in Gradle
    (("Password ",), r"\b(?P<name>[a-z]{2,20}+Password)(?P<sign> )(?=[\"'])"),
    # <name>value</name>
    (("</",), r"<(?P<name>[\w.:-]{2,60}+)(?: [^<>]{0,80}+)?(?P<sign>>)\s{0,30}+"),
    (("</key>",), r"<key>(?P<name>[\w .-]{2,60}+)</key>\s{0,40}+<string(?P<sign>>)"),
    # <add key="name" value="value"/>, and the same pair in Kubernetes, ECS and Terraform
    (
        ("value", "Value"),
        r"(?i)(?:name|key)[\"']? {0,9}[:=] ?[\"']?(?P<name>[\w.:/-]{2,100}+)[\"']?,?\s{0,40}+"
        r"[\"']?(?:parameter)?value[\"']?(?P<sign> {0,9}[:=] ?)",
    ),
    (('">',), r"(?:name|key)=\"(?P<name>[\w.-]{2,100}+)\"(?P<sign>>)"),
    # variable "name" { default = "value" }
    (('variable "',), r"variable \"(?P<name>\w{2,60}+)\" \{[^{}]{0,200}?default *+(?P<sign>= )"),
    # define("NAME", "value"), getenv("NAME", "fallback"), setName("value"), env.NAME || "fallback"
    (("(",), r"\( ?[\"']#?(?P<name>[\w.-]{2,100}+)[\"'](?P<sign>, ?)(?=[\"'])"),
    # A browser test's find("name").fill("value")
    (
        (").",),
        r"[\"']#?(?P<name>[\w.-]{2,100}+)[\"']\)\.(?:fill|type|send_?[kK]eys)(?P<sign>\()(?=[\"'])",
    ),
    (
        ('("', "('"),
        r"(?<=[. ])(?P<name>(?:set|with)[A-Z_]\w{2,40}+|password)(?P<sign>\()(?=[\"'][^\s,]{1,200}\))",
    ),
    (("||", "??"), rf"{_NAME}(?P<sign> (?:\|\||\?\?) )(?=[\"'])"),
)
# Elsewhere these are ordinary words: "first pass: 2x faster".
_AMBIGUOUS = ("pass", "mnemonic")


def find(text: str) -> Iterator[Span]:
    """Yield the values of names that announce a secret."""
    if not names.may_name_a_secret(text):
        return
    for fragments, pattern in _SYNTAXES:
        if any(fragment in text for fragment in fragments):
            named = (match for match in re.finditer(pattern, text) if _role(match))
            for setting, start, end, quoted in values_after(named):
                if (role := _role(setting)) and _is_secret(setting, role, start, end, quoted):
                    yield names.kind_of(role), start, end


def _role(setting: re.Match[str]) -> str | None:
    name = setting["name"]
    if not (names.may_name_a_secret(name) and (role := names.role_of(name))):
        return None
    # The words before a plain label belong to it: "public key: ...".
    before = _line_before(setting)
    is_label = name.isalpha() and before.endswith(" ")
    return None if is_label and not names.role_of(" ".join([*before.split()[-2:], name])) else role


def _line_before(setting: re.Match[str]) -> str:
    start = setting.start("name")
    return setting.string[max(0, start - 40) : start].rpartition("\n")[2]


def _is_secret(setting: re.Match[str], role: str, start: int, end: int, quoted: bool) -> bool:
    text, name, before = setting.string, setting["name"], _line_before(setting)
    value = text[start:end]
    if "arn:" in text[max(0, start - 100) : start].rpartition(" ")[2]:
        return False
    if names.is_resource(name, value) or names.is_id(name, value):
        return False
    if name.lower().endswith("pin") and not value.isdigit():
        return False
    if name.lower() in _AMBIGUOUS and not _is_login(before, value):
        return False
    sure = (quoted and text[start - 1] != "`") or _is_bare_literal(setting, before, text[end : end + 3])
    return names.fits(role, value, sure=sure)


def _is_login(before: str, value: str) -> bool:
    return " " not in before.strip(" -") or "user" in before.lower() or shapes.is_random(value)


def _is_bare_literal(setting: re.Match[str], before: str, after: str) -> bool:
    """Tell whether a value without quotes is data, as in a shell or YAML, rather than code or prose."""
    name, sign = setting["name"], setting["sign"]
    if sign in ("=", ">"):
        return name.isupper() or not (after.startswith((",", ")")) or before.endswith(("(", ", ")))
    if sign == " " and "login " in setting[0]:
        return "machine " in setting.string[max(0, setting.start() - 100) : setting.start()]
    if name.startswith("-"):
        # Among other options it is a command, unlike "the --password option".
        return after.startswith(" -") or re.search(r" -\S+ (?!and |or |with )[^\s,]+ $", before) is not None
    ends_line = not after or after.startswith(("\n", "\r", " #"))
    is_config = name.isupper() or (not before.strip(" \t-") and not name.istitle())
    follows_user = "user" in setting.string[max(0, setting.start() - 60) : setting.start()].lower()
    return ends_line and (is_config or (follows_user and not before.strip(" \t-*")))
