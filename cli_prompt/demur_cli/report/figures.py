"""Adds the daily counts up into the report's figures: overall, by domain and by rule version."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from demur.domain.payloads import AnswerCount, Counts, DailyCount, DecisionCount, FeatureInfo, ItemCount
from demur_cli.formatting import NO_DOMAIN, share
from demur_cli.report.miss_rate import SETTLED, miss_rate
from demur_cli.report.results import (
    Activity,
    Agreement,
    AnswerTotals,
    DayActivity,
    DecisionTotals,
    ErrorDirection,
    FeatureReport,
    GroupFigures,
    ItemTotals,
    VerdictFigures,
)
from demur_cli.report.warnings import find_warnings

Key = TypeVar("Key")


def summarise(feature: FeatureInfo, counts: Counts) -> FeatureReport:
    """Build the report of a feature from its daily counts."""
    counts = _without_empty_rows(counts)
    overall = _group_figures(counts, feature["verdicts"])

    domains = {}
    by_domain = _split(counts, lambda row: row["domain"] or NO_DOMAIN)
    if by_domain.keys() != {NO_DOMAIN}:
        for name in sorted(by_domain, key=str.casefold):
            domains[name] = _group_figures(by_domain[name], feature["verdicts"])

    versions = {}
    by_version = _split(counts, lambda row: row["version"])
    for version in sorted(by_version):
        # An older version may have had other verdicts, so only those that were used are listed.
        versions[str(version)] = _group_figures(by_version[version], declared_verdicts=())

    return {
        "feature": feature["name"],
        "version": feature["version"],
        **overall,
        "domains": domains,
        "versions": versions,
        "warnings": find_warnings(overall, domains),
    }


def _without_empty_rows(counts: Counts) -> Counts:
    """Drop the rows that count nothing, which a retracted or changed answer can leave behind."""
    return {
        "decisions": [row for row in counts["decisions"] if row["count"]],
        "answers": [row for row in counts["answers"] if row["count"]],
        "items": [row for row in counts["items"] if row["count"]],
    }


def _split(counts: Counts, key: Callable[[DailyCount], Key]) -> dict[Key, Counts]:
    """Divide the counts into groups whose rows have the same key."""
    groups: dict[Key, Counts] = defaultdict(lambda: Counts(decisions=[], answers=[], items=[]))
    for decision_row in counts["decisions"]:
        groups[key(decision_row)]["decisions"].append(decision_row)
    for answer_row in counts["answers"]:
        groups[key(answer_row)]["answers"].append(answer_row)
    for item_row in counts["items"]:
        groups[key(item_row)]["items"].append(item_row)
    return groups


def _group_figures(counts: Counts, declared_verdicts: Sequence[str]) -> GroupFigures:
    items = _item_totals(counts)
    days: list[DayActivity] = []
    by_day = _split(counts, lambda row: row["day"])
    for day in sorted(by_day):
        days.append({"day": day, **_activity(by_day[day])})
    return {
        **_activity(counts),
        "items": items,
        **_agreement(counts["items"], declared_verdicts),
        "miss_rate": miss_rate(counts["items"], items["hidden"]),
        "days": days,
    }


def _activity(counts: Counts) -> Activity:
    return {
        "decisions": _decision_totals(counts["decisions"]),
        "answers": _answer_totals(counts["answers"], by="reviewer"),
        "viewers": _answer_totals(counts["answers"], by="viewer"),
    }


def _decision_totals(rows: list[DecisionCount]) -> DecisionTotals:
    statuses: Counter[str] = Counter()
    recovered = 0
    for row in rows:
        statuses[row["status"]] += row["count"]
        if row["status"] == "ok" and row["recovered"]:
            recovered += row["count"]
    return {
        "total": statuses.total(),
        "ok": statuses["ok"],
        "failed": statuses["failed"],
        "invalid": statuses["invalid"],
        "prose_only": statuses["prose_only"],
        "clean": statuses["ok"] - recovered,
        "recovered": recovered,
    }


def _answer_totals(rows: list[AnswerCount], by: str) -> AnswerTotals:
    totals: AnswerTotals = {"asked": 0, "deferred": 0, "agreed": 0, "disagreed": 0}
    for row in rows:
        if row["by"] == by:
            totals["asked"] += row["count"]
            totals[row["answer"]] += row["count"]
    return totals


def _item_totals(counts: Counts) -> ItemTotals:
    totals = ItemTotals(
        total=0,
        hidden=0,
        asked=0,
        hidden_asked=0,
        agreed=0,
        disagreed=0,
        reordered=0,
        contested=0,
        deferred=0,
    )
    for decision_row in counts["decisions"]:
        if decision_row["status"] == "ok":
            totals["total"] += decision_row["items"]
            totals["hidden"] += decision_row["hidden"]
    for row in counts["items"]:
        totals["asked"] += row["count"]
        totals[row["outcome"]] += row["count"]
        if row["hidden"]:
            totals["hidden_asked"] += row["count"]
    return totals


def _agreement(rows: list[ItemCount], declared_verdicts: Sequence[str]) -> Agreement:
    """Compare the model's verdicts with the reviewers'. A deferred or contested item counts nowhere."""
    confusion: Counter[tuple[str | None, str]] = Counter()
    by_model: Counter[str] = Counter()
    by_reviewers: Counter[str] = Counter()
    for row in rows:
        if row["outcome"] not in SETTLED or row["expected"] is None:
            continue
        confusion[row["verdict"], row["expected"]] += row["count"]
        by_reviewers[row["expected"]] += row["count"]
        if row["verdict"] is not None:
            by_model[row["verdict"]] += row["count"]
    settled = confusion.total()

    verdicts: dict[str, VerdictFigures] = {}
    used_verdicts = sorted(by_model.keys() | by_reviewers.keys())
    for name in [*declared_verdicts, *used_verdicts]:
        right = confusion[name, name]
        verdicts[name] = {
            "right": right,
            "given": by_model[name],
            "wanted": by_reviewers[name],
            "precision": share(right, by_model[name]),
            "recall": share(right, by_reviewers[name]),
            "base_rate": share(by_reviewers[name], settled),
        }

    directions: list[ErrorDirection] = []
    total_right = 0
    for (verdict, expected), number in confusion.most_common():
        if verdict == expected:
            total_right += number
        else:
            directions.append({"verdict": verdict, "expected": expected, "count": number})

    majority_verdict = None
    if settled:
        majority_verdict = max(verdicts, key=lambda name: by_reviewers[name])
    return {
        "settled": settled,
        "right": total_right,
        "accuracy": share(total_right, settled),
        "majority_verdict": majority_verdict,
        "majority_baseline": share(max(by_reviewers.values(), default=0), settled),
        "verdicts": verdicts,
        "directions": directions,
    }
