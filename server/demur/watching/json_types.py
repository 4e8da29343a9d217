"""Telling the types that JSON holds as they are from those that have to be rebuilt."""

import collections.abc
import sys
from typing import Any, ForwardRef, Literal, LiteralString, TypeVar, get_args, get_origin

from demur.domain.jsontext import Json
from demur.watching.annotations import Namespace, alternatives, is_typed_dict

_SCALARS = (Any, object, str, LiteralString, int, float, bool)
LIST_TYPES = (list, collections.abc.Sequence, collections.abc.Collection, collections.abc.Iterable)
DICT_TYPES = (dict, collections.abc.Mapping, collections.abc.MutableMapping)


def is_plain(annotation: Any, namespace: Namespace) -> bool:
    """Return whether every value of a type is the same after a trip through JSON."""
    waiting = [annotation]
    seen = []  # a type may hold itself
    while waiting:
        for option in alternatives(waiting.pop()):
            if option in seen:
                continue
            seen.append(option)
            parts = _part_types(option, namespace)
            if parts is None:
                return False
            waiting += parts
    return True


def is_container_for(value: Json, annotation: Any) -> bool:
    """Return whether a value is a list and the type a kind of list, or both are dicts."""
    origin = get_origin(annotation) or annotation
    if isinstance(value, list):
        return origin in LIST_TYPES
    return isinstance(value, dict) and (origin in DICT_TYPES or is_typed_dict(origin))


def has_text_keys(arguments: tuple[Any, ...]) -> bool:
    """Return whether the keys of a `dict[K, V]` are text, as those of JSON are."""
    if not arguments:
        return True
    for key_type in alternatives(arguments[0]):
        key_types = [key_type]
        if get_origin(key_type) is Literal:
            key_types = [type(key) for key in get_args(key_type)]
        if any(cls not in (str, Any, object) for cls in key_types):
            return False
    return True


def is_numpy_type(annotation: Any) -> bool:
    """Return whether a type is one of NumPy's arrays or numbers."""
    cls = get_origin(annotation) or annotation
    return getattr(cls, "__module__", "").partition(".")[0] == "numpy"


def holds_numpy(annotation: Any, namespace: Namespace, seen: list[Any]) -> bool:
    """Return whether a type has one of NumPy's at any depth. `seen` collects the types already searched."""
    if "numpy" not in sys.modules:
        return False
    for option in alternatives(annotation):
        if is_numpy_type(option):
            return True
        if option in seen:
            continue
        seen.append(option)
        parts = [*get_args(option)]
        if hasattr(option, "model_fields"):
            parts += (namespace.members(option) or {}).values()
        if any(holds_numpy(part, namespace, seen) for part in parts):
            return True
    return False


def _part_types(annotation: Any, namespace: Namespace) -> list[Any] | None:
    """Return the types of the parts of one of JSON's own types, or None for any other type."""
    origin = get_origin(annotation) or annotation
    arguments = get_args(annotation)
    if annotation in _SCALARS or isinstance(annotation, TypeVar):
        return []
    if isinstance(annotation, ForwardRef):
        return [namespace.resolve(annotation.__forward_arg__)]
    if origin is Literal:
        return [type(argument) for argument in arguments]
    if origin in LIST_TYPES:
        return list(arguments)
    if origin in DICT_TYPES and has_text_keys(arguments):
        return list(arguments)
    if is_typed_dict(origin):
        return list((namespace.members(annotation) or {}).values())
    return None
