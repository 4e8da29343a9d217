"""Rebuilding a frozen argument in its annotated type.

Pydantic does the work, but only on the parts that need it. Plain JSON is passed on exactly as it was
recorded, where Pydantic would drop a dict's unknown keys, make 1 into 1.0, or refuse a loose annotation.
"""

import collections.abc
import sys
from typing import Any, Literal, NotRequired, Required, TypeVar, get_args, get_origin

from demur import forks
from demur.converting import bytes_from_text, to_json
from demur.domain import jsontext
from demur.domain.jsontext import Json
from demur.watching.annotations import Namespace, alternatives, bare, is_typed_dict

_SCALARS = (Any, object, str, int, float, bool)
_LISTS = (list, collections.abc.Sequence, collections.abc.Collection, collections.abc.Iterable)
_OBJECTS = (dict, collections.abc.Mapping, collections.abc.MutableMapping)


def rebuild(value: Json, annotation: Any, namespace: Namespace) -> Any:
    """Return a JSON value as the annotated type. Raise what Pydantic raises if it does not fit."""
    if value is None or _is_plain(annotation, namespace, set()):
        return value
    if get_origin(annotation) in (Required, NotRequired):
        (annotation,) = get_args(annotation)
    cls = bare(annotation)
    origin = get_origin(cls) or cls
    arguments = get_args(cls)
    if origin in _LISTS and isinstance(value, list):
        return [rebuild(element, arguments[0], namespace) for element in value]
    if origin in _OBJECTS and arguments[0] is str and isinstance(value, dict):
        return {key: rebuild(child, arguments[1], namespace) for key, child in value.items()}
    if is_typed_dict(origin) and isinstance(value, dict):
        members = namespace.members(cls) or {}
        return {key: rebuild(child, members.get(key, Any), namespace) for key, child in value.items()}
    if origin is Literal and value in to_json(arguments):
        return arguments[to_json(arguments).index(value)]
    if origin in (bytes, bytearray) and isinstance(value, str):
        return origin(bytes_from_text(value))
    if getattr(origin, "__module__", "").partition(".")[0] == "numpy":
        return _rebuild_numpy(value, cls)
    with forks.postponed():
        from pydantic import TypeAdapter

    return TypeAdapter(annotation).validate_json(jsontext.encode(value), by_name=True)


def _is_plain(annotation: Any, namespace: Namespace, seen: set[int]) -> bool:
    """Return whether every value of a type is the same after a trip through JSON."""
    if id(annotation) in seen:
        return True
    seen = seen | {id(annotation)}
    for option in alternatives(annotation):
        parts = _part_types(option, namespace)
        if parts is None or not all(_is_plain(part, namespace, seen) for part in parts):
            return False
    return True


def _part_types(annotation: Any, namespace: Namespace) -> list[Any] | None:
    """Return the types of the parts of one of JSON's own types, or None for any other type."""
    origin = get_origin(annotation) or annotation
    arguments = get_args(annotation)
    if annotation in _SCALARS or isinstance(annotation, TypeVar):
        return []
    if origin is Literal:
        return [type(argument) for argument in arguments]
    if origin in _LISTS:
        return list(arguments)
    if origin in _OBJECTS and arguments[:1] != (int,):
        return list(arguments)
    if is_typed_dict(origin):
        return list((namespace.members(annotation) or {}).values())
    return None


def _rebuild_numpy(value: Json, annotation: Any) -> Any:
    numpy = sys.modules["numpy"]
    if isinstance(annotation, type) and issubclass(annotation, numpy.generic):
        return annotation(value)
    for argument in get_args(annotation):
        if get_origin(argument) is numpy.dtype:
            (argument,) = get_args(argument)
        if argument in numpy.sctypeDict.values():
            return numpy.array(value, dtype=argument)
    return numpy.array(value)
