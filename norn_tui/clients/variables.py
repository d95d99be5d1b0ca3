"""The environment variables that Norn's server needs, and that some clients keep from it."""

import os
import re
from typing import Any

_SETTINGS = ("AGENT_ID", "ENGINE", "EXPORT_ON_WRITE", "HOME", "KEY", "MODEL", "MODELS", "PROJECT")
_PROXIES = ("ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_NEEDED = (
    *(f"NORN_{name}" for name in _SETTINGS),
    "DBUS_SESSION_BUS_ADDRESS",  # For the keyring.
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    *(
        "HF_ENDPOINT",
        "HF_HUB_OFFLINE",
        "SSL_CERT_FILE",
        *_PROXIES,
        *map(str.lower, _PROXIES),
    ),  # For the model.
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"),  # For past chats.
)


def passing(client: str, entry: dict[str, Any], key_variable: str) -> dict[str, Any]:
    """Return what to put in a server's `entry` so that the client passes on all that Norn needs."""
    names = _withheld(client, key_variable)
    if client == "codex":
        own = _named(entry, "env_vars")
        return {"env_vars": own + [name for name in names if name not in own]}
    lacking = {name: f"${{{name}}}" for name in names if name not in _named(entry, "env")}
    return {"env": lacking} if lacking else {}


def stripped(client: str, entry: dict[str, Any], key_variable: str) -> list[str]:
    """Return the variables that are set here and needed, but that the server would not get."""
    passed = [*_named(entry, "env_vars"), *_named(entry, "env")]
    return [name for name in _withheld(client, key_variable) if os.environ.get(name) and name not in passed]


def _withheld(client: str, key_variable: str) -> list[str]:
    """Return the needed variables that a client passes on only if the server's entry names them."""
    key = [key_variable] if re.fullmatch(r"\w+", key_variable) else []
    return {"codex": [*_NEEDED, *key], "gemini": ["NORN_KEY", *key], "copilot": key}.get(client, [])


def _named(entry: dict[str, Any], key: str) -> list[Any]:
    return list(entry[key]) if isinstance(entry.get(key), list | dict) else []
