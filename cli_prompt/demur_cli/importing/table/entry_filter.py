"""Picks among the labels of one row, for a --where whose path has `[*]`.

With `--where annotations[*].was_cancelled=false`, the row stays, and its cancelled annotations are not read.
Entries are matched by position, so the labels and their statuses may also be two lists side by side.
"""

from demur_cli.importing.cells import fold_value, is_empty, text_of
from demur_cli.importing.column_mapping import ColumnMapping, Pairs
from demur_cli.importing.columns import EVERY_ENTRY, Cells
from demur_cli.importing.entries import Entries, Position
from demur_cli.importing.findings import LogFindings
from demur_cli.importing.row_filter import allowed_values


class EntryFilter:
    """Keeps an entry if each column that is named holds one of the values given for it."""

    def __init__(self, conditions: Pairs, mapping: ColumnMapping, findings: LogFindings) -> None:
        self._allowed_values = allowed_values(conditions)
        self._counted_columns = mapping.label_and_flag_columns
        self._findings = findings
        self.columns = list(self._allowed_values)

    def apply(self, cells: Cells) -> None:
        """Remove the entries that do not pass from a row's cells, and count the labels among them."""
        for condition in self.columns:
            depth = condition.count(EVERY_ENTRY)
            passing = self._passing(condition, cells)
            for column, cell in cells.items():
                # A path with fewer stars is about something around the entries, such as who gave them.
                if isinstance(cell, Entries) and column.count(EVERY_ENTRY) >= depth:
                    failing = [position for position in cell if position[:depth] not in passing]
                    self._remove(failing, cell, column)

    def _passing(self, condition: str, cells: Cells) -> set[Position]:
        entries = cells[condition]
        if not isinstance(entries, Entries):
            return set()
        allowed = self._allowed_values[condition]
        return {position for position, value in entries.items() if fold_value(text_of(value)) in allowed}

    def _remove(self, positions: list[Position], entries: Entries, column: str) -> None:
        for position in positions:
            value = entries.pop(position)
            if column in self._counted_columns and not is_empty(value):
                self._findings.filtered_labels += 1
