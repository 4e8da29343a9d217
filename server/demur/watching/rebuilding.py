"""Rebuilding a frozen argument in its annotated type.

Pydantic does the work, but only on the parts that need it. Plain JSON is passed on exactly as it was
recorded, where Pydantic would drop a dict's unknown keys, make 1 into 1.0, or refuse a loose annotation.
Containers and dataclasses are therefore taken apart here, as are the bytes and NumPy values that
`demur.converting` wrote in its own way.
"""

import dataclasses
import sys
from contextlib import suppress
from typing import Any, ForwardRef, Literal, NotRequired, Required, get_args, get_origin

from demur import forks
from demur.converting import bytes_from_text, is_binary_text, to_json
from demur.domain import jsontext
from demur.domain.jsontext import Json, JsonObject
from demur.watching.annotations import Namespace, alternatives, bare, is_typed_dict
from demur.watching.json_types import (
    DICT_TYPES,
    LIST_TYPES,
    has_text_keys,
    holds_numpy,
    is_container_for,
    is_numpy_type,
    is_plain,
)

_BYTES = (bytes, bytearray)


def rebuild(value: Json, annotation: Any, namespace: Namespace) -> Any:
    """Return a JSON value as the annotated type. Raise what Pydantic, or the type, raises if it cannot."""
    if isinstance(annotation, ForwardRef):  # how an alias that holds itself names itself
        annotation = namespace.resolve(annotation.__forward_arg__)
    if value is None or is_plain(annotation, namespace):
        return value
    if get_origin(annotation) in (Required, NotRequired):
        (annotation,) = get_args(annotation)
    if len(alternatives(annotation)) > 1:
        return _rebuild_union(value, annotation, namespace)

    cls = bare(annotation)
    origin = get_origin(cls) or cls
    arguments = get_args(cls)
    if is_numpy_type(cls):
        return _rebuild_numpy(value, cls)
    if origin in _BYTES and isinstance(value, str):
        return origin(bytes_from_text(value))
    if origin is Literal and value in to_json(arguments):
        return arguments[to_json(arguments).index(value)]
    if origin in LIST_TYPES and isinstance(value, list):
        return [rebuild(element, arguments[0], namespace) for element in value]
    if origin is tuple and arguments and isinstance(value, list):
        return _rebuild_tuple(value, arguments, namespace)
    if origin in DICT_TYPES and has_text_keys(arguments) and isinstance(value, dict):
        return {key: rebuild(child, arguments[1], namespace) for key, child in value.items()}
    if is_typed_dict(origin) and isinstance(value, dict):
        return _rebuild_members(value, cls, namespace)
    if _is_plain_dataclass(cls) and isinstance(value, dict):
        return _rebuild_dataclass(value, cls, namespace)
    if hasattr(cls, "model_fields") and isinstance(value, dict):
        return _rebuild_model(value, cls, namespace)
    return _validate_json(value, annotation)


def _validate_json(value: Json, annotation: Any) -> Any:
    with forks.postponed():
        from pydantic import TypeAdapter

    return TypeAdapter(annotation).validate_json(jsontext.encode(value), by_alias=False, by_name=True)


def _rebuild_union(value: Json, annotation: Any, namespace: Namespace) -> Any:
    """Rebuild a value as the member of a union that gives the same JSON again, if one does."""
    options = alternatives(annotation)
    if bytes in options and is_binary_text(value):
        return bytes_from_text(value)
    if isinstance(value, str | int | float) and type(value) in options:
        return value
    # Pydantic is best at choosing among models, but lacks some types. Any validator may raise anything.
    with suppress(Exception):
        rebuilt = _validate_json(value, annotation)
        if _freezes_to(rebuilt, value):
            return rebuilt
    for option in options:
        if not is_plain(option, namespace):
            with suppress(Exception):
                rebuilt = rebuild(value, option, namespace)
                if _freezes_to(rebuilt, value):
                    return rebuilt
    if any(is_plain(option, namespace) and is_container_for(value, option) for option in options):
        return value
    return _validate_json(value, annotation)  # an imported value may leave out what has a default


def _freezes_to(rebuilt: Any, value: Json) -> bool:
    """Return whether recording what was rebuilt would give the same JSON again."""
    frozen = to_json(rebuilt)
    return not jsontext.find_errors(frozen) and jsontext.dumps(frozen) == jsontext.dumps(value)


def _rebuild_tuple(value: list[Json], types: tuple[Any, ...], namespace: Namespace) -> tuple[Any, ...]:
    if types[1:] == (...,):
        types = types[:1] * len(value)
    if len(types) != len(value):
        raise ValueError(f"It has {len(value)} elements.")
    return tuple(rebuild(element, cls, namespace) for element, cls in zip(value, types, strict=True))


def _rebuild_members(value: JsonObject, cls: Any, namespace: Namespace) -> dict[str, Any]:
    members = namespace.members(cls) or {}
    return {name: rebuild(child, members.get(name, Any), namespace) for name, child in value.items()}


def _rebuild_dataclass(value: JsonObject, cls: Any, namespace: Namespace) -> Any:
    """Make a dataclass, and put back any field that its `__init__` leaves out or changes a second time."""
    members = _rebuild_members(value, cls, namespace)
    fields = [field for field in dataclasses.fields(cls) if field.name in members]
    instance = cls(**{field.name: members[field.name] for field in fields if field.init})
    for field in fields:
        if not _freezes_to(getattr(instance, field.name, None), value[field.name]):
            object.__setattr__(instance, field.name, members[field.name])  # it may be frozen
    return instance


def _rebuild_model(value: JsonObject, cls: Any, namespace: Namespace) -> Any:
    """Make a Pydantic model. Its fields that hold an image or an array are rebuilt for it first."""
    rebuilt = {}
    for name, member in (namespace.members(cls) or {}).items():
        if name in value and (_holds_binary(value[name]) or holds_numpy(member, namespace, [])):
            rebuilt[name] = rebuild(value[name], member, namespace)
    if not rebuilt:
        return _validate_json(value, cls)
    return cls.model_validate({**value, **rebuilt}, strict=False, by_alias=False, by_name=True)


def _holds_binary(value: Json) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_binary, value.values()))
    if isinstance(value, list):
        return any(map(_holds_binary, value))
    return is_binary_text(value)


def _is_plain_dataclass(cls: Any) -> bool:
    """Return whether a type is a dataclass that is neither Pydantic's nor generic, like `Box[date]`."""
    return isinstance(cls, type) and dataclasses.is_dataclass(cls) and not hasattr(cls, "__pydantic_fields__")


def _rebuild_numpy(value: Json, annotation: Any) -> Any:
    """Make an array or a number, with the annotation's `dtype` if it names one."""
    numpy = sys.modules["numpy"]
    dtype = None
    for candidate in (annotation, *get_args(annotation)):
        if get_origin(candidate) is numpy.dtype:
            (candidate,) = get_args(candidate)
        if candidate in numpy.sctypeDict.values():
            dtype = candidate
    return numpy.array(value, dtype=dtype)[()]  # this index makes a number of an array without dimensions
