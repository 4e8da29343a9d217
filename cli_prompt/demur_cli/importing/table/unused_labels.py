"""Notices labels that a log has but the import does not use, so that none is lost in silence."""

import sqlite3
from collections.abc import Container
from contextlib import suppress

from demur.domain.errors import InputError
from demur.domain.inputs import id_error
from demur.domain.jsontext import quote
from demur_cli.formatting import count
from demur_cli.importing.cells import is_empty, text_of
from demur_cli.importing.column_mapping import ColumnMapping
from demur_cli.importing.columns import EVERY_ENTRY, Cells
from demur_cli.importing.entries import find_entries, wider_paths
from demur_cli.importing.findings import LogFindings
from demur_cli.importing.rows import Row
from demur_cli.importing.table.labels import has_text

_QUOTED_PATH_CHARS = 200
_FILL_IN = "If it continues the row above, copy that row's cells into it."
_PERSON_WITHOUT_INPUT = f"this row has a person's label, but no input. {_FILL_IN}"


class UnusedLabels:
    """Watches for labels on a row that has no input, and beside the one entry that a path picks."""

    def __init__(self, mapping: ColumnMapping, findings: LogFindings, database: sqlite3.Connection) -> None:
        self._mapping = mapping
        self._findings = findings
        self._wider_paths = {column: wider_paths(column) for column in mapping.label_and_flag_columns}
        self._rows_without_input = 0
        self._first_line_without_input = 0
        self._database = database
        database.execute("CREATE TABLE people_without_input (call TEXT, line INTEGER)")

    def check_row_without_input(self, row: Row, cells: Cells) -> None:
        """Count a row that has a label. Refuse one that only adds a person's label to another row.

        Leaving that one out would make a case of what is really a contest.
        """
        mapping = self._mapping
        if not has_text(cells, mapping.label_columns):
            return
        if self._names_a_person(cells):
            if not has_text(cells, mapping.output_columns):
                raise InputError(_PERSON_WITHOUT_INPUT)
            self._remember_call(row, cells)
        self._rows_without_input += 1
        self._first_line_without_input = self._first_line_without_input or row.line

    def check_other_entries(self, row: Row) -> None:
        """Say, once for each column, that its path picks one label from a list that has others."""
        for column, paths in self._wider_paths.items():
            for path in paths:
                if _count_values(row, path) > _count_values(row, column):
                    self._findings.notes.append(
                        f"On line {row.line}, and perhaps others, there are more labels beside "
                        f"{quote(column, _QUOTED_PATH_CHARS)}, which were not read. To read them all, "
                        f"name them as {quote(path, _QUOTED_PATH_CHARS)}."
                    )
                    self._wider_paths[column] = []
                    break

    def finish(self, calls: Container[str]) -> None:
        """Report the labels that had no input. `calls` has the id of each model call that was read."""
        for call, line in self._database.execute("SELECT call, line FROM people_without_input"):
            if call in calls:
                self._findings.add_error(_PERSON_WITHOUT_INPUT, line)
                return
        if self._rows_without_input:
            self._findings.remarks.append(
                f"The label of {count(self._rows_without_input, 'row')} with no input was not used, as on "
                f"line {self._first_line_without_input}. {_FILL_IN}"
            )

    def _remember_call(self, row: Row, cells: Cells) -> None:
        column = self._mapping.group or self._mapping.id
        if not column:
            return
        call = text_of(cells[column])
        if not id_error(call):
            self._database.execute("INSERT INTO people_without_input VALUES (?, ?)", (call, row.line))

    def _names_a_person(self, cells: Cells) -> bool:
        column = self._mapping.annotator
        if not column or EVERY_ENTRY in column:
            return False
        return has_text(cells, [column])


def _count_values(row: Row, path: str) -> int:
    with suppress(InputError):  # what cannot be read is reported if a flag names it
        return sum(not is_empty(value) for value in find_entries(row.fields, path).values())
    return 0
