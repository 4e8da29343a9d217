"""What is lost after the call has returned is counted in the store, and large decisions are not lost."""

import base64
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from demur.client import sender
from demur.domain import limits
from support.api import items
from support.server import wait_for

OUTPUT = {"verdicts": {"t1": "upvote"}}

pytestmark = pytest.mark.usefixtures("no_retries")


@pytest.fixture
def judge(product):
    return product.recorded(lambda input: OUTPUT)


def losses(gateway):
    status = gateway.store.status()
    assert status["failed"] == 0
    return [(loss["kind"], loss["count"]) for loss in status["losses"]]


def test_a_decision_that_is_refused_after_spooling(gateway, product, judge, caplog):
    gateway.is_down = True
    judge(items("t1"))
    judge(items("private", "private"))
    gateway.is_down = False
    assert product.flush() == 1
    assert losses(gateway) == [("lost", 1)]
    assert "private" in caplog.text
    assert "private" not in str(gateway.store.status())


def test_decisions_that_a_full_spool_drops(gateway, product, judge, monkeypatch):
    monkeypatch.setattr(limits, "SPOOL_BYTES", 200_000)
    gateway.is_down = True
    dropped = [bool(judge.record(items("t1", text="x" * 40_000)).problems) for _ in range(30)]
    assert dropped == [False] * 4 + [True] * 26
    product.client.sender.wait_for_queued()
    assert ("threads", "losses", 1) in product.client.spool.count()  # one running total

    gateway.is_down = False
    assert product.flush() == 4
    assert losses(gateway) == [("lost", 26)]


def test_without_a_spool_a_decision_is_retried_from_memory(gateway, monkeypatch):
    monkeypatch.setenv("DEMUR_SPOOL", "x" * 300)
    with gateway.client() as client:
        judge = client.feature("threads").recorded(lambda input: OUTPUT)
        gateway.is_down = True
        assert not judge.record(items("t1")).stored
        gateway.is_down = False
        assert judge.record(items("t1")).stored
    assert gateway.decision_count() == 2


@pytest.mark.parametrize("is_down", [False, True])
def test_a_pdf_of_10_mb_arrives_whole(gateway, product, judge, is_down):
    pdf = "data:application/pdf;base64," + base64.b64encode(random.Random(1).randbytes(10 * 2**20)).decode()
    gateway.is_down = is_down
    assert judge.record(items("t1", scan=pdf), id="d").stored != is_down
    gateway.is_down = False
    product.flush()
    product.answer("d", "t1", "disagreed", expected="skip")
    (case,) = product.cases()
    assert case["input"]["items"][0]["scan"] == pdf


@pytest.mark.parametrize("size", [limits.DECISION_BYTES, limits.BATCH_BYTES])
def test_past_the_limit_the_call_is_unharmed_and_the_limit_is_named(threads, caplog, size):
    assert threads.recorded(lambda input: OUTPUT)(items("t1", scan="x" * size)) is OUTPUT
    (loss,) = threads.status()["losses"]
    assert "DEMUR_MAX_DECISION_MIB" in loss["reason"]
    assert "DEMUR_MAX_DECISION_MIB" in caplog.text


def test_threads_that_count_one_reason_share_a_total(gateway, product):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: product.count_loss("unrecorded", "An invented reason."), range(200)))
    product.flush()
    assert losses(gateway) == [("unrecorded", 200)]


@pytest.mark.system
def test_a_store_that_comes_and_goes_loses_nothing(gateway, product, judge, monkeypatch):
    monkeypatch.setattr(sender, "WAIT_SECONDS", 0.05)
    monkeypatch.setattr(sender, "_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(sender, "REST_SECONDS", 0.05)
    chance = random.Random(3)

    def call(number):
        if number % 10 == 0:
            gateway.is_down = chance.random() < 0.4
            (gateway.may_reply.clear if chance.random() < 0.3 else gateway.may_reply.set)()
        return judge.record(items("t1"), id=number).problems

    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(call, range(400)))
    gateway.is_down = False
    gateway.may_reply.set()
    wait_for(lambda: gateway.decision_count() == 400, "the sender to catch up by itself")
    assert losses(gateway) == []
