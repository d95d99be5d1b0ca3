"""What a name says about its value, and how much the value must then look like a secret."""

import re
from functools import lru_cache

from norn_tui.screening.secrets import shapes
from norn_tui.screening.secrets.shapes import word_set

PASSWORD = "password"  # a person may have chosen it, so it can be anything
SECRET = "secret"  # usually generated, sometimes a passphrase
KEY = "key"  # the word has other meanings, so only a generated value counts

# Every word below holds one of these.
_FRAGMENTS = word_set("""
    pass pw psk pin mnemonic phrase secret token key auth cred bearer jwt pat pepper salt cookie sess sid sig
    licen seed code remember
""")

_PASSWORDS = word_set("""
    pass pw pwd psk passcode pin mnemonic requirepass masterauth storepass keypass sshpass
""")
_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passwort", "dbpass", "rootpw", "bindpw")
_SECRET_ENDINGS = ("secret", "apikey", "token", "secretkey", "accesskey", "privatekey")
_KEYS = word_set("""
    keys tokens secrets auth authorization credential credentials creds bearer jwt pat pepper salt cookie
    session sessionid sessid phpsessid jsessionid sid sig appkey authkey privkey license licence signing
""")
_KEYS_OF_TWO_WORDS = word_set("""
    session-id auth-string fa-seed totp-seed otp-seed mfa-seed recovery-code recovery-codes backup-code
    backup-codes amz-signature goog-signature access-signature remember-me
""")
_PASSWORDS_OF_TWO_WORDS = word_set("seed-phrase recovery-phrase pass-phrase")
# Before "key", "token" or "secret", these leave no doubt that a credential is meant.
_SURE = word_set("""
    api secret access private signing encryption master auth app client jwt session cookie webhook admin
    shared hmac bot refresh account consumer nextauth oauth service root deploy license crypto cipher wifi
""")
# Before the word, these make it something else: public_key, cache key, nextPageToken, sample password.
_NOT_SECRET = word_set("""
    public pub websocket socket publishable anon site host gpg pgp kms cache idempotency idempotent partition
    sort foreign object s3 row dedup dedupe lock shard issue project page next continuation pagination cursor
    sync cancellation contract erc hashed encrypted sealed sample example dummy fake invalid wrong weak
    verify
""")
_NOT_A_PASSWORD = word_set("hashed encrypted sample example dummy fake weak")
# After the word, these say that the value is about the secret: password_file, key id.
_ABOUT = word_set("""
    id ids name names file files path dir url uri endpoint arn ref hash digest sha checksum fingerprint
    thumbprint type length len size min max policy prefix header field label version env var stdin address
    mint count limit expiry ttl timeout algorithm encryption encoder method format regex pattern pair vault
    store alias etag
""")
# After the word, these change nothing: DB_PASSWORD_PROD, SECRET_KEY_BASE.
_VARIANTS = word_set("prod production staging stage live dev qa old new value base data plain string b v")


@lru_cache(maxsize=64)  # Several forms ask about each text, and every record has the same keys.
def may_name_a_secret(text: str) -> bool:
    """Tell whether the text may hold a name that `role_of` knows."""
    lower = text.lower()
    return any(fragment in lower for fragment in _FRAGMENTS)


def role_of(name: str) -> str | None:
    """Return PASSWORD, SECRET or KEY if the name announces one, as `dbPassword` and `API key` do."""
    words = [word for word in shapes.split_words(name[-80:]) if not word.isdigit()]
    for index in reversed(range(len(words))):
        before, after = words[:index], words[index + 1 :]
        if not (role := _role_of_word(before[-1] if before else "", words[index])):
            continue
        if not _ABOUT.isdisjoint(after) or _is_something_else(before, role):
            return None
        return role if _VARIANTS.issuperset(after) else KEY
    return None


def is_pair(name: str) -> bool:
    """Tell whether the name ends in two words that announce a secret only together: "recovery code"."""
    pair = "-".join(shapes.split_words(name[-80:])[-2:])
    return pair in _KEYS_OF_TWO_WORDS or pair in _PASSWORDS_OF_TWO_WORDS


def kind_of(role: str) -> str:
    """Return what a refusal calls a secret of this role."""
    return "password" if role == PASSWORD else "secret value"


def fits(role: str, value: str, *, sure: bool = False) -> bool:
    """Tell whether the value is a secret of this role. `sure` says that no prose can stand there."""
    if role == KEY:
        # A shorter word or a name in camel case is more likely to be the key of a map.
        is_phrase = len(value) >= 20 and value.isalpha() and value.islower()
        return shapes.is_random(value, 16) or (sure and (is_phrase or shapes.is_strong(value.split(":")[-1])))
    if shapes.is_random(value):
        return True
    if role == SECRET:
        is_made_up = sure and len(value) >= 8 and (shapes.is_chosen(value) or shapes.is_passphrase(value))
        return is_made_up or shapes.is_strong(value)
    return shapes.is_literal(value) if sure else shapes.is_chosen(value) or shapes.is_passphrase(value)


def is_id(name: str, value: str) -> bool:
    """Tell whether the name is too vague to make a secret of a value that looks like an id or a commit."""
    is_vague = name.lower() in ("key", "keys", "session", "sid", "salt", "auth")
    return is_vague and re.fullmatch(rf"{shapes.UUID}|[\da-f]{{40}}", value) is not None


def is_resource(name: str, value: str) -> bool:
    """Tell whether the value names a stored secret or a design token, as in `TLS_SECRET=web-tls-2024`."""
    *before, last = shapes.split_words(name)
    words = value.replace("_", "-").split("-")
    is_slug = len(words) > 1 and value.islower() and "".join(words).isalnum() and not shapes.is_random(value)
    is_phrase = len(words) > 3 and all(len(word) > 3 and word.isalpha() for word in words)
    return last in ("secret", "token") and _SURE.isdisjoint(before[-1:]) and is_slug and not is_phrase


def _role_of_word(previous: str, word: str) -> str | None:
    pair = f"{previous}-{word}"
    if word in _PASSWORDS or word.endswith(_PASSWORD_ENDINGS) or pair in _PASSWORDS_OF_TWO_WORDS:
        return PASSWORD
    if word == "key":
        return SECRET if previous in _SURE else KEY
    if word.endswith(_SECRET_ENDINGS):
        return SECRET
    return KEY if word in _KEYS or pair in _KEYS_OF_TWO_WORDS else None


def _is_something_else(before: list[str], role: str) -> bool:
    """Tell whether the words before it give a word another meaning, as in "public key"."""
    if role == PASSWORD:
        return not _NOT_A_PASSWORD.isdisjoint(before[-1:])
    # A front end ships its NEXT_PUBLIC_ settings to every visitor.
    return not _NOT_SECRET.isdisjoint(before[-1:]) or not {"public", "publishable"}.isdisjoint(before)
