import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from demur_cli import statistics

SPLITS = [(a, b) for a in range(13) for b in range(13) if a + b] + [(86, 42), (32, 14), (5100, 4900)]


def test_the_sign_test_agrees_with_scipy():
    for heads, tails in SPLITS:
        both = stats.binomtest(heads, heads + tails).pvalue
        greater = stats.binomtest(heads, heads + tails, alternative="greater").pvalue
        assert statistics.sign_test(heads, tails) == pytest.approx(both, rel=1e-9)
        assert statistics.one_sided_sign_test(heads, tails) == pytest.approx(greater, rel=1e-9)


def test_no_signs_are_no_evidence():
    assert statistics.sign_test(0, 0) == statistics.one_sided_sign_test(0, 0) == 1


def test_holm_on_a_case_worked_out_in_full():
    assert statistics.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert statistics.holm([]) == []


@given(st.lists(st.floats(0, 1), max_size=8), st.floats(0.001, 0.5))
def test_holm_rejects_what_the_step_down_procedure_rejects(p_values, alpha):
    rejected = []
    for rank, p in enumerate(sorted(p_values)):
        if p * (len(p_values) - rank) >= alpha:
            break
        rejected.append(p)
    corrected = statistics.holm(p_values)
    assert sorted(p for p, c in zip(p_values, corrected, strict=True) if c < alpha) == rejected


def test_the_signs_needed_and_the_detectable_lean_agree_with_scipy():
    for tosses in [*range(5, 60), 128, 1000]:
        needed = statistics.signs_needed(tosses, 0.05)
        assert stats.binom.sf(needed - 1, tosses, 0.5) < 0.05 <= stats.binom.sf(needed - 2, tosses, 0.5)
        lean = statistics.detectable_lean(tosses, 0.05, 0.8)
        assert stats.binom.sf(needed - 1, tosses, lean) == pytest.approx(0.8)
    assert [statistics.detectable_lean(tosses, 0.05, 0.8) for tosses in range(5)] == [None] * 5


@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (1, 1), (0, 20), (1, 3), (5, 100), (40_000, 900_000)])
def test_the_share_interval_agrees_with_scipys_binomial(hits, trials):
    def end(level):
        def gap(p):
            return stats.binom.sf(hits, trials, p) + stats.binom.pmf(hits, trials, p) / 2 - level

        return optimize.brentq(gap, 0, 1)

    low, high = statistics.share_interval(hits, trials)
    assert low == pytest.approx(end(0.025) if hits else 0, abs=1e-8)
    assert high == pytest.approx(end(0.975) if hits < trials else 1, abs=1e-8)
    exact = stats.binomtest(hits, trials).proportion_ci()
    assert exact.low <= low <= hits / trials <= high <= exact.high


@pytest.mark.parametrize("size", [1, 3])
def test_on_clusters_that_go_wholly_one_way_the_net_interval_is_scipys_wilson(size):
    for worse, better in SPLITS:
        wilson = stats.binomtest(worse, worse + better).proportion_ci(method="wilson")
        interval = statistics.net_share_interval([(size, size)] * worse + [(-size, size)] * better)
        assert interval == pytest.approx((2 * wilson.low - 1, 2 * wilson.high - 1), abs=1e-9)


def test_quiet_clusters_leave_room_for_as_many_bad_ones_as_wilson_does():
    high = stats.binomtest(0, 42).proportion_ci(method="wilson").high
    assert statistics.net_share_interval([(0, 3)] * 42) == pytest.approx((-high, high))
    assert statistics.net_share_interval([]) == (-1, 1)


@pytest.mark.parametrize(("worse", "better"), [(0.06, 0.0), (0.2, 0.1), (0.3, 0.3)])
def test_the_net_interval_covers_the_truth_when_clusters_move_as_one(worse, better):
    rng = random.Random(1)
    covered = 0
    for _ in range(1000):
        signs = rng.choices([1, -1, 0], [worse, better, 1 - worse - better], k=40)
        sizes = rng.choices([1, 3, 5], k=40)
        low, high = statistics.net_share_interval([(a * b, b) for a, b in zip(signs, sizes, strict=True)])
        covered += low <= worse - better <= high
    assert covered >= 940


@given(st.lists(st.integers(1, 9).flatmap(lambda n: st.tuples(st.integers(-n, n), st.just(n))), min_size=1))
def test_the_net_interval_holds_its_estimate_and_stays_in_range(clusters):
    low, high = statistics.net_share_interval(clusters)
    assert -1 <= low <= sum(net for net, _ in clusters) / sum(size for _, size in clusters) <= high <= 1


@pytest.mark.parametrize(
    "counts", [(33, 221, 51, 221), (0, 3, 1, 3), (9, 10, 2, 40), (900, 5_000, 700, 3_500)]
)
def test_the_test_of_a_rise_is_fishers(counts):
    hits_before, trials_before, hits_after, trials_after = counts
    table = [[hits_after, trials_after - hits_after], [hits_before, trials_before - hits_before]]
    expected = stats.fisher_exact(table, alternative="greater").pvalue
    assert statistics.rise_test(*counts) == pytest.approx(expected)
