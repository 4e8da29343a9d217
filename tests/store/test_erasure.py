"""Erasing one person, on both databases and by both ways in."""

from datetime import UTC, datetime

import pytest

from demur import ConflictError
from support.api import checks, decision, in_force, items, report, widget, withdrawals


def test_a_subjects_decisions_and_cases_go_in_every_feature(client, threads, brief):
    threads.record(**decision("hers", "private"), subject="user-42")
    threads.record(**decision("his", "other"), subject="user-43")
    brief.record(items(), {"selection": []}, id="hers", subject="user-42")
    brief.pin("hers", shape="empty")
    for id in ("hers", "his"):
        threads.answer(id, "t1", "disagreed", expected="skip")

    assert client.erase("user-42") == {"decisions": 2, "answers": 0, "cases": 2, "without_subject": 0}
    assert [case["input"]["context"] for case in in_force(threads)] == ["other"]
    assert withdrawals(threads) == withdrawals(brief) == ["erased"]
    assert client.erase("user-42") == {"decisions": 0, "answers": 0, "cases": 0, "without_subject": 0}


def test_a_case_that_was_withdrawn_and_pruned_long_ago_is_erased_too(client):
    threads = client.feature("threads", verdicts=["comment", "skip"], rule="r", keep_days=0)
    threads.record(**decision(), subject=42)
    threads.answer("d", "t1", "disagreed", expected="skip")
    threads.retract("d", "t1")
    assert threads.prune() == 1
    client.erase(42)
    assert withdrawals(threads) == ["erased"]


def test_a_viewers_answers_go_and_what_others_said_stays(client, threads):
    threads.record(**decision())
    report(threads, "d", "t1", "ada", expected="skip", note="Her words.")
    report(threads, "d", "t2", "ada", expected="upvote")
    threads.answer("d", "t1", "disagreed", expected="skip")

    assert client.erase("ada") == {"decisions": 0, "answers": 2, "cases": 1, "without_subject": 1}
    (case,) = in_force(threads, unconfirmed=True)
    assert (case["checks"][0]["item"], case["note"], case["redacted"]) == ("t1", None, True)


def test_a_case_that_a_twin_keeps_in_force_no_longer_rests_on_the_erased_decision(client, threads):
    threads.record(**decision("hers", t1="comment"), subject="user-42", domain="hers")
    threads.record(**decision("his", t1="upvote"), subject="user-43", domain="his")
    for id in ("hers", "his"):
        threads.answer(id, "t1", "disagreed", expected="skip")
    client.erase("user-42")
    assert [(case["domain"], case["redacted"]) for case in in_force(threads)] == [("his", True)]


def test_outstanding_tickets_are_void_and_later_ones_work(client, threads):
    threads.record(**decision("hers"), subject="user-42")
    threads.record(**decision("shared"))
    tickets = [
        threads.ticket("hers", viewer="other"),
        threads.ticket("shared", viewer="user-42"),
        threads.seal(**decision("a"), viewer="user-42"),
        threads.seal(**decision("b"), viewer="other", subject="user-42"),
    ]
    untouched = threads.seal(**decision("c"), viewer="other")
    client.erase("user-42")
    threads.record(**decision("hers"))

    for ticket in tickets:
        reply = widget(client, "answers", ticket, item="t1", answer="disagreed", expected="skip")
        assert (reply.status, reply.json["code"]) == (410, "ticket_void")
    assert checks(threads, unconfirmed=True) == []
    for ticket in (untouched, threads.seal(**decision("e"), viewer="user-42")):
        assert widget(client, "view", ticket).status == 200


def test_a_decision_made_before_its_subjects_erasure_is_not_stored_again(client, threads):
    before = {"subject": "user-42", "at": datetime.now(UTC).isoformat()}
    threads.record(**decision("hers"), **before)
    client.erase("user-42")

    with pytest.raises(ConflictError, match="was erased after") as refusal:
        threads.record(**decision("hers"), **before)
    assert refusal.value.code == "erased"
    late, other, new = threads.record_many(
        [
            decision("never arrived") | before,
            decision("his") | before | {"subject": "user-43"},
            decision("made since") | {"subject": "user-42"},
        ]
    )
    assert (late["error"]["code"], other["id"], new["id"]) == ("erased", "his", "made since")
    assert sum(row["count"] for row in threads.counts()["decisions"]) == 2


def test_more_decisions_and_answers_than_one_transaction_takes_all_go(client, threads):
    threads.record_many(decision(n, n) | {"subject": "user-42"} for n in range(60))
    threads.record_many(decision(f"other {n}", f"other {n}") for n in range(20))
    for n in range(20):
        report(threads, f"other {n}", "t1", "user-42", expected="skip")
    assert client.erase("user-42") == {"decisions": 60, "answers": 20, "cases": 20, "without_subject": 20}
    assert in_force(threads, unconfirmed=True) == []
