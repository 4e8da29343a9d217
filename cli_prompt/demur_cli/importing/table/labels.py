"""Reads what people made of an item: their labels, their thumbs-downs and their notes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import Json, JsonObject, quote
from demur_cli.formatting import count
from demur_cli.importing.cells import fold_value, text_of
from demur_cli.importing.column_mapping import ColumnMapping
from demur_cli.importing.columns import EVERY_ENTRY, Cells
from demur_cli.importing.entries import Entries, EntryName
from demur_cli.importing.findings import LogFindings, ValueCounts, quote_all
from demur_cli.importing.rows import ColumnsError
from demur_cli.importing.table.fields import FieldReader
from demur_cli.importing.table.inputs import valid_name
from demur_cli.importing.vocabulary import NO, YES, Vocabulary, means_nothing, yes_or_no_vocabulary


class Label(NamedTuple):
    """What one person said or did about an item."""

    person: str | None  # None for whoever runs the import
    said: str | JsonObject | None  # the right verdict, or the right values of some fields
    is_correct: bool | None  # their answer in --correct
    note: str | None


class Feedback(NamedTuple):
    """All that a log says people made of one item."""

    labels: list[Label]
    flags: list[str | None]  # the comment of each thumbs-down
    other_notes: list[str]  # those that go with no answer and no flag


class LabelColumns:
    """The columns of labels, such as --judgement, and those of --annotator, --flagged and --note."""

    def __init__(
        self, mapping: ColumnMapping, feature: FeatureDefinition, findings: LogFindings, fields: FieldReader
    ) -> None:
        self._mapping = mapping
        self._feature = feature
        self._findings = findings
        self._fields = fields
        self._columns = mapping.label_columns
        self._feedback_columns = mapping.feedback_columns
        self._labels_per_row = len(mapping.judgements) or int(bool(self._columns))
        self._verdicts = Vocabulary(feature.verdicts, mapping.maps_to_verdicts(feature.verdicts))
        self._yes_or_no = yes_or_no_vocabulary(mapping.maps)
        self._ambiguous = set(map(fold_value, mapping.ambiguous))
        self._unknown_labels: dict[str, ValueCounts] = defaultdict(ValueCounts)  # by column
        self._flag_values = ValueCounts()
        self._has_flags = False

    def read(self, cells: Cells, recorded: Json, line: int) -> Feedback:
        """Return a row's feedback. `recorded` is what the model said, whose types a person's fields take."""
        if not has_text(cells, self._feedback_columns):  # as in most rows of a log
            self._findings.empty_labels += self._labels_per_row
            return Feedback([], [], [])
        labels = []
        if self._columns:
            for entry in _entry_names(cells, self._columns):
                labels += self._labels_of(_cells_of_entry(cells, entry), entry, recorded, line)
        flags = self._flags(cells, line)
        used_notes = list(flags)
        if not self._mapping.behaviour:
            used_notes += [label.note for label in labels]
        return Feedback(labels, flags, [note for note in self._all_notes(cells) if note not in used_notes])

    def finish(self) -> None:
        """Report each label that stands for nothing, once, with the number of its rows."""
        for column, unknown in self._unknown_labels.items():
            for label, rows in unknown.counts.items():
                self._findings.add_error(
                    f"the label {quote(label)} in {quote(column)} ({count(rows, 'row')}) "
                    f"{self._why_unknown(column, label)}",
                    unknown.first_lines[label],
                )
        if self._mapping.flagged and not self._has_flags:
            values = quote_all(list(self._flag_values.counts) or [""])
            self._findings.notes.append(
                f"No row matches --flagged. Its column holds values such as {values}."
            )

    def _labels_of(self, cells: Cells, entry: EntryName | None, recorded: Json, line: int) -> list[Label]:
        """Read the labels of one entry. There are several if each person has a column of their own."""
        mapping = self._mapping
        is_correct = None
        if mapping.correct:
            word = self._word(mapping.correct, cells, self._yes_or_no, line)
            is_correct = {YES: True, NO: False}.get(word or "")
        labels = []
        for column in mapping.judgements or (mapping.behaviour,):
            said = self._said(column, cells, recorded, line)
            if said or is_correct is not None:
                labels.append(Label(self._person(cells, entry, column), said, is_correct, self._note(cells)))
            elif not has_text(cells, self._columns_of_person(column)):
                self._findings.empty_labels += 1
        return labels

    def _columns_of_person(self, label_column: str | None) -> list[str]:
        columns = (label_column, self._mapping.correct, *dict(self._mapping.judgement_fields).values())
        return list(filter(None, columns))

    def _said(self, column: str | None, cells: Cells, recorded: Json, line: int) -> str | JsonObject | None:
        if self._feature.kind != "fields":
            return column and self._word(column, cells, self._verdicts, line)
        cells_by_field: Cells = {}
        if column and self._asserts_something(cells[column], line):
            cells_by_field = self._fields.cells_by_field(cells[column])
        for name, field_column in self._mapping.judgement_fields:
            if self._asserts_something(cells[field_column], line):
                cells_by_field[name] = cells[field_column]
        if not isinstance(recorded, dict):
            recorded = {}
        return self._fields.person_values(cells_by_field, recorded, line) or None

    def _word(self, column: str, cells: Cells, vocabulary: Vocabulary, line: int) -> str | None:
        """Return what a cell stands for in a vocabulary, or None if it asserts nothing."""
        if not self._asserts_something(cells[column], line):
            return None
        text = text_of(cells[column])
        word = vocabulary.verdict_for(text)
        if word is None:
            self._unknown_labels[column].add(text, line)
        return word

    def _asserts_something(self, cell: Json, line: int) -> bool:
        text = text_of(cell)
        if text and self._ambiguous and fold_value(text) in self._ambiguous:
            self._findings.ambiguous.add(fold_value(text), line)
            return False
        return bool(text)

    def _person(self, cells: Cells, entry: EntryName | None, label_column: str | None) -> str | None:
        """Name whoever gave a label: by --annotator, or else by the label's column, key or position."""
        column = self._mapping.annotator
        if column:
            cell = cells[column]
            if not text_of(cell):
                raise InputError(f"this row has a label, but {quote(column)} holds no name. Fill it in.")
            if isinstance(cell, dict | list):
                raise ColumnsError(f"{quote(column)} holds {quote(cell)}. Name the one field that says who.")
            return valid_name(text_of(cell), "annotator", column)
        parts = []
        if label_column and len(self._mapping.judgements) > 1:
            parts.append(label_column)
        if isinstance(entry, int):
            parts.append(f"annotator {entry}")
        elif entry is not None:
            parts.append(entry)
        return valid_name(" ".join(parts), "annotator", self._columns[0]) or None

    def _flags(self, cells: Cells, line: int) -> list[str | None]:
        flags = []
        for column, value in self._mapping.flagged:
            for entry in _entry_names(cells, [column]):
                entry_cells = _cells_of_entry(cells, entry)
                text = text_of(entry_cells[column])
                self._flag_values.add(text, line)
                if fold_value(text) == fold_value(value):
                    self._has_flags = True
                    flags.append(self._note(entry_cells))
        return flags

    def _all_notes(self, cells: Cells) -> list[str]:
        if not self._mapping.note:
            return []
        entries = _entry_names(cells, [self._mapping.note])
        notes = [self._note(_cells_of_entry(cells, entry)) for entry in entries]
        return list(filter(None, notes))

    def _note(self, cells: Cells) -> str | None:
        column = self._mapping.note
        if not column:
            return None
        note = text_of(cells[column])
        error = jsontext.text_error(note)
        if len(note) > limits.NOTE_CHARS:
            error = f"is longer than {limits.NOTE_CHARS:,} characters. Shorten it, or keep it with --meta."
        if error:
            raise InputError(f"the note in {quote(column)} {error}")
        return note or None

    def _why_unknown(self, column: str, label: str) -> str:
        problem = f"is not one of the verdicts {quote_all(self._feature.verdicts)}."
        map_flag = "--map VALUE=VERDICT"
        if column == self._mapping.correct:
            problem = "is neither yes nor no."
            map_flag = "--map VALUE=yes or VALUE=no"
        elif label.startswith("[") and EVERY_ENTRY in column:
            return (
                f"{problem} One person has several values there. If they answer several questions, pick one "
                'as in --where "annotations[*].result[*].from_name=NAME".'
            )
        elif label.startswith("["):
            return f"{problem} If each entry is another person's label, add [*] to the column's name."
        if label.startswith("="):
            return f"{problem} It is a formula with no value. Open the file in a spreadsheet, and save it."
        fix = "If it is no answer, name it with --ambiguous."
        if self._mapping.behaviour or not means_nothing(label):
            fix = f"If it stands for one, say which with {map_flag}. {fix}"
        return f"{problem} {fix}"


def has_text(cells: Cells, columns: Sequence[str]) -> bool:
    """Return whether any of these columns is filled, in any of its entries."""
    for column in columns:
        cell = cells[column]
        values = cell.values() if isinstance(cell, Entries) else [cell]
        if any(map(text_of, values)):
            return True
    return False


def _entry_names(cells: Cells, columns: Sequence[str]) -> list[EntryName | None]:
    """List the entries that these columns have. A row without any counts as the one entry None."""
    names: dict[EntryName | None, None] = {}
    for column in columns:
        if isinstance(cells[column], Entries):
            names.update({position[0]: None for position in cells[column]})
    return list(names) or [None]


def _cells_of_entry(cells: Cells, entry: EntryName | None) -> Cells:
    """Narrow each column with [*] to one entry's value. The other columns are the same for all entries."""
    narrowed = dict(cells)
    for column, cell in cells.items():
        if isinstance(cell, Entries):
            narrowed[column] = cell.value_of(entry)
    return narrowed
