"""Options that mean a secret to one program. Those that say so, like --token, are `settings`."""

import re
from collections.abc import Iterator

from norn_tui.screening.secrets import names
from norn_tui.screening.secrets.reading import values_after
from norn_tui.screening.secrets.shapes import Span

_USER = r"[\"']?[^\s:\"']{0,100}+"
_WORD = r"[^\s-]\S{0,100}+ "
_OPTIONS = r"(?:-\S{1,20}+ ){0,4}"

# To add a program: its names, a substring of the option in lower case, and a pattern up to the value.
_PASSWORD_AFTER = (
    ("mysql, mariadb, 7z, rar", " -p", r" -p(?=\S)"),
    ("sshpass, mongo, cqlsh, unlock-keychain, create-keychain", " -p", r" -p ?"),
    ("docker login, podman login, registry login, az login, oc login, cf login, oras login", " -p", r" -p ?"),
    ("mysql", " -p ", r" -p (?=\S{0,100}?[A-Z!@#])"),  # by mistake: mysql takes this for the database
    ("redis-cli, valkey-cli, keydb-cli", " -a", r" -a ?"),
    ("redis-cli, valkey-cli, keydb-cli", "auth ", r" (?i:auth)(?: default)? "),
    ("elasticache", " --passwords ", r" --passwords "),
    ("sqlcmd, bcp, isql, mosquitto_, ipmitool, zip, unzip, security import", " -p", r" -P ?"),
    ("snmp", " -", r" -[AX] "),
    ("ldap", " -w", r" -w ?"),
    ("ssh-keygen", " -", r" -[NP] "),
    ("curl", " -", rf" (?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =]){_USER}:"),
    ("http", " -a ", rf" -a {_USER}:"),
    ("smbclient, rpcclient", " -u", r" -U ?[^\s%]{1,60}+%"),
    ("xfreerdp", " /p:", r" /p:"),
    ("signtool", " /p ", r" /p "),
    ("lftp", " -u", r" -u [^\s,]{1,60}+,"),
    ("openssl", " -", r" pass:| -k "),
    ("htpasswd", " -", rf" -\w{{0,4}}b\w{{0,4}} {_OPTIONS}(?:\w{{0,60}}+[./]\S{{0,100}}+ )?{_WORD}"),
    ("rabbitmqctl", " ", rf" (?:add_user|change_password) {_WORD}"),
    ("mysqladmin", " password ", r" password "),
    ("mc", " alias set ", rf" alias set {_WORD}{_WORD}{_WORD}"),
    ("bundle", " config ", rf" config (?:set )?{_OPTIONS}{_WORD}{_USER}:"),
    ("composer", " http-basic.", rf" http-basic\.{_WORD}{_WORD}"),
    ("add-generic-password, add-internet-password", " -w", r" -w "),
    ("net use", " ", rf"(?<=use)r {_WORD}| /user:{_WORD}"),
    ("convertto-securestring", " ", r" (?:-String )?(?=[\"'])"),
    ("identified", " by ", r" (?:by|BY) (?=[\"'])|(?<=IDENTIFIED) BY "),  # SQL
)
_TOKEN_AFTER = (
    ("vault login, operator unseal, cargo login, snyk auth, wandb login", " ", rf" {_OPTIONS}"),
    ("curl", " -", r" (?:-u|--user) [\"']?(?=[\w-]{16,200}+:[\"']?(?:\s|$))"),
    ("redis", "auth ", r"\bAUTH "),
    ("nuget, codecov", " -", r" -[kt] "),
    ("create secret", "--from-literal", r" --from-literal[= ][\w.-]{1,60}+="),
    ("kv put, kv patch", "=", r" [\w.-]{1,60}+="),
    ("role_id, role-id", "secret", r"(?i:secret[_-]id)[\"']? ?[=:] ?"),  # Vault's AppRole
    ("sonar.login", "=", r"="),
)
_PORTS = r"(?:[\d.]++:){0,2}\d{2,5}(?:/\w++)?"
_SAME_COMMAND = r"(?:[^\n|;]|(?<=\\)\n){0,200}?"

# Whatever the program, -p next to a user's name is the password.
_AFTER_USER = r" (?:-u|-U|--user(?:name)?)[ =]\S{1,100}+ (?:-[a-oq-z] \S{1,100}+ ){0,2}-[pP] "
# `gh secret set NAME --body`, `az keyvault secret set --value`, `aws ssm put-parameter --value`
_STORED = (
    r"(?:secrets? (?:set|create)|-secret(?:-value)?|put-parameter) "
    rf"{_SAME_COMMAND}(?<= )(?:--body|-b|--value|--secret-string)[ =]"
)
# `echo ... | docker login --password-stdin`
_PIPED = (
    r"\b(?:echo|printf) (?:-n |[\"']%s[\"'] )?(?=[^\n|]{6,200}+\|[^\n|]{0,120}?"
    r"(?:-stdin|--with-token|passwd|sudo -S|secrets? (?:create|set|put|versions)))(?:[\"']?\w{1,32}+:)?"
)
_HERE_STRING = r"(?:-stdin|--with-token)[^\n<]{0,80}+<<< ?"


def find(text: str) -> Iterator[Span]:
    """Yield the secrets that commands are given."""
    lower = text.lower()
    for role, table in ((names.PASSWORD, _PASSWORD_AFTER), (names.KEY, _TOKEN_AFTER)):
        for programs, fragment, before_value in table:
            for program in programs.split(", ") if fragment in lower else ():
                if program in lower:
                    yield from _values(
                        rf"(?<![a-z])(?i:{program}){_SAME_COMMAND}(?:{before_value})", role, text
                    )
    if " -p " in lower:
        yield from _values(_AFTER_USER, names.PASSWORD, text)
    if " -" in text and ("secret" in lower or "put-parameter" in lower):
        yield from _values(_STORED, names.SECRET, text)
    if "|" in text and ("echo " in text or "printf " in text):
        yield from _values(_PIPED, names.PASSWORD, text)
    if "<<<" in text:
        yield from _values(_HERE_STRING, names.PASSWORD, text)


def _values(before_value: str, role: str, text: str) -> Iterator[Span]:
    for _, start, end, quoted in values_after(re.finditer(before_value, text)):
        # After a space, a plain word is likely to be prose: "sshpass -p exposes it".
        sure = quoted or text[start - 1] != " " or text.startswith((" -", " ssh "), end)
        # To many programs, -p is a port.
        if names.fits(role, text[start:end], sure=sure) and not re.fullmatch(_PORTS, text[start:end]):
            yield names.kind_of(role), start, end
