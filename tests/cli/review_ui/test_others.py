"""Viewers' reports, other reviewers' answers and old cases."""

import re
import time

import pytest

from cli.review_ui.scene import (
    QUESTION,
    Keys,
    asked,
    cases,
    checks,
    disagree,
    done,
    leave,
    outcome,
    pressing,
    record,
    record_brief,
    record_invoice,
    report,
    review_with,
    reviewing,
    said,
    should_be,
)
from demur import Client
from demur_cli.review_ui.run import run_review
from support.server import Served


def answer_as(reviewer, item, **answer):
    with Client(reviewer=reviewer) as client:
        return client.feature("threads").answer("today", item, **answer)


def test_reports_come_first_with_their_notes_and_c_confirms(threads):
    record(threads)
    report(threads, "v1", "t3", expected="skip", note="It is an advert.")
    report(threads, "v2", "t3", expected="skip")
    report(threads, "v3", "t3", expected="upvote")
    with reviewing("threads") as terminal:
        assert re.search("▌.*reported by 3.*Thread 3", terminal.text)
        assert "2 viewers say it should have been skip." in terminal.text
        assert "“It is an advert.”" in terminal.text
        assert "1 viewer says it should have been upvote." in terminal.text
        assert re.search("c Confirm .* it should have been skip", terminal.text)
        assert re.search("a Reject .* comment was right", terminal.text)
        terminal.press("c", until="Kept as a case")
        assert "Confirm" not in terminal.text
        terminal.press("c", until=lambda text: "Kept as a case" not in text)  # t1 has no report
        assert "1 disagreed, 2 unanswered" in leave(terminal)
    assert checks(threads) == [should_be("t3", "skip")]


def test_a_rejects_a_report_and_enter_only_defers_it(threads):
    record(threads, 2)
    report(threads, "v1", "t1", expected="skip")
    report(threads, "v1", "t2", expected="skip")
    with reviewing("threads") as terminal:
        terminal.press("a", until="Report rejected")
        terminal.press("enter", until="Deferred")
    assert cases(threads) == []
    assert threads.case_summary()["unconfirmed"] == 1


@pytest.mark.parametrize("keys", ["a", "p6"])
def test_an_item_reported_since_its_answer_comes_back_until_it_is_answered_again(threads, keys):
    record(threads, 1)
    threads.answer("today", "t1", answer="agreed", note="Checked twice.", source="terminal")
    report(threads, "v1", "t1", expected="skip")
    with reviewing("threads") as terminal:
        assert re.search("▌   comment +reported again +Thread 1", terminal.text)
        assert "1 viewer says it should have been skip." in terminal.text
        assert re.search("You +comment was right", terminal.text)
        terminal.press("enter", until="Your answer stands")
        leave(terminal)
    assert asked(threads) == ["t1"]

    with reviewing("threads") as terminal:
        if keys == "p6":
            terminal.press("p", until="Name what it shows?")
        terminal.press(keys[-1], until=done(1))
        assert "1 agreed" in leave(terminal)
    assert asked(threads) == []

    report(threads, "v2", "t1", expected="skip")
    assert threads.queue()["items"][0]["mine"]["note"] == "Checked twice."


def test_a_report_about_order_is_confirmed_as_one(store):
    brief = record_brief(store)
    report(brief, "v1", "c", before="a")
    with reviewing("brief") as terminal:
        assert "1 viewer says it should have come before “Ash”." in terminal.text
        terminal.press("c", until="Kept as a case")
    assert checks(brief) == [{"op": "before", "item": "c", "other": "a"}]


def test_overlap_is_blind_and_a_contest_is_ended_by_a_ruling(threads):
    record(threads, 1)
    answer_as("bob", "t1", answer="disagreed", expected="skip", note="Bob's reason")
    assert "nothing new to review" in outcome("threads")
    with reviewing("threads", "--overlap") as terminal:
        assert "bob" not in terminal.raw.lower()
        disagree(terminal, "2", until="Saved, but another reviewer differs")
        assert "demur review threads --contested" in leave(terminal)
    assert cases(threads) == []

    with reviewing("threads", "--contested") as terminal:
        assert "bob: it should have been skip" in terminal.text
        assert "Bob's reason" in terminal.text
        assert re.search("You +it should have been upvote", terminal.text)
        terminal.press("f", until="final answer: on")
        terminal.press("x", until=QUESTION)
        terminal.press("2", until="Kept as a case: it should have been upvote (a final answer)")
    assert checks(threads) == [should_be("t1", "upvote")]
    assert "reviewers differ on no item" in outcome("threads", "--contested")


def test_a_review_key_cannot_rule_but_can_come_round(threads):
    record(threads, 1)
    answer_as("bob", "t1", answer="disagreed", expected="skip")
    answer_as("cy", "t1", answer="agreed")
    with Served() as server:
        env = {"DEMUR_KEY": server.key("review", "cy")}
        with reviewing("threads", "--contested", "--url", server.url, env=env) as terminal:
            terminal.press("f", until="final answer: on")
            terminal.press("a", until="Not saved")
            assert "admin" in terminal.text
            assert done(0).search(terminal.text)
            disagree(terminal, "3")
            assert f"--url {server.url}" in leave(terminal).replace("\n", "")
    assert checks(threads) == [should_be("t1", "skip")]


def test_a_case_can_be_reopened_and_its_answer_taken_back(threads):
    record(threads)
    case = threads.answer("today", "t2", answer="disagreed", expected="skip")["case"]
    with reviewing("--case", case) as terminal:
        assert "Thread 2" in terminal.text
        terminal.press("u", until="Nothing to undo")
        terminal.press("backspace", until="taken back")
        assert cases(threads) == []
        terminal.press("u", until="Undone")
        leave(terminal, "D")
    assert [line["id"] for line in cases(threads)] == [case]
    assert asked(threads) == ["t1", "t3"]
    assert "c_unknown" in outcome("threads", "--case", "c_unknown", code=2)


def field_is(name, value):
    return [{"op": "field", "name": name, "is": value}]


def test_confirming_adds_to_your_answer_unless_both_cannot_hold(store):
    invoices = record_invoice(store)
    pressing(invoices, *"x1239", "enter", "s")
    report(invoices, "v1", "t1", checks=field_is("paid", True))
    pressing(invoices, "c")
    assert said(invoices) == [("field", "paid", True), ("field", "team", "tech"), ("field", "total", 9)]
    report(invoices, "v2", "t1", checks=field_is("total", 14.5))
    pressing(invoices, "c")
    assert said(invoices) == [("field", "paid", True), ("field", "team", "tech"), ("field", "total", 14.5)]
    assert asked(invoices) == []


@pytest.mark.parametrize(("key", "more"), [("c", [("field", "total", 9)]), ("a", [])])
def test_reports_about_different_fields_are_asked_about_in_turn(store, key, more):
    invoices = record_invoice(store)
    for viewer in ("v1", "v2"):
        report(invoices, viewer, "t1", checks=field_is("paid", True))
    report(invoices, "v3", "t1", checks=field_is("total", 9))
    report(invoices, "v4", "t1", checks=field_is("paid", None))

    def steps(press):
        assert "Confirm the report, as a case: total should be 9" in press("c")
        assert "That is the whole list" in press(key)

    assert review_with(invoices, steps).reports_waiting == 0
    assert (said(invoices), asked(invoices)) == ([("field", "paid", True), *more], [])


@pytest.mark.parametrize("reviewer", [None, "bo"])
def test_rejecting_leaves_an_answer_alone_and_undo_brings_the_report_back(threads, reviewer):
    record(threads, 1)
    threads.answer("today", "t1", "disagreed", expected="upvote", reviewer=reviewer)
    report(threads, "v1", "t1", expected="skip")

    def steps(press):
        assert "answer stands" in press("a")
        assert asked(threads) == []
        assert "1 viewer says" in press("u")
        assert asked(threads) == ["t1"]
        press("a")

    review_with(threads, steps)
    assert (checks(threads), asked(threads)) == ([should_be("t1", "upvote")], [])


def test_confirming_neither_saves_nor_loses_unsaved_changes(store):
    invoices = record_invoice(store)
    report(invoices, "v1", "t1", checks=field_is("paid", True))

    def steps(press):
        assert "changes unsaved" in press(*"x12uc")
        assert said(invoices) == [("field", "paid", True)]
        press(*"kxs")

    review_with(invoices, steps)
    assert said(invoices) == [("field", "paid", True), ("field", "team", "tech")]


def test_undoing_a_confirmation_restores_your_answer_and_the_report(store):
    invoices = record_invoice(store)
    pressing(invoices, *"x12s")
    report(invoices, "v1", "t1", checks=field_is("paid", True))
    pressing(invoices, "c", "u")
    assert (said(invoices), asked(invoices)) == ([("field", "team", "tech")], ["t1"])


def test_rejecting_one_report_leaves_another_about_a_different_field(store):
    invoices = record_invoice(store)
    for viewer in ("v1", "v2"):
        report(invoices, viewer, "t1", checks=field_is("paid", True))
    report(invoices, "v3", "t1", checks=field_is("total", 9))
    assert "Confirm the report, as a case: total should be 9" in pressing(invoices, "a")
    pressing(invoices, "c")
    assert (said(invoices), asked(invoices)) == ([("field", "total", 9)], [])


def test_confirming_a_note_leaves_a_report_about_a_different_field(store):
    invoices = record_invoice(store)
    for viewer in ("v1", "v2"):
        report(invoices, viewer, "t1", note="Wrong team.")
    report(invoices, "v3", "t1", checks=field_is("total", 9))
    pressing(invoices, *"c12sc")
    assert (said(invoices), asked(invoices)) == ([("field", "team", "tech"), ("field", "total", 9)], [])


def test_confirming_a_report_keeps_an_answer_final(store):
    invoices = record_invoice(store)
    invoices.answer("today", "t1", "agreed", reviewer="bo")
    invoices.answer("today", "t1", "disagreed", checks=field_is("total", 9), ruling=True)
    report(invoices, "v1", "t1", checks=field_is("paid", True))
    pressing(invoices, "c")
    assert said(invoices) == [("field", "paid", True), ("field", "total", 9)]


@pytest.mark.parametrize(
    ("before", "after"),
    [("", "a"), ("", "c"), ("", "du"), ("d", "u"), ("c", "u"), ("c", [*"nWhy", "enter"])],
)
def test_an_answer_given_elsewhere_meanwhile_is_replaced_only_by_a_new_answer(store, capsys, before, after):
    invoices = record_invoice(store)
    report(invoices, "v1", "t1", checks=field_is("paid", True))

    def drive(screen):
        press = Keys(screen).press
        press(*before)
        time.sleep(0.01)  # The store tells times apart by the millisecond.
        invoices.answer("today", "t1", "disagreed", checks=field_is("total", 9))
        assert "You       total should be 9" in press(*after)
        assert said(invoices) == [("field", "total", 9)]
        press(*"x12s")

    run_review(invoices, {}, drive=drive)
    assert "You have answered it elsewhere" in capsys.readouterr().err
    assert said(invoices) == [("field", "team", "tech"), ("field", "total", 9)]
