"""Reads a path with `[*]`, which stands for every entry of a list or an object.

In the row {"votes": [{"is": "keep"}, {}, {"is": "drop"}]}, the path `votes[*].is` has the entries
{(1,): "keep", (3,): "drop"}.
"""

import re
from collections.abc import Iterable

from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur_cli.importing.cells import is_empty
from demur_cli.importing.columns import ABSENT, EVERY_ENTRY, find, parse_embedded_json

EntryName = str | int  # a key in an object, or a position from 1 in a list
Position = tuple[EntryName, ...]  # a name for each `[*]` of a path

_LEADING_INDEX = re.compile(r"^\[(\d+)\]")  # as after the star in `votes[*][0]`
_INDEX_STEP = re.compile(r"\[\d+\]|\.\d+(?=[.\[]|$)")


class Entries(dict[Position, Json]):
    """The values at a path, by where each was found."""

    def value_of(self, name: EntryName | None) -> Json:
        """Return what one entry of the outermost list holds: ABSENT, its value, or a list of several."""
        values = [value for position, value in self.items() if position[0] == name]
        if len(values) == 1:
            return values[0]
        return values or ABSENT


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
    path_in_entry = _LEADING_INDEX.sub(r"\1", rest).removeprefix(".")
    for name, child in _children(value):
        for position, found in find_entries(child, path_in_entry).items():
            entries[name, *position] = found
    return entries


def wider_paths(path: str) -> list[str]:
    """Write a path with `[*]` in place of each of its indexes in turn."""
    return [path[: step.start()] + EVERY_ENTRY + path[step.end() :] for step in _INDEX_STEP.finditer(path)]


def _children(value: Json) -> Iterable[tuple[EntryName, Json]]:
    """List the entries of a list or an object. Some tools write a list of one as that value alone."""
    value = parse_embedded_json(value)
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, list):
        return enumerate(value, 1)
    if is_empty(value):
        return []
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        raise InputError(
            f"{quote(value)} is not JSON, so {EVERY_ENTRY} cannot read its entries. It may be cut short, or "
            "be Python's notation. Write it with json.dumps."
        )
    return [(1, value)]
