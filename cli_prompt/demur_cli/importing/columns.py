"""Finds a column in a row.

A column's name is matched without regard to case, spaces, `_` and `-`. If no field has that name, it is read
as a path into nested fields, such as `vars.title` or `messages[0].content`. A path may lead into JSON that a
string holds. `entries` reads a path with `[*]`.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from demur.domain import jsontext
from demur.domain.errors import InputError, MalformedError
from demur.domain.jsontext import Json, JsonObject, ObjectWithRepeatedKey, quote

ABSENT: Any = object()  # the row has no such field, which is not the same as null

EVERY = "*"
EVERY_ENTRY = f"[{EVERY}]"

Cells = dict[str, Json]  # a row's values, or ABSENT, by the names that they were asked for by

_IGNORED_IN_NAMES = re.compile(r"[\s_\-\ufeff\u200b]+")
_INDEX_IN_BRACKETS = re.compile(r"\[(\d{1,9}|\*)\]")
_FENCED_JSON = re.compile(r"```(?:json\w*)?\s*([{\[].*?[}\]])\s*```", re.DOTALL | re.IGNORECASE)
_MAX_INDEX_DIGITS = 9
_LISTED_PATH_DEPTH = 10
_LISTED_ENTRIES = 2  # of a list: enough to get past a chat's system message
_LISTED_FIELDS = 200  # of an object


class PathSplit(NamedTuple):
    """A path, cut into the key of a field and the path inside that field."""

    key: str
    rest: str | None


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    """Return the form in which names are compared: `Model_Name` and `model name` are both `modelname`."""
    return _IGNORED_IN_NAMES.sub("", unicodedata.normalize("NFKC", name)).casefold()


def fold_names(names: Iterable[str]) -> set[str]:
    """Fold each name that is not empty."""
    return {fold_name(name) for name in names if name}


@lru_cache(maxsize=1024)
def path_splits(path: str) -> tuple[PathSplit, ...]:
    """List each way to cut a path, the longest key first. There are several, because a key may hold dots."""
    steps = _with_dots(path).split(".")
    splits = [PathSplit(path, None)]
    for cut in reversed(range(1, len(steps))):
        splits.append(PathSplit(".".join(steps[:cut]), ".".join(steps[cut:])))
    return tuple(splits)


def last_step(path: str) -> str:
    """Return the last key or index of a path."""
    return _with_dots(path).rpartition(".")[-1]


def starts_in(path: str, folded_names: set[str]) -> bool:
    """Return whether a path could be found in a row that has these fields."""
    return any(fold_name(split.key) in folded_names for split in path_splits(path))


def contains(outer: str, inner: str) -> bool:
    """Return whether two paths are the same, or the first leads to an object that holds the second."""
    list_path, every_entry, _ = inner.partition(EVERY_ENTRY)
    if every_entry and contains(list_path, outer):
        return True
    return starts_in(inner, {fold_name(_with_dots(outer)), fold_name(outer)})


def find(value: Json, path: str) -> Json:
    """Return the value at a path, or ABSENT."""
    if type(value) is dict and path in value:  # nearly every cell is found this way
        return value[path]
    for key, rest in path_splits(path):
        child = _child(value, key)
        if child is not ABSENT and rest is not None:
            child = find(parse_embedded_json(child), rest)
        if child is not ABSENT:
            return child
    return ABSENT


def values_by_path(fields: JsonObject) -> dict[str, Json]:
    """Return the columns that a row has, with their values, to show to someone who needs to name them."""
    values: dict[str, Json] = {}
    for key, value in islice(fields.items(), _LISTED_FIELDS):
        if key:
            values.update(_leaves(value, key, _LISTED_PATH_DEPTH))
    return values


def parse_embedded_json(value: Json) -> Json:
    """Parse a string that holds JSON, or one Markdown fence of it. Any other value stays as it is.

    Tracing tools store JSON in strings, and some encode it twice. Models put it in fences.
    """
    while isinstance(value, str):
        parsed = _json_in(value)
        if parsed is ABSENT:
            break
        value = parsed
    return value


def _json_in(text: str) -> Json:
    if text.lstrip().startswith(("{", "[", '"')):
        with suppress(MalformedError):
            return jsontext.loads(text)
    fenced = _FENCED_JSON.findall(text)
    if len(fenced) == 1:
        with suppress(MalformedError):
            return jsontext.loads(fenced[0])
    return ABSENT


def _leaves(value: Json, path: str, depth: int) -> Iterator[tuple[str, Json]]:
    value = parse_embedded_json(value)
    if depth and value and isinstance(value, dict):
        for key, child in islice(value.items(), _LISTED_FIELDS):
            yield from _leaves(child, f"{path}.{key}", depth - 1)
    elif depth and value and isinstance(value, list):
        for index, child in enumerate(value[:_LISTED_ENTRIES]):
            yield from _leaves(child, f"{path}[{index}]", depth - 1)
    else:
        yield path, value


def _with_dots(path: str) -> str:
    """Write `a[0].b` as `a.0.b`."""
    return _INDEX_IN_BRACKETS.sub(r".\1", path)


def _child(value: Json, key: str) -> Json:
    """Return an object's field or a list's element, or ABSENT."""
    if isinstance(value, dict):
        return _field(value, key)
    is_index = key.isdecimal() and len(key) <= _MAX_INDEX_DIGITS
    if isinstance(value, list) and is_index and int(key) < len(value):
        return value[int(key)]
    return ABSENT


def _field(fields: JsonObject, key: str) -> Json:
    """Return the field with exactly this name, or else the one whose name folds to the same."""
    if key in fields and not isinstance(fields, ObjectWithRepeatedKey):
        return fields[key]
    exact, similar = [], []
    for name, value in fields.items():
        if name == key:
            exact.append(value)
        elif fold_name(name) == fold_name(key):
            similar.append(value)
    matches = exact or similar
    if len(matches) > 1:
        raise InputError(f"two columns are named {quote(key)}, so it is unclear which is meant. Rename one.")
    return matches[0] if matches else ABSENT
