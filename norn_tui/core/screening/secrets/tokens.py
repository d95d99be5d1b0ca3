"""Secrets that show by themselves what they are: vendors' tokens, private keys and authorization headers."""

import binascii
import re
from collections.abc import Iterator

from norn_tui.core.screening.secrets import values
from norn_tui.core.screening.secrets.values import UUID, Span

# To add a vendor whose tokens are a prefix and then generated characters, add a line here.
_PREFIXES = {
    "1Password token": "ops_eyJ",
    "age key": "AGE-SECRET-KEY-1",
    "Anthropic key": "sk-ant-",
    "Artifactory token": "AKCp cmVmdGtu",
    "Atlassian token": "ATATT3 ATCTT3 ATBB",
    "AWS Bedrock key": "ABSKQmVk bedrock-api-key-",
    "Brevo key": "xkeysib- xsmtpsib-",
    "Buildkite token": "bkua_ bkct_",
    "CircleCI token": "CCIPAT_ CCIPRJ_",
    "Databricks token": "dapi",
    "DigitalOcean token": "dop_v1_ doo_v1_ dor_v1_",
    "Docker Hub token": "dckr_pat_ dckr_oat_",
    "Doppler token": "dp.pt. dp.st. dp.sa. dp.ct.",
    "Dynatrace token": "dt0c01.",
    "Figma token": "figd_",
    "Fly.io token": "fo1_ fm1a_ fm1r_ fm2_",
    "GitHub token": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "GitLab token": "glpat- gldt- glrt- glptt- glcbt- gloas- glft- glagent- glsoat- GR1348941",
    "Google credential": "AIza GOCSPX- ya29. 1//0",
    "Grafana token": "glsa_ glc_ eyJrIjoi",
    "Groq key": "gsk_",
    "Heroku key": "HRKU-",
    "HubSpot token": "pat-na1- pat-eu1-",
    "Hugging Face token": "hf_ api_org_",
    "LangSmith key": "lsv2_",
    "Linear key": "lin_api_ lin_oauth_",
    "Mapbox token": "sk.eyJ",
    "Netlify token": "nfp_",
    "New Relic key": "NRAK- NRII-",
    "Notion token": "ntn_",
    "npm token": "npm_",
    "OpenAI key": "sk-proj- sk-svcacct- sk-admin-",
    "OpenRouter key": "sk-or-v1-",
    "OpenShift token": "sha256~",
    "Perplexity key": "pplx-",
    "Pinecone key": "pcsk_",
    "PlanetScale credential": "pscale_tkn_ pscale_pw_ pscale_oauth_",
    "PostHog key": "phx_",
    "Postman key": "PMAK-",
    "Pulumi token": "pul-",
    "PyPI token": "pypi-Ag",
    "Replicate token": "r8_",
    "RubyGems key": "rubygems_",
    "SendGrid key": "SG.",
    "Sentry token": "sntrys_ sntryu_",
    "Shopify token": "shpat_ shpca_ shppa_ shpss_",
    "Slack token": "xoxa- xoxb- xoxc- xoxd- xoxe- xoxp- xoxr- xoxs- xapp-",
    "SonarQube token": "sqp_ squ_ sqa_",
    "Sourcegraph token": "sgp_",
    "Square token": "sq0atp- sq0csp- EAAA",
    "Stripe key": "sk_live_ sk_test_ rk_live_ rk_test_ whsec_",
    "Supabase key": "sbp_ sb_secret_",
    "Tailscale key": "tskey-",
    "Vault token": "hvs. hvb. hvr.",
    "xAI key": "xai-",
    "API key": "nvapi- tvly- napi_ vcp_ rnd_ pnu_ rdme_ CLOJARS_ CFPAT- FLWSECK EZAK LTAI AVNS_ p8e-",
}
# Other shapes: the kind, a substring that each such token holds, and the pattern.
_SHAPES = (
    ("AWS access key", "IA", r"A[KSB]IA[A-Z\d]{16}\b"),
    ("AWS access key", "ACCA", r"ACCA[A-Z\d]{16}\b"),
    ("OpenAI key", "sk-", r"sk-[A-Za-z\d]{32,}+"),
    ("1Password key", "A3-", r"A3-[A-Z\d]{6}(?:-[A-Z\d]{5,11}){4,5}"),
    ("Airtable token", "pat", r"pat[A-Za-z\d]{14}\.[\da-f]{64}"),
    ("Azure secret", "Q~", r"[\w~.]{3}\dQ~[\w~.-]{30,}+"),
    ("Azure key", "JQQJ99", r"[A-Za-z\d]{52}JQQJ99[A-Za-z\d]{18,}+"),
    ("Discord token", ".", r"[MNO][TDjz][A-Za-z\d]{21,26}\.[\w-]{6}\.[\w-]{27,}+"),
    ("Dropbox token", "sl.", r"sl\.(?:u\.)?[\w-]{100,}+"),
    ("Facebook token", "EAA", r"EAA[A-Za-z\d]{60,}+"),
    ("Firebase key", ":APA91b", r"[\w-]{11}:APA91b[\w-]{40,}+"),
    ("Mailchimp key", "-us", r"[\da-f]{32}-us\d\d?\b"),
    ("Mailgun key", "key-", r"(?<![_-])key-[\da-z]{32}\b"),
    ("Resend key", "re_", r"re_[A-Za-z\d]{8}_[A-Za-z\d]{16,}+"),
    ("Telegram bot token", ":AA", r"(?:bot)?\d{8,10}:AA[\w-]{30,}+"),
    ("Terraform token", ".atlasv1.", r"[A-Za-z\d]{14}\.atlasv1\.[\w=-]{40,}+"),
    ("Twilio key", "SK", r"SK[\da-f]{32}\b"),
    ("Vault token", "s.", r"(?<![.-])s\.[A-Za-z\d]{24}\b"),
    ("JSON Web Token", ".eyJ", r"(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{6,}+\.[\w-]{16,}+"),
    ("Slack webhook", "hooks.slack", r"hooks\.slack\.com/[a-z]{1,12}/[A-Z\d/]{9,60}/\w{20,}+"),
    ("Discord webhook", "/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d{15,22}/[\w-]{30,}+"),
    ("Teams webhook", "IncomingWebhook", rf"IncomingWebhook/[\da-f]{{32}}/{UUID}"),
    # Vendors that are not listed mostly follow the same fashion: acme_live_..., acme_sk_...
    ("API key", "_", r"(?<![_-])(?:[a-z]{2,12}_(?:live|sk|pat|secret|api|key|token)|sk|secret)_[^\W_]{24,}+"),
)
_EACH_PREFIX = [(kind, prefix) for kind, prefixes in _PREFIXES.items() for prefix in prefixes.split()]
_START = r"(?a)(?<![A-Za-z\d])"
_TAIL = r"(?=[\w.+/=-]{16})([\w-]++(?:[.+/][\w+-]++)*+=*+)"
_BODY = (
    r"([A-Za-z\d+/]{16}[A-Za-z\d+/=]*+"
    # Further lines, of which the last may be short.
    r"(?:(?:\s|\\[rn]){1,40}+(?:[A-Za-z\d+/=]{16,}+|[A-Za-z\d+/=]++(?=\s*+(?:-|$)|\\)))*+)"
)
# A substring that the format holds, and a pattern whose group is the key material.
_KEYS = (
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
# These are how "---" and a JSON object begin in base64.
_ENCODED = r"(?<![A-Za-z\d+/])(?:LS0t|eyJ|ewo)[A-Za-z\d+/]{36,}+=*+"
_INSIDE = {"private key": b"PRIVATE KEY", "registry login": b'"auths":'}
_HEADER = (
    r"(?i)\b(?:bearer|(?P<basic>basic)|authorization[\"'\]]{0,2} ?[:=,] ?[\"']?[\w-]{3,16}+)"
    r" ++(?P<value>[\w.~+/=:|%-]{7,200}[\w=])"
)
# Sentry's DSN has this shape and ends in a number. It is public.
_IN_URL = r"(?<!ssh)://([\w.~%=+-]{16,200}+)(?::(?:x-oauth-basic|[xX])?)?@(?![\w.:-]{1,100}+/\d++(?![\w.]\w))"
_KUBERNETES_DATA = r"\n(?:stringData|data):((?:\n +[^\n]*+)++)"


def find(text: str) -> Iterator[Span]:
    """Yield the secrets that need no name."""
    for fragment, pattern in _KEYS:
        if fragment in text:
            yield from (("private key", *match.span(1)) for match in re.finditer(pattern, text))
    for match in re.finditer(_ENCODED, text):
        inside = decode(match[0])
        yield from ((kind, *match.span()) for kind, mark in _INSIDE.items() if mark in inside)
    yield from _of_vendors(text)
    for match in re.finditer(_HEADER, text):
        # "Basic" alone is too common a word, so what follows it must decode to a login.
        login = re.fullmatch(rb"[\w.@-]*+:([!-~]++)\n?", decode(match["value"]))
        if (login and values.is_literal(login[1].decode())) or (
            values.is_random(match["value"]) and not match["basic"]
        ):
            yield "bearer token", *match.span("value")
    yield from (("URL token", *m.span(1)) for m in re.finditer(_IN_URL, text) if values.is_random(m[1]))
    for block in re.finditer(_KUBERNETES_DATA, text) if "kind: Secret" in text else ():
        for entry in re.compile(r": \"?([A-Za-z\d+/=]{12,}+)").finditer(text, *block.span(1)):
            yield "secret value", *entry.span(1)


def decode(encoded: str) -> bytes:
    """Decode base64 in either alphabet, even if it is cut short. Anything else gives no bytes."""
    plain = encoded.rstrip("=").replace("-", "+").replace("_", "/")
    if len(plain) % 4 == 1:  # One character alone holds no byte.
        plain = plain[:-1]
    try:
        return binascii.a2b_base64(plain + "==")
    except ValueError:
        return b""


def _of_vendors(text: str) -> Iterator[Span]:
    words = " ".join(word for word in text.split() if len(word) >= 20)
    for kind, prefix in _EACH_PREFIX if words else ():
        if prefix in words:
            # A prefix with no punctuation turns up by chance inside base64.
            start = _START + (r"(?<![+/])" if prefix.isalnum() else "")
            matches = re.finditer(start + re.escape(prefix) + _TAIL, text)
            yield from ((kind, *match.span()) for match in matches if _is_generated(match[1]))
    for kind, fragment, pattern in _SHAPES:
        if fragment in words:
            matches = re.finditer(_START + pattern, text)
            yield from ((kind, *match.span()) for match in matches if _is_generated(match[0]))


def _is_generated(token: str) -> bool:
    """Tell whether a token is generated. Names have these prefixes too: npm_config_registry."""
    start = token[: values.LONGEST]
    return values.is_random(start) or bool(re.search(r"(?=[A-Za-z]{0,40}\d)[A-Za-z\d]{20}|[A-Z]{20}", start))
