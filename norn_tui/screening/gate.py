"""The checks that every write passes, whatever front it comes through."""

import orjson

from norn_tui.errors import InputError, RefusedError
from norn_tui.model.record import BOOKKEEPING, HEADINGS, RELATIONS, Record, is_uuid, texts_of
from norn_tui.screening import secrets
from norn_tui.screening.invisible import invisible_character

MAX_OTHER_FIELDS = 50_000


def admit(record: Record, before: Record, *, by_agent: bool) -> None:
    """Refuse what nobody may write and, from an agent, what a person could not read to confirm it."""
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
    if by_agent and (character := invisible_character("\n".join(text for _, text in texts_of(fields)))):
        raise RefusedError(
            f"Not stored: it holds an invisible control character ({character}).", "Send it without that."
        )


def refuse_secrets(fields: Record, *, by_agent: bool) -> None:
    if found := secrets.find_secret(fields):
        override = "" if by_agent else " --allow-secret keeps a new memory anyway, as a private one."
        raise RefusedError(
            f"Not stored: this holds a secret ({found.kind}: {found.masked}).",
            f"Say where the secret is kept instead.{override}",
        )


def changed_fields(record: Record, before: Record) -> Record:
    """Return what a write brings in, apart from Norn's own ids and dates."""
    own = (*BOOKKEEPING, *RELATIONS, "id" if is_uuid(record["id"]) else "")
    return {key: value for key, value in record.items() if key not in own and value != before.get(key)}
