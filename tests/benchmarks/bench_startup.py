"""How long `demur --help` and the review's first screen take, beside what they cannot avoid.

python tests/benchmarks/bench_startup.py [--rounds N]

Each round times every command once, so that a change in the machine's load meets them all. It exits 1 if
the ratio of the medians misses a target.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pexpect

from demur import Client

DEMUR = str(Path(sys.executable).with_name("demur"))
LIBRARIES = "import click, flask, marshmallow, prompt_toolkit, sqlalchemy"
COMMANDS = {  # each is timed until it has printed this
    "the bare interpreter": ([sys.executable, "-c", "print('ready')"], "ready"),
    "demur --help": ([DEMUR, "--help"], "Show this message"),
    "importing its libraries": ([sys.executable, "-c", f"{LIBRARIES}; print('ready')"], "ready"),
    "the review's first screen": ([DEMUR, "review", "threads"], "leave"),
}
TARGETS = [
    ("demur --help", "the bare interpreter", 3),
    ("the review's first screen", "importing its libraries", 1.5),
]


def record_week(url):
    """70 decisions of 30 items, about 10 KB each."""
    with Client(url) as client:
        feature = client.feature(
            "threads", verdicts=["comment", "skip"], hidden=["skip"], rule="Comment if able."
        )
        for number in range(70):
            items = [
                {"id": f"t{n}", "title": f"Thread {number}.{n}", "text": "word " * 60} for n in range(30)
            ]
            verdicts = {item["id"]: "skip" if n % 6 else "comment" for n, item in enumerate(items)}
            feature.record(input={"items": items}, output={"verdicts": verdicts})


def seconds_until(command, text, env):
    start = time.perf_counter()
    with pexpect.spawn(command[0], command[1:], env=env, dimensions=(24, 80), timeout=120) as child:
        child.expect_exact(text)
        elapsed = time.perf_counter() - start
        if child.isalive() and "review" in command:
            child.sendintr()
        child.expect(pexpect.EOF)
    return elapsed


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{Path(folder) / 'demur.db'}"
        record_week(url)
        env = {**os.environ, "DEMUR_URL": url, "DEMUR_SPOOL": folder, "TERM": "xterm-256color"}
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        # The first round only writes bytecode and warms the disk cache.
        times = [{name: seconds_until(*COMMANDS[name], env) for name in COMMANDS} for _ in range(rounds + 1)][
            1:
        ]
    median = {name: statistics.median(round[name] for round in times) for name in COMMANDS}
    print(f"{'median of ' + str(rounds):<27}{'ms':>6}  {'beside':<25}{'ms':>6}{'ratio':>7}{'target':>8}")
    missed = False
    for name, floor, target in TARGETS:
        ratio = median[name] / median[floor]
        missed |= ratio > target
        figures = (
            f"{median[name] * 1000:>6.0f}  {floor:<25}{median[floor] * 1000:>6.0f}{ratio:>7.2f}{target:>8}"
        )
        print(f"{name:<27}{figures}{'  missed' * (ratio > target)}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
