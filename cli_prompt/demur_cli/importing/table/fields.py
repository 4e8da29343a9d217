"""Reads the values of a `fields` feature from a row's cells: the model's, and a person's."""

import re
from contextlib import suppress

from demur.domain.errors import InputError
from demur.domain.fields import FieldSpec
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur_cli.importing.cells import is_empty, text_of
from demur_cli.importing.column_mapping import Pairs
from demur_cli.importing.columns import Cells, parse_embedded_json
from demur_cli.importing.findings import LogFindings, quote_all
from demur_cli.importing.rows import CellStyle
from demur_cli.importing.table.numbers import NumberColumn

_BETWEEN_TAGS = re.compile(r"[,;|\n]")


class FieldReader:
    """Reads fields from one column that holds them all as JSON, or from a column each."""

    def __init__(self, spec: OutputSpec, style: CellStyle) -> None:
        self._spec = spec
        self._cells_have_types = not style.is_only_text
        self._numbers = {
            field.name: NumberColumn(field.name, style.expects_decimal_comma) for field in spec.fields
        }

    def model_values(self, cells: Cells, column: str | None, field_columns: Pairs, line: int) -> Json:
        """Return the model's values by name, or None if it gave none.

        What the model got wrong stays as it came, so that the store records an invalid output.
        """
        if column:
            whole = self._as_object(cells[column])
            if whole is not None:
                return whole
            if len(self._spec.fields) > 1:
                return text_of(cells[column]) or None
            field_columns = ((self._spec.fields[0].name, column),)
        values: JsonObject = {}
        for name, field_column in field_columns:
            cell = cells[field_column]
            values[name] = text_of(cell) or None
            if values[name] is not None:
                with suppress(InputError):
                    values[name] = self._value(self.field(name), cell, None, line)
        if all(value is None for value in values.values()):
            return None
        return values

    def cells_by_field(self, cell: Json) -> Cells:
        """Split a cell that holds all that a person gave into a cell for each field."""
        whole = self._as_object(cell)
        if whole is not None:
            return whole
        if len(self._spec.fields) == 1:
            return {self._spec.fields[0].name: cell}
        raise InputError(
            f"{quote(cell)} is not a JSON object of fields. "
            "For a column that holds one field, use --judgement-field NAME=COL."
        )

    def person_values(self, cells_by_field: Cells, recorded: JsonObject, line: int) -> JsonObject:
        """Return the values that a person gave. An empty cell or a null gives none, but `[]` does."""
        values = {}
        for name, cell in cells_by_field.items():
            field = self.field(name)
            value = None
            if text_of(cell):
                value = self._value(field, cell, recorded.get(name), line)
            if value is not None:
                values[name] = value
        return values

    def field(self, name: str) -> FieldSpec:
        """Return the field with this name, or raise an InputError that lists the fields."""
        field = self._spec.field(name)
        if field is None:
            names = [field.name for field in self._spec.fields]
            raise InputError(f"{quote(name)} is not a field of this feature, which has {quote_all(names)}.")
        return field

    def finish(self, findings: LogFindings) -> None:
        """Report numbers that can be read in two ways."""
        for numbers in self._numbers.values():
            numbers.finish(findings)

    def _as_object(self, cell: Json) -> JsonObject | None:
        """Return the object of fields that a cell holds. The only field's own value may be an object too."""
        value = parse_embedded_json(cell)
        if not isinstance(value, dict):
            return None
        first, *others = self._spec.fields
        if others or first.name in value or not value:
            return value
        return None

    def _value(self, field: FieldSpec, cell: Json, recorded: Json, line: int) -> Json:
        if not field.many:
            return self._single_value(field, cell, recorded, line)
        example = None
        if isinstance(recorded, list) and recorded:
            example = recorded[0]
        return [self._single_value(field, tag, example, line) for tag in _split_tags(field, cell)]

    def _single_value(self, field: FieldSpec, cell: Json, recorded: Json, line: int) -> Json:
        if recorded is None and self._cells_have_types:
            recorded = cell  # so that in JSON, "123" stays text unless the field declares a type
        try:
            return field.parse_typed(text_of(cell), recorded)
        except InputError as error:
            # A spreadsheet writes 4 as 4.0, and in some countries 14.5 as 14,5.
            with suppress(InputError):
                number = self._numbers[field.name].read(cell, line)
                if number is not None:
                    return field.parse_typed(text_of(number), recorded)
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
