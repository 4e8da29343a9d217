"""Strict marshmallow fields. The stock ones turn 1.9 into 1 and "no" into False, and pass a NUL."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, ClassVar

from marshmallow import Schema, ValidationError, fields, validate

from demur.domain import clock, jsontext, limits
from demur.domain.errors import FieldError, InputError, TooLargeError
from demur.domain.inputs import id_error
from demur.domain.jsontext import Json, JsonObject, quote

_ABSENT = {"required": "is required.", "null": "cannot be null."}


class StrictSchema(Schema):
    """An optional field that is null counts as absent, unless null is one of its values."""

    error_messages: ClassVar = {  # type: ignore[misc]
        "unknown": "is not a field here. Check its spelling against /openapi.json.",
        "type": "Give a JSON object.",
    }

    def on_bind_field(self, field_name: str, field_obj: "fields.Field[Any]") -> None:
        field_obj.error_messages.update(_ABSENT)
        field_obj.allow_none = field_obj.allow_none or not field_obj.required

    def read(self, data: Json) -> JsonObject:
        if isinstance(data, jsontext.ObjectWithRepeatedKey):
            raise InputError("The body names a field twice. Give each once.")
        try:
            loaded: JsonObject = self.load(data)
        except ValidationError as error:
            raise InputError.naming(list(_flatten(error.messages, ""))[:100]) from None
        return loaded


def _flatten(messages: Any, path: str) -> Iterator[FieldError]:
    if not isinstance(messages, dict):
        yield from (FieldError(path, message) for message in messages)
        return
    for key, inner in messages.items():
        step = "" if key == "_schema" else f"[{key}]" if isinstance(key, int) else f".{key[:100]}"
        yield from _flatten(inner, (path + step).lstrip("."))


def about(description: str, **schema: Json) -> JsonObject:
    return {"description": description, **schema}


class Text(fields.String):
    def __init__(
        self, description: str, most: int = limits.NAME_CHARS, least: int = 1, **options: Any
    ) -> None:
        super().__init__(metadata=about(description, minLength=least, maxLength=most), **options)
        self.least, self.most = least, most

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        if not isinstance(value, str):
            raise ValidationError(f"must be text, not {quote(value)}.")
        if len(value) < self.least:
            raise ValidationError("is empty. Give a value, or leave it out.")
        if len(value) > self.most:
            raise ValidationError(
                f"has {len(value):,} characters, and the limit is {self.most:,}. Shorten it."
            )
        if fault := jsontext.text_error(value):
            raise ValidationError(fault)
        return value


class Name(Text):
    """Text that products often hold as a number, such as a user's id."""

    def __init__(self, description: str, **options: Any) -> None:
        super().__init__(description, **options)
        self.metadata = {**self.metadata, "type": ["string", "integer"]}

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        return super()._deserialize(str(value) if type(value) is int else value)


class Id(Name):
    def __init__(self, description: str, **options: Any) -> None:
        super().__init__(description, most=limits.ID_BYTES, **options)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        if fault := id_error(value):
            raise ValidationError(fault)
        return str(value)


def choice(description: str, choices: Iterable[str], **options: Any) -> fields.String:
    rule = validate.OneOf(list(choices), error="must be one of: {choices}.")
    return fields.String(
        validate=rule, metadata=about(description), error_messages={"invalid": "must be text."}, **options
    )


def integer(
    description: str, least: int, most: int, *, strict: bool = True, **options: Any
) -> fields.Integer:
    message = f"must be a whole number from {least:,} to {most:,}."
    return fields.Integer(
        strict=strict,
        validate=validate.Range(least, most, error=message),
        metadata=about(description),
        error_messages={"invalid": message, "too_large": message},
        **options,
    )


class Flag(fields.Boolean):
    """True or false. A query string can only spell them, so `spelled` takes the words too."""

    def __init__(self, description: str, *, spelled: bool = False, **options: Any) -> None:
        super().__init__(metadata=about(description), **options)
        self.words = {"true": True, "1": True, "": True, "false": False, "0": False} if spelled else {}

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> bool:
        flag = self.words.get(value.lower()) if isinstance(value, str) else value
        if not isinstance(flag, bool):
            raise ValidationError(f"must be true or false, not {quote(value)}.")
        return flag


class Timestamp(fields.Field[int]):
    def __init__(self, description: str) -> None:
        super().__init__(metadata=about(description, type="string", format="date-time"))

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int:
        try:
            moment = datetime.fromisoformat(value.upper() if isinstance(value, str) else value)
            if moment.tzinfo is None:
                raise ValidationError(
                    f"{quote(value)} has no time zone. End it with Z, or an offset like +05:30."
                )
            clock.to_text(microseconds := clock.from_datetime(moment))
        except (TypeError, ValueError, OverflowError):
            raise ValidationError(
                f"{quote(value)} is not a time. Write it like 2026-12-24T07:00:00Z."
            ) from None
        return microseconds


class Span(fields.Field[int | None]):
    def __init__(self, description: str) -> None:
        super().__init__(metadata=about(description, type="string", pattern="^(all|[0-9]{1,5}[mhdw])$"))

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int | None:
        try:
            return clock.parse_span(value)
        except InputError as error:
            raise ValidationError(str(error)) from None


class Object(fields.Field[JsonObject]):
    """A JSON object that is passed on untouched."""

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> JsonObject:
        if not isinstance(value, dict):
            raise ValidationError(f"must be an object, not {quote(value)}.")
        return value


class Entries(fields.Field[list[Json]]):
    """A batch's entries. Each is validated apart, so that a bad one does not stop the others."""

    def __init__(self, schema: str) -> None:
        items = {"$ref": f"#/components/schemas/{schema}"}
        super().__init__(
            required=True, metadata={"type": "array", "items": items, "maxItems": limits.BATCH_ENTRIES}
        )

    def _deserialize(self, value: Any, attr: str | None, *_: Any, **__: Any) -> list[Json]:
        if not isinstance(value, list):
            raise ValidationError(f"must be a list, not {quote(value)}.")
        if len(value) > limits.BATCH_ENTRIES:
            raise TooLargeError.at(
                attr or "",
                f"has {len(value):,} entries, and a batch takes {limits.BATCH_ENTRIES:,}. Split it.",
            )
        return value
