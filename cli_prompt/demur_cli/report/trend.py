"""Says whether a feature is getting better, as far as the counts can show.

The share of disagreements among answers cannot show it. The queue asks where errors are likely, and learns,
so that share moves with the queue as much as with the model. Three measures do not depend on what was asked:

- the unusable calls, since every call is counted;
- the miss rate, from its spot checks or its bounds;
- the wrong items, when so many are settled that the others could not change the result.

A measure has changed only if its 95% ranges in the two periods do not overlap.
"""

from demur_cli import statistics
from demur_cli.report.results import (
    GroupFigures,
    Measure,
    MeasureChange,
    MeasuredShare,
    MeasureName,
    Trend,
    TrendPeriod,
    TrendVerdict,
)


def find_trend(periods: dict[str, GroupFigures]) -> Trend:
    """Compare two periods, which are given by name with the earlier one first."""
    (before_name, before), (after_name, after) = periods.items()
    shares: dict[MeasureName, tuple[MeasuredShare | None, MeasuredShare | None]] = {
        "wrong_items": (_wrong_items(before), _wrong_items(after)),
        "miss_rate": (_miss_rate(before), _miss_rate(after)),
        "unusable_calls": (_unusable_calls(before), _unusable_calls(after)),
    }
    measures: list[Measure] = []
    for name, (earlier, later) in shares.items():
        if earlier is not None and later is not None:
            measures.append(
                {"measure": name, "before": earlier, "after": later, "change": _change(earlier, later)}
            )
    return {
        "verdict": _verdict({measure["change"] for measure in measures}),
        "before": _period(before_name, before),
        "after": _period(after_name, after),
        "measures": measures,
    }


def _period(name: str, group: GroupFigures) -> TrendPeriod:
    return {"name": name, "settled": group["settled"], "disagreed": group["settled"] - group["right"]}


def _wrong_items(group: GroupFigures) -> MeasuredShare | None:
    if not group["settled"]:
        return None
    total = max(group["items"]["total"], group["settled"])
    return _measured(group["settled"] - group["right"], total, unknown=total - group["settled"])


def _miss_rate(group: GroupFigures) -> MeasuredShare | None:
    rate, hidden = group["miss_rate"], group["items"]["hidden"]
    if rate["basis"] is None:
        return None
    if rate["basis"] == "bounds":
        return _measured(rate["found"], hidden, unknown=hidden - rate["settled"])
    return _measured(rate["missed"], rate["answered"])


def _unusable_calls(group: GroupFigures) -> MeasuredShare | None:
    decisions = group["decisions"]
    if not decisions["total"]:
        return None
    return _measured(decisions["total"] - decisions["ok"], decisions["total"])


def _measured(found: int, out_of: int, unknown: int = 0) -> MeasuredShare:
    """Give a share its range, which allows for chance, and for none or all of the unknown being bad."""
    low = statistics.share_interval(found, out_of).low
    high = statistics.share_interval(found + unknown, out_of).high
    return {"found": found, "unknown": unknown, "out_of": out_of, "range": [low, high]}


def _change(before: MeasuredShare, after: MeasuredShare) -> MeasureChange:
    if max(after["range"]) < min(before["range"]):
        return "better"
    if min(after["range"]) > max(before["range"]):
        return "worse"
    return "unclear"


def _verdict(changes: set[MeasureChange]) -> TrendVerdict:
    if {"better", "worse"} <= changes:
        return "mixed"
    if "better" in changes:
        return "better"
    if "worse" in changes:
        return "worse"
    return "unclear"
