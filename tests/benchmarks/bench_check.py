"""Measures `demur check` and `demur audit` beside a plain loop that calls the feature on the same cases."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from transfer import DEMUR, ITEMS, measure

APP = """
import time
def judge(input):
    time.sleep({seconds})
    return {{"verdicts": {{item["id"]: "comment" for item in input["items"]}}}}
"""
PLAIN_LOOP = """
import json, app
for case in map(json.loads, open("cases.jsonl")):
    [check] = case["checks"]
    assert app.judge(case["input"])["verdicts"][check["item"]] == check["is"]
"""

CHECK = [DEMUR, "check", "cases.jsonl", "--run", "app:judge"]
# Each command, and the exit code that it must give. The audit finds that "always comment" passes.
COMMANDS = {
    "plain loop": ([sys.executable, "-c", PLAIN_LOOP], 0),
    "check": (CHECK, 0),
    "check -j 16": ([*CHECK, "-j", "16"], 0),
    "audit": ([DEMUR, "audit", "cases.jsonl"], 1),
}


def write_cases(path, count):
    """Write a case file in which each case has its own input, of about 10 KB."""
    with path.open("w") as file:
        for number in range(count):
            items = []
            for index in range(ITEMS):
                items.append({"id": f"t{index}", "title": f"Thread {number}.{index}", "text": "word " * 92})
            case = {
                "verdicts": ["comment", "skip"],
                "input": {"items": items},
                "checks": [{"op": "verdict", "item": "t1", "is": "comment"}],
                "recorded": {"verdicts": {item["id"]: "skip" for item in items}},
            }
            print(json.dumps(case), file=file)


def compare_with_loop(names, *, cases, call_ms, rounds):
    """Print the best time of the plain loop and of each named command, and its largest process's peak."""
    best = {}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "app.py").write_text(APP.format(seconds=call_ms / 1_000))
        write_cases(Path(folder, "cases.jsonl"), cases)
        for name in ["plain loop", *names]:
            command, code = COMMANDS[name]
            costs = [measure(folder, *command, code=code) for _ in range(rounds)]
            best[name] = min(costs, key=lambda cost: cost.seconds)
    for name, cost in best.items():
        ratio = cost.seconds / best["plain loop"].seconds
        print(
            f"{cases:6,}  {call_ms:7} ms  {name:12}  {cost.seconds:7.2f}  {ratio:6.2f}  {cost.peak_mib:8.0f}"
        )


def main():
    """Measure a few cases with a slow feature, and many with an instant one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cases", type=int, default=10_000, help="the slow feature gets a fiftieth of these")
    options = parser.parse_args()
    print(" cases  call takes  command       seconds  x loop  peak MiB")
    few_cases = max(options.cases // 50, 1)
    compare_with_loop(["check", "check -j 16"], cases=few_cases, call_ms=50, rounds=options.rounds)
    compare_with_loop(["check", "audit"], cases=options.cases, call_ms=0, rounds=options.rounds)


if __name__ == "__main__":
    main()
