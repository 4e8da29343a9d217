"""Finds rows that are nested inside a JSON file: at the path that --rows names, or wherever they may be."""

from collections.abc import Iterator
from typing import NamedTuple

from demur_cli.importing.columns import EVERY, fold_name, path_splits
from demur_cli.importing.formats.json_scanner import JsonScanner
from demur_cli.importing.rows import Row

_MAX_DEPTH = 5
_MAX_KEYS = 50  # to look into, since an object may have any number
_MAX_PLACES = 10


class _ObjectSurvey(NamedTuple):
    """An object's first keys, and the number of rows at each path inside it."""

    keys: set[str]
    row_counts: dict[str, int]


def rows_at(scanner: JsonScanner, path: str | None) -> Iterator[Row]:
    """Yield the rows at a path inside the next value. They are a list, or an object that is keyed by id."""
    if scanner.peek() not in ("[", "{"):
        scanner.skip_value()
    elif path is not None:
        yield from _rows_below(scanner, path)
    elif scanner.peek() == "[":
        yield from scanner.array_elements()
    else:
        for key in scanner.object_keys():
            yield scanner.read_value(key)


def find_places(scanner: JsonScanner) -> list[str]:
    """List the paths that hold rows in a file that is one object, those with the most rows first."""
    if scanner.peek() != "{":
        return []
    row_counts = _survey_object(scanner, "", _MAX_DEPTH).row_counts
    if scanner.peek():
        return []
    row_counts.pop("", None)
    return sorted(row_counts, key=row_counts.__getitem__, reverse=True)[:_MAX_PLACES]


def _rows_below(scanner: JsonScanner, path: str) -> Iterator[Row]:
    rest_by_key = {fold_name(split.key): split.rest for split in path_splits(path)}
    for key in scanner.keys_or_indexes():
        if fold_name(key) in rest_by_key:
            yield from rows_at(scanner, rest_by_key[fold_name(key)])
        elif EVERY in rest_by_key:
            yield from rows_at(scanner, rest_by_key[EVERY])
        else:
            scanner.skip_value()


def _survey_object(scanner: JsonScanner, path: str, depth: int) -> _ObjectSurvey:
    survey = _ObjectSurvey(set(), {})
    keys_of_children = []
    entries = 0
    for key in scanner.object_keys():
        entries += 1
        if entries > _MAX_KEYS or not depth:
            scanner.skip_value()
            continue
        survey.keys.add(key)
        child_path = f"{path}.{key}".removeprefix(".")
        if scanner.peek() == "{":
            child = _survey_object(scanner, child_path, depth - 1)
            keys_of_children.append(child.keys)
            survey.row_counts.update(child.row_counts)
        elif rows := scanner.count_listed_objects():
            survey.row_counts[child_path] = rows
    # Several objects that share a key, with nothing else beside them, are rows that are keyed by id.
    if len(keys_of_children) == len(survey.keys) > 1 and set.intersection(*keys_of_children):
        return _ObjectSurvey(survey.keys, {path: entries})
    return survey
