"""The row of a log, the file of rows that every format is read as, and picking columns and rows from it."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject, quote
from demur_cli.importing.cells import fold_value, text_of
from demur_cli.importing.findings import ColumnsError, ValueCounts, quote_all
from demur_cli.importing.paths import (
    ABSENT,
    EVERY_ENTRY,
    Cells,
    find,
    find_entries,
    fold_name,
    fold_names,
    values_by_path,
)

Pairs = tuple[tuple[str, str], ...]  # the two sides of each use of a flag such as --where COL=VALUE

FEW_NAMES = 8  # in a message that the list of all columns will follow


class Row(NamedTuple):
    """One row, and where it is in its file, as in "line 3". In a sound log, `fields` is an object."""

    position: str
    fields: Json
    key: str | None = None  # its key, in a JSON object that is keyed by id


class WantedColumns(NamedTuple):
    """The columns that will be read, by which a reader finds where the rows are."""

    in_every_row: Sequence[str]
    in_header: Sequence[str]


class CellStyle(NamedTuple):
    """What a file's format says about how to read its cells."""

    is_only_text: bool = False  # as in CSV. In JSON, each value has a type of its own.
    expects_decimal_comma: bool = False


@dataclass
class LogFile(ABC):
    """An open file, whose rows can be read from the start any number of times.

    A "place" is where the rows are in a file that has room for several tables: a path in JSON, or a sheet.
    """

    path: Path
    wanted: WantedColumns
    notes: list[str]  # what the user should know of how the file was read

    @abstractmethod
    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        """Yield each row. If the file has a header that lacks a `required` column, raise ColumnsError."""

    def places(self) -> list[str]:
        """List the places that hold rows, the likeliest first. It is empty where there is no choice."""
        return []

    def cell_style(self) -> CellStyle:
        """Return how the file's cells are written."""
        return CellStyle()

    def refuse_place(self, place: str | None) -> None:
        """Raise InputError if a place is named, for a format that has none."""
        if place:
            raise InputError(f"{self.path} holds one table, so --rows has no meaning for it. Leave it out.")


class ColumnReader:
    """Reads the same columns from every row, and remembers those that no row has had.

    JSON has no header, so a misspelt name shows only when all the rows have been read.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._paths_to_every_entry = [name for name in names if EVERY_ENTRY in name]
        self._never_found = list(names)
        self._first_row_paths: list[str] | None = None

    def cells(self, row: Row) -> Cells:
        """Return the row's value in each column. For a path with `[*]`, that is its `Entries`."""
        cells = {name: find(row.fields, name) for name in self.names}
        for name in self._paths_to_every_entry:
            cells[name] = find_entries(row.fields, name) or ABSENT
        if self._never_found:
            self._never_found = [name for name in self._never_found if cells[name] is ABSENT]
            self._first_row_paths = self._first_row_paths or list(values_by_path(row.fields))
        return cells

    def require_all_found(self, path: Path) -> None:
        """Raise a ColumnsError that names the columns that no row had, if there are any."""
        if self._never_found and self._first_row_paths is not None:
            missing = " or ".join(quote(name, 200) for name in self._never_found)
            first = quote_all(self._first_row_paths, FEW_NAMES)
            raise ColumnsError(f"{path}: no row has {missing}. The first has {first}.")


class RowFilter:
    """Passes a row if each column that is named holds one of the values given for it."""

    def __init__(self, conditions: Pairs, flag: str) -> None:
        self._flag = flag
        self._allowed_values = allowed_values(conditions)
        self.columns = list(self._allowed_values)
        for column in self.columns:
            if EVERY_ENTRY in column:
                raise InputError(
                    f"{flag} {quote(column)} has {EVERY_ENTRY}, which is only for --where, to pick among "
                    f"labels that have {EVERY_ENTRY} too. Name one entry, as in [0]."
                )
        self._reader = ColumnReader(self.columns)
        self._seen_values: dict[str, ValueCounts] = defaultdict(ValueCounts)
        self._any_passed = False

    def passes(self, row: Row) -> bool:
        """Return whether a row meets every condition."""
        if not self.columns:
            return True
        passes = True
        for column, cell in self._reader.cells(row).items():
            text = text_of(cell)
            self._seen_values[column].add(text, row.position)
            passes &= fold_value(text) in self._allowed_values[column]
        self._any_passed |= passes
        return passes

    def require_any_passed(self, path: Path) -> None:
        """Raise ColumnsError, with the values that the columns do hold, if every row was left out."""
        if self._any_passed or not self._seen_values:
            return
        self._reader.require_all_found(path)
        sentences = [f"{path}: no row passes {self._flag}."]
        for column, seen in self._seen_values.items():
            sentences.append(f"{quote(column)} holds values such as {quote_all(seen.counts)}.")
        raise ColumnsError(" ".join(sentences))


def allowed_values(conditions: Pairs) -> dict[str, set[str]]:
    """Return the folded values that the conditions of --where allow in each column."""
    allowed: dict[str, set[str]] = defaultdict(set)
    for column, value in conditions:
        allowed[column].add(fold_value(value))
    return allowed


def with_columns(fields: JsonObject, others: JsonObject) -> JsonObject:
    """Add the columns of another row to a row's fields. Where both have a name, the row's own stays."""
    own_names = fold_names(fields)
    added = {name: value for name, value in others.items() if fold_name(name) not in own_names}
    return {**fields, **added}


def is_decision(fields: JsonObject) -> bool:
    """Return whether a row is a decision in Demur's own form."""
    return isinstance(fields.get("input"), dict) and "items" in fields["input"]


def require_object(row: Row) -> None:
    """Raise InputError unless a row is a JSON object."""
    if not isinstance(row.fields, dict):
        raise InputError(f"{quote(row.fields)} is not a row. Each row is a JSON object.")
