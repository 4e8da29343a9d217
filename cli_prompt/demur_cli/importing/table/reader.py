"""Turns the rows of a table into decisions."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator

from demur.domain import clock, jsontext
from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import JsonObject, quote
from demur_cli.formatting import count
from demur_cli.importing.column_mapping import ColumnMapping, Pairs
from demur_cli.importing.column_reader import ColumnReader
from demur_cli.importing.columns import Cells
from demur_cli.importing.findings import LogFindings
from demur_cli.importing.rows import CellStyle, Row
from demur_cli.importing.staging import LoggedDecision
from demur_cli.importing.table.answers import attach_behaviour, attach_flag, attach_judgements
from demur_cli.importing.table.entry_filter import EntryFilter
from demur_cli.importing.table.fields import FieldReader
from demur_cli.importing.table.groups import ItemRow, ModelCall, RowGroups, join_rows
from demur_cli.importing.table.inputs import InputColumns
from demur_cli.importing.table.labels import LabelColumns
from demur_cli.importing.table.outputs import OutputColumns, build_output
from demur_cli.importing.table.times import read_time
from demur_cli.importing.table.unused_labels import UnusedLabels


class TableReader:
    """Makes one decision from each row, or with --group or --annotator, from each group of rows."""

    def __init__(
        self,
        mapping: ColumnMapping,
        feature: FeatureDefinition,
        findings: LogFindings,
        database: sqlite3.Connection,
        style: CellStyle,
        entry_conditions: Pairs,
    ) -> None:
        self._mapping = mapping
        self._spec = feature.spec
        self._findings = findings
        self._entry_filter = EntryFilter(entry_conditions, mapping, findings)
        self._columns = ColumnReader([*mapping.columns, *self._entry_filter.columns])
        self._fields = FieldReader(feature.spec, style)
        for name, _ in (*mapping.verdict_fields, *mapping.judgement_fields):
            self._fields.field(name)
        self._outputs = OutputColumns(mapping, feature, findings, self._fields, style.expects_decimal_comma)
        self._labels = LabelColumns(mapping, feature, findings, self._fields)
        self._unused_labels = UnusedLabels(mapping, findings, database)
        self._has_whole_row = False  # one with both an input and a verdict
        self._inputs = InputColumns(mapping)
        self._groups = RowGroups(database)

    def read(self, row: Row) -> LoggedDecision | None:
        """Return the row's decision, or None if it has no input or waits for the rest of its group."""
        cells = self._columns.cells(row)
        self._entry_filter.apply(cells)
        if not self._inputs.has_input(cells):
            self._findings.no_input += 1
            self._unused_labels.check_row_without_input(row, cells)
            return None
        self._unused_labels.check_other_entries(row)
        output = self._outputs.read(cells, row.line)
        self._has_whole_row |= bool(output.said)
        item_row = ItemRow(
            line=row.line,
            id=self._inputs.item_id(row, cells),
            group=self._inputs.group_id(cells),
            fields=self._inputs.item_fields(row, cells),
            call_fields=self._inputs.call_fields(row, cells),
            output=output,
            feedback=self._labels.read(cells, output.said, row.line),
            at=self._time(cells),
            meta=self._inputs.meta(row, cells),
        )
        if item_row.group or self._mapping.annotator:
            self._groups.add(_key_of_call(item_row), item_row)
            return None
        return self._decision([item_row])

    def finish(self) -> Iterator[LoggedDecision]:
        """Yield the decision of each group, and report what only the whole file shows."""
        findings = self._findings
        missing_columns = self._columns.missing_columns_error()
        if missing_columns:
            findings.errors.clear()  # they would all follow from this one
            findings.add_columns_error(missing_columns)
            return
        if not self._has_whole_row and not findings.errors:
            findings.add_columns_error(
                "no row has both an input and a verdict. If requests and replies are on rows of their own, "
                "put them in two files, and give --join FILE --on COL."
            )
            return
        if findings.times_without_zone:
            times = count(findings.times_without_zone, "time")
            findings.remarks.append(f"UTC was taken for {times} in {quote(self._mapping.at)} with no zone.")
        if self._mapping.adds_title:
            findings.notes.append(
                f"{quote(self._mapping.title)} is not among the --input columns, but is frozen as each "
                "item's title. If the model never saw it, leave out --title."
            )
        for rows in self._groups:
            try:
                yield self._decision(rows)
            except InputError as error:
                findings.add_error(str(error))
            if findings.has_enough_errors:
                break
        self._labels.finish()
        self._unused_labels.finish(self._groups)
        self._outputs.finish()
        self._fields.finish(findings)

    def _time(self, cells: Cells) -> int | None:
        column = self._mapping.at
        if not column:
            return None
        return read_time(cells[column], column, self._findings)

    def _decision(self, rows: Iterable[ItemRow]) -> LoggedDecision:
        call = join_rows(rows, has_annotators=bool(self._mapping.annotator))
        first_row, *_ = call.rows.values()
        decision = LoggedDecision(
            first_row.line, first_row.group or first_row.id, self._decision_fields(call)
        )
        decision.history = _history(call)
        for item, row in call.rows.items():
            if self._mapping.behaviour:
                attach_behaviour(decision, item, row.feedback)
            elif row.feedback.labels:
                attach_judgements(decision, item, row, self._spec)
            for note in row.feedback.flags:
                attach_flag(decision, item, note)
        return decision

    def _decision_fields(self, call: ModelCall) -> JsonObject:
        """Build a decision. One without an id gets a hash of this, so the order of keys can never change."""
        fields: JsonObject = {}
        input: JsonObject = {}
        for name, value in call.fields.items():
            if name == "context":
                input[name] = value
            else:
                fields[name] = value
        input["items"] = []
        outputs = {}
        for item, row in call.rows.items():
            input["items"].append({"id": item, **row.fields})
            outputs[item] = row.output
        return {**fields, "input": input, "output": build_output(self._spec.kind, outputs)}


def _key_of_call(row: ItemRow) -> str:
    """Return what the rows of one model call share: a group, an id, or else all that it saw and said."""
    if row.group or row.id:
        return row.group or str(row.id)
    return hashlib.sha256(jsontext.encode([row.fields, row.call_fields, row.output])).hexdigest()


def _history(call: ModelCall) -> JsonObject:
    """Return a call's `at` and `meta`. Where its rows differ, it has the first time and a list of values."""
    history: JsonObject = {}
    if call.times:
        history["at"] = clock.to_text(min(call.times))
    for key, values in call.meta.items():
        history.setdefault("meta", {})[key] = values[0] if len(values) == 1 else values
    return history
