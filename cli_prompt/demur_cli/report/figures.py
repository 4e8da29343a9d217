"""Adds the daily counts up into the report's figures: for the live rule version, for each, and for all."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple, TypeVar

from demur.domain.checks import UNJUDGED
from demur.domain.fields import FieldSpec, value_text
from demur.domain.kinds import OutputSpec
from demur.domain.payloads import Counts, DailyCount, FeatureInfo, FeatureStatus, ItemCount, Outcome
from demur_cli import statistics
from demur_cli.formatting import NO_DOMAIN, join_names, share
from demur_cli.report import results
from demur_cli.report.results import FeatureReport, GroupFigures, LiveFigures, WarningCode
from demur_cli.report.trend import Period, find_trend

Key = TypeVar("Key")

_SETTLED: tuple[Outcome, ...] = ("agreed", "disagreed", "reordered")
_RECENT_DAYS = 7  # With one rule version, so many days are compared with all the earlier ones.


def summarise(feature: FeatureInfo, counts: Counts, status: FeatureStatus) -> FeatureReport:
    """Build the report of a feature from its daily counts."""
    spec = OutputSpec.from_json(feature)
    starts = counts["rule_versions"]
    by_version = _split(counts, lambda row: max(start for start in starts if start <= row["version"]))
    used = sorted(by_version)
    live_version = max(used, default=starts[-1])
    live: LiveFigures = {
        "version": live_version,
        **_group_figures(by_version[live_version], spec),
        "domains": _domain_figures(by_version[live_version], spec),
    }
    pooled = _group_figures(counts, spec)
    if len(used) > 1:
        periods = {f"rule version {version}": by_version[version] for version in used[-2:]}
    else:
        periods = _last_week_and_before(counts)
    return {
        "feature": feature["name"],
        "version": starts[-1],
        "kind": spec.kind,
        "hides": bool(feature["hidden"] or live["items"]["hidden"]),
        "has_prose": any(value.form == "text" for value in spec.values),
        "waiting": status,
        "trend": find_trend([_period(name, rows, spec) for name, rows in periods.items()]),
        "live": live,
        **pooled,
        "domains": _domain_figures(counts, spec),
        "versions": {str(version): _group_figures(by_version[version], spec) for version in used},
        "warnings": _warnings(live),
    }


def _last_week_and_before(counts: Counts) -> dict[str, Counts]:
    """Divide the counts at a week before the last decision. There are no periods if none is older."""
    days = sorted(row["day"] for row in counts["decisions"])
    if not days:
        return {}
    first_recent_day = str(date.fromisoformat(days[-1]) - timedelta(_RECENT_DAYS - 1))
    if days[0] >= first_recent_day:
        return {}
    by_recency = _split(counts, lambda row: row["day"] >= first_recent_day)
    return {"the time before": by_recency[False], f"the week to {days[-1]}": by_recency[True]}


def _period(name: str, counts: Counts, spec: OutputSpec) -> Period:
    return Period(name, _group_figures(counts, spec), _domain_figures(counts, spec))


def _split(counts: Counts, key: Callable[[DailyCount], Key]) -> dict[Key, Counts]:
    """Divide the counts into groups whose rows have the same key."""
    groups: dict[Key, Counts] = defaultdict(lambda: {**counts, "decisions": [], "answers": [], "items": []})
    for decision_row in counts["decisions"]:
        groups[key(decision_row)]["decisions"].append(decision_row)
    for answer_row in counts["answers"]:
        groups[key(answer_row)]["answers"].append(answer_row)
    for item_row in counts["items"]:
        groups[key(item_row)]["items"].append(item_row)
    return groups


def _domain_figures(counts: Counts, spec: OutputSpec) -> dict[str, GroupFigures]:
    by_domain = _split(counts, lambda row: row["domain"] or NO_DOMAIN)
    if by_domain.keys() == {NO_DOMAIN}:
        return {}
    return {name: _group_figures(by_domain[name], spec) for name in sorted(by_domain, key=str.casefold)}


def _group_figures(counts: Counts, spec: OutputSpec) -> GroupFigures:
    activity = _activity(counts)
    by_day = _split(counts, lambda row: row["day"])
    return {
        **activity,
        **_agreement(counts["items"], spec),
        "miss_rate": miss_rate(counts["items"], activity["items"]["hidden"]),
        "days": [{"day": day, **_activity(by_day[day])} for day in sorted(by_day)],
    }


def _total(rows: Iterable[DailyCount]) -> int:
    return sum(row["count"] for row in rows)


def _activity(counts: Counts) -> results.Activity:
    decisions, items = counts["decisions"], counts["items"]
    ok = [row for row in decisions if row["status"] == "ok"]
    outcomes: Counter[Outcome] = Counter()
    for row in items:
        outcomes[row["outcome"]] += row["count"]
    return {
        "decisions": {
            "total": _total(decisions),
            "ok": _total(ok),
            "failed": _total(row for row in decisions if row["status"] == "failed"),
            "invalid": _total(row for row in decisions if row["status"] == "invalid"),
            "prose_only": _total(row for row in decisions if row["status"] == "prose_only"),
            "clean": _total(row for row in ok if not row["recovered"]),
            "recovered": _total(row for row in ok if row["recovered"]),
        },
        "items": {
            "total": sum(row["items"] for row in ok),
            "hidden": sum(row["hidden"] for row in ok),
            "asked": outcomes.total(),
            "hidden_asked": _total(row for row in items if row["hidden"] and row["outcome"] != "prose"),
            "agreed": outcomes["agreed"],
            "disagreed": outcomes["disagreed"],
            "reordered": outcomes["reordered"],
            "prose": outcomes["prose"],
            "contested": outcomes["contested"],
            "deferred": outcomes["deferred"],
        },
        "answers": _answer_totals(counts, by="reviewer"),
        "viewers": _answer_totals(counts, by="viewer"),
    }


def _answer_totals(counts: Counts, by: str) -> results.AnswerTotals:
    totals: results.AnswerTotals = {"asked": 0, "deferred": 0, "agreed": 0, "disagreed": 0}
    for row in counts["answers"]:
        if row["by"] == by:
            totals["asked"] += row["count"]
            totals[row["answer"]] += row["count"]
    return totals


# Agreement. A row of the counts names each sort of mistake in words, such as `5 → at most 2`,
# `score: 4 → 2`, `tags: add urgent` or `must say`. A deferred or contested item counts nowhere.


class _Judged(NamedTuple):
    """What the model chose, what reviewers wanted in words, and the choices that would have done."""

    said: str | None
    wanted: str
    allowed: tuple[str, ...]


def _agreement(rows: list[ItemCount], spec: OutputSpec) -> results.Agreement:
    """Work out how far the model matches reviewers."""
    settled = [row for row in rows if _is_settled(row)]
    right = _total(row for row in settled if row["outcome"] != "disagreed")
    judged = _judged_verdicts(settled, spec.verdicts)
    verdicts = _verdict_figures(judged, spec.verdicts)
    majority = max(verdicts, key=lambda name: verdicts[name]["wanted"]) if judged else None

    mistakes: Counter[str] = Counter()
    for row in rows:
        others = [each for each in row.get("directions", []) if not each.startswith(_verdict_prefix(row))]
        mistakes.update(dict.fromkeys(others, row["count"]))
    return {
        "settled": _total(settled),
        "right": right,
        "accuracy": share(right, _total(settled)),
        "verdicts_settled": judged.total(),
        "majority_verdict": majority,
        "majority_baseline": verdicts[majority]["base_rate"] if majority else None,
        "verdicts": verdicts,
        "directions": [
            {"verdict": each.said, "expected": each.wanted, "count": number}
            for each, number in judged.most_common()
            if each.said not in each.allowed
        ],
        "scale": _scale_errors(judged, spec.verdicts) if spec.ordered else None,
        "mistakes": [
            {"direction": direction, "count": number} for direction, number in mistakes.most_common()
        ],
        "fields": {
            field.name: _total(row for row in rows if _directions(row, f"{field.name}: "))
            for field in spec.fields
        },
        "field_scales": {
            field.name: _field_scale_errors(rows, field) for field in spec.fields if field.ordered
        },
    }


def _is_settled(row: ItemCount) -> bool:
    """Return whether reviewers agreed or disagreed. Agreeing that an item is unjudged says nothing."""
    is_agreed_unjudged = row["outcome"] == "agreed" and row["hidden"] and row["expected"] is None
    return row["outcome"] in _SETTLED and not is_agreed_unjudged


def _verdict_prefix(row: ItemCount) -> str:
    return f"{row['verdict'] or UNJUDGED} → "


def _directions(row: ItemCount, prefix: str) -> list[str]:
    """Return what follows `prefix` in those of a row's directions that start with it."""
    return [each.removeprefix(prefix) for each in row.get("directions", []) if each.startswith(prefix)]


def _judged_verdicts(rows: list[ItemCount], scale: Sequence[str]) -> Counter[_Judged]:
    """Count the items by their verdict and the right one. One whose verdict nobody judged is left out."""
    judged: Counter[_Judged] = Counter()
    for row in rows:
        bounds = _directions(row, _verdict_prefix(row))
        if row["expected"] is not None:
            judged[_Judged(row["verdict"], row["expected"], (row["expected"],))] += row["count"]
        elif bounds:
            judged[_Judged(row["verdict"], ", ".join(bounds), _allowed(bounds, scale))] += row["count"]
    return judged


def _allowed(wanted: list[str], scale: Sequence[str]) -> tuple[str, ...]:
    """Return the choices on a scale that meet all of what was wanted, such as `2` or `at most 2`."""
    meanings = {}
    for place, choice in enumerate(scale):
        meanings[choice] = [choice]
        meanings[f"at most {choice}"] = list(scale[: place + 1])
        meanings[f"at least {choice}"] = list(scale[place:])
    return tuple(choice for choice in scale if all(choice in meanings.get(text, ()) for text in wanted))


def _verdict_figures(judged: Counter[_Judged], declared: Sequence[str]) -> dict[str, results.VerdictFigures]:
    given: Counter[str] = Counter()
    wanted: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for each, number in judged.items():
        wanted.update(dict.fromkeys(each.allowed, number))
        if each.said is not None:
            given[each.said] += number
            if each.said in each.allowed:
                right[each.said] += number

    verdicts: dict[str, results.VerdictFigures] = {}
    for name in [*declared, *sorted(given.keys() | wanted.keys())]:
        verdicts[name] = {
            "right": right[name],
            "given": given[name],
            "wanted": wanted[name],
            "precision": share(right[name], given[name]),
            "recall": share(right[name], wanted[name]),
            "base_rate": share(wanted[name], judged.total()),
        }
    return verdicts


def _scale_errors(judged: Counter[_Judged], scale: Sequence[str]) -> results.ScaleErrors:
    """Count the scores that were too high and too low, among those that are still on the scale."""
    errors: results.ScaleErrors = {"too_high": 0, "too_low": 0}
    for each, number in judged.items():
        places = [scale.index(choice) for choice in each.allowed if choice in scale]
        if each.said not in scale or not places:
            continue
        if scale.index(each.said) > max(places):
            errors["too_high"] += number
        elif scale.index(each.said) < min(places):
            errors["too_low"] += number
    return errors


def _field_scale_errors(rows: list[ItemCount], field: FieldSpec) -> results.ScaleErrors:
    scale = [value_text(choice) for choice in field.choices or ()]
    judged: Counter[_Judged] = Counter()
    for row in rows:
        for said in scale:
            wanted = _directions(row, f"{field.name}: {said} → ")
            if wanted:
                judged[_Judged(said, ", ".join(wanted), _allowed(wanted, scale))] += row["count"]
    return _scale_errors(judged, scale)


def miss_rate(rows: list[ItemCount], hidden: int) -> results.MissRate:
    """Work out the share of the hidden items that should have been shown, on the best `basis` there is.

    - "all": every one is settled, as after importing a labelled log. The rate is exact for these items.
    - "spot_checks": they are a uniform draw, so they give an estimate. The other answers do not, because the
      queue seeks out doubtful items.
    - "bounds": any answers limit the rate. With 3 misses among 90 settled items of 100, it is from 3% to 13%.
      This is the basis when there is no spot check, or when it is narrower than the estimate's interval.
    """
    spot_checks = [row for row in rows if row["hidden"] and row["spot_check"]]
    settled_rows = [row for row in rows if row["hidden"] and _says_whether_missed(row)]
    settled = _total(settled_rows)
    found = _total(row for row in settled_rows if row["missed"])
    unsettled = hidden - settled
    bounds = [found / hidden, (found + unsettled) / hidden] if hidden else None

    sample = [row for row in settled_rows if row["spot_check"] or not unsettled]
    answered = _total(sample)
    missed = _total(row for row in sample if row["missed"])
    basis: results.MissRateBasis | None = None
    interval = None
    if not unsettled:
        basis, interval = "all", bounds
    elif answered:
        low, high = statistics.share_interval(missed, answered)
        basis = "bounds" if unsettled < (high - low) * hidden else "spot_checks"
        interval = [low, high]
    else:
        basis = "bounds"
    return {
        "basis": basis if settled else None,
        "estimate": share(missed, answered),
        "interval": interval,
        "missed": missed,
        "answered": answered,
        "deferred": _total(row for row in spot_checks if row["outcome"] == "deferred"),
        "contested": _total(row for row in spot_checks if row["outcome"] == "contested"),
        "settled": settled,
        "found": found,
        "bounds": bounds,
    }


def _says_whether_missed(row: ItemCount) -> bool:
    """Return whether reviewers settled an item's verdict. Correcting only its calls does not."""
    if row["outcome"] != "disagreed":
        return row["outcome"] in _SETTLED
    return row["missed"] or row["expected"] is not None or bool(_directions(row, _verdict_prefix(row)))


# Reasons to distrust the figures. Each message reads well alone, and after the names of some domains.

_WARNINGS: dict[WarningCode, str] = {
    "never_asked": "no reviewer has been asked about any item, so having no disagreements says nothing.",
    "hidden_never_asked": "no reviewer has been asked about a hidden item, so misses are unknown.",
    "shown_never_asked": "no reviewer has been asked about a shown item, so errors there are unknown.",
    "mostly_deferred": "most answers are deferred, so the figures rest on the few others.",
    "prose_only": "some outputs are only prose, which nobody can review. Return the verdicts beside it.",
}


def _warnings(live: LiveFigures) -> list[results.ReportWarning]:
    """List the warnings that hold overall, and then those that hold only in some domains."""
    overall = _warning_codes(live)
    warnings: list[results.ReportWarning] = []
    for code in overall:
        warnings.append(
            {"code": code, "domains": [], "message": _WARNINGS[code][0].upper() + _WARNINGS[code][1:]}
        )
    for code, message in _WARNINGS.items():
        names = [name for name, domain in live["domains"].items() if code in _warning_codes(domain)]
        if names and code not in overall and "never_asked" not in overall:
            warnings.append({"code": code, "domains": names, "message": f"In {join_names(names)}, {message}"})
    return warnings


def _warning_codes(group: GroupFigures) -> list[WarningCode]:
    items, answers = group["items"], group["answers"]
    codes: list[WarningCode] = []
    if items["total"] and not items["asked"]:
        codes.append("never_asked")
    elif items["hidden"] and not items["hidden_asked"]:
        codes.append("hidden_never_asked")
    elif items["total"] > items["hidden"] and items["asked"] == items["hidden_asked"]:
        codes.append("shown_never_asked")
    if answers["deferred"] > answers["asked"] / 2:
        codes.append("mostly_deferred")
    if group["decisions"]["prose_only"]:
        codes.append("prose_only")
    return codes
