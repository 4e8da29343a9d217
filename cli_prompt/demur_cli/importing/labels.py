"""Reads what people made of an item, and turns that into answers, actions and flags."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from demur.domain import limits
from demur.domain.checks import Check, check_for, correction, read_checks
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput
from demur_cli.importing.cells import Vocabulary, fold_value, is_empty, means_nothing, text_of, valid_text
from demur_cli.importing.findings import ColumnsError, Findings, Tally, quote_all
from demur_cli.importing.options import ColumnMapping, Pairs
from demur_cli.importing.outputs import NO, YES, OutputReader
from demur_cli.importing.paths import EVERY_ENTRY, INDEX_STEP, Cells, EntryName, find_entries
from demur_cli.importing.rows import Row, allowed_values
from demur_cli.importing.staging import Feedback

_YES_OR_NO = {
    **dict.fromkeys(("y", "true", "1", "right", "correct"), YES),
    **dict.fromkeys(("n", "false", "0", "wrong", "incorrect"), NO),
}


class Label(NamedTuple):
    """What one person said or did about an item."""

    person: str | None  # None for whoever runs the import
    values: JsonObject  # the right verdict or the right fields, by name
    is_correct: bool | None  # their answer in --correct
    note: str | None


class ItemFeedback(NamedTuple):
    """All that a log says people made of one item."""

    labels: list[Label]
    flags: list[str | None]  # the comment of each thumbs-down
    other_notes: list[str]  # those that go with no answer and no flag


@dataclass
class LabelReader:
    """Reads the columns of labels, such as --judgement, and those of --annotator, --flagged and --note."""

    mapping: ColumnMapping
    spec: OutputSpec
    outputs: OutputReader
    entry_conditions: Pairs  # those of --where that have `[*]`, and so pick among a row's labels
    findings: Findings

    def __post_init__(self) -> None:
        mapping = self.mapping
        maps = {fold_value(value): word for value, word in mapping.map if fold_value(word) in (YES, NO)}
        self._yes_or_no = Vocabulary((YES, NO), (_YES_OR_NO | maps).items())
        self._ambiguous = set(map(fold_value, mapping.ambiguous))
        self._lists = [column for column in mapping.columns if EVERY_ENTRY in column]
        self._counted_columns = [*mapping.label_columns, *dict(mapping.flagged)]
        self._unflagged = Tally()  # the other values in the columns of --flagged
        self._has_flags = False

    def by_entry(self, cells: Cells) -> Cells:
        """Return a row's cells with `[*]`, each as its values by the entry of the outermost list."""
        lists = {}
        for column in self._lists:
            by_entry = defaultdict(list)
            for names, value in cells[column].items():
                if self._passes(names, cells):
                    by_entry[names[0]].append(value)
                elif column in self._counted_columns and not is_empty(value):
                    self.findings.counts.filtered_labels += 1
            lists[column] = {name: each[0] if len(each) == 1 else each for name, each in by_entry.items()}
        return lists

    def read(self, row: Row, cells: Cells, recorded: Json) -> ItemFeedback:
        """Return a row's feedback. `recorded` is what the model said, whose types a person's fields take."""
        mapping = self.mapping
        self._note_unread_entries(row)
        given = ItemFeedback([], [], [])
        if not has_text(cells, mapping.feedback_columns):  # as in most rows of a log
            self.findings.counts.empty_labels += len(mapping.judgement) or bool(mapping.label_columns)
            return given
        for entry, entry_cells in self._each_entry(cells, mapping.label_columns):
            given.labels.extend(self._labels_of(entry_cells, entry, recorded))
        for column, value in mapping.flagged:
            for _, entry_cells in self._each_entry(cells, [column]):
                text = text_of(entry_cells[column])
                if fold_value(text) == fold_value(value):
                    self._has_flags = True
                    given.flags.append(self._note(entry_cells))
                else:
                    self._unflagged.add(text)
        used_notes = [*given.flags, *(label.note for label in given.labels if not mapping.behaviour)]
        for _, entry_cells in self._each_entry(cells, [mapping.note] if mapping.note else []):
            note = self._note(entry_cells)
            if note and note not in used_notes:
                given.other_notes.append(note)
        return given

    def attach(self, feedback: Feedback, item: str, given: ItemFeedback, recorded: Json) -> None:
        """Add an item's labels and flags to its decision's feedback, by comparing them with the model's."""
        by_person: dict[str | None, Label] = {}
        for label in given.labels:
            first = by_person.setdefault(label.person, label)
            if self.mapping.behaviour:  # it only ever becomes an action (law 2)
                feedback.setdefault("actions", []).append({"item": item, "did": label.values["verdict"]})
            elif (first.values, first.is_correct) != (label.values, label.is_correct):
                raise InputError(f"{quote(label.person)} gave item {quote(item)} two labels. Keep one.")
            elif label is first and (answer := _answer(label, item, recorded, self.spec)):
                feedback.setdefault("answers", []).append(answer)
            elif label is first:  # a label that does not say what is right only flags the item
                given.flags.append(label.note)
        for note in dict.fromkeys(given.flags):
            feedback.setdefault("marks", []).append({"item": item, "because": "flagged", "note": note})

    def finish(self) -> None:
        """Say so if --flagged matched nothing, since its value may be misspelt."""
        if self.mapping.flagged and not self._has_flags:
            seen = quote_all(self._unflagged.counts or [""])
            self.findings.notes.add(f"No row matches --flagged. Its column holds values such as {seen}.")

    def _passes(self, names: tuple[EntryName, ...], cells: Cells) -> bool:
        """Return whether --where keeps an entry. It goes by position, so two lists may be side by side."""
        for condition, allowed in allowed_values(self.entry_conditions).items():
            depth = condition.count(EVERY_ENTRY)
            state = cells[condition].get(names[:depth])
            # A path with fewer stars is about something around the entries, such as who gave them.
            if len(names) >= depth and fold_value(text_of(state)) not in allowed:
                return False
        return True

    def _each_entry(self, cells: Cells, columns: Sequence[str]) -> Iterator[tuple[EntryName | None, Cells]]:
        """Yield each entry of these columns, with the row's cells narrowed to it. It is None without [*]."""
        entries = [entry for column in columns if column in self._lists for entry in cells[column]]
        if columns:
            for entry in dict.fromkeys(entries or [None]):
                yield entry, cells | {column: cells[column].get(entry) for column in self._lists}

    def _note_unread_entries(self, row: Row) -> None:
        """Say so if a path picks one label from a list that has others."""
        for column in self._counted_columns:
            for step in INDEX_STEP.finditer(column):
                wider = column[: step.start()] + EVERY_ENTRY + column[step.end() :]
                if _count_values(row, wider) > _count_values(row, column):
                    self.findings.note(f"Other labels were not read. Name them all as {quote(wider, 200)}.")
                    break

    def _labels_of(self, cells: Cells, entry: EntryName | None, recorded: Json) -> Iterator[Label]:
        """Read the labels of one entry. There are several if each person has a column of their own."""
        mapping = self.mapping
        yes_or_no = self._word(mapping.correct, cells, self._yes_or_no)
        is_correct = None if yes_or_no is None else yes_or_no == YES
        for column in mapping.judgement or (mapping.behaviour,):
            values = self._values(column, cells, recorded)
            own_columns = (column, mapping.correct, *dict(mapping.judgement_field).values())
            if values or is_correct is not None:
                yield Label(self._person(cells, entry, column), values, is_correct, self._note(cells))
            elif not any(text_of(cells[name]) for name in own_columns if name):
                self.findings.counts.empty_labels += 1

    def _values(self, column: str | None, cells: Cells, recorded: Json) -> JsonObject:
        if not self.spec.fields:
            verdict = self._word(column, cells, self.outputs.label_words)
            return {"verdict": self.spec.todays_name(verdict)} if verdict else {}
        cells_by_field: Cells = {}
        if column and self._asserts_something(cells[column]):
            cells_by_field = self.outputs.cells_by_field(cells[column])
        for name, field_column in self.mapping.judgement_field:
            if self._asserts_something(cells[field_column]):
                cells_by_field[name] = cells[field_column]
        return self.outputs.person_values(cells_by_field, recorded if isinstance(recorded, dict) else {})

    def _word(self, column: str | None, cells: Cells, vocabulary: Vocabulary) -> str | None:
        """Return what a cell stands for in a vocabulary, or None if it asserts nothing."""
        if not column or not self._asserts_something(cells[column]):
            return None
        label = text_of(cells[column])
        if word := vocabulary.verdict_for(label):
            return word
        advice = "If it is no answer, name it with --ambiguous."
        if label.startswith("["):
            advice = 'For a list, add [*] to the path. To pick one question, add --where "PATH[*].KEY=VALUE".'
        elif label.startswith("="):
            advice = "It is a formula with no value. Open the file in a spreadsheet, and save it."
        elif self.mapping.behaviour or not means_nothing(label):
            advice = f"If it stands for one, say which with --map VALUE=VERDICT. {advice}"
        words = quote_all(vocabulary.verdicts)
        raise InputError(f"the label {quote(label)} in {quote(column)} is not one of {words}. {advice}")

    def _asserts_something(self, cell: Json) -> bool:
        text = text_of(cell)
        if text and fold_value(text) in self._ambiguous:
            self.findings.counts.ambiguous += 1
            return False
        return bool(text)

    def _person(self, cells: Cells, entry: EntryName | None, label_column: str | None) -> str | None:
        """Name whoever gave a label: by --annotator, or else by the label's column, key or position."""
        if column := self.mapping.annotator:
            if not text_of(cells[column]):
                raise InputError(f"this row has a label, but {quote(column)} holds no name. Fill it in.")
            if isinstance(cells[column], dict | list):
                raise ColumnsError(f"{quote(column)} holds several values. Name the one field that says who.")
            return valid_text(cells[column], "annotator")
        parts = []
        if label_column and len(self.mapping.judgement) > 1:
            parts.append(label_column)
        if entry is not None:
            parts.append(f"annotator {entry}" if isinstance(entry, int) else entry)
        return valid_text(" ".join(parts), "annotator") or None

    def _note(self, cells: Cells) -> str | None:
        return valid_text(cells.get(self.mapping.note or ""), "note", limits.NOTE_CHARS) or None


def has_text(cells: Cells, columns: Sequence[str]) -> bool:
    """Return whether any of these columns is filled, in any of its entries."""
    for column in columns:
        if any(map(text_of, cells[column].values() if EVERY_ENTRY in column else [cells[column]])):
            return True
    return False


def _count_values(row: Row, path: str) -> int:
    with suppress(InputError):  # what cannot be read is reported if a flag names it
        return sum(not is_empty(value) for value in find_entries(row.fields, path).values())
    return 0


def _answer(label: Label, item: str, recorded: Json, spec: OutputSpec) -> JsonObject | None:
    """Return a label's answer, or None if it does not say what is right, or says both "right" and "wrong"."""
    given = label.values
    if spec.verdicts:
        recorded = {"verdict": spec.todays_name(recorded)}
        others = [verdict for verdict in spec.verdicts if verdict != recorded["verdict"]]
        if not given and label.is_correct is False and len(others) == 1:
            given = {"verdict": others[0]}
    if not isinstance(recorded, dict):  # the decision is not ok, so no answer will be used
        recorded = {}

    checks: list[Check] = []
    is_wrong = not given and not label.is_correct
    for field in spec.values:
        old, new = recorded.get(field.name), given.get(field.name)
        if new is None or field.equal(old, new):
            continue
        is_wrong = True
        if field.ordered and (steps := field.steps(old, new)):  # on a scale, 2 for 5 is "at most 2"
            checks.append(check_for(spec, item, field, "at_most" if steps < 0 else "at_least", new))
        else:
            checks += correction(spec, item, field, old, new)
    if (is_wrong and not checks) or label.is_correct is is_wrong:
        return None
    answer: JsonObject = {"item": item, "answer": "disagreed" if is_wrong else "agreed", "source": "import"}
    if checks:
        # Only checks on an order or on prose need the output in order to be validated.
        answer["checks"] = read_checks(checks, item, ParsedOutput("ok"), spec)
    details = {"reviewer": label.person, "note": label.note}
    return answer | {name: value for name, value in details.items() if value}
