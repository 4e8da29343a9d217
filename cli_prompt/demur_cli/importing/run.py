"""Runs an import from start to end, and shows its progress and its result."""

import itertools
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from demur.domain import clock, jsontext
from demur.domain.errors import ForbiddenError, InputError, UnavailableError
from demur.domain.feature import FeatureDefinition
from demur_cli.advice import store_flags
from demur_cli.formatting import count
from demur_cli.importing.findings import Counts, Findings
from demur_cli.importing.mapping import ColumnMapping
from demur_cli.importing.pipeline import LogOptions, StagedLog, stage_log
from demur_cli.importing.sending import send
from demur_cli.importing.staging import ANNOTATOR_ADVICE, Staging
from demur_cli.output import one_line, print_err, print_json, print_out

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
            _print_preview(staging, findings.counts.rows, as_json=as_json)
            return
        _send(feature, staging, findings)

    counts = findings.counts
    expires = None
    if counts.new and definition.keep_days is not None:
        expires = clock.day_to_text(clock.now() // clock.DAY + definition.keep_days)
    if as_json:
        print_json(
            {"feature": feature.name, **asdict(counts), "keep_days": definition.keep_days, "expires": expires}
        )
    else:
        print_out("\n".join(_summary(feature.name, options.mapping, findings, expires)))
    if counts.refused:
        kept = ", and kept the rest" if counts.decisions else ""
        refused = count(counts.refused, "entry", "entries")
        raise InputError("\n".join([f"The store refused {refused}{kept}.", *findings.errors]))
    if counts.statuses["ok"]:
        print_err(f"Next: {_next_command(feature.name, counts)}{store_flags(feature)}")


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


def _send(feature: "Feature", staging: Staging, findings: Findings) -> None:
    if staging.has_answers:
        _require_permission_to_answer(feature)
    try:
        with click.progressbar(
            length=staging.decision_count, label="Importing decisions", show_pos=True, file=sys.stderr
        ) as bar:
            send(feature, staging, findings, on_batch=bar.update)
    except (UnavailableError, KeyboardInterrupt):
        print_err(
            f"At least {findings.counts.decisions:,} of the {staging.decision_count:,} decisions are in the "
            "store. Run the same import again to finish it: nothing will be doubled."
        )
        raise


def _require_permission_to_answer(feature: "Feature") -> None:
    """Refuse a `record` key now. It would write the decisions, and then be refused their answers."""
    try:
        feature.case_summary()
    except ForbiddenError:
        raise ForbiddenError(
            "This log has both decisions and answers, so it needs an admin key. Nothing was imported."
        ) from None


def _summary(
    name: str, mapping: ColumnMapping | None, findings: Findings, expires: str | None
) -> Iterator[str]:
    counts = findings.counts
    headline = f"Imported {count(counts.decisions, 'decision')} into {name}"
    if counts.repeats:
        headline += f" ({counts.new:,} new, {counts.repeats:,} there already)"
    details = [f"  {line}" for line in _details(findings)]
    yield f"{headline}, from {count(counts.rows, 'row')}{':' if details else '.'}"
    yield from details
    yield from findings.notes
    if mapping and counts.contested and not mapping.names_people:
        yield ANNOTATOR_ADVICE
    if mapping and mapping.behaviour:
        yield "No case comes of behaviour. Where it differs from the model, the review asks first."
    elif not counts.disagreements and (counts.ambiguous or counts.empty_labels):
        yield "No case comes of this: no explicit label disagrees with the model."
        yield "An ambiguous or empty label is no disagreement: the person may never have answered."
    if expires:
        yield f"The new decisions are deleted on {expires}, except those that become cases."


def _details(findings: Findings) -> Iterator[str]:
    counts = findings.counts
    for status, number in counts.statuses.items():
        if status in findings.first_problems:
            yield f"{number:,} {status}, as on {one_line(findings.first_problems[status])}"
        elif number:
            yield f"{number:,} {status}"
    for number, noun, description in (
        (findings.unknown_verdicts.total, "output", f"with no known verdict: {findings.unknown_verdicts}"),
        (counts.filtered, "row", "left out by --where"),
        (counts.no_input, "row", "with no input, which cannot become a case"),
        (counts.disagreements, "disagreement", "with the model"),
        (counts.agreed, "agreement", "with the model"),
        (counts.actions, "action", f"in all, {counts.acted_otherwise:,} unlike the model's verdict"),
        (counts.flagged, "item", "flagged, which the review asks about first"),
        (counts.ambiguous, "ambiguous label", "asserting nothing"),
        (counts.empty_labels, "empty label", "asserting nothing"),
        (counts.filtered_labels, "label", "left out by --where"),
        (counts.unusable_labels, "label", "not used, since the decision failed or is invalid"),
        (counts.overruled, "label", "not used, since an answer from the review stands"),
        (counts.contested, "item", "contested: the answers differ, so there is no case yet"),
    ):
        if number:
            yield f"{count(number, noun)} {description}"


def _next_command(name: str, counts: Counts) -> str:
    if counts.contested and not counts.flagged:
        return f"demur review {name} --contested"
    if counts.disagreements and not counts.flagged:
        return f"demur export {name} cases.jsonl"
    return f"demur review {name}"
