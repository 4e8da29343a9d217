"""Reads and validates a whole log, and stages its decisions. Nothing here writes to the store."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from demur.domain.errors import InputError, UnavailableError
from demur.domain.feature import FeatureDefinition
from demur_cli.importing.column_mapping import TABLE_ADVICE, ColumnMapping, Pairs
from demur_cli.importing.columns import EVERY_ENTRY, fold_name
from demur_cli.importing.findings import LogFindings
from demur_cli.importing.formats import open_log
from demur_cli.importing.guide import Guide
from demur_cli.importing.join import Join, JoinOptions
from demur_cli.importing.native import REQUIRED_FIELDS, NativeReader, NotALogError
from demur_cli.importing.row_filter import RowFilter
from demur_cli.importing.rows import CellStyle, ColumnsError, LogFile, Row, WantedColumns, require_object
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
    place: str | None = None  # --rows
    join: JoinOptions | None = None
    feature_name: str = "FEATURE"  # for the command that an error suggests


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
        run_name = fold_name(",".join(options.mapping.output_columns))
    findings = LogFindings(options.path)
    with closing(temporary_database()) as database:
        log = StagedLog(Staging(database, options.id_prefix, run_name), findings)
        guide_lines = []
        try:
            guide_lines = _LogReading(options, feature, database, log).run(on_row)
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
            raise InputError("\n".join([*findings.errors, *guide_lines, ending]))
        yield log


class _LogReading:
    """One pass over a log, from its rows to staged decisions."""

    def __init__(
        self, options: LogOptions, feature: FeatureDefinition, database: sqlite3.Connection, log: StagedLog
    ) -> None:
        self._options = options
        self._feature = feature
        self._database = database
        self._staging, self._findings = log
        self._entry_conditions = _entry_conditions(options)
        self._filter = RowFilter(tuple(pair for pair in options.where if pair not in self._entry_conditions))
        self._join: Join | None = None

    def run(self, on_row: Callable[[], None]) -> list[str]:
        """Read the log. If the flags do not fit it, return lines that describe it."""
        options, findings = self._options, self._findings
        with ExitStack() as stack:
            own_columns = options.join.own_columns if options.join else ()
            file = stack.enter_context(self._open(options.path, own_columns))
            joined_file = None
            if options.join:
                joined_file = stack.enter_context(self._open(options.join.path, options.join.partner_columns))
            try:
                self._read(file, joined_file, on_row)
            except InputError as error:
                findings.errors.append(str(error))
                findings.has_wrong_columns |= isinstance(error, ColumnsError)
            if not findings.errors:
                return []
            may_lack_place = not options.place and not self._staging.decision_count and file.places()
            if findings.has_wrong_columns or may_lack_place:
                return self._guide(file, joined_file).lines()
        return []

    @contextmanager
    def _open(self, path: Path, key_columns: Sequence[str]) -> Iterator[LogFile]:
        mapping = self._options.mapping
        wanted = WantedColumns(in_every_row=REQUIRED_FIELDS, in_header=())
        if mapping:
            wanted = WantedColumns((*mapping.input, *mapping.output_columns), self._named_columns())
        if key_columns:  # any other column may be in the other file
            wanted = WantedColumns(key_columns, (*key_columns, *wanted.in_header))
        with open_log(path, self._options.encoding, wanted, self._findings.notes) as file:
            yield file

    def _named_columns(self) -> list[str]:
        if self._options.mapping is None:
            return []
        return [*self._options.mapping.columns, *self._filter.columns]

    def _read(self, file: LogFile, joined_file: LogFile | None, on_row: Callable[[], None]) -> None:
        options, findings = self._options, self._findings
        reader = self._decision_reader(file, joined_file)
        required = self._named_columns()
        if options.join and joined_file:
            required = list(options.join.own_columns)
            self._join = Join(options.join, options.mapping, findings, self._database)
            self._join.load(joined_file)
        for row in file.rows(options.place, required):
            findings.rows += 1
            on_row()
            try:
                self._stage_row(row, reader)
            except InputError as error:
                if isinstance(error, ColumnsError):
                    findings.errors.clear()  # they would follow from this one
                    findings.has_wrong_columns = True
                findings.add_error(str(error), row.line)
                if isinstance(error, ColumnsError | NotALogError):
                    return  # the other rows would only repeat it
                if findings.has_enough_errors:
                    break
        self._finish(reader)

    def _decision_reader(self, file: LogFile, joined_file: LogFile | None) -> DecisionReader:
        mapping = self._options.mapping
        if mapping:
            mapping.require_input_and_output(self._feature.kind)
            own, other = file.cell_style(), (joined_file or file).cell_style()
            style = CellStyle(
                is_only_text=own.is_only_text or other.is_only_text,
                expects_decimal_comma=own.expects_decimal_comma and other.expects_decimal_comma,
            )
            return TableReader(
                mapping, self._feature, self._findings, self._database, style, self._entry_conditions
            )
        if file.cell_style().is_only_text:
            raise ColumnsError(f"{file.path} does not hold Demur's own decisions. {TABLE_ADVICE}")
        return NativeReader(self._feature, self._findings)

    def _stage_row(self, row: Row, reader: DecisionReader) -> None:
        require_object(row)
        rows = []
        if self._join:
            rows = self._join.rows_for(row, self._filter)
        elif self._filter.passes(row):
            rows = [row]
        else:
            self._findings.filtered += 1
        for decision in map(reader.read, rows):
            if decision:
                self._staging.add(decision)

    def _finish(self, reader: DecisionReader) -> None:
        findings = self._findings
        if not findings.rows:
            findings.notes.append(f"{findings.path} has no rows.")
            return
        if findings.filtered == findings.rows:
            findings.add_columns_error(self._filter.why_none_passed())
            return
        if self._join and not findings.errors:
            self._join.finish()
        for decision in reader.finish():
            try:
                self._staging.add(decision)
            except InputError as error:
                findings.add_error(str(error))

    def _guide(self, file: LogFile, joined_file: LogFile | None) -> Guide:
        options, join = self._options, self._options.join
        guide = Guide(options.feature_name, self._feature)
        arguments = [str(options.path)]
        if options.encoding:
            arguments += ["--encoding", options.encoding]
        guide.add_file(file, arguments, options.place, "--rows")
        if join and joined_file:
            arguments = ["--join", str(join.path)]
            for own, partner in zip(join.own_columns, join.partner_columns, strict=True):
                arguments += ["--on", own if own == partner else f"{own}={partner}"]
            guide.add_file(joined_file, arguments, join.place, "--join-rows")
        return guide


def _entry_conditions(options: LogOptions) -> Pairs:
    """Return the conditions of --where that pick among the labels of a row, and not among rows."""
    if not options.mapping or not any(EVERY_ENTRY in column for column in options.mapping.feedback_columns):
        return ()
    return tuple((column, value) for column, value in options.where if EVERY_ENTRY in column)
