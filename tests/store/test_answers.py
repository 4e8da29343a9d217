"""Answers, contests and reports, on both databases and by both ways in."""

from unittest.mock import ANY

import pytest

from demur import InputError
from support.api import asked, checks, decision, items, report, widget, withdrawals


def should_be(verdict, item="t1"):
    return [{"op": "verdict", "item": item, "is": verdict}]


def test_only_a_disagreement_makes_a_case_and_it_names_no_person(threads):
    threads.record(
        **decision(t1="comment", t2="skip", t3="skip", t4="upvote"), domain="r/x", subject="user-42"
    )
    assert threads.answer("d", "t1") == {"answer": "deferred", "case": None, "contested": False}
    assert threads.answer("d", "t2", "agreed")["case"] is None
    assert threads.acted("d", "t4", did="skip")
    assert list(threads.cases()) == []

    id = threads.answer("d", "t3", "disagreed", expected="comment", note="It asks.", fault="rule")["case"]
    (case,) = threads.cases()
    assert case.pop("at").endswith("Z")
    assert case == {
        "format": 1,
        "id": id,
        "feature": "threads",
        "kind": "verdict",
        "verdicts": ["comment", "upvote", "skip"],
        "domain": "r/x",
        "input": {"context": "", **items("t1", "t2", "t3", "t4")},
        "checks": should_be("comment", "t3"),
        "recorded": {"verdicts": {"t1": "comment", "t2": "skip", "t3": "skip", "t4": "upvote"}},
        "rule_version": 1,
        "rule_digest": "07bd38220360",
        "fault": "rule",
        "note": "It asks.",
        "note_digest": "0171c0a2df6d",
        "source": "api",
        "shape": None,
    }
    counted = {"in_force": 1, "unconfirmed": 0, "contested": 0, "deferred": 1, "agreed": 1, "actions": 1}
    assert threads.case_summary() == counted


def test_a_later_answer_replaces_but_deferring_never_does(threads):
    threads.record(**decision())
    id = threads.answer("d", "t1", "disagreed", expected="skip")["case"]
    assert threads.answer("d", "t1") == {"answer": "disagreed", "case": id, "contested": False}
    threads.answer("d", "t1", "disagreed", expected="upvote")
    assert (checks(threads), withdrawals(threads)) == (should_be("upvote"), ["answer changed"])
    threads.answer("d", "t1", "agreed")
    assert checks(threads) == []
    assert threads.answer("d", "t1", "disagreed", expected="skip")["case"] == id
    assert sum(row["count"] for row in threads.counts()["answers"]) == 1


def test_retracting_withdraws_the_case_and_asks_again(threads):
    threads.record(**decision(t1="comment"))
    threads.answer("d", "t1", "disagreed", expected="skip")
    assert asked(threads) == []
    assert [threads.retract("d", "t1") for _ in range(2)] == [True, False]
    assert (checks(threads), withdrawals(threads)) == ([], ["retracted"])
    assert asked(threads) == [("d", "t1", "shown")]


def test_an_import_does_not_undo_the_review(threads):
    threads.record(**decision())
    threads.answer("d", "t1", "disagreed", expected="skip", source="import")
    threads.answer("d", "t1", "agreed", source="terminal")
    assert threads.answer("d", "t1", "disagreed", expected="skip", source="import")["answer"] == "agreed"


def test_what_is_no_real_disagreement_is_refused(threads, brief):
    threads.record(**decision())
    threads.record(items("t1"), {"error": "timeout"}, id="failed")
    brief.record(items("a", "b", "c"), {"selection": ["a", "b"]}, id="d")
    refused = [
        (threads, "d", "t1", {"expected": "comment"}, "already meets"),
        (threads, "d", "t1", {}, "either expected or before"),
        (threads, "d", "t1", {"expected": "banana"}, "not a verdict here"),
        (threads, "d", "t1", {"before": "t2"}, "only a selection"),
        (threads, "d", "t1", {"expected": "skip", "note": "\0"}, "NUL"),
        (threads, "d", "t1", {"expected": "skip", "note": "x" * 4_001}, "limit is 4,000"),
        (threads, "d", "t9", {"expected": "skip"}, 'no item "t9"'),
        (threads, "later", "t1", {"expected": "skip"}, "never recorded"),
        (threads, "failed", "t1", {"expected": "skip"}, "is failed"),
        (brief, "d", "a", {"before": "b"}, "already meets"),
        (brief, "d", "c", {"before": "a"}, "both selected"),
        (brief, "d", "a", {"before": "a"}, "both selected"),
        (brief, "d", "c", {"expected": "omit"}, "already meets"),
    ]
    for feature, id, item, fields, message in refused:
        with pytest.raises(InputError, match=message):
            feature.answer(id, item, "disagreed", **fields)
    for answer in ("deferred", "agreed"):
        with pytest.raises(InputError, match="goes only with"):
            threads.answer("d", "t1", answer, expected="skip")
    with pytest.raises(InputError, match="needs an explicit answer"):
        threads.answer("d", "t1", ruling=True)
    assert threads.counts()["answers"] == brief.counts()["answers"] == []


def test_an_unjudged_item_is_not_skipped(threads):
    threads.record(**decision(t1="comment", t2=None))
    assert not threads.acted("d", "t2", did="skip")
    threads.answer("d", "t2", "disagreed", expected="skip")
    assert checks(threads) == should_be("skip", "t2")


def test_a_selection_has_three_ways_to_be_wrong(brief):
    brief.record(items("a", "b", "c"), {"selection": ["a", "b"]}, id="d")
    disagreements = [
        {"item": "a", "expected": "omit"},
        {"item": "c", "expected": "include"},
        {"item": "b", "before": "a"},
    ]
    results = brief.answer_many(
        {"decision": "d", "answer": "disagreed", **fields} for fields in [*disagreements, {"item": "z"}]
    )
    assert results[3]["error"]["status"] == 404
    assert checks(brief) == [
        {"op": "omit", "item": "a"},
        {"op": "include", "item": "c"},
        {"op": "before", "item": "b", "other": "a"},
    ]


def test_two_who_say_the_same_make_one_case_while_either_stands(threads):
    threads.record_many([decision("d"), decision("twin")])
    threads.answer("d", "t1", "disagreed", expected="skip")
    threads.answer("twin", "t1", "disagreed", expected="skip", reviewer="bo")
    threads.retract("d", "t1")
    assert (checks(threads), withdrawals(threads)) == (should_be("skip"), [])


def test_a_contest_gives_no_case_until_a_ruling(threads):
    threads.record(**decision())
    threads.answer("d", "t1", "disagreed", expected="skip")
    threads.answer("d", "t1", reviewer="cy")
    assert threads.answer("d", "t1", "disagreed", expected="upvote", reviewer="bo")["contested"]
    assert (checks(threads, unconfirmed=True), withdrawals(threads)) == ([], ["contested"])
    (entry,) = threads.queue(contested=True)["items"]
    assert [(other["reviewer"], other["expected"]) for other in entry["others"]] == [("bo", "upvote")]

    threads.answer("d", "t1", "disagreed", expected="upvote", ruling=True, reviewer="head")
    assert (checks(threads), asked(threads, contested=True)) == (should_be("upvote"), [])
    threads.answer("d", "t1", "agreed", ruling=True, reviewer="chief")
    assert (checks(threads), withdrawals(threads)) == ([], ["contested", "overruled"])
    threads.retract("d", "t1", reviewer="chief")
    assert checks(threads) == should_be("upvote")


def test_answers_about_twins_contest_each_other(threads):
    threads.record_many([decision("mon", t1="comment"), decision("tue", t1="skip"), decision("x", "other")])
    threads.answer("x", "t1", "agreed")
    threads.answer("mon", "t1", "disagreed", expected="skip")
    assert not threads.answer("tue", "t1", "agreed", reviewer="bo")["contested"]
    assert threads.answer("tue", "t1", "disagreed", expected="comment", reviewer="bo")["contested"]
    assert checks(threads) == []


def test_an_order_is_contested_only_by_what_cannot_hold_beside_it(brief):
    for id, order in {"mon": "abc", "tue": "cab", "wed": "ab"}.items():
        brief.record(items(*"abc"), {"selection": list(order)}, id=id)
    brief.answer("mon", "c", "disagreed", before="a")
    assert not brief.answer("mon", "c", "disagreed", before="b", reviewer="bo")["contested"]
    assert not brief.answer("tue", "c", "agreed", reviewer="cy")["contested"]
    assert not brief.answer("wed", "c", "disagreed", expected="include", reviewer="cy")["contested"]
    assert len(checks(brief)) == 3
    for id in ("mon", "wed"):
        assert brief.answer(id, "c", "agreed", reviewer="di")["contested"]
        brief.retract(id, "c", reviewer="di")


def test_a_report_waits_for_a_reviewer(threads):
    threads.record_many([decision("d"), decision("twin")])
    report(threads, "d", "t2", "ada", expected="comment", note="It asks how.")
    report(threads, "twin", "t2", "v2", expected="comment")
    assert list(threads.cases()) == []
    assert [case["unconfirmed"] for case in threads.cases(unconfirmed=True)] == [True]
    reported = [entry for entry in threads.queue()["items"] if entry["why"] == "reported"]
    assert [entry["reports"] for entry in reported] == [
        [
            {
                "id": ANY,
                "expected": "comment",
                "before": None,
                "checks": [{"op": "verdict", "item": "t2", "is": "comment"}],
                "direction": "skip → comment",
                "count": 2,
                "notes": ["It asks how."],
            }
        ]
    ]

    threads.answer("d", "t2")
    assert (checks(threads), threads.case_summary()["unconfirmed"]) == ([], 1)
    assert "reported" not in [why for *_, why in asked(threads)]
    report(threads, "d", "t2", "v3", expected="comment")
    assert asked(threads)[0] == ("d", "t2", "reported")

    threads.answer("d", "t2", "disagreed", expected="comment")
    (case,) = threads.cases()
    assert (case["source"], case["note"], "unconfirmed" in case) == ("widget", "It asks how.", False)
    threads.retract("d", "t2")
    assert (withdrawals(threads), checks(threads, unconfirmed=True)) == (
        ["retracted"],
        should_be("comment", "t2"),
    )
    threads.answer("d", "t2", "agreed")
    assert (withdrawals(threads), checks(threads, unconfirmed=True)) == (["rejected"], [])


def test_viewers_who_contradict_each_other_give_no_case(client, threads):
    threads.record(**decision())
    report(threads, "d", "t1", "v1", expected="skip")
    ticket = report(threads, "d", "t1", "v2", expected="upvote")
    assert checks(threads, unconfirmed=True) == []
    assert asked(threads)[0] == ("d", "t1", "reported")
    assert widget(client, "answers/retract", ticket, item="t1").json == {"retracted": True}
    assert checks(threads, unconfirmed=True) == should_be("skip")


def test_agreeing_with_a_twin_does_not_reject_a_report_that_asks_for_the_same(threads):
    threads.record_many([decision("mon", t1="comment"), decision("tue", t1="skip")])
    report(threads, "tue", "t1", "v1", expected="comment")
    report(threads, "mon", "t1", "v2", expected="upvote")
    threads.answer("mon", "t1", "agreed")
    assert (asked(threads), checks(threads)) == ([("tue", "t1", "reported")], [])
    threads.pin("mon", shape="ordinary day")
    assert checks(threads) == should_be("comment")
