"""Reads and validates a whole log, and stages its decisions. Nothing here writes to the store."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from demur.domain.errors import InputError, UnavailableError
from demur.domain.feature import FeatureDefinition
from demur_cli.importing.findings import ColumnsError, Findings
from demur_cli.importing.formats import open_log
from demur_cli.importing.guide import Guide
from demur_cli.importing.join import Join, JoinOptions
from demur_cli.importing.mapping import TABLE_ADVICE, ColumnMapping
from demur_cli.importing.native import REQUIRED_FIELDS, NativeReader, NotALogError
from demur_cli.importing.paths import EVERY_ENTRY, fold_name
from demur_cli.importing.rows import CellStyle, LogFile, Pairs, Row, RowFilter, WantedColumns, require_object
from demur_cli.importing.staging import Staging, temporary_database
from demur_cli.importing.table import TableReader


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
    findings: Findings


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
    findings = Findings(options.path)
    with closing(temporary_database()) as database:
        log = StagedLog(Staging(database, options.id_prefix, run_name), findings)
        try:
            _LogReading(options, feature, database, log, on_row).run()
        except InputError as error:
            findings.errors.append(str(error))
        except sqlite3.OperationalError as error:
            raise UnavailableError(
                f"Cannot hold {options.path} in the temporary folder while it is checked: {error}. "
                "Free some space there, or name another folder in TMPDIR. Nothing was imported."
            ) from None
        if findings.errors:
            more = "There may be more. " if findings.has_enough_errors else ""
            raise InputError("\n".join([*findings.errors, f"{more}Nothing was imported."]))
        yield log


class _LogReading:
    """One pass over a log, from its rows to staged decisions."""

    def __init__(
        self,
        options: LogOptions,
        feature: FeatureDefinition,
        database: sqlite3.Connection,
        log: StagedLog,
        on_row: Callable[[], None],
    ) -> None:
        self._options = options
        self._feature = feature
        self._database = database
        self._staging, self._findings = log
        self._on_row = on_row
        # Where the labels have [*], a condition with [*] picks among the labels of a row, not among rows.
        self._entry_conditions: Pairs = ()
        if options.mapping and any(EVERY_ENTRY in column for column in options.mapping.feedback_columns):
            self._entry_conditions = tuple(pair for pair in options.where if EVERY_ENTRY in pair[0])
        row_conditions = tuple(pair for pair in options.where if pair not in self._entry_conditions)
        self._filter = RowFilter(row_conditions, "--where")
        self._named_columns = [*options.mapping.columns, *self._filter.columns] if options.mapping else []

    def run(self) -> None:
        """Read the log. If the flags do not fit it, the one error is that, with what the files do hold."""
        options, join, findings = self._options, self._options.join, self._findings
        with ExitStack() as stack:
            file = stack.enter_context(self._open(options.path, join.own_columns if join else ()))
            joined_file = stack.enter_context(self._open(join.path, join.partner_columns)) if join else None
            try:
                self._read(file, joined_file)
            except ColumnsError as error:
                findings.errors = ["\n".join([str(error), *self._guide(file, joined_file)])]
                return
            if findings.errors and not options.place and not self._staging.decision_count and file.places():
                findings.errors.append("\n".join(self._guide(file, joined_file)))

    def _open(self, path: Path, key_columns: Sequence[str]) -> AbstractContextManager[LogFile]:
        mapping = self._options.mapping
        in_every_row = (*mapping.input, *mapping.output_columns) if mapping else REQUIRED_FIELDS
        # With a join, any column but the keys may be in the other file.
        wanted = WantedColumns(key_columns or in_every_row, (*key_columns, *self._named_columns))
        return open_log(path, self._options.encoding, wanted, self._findings.notes)

    def _read(self, file: LogFile, joined_file: LogFile | None) -> None:
        options, findings = self._options, self._findings
        reader = self._decision_reader(file.cell_style(), (joined_file or file).cell_style())
        join = None
        if options.join and joined_file:
            join = Join(options.join, joined_file, options.mapping, findings, self._database)
        for row in file.rows(
            options.place, options.join.own_columns if options.join else self._named_columns
        ):
            findings.counts.rows += 1
            self._on_row()
            try:
                for decision in map(reader.read, self._rows_to_read(row, join)):
                    if decision:
                        self._staging.add(decision)
            except (ColumnsError, NotALogError) as error:  # the other rows would only repeat it
                raise type(error)(f"{file.path}, {row.position}: {error}") from None
            except InputError as error:
                findings.add_error(str(error), row.position)
                if findings.has_enough_errors:
                    break
        if not findings.counts.rows:
            findings.notes.append(f"{file.path} has no rows.")
            return
        self._filter.require_any_passed(file.path)
        if join and not findings.errors:
            join.finish()
        for decision in reader.finish():
            try:
                self._staging.add(decision)
            except InputError as error:
                findings.add_error(str(error))

    def _decision_reader(self, own: CellStyle, joined: CellStyle) -> TableReader | NativeReader:
        mapping = self._options.mapping
        if mapping is None and own.is_only_text:
            raise ColumnsError(f"{self._options.path} does not hold Demur's own decisions. {TABLE_ADVICE}")
        if mapping is None:
            return NativeReader(self._feature, self._findings)
        if not mapping.input:
            raise ColumnsError("A table needs --input: the columns that the model saw.")
        if not mapping.output_columns:
            raise ColumnsError("A table needs --verdict, or for fields --verdict-field: what the model said.")
        style = CellStyle(
            is_only_text=own.is_only_text or joined.is_only_text,
            expects_decimal_comma=own.expects_decimal_comma and joined.expects_decimal_comma,
        )
        spec = self._feature.spec
        return TableReader(mapping, spec, self._findings, self._database, style, self._entry_conditions)

    def _rows_to_read(self, row: Row, join: Join | None) -> list[Row]:
        require_object(row)
        if join:
            return join.rows_for(row, self._filter)
        if self._filter.passes(row):
            return [row]
        self._findings.counts.filtered += 1
        return []

    def _guide(self, file: LogFile, joined_file: LogFile | None) -> list[str]:
        options, join = self._options, self._options.join
        guide = Guide(options.feature_name, self._feature.verdicts)
        arguments = [str(options.path)]
        if options.encoding:
            arguments += ["--encoding", options.encoding]
        guide.add_file(file, arguments, options.place, "--rows")
        if join and joined_file:
            arguments = ["--join", str(join.path)]
            for own, partner in zip(join.own_columns, join.partner_columns, strict=True):
                arguments += ["--on", own if own == partner else f"{own}={partner}"]
            guide.add_file(joined_file, arguments, join.place, "--join-rows")
        return guide.lines()
