"""Reads the rows of a CSV or TSV file, once `header` has found its header."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.importing.formats.header import Header
from demur_cli.importing.rows import CellStyle, LogFile, Row, too_long

# The last line of a table that was copied from Markdown, and of a file that Windows' `copy` joined.
_END_MARKS = ("```", "\x1a")
# The csv module tells its errors apart only by their text.
_CSV_CELL_TOO_LONG = "field limit"
_CSV_TEXT_AFTER_QUOTE = "expected after"


@dataclass
class DelimitedFile(LogFile):
    """A CSV or TSV file."""

    text: TextIO
    header: Header

    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        header = self.header
        self.refuse_place(place)
        header.require(required, self.path)
        title = _title_above(self.text, header)
        if title:
            self.notes.append(header.title_note(title))
        widths = _RowWidths(self.path, header)
        for line, cells in _split_into_cells(self.text, self.path, header):
            is_end_mark = len(cells) == 1 and cells[0].strip() in _END_MARKS
            if line == header.line or is_end_mark or header.is_blank_or_repeated_in(cells):
                continue
            widths.add(_RowWidth(line, len(cells)), cells)
            yield header.row(line, cells)
        widths.finish()

    def cell_style(self) -> CellStyle:
        # Spreadsheets separate cells with semicolons where the decimal mark is a comma.
        return CellStyle(is_only_text=True, expects_decimal_comma=self.header.separator == ";")


def _title_above(text: TextIO, header: Header) -> str | None:
    text.seek(0)
    for line in islice(text, header.line - 1):
        if line.strip():
            return line.strip()
    return None


def _lines_from_header(text: TextIO, header: Header) -> Iterator[str]:
    text.seek(0)
    return islice(text, header.line - 1, None)


def _split_into_cells(text: TextIO, path: Path, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Yield the cells of the header and of each row, with the line on which they start."""
    uses_quotes = _uses_quotes(text, header)
    line_end = _uniform_line_end(text)
    lines = _lines_from_header(text, header)
    if line_end != "\n":
        lines = (line.replace(line_end, "\n") for line in lines)
    reader = csv.reader(
        lines,
        delimiter=header.separator,
        skipinitialspace=header.padded,
        quoting=csv.QUOTE_MINIMAL if uses_quotes else csv.QUOTE_NONE,
        strict=True,
    )
    line_number = header.line
    try:
        for cells in reader:
            yield line_number, cells
            line_number = header.line + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line_number}: {_explain(error)}") from None


def _explain(error: csv.Error) -> str:
    if _CSV_CELL_TOO_LONG in str(error):
        return f"a quote is never closed, or {too_long('cell')}"
    fix = 'Put the whole cell in quotes, with each quote inside it as "".'
    if _CSV_TEXT_AFTER_QUOTE in str(error):
        return f"text follows a closing quote. {fix}"
    return f"a quote is never closed. {fix}"


def _uses_quotes(text: TextIO, header: Header) -> bool:
    """Return whether quotes enclose cells. In a TSV file from a database or a script, they are plain text."""
    if header.separator != "\t":
        return True
    try:
        for _ in csv.reader(_lines_from_header(text, header), delimiter="\t", strict=True):
            pass
    except csv.Error as error:
        return _CSV_TEXT_AFTER_QUOTE not in str(error)
    return True


def _uniform_line_end(text: TextIO) -> str:
    """Return LF if any line ends in a plain LF, and otherwise the file's line end: CRLF or CR.

    An editor or git that converts a file's line ends also converts those inside its cells, so they are turned
    back into LF. A file that mixes two kinds was not converted, and its cells are left exactly as they are.
    """
    text.seek(0)
    line_end = "\r"
    for line in text:
        if line.endswith("\r\n"):
            line_end = "\r\n"
        elif line.endswith("\n"):
            return "\n"
    return line_end


class _RowWidth(NamedTuple):
    line: int
    cells: int


class _RowWidths:
    """Refuses a row with too many or too few cells, since any of them may be in the wrong column.

    Some programs end every row with a separator, or the header alone. So the rows may differ from the header
    by unnamed, empty columns, provided that they all do.
    """

    def __init__(self, path: Path, header: Header) -> None:
        self._path = path
        self._separator = header.separator
        self._header_width = len(header.names)
        self._named_width = max(number for number, name in enumerate(header.names, 1) if name)
        self._first: _RowWidth | None = None
        self._row_count = 0

    def add(self, row: _RowWidth, cells: list[str]) -> None:
        """Raise InputError if this row, or the first one, has the wrong width."""
        if self._first is None:
            self._first = row
        self._row_count += 1
        if row.cells == self._header_width:
            if self._first.cells != row.cells:
                raise self._error(self._first)
            return
        has_unnamed_value = any(map(str.strip, cells[self._named_width :]))
        if row.cells != self._first.cells or row.cells < self._named_width or has_unnamed_value:
            raise self._error(row)

    def finish(self) -> None:
        """Refuse a lone row that is too wide: a stray separator before an empty last cell looks the same."""
        if self._first and self._row_count == 1 and self._first.cells > self._header_width:
            raise self._error(self._first)

    def _error(self, row: _RowWidth) -> InputError:
        if row.cells > self._header_width:
            fix = f"Put quotes around any cell that holds {quote(self._separator)}."
        else:
            fix = "Add the missing cells, or put quotes around a cell that holds a line break."
        return InputError(
            f"{self._path}, line {row.line}: the header has {self._header_width} columns, "
            f"but this row has {row.cells}. {fix}"
        )
