"""Turning ordinary Python values into JSON's: models, dataclasses, enums, dates, NumPy values and so on.

Plain JSON stays exactly as it is (law 5). Pydantic does the converting, and is imported only when a value
needs it. A value that has no faithful JSON form is left as it is, for `jsontext.find_errors` to name.
"""

import base64
import dataclasses
import sys
from collections import deque
from collections.abc import Collection, Iterator, KeysView, Mapping, ValuesView
from contextlib import suppress
from enum import Enum
from types import MappingProxyType
from typing import Any

from demur import forks
from demur.domain import jsontext, limits
from demur.domain.jsontext import Json, ObjectWithRepeatedKey

_BINARY_PREFIX = "data:application/octet-stream;base64,"


def to_json(value: Any, _parents: tuple[int, ...] = ()) -> Json:
    """Return a value with every part converted that can be. The value itself is never changed or consumed."""
    if isinstance(value, Enum):
        return to_json(value.value, _parents)
    if value is None or isinstance(value, str | int | float):
        return value
    if id(value) in _parents or len(_parents) > limits.NESTING:
        return value
    parents = (*_parents, id(value))
    if isinstance(value, dict | MappingProxyType):
        return _object([(_key(key), to_json(child, parents)) for key, child in value.items()])
    if isinstance(value, list | tuple | deque | KeysView | ValuesView):
        return [to_json(child, parents) for child in value]
    if isinstance(value, set | frozenset):
        # A set's order differs between processes, and the same input must always give the same text.
        return sorted((to_json(child, parents) for child in value), key=repr)
    if isinstance(value, bytes | bytearray):
        return _bytes_as_text(value)
    if _is_numpy(value):
        return to_json(_from_numpy(value), parents)
    if _is_plain_dataclass(value):
        return to_json(_fields_of(value), parents)
    return _convert_with_pydantic(value, parents)


def is_binary_text(value: Json) -> bool:
    """Return whether `to_json` wrote this for bytes that hold no text."""
    return isinstance(value, str) and value.startswith(_BINARY_PREFIX)


def bytes_from_text(text: str) -> bytes:
    """Return the bytes that `to_json` wrote as this text."""
    if is_binary_text(text):
        return base64.b64decode(text.removeprefix(_BINARY_PREFIX))
    return text.encode()


def as_verdict(value: Any) -> Json:
    """Return an enum member, a boolean or a number as a verdict's text: "skip", "true", "4".

    Anything else is returned as JSON has it, and is refused wherever a verdict is validated.
    """
    value = to_json(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int | float):
        with suppress(ValueError):  # NaN
            return jsontext.dumps(value)
    return value


def with_text_at(key: str, entry: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of an answer or an action, with the verdict under `key` as text."""
    if key not in entry:
        return dict(entry)
    return {**entry, key: as_verdict(entry[key])}


def with_text_verdicts(output: Any, known: Collection[str] | None = None) -> Any:
    """Return an output with its verdicts as text. With `known`, only those that then are one of them."""
    if not isinstance(output, dict):
        output = to_json(output)
    if type(output) is not dict or type(output.get("verdicts")) is not dict:
        return output

    def corrected(verdict: Any) -> Any:
        text = as_verdict(verdict)
        if isinstance(text, str) and (known is None or text in known):
            return text
        return verdict

    verdicts = {}
    for item, entry in output["verdicts"].items():
        if not isinstance(entry, str | dict):
            entry = corrected(to_json(entry))
        if type(entry) is dict and not isinstance(entry.get("verdict", ""), str):
            entry = {**entry, "verdict": corrected(entry["verdict"])}
        verdicts[item] = entry
    return {**output, "verdicts": verdicts}


def _object(pairs: list[tuple[Any, Json]]) -> Json:
    plain = dict(pairs)
    if len(plain) < len(pairs):
        return ObjectWithRepeatedKey(pairs)
    return plain


def _key(key: Any) -> Any:
    converted = to_json(key)
    if isinstance(converted, str | int):
        return converted
    return key


def _bytes_as_text(value: bytes | bytearray) -> str:
    """Write bytes as the text that they hold or, like an image, as a data URL."""
    with suppress(UnicodeDecodeError):
        if not value.startswith(_BINARY_PREFIX.encode()):
            return value.decode()
    return _BINARY_PREFIX + base64.b64encode(value).decode()


def _is_numpy(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.ndarray | numpy.generic)


def _from_numpy(value: Any) -> Any:
    if value.dtype.kind == "M":  # a time in nanoseconds would become a bare number
        return value.astype(str).tolist()
    return value.tolist()


def _is_model(value: Any) -> bool:
    """Return whether a value is one of Pydantic's models or dataclasses."""
    return hasattr(type(value), "__pydantic_serializer__")


def _is_plain_dataclass(value: Any) -> bool:
    return dataclasses.is_dataclass(type(value)) and not _is_model(value)


def _convert_with_pydantic(value: Any, parents: tuple[int, ...]) -> Json:
    with forks.postponed():
        from pydantic_core import to_jsonable_python

    # A model's own serializer may raise anything, and one that holds itself raises RecursionError.
    with suppress(Exception):
        if not _would_be_spoiled(value):
            return to_jsonable_python(value, by_alias=False, round_trip=True)
        if _is_model(value):
            # This leaves the values of its fields as Python objects.
            fields = value.__pydantic_serializer__.to_python(value, by_alias=False, round_trip=True)
            return to_json(fields, parents)
    return value


def _would_be_spoiled(value: Any) -> bool:
    """Return whether a value holds something that Pydantic would not turn into faithful JSON.

    It consumes an iterator, masks a secret, refuses an image's bytes and NumPy's values, and lists a set in
    an order that differs between processes.
    """
    if isinstance(value, Iterator | type) or hasattr(type(value), "get_secret_value") or _is_numpy(value):
        return True
    if isinstance(value, bytes | bytearray):
        return is_binary_text(_bytes_as_text(value))
    if isinstance(value, set | frozenset) and all(isinstance(member, str | Enum) for member in value):
        return True
    return any(map(_would_be_spoiled, _parts(value)))


def _parts(value: Any) -> Collection[Any]:
    """Return the values that Pydantic would convert along with this one."""
    if isinstance(value, dict | MappingProxyType):
        return value.values()
    if isinstance(value, list | tuple | deque | set | frozenset):
        return value
    return _fields_of(value).values()


def _fields_of(value: Any) -> dict[str, Any]:
    """Return the fields of a dataclass or a Pydantic model, by name. Any other value has none."""
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return {name: getattr(value, name) for name in names if hasattr(value, name)}
    if hasattr(type(value), "model_fields"):
        excluded = {name for name, field in type(value).model_fields.items() if field.exclude}
        values = {**vars(value), **(value.model_extra or {})}
        return {name: part for name, part in values.items() if name not in excluded}
    return {}
