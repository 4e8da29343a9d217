"""Actions, tickets and erasures that concern a decision which has not reached the store yet."""

import asyncio
import logging
from pathlib import Path

import pytest

from demur import Client, ConflictError, InputError, NotFoundError, UnavailableError
from demur.client import sender
from support.api import decision, items, rows, widget
from support.server import wait_for

OUTPUT = {"verdicts": {"t1": "upvote"}}

pytestmark = pytest.mark.usefixtures("no_retries")


def spool(gateway, product, id="d", **details):
    """Make a decorated call while the store is down, and leave it down."""
    gateway.is_down = True
    judge = product.recorded(lambda input: OUTPUT)
    assert not judge.record(items("t1", text=f"Text of {id}"), id=id, **details).stored


def actions():
    return rows("sqlite:///demur.db", "SELECT did FROM actions ORDER BY did")


def spool_bytes():
    return b"".join(path.read_bytes() for path in Path(".spool").iterdir())


def test_actions_are_kept_behind_their_decisions_and_the_last_one_stands(gateway, product):
    spool(gateway, product, "a")
    spool(gateway, product, 7)
    assert product.acted("a", "t1", did="upvote") is False
    assert asyncio.run(product.aacted("a", "t1", did="comment")) is False
    assert product.acted(7, "t1", did="skip") is False
    with pytest.raises(UnavailableError):
        product.acted_many([{"decision": 7, "item": "t1", "did": "upvote"}])
    with pytest.raises(UnavailableError):
        product.acted("another", "t1", did="skip")

    gateway.is_down = False
    assert product.flush() == 2
    assert actions() == [("comment",), ("skip",)]


def test_once_the_store_is_back_an_action_sends_its_decision_first(gateway, product):
    spool(gateway, product, "a")
    spool(gateway, product, "b")
    product.acted("a", "t1", did="comment")
    gateway.is_down = False
    with gateway.client() as client:  # it shares only the spool, as another process would
        threads = client.feature("threads")
        assert threads.acted("a", "t1", did="skip") is True
        results = threads.acted_many({"decision": id, "item": "t1", "did": "upvote"} for id in ("b", "c"))
        assert (results[0], results[1]["error"]["code"]) == ({"differs": False}, "not_found")
    assert product.flush() == 0
    assert actions() == [("skip",), ("upvote",)]


def test_a_wrong_action_is_still_refused(gateway, product):
    spool(gateway, product)
    gateway.is_down = False
    with pytest.raises(InputError, match="not a verdict"):
        product.acted("d", "t1", did="banana")
    with pytest.raises(NotFoundError):
        product.acted("another", "t1", did="skip")


def test_an_action_waits_for_a_decision_in_the_senders_queue(product):
    @product.recorded
    async def judge(input):
        return OUTPUT

    async def handler():
        call = asyncio.create_task(judge.record(items("t1"), id="d"))
        await asyncio.sleep(0)
        call.cancel()
        return await product.aacted("d", "t1", did="skip")

    assert asyncio.run(handler()) is True


def test_a_ticket_or_an_answer_sends_its_decision_first(gateway, product):
    for id in "abc":
        spool(gateway, product, id)
    gateway.is_down = False
    assert widget(gateway.store.client, "view", product.ticket("a", viewer="v")).status == 200
    assert product.answer("b", "t1", "disagreed", expected="skip")["case"]
    assert product.decision("c")["status"] == "ok"


def test_erasing_removes_the_subjects_text_from_the_spool(gateway, product):
    spool(gateway, product, "hers", subject=42)
    spool(gateway, product, "his", subject="user-7")
    product.acted("hers", "t1", did="skip")
    gateway.is_down = False
    product.client.erase("42")
    assert (b"hers" in spool_bytes(), b"Text of his" in spool_bytes()) == (False, True)
    assert product.flush() == 1


def test_a_decision_from_before_an_erasure_elsewhere_is_dropped_quietly(gateway, product, caplog):
    spool(gateway, product, "before", subject="user-42")
    product.acted("before", "t1", did="skip")
    gateway.store.client.erase("user-42")  # by the database's URL, which has another spool
    spool(gateway, product, "after", subject="user-42")
    gateway.is_down = False
    assert product.flush() == 1
    assert rows("sqlite:///demur.db", "SELECT id FROM decisions") == [("after",)]
    assert b"before" not in spool_bytes()
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []


def test_a_slow_reply_does_not_bring_an_erased_decision_back(gateway, product, monkeypatch):
    monkeypatch.setattr(sender, "WAIT_SECONDS", 0.05)
    gateway.may_reply.clear()
    product.recorded(lambda input: OUTPUT).record(items("t1"), subject="user-42")
    wait_for(lambda: gateway.decision_count() and b"user-42" in spool_bytes(), "the store and the spool")
    assert gateway.store.client.erase("user-42")["decisions"] == 1
    gateway.may_reply.set()
    product.flush()
    assert rows("sqlite:///demur.db", "SELECT id FROM decisions") == []


def test_the_time_of_a_decision_is_that_of_the_call(gateway, product, monkeypatch):
    def erase_meanwhile(*_):
        gateway.is_down = False
        gateway.store.client.erase("user-42")
        return 0

    monkeypatch.setattr("demur.client.transport._RETRY_PAUSES", (0,))
    monkeypatch.setattr("demur.client.transport.random.uniform", erase_meanwhile)  # it sizes the pause
    gateway.is_down = True
    with pytest.raises(ConflictError, match="was erased"):
        product.record(**decision(), subject="user-42")
    gateway.is_down = True
    (result,) = product.record_many([{**decision(), "subject": "user-42"}])
    assert result["error"]["code"] == "erased"


def test_erasing_makes_no_spool():
    with Client() as client:
        client.erase("user-42")
    assert not Path(".spool").exists()
