"""The checks that every write passes, whatever front it comes through."""

import orjson

from norn_tui.core.errors import InputError, RefusedError
from norn_tui.core.model.record import BOOKKEEPING, HEADINGS, RELATIONS, Record, is_uuid, texts_of
from norn_tui.core.screening import secrets
from norn_tui.core.screening.invisible import invisible_character

MAX_OTHER_FIELDS = 50_000
MOST_TRIGGERS, LONGEST_TRIGGER = 6, 100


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
    triggers, had = fields.get("triggers", ()), before.get("triggers", ())  # A merge can leave more.
    if len(triggers) > max(MOST_TRIGGERS, len(had)) or any(len(each) > LONGEST_TRIGGER for each in triggers):
        raise InputError(f"The limit is {MOST_TRIGGERS} triggers of {LONGEST_TRIGGER} characters each.")
    if by_agent and (character := invisible_character("\n".join(text for _, text in texts_of(fields)))):
        raise RefusedError(
            f"Not stored: it holds an invisible control character ({character}).", "Send it without that."
        )


def secret_in(record: Record, before: Record) -> secrets.Secret | None:
    """Return a secret that a write brings in. The title, cue, tags and text are also read together."""
    if found := secrets.find_secret(changed_fields(record, before)):
        return found
    old = _headings(before) if before else {}
    for key, heading in _headings(record).items():
        found = secrets.find_secret(record[key], heading) if heading else None
        # One that is already stored, because a person insisted, does not stand in the way of other edits.
        if found and not (record[key] == before.get(key) and secrets.find_secret(record[key], old[key])):
            return found
    return None


def masked(record: Record) -> Record:
    """Return a record with the secrets masked that its main texts and triggers hold, alone or together."""
    if "triggers" in record:
        record = record | {"triggers": [*map(secrets.redact, record["triggers"])]}
    return record | {key: secrets.redact(record[key], heading) for key, heading in _headings(record).items()}


def _headings(record: Record) -> dict[str, str]:
    """Return, for each of a record's main texts, what the others say that it is about."""
    lines = {
        "tags": ", ".join(record.get("tags", ())),
        "when": record.get("when"),
        "title": record.get("title"),
    }
    lines["content"] = record["content"][: HEADINGS["title"]].partition("\n")[0]
    return {
        key: "\n".join(line for other, line in lines.items() if line and other != key)
        for key in ("content", *HEADINGS)
        if key in record
    }


def refuse_secrets(record: Record, before: Record, *, by_agent: bool) -> None:
    if found := secret_in(record, before):
        override = "" if by_agent else " --allow-secret keeps a new memory anyway, as a private one."
        raise RefusedError(
            f"Not stored: this holds a secret ({found.kind}: {found.masked}).",
            f"Say where the secret is kept instead.{override}",
        )


def changed_fields(record: Record, before: Record) -> Record:
    """Return what a write brings in, apart from Norn's own ids and dates."""
    own = (*BOOKKEEPING, *RELATIONS, "id" if is_uuid(record["id"]) else "")
    return {key: value for key, value in record.items() if key not in own and value != before.get(key)}
