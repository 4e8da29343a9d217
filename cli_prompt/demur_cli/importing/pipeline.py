"""Reads and validates a whole log, and stages its decisions. Nothing here writes to the store."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from demur.domain.errors import InputError, UnavailableError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import quote
from demur_cli.importing.column_mapping import ColumnMapping, Pairs
from demur_cli.importing.columns import fold_name
from demur_cli.importing.findings import LogFindings
from demur_cli.importing.formats import NeededColumns, open_rows
from demur_cli.importing.native import REQUIRED_FIELDS, NativeReader, NotNativeError
from demur_cli.importing.row_filter import RowFilter
from demur_cli.importing.rows import Row
from demur_cli.importing.staging import LoggedDecision, Staging, temporary_database
from demur_cli.importing.table.reader import TableReader


@dataclass(frozen=True)
class LogOptions:
    """A log, and how to read it."""

    path: Path
    mapping: ColumnMapping | None = None  # None if the rows are Demur's own decisions
    where: Pairs = ()
    encoding: str | None = None
    id_prefix: str = ""


class StagedLog(NamedTuple):
    """A sound log's decisions, and what reading it found."""

    staging: Staging
    findings: LogFindings


class DecisionReader(Protocol):
    """Turns rows into decisions."""

    def read(self, row: Row) -> LoggedDecision | None:
        """Return the row's decision, or None if it has none or is held back for the rest of its group."""

    def finish(self) -> Iterator[LoggedDecision]:
        """Yield the decisions that were held back, and report what only the whole file shows."""


@contextmanager
def stage_log(
    options: LogOptions, feature: FeatureDefinition, on_row: Callable[[], None] = lambda: None
) -> Iterator[StagedLog]:
    """Stage a log's decisions if all of it is sound. Otherwise raise an InputError that names what is not."""
    run_name = ""
    if options.mapping:
        options.mapping.validate(feature.kind)
        # Two verdict columns are two runs of the model, even where they say the same.
        run_name = fold_name(options.mapping.verdict)
    findings = LogFindings(options.path)
    with closing(temporary_database()) as database:
        log = StagedLog(Staging(database, options.id_prefix, run_name), findings)
        try:
            _read_log(options, feature, database, log, on_row)
        except InputError as error:
            findings.errors.append(str(error))
        except sqlite3.OperationalError as error:
            raise UnavailableError(
                f"Cannot hold {options.path} in the temporary folder while it is checked: {error}. "
                "Free some space there, or name another folder in TMPDIR. Nothing was imported."
            ) from None
        if findings.errors:
            ending = "Nothing was imported."
            if findings.has_enough_errors:
                ending = f"There may be more. {ending}"
            raise InputError("\n".join([*findings.errors, ending]))
        yield log


def _read_log(
    options: LogOptions,
    feature: FeatureDefinition,
    database: sqlite3.Connection,
    log: StagedLog,
    on_row: Callable[[], None],
) -> None:
    findings = log.findings
    row_filter = RowFilter(options.where)
    needed = _needed_columns(options.mapping, row_filter)
    with open_rows(options.path, options.encoding, needed, findings.notes) as stream:
        reader: DecisionReader
        if options.mapping:
            reader = TableReader(options.mapping, feature, findings, database, stream.decimal_comma_expected)
        else:
            reader = NativeReader(findings)
        for row in stream.rows:
            findings.rows += 1
            on_row()
            try:
                _stage_row(row, row_filter, reader, log)
            except InputError as error:
                findings.add_error(str(error), row.line)
                if findings.has_enough_errors or isinstance(error, NotNativeError):
                    break
    if not findings.rows:
        findings.notes.append(f"{options.path} has no rows.")
    elif findings.filtered == findings.rows:
        findings.add_error(row_filter.why_none_passed())
    else:
        _stage_held_back(reader, log)


def _needed_columns(mapping: ColumnMapping | None, row_filter: RowFilter) -> NeededColumns:
    if mapping is None:
        return NeededColumns(in_every_row=REQUIRED_FIELDS, in_header=None)
    return NeededColumns(
        in_every_row=(*mapping.input, mapping.verdict), in_header=(*mapping.columns, *row_filter.columns)
    )


def _stage_row(row: Row, row_filter: RowFilter, reader: DecisionReader, log: StagedLog) -> None:
    if not isinstance(row.fields, dict):
        raise InputError(f"{quote(row.fields)} is not a row. Each row is a JSON object.")
    if row_filter.columns and not row_filter.passes(row):
        log.findings.filtered += 1
        return
    decision = reader.read(row)
    if decision:
        log.staging.add(decision)


def _stage_held_back(reader: DecisionReader, log: StagedLog) -> None:
    for decision in reader.finish():
        try:
            log.staging.add(decision)
        except InputError as error:
            log.findings.add_error(str(error))
