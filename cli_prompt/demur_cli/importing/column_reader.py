"""Reads the columns that the flags name from each row."""

from collections.abc import Sequence

from demur.domain.jsontext import quote
from demur_cli.importing.columns import ABSENT, EVERY_ENTRY, Cells, find, values_by_path
from demur_cli.importing.entries import find_entries
from demur_cli.importing.findings import quote_few
from demur_cli.importing.rows import Row


class ColumnReader:
    """Reads the same columns from every row, and remembers those that no row has had.

    JSON has no header, so a misspelt name shows only when all the rows have been read.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._paths_to_every_entry = [name for name in names if EVERY_ENTRY in name]
        self._never_found = list(names)
        self._first_row_paths: list[str] | None = None

    def cells(self, row: Row) -> Cells:
        """Return the row's value in each column. For a path with `[*]`, that is its `Entries`."""
        cells = {name: find(row.fields, name) for name in self._names}
        for name in self._paths_to_every_entry:
            cells[name] = find_entries(row.fields, name) or ABSENT
        if self._never_found:
            self._never_found = [name for name in self._never_found if cells[name] is ABSENT]
            if not self._first_row_paths:
                self._first_row_paths = list(values_by_path(row.fields))
        return cells

    def missing_columns_error(self) -> str | None:
        """Return a message that names the columns that no row had, if there are any."""
        if not self._never_found or self._first_row_paths is None:
            return None
        missing = " or ".join(map(quote, self._never_found))
        return f"no row has {missing}. The first has {quote_few(self._first_row_paths)}."
