"""Streams the values of an xlsx workbook through openpyxl's parsers, in memory that does not grow.

openpyxl's own read-only mode keeps every string of the workbook in memory, and something of every row, and
python-calamine keeps a whole sheet. So this module hands openpyxl's private parser one row at a time, and
keeps the strings on disk.
"""

import sqlite3
import warnings
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, XMLPullParser
from zipfile import BadZipFile, ZipFile

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from demur.domain import limits
from demur.domain.errors import InputError
from demur_cli.importing.formats.merged_cells import MergedCells, SheetRow
from demur_cli.importing.rows import too_long

MAX_EXPANDED_BYTES = 512 * limits.MIB
_MAX_PART_BYTES = 16 * limits.MIB  # of a part that is read whole, such as the styles
_BLOCK_BYTES = 16 * 1024
_MERGED_TAG = f"{{{SHEET_MAIN_NS}}}mergeCell"
# How many elements are around each string in its part, and around each row or merged range in a sheet.
_STRING_DEPTH = 1
_ROW_DEPTH = 2
_STRING_TAG = f"{{{SHEET_MAIN_NS}}}si"
_SAVE_AS_CSV = "Save the sheet as CSV, and import that."
# What zipfile, the XML parser and openpyxl raise for a damaged workbook. None has a class of its own for it.
_DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
)


class _LimitedArchive(ZipFile):
    """A zip archive that refuses to read a large part into memory."""

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        if self.getinfo(name).file_size > _MAX_PART_BYTES:
            raise InputError(f"its part {name} expands past {_MAX_PART_BYTES // limits.MIB} MiB.")
        return super().read(name, pwd)


class _SharedStrings:
    """A workbook's table of strings, on disk. Cells refer to them by number."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE strings (text TEXT)")

    def append(self, text: str) -> None:
        self._database.execute("INSERT INTO strings VALUES (?)", (text,))

    def __getitem__(self, index: int) -> str:
        [(text,)] = self._database.execute("SELECT text FROM strings WHERE rowid = ?", (index + 1,))
        return str(text)


class XlsxStream:
    """An open workbook. `database` is an empty one, for its strings and merged ranges."""

    def __init__(self, raw: IO[bytes], path: Path, database: sqlite3.Connection) -> None:
        self._path = path
        self._strings = _SharedStrings(database)
        self._merged_cells = MergedCells(database)
        self._part_of_sheet: dict[str, str] = {}
        self.visible_sheets: list[str] = []
        with self._explaining_damage():
            self._archive = _LimitedArchive(raw)
            self._require_limited_size()
            self._reader = ExcelReader(raw, read_only=True, data_only=True, keep_links=False)
            self._reader.archive = self._archive
            self._read_all_but_rows()
            self._read_merged_ranges()

    @property
    def sheets(self) -> list[str]:
        """The names of all sheets, hidden ones too."""
        return list(self._part_of_sheet)

    def rows(self, sheet: str) -> Generator[tuple[int, list[object]]]:
        """Yield each stored row's number, and its values from the first column on."""
        with self._explaining_damage():
            for number, values in self._merged_cells.fill(sheet, self._stored_rows(sheet)):
                yield number, [values.get(column) for column in range(1, max(values, default=0) + 1)]

    def _stored_rows(self, sheet: str) -> Iterator[SheetRow]:
        book = self._reader.wb
        parser = WorkSheetParser(
            None,
            self._strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        for element in self._elements(self._part_of_sheet[sheet], ROW_TAG, _ROW_DEPTH):
            with warnings.catch_warnings(action="ignore"):  # an impossible date becomes "#VALUE!"
                number, cells = parser.parse_row(element)
            parser.row_dimensions.clear()
            yield number, _values_by_column(cells, element)

    def _require_limited_size(self) -> None:
        # The sizes that the archive declares can be trusted, since zipfile reads no further than they say.
        expanded = sum(part.file_size for part in self._archive.infolist())
        if expanded > MAX_EXPANDED_BYTES:
            raise InputError(
                f"it expands to {expanded // limits.MIB:,} MiB, "
                f"and the limit for a workbook is {MAX_EXPANDED_BYTES // limits.MIB} MiB."
            )

    def _read_all_but_rows(self) -> None:
        reader = self._reader
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not needed
            reader.read_manifest()
            reader.read_workbook()
            apply_stylesheet(self._archive, reader.wb)
            for sheet, link in reader.parser.find_sheets():
                self._part_of_sheet[sheet.name] = link.target
                if sheet.state == "visible":
                    self.visible_sheets.append(sheet.name)
        if not self.visible_sheets:
            raise InputError("it has no visible sheet.")
        strings_part = reader.package.find(SHARED_STRINGS)
        if strings_part is not None:
            for element in self._elements(strings_part.PartName.lstrip("/"), _STRING_TAG, _STRING_DEPTH):
                self._strings.append(Text.from_tree(element).content)

    def _read_merged_ranges(self) -> None:
        for sheet, part in self._part_of_sheet.items():
            if self._mentions(part, b"mergeCell"):  # a search is far quicker than parsing the sheet twice
                for element in self._elements(part, _MERGED_TAG, _ROW_DEPTH):
                    self._merged_cells.add(sheet, element.attrib["ref"])

    def _mentions(self, part: str, word: bytes) -> bool:
        previous_end = b""
        with self._archive.open(part) as source:
            while block := source.read(_BLOCK_BYTES):
                if word in previous_end + block:
                    return True
                previous_end = block[-len(word) :]
        return False

    def _elements(self, part: str, tag: str, depth: int) -> Iterator[Element]:
        """Yield each element with this tag from a part of the archive, and forget all at its depth."""
        parser: Any = XMLPullParser(["start", "end"])
        open_elements: list[Element] = []
        held_bytes = 0
        max_bytes = limits.row_chars()
        with self._archive.open(part) as source:
            while block := source.read(_BLOCK_BYTES):
                held_bytes += len(block)
                if held_bytes > max_bytes:
                    raise InputError(f"in {part}, {too_long('row')}")
                parser.feed(block)
                for event, element in parser.read_events():
                    if event == "start":
                        open_elements.append(element)
                        continue
                    open_elements.pop()
                    if element.tag == tag:
                        yield element
                    if len(open_elements) == depth:
                        open_elements[-1].remove(element)
                        held_bytes = 0
        parser.close()

    @contextmanager
    def _explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self._path}: {error} {_SAVE_AS_CSV}") from None
        except _DAMAGE as error:
            raise InputError(
                f"{self._path} is a zip archive, but no sound spreadsheet workbook in the xlsx format "
                f"({error}). {_SAVE_AS_CSV}"
            ) from None


def _values_by_column(cells: list[dict[str, Any]], row: Element) -> dict[int, object]:
    """Return the values that a row has. A formula has the value that was last saved for it."""
    values: dict[int, object] = {}
    for cell, element in zip(cells, row, strict=True):
        value = cell["value"]
        if value is None:
            value = _uncalculated_formula(element)
        if isinstance(value, str):
            value = unescape(value)  # a carriage return is stored as _x000D_
        if value is not None:
            values[cell["column"]] = value
    return values


def _uncalculated_formula(cell: Element) -> str | None:
    """Return the formula of a cell that has no value, so that a label is refused and not taken for empty.

    Scripts calculate nothing, and store any text that starts with `=` as a formula.
    """
    formula = cell.findtext(FORMULA_TAG)
    gave_empty_text = cell.get("t") == "str"
    if formula is None or gave_empty_text:
        return None
    return f"={formula}"
