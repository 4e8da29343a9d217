"""Says whether a feature is getting better, as far as the counts can show.

The share of disagreements among answers cannot show it. The queue asks where errors are likely, and learns,
so that share moves with the queue as much as with the model. Three measures do not depend on what was asked:

- the unusable calls, since every call is counted;
- the miss rate, from its spot checks or its bounds;
- the wrong items, when so many are settled that the others could not change the result.

A measure has changed only if its 95% ranges in the two periods do not overlap.
"""

from collections.abc import Sequence
from typing import NamedTuple

from demur_cli import statistics
from demur_cli.formatting import share
from demur_cli.report import results
from demur_cli.report.results import AnswersNeeded, GroupFigures, Measure, MeasuredShare, MeasureName

_NOTABLE_P = 0.1  # A domain's rise with a p-value below this is named, even if it could be chance.
_POWER = 0.8  # the chance that the answers which are asked for will be enough
_ANSWERS_PER_SPOT_CHECK = 20
_ASSUMED_SHARE = 0.1  # stands for a share of which nothing bad has been seen yet


class Period(NamedTuple):
    """A rule version or a stretch of days, with its figures overall and by domain."""

    name: str
    overall: GroupFigures
    domains: dict[str, GroupFigures]


def find_trend(periods: Sequence[Period]) -> results.Trend | None:
    """Compare two periods, the earlier one first. Without any, there is no trend."""
    if not periods:
        return None
    before, after = periods
    measures = _measures(before.overall, after.overall)
    verdict = _verdict({measure["change"] for measure in measures})
    return {
        "verdict": verdict,
        "before": _answered(before),
        "after": _answered(after),
        "measures": measures,
        "worse_domains": _worse_domains(before, after),
        "needed": _answers_needed(before.overall, after.overall) if verdict == "unclear" else None,
    }


def _answered(period: Period) -> results.TrendPeriod:
    settled = period.overall["settled"]
    return {"name": period.name, "settled": settled, "disagreed": settled - period.overall["right"]}


def _measures(before: GroupFigures, after: GroupFigures) -> list[Measure]:
    """Compare each measure that both groups have."""
    later_shares = _shares(after)
    measures: list[Measure] = []
    for name, earlier in _shares(before).items():
        later = later_shares.get(name)
        if later is None:
            continue
        change: results.MeasureChange = "unclear"
        if max(later["range"]) < min(earlier["range"]):
            change = "better"
        elif min(later["range"]) > max(earlier["range"]):
            change = "worse"
        measures.append({"measure": name, "before": earlier, "after": later, "change": change})
    return measures


def _shares(group: GroupFigures) -> dict[MeasureName, MeasuredShare]:
    settled, items, rate, decisions = group["settled"], group["items"], group["miss_rate"], group["decisions"]
    shares: dict[MeasureName, MeasuredShare] = {}
    if settled:
        total = max(items["total"], settled)
        shares["wrong_items"] = _measured(settled - group["right"], total, unknown=total - settled)
    if rate["basis"] == "bounds":
        shares["miss_rate"] = _measured(rate["found"], items["hidden"], items["hidden"] - rate["settled"])
    elif rate["basis"]:
        shares["miss_rate"] = _measured(rate["missed"], rate["answered"])
    if decisions["total"]:
        shares["unusable_calls"] = _measured(decisions["total"] - decisions["ok"], decisions["total"])
    return shares


def _measured(found: int, out_of: int, unknown: int = 0) -> MeasuredShare:
    """Give a share its range, which allows for chance, and for none or all of the unknown being bad."""
    low = statistics.share_interval(found, out_of).low
    high = statistics.share_interval(found + unknown, out_of).high
    return {"found": found, "unknown": unknown, "out_of": out_of, "range": [low, high]}


def _verdict(changes: set[results.MeasureChange]) -> results.TrendVerdict:
    if {"better", "worse"} <= changes:
        return "mixed"
    if "better" in changes:
        return "better"
    if "worse" in changes:
        return "worse"
    return "unclear"


def _worse_domains(before: Period, after: Period) -> list[results.WorseDomain]:
    """Find the domains in which a measure rose, whatever the unknown items are. The clearest come first."""
    worse: list[results.WorseDomain] = []
    for name in after.domains:
        if name not in before.domains:
            continue
        measures = _measures(before.domains[name], after.domains[name])
        risen = [each for each in measures if each["change"] == "worse" or _p_of_rise(each) < _NOTABLE_P]
        if risen:
            worse.append({"domain": name, **min(risen, key=_p_of_rise)})
    return sorted(worse, key=_p_of_rise)


def _p_of_rise(measure: Measure) -> float:
    before, after = measure["before"], measure["after"]
    most_before = before["found"] + before["unknown"]
    return statistics.rise_test(most_before, before["out_of"], after["found"], after["out_of"])


def _answers_needed(before: GroupFigures, after: GroupFigures) -> AnswersNeeded:
    """Find the cheaper way to an answer: settling every item, or more spot checks of the hidden ones."""
    groups = (before, after)
    shares = _shares_to_tell([share(group["settled"] - group["right"], group["settled"]) for group in groups])
    size = statistics.trials_to_separate(shares[0], shares[1], _POWER)
    needed: AnswersNeeded = {
        "measure": "wrong_items",
        "shares": shares,
        "answers": sum(max(size, group["items"]["total"]) - group["settled"] for group in groups),
        "needs_more_items": any(size > group["items"]["total"] for group in groups),
    }
    shares = _shares_to_tell([group["miss_rate"]["estimate"] for group in groups])
    size = statistics.trials_to_separate(shares[0], shares[1], _POWER)
    spot_checks = sum(max(size - group["miss_rate"]["answered"], 0) for group in groups)
    answers = spot_checks * _ANSWERS_PER_SPOT_CHECK
    if all(size <= group["items"]["hidden"] for group in groups) and 0 < answers < needed["answers"]:
        return {"measure": "miss_rate", "shares": shares, "answers": answers, "needs_more_items": False}
    return needed


def _shares_to_tell(seen: list[float | None]) -> list[float]:
    """Choose the two shares to tell apart: those seen so far, or a halving if they are unknown or close."""
    before, after = seen
    if before is not None and after is not None and abs(before - after) > max(before, after) / 4:
        return [before, after]
    start = before or after or _ASSUMED_SHARE
    return [start, start / 2]
