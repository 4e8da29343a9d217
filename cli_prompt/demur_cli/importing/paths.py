"""Finds a column in a row.

A column's name is matched without regard to case, spaces, `_` and `-`. If no field has that name, it is read
as a path into nested fields, and may lead into JSON that a string holds, or OpenTelemetry's typed values:

    vars.title    messages[0].content    messages[-1]    messages[:-1]    attributes[key=model]    votes[*].is
"""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from demur.domain import jsontext
from demur.domain.errors import InputError, MalformedError
from demur.domain.fields import value_text
from demur.domain.jsontext import Json, JsonObject, quote

ABSENT: Any = object()  # the row has no such field, which is not the same as null

EVERY = "*"
EVERY_ENTRY = f"[{EVERY}]"
INDEX_STEP = re.compile(r"\[-?\d{1,9}\]|\.\d{1,9}(?=[.\[]|$)")
ENTRY_STEP = re.compile(rf"\[[^\]=]+=[^\]]*\]|{INDEX_STEP.pattern}")  # an index, or one like [key=model]

Cells = dict[str, Json]  # a row's values, or ABSENT, by the paths that they were asked for by
EntryName = str | int  # a key in an object, or a position from 1 in a list
Entries = dict[tuple[EntryName, ...], Json]  # the values at a path, by the entry that each `[*]` stood for

_IGNORED_IN_NAMES = re.compile(r"[\s_\ufeff\u200b]|(?!^-\d+$)-")  # but the index -1 keeps its sign
_STEP = re.compile(r"\[(-?\d{1,9}|:-1|\*|[^\]=]+=[^\]]*)\]|\.")  # a step in brackets, or the dot between two
_INDEX = re.compile(r"-?\d{1,9}")
_WHOLE_NUMBER = re.compile(r"-?\d{1,19}")
_ALL_BUT_LAST = ":-1"
_PLAIN_TYPES = ("stringValue", "boolValue", "doubleValue", "bytesValue")  # of OpenTelemetry's values
_FENCED_JSON = re.compile(r"```(?:json\w*)?\s*([{\[].*?[}\]])\s*```", re.DOTALL | re.IGNORECASE)


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    """Return the form in which names are compared: `Model_Name` and `model name` are both `modelname`."""
    return _IGNORED_IN_NAMES.sub("", unicodedata.normalize("NFKC", name)).casefold()


def steps_of(path: str) -> list[str]:
    """Cut a path into its keys and indexes: `a[0].b` has `a`, `0` and `b`."""
    return [step for step in _STEP.split(path) if step]


@lru_cache(maxsize=1024)
def path_splits(path: str) -> list[tuple[str, str | None]]:
    """List each way to cut a path into a key, which may hold dots, and the rest. Longer keys come first."""
    steps = steps_of(path)
    splits: list[tuple[str, str | None]] = [(path, None)]
    if len(steps) == 1 and path.startswith("["):
        splits.append((steps[0], None))
    for cut in reversed(range(1, len(steps))):
        rest = [f"[{step}]" if "=" in step else step for step in steps[cut:]]
        splits.append((".".join(steps[:cut]), ".".join(rest)))
    return splits


def starts_in(path: str, names: Iterable[str]) -> bool:
    """Return whether a path could be found in a row that has fields with these names."""
    keys = {fold_name(key) for key, _ in path_splits(path)}
    return not keys.isdisjoint(map(fold_name, names))


def contains(outer: str, inner: str) -> bool:
    """Return whether two paths are the same, or the first leads to something that holds the second."""
    for outer_step, inner_step in zip(steps_of(outer), steps_of(inner), strict=False):
        may_be_last = inner_step == "-1" or not inner_step.startswith("-")
        if inner_step == EVERY or (outer_step == _ALL_BUT_LAST and not may_be_last):
            return True
        if fold_name(outer_step) != fold_name(inner_step):
            return False
    return len(steps_of(outer)) <= len(steps_of(inner))


def counted_from_end(fields: JsonObject, path: str) -> str:
    """Name each entry in a path by its negative index: of two messages, `messages[1]` is `messages[-1]`."""
    for step in reversed(list(ENTRY_STEP.finditer(path))):
        list_path, rest = path[: step.start()], path[step.end() :]
        entries = parse_embedded_json(without_types(find(fields, list_path)))
        if not isinstance(entries, list):
            continue
        written = step[0].strip("[.]")
        entry = child_of(entries, written)
        if entry is not ABSENT:
            index = entries.index(entry) if "=" in written else int(written) % len(entries)
            path = f"{list_path}[{index - len(entries)}]{rest}"
    return path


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
    plain = without_types(value)
    if plain is value:
        return ABSENT
    return find(parse_embedded_json(plain), path)


def child_of(value: Json, step: str) -> Json:
    """Return an object's field or a list's entry, or ABSENT. An exact name wins over a similar one."""
    if isinstance(value, dict):
        if step in value:
            return value[step]
        matches = [child for name, child in value.items() if fold_name(name) == fold_name(step)]
        if len(matches) > 1:
            raise InputError(f"two columns are named {quote(step)}. Rename one.")
    elif not isinstance(value, list):
        return ABSENT
    elif step == _ALL_BUT_LAST:
        return value[:-1]
    elif _INDEX.fullmatch(step) and -len(value) <= int(step) < len(value):
        return value[int(step)]
    else:
        key, equals, wanted = step.partition("=")
        matches = [entry for entry in value if equals and _is_written_as(child_of(entry, key), wanted)]
        if any(match != matches[0] for match in matches):
            raise InputError(f"several entries match [{step}], and they differ. Use an index.")
    return matches[0] if matches else ABSENT


def _is_written_as(value: Json, text: str) -> bool:
    return isinstance(value, str | int) and value_text(value) == text


def find_entries(value: Json, path: str) -> Entries:
    """Return every value at a path. A path without `[*]` has at most one.

    In {"votes": [{"is": "keep"}, {}, {"is": "drop"}]}, `votes[*].is` has {(1,): "keep", (3,): "drop"}.
    """
    list_path, every_entry, rest = path.partition(EVERY_ENTRY)
    if list_path:
        value = find(parse_embedded_json(value), list_path)
    if value is ABSENT:
        return {}
    if not every_entry:
        return {(): value}
    value = parse_embedded_json(value)
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        raise InputError(f"{quote(value)} is not JSON, so it has no entries. Write it with json.dumps.")
    if not isinstance(value, dict | list):
        value = [value]  # some tools write a list of one as that value alone
    entries: Entries = {}
    for name, child in value.items() if isinstance(value, dict) else enumerate(value, 1):
        for names, found in find_entries(child, rest.removeprefix(".")).items():
            entries[name, *names] = found
    return entries


def is_attribute_list(value: Json) -> bool:
    """Return whether a value is a list of keys and values, as OpenTelemetry writes a span's attributes."""
    if not isinstance(value, list) or not value:
        return False
    return all(isinstance(entry, dict) and entry.keys() == {"key", "value"} for entry in value)


def without_types(value: Json) -> Json:
    """Turn one of OpenTelemetry's typed values, such as {"intValue": "42"}, into plain JSON. Others stay."""
    if not isinstance(value, dict) or len(value) != 1:
        return value
    match value:
        case {"arrayValue": {"values": list(entries)}}:
            return [without_types(entry) for entry in entries]
        case {"kvlistValue": {"values": pairs}} if is_attribute_list(pairs):
            return {str(pair["key"]): without_types(pair["value"]) for pair in pairs}
        case {"intValue": number} if _WHOLE_NUMBER.fullmatch(str(number)):
            return int(number)  # it is written as text, since JSON's numbers may not hold 64 bits
    return next((value[name] for name in _PLAIN_TYPES if name in value), value)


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
