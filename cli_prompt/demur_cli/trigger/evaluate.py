"""Tries "when an item says this, it should have that verdict" on the items that reviewers have settled."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from demur.domain.inputs import title_of
from demur.domain.jsontext import quote
from demur.domain.payloads import JudgedItem
from demur_cli.formatting import NO_DOMAIN, count, fraction, share
from demur_cli.trigger.conclusion import Conclusion, Evidence
from demur_cli.trigger.matching import Phrase, PhraseMatch
from demur_cli.trigger.results import (
    FalsePositive,
    TriggerCounts,
    TriggerFigures,
    TriggerResult,
    TriggerVerdict,
)

DEFAULT_MIN_PRECISION = 0.8
DEFAULT_MIN_RECALL = 0.3
_NEARLY_EVERYTHING = 0.8  # a phrase that this share of the items say tells them apart no better than none


@dataclass(frozen=True)
class Trigger:
    """A candidate rule, where it is tried, and what it needs to pass."""

    feature: str
    domain: str | None
    when: str
    then: str  # as it was typed
    conclusion: Conclusion
    min_precision: float
    min_recall: float


def try_trigger(trigger: Trigger, settled_items: Iterable[JudgedItem]) -> TriggerResult:
    """Count what a rule would fix and break, and decide whether it passes."""
    phrase = Phrase(trigger.when)
    overall = _zero_counts()
    by_domain: dict[str, TriggerCounts] = defaultdict(_zero_counts)
    false_positives = []
    for item in settled_items:
        evidence = trigger.conclusion.evidence(item)
        if evidence is None:
            continue
        match = phrase.said_by(item["fields"])
        only_in_structure = match is None and phrase.occurs_in(item["fields"])
        for counts in (overall, by_domain[item["domain"] or NO_DOMAIN]):
            _count_item(counts, evidence, is_match=match is not None)
            if only_in_structure:
                counts["structure"] += 1
        if match and not evidence.rule_is_right:
            false_positives.append(_false_positive(item, evidence.expected, match))

    domains = {}
    if by_domain.keys() != {NO_DOMAIN}:
        for name in sorted(by_domain, key=str.casefold):
            domains[name] = _figures(by_domain[name], trigger)
    return {
        "feature": trigger.feature,
        "domain": trigger.domain,
        "when": trigger.when,
        "then": trigger.then,
        **_figures(overall, trigger),
        "thresholds": {
            "precision": trigger.min_precision,
            "recall": trigger.min_recall,
            "nearly_everything": _NEARLY_EVERYTHING,
        },
        "domains": domains,
        "false_positives": false_positives,
    }


def _zero_counts() -> TriggerCounts:
    return TriggerCounts(
        items=0, wanted=0, matched=0, right=0, disagreements=0, fixes=0, breaks=0, structure=0
    )


def _count_item(counts: TriggerCounts, evidence: Evidence, *, is_match: bool) -> None:
    rule_is_right, model_was_right, _ = evidence
    counts["items"] += 1
    if rule_is_right:
        counts["wanted"] += 1
        if not model_was_right:
            counts["disagreements"] += 1
    if not is_match:
        return
    counts["matched"] += 1
    if rule_is_right:
        counts["right"] += 1
        if not model_was_right:
            counts["fixes"] += 1
    elif model_was_right:
        counts["breaks"] += 1


def _false_positive(item: JudgedItem, expected: str, match: PhraseMatch) -> FalsePositive:
    return {
        "decision": item["decision"],
        "item": item["item"],
        "domain": item["domain"],
        "verdict": item["verdict"],
        "expected": expected,
        "title": title_of(item["fields"]),
        "field": match.field,
        "words": match.words,
        "excerpt": match.excerpt,
    }


def _figures(counts: TriggerCounts, trigger: Trigger) -> TriggerFigures:
    verdict, reasons = _judge(counts, trigger)
    return {
        "verdict": verdict,
        "reasons": reasons,
        "precision": share(counts["right"], counts["matched"]),
        "recall": share(counts["fixes"], counts["disagreements"]),
        "base_rate": share(counts["wanted"], counts["items"]),
        **counts,
    }


def _judge(counts: TriggerCounts, trigger: Trigger) -> tuple[TriggerVerdict, list[str]]:
    """Return the rule's verdict, and the reasons why it does not pass."""
    degenerate = _why_degenerate(counts)
    if degenerate:
        return "degenerate", [degenerate]
    shortfalls = _shortfalls(counts, trigger)
    if shortfalls:
        return "fail", shortfalls
    return "pass", []


def _why_degenerate(counts: TriggerCounts) -> str | None:
    """Say why the rule's figures would mean nothing, if they would."""
    matched, items = counts["matched"], counts["items"]
    if matched and matched / items >= _NEARLY_EVERYTHING:
        return (
            f"It matches nearly everything, {matched:,} of {count(items, 'item')}, so its "
            "precision is only the base rate. Choose words that set the mistaken items apart."
        )
    if counts["structure"] and not matched:
        items_have = count(counts["structure"], "item has", "items have")
        return (
            f"It matches only structure: {items_have} it in a field "
            "name, an id, a number, a timestamp or punctuation, and none says it. Use words from the text."
        )
    return None


def _shortfalls(counts: TriggerCounts, trigger: Trigger) -> list[str]:
    """List the conditions for passing that the rule does not meet."""
    right, matched = counts["right"], counts["matched"]
    fixes, disagreements = counts["fixes"], counts["disagreements"]
    if not matched:
        return ["No answered item says this whole phrase. Try a shorter one, or answer more items."]
    reasons = []
    precision = right / matched
    base_rate = counts["wanted"] / counts["items"]
    if precision < trigger.min_precision:
        reasons.append(f"Precision, {fraction(right, matched)}, is under {trigger.min_precision:g}.")
    elif precision <= base_rate < 1:
        reasons.append(f"Precision is no better than calling every item {quote(trigger.then)}.")
    if not disagreements:
        reasons.append(f"No disagreement asks for {quote(trigger.then)}, so there is nothing for it to fix.")
    elif fixes / disagreements < trigger.min_recall:
        reasons.append(f"Recall, {fraction(fixes, disagreements)}, is under {trigger.min_recall:g}.")
    # Where most items should have this verdict, a common word is precise and still does harm.
    if fixes and counts["breaks"] >= fixes:
        reasons.append(f"It would break {count(counts['breaks'], 'right verdict')} to fix {fixes:,}.")
    return reasons
