"""Validating requests, by marshmallow schemas that are made from the types in `domain.requests`.

Most fields are our own, because the stock ones turn 1.9 into 1 and "no" into False, and let through a NUL
that PostgreSQL would refuse.
"""

import typing
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache, partial
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from marshmallow import Schema, ValidationError, fields, missing

from demur.domain import clock, jsontext, limits
from demur.domain.errors import MAX_FIELD_ERRORS, FieldError, InputError, TooLargeError
from demur.domain.feature import FeatureDefinition, define
from demur.domain.inputs import id_error
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.requests import Between, DecisionRequest, Entries, FeatureRequest, Form

Request = TypeVar("Request")
Reader = Callable[[Json], Any]  # returns a field's value, or raises ValidationError

_QUOTED_NAME_CHARS = 100
_FLAG_WORDS = {"true": True, "1": True, "": True, "false": False, "0": False}


def read(request_type: type[Request], data: Json) -> Request:
    """Return the validated fields of a request, or raise an InputError that names every wrong one."""
    try:
        validated: Request = _load_object(_schema_of(typing.cast(type, request_type)), data)
    except ValidationError as error:
        errors = list(_field_errors(error.messages, path=""))
        raise InputError.naming(errors[:MAX_FIELD_ERRORS]) from None
    return validated


def definition(declaration: FeatureRequest) -> FeatureDefinition:
    """Build a definition from a validated declaration."""
    options: JsonObject = {**declaration, "ordered": bool(declaration.get("ordered"))}
    for ignored in ("name", "version", "renamed"):
        options.pop(ignored, None)
    return define(**options)


class Declared(NamedTuple):
    """What an annotation says of a value."""

    type: Any  # without None, and without what is annotated around it
    nullable: bool
    notes: dict[type, Any]  # what is annotated, by its class: a description, a `Between`, a `Form`…


def declared(annotation: Any) -> Declared:
    """Take an annotation apart. Where two notes have one class, the outer one counts."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (typing.Required, typing.NotRequired):
        return declared(arguments[0])
    if origin is Annotated:
        inner = declared(arguments[0])
        return inner._replace(notes=inner.notes | {type(note): note for note in arguments[1:]})
    if origin in (typing.Union, UnionType) and len(arguments) == 2 and arguments[1] is NoneType:
        return declared(arguments[0])._replace(nullable=True)
    return Declared(annotation, nullable=annotation is Any, notes={})


class _StrictSchema(Schema):
    required: frozenset[str]  # the names of the fields that must be given
    error_messages = {  # noqa: RUF012
        "unknown": "is not a field here. Check its spelling against /openapi.json.",
        "type": "Give a JSON object.",
    }


class _Field(fields.Raw):
    """A field whose value a function reads."""

    default_error_messages = {"required": "is required.", "null": "cannot be null."}  # noqa: RUF012

    def __init__(self, reader: Reader, **options: Any) -> None:
        super().__init__(**options)
        self._reader = reader

    def deserialize(self, value: Any, *_: Any, **__: Any) -> Any:
        """Read a value. The field has no validators, so marshmallow need only judge an absent or null one."""
        if value is None or value is missing:
            return super().deserialize(value)
        return self._reader(value)


@cache
def _schema_of(request_type: Any) -> Any:
    in_query = request_type.__name__.endswith("Query")
    by_name: dict[str, Any] = {}
    for name, annotation in get_type_hints(request_type, include_extras=True).items():
        value = declared(annotation)
        required = name in request_type.__required_keys__
        reader = _reader_of(name, value, in_query=in_query)
        by_name[name] = _Field(reader, required=required, allow_none=value.nullable)
    schema: Any = _StrictSchema.from_dict(by_name)()
    schema.required = request_type.__required_keys__
    return schema


def _reader_of(name: str, value: Declared, *, in_query: bool = False) -> Reader:
    """Choose the function that reads one declared value."""
    origin, arguments = get_origin(value.type), get_args(value.type)
    between: Any = value.notes.get(Between)
    if Form in value.notes:
        return _FORM_READERS[value.notes[Form]]
    if Entries in value.notes:
        return partial(_read_entries, name)
    if origin is Literal:
        return partial(_read_choice, arguments)
    if origin is list:
        return partial(_read_list, _reader_of(name, declared(arguments[0])), between)
    if origin is dict:
        return partial(_read_object, _reader_of(name, declared(arguments[1])))
    plain_readers: dict[Any, Reader] = {
        Any: _read_anything,
        str: partial(_read_text, between),
        int: partial(_read_integer, between, in_query),
        bool: partial(_read_flag, in_query),
    }
    return plain_readers.get(value.type) or partial(_load_object, _schema_of(value.type))


def _load_object(schema: _StrictSchema, value: Json) -> Any:
    # marshmallow passes over the absent fields of a partial load, which is most of a small request's time.
    is_complete = isinstance(value, dict) and schema.required <= value.keys()
    return schema.load(value, partial=is_complete)


def _read_anything(value: Json) -> Json:
    return value


def _read_text(length: Between | None, value: Json) -> str:
    if not isinstance(value, str):
        raise ValidationError(f"must be text, not {quote(value)}.")
    if length is None:
        return value  # a ticket, which is never stored
    if len(value) < length.least:
        raise ValidationError("is empty. Give a value, or leave it out.")
    if len(value) > length.most:
        raise ValidationError(f"has {len(value):,} characters, and the limit is {length.most:,}. Shorten it.")
    error = jsontext.text_error(value)
    if error:
        raise ValidationError(error)
    return value


def _read_integer(between: Between, in_query: bool, value: Json) -> int:
    if in_query and value.isdecimal() and len(value) < 20:
        value = int(value)
    if type(value) is not int or not between.least <= value <= between.most:
        raise ValidationError(f"must be a whole number from {between.least:,} to {between.most:,}.")
    return value


def _read_flag(in_query: bool, value: Json) -> bool:
    """Read true or false. In a query string it is a word, and the bare name means true."""
    if in_query:
        value = _FLAG_WORDS.get(value.lower(), value)
    if not isinstance(value, bool):
        raise ValidationError(f"must be true or false, not {quote(value)}.")
    return value


def _read_choice(choices: tuple[str, ...], value: Json) -> str:
    if value not in choices:
        raise ValidationError(f"must be one of: {', '.join(choices)}.")
    return str(value)


def _read_list(read_entry: Reader, length: Between, value: Json) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise ValidationError(f"must be a list, not {quote(value)}.")
    if len(value) > length.most:
        raise ValidationError(f"has {len(value):,} entries, and the limit is {length.most:,}. Send fewer.")
    entries: list[Any] = fields.List(_Field(read_entry)).deserialize(value)
    return entries


def _read_object(read_value: Reader, value: Json) -> JsonObject:
    """Check an object's values, and pass it on untouched."""
    if not isinstance(value, dict):
        raise ValidationError(f"must be an object, not {quote(value)}.")
    for inner in value.values():
        read_value(inner)
    return value


def _read_entries(name: str, value: Json) -> list[Json]:
    if not isinstance(value, list):
        raise ValidationError(f"must be a list, not {quote(value)}.")
    if len(value) > limits.BATCH_ENTRIES:
        message = f"has {len(value):,} entries, and a batch takes {limits.BATCH_ENTRIES:,}. Split it."
        raise TooLargeError.at(name, message)
    return value


def _read_name(value: Json) -> str:
    if type(value) is int:
        value = str(value)
    return _read_text(Between(1, limits.NAME_CHARS), value)


def _read_id(value: Json) -> str:
    error = id_error(value)
    if error:
        raise ValidationError(error)
    return str(value)


def _read_time(value: Json) -> int:
    try:
        moment = datetime.fromisoformat(str.upper(value))  # RFC 3339 allows a small t and z
        if moment.tzinfo is None:
            raise ValidationError(
                f"{quote(value)} has no time zone. End it with Z, or an offset like +05:30."
            )
        moment = moment.astimezone(UTC)  # raises for a time that has no year from 1 to 9999 there
    except (TypeError, ValueError, OverflowError):
        raise ValidationError(f"{quote(value)} is not a time. Write it like 2026-12-24T07:00:00Z.") from None
    return clock.from_datetime(moment)


def _read_span(value: str) -> int | None:
    try:
        return clock.parse_span(value)
    except InputError as error:
        raise ValidationError(str(error)) from None


def _read_id_or_decision(value: Json) -> Any:
    if isinstance(value, dict):
        return _load_object(_schema_of(DecisionRequest), value)
    return _read_id(value)


_FORM_READERS: dict[Form, Reader] = {
    Form.NAME: _read_name,
    Form.ID: _read_id,
    Form.TIME: _read_time,
    Form.SPAN: _read_span,
    Form.ID_OR_DECISION: _read_id_or_decision,
    Form.INPUT: partial(_read_object, _read_anything),
}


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
