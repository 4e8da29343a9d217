"""The lines with which the report opens, which say whether a feature is getting better."""

import pytest

from demur import Client
from demur.domain import clock
from support.answered import declare, record
from support.command import demur


@pytest.fixture
def client():
    with Client() as client:
        yield client


def rows(right=0, wrong=0, unasked=0):
    said = ["alert"] * right + ["note"] * wrong + [None] * unasked
    return [(f"{right} {wrong} {number}", "alert", verdict) for number, verdict in enumerate(said)]


def trend():
    return demur("report", "alerts", "--json").json()["trend"]


def test_one_period_is_too_early_and_the_tables_wait_for_a_flag(client):
    record(declare(client), rows(right=2, wrong=1), domain="git")
    text = demur("report", "alerts").stdout
    assert trend() is None and "too early to say" in text and "alert → note (1)" in text
    assert len(text.splitlines()) < 15 and "By domain" not in text
    assert "By domain" in demur("report", "alerts", "--full").stdout


@pytest.mark.parametrize(
    ("wrong_before", "wrong_after", "verdict"), [(9, 0, "better"), (0, 9, "worse"), (6, 4, "unclear")]
)
def test_where_every_item_is_settled_the_error_rate_decides(client, wrong_before, wrong_after, verdict):
    record(declare(client), rows(10 - wrong_before, wrong_before))
    record(declare(client, "Alert less."), rows(10 - wrong_after, wrong_after))
    assert trend()["verdict"] == verdict
    assert (
        f"Wrong items: {wrong_before} of 10 ({wrong_before * 10}.0%), then"
        in demur("report", "alerts").stdout
    )


def test_fewer_disagreements_among_the_answers_show_nothing(client):
    record(declare(client), rows(wrong=10, unasked=50))
    record(declare(client, "Alert less."), rows(right=10, unasked=50))
    assert trend()["verdict"] == "unclear"
    text = demur("report", "alerts").stdout
    assert "with 10 of the 10 items that they settled, then with 0 of 10. That is no error rate" in text


def test_spot_checks_and_failed_calls_are_compared_between_weeks(client, monkeypatch):
    alerts = declare(client)

    def spot_check(name, **answer):
        decision = record(alerts, [(f"{name} {number}", "skip", None) for number in range(60)])
        for number in range(8):
            alerts.answer(decision, f"t{number}", why="spot_check", **answer)

    then = clock.now() - 10 * clock.DAY
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: then)
        spot_check("old", answer="disagreed", expected="alert")
        alerts.record_many([{"input": {"items": []}, "output": {"verdicts": {}}}] * 9)
    spot_check("new", answer="agreed")
    assert "had a lower share of misses than the time before" in demur("report", "alerts").stdout
    alerts.record_many([{"input": {"items": []}, "output": {"error": "timeout"}}] * 9)
    assert trend()["verdict"] == "mixed"
    assert "Unusable calls: 0 of 10 (0.0%), then 9 of 10 (90.0%)" in demur("report", "alerts").stdout


def test_a_version_that_nobody_has_reviewed_is_named(client):
    record(declare(client), rows(right=2, wrong=1))
    record(declare(client, "Alert less."), rows(unasked=3))
    assert "Reviewers have settled no item of rule version 2." in demur("report", "alerts").stdout
