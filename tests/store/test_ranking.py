"""The queue's index follows answers: it gives the right list, and does not read past answered items."""

import random
from collections import Counter

import pytest
from sqlalchemy import Engine, event

from demur import Client
from demur.store import question_pool
from support.api import THREADS, Clock, asked, decision


@pytest.fixture
def steps():
    """Counts SQLite's steps, in hundreds. Unlike time, they do not depend on the machine."""
    counted = Counter()

    def count(driver, _):
        driver.set_progress_handler(lambda: counted.update(["all"]), 100)

    event.listen(Engine, "connect", count)
    yield counted
    event.remove(Engine, "connect", count)


@pytest.mark.system
@pytest.mark.parametrize("overlap", [False, True])
def test_the_queue_does_no_more_work_after_a_larger_partly_labelled_import(steps, overlap):
    def work(name, size):
        feature = client.feature(name, **THREADS)
        verdicts = {
            "labelled": {"verdict": "comment", "confidence": 0.1},
            "open": {"verdict": "comment", "confidence": 0.9},
            "hidden": "skip",
        }
        feature.record_many(decision(n, n, **verdicts) for n in range(size))
        label = {"item": "labelled", "answer": "agreed", "source": "import", "reviewer": "bo"}
        feature.answer_many({"decision": n, **label} for n in range(size))
        steps.clear()
        listed = Counter(item for _, item, _ in asked(feature, overlap=overlap))
        assert listed.keys() == {"labelled" if overlap else "open", "hidden"}
        return steps["all"]

    with Client() as client:
        assert 0 < work("large", 2_500) < 1.25 * work("small", 1_000)  # both fill the pool


def test_answers_and_retractions_leave_the_candidates_of_a_plain_sort(database_url, monkeypatch):
    monkeypatch.setattr(question_pool, "POOL_ITEMS", {"shown": 300})  # which leaves no room for a random draw
    rng, clock = random.Random(3), Clock(monkeypatch)
    confidences = {(str(n), item): rng.random() for n in range(260) for item in "abc"}
    best_first = sorted(confidences, key=confidences.get)
    with Client(database_url) as client:
        threads = client.feature("threads", **THREADS)
        for numbers in (range(100), range(100, 260)):
            for_two_days = [
                decision(
                    n, n, **{i: {"verdict": "comment", "confidence": confidences[str(n), i]} for i in "abc"}
                )
                for n in numbers
            ]
            threads.record_many(each | {"at": "2026-01-01T00:00:00Z"} for each in for_two_days)
            clock.advance(1)
        answered = set()
        for _ in range(4):
            new = rng.sample([ref for ref in best_first[:400] if ref not in answered], 70)
            threads.answer_many({"decision": id, "item": item, "answer": "agreed"} for id, item in new)
            answered.update(new)
            for ref in rng.sample(sorted(answered), 10):
                threads.retract(*ref)
                answered.remove(ref)
            expected = [ref for ref in best_first if ref not in answered]
            assert {entry[:2] for entry in asked(threads, limit=300)} == set(expected[:300])
        overlapping = asked(threads, limit=300, reviewer="bo", overlap=True)
        assert {entry[:2] for entry in overlapping} == set(best_first[:300])
