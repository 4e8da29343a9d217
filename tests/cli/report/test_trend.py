"""The lines with which the report opens, which say whether a feature is getting better."""

import functools
import random
import threading
from datetime import UTC, datetime, timedelta

import pytest

from demur import Client, watch
from demur.domain import clock
from demur_cli import statistics
from demur_cli.formatting import as_dict
from demur_cli.report.result import Report
from support.answered import declare, record
from support.api import widget
from support.command import demur
from support.shared import shared_data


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
    assert "Wrong items: 10 found among 60 (50 unanswered), then 0 found among 60" in text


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
    assert "then 0 found among 3 (3 unanswered)." in demur("report", "alerts").stdout


def test_the_headline_is_the_live_versions_and_pooled_figures_say_so(client):
    record(declare(client), [("a", "skip", "alert")] * 3 + [("b", "skip", "skip")])
    record(declare(client, "Alert more."), [("c", "skip", "alert")] + [("d", "skip", "skip")] * 9)
    declare(client, "Not deployed yet.")
    text = demur("report", "alerts").stdout
    assert text.startswith("alerts, rule version 2\n  Rule version 3 is newer, but has made no decision yet.")
    assert "1 miss among 10 hidden items" in text and "Accuracy is 9/10" in text and "14" not in text
    [pooled] = [
        line for line in demur("report", "alerts", "--full").stdout.splitlines() if "4 of all 14" in line
    ]
    assert "pooled" in pooled
    result = demur("report", "alerts", "--json").json()
    assert (result["live"]["version"], result["live"]["accuracy"], result["accuracy"]) == (2, 9 / 10, 10 / 14)


def test_a_rename_or_a_setting_is_no_new_rule_version(client):
    record(declare(client), rows(right=2, wrong=1))
    demur("feature", "alerts", "--rename", "note=mention")
    demur("feature", "alerts", "--keep-days", "60")
    record(client.feature("alerts"), [("later", "mention", "mention")])
    result = demur("report", "alerts", "--json").json()
    assert (result["trend"], list(result["versions"]), result["live"]["settled"]) == (None, ["1"], 4)
    assert demur("report", "alerts").stdout.startswith("alerts, rule version 1\n\n")


@pytest.mark.on_postgresql
def test_the_report_goes_by_when_the_model_decided(client):
    alerts = declare(client)
    monday = datetime(2025, 1, 6, 12, tzinfo=UTC)
    record(alerts, rows(right=6, wrong=14), at=monday)
    record(alerts, rows(right=20), at=monday + timedelta(weeks=7))
    assert (trend()["verdict"], trend()["after"]) == ("better", "the week to 2025-02-24")
    table = [line.split() for line in demur("report", "alerts", "--full").stdout.splitlines()]
    assert ["2025-01-06", "20", "14", "6", "0"] in table and ["2025-01-13", "0", "0", "0", "0"] in table


def test_a_decision_from_a_clock_that_is_ahead_counts_on_the_day_of_its_arrival(client):
    record(declare(client), rows(right=1), at=datetime.now(UTC) + timedelta(days=400))
    [day] = demur("report", "alerts", "--json").json()["days"]
    assert day["day"] == clock.day_to_text(clock.now() // clock.DAY)


def test_on_screening_the_domain_that_got_worse_is_named_beside_the_verdict():
    data = shared_data("screening/screening.csv")
    for prompt in ("gpt4_zeroshot", "gpt4_cot"):
        demur(
            "feature", "screening", "--verdicts", "INCLUDE,EXCLUDE", "--hidden", "EXCLUDE", "--rule", prompt
        )
        columns = ("--input", "title", "--domain", "study", "--verdict", prompt, "--judgement", "human")
        demur("import", "screening", data, *columns)
    text = demur("report", "screening").stdout
    verdict, warning = text.split("Is it getting better?\n")[1].splitlines()[:2]
    assert "Better: " in verdict and "COVID got worse. Its wrong items rose from 33 of" in warning
    assert "different inputs" not in text


def test_a_domain_is_not_named_for_a_rise_that_unanswered_items_could_undo(client):
    record(declare(client), rows(right=5, unasked=15), domain="git")
    record(declare(client, "Alert less."), rows(right=8, wrong=12), domain="git")
    assert trend()["worse_domains"] == []


def test_what_waits_is_at_the_top(client):
    alerts = declare(client)
    decision = record(alerts, rows(unasked=7))
    for number in range(7):
        ticket = alerts.ticket(decision, viewer="kim")
        widget(client, "answers", ticket, item=f"t{number}", answer="disagreed", expected="skip")
    lines = demur("report", "alerts").stdout.splitlines()
    assert lines[2] == "Waiting for you" and "reported 7 items, for alert → skip (7)" in lines[3]
    assert lines[3].endswith("demur review alerts")


def test_a_call_that_demur_could_not_record_is_no_failure_of_the_model(client):
    @watch("alerts", rule="Alert.", verdicts=["alert", "skip"])
    def triage(title, source):
        return "skip"

    triage("Lunch", "mail")
    triage("Lunch", threading.Lock())
    text = demur("report", "alerts").stdout
    assert (
        "1 decision, 0 unusable" in text and "1 call of the last 7 days that Demur could not record" in text
    )


def test_when_the_data_cannot_tell_it_says_how_many_more_answers_would(client):
    record(declare(client), rows(right=6, wrong=4, unasked=200))
    record(declare(client, "Alert less."), rows(right=9, wrong=1, unasked=90))
    assert trend()["needed"]["answers"] == 290
    assert "About 290 more answers would show a change in wrong items, such as from 40% to 10%." in (
        demur("report", "alerts").stdout
    )


def counted(*versions):
    """Return the trend of versions, each a list with the (wrong, answered) items of each domain."""
    counts = {"decisions": [], "answers": [], "items": [], "rule_versions": [1, 2]}
    for version, domains in enumerate(versions, start=1):
        for domain, (wrong, total) in enumerate(domains):
            row = {"day": "2026-01-05", "domain": str(domain), "version": version, "hidden": 0}
            counts["decisions"].append(row | {"status": "ok", "recovered": False, "count": 1, "items": total})
            row |= {"verdict": "a", "missed": False, "spot_check": False}
            counts["items"].append(row | {"expected": "b", "outcome": "disagreed", "count": wrong})
            counts["items"].append(row | {"expected": "a", "outcome": "agreed", "count": total - wrong})
    feature = {"name": "f", "kind": "verdict", "verdicts": ["a", "b"], "hidden": []}
    return as_dict(Report(feature, counts, {}).trend)


@pytest.mark.parametrize(("wrong", "total"), [(0, 1), (1, 1), (0, 5_000), (1_000, 5_000), (5_000, 5_000)])
def test_equal_periods_always_need_more_answers_than_they_have(wrong, total):
    needed = counted([(wrong, total)], [(wrong, total)])["needed"]
    assert needed["answers"] > 0 and needed["needs_more_items"]


@pytest.mark.system
def test_in_a_simulation_an_unchanged_feature_is_seldom_said_to_change():
    rng = random.Random(0)

    def version():
        return [(sum(rng.random() < rate for _ in range(40)), 40) for rate in (0.05, 0.2, 0.4)]

    trends = [counted(version(), version()) for _ in range(60)]
    assert sum(each["verdict"] != "unclear" for each in trends) <= 1
    named = [domain["change"] for each in trends for domain in each["worse_domains"]]
    assert len(named) <= 0.1 * 3 * 60 and named.count("worse") <= 1


@pytest.mark.parametrize("shares", [(0.6, 0.4), (0.4, 0.03), (0.2, 0.1), (0.0, 0.1), (1.0, 0.0)])
def test_in_a_simulation_that_many_answers_are_usually_enough_and_a_quarter_as_many_are_not(shares):
    rng = random.Random(0)

    def share_told_apart(size):
        interval = functools.cache(statistics.share_interval)
        told = 0
        for _ in range(200):
            lower, higher = sorted(interval(sum(rng.random() < p for _ in range(size)), size) for p in shares)
            told += lower.high < higher.low
        return told / 200

    size = statistics.trials_to_separate(*shares, power=0.8)
    assert share_told_apart(size) >= 0.75
    assert share_told_apart(size // 4) < 0.4
