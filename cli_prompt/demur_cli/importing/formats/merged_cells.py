"""Gives the value of a cell that is merged downwards to each row that it covers, as a person reads it.

A sheet stores that value in the first row alone, and lists its merged ranges after its last row.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from openpyxl.utils import range_boundaries

SheetRow = tuple[int, dict[int, object]]  # a row's number, and the values that it has by column number


class _MergedCell(NamedTuple):
    last_row: int
    value: object


class MergedCells:
    """The merged ranges of a workbook's sheets. They wait on disk, since every row may start one."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE merged (sheet TEXT, first_row INT, last_row INT, first_column INT)")
        database.execute("CREATE INDEX merged_by_row ON merged (sheet, first_row)")

    def add(self, sheet: str, cell_range: str) -> None:
        """Keep a range such as `A2:A5`."""
        first_column, first_row, _, last_row = range_boundaries(cell_range)
        values = (sheet, first_row, last_row, first_column)
        self._database.execute("INSERT INTO merged VALUES (?, ?, ?, ?)", values)

    def fill(self, sheet: str, rows: Iterable[SheetRow]) -> Iterator[SheetRow]:
        """Yield the rows, each with the merged cells that cover it. A blank row stays blank."""
        query = "SELECT first_column, last_row FROM merged WHERE sheet = ? AND first_row = ?"
        latest: dict[int, _MergedCell] = {}  # by column
        for number, values in rows:
            for column, last_row in self._database.execute(query, (sheet, number)):
                if column in values:
                    latest[column] = _MergedCell(last_row, values[column])
            for column, cell in latest.items():
                if values and number <= cell.last_row:
                    values[column] = cell.value
            yield number, values
