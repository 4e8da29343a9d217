"""Saying what an import did."""

from collections.abc import Iterator
from dataclasses import dataclass

from demur.domain import clock
from demur.domain.jsontext import JsonObject, quote
from demur.domain.outputs import STATUSES
from demur_cli.importing.column_mapping import Layout
from demur_cli.importing.findings import Findings, Sample
from demur_cli.importing.sending import Sent
from demur_cli.output import count, one_line


@dataclass(frozen=True)
class Report:
    feature: str
    keep_days: int | None
    layout: Layout | None
    found: Findings
    sent: Sent

    @property
    def _new(self) -> int:
        return self.sent.statuses.total() - self.sent.repeats

    @property
    def _expires(self) -> str | None:
        if self.keep_days is None or not self._new:
            return None
        return clock.day_to_text(clock.now() // clock.DAY + self.keep_days)

    def to_json(self) -> JsonObject:
        found, sent = self.found, self.sent
        return {
            "feature": self.feature,
            "rows": found.rows,
            "filtered": found.filtered,
            "no_input": found.no_input,
            "decisions": sent.statuses.total(),
            "new": self._new,
            "repeats": sent.repeats,
            "statuses": {status: sent.statuses[status] for status in STATUSES},
            "disagreements": sent.labels["disagreed"],
            "agreed": sent.labels["agreed"],
            "contested": sent.labels["contested"],
            "overruled": sent.labels["overruled"],
            "ambiguous": found.ambiguous.total,
            "empty_labels": found.empty_labels,
            "unusable_labels": sent.labels["unusable"],
            "actions": sent.actions.total(),
            "acted_otherwise": sent.actions["differ"],
            "refused": sent.refused.total(),
            "keep_days": self.keep_days,
            "expires": self._expires,
        }

    def lines(self) -> Iterator[str]:
        yield from self._decisions()
        if self.layout and self.layout.label:
            yield f"{'Judgements' if self.layout.judgement else 'Behaviour'} in {quote(self.layout.label)}:"
            yield from self._labels()
        if self.sent.statuses:
            yield from self._ending()

    def _decisions(self) -> Iterator[str]:
        found, sent = self.found, self.sent
        repeats = f" ({self._new:,} new, {sent.repeats:,} there already)" if sent.repeats else ""
        decisions = count(sent.statuses.total(), "decision")
        end = ":" if sent.statuses or found.filtered or found.no_input else "."
        yield f"Imported {decisions} into {self.feature}{repeats}, from {count(found.rows, 'row')}{end}"
        for status in filter(sent.statuses.get, STATUSES):
            line, problem = sent.examples.get(status, (0, ""))
            yield f"  {sent.statuses[status]:,} {status}" + (
                f", as on line {line}: {one_line(problem)}" if line else ""
            )
        if found.unknown_verdicts.total:
            yield f"    Not verdicts: {_values(found.unknown_verdicts)}."
        if found.filtered:
            yield f"  {count(found.filtered, 'row')} left out by --where"
        if found.no_input:
            yield f"  {count(found.no_input, 'row')} with no input, which cannot become a case"

    def _labels(self) -> Iterator[str]:
        found, labels, actions = self.found, self.sent.labels, self.sent.actions
        if self.layout and self.layout.judgement:
            yield f"  {count(labels['disagreed'], 'disagreement')}"
            yield f"  {labels['agreed']:,} agreed"
        else:
            yield f"  {count(actions.total(), 'action')}, {actions['differ']:,} unlike the model's verdict"
        for number, what in (
            (found.ambiguous.total, f"ambiguous, asserting nothing: {_values(found.ambiguous)}"),
            (found.empty_labels, "empty, asserting nothing"),
            (labels["unusable"], "not used, since the decision failed or is invalid"),
            (labels["overruled"], "not used, since an answer that was not imported stands"),
            (labels["contested"], "contested by another answer about the same input, and so no case"),
        ):
            if number:
                yield f"  {number:,} {what}"

    def _ending(self) -> Iterator[str]:
        disagreements = self.sent.labels["disagreed"]
        if self.layout and self.layout.behaviour:
            yield "No case comes of behaviour. Where it differs from the model, the review asks first."
        elif self.layout and self.layout.judgement and not disagreements:
            yield "No case comes of this: no explicit label disagrees with the model."
            if self.found.ambiguous.total or self.found.empty_labels:
                yield "An ambiguous or empty label is no disagreement: the person may never have answered."
        rest = "Disagreements are kept. The other decisions" if disagreements else "Decisions without a case"
        if self.keep_days is None:
            yield "Nothing expires: this feature keeps every decision."
        else:
            date = f" (the new ones on {self._expires})" if self.sent.repeats else f", on {self._expires}"
            days = count(self.keep_days, "day")
            yield f"{rest} expire {days} after they arrive{date if self._expires else ''}."

    def next_step(self) -> str | None:
        if self.sent.labels["disagreed"]:
            return f"demur export {self.feature} cases.jsonl"
        return f"demur review {self.feature}" if self.sent.statuses["ok"] else None

    def refusal(self) -> str | None:
        sent = self.sent
        if not sent.refused:
            return None
        rest = ", and kept the rest" if sent.statuses else ""
        lines = [f"The store refused {count(sent.refused.total(), 'entry', 'entries')}{rest}."]
        lines += [f"{self.found.path}, line {line}: {detail}" for line, detail in sent.refusals]
        if sent.refused["conflict"]:
            lines.append("If this log is another run of the model, keep its ids apart with --id-prefix.")
        return "\n".join(lines)


def _values(sample: Sample) -> str:
    named = [f"{quote(value)} ({number:,})" for value, number in sample.counts.most_common()]
    others = sample.total - sample.counts.total()
    return ", ".join(named) + (f" and {others:,} more" if others else "")
