"""Opens a file of rows, whatever its format.

Each format has a `LogFile`, and `open_log` chooses among them by the file's content. CSV, JSON Lines and
Parquet are read a row at a time. A JSON document and a workbook are read whole, and so have a limit.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import IO, Any, TextIO
from uuid import UUID

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.files.text import decode, open_bytes, read_head
from demur_cli.importing.formats.delimited import DelimitedFile
from demur_cli.importing.formats.json_rows import JsonFile
from demur_cli.importing.rows import LogFile, Row, WantedColumns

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
_PARQUET_ROWS_PER_BATCH = 64


@contextmanager
def open_log(path: Path, encoding: str | None, wanted: WantedColumns, notes: list[str]) -> Iterator[LogFile]:
    """Open a log for reading its rows. What the user should know of how it was read is added to `notes`."""
    with open_bytes(path) as raw:
        head = read_head(raw)
        for signature, description in _UNREAD_FORMATS.items():
            if head.startswith(signature):
                raise InputError(f"{path} is {description}. Save it as CSV or JSON Lines, and import that.")
        if head.startswith(_ZIP_SIGNATURE):
            from demur_cli.importing.formats.workbook import Workbook, read_sheets  # slow to import

            yield Workbook(path, wanted, notes, read_sheets(raw, path))
        elif head.startswith(_PARQUET_SIGNATURE):
            yield ParquetFile(path, wanted, notes, raw)
        else:
            with _as_text(raw, path, encoding, notes) as text:
                start = text.read(_START_CHARS)
                if len(start) < _START_CHARS and not start.strip():
                    raise InputError(f"{path} is empty. If a program wrote it, check that it finished.")
                if _JSON_START.match(start) or path.suffix.lower() in _JSON_SUFFIXES:
                    yield JsonFile(path, wanted, notes, text)
                else:
                    yield DelimitedFile(path, wanted, notes, text)


def _as_text(raw: IO[bytes], path: Path, encoding: str | None, notes: list[str]) -> TextIO:
    try:
        text = decode(raw, path, encoding and codecs.lookup(encoding).name)
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8, cp1252 or shift_jis.") from None
    except InputError as error:
        raise InputError(f"{error} Or name its encoding, as in --encoding cp1250.") from None
    if not encoding and text.encoding.lower() != "utf-8-sig":
        notes.append(f"{path} was read as {text.encoding}. If that is wrong, name another with --encoding.")
    return text


@dataclass
class ParquetFile(LogFile):
    """A Parquet file. It needs the extra `parquet`."""

    raw: IO[bytes]

    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        self.refuse_place(place)
        try:
            import pyarrow
        except ImportError:
            raise InputError(
                f"{self.path} is a Parquet file, which needs the extra demur[parquet]. "
                "Install what it adds with: pip install pyarrow"
            ) from None
        try:
            for number, fields in enumerate(self._records(), 1):
                yield Row(f"row {number}", _as_json(fields))
        except (pyarrow.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
            raise InputError(
                f"{self.path} cannot be read as Parquet: {error}. Write it again, or save it as JSON Lines."
            ) from None

    def _records(self) -> Iterator[dict[str, Any]]:
        import pyarrow.parquet

        # Without a buffer's size, pyarrow reads a whole group of rows, which may be the whole file.
        file = pyarrow.parquet.ParquetFile(self.raw, buffer_size=limits.MIB, pre_buffer=False)
        for batch in file.iter_batches(_PARQUET_ROWS_PER_BATCH, use_threads=False):
            for index, field in enumerate(batch.schema):
                if pyarrow.types.is_timestamp(field.type):  # a datetime cannot hold pandas' nanoseconds
                    column = batch.column(index).cast(pyarrow.timestamp("us", field.type.tz), safe=False)
                    batch = batch.set_column(index, field.name, column)
            yield from batch.to_pylist(maps_as_pydicts="strict")


def _as_json(value: object) -> Json:
    """Write dates, decimals and UUIDs as text. Bytes stay, and are refused if their column is used."""
    if isinstance(value, dict):
        return {str(key): _as_json(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_as_json(child) for child in value]
    if isinstance(value, date | time | timedelta | Decimal | UUID):
        return str(value)
    return value
