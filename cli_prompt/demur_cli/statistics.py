"""The statistical tests and intervals that Demur reports.

They are written out because SciPy would add over 200 MB to the install. The tests check each against SciPy.
"""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import NamedTuple

CONFIDENCE = 0.95

_FEW_TRIALS = 5  # the fewest whose intervals part when one share is 0 and the other is 1
_BISECTION_STEPS = 40  # finds a share to 12 decimal places

# Binomial terms further from the mean than so many standard deviations, plus the padding, round to nothing.
_TAIL_DEVIATIONS = 10
_TAIL_PADDING = 30


class Interval(NamedTuple):
    """The two ends of a confidence interval."""

    low: float
    high: float


def one_sided_sign_test(heads: int, tails: int) -> float:
    """Return the exact chance of at least `heads` heads in `heads + tails` tosses of a fair coin."""
    tosses = heads + tails
    ways = 1  # of tossing exactly so many tails, starting with none
    total_ways = 1
    for tails_so_far in range(tails):
        ways = ways * (tosses - tails_so_far) // (tails_so_far + 1)
        total_ways += ways
    all_ways = 1 << tosses
    return total_ways / all_ways


def sign_test(heads: int, tails: int) -> float:
    """Return the p-value of the exact two-sided sign test. With no tosses at all it is 1."""
    one_sided = one_sided_sign_test(max(heads, tails), min(heads, tails))
    return min(1.0, 2 * one_sided)


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for their number by Holm's step-down method. They keep their order."""
    corrected = [1.0] * len(p_values)
    smallest_first = sorted(range(len(p_values)), key=lambda index: p_values[index])
    highest = 0.0
    for rank, index in enumerate(smallest_first):
        tests_left = len(p_values) - rank
        highest = max(highest, tests_left * p_values[index])
        corrected[index] = min(1.0, highest)
    return corrected


def signs_needed(tosses: int, alpha: float) -> int | None:
    """Return the fewest heads whose one-sided p-value is under `alpha`, or None if even all are too few."""
    # The normal approximation lands within two of the answer, which saves a search through long sums.
    estimate = tosses / 2 + NormalDist().inv_cdf(1 - alpha) * math.sqrt(tosses) / 2
    first_try = max(0, math.floor(estimate) - 2)
    for heads in range(first_try, tosses + 1):
        if one_sided_sign_test(heads, tosses - heads) < alpha:
            return heads
    return None


def detectable_lean(tosses: int, alpha: float, power: float) -> float | None:
    """Return the chance of heads that the one-sided sign test notices with this power.

    Return None if there are too few tosses to notice anything.
    """
    needed = signs_needed(tosses, alpha)
    if needed is None:
        return None
    return _find_share(lambda share: _binomial_tail(needed, tosses, share), power)


def share_interval(hits: int, trials: int) -> Interval:
    """Return the mid-p interval for a binomial share.

    Miss rates are small and spot checks are few. With such counts, Wilson's interval can cover the truth
    far less often than it claims, and Clopper and Pearson's far more often.
    """

    def mid_tail(share: float) -> float:
        return (_binomial_tail(hits, trials, share) + _binomial_tail(hits + 1, trials, share)) / 2

    each_side = (1 - CONFIDENCE) / 2
    low, high = 0.0, 1.0
    if hits > 0:
        low = _find_share(mid_tail, each_side)
    if hits < trials:
        high = _find_share(mid_tail, 1 - each_side)
    return Interval(low, high)


def rise_test(hits_before: int, trials_before: int, hits_after: int, trials_after: int) -> float:
    """Return the p-value of Fisher's one-sided test for a share having risen."""
    hits = hits_before + hits_after
    log_all_ways = _log_ways(trials_before + trials_after, hits)
    terms = []
    for later in range(hits_after, min(hits, trials_after) + 1):
        log_ways = _log_ways(trials_after, later) + _log_ways(trials_before, hits - later)
        terms.append(math.exp(log_ways - log_all_ways))
    return math.fsum(terms)


def trials_to_separate(first: float, second: float, power: float) -> int:
    """Return roughly how many trials of each of two shares will keep their intervals apart."""
    spreads = [math.sqrt(share * (1 - share)) for share in (first, second)]
    half_widths = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * sum(spreads)
    allowance_for_chance = NormalDist().inv_cdf(power) * math.hypot(*spreads)
    gap = abs(first - second)
    # The second term is for shares near 0 or 1, which have no spread but still a wide interval.
    return math.ceil(((half_widths + allowance_for_chance) / gap) ** 2 + _FEW_TRIALS / gap)


def net_share_interval(clusters: Sequence[tuple[int, int]]) -> Interval:
    """Return an interval for sum(net) / sum(size), from independent clusters of (net, size).

    Each net lies between -size and size. This is Wilson's score interval, carried over to clusters. The
    usual cluster-robust interval has no width when every net is 0, so six fixtures without a difference
    would meet any margin. Here each end asks instead what share of the clusters could lie wholly at that
    extreme, and uses the variance that they would bring.
    """
    total_size = sum(size for _, size in clusters)
    if not total_size:
        return Interval(-1.0, 1.0)
    mean = sum(net for net, _ in clusters) / total_size
    squared_sizes = sum(size * size for _, size in clusters)
    variance = sum((net - mean * size) ** 2 for net, size in clusters) / squared_sizes
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    k = z**2 * squared_sizes / total_size**2

    def distance_to_end(room: float) -> float:
        # `room` is the distance from the mean to the extreme, -1 or 1. The result is the root x of
        # x² = k (1 - x/room) (variance + x room),  where x/room is the share of clusters at the extreme.
        if room == 0:
            return 0.0
        slope = k * (room - variance / room)
        return (slope + math.sqrt(slope**2 + 4 * (1 + k) * k * variance)) / (2 * (1 + k))

    return Interval(mean - distance_to_end(1 + mean), mean + distance_to_end(1 - mean))


def _binomial_tail(hits: int, trials: int, share: float) -> float:
    """Return the chance of at least `hits` hits, where each has a chance strictly between 0 and 1."""
    # Leaving out the terms far from the mean keeps large counts quick.
    mean = trials * share
    spread = _TAIL_DEVIATIONS * math.sqrt(trials * share * (1 - share)) + _TAIL_PADDING
    first = max(hits, math.floor(mean - spread))
    last = min(trials, math.ceil(mean + spread))

    log_hit = math.log(share)
    log_no_hit = math.log1p(-share)
    terms = []
    for n in range(first, last + 1):
        terms.append(math.exp(_log_ways(trials, n) + n * log_hit + (trials - n) * log_no_hit))
    return math.fsum(terms)


def _log_ways(total: int, chosen: int) -> float:
    """Return the logarithm of the number of ways to choose so many of a total."""
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _find_share(rising: Callable[[float], float], target: float) -> float:
    """Find the share from 0 to 1 at which a rising function reaches `target`, by bisection."""
    low, high = 0.0, 1.0
    for _ in range(_BISECTION_STEPS):
        middle = (low + high) / 2
        if rising(middle) < target:
            low = middle
        else:
            high = middle
    return (low + high) / 2
