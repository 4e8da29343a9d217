"""The lists other than the queue, why an item is asked, and its link."""

import sys
import time
from pathlib import Path

import pytest

from cli.review_ui.scene import asked, checks, done, leave, outcome, pressing, record, reviewing, should_be
from support.terminal import PATIENCE, Terminal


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


@pytest.mark.parametrize(
    ("item", "opened"),
    [
        ({"url": "https://a.example/?q=$(id);x"}, "https://a.example/?q=$(id);x"),
        ({"url": "file:///notes.txt", "link": "HTTP://b.example"}, "HTTP://b.example"),
        ({"url": "javascript:alert(1)", "link": "--flag"}, "https://trace.example/1"),
    ],
)
def test_o_opens_only_a_web_address_and_asserts_nothing(threads, monkeypatch, item, opened):
    browser = Path("browser").absolute()
    browser.write_text('#!/bin/sh\nprintf %s "$1" > "$0.draft" && mv "$0.draft" "$0.opened"\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    monkeypatch.setattr("webbrowser._tryorder", None)  # so that it reads BROWSER again
    record_one(threads, item=item, meta={"trace": "https://trace.example/1"})
    assert "Opening" in pressing(threads, "o")
    deadline = time.monotonic() + PATIENCE
    while not Path("browser.opened").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert Path("browser.opened").read_text() == opened
    assert asked(threads) == ["t1"]


def test_an_item_without_a_web_address_opens_nothing(threads):
    record_one(threads, item={"url": "file:///notes.txt"})
    assert "no file, and no http or https link" in pressing(threads, "o")
