"""Renders a feature's report as a page with charts."""

from typing import NamedTuple

from demur_cli.formatting import percent
from demur_cli.html import render
from demur_cli.report import messages, opening, tables
from demur_cli.report.results import FeatureReport, MissRate
from demur_cli.report.timeline import timeline

_MAX_PERIODS = 92  # three months of days
_MISS_AXIS_ENDS = (0.1, 0.2, 0.4, 0.6, 1.0)


class MissBar(NamedTuple):
    """One row of the chart of miss rates: a range with a point in it, as far as either is known."""

    name: str
    headline: messages.MissHeadline
    point: float | None
    range: list[float] | None


def page(report: FeatureReport) -> str:
    """Return the report's HTML."""
    miss_bars = [_miss_bar("All hidden items", report["miss_rate"])]
    for name, domain in report["domains"].items():
        miss_bars.append(_miss_bar(f"in {name}", domain["miss_rate"]))
    return render(
        "report.html",
        report=report,
        tables=tables,
        messages=messages,
        opening=opening,
        timeline=timeline(report["days"], _MAX_PERIODS),
        miss_note=_miss_note(report["miss_rate"]),
        miss_bars=miss_bars,
        miss_axis_end=_axis_end(miss_bars),
    )


def _miss_note(rate: MissRate) -> str:
    """Return the words under the miss rate at the top of the page."""
    headline = messages.miss_headline(rate)
    if rate["basis"] is None:
        return "no hidden item is settled"
    if rate["basis"] != "spot_checks":
        return f"{headline.interval}: {headline.missed:,} of {headline.out_of}"
    note = f"95% interval {headline.interval}"
    if rate["bounds"] and rate["interval"] and min(rate["bounds"]) > min(rate["interval"]):
        note += f"; at least {percent(min(rate['bounds']))}, by the misses found"
    return note


def _miss_bar(name: str, rate: MissRate) -> MissBar:
    headline = messages.miss_headline(rate)
    if rate["basis"] == "bounds":
        return MissBar(name, headline, None, rate["bounds"])
    return MissBar(name, headline, rate["estimate"], rate["interval"])


def _axis_end(bars: list[MissBar]) -> float:
    """Return the lowest round share that every bar fits under."""
    highest = 0.0
    for bar in bars:
        if bar.range:
            highest = max(highest, *bar.range)
    return min(end for end in _MISS_AXIS_ENDS if end >= highest)
