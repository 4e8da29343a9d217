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
from demur_cli.report import results
from demur_cli.report.results import AnswersNeeded, GroupFigures, Measure, MeasuredShare, MeasureName

_NOTABLE_P = 0.1  # A domain's rise with a p-value below this is named, even if it could be chance.
_POWER = 0.8  # the chance that the answers which are asked for will be enough
_ANSWERS_PER_SPOT_CHECK = 20
_ASSUMED_SHARE = 0.1  # stands for a share of which too little has been seen


class Period(NamedTuple):
    """A rule version or a stretch of days, with its figures overall and by domain."""

    name: str
    overall: GroupFigures
    domains: dict[str, GroupFigures]


class _Share(NamedTuple):
    """The bad outcomes that were found among so many, of which nobody has settled the `unknown` ones."""

    found: int
    out_of: int
    unknown: int = 0


def find_trend(periods: Sequence[Period]) -> results.Trend | None:
    """Compare two periods, the earlier one first. Without any, there is no trend."""
    if not periods:
        return None
    before, after = periods
    measures = [_measure(*each) for each in _shares_in_both(before.overall, after.overall)]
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


def _shares_in_both(before: GroupFigures, after: GroupFigures) -> list[tuple[MeasureName, _Share, _Share]]:
    later = _shares(after)
    return [(name, earlier, later[name]) for name, earlier in _shares(before).items() if name in later]


def _shares(group: GroupFigures) -> dict[MeasureName, _Share]:
    settled, items, rate, decisions = group["settled"], group["items"], group["miss_rate"], group["decisions"]
    shares: dict[MeasureName, _Share] = {}
    if settled:
        total = max(items["total"], settled)
        shares["wrong_items"] = _Share(settled - group["right"], total, unknown=total - settled)
    if rate["basis"] == "bounds":
        shares["miss_rate"] = _Share(rate["found"], items["hidden"], items["hidden"] - rate["settled"])
    elif rate["basis"]:
        shares["miss_rate"] = _Share(rate["missed"], rate["answered"])
    if decisions["total"]:
        shares["unusable_calls"] = _Share(decisions["total"] - decisions["ok"], decisions["total"])
    return shares


def _measure(name: MeasureName, earlier: _Share, later: _Share) -> Measure:
    before, after = _with_range(earlier), _with_range(later)
    change: results.MeasureChange = "unclear"
    if max(after["range"]) < min(before["range"]):
        change = "better"
    elif min(after["range"]) > max(before["range"]):
        change = "worse"
    return {"measure": name, "before": before, "after": after, "change": change}


def _with_range(share: _Share) -> MeasuredShare:
    """Give a share its range, which allows for chance, and for none or all of the unknown being bad."""
    found, out_of, unknown = share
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
    rises = []
    for domain in before.domains.keys() & after.domains.keys():
        for name, earlier, later in _shares_in_both(before.domains[domain], after.domains[domain]):
            p = statistics.rise_test(
                earlier.found + earlier.unknown, earlier.out_of, later.found, later.out_of
            )
            if p < _NOTABLE_P:
                rises.append((p, domain, name, earlier, later))
    worse: dict[str, results.WorseDomain] = {}
    for _, domain, name, earlier, later in sorted(rises):
        if domain not in worse:
            worse[domain] = {"domain": domain, **_measure(name, earlier, later)}
    return list(worse.values())


def _answers_needed(before: GroupFigures, after: GroupFigures) -> AnswersNeeded:
    """Find the cheaper way to an answer: settling every item, or more spot checks of the hidden ones."""
    groups = (before, after)
    shares, size = _next_to_tell([(group["settled"] - group["right"], group["settled"]) for group in groups])
    needed: AnswersNeeded = {
        "measure": "wrong_items",
        "shares": shares,
        "answers": sum(max(size, group["items"]["total"]) - group["settled"] for group in groups),
        "needs_more_items": any(size > group["items"]["total"] for group in groups),
    }
    rates = [group["miss_rate"] for group in groups]
    shares, size = _next_to_tell([(rate["missed"], rate["answered"]) for rate in rates])
    spot_checks = sum(max(size - rate["answered"], 0) for rate in rates)
    answers = spot_checks * _ANSWERS_PER_SPOT_CHECK
    if all(size <= group["items"]["hidden"] for group in groups) and 0 < answers < needed["answers"]:
        return {"measure": "miss_rate", "shares": shares, "answers": answers, "needs_more_items": False}
    return needed


def _next_to_tell(seen: list[tuple[int, int]]) -> tuple[list[float], int]:
    """Choose two shares to tell apart, from each period's (found, out of), and say what size that takes.

    They are the shares seen so far. If those are unknown or close, they are a halving, or else the largest
    change that the answers so far could not have shown.
    """
    known = [found / out_of for found, out_of in seen if out_of]
    if len(known) == 2 and max(known) - min(known) > max(known) / 4:
        return known, statistics.trials_to_separate(known[0], known[1], _POWER)
    fewest = min(out_of for _, out_of in seen)
    start = max(known, default=0) or min(_ASSUMED_SHARE, 1 / (fewest + 1))
    end = start / 2
    while (size := statistics.trials_to_separate(start, end, _POWER)) <= fewest:
        end = (start + end) / 2
    return [start, end], size
