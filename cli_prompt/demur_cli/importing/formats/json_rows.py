"""Reads the rows of a JSON file. Without --rows, they may be laid out in three ways.

plain      JSON Lines, an array of rows, or one row alone
keyed      {"t1": ROW, "t2": ROW}
wrapped    {"count": 2, "data": [ROW, ROW]}
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TextIO

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject, quote
from demur.files.jsonl import BLANK, explain_slip
from demur_cli.importing import paths
from demur_cli.importing.findings import ColumnsError, quote_all
from demur_cli.importing.rows import LogFile, Row, is_decision, with_columns

MAX_DOCUMENT_CHARS = 512 * limits.MIB

_KeyedRows = Iterable[tuple[str | None, Json]]  # each row's fields, with its key if it has one

_NOT_BLANK = re.compile(f"[^{BLANK}]")
_DECODER = json.JSONDecoder()
_SURVEYED_DEPTH = 7
_SURVEYED_ENTRIES = 50  # of each list and object
_MAX_PLACES = 10


@dataclass
class JsonFile(LogFile):
    """A file of JSON or JSON Lines, whose places are paths."""

    text: TextIO

    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        number = 0
        for line, value in self._values():
            found: _KeyedRows = [(None, value)]
            if place:
                found = _rows_at(value, place, parents={})
            elif isinstance(value, list):
                found = _keyed_rows(value)
            elif self._only_object is not None:
                found = self._rows_of_only_object(value)
            for key, fields in found:
                number += 1
                yield Row(f"line {line}" if fields is value else f"row {number}", fields, key)
        if place and not number:
            raise ColumnsError(f"{self.path} has no rows at {quote(place)}.")

    def places(self) -> list[str]:
        row_counts: Counter[str] = Counter()
        with suppress(InputError):  # reading the rows says what is wrong with the file
            row_counts = _count_rows(self._only_object, "", _SURVEYED_DEPTH)
        return [place for place, _ in row_counts.most_common(_MAX_PLACES) if place]

    @cached_property
    def _only_object(self) -> JsonObject | None:
        """The object that is the whole file, if one is."""
        values = self._document or []
        if len(values) == 1 and isinstance(values[0][1], dict):
            return values[0][1]
        return None

    @cached_property
    def _document(self) -> list[tuple[int, Json]] | None:
        """All the file's values, each with the line on which it starts. For JSON Lines, None."""
        first_lines = [line for _, line in islice(self._lines(), 2)]
        with suppress(InputError):
            if len(first_lines) == 2 and self._parse(first_lines[0], 1):
                return None
        del first_lines
        self.text.seek(0)
        return self._parse(self.text.read(MAX_DOCUMENT_CHARS + 1), 1)

    def _values(self) -> Iterator[tuple[int, Json]]:
        if self._document is not None:
            yield from self._document
            return
        for number, line in self._lines():
            yield from self._parse(line, number)

    def _lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line that is not blank, with its number."""
        self.text.seek(0)
        number = 0
        while line := self.text.readline(MAX_DOCUMENT_CHARS + 1):
            number += 1
            if _NOT_BLANK.search(line):
                yield number, line

    def _parse(self, text: str, line: int) -> list[tuple[int, Json]]:
        """Parse the values in a text that starts on this line. `jq` writes several, one after another."""
        if len(text) > MAX_DOCUMENT_CHARS:
            raise InputError(
                f"{self.path} is a JSON document of more than {MAX_DOCUMENT_CHARS // limits.MIB} MiB. "
                "Write it as JSON Lines, with one row on each line, which may have any size."
            )
        values = []
        previous_start = end = 0
        while start := _NOT_BLANK.search(text, end):
            line += text.count("\n", previous_start, start.start())
            previous_start = start.start()
            try:
                value, end = _DECODER.raw_decode(text, start.start())
            except json.JSONDecodeError as error:
                line += text.count("\n", start.start(), min(error.pos, len(text.rstrip())))
                raise InputError(f"{self.path}, line {line}: {_explain(error)}") from None
            except (RecursionError, ValueError):
                problem = f"this is nested more than {limits.NESTING} levels deep, or has an endless number."
                raise InputError(f"{self.path}, line {line}: {problem}") from None
            values.append((line, value))
        return values

    def _rows_of_only_object(self, whole: JsonObject) -> _KeyedRows:
        """Tell whether an object is a row, is keyed by id, or wraps a list of rows."""
        names = paths.fold_names(whole)
        has_column = [paths.starts_in(column, names) for column in self.wanted.in_every_row]
        if all(has_column):
            return [(None, whole)]
        list_keys = [key for key, value in whole.items() if _is_row_list(value)]
        if len(list_keys) > 1:
            raise ColumnsError(
                f"{self.path}: there are several lists of rows, under {quote_all(list_keys)}. "
                "Name one with --rows."
            )
        is_object = [isinstance(value, dict) for value in whole.values()]
        if all(is_object):
            return whole.items()
        if list_keys and not any(has_column):
            self.notes.append(f"The rows were read from the list under {quote(list_keys[0])}.")
            return _keyed_rows(whole[list_keys[0]])
        if any(is_object) and not any(has_column):
            return whole.items()
        return [(None, whole)]  # a row that lacks some of the columns, which the error will name


def _explain(error: json.JSONDecodeError) -> str:
    if not error.doc[error.pos :].strip():
        return "the JSON ends too soon. Was the file cut short?"
    wrong_text, _, _ = error.doc[error.pos : error.pos + 20].partition("\n")
    advice = explain_slip(wrong_text) or "Correct it there."
    return f"not valid JSON: {error.msg.removesuffix(' at')} at {quote(wrong_text)}. {advice}"


def _keyed_rows(value: Json) -> _KeyedRows:
    """List the rows of a list, or of an object that is keyed by id."""
    if isinstance(value, dict):
        return value.items()
    return [(None, fields) for fields in value] if isinstance(value, list) else []


def _rows_at(value: Json, path: str | None, parents: JsonObject) -> _KeyedRows:
    """Yield the rows at a path, each with the columns of the objects around it, the nearest first."""
    value = paths.parse_embedded_json(value)
    if path is None:
        for key, fields in _keyed_rows(value):
            if isinstance(fields, dict) and not is_decision(fields):
                fields = with_columns(fields, parents)
            yield key, fields
        return
    for step, rest in paths.path_splits(path):
        if step == paths.EVERY:
            for _, child in _keyed_rows(value):
                yield from _rows_at(child, rest, parents)
        elif (child := paths.child_of(value, step)) is not paths.ABSENT:
            # The field that holds the rows is no column: as an input, it would give away their verdicts.
            columns = {key: other for key, other in _keyed_rows(value) if key and other is not child}
            yield from _rows_at(child, rest, with_columns(columns, parents))


def _is_row_list(value: Json) -> bool:
    is_list = isinstance(value, list) and bool(value) and not paths.is_attribute_list(value)
    return is_list and all(isinstance(entry, dict) for entry in value)


def _count_rows(value: Json, path: str, depth: int) -> Counter[str]:
    """Count the rows at each path inside a value."""
    counts: Counter[str] = Counter()
    if depth and _is_row_list(value):
        counts[path] = len(value)
        for entry in value[:_SURVEYED_ENTRIES]:
            counts += _count_rows(entry, path + paths.EVERY_ENTRY, depth - 1)
    elif depth and isinstance(value, dict):
        children = dict(islice(value.items(), _SURVEYED_ENTRIES))
        keys_of_children = [set(child) for child in children.values() if isinstance(child, dict)]
        # Several objects that share a key, with nothing else beside them, are rows that are keyed by id.
        if len(keys_of_children) == len(children) > 1 and set.intersection(*keys_of_children):
            return Counter({path: len(value)})
        for key, child in children.items():
            counts += _count_rows(child, f"{path}.{key}".removeprefix("."), depth - 1)
    return counts
