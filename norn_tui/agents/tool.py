"""What the MCP tools share. Each is a class, with the tool's name, description and arguments."""

import json
from typing import Annotated, Any, ClassVar, Self

from mcp import types
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema, WithJsonSchema

from norn_tui.api import Norn
from norn_tui.core.errors import InputError
from norn_tui.core.model.record import split_list
from norn_tui.core.text import one_line

READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
CHANGES = types.ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
ADDS = CHANGES.model_copy(update={"destructive_hint": False})

MODEL_WAIT_SECONDS = 15
_PLENTY = 10**9
_SCHEMA_KEYS = ("type", "items", "enum", "description")


def _is_empty(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_empty, value))
    return value is None or value == {} or (isinstance(value, str) and value.strip() in ("", "[]"))


def _names(value: object) -> object:
    """Read a list that a model has sent as "a, b" or as JSON inside a string."""
    if not isinstance(value, str):
        return value
    return json.loads(value) if value.lstrip().startswith(('["', "[]", "[{")) else split_list(value)


def _texts(value: object) -> object:
    """Like `_names`, where a comma is a part of the text."""
    if not isinstance(value, str):
        return value
    return json.loads(value) if value.lstrip().startswith('["') and value.rstrip().endswith('"]') else [value]


Names = Annotated[list[str] | None, BeforeValidator(_names)]
Texts = Annotated[list[str] | None, BeforeValidator(_texts)]
# Gemini refuses an object without properties.
_NOTE = {"type": "object", "properties": {"content": {"type": "string"}}, "additionalProperties": True}
Notes = Annotated[list[Annotated[dict[str, Any], WithJsonSchema(_NOTE)]] | None, BeforeValidator(_names)]
Count = Annotated[int, Field(ge=1), AfterValidator(lambda count: min(count, _PLENTY))]


class Tool(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        populate_by_name=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        defer_build=True,
    )
    hints: ClassVar[types.ToolAnnotations] = READS
    is_always_loaded: ClassVar[bool] = False  # If not, Claude Code hides the tool behind a search.

    agent_id: SkipJsonSchema[str | None] = None  # Every tool takes it; only some spend characters on it.

    def run(self, norn: Norn) -> str:
        raise NotImplementedError

    @classmethod
    def called_with(cls, arguments: dict[str, Any]) -> Self:
        """Check a call's arguments. An optional one that a model has filled with nothing counts as absent."""
        required = {field.alias for field in cls.model_fields.values() if field.is_required()}
        given = {key: value for key, value in arguments.items() if key in required or not _is_empty(value)}
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise InputError(one_line(f"Bad arguments. {'; '.join(faults)}.", 500)) from None

    @classmethod
    def described(cls) -> types.Tool:
        return types.Tool(
            name=cls.__name__.lower(),
            description=" ".join((cls.__doc__ or "").split()),
            input_schema=cls.input_schema(),
            annotations=cls.hints,
            _meta={"anthropic/alwaysLoad": True} if cls.is_always_loaded else None,
        )

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        """Return the arguments' schema, flat and short.

        Some clients choke on `anyOf`, and every agent pays for each character.
        """
        schema = cls.model_json_schema()
        for name, argument in schema["properties"].items():
            argument |= argument.get("anyOf", [{}])[0]
            schema["properties"][name] = {key: argument[key] for key in _SCHEMA_KEYS if key in argument}
        return {key: schema[key] for key in ("type", "properties", "required") if key in schema}
