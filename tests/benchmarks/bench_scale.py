"""Times the queue and an answer in stores of growing size, on both databases.

All the decisions are inside the queue's window. That is the worst case, since older ones are never read.

The first 10,000 decisions are recorded through the client. The rest are copies of their rows, each with an id
and an input of its own, because recording a million would take a quarter of an hour.
"""

import argparse
import itertools
import random
import statistics
import string
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from sqlalchemy import func, insert, select

from demur import Client
from demur.store.connection.database import Database
from demur.store.tables import decisions
from support.api import THREADS
from support.postgres import Postgres

QUEUE_LENGTH = 20
RECORDED = 10_000  # decisions
VOCABULARY = 20_000
FAILURE_EVERY = 1_000  # decisions
# The reviewer gives these in turn.
ANSWERS = [{"answer": "deferred"}, {"answer": "agreed"}, {"answer": "disagreed", "expected": "upvote"}]


def invent_decisions(word_count):
    """Yield decisions of one item each, as `watch` records them. A few are failed calls.

    A few of the made-up words are common and most are rare, as in a real language.
    """
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(VOCABULARY)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    for number in range(RECORDED):
        text = " ".join(rng.choices(words, cum_weights=weights, k=word_count))
        item = {"id": "1", "title": f"Thread {number}", "text": text}
        verdict = {"verdict": rng.choice(["comment", "skip", "skip"]), "confidence": round(rng.random(), 2)}
        output = {"verdicts": {"1": verdict}}
        if number % FAILURE_EVERY == 0:
            output = {"error": "timeout"}
        yield {"id": f"{number:07}", "input": {"items": [item]}, "output": output}


def copy_decisions(url, size):
    """Copy the recorded decisions until the store has `size`. Each copy gets another decision's text."""
    other = decisions.alias()
    database = Database(url)
    for copy in range(1, size // RECORDED):
        values = {column.name: column for column in decisions.c if column.name != "pk"}
        values["id"] = decisions.c.id + f"-{copy}"
        values["input_text"] = func.replace(other.c.input_text, "Thread ", f"Thread {copy}-")
        rows = select(*values.values()).where(decisions.c.pk <= RECORDED)
        rows = rows.join_from(decisions, other, other.c.pk == (decisions.c.pk + copy) % RECORDED + 1)
        with database.write() as connection:
            connection.execute(insert(decisions).from_select(values, rows))
    database.close()


def fill(feature, url, size, word_count):
    """Give a new store `size` decisions."""
    feature.record_many(invent_decisions(word_count))
    copy_decisions(url, size)
    assert sum(row["count"] for row in feature.counts()["decisions"]) == size


def review_once(feature):
    """Fetch one queue and answer it. Return the seconds that the queue took, and those of each answer."""
    start = time.perf_counter()
    entries = feature.queue()["items"]
    queue_seconds = time.perf_counter() - start
    assert len(entries) == QUEUE_LENGTH

    answer_seconds = []
    for entry, answer in zip(entries, itertools.cycle(ANSWERS)):
        start = time.perf_counter()
        feature.answer(entry["decision"], entry["item"], why=entry["why"], **answer)
        answer_seconds.append(time.perf_counter() - start)
    return queue_seconds, answer_seconds


def measure(database_name, urls_by_size, options):
    """Fill a store of each size, and print its median times with their ratios to the first size's."""
    queue_times = defaultdict(list)
    answer_times = defaultdict(list)
    with ExitStack() as stack:
        features = {}
        for size, url in urls_by_size.items():
            features[size] = stack.enter_context(Client(url)).feature("threads", **THREADS)
            fill(features[size], url, size, options.words)
        # The sizes take turns, so that a busy moment on the machine falls on all of them.
        for _ in range(options.reviews):
            for size, feature in features.items():
                queue_seconds, answer_seconds = review_once(feature)
                queue_times[size].append(queue_seconds)
                answer_times[size] += answer_seconds

    first_size = next(iter(urls_by_size))
    for size in urls_by_size:
        line = f"{database_name:<12}{size:>11,}"
        for times in (queue_times, answer_times):
            median = statistics.median(times[size])
            line += f"{median * 1_000:>11.2f}{median / statistics.median(times[first_size]):>7.2f}"
        print(line)


def main():
    """Measure SQLite, and then PostgreSQL."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sizes", type=int, nargs="+", default=[10_000, 1_000_000], help="multiples of 10,000"
    )
    parser.add_argument("--reviews", type=int, default=15, help="queues to answer in each store")
    parser.add_argument(
        "--words", type=int, default=220, help="in an item; 220 use up the queue's budget of text"
    )
    options = parser.parse_args()
    print(f"{'':<12}{'decisions':>11}{'queue ms':>11}{'ratio':>7}{'answer ms':>11}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        measure("SQLite", {size: f"sqlite:///{folder}/{size}.db" for size in options.sizes}, options)
    with Postgres(durable=True) as postgres:
        measure("PostgreSQL", {size: postgres.new_database() for size in options.sizes}, options)


if __name__ == "__main__":
    main()
