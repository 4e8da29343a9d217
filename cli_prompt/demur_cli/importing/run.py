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
from demur_cli.importing.sending import Totals, send
from demur_cli.importing.staging import Staging
from demur_cli.importing.summary import next_command, refusal_message, summarise, summary_lines
from demur_cli.output import print_err, print_json, print_out

if TYPE_CHECKING:
    from demur import Feature

_ROWS_PER_REDRAW = 200


def run_import(feature: "Feature", options: LogOptions, *, dry_run: bool, as_json: bool) -> None:
    """Validate a log, send it, and print a summary. Raise InputError if the store refused any of it."""
    definition = FeatureDefinition.from_json(feature.describe())
    with ExitStack() as stack:
        staging, findings = _stage(stack, options, definition)
        if as_json or dry_run:
            for note in findings.notes:
                print_err(note)
        if dry_run:
            _print_preview(staging, findings.rows, as_json=as_json)
            return
        totals = _send(feature, staging)

    summary = summarise(feature.name, definition.keep_days, findings, totals)
    if as_json:
        print_json(summary)
    else:
        print_out("\n".join(summary_lines(summary, options.mapping, findings, totals)))
    if totals.refusal_codes:
        raise InputError(refusal_message(findings, totals))
    if command := next_command(feature.name, totals):
        print_err(f"Next: {command}{store_flags(feature)}")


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
        return stack.enter_context(stage_log(options, definition, on_row=lambda: bar.update(1)))


def _print_preview(staging: Staging, rows: int, *, as_json: bool) -> None:
    first = next(iter(staging), None)
    decision = jsontext.loads(first.body) if first else None
    if as_json:
        print_json({"rows": rows, "decisions": staging.decision_count, "first": decision})
        return
    print_out(
        f"{count(rows, 'row')} would make {count(staging.decision_count, 'decision')}. Nothing was written."
    )
    if first:
        print_out(f"The first, from {first.position}:")
        print_out(json.dumps(decision, indent=2, ensure_ascii=False))


def _send(feature: "Feature", staging: Staging) -> Totals:
    if staging.has_answers:
        _require_permission_to_answer(feature)
    totals = Totals()
    try:
        with click.progressbar(
            length=staging.decision_count, label="Importing decisions", show_pos=True, file=sys.stderr
        ) as bar:
            send(feature, staging, totals, on_batch=bar.update)
    except (UnavailableError, KeyboardInterrupt):
        print_err(
            f"At least {totals.statuses.total():,} of {count(staging.decision_count, 'decision')} are in the "
            "store. Run the same import again to finish it: nothing will be doubled."
        )
        raise
    return totals


def _require_permission_to_answer(feature: "Feature") -> None:
    """Refuse a `record` key now. It would write the decisions, and then be refused their answers."""
    try:
        feature.case_summary()
    except ForbiddenError:
        raise ForbiddenError(
            "This log has both decisions and answers, so it needs an admin key. Nothing was imported."
        ) from None
