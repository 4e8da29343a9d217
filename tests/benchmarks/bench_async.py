"""What the `recorded` decorator costs an async product, with a healthy store and with a hung one.

python tests/benchmarks/bench_async.py [--calls N] [--rounds N]

Each burst starts all of its calls at once, and each call has an input of 10 KB. The event loop's longest
stall stands beside that of a burst whose calls only `copy.deepcopy` their inputs. Figures are medians of the
rounds. It exits 1 if a burst takes over 1.5 s, stalls the loop for longer than the copying, or loses a call.
"""

import argparse
import asyncio
import copy
import gc
import logging
import os
import socket
import sqlite3
import statistics
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

from demur import Client
from support.server import Served

TARGET_SECONDS = 1.5
TICK_SECONDS = 0.001
MODEL_SECONDS = 0.01
ITEM_COUNT = 20
DECLARATION = {"verdicts": ["keep", "drop"], "rule": "Keep what matters."}
OUTPUT = {"verdicts": {str(number): "keep" for number in range(ITEM_COUNT)}}


class Burst(NamedTuple):
    seconds: float
    longest_stall: float
    longest_work: float  # the most CPU time that the loop's own thread used between two ticks
    threads: int


def new_input():
    return {"items": [{"id": str(n), "title": f"Item {n}", "text": "word " * 94} for n in range(ITEM_COUNT)]}


async def model(input):
    await asyncio.sleep(MODEL_SECONDS)
    return OUTPUT


async def run_burst(judge, inputs):
    """Make all the calls at once, and meanwhile note how late the loop runs a timer."""
    longest_stall = 0.0
    longest_work = 0.0
    last_cpu = time.thread_time()
    threads = 0
    started = time.perf_counter()
    last_tick = started
    calls = asyncio.gather(*map(judge, inputs))
    while not calls.done():
        await asyncio.sleep(TICK_SECONDS)
        now = time.perf_counter()
        longest_stall = max(longest_stall, now - last_tick - TICK_SECONDS)
        last_tick = now
        cpu = time.thread_time()
        longest_work = max(longest_work, cpu - last_cpu)
        last_cpu = cpu
        threads = max(threads, sum(thread.name.startswith("demur-") for thread in threading.enumerate()))
    await calls
    return Burst(time.perf_counter() - started, longest_stall, longest_work, threads)


def median_bursts(judges, inputs):
    """Return the median burst of the judges, and that of the copying. They take turns, to share any noise."""
    bursts, copying = [], []
    for judge in judges:
        for function, results in ((copy_and_call, copying), (judge, bursts)):
            gc.collect()  # so that no burst pays for collecting what the earlier ones left
            results.append(asyncio.run(run_burst(function, inputs)))
    return median_of(bursts), median_of(copying)


def median_of(bursts):
    return Burst(*(statistics.median(figures) for figures in zip(*bursts, strict=True)))


async def copy_and_call(input):
    return await model(copy.deepcopy(input))


def added_milliseconds(feature, count):
    """Return the p50 and the p99 of what the decorator adds to calls that are made one at a time."""

    @feature.recorded
    async def judge(input):
        return OUTPUT

    async def time_calls():
        times = []
        for _ in range(count):
            input = new_input()
            started = time.perf_counter()
            await judge(input)
            times.append((time.perf_counter() - started) * 1_000)
        return times

    percentiles = statistics.quantiles(asyncio.run(time_calls()), n=100, method="inclusive")
    return percentiles[49], percentiles[98]


def count_stored(feature):
    feature.flush()
    return sum(row["count"] for row in feature.counts()["decisions"])


def count_spooled(feature):
    with closing(sqlite3.connect(feature.client.spool.path, timeout=60)) as spool:
        return spool.execute("SELECT count(*) FROM writes").fetchone()[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    logging.getLogger("demur").setLevel(logging.ERROR)
    inputs = [new_input() for _ in range(options.calls)]
    print(f"{'store':<13} burst s  stall ms  its CPU  copying  threads  lost  p50 ms  p99 ms")

    missed = False
    with (
        tempfile.TemporaryDirectory() as folder,
        Served(f"sqlite:///{folder}/served.db", "--quiet") as served,
        socket.create_server(("127.0.0.1", 0)) as silent,
    ):
        os.environ["DEMUR_SPOOL"] = folder
        local = Client(f"sqlite:///{folder}/local.db").feature("bench", **DECLARATION)
        remote = Client(served.url, served.key()).feature("bench", **DECLARATION)
        count = options.rounds + 1  # the first is for the calls that are made one at a time
        # Each round has a store of its own, so that its calls meet the hang afresh and wait in vain.
        hung_url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        hung = [Client(f"{hung_url}/{number}").feature("bench") for number in range(count)]
        stores = [
            ("SQLite", [local] * count, count_stored),
            ("server", [remote] * count, count_stored),
            ("hung server", hung, count_spooled),
        ]
        for name, features, count_safe in stores:
            p50, p99 = added_milliseconds(features[0], options.calls)
            burst, copying = median_bursts([feature.recorded(model) for feature in features[1:]], inputs)
            lost = options.calls * count - sum(map(count_safe, set(features)))
            row = f"{name:<13}{burst.seconds:>8.2f}{burst.longest_stall * 1_000:>10.0f}"
            row += f"{burst.longest_work * 1_000:>9.0f}{copying.longest_stall * 1_000:>9.0f}"
            row += f"{burst.threads:>9.0f}{lost:>6}{p50:>8.1f}{p99:>8.1f}"
            if burst.seconds > TARGET_SECONDS or burst.longest_stall > copying.longest_stall or lost:
                missed = True
                row += "  missed"
            print(row)
            for feature in features:
                feature.client.close()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
