"""Times `demur --help` and the review's first screen, each beside importing the libraries that it needs.

Each round times every command once, so that a change in the machine's load falls on all of them. It exits 1
if a ratio of the medians is over its target.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from typing import NamedTuple

import pexpect
from transfer import DEMUR

from demur import Client


class Startup(NamedTuple):
    """A command, which is timed until it has printed `ready_text`."""

    name: str
    command: list[str]
    ready_text: str


def importing(name, modules):
    """Describe the start of a Python that only imports some modules."""
    return Startup(name, [sys.executable, "-c", f"import {modules}; print('ready')"], "ready")


HELP = Startup("demur --help", [DEMUR, "--help"], "Show this message")
REVIEW = Startup("the review's first screen", [DEMUR, "review", "threads"], "leave")
CLICK = importing("importing click", "click")
LIBRARIES = importing("importing its libraries", "click, flask, marshmallow, prompt_toolkit, sqlalchemy")

# A command, the floor that it stands beside, and the highest ratio of the two that is allowed.
TARGETS = [(HELP, CLICK, 3), (REVIEW, LIBRARIES, 1.5)]


def record_week(url):
    """Record 70 decisions of 30 items, about 10 KB each."""
    with Client(url) as client:
        feature = client.feature(
            "threads", verdicts=["comment", "skip"], hidden=["skip"], rule="Comment if able."
        )
        for number in range(70):
            items = []
            verdicts = {}
            for index in range(30):
                items.append({"id": f"t{index}", "title": f"Thread {number}.{index}", "text": "word " * 60})
                verdicts[f"t{index}"] = "skip" if index % 6 else "comment"
            feature.record(input={"items": items}, output={"verdicts": verdicts})


def seconds_until_ready(startup, env):
    """Run a command in a pseudo-terminal, and return the time until it has printed its text."""
    program, *arguments = startup.command
    start = time.perf_counter()
    with pexpect.spawn(program, arguments, env=env, dimensions=(24, 80), timeout=120) as child:
        child.expect_exact(startup.ready_text)
        seconds = time.perf_counter() - start
        if startup is REVIEW:
            child.sendintr()
        child.expect(pexpect.EOF)
    return seconds


def measure(rounds):
    """Return the median milliseconds of each command, by its name."""
    startups = [CLICK, HELP, LIBRARIES, REVIEW]
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/demur.db"
        record_week(url)
        env = {**os.environ, "DEMUR_URL": url, "DEMUR_SPOOL": folder, "TERM": "xterm-256color"}
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        for startup in startups:
            seconds_until_ready(startup, env)  # This writes the bytecode, and warms the disk's cache.
        for _ in range(rounds):
            for startup in startups:
                times[startup.name].append(seconds_until_ready(startup, env))
    return {name: statistics.median(seconds) * 1_000 for name, seconds in times.items()}


def main():
    """Print each command beside its floor, and exit with an error if one is over its target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    median_ms = measure(rounds)
    print(f"{f'median of {rounds}':<27}{'ms':>6}  {'beside':<25}{'ms':>6}{'ratio':>7}{'target':>8}")
    over_target = []
    for startup, floor, target in TARGETS:
        ms, floor_ms = median_ms[startup.name], median_ms[floor.name]
        print(
            f"{startup.name:<27}{ms:>6.0f}  {floor.name:<25}{floor_ms:>6.0f}{ms / floor_ms:>7.2f}{target:>8}"
        )
        if ms / floor_ms > target:
            over_target.append(startup.name)
    if over_target:
        sys.exit(f"Over the target: {'; '.join(over_target)}")


if __name__ == "__main__":
    main()
