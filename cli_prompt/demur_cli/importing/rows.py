"""The row of a log, which every format of file is read into."""

from collections.abc import Iterator
from typing import NamedTuple

from demur.domain import limits
from demur.domain.jsontext import Json


class Row(NamedTuple):
    """One row, and the line on which it starts. In a sound log, `fields` is an object."""

    line: int
    fields: Json
    key: str | None = None  # its key, in a JSON object that is keyed by id


class RowStream(NamedTuple):
    """A file's rows, with what its format says about how to read their cells."""

    rows: Iterator[Row]
    decimal_comma_expected: bool = False


def too_long(what: str) -> str:
    """Say that a row or a cell is past the limit, and how to raise it."""
    return (
        f"this {what} is longer than {limits.row_chars() // limits.MIB} MiB. "
        f"Split it, or raise {limits.DECISION_SETTING} both here and where Demur runs."
    )
