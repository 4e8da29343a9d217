"""Merges a report's days into weeks, months or years, so that a long history fits a table or a chart."""

from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple, TypedDict

from demur_cli.report.results import DayActivity

# Each unit, shortest first, with the function that names the period in which a day falls.
_UNITS: dict[str, Callable[[date], str]] = {
    "day": str,
    "week of": lambda day: str(day - timedelta(day.weekday())),
    "month": lambda day: f"{day:%Y-%m}",
    "year": lambda day: str(day.year),
}


class PeriodTotals(TypedDict):
    """The sums of `DecisionTotals` and of reviewers' `AnswerTotals` over one period."""

    decisions: Counter[str]
    answers: Counter[str]


class Timeline(NamedTuple):
    """Consecutive periods by name, quiet ones included."""

    unit: str
    periods: dict[str, PeriodTotals]


def timeline(days: list[DayActivity], max_periods: int) -> Timeline:
    """Merge days, which are in order, into the shortest unit that makes at most `max_periods` periods."""
    calendar = _every_date(days)
    unit = _shortest_unit(calendar, max_periods)
    period_of = _UNITS[unit]
    periods: dict[str, PeriodTotals] = {}
    for day in calendar:
        periods[period_of(day)] = {"decisions": Counter(), "answers": Counter()}
    for activity in days:
        period = periods[period_of(date.fromisoformat(activity["day"]))]
        period["decisions"].update(activity["decisions"])
        period["answers"].update(activity["answers"])
    return Timeline(unit, periods)


def _every_date(days: list[DayActivity]) -> list[date]:
    if not days:
        return []
    first = date.fromisoformat(days[0]["day"])
    last = date.fromisoformat(days[-1]["day"])
    return [first + timedelta(offset) for offset in range((last - first).days + 1)]


def _shortest_unit(calendar: list[date], max_periods: int) -> str:
    for unit, period_of in _UNITS.items():
        if len(set(map(period_of, calendar))) <= max_periods:
            return unit
    return "year"
