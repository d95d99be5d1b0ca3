"""What a name says about its value, and how much the value must then look like a secret."""

import re
from functools import lru_cache

from norn_tui.core.language.vocabulary import KEYS, PASSWORDS, word_set
from norn_tui.core.screening.secrets import values

PASSWORD = "password"  # A person may have chosen it, so it can be anything.
SECRET = "secret"  # Usually generated, sometimes a passphrase.
KEY = "key"  # The word has other meanings, so only a generated value counts.
LOGIN = "login"  # Nothing names it, but it stands beside a user's name.

_ROLES = {
    PASSWORD: """pass pw pwd psk passcode pin mnemonic requirepass masterauth storepass keypass sshpass
        passwords seed+phrase recovery+phrase pass+phrase community+string
        unlock+code access+code""",
    KEY: """key keys tokens secrets auth authorization authenticate credential credentials creds bearer jwt
        pat pepper salt cookie session sessionid sessid phpsessid jsessionid sid sig appkey authkey privkey
        license licence signing hmac decrypt unlock session+id auth+string fa+seed totp+seed otp+seed mfa+seed
        recovery+code recovery+codes backup+code backup+codes amz+signature goog+signature access+signature
        remember+me""",
}
_ROLE_OF_WORD = {word: role for role, words in _ROLES.items() for word in word_set(words)}
_ROLE_OF_WORD |= dict.fromkeys(KEYS, KEY) | {word.strip("*"): PASSWORD for word in PASSWORDS}
_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passwort", "dbpass", "rootpw", "bindpw")
_SECRET_ENDINGS = ("secret", "apikey", "token", "secretkey", "accesskey", "privatekey")
# Before "key", "token" or "secret", these leave no doubt that a credential is meant.
_SURE = word_set("""
    api secret access private signing encryption master auth app client jwt session cookie webhook admin
    shared hmac bot refresh account consumer nextauth oauth service root deploy license crypto cipher wifi
    recovery
""")
# Before the word, these make it something else: sample password, public_key, cache key, nextPageToken.
_NOT_A_PASSWORD = word_set("hashed encrypted sample example dummy fake weak first second")
_NOT_SECRET = _NOT_A_PASSWORD | word_set("""
    public pub websocket socket publishable anon site host gpg pgp kms cache idempotency idempotent partition
    sort foreign primary object s row dedup dedupe lock shard issue project page next continuation pagination
    cursor sync cancellation contract erc sealed invalid wrong verify
""")
# These say that a value is something else, or only about a secret: commit, key id, password_file.
OTHER_THINGS = word_set("""
    id ids uuid guid identifier kid name names named called file files path dir url uri endpoint arn ref hash
    digest sha md checksum fingerprint thumbprint length len size min max policy prefix label version address
    mint count limit expiry ttl timeout algorithm encoder method format regex pattern alias etag commit
    contract revision tag branch serial nonce public publishable sealed trace example like cursor
""")
# In a setting's name these do so too, though a sentence may have them: "the token in the header is ...".
_ABOUT = OTHER_THINGS | word_set("type header field env var stdin encryption pair vault store")
# After the word, these change nothing: DB_PASSWORD_PROD, SECRET_KEY_BASE.
_VARIANTS = word_set("prod production staging stage live dev qa old new value base data plain string b v")


@lru_cache(maxsize=1024)
def role_of(name: str) -> str | None:
    """Return PASSWORD, SECRET or KEY if the name announces one, as `dbPassword` and `API key` do."""
    words = values.split_words(name[-80:])
    for index in reversed(range(len(words))):
        if role := role_at(words, index):
            after = words[index + 1 :]
            if not _ABOUT.isdisjoint(after) or is_something_else(words[:index], words[index], role):
                return None
            return role if _VARIANTS.issuperset(after) else KEY
    return None


def role_at(words: list[str], index: int) -> str | None:
    """Return the role of one word among others in lower case."""
    word, previous = words[index], words[index - 1] if index else ""
    if word.endswith(_PASSWORD_ENDINGS):
        return PASSWORD
    if word.endswith(_SECRET_ENDINGS) or (word == "key" and previous in _SURE):
        return SECRET
    return _ROLE_OF_WORD.get(f"{previous} {word}") or _ROLE_OF_WORD.get(word)


def is_something_else(before: list[str], name: str, role: str) -> bool:
    """Tell whether the words before a name give it another meaning, as in "public key"."""
    if role == PASSWORD or name == "secret":
        return not _NOT_A_PASSWORD.isdisjoint(before[-1:])
    # A front end ships its NEXT_PUBLIC_ settings to every visitor.
    return not _NOT_SECRET.isdisjoint(before[-1:]) or not {"public", "publishable"}.isdisjoint(before)


def kind_of(role: str) -> str:
    """Return what a refusal calls a secret of this role."""
    return "password" if role in (PASSWORD, LOGIN) else "secret value"


def fits(role: str, value: str, *, sure: bool = False) -> bool:
    """Tell whether the value is a secret of this role. `sure` says that no prose can stand there."""
    if role == LOGIN:
        return values.is_unmistakable(value) or values.is_usual_password(value)
    if role == KEY:
        # A shorter word or a name in camel case is more likely to be the key of a map.
        is_phrase = len(value) >= 20 and value.isalpha() and value.islower()
        return values.is_random(value, 16) or (sure and (is_phrase or values.is_strong(value.split(":")[-1])))
    if values.is_random(value):
        return True
    if role == SECRET:
        is_made_up = sure and len(value) >= 8 and (values.is_chosen(value) or values.is_passphrase(value))
        is_unbroken = re.fullmatch(r"(?=.*\d)(?:[a-z\d]+\.)?[a-z\d]{14,}", value)  # No name is written so.
        return is_made_up or bool(is_unbroken) or values.is_strong(value)
    return values.is_literal(value) if sure else values.is_chosen(value) or values.is_passphrase(value)


def only_identifies(name: str, value: str) -> bool:
    """Tell whether a vague name has an id or a stored secret's name as its value: `TLS_SECRET=web-tls-2`."""
    *before, last = values.split_words(name)
    if not _SURE.isdisjoint(before[-1:]):
        return False
    if last not in ("secret", "token"):
        is_vague = not before and last in ("key", "keys", "session", "sid", "salt", "auth", "signing")
        return is_vague and re.fullmatch(rf"{values.UUID}|[\da-f]{{40}}", value) is not None
    words = value.replace("_", "-").split("-")
    is_slug = len(words) > 1 and value.islower() and "".join(words).isalnum() and not values.is_random(value)
    return is_slug and not (len(words) > 3 and all(len(word) > 3 and word.isalpha() for word in words))
