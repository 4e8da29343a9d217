"""Turns the rows of a table into decisions."""

import sqlite3
from collections.abc import Iterable, Iterator

from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import JsonObject, quote
from demur_cli.importing.column_mapping import ColumnMapping
from demur_cli.importing.columns import ColumnReader
from demur_cli.importing.findings import LogFindings
from demur_cli.importing.rows import Row
from demur_cli.importing.staging import LoggedDecision
from demur_cli.importing.table.groups import ItemRow, ModelCall, RowGroups, join_rows
from demur_cli.importing.table.inputs import InputColumns
from demur_cli.importing.table.labels import LabelColumn
from demur_cli.importing.table.outputs import OutputColumns, build_output


class TableReader:
    """Makes one decision from each row, or with --group, from each group of rows."""

    def __init__(
        self,
        mapping: ColumnMapping,
        feature: FeatureDefinition,
        findings: LogFindings,
        database: sqlite3.Connection,
        decimal_comma_expected: bool,
    ) -> None:
        self._mapping = mapping
        self._kind = feature.kind
        self._findings = findings
        self._columns = ColumnReader(mapping.columns)
        self._outputs = OutputColumns(mapping, feature, findings, decimal_comma_expected)
        self._labels = LabelColumn(mapping, feature, findings)
        self._inputs = InputColumns(mapping)
        self._groups = RowGroups(database)

    def read(self, row: Row) -> LoggedDecision | None:
        """Return the row's decision, or None if it has no input or waits for the rest of its group."""
        cells = self._columns.cells(row)
        if not self._inputs.has_input(cells):
            self._findings.no_input += 1
            return None
        item_row = ItemRow(
            line=row.line,
            id=self._inputs.item_id(row, cells),
            group=self._inputs.group_id(cells),
            fields=self._inputs.item_fields(row, cells),
            call_fields=self._inputs.call_fields(row, cells),
            output=self._outputs.read(cells, row.line),
            label=self._labels.read(cells, row.line),
        )
        if item_row.group:
            self._groups.add(item_row)
            return None
        return self._decision([item_row])

    def finish(self) -> Iterator[LoggedDecision]:
        """Yield the decision of each group, and report what only the whole file shows."""
        findings = self._findings
        missing_columns = self._columns.missing_columns_error()
        if missing_columns:
            findings.errors.clear()  # they would all follow from this one
            findings.add_error(missing_columns)
            return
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
        self._outputs.finish()

    def _decision(self, rows: Iterable[ItemRow]) -> LoggedDecision:
        call = join_rows(rows)
        first_row, *_ = call.rows.values()
        decision = LoggedDecision(
            first_row.line, first_row.group or first_row.id, self._decision_fields(call)
        )
        for item, row in call.rows.items():
            if row.label:
                self._labels.attach(decision, item, row.label, row.output.verdict)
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
        return {**fields, "input": input, "output": build_output(self._kind, outputs)}
