"""Says what an import did, as text and as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypedDict

from demur.domain import clock
from demur.domain.errors import and_more
from demur.domain.jsontext import quote
from demur.domain.outputs import STATUSES, Status
from demur_cli.formatting import count
from demur_cli.importing.column_mapping import ColumnMapping
from demur_cli.importing.findings import LogFindings, ValueCounts, quote_all
from demur_cli.importing.sending import ImportTotals
from demur_cli.importing.staging import ANNOTATOR_ADVICE
from demur_cli.output import one_line


class ImportJson(TypedDict):
    """What `demur import --json` prints. `LogFindings` and `ImportTotals` say what the numbers count."""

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
    expires: str | None


@dataclass(frozen=True)
class ImportSummary:
    """A finished import."""

    feature: str
    keep_days: int | None
    mapping: ColumnMapping | None
    findings: LogFindings
    totals: ImportTotals

    def to_json(self) -> ImportJson:
        """Return the summary for programs."""
        findings, totals = self.findings, self.totals
        return {
            "feature": self.feature,
            "rows": findings.rows,
            "filtered": findings.filtered,
            "filtered_labels": findings.filtered_labels,
            "no_input": findings.no_input,
            "decisions": totals.statuses.total(),
            "new": self._new_decisions(),
            "repeats": totals.repeats,
            "statuses": {status: totals.statuses[status] for status in STATUSES},
            "disagreements": totals.disagreed,
            "agreed": totals.agreed,
            "contested": totals.contested,
            "overruled": totals.overruled,
            "ambiguous": findings.ambiguous.total,
            "empty_labels": findings.empty_labels,
            "unusable_labels": totals.unusable_labels,
            "actions": totals.actions,
            "acted_otherwise": totals.differing_actions,
            "flagged": totals.flags,
            "unmatched": findings.unmatched_rows.total,
            "unmatched_joined": findings.unmatched_partners,
            "times_without_zone": findings.times_without_zone,
            "refused": totals.refusal_codes.total(),
            "keep_days": self.keep_days,
            "expires": self._expiry_day(),
        }

    def lines(self) -> Iterator[str]:
        """Yield the summary for people."""
        yield from self._decision_lines()
        yield from self.findings.remarks
        yield from self._label_lines()
        if self.totals.statuses:
            yield from self._why_no_case()
            yield self._expiry_line()

    def next_command(self) -> str | None:
        """Return the command to suggest next, if any."""
        if self.totals.flags:
            return f"demur review {self.feature}"
        if self.totals.contested:
            return f"demur review {self.feature} --contested"
        if self.totals.disagreed:
            return f"demur export {self.feature} cases.jsonl"
        if self.totals.statuses["ok"]:
            return f"demur review {self.feature}"
        return None

    def refusal_message(self) -> str | None:
        """Describe what the store refused, or return None if it took everything."""
        totals = self.totals
        if not totals.refusal_codes:
            return None
        headline = f"The store refused {count(totals.refusal_codes.total(), 'entry', 'entries')}"
        if totals.statuses:
            headline += ", and kept the rest"
        lines = [f"{headline}."]
        for line, message in totals.first_refusals:
            lines.append(f"{self.findings.path}, line {line}: {message}")
        if totals.refusal_codes["conflict"]:
            lines.append("If this log is another run of the model, keep its ids apart with --id-prefix.")
        return "\n".join(lines)

    def _new_decisions(self) -> int:
        return self.totals.statuses.total() - self.totals.repeats

    def _expiry_day(self) -> str | None:
        """Return the day on which the new decisions expire, if there are any and they do."""
        if self.keep_days is None or not self._new_decisions():
            return None
        today = clock.now() // clock.DAY
        return clock.day_to_text(today + self.keep_days)

    def _decision_lines(self) -> Iterator[str]:
        totals = self.totals
        headline = f"Imported {count(totals.statuses.total(), 'decision')} into {self.feature}"
        if totals.repeats:
            headline += f" ({self._new_decisions():,} new, {totals.repeats:,} there already)"
        headline += f", from {count(self.findings.rows, 'row')}"
        details = list(self._decision_details())
        yield headline + (":" if details else ".")
        yield from details

    def _decision_details(self) -> Iterator[str]:
        findings, totals = self.findings, self.totals
        for status in STATUSES:
            if status in totals.first_problems:
                line, message = totals.first_problems[status]
                yield f"  {totals.statuses[status]:,} {status}, as on line {line}: {one_line(message)}"
            elif totals.statuses[status]:
                yield f"  {totals.statuses[status]:,} {status}"
        if findings.unknown_verdicts.total:
            yield f"    Not verdicts: {_list_values(findings.unknown_verdicts)}."
        if findings.filtered:
            yield f"  {count(findings.filtered, 'row')} left out by --where"
        if findings.no_input:
            yield f"  {count(findings.no_input, 'row')} with no input, which cannot become a case"

    def _label_lines(self) -> Iterator[str]:
        findings, totals = self.findings, self.totals
        yield from self._label_heading()
        for number, description in (
            (findings.ambiguous.total, f"ambiguous, asserting nothing: {_list_values(findings.ambiguous)}"),
            (findings.empty_labels, "empty, asserting nothing"),
            (findings.filtered_labels, "left out by --where"),
            (totals.flags, "flagged, and so reviewed first unless answered. A flag is never a case"),
            (totals.unusable_labels, "not used, since the decision failed or is invalid"),
            (totals.overruled, "not used, since an answer that was not imported stands"),
            (totals.contested, "contested by another answer about the same input, and so no case"),
        ):
            if number:
                yield f"  {number:,} {description}"

    def _label_heading(self) -> list[str]:
        """Return the first lines about labels, or none if the log has no labels."""
        mapping, totals = self.mapping, self.totals
        answers = [f"  {count(totals.disagreed, 'disagreement')}", f"  {totals.agreed:,} agreed"]
        if mapping is None:
            if totals.disagreed or totals.agreed or totals.overruled or totals.unusable_labels:
                return ["Answers:", *answers]
        elif mapping.judgement_columns:
            return [f"Judgements in {quote_all(mapping.judgement_columns)}:", *answers]
        elif mapping.behaviour:
            actions = count(totals.actions, "action")
            return [
                f"Behaviour in {quote(mapping.behaviour)}:",
                f"  {actions}, {totals.differing_actions:,} unlike the model's verdict",
            ]
        elif totals.flags or totals.unusable_labels or self.findings.filtered_labels:
            return [f"Feedback in {quote_all(list(dict(mapping.flagged)))}:"]
        return []

    def _why_no_case(self) -> Iterator[str]:
        if self.mapping is None:
            return
        if self.totals.contested and not self.mapping.names_people:
            yield ANNOTATOR_ADVICE
        if self.mapping.behaviour:
            yield "No case comes of behaviour. Where it differs from the model, the review asks first."
        elif self.mapping.judgement_columns and not self.totals.disagreed and not self.totals.flags:
            yield "No case comes of this: no explicit label disagrees with the model."
            if self.findings.ambiguous.total or self.findings.empty_labels:
                yield "An ambiguous or empty label is no disagreement: the person may never have answered."

    def _expiry_line(self) -> str:
        if self.keep_days is None:
            return "Nothing expires: this feature keeps every decision."
        subject = "Decisions without a case"
        if self.totals.disagreed:
            subject = "Disagreements are kept. The other decisions"
        sentence = f"{subject} expire {count(self.keep_days, 'day')} after they arrive"
        day = self._expiry_day()
        if day is None:  # nothing new was imported
            return f"{sentence}."
        if self.totals.repeats:
            return f"{sentence} (the new ones on {day})."
        return f"{sentence}, on {day}."


def _list_values(values: ValueCounts) -> str:
    """List values with their counts, commonest first."""
    text = ", ".join(f"{quote(value)} ({number:,})" for value, number in values.counts.most_common())
    unlisted = values.total - values.counts.total()
    if unlisted:
        text += f" {and_more(unlisted)}"
    return text
