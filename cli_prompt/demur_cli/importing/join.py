"""Adds to each row the columns of its partner in a second file, which waits on disk meanwhile."""

import hashlib
import sqlite3
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.formatting import count
from demur_cli.importing.cells import text_of
from demur_cli.importing.findings import ColumnsError, Findings, quote_all
from demur_cli.importing.mapping import ColumnMapping
from demur_cli.importing.paths import ABSENT, find, fold_name, fold_names, starts_in
from demur_cli.importing.rows import (
    ColumnReader,
    LogFile,
    Pairs,
    Row,
    RowFilter,
    require_object,
    with_columns,
)
from demur_cli.importing.staging import DiskLists

PREFIX = "joined"  # `joined.id` is the partner's column, where both files have an `id`

_MAX_PARTNERS = 1_000  # of one row
_NATIVE_COLUMNS = ColumnMapping(input=("input",), verdict="output", meta=("answers",))


@dataclass(frozen=True)
class JoinOptions:
    """The second file, and how its rows are matched."""

    path: Path
    own_columns: tuple[str, ...]  # in the first file
    partner_columns: tuple[str, ...]
    place: str | None = None
    where: Pairs = ()


class Join:
    """The rows of the second file, by key."""

    def __init__(
        self,
        options: JoinOptions,
        file: LogFile,
        mapping: ColumnMapping | None,
        findings: Findings,
        database: sqlite3.Connection,
    ) -> None:
        """Read all of the second file."""
        self._options = options
        self._mapping = mapping or _NATIVE_COLUMNS
        self._findings = findings
        self._own_keys = ColumnReader(options.own_columns)
        self._partners = DiskLists[Row](database)
        # For each key that was used: the first row that matched, and a hash of that row's input.
        self._matches = DiskLists[tuple[str, bytes]](database)
        self._needed_columns: set[str] = set()  # those of the input and the verdict that a partner has
        self._has_matched = False
        self._first_unmatched = ""
        self._left_out = 0
        self._load(file)

    def rows_for(self, row: Row, row_filter: RowFilter) -> list[Row]:
        """Return the joined rows that pass the filter: at most one, or with --annotator, one for each person.

        Raise InputError if it is unclear which partner is meant.
        """
        key = _key_of(row, self._own_keys)
        partners = list(islice(self._partners.get(ascii(key)), _MAX_PARTNERS + 1)) if any(key) else []
        if len(partners) > _MAX_PARTNERS:
            raise InputError(
                f"over {_MAX_PARTNERS:,} rows of {self._options.path} match this row, so the match is "
                "ambiguous. Name a column of ids with --on, or repeat --on for several columns."
            )
        if partners and not self._has_matched:
            self._has_matched = True
            self._note_shared_columns(row, partners[0])
        passing = [partner for partner in partners if row_filter.passes(_joined(row, partner))]
        if not passing and (partners or not row_filter.passes(row)):
            self._findings.counts.filtered += 1
            return []
        if not passing:
            return self._without_partner(row, key)
        self._record_match(row, key, passing[0])
        if self._mapping.annotator and not _has(row, self._mapping.annotator):
            return [_joined(row, partner) for partner in passing]
        for other in passing[1:]:
            self._require_alike(row, key, passing[0], other)
        return [_joined(row, passing[0])]

    def finish(self) -> None:
        """Report the rows of both files that found no partner. Raise ColumnsError if none found one."""
        findings, options = self._findings, self._options
        self._own_keys.require_all_found(findings.path)
        if not self._has_matched:
            raise ColumnsError(
                f"{findings.path}: no value in {quote_all(options.own_columns)} is also in the column "
                f"{quote_all(options.partner_columns)} of {options.path}. Check --on."
            )
        if findings.counts.unmatched:
            findings.notes.append(
                f"{count(findings.counts.unmatched, 'row')} of {findings.path} found no partner in "
                f"{options.path}, such as {self._first_unmatched}."
            )
        if self._left_out:
            findings.notes.append(
                f"Left out for lack of an input or a verdict: {count(self._left_out, 'row')}. "
                f"Import again when {options.path} has the rest."
            )
        first_unused = ""
        for key in self._partners.each_key():
            for partner in () if self._matches.last(key) else self._partners.get(key):
                findings.counts.unmatched_joined += 1
                first_unused = first_unused or partner.position
        if first_unused:
            findings.notes.append(
                f"{count(findings.counts.unmatched_joined, 'row')} of {options.path} found no partner in "
                f"{findings.path} and went unused, as on {first_unused}."
            )

    def _load(self, file: LogFile) -> None:
        options, mapping = self._options, self._mapping
        row_filter = RowFilter(options.where, "--join-where")
        keys = ColumnReader(options.partner_columns)
        columns = (*mapping.input, *mapping.context, *mapping.output_columns)
        for row in file.rows(options.place, (*options.partner_columns, *row_filter.columns)):
            try:
                require_object(row)
                if row_filter.passes(row):
                    self._partners.append(ascii(_key_of(row, keys)), row)
                    names = fold_names([*row.fields, PREFIX])
                    self._needed_columns.update(column for column in columns if starts_in(column, names))
            except InputError as error:
                raise ColumnsError(f"{file.path}, {row.position}: {error}") from None
        row_filter.require_any_passed(file.path)
        keys.require_all_found(file.path)

    def _without_partner(self, row: Row, key: list[str]) -> list[Row]:
        """Return the row as it is, unless its partner was to give what the model saw or said.

        Such a row is no failed call: its reply may be in a later file, and a decision can never be changed.
        """
        self._findings.counts.unmatched += 1
        self._first_unmatched = self._first_unmatched or f"{quote_all(key)} on {row.position}"
        if all(_has(row, column) for column in self._needed_columns):
            return [row]
        self._left_out += 1
        return []

    def _require_alike(self, row: Row, key: list[str], first: Row, other: Row) -> None:
        """Refuse two partners, unless they are the same in every column that is read."""
        reader = ColumnReader(self._mapping.columns)
        if reader.cells(_joined(row, first)) == reader.cells(_joined(row, other)):
            return
        names = {**first.fields, **other.fields}
        differing = [name for name in names if first.fields.get(name) != other.fields.get(name)]
        raise InputError(
            f"the match for {quote_all(key)} is ambiguous: {first.position} and {other.position} of "
            f"{self._options.path} both have it, and differ in {quote_all(differing)}. Pick one with "
            "--join-where COL=VALUE. If each is another person's label or thumb, say whose with "
            "--annotator joined.COL."
        )

    def _record_match(self, row: Row, key: list[str], partner: Row) -> None:
        """Note that a key's partners are used. Refuse to give one verdict or label to two inputs."""
        joined = _joined(row, partner)
        answer_columns = (*self._mapping.output_columns, *self._mapping.label_columns)
        input_hash = b""
        if any(_has(joined, column) and not _has(row, column) for column in answer_columns):
            inputs = [find(joined.fields, column) for column in self._mapping.input]
            input_hash = hashlib.sha256(ascii(inputs).encode()).digest()
        first_match = self._matches.last(ascii(key))
        if first_match is None:
            self._matches.append(ascii(key), (row.position, input_hash))
        elif first_match[1] != input_hash:
            raise InputError(
                f"the match for {quote_all(key)} is ambiguous: {first_match[0]} has it too, with another "
                f"input, so {partner.position} of {self._options.path} could be about either. "
                "Pick one with --where COL=VALUE, or match on more columns by repeating --on."
            )

    def _note_shared_columns(self, row: Row, partner: Row) -> None:
        for column in self._mapping.columns:
            is_key = fold_name(column) in fold_names(self._options.own_columns)
            if not is_key and _has(row, column) and _has(partner, column):
                self._findings.notes.append(
                    f"Both files have {quote(column)}, and it was read from {self._findings.path}. "
                    f"The other is {quote(f'{PREFIX}.{column}')}."
                )


def _key_of(row: Row, columns: ColumnReader) -> list[str]:
    """Return a row's values in the columns of --on, as text, in which 7 and "7" are the same.

    In JSON that is keyed by id, a row that lacks the one column has its key instead.
    """
    if row.key is not None and len(columns.names) == 1 and find(row.fields, columns.names[0]) is ABSENT:
        return [row.key.strip()]
    return [text_of(cell) for cell in columns.cells(row).values()]


def _has(row: Row, column: str) -> bool:
    """Return whether a row has the field in which a column's path starts."""
    return starts_in(column, fold_names(row.fields))


def _joined(row: Row, partner: Row) -> Row:
    return row._replace(fields=with_columns(row.fields, {**partner.fields, PREFIX: partner.fields}))
