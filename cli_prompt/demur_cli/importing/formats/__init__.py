"""Opens a file of rows, whatever its format.

Each format has a module with a `LogFile`, which yields `Row`s one at a time. `open_log` chooses among them by
the file's content. Nothing after this step knows which format it was.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, TextIO

from demur.domain.errors import InputError
from demur.files.text import WINDOWS_1252, UndecodableError, decode
from demur.files.unpacking import open_bytes, read_head
from demur_cli.importing.formats.delimited import DelimitedFile
from demur_cli.importing.formats.header import find_header
from demur_cli.importing.formats.json_rows import JsonFile
from demur_cli.importing.rows import LogFile, WantedColumns
from demur_cli.importing.staging import temporary_database

# The first bytes of files that are not text.
_ZIP_SIGNATURE = b"PK\x03\x04"
_PARQUET_SIGNATURE = b"PAR1\x15"
_UNREAD_FORMATS = {
    b"\xd0\xcf\x11\xe0": "a spreadsheet workbook that is in the old xls format or has a password",
    b"SQLite format 3\0": "a SQLite database",
}
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'[\s\ufeff]*(\{\s*["}]|\[\s*[{\]])')
_START_CHARS = 4096


@contextmanager
def open_log(path: Path, encoding: str | None, wanted: WantedColumns, notes: list[str]) -> Iterator[LogFile]:
    """Open a log for reading its rows. What the user should know of how it was read is added to `notes`."""
    with open_bytes(path) as raw:
        head = read_head(raw)
        for signature, description in _UNREAD_FORMATS.items():
            if head.startswith(signature):
                raise InputError(f"{path} is {description}. Save it as CSV or JSON Lines, and import that.")
        if head.startswith(_ZIP_SIGNATURE):
            # These two load openpyxl, which is slow to import.
            from demur_cli.importing.formats.workbook import Workbook
            from demur_cli.importing.formats.xlsx_stream import XlsxStream

            with closing(temporary_database()) as database:
                yield Workbook(path, wanted, notes, XlsxStream(raw, path, database))
        elif head.startswith(_PARQUET_SIGNATURE):
            yield _parquet_file(raw, path, wanted, notes)
        else:
            with _as_text(raw, path, encoding, notes) as text:
                yield _text_file(text, path, wanted, notes)


def _parquet_file(raw: IO[bytes], path: Path, wanted: WantedColumns, notes: list[str]) -> LogFile:
    try:
        from demur_cli.importing.formats.parquet import ParquetFile
    except ImportError:
        raise InputError(
            f"{path} is a Parquet file, which needs the extra demur[parquet]. "
            "Install what it adds with: pip install pyarrow"
        ) from None
    return ParquetFile(path, wanted, notes, raw)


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


def _text_file(text: TextIO, path: Path, wanted: WantedColumns, notes: list[str]) -> LogFile:
    start = text.read(_START_CHARS)
    if len(start) < _START_CHARS and not start.strip():
        raise InputError(f"{path} is empty. If a program wrote it, check that it finished.")
    if _JSON_START.match(start) or path.suffix.lower() in _JSON_SUFFIXES:
        return JsonFile(path, wanted, notes, text)
    return DelimitedFile(path, wanted, notes, text, find_header(text, path, wanted.in_header))
