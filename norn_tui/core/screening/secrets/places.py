"""Places where the syntax says that a value is a secret, so that even a plain word may be one."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from norn_tui.core.screening.secrets import names, values
from norn_tui.core.screening.secrets.names import KEY, LOGIN, PASSWORD
from norn_tui.core.screening.secrets.values import Span

# Each syntax of a setting, from the name up to the value, under a substring that it holds.
_NAME = r"(?<![\w.-])(?P<name>[\w.-]{2,100}+)[\\\"'`*\]]{0,3}+(?:: ?&?(?:str|[Ss]tring|SecretStr))?"
_SETTINGS = {
    "=": _NAME + r"(?P<sign>[ \t]{0,30}+(?::=|=>|\?=|=(?!=))[ \t]{0,30}+)",
    ":": _NAME + r"(?P<sign>[ \t]{0,30}+:(?![:=])(?:\*\*|-| [|>]-?\n)?[ \t]{0,30}+)",
    "--": r"(?<![^\s`])(?P<name>--[A-Za-z][\w.-]{1,60}+)(?P<sign> (?:\\\n)? {0,20}+)(?!-)",
    "</": r"<(?P<name>[\w.:-]{2,60}+)(?: [^<>]{0,80}+)?(?P<sign>>)\s{0,30}+",
    "(": r"\( ?[\"']#?(?P<name>[\w.-]{2,100}+)[\"'](?P<sign>, ?|\)\.(?:fill|type)\()(?=[\"'])",
    "value": r"(?i)(?:name|key)[\"']? {0,9}[:=] ?[\"']?(?P<name>[\w.:/-]{2,100}+)[\"']?,?\s{0,40}+"
    r"[\"']?(?:parameter)?value[\"']?(?P<sign> {0,9}[:=] ?)",
}

_USER = r"[\"']?[^\s:\"']{0,100}+"
_WORD = r"[^\s-]\S{0,100}+ "
_OPTIONS = r"(?:-\S{1,20}+ ){0,4}"
_SAME_COMMAND = r"(?:[^\n|;]|(?<=\\)\n){0,200}?"
# Programs, and what stands in their commands just before the secret.
_COMMANDS = (
    (PASSWORD, "mysql, mariadb, 7z, rar", r" -p(?=\S)| -p (?=\S{0,100}?[A-Z!@#])"),
    (PASSWORD, "sshpass, mongo, cqlsh, keychain, docker login, podman login, az login, oc login", r" -p ?"),
    (PASSWORD, "redis-cli, valkey-cli", r" -a ?| (?i:auth)(?: default)? "),
    (PASSWORD, "sqlcmd, bcp, isql, mosquitto_, ipmitool, zip, unzip, security import", r" -P ?"),
    (PASSWORD, "snmp", r" -[AXc] "),
    (PASSWORD, "ldap, -password", r" -w ?"),
    (PASSWORD, "ssh-keygen", r" -[NP] "),
    (PASSWORD, "curl, http", rf" (?:-[a-zA-Z]{{0,4}}[uUa] ?|--(?:proxy-)?user[ =]){_USER}:"),
    (PASSWORD, "smbclient, lftp", r" -[uU] ?[^\s%,]{1,60}+[%,]"),
    (PASSWORD, "xfreerdp, signtool", r" /p[: ]"),
    (PASSWORD, "openssl", r" pass:| -k "),
    (PASSWORD, "htpasswd", rf" -\w{{0,4}}b\w{{0,4}} {_OPTIONS}(?:\w{{0,60}}+[./]\S{{0,100}}+ )?{_WORD}"),
    (PASSWORD, "rabbitmqctl", rf" (?:add_user|change_password) {_WORD}"),
    (PASSWORD, "mc alias", rf" set {_WORD}{_WORD}{_WORD}"),
    (PASSWORD, "net use", rf"(?<=use)r {_WORD}| /user:{_WORD}"),
    (PASSWORD, "convertto-securestring", r" (?:-String )?(?=[\"'])"),
    (PASSWORD, "identified, create user, alter user, create role", r" (?i:by|password) (?=[\"'])"),
    (PASSWORD, "machine ", r"\slogin \S{1,60}+\s{1,9}password (?=(?P<sure>))"),
    (PASSWORD, "secret, put-parameter", r" (?:--body|--value|--secret-string)[ =]"),
    (KEY, "vault login, operator unseal, cargo login, wandb login", rf" {_OPTIONS}"),
    (KEY, "curl", r" (?:-u|--user) [\"']?(?=[\w-]{16,200}+:[\"']?(?:\s|$))"),
    (KEY, "nuget, codecov, influx", r" -[kt] "),
    (KEY, "create secret, kv put, sonar.login", r"="),
    (KEY, "role_id, role-id", r"(?i:secret[_-]id)[\"']? ?[=:] ?"),
)
_BY_PROGRAM = [(role, name, rest) for role, programs, rest in _COMMANDS for name in programs.split(", ")]
_ACCOUNT = r"[`\"']?[\w.@+\\-]{2,60}+[`\"']?"
_LOG_IN = r"log(?:s|ged)? ?(?:in|on)(?:to)?|sign(?:s|ed)? ?in"
# What stands just before a secret that nothing names. These are tried if a text has a value that is no word.
_UNNAMED = (
    (PASSWORD, r" (?:-u|-U|--user(?:name)?)[ =]\S{1,100}+ (?:-[a-oq-z] \S{1,100}+ ){0,2}-[pP] "),
    (
        PASSWORD,  # echo ... | docker login --password-stdin
        r"\b(?:echo|printf) (?:-n |[\"']%s[\"'] )?(?=[^\n|]{6,200}+\|[^\n|]{0,120}?"
        r"(?:-stdin|--with-token|passwd|sudo -S|secrets? ))(?:[\"']?\w{1,32}+:)?",
    ),
    (
        PASSWORD,  # smtp.login("user", "...")
        r"(?i)(?:auth|login|credentials?|connect(?:ion)?|authenticate|pdo|mysqli)(?: ?= ?)?\("
        r"(?:[^\s,()]{1,200}+, ?)?[\"'][^\s\"']{1,100}+[\"'], ?(?=[\"'])",
    ),
    (
        LOGIN,  # Log in as ann / ...
        rf"(?i)\b(?:{_LOG_IN}|cred(?:ential)?s?|account|\w{{0,5}}user(?:name)?|basic auth)\b"
        rf"(?:[^\n]{{0,60}}?(?:[:,=-]| (?:is|are|as|to|with|use|using)))? \(?{_ACCOUNT}(?: / |[/:](?!/))"
        r"|(?<![\w/.+-])[`\"']?(?:admin\w{0,9}|root|[\w.+-]{1,40}+@[\w-]{1,60}+\.[\w.]{2,30}+)[`\"']?"
        r"(?: / | and (?=\S{10})|:(?![*x]:)|/(?!(?-i:[a-z\d]{1,11}+\b)))"
        rf"|\b(?!login (?!to|as|with))(?:{_LOG_IN}|sudo|unlock|authenticate|protect|(?:en|de)crypt)\w{{0,2}}"
        r"\b[^\n]{0,60}? (?:with|using) (?:\S{1,60}+ and )?",
    ),
    (KEY, r"(?i)(?:hmac|client|credentials?|jwt\.\w{4,6})\([^\n(),]{1,80}+, ?(?=b?[\"'])"),
    (KEY, r"(?i)[?&](?:signature|code|appid(?!=\w{8}-))="),
    (KEY, r"://[\w./-]{0,80}?(?:hook|hc-ping|infura|alchemy|quiknode)s?[./](?:[\w.-]{1,23}+/){0,4}"),
)
_PGPASS = r"[\w.*-]{1,100}+:(?:\d{4,5}|\*):[\w*-]{1,60}+:[A-Za-z_*][\w.@-]{0,60}+:"
# Secrets in addresses: a substring, whether no prose can stand there, and a pattern whose last group it is.
_ADDRESSES = (
    # People paste passwords with "/" and "@" unescaped, so the host begins after the last "@".
    ("://", True, r"://([^\s:/]{0,100}+):(?!\d{1,5}[/?,\"]|\1@)((?:(?!://)[^\s\"`]){1,200})@(?=[\w\[$<{(/])"),
    ("@", False, r"(?<![\w.:/-])(?!mailto)[\w.-]{1,40}+:([^\s:/\"'`]{4,100})@(?!sha\d)[\w-]{1,60}+[.:(]\w"),
    ("@", True, r"(?:thin:|\b(?:sqlplus|expdp|impdp) (?:-\w )?)(\w{1,40}+)/(?!\1@)\"?([^\s\"]{1,100})\"?@"),
    (":", True, rf"(?<![^\s\"'`]){_PGPASS}([^\s\"'`]{{1,200}})"),
)
_PORTS = r"(?:[\d.]++:){0,2}\d{2,5}(?:/\w++)?"


def find(text: str, *, has_candidates: bool) -> Iterator[Span]:
    """Yield the secrets in addresses, settings and commands."""
    lower = text.lower()
    for fragment, sure, pattern in _ADDRESSES:
        for match in re.finditer(pattern, text) if fragment in text else ():
            start, end = match.span(match.re.groups)
            if names.fits(PASSWORD, text[start:end], sure=sure):
                yield "URL password", start, end
    for fragment, pattern in _SETTINGS.items():
        if fragment in lower:
            yield from _in_settings(text, pattern)
    for role, program, rest in _BY_PROGRAM:
        if program in lower:
            yield from _after(rf"(?<![a-z])(?i:{program}){_SAME_COMMAND}(?:{rest})", role, text)
    if has_candidates:
        for role, pattern in _UNNAMED:
            yield from _after(pattern, role, text)


def _after(pattern: str, role: str, text: str) -> Iterator[Span]:
    for match, start, end, quoted in _values_after(re.finditer(pattern, text)):
        # After a space, a plain word is likely to be prose: "sshpass -p exposes it".
        sure = quoted or text[start - 1] != " " or text.startswith((" -", " ssh "), end) or match.lastgroup
        # To many programs, -p is a port.
        if names.fits(role, text[start:end], sure=bool(sure)) and not re.fullmatch(_PORTS, text[start:end]):
            yield names.kind_of(role), start, end


def _in_settings(text: str, pattern: str) -> Iterator[Span]:
    named = (match for match in re.finditer(pattern, text) if names.role_of(match["name"]))
    for setting, start, end, quoted in _values_after(named):
        name, value = setting["name"], text[start:end]
        before = text[max(0, setting.start("name") - 100) : setting.start("name")].rpartition("\n")[2]
        # The words before a plain label belong to it: "public key: ...".
        is_label = name.isalpha() and before.endswith(" ")
        role = names.role_of(" ".join([*before.split()[-2:], name]) if is_label else name)
        if not role or "arn:" in before.rpartition(" ")[2] or names.only_identifies(name, value):
            continue
        if name.lower().endswith("pin") and not value.isdigit():  # One also pins a version.
            continue
        is_in_prose = " " in before.strip(" -") and "user" not in before.lower()
        if is_in_prose and name.lower() in ("pass", "mnemonic"):  # "On the second pass: ..."
            continue
        sure = (quoted and text[start - 1] != "`") or _is_bare_literal(setting, before, text[end : end + 3])
        if names.fits(role, value, sure=sure):
            yield names.kind_of(role), start, end


def _is_bare_literal(setting: re.Match[str], before: str, after: str) -> bool:
    """Tell whether a value without quotes is data, as in a shell or YAML, rather than code or prose."""
    name, sign = setting["name"], setting["sign"]
    if sign in ("=", ">"):
        return name.isupper() or not (after.startswith((",", ")")) or before.endswith(("(", ", ")))
    if name.startswith("-"):
        # Among other options it is a command, unlike "the --password option".
        return after.startswith(" -") or re.search(r" -\S+ (?!and |or |with )[^\s,]+ $", before) is not None
    ends_line = not after or after.startswith(("\n", "\r", " #"))
    is_config = name.isupper() or (not before.strip(" \t-") and not name.istitle())
    follows_user = "user" in setting.string[max(0, setting.start() - 60) : setting.start()].lower()
    return ends_line and (is_config or (follows_user and not before.strip(" \t-*")))


def _values_after(matches: Iterable[re.Match[str]]) -> Iterator[tuple[re.Match[str], int, int, bool]]:
    """Yield each match with the value after it.

    Values nest, as in `--set=password=...`. Three levels are read, so `pw=pw=pw=...` stays cheap.
    """
    ends = deque([0, 0, 0], maxlen=3)
    for match in matches:
        if match.end() >= min(ends):
            start, end, quoted = values.read(match.string, match.end())
            ends.append(end)
            yield match, start, end, quoted
