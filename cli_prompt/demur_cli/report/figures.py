"""Adds the daily counts up into the report's figures: overall, by domain and by rule version."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import TypeVar

from demur.domain.kinds import OutputSpec
from demur.domain.payloads import AnswerCount, Counts, DailyCount, DecisionCount, FeatureInfo
from demur_cli.formatting import NO_DOMAIN
from demur_cli.report.agreement import agreement
from demur_cli.report.miss_rate import miss_rate
from demur_cli.report.results import (
    Activity,
    AnswerTotals,
    DayActivity,
    DecisionTotals,
    FeatureReport,
    GroupFigures,
    ItemTotals,
    Trend,
)
from demur_cli.report.trend import find_trend
from demur_cli.report.warnings import find_warnings

Key = TypeVar("Key")

_RECENT_DAYS = 7  # With one rule version, so many days are compared with all the earlier ones.


def summarise(feature: FeatureInfo, counts: Counts) -> FeatureReport:
    """Build the report of a feature from its daily counts."""
    counts = _without_empty_rows(counts)
    spec = OutputSpec.from_json(feature)
    overall = _group_figures(counts, spec, spec.verdicts)

    domains = {}
    by_domain = _split(counts, lambda row: row["domain"] or NO_DOMAIN)
    if by_domain.keys() != {NO_DOMAIN}:
        for name in sorted(by_domain, key=str.casefold):
            domains[name] = _group_figures(by_domain[name], spec, spec.verdicts)

    versions = {}
    by_version = _split(counts, lambda row: row["version"])
    for version in sorted(by_version):
        # An older version may have had other verdicts, so only those that were used are listed.
        versions[str(version)] = _group_figures(by_version[version], spec, declared_verdicts=())

    return {
        "feature": feature["name"],
        "version": feature["version"],
        "kind": spec.kind,
        "hides": bool(feature["hidden"] or overall["items"]["hidden"]),
        "trend": _trend(counts, spec, versions),
        **overall,
        "domains": domains,
        "versions": versions,
        "warnings": find_warnings(overall, domains),
    }


def _trend(counts: Counts, spec: OutputSpec, versions: dict[str, GroupFigures]) -> Trend | None:
    """Compare the last two rule versions that were used, or else the last week of decisions with the rest."""
    if len(versions) > 1:
        last_two = list(versions)[-2:]
        return find_trend({f"rule version {number}": versions[number] for number in last_two})
    if not counts["decisions"]:
        return None
    last_day = max(row["day"] for row in counts["decisions"])
    first_recent_day = str(date.fromisoformat(last_day) - timedelta(_RECENT_DAYS - 1))
    by_recency = _split(counts, lambda row: row["day"] >= first_recent_day)
    if not by_recency[False]["decisions"]:
        return None
    return find_trend(
        {
            "the time before": _group_figures(by_recency[False], spec, spec.verdicts),
            f"the week to {last_day}": _group_figures(by_recency[True], spec, spec.verdicts),
        }
    )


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


def _group_figures(counts: Counts, spec: OutputSpec, declared_verdicts: Sequence[str]) -> GroupFigures:
    items = _item_totals(counts)
    days: list[DayActivity] = []
    by_day = _split(counts, lambda row: row["day"])
    for day in sorted(by_day):
        days.append({"day": day, **_activity(by_day[day])})
    return {
        **_activity(counts),
        "items": items,
        **agreement(counts["items"], spec, declared_verdicts),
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
        prose=0,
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
        if row["hidden"] and row["outcome"] != "prose":
            totals["hidden_asked"] += row["count"]
    return totals
