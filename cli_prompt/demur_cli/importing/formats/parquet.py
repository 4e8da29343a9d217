"""Reads the rows of a Parquet file, a few at a time. It needs the extra `parquet`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from typing import IO, Any
from uuid import UUID

import pyarrow
import pyarrow.parquet

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur_cli.importing.rows import LogFile, Row

_ROWS_PER_BATCH = 64


@dataclass
class ParquetFile(LogFile):
    """A Parquet file. It has no lines, so its rows are numbered from 1."""

    raw: IO[bytes]

    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        self.refuse_place(place)
        try:
            for number, fields in enumerate(self._records(), 1):
                yield Row(number, _as_json(fields))
        except (pyarrow.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
            raise InputError(
                f"{self.path} cannot be read as Parquet: {error}. Write it again, or save it as JSON Lines."
            ) from None

    def _records(self) -> Iterator[dict[str, Any]]:
        # Without a buffer's size, pyarrow reads a whole group of rows, which may be the whole file.
        file = pyarrow.parquet.ParquetFile(self.raw, buffer_size=limits.MIB, pre_buffer=False)
        for batch in file.iter_batches(_ROWS_PER_BATCH, use_threads=False):
            yield from _in_microseconds(batch).to_pylist(maps_as_pydicts="strict")


def _in_microseconds(batch: Any) -> Any:
    """Cut the times that pandas writes in nanoseconds, which a datetime cannot hold."""
    for index, field in enumerate(batch.schema):
        if pyarrow.types.is_timestamp(field.type):
            column = batch.column(index).cast(pyarrow.timestamp("us", field.type.tz), safe=False)
            batch = batch.set_column(index, field.name, column)
    return batch


def _as_json(value: object) -> Json:
    """Write dates, decimals and UUIDs as text. Bytes stay, and are refused if their column is used."""
    if isinstance(value, dict):
        return {str(key): _as_json(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_as_json(child) for child in value]
    if isinstance(value, date | time | timedelta | Decimal | UUID):
        return str(value)
    return value
