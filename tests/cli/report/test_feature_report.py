import re
from datetime import UTC, datetime, timedelta

import pytest

from demur import Client
from demur.domain import clock
from demur_cli import statistics
from demur_cli.formatting import as_dict
from demur_cli.report.result import Report
from support.answered import declare, import_screening, record
from support.command import demur
from support.pages import MARKUP, opened, run_manual
from support.terminal import Terminal

MORNING = [
    *[("right", "alert", "alert")] * 2,
    ("too loud", "alert", "skip"),
    ("too quiet", "note", "alert"),
    ("missed", "skip", "alert"),
    *[("dull", "skip", "skip")] * 4,
    ("no time", "alert", "deferred"),
    ("never asked", "skip", None),
]


@pytest.fixture
def alerts():
    with Client() as client:
        yield declare(client)


def report(name="alerts"):
    return demur("report", name, "--json").json()


def summary(feature):
    return as_dict(Report(feature.describe(), feature.counts(), feature.status()))


def warned(feature):
    return [(warning["code"], *warning["domains"]) for warning in summary(feature)["warnings"]]


def test_precision_stands_beside_the_baseline_and_deferred_answers_count_for_neither(alerts):
    record(alerts, MORNING)
    result = report()
    assert result["answers"] == {"asked": 10, "deferred": 1, "agreed": 6, "disagreed": 3}
    assert {name: verdict["precision"] for name, verdict in result["verdicts"].items()} == {
        "alert": 2 / 3,
        "note": 0,
        "skip": 4 / 5,
    }
    assert (result["accuracy"], result["majority_baseline"], result["majority_verdict"]) == (
        6 / 9,
        5 / 9,
        "skip",
    )
    assert {tuple(row.values()) for row in result["directions"]} == {
        ("alert", "skip", 1),
        ("note", "alert", 1),
        ("skip", "alert", 1),
    }
    assert result["warnings"] == []
    assert "Accuracy is 6/9 = 0.667, beside a majority baseline of 5/9" in demur("report", "alerts").stdout


def test_a_terminal_gets_whole_figures_in_lines_that_fit(alerts):
    record(alerts, MORNING, domain="信息 a very long name " * 6)
    with Terminal("report", "alerts", "--full", size=(80, 120)) as terminal:
        assert terminal.wait_for_exit() == 0
        rows = [line for line in terminal.lines if "very long" in line]
        assert len(rows) == 8 and all("…" in row for row in rows)
        assert rows[2].endswith("2/4 = 0.500")
        assert "cover the 9 of 11 items" in terminal.text


def test_recoveries_are_counted_apart_from_clean_successes(alerts):
    good = {"verdicts": {"t": "skip"}}
    for output, attempts in (
        (good, 1),
        (good, 1),
        (good, 2),
        ({"error": "timeout"}, 3),
        ({"prose": "Hi"}, 1),
        ([], 1),
    ):
        alerts.record(input={"items": [{"id": "t"}]}, output=output, attempts=attempts)
    result = summary(alerts)
    assert result["decisions"] == {
        "total": 6,
        "ok": 3,
        "clean": 2,
        "recovered": 1,
        "failed": 1,
        "invalid": 1,
        "prose_only": 1,
    }
    assert (result["items"]["total"], result["accuracy"]) == (3, None)
    assert warned(alerts) == [("never_asked",), ("prose_only",)]


def test_each_domain_and_rule_version_has_its_own_denominator(alerts):
    record(alerts, MORNING, domain="git")
    record(declare(alerts.client, "Alert less."), [("a", "alert", "alert"), ("b", "skip", "skip")])
    result = report()
    for groups, names in (("domains", ["git", "(no domain)"]), ("versions", ["1", "2"])):
        assert [result[groups][name]["verdicts"]["alert"]["precision"] for name in names] == [2 / 3, 1]
    text = demur("report", "alerts", "--full").stdout
    assert re.search(
        r"By rule version.*v1 +alert +2/3.*v2 +alert +1/1.*all, pooled +alert +3/4", text, re.DOTALL
    )


def test_with_no_hidden_item_settled_the_miss_rate_is_unknown(alerts):
    record(alerts, [("shown", "alert", "alert")])
    assert "The miss rate is unknown: the model has hidden 0 items" in demur("report", "alerts").stdout
    record(alerts, [("no time", "skip", "deferred"), ("never asked", "skip", None)])
    rate = summary(alerts)["miss_rate"]
    assert (rate["basis"], rate["estimate"], rate["bounds"]) == (None, None, [0, 1])
    assert (
        "The miss rate is unknown: the model has hidden 2 items, and none is answered"
        in demur("report", "alerts").stdout
    )


def test_without_a_spot_check_the_answers_only_bound_the_miss_rate(alerts):
    record(alerts, [("doubtful", "skip", "alert")] * 5 + [("dull", "skip", "skip")] * 2)
    decision = record(alerts, [("a", "skip", "alert"), ("b", "skip", "deferred"), ("c", "skip", None)])
    alerts.answer(decision, "t0", answer="agreed", reviewer="bo", why="near_line")  # a contest
    rate = summary(alerts)["miss_rate"]
    assert (rate["basis"], rate["estimate"], rate["bounds"]) == ("bounds", None, [0.5, 0.8])
    assert (
        "With 3 still unanswered, the miss rate can only be 50.0% to 80.0%"
        in demur("report", "alerts").stdout
    )


def test_where_every_hidden_item_is_answered_the_miss_rate_is_exact(alerts):
    decision = record(
        alerts, [("a", "skip", "alert"), ("b", "skip", "skip"), ("c", None, "skip")], domain="git"
    )
    alerts.answer(decision, "t1", answer="agreed", reviewer="bo", why="spot_check")
    rate = summary(alerts)["miss_rate"]
    assert (rate["basis"], rate["estimate"], rate["missed"], rate["answered"]) == ("all", 1 / 3, 1, 3)
    assert "the miss rate is exactly 33.3%" in demur("report", "alerts").stdout

    record(declare(alerts.client, "Alert less."), [("d", "skip", None)], domain="mail")
    result = summary(alerts)
    assert result["miss_rate"]["bounds"] == [1 / 4, 2 / 4]
    assert result["domains"]["git"]["miss_rate"] == result["versions"]["1"]["miss_rate"] == rate
    text = demur("report", "alerts", "--full").stdout
    assert re.search(r"v1 +1 of all 3 hidden +33.3%\n +v2 +none is answered +unknown", text)
    assert "exact" not in text


def test_spot_checks_lead_only_while_they_say_more_than_the_bounds(alerts):
    decision = record(alerts, [(f"hidden {n}", "skip", None) for n in range(30)])
    for n in range(10):
        alerts.answer(decision, f"t{n}", answer="agreed", why="spot_check")
    assert summary(alerts)["miss_rate"]["basis"] == "spot_checks"
    assert "An estimated 0.0% of hidden items" in demur("report", "alerts").stdout
    for n in range(10, 27):
        alerts.answer(decision, f"t{n}", answer="disagreed", expected="note", why="near_line")
    text = demur("report", "alerts").stdout
    assert "can only be 56.7% to 66.7%" in text and "An estimated" not in text


def test_deferred_spot_checks_and_other_answers_stay_out_of_the_estimate(alerts):
    decision = record(alerts, [(f"hidden {n}", "skip", None) for n in range(7)])
    answers = [{"answer": "disagreed", "expected": "note"}, *[{"answer": "agreed"}] * 4, {}, {}]
    for n, answer in enumerate(answers):
        alerts.answer(decision, f"t{n}", why="spot_check", **answer)
    record(alerts, [("doubtful", "skip", "alert")] * 5)
    rate = report()["miss_rate"]
    assert (rate["estimate"], rate["answered"], rate["deferred"], rate["found"]) == (1 / 5, 5, 2, 6)
    assert rate["interval"] == list(statistics.share_interval(1, 5))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("alert", "alert"), ("skip", None)], "hidden_never_asked"),
        ([("alert", "alert"), (None, None)], "hidden_never_asked"),
        ([("alert", None), ("skip", "skip")], "shown_never_asked"),
        ([("alert", "deferred"), ("skip", "deferred"), ("skip", "skip")], "mostly_deferred"),
        ([("alert", None)], "never_asked"),
    ],
)
def test_a_warning_holds_overall_and_then_names_its_domain(alerts, rows, expected):
    record(alerts, [("title", *row) for row in rows], domain="git")
    assert warned(alerts) == [(expected,)]
    record(alerts, MORNING, domain="mail")
    assert warned(alerts) == [(expected, "git")]


def test_a_changed_or_retracted_answer_counts_as_it_stands(alerts):
    decision = record(alerts, [("a", "alert", "skip"), ("b", "alert", "skip")])
    alerts.answer(decision, "t0", answer="agreed")
    alerts.retract(decision, "t1")
    result = summary(alerts)
    assert (result["answers"]["asked"], result["accuracy"], result["directions"]) == (1, 1, [])


def test_a_contested_item_settles_nothing_and_an_unjudged_one_has_no_precision(alerts):
    decision = record(alerts, [("a", "alert", "skip"), ("b", None, "note")])
    alerts.answer(decision, "t0", answer="agreed", reviewer="bo")
    result = summary(alerts)
    assert result["directions"] == [{"verdict": None, "expected": "note", "count": 1}]
    assert [verdict["precision"] for verdict in result["verdicts"].values()] == [None] * 3
    text = demur("report", "alerts", "--full").stdout
    assert "1 item on which reviewers differ" in text and re.search(r"\(unjudged\) → note +1", text)


def test_a_wrong_order_is_an_error_but_no_wrong_verdict(alerts):
    brief = alerts.client.feature("brief", kind="selection", rule="The most urgent first.")
    decision = brief.record(input={"items": [{"id": 1}, {"id": 2}]}, output={"selection": [1, 2]})
    brief.answer(decision.id, "2", answer="disagreed", before="1")
    assert summary(brief)["verdicts"]["include"]["precision"] == 1
    assert re.search(r"include → include, earlier +1", demur("report", "brief", "--full").stdout)


def test_the_report_survives_pruning(alerts, monkeypatch):
    then = clock.now() - 90 * clock.DAY
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: then)
        record(alerts, [("a", "alert", "alert"), ("b", "skip", "deferred")], domain="git")
        record(alerts, MORNING)
    before = report()
    assert alerts.prune() == 1
    assert report() == before and before["answers"]["asked"] == 12


def test_an_empty_feature_says_so_and_an_unknown_one_is_an_error(alerts):
    assert "Nothing has been recorded" in demur("report", "alerts", "--html", "page.html").stdout
    assert "alrets" in demur("report", "alrets", code=2).stderr


@pytest.mark.parametrize(("days", "unit", "rows"), [(14, "day", 14), (15, "week", 3), (200, "month", 7)])
def test_a_long_history_is_merged_and_keeps_its_quiet_periods(alerts, days, unit, rows):
    for offset in (0, days - 1):
        record(alerts, MORNING[:1], at=datetime(2025, 1, 6, tzinfo=UTC) + timedelta(offset))
    table = demur("report", "alerts", "--full").stdout.split("Decisions, by when the model decided\n")[1]
    header, *periods = [line.split() for line in table.splitlines()]
    assert header[0] == unit
    assert [period[1] for period in periods] == ["1", *["0"] * (rows - 2), "1"]


@pytest.mark.system
def test_the_page_draws_precision_to_scale_and_keeps_markup_as_text(alerts):
    decision = record(alerts, MORNING, domain=MARKUP)
    alerts.answer(decision, "t10", answer="agreed", why="spot_check")
    odd = alerts.client.feature("alerts", verdicts=["alert", "skip", MARKUP], hidden=["skip"], rule="New.")
    record(odd, [("odd", "skip", MARKUP), *MORNING[:3]], domain=MARKUP)
    demur("report", "alerts", "--html", "page.html")

    def read(page):
        bar = page.locator("svg").first
        return page.inner_text("main"), [each.bounding_box()["width"] for each in (bar.locator(".good"), bar)]

    text, (bar, track) = opened("page.html", read)
    assert bar / track == pytest.approx(2 / 3, abs=0.01)
    assert f"skip → {MARKUP}" in text and "Precision by domain" in text and "By rule version" in text


def test_on_screening_accuracy_barely_beats_the_baseline():
    import_screening()
    result = report("screening")
    include = result["verdicts"]["INCLUDE"]
    assert (include["right"], include["given"]) == (61, 114)
    assert (round(result["accuracy"], 3), round(result["majority_baseline"], 3)) == (0.858, 0.843)
    assert result["domains"]["COVID"]["verdicts"]["INCLUDE"]["precision"] == 38 / 74
    text = demur("report", "screening", "--full").stdout
    assert "23 misses among 421 hidden items" in text
    assert sorted(domain["miss_rate"]["missed"] for domain in result["domains"].values()) == [4, 4, 15]
    assert "61/114" in text and "459/535 = 0.858, beside a majority baseline of 451/535 = 0.843" in text


@pytest.mark.system
def test_the_manuals_example_runs():
    run_manual("report.md", "alerts.py")
