"""What a caller said last stands, and a reviewer's writes wait in the spool for that reviewer alone."""

import threading
import time
from types import SimpleNamespace

import pytest

from demur import UnavailableError
from demur.client import transport
from demur.client.sender import Sender, Write
from demur.client.spool import Spool
from demur.domain import clock
from support.api import checks, decision

HOUR = 3_600_000


@pytest.mark.parametrize("clock_error", [0, -HOUR, HOUR])
@pytest.mark.parametrize("is_retracted", [False, True])
def test_an_answer_that_timed_out_does_not_replace_a_later_word(
    gateway, monkeypatch, clock_error, is_retracted
):
    wrong_clock = SimpleNamespace(now_in_milliseconds=lambda: clock.now_in_milliseconds() + clock_error)
    monkeypatch.setattr(transport, "clock", wrong_clock)
    gateway.store.record(**decision())
    gateway.store.answer("d", "t1", "agreed")
    may_arrive, has_arrived = threading.Event(), threading.Event()
    app = gateway._app

    def stall_one(environ, start_response):
        gateway._app = app
        may_arrive.wait()
        reply = app(environ, start_response)
        has_arrived.set()
        return reply

    with gateway.client(timeout=60) as client:
        threads = client.feature("threads")
        threads.describe()
        gateway._app = stall_one
        with pytest.raises(UnavailableError):
            threads.answer("d", "t1", "disagreed", expected="upvote", timeout=0.5)
        time.sleep(0.01)
        if is_retracted:
            assert threads.retract("d", "t1")
        else:
            assert "superseded" not in threads.answer("d", "t1", "disagreed", expected="skip")
        may_arrive.set()
        assert has_arrived.wait(60)
    assert [check["is"] for check in checks(gateway.store)] == ([] if is_retracted else ["skip"])


def test_a_reviewers_writes_outlive_the_review_and_go_in_order_under_that_reviewer(gateway, product):
    def sender_of(reviewer):
        return Sender(Spool(product.client.store_id, reviewer))

    product.record(**decision())
    item = {"decision": "d", "item": "t1"}
    gateway.is_down = True
    first = sender_of("ada")
    first.keep([Write(product, "answers", {**item, "answer": "agreed"}), Write(product, "pins", item)])
    first.keep([Write(product, "answers", {**item, "item": "absent"})])
    assert not first.flush(60)
    assert "502" in first.error
    assert [write.is_spooled for write in first.unsent()] == [True] * 3
    first.close()

    gateway.is_down = False
    assert (sender_of("bo").resume(product), product.flush()) == ([], 0)
    second = sender_of("ada")
    left = second.resume(product)
    assert second.flush(60)
    agreed, pinned, refused = (write.result.result() for write in left)
    assert (agreed.reply["answer"], len(pinned.reply["cases"])) == ("agreed", 1)
    assert refused.refusal["code"] == "not_found"
    assert product.client.spool.count() == []
