"""Reads what the model saw, and what names the call, from a row's cells."""

import hashlib
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.inputs import id_error
from demur.domain.jsontext import Json, JsonObject, quote
from demur_cli.importing.cells import is_empty, text_of
from demur_cli.importing.column_mapping import ColumnMapping
from demur_cli.importing.columns import ABSENT, Cells, find, fold_name, last_step
from demur_cli.importing.rows import Row

# What a model call has one of, however many items it has.
CallFields = dict[Literal["context", "domain", "subject"], Json]

# A group whose name is longer than this has a hash for its id. Stores hold these ids, so neither can change.
_MAX_GROUP_NAME_CHARS = 100
_GROUP_HASH_CHARS = 20


class InputColumns:
    """The columns of --input, --context, --id, --title, --group, --domain, --subject and --meta."""

    def __init__(self, mapping: ColumnMapping) -> None:
        self._mapping = mapping
        self._id_column = _id_column(mapping)

    def has_input(self, cells: Cells) -> bool:
        """Return whether any input column holds something."""
        return not all(is_empty(cells[name]) for name in self._mapping.input)

    def item_id(self, row: Row, cells: Cells) -> str | None:
        """Return the item's id, or None if the log gives none."""
        if self._id_column is None:
            return row.key
        cell = cells[self._id_column]
        text = text_of(cell)
        error: str | None
        if isinstance(cell, dict | list):
            error = "is a list or an object. Name a field inside it."
        elif not text:
            error = "is empty. Give every row one."
        else:
            error = id_error(text)
        if error:
            raise InputError(f"the id in {quote(self._id_column)} {error}")
        return text

    def group_id(self, cells: Cells) -> str | None:
        """Return the id of the decision that the row is part of, or None without --group."""
        column = self._mapping.group
        if not column:
            return None
        name = text_of(cells[column])
        if not name:
            raise InputError(f"{quote(column)} is empty, so the row belongs to no group. Fill it in.")
        return _id_of_group(name)

    def item_fields(self, row: Row, cells: Cells) -> JsonObject:
        """Return the item as it is frozen, but without its id."""
        fields = _freeze(row, cells, self._mapping.input)
        _require_exact_json(fields, as_in_input=[[[fields]]])
        fields.pop("id", None)
        if self._mapping.title:
            _add_title(fields, text_of(cells[self._mapping.title]))
        return fields

    def call_fields(self, row: Row, cells: Cells) -> CallFields:
        """Return the context, domain and subject, as far as the row gives them."""
        mapping = self._mapping
        fields: CallFields = {}
        if mapping.context:
            context = _freeze(row, cells, mapping.context)
            _require_exact_json(context, as_in_input=[context])
            fields["context"] = context
        if mapping.domain and text_of(cells[mapping.domain]):
            domain = unicodedata.normalize("NFC", text_of(cells[mapping.domain]))
            fields["domain"] = valid_name(domain, "domain", mapping.domain)
        if mapping.subject and text_of(cells[mapping.subject]):
            # It is not normalised, because erasure must find it by the product's own spelling.
            fields["subject"] = valid_name(text_of(cells[mapping.subject]), "subject", mapping.subject)
        return fields

    def meta(self, row: Row, cells: Cells) -> JsonObject:
        """Return what the row has to keep beside its decision."""
        filled = [column for column in self._mapping.meta if not is_empty(cells[column])]
        if not filled:
            return {}
        meta = _freeze(row, cells, filled)
        _require_exact_json(meta, as_in_input=[meta])
        return meta


def _id_column(mapping: ColumnMapping) -> str | None:
    """Return the column of --id, or else an input column that is named `id`."""
    if mapping.id:
        if "id" in mapping.input and fold_name(mapping.id) != "id":
            raise InputError(
                'An item\'s "id" is taken by --id. Leave out --id, or leave "id" out of --input.'
            )
        return mapping.id
    for name in mapping.input:
        if fold_name(name) == "id":
            return name
    return None


@lru_cache(maxsize=1)  # a group's rows are mostly neighbours
def _id_of_group(name: str) -> str:
    """Return a group's name, or a hash if that cannot be an id, as when it is a whole question."""
    name = unicodedata.normalize("NFC", name)
    if len(name) > _MAX_GROUP_NAME_CHARS or id_error(name):
        return "g_" + hashlib.sha256(jsontext.encode(name)).hexdigest()[:_GROUP_HASH_CHARS]
    return name


def _add_title(fields: JsonObject, title: str) -> None:
    if not title:
        return
    if "title" not in fields:
        fields["title"] = title
    elif text_of(fields["title"]) != title:
        raise InputError('--title would replace the input column "title". Leave out --title.')


def valid_name(name: str, field: str, column: str) -> str:
    """Return the name that a column gives for `field`, or raise InputError if the store cannot hold it."""
    error = jsontext.text_error(name)
    if len(name) > limits.NAME_CHARS:
        error = f"is longer than {limits.NAME_CHARS} characters. Use a shorter name."
    if error:
        raise InputError(f"the {field} in {quote(column)} {error}")
    return name


def _freeze(row: Row, cells: Cells, columns: Sequence[str]) -> JsonObject:
    """Return these columns' cells exactly as they came, each under its short name unless that is taken."""
    short_names = [_short_name(row, column) for column in columns]
    frozen = {}
    for column, short_name in zip(columns, short_names, strict=True):
        if cells[column] is ABSENT:
            continue
        if short_name == "id" or short_names.count(short_name) > 1:
            frozen[column] = cells[column]
        else:
            frozen[short_name] = cells[column]
    return frozen


def _short_name(row: Row, column: str) -> str:
    """Return the last key of a path, such as `title` for `vars.title`. Any other name stays as it is."""
    if "." not in column and "[" not in column:
        return column
    names_only = dict.fromkeys(row.fields)
    is_a_literal_name = find(names_only, column) is not ABSENT
    step = last_step(column)
    if is_a_literal_name or not step or step.isdecimal():
        return column
    return step


def _require_exact_json(frozen: JsonObject, as_in_input: Json) -> None:
    """Refuse values that the store would, such as NaN.

    `as_in_input` is `frozen` inside as many lists as it will be deep in the input, so that the limit on
    nesting is the store's.
    """
    if all(isinstance(cell, str) for cell in frozen.values()):
        return
    errors = jsontext.find_errors(as_in_input)
    if errors:
        _, _, path_in_row = errors[0].field.partition(".")
        raise InputError(f"{path_in_row}: {errors[0].message}")
