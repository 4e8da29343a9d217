"""A batch gives each entry its own result, and never keeps other writers waiting for long."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from demur import Client
from demur.api import routing
from demur.store.transaction import FeatureTransaction
from support.api import THREADS, decision


@pytest.fixture
def threads():
    with Client() as client:
        yield client.feature("threads", **THREADS)


@pytest.fixture
def answers_seen_by_another_writer(monkeypatch):
    """Take the write lock whenever a batch lets go of it, and note how many answers were stored by then."""
    counts = []

    def take_the_lock():
        with closing(sqlite3.connect("demur.db", timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
            counts.extend(other.execute("SELECT count(*) FROM answers").fetchone())

    monkeypatch.setattr(routing, "yield_write_lock", take_the_lock)
    return counts


def agree_with_new_items(threads, count):
    verdicts = {f"t{number}": "comment" for number in range(count)}
    threads.record(**decision(**verdicts))
    results = threads.answer_many({"decision": "d", "item": item, "answer": "agreed"} for item in verdicts)
    assert [result["answer"] for result in results] == ["agreed"] * count


def test_a_transaction_ends_when_its_time_is_up(threads, answers_seen_by_another_writer, monkeypatch):
    monkeypatch.setattr(routing, "_MAX_SECONDS_PER_TRANSACTION", 0)
    agree_with_new_items(threads, 4)
    assert answers_seen_by_another_writer == [1, 2, 3]


def test_a_transaction_ends_after_a_hundred_entries(threads, answers_seen_by_another_writer, monkeypatch):
    monkeypatch.setattr(routing, "_MAX_SECONDS_PER_TRANSACTION", 1_000)
    agree_with_new_items(threads, 101)
    assert answers_seen_by_another_writer == [100]


def test_results_keep_the_order_of_their_entries(threads):
    invalid, conflicting = {"input": 1}, decision("a", about="something else")
    results = threads.record_many([invalid, decision("a"), invalid, conflicting, decision("b"), invalid])
    outcomes = [result.get("id") or result["error"]["status"] for result in results]
    assert outcomes == [422, "a", 422, 409, "b", 422]


def test_loading_a_large_decision_does_not_use_up_the_time(
    threads, answers_seen_by_another_writer, monkeypatch
):
    seconds = 0
    load = FeatureTransaction.decision

    def load_slowly(tx, id):
        nonlocal seconds
        if not hasattr(tx, "has_loaded"):
            tx.has_loaded = True
            seconds += 5
        return load(tx, id)

    monkeypatch.setattr(FeatureTransaction, "decision", load_slowly)
    monkeypatch.setattr(routing, "time", SimpleNamespace(monotonic=lambda: seconds))
    agree_with_new_items(threads, 4)
    assert answers_seen_by_another_writer == []
