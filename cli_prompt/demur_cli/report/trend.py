"""Says whether a feature is getting better, as far as the counts can show.

The share of disagreements among answers cannot show it. The queue asks where errors are likely, and learns,
so that share moves with the queue as much as with the model. Three measures do not depend on what was asked:

- the unusable calls, since every call is counted;
- the miss rate, from its spot checks or its bounds;
- the wrong items, when so many are settled that the others could not change the result.

A measure has changed only if its 95% ranges in the two periods do not overlap.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from demur_cli import statistics
from demur_cli.report.figures import Group, Period

MeasureName = Literal["wrong_items", "miss_rate", "unusable_calls"]

_NOTABLE_P = 0.1  # A domain's rise with a p-value below this is named, even if it could be chance.
_POWER = 0.8  # the chance that the answers which are asked for will be enough
_ANSWERS_PER_SPOT_CHECK = 20
_ASSUMED_SHARE = 0.1  # stands for a share of which too little has been seen


@dataclass
class Share:
    """The bad outcomes that were found among so many, of which nobody has settled the `unknown` ones."""

    found: int
    out_of: int
    unknown: int = 0

    @cached_property  # It is slow, so only a `Measure` reads it. That makes it an attribute, for --json.
    def range(self) -> statistics.Interval:
        """The share's 95% range, which also allows for none or all of the unknown being bad."""
        low, _ = statistics.share_interval(self.found, self.out_of)
        _, high = statistics.share_interval(self.found + self.unknown, self.out_of)
        return statistics.Interval(low, high)


class Measure:
    """One measure in two periods, overall or in one domain."""

    def __init__(self, name: MeasureName, before: Share, after: Share, domain: str | None = None) -> None:
        self.measure = name
        self.domain = domain
        self.before = before
        self.after = after
        self.change: Literal["better", "worse", "unclear"] = "unclear"
        if after.range.high < before.range.low:
            self.change = "better"
        elif after.range.low > before.range.high:
            self.change = "worse"


@dataclass(frozen=True)
class AnswersNeeded:
    """Roughly how many more answers would tell two shares of a measure apart."""

    measure: MeasureName
    shares: list[float]
    answers: int
    needs_more_items: bool  # whether answering every item that the periods have would still be too little


class Trend:
    """Whether the second of two named periods is better than the first."""

    def __init__(self, periods: Mapping[str, Period]) -> None:
        self.before, self.after = periods.keys()
        before, after = periods.values()
        self.measures = [Measure(*shares) for shares in _shares_in_both(before, after)]
        changes = [measure.change for measure in self.measures if measure.change != "unclear"]
        self.verdict: Literal["better", "worse", "mixed", "unclear"] = "unclear"
        if changes:
            self.verdict = changes[0] if len(set(changes)) == 1 else "mixed"
        self.worse_domains = _worse_domains(before, after)
        self.needed = None if changes else _answers_needed(before, after)


def _shares_in_both(before: Group, after: Group) -> list[tuple[MeasureName, Share, Share]]:
    earlier, later = _shares(before), _shares(after)
    return [(name, earlier[name], later[name]) for name in earlier if name in later]


def _shares(group: Group) -> dict[MeasureName, Share]:
    items, rate, decisions = group.items, group.miss_rate, group.decisions
    shares: dict[MeasureName, Share] = {}
    total = max(items.total, group.settled)
    if total:
        shares["wrong_items"] = Share(items.disagreed, total, unknown=total - group.settled)
    if rate.basis == "bounds":
        shares["miss_rate"] = Share(rate.found, items.hidden, unknown=items.hidden - rate.settled)
    elif rate.basis:
        shares["miss_rate"] = Share(rate.missed, rate.answered)
    if decisions.total:
        shares["unusable_calls"] = Share(decisions.total - decisions.ok, decisions.total)
    return shares


def _worse_domains(before: Period, after: Period) -> list[Measure]:
    """Find the domains in which a measure rose, whatever the unknown items are. The clearest come first."""
    rises = {}
    for domain in before.domains.keys() & after.domains.keys():
        for name, earlier, later in _shares_in_both(before.domains[domain], after.domains[domain]):
            most_before = earlier.found + earlier.unknown
            p = statistics.rise_test(most_before, earlier.out_of, later.found, later.out_of)
            if p < _NOTABLE_P:
                rises[p, domain, name] = Measure(name, earlier, later, domain)
    by_domain: dict[str | None, Measure] = {}
    for _, measure in sorted(rises.items()):
        by_domain.setdefault(measure.domain, measure)
    return list(by_domain.values())


def _answers_needed(*groups: Group) -> AnswersNeeded:
    """Find the cheaper way to an answer: settling every item, or more spot checks of the hidden ones."""
    shares, size = _next_to_tell([(group.items.disagreed, group.settled) for group in groups])
    answers = sum(max(size, group.items.total) - group.settled for group in groups)
    needs_more_items = any(size > group.items.total for group in groups)
    by_settling = AnswersNeeded("wrong_items", shares, answers, needs_more_items)

    rates = [group.miss_rate for group in groups]
    shares, size = _next_to_tell([(rate.missed, rate.answered) for rate in rates])
    answers = _ANSWERS_PER_SPOT_CHECK * sum(max(size - rate.answered, 0) for rate in rates)
    if all(size <= group.items.hidden for group in groups) and 0 < answers < by_settling.answers:
        return AnswersNeeded("miss_rate", shares, answers, needs_more_items=False)
    return by_settling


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
