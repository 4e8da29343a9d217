"""Many reports: their groups, narrowing to one, and deferring the rest of it."""

import pytest

from cli.review_ui.scene import cases, pressing, record, report, review_with
from demur import Feature, UnavailableError

FLOOD = "comment → skip"


@pytest.fixture
def flooded(threads):
    """Twelve items are reported in one direction, one in another, and the last not at all."""
    record(threads, 14)
    for number in range(1, 13):
        report(threads, "v1", f"t{number}", expected="skip")
    report(threads, "v1", "t13", expected="upvote")
    return threads


def directions(feature):
    return [item["direction"] for item in feature.queue()["items"] if item["direction"]]


def test_a_group_is_narrowed_to_confirmed_where_seen_and_deferred_with_one_key(flooded):
    def steps(press):
        assert f"{FLOOD}    12 items" in press("g")
        assert f"threads · {FLOOD}" in press("1")
        assert f"Defer all of {FLOOD}" in press("c", "c")
        screen = press("G")
        assert "Deferred 10 items" in screen
        assert "threads · review" in screen
        assert "10 items, deferred" in press("g")

    summary = review_with(flooded, steps, limit=5)
    assert (summary.disagreed, summary.reports_waiting, len(cases(flooded))) == (2, 11, 2)
    assert summary.deferred == 0  # --deferred would not list the group
    assert directions(flooded) == ["comment → upvote"]
    report(flooded, "v2", "t14", expected="skip")
    assert FLOOD in directions(flooded)


def test_an_answer_in_a_narrowed_list_can_be_undone_after_leaving_it(flooded):
    def steps(press):
        assert "Enter back to the first" in press("g", "2", "c")
        assert "threads · review" in press("enter")
        assert len(cases(flooded)) == 1
        assert "Thread 13" in press("u")

    assert review_with(flooded, steps, limit=1).disagreed == 0
    assert cases(flooded) == []


def test_an_outage_defers_nothing_and_says_so(flooded, monkeypatch):
    def fail(*_, **__):
        raise UnavailableError("The store is down.")

    monkeypatch.setattr(Feature, "defer_reports", fail)
    screen = pressing(flooded, "G", direction=FLOOD)
    assert "The store is down." in screen
    assert "0 of 12" in screen


@pytest.mark.parametrize("opening", [[], ["g", "1"]])
def test_undo_undoes_a_deferred_group_before_the_answer_that_came_earlier(flooded, opening):
    def steps(press):
        press(*opening, "c", *([] if opening else ["j"]), "G")
        assert FLOOD not in directions(flooded)
        screen = press("u")
        assert "no longer deferred" in screen
        assert "group deferred" not in screen
        assert FLOOD in directions(flooded)
        assert len(cases(flooded)) == 1
        press("u")

    review_with(flooded, steps, limit=6)
    assert cases(flooded) == []
