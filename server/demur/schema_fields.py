"""Strict marshmallow fields and their base schema.

The stock fields turn 1.9 into 1 and "no" into False, and let through a NUL that PostgreSQL would refuse.
A field's `metadata` is its entry in the OpenAPI document.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, ClassVar, Generic, TypeVar

from marshmallow import Schema, ValidationError, fields, validate

from demur.domain import clock, jsontext, limits
from demur.domain.errors import MAX_FIELD_ERRORS, FieldError, InputError, TooLargeError
from demur.domain.inputs import id_error
from demur.domain.jsontext import Json, JsonObject, quote

Fields = TypeVar("Fields")

_QUOTED_NAME_CHARS = 100
_FLAG_WORDS = {"true": True, "1": True, "": True, "false": False, "0": False}


class StrictSchema(Schema, Generic[Fields]):
    """A schema that refuses unknown fields. `Fields` is the TypedDict that a valid request becomes.

    Every optional field may also be null.
    """

    error_messages: ClassVar = {  # type: ignore[misc]
        "unknown": "is not a field here. Check its spelling against /openapi.json.",
        "type": "Give a JSON object.",
    }

    def on_bind_field(self, field_name: str, field_obj: "fields.Field[Any]") -> None:
        """Give each field our messages, and let an optional one be null. marshmallow calls this."""
        field_obj.error_messages.update(required="is required.", null="cannot be null.")
        if not field_obj.required:
            field_obj.allow_none = True

    def read(self, data: Json) -> Fields:
        """Return the validated fields, or raise an InputError that names every wrong one."""
        if isinstance(data, jsontext.ObjectWithRepeatedKey):
            raise InputError("The body names a field twice. Give each once.")
        try:
            validated: Fields = self.load(data)
        except ValidationError as error:
            errors = list(_field_errors(error.messages, path=""))
            raise InputError.naming(errors[:MAX_FIELD_ERRORS]) from None
        return validated


def _field_errors(messages: Any, path: str) -> Iterator[FieldError]:
    """Flatten marshmallow's nested messages into errors with paths such as `verdicts[2]`."""
    if not isinstance(messages, dict):
        for message in messages:
            yield FieldError(path, message)
        return
    for key, inner_messages in messages.items():
        if key == "_schema":  # marshmallow's key for an error about the whole object
            inner_path = path
        elif isinstance(key, int):
            inner_path = f"{path}[{key}]"
        else:
            inner_path = f"{path}.{key[:_QUOTED_NAME_CHARS]}".lstrip(".")
        yield from _field_errors(inner_messages, inner_path)


class Text(fields.String):
    """Text of a limited length that both databases can store."""

    def __init__(
        self, description: str, *, min_chars: int = 1, max_chars: int = limits.NAME_CHARS, **options: Any
    ) -> None:
        metadata = {"description": description, "minLength": min_chars, "maxLength": max_chars}
        super().__init__(metadata=metadata, **options)
        self.min_chars = min_chars
        self.max_chars = max_chars

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        if not isinstance(value, str):
            raise ValidationError(f"must be text, not {quote(value)}.")
        if len(value) < self.min_chars:
            raise ValidationError("is empty. Give a value, or leave it out.")
        if len(value) > self.max_chars:
            raise ValidationError(
                f"has {len(value):,} characters, and the limit is {self.max_chars:,}. Shorten it."
            )
        error = jsontext.text_error(value)
        if error:
            raise ValidationError(error)
        return value


class Name(Text):
    """Text that may arrive as a whole number, as a user's id often does."""

    def __init__(self, description: str, **options: Any) -> None:
        super().__init__(description, **options)
        self.metadata = {**self.metadata, "type": ["string", "integer"]}

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        if type(value) is int:
            value = str(value)
        return super()._deserialize(value)


class Id(Name):
    """The id of a decision or an item, under the same rules as the ids inside an input."""

    def __init__(self, description: str, **options: Any) -> None:
        super().__init__(description, max_chars=limits.ID_BYTES, **options)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        error = id_error(value)
        if error:
            raise ValidationError(error)
        return str(value)


def choice(description: str, choices: Iterable[str], *, required: bool = False) -> fields.String:
    """Build a field that takes one of a few words."""
    return fields.String(
        required=required,
        validate=validate.OneOf(list(choices), error="must be one of: {choices}."),
        metadata={"description": description},
        error_messages={"invalid": "must be text."},
    )


def integer(description: str, *, minimum: int, maximum: int, in_query: bool = False) -> fields.Integer:
    """Build a field that takes a whole number in a range. In a query string it arrives as text."""
    message = f"must be a whole number from {minimum:,} to {maximum:,}."
    return fields.Integer(
        strict=not in_query,
        validate=validate.Range(minimum, maximum, error=message),
        metadata={"description": description},
        error_messages={"invalid": message, "too_large": message},
    )


class Flag(fields.Boolean):
    """True or false. In a query string it arrives as a word, and the bare name means true."""

    def __init__(self, description: str, *, in_query: bool = False, **options: Any) -> None:
        super().__init__(metadata={"description": description}, **options)
        self.in_query = in_query

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> bool:
        if isinstance(value, bool):
            return value
        if self.in_query and isinstance(value, str) and value.lower() in _FLAG_WORDS:
            return _FLAG_WORDS[value.lower()]
        raise ValidationError(f"must be true or false, not {quote(value)}.")


class Timestamp(fields.Field[int]):
    """An ISO 8601 time with a time zone. It is read as microseconds since the epoch."""

    def __init__(self, description: str) -> None:
        super().__init__(metadata={"description": description, "type": "string", "format": "date-time"})

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int:
        try:
            moment = datetime.fromisoformat(str.upper(value))  # RFC 3339 allows a small t and z
            if moment.tzinfo is None:
                raise ValidationError(
                    f"{quote(value)} has no time zone. End it with Z, or an offset like +05:30."
                )
            microseconds = clock.from_datetime(moment)
            clock.to_text(microseconds)  # raises for a time that has no year from 1 to 9999 in UTC
        except (TypeError, ValueError, OverflowError):
            raise ValidationError(
                f"{quote(value)} is not a time. Write it like 2026-12-24T07:00:00Z."
            ) from None
        return microseconds


class Span(fields.Field[int | None]):
    """A length of time, such as `7d`. It is read as microseconds, and `all` as None."""

    def __init__(self, description: str) -> None:
        pattern = "^(all|[0-9]{1,5}[mhdw])$"
        super().__init__(metadata={"description": description, "type": "string", "pattern": pattern})

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int | None:
        try:
            return clock.parse_span(value)
        except InputError as error:
            raise ValidationError(str(error)) from None


class Object(fields.Field[JsonObject]):
    """A JSON object of the user's own, which is passed on untouched. `shape` only documents it."""

    def __init__(self, description: str, *, shape: JsonObject | None = None, **options: Any) -> None:
        # Generated clients allow no other keys in an object that lacks `additionalProperties`.
        metadata = {"description": description, "type": "object", "additionalProperties": True}
        super().__init__(metadata=metadata | (shape or {}), **options)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> JsonObject:
        if not isinstance(value, dict):
            raise ValidationError(f"must be an object, not {quote(value)}.")
        return value


class Entries(fields.Field[list[Json]]):
    """A batch's entries. The route validates each one apart, so that a bad one does not stop the others."""

    def __init__(self, component_name: str) -> None:
        items = {"$ref": f"#/components/schemas/{component_name}"}
        metadata = {"type": "array", "items": items, "maxItems": limits.BATCH_ENTRIES}
        super().__init__(required=True, metadata=metadata)

    def _deserialize(self, value: Any, attr: str | None, *_: Any, **__: Any) -> list[Json]:
        if not isinstance(value, list):
            raise ValidationError(f"must be a list, not {quote(value)}.")
        if len(value) > limits.BATCH_ENTRIES:
            message = f"has {len(value):,} entries, and a batch takes {limits.BATCH_ENTRIES:,}. Split it."
            raise TooLargeError.at(attr or "", message)
        return value
