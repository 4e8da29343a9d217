"""Finds a column in a row.

A column's name is matched without regard to case, spaces, `_` and `-`. If no field has that name, it is read
as a path into nested fields, and may lead into JSON that a string holds:

    vars.title    messages[0].content    messages[-1]    messages[:-1]    attributes[key=model]    votes[*].is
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
from demur.domain.jsontext import Json, JsonObject, quote

ABSENT: Any = object()  # the row has no such field, which is not the same as null

EVERY = "*"
EVERY_ENTRY = f"[{EVERY}]"

Cells = dict[str, Json]  # a row's values, or ABSENT, by the paths that they were asked for by
EntryName = str | int  # a key in an object, or a position from 1 in a list

_IGNORED_IN_NAMES = re.compile(r"[\s_\-\ufeff\u200b]+")
_STEP = re.compile(r"\[(-?\d{1,9}|:-1|\*|[^\]=]+=[^\]]*)\]|\.")  # a step in brackets, or the dot between two
_INDEX = re.compile(r"-?\d{1,9}")
_INDEX_STEP = re.compile(r"\[-?\d+\]|\.\d+(?=[.\[]|$)")
_ALL_BUT_LAST = ":-1"
_FENCED_JSON = re.compile(r"```(?:json\w*)?\s*([{\[].*?[}\]])\s*```", re.DOTALL | re.IGNORECASE)
_LISTED_DEPTH = 10
_LISTED_ENTRIES = 2  # of a list: enough to get past a chat's system message
_LISTED_FIELDS = 200  # of an object


class PathSplit(NamedTuple):
    """A path, cut into the key of a field and the path inside that field."""

    key: str
    rest: str | None


class Entries(dict[tuple[EntryName, ...], Json]):
    """The values at a path with `[*]`, by the entry that each `[*]` stood for.

    In {"votes": [{"is": "keep"}, {}, {"is": "drop"}]}, `votes[*].is` has {(1,): "keep", (3,): "drop"}.
    """

    def value_of(self, name: EntryName | None) -> Json:
        """Return what one entry of the outermost list holds: ABSENT, its value, or a list of several."""
        values = [value for names, value in self.items() if names[0] == name]
        if len(values) == 1:
            return values[0]
        return values or ABSENT


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    """Return the form in which names are compared: `Model_Name` and `model name` are both `modelname`."""
    return _IGNORED_IN_NAMES.sub("", unicodedata.normalize("NFKC", name)).casefold()


def fold_names(names: Iterable[str]) -> set[str]:
    """Fold each name that is not empty."""
    return {fold_name(name) for name in names if name}


def steps_of(path: str) -> list[str]:
    """Cut a path into its keys and indexes: `a[0].b` has `a`, `0` and `b`."""
    return [step for step in _STEP.split(path) if step]


@lru_cache(maxsize=1024)
def path_splits(path: str) -> tuple[PathSplit, ...]:
    """List each way to cut a path, the longest key first. There are several, because a key may hold dots."""
    steps = steps_of(path)
    splits = [PathSplit(path, None)]
    if len(steps) == 1 and path.startswith("["):
        splits.append(PathSplit(steps[0], None))
    for cut in reversed(range(1, len(steps))):
        rest = [f"[{step}]" if "=" in step else step for step in steps[cut:]]
        splits.append(PathSplit(".".join(steps[:cut]), ".".join(rest)))
    return tuple(splits)


def starts_in(path: str, folded_names: set[str]) -> bool:
    """Return whether a path could be found in a row that has these fields."""
    return any(fold_name(split.key) in folded_names for split in path_splits(path))


def contains(outer: str, inner: str) -> bool:
    """Return whether two paths are the same, or the first leads to an object that holds the second."""
    outer_steps, inner_steps = steps_of(outer), steps_of(inner)
    if EVERY in inner_steps:  # any one entry is among them all
        length = inner_steps.index(EVERY)
        outer_steps, inner_steps = outer_steps[:length], inner_steps[:length]
    return list(map(_fold_step, outer_steps)) == list(map(_fold_step, inner_steps[: len(outer_steps)]))


def find(value: Json, path: str) -> Json:
    """Return the value at a path, or ABSENT."""
    if type(value) is dict and path in value:  # nearly every cell is found this way
        return value[path]
    for key, rest in path_splits(path):
        child = child_of(value, key)
        if child is not ABSENT and rest is not None:
            child = find(parse_embedded_json(child), rest)
        if child is not ABSENT:
            return child
    return ABSENT


def child_of(value: Json, step: str) -> Json:
    """Return an object's field or a list's entry, or ABSENT."""
    if isinstance(value, dict):
        return _field(value, step)
    if not isinstance(value, list):
        return ABSENT
    if step == _ALL_BUT_LAST:
        return value[:-1]
    if _INDEX.fullmatch(step) and -len(value) <= int(step) < len(value):
        return value[int(step)]
    key, equals, wanted = step.partition("=")
    if not equals or "[" in key:
        return ABSENT
    matches = [entry for entry in value if _as_written(child_of(entry, key)) == wanted]
    if any(match != matches[0] for match in matches):
        raise InputError(f"several entries match [{step}], so it is unclear which is meant. Use an index.")
    return matches[0] if matches else ABSENT


def find_entries(value: Json, path: str) -> Entries:
    """Return every value at a path, without those that are absent. A path without `[*]` has at most one."""
    list_path, every_entry, rest = path.partition(EVERY_ENTRY)
    if list_path:
        value = find(parse_embedded_json(value), list_path)
    entries = Entries()
    if value is ABSENT:
        return entries
    if not every_entry:
        return Entries({(): value})
    for name, child in entries_of(value):
        for names, found in find_entries(child, rest.removeprefix(".")).items():
            entries[name, *names] = found
    return entries


def entries_of(value: Json) -> Iterable[tuple[EntryName, Json]]:
    """List the entries of a list or an object. Some tools write a list of one as that value alone."""
    value = parse_embedded_json(value)
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, list):
        return enumerate(value, 1)
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        raise InputError(
            f"{quote(value)} is not JSON, so {EVERY_ENTRY} cannot read its entries. It may be cut short, or "
            "be Python's notation. Write it with json.dumps."
        )
    return [(1, value)]


def wider_paths(path: str) -> list[str]:
    """Write a path with `[*]` in place of each of its indexes in turn."""
    return [path[: step.start()] + EVERY_ENTRY + path[step.end() :] for step in _INDEX_STEP.finditer(path)]


def values_by_path(fields: JsonObject) -> dict[str, Json]:
    """Return the columns that a row has, with their values, to show to someone who needs to name them."""
    values: dict[str, Json] = {}
    for key, value in islice(fields.items(), _LISTED_FIELDS):
        if key:
            values.update(_leaves(value, key, _LISTED_DEPTH))
    return values


def is_attribute_list(value: Json) -> bool:
    """Return whether a value is a list of keys and values, as OpenTelemetry writes a span's attributes."""
    if not isinstance(value, list) or not value:
        return False
    return all(isinstance(entry, dict) and entry.keys() == {"key", "value"} for entry in value)


def parse_embedded_json(value: Json) -> Json:
    """Parse a string that holds JSON, or one Markdown fence of it. Any other value stays as it is.

    Tracing tools store JSON in strings, and some encode it twice. Models put it in fences.
    """
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("{", "[", '"')):
        with suppress(MalformedError):
            return parse_embedded_json(jsontext.loads(value))
    fenced = _FENCED_JSON.findall(value)
    if len(fenced) == 1:
        with suppress(MalformedError):
            return jsontext.loads(fenced[0])
    return value


def _leaves(value: Json, path: str, depth: int) -> Iterator[tuple[str, Json]]:
    value = parse_embedded_json(value)
    if not (depth and value and isinstance(value, dict | list)):
        yield path, value
    elif isinstance(value, dict):
        for key, child in islice(value.items(), _LISTED_FIELDS):
            yield from _leaves(child, f"{path}.{key}", depth - 1)
    elif is_attribute_list(value):
        for entry in value[:_LISTED_FIELDS]:
            yield from _leaves(entry["value"], f"{path}[key={entry['key']}].value", depth - 1)
    else:
        for index, child in enumerate(value[:_LISTED_ENTRIES]):
            yield from _leaves(child, f"{path}[{index}]", depth - 1)


def _field(fields: JsonObject, key: str) -> Json:
    """Return the field with exactly this name, or else the one whose name folds to the same."""
    if key in fields:
        return fields[key]
    matches = [value for name, value in fields.items() if _fold_step(name) == _fold_step(key)]
    if len(matches) > 1:
        raise InputError(f"two columns are named {quote(key)}, so it is unclear which is meant. Rename one.")
    return matches[0] if matches else ABSENT


@lru_cache(maxsize=4096)
def _fold_step(step: str) -> str:
    """Fold a name, but keep the sign of an index."""
    return step if _INDEX.fullmatch(step) else fold_name(step)


def _as_written(value: Json) -> str | None:
    if isinstance(value, str):
        return value
    return jsontext.dumps(value) if isinstance(value, int) else None
