"""Pins, by `p` in the review and by `demur pin`."""

import pytest

from cli.review_ui.scene import asked, cases, disagree, done, leave, record, reviewing, should_be
from support.command import demur

PROMPT = "Name what it shows?"


def shapes(feature):
    return {case["checks"][0]["item"]: case["shape"] for case in cases(feature)}


def test_p_agrees_and_pins_under_a_suggested_shape_or_any_other(threads):
    record(threads)
    with reviewing("threads") as terminal:
        terminal.press("p", until=PROMPT)
        terminal.press("escape", until="Thread 2")
        assert asked(threads) == ["t1", "t2", "t3"]
        terminal.press("p", until=PROMPT)
        terminal.press("4", until="Pinned as buried urgent")
        terminal.press("p", until=PROMPT)
        terminal.send("2 deadlines")
        terminal.wait_for("›    2 deadlines")
        terminal.press("enter", until="Pinned as 2 deadlines")
        assert "pinned: 2" in leave(terminal)
    assert shapes(threads) == {"t1": "buried urgent", "t2": "2 deadlines"}
    assert should_be("t1", "comment") in [case["checks"][0] for case in cases(threads)]


def test_a_pin_can_be_removed_replaced_and_undone(threads):
    record(threads, 2)
    with reviewing("threads") as terminal:
        terminal.press("p", until=PROMPT)
        terminal.press("6", until="Pinned as ordinary day")
        terminal.press("k", until="─ Item 1")
        terminal.press("p", until="remove the pin")
        terminal.press("0", until="Pin removed")
        assert shapes(threads) == {}
        terminal.press("u", until="Undone")
        assert shapes(threads) == {"t1": "ordinary day"}
        disagree(terminal, "3")
        assert shapes(threads) == {"t1": None}
        terminal.press("k", until="─ Item 1")
        terminal.press("p", until="A disagreement is a case already")
        terminal.press("u", until="Undone")
        assert shapes(threads) == {"t1": "ordinary day"}
        terminal.press("u", until=done(0))
        leave(terminal)
    assert (shapes(threads), asked(threads)) == ({}, ["t1", "t2"])


def test_the_command_pins_what_was_agreed_and_removes_it(threads):
    record(threads)
    for item in ("t1", "t2"):
        threads.answer("today", item, answer="agreed")
    pinned = demur(
        "pin", "threads", "today", "--shape", "saturated", "--note", "A full day.", "--json"
    ).json()
    assert sorted(pinned["cases"]) == sorted(case["id"] for case in cases(threads))
    assert shapes(threads) == {"t1": "saturated", "t2": "saturated"}
    assert {case["note"] for case in cases(threads)} == {"A full day."}
    assert demur("pin", "threads", "today", "--item", "t1", "--remove").stdout == "Removed 1 pin.\n"
    assert shapes(threads) == {"t2": "saturated"}


@pytest.mark.parametrize("items, output", [([], {"verdicts": {}}), ([{"id": 1}], {"error": "timeout"})])
def test_an_empty_or_failed_decision_is_pinned_whole(threads, items, output):
    threads.record(id="odd", input={"items": items}, output=output)
    assert "Pinned 1 case" in demur("pin", "threads", "odd", "--shape", "empty").stdout
    assert [(case["shape"], case["checks"]) for case in cases(threads)] == [("empty", [])]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["today", "--shape", "empty", "--item", "t1"], "agree"),
        (["yesterday", "--shape", "empty"], "yesterday"),
        (["today", "--remove"], "no such pin"),
    ],
)
def test_the_command_refuses_with_the_cause(threads, arguments, cause):
    record(threads)
    assert cause in demur("pin", "threads", *arguments, code=2).stderr
    assert cases(threads) == []
