"""The gate on a simulated model. `benchmarks/bench_noise.py` measures the same with many more runs."""

import random

import pytest

from benchmarks.bench_noise import MODELS, make_cases, model, simulate
from demur.replay.baseline import Accepted
from demur.replay.engine import Replay
from demur.replay.gate import Gate

# For each model, the runs to make, and the least and the most of them that may be red.
LIMITS = [(40, 0, 0.03), (10, 0, 0.03), (100, 0, 0.2), (3, 1, 1), (20, 0.9, 1), (40, 0.85, 1), (20, 0.9, 1)]


@pytest.mark.parametrize(("name", "limits"), list(zip(MODELS, LIMITS, strict=True)), ids=list(MODELS))
def test_the_gate_tells_a_regression_from_noise(name, limits):
    runs, least, most = limits
    figures = simulate(*MODELS[name], runs=runs)
    assert least <= figures.red <= most
    if most <= 0.03:
        assert figures.calls <= 1.15


def test_a_function_that_never_varies_is_called_three_times_to_accept_and_once_to_check():
    rates = [1, 1, 0]
    assert simulate(rates, rates, runs=1) == (0, 1, 3)


def test_one_bad_call_that_fails_every_case_on_its_input_counts_once():
    rates = [0.97] * 4
    assert simulate(rates, rates, runs=60, cases_on_each=12).red == 0
    assert simulate([0.97] * 20, [0.6] * 20, runs=10, cases_on_each=3).red >= 0.9


def check(rates, entry, chance, samples=1):
    cases = make_cases(len(rates), 1)
    replay = Replay(cases, Gate({case.id: entry for case in cases}, samples=samples), model(rates, chance))
    replay.check(replay.fixtures)
    return any(map(replay.gate.blocks, replay.results())) or bool(replay.gate.find_drop(replay.results()))


@pytest.mark.parametrize(
    ("rates", "is_red"), [([0.97] * 200, False), ([0] + [0.97] * 49, True), ([0.75] * 200, True)]
)
def test_a_baseline_without_counts_still_guards(rates, is_red):
    chance = random.Random(0)
    assert [check(rates, Accepted("passed"), chance) for _ in range(10)] == [is_red] * 10


def test_more_samples_show_a_smaller_fall():
    assert check([0.4], Accepted("passed", 40, 40), random.Random(0), samples=40)
    assert not check([0.4], Accepted("failed", 16, 40), random.Random(0), samples=40)
