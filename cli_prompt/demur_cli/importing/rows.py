"""The row of a log, and the file of rows, which every format is read as."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote


class Row(NamedTuple):
    """One row, and the line on which it starts. In a sound log, `fields` is an object."""

    line: int
    fields: Json
    key: str | None = None  # its key, in a JSON object that is keyed by id


class ColumnsError(InputError):
    """The flags do not fit the file, so the user needs to see which columns it has."""


class WantedColumns(NamedTuple):
    """The columns that will be read, by which a reader finds where the rows are."""

    in_every_row: Sequence[str]
    in_header: Sequence[str]


class CellStyle(NamedTuple):
    """What a file's format says about how to read its cells."""

    is_only_text: bool = False  # as in CSV. In JSON, each value has a type of its own.
    expects_decimal_comma: bool = False


@dataclass
class LogFile(ABC):
    """An open file, whose rows can be read from the start any number of times.

    A "place" is where the rows are in a file that has room for several tables: a path in JSON, or a sheet.
    """

    path: Path
    wanted: WantedColumns
    notes: list[str]  # what the user should know of how the file was read

    @abstractmethod
    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        """Yield each row. If the file has a header that lacks a `required` column, raise ColumnsError."""

    def places(self) -> list[str]:
        """List the places that hold rows, the likeliest first. It is empty where there is no choice."""
        return []

    def cell_style(self) -> CellStyle:
        """Return how the file's cells are written."""
        return CellStyle()

    def refuse_place(self, place: str | None) -> None:
        """Raise InputError if a place is named, for a format that has none."""
        if place:
            raise InputError(f"{self.path} holds one table, so --rows has no meaning for it. Leave it out.")


def require_object(row: Row) -> None:
    """Raise InputError unless a row is a JSON object."""
    if not isinstance(row.fields, dict):
        raise InputError(f"{quote(row.fields)} is not a row. Each row is a JSON object.")


def too_long(what: str) -> str:
    """Say that a row or a cell is past the limit, and how to raise it."""
    return (
        f"this {what} is longer than {limits.row_chars() // limits.MIB} MiB. "
        f"Split it, or raise {limits.DECISION_SETTING} both here and where Demur runs."
    )
