"""Reopening a case after the rule has changed."""

import pytest

from cli.review_ui.scene import RULE, cases, declare, pressing, record, review_with
from demur import Client


@pytest.fixture
def case(store):
    threads = declare(store, rule=f"Be brief. {RULE} Skip adverts.")
    record(threads)
    case = threads.answer("today", "t1", "disagreed", expected="skip", note="An advert.")["case"]
    declare(store, rule=f"Be brief. {RULE} Upvote adverts.")
    return case


def test_the_change_is_shown_and_one_key_reaffirms(store, case):
    threads = store.feature("threads")

    def steps(press):
        screen = press()
        assert "− Skip adverts." in screen
        assert "+ Upvote adverts." in screen
        assert "Be brief" not in screen
        assert "Upvote" in press("x").partition("The rule")[2]
        assert "It still holds" in press("u", "y")

    pressing(threads, "enter", case=case)
    assert "reaffirmed_version" not in cases(threads)[0]
    review_with(threads, steps, case=case)
    assert [(line["reaffirmed_version"], line["note"]) for line in cases(threads)] == [(2, "An advert.")]
    assert "still hold" not in pressing(threads, case=case)


def test_one_key_withdraws_and_undo_restores(store, case):
    threads = store.feature("threads")

    def steps(press):
        assert "taken back" in press("w")
        assert cases(threads) == []
        press("u")

    review_with(threads, steps, case=case)
    assert [line["id"] for line in cases(threads)] == [case]


def test_another_reviewer_can_reaffirm_but_not_withdraw(case):
    with Client(reviewer="bo") as client:
        threads = client.feature("threads")
        assert "only your own answer" in pressing(threads, "w", case=case)
        pressing(threads, "y", case=case)
        assert [line["reaffirmed_version"] for line in cases(threads)] == [2]
