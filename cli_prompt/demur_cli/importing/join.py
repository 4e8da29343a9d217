"""Adds to each row the columns of its partner in a second file, which waits on disk meanwhile."""

import hashlib
import pickle
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject, ObjectWithRepeatedKey, quote
from demur_cli.formatting import count
from demur_cli.importing.column_mapping import ColumnMapping, Pairs
from demur_cli.importing.column_reader import ColumnReader
from demur_cli.importing.columns import find, fold_name, fold_names, starts_in
from demur_cli.importing.findings import LogFindings, quote_all
from demur_cli.importing.join_keys import KeyColumns, stored_key
from demur_cli.importing.row_filter import RowFilter
from demur_cli.importing.rows import ColumnsError, LogFile, Row, require_object

PREFIX = "joined"  # `joined.id` is the partner's column, where both files have an `id`

# `matched_line` is that of the first row that matched, and `matched_input` is a hash of that row's input.
_CREATE = """
    CREATE TABLE partners (key TEXT, line INTEGER, matched_line INTEGER, matched_input BLOB, fields BLOB)
"""
_PARTNERS = "SELECT line, fields FROM partners WHERE key = ? ORDER BY rowid"
_MATCH = "UPDATE partners SET matched_line = ?, matched_input = ? WHERE key = ? AND matched_line IS NULL"
_FIRST_MATCH = "SELECT matched_line, matched_input FROM partners WHERE key = ? LIMIT 1"
_UNMATCHED = "SELECT count(*), min(line) FROM partners WHERE matched_line IS NULL"
_MAX_PARTNERS = 1_000  # of one row


@dataclass(frozen=True)
class JoinOptions:
    """The second file, and how its rows are matched."""

    path: Path
    own_columns: tuple[str, ...]  # in the first file
    partner_columns: tuple[str, ...]
    place: str | None = None
    where: Pairs = ()


class _Match(NamedTuple):
    """A row of the second file, and the row that it makes with one of the first."""

    partner: Row
    joined: Row


class Join:
    """The rows of the second file, by key."""

    def __init__(
        self,
        options: JoinOptions,
        mapping: ColumnMapping | None,
        findings: LogFindings,
        database: sqlite3.Connection,
    ) -> None:
        self._options = options
        self._mapping = mapping
        self._findings = findings
        self._database = database
        self._own_keys = KeyColumns(options.own_columns)
        self._partner_keys = KeyColumns(options.partner_columns)
        self._needed_columns: set[str] = set()  # those of the input and the verdict that a partner has
        self._has_matched = False
        self._left_out = 0
        database.execute(_CREATE)
        database.execute("CREATE INDEX partners_by_key ON partners (key)")

    def load(self, file: LogFile) -> None:
        """Read all of the second file."""
        options = self._options
        row_filter = RowFilter(options.where, "--join-where")
        read = kept = 0
        for row in file.rows(options.place, (*options.partner_columns, *row_filter.columns)):
            read += 1
            try:
                require_object(row)
                if row_filter.passes(row):
                    kept += 1
                    self._add_partner(row)
            except InputError as error:
                raise ColumnsError(f"{file.path}, line {row.line}: {error}") from None
        if read and not kept:
            raise ColumnsError(f"{file.path}: {row_filter.why_none_passed()}")
        self._partner_keys.require_found(file.path)

    def rows_for(self, row: Row, row_filter: RowFilter) -> list[Row]:
        """Return the joined rows that pass the filter: at most one, or with --annotator, one for each person.

        Raise InputError if it is unclear which partner is meant.
        """
        key = self._own_keys.read(row)
        partners = self._partners(key)
        if not partners:
            return self._rows_without_partner(row, key, row_filter)
        if not self._has_matched:
            self._has_matched = True
            self._note_shared_columns(row, partners[0])
        matches = [_Match(partner, _joined(row, partner)) for partner in partners]
        matches = [match for match in matches if row_filter.passes(match.joined)]
        if not matches:
            self._findings.filtered += 1
            return []
        self._record_match(row, key, matches[0])
        if self._mapping and self._mapping.annotator and not _has(row, self._mapping.annotator):
            return [match.joined for match in matches]
        self._require_alike(key, matches)
        return [matches[0].joined]

    def finish(self) -> None:
        """Report the rows of both files that found no partner. Raise ColumnsError if none found one."""
        findings, options = self._findings, self._options
        self._own_keys.require_found(findings.path)
        if not self._has_matched:
            raise ColumnsError(
                f"{findings.path}: no value in {quote_all(options.own_columns)} is also in the column "
                f"{quote_all(options.partner_columns)} of {options.path}. Check --on."
            )
        if findings.unmatched_rows.total:
            key, line = next(iter(findings.unmatched_rows.first_lines.items()))
            findings.remarks.append(
                f"{count(findings.unmatched_rows.total, 'row')} of {findings.path} found no partner in "
                f"{options.path}, such as {quote(key)} on line {line}."
            )
        if self._left_out:
            findings.remarks.append(
                f"Left out for lack of an input or a verdict: {count(self._left_out, 'row')}. "
                f"Import again when {options.path} has the rest."
            )
        findings.unmatched_partners, line = self._database.execute(_UNMATCHED).fetchone()
        if findings.unmatched_partners:
            findings.remarks.append(
                f"{count(findings.unmatched_partners, 'row')} of {options.path} found no partner in "
                f"{findings.path} and went unused, as on line {line}."
            )

    def _add_partner(self, partner: Row) -> None:
        key = stored_key(self._partner_keys.read(partner))
        values = (key, partner.line, pickle.dumps(partner.fields))
        self._database.execute("INSERT INTO partners VALUES (?, ?, NULL, NULL, ?)", values)
        if self._mapping:
            names = fold_names([*partner.fields, PREFIX])
            for column in (*self._mapping.input, *self._mapping.context, *self._mapping.output_columns):
                if starts_in(column, names):
                    self._needed_columns.add(column)

    def _rows_without_partner(self, row: Row, key: list[str], row_filter: RowFilter) -> list[Row]:
        """Return the row as it is, unless its partner was to give what the model saw or said.

        Such a row is no failed call: its reply may be in a later file, and a decision can never be changed.
        """
        if not row_filter.passes(row):
            self._findings.filtered += 1
            return []
        self._findings.unmatched_rows.add(", ".join(key), row.line)
        if all(_has(row, column) for column in self._needed_columns):
            return [row]
        self._left_out += 1
        return []

    def _partners(self, key: list[str]) -> list[Row]:
        found = self._database.execute(_PARTNERS, (stored_key(key),)).fetchmany(_MAX_PARTNERS + 1)
        if len(found) > _MAX_PARTNERS:
            raise InputError(
                f"over {_MAX_PARTNERS:,} rows of {self._options.path} match this row, so the match is "
                "ambiguous. Name a column of ids with --on, or repeat --on for several columns."
            )
        return [Row(line, pickle.loads(fields)) for line, fields in found]

    def _read_columns(self) -> Sequence[str]:
        if self._mapping is None:
            return ("input", "output", "answers")
        return self._mapping.columns

    def _require_alike(self, key: list[str], matches: list[_Match]) -> None:
        """Refuse several partners, unless they are the same in every column that is read."""
        if len(matches) == 1:
            return
        first, *others = matches
        reader = ColumnReader(self._read_columns())
        for other in others:
            if reader.cells(other.joined) == reader.cells(first.joined):
                continue
            own, theirs = first.partner.fields, other.partner.fields
            differing = [name for name in {**own, **theirs} if own.get(name) != theirs.get(name)]
            raise InputError(
                f"the match for {quote_all(key)} is ambiguous: lines "
                f"{first.partner.line} and {other.partner.line} of {self._options.path} both have it, and "
                f"differ in {quote_all(differing)}. Pick one with --join-where COL=VALUE. If each is another "
                "person's label or thumb, say whose with --annotator joined.COL."
            )

    def _record_match(self, row: Row, key: list[str], match: _Match) -> None:
        """Note that a key's partners are used. Refuse to give one verdict or label to two inputs."""
        input_columns: Sequence[str] = ("input",)
        answer_columns: Sequence[str] = ("output",)
        if self._mapping:
            input_columns = self._mapping.input
            answer_columns = (*self._mapping.output_columns, *self._mapping.label_columns)
        input_hash = b""
        if not all(_has(row, column) or not _has(match.joined, column) for column in answer_columns):
            inputs = [find(match.joined.fields, column) for column in input_columns]
            input_hash = hashlib.sha256(ascii(inputs).encode()).digest()
        self._database.execute(_MATCH, (row.line, input_hash, stored_key(key)))
        first_line, first_hash = self._database.execute(_FIRST_MATCH, (stored_key(key),)).fetchone()
        if input_hash != first_hash:
            raise InputError(
                f"the match for {quote_all(key)} is ambiguous: line {first_line} has it "
                f"too, with another input, so line {match.partner.line} of {self._options.path} could be "
                "about either. Pick one with --where COL=VALUE, or match on more columns by repeating --on."
            )

    def _note_shared_columns(self, row: Row, partner: Row) -> None:
        for column in self._read_columns():
            is_key = fold_name(column) in fold_names(self._options.own_columns)
            if not is_key and _has(row, column) and _has(partner, column):
                self._findings.notes.append(
                    f"Both files have {quote(column)}, and it was read from {self._findings.path}. "
                    f"The other is {quote(f'{PREFIX}.{column}')}."
                )


def _has(row: Row, column: str) -> bool:
    """Return whether a row has the field in which a column's path starts."""
    return starts_in(column, fold_names(row.fields))


def _joined(row: Row, partner: Row) -> Row:
    """Add a partner's fields to a row. Where both have a name, the row's own stays."""
    own_names = fold_names(row.fields)
    pairs = list(row.fields.items())
    for name, value in (*partner.fields.items(), (PREFIX, partner.fields)):
        if fold_name(name) not in own_names:
            pairs.append((name, value))
    fields: JsonObject = dict(pairs)
    if len(fields) < len(pairs):
        fields = ObjectWithRepeatedKey(pairs)
    return row._replace(fields=fields)
