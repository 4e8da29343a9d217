"""Says what an import did, as text and as JSON."""

from collections.abc import Iterator
from typing import TypedDict

from demur.domain import clock
from demur.domain.outputs import STATUSES, Status
from demur_cli.formatting import count
from demur_cli.importing.findings import Findings
from demur_cli.importing.mapping import ColumnMapping
from demur_cli.importing.sending import Totals
from demur_cli.importing.staging import ANNOTATOR_ADVICE
from demur_cli.output import one_line


class Summary(TypedDict):
    """What `demur import --json` prints. `Findings` and `Totals` say what the numbers count."""

    feature: str
    rows: int
    filtered: int
    filtered_labels: int
    no_input: int
    decisions: int
    new: int
    repeats: int
    statuses: dict[Status, int]
    disagreements: int
    agreed: int
    contested: int
    overruled: int
    ambiguous: int
    empty_labels: int
    unusable_labels: int
    actions: int
    acted_otherwise: int
    flagged: int
    unmatched: int
    unmatched_joined: int
    times_without_zone: int
    refused: int
    keep_days: int | None
    expires: str | None  # the day on which the new decisions expire, if there are any and they do


def summarise(feature: str, keep_days: int | None, findings: Findings, totals: Totals) -> Summary:
    """Gather the figures of a finished import."""
    new = totals.statuses.total() - totals.repeats
    expires = None
    if new and keep_days is not None:
        expires = clock.day_to_text(clock.now() // clock.DAY + keep_days)
    return {
        "feature": feature,
        "rows": findings.rows,
        "filtered": findings.filtered,
        "filtered_labels": findings.filtered_labels,
        "no_input": findings.no_input,
        "decisions": totals.statuses.total(),
        "new": new,
        "repeats": totals.repeats,
        "statuses": {status: totals.statuses[status] for status in STATUSES},
        "disagreements": totals.disagreements,
        "agreed": totals.agreed,
        "contested": totals.contested,
        "overruled": totals.overruled,
        "ambiguous": findings.ambiguous.total,
        "empty_labels": findings.empty_labels,
        "unusable_labels": totals.unusable_labels,
        "actions": totals.actions,
        "acted_otherwise": totals.acted_otherwise,
        "flagged": totals.flagged,
        "unmatched": findings.unmatched_rows.total,
        "unmatched_joined": findings.unmatched_partners,
        "times_without_zone": findings.times_without_zone,
        "refused": totals.refusal_codes.total(),
        "keep_days": keep_days,
        "expires": expires,
    }


def summary_lines(
    summary: Summary, mapping: ColumnMapping | None, findings: Findings, totals: Totals
) -> Iterator[str]:
    """Yield the summary for people."""
    headline = f"Imported {count(summary['decisions'], 'decision')} into {summary['feature']}"
    if totals.repeats:
        headline += f" ({summary['new']:,} new, {totals.repeats:,} there already)"
    details = [f"  {line}" for line in _details(findings, totals)]
    yield f"{headline}, from {count(findings.rows, 'row')}{':' if details else '.'}"
    yield from details
    yield from findings.notes
    if mapping and totals.statuses:
        yield from _why_no_case(mapping, findings, totals)
    if summary["expires"]:
        yield f"The new decisions are deleted on {summary['expires']}, except those that become cases."


def next_command(feature: str, totals: Totals) -> str | None:
    """Return the command to suggest next, if any."""
    if totals.contested and not totals.flagged:
        return f"demur review {feature} --contested"
    if totals.disagreements and not totals.flagged:
        return f"demur export {feature} cases.jsonl"
    return f"demur review {feature}" if totals.statuses["ok"] else None


def refusal_message(findings: Findings, totals: Totals) -> str:
    """Describe what the store refused."""
    refused = count(totals.refusal_codes.total(), "entry", "entries")
    lines = [f"The store refused {refused}{', and kept the rest' if totals.statuses else ''}."]
    lines += [f"{findings.path}, {refusal}" for refusal in totals.first_refusals]
    if totals.refusal_codes["conflict"]:
        lines.append("If this log is another run of the model, keep its ids apart with --id-prefix.")
    return "\n".join(lines)


def _details(findings: Findings, totals: Totals) -> Iterator[str]:
    for status in STATUSES:
        if status in totals.first_problems:
            yield f"{totals.statuses[status]:,} {status}, as on {one_line(totals.first_problems[status])}"
        elif totals.statuses[status]:
            yield f"{totals.statuses[status]:,} {status}"
    for number, noun, description in (
        (findings.unknown_verdicts.total, "output", f"with no known verdict: {findings.unknown_verdicts}"),
        (findings.filtered, "row", "left out by --where"),
        (findings.no_input, "row", "with no input, which cannot become a case"),
        (totals.disagreements, "disagreement", "with the model"),
        (totals.agreed, "agreement", "with the model"),
        (totals.actions, "action", f"in all, {totals.acted_otherwise:,} unlike the model's verdict"),
        (totals.flagged, "item", "flagged, which the review asks about first"),
        (findings.ambiguous.total, "ambiguous label", f"asserting nothing: {findings.ambiguous}"),
        (findings.empty_labels, "empty label", "asserting nothing"),
        (findings.filtered_labels, "label", "left out by --where"),
        (totals.unusable_labels, "label", "not used, since the decision failed or is invalid"),
        (totals.overruled, "label", "not used, since an answer from the review stands"),
        (totals.contested, "item", "contested: the answers differ, so there is no case yet"),
    ):
        if number:
            yield f"{count(number, noun)} {description}"


def _why_no_case(mapping: ColumnMapping, findings: Findings, totals: Totals) -> Iterator[str]:
    if totals.contested and not mapping.names_people:
        yield ANNOTATOR_ADVICE
    if mapping.behaviour:
        yield "No case comes of behaviour. Where it differs from the model, the review asks first."
    elif mapping.judgement_columns and not totals.disagreements and not totals.flagged:
        yield "No case comes of this: no explicit label disagrees with the model."
        if findings.ambiguous.total or findings.empty_labels:
            yield "An ambiguous or empty label is no disagreement: the person may never have answered."
