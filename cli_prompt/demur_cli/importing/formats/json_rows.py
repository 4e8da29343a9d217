"""Reads the rows of a JSON file. They may be laid out in three ways.

    plain      JSON Lines, arrays of rows, or one row alone
    keyed      {"t1": ROW, "t2": ROW}
    wrapped    {"count": 2, "data": [ROW, ROW]}

A file that is one object could be any of the three, so its keys are surveyed before its rows are read.
Rows that lie deeper need --rows, which `json_places` follows.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TextIO, assert_never

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.importing.columns import fold_name, path_splits, starts_in
from demur_cli.importing.findings import quote_all
from demur_cli.importing.formats.json_places import find_places, rows_at
from demur_cli.importing.formats.json_scanner import JsonScanner
from demur_cli.importing.rows import ColumnsError, LogFile, Row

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


@dataclass
class JsonFile(LogFile):
    """A file of JSON or JSON Lines, whose places are paths."""

    text: TextIO

    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        if place:
            return self._rows_at(place)
        return self._rows_by_layout()

    def places(self) -> list[str]:
        with suppress(InputError):  # reading the rows says what is wrong with the file
            return find_places(self._scanner())
        return []

    def _scanner(self) -> JsonScanner:
        return JsonScanner(self.text, self.path)

    def _rows_at(self, place: str) -> Iterator[Row]:
        scanner = self._scanner()
        has_rows = False
        while scanner.peek():  # JSON Lines may hold a page of rows on each line
            for row in rows_at(scanner, place):
                has_rows = True
                yield row
        if not has_rows:
            raise ColumnsError(f"{self.path} has no rows at {quote(place)}.")

    def _rows_by_layout(self) -> Iterator[Row]:
        columns = self.wanted.in_every_row
        survey = _survey(self._scanner(), columns)
        layout = _layout(survey, columns, self.path)
        scanner = self._scanner()
        match layout:
            case "plain":
                yield from _plain_rows(scanner)
            case "keyed":
                yield from rows_at(scanner, None)
            case "wrapped":
                [rows_key] = survey.row_list_keys
                self.notes.append(f"The rows were read from the list under {quote(rows_key)}.")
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
            scanner.skip_value()


def _survey(scanner: JsonScanner, columns: Sequence[str]) -> _Survey:
    survey = _Survey()
    if scanner.peek() != "{":
        return survey
    column_starts = set()
    for column in columns:
        column_starts |= {fold_name(split.key) for split in path_splits(column)}
    for key in scanner.object_keys():
        if fold_name(key) in column_starts:
            survey.column_keys.add(fold_name(key))
        if scanner.peek() == "{":
            survey.has_objects = True
        else:
            survey.has_other_values = True
        if scanner.count_listed_objects() and len(survey.row_list_keys) < _MAX_ROW_LISTS:
            survey.row_list_keys.append(key)
    survey.is_whole_file = not scanner.peek()
    return survey


def _layout(survey: _Survey, columns: Sequence[str], path: Path) -> _Layout:
    is_a_row = all(starts_in(column, survey.column_keys) for column in columns)
    if is_a_row or not survey.is_whole_file:
        return "plain"
    if len(survey.row_list_keys) > 1:
        raise ColumnsError(
            f"{path}, line 1: there are several lists of rows, under {quote_all(survey.row_list_keys)}. "
            "Name one with --rows."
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
