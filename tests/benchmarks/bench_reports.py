"""The cost of a report, a view and the queue beside an item that many viewers have reported.

It measures both databases, and two shapes: all the viewers saw one decision, or each saw a twin of their own,
as with sealed tickets. It fails if anything costs more than twice as much at the larger size.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from demur import Client
from support.api import THREADS, decision, widget
from support.crowds import report_by_crowd
from support.postgres import Postgres

ROUNDS = 30
MAX_RATIO = 2
SHAPES = {"one decision": False, "a twin each": True}


def new_ticket(threads, viewer, twins):
    """Make the ticket that one more viewer would be given."""
    if twins:
        return threads.seal(**decision(f"sealed for {viewer}"), viewer=viewer)
    return threads.ticket("d", viewer=viewer)


def time_one_round(threads, ticket):
    """Return the seconds that each request took. The undo leaves the item with as many reports as before."""
    client = threads.client
    disagreement = {"item": "t1", "answer": "disagreed", "expected": "skip", "note": "One more."}
    requests = {
        "report": lambda: widget(client, "answers", ticket, **disagreement).json["answer"],
        "view": lambda: widget(client, "view", ticket).json["items"][0]["mine"],
        "queue": lambda: threads.queue()["items"][0]["reports"],
        "undo": lambda: widget(client, "answers/retract", ticket, item="t1").json["retracted"],
    }
    seconds = {}
    for name, request in requests.items():
        start = time.perf_counter()
        result = request()
        seconds[name] = time.perf_counter() - start
        assert result, name
    return seconds


def measure(label, urls_by_size, twins):
    """Print a line for each kind of request, and return the largest ratio."""
    samples = defaultdict(list)
    with ExitStack() as stack:
        features = {}
        for size, url in urls_by_size.items():
            features[size] = stack.enter_context(Client(url)).feature("threads", **THREADS)
            report_by_crowd(features[size], size, twins=twins)
        # The sizes take turns, so that a busy moment falls on both.
        for number in range(ROUNDS):
            for size, threads in features.items():
                ticket = new_ticket(threads, f"late viewer {number}", twins)
                for name, seconds in time_one_round(threads, ticket).items():
                    samples[name, size].append(seconds)

    ratios = []
    for name in dict.fromkeys(name for name, _ in samples):
        small, large = (statistics.median(samples[name, size]) * 1_000 for size in urls_by_size)
        ratios.append(large / small)
        print(f"{label:<26}{name:<8}{small:>10.2f}{large:>10.2f}{large / small:>8.2f}", flush=True)
    return max(ratios)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs=2, default=[500, 5_000], metavar="VIEWERS")
    parser.add_argument("--only", choices=["sqlite", "postgresql"], help="measure one database")
    options = parser.parse_args()
    small, large = options.sizes
    print(f"{'median ms beside':<34}{small:>10,}{large:>10,}{'ratio':>8}")
    ratios = []
    if options.only != "postgresql":
        for shape, twins in SHAPES.items():
            with tempfile.TemporaryDirectory() as folder:
                urls = {size: f"sqlite:///{folder}/{size}.db" for size in options.sizes}
                ratios.append(measure(f"SQLite, {shape}", urls, twins))
    if options.only != "sqlite":
        with Postgres(durable=True) as postgres:
            for shape, twins in SHAPES.items():
                urls = {size: postgres.new_database() for size in options.sizes}
                ratios.append(measure(f"PostgreSQL, {shape}", urls, twins))
    if max(ratios) > MAX_RATIO:
        sys.exit(f"A request costs {max(ratios):.1f} times as much, and the target is {MAX_RATIO}.")


if __name__ == "__main__":
    main()
