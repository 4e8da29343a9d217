"""Reads what the model said from a row's cells, and builds a decision's output from its rows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from demur.domain import values
from demur.domain.errors import InputError
from demur.domain.fields import FieldSpec
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import INCLUDE, OMIT, OutputSpec
from demur_cli.importing.cells import DECIMALS, NumberReader, Vocabulary, fold_value, is_empty, text_of
from demur_cli.importing.findings import ColumnsError, Findings, quote_all
from demur_cli.importing.options import ColumnMapping
from demur_cli.importing.paths import Cells, parse_embedded_json
from demur_cli.importing.rows import LogFile

YES, NO = "yes", "no"  # the two answers in the column of --correct

_BETWEEN_TAGS = re.compile(r"[,;|\n]")


class LoggedOutput(NamedTuple):
    """What the model said of one item.

    `said` is its verdict, its fields by name, or its reply. It is the cell's own text if that is no verdict
    or holds no fields, and is empty if the model gave no answer.
    """

    said: Json
    details: JsonObject  # its confidence, score and reason


class OutputReader:
    """Reads what the model said, and the verdicts and fields with which a person corrects it."""

    def __init__(
        self, mapping: ColumnMapping, spec: OutputSpec, files: Sequence[LogFile], findings: Findings
    ) -> None:
        self._mapping = mapping
        self._spec = spec
        self._findings = findings
        self._cells_have_types = all(file.has_types for file in files)
        self._numbers = NumberReader(findings, all(file.expects_decimal_comma for file in files))
        self._any_usable = False
        for name, _ in (*mapping.verdict_field, *mapping.judgement_field):
            self._field(name)

        # The store translates a verdict's old name. It stays in the output, which a made id depends on.
        verdicts = tuple(dict.fromkeys([*spec.verdicts, *dict(spec.renamed)]))
        only_for_correct = {YES, NO} - set(map(fold_value, verdicts)) if mapping.correct else set()
        maps = [pair for pair in mapping.map if fold_value(pair[1]) not in only_for_correct]
        self.label_words = Vocabulary(verdicts, maps)
        overridden = {fold_value(value) for value, _ in mapping.map_verdict}
        maps = [pair for pair in maps if fold_value(pair[0]) not in overridden]
        self._model_words = Vocabulary(verdicts, [*maps, *mapping.map_verdict])

    def read(self, cells: Cells) -> LoggedOutput:
        """Return what the model said of a row's item."""
        said, is_usable = self._said(cells)
        if is_usable:
            self._any_usable = True
        elif said:
            self._findings.unknown_verdicts.add(text_of(said))
        return LoggedOutput(said, self._details(cells))

    def cells_by_field(self, cell: Json) -> Cells:
        """Split a cell that holds all that a person gave into a cell for each field."""
        whole = self._as_object(cell)
        if whole is None and len(self._spec.fields) > 1:
            raise InputError(f"{quote(cell)} is not a JSON object of fields. Try --judgement-field NAME=COL.")
        return {self._spec.fields[0].name: cell} if whole is None else whole

    def person_values(self, cells_by_field: Cells, recorded: JsonObject) -> JsonObject:
        """Return the values that a person gave. An empty cell or a null gives none, but `[]` does."""
        given = {}
        for name, cell in cells_by_field.items():
            field = self._field(name)
            if text_of(cell):
                given[name] = self._value(field, cell, recorded.get(name))
        return {name: value for name, value in given.items() if value is not None}

    def finish(self) -> None:
        """Refuse a verdict column that holds no verdict at all, and numbers that can be read in two ways."""
        unknown = self._findings.unknown_verdicts
        holds_objects = any(value.startswith(("{", "```")) for value in unknown.counts)
        # One odd word may be the model's own mistake, but an object is surely the wrong column.
        if not self._any_usable and (unknown.total > 1 or holds_objects):
            needed = quote_all(self._spec.verdicts or [field.name for field in self._spec.values])
            raise ColumnsError(
                f"{self._findings.path}: no value in {quote(self._mapping.verdict, 200)} fits this feature, "
                f"which has {needed}. It holds {quote_all(unknown.counts)}. Name a field inside it, "
                "translate it with --map VALUE=VERDICT, or if it is one field, use --verdict-field NAME=COL."
            )
        self._numbers.finish()

    def _said(self, cells: Cells) -> tuple[Json, bool]:
        """Return what the model said, and whether that has the form which the feature needs."""
        if self._spec.fields:
            said = self._model_values(cells)
            return said, isinstance(said, dict)
        cell = cells[str(self._mapping.verdict)]
        text = text_of(cell)
        if self._spec.verdicts:
            verdict = self._model_words.verdict_for(text)
            return verdict or text, verdict is not None
        if text and isinstance(cell, str | dict | list):
            return cell, isinstance(cell, str)  # a reply is kept exactly, with its spaces
        return text, bool(text)

    def _details(self, cells: Cells) -> JsonObject:
        mapping = self._mapping
        details: JsonObject = {}
        if mapping.confidence:
            details["confidence"] = self._confidence(cells[mapping.confidence], mapping.confidence)
        if mapping.score:
            details["score"] = self._numbers.read(cells[mapping.score], mapping.score)
        if mapping.reason:
            details["reason"] = text_of(cells[mapping.reason]) or None
        return {name: value for name, value in details.items() if value is not None}

    def _confidence(self, cell: Json, column: str) -> float | None:
        """Read a confidence onto the scale from 0 to 1. A percentage is there already."""
        confidence = self._numbers.read(cell, column)
        if confidence is None:
            return None
        top = self._mapping.confidence_out_of or 1
        if text_of(cell).endswith(("%", "\N{FULLWIDTH PERCENT SIGN}")):
            top = 1
        if not 0 <= confidence <= top:
            raise InputError(
                f"the confidence {confidence} is not between 0 and {top}. Give the top of its scale, as in "
                "--confidence-out-of 100, or import a column that is no confidence with --score."
            )
        return confidence if top == 1 else round(confidence / top, DECIMALS)

    def _model_values(self, cells: Cells) -> Json:
        """Return the model's fields. What it got wrong stays as it came, and makes the output invalid."""
        column, field_columns = self._mapping.verdict, self._mapping.verdict_field
        if column:
            whole = self._as_object(cells[column])
            if whole is not None:
                text_of(whole)  # refuses what JSON cannot hold
                return whole
            if len(self._spec.fields) > 1:
                return text_of(cells[column]) or None
            field_columns = ((self._spec.fields[0].name, column),)
        said: JsonObject = {}
        for name, field_column in field_columns:
            said[name] = text_of(cells[field_column]) or None
            if said[name] is not None:
                with suppress(InputError):
                    said[name] = self._value(self._field(name), cells[field_column], None)
        return said if any(value is not None for value in said.values()) else None

    def _field(self, name: str) -> FieldSpec:
        field = self._spec.field(name)
        if field is None:
            names = quote_all(field.name for field in self._spec.fields)
            raise InputError(f"{quote(name)} is not a field of this feature, which has {names}.")
        return field

    def _as_object(self, cell: Json) -> JsonObject | None:
        """Return the object of fields that a cell holds. The only field's own value may be an object too."""
        value = parse_embedded_json(cell)
        first, *others = self._spec.fields
        if isinstance(value, dict) and (others or first.name in value or not value):
            return value
        return None

    def _value(self, field: FieldSpec, cell: Json, recorded: Json) -> Json:
        if not field.many:
            return self._single_value(field, cell, recorded)
        example = recorded[0] if isinstance(recorded, list) and recorded else None
        return [self._single_value(field, tag, example) for tag in _split_tags(field, cell)]

    def _single_value(self, field: FieldSpec, cell: Json, recorded: Json) -> Json:
        if recorded is None and self._cells_have_types:
            recorded = cell  # so that in JSON, "123" stays text unless the field declares a type
        try:
            return values.parse_typed(field, text_of(cell), recorded)
        except InputError as error:
            # A spreadsheet writes 4 as 4.0, and in some countries 14.5 as 14,5.
            with suppress(InputError):
                number = self._numbers.read(cell, field.name)
                if number is not None:
                    return values.parse_typed(field, text_of(number), recorded)
            raise error


def _split_tags(field: FieldSpec, cell: Json) -> list[Json]:
    """Read a list of tags, which is JSON, or text with commas, semicolons, bars or line breaks between."""
    tags = parse_embedded_json(cell)
    if not isinstance(tags, list):
        text = text_of(cell)
        if field.contains(field.choices, text):
            return [text]
        if text.startswith(("[", "{")):
            raise InputError(f'{field.name} needs a list, such as ["a", "b"] or a, b, not {quote(text)}.')
        tags = _BETWEEN_TAGS.split(text)
    return [tag for tag in tags if not is_empty(tag)]


def build_output(spec: OutputSpec, by_item: dict[str, LoggedOutput]) -> JsonObject:
    """Build the output of one model call. It is part of a made id, so its form can never change."""
    answered = {item: logged for item, logged in by_item.items() if logged.said}
    if not answered:
        return {"error": "The log has no verdict."}
    if spec.kind == "selection":
        return _selection_output(by_item, unanswered=len(by_item) - len(answered))
    output: JsonObject = {}
    for item, (said, details) in answered.items():
        if spec.kind == "text":
            output["prose"] = said
        elif spec.kind == "verdict":
            output.setdefault("verdicts", {})[item] = {"verdict": said, **details} if details else said
        else:
            output.setdefault("fields", {})[item] = said
            for name, value in details.items():
                output.setdefault(f"{name}s", {})[item] = value
    return output


def _selection_output(by_item: dict[str, LoggedOutput], unanswered: int) -> JsonObject:
    if unanswered:
        # Leaving such an item out of the selection would say that the model had omitted it.
        return {"error": f"The log has no verdict for {unanswered} of {len(by_item)} items."}
    output: JsonObject = {"selection": []}
    for item, (said, details) in by_item.items():
        if said == INCLUDE:
            output["selection"].append(item)
        elif said != OMIT:
            output["selection"].append({"item": item, "verdict": said})  # which makes the output invalid
        for name, number in details.items():
            if name == "confidence" and said != INCLUDE:
                number = round(1 - number, DECIMALS)  # to be sure of omitting an item is to want it little
            output.setdefault("scores", {})[item] = number
    return output
