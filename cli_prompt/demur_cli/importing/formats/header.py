"""Finds the header of a table: the one of its first rows that names most of the wanted columns.

In a CSV or TSV file, each line is tried with each separator. `csv.Sniffer` cannot find the separator, because
it fails on a table with a title above it.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import ObjectWithRepeatedKey, quote
from demur_cli.importing.columns import fold_names, starts_in
from demur_cli.importing.findings import quote_all
from demur_cli.importing.rows import ColumnsError, Row

_SEPARATORS = ",;\t|"
LAST_HEADER_LINE = 100
_LINES_PER_TRY = 20  # a quoted name may span lines, and the rows below show whether cells are padded
_SEVERAL_NAMES = 2
_QUOTED_TEXT = re.compile(r'"[^"]*"?')


class Header(NamedTuple):
    """The line that names a table's columns, and how it separates them."""

    line: int
    names: list[str]
    separator: str = ""  # a sheet has none
    padded: bool = False  # a space follows every separator, and is no part of the cells

    @property
    def named_columns(self) -> list[str]:
        """The names that are not empty."""
        return [name for name in self.names if name]

    def count_found(self, columns: Sequence[str]) -> int:
        """Count those of `columns` that the table has."""
        return len(columns) - len(self._missing(columns))

    def require(self, columns: Sequence[str], path: Path) -> None:
        """Raise a ColumnsError that names those of `columns` that the table lacks, if any."""
        missing = dict.fromkeys(self._missing(columns))
        if missing:
            raise ColumnsError(
                f"{path} has no column {' or '.join(map(quote, missing))}. "
                f"Its header, on line {self.line}, has {quote_all(self.named_columns)}."
            )

    def row(self, line: int, cells: list[str]) -> Row:
        """Name the cells of a row."""
        pairs = list(zip(self.names, cells, strict=False))
        fields = dict(pairs)
        if len(fields) < len(pairs):
            return Row(line, ObjectWithRepeatedKey(pairs))
        return Row(line, fields)

    def is_blank_or_repeated_in(self, cells: list[str]) -> bool:
        """Return whether a row is blank, or repeats the header as joined files do."""
        if not any(map(str.strip, cells)):
            return True
        return self.names[0] in cells[0] and [cell.strip(' "\ufeff') for cell in cells] == self.names

    def title_note(self, title: str) -> str:
        """Say that a title above the header is no part of the table."""
        return f"The header is on line {self.line}. What is above it was left out: {quote(title)}"

    def _missing(self, columns: Sequence[str]) -> list[str]:
        names = fold_names(self.names)
        return [column for column in columns if not starts_in(column, names)]


def find_header(text: TextIO, path: Path, columns: Sequence[str]) -> Header:
    """Return the header of a CSV or TSV file, with its separator."""
    # The limit is shared by the whole process, and its default is less than a long document.
    csv.field_size_limit(max(csv.field_size_limit(), limits.row_chars()))
    header = best_header(_candidates(text), columns)
    if header is None:
        raise InputError(f"{path} has no header. Its first line must name the columns.")
    return header


def best_header(candidates: Iterable[Header], columns: Sequence[str]) -> Header | None:
    """Return the first candidate that names the most of these columns. One of several cells wins a tie."""
    best = None
    best_score = (0, 0)
    perfect_score = (len(columns), _SEVERAL_NAMES)
    for header in candidates:
        score = (header.count_found(columns), min(len(fold_names(header.names)), _SEVERAL_NAMES))
        if score > best_score:
            best, best_score = header, score
        if score == perfect_score:
            break
    return best


def _candidates(text: TextIO) -> Iterator[Header]:
    """Yield each of the first lines, split by each separator."""
    for lines_above in range(LAST_HEADER_LINE):
        text.seek(0)
        lines = list(islice(text, lines_above, lines_above + _LINES_PER_TRY))
        if not lines:
            return
        for separator in _SEPARATORS:
            padded = _is_padded(lines, separator)
            try:
                cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=padded))
            except csv.Error:
                continue
            yield Header(lines_above + 1, [cell.strip() for cell in cells], separator, padded)


def _is_padded(lines: list[str], separator: str) -> bool:
    """Return whether a space follows each separator in these lines. Some programs put none before a quote."""
    if separator == "\t":
        return False
    outside_quotes = _QUOTED_TEXT.sub('"', "".join(lines))
    first_line, _, _ = outside_quotes.partition("\n")
    unpadded_separator = re.search(f'[{separator}][^\\s"]', outside_quotes)
    return f"{separator} " in first_line and not unpadded_separator
