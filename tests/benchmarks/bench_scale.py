"""Queue and answer time in stores of growing size, on both databases.

All the decisions are inside the queue's window, which is the worst case: older ones are never read.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from demur import Client
from support.api import THREADS, decision
from support.postgres import Postgres

MORNINGS = 15


def invented(count):
    """Three items each. One decision in a thousand failed."""
    rng = random.Random(0)
    for n in range(count):
        verdicts = {
            item: {"verdict": rng.choice(["comment", "skip", "skip"]), "confidence": round(rng.random(), 2)}
            for item in "abc"
        }
        yield decision(f"{n:07}", n, **verdicts) | ({} if n % 1_000 else {"output": {"error": "timeout"}})


def morning(threads):
    """The seconds that one queue took, and each of its answers."""
    start = time.perf_counter()
    entries = threads.queue()["items"]
    queue, answers = time.perf_counter() - start, []
    assert len(entries) == 20
    for place, entry in enumerate(entries):
        said = [{}, {"answer": "agreed"}, {"answer": "disagreed", "expected": "upvote"}][place % 3]
        start = time.perf_counter()
        threads.answer(entry["decision"], entry["item"], why=entry["why"], **said)
        answers.append(time.perf_counter() - start)
    return queue, answers


def measure(name, urls):
    with ExitStack() as stack:
        stores = {
            size: stack.enter_context(Client(url)).feature("threads", **THREADS) for size, url in urls.items()
        }
        for size, threads in stores.items():
            threads.record_many(invented(size))
        # The sizes take turns, so that a busy moment falls on all of them.
        mornings = [[morning(threads) for threads in stores.values()] for _ in range(MORNINGS)]
    first = None
    for size, taken in zip(stores, zip(*mornings, strict=True), strict=True):
        queue = statistics.median(queue for queue, _ in taken) * 1_000
        answer = statistics.median(one for _, answers in taken for one in answers) * 1_000
        first = first or (queue, answer)
        figures = f"{queue:>10.1f}{queue / first[0]:>7.2f}{answer:>11.2f}{answer / first[1]:>7.2f}"
        print(f"{name:<12}{size:>11,}{figures}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    sizes = parser.parse_args().sizes
    print(f"{'':<12}{'decisions':>11}{'queue ms':>10}{'ratio':>7}{'answer ms':>11}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        measure("SQLite", {size: f"sqlite:///{folder}/{size}.db" for size in sizes})
    with Postgres(durable=True) as postgres:
        measure("PostgreSQL", {size: postgres.new_database() for size in sizes})


if __name__ == "__main__":
    main()
