"""Makes decisions from the rows of a table, whose columns a `ColumnMapping` names.

A row describes one item: what the model saw of it, what the model said (`outputs`), and what people made of
that (`labels`). With --group or --annotator, several rows make one decision, and may be anywhere in the file.
"""

import hashlib
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from demur.domain import clock, jsontext, limits
from demur.domain.errors import InputError
from demur.domain.inputs import id_error
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur_cli.importing.cells import is_empty, read_time, text_of, valid_text
from demur_cli.importing.findings import ColumnsError, Findings
from demur_cli.importing.labels import ItemFeedback, LabelReader, has_text
from demur_cli.importing.options import ColumnMapping, Pairs
from demur_cli.importing.outputs import LoggedOutput, OutputReader, build_output
from demur_cli.importing.paths import ABSENT, EVERY_ENTRY, Cells, contains, find, steps_of
from demur_cli.importing.rows import ColumnReader, LogFile, Row
from demur_cli.importing.staging import ANNOTATOR_ADVICE, DiskLists, Feedback, Staging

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


@dataclass
class TableReader:
    """Stages one decision for each row, or for each group of rows."""

    mapping: ColumnMapping
    spec: OutputSpec
    files: Sequence[LogFile]
    entry_conditions: Pairs
    staging: Staging
    findings: Findings

    def __post_init__(self) -> None:
        mapping = self.mapping
        self._columns = ColumnReader([*mapping.columns, *dict(self.entry_conditions)])
        self._outputs = OutputReader(mapping, self.spec, self.files, self.findings)
        self._labels = LabelReader(mapping, self.spec, self._outputs, self.entry_conditions, self.findings)
        self._groups = DiskLists[_ItemRow]()
        self._people_without_input = DiskLists[str]()  # the rows' places, by their model call
        self._has_whole_row = False  # one with both an input and a verdict

    def read(self, row: Row) -> None:
        """Stage a row's decision, unless it has no input or must wait for the rest of its group."""
        mapping = self.mapping
        cells = self._columns.cells(row)
        cells.update(self._labels.by_entry(cells))
        if all(is_empty(cells[name]) for name in mapping.input):
            self._leave_out(cells)
            return
        mapping.refuse_leaks(row.fields)
        output = self._outputs.read(cells)
        self._has_whole_row |= bool(output.said)
        item = _ItemRow(
            position=row.position,
            id=_item_id(cells[mapping.id_column]) if mapping.id_column else row.key,
            group=_group_id(text_of(cells[mapping.group])) if mapping.group else None,
            fields=self._item_fields(row, cells),
            call_fields=self._call_fields(row, cells),
            output=output,
            feedback=self._labels.read(row, cells, output.said),
            at=read_time(cells[mapping.at], mapping.at, self.findings) if mapping.at else None,
            meta=self._freeze(row, cells, [name for name in mapping.meta if not is_empty(cells[name])]),
        )
        if item.group or mapping.annotator:
            self._groups.append(item.group or item.id or _hash_of_call(item), item)
        else:
            self._stage([item])

    def finish(self) -> None:
        """Stage the decision of each group, and report what only the whole file shows."""
        findings, mapping = self.findings, self.mapping
        self._columns.require_all_found(findings.path)
        if not self._has_whole_row and not findings.errors.total:
            raise ColumnsError(
                f"{findings.path}: no row has both an input and a verdict. If requests and replies are on "
                "rows of their own, put them in two files, and give --join FILE --on COL."
            )
        self._outputs.finish()
        self._labels.finish()
        for key in self._groups.each_key():
            # To leave out one person's row would make a case of what is really a contest.
            if place := self._people_without_input.last(key):
                findings.errors.add(_PERSON_WITHOUT_INPUT, place)
            try:
                self._stage(self._groups.get(key))
            except InputError as error:
                findings.add_error(error)
        seen = mapping.input + mapping.context
        if mapping.title and not any(contains(column, mapping.title) for column in seen):
            findings.notes.add(
                f"{quote(mapping.title)} is not among the --input columns, but is frozen as each "
                "item's title. If the model never saw it, leave out --title."
            )

    def _leave_out(self, cells: Cells) -> None:
        """Count a row that has no input, so that no label on it is lost in silence."""
        mapping = self.mapping
        self.findings.counts.no_input += 1
        if not has_text(cells, mapping.label_columns):
            return
        self.findings.note(f"This row has no input, so its label was not used. {_FILL_IN}")
        if mapping.annotator and EVERY_ENTRY not in mapping.annotator and text_of(cells[mapping.annotator]):
            if not has_text(cells, mapping.output_columns):
                raise InputError(_PERSON_WITHOUT_INPUT)
            if call := text_of(cells.get(mapping.group or mapping.id or "")):
                self._people_without_input.append(_group_id(call), self.findings.place)

    def _item_fields(self, row: Row, cells: Cells) -> JsonObject:
        """Return the item as it is frozen, but without its id."""
        fields = self._freeze(row, cells, self.mapping.input)
        fields.pop("id", None)
        title = text_of(cells[self.mapping.title]) if self.mapping.title else ""
        if title and text_of(fields.setdefault("title", title)) != title:
            raise InputError('--title would replace the input column "title". Leave out --title.')
        return fields

    def _call_fields(self, row: Row, cells: Cells) -> JsonObject:
        mapping = self.mapping
        fields: JsonObject = {}
        if mapping.context:
            fields["context"] = self._freeze(row, cells, mapping.context)
        if mapping.domain and (domain := text_of(cells[mapping.domain])):
            fields["domain"] = valid_text(unicodedata.normalize("NFC", domain), "domain")
        if mapping.subject and (subject := text_of(cells[mapping.subject])):
            # It is not normalised, because erasure must find it by the product's own spelling.
            fields["subject"] = valid_text(subject, "subject")
        return fields

    def _freeze(self, row: Row, cells: Cells, columns: Sequence[str]) -> JsonObject:
        """Return these columns' cells exactly as they came, each under its name or else its last step."""
        given_names = self.mapping.frozen_names
        names = [given_names.get(column) or _short_name(row, column) for column in columns]
        frozen = {}
        for column, name in zip(columns, names, strict=True):
            is_taken = column not in given_names and (name == "id" or names.count(name) > 1)
            cell = cells[column]
            if cell is ABSENT:
                continue
            frozen[column if is_taken else name] = cell
            if isinstance(cell, str):
                continue
            # The lists stand for the levels around an item's field, which count in the limit on nesting.
            for error in jsontext.find_errors([[[{name: cell}]]]):
                raise InputError(f"{error.field.partition('.')[2]}: {error.message}")
        return frozen

    def _stage(self, group: Iterable[_ItemRow]) -> None:
        """Stage one call. Without an id it gets a hash of its fields, so their order can never change."""
        rows, items = self._items(group)
        fields = _shared_fields(rows)
        input = {"context": fields.pop("context")} if "context" in fields else {}
        input["items"] = [{"id": item, **row.fields} for item, row in items.items()]
        output = build_output(self.spec, {item: row.output for item, row in items.items()})
        fields |= {"input": input, "output": output}
        feedback: Feedback = {}
        for item, row in items.items():
            if row.feedback.labels or row.feedback.flags:
                self._labels.attach(feedback, item, row.feedback, row.output.said)
        first = rows[0]
        self.staging.add(first.position, first.group or first.id, fields, feedback, **_history(rows))

    def _items(self, group: Iterable[_ItemRow]) -> tuple[list[_ItemRow], dict[str, _ItemRow]]:
        """List a call's rows, and return the first row of each item, by id, with everybody's labels in it."""
        rows = []
        items: dict[str, _ItemRow] = {}
        numbers_by_content: dict[str, str] = {}
        for row in group:
            rows.append(row)
            self.findings.position = row.position
            id = row.id or str(len(items) + 1)
            # Without ids, a row that repeats an input may only be another person's label of that item.
            if not row.id and (self.mapping.annotator or (row.group and row.feedback.labels)):
                earlier = numbers_by_content.setdefault(jsontext.dumps(row.fields), id)
                if self.mapping.annotator or items.get(earlier, row).feedback.labels != row.feedback.labels:
                    id = earlier
            if items.setdefault(id, row) is not row:
                self._add_labels(items[id], row)
            if len(items) > limits.ITEMS:
                raise InputError(f"this group has more than {limits.ITEMS:,} rows. Is it one call?")
        return rows, items

    def _add_labels(self, first: _ItemRow, row: _ItemRow) -> None:
        """Add the labels of a later row about the same item to its first row."""
        both = f"this row and {first.position} are about one item"
        if (first.fields, first.output) != (row.fields, row.output):
            what = "saw" if first.fields != row.fields else "said"
            raise InputError(f"{both}, but differ in what the model {what}. Tell them apart with --id.")
        if not self.mapping.annotator:
            raise InputError(f"{both}. {ANNOTATOR_ADVICE} If they are two items, tell them apart with --id.")
        first.feedback.labels.extend(row.feedback.labels)
        first.feedback.flags.extend(row.feedback.flags)


def _shared_fields(rows: list[_ItemRow]) -> JsonObject:
    """Return the context, domain and subject of a call, or raise InputError if its rows differ in them."""
    fields: JsonObject = {}
    for row in rows:
        for name, value in row.call_fields.items():
            # In a CSV file that was a spreadsheet, a merged cell fills only its first row.
            is_blank = name == "context" and all(map(is_empty, value.values()))
            if fields.setdefault(name, value) != value and not is_blank:
                raise InputError(f"{rows[0].position} and {row.position} differ in {name}. Check --group.")
    return fields


def _history(rows: list[_ItemRow]) -> JsonObject:
    """Return a call's `at` and `meta`. Where its rows differ, that is the first time and a list of values."""
    history: JsonObject = {}
    if times := [row.at for row in rows if row.at is not None]:
        history["at"] = clock.to_text(min(times))
    meta: dict[str, list[Json]] = {}
    for row in rows:
        for key, value in (*row.meta.items(), *(("note", note) for note in row.feedback.other_notes)):
            if value not in meta.setdefault(key, []):
                meta[key].append(value)
    if meta:
        history["meta"] = {key: values[0] if len(values) == 1 else values for key, values in meta.items()}
    return history


def _item_id(cell: Json) -> str:
    text = text_of(cell)
    error = id_error(text) if text else "is empty. Give every row one."
    if isinstance(cell, dict | list):
        error = "is a list or an object. Name a field inside it."
    if error:
        raise InputError(f"the id {error}")
    return text


@lru_cache(maxsize=1)  # a group's rows are mostly neighbours
def _group_id(name: str) -> str:
    """Return a group's name, or a hash if that cannot be an id, as when it is a whole question."""
    if not name:
        raise InputError("the column of --group is empty, so the row belongs to no group. Fill it in.")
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
