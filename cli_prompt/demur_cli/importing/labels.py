"""Reads what people made of an item, and turns that into answers, actions and flags."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from demur.domain import limits
from demur.domain.checks import Check, check_for, correction, read_checks
from demur.domain.errors import InputError
from demur.domain.fields import FieldSpec
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput
from demur_cli.formatting import count
from demur_cli.importing.cells import Vocabulary, fold_value, is_empty, means_nothing, text_of, valid_text
from demur_cli.importing.findings import ColumnsError, Findings, ValueCounts, quote_all
from demur_cli.importing.mapping import NO, YES, ColumnMapping
from demur_cli.importing.outputs import FieldReader
from demur_cli.importing.paths import EVERY_ENTRY, Cells, Entries, EntryName, find_entries, wider_paths
from demur_cli.importing.rows import Pairs, Row, allowed_values
from demur_cli.importing.staging import Feedback

_YES_OR_NO = {
    **dict.fromkeys(("y", "true", "1", "right", "correct"), YES),
    **dict.fromkeys(("n", "false", "0", "wrong", "incorrect"), NO),
}


class Label(NamedTuple):
    """What one person said or did about an item."""

    person: str | None  # None for whoever runs the import
    said: str | JsonObject | None  # the right verdict, or the right values of some fields
    is_correct: bool | None  # their answer in --correct
    note: str | None


class ItemFeedback(NamedTuple):
    """All that a log says people made of one item."""

    labels: list[Label]
    flags: list[str | None]  # the comment of each thumbs-down
    other_notes: list[str]  # those that go with no answer and no flag


class LabelColumns:
    """The columns of labels, such as --judgement, and those of --annotator, --flagged and --note."""

    def __init__(
        self,
        mapping: ColumnMapping,
        spec: OutputSpec,
        findings: Findings,
        fields: FieldReader,
        entry_conditions: Pairs,
    ) -> None:
        """`entry_conditions` are those of --where that have `[*]`, and so pick among a row's labels."""
        self._mapping = mapping
        self._spec = spec
        self._findings = findings
        self._fields = fields
        self._entry_conditions = allowed_values(entry_conditions)
        self._columns = mapping.label_columns
        self._feedback_columns = mapping.feedback_columns
        self._verdicts = Vocabulary(spec.verdicts, mapping.maps_to_verdicts(spec.verdicts))
        own_words = {
            fold_value(value): target for value, target in mapping.maps if fold_value(target) in (YES, NO)
        }
        self._yes_or_no = Vocabulary((YES, NO), (_YES_OR_NO | own_words).items())
        self._ambiguous = set(map(fold_value, mapping.ambiguous))
        self._unknown_labels: dict[str, ValueCounts] = defaultdict(ValueCounts)  # by column
        self._flag_values = ValueCounts()
        self._has_flags = False
        self._wider_paths = {column: wider_paths(column) for column in mapping.label_and_flag_columns}

    def filter_entries(self, cells: Cells) -> None:
        """Remove from a row's cells the entries that --where leaves out, such as cancelled annotations.

        Entries are matched by position, so labels and their states may also be two lists side by side.
        """
        for condition, allowed in self._entry_conditions.items():
            states = cells[condition] if isinstance(cells[condition], Entries) else {}
            passing = {names for names, state in states.items() if fold_value(text_of(state)) in allowed}
            depth = condition.count(EVERY_ENTRY)
            for column, entries in cells.items():
                # A path with fewer stars is about something around the entries, such as who gave them.
                if not isinstance(entries, Entries) or column.count(EVERY_ENTRY) < depth:
                    continue
                for names in [names for names in entries if names[:depth] not in passing]:
                    if not is_empty(entries.pop(names)) and column in self._wider_paths:
                        self._findings.counts.filtered_labels += 1

    def note_unread_entries(self, row: Row) -> None:
        """Say, once for each column, that its path picks one label from a list that has others."""
        for column, paths in self._wider_paths.items():
            for path in paths:
                if _count_values(row, path) > _count_values(row, column):
                    self._findings.notes.append(
                        f"On {row.position}, and perhaps others, there are more labels beside "
                        f"{quote(column, 200)}, which were not read. To read them all, "
                        f"name them as {quote(path, 200)}."
                    )
                    self._wider_paths[column] = []
                    break

    def read(self, cells: Cells, recorded: Json, position: str) -> ItemFeedback:
        """Return a row's feedback. `recorded` is what the model said, whose types a person's fields take."""
        mapping = self._mapping
        if not has_text(cells, self._feedback_columns):  # as in most rows of a log
            self._findings.counts.empty_labels += len(mapping.judgements) or bool(self._columns)
            return ItemFeedback([], [], [])
        labels = []
        for entry, entry_cells in _each_entry(cells, self._columns):
            labels += self._labels_of(entry_cells, entry, recorded, position)
        flags = []
        for column, value in mapping.flagged:
            for _, entry_cells in _each_entry(cells, [column]):
                text = text_of(entry_cells[column])
                self._flag_values.add(text, position)
                if fold_value(text) == fold_value(value):
                    self._has_flags = True
                    flags.append(self._note(entry_cells))
        used_notes = [*flags, *(label.note for label in labels if not mapping.behaviour)]
        notes = [self._note(each) for _, each in _each_entry(cells, [mapping.note] if mapping.note else [])]
        return ItemFeedback(labels, flags, [note for note in notes if note and note not in used_notes])

    def attach(
        self, feedback: Feedback, item: str, given: ItemFeedback, recorded: Json, position: str
    ) -> None:
        """Add an item's labels and flags to its decision's feedback, by comparing them with the model's."""
        notes_of_flags = []
        by_person: dict[str | None, Label] = {}
        for label in given.labels:
            first = by_person.setdefault(label.person, label)
            if self._mapping.behaviour:  # it only ever becomes an action (law 2)
                feedback.setdefault("actions", []).append({"item": item, "did": label.said})
            elif (first.said, first.is_correct) != (label.said, label.is_correct):
                raise InputError(
                    f"{quote(label.person)} gave two different labels to the item on {position}. Keep one."
                )
            elif label is first and (answer := _answer(label, item, recorded, self._spec)):
                feedback.setdefault("answers", []).append(answer)
            elif label is first:  # a label that does not say what is right only flags the item
                notes_of_flags.append(label.note)
        for note in dict.fromkeys([*notes_of_flags, *given.flags]):
            feedback.setdefault("marks", []).append({"item": item, "because": "flagged", "note": note})

    def finish(self) -> None:
        """Report each label that stands for nothing, once, with the number of its rows."""
        for column, unknown in self._unknown_labels.items():
            for label, rows in unknown.counts.items():
                self._findings.add_error(
                    f"the label {quote(label)} in {quote(column)} ({count(rows, 'row')}) "
                    f"{self._why_unknown(column, label)}",
                    unknown.first_positions[label],
                )
        if self._mapping.flagged and not self._has_flags:
            seen = quote_all(self._flag_values.counts or [""])
            self._findings.notes.append(f"No row matches --flagged. Its column holds values such as {seen}.")

    def _labels_of(self, cells: Cells, entry: EntryName | None, recorded: Json, position: str) -> list[Label]:
        """Read the labels of one entry. There are several if each person has a column of their own."""
        mapping = self._mapping
        yes_or_no = self._word(mapping.correct, cells, self._yes_or_no, position)
        is_correct = None if yes_or_no is None else yes_or_no == YES
        labels = []
        for column in mapping.judgements or (mapping.behaviour,):
            said = self._said(column, cells, recorded, position)
            own_columns = (column, mapping.correct, *dict(mapping.judgement_fields).values())
            if said or is_correct is not None:
                labels.append(Label(self._person(cells, entry, column), said, is_correct, self._note(cells)))
            elif not has_text(cells, list(filter(None, own_columns))):
                self._findings.counts.empty_labels += 1
        return labels

    def _said(
        self, column: str | None, cells: Cells, recorded: Json, position: str
    ) -> str | JsonObject | None:
        if not self._spec.fields:
            return self._word(column, cells, self._verdicts, position)
        cells_by_field: Cells = {}
        if column and self._asserts_something(cells[column]):
            cells_by_field = dict(self._fields.cells_by_field(cells[column]))
        for name, field_column in self._mapping.judgement_fields:
            if self._asserts_something(cells[field_column]):
                cells_by_field[name] = cells[field_column]
        recorded = recorded if isinstance(recorded, dict) else {}
        return self._fields.person_values(cells_by_field, recorded, position) or None

    def _word(self, column: str | None, cells: Cells, vocabulary: Vocabulary, position: str) -> str | None:
        """Return what a cell stands for in a vocabulary, or None if it asserts nothing."""
        if not column or not self._asserts_something(cells[column]):
            return None
        text = text_of(cells[column])
        word = vocabulary.verdict_for(text)
        if word is None:
            self._unknown_labels[column].add(text, position)
        return word

    def _asserts_something(self, cell: Json) -> bool:
        text = text_of(cell)
        if text and self._ambiguous and fold_value(text) in self._ambiguous:
            self._findings.counts.ambiguous += 1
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
            return valid_text(text_of(cell), "annotator", column)
        parts = []
        if label_column and len(self._mapping.judgements) > 1:
            parts.append(label_column)
        if entry is not None:
            parts.append(f"annotator {entry}" if isinstance(entry, int) else entry)
        return valid_text(" ".join(parts), "annotator", self._columns[0]) or None

    def _note(self, cells: Cells) -> str | None:
        column = self._mapping.note
        if not column:
            return None
        return valid_text(text_of(cells[column]), "note", column, limits.NOTE_CHARS) or None

    def _why_unknown(self, column: str, label: str) -> str:
        problem = f"is not one of the verdicts {quote_all(self._spec.verdicts)}."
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
        if any(map(text_of, cell.values() if isinstance(cell, Entries) else [cell])):
            return True
    return False


def _each_entry(cells: Cells, columns: Sequence[str]) -> list[tuple[EntryName | None, Cells]]:
    """List the entries that these columns have, each with the row's cells narrowed to that entry.

    Columns without `[*]` are the same for all entries, and count as the one entry None.
    """
    if not columns:
        return []
    lists = {column: cell for column, cell in cells.items() if isinstance(cell, Entries)}
    found: list[EntryName | None] = [names[0] for column in columns for names in lists.get(column, ())]
    entries = []
    for entry in dict.fromkeys(found or [None]):
        entries.append((entry, cells | {column: cell.value_of(entry) for column, cell in lists.items()}))
    return entries


def _count_values(row: Row, path: str) -> int:
    with suppress(InputError):  # what cannot be read is reported if a flag names it
        return sum(not is_empty(value) for value in find_entries(row.fields, path).values())
    return 0


def _answer(label: Label, item: str, recorded: Json, spec: OutputSpec) -> JsonObject | None:
    """Return a label's answer, or None if it does not say what is right, or says both "right" and "wrong"."""
    said = label.said
    other_verdicts = [verdict for verdict in spec.verdicts if verdict != recorded]
    if said is None and label.is_correct is False and len(other_verdicts) == 1:
        [said] = other_verdicts
    if spec.verdict and said is not None:
        said, recorded = {spec.verdict.name: said}, {spec.verdict.name: recorded}
    given = said if isinstance(said, dict) else {}
    recorded = recorded if isinstance(recorded, dict) else {}  # if the decision is not ok, no answer is used

    checks: list[Check] = []
    is_wrong = not given and not label.is_correct
    for field in spec.values:
        if field.name in given and not field.equal(given[field.name], recorded.get(field.name)):
            is_wrong = True
            checks += _corrections(spec, item, field, recorded.get(field.name), given[field.name])
    if (is_wrong and not checks) or label.is_correct is is_wrong:
        return None
    answer: JsonObject = {"item": item, "answer": "disagreed" if is_wrong else "agreed", "source": "import"}
    if checks:
        # Only checks on an order or on prose need the output in order to be validated.
        answer["checks"] = read_checks(checks, item, ParsedOutput("ok"), spec)
    details = {"reviewer": label.person, "note": label.note}
    return answer | {name: value for name, value in details.items() if value}


def _corrections(spec: OutputSpec, item: str, field: FieldSpec, recorded: Json, given: Json) -> list[Check]:
    """Return the checks that say a value should have been `given`. On a scale, 2 for 5 is "at most 2"."""
    scale = list(field.choices or ())
    if field.ordered and recorded in scale:
        is_lower = scale.index(given) < scale.index(recorded)
        return [check_for(spec, item, field, "at_most" if is_lower else "at_least", given)]
    return correction(spec, item, field, recorded, given)
