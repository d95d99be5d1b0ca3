"""Values that stand where a secret would and are none: placeholders, samples, defaults and public values."""

import re

from norn_tui.core.language.vocabulary import word_set
from norn_tui.core.screening.secrets.tokens import decode
from norn_tui.core.screening.secrets.values import LONGEST, is_random, split_words

_PLACEHOLDER = (
    r"(?i)x{4}|^x+$|\*{3}|\.{3}|…|•|0{8}|^(.)\1+$|example|placeholder|redacted"
    r"|replace[_-]?(?:me|with|this)|(?<![a-z\d])your[a-z]{3}"
    r"|change[_-]?(?:me|it|this|in)|(?<![a-z\d])(?:your|dummy|fake|sample|insert|todo|paste)[_ -]|[_ -]here$"
    r"|not[_-]?(?:a[_-]?)?(?:real|secret|for[_-]prod)|do[_-]?not[_-]?use"
)
_REFERENCE = (
    r"^[<\[{][\w .,|/'-]++(?:[>\]}]|$|:\w++\})|^[<{]%|^\{\w++!|\$\{|^\$\(|\{\{[ .\w-]{2}|^#\{"  # templates
    r"|^%\w++%(?!\w)|^%\(|^%s$|^@\w++(?:@$|[.(])|^__\w+__$|^\$\w+\$$|^[:*&!][a-z_]++$|^!(?:Ref|Sub|GetAtt)"
    r"|^\$(?:[A-Z_][A-Z\d_]*+|[a-z_]++|[a-z]++(?:[A-Z][a-z]++)++|env:\w++|\d)(?:$|[/:@.-])"  # variables
)
_NOTATION = (
    r"^[-=.<|+]{2,}+[>|+ox]|[-=.]{2}>|->>|[─-╿]"  # the lines and arrows of diagrams
    r"|(?:A-Z|a-z|0-9){2}|/(?:\{[\w-]++\}|\$[A-Z_]{3})|^\w++![rs]$|^\?[!=:]"  # patterns, routes, formats
    r"|^(?i:abcdefghijklmnopqrstuvwxyz)"  # alphabets
)
_PUBLIC = (
    r"pk_(?:live|test|prod)_|pk\.eyJ|pk-lf-|phc_|sb_publishable_|pub[\da-f]{32}"  # keys made for browsers
    r"|6L[\w-]{38}$|0x4AAAA[\w-]{17}$"  # the site keys of reCAPTCHA and Turnstile
    r"|ssh-(?:rsa|ed25519)|AAAA[BCE][23]|age1[a-z\d]{58}"  # public keys of SSH and age
    r"|MI[IG]\w{1,3}(?:ANBgkq|MA0GCS)|MFkwEw|MCowBQ"  # public keys in DER
    r"|0x[\da-fA-F]{40}$|bc1[a-z\d]{30}"  # addresses on a chain
    r"|(?i:sha-?\d+|md5|h1)[:=/-]|(?:[\dA-Fa-f]{2}:){15}"  # checksums and fingerprints
    r"|\$(?:2[aby]|argon2\w+|[156y]|apr1|scrypt)\$|pbkdf2[_:]|SCRAM-SHA"  # hashed passwords
    r"|[\w./-]++@[\da-f]{40}$"  # pinned dependencies
    r"|ENC[\[(]|vault:v\d"  # encrypted values
    r"|(?:cus|acct|price|prod|pi|ch|sub|evt|req|pm|org|user|proj|asst|msg)[_-][A-Za-z\d]{14,}$"  # ids
    r"|AC[\da-f]{32}$|[\w-]++\.apps\.googleusercontent\.com$"  # ids of Twilio accounts and Google clients
    r"|Eby8vdM02xNOcqFl|C2y6yDjf5/R|0xac0974bec39a|QWxhZGRpbjpvcGVu"  # Azurite, Cosmos DB, Hardhat, RFC 7617
)
# In a JSON Web Token: Supabase's key for browsers, the keys of its local stack, and jwt.io's sample.
_PUBLIC_CLAIMS = (b'"role":"anon"', b'"iss":"supabase-demo"', b'"sub":"1234567890","name":"John Doe"')
_DEFAULTS = word_set("""
    postgres postgresql mysql mariadb mongo mongodb redis rabbitmq guest root admin minio minioadmin elastic
    neo4j keycloak grafana airflow oracle sa vagrant docker android localstack x-oauth-basic api_token
    foobared s3cret s3cr3t
""")
# A password made only of these is a sample: WrongPassword456, mysecretpassword.
_SAMPLE_WORDS = (
    r"p[a@]ss(?:w[o0]r?d|phrase)?|pwd?|secret|token|key|api|test(?:ing)?|wrong|(?:in)?valid|(?:in)?correct"
    r"|bad|my|some|new|old|(?:in)?secure|strong|weak|super|very|top|user(?:name)?|admin|root|dev(?:elopment)?"
    r"|local|demo|mock|default|db|app|foo|bar|baz|qwerty|abc(?:def?)?|def|xyz|the|an?|long|random|string"
    r"|value|only|jwt|access|client|hashed|%20|%3A"
)
_SAMPLE = rf"(?i)(?:(?:{_SAMPLE_WORDS}|0?123(?:4(?:56?)?)?|456|7890?|321)[ _@!-]?){{1,8}}[12]?!?"
_LOCAL = r"(?i)localhost|127\.0\.0\.1|\[::1\]|docker\.internal|(?<![./])\blocal(?:ly)?\b|compose\b"
_OWNER = r"(?i)(?:user(?:name)?|db|database|name|-u)\W{1,4}([a-z_-]++)"
_DEPLOYED = r"(?i)\b(?:prod|production|staging)(?![a-z])"
# Shapes that are public when the text around is on this topic: GPG key ids, Solana addresses, badges.
_PUBLIC_IN_CONTEXT = (
    (r"(?:0x)?(?:[\dA-F]{16}|[\dA-F]{40})", r"(?i)gpg|pgp|\bsign|fingerprint|keyserver|\bapt"),
    (r"[1-9A-HJ-NP-Za-km-z]{43,44}", r"(?i)\b(?:solana|spl|devnet|mainnet|wallet)\b"),
    (r"\w{8,20}", r"badge\.svg\?token="),
)


def is_harmless(text: str, start: int, end: int, heading: str) -> bool:
    """Tell whether what was found in this part of the text needs no protection."""
    value = text[start : min(end, start + LONGEST)]
    if re.search(_PLACEHOLDER, value) or text.startswith(("...", "…", "***"), end):
        return True
    if re.search(_NOTATION, value) or re.search(_REFERENCE, value) or re.match(_PUBLIC, value):
        return True
    if value.startswith("eyJ") and "." in value:
        return any(claim in decode(value.split(".")[1]) for claim in _PUBLIC_CLAIMS)
    if re.fullmatch(rb"(?:[!-~]{1,20}+\s){3,}+[!-~]*+\s*+", decode(value)):
        return True  # A sentence in base64.
    before, after = f"{heading} {text[max(0, start - 120) : start]}", text[end : end + 80]
    for shape, topic in _PUBLIC_IN_CONTEXT:
        if re.fullmatch(shape, value) and re.search(topic, before + after):
            return True
    return _is_sample(value, before, after)


def _is_sample(value: str, before: str, after: str) -> bool:
    lower = value.lower()
    # A weak password is still a password once the note says that a real system uses it.
    deployed = re.search(_DEPLOYED, before.rpartition("\n")[2])
    if lower.rstrip("1234!") in _DEFAULTS or (len(value) < 50 and re.fullmatch(_SAMPLE, value)):
        return not (deployed and re.search(r"\d", value))
    if deployed or is_random(value):
        return False
    # It may be the name of its user or database, as `shoppass` is with `shop`.
    stem = re.sub(r"^(?:the|my)|[_-]?(?:pass(?:word)?|pwd?|secret)$", "", value)
    if any(stem in (owner, owner.removesuffix("user")) for owner in re.findall(_OWNER, before + after)):
        return True
    if value.islower() and not {"dev", "local", "test", "insecure", "my"}.isdisjoint(split_words(value)):
        return re.fullmatch(r"[a-z_-]+\d{0,3}", value) is not None
    return bool(re.fullmatch(r"[a-z_-]{1,14}(?:1234?)?", value) and re.search(_LOCAL, before + after))
