"""Copying a call's input and output quickly, so that writing them as JSON can be left to the sender."""

import math

from demur.client.encoding import encode
from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json

_MAX_PLAIN_INTEGER = 2**64


class _NotPlainError(Exception):
    """A value is not made only of the types and sizes that JSON certainly holds."""


def copy_json(value: Json, path: str, *, repeats: bool = False) -> Json:
    """Return a copy made of JSON's types, or raise an InputError that names the part which has no such form.

    Ordinary values are copied container by container, sharing their strings, which is several times quicker
    than encoding them. `repeats` tolerates an object whose keys collide once they are text.
    """
    try:
        return _copy_plain(value, depth=0)
    except _NotPlainError:
        pass
    copy = jsontext.loads(encode(value, path))
    errors = jsontext.find_errors(copy, path, repeats=repeats)
    if errors:
        raise InputError.naming(errors[:1])
    return copy


def _copy_plain(value: Json, depth: int) -> Json:
    value_type = type(value)
    if value is None or value_type is str or value_type is bool:
        return value
    if value_type is int and abs(value) < _MAX_PLAIN_INTEGER:
        return value
    if value_type is float and math.isfinite(value):
        return value
    if value_type is list and depth < limits.NESTING:
        return [_copy_plain(child, depth + 1) for child in value]
    if value_type is dict and depth < limits.NESTING:
        copy = {}
        for key, child in value.items():
            if type(key) is not str:
                raise _NotPlainError
            copy[key] = child if type(child) is str else _copy_plain(child, depth + 1)
        return copy
    raise _NotPlainError
