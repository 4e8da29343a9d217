"""Reads and validates a whole log, and stages its decisions. Nothing here writes to the store."""

import sqlite3
import sys
from contextlib import ExitStack
from functools import partial

import click

from demur.domain.errors import InputError, UnavailableError
from demur.domain.feature import FeatureDefinition
from demur_cli.importing.findings import ColumnsError, Findings
from demur_cli.importing.formats import open_log
from demur_cli.importing.guide import describe_files
from demur_cli.importing.join import Join
from demur_cli.importing.native import stage_decision
from demur_cli.importing.options import LogOptions
from demur_cli.importing.paths import EVERY_ENTRY, fold_name
from demur_cli.importing.rows import LogFile, RowFilter
from demur_cli.importing.staging import Staging
from demur_cli.importing.table import TableReader


def stage_log(options: LogOptions, feature: FeatureDefinition) -> tuple[Staging, Findings]:
    """Stage a log's decisions if all of it is sound. Otherwise raise an InputError that names what is not."""
    if options.mapping:
        options.mapping.validate(feature.kind)
    findings = Findings(options.sources[0].path)
    with ExitStack() as stack:
        try:
            files = [stack.enter_context(open_log(each, options, findings.notes)) for each in options.sources]
            staging = _read(files, options, feature, findings)
            errors = list(findings.errors)
        except ColumnsError as error:  # any earlier error may only have followed from this one
            errors = [str(error), *describe_files(files, options, feature.verdicts)]
        except InputError as error:
            errors = [*findings.errors, str(error)]
        except sqlite3.OperationalError as error:
            raise UnavailableError(
                f"Cannot hold {findings.path} in the temporary folder while it is checked: {error}. "
                "Free some space there, or name another folder in TMPDIR. Nothing was imported."
            ) from None
    if errors:
        raise InputError("\n".join([*errors, "Nothing was imported."]))
    return staging, findings


def _read(
    files: list[LogFile], options: LogOptions, feature: FeatureDefinition, findings: Findings
) -> Staging:
    """Make one pass over a log, from its rows to staged decisions."""
    log, mapping = options.sources[0], options.mapping
    # Two verdict columns are two runs of the model, even where they say the same.
    staging = Staging(options.id_prefix, fold_name(",".join(mapping.output_columns)) if mapping else "")
    # Where the labels have [*], a condition with [*] picks among the labels of a row, not among rows.
    has_entries = mapping and any(EVERY_ENTRY in column for column in mapping.feedback_columns)
    entry_conditions = tuple(pair for pair in log.where if has_entries and EVERY_ENTRY in pair[0])
    row_filter = RowFilter(tuple(pair for pair in log.where if pair not in entry_conditions))
    table = None
    if mapping or not files[0].has_types:
        if not (mapping and mapping.input and mapping.output_columns):
            raise ColumnsError("Say what the model saw and said: --input COLUMN --verdict COLUMN.")
        table = TableReader(mapping, feature.spec, files, entry_conditions, staging, findings)
    read = table.read if table else partial(stage_decision, feature, staging, findings)
    join = Join(files[1], options, findings) if len(files) > 1 else None

    rows = files[0].rows(log.place, log.keys or files[0].columns)
    bar = click.progressbar(rows, label="Checking", show_pos=True, update_min_steps=200, file=sys.stderr)
    with bar:
        for row in bar:
            findings.counts.rows += 1
            findings.position = row.position
            try:
                if join:
                    for joined_row in join.rows_for(row, row_filter):
                        read(joined_row)
                elif row_filter.passes(row):
                    read(row)
                else:
                    findings.counts.filtered += 1
            except InputError as error:
                findings.add_error(error)
    if not findings.counts.rows:
        findings.notes.add(f"{log.path} has no rows.")
        return staging
    row_filter.require_any_passed(log.path, "--where")
    if join and not findings.errors.total:
        join.finish()
    if table:
        table.finish()
    return staging
