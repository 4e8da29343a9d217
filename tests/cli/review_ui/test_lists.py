"""The lists other than the queue, why an item is asked, and its link."""

import re
import sys

import pytest

from cli.review_ui.scene import (
    asked,
    checks,
    declare,
    done,
    leave,
    outcome,
    pressing,
    record,
    reviewing,
    should_be,
)
from support.terminal import Terminal


def record_one(feature, id="today", item=None, **details):
    items = [{"id": "t1", "title": f"Thread of {id}", **(item or {})}]
    feature.record(id=id, input={"items": items}, output={"verdicts": {"t1": "comment"}}, **details)


def test_find_reaches_an_answered_item_so_that_it_can_be_mended(threads):
    record(threads)
    threads.answer("today", "t2", "agreed")
    assert "0 of 1" in pressing(threads, find="thread 2")
    pressing(threads, *"x3", find="thread 2")
    assert checks(threads) == [should_be("t2", "skip")]
    assert "no held item has “zebra”" in outcome("threads", "--find", "zebra")


def test_a_domain_keeps_the_list_to_its_items(threads):
    record_one(threads, "monday", domain="forum")
    record_one(threads, "tuesday", domain="mail")
    assert "monday" not in pressing(threads, domain="mail")
    assert "monday" not in pressing(threads, "g", *"mail", "enter")


def test_a_script_reads_its_own_decision_in_the_products_order(store):
    script = """
from demur import Client
from demur_cli import review
brief = Client().feature("brief", kind="selection", rule="Urgent first.")
items = [{"id": title} for title in ("Ash", "Birch", "Cedar")]
review(brief, decision=brief.record(input={"items": items}, output={"selection": ["Cedar", "Ash"]}))
"""
    with Terminal("-c", script, program=sys.executable) as terminal:
        terminal.wait_for(done(0))
        assert [line.split()[-1] for line in terminal.lines[2:5]] == ["Cedar", "Ash", "Birch"]
        leave(terminal)


def test_a_script_reviews_a_call_that_did_not_wait_for_the_store():
    script = """
import demur, demur_cli
from demur.client import sender
sender.WAIT_SECONDS = 0  # as when the store is slow
@demur.watch("spam", rule="Is it spam?")
def is_spam(text: str) -> bool:
    return True
is_spam("You have won")
demur_cli.review(is_spam.feature)
"""
    with Terminal("-c", script, program=sys.executable) as terminal:
        terminal.wait_for("You have won")
        leave(terminal)


def test_an_earlier_answer_is_not_counted_as_missing(threads):
    record(threads)
    threads.answer("today", "t2", "agreed")
    with reviewing("threads", "--find", "thread") as terminal:
        assert "0 disagreed, 1 answered earlier, 2 unanswered." in leave(terminal)


def test_the_screen_says_why_an_item_is_asked(threads):
    record(threads)
    threads.mark_many(
        [
            {"decision": "today", "item": "t2", "because": "flagged", "note": "Useless."},
            {"decision": "today", "item": "t3", "because": "versions_differ", "note": "skip"},
        ]
    )
    first = pressing(threads)
    assert "Item 1 · asked for a look" in first
    assert "“Useless.”" in first
    assert "Item 2 · versions differ" in pressing(threads, "j")
    assert "Item 3 · shown · less sure than usual" in pressing(threads, "j", "j")


def test_search_marks_what_you_answered_and_mine_lists_it(threads):
    record(threads)
    assert "you have answered nothing" in outcome("threads", "--mine")
    pressing(threads, "a", *"x3", "enter")
    found = pressing(threads, find="thread")
    assert re.search("✓ comment +agreed +Thread 1", found)
    assert re.search("✗ comment +→ skip +Thread 2", found)
    threads.answer("today", "t3", "agreed", reviewer="bo")
    assert re.search("others answered +Thread 3", pressing(threads, find="thread"))
    with reviewing("threads", "--mine") as terminal:
        assert [line.split()[-1] for line in terminal.lines[2:4]] == ["2", "1"]
        assert "0 of 2" in terminal.text


def test_an_empty_queue_says_what_needs_you(store, threads):
    record(threads, 2)
    threads.answer("today", "t1", "agreed")
    threads.answer("today", "t1", "disagreed", expected="skip", reviewer="bo")
    threads.answer("today", "t2", "disagreed", expected="skip")
    declare(store, rule="Another rule.")
    text = outcome("threads")
    assert "nothing new to review" in text
    assert "Reviewers differ on 1 item: demur review threads --contested" in text
    assert "1 case was judged under an older rule: demur review threads --rule-changed" in text

    with reviewing("threads", "--rule-changed") as terminal:
        terminal.press("y", until="It still holds: it should have been skip.")
        assert "older rule:" not in leave(terminal, "enter")
    assert "older rule" not in outcome("threads")


@pytest.mark.parametrize("key", ["a", "enter"])
def test_a_thumbs_down_brings_an_answered_item_back_once(threads, key):
    record(threads, 1)
    pressing(threads, "a")
    threads.mark_many([{"decision": "today", "item": "t1", "because": "flagged"}])
    assert re.search("▌   comment +asked for a look", pressing(threads))
    pressing(threads, key)
    assert asked(threads) == []
    assert [item["outcome"] for item in threads.judged()] == ["agreed"]
