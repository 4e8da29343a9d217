"""The few tests and intervals that Demur reports. The test suite checks each against SciPy."""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import NamedTuple

CONFIDENCE = 0.95


class Interval(NamedTuple):
    low: float
    high: float


def lean_p(signs: int, opposite: int) -> float:
    """The exact one-sided sign test: the chance of at least `signs` heads in that many fair tosses in all."""
    tosses = signs + opposite
    ways = total = 1
    for tails in range(opposite):
        ways = ways * (tosses - tails) // (tails + 1)
        total += ways
    return total / (1 << tosses)


def sign_test(one: int, other: int) -> float:
    """The exact two-sided sign test. With no signs at all it is 1."""
    return min(1.0, 2 * lean_p(max(one, other), min(one, other)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction, in the order given."""
    corrected = [1.0] * len(p_values)
    highest = 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[place])
        corrected[place] = min(1.0, highest)
    return corrected


def signs_needed(tosses: int, alpha: float) -> int | None:
    """The fewest signs one way, of `tosses`, whose one-sided p is under `alpha`. None if not even all."""
    # The normal approximation lands within a sign or two, which saves a search through long sums.
    guess = math.floor(tosses / 2 + NormalDist().inv_cdf(1 - alpha) * math.sqrt(tosses) / 2) - 2
    return next((n for n in range(max(0, guess), tosses + 1) if lean_p(n, tosses - n) < alpha), None)


def detectable_lean(tosses: int, alpha: float, power: float) -> float | None:
    """The share of signs that must truly go one way for the one-sided test to notice with this power."""
    needed = signs_needed(tosses, alpha)
    return None if needed is None else _solve(lambda share: _at_least(needed, tosses, share), power)


def share_interval(hits: int, trials: int) -> Interval:
    """The mid-p interval for a binomial share.

    Miss rates are small and spot checks few. There Wilson's interval can cover far less often than it
    claims, and Clopper and Pearson's far more.
    """

    def tail(share: float) -> float:
        return (_at_least(hits, trials, share) + _at_least(hits + 1, trials, share)) / 2

    outside = (1 - CONFIDENCE) / 2
    return Interval(
        0.0 if hits == 0 else _solve(tail, outside), 1.0 if hits == trials else _solve(tail, 1 - outside)
    )


def net_share_interval(clusters: Sequence[tuple[int, int]]) -> Interval:
    """An interval for sum(net) / sum(size), from independent clusters of (net, size) with |net| <= size.

    It is Wilson's score interval carried over to clusters. The usual cluster-robust interval has no width
    when every net is 0, so six quiet fixtures would meet any margin. Here each end asks instead what share
    of clusters could lie wholly at that extreme, and uses the variance that they would bring.
    """
    total = sum(size for _, size in clusters)
    if not total:
        return Interval(-1.0, 1.0)
    mean = sum(net for net, _ in clusters) / total
    squares = sum(size * size for _, size in clusters)
    variance = sum((net - mean * size) ** 2 for net, size in clusters) / squares
    k = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 * squares / total**2

    def reach(room: float) -> float:
        # The root of  x² = k (1 - x/room) (variance + x room),  where x/room is the share at the extreme.
        if room == 0:
            return 0.0
        slope = k * (room - variance / room)
        return (slope + math.sqrt(slope**2 + 4 * (1 + k) * k * variance)) / (2 * (1 + k))

    return Interval(mean - reach(1 + mean), mean + reach(1 - mean))


def _at_least(hits: int, trials: int, share: float) -> float:
    """The binomial upper tail, for a share strictly between 0 and 1."""
    # Terms this far from the mean are below rounding error, and leaving them out keeps large counts quick.
    mean, spread = trials * share, 10 * math.sqrt(trials * share * (1 - share)) + 30
    orders, yes, no = math.lgamma(trials + 1), math.log(share), math.log1p(-share)
    return math.fsum(
        math.exp(orders - math.lgamma(n + 1) - math.lgamma(trials - n + 1) + n * yes + (trials - n) * no)
        for n in range(max(hits, math.floor(mean - spread)), min(trials, math.ceil(mean + spread)) + 1)
    )


def _solve(rising: Callable[[float], float], target: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < target else (low, middle)
    return (low + high) / 2
