"""Runs an import: sends a sound log's decisions in batches, with their labels, and prints the result."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any, Literal

import click

from demur import Feature
from demur.client.encoding import in_batches
from demur.domain import clock, jsontext, limits
from demur.domain.errors import ForbiddenError, InputError, Problem, UnavailableError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import JsonObject
from demur_cli.formatting import count, store_flags
from demur_cli.importing.findings import Counts, Findings, quote_all
from demur_cli.importing.options import ColumnMapping, LogOptions
from demur_cli.importing.pipeline import stage_log
from demur_cli.importing.staging import ANNOTATOR_ADVICE, StagedDecision, Staging
from demur_cli.output import one_line, print_err, print_json, print_out, print_result

# A batch is one transaction, and SQLite has one writer, so small batches let live traffic in between them.
_BATCH_BYTES = limits.MIB
_BATCH_SIZE = 250


def run_import(feature: Feature, options: LogOptions, *, dry_run: bool, as_json: bool) -> None:
    """Validate a log, send it, and print a summary. Raise InputError if the store refused any of it."""
    described = feature.describe()
    definition = replace(FeatureDefinition.from_json(described), renamed=described.get("renamed", {}))
    staging, findings = stage_log(options, definition)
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
    value = {"feature": feature.name, **asdict(counts), "keep_days": definition.keep_days, "expires": expires}
    print_result(value, "\n".join(_summary(feature.name, options.mapping, findings, expires)), as_json)
    if counts.refused:
        kept = ", and kept the rest" if counts.decisions else ""
        refused = count(counts.refused, "entry", "entries")
        raise InputError("\n".join([f"The store refused {refused}{kept}.", *findings.errors]))
    if counts.statuses["ok"]:
        print_err(f"Next: {_next_command(feature.name, counts)}{store_flags(feature)}")


def _print_preview(staging: Staging, rows: int, *, as_json: bool) -> None:
    first = next(iter(staging.decisions), None)
    decision = jsontext.loads(first.body) if first else None
    if as_json:
        print_json({"rows": rows, "decisions": staging.decision_count, "first": decision})
        return
    decisions = count(staging.decision_count, "decision")
    print_out(f"{count(rows, 'row')} would make {decisions}. Nothing was written.")
    if first:
        print_out(f"The first, from {first.position}:")
        print_out(json.dumps(decision, indent=2, ensure_ascii=False))


def _send(feature: Feature, staging: Staging, findings: Findings) -> None:
    """Send everything. Replies are counted as they arrive, in case the store then fails."""
    try:
        if staging.has_answers:
            feature.case_summary()  # a `record` key would write the decisions, and be refused their answers
    except ForbiddenError:
        raise ForbiddenError("A log with answers needs an admin key. Nothing was imported.") from None
    batches = in_batches(
        staging.decisions, lambda staged: len(staged.body), max_entries=_BATCH_SIZE, max_bytes=_BATCH_BYTES
    )
    total = staging.decision_count
    try:
        with click.progressbar(length=total, label="Importing", show_pos=True, file=sys.stderr) as bar:
            for batch in batches:
                usable = _record(feature, batch, findings)
                _send_feedback(feature, usable, findings)
                bar.update(len(batch))
    except (UnavailableError, KeyboardInterrupt):
        print_err(
            f"At least {findings.counts.decisions:,} of the {total:,} decisions are in the store. "
            "Run the same import again to finish it: nothing will be doubled."
        )
        raise


def _record(feature: Feature, batch: list[StagedDecision], findings: Findings) -> list[StagedDecision]:
    """Record a batch, and return those of its decisions that can take answers and actions."""
    counts = findings.counts
    usable = []
    results = feature.record_encoded([decision.body for decision in batch])
    for decision, result in zip(batch, results, strict=True):
        if "error" in result:
            # Its labels are dropped too, or they would land on whichever decision holds its id.
            _add_refusal(findings, decision.position, result["error"])
            continue
        counts.decisions += 1
        counts.repeats += result["repeat"]
        counts.new += not result["repeat"]
        counts.statuses[result["status"]] += 1
        if result["status"] == "ok":
            usable.append(decision)
        else:
            problem = "".join(result["problems"][:1])
            findings.first_problems.setdefault(result["status"], f"{decision.position}: {problem}")
            counts.unusable_labels += sum(map(len, decision.feedback.values()))
    return usable


def _send_feedback(feature: Feature, decisions: list[StagedDecision], findings: Findings) -> None:
    counts = findings.counts
    contested_items = set()
    for answer, result in _accepted(feature.answer_many, "answers", decisions, findings):
        if result.get("superseded"):
            counts.overruled += 1
        elif answer["answer"] == "agreed":
            counts.agreed += 1
        else:
            counts.disagreements += 1
        if result["contested"]:
            contested_items.add((answer["decision"], answer["item"]))
    counts.contested += len(contested_items)
    for _, result in _accepted(feature.acted_many, "actions", decisions, findings):
        counts.actions += 1
        counts.acted_otherwise += result["differs"]
    for _ in _accepted(feature.mark_many, "marks", decisions, findings):
        counts.flagged += 1


def _accepted(
    send_many: Callable[[Any], Iterable[Any]],
    route: Literal["answers", "actions", "marks"],
    decisions: list[StagedDecision],
    findings: Findings,
) -> Iterator[tuple[JsonObject, JsonObject]]:
    """Send the decisions' entries for one route, and yield each that was accepted, with its result."""
    entries = [(decision, entry) for decision in decisions for entry in decision.feedback.get(route, ())]
    requests = [{"decision": decision.id, **entry} for decision, entry in entries]
    for (decision, _), request, result in zip(entries, requests, send_many(requests), strict=True):
        if "error" in result:
            _add_refusal(findings, decision.position, result["error"])
        else:
            yield request, result


def _add_refusal(findings: Findings, position: str, problem: Problem) -> None:
    findings.counts.refused += 1
    message = problem["detail"]
    if problem["code"] == "conflict":
        message += " If this log is another run of the model, keep its ids apart with --id-prefix."
    findings.errors.add(message, f"{findings.path}, {position}")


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
    unknown = findings.unknown_verdicts
    for number, noun, description in (
        (unknown.total, "output", f"with no known verdict, such as {quote_all(unknown.counts)}"),
        (counts.filtered, "row", "left out by --where"),
        (counts.no_input, "row", "with no input, which cannot become a case"),
        (counts.disagreements, "disagreement", "with the model"),
        (counts.agreed, "agreement", "with the model"),
        (counts.actions, "action", f"in all, {counts.acted_otherwise:,} unlike the model's verdict"),
        (counts.flagged, "item", "that someone doubted, which the review asks about first"),
        (counts.ambiguous, "ambiguous label", "asserting nothing"),
        (counts.empty_labels, "empty label", "asserting nothing"),
        (counts.filtered_labels, "label", "left out by --where"),
        (counts.unusable_labels, "label", "not used, since the decision failed or is invalid"),
        (counts.overruled, "label", "not used, since an answer from the review stands"),
        (counts.contested, "item", "on which the answers differ, so there is no case yet"),
    ):
        if number:
            yield f"{count(number, noun)} {description}"


def _next_command(name: str, counts: Counts) -> str:
    if counts.contested and not counts.flagged:
        return f"demur review {name} --contested"
    if counts.disagreements and not counts.flagged:
        return f"demur export {name} cases.jsonl"
    return f"demur review {name}"
