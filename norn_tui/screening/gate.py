"""The checks that every write passes, whatever front it comes through."""

import orjson

from norn_tui.errors import InputError, RefusedError
from norn_tui.model.record import BOOKKEEPING, HEADINGS, RELATIONS, Record, normalize
from norn_tui.screening import danger, secrets

MAX_OTHER_FIELDS = 50_000


def admit(record: Record, before: Record, *, by_agent: bool) -> Record:
    """Refuse what nobody, or no agent, may write, and mark what a person should confirm."""
    fields = changed_fields(record, before)
    try:
        orjson.dumps(record["content"])
        size = len(orjson.dumps(fields | {"content": ""}))
    except orjson.JSONEncodeError:
        raise InputError("The text is not valid Unicode.", "Send it as UTF-8.") from None
    if size > MAX_OTHER_FIELDS:
        raise InputError(
            f"The tags, labels and links take {size:,} bytes; the limit is {MAX_OTHER_FIELDS:,}."
        )
    for key, longest in HEADINGS.items():
        if len(fields.get(key, "")) > longest:
            raise InputError(
                f'"{key}" has {len(fields[key]):,} characters; the limit is {longest}.', "Shorten it."
            )
    if not by_agent:
        return record
    # New text clears the earlier verdict, so then everything that a reader sees is judged again.
    shown = record if "content" in fields else fields
    text = written_text(shown)
    if reason := danger.refusal(text):
        raise RefusedError(f"Not stored: {reason}.", "State the fact without that.")
    return normalize(record | {"unconfirmed": True}) if danger.needs_confirmation(text) else record


def written_text(record: Record) -> str:
    """Return every word of a record that a reader may be shown, whatever its key."""
    values = (value for key, value in record.items() if key not in ("id", *BOOKKEEPING, *RELATIONS))
    parts = (part for value in values for part in (value if isinstance(value, list) else [value]))
    return "\n".join(part for part in parts if isinstance(part, str))


def refuse_secrets(fields: Record, *, by_agent: bool) -> None:
    if found := secrets.find_secret(fields):
        override = "" if by_agent else " --allow-secret keeps a new memory anyway, as a private one."
        raise RefusedError(
            f"Not stored: this holds a secret ({found.kind}: {found.masked}).",
            f"Say where the secret is kept instead.{override}",
        )


def changed_fields(record: Record, before: Record) -> Record:
    """Return what a write brings in, apart from Norn's own ids and dates."""
    own = (*BOOKKEEPING, *RELATIONS)
    return {key: value for key, value in record.items() if key not in own and value != before.get(key)}
