"""Pins, on both databases and by both ways in."""

import pytest

from demur import InputError, NotFoundError
from support.api import checks, decision, in_force, items, report, withdrawals

T1_IS_COMMENT = {"op": "verdict", "item": "t1", "is": "comment"}
T2_IS_SKIP = {"op": "verdict", "item": "t2", "is": "skip"}


def test_a_pin_needs_an_agreement_and_lasts_while_it_stands(threads):
    threads.record(**decision(t1="comment", t2="skip", t3="skip"))
    threads.answer("d", "t3")
    report(threads, "d", "t3", "v1", "agreed")
    for item in ("t3", None):
        with pytest.raises(InputError, match="explicitly agreed"):
            threads.pin("d", item, shape="ordinary day")
    threads.answer_many({"decision": "d", "item": item, "answer": "agreed"} for item in ("t1", "t2"))
    ids = threads.pin("d", shape="ordinary day")
    assert [(case["id"], case["shape"]) for case in in_force(threads)] == [(id, "ordinary day") for id in ids]
    assert checks(threads) == [T1_IS_COMMENT, T2_IS_SKIP]
    assert [(entry["item"], entry["pin"]) for entry in threads.queue(case=ids[0])["items"]] == [
        ("t1", "ordinary day")
    ]

    threads.answer("d", "t1", "disagreed", expected="skip", reviewer="bo")
    assert checks(threads) == [T2_IS_SKIP]
    threads.retract("d", "t1", reviewer="bo")
    assert len(checks(threads)) == 2
    threads.retract("d", "t1")
    assert threads.unpin("d") == 1
    assert withdrawals(threads) == ["retracted", "unpinned"]
    with pytest.raises(NotFoundError, match="was withdrawn"):
        threads.queue(case=ids[0])


def test_an_empty_invalid_or_failed_decision_is_pinned_whole(threads):
    outputs = {
        "empty": {"verdicts": {}},
        "invalid": "oops",
        "failed": {"error": "x"},
        "prose": {"prose": "Hi"},
    }
    for id, output in outputs.items():
        threads.record(items() if id == "empty" else items(id), output, id=id)
        if id != "prose":
            threads.pin(id, shape=id)
    with pytest.raises(InputError, match="Prose alone"):
        threads.pin("prose", shape="x")
    assert [(case["checks"], case["recorded"]) for case in in_force(threads)] == [
        ([], outputs[id]) for id in ("empty", "invalid", "failed")
    ]
