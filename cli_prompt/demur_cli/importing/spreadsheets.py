"""Reads the tables that have a header: CSV and TSV files, and the sheets of an xlsx workbook.

The header is the one of the first rows that names most of the wanted columns. Each line is tried with each
separator, because `csv.Sniffer` fails on a table with a title above it.
"""

import csv
import html
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from itertools import islice, zip_longest
from typing import IO, Any, TextIO
from zipfile import BadZipFile, ZipFile

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.importing.cells import int_if_whole
from demur_cli.importing.findings import ColumnsError, quote_all
from demur_cli.importing.paths import ABSENT, child_of, starts_in
from demur_cli.importing.rows import LogFile, Row

MAX_EXPANDED_BYTES = 512 * limits.MIB

Sheet = list[list[str]]  # its cells by row from A1 on, each as the text that it would be in a CSV file

_LAST_HEADER_LINE = 100
_SEPARATORS = ",;\t|"
_LINES_PER_TRY = 20  # a quoted name may span lines, and the rows below show whether cells are padded
_QUOTED_TEXT = re.compile(r'"[^"]*"?')
# The last line of a table that was copied from Markdown, and of a file that Windows' `copy` joined.
_END_MARKS = ("```", "\x1a")
# The csv module tells its errors apart only by their text.
_CSV_CELL_TOO_LONG = "field limit"
_CSV_TEXT_AFTER_QUOTE = "expected after"
_MAX_EXPANSION = 100  # a real workbook expands about ten times, and a padded one many hundreds
# A cell's column, row and formula, if no value is stored beside it. `t="str"` marks an empty text.
_UNCALCULATED_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})(\d+)"(?![^>]*t="str")[^>]*><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>'
)


@dataclass
class Header:
    """The line that names a table's columns, and how it separates them."""

    line: int
    names: list[str]
    separator: str = ","
    is_padded: bool = False  # a space follows every separator, and is no part of the cells

    @cached_property
    def keys(self) -> list[str]:
        """The names, with spaces after those that repeat. `find` then refuses to choose among them."""
        keys = list(self.names)
        for number, name in enumerate(self.names):
            if name and self.names.count(name) > 1:
                keys[number] += " " * (number + 1)
        return keys

    def misfit(self, columns: Sequence[str]) -> tuple[int, bool]:
        """Rank a line as the header of these columns: how many it lacks, and whether it has just one cell."""
        lacking = sum(not starts_in(column, self.names) for column in columns)
        return lacking, len(set(self.names) - {""}) < 2

    def require(self, columns: Sequence[str], file: LogFile, title: str) -> None:
        """Raise ColumnsError if the table lacks one of `columns`. Note a title that stands above it."""
        missing = " or ".join(quote(column) for column in columns if not starts_in(column, self.names))
        if missing:
            raise ColumnsError(f"{file.path} has no column {missing} in its header, on line {self.line}.")
        if title:
            file.notes.add(f"The header is on line {self.line}. What is above was left out: {quote(title)}")

    def is_blank_or_repeated_in(self, cells: list[str]) -> bool:
        """Return whether a row is blank, or repeats the header as joined files do."""
        if not any(map(str.strip, cells)):
            return True
        return self.names[0] in cells[0] and [cell.strip(' "\ufeff') for cell in cells] == self.names


def _best_header(candidates: Iterable[Header], columns: Sequence[str]) -> Header:
    """Return the first candidate that fits these columns best."""
    best = Header(1, [""])
    for header in candidates:
        if any(header.names) and (not any(best.names) or header.misfit(columns) < best.misfit(columns)):
            best = header
        if best.misfit(columns) == (0, False):
            break
    return best


@dataclass
class DelimitedFile(LogFile):
    """A CSV or TSV file."""

    text: TextIO
    has_types = False

    def __post_init__(self) -> None:
        # The limit is shared by the whole process, and its default is less than a long document.
        csv.field_size_limit(max(csv.field_size_limit(), limits.row_chars()))
        self.header = _best_header(self._possible_headers(), self.columns)
        # Spreadsheets separate cells with semicolons where the decimal mark is a comma.
        self.expects_decimal_comma = self.header.separator == ";"

    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        """Yield each row. Refuse one with too many or too few cells, since any may be in the wrong column.

        Some programs end every row with a separator, or the header alone. So the rows may differ from the
        header by unnamed, empty columns, provided that there are several and they all do.
        """
        header = self.header
        header.require(required, self, title="".join(self._lines(0, header.line - 1)).strip())
        first_widths = [len(cells) for _, cells in islice(self._cells_by_line(), 2)]
        width = len(header.names)
        if len(set(first_widths)) == 1 and (len(first_widths) > 1 or first_widths[0] < width):
            width = first_widths[0]
        for line, cells in self._cells_by_line():
            leftovers = header.names[len(cells) :] + cells[len(header.names) :]
            if len(cells) != width or "".join(leftovers).strip():
                raise InputError(
                    f"{self.path}, line {line}: the header has {len(header.names)} columns, but this row has "
                    f"{len(cells)}. Give each row as many, with quotes around a cell that holds "
                    f"{quote(header.separator)} or a line break."
                )
            yield Row(f"line {line}", dict(zip(header.keys, cells, strict=False)))

    def _lines(self, start: int, stop: int | None = None) -> Iterator[str]:
        self.text.seek(0)
        return islice(self.text, start, stop)

    def _possible_headers(self) -> Iterator[Header]:
        """Yield each of the first lines, split by each separator."""
        for lines_above in range(_LAST_HEADER_LINE):
            lines = list(self._lines(lines_above, lines_above + _LINES_PER_TRY))
            for separator in _SEPARATORS:
                is_padded = _is_padded(lines, separator)
                with suppress(csv.Error, StopIteration):
                    cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=is_padded))
                    yield Header(lines_above + 1, [cell.strip() for cell in cells], separator, is_padded)

    def _cells_by_line(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the cells of each row that holds data, with the line on which it starts."""
        header = self.header
        uses_quotes, line_end = self._uses_quotes, self._line_end  # each reads through the file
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

    @cached_property
    def _uses_quotes(self) -> bool:
        """Whether quotes enclose cells. In a TSV file from a database or a script, they are text."""
        if self.header.separator != "\t":
            return True
        try:
            for _ in csv.reader(self._lines(self.header.line - 1), delimiter="\t", strict=True):
                pass
        except csv.Error as error:
            return _CSV_TEXT_AFTER_QUOTE not in str(error)
        return True

    @cached_property
    def _line_end(self) -> str:
        """LF if any line ends in a plain LF, and otherwise the file's line end: CRLF or CR.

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
    problem = "a quote is never closed"
    if _CSV_TEXT_AFTER_QUOTE in str(error):
        problem = "text follows a closing quote"
    return f'{problem}. Put the whole cell in quotes, with each quote inside it as "".'


@dataclass
class Workbook(LogFile):
    """A workbook, whose places are its sheets."""

    raw: IO[bytes]
    has_types = False

    def __post_init__(self) -> None:
        import python_calamine as calamine  # slow to import

        self._sheets: dict[str, Sheet] = {}
        self._visible: list[str] = []
        try:
            archive = ZipFile(self.raw)
            self._require_bounded(archive)
            self.raw.seek(0)
            book = calamine.CalamineWorkbook.from_filelike(self.raw)
            for number, about in enumerate(book.sheets_metadata, 1):
                if about.typ != calamine.SheetTypeEnum.WorkSheet:
                    continue
                sheet = _read_cells(book.get_sheet_by_name(about.name, load_merged_cells=True))
                with suppress(KeyError):  # the part has another name
                    _show_uncalculated_formulas(sheet, archive.read(f"xl/worksheets/sheet{number}.xml"))
                self._sheets[about.name] = sheet
                if about.visible == calamine.SheetVisibleEnum.Visible:
                    self._visible.append(about.name)
        except (calamine.CalamineError, BadZipFile, zlib.error, EOFError) as error:
            raise InputError(f"{self.path} is no sound xlsx workbook ({error}). Save it as CSV.") from None

    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        name = place or self._only_sheet()
        sheet = child_of(self._sheets, name)
        if sheet is ABSENT:
            raise InputError(f"{self.path} has no sheet {quote(name)}. It has {quote_all(self._sheets)}.")
        header = self._header(sheet)
        title = " ".join(cell for cells in sheet[: header.line - 1] for cell in cells if cell)
        header.require(required, self, title)
        for number, cells in enumerate(sheet[header.line :], header.line + 1):
            if not header.is_blank_or_repeated_in(cells):
                yield Row(f"row {number}", dict(zip_longest(header.keys, cells, fillvalue="")))

    def places(self) -> list[str]:
        return sorted(self._visible, key=self._misfit) if len(self._visible) > 1 else []

    def _only_sheet(self) -> str:
        """Return the visible sheet that fits the wanted columns best. Refuse to choose among equals."""
        best, *others = self.places() or self._visible or [""]
        equals = [name for name in others if self._misfit(name) == self._misfit(best)]
        if equals:
            raise ColumnsError(f"{self.path}: name one of {quote_all([best, *equals])} with --rows.")
        if others:
            self.notes.add(f"The rows were read from the sheet {quote(best)}.")
        return best

    def _misfit(self, name: str) -> tuple[int, bool]:
        return self._header(self._sheets[name]).misfit(self.columns)

    def _header(self, sheet: Sheet) -> Header:
        first_rows = enumerate(sheet[:_LAST_HEADER_LINE], 1)
        candidates = (Header(number, [cell.strip() for cell in cells]) for number, cells in first_rows)
        return _best_header(candidates, self.columns)

    def _require_bounded(self, archive: ZipFile) -> None:
        expanded = sum(part.file_size for part in archive.infolist())
        packed = sum(part.compress_size for part in archive.infolist())
        limit = min(MAX_EXPANDED_BYTES, limits.MIB + _MAX_EXPANSION * packed)
        if expanded > limit:
            raise InputError(
                f"{self.path} expands to {expanded // limits.MIB:,} MiB, and the limit for a workbook of its "
                f"size is {limit // limits.MIB} MiB. Save the sheet as CSV, and import that."
            )


def _read_cells(sheet: Any) -> Sheet:
    """Read a sheet as a person does: a cell that is merged downwards is in each row that it covers."""
    rows = [list(map(_as_text, values)) for values in sheet.to_python(False, preserve_errors=True)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for cells in rows[top + 1 : bottom + 1]:
            if any(cells) and left < len(cells):
                cells[left] = rows[top][left]
    return rows


def _show_uncalculated_formulas(rows: Sheet, xml: bytes) -> None:
    """Put the formula into each cell that has one and no value, which calamine reads as empty.

    Scripts calculate nothing, and store any text that starts with `=` as a formula.
    """
    for letters, digits, formula in _UNCALCULATED_FORMULA.findall(xml):
        column = 0
        for letter in letters:
            column = column * 26 + letter - ord("A") + 1
        rows += [[] for _ in range(len(rows), int(digits))]
        cells = rows[int(digits) - 1]
        cells += [""] * (column - len(cells))
        cells[column - 1] = "=" + html.unescape(formula.decode(errors="replace"))


def _as_text(value: object) -> str:
    """Write a cell's value without its display format. Dates are in ISO 8601."""
    if hasattr(value, "value"):  # an error, such as #N/A
        return str(value.value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int_if_whole(value))
    if isinstance(value, datetime) and value.time() == time.min:
        return str(value.date())
    return str(value)
