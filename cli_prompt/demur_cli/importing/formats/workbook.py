"""Reads the rows of an xlsx workbook. Each cell becomes the text that it would be in a CSV file."""

import html
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.importing.cells import int_if_whole
from demur_cli.importing.findings import quote_all
from demur_cli.importing.formats.delimited import LAST_HEADER_LINE, Header, best_header
from demur_cli.importing.paths import fold_name
from demur_cli.importing.rows import CellStyle, LogFile, Row

MAX_EXPANDED_BYTES = 512 * limits.MIB

_MAX_EXPANSION = 100  # a real workbook expands about ten times, and a padded one many hundreds
_SAVE_AS_CSV = "Save the sheet as CSV, and import that."
# A cell's column, row and formula, if no value is stored beside it. `t="str"` marks an empty text.
_UNCALCULATED_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})(\d+)"(?![^>]*t="str")[^>]*><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>'
)


class Sheet(NamedTuple):
    """A sheet's cells by row, from A1 on."""

    cells: list[list[str]]
    is_visible: bool


@dataclass
class Workbook(LogFile):
    """A workbook, whose places are its sheets."""

    sheets: dict[str, Sheet]

    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        name = self._named_sheet(place) if place else self._only_sheet()
        header = self._header(name)
        if header is None:
            raise InputError(f"{self.path}: the sheet {quote(name)} has no header to name its columns.")
        rows = self.sheets[name].cells
        title = " ".join(cell for cells in rows[: header.line - 1] for cell in cells if cell)
        header.require(required, self, title)
        if not place and self.places():
            self.notes.append(f"The rows were read from the sheet {quote(name)}.")
        for number, cells in enumerate(rows[header.line :], header.line + 1):
            if not header.is_blank_or_repeated_in(cells):
                yield Row(f"row {number}", dict(zip(header.keys, cells, strict=True)))

    def places(self) -> list[str]:
        visible = [name for name, sheet in self.sheets.items() if sheet.is_visible]
        return sorted(visible, key=self._fit, reverse=True) if len(visible) > 1 else []

    def cell_style(self) -> CellStyle:
        return CellStyle(is_only_text=True)

    def _named_sheet(self, name: str) -> str:
        similar = [sheet for sheet in self.sheets if fold_name(sheet) == fold_name(name)]
        if name not in similar and len(similar) != 1:
            raise InputError(
                f"{self.path} has no sheet {quote(name)}. Its sheets are {quote_all(self.sheets)}."
            )
        return name if name in similar else similar[0]

    def _only_sheet(self) -> str:
        """Return the visible sheet that has the most of the wanted columns. Refuse to choose among equals."""
        best, *others = self.places() or [max(self.sheets, key=lambda name: self.sheets[name].is_visible)]
        columns_found, _ = self._fit(best)
        equals = [sheet for sheet in others if self._fit(sheet)[0] == columns_found]
        if equals and columns_found:
            raise InputError(
                f"{self.path} has such columns in the sheets {quote_all([best, *equals])}. "
                "Name one with --rows."
            )
        return best

    def _fit(self, name: str) -> tuple[int, int]:
        """Return how many of the wanted columns a sheet has, and how many it has in all."""
        header = self._header(name) or Header(0, [])
        wanted = set(self.wanted.in_header)
        return len(wanted) - len(header.missing(list(wanted))), sum(map(bool, header.names))

    def _header(self, name: str) -> Header | None:
        first_rows = enumerate(self.sheets[name].cells[:LAST_HEADER_LINE], 1)
        candidates = [Header(number, [cell.strip() for cell in cells]) for number, cells in first_rows]
        return best_header(candidates, self.wanted.in_header)


def read_sheets(raw: IO[bytes], path: Path) -> dict[str, Sheet]:
    """Read all the sheets of a workbook, by name."""
    sheets = {}
    try:
        archive = ZipFile(raw)
        expanded = sum(part.file_size for part in archive.infolist())
        packed = sum(part.compress_size for part in archive.infolist())
        limit = min(MAX_EXPANDED_BYTES, limits.MIB + _MAX_EXPANSION * packed)
        if expanded > limit:
            raise InputError(
                f"{path} expands to {expanded // limits.MIB:,} MiB, and the limit for a workbook of its size "
                f"is {limit // limits.MIB} MiB. {_SAVE_AS_CSV}"
            )
        raw.seek(0)
        book = CalamineWorkbook.from_filelike(raw)
        for number, about in enumerate(book.sheets_metadata, 1):
            if about.typ == SheetTypeEnum.WorkSheet:
                cells = _read_cells(book, about.name)
                _show_uncalculated_formulas(cells, archive, f"xl/worksheets/sheet{number}.xml")
                sheets[about.name] = Sheet(cells, about.visible == SheetVisibleEnum.Visible)
    except (CalamineError, BadZipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"{path} is a zip archive, but no sound spreadsheet workbook in the xlsx format ({error}). "
            f"{_SAVE_AS_CSV}"
        ) from None
    if not sheets:
        raise InputError(f"{path} has no sheet of cells.")
    return sheets


def _read_cells(book: CalamineWorkbook, name: str) -> list[list[str]]:
    """Read a sheet as a person does: a cell that is merged downwards is in each row that it covers."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    rows = [list(map(_as_text, values)) for values in sheet.to_python(False, preserve_errors=True)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for cells in rows[top + 1 : bottom + 1]:
            if any(cells) and left < len(cells):
                cells[left] = rows[top][left]
    return rows


def _show_uncalculated_formulas(rows: list[list[str]], archive: ZipFile, part: str) -> None:
    """Put the formula into each cell that has one and no value, which calamine reads as empty.

    Scripts calculate nothing, and store any text that starts with `=` as a formula.
    """
    if part not in archive.namelist():
        return
    for letters, digits, formula in _UNCALCULATED_FORMULA.findall(archive.read(part)):
        column = 0
        for letter in letters:
            column = column * 26 + letter - ord("A") + 1
        rows += [[] for _ in range(len(rows), int(digits))]
        if column > len(rows[-1]):
            width = max(column, len(rows[0]))
            for cells in rows:
                cells += [""] * (width - len(cells))
        rows[int(digits) - 1][column - 1] = "=" + html.unescape(formula.decode(errors="replace"))


def _as_text(value: object) -> str:
    """Write a cell's value without its display format. Dates are in ISO 8601."""
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int_if_whole(value))
    if isinstance(value, datetime) and value.time() == time.min:
        return str(value.date())
    return str(value)
