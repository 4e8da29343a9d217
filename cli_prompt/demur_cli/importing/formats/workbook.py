"""Reads the rows of an xlsx workbook. Each cell becomes the text that it would be in a CSV file."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice, zip_longest

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.importing.cells import int_if_whole
from demur_cli.importing.columns import fold_name
from demur_cli.importing.findings import quote_all
from demur_cli.importing.formats.header import LAST_HEADER_LINE, Header, best_header
from demur_cli.importing.formats.xlsx_stream import XlsxStream
from demur_cli.importing.rows import CellStyle, LogFile, Row


@dataclass
class Workbook(LogFile):
    """A workbook, whose places are its sheets."""

    stream: XlsxStream

    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        sheet = self._named_sheet(place) if place else self._only_sheet()
        header = self._header(sheet)
        if header is None:
            raise InputError(f"{self.path}: the sheet {quote(sheet)} has no header to name its columns.")
        header.require(required, self.path)
        if not place and len(self.stream.visible_sheets) > 1:
            self.notes.append(f"The rows were read from the sheet {quote(sheet)}.")
        title = None
        for line, cells in self._text_rows(sheet):
            if line < header.line:
                title = title or " ".join(cells).strip()
            elif line > header.line and not header.is_blank_or_repeated_in(cells):
                # A sheet does not store the empty cells that end a row.
                padded = [cell for _, cell in zip_longest(header.names, cells, fillvalue="")]
                yield header.row(line, padded)
        if title:
            self.notes.append(header.title_note(title))

    def places(self) -> list[str]:
        sheets = self.stream.visible_sheets
        if len(sheets) == 1:
            return []
        return sorted(sheets, key=self._fit, reverse=True)

    def cell_style(self) -> CellStyle:
        return CellStyle(is_only_text=True)

    def _named_sheet(self, name: str) -> str:
        sheets = self.stream.sheets
        if name in sheets:
            return name
        similar = [sheet for sheet in sheets if fold_name(sheet) == fold_name(name)]
        if len(similar) != 1:
            raise InputError(f"{self.path} has no sheet {quote(name)}. Its sheets are {quote_all(sheets)}.")
        return similar[0]

    def _only_sheet(self) -> str:
        """Return the visible sheet that has the most of the wanted columns. Refuse to choose among equals."""
        best, *others = self.places() or self.stream.visible_sheets
        columns_found, _ = self._fit(best)
        equals = [sheet for sheet in others if self._fit(sheet)[0] == columns_found]
        if equals and columns_found:
            raise InputError(
                f"{self.path} has such columns in the sheets {quote_all([best, *equals])}. "
                "Name one with --rows."
            )
        return best

    def _fit(self, sheet: str) -> tuple[int, int]:
        """Return how many of the wanted columns a sheet has, and how many it has in all."""
        header = self._header(sheet)
        if header is None:
            return 0, 0
        return header.count_found(self.wanted.in_header), len(header.named_columns)

    def _header(self, sheet: str) -> Header | None:
        candidates = []
        for line, cells in islice(self._text_rows(sheet), LAST_HEADER_LINE):
            candidates.append(Header(line, [cell.strip() for cell in cells]))
        return best_header(candidates, self.wanted.in_header)

    def _text_rows(self, sheet: str) -> Iterator[tuple[int, list[str]]]:
        with closing(self.stream.rows(sheet)) as rows:
            for line, values in rows:
                yield line, [_as_text(value) for value in values]


def _as_text(value: object) -> str:
    """Write a cell's value without its display format. Dates are in ISO 8601."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int_if_whole(value))
    if isinstance(value, datetime) and value.time() == time.min:
        return str(value.date())
    return str(value)
