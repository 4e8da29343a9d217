"""Makes decisions from the rows of a table, whose columns a `ColumnMapping` names.

A row describes one item: what the model saw of it, what the model said (`outputs`), and what people made of
that (`labels`). With --group or --annotator, several rows make one decision, and may be anywhere in the file.
"""

import hashlib
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from demur.domain import clock, jsontext, limits
from demur.domain.errors import InputError
from demur.domain.inputs import id_error
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur_cli.formatting import count
from demur_cli.importing.cells import is_empty, read_time, text_of, valid_text
from demur_cli.importing.findings import ColumnsError, Findings, ValueCounts
from demur_cli.importing.labels import ItemFeedback, LabelColumns, has_text
from demur_cli.importing.mapping import ColumnMapping
from demur_cli.importing.outputs import FieldReader, LoggedOutput, OutputColumns, build_output
from demur_cli.importing.paths import ABSENT, EVERY_ENTRY, Cells, find, steps_of
from demur_cli.importing.rows import CellStyle, ColumnReader, Pairs, Row
from demur_cli.importing.staging import ANNOTATOR_ADVICE, DiskLists, LoggedDecision

# A group whose name is longer than this has a hash for its id. Stores hold these ids, so neither can change.
_MAX_GROUP_NAME_CHARS = 100
_GROUP_HASH_CHARS = 20

_FILL_IN = "If it continues the row above, copy that row's cells into it."
_PERSON_WITHOUT_INPUT = f"this row has a person's label, but no input. {_FILL_IN}"


class _ItemRow(NamedTuple):
    """One row of a table, once its cells have been read."""

    position: str
    id: str | None
    group: str | None
    fields: JsonObject
    call_fields: JsonObject  # what a model call has one of: its context, domain and subject
    output: LoggedOutput
    feedback: ItemFeedback
    at: int | None
    meta: JsonObject


class TableReader:
    """Makes one decision from each row, or from each group of rows."""

    def __init__(
        self,
        mapping: ColumnMapping,
        spec: OutputSpec,
        findings: Findings,
        database: sqlite3.Connection,
        style: CellStyle,
        entry_conditions: Pairs,
    ) -> None:
        self._mapping = mapping
        self._spec = spec
        self._findings = findings
        self._columns = ColumnReader([*mapping.columns, *dict(entry_conditions)])
        self._id_column = mapping.id_column
        self._fields = FieldReader(spec, mapping, style)
        self._outputs = OutputColumns(mapping, spec, findings, self._fields, style)
        self._labels = LabelColumns(mapping, spec, findings, self._fields, entry_conditions)
        self._groups = DiskLists[_ItemRow](database)
        self._has_whole_row = False  # one with both an input and a verdict
        self._labels_without_input = ValueCounts()
        self._people_without_input = DiskLists[str](database)  # the rows' positions, by their model call

    def read(self, row: Row) -> LoggedDecision | None:
        """Return the row's decision, or None if it has no input or waits for the rest of its group."""
        mapping = self._mapping
        cells = self._columns.cells(row)
        self._labels.filter_entries(cells)
        if all(is_empty(cells[name]) for name in mapping.input):
            self._leave_out(row, cells)
            return None
        self._labels.note_unread_entries(row)
        output = self._outputs.read(cells, row.position)
        self._has_whole_row |= bool(output.said)
        item = _ItemRow(
            position=row.position,
            id=self._item_id(row, cells),
            group=self._group_id(cells),
            fields=self._item_fields(row, cells),
            call_fields=self._call_fields(row, cells),
            output=output,
            feedback=self._labels.read(cells, output.said, row.position),
            at=read_time(cells[mapping.at], mapping.at, self._findings) if mapping.at else None,
            meta=self._freeze(row, cells, [name for name in mapping.meta if not is_empty(cells[name])]),
        )
        if not (item.group or mapping.annotator):
            return self._decision([item])
        self._groups.append(item.group or item.id or _hash_of_call(item), item)
        return None

    def finish(self) -> Iterator[LoggedDecision]:
        """Yield the decision of each group, and report what only the whole file shows."""
        findings, mapping = self._findings, self._mapping
        self._columns.require_all_found(findings.path)
        if not self._has_whole_row and not findings.errors:
            raise ColumnsError(
                f"{findings.path}: no row has both an input and a verdict. If requests and replies are on "
                "rows of their own, put them in two files, and give --join FILE --on COL."
            )
        self._outputs.finish()
        for key in self._groups.each_key():
            # To leave out one person's row would make a case of what is really a contest.
            if position := self._people_without_input.last(key):
                findings.add_error(_PERSON_WITHOUT_INPUT, position)
            try:
                yield self._decision(self._groups.get(key))
            except InputError as error:
                findings.add_error(str(error))
            if findings.has_enough_errors:
                break
        self._labels.finish()
        self._fields.finish(findings)
        if findings.counts.times_without_zone:
            times = count(findings.counts.times_without_zone, "time")
            findings.notes.append(f"UTC was taken for {times} in {quote(mapping.at)} with no zone.")
        if mapping.adds_title:
            findings.notes.append(
                f"{quote(mapping.title)} is not among the --input columns, but is frozen as each "
                "item's title. If the model never saw it, leave out --title."
            )
        if self._labels_without_input.total:
            rows = count(self._labels_without_input.total, "row")
            first = self._labels_without_input.first_positions[""]
            findings.notes.append(
                f"The label of {rows} with no input was not used, as on {first}. {_FILL_IN}"
            )

    def _leave_out(self, row: Row, cells: Cells) -> None:
        """Count a row that has no input, so that no label on it is lost in silence."""
        mapping = self._mapping
        self._findings.counts.no_input += 1
        if not has_text(cells, mapping.label_columns):
            return
        self._labels_without_input.add("", row.position)
        if mapping.annotator and EVERY_ENTRY not in mapping.annotator and text_of(cells[mapping.annotator]):
            if not has_text(cells, mapping.output_columns):
                raise InputError(_PERSON_WITHOUT_INPUT)
            call = text_of(cells.get(mapping.group or mapping.id or "", ABSENT))
            self._people_without_input.append(_id_of_group(call), row.position)

    def _item_id(self, row: Row, cells: Cells) -> str | None:
        if self._id_column is None:
            return row.key
        cell = cells[self._id_column]
        text = text_of(cell)
        error = id_error(text) if text else "is empty. Give every row one."
        if isinstance(cell, dict | list):
            error = "is a list or an object. Name a field inside it."
        if error:
            raise InputError(f"the id in {quote(self._id_column)} {error}")
        return text

    def _group_id(self, cells: Cells) -> str | None:
        column = self._mapping.group
        if not column:
            return None
        name = text_of(cells[column])
        if not name:
            raise InputError(f"{quote(column)} is empty, so the row belongs to no group. Fill it in.")
        return _id_of_group(name)

    def _item_fields(self, row: Row, cells: Cells) -> JsonObject:
        """Return the item as it is frozen, but without its id."""
        fields = self._freeze(row, cells, self._mapping.input)
        fields.pop("id", None)
        title = text_of(cells[self._mapping.title]) if self._mapping.title else ""
        if title and text_of(fields.setdefault("title", title)) != title:
            raise InputError('--title would replace the input column "title". Leave out --title.')
        return fields

    def _call_fields(self, row: Row, cells: Cells) -> JsonObject:
        mapping = self._mapping
        fields: JsonObject = {}
        if mapping.context:
            fields["context"] = self._freeze(row, cells, mapping.context)
        if mapping.domain and (domain := text_of(cells[mapping.domain])):
            fields["domain"] = valid_text(unicodedata.normalize("NFC", domain), "domain", mapping.domain)
        if mapping.subject and (subject := text_of(cells[mapping.subject])):
            # It is not normalised, because erasure must find it by the product's own spelling.
            fields["subject"] = valid_text(subject, "subject", mapping.subject)
        return fields

    def _freeze(self, row: Row, cells: Cells, columns: Sequence[str]) -> JsonObject:
        """Return these columns' cells exactly as they came, each under its name or else its last step."""
        given_names = self._mapping.frozen_names
        names = [given_names.get(column) or _short_name(row, column) for column in columns]
        frozen = {}
        for column, name in zip(columns, names, strict=True):
            is_taken = column not in given_names and (name == "id" or names.count(name) > 1)
            cell = cells[column]
            if cell is ABSENT:
                continue
            frozen[column if is_taken else name] = cell
            # The lists stand for the levels around an item's field, which count in the limit on nesting.
            for error in () if isinstance(cell, str) else jsontext.find_errors([[[{name: cell}]]]):
                raise InputError(f"{error.field.partition('.')[2]}: {error.message}")
        return frozen

    def _decision(self, rows: Iterable[_ItemRow]) -> LoggedDecision:
        """Build a decision. One without an id gets a hash of its fields, so their order can never change."""
        call = _ModelCall(has_annotators=bool(self._mapping.annotator))
        for row in rows:
            call.add(row)
        fields = {name: value for name, (value, _) in call.fields.items()}
        input = {"context": fields.pop("context")} if "context" in fields else {}
        input["items"] = [{"id": item, **row.fields} for item, row in call.rows.items()]
        output = build_output(self._spec, {item: row.output for item, row in call.rows.items()})

        first, *_ = call.rows.values()
        fields = {**fields, "input": input, "output": output}
        decision = LoggedDecision(first.position, first.group or first.id, fields, history=call.history())
        for item, row in call.rows.items():
            if row.feedback.labels or row.feedback.flags:
                self._labels.attach(decision.feedback, item, row.feedback, row.output.said, row.position)
        return decision


class _ModelCall:
    """Gathers the rows of one decision, and makes sure that they agree."""

    def __init__(self, *, has_annotators: bool) -> None:
        """With annotators, the rows that describe one item are several people's labels of it."""
        self.rows: dict[str, _ItemRow] = {}  # by item id
        self.fields: dict[str, tuple[Json, str]] = {}  # each call field, and the position that gave it
        self._has_annotators = has_annotators
        self._ids_by_content: dict[str, str] = {}
        self._times: list[int] = []
        self._meta: dict[str, list[Json]] = {}  # the distinct values of each key

    def add(self, row: _ItemRow) -> None:
        """Add a row as a new item, or as another person's label of an earlier one."""
        first = self.rows.setdefault(row.id or self._number(row), row)
        if first is not row:
            self._add_to_item(first, row)
        if len(self.rows) > limits.ITEMS:
            raise InputError(
                f"the group {quote(row.group)} has more than {limits.ITEMS:,} rows. Is it one call?"
            )
        for name, value in row.call_fields.items():
            first_value, position = self.fields.setdefault(name, (value, row.position))
            # In a CSV file that was a spreadsheet, a merged cell fills only its first row.
            if value != first_value and not (name == "context" and all(map(is_empty, value.values()))):
                raise InputError(
                    f"{position} and {row.position} are in one group but differ in their {name}, "
                    f"of which a model call has one. Check --group and --{name}."
                )
        if row.at is not None:
            self._times.append(row.at)
        for key, value in (*row.meta.items(), *(("note", note) for note in row.feedback.other_notes)):
            if value not in self._meta.setdefault(key, []):
                self._meta[key].append(value)

    def history(self) -> JsonObject:
        """Return the `at` and `meta`. Where the rows differ, that is the first time and a list of values."""
        history: JsonObject = {}
        if self._times:
            history["at"] = clock.to_text(min(self._times))
        for key, values in self._meta.items():
            history.setdefault("meta", {})[key] = values[0] if len(values) == 1 else values
        return history

    def _number(self, row: _ItemRow) -> str:
        """Number an item that has no id, from 1. One that only adds a label gets its first row's number."""
        number = str(len(self.rows) + 1)
        if not (self._has_annotators or (row.group and row.feedback.labels)):
            return number
        first_number = self._ids_by_content.setdefault(jsontext.dumps(row.fields), number)
        if self._has_annotators or self.rows.get(first_number, row).feedback.labels != row.feedback.labels:
            return first_number
        return number

    def _add_to_item(self, first: _ItemRow, row: _ItemRow) -> None:
        both = f"{first.position} and {row.position}"
        if not self._has_annotators and not row.id:
            raise InputError(
                f"{both} are in one group and have the same input, with different labels. "
                f"{ANNOTATOR_ADVICE} If they are two items, tell them apart with --id."
            )
        if not self._has_annotators:
            advice = ANNOTATOR_ADVICE if first.fields == row.fields else "Give each item its own."
            raise InputError(f"{both} are in one group and share the id {quote(row.id)}. {advice}")
        if (first.fields, first.output) != (row.fields, row.output):
            what = "saw" if first.fields != row.fields else "said"
            raise InputError(
                f"{both} are about one item, but differ in what the model {what}. Make them the same. "
                "If they are two model calls, tell them apart with --id or --group."
            )
        first.feedback.labels.extend(row.feedback.labels)
        first.feedback.flags.extend(row.feedback.flags)


@lru_cache(maxsize=1)  # a group's rows are mostly neighbours
def _id_of_group(name: str) -> str:
    """Return a group's name, or a hash if that cannot be an id, as when it is a whole question."""
    name = unicodedata.normalize("NFC", name)
    if len(name) > _MAX_GROUP_NAME_CHARS or id_error(name):
        return "g_" + hashlib.sha256(jsontext.encode(name)).hexdigest()[:_GROUP_HASH_CHARS]
    return name


def _hash_of_call(row: _ItemRow) -> str:
    """Hash all that the model saw and said, which the rows of one call share when they have no id."""
    return hashlib.sha256(jsontext.encode([row.fields, row.call_fields, row.output])).hexdigest()


def _short_name(row: Row, column: str) -> str:
    """Return the last key of a path, such as `title` for `vars.title`. Any other name stays as it is."""
    if "." not in column or column.endswith("]") or steps_of(column)[-1].isdecimal():
        return column
    is_a_literal_name = find(dict.fromkeys(row.fields), column) is not ABSENT
    return column if is_a_literal_name else steps_of(column)[-1]
