"""Runs an import from start to end, and shows its progress and its result."""

import itertools
import json
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING

import click

from demur.domain import jsontext
from demur.domain.errors import ForbiddenError, InputError, UnavailableError
from demur.domain.feature import FeatureDefinition
from demur_cli.advice import store_flags
from demur_cli.formatting import count
from demur_cli.importing.pipeline import LogOptions, StagedLog, stage_log
from demur_cli.importing.sending import ImportTotals, send
from demur_cli.importing.staging import Staging
from demur_cli.importing.summary import ImportSummary
from demur_cli.output import print_err, print_json, print_out

if TYPE_CHECKING:
    from demur import Feature

_ROWS_PER_REDRAW = 200


def preview_import(feature: "Feature", options: LogOptions, *, as_json: bool) -> None:
    """Validate a log and show its first decision, without writing anything."""
    definition = FeatureDefinition.from_json(feature.describe())
    with ExitStack() as stack:
        staging, findings = _stage(stack, options, definition)
        first = next(iter(staging), None)
    _print_notes(findings.remarks)
    decision = jsontext.loads(first.body) if first else None
    if as_json:
        print_json({"rows": findings.rows, "decisions": staging.decision_count, "first": decision})
        return
    decisions = count(staging.decision_count, "decision")
    print_out(f"{count(findings.rows, 'row')} would make {decisions}. Nothing was written.")
    if first:
        print_out(f"The first, from line {first.line}:")
        print_out(json.dumps(decision, indent=2, ensure_ascii=False))


def run_import(feature: "Feature", options: LogOptions, *, as_json: bool) -> None:
    """Validate a log, send it, and print a summary. Raise InputError if the store refused any of it."""
    definition = FeatureDefinition.from_json(feature.describe())
    with ExitStack() as stack:
        staging, findings = _stage(stack, options, definition)
        if staging.has_answers:
            _require_permission_to_answer(feature)
        totals = _send(feature, staging)

    summary = ImportSummary(feature.name, definition.keep_days, options.mapping, findings, totals)
    if as_json:
        _print_notes(findings.remarks)
        print_json(summary.to_json())
    else:
        print_out("\n".join(summary.lines()))
    refusal = summary.refusal_message()
    if refusal:
        raise InputError(refusal)
    next_command = summary.next_command()
    if next_command:
        print_err(f"Next: {next_command}{store_flags(feature)}")


def _require_permission_to_answer(feature: "Feature") -> None:
    """Refuse a `record` key now. It would write the decisions, and then be refused their answers."""
    try:
        feature.case_summary()
    except ForbiddenError:
        raise ForbiddenError(
            "This log has both decisions and answers, so it needs an admin key. Nothing was imported."
        ) from None


def _stage(stack: ExitStack, options: LogOptions, definition: FeatureDefinition) -> StagedLog:
    """Stage a log while counting its rows on the terminal. It stays staged until `stack` closes."""
    with click.progressbar(
        itertools.count(),  # the number of rows is not known yet
        label="Checking rows",
        show_pos=True,
        bar_template="%(label)s  %(info)s",
        update_min_steps=_ROWS_PER_REDRAW,
        file=sys.stderr,
    ) as bar:
        log = stack.enter_context(stage_log(options, definition, on_row=lambda: bar.update(1)))
    _print_notes(log.findings.notes)
    return log


def _print_notes(notes: list[str]) -> None:
    for note in notes:
        print_err(f"Note: {note}")


def _send(feature: "Feature", staging: Staging) -> ImportTotals:
    totals = ImportTotals()
    try:
        with click.progressbar(
            length=staging.decision_count, label="Importing decisions", show_pos=True, file=sys.stderr
        ) as bar:
            send(feature, staging, totals, on_batch=bar.update)
    except UnavailableError as error:
        raise UnavailableError(f"{error}\n{_how_to_finish(totals, staging)}") from None
    except KeyboardInterrupt:
        print_err(_how_to_finish(totals, staging))
        raise
    return totals


def _how_to_finish(totals: ImportTotals, staging: Staging) -> str:
    decisions = count(staging.decision_count, "decision")
    return (
        f"At least {totals.statuses.total():,} of {decisions} are in the store. "
        "Run the same import again to finish it: nothing will be doubled."
    )
