"""Picks the rows that --where asks for."""

from collections import defaultdict

from demur.domain.jsontext import quote
from demur_cli.importing.cells import fold_value, text_of
from demur_cli.importing.column_mapping import Pairs
from demur_cli.importing.columns import ColumnReader
from demur_cli.importing.findings import ValueCounts, quote_all
from demur_cli.importing.rows import Row


class RowFilter:
    """Passes a row if each column that is named holds one of the values given for it."""

    def __init__(self, conditions: Pairs, flag: str = "--where") -> None:
        self._flag = flag
        self._allowed_values: dict[str, set[str]] = defaultdict(set)
        for column, value in conditions:
            self._allowed_values[column].add(fold_value(value))
        self.columns = list(self._allowed_values)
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
