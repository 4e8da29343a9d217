"""Gathers the rows of one model call, which may be anywhere in the file, and makes sure that they agree."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject, quote
from demur_cli.importing.cells import is_empty
from demur_cli.importing.table.inputs import CallFields
from demur_cli.importing.table.outputs import LoggedVerdict

# A group's rows are mostly neighbours, so they are written to disk in chunks.
_ROWS_PER_CHUNK = 50


class ItemRow(NamedTuple):
    """One row of a table, once its cells have been read."""

    line: int
    id: str | None
    group: str | None
    fields: JsonObject
    call_fields: CallFields
    output: LoggedVerdict
    label: str | None


class ModelCall(NamedTuple):
    """The rows of one decision by item id, and the fields that they share."""

    rows: dict[str, ItemRow]
    fields: CallFields


class RowGroups:
    """Keeps rows on disk until the end of the file, and then gives them back group by group."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._chunk: list[ItemRow] = []
        database.execute("CREATE TABLE groups (id TEXT UNIQUE)")
        database.execute("CREATE TABLE chunks (group_number INTEGER, pickled_rows BLOB)")
        database.execute("CREATE INDEX chunks_by_group ON chunks (group_number)")

    def add(self, row: ItemRow) -> None:
        """Keep a row that belongs to a group."""
        starts_another_group = self._chunk and row.group != self._chunk[0].group
        if starts_another_group or len(self._chunk) == _ROWS_PER_CHUNK:
            self._write_chunk()
        self._chunk.append(row)

    def __iter__(self) -> Iterator[Iterator[ItemRow]]:
        """Yield each group's rows. Groups and rows are both in the order of the file."""
        self._write_chunk()
        for (group_number,) in self._database.execute("SELECT rowid FROM groups ORDER BY rowid"):
            yield self._rows_of(group_number)

    def _write_chunk(self) -> None:
        if not self._chunk:
            return
        group = self._chunk[0].group
        self._database.execute("INSERT OR IGNORE INTO groups VALUES (?)", (group,))
        self._database.execute(
            "INSERT INTO chunks SELECT rowid, ? FROM groups WHERE id = ?", (pickle.dumps(self._chunk), group)
        )
        self._chunk = []

    def _rows_of(self, group_number: int) -> Iterator[ItemRow]:
        query = "SELECT pickled_rows FROM chunks WHERE group_number = ? ORDER BY rowid"
        for (pickled_rows,) in self._database.execute(query, (group_number,)):
            yield from pickle.loads(pickled_rows)


def join_rows(rows: Iterable[ItemRow]) -> ModelCall:
    """Join rows into one call. An item without an id is numbered from 1."""
    call = ModelCall({}, {})
    first_lines: dict[str, int] = {}  # on which each of the call's fields was given
    for number, row in enumerate(rows, 1):
        if number > limits.ITEMS:
            raise InputError(
                f"the group {quote(row.group)} has more than {limits.ITEMS:,} rows. Is it one call?"
            )
        item_id = row.id or str(number)
        if item_id in call.rows:
            raise InputError(
                f"lines {call.rows[item_id].line} and {row.line} are in one group and share the id "
                f"{quote(row.id)}. Give each item its own."
            )
        call.rows[item_id] = row
        for name, value in row.call_fields.items():
            if name not in call.fields:
                call.fields[name] = value
                first_lines[name] = row.line
            elif name == "context" and all(map(is_empty, value.values())):
                continue  # a spreadsheet's merged cell fills only its first row
            elif value != call.fields[name]:
                raise InputError(
                    f"lines {first_lines[name]} and {row.line} are in one group but differ in their {name}, "
                    f"of which a model call has one. Check --group and --{name}."
                )
    return call
