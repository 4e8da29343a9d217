"""Reads the rows of a CSV or TSV file, and finds the header of any table.

The header is the one of the first rows that names most of the wanted columns. Each line is tried with each
separator, because `csv.Sniffer` fails on a table with a title above it.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TextIO

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.importing.findings import ColumnsError, quote_all
from demur_cli.importing.paths import fold_names, starts_in
from demur_cli.importing.rows import CellStyle, LogFile, Row

LAST_HEADER_LINE = 100

_SEPARATORS = ",;\t|"
_LINES_PER_TRY = 20  # a quoted name may span lines, and the rows below show whether cells are padded
_QUOTED_TEXT = re.compile(r'"[^"]*"?')
# The last line of a table that was copied from Markdown, and of a file that Windows' `copy` joined.
_END_MARKS = ("```", "\x1a")
# The csv module tells its errors apart only by their text.
_CSV_CELL_TOO_LONG = "field limit"
_CSV_TEXT_AFTER_QUOTE = "expected after"


@dataclass
class Header:
    """The line that names a table's columns, and how it separates them."""

    line: int
    names: list[str]
    separator: str = ""  # a sheet has none
    is_padded: bool = False  # a space follows every separator, and is no part of the cells

    @cached_property
    def keys(self) -> list[str]:
        """The names, with spaces after those that repeat. `find` then refuses to choose among them."""
        keys = list(self.names)
        for number, name in enumerate(self.names):
            if name and self.names.count(name) > 1:
                keys[number] += " " * (number + 1)
        return keys

    def missing(self, columns: Sequence[str]) -> list[str]:
        """List those of `columns` that the table lacks."""
        names = fold_names(self.names)
        return [column for column in dict.fromkeys(columns) if not starts_in(column, names)]

    def require(self, columns: Sequence[str], file: LogFile, title: str) -> None:
        """Raise ColumnsError if the table lacks one of `columns`. Note a title that stands above it."""
        missing = " or ".join(map(quote, self.missing(columns)))
        if missing:
            names = quote_all(filter(None, self.names))
            raise ColumnsError(
                f"{file.path} has no column {missing}. Its header, on line {self.line}, has {names}."
            )
        if title:
            file.notes.append(
                f"The header is on line {self.line}. What is above it was left out: {quote(title)}"
            )

    def is_blank_or_repeated_in(self, cells: list[str]) -> bool:
        """Return whether a row is blank, or repeats the header as joined files do."""
        if not any(map(str.strip, cells)):
            return True
        return self.names[0] in cells[0] and [cell.strip(' "\ufeff') for cell in cells] == self.names


def best_header(candidates: Iterable[Header], columns: Sequence[str]) -> Header | None:
    """Return the first candidate that lacks the fewest of these columns. One of several cells wins a tie."""
    named = [header for header in candidates if any(header.names)]
    return min(
        named,
        key=lambda header: (len(header.missing(columns)), len(fold_names(header.names)) < 2),
        default=None,
    )


@dataclass
class DelimitedFile(LogFile):
    """A CSV or TSV file."""

    text: TextIO

    @cached_property
    def header(self) -> Header:
        """The file's header, with its separator."""
        # The limit is shared by the whole process, and its default is less than a long document.
        csv.field_size_limit(max(csv.field_size_limit(), limits.row_chars()))
        header = best_header(self._possible_headers(), self.wanted.in_header)
        if header is None:
            raise InputError(f"{self.path} has no header. Its first line must name the columns.")
        return header

    def cell_style(self) -> CellStyle:
        # Spreadsheets separate cells with semicolons where the decimal mark is a comma.
        return CellStyle(is_only_text=True, expects_decimal_comma=self.header.separator == ";")

    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        """Yield each row. Refuse one with too many or too few cells, since any may be in the wrong column.

        Some programs end every row with a separator, or the header alone. So the rows may differ from the
        header by unnamed, empty columns, provided that there are several and they all do.
        """
        header = self.header
        self.refuse_place(place)
        header.require(required, self, title="".join(self._lines(0, header.line - 1)).strip())
        named_width = max(number for number, name in enumerate(header.names, 1) if name)
        first_line = first_width = line = 0
        for line, cells in self._cells_by_line():
            if not first_line:
                first_line, first_width = line, len(cells)
            if len(cells) == len(header.names):
                if first_width != len(cells):
                    raise self._width_error(first_line, first_width)
            elif (
                len(cells) != first_width or len(cells) < named_width or "".join(cells[named_width:]).strip()
            ):
                raise self._width_error(line, len(cells))
            yield Row(f"line {line}", dict(zip(header.keys, cells, strict=False)))
        if line == first_line and first_width > len(header.names):
            raise self._width_error(line, first_width)

    def _lines(self, start: int, stop: int | None = None) -> Iterator[str]:
        self.text.seek(0)
        return islice(self.text, start, stop)

    def _possible_headers(self) -> Iterator[Header]:
        """Yield each of the first lines, split by each separator, until one has all the wanted columns."""
        for lines_above in range(LAST_HEADER_LINE):
            lines = list(self._lines(lines_above, lines_above + _LINES_PER_TRY))
            for separator in _SEPARATORS:
                is_padded = _is_padded(lines, separator)
                try:
                    cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=is_padded))
                except (csv.Error, StopIteration):
                    continue
                header = Header(lines_above + 1, [cell.strip() for cell in cells], separator, is_padded)
                yield header
                if len(fold_names(header.names)) > 1 and not header.missing(self.wanted.in_header):
                    return

    def _cells_by_line(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the cells of each row that holds data, with the line on which it starts."""
        header = self.header
        uses_quotes = self._uses_quotes()
        line_end = self._line_end()
        lines = self._lines(header.line - 1)
        if line_end != "\n":
            lines = (line.replace(line_end, "\n") for line in lines)
        reader = csv.reader(
            lines,
            delimiter=header.separator,
            skipinitialspace=header.is_padded,
            quoting=csv.QUOTE_MINIMAL if uses_quotes else csv.QUOTE_NONE,
            strict=True,
        )
        line = header.line
        try:
            for cells in reader:
                is_end_mark = len(cells) == 1 and cells[0].strip() in _END_MARKS
                if not (line == header.line or is_end_mark or header.is_blank_or_repeated_in(cells)):
                    yield line, cells
                line = header.line + reader.line_num
        except csv.Error as error:
            raise InputError(f"{self.path}, line {line}: {_explain(error)}") from None

    def _uses_quotes(self) -> bool:
        """Return whether quotes enclose cells. In a TSV file from a database or a script, they are text."""
        if self.header.separator != "\t":
            return True
        try:
            for _ in csv.reader(self._lines(self.header.line - 1), delimiter="\t", strict=True):
                pass
        except csv.Error as error:
            return _CSV_TEXT_AFTER_QUOTE not in str(error)
        return True

    def _line_end(self) -> str:
        """Return LF if any line ends in a plain LF, and otherwise the file's line end: CRLF or CR.

        An editor or git that converts a file's line ends also converts those inside its cells, so they are
        turned back into LF. A file that mixes two kinds was not converted, and its cells stay as they are.
        """
        line_end = "\r"
        for line in self._lines(0):
            if line.endswith("\r\n"):
                line_end = "\r\n"
            elif line.endswith("\n"):
                return "\n"
        return line_end

    def _width_error(self, line: int, width: int) -> InputError:
        fix = "Add the missing cells, or put quotes around a cell that holds a line break."
        if width > len(self.header.names):
            fix = f"Put quotes around any cell that holds {quote(self.header.separator)}."
        return InputError(
            f"{self.path}, line {line}: the header has {len(self.header.names)} columns, "
            f"but this row has {width}. {fix}"
        )


def _is_padded(lines: list[str], separator: str) -> bool:
    """Return whether a space follows each separator in these lines. Some programs put none before a quote."""
    if separator == "\t":
        return False
    outside_quotes = _QUOTED_TEXT.sub('"', "".join(lines))
    first_line, _, _ = outside_quotes.partition("\n")
    unpadded_separator = re.search(f'[{separator}][^\\s"]', outside_quotes)
    return f"{separator} " in first_line and not unpadded_separator


def _explain(error: csv.Error) -> str:
    if _CSV_CELL_TOO_LONG in str(error):
        return (
            f"a quote is never closed, or this cell is longer than {limits.row_chars() // limits.MIB} MiB. "
            f"Split it, or raise {limits.DECISION_SETTING} both here and where Demur runs."
        )
    fix = 'Put the whole cell in quotes, with each quote inside it as "".'
    if _CSV_TEXT_AFTER_QUOTE in str(error):
        return f"text follows a closing quote. {fix}"
    return f"a quote is never closed. {fix}"
