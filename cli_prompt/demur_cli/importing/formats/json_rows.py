"""Reads the rows of a JSON file. They may be laid out in three ways.

    plain      JSON Lines, arrays of rows, or one row alone
    keyed      {"t1": ROW, "t2": ROW}
    wrapped    {"count": 2, "data": [ROW, ROW]}

A file that is one object could be any of the three, so its keys are surveyed before its rows are read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TextIO, assert_never

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.importing.columns import fold_name, starts_in
from demur_cli.importing.findings import quote_all
from demur_cli.importing.formats.json_scanner import JsonScanner
from demur_cli.importing.rows import Row

_Layout = Literal["plain", "keyed", "wrapped"]

_MAX_ROW_LISTS = 50  # to remember, since a file may have any number of keys


@dataclass
class _Survey:
    """What the object at the start of a file holds."""

    is_whole_file: bool = False
    column_keys: set[str] = field(default_factory=set)  # its keys that start a needed column, folded
    row_list_keys: list[str] = field(default_factory=list)  # its keys that hold a list of objects
    has_objects: bool = False
    has_other_values: bool = False


def read_rows(text: TextIO, path: Path, columns: Sequence[str], notes: list[str]) -> Iterator[Row]:
    """Yield each row. `columns` are in every row, and tell a lone row from an object that holds rows."""
    survey = _survey(JsonScanner(text, path), columns)
    layout = _layout(survey, columns, path)
    scanner = JsonScanner(text, path)
    match layout:
        case "plain":
            yield from _plain_rows(scanner)
        case "keyed":
            for key in scanner.object_keys():
                yield scanner.read_value(key)
        case "wrapped":
            [rows_key] = survey.row_list_keys
            notes.append(f"The rows were read from the list under {quote(rows_key)}.")
            yield from _rows_under(scanner, rows_key)
        case _:
            assert_never(layout)


def _plain_rows(scanner: JsonScanner) -> Iterator[Row]:
    while character := scanner.peek():
        if character == "[":
            yield from scanner.array_elements()
        else:
            yield scanner.read_value()


def _rows_under(scanner: JsonScanner, rows_key: str) -> Iterator[Row]:
    for key in scanner.object_keys():
        if key == rows_key:
            yield from scanner.array_elements()
        else:
            _skip_value(scanner)


def _survey(scanner: JsonScanner, columns: Sequence[str]) -> _Survey:
    survey = _Survey()
    if scanner.peek() != "{":
        return survey
    column_starts = set()
    for column in columns:
        first_step, _, _ = column.partition(".")
        column_starts |= {fold_name(column), fold_name(first_step)}
    for key in scanner.object_keys():
        if fold_name(key) in column_starts:
            survey.column_keys.add(fold_name(key))
        value_type = _skip_value(scanner)
        if value_type == "object":
            survey.has_objects = True
        else:
            survey.has_other_values = True
        if value_type == "list of objects" and len(survey.row_list_keys) < _MAX_ROW_LISTS:
            survey.row_list_keys.append(key)
    survey.is_whole_file = not scanner.peek()
    return survey


def _skip_value(scanner: JsonScanner) -> Literal["object", "list of objects", "other"]:
    """Pass over the next value, and say what it was."""
    if scanner.peek() == "[":
        element_is_object = {isinstance(row.fields, dict) for row in scanner.array_elements()}
        if element_is_object == {True}:
            return "list of objects"
    elif isinstance(scanner.read_value().fields, dict):
        return "object"
    return "other"


def _layout(survey: _Survey, columns: Sequence[str], path: Path) -> _Layout:
    is_a_row = all(starts_in(column, survey.column_keys) for column in columns)
    if is_a_row or not survey.is_whole_file:
        return "plain"
    if len(survey.row_list_keys) > 1:
        raise InputError(
            f"{path}, line 1: there are several lists of rows, under {quote_all(survey.row_list_keys)}. "
            "Import one at a time."
        )
    if not survey.has_other_values:
        return "keyed"
    if survey.column_keys:
        return "plain"  # a row that lacks some of the columns, which the error will name
    if survey.row_list_keys:
        return "wrapped"
    if survey.has_objects:
        return "keyed"
    return "plain"
