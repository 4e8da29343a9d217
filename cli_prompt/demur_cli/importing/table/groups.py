"""Gathers the rows of one model call, which may be anywhere in the file, and makes sure that they agree."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject, quote
from demur_cli.importing.cells import is_empty
from demur_cli.importing.staging import ANNOTATOR_ADVICE
from demur_cli.importing.table.inputs import CallFields
from demur_cli.importing.table.labels import Feedback
from demur_cli.importing.table.outputs import LoggedOutput

# A group's rows are mostly neighbours, so they are written to disk in chunks.
_ROWS_PER_CHUNK = 50


class ItemRow(NamedTuple):
    """One row of a table, once its cells have been read."""

    line: int
    id: str | None
    group: str | None
    fields: JsonObject
    call_fields: CallFields
    output: LoggedOutput
    feedback: Feedback
    at: int | None
    meta: JsonObject


class ModelCall(NamedTuple):
    """The rows of one decision by item id, and the fields that they share."""

    rows: dict[str, ItemRow]
    fields: CallFields
    times: list[int]
    meta: dict[str, list[Json]]  # the distinct values of each key


class RowGroups:
    """Keeps rows on disk until the end of the file, and then gives them back group by group."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._chunk: list[ItemRow] = []
        self._chunk_key = ""
        database.execute("CREATE TABLE groups (id TEXT UNIQUE)")
        database.execute("CREATE TABLE chunks (group_number INTEGER, pickled_rows BLOB)")
        database.execute("CREATE INDEX chunks_by_group ON chunks (group_number)")

    def add(self, key: str, row: ItemRow) -> None:
        """Keep a row with the others that have this key."""
        if key != self._chunk_key or len(self._chunk) == _ROWS_PER_CHUNK:
            self._write_chunk()
        self._chunk_key = key
        self._chunk.append(row)

    def __iter__(self) -> Iterator[Iterator[ItemRow]]:
        """Yield each group's rows. Groups and rows are both in the order of the file."""
        self._write_chunk()
        for (group_number,) in self._database.execute("SELECT rowid FROM groups ORDER BY rowid"):
            yield self._rows_of(group_number)

    def __contains__(self, key: object) -> bool:
        self._write_chunk()
        return bool(self._database.execute("SELECT 1 FROM groups WHERE id = ?", (key,)).fetchone())

    def _write_chunk(self) -> None:
        if not self._chunk:
            return
        group = self._chunk_key
        self._database.execute("INSERT OR IGNORE INTO groups VALUES (?)", (group,))
        self._database.execute(
            "INSERT INTO chunks SELECT rowid, ? FROM groups WHERE id = ?", (pickle.dumps(self._chunk), group)
        )
        self._chunk = []

    def _rows_of(self, group_number: int) -> Iterator[ItemRow]:
        query = "SELECT pickled_rows FROM chunks WHERE group_number = ? ORDER BY rowid"
        for (pickled_rows,) in self._database.execute(query, (group_number,)):
            yield from pickle.loads(pickled_rows)


def join_rows(rows: Iterable[ItemRow], *, has_annotators: bool) -> ModelCall:
    """Join rows into one call. An item without an id is numbered from 1.

    With annotators, the rows that describe one item are several people's labels of it.
    """
    call = ModelCall({}, {}, [], {})
    first_lines: dict[str, int] = {}  # on which each of the call's fields was given
    ids_by_content: dict[str, str] = {}
    for row in rows:
        item_id = row.id or str(len(call.rows) + 1)
        if not row.id and (has_annotators or (row.group and row.feedback.labels)):
            twin_id = ids_by_content.setdefault(jsontext.dumps(row.fields), item_id)
            if has_annotators or _labels_differ(call.rows.get(twin_id, row), row):
                item_id = twin_id
        if item_id not in call.rows:
            call.rows[item_id] = row
        elif has_annotators:
            _add_feedback(call.rows[item_id], row)
        else:
            raise _repeated_item_error(call.rows[item_id], row)
        if len(call.rows) > limits.ITEMS:
            raise InputError(
                f"the group {quote(row.group)} has more than {limits.ITEMS:,} rows. Is it one call?"
            )
        _add_call_fields(call, row, first_lines)
        _add_history(call, row)
    return call


def _labels_differ(first: ItemRow, second: ItemRow) -> bool:
    return first.feedback.labels != second.feedback.labels


def _repeated_item_error(first: ItemRow, second: ItemRow) -> InputError:
    lines = f"lines {first.line} and {second.line} are in one group"
    if not second.id:
        return InputError(
            f"{lines} and have the same input, with different labels. {ANNOTATOR_ADVICE} "
            "If they are two items, tell them apart with --id."
        )
    message = f"{lines} and share the id {quote(second.id)}. Give each item its own."
    if first.fields == second.fields:
        message += f" {ANNOTATOR_ADVICE}"
    return InputError(message)


def _add_feedback(first: ItemRow, row: ItemRow) -> None:
    """Add another person's row to the first row about the same item."""
    if (first.fields, first.output) != (row.fields, row.output):
        difference = _name_difference(first, row)
        raise InputError(
            f"lines {first.line} and {row.line} are about one item, but differ in {difference}. "
            "Make them the same. If they are two model calls, tell them apart with --id or --group."
        )
    first.feedback.labels.extend(row.feedback.labels)
    first.feedback.flags.extend(row.feedback.flags)


def _name_difference(first: ItemRow, second: ItemRow) -> str:
    """Name what the model saw or said that is not the same in two rows."""
    if first.fields != second.fields:
        return "what the model saw"
    if first.output.said != second.output.said:
        return "the model's verdict"
    return "the model's confidence, score or reason"


def _add_call_fields(call: ModelCall, row: ItemRow, first_lines: dict[str, int]) -> None:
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


def _add_history(call: ModelCall, row: ItemRow) -> None:
    if row.at is not None:
        call.times.append(row.at)
    kept = list(row.meta.items())
    kept += [("note", note) for note in row.feedback.other_notes]
    for key, value in kept:
        values = call.meta.setdefault(key, [])
        if value not in values:
            values.append(value)
