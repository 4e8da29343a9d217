"""Finds the header and the separator of a CSV or TSV file.

Each of the first lines is split by each separator, and the split that names most of the needed columns wins.
`csv.Sniffer` cannot do this, because it fails on a table with a title above it.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.importing.columns import fold_names, starts_in
from demur_cli.importing.findings import quote_all

_SEPARATORS = ",;\t|"
_LAST_HEADER_LINE = 100
_LINES_PER_TRY = 20  # a quoted name may span lines, and the rows below show whether cells are padded
_SEVERAL_NAMES = 2
_QUOTED_TEXT = re.compile(r'"[^"]*"?')


class Header(NamedTuple):
    """The line that names a table's columns, and how it separates them."""

    line: int
    names: list[str]
    separator: str
    padded: bool  # a space follows every separator, and is no part of the cells

    @property
    def named_columns(self) -> list[str]:
        """The names that are not empty."""
        return [name for name in self.names if name]


def find_header(text: TextIO, path: Path, columns: Sequence[str]) -> Header:
    """Return the header that has all these columns, or raise an InputError that names the missing ones."""
    header = likeliest_header(text, path, columns)
    names = fold_names(header.names)
    missing = [column for column in dict.fromkeys(columns) if not starts_in(column, names)]
    if missing:
        raise InputError(
            f"{path} has no column {' or '.join(map(quote, missing))}. "
            f"Its header, on line {header.line}, has {quote_all(header.named_columns)}."
        )
    return header


def likeliest_header(text: TextIO, path: Path, columns: Sequence[str]) -> Header:
    """Return the first line that names the most of these columns. A line of several cells wins a tie."""
    # The limit is shared by the whole process, and its default is less than a long document.
    csv.field_size_limit(max(csv.field_size_limit(), limits.row_chars()))
    best = None
    best_score = (0, 0)
    perfect_score = (len(columns), _SEVERAL_NAMES)
    for header in _candidates(text):
        names = fold_names(header.names)
        columns_found = sum(starts_in(column, names) for column in columns)
        score = (columns_found, min(len(names), _SEVERAL_NAMES))
        if score > best_score:
            best, best_score = header, score
        if score == perfect_score:
            break
    if best is None:
        raise InputError(f"{path} has no header. Its first line must name the columns.")
    return best


def _candidates(text: TextIO) -> Iterator[Header]:
    """Yield each of the first lines, split by each separator."""
    for lines_above in range(_LAST_HEADER_LINE):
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
