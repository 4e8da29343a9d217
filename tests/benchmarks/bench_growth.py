"""What a request or a job costs at ten times the size, in the shapes that are hardest for the store.

A request may cost at most twice as much, and a job over everything at most twelve times. No job may hold
up another writer for a second.
"""

import argparse
import statistics
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from demur import Client
from support.api import THREADS, decision, widget
from support.postgres import Postgres

REQUEST_TARGET = 2
JOB_TARGET = 12
MAX_WAIT_SECONDS = 1


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def queue_after_import(client, size):
    """Label one of the two items of each decision, and time the queue."""
    threads = client.feature("threads", **THREADS)
    threads.record_many(decision(n, n) for n in range(size))
    threads.answer_many(
        {"decision": n, "item": "t1", "answer": "agreed", "source": "import"} for n in range(size)
    )
    return lambda: statistics.median(seconds(threads.queue) for _ in range(9))


def answers_on_one_decision(client, size):
    """Time a batch of 100 answers on a decision with `size` hidden items, all of which must be read."""
    threads = client.feature("threads", **THREADS)
    verdicts = {f"t{n}": {"verdict": "skip", "confidence": n % 97 / 100} for n in range(size)}
    threads.record(**decision(**verdicts))
    batch = [{"decision": "d", "item": f"t{n}", "answer": "agreed"} for n in range(100)]
    return lambda: seconds(lambda: threads.answer_many(batch))


def prune_twins(client, size):
    """Time pruning decisions with one input, each with a viewer's report that a reviewer rejected."""
    threads = client.feature("threads", **THREADS, keep_days=0)
    threads.record_many(decision(n) for n in range(size))
    for n in range(size):
        ticket = threads.ticket(n, viewer=f"viewer {n}")
        assert widget(client, "answers", ticket, item="t1", answer="disagreed", expected="skip").status == 200
    threads.answer(0, "t1", "agreed")
    return lambda: seconds(threads.prune)


SHAPES = [
    ("The queue after a partly labelled import", queue_after_import, 5_000, REQUEST_TARGET),
    ("100 answers on one large decision", answers_on_one_decision, 2_000, JOB_TARGET),
    ("Pruning decisions with one input", prune_twins, 500, JOB_TARGET),
]


@contextmanager
def other_writer(url):
    """Record for another feature until the block ends. Gives the list of how long each write took."""
    waits, stop = [], threading.Event()
    with Client(url) as client:
        other = client.feature("other", **THREADS)

        def write():
            while not stop.wait(0.05):
                waits.append(seconds(lambda: other.record(**decision(len(waits)))))

        thread = threading.Thread(target=write)
        thread.start()
        try:
            yield waits
        finally:
            stop.set()
            thread.join()


def measure(database, new_url, scale):
    """Print a line for each shape, and return whether all met their targets."""
    all_met = True
    for title, prepare, size, target in SHAPES:
        sizes = [int(size * scale), int(size * scale) * 10]
        times, longest_wait = [], 0
        for each in sizes:
            url = new_url()
            with Client(url) as client:
                timed = prepare(client, each)
                with other_writer(url) as waits:
                    times.append(timed())
            longest_wait = max([longest_wait, *waits])
        ratio = times[1] / times[0]
        all_met &= ratio <= target and longest_wait < MAX_WAIT_SECONDS
        print(
            f"{database:<11}{title:<42}{sizes[0]:>6,}: {times[0] * 1_000:>6.0f} ms{sizes[1]:>8,}: "
            f"{times[1] * 1_000:>6.0f} ms  {ratio:>4.1f}x of {target}x  other writer {longest_wait:.2f} s",
            flush=True,
        )
    return all_met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=float, default=1, help="multiply every size by this")
    scale = parser.parse_args().scale
    with tempfile.TemporaryDirectory() as folder:
        on_sqlite = measure("SQLite", lambda: f"sqlite:///{tempfile.mkdtemp(dir=folder)}/demur.db", scale)
    with Postgres(durable=True) as postgres:
        on_postgresql = measure("PostgreSQL", postgres.new_database, scale)
    sys.exit(0 if on_sqlite and on_postgresql else "A target was missed.")


if __name__ == "__main__":
    main()
