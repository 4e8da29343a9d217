"""Measures how often the gate is red, with default flags, on a simulated model of known pass rates.

Each run accepts a baseline with one model, and then checks another against it, as `demur check` does.
"""

import argparse
import random
from typing import NamedTuple

from demur.domain.case import Case
from demur.replay.baseline import updated_baseline
from demur.replay.engine import Replay
from demur.replay.gate import Gate

SPREAD = [(number + 0.5) / 30 for number in range(30)]
# The pass rate of each case when the baseline is accepted, and when it is checked.
MODELS = {
    "Unchanged, 50 cases at 97%": ([0.97] * 50, [0.97] * 50),
    "Unchanged, 200 cases at 97%": ([0.97] * 200, [0.97] * 200),
    "Unchanged, 30 cases spread from 0 to 1": (SPREAD, SPREAD),
    "One of 50 goes from always to never": ([1] * 50, [0] + [1] * 49),
    "One of 50 goes from 97% to never": ([0.97] * 50, [0] + [0.97] * 49),
    "Five of 50 go from 97% to 30%": ([0.97] * 50, [0.3] * 5 + [0.97] * 45),
    "All 50 go from 97% to 75%": ([0.97] * 50, [0.75] * 50),
}


class Figures(NamedTuple):
    red: float  # the share of the runs
    calls: float  # for each input
    calls_to_accept: float


def make_cases(inputs, cases_on_each):
    cases = []
    for number in range(inputs):
        input = {"context": number, "items": [{"id": str(item)} for item in range(cases_on_each)]}
        for item in input["items"]:
            check = {"op": "verdict", "item": item["id"], "is": "right"}
            cases.append(Case.from_json({"verdicts": ["right", "wrong"], "input": input, "checks": [check]}))
    return cases


def model(rates, chance):
    """Make a model whose call gets every item of an input right, or every item wrong."""

    def call(input):
        verdict = "right" if chance.random() < rates[input["context"]] else "wrong"
        return {"verdicts": {item["id"]: verdict for item in input["items"]}}

    return lambda fixtures, is_repeat: [call(fixture.input) for fixture in fixtures]


def simulate(before, after, *, runs, seed=0, cases_on_each=1):
    chance = random.Random(seed)
    cases = make_cases(len(before), cases_on_each)
    red = calls = calls_to_accept = 0
    for _ in range(runs):
        accepting = Replay(cases, Gate({}), model(before, chance))
        accepting.measure()
        gate = Gate(updated_baseline({}, accepting.results(), cases))
        checking = Replay(cases, gate, model(after, chance))
        checking.check(checking.fixtures)
        results = checking.results()
        red += any(map(gate.blocks, results)) or gate.find_drop(results) is not None
        calls += checking.counts["calls"]
        calls_to_accept += accepting.counts["calls"]
    return Figures(red / runs, calls / runs / len(before), calls_to_accept / runs / len(before))


def main():
    """Print a row for each model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"{'model':40}  {'red':>6}  calls a case  to accept")
    for name, (before, after) in MODELS.items():
        red, calls, calls_to_accept = simulate(before, after, runs=options.runs, seed=options.seed)
        print(f"{name:40}  {red:6.1%}  {calls:12.2f}  {calls_to_accept:9.2f}", flush=True)


if __name__ == "__main__":
    main()
