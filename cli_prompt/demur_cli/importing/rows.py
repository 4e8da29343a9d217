"""The row of a log, the file of rows that every format is read as, and picking columns and rows from it."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from demur.domain.jsontext import JsonObject, quote
from demur_cli.importing.cells import fold_value, text_of
from demur_cli.importing.findings import ColumnsError, Tally, quote_all
from demur_cli.importing.options import Pairs
from demur_cli.importing.paths import ABSENT, EVERY_ENTRY, Cells, find, find_entries, fold_name, without_types


class Row(NamedTuple):
    """One row, and where it is in its file, as in "line 3"."""

    position: str
    fields: JsonObject
    key: str | None = None  # its key, in a JSON object that is keyed by id


@dataclass
class LogFile(ABC):
    """An open file, whose rows can be read from the start any number of times.

    A "place" is where the rows are in a file that has room for several tables: a path in JSON, or a sheet.
    """

    path: Path
    key_columns: Sequence[str]  # those that every row has, by which its rows are found in JSON
    columns: Sequence[str]  # all that will be read, by which its header is found
    notes: Tally  # what the user should know of how the file was read

    has_types = True  # as in JSON. In CSV, every cell is text.
    expects_decimal_comma = False

    @abstractmethod
    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        """Yield each row. If the file has a header that lacks a `required` column, raise ColumnsError."""

    def places(self) -> list[str]:
        """List the places that hold rows, the likeliest first. It is empty where there is no choice."""
        return []


class ColumnReader:
    """Reads the same columns from every row, and remembers those that no row has had.

    JSON has no header, so a misspelt name shows only when all the rows have been read.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._never_found = list(dict.fromkeys(names))
        self._has_read_a_row = False

    def cells(self, row: Row) -> Cells:
        """Return the row's value in each column. For a path with `[*]`, that is its `Entries`."""
        cells = {}
        for name in self.names:
            cell = find_entries(row.fields, name) if EVERY_ENTRY in name else find(row.fields, name)
            if "[key=" in name:  # an attribute of a span, whose type may differ from row to row
                cell = without_types(cell)
            if name in self._never_found and cell is not ABSENT and (cell or EVERY_ENTRY not in name):
                self._never_found.remove(name)
            cells[name] = cell
        self._has_read_a_row = True
        return cells

    def require_all_found(self, path: Path) -> None:
        """Raise a ColumnsError that names the columns that no row had, if there are any."""
        if self._never_found and self._has_read_a_row:
            missing = " or ".join(quote(name, 200) for name in self._never_found)
            raise ColumnsError(f"{path}: no row has {missing}.")


class RowFilter:
    """Passes a row if each column that is named holds one of the values given for it."""

    def __init__(self, conditions: Pairs) -> None:
        self._allowed_values = allowed_values(conditions)
        self._columns = ColumnReader(list(self._allowed_values))
        self._seen = Tally()  # what the rows that did not pass had
        self._any_passed = False

    def passes(self, row: Row) -> bool:
        """Return whether a row meets every condition."""
        for column, cell in self._columns.cells(row).items():
            if EVERY_ENTRY in column:
                raise ColumnsError(f"{quote(column)} is to pick among labels that have {EVERY_ENTRY} too.")
            if fold_value(text_of(cell)) not in self._allowed_values[column]:
                self._seen.add(f"{column}={text_of(cell)}")
                return False
        self._any_passed = True
        return True

    def require_any_passed(self, path: Path, flag: str) -> None:
        """Raise ColumnsError, with values that the columns do hold, if every row was left out."""
        if self._seen.total and not self._any_passed:
            self._columns.require_all_found(path)
            raise ColumnsError(f"{path}: no row passes {flag}. Some have {quote_all(self._seen.counts)}.")


def allowed_values(conditions: Pairs) -> dict[str, set[str]]:
    """Return the folded values that the conditions of --where allow in each column."""
    allowed: dict[str, set[str]] = defaultdict(set)
    for column, value in conditions:
        allowed[column].add(fold_value(value))
    return allowed


def with_columns(fields: JsonObject, others: JsonObject) -> JsonObject:
    """Add the columns of another row to a row's fields. Where both have a name, the row's own stays."""
    own_names = set(map(fold_name, fields))
    added = {name: value for name, value in others.items() if fold_name(name) not in own_names}
    return {**fields, **added}


def is_decision(fields: JsonObject) -> bool:
    """Return whether a row is a decision in Demur's own form."""
    return isinstance(fields.get("input"), dict) and "items" in fields["input"]
