"""Picks the rows that --where asks for. `table.entry_filter` does the same among the labels of a row."""

from collections import defaultdict

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.importing.cells import fold_value, text_of
from demur_cli.importing.column_mapping import Pairs
from demur_cli.importing.column_reader import ColumnReader
from demur_cli.importing.columns import EVERY_ENTRY
from demur_cli.importing.findings import ValueCounts, quote_all
from demur_cli.importing.rows import Row


def allowed_values(conditions: Pairs) -> dict[str, set[str]]:
    """Return the folded values that the conditions allow in each column."""
    allowed: dict[str, set[str]] = defaultdict(set)
    for column, value in conditions:
        allowed[column].add(fold_value(value))
    return allowed


class RowFilter:
    """Passes a row if each column that is named holds one of the values given for it."""

    def __init__(self, conditions: Pairs, flag: str = "--where") -> None:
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

    def passes(self, row: Row) -> bool:
        """Return whether a row meets every condition."""
        if not self.columns:
            return True
        passes = True
        for column, cell in self._reader.cells(row).items():
            text = text_of(cell)
            self._seen_values[column].add(text, row.line)
            if fold_value(text) not in self._allowed_values[column]:
                passes = False
        return passes

    def why_none_passed(self) -> str:
        """Explain that no row passed, with the values that the columns do hold."""
        missing_columns = self._reader.missing_columns_error()
        if missing_columns:
            return missing_columns
        sentences = [f"no row passes {self._flag}."]
        for column, seen in self._seen_values.items():
            sentences.append(f"{quote(column)} holds values such as {quote_all(list(seen.counts))}.")
        return " ".join(sentences)
