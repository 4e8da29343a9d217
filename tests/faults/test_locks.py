"""Requests that meet a transaction which is still open on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from demur import Client, UnavailableError
from support.api import THREADS, checks, decision, in_force, rows, widget
from support.server import wait_for


@pytest.fixture
def threads(postgres_url):
    with Client(postgres_url) as client:
        yield client.feature("threads", **THREADS)


def test_a_frozen_holder_of_the_lock_is_an_outage_for_answers_only(threads, postgres_url, monkeypatch):
    monkeypatch.setattr("demur.store.transaction.WAIT_SECONDS", 0.05)
    with psycopg.connect(postgres_url) as frozen:
        frozen.execute("SELECT 1 FROM features FOR NO KEY UPDATE")
        threads.record(**decision())
        with pytest.raises(UnavailableError, match="lock timeout"):
            threads.answer("d", "t1", "disagreed", expected="skip")
    assert checks(threads) == []


def test_a_sealed_disagreement_never_lands_on_a_decision_that_takes_its_id(threads, postgres_url):
    threads.record(**decision("draft", "his"), subject="u2")
    ticket = threads.seal(**decision("today", "hers"), viewer="u1")
    with psycopg.connect(postgres_url) as other, ThreadPoolExecutor(1) as pool:
        other.execute("UPDATE decisions SET id = 'today'")  # as an insert would, it claims the id unseen
        disagreement = {"item": "t1", "answer": "disagreed", "expected": "skip"}
        answering = pool.submit(widget, threads.client, "answers", ticket, **disagreement)
        wait_for(lambda: rows(postgres_url, "SELECT 1 FROM pg_locks WHERE NOT granted"), "the answer to wait")
        other.commit()
        assert answering.result().status == 200
    assert [case["input"]["context"] for case in in_force(threads, unconfirmed=True)] == ["hers"]
