"""The background sender: batches, threads, and stores that are slow or hung."""

import asyncio
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from demur import Client, forks
from demur.client import sender
from support.api import THREADS, items
from support.server import wait_for

OUTPUT = {"verdicts": {"t1": "upvote"}}


async def judge(input):
    return OUTPUT


def record_at_once(features, count):
    """Make `count` concurrent decorated calls of each feature, and return the decisions."""

    async def burst():
        judges = [feature.recorded(judge) for feature in features] * count
        return await asyncio.gather(*(decorated.record(items("t1")) for decorated in judges))

    return asyncio.run(burst())


def test_a_burst_is_sent_in_batches_on_a_fixed_number_of_threads(gateway, no_retries, monkeypatch):
    started = []
    start = threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: (started.append(self.name), start(self)))
    with gateway.client() as first, gateway.client() as second:
        decisions = record_at_once([first.feature("threads"), second.feature("threads")], 150)
    assert all(decision.stored for decision in decisions)
    assert gateway.decision_count() == 300
    assert len(gateway.paths) < 100
    assert len([name for name in started if name.startswith("demur-")]) <= 11


def test_a_hung_store_does_not_starve_another(silent_port, monkeypatch):
    monkeypatch.setattr(sender, "_REQUEST_SECONDS", 3_600)
    monkeypatch.setattr(sender, "WAIT_SECONDS", 0.05)
    hung_clients = [Client(f"http://127.0.0.1:{silent_port}") for _ in range(20)]
    decisions = record_at_once([client.feature("threads") for client in hung_clients], 2)
    assert not any(decision.stored for decision in decisions)

    monkeypatch.setattr(sender, "WAIT_SECONDS", 60)
    with Client() as healthy:
        assert record_at_once([healthy.feature("threads", **THREADS)], 1)[0].stored
    for client in hung_clients:
        client.close()


def test_a_decision_is_not_called_stored_before_the_store_says_so(gateway, product, monkeypatch):
    monkeypatch.setattr(sender, "WAIT_SECONDS", 0.05)
    gateway.may_reply.clear()
    (decision,) = record_at_once([product], 1)
    assert (decision.status, decision.stored, decision.problems) == ("ok", False, [])
    wait_for(product.client.spool.exists, "the decision to be spooled")
    gateway.may_reply.set()
    product.flush()
    assert gateway.decision_count() == 1


def test_a_slow_store_still_gets_what_a_broken_spool_could_not_keep(gateway, monkeypatch, caplog):
    monkeypatch.setattr(sender, "WAIT_SECONDS", 0.05)
    Path("a-file").touch()
    monkeypatch.setenv("DEMUR_SPOOL", "a-file/spool")
    gateway.may_reply.clear()
    with gateway.client() as client:
        decorated = client.feature("threads").recorded(lambda input: OUTPUT)
        for _ in range(3):
            decorated(items("t1"))
        gateway.may_reply.set()
        wait_for(lambda: gateway.decision_count() == 3, "the decisions")
    assert "is lost" not in caplog.text


def test_a_locked_spool_holds_up_no_call_and_loses_nothing(gateway, product, no_retries, monkeypatch):
    gateway.is_down = True
    record_at_once([product], 1)
    monkeypatch.setattr(sender, "WAIT_SECONDS", 0.05)
    with closing(sqlite3.connect(product.client.spool.path)) as other_process:
        other_process.execute("BEGIN EXCLUSIVE")
        assert [decision.problems for decision in record_at_once([product], 3)] == [[]] * 3
    gateway.is_down = False
    product.flush()
    assert gateway.decision_count() == 4


def test_one_refused_decision_does_not_stop_its_batch(gateway, product, no_retries, caplog):
    async def burst():
        decorated = product.recorded(judge)
        await asyncio.gather(decorated(items("t1")), decorated(items("t1", "t1")), decorated(items("t1")))

    asyncio.run(burst())
    counts = {row["status"]: row["count"] for row in gateway.store.counts()["decisions"]}
    assert counts == {"ok": 2}
    assert [(loss["kind"], loss["count"]) for loss in gateway.store.status()["losses"]] == [("lost", 1)]
    assert "input.items[1].id" in caplog.text


@pytest.mark.parametrize("is_new_process", [True, False])
def test_a_call_is_kept_when_no_thread_can_be_started(
    gateway, product, no_retries, monkeypatch, is_new_process
):
    """Python 3.12 and later start no thread once the program has begun to exit."""
    start = threading.Thread.start

    def refuse(thread):
        if thread.name.startswith("demur-") and (is_new_process or thread.name != "demur-spool"):
            raise RuntimeError("can't create new thread at interpreter shutdown")
        start(thread)

    monkeypatch.setattr(sender, "WAIT_SECONDS", 2)
    monkeypatch.setattr(sender, "_senders", forks.PerProcess(dict))
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert record_at_once([product], 1)[0].problems == []
    product.flush()
    assert gateway.decision_count() == 1


def test_a_plain_call_inside_an_event_loop_does_not_wait_for_that_loop(product, monkeypatch):
    monkeypatch.setattr(sender, "_STORE_SHARE", 1_000)  # so that nothing else wakes the sender
    judge = product.recorded(lambda input: OUTPUT)

    async def handler():
        return [judge.record(items("t1")).stored for _ in range(2)]

    assert asyncio.run(handler()) == [True, True]
