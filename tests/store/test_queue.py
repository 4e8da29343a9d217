"""The queue's order and its share of hidden items, on both databases and by both ways in."""

from collections import Counter

import pytest

from demur import InputError
from support.api import asked, decision, items, report


def sure(verdict, confidence=None, **more):
    return {"verdict": verdict, "confidence": confidence, **more}


def test_the_five_whys_come_in_order(threads):
    shown = {
        "vague": "upvote",
        "sure": sure("comment", 0.9),
        "unsure": sure("comment", 0.6),
        "passed": "comment",
    }
    threads.record(**decision("old", least=sure("comment", 0.1)), at="2026-01-01T23:00:00Z")
    threads.record(**decision("new", **shown, missed="skip"), at="2026-01-02T01:00:00Z")
    near = {"low": sure("skip", score=-5), "high": sure("skip", score=9), "far": sure("skip", 0.99)}
    threads.record(**decision("hidden", **near, close=sure("skip", 0.5), unjudged=None))
    assert threads.acted("new", "passed", did="skip")
    assert not threads.acted("new", "sure", did="comment")
    report(threads, "new", "missed", "v1", expected="comment")

    listed = [(item, why) for _, item, why in asked(threads)]
    assert listed[:6] == [
        ("missed", "reported"),
        ("passed", "acted_otherwise"),
        *((item, "shown") for item in ("least", "unsure", "vague", "sure")),
    ]
    drawn = [item for item, why in listed[6:] if why == "spot_check"]
    assert "unjudged" in drawn
    close = [item for item, why in listed[6:] if why == "near_line"]
    assert listed[6:] == [(item, "near_line") for item in close] + [(item, "spot_check") for item in drawn]
    assert sorted(close + drawn) == ["close", "far", "high", "low", "unjudged"]
    for nearer, farther in (("close", "far"), ("high", "low")):
        assert nearer in drawn or farther in drawn or close.index(nearer) < close.index(farther)
    assert len(close) >= 3


def test_a_quarter_is_about_hidden_items_and_they_fill_the_rest(threads):
    threads.record_many(decision(n, about=n, a=sure("comment", 0.1), b=sure("skip", 0.9)) for n in range(40))
    for limit, shown in {1: 0, 2: 1, 4: 3, 20: 15, 21: 15, 60: 40}.items():
        whys = Counter(why for *_, why in asked(threads, limit=limit))
        assert (whys["shown"], whys.total()) == (shown, limit)
        assert whys["spot_check"] >= 1
    assert asked(threads) == asked(threads)


def test_answers_move_the_queue_on_for_the_right_people(threads):
    threads.record(**decision(a="comment", b="comment", c="comment"))
    threads.record(**decision("done", e="comment"))
    threads.acted("d", "b", did="skip")
    threads.answer("d", "a")
    threads.answer("d", "b", "agreed", note="Leading.")
    threads.answer("done", "e", "agreed")
    report(threads, "d", "c", "v1", "agreed")

    def left(**options):
        return "".join(item for _, item, _ in asked(threads, **options))

    assert (left(), left(overlap=True), left(deferred=True)) == ("c", "c", "a")
    assert (left(reviewer="bo"), left(reviewer="bo", overlap=True)) == ("ac", "bace")
    assert "Leading." not in str(threads.queue(reviewer="bo", overlap=True))


def test_a_receipt_keeps_its_why_without_being_told(threads):
    threads.record_many(decision(n, about=n, a="comment", b=sure("skip", n / 100)) for n in range(30))
    threads.acted(3, "a", did="skip")
    report(threads, 4, "a", "v1", expected="skip")
    listed = asked(threads, limit=50)
    for id, item, _ in listed:
        threads.answer(id, item)
    assert asked(threads, deferred=True, limit=50) == listed
    assert len({why for *_, why in listed}) == 5


def test_a_header_has_what_the_screen_needs(brief):
    brief.record({"context": {"day": 1}, **items("a", "b")}, {"selection": ["b", "a"]}, id="d", domain="work")
    queue = brief.queue()
    assert [(entry["title"], entry["verdict"]) for entry in queue["items"]] == [
        ("Title of b", "include"),
        ("Title of a", "include"),
    ]
    header = queue["decisions"]["d"]
    assert (header["context"], header["domain"], header["selection"][0]["item"]) == ({"day": 1}, "work", "b")


def test_bad_options_are_refused(threads):
    for options in (
        {"limit": 0},
        {"since": "a week"},
        {"deferred": True, "contested": True},
        {"case": "c_1"},
    ):
        with pytest.raises(InputError):
            threads.queue(**options)
    assert threads.queue(since="99999w")["items"] == []
