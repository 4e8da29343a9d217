"""Adds to each row the columns of its partner in a second file, which waits on disk meanwhile."""

import hashlib
from itertools import islice

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.importing.cells import text_of
from demur_cli.importing.findings import ColumnsError, Findings, quote_all
from demur_cli.importing.options import NATIVE_COLUMNS, LogOptions
from demur_cli.importing.paths import ABSENT, find, starts_in
from demur_cli.importing.rows import ColumnReader, LogFile, Row, RowFilter, with_columns
from demur_cli.importing.staging import DiskLists

_PREFIX = "joined"  # `joined.id` is the partner's column, where both files have an `id`
_MAX_PARTNERS = 1_000  # of one row
_NARROW_IT = "Match on more columns by repeating --on, or pick rows with --where or --join-where COL=VALUE."


class Join:
    """The rows of the second file, by key."""

    def __init__(self, file: LogFile, options: LogOptions, findings: Findings) -> None:
        """Read all of the second file."""
        own, source = options.sources
        self._source = source
        self._mapping = mapping = options.mapping or NATIVE_COLUMNS
        self._findings = findings
        self._own_keys = ColumnReader(own.keys)
        self._partners = DiskLists[Row]()
        # For each key that was used: the first row that matched, and a hash of that row's input.
        self._matches = DiskLists[tuple[str, bytes]]()
        self._needed_columns: set[str] = set()  # those of the input and the verdict that a partner has
        self._has_matched = False

        row_filter, keys = RowFilter(source.where), ColumnReader(source.keys)
        for row in filter(row_filter.passes, file.rows(source.place, source.keys)):
            self._partners.append(_key_of(row, keys), row)
            for column in (*mapping.input, *mapping.context, *mapping.output_columns):
                if starts_in(column, (*row.fields, _PREFIX)):
                    self._needed_columns.add(column)
        row_filter.require_any_passed(file.path, "--join-where")
        keys.require_all_found(file.path)

    def rows_for(self, row: Row, row_filter: RowFilter) -> list[Row]:
        """Return the joined rows that pass the filter: at most one, or with --annotator, one for each person.

        Raise InputError if it is unclear which partner is meant.
        """
        key = _key_of(row, self._own_keys)
        partners = list(islice(self._partners.get(key), _MAX_PARTNERS + 1)) if key else []
        if len(partners) > _MAX_PARTNERS:
            raise ColumnsError(f"over {_MAX_PARTNERS:,} rows of {self._source.path} match. {_NARROW_IT}")
        if partners and not self._has_matched:
            self._has_matched = True
            self._note_shared_columns(row, partners[0])
        passing = [partner for partner in partners if row_filter.passes(_joined(row, partner))]
        if not passing and (partners or not row_filter.passes(row)):
            self._findings.counts.filtered += 1
            return []
        if not passing:
            return self._without_partner(row)
        self._record_match(row, key, passing[0])
        if self._mapping.annotator and not starts_in(self._mapping.annotator, row.fields):
            return [_joined(row, partner) for partner in passing]
        first, *others = passing
        for other in others:
            columns = ColumnReader(self._mapping.columns)
            if columns.cells(_joined(row, first)) != columns.cells(_joined(row, other)):
                raise InputError(
                    f"{first.position} and {other.position} of {self._source.path} both match, and differ. "
                    f"{_NARROW_IT} If each is another person's, say whose with --annotator joined.COL."
                )
        return [_joined(row, first)]

    def finish(self) -> None:
        """Report the second file's rows that found no partner. Raise ColumnsError if none found one."""
        findings, path = self._findings, self._source.path
        self._own_keys.require_all_found(findings.path)
        if not self._has_matched:
            raise ColumnsError(
                f"{findings.path}: no value in {quote_all(self._own_keys.names)} is also in the column "
                f"{quote_all(self._source.keys)} of {path}. Check --on."
            )
        for key in self._partners.each_key():
            if self._matches.last(key):
                continue
            for partner in self._partners.get(key):
                findings.counts.unmatched_joined += 1
                findings.notes.add("This row has no partner, so is unused.", f"{path}, {partner.position}")

    def _without_partner(self, row: Row) -> list[Row]:
        """Return the row as it is, unless its partner was to give what the model saw or said.

        Such a row is no failed call: its reply may be in a later file, and a decision can never be changed.
        """
        self._findings.counts.unmatched += 1
        problem = f"This row has no partner in {self._source.path}"
        if all(starts_in(column, row.fields) for column in self._needed_columns):
            self._findings.note(f"{problem}, and was read alone.")
            return [row]
        self._findings.note(f"{problem}, and was left out for lack of an input or a verdict.")
        return []

    def _record_match(self, row: Row, key: str, partner: Row) -> None:
        """Note that a key's partners are used. Refuse to give one verdict or label to two inputs."""
        joined = _joined(row, partner).fields
        answer_columns = (*self._mapping.output_columns, *self._mapping.label_columns)
        input_hash = b""
        if any(starts_in(column, joined) and not starts_in(column, row.fields) for column in answer_columns):
            inputs = [find(joined, column) for column in self._mapping.input]
            input_hash = hashlib.sha256(ascii(inputs).encode()).digest()
        first_match = self._matches.last(key)
        if first_match is None:
            self._matches.append(key, (row.position, input_hash))
        elif first_match[1] != input_hash:
            raise InputError(
                f"{partner.position} of {self._source.path} matches both this row and {first_match[0]}, "
                f"which has another input. {_NARROW_IT}"
            )

    def _note_shared_columns(self, row: Row, partner: Row) -> None:
        for column in self._mapping.columns:
            is_key = starts_in(column, self._own_keys.names)
            if not is_key and starts_in(column, row.fields) and starts_in(column, partner.fields):
                self._findings.notes.add(
                    f"Both files have {quote(column)}, and it was read from {self._findings.path}. "
                    f"The other is {quote(f'{_PREFIX}.{column}')}."
                )


def _key_of(row: Row, columns: ColumnReader) -> str:
    """Return a row's values in the columns of --on as one text, in which 7 and "7" are the same, or "".

    In JSON that is keyed by id, a row that lacks the one column has its key instead.
    """
    if row.key is not None and len(columns.names) == 1 and find(row.fields, columns.names[0]) is ABSENT:
        row = row._replace(fields={columns.names[0]: row.key})
    texts = [text_of(cell) for cell in columns.cells(row).values()]
    return ascii(texts) if any(texts) else ""


def _joined(row: Row, partner: Row) -> Row:
    return row._replace(fields=with_columns(row.fields, {**partner.fields, _PREFIX: partner.fields}))
