"""Reads the rows of a file, whatever its format.

Each format has a module whose `read_rows` yields `Row`s one at a time. `open_rows` chooses among them by the
file's content. Nothing after this step knows which format it was.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, TextIO

from demur.domain.errors import InputError
from demur.files.text import WINDOWS_1252, UndecodableError, decode, open_bytes, read_head
from demur_cli.importing.column_mapping import TABLE_ADVICE
from demur_cli.importing.findings import quote_all
from demur_cli.importing.formats import delimited, json_rows
from demur_cli.importing.formats.header import find_header, likeliest_header
from demur_cli.importing.rows import RowStream

# The first bytes of files that are not text.
_BINARY_FORMATS = {
    b"PK\x03\x04": "a spreadsheet workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a spreadsheet workbook",
    b"PAR1\x15": "a Parquet file",
    b"SQLite format 3\0": "a SQLite database",
}
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'[\s\ufeff]*(\{\s*["}]|\[\s*[{\]])')
_START_CHARS = 4096


class NeededColumns(NamedTuple):
    """The columns that will be read, by which a reader finds where the rows are."""

    in_every_row: Sequence[str]
    in_header: Sequence[str] | None  # None if the rows must be JSON, as Demur's own decisions are


@contextmanager
def open_rows(
    path: Path, encoding: str | None, needed: NeededColumns, notes: list[str]
) -> Iterator[RowStream]:
    """Open a log for reading its rows. What the user should know of how it was read is added to `notes`."""
    with open_bytes(path) as raw:
        head = read_head(raw)
        for signature, description in _BINARY_FORMATS.items():
            if head.startswith(signature):
                raise InputError(f"{path} is {description}. Save it as CSV or JSON Lines, and import that.")
        with _as_text(raw, path, encoding, notes) as text:
            yield _rows_of_text(text, path, needed, notes)


def _as_text(raw: IO[bytes], path: Path, encoding: str | None, notes: list[str]) -> TextIO:
    if encoding:
        encoding = _codec_name(encoding)
    try:
        text = decode(raw, path, encoding)
    except UndecodableError as error:
        raise InputError(f"{error} Or name its encoding, as in --encoding cp1251.") from None
    if not encoding and text.encoding == WINDOWS_1252:
        notes.append(f"{path} is not UTF-8, so it was read as Windows-1252. --encoding names another.")
    return text


def _codec_name(encoding: str) -> str:
    """Return Python's own name for the value of --encoding."""
    try:
        "a".encode(encoding)  # unlike a lookup, this refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding {encoding} is unknown. Try utf-8, cp1252, cp1251 or shift_jis."
        ) from None
    return codecs.lookup(encoding).name


def _rows_of_text(text: TextIO, path: Path, needed: NeededColumns, notes: list[str]) -> RowStream:
    start = text.read(_START_CHARS)
    if len(start) < _START_CHARS and not start.strip():
        raise InputError(f"{path} is empty. If a program wrote it, check that it finished.")
    if _JSON_START.match(start) or path.suffix.lower() in _JSON_SUFFIXES:
        return RowStream(json_rows.read_rows(text, path, needed.in_every_row, notes))
    if needed.in_header is None:
        names = likeliest_header(text, path, ()).named_columns
        raise InputError(f"{path} is not JSON. Its columns are {quote_all(names)}. {TABLE_ADVICE}")
    header = find_header(text, path, needed.in_header)
    rows = delimited.read_rows(text, path, header, notes)
    # Spreadsheets separate cells with semicolons where the decimal mark is a comma.
    return RowStream(rows, decimal_comma_expected=header.separator == ";")
