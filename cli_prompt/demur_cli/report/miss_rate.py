"""Works out the miss rate: the share of hidden items that should have been shown.

What can be said depends on which hidden items reviewers have settled, and the `basis` names the best of it.

- "all": every one is settled, as after importing a labelled log. The rate is exact.
- "spot_checks": they are a uniform draw, so they give an estimate. The other answers do not, because the
  queue seeks out doubtful items.
- "bounds": any answers limit the rate. With 3 misses among 90 settled items of 100, it is from 3% to 13%.
  This is the basis when there is no spot check, or when the bounds are narrower than the estimate's interval.
"""

from collections import Counter

from demur.domain.payloads import ItemCount, Outcome
from demur_cli import statistics
from demur_cli.formatting import share
from demur_cli.report.results import MissRate, MissRateBasis

SETTLED: tuple[Outcome, ...] = ("agreed", "disagreed", "reordered")


def miss_rate(rows: list[ItemCount], hidden: int) -> MissRate:
    """Return the miss rate of a group that has `hidden` hidden items, and these counts of reviewed items."""
    hidden_rows = [row for row in rows if row["hidden"]]
    spot_check_rows = [row for row in hidden_rows if row["spot_check"]]
    found, settled = _missed_and_settled(hidden_rows)
    spot_check_outcomes: Counter[Outcome] = Counter()
    for row in spot_check_rows:
        spot_check_outcomes[row["outcome"]] += row["count"]

    bounds = None
    if hidden:
        unsettled = hidden - settled
        bounds = [found / hidden, (found + unsettled) / hidden]

    if settled == hidden:
        missed, answered, interval = found, settled, bounds
    else:
        missed, answered = _missed_and_settled(spot_check_rows)
        interval = list(statistics.share_interval(missed, answered)) if answered else None

    return {
        "basis": _basis(settled, hidden, interval),
        "estimate": share(missed, answered),
        "interval": interval,
        "missed": missed,
        "answered": answered,
        "deferred": spot_check_outcomes["deferred"],
        "contested": spot_check_outcomes["contested"],
        "settled": settled,
        "found": found,
        "bounds": bounds,
    }


def _missed_and_settled(rows: list[ItemCount]) -> tuple[int, int]:
    missed = settled = 0
    for row in rows:
        if row["outcome"] in SETTLED:
            settled += row["count"]
            if row["missed"]:
                missed += row["count"]
    return missed, settled


def _basis(settled: int, hidden: int, interval: list[float] | None) -> MissRateBasis | None:
    if not settled:
        return None
    if settled == hidden:
        return "all"
    if interval is None:
        return "bounds"
    low, high = interval
    items_in_doubt = (high - low) * hidden  # by the spot checks alone
    if hidden - settled < items_in_doubt:
        return "bounds"
    return "spot_checks"
