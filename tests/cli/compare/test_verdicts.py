"""The figures and the verdict of a comparison.

A fixture is written as a string with a letter for each sample: n new worse, o old worse, m minor,
e equivalent, = identical, d deferred and u unjudged.
"""

import csv
import json
import random
from pathlib import Path

import pytest
from scipy import stats

from demur import Client
from demur_cli.compare import pairing
from demur_cli.compare.figures import Group
from demur_cli.compare.judgements import Judgement
from support.answered import declare, record
from support.command import demur
from support.comparisons import FOLDER, compared, judge_by_file, read_lines, read_result, runs, write_lines
from support.shared import shared_data

COUNTS = ("pairs", "equivalent", "minor", "deferred", "new_worse", "old_worse")
PUBLISHED = ["nee"] * 3 + ["oee"] * 4 + ["mee"] + ["eee"] * 34
T, F = True, False


def test_the_published_evaluation_shows_no_measurable_regression():
    compared(PUBLISHED, passed={})
    result = demur("compare", "report", FOLDER, "--json").json()
    assert [result[name] for name in COUNTS] == [126, 118, 1, 0, 3, 4]
    assert (result["verdict"], result["p_value"]) == ("no_measurable_regression", 1)
    assert (result["floor"]["new_broke"], result["floor"]["checked"]) == (0, 42)
    assert "no measurable regression at this sample size" in result["claim"]
    assert [difference["worse"] for difference in result["differences"]] == ["new"] * 3 + ["old"] * 4
    assert (result["differences"][0]["old"], result["differences"][0]["new"]) == ("good", "bad")


def test_the_text_gives_the_floor_first_and_says_what_was_not_shown():
    compared(PUBLISHED, passed={})
    text = demur("compare", "report", FOLDER).stdout
    headings = [line for line in text.splitlines() if line[:1].isalpha()]
    assert headings == [
        *("Floor", "Pairs", "Test by fixture", "Limits", "Material differences"),
        "Verdict: no_measurable_regression",
    ]
    assert "New worse: fixture fx0, sample 0\n    input  question 0" in text
    # Seven signs must all agree, and 0.969 ** 7 is 0.8.
    assert "could have missed a lean of up to 97 to 3" in text
    assert "no control" in text and "no margin" in text and "works" not in text


@pytest.mark.parametrize(
    ("stories", "verdict", "words"),
    [
        (["nee"] * 5 + ["eee"] * 37, "regression", "worse in 5 fixtures and better in 0"),
        (["n"] * 5, "regression", "p = 0.031"),
        (["n"] * 5 + ["u", "d"], "regression", "so far, with 2 pairs still open"),
        (["n"] * 4 + ["e"] * 9, "inconclusive", "too uneven"),
        (["n"] * 3 + ["e"] * 9, "inconclusive", "p = 0.125"),
        (["n"] * 2 + ["e"] * 9, "no_measurable_regression", "11 fixtures"),
        (["nnnnnn"] * 2 + ["e"] * 9, "no_measurable_regression", "21 pairs"),
        (["no"] * 9, "no_measurable_regression", "9 fixtures"),
        (["m"] * 9, "no_measurable_regression", "9 fixtures"),
        (["eeeeee"] * 5, "inconclusive", "only 5 fixtures"),
        (["o"] * 5, "inconclusive", "only 5 fixtures"),
        (["o"] * 9 + ["d"], "inconclusive", "1 pair still open"),
        (["o"] * 9 + ["u"], "inconclusive", "1 pair still open"),
        (["o"] * 5 + ["e"], "improvement", "worse in 0 fixtures and better in 5"),
        (["o"] * 4 + ["e"] * 2, "no_measurable_regression", "6 fixtures"),
    ],
)
def test_the_first_verdict_that_applies(stories, verdict, words):
    result = compared(stories)
    assert result["verdict"] == verdict
    assert words in result["claim"]


@pytest.mark.parametrize(("stories", "code"), [("nnnnne", 1), ("eeeeed", 1), ("oooooo", 0), ("======", 0)])
def test_the_exit_code_is_the_gate(stories, code):
    compared(stories)
    assert "Verdict: " in demur("compare", "report", FOLDER, code=code).stdout


def test_each_fixture_gives_one_sign():
    result = compared(["nno", "ooo", "ooe", "oom", "no=", "oee", "oee"])
    assert (result["fixtures_new_worse"], result["fixtures_old_worse"]) == (1, 5)
    assert result["p_value"] == pytest.approx(stats.binomtest(1, 6).pvalue)


@pytest.mark.parametrize(
    ("old", "new", "broke", "fixed"),
    [
        ([T, T, T], [F, F, T], 1, 0),
        ([T, T, T], [F, T, T], 0, 0),
        ([T, T, F], [F, F, F], 0, 0),
        ([F, F, T], [T, T, T], 0, 1),
        ([None] * 3, [F, F, F], 0, 0),
        ([T, T, T], [None] * 3, 0, 0),
    ],
)
def test_one_broken_check_is_a_regression_whatever_the_judges_say(old, new, broke, fixed):
    result = compared(["ooo"] * 20, passed={7: (old, new)})
    assert (result["floor"]["new_broke"], result["floor"]["new_fixed"]) == (broke, fixed)
    assert result["verdict"] == ("regression" if broke else "improvement")
    assert ("fx7" in result["claim"]) == bool(broke)
    assert any("only one of the runs" in limit for limit in result["limits"]) == (None in old + new)


def test_two_arms_that_fail_alike_are_not_passed_in_silence():
    compared("======", passed={number: ([F], [F]) for number in range(6)})
    text = demur("compare", "report", FOLDER).stdout
    assert "Both versions always failed 6." in text and "Every output is identical" in text


def with_cases(old, new):
    """Compare two runs whose first fixture has these results for its cases."""
    for path, cases in zip(runs("eeeeee"), (old, new), strict=True):
        first, *rest = read_lines(path)
        write_lines(path, [first | {"cases": cases, "passed": all(cases.values())}, *rest])
    pairing.start(FOLDER, Path("old.jsonl"), Path("new.jsonl"))
    judge_by_file()
    return read_result(FOLDER)


def test_a_case_added_between_the_runs_breaks_nothing():
    assert with_cases({"c1": T}, {"c1": T, "c2": F})["floor"]["new_broke"] == 0


def test_a_case_that_broke_in_a_failing_fixture_qualifies_the_claim():
    result = with_cases({"c1": T, "c2": F}, {"c1": F, "c2": F})
    assert result["floor"]["masked"] == {"fx0": ["c1"]}
    assert "though cases broke" in result["claim"]


@pytest.mark.parametrize(("worse", "verdict"), [(5, "improvement"), (6, "regression")])
def test_a_domain_is_tested_with_holms_correction(worse, verdict):
    result = compared("n" * worse + "o" * 30, domains=["law"] * worse + ["tax"] * 20 + [None] * 10)
    assert list(result["domains"]) == ["(no domain)", "law", "tax"]
    assert result["domains"]["law"]["p_new_worse_holm"] == pytest.approx(3 / 2**worse)
    assert result["verdict"] == verdict


@pytest.mark.parametrize(("margin", "verdict"), [(0.05, "inconclusive"), (0.15, "no_measurable_regression")])
def test_the_margin_bounds_the_interval(margin, verdict):
    result = compared(PUBLISHED, margin=margin)
    assert result["verdict"] == verdict
    assert result["margin"] == {"margin": margin, "met": verdict != "inconclusive"}
    assert not any("no margin" in limit for limit in result["limits"])


def test_no_margin_is_met_while_open_pairs_could_overturn_it():
    result = compared("e" * 60 + "u" * 30 + "d" * 10, margin=0.1)
    assert result["margin"]["met"] is False
    assert "is met" not in demur("compare", "report", FOLDER, code=1).stdout


def test_the_final_interval_lies_within_every_earlier_one():
    sample = {"old_side": "a", "old_passed": None, "other_passed": None}
    judgements = {"n": Judgement("a", True), "o": Judgement("b", True), "e": Judgement("equivalent")}

    def net_interval(stories):
        fixtures = [
            {"change": [sample | {"pair": letter} for letter in story], "masked": []} for story in stories
        ]
        return Group(fixtures, judgements).net_interval

    rng = random.Random(0)
    for _ in range(300):
        weights = [rng.random() ** 2 for _ in "noe"]
        final = [rng.choices("noe", weights, k=rng.randint(1, 5)) for _ in range(rng.randint(1, 12))]
        share_open = rng.random() ** 2
        earlier = [["u" if rng.random() < share_open else letter for letter in story] for story in final]
        (low, high), (final_low, final_high) = net_interval(earlier), net_interval(final)
        assert low - 1e-9 <= final_low and final_high <= high + 1e-9, (earlier, final)


def test_more_samples_of_few_fixtures_do_not_meet_a_margin():
    assert compared(["e" * 50] * 6, margin=0.1)["doubts"] == ["margin_not_met"]


def test_the_control_is_counted_apart():
    old, _ = runs("eeeeeeee")
    second = [line | {"output": "bad" if n < 6 else "good"} for n, line in enumerate(read_lines(old))]
    result = compared("eeeeeeee", control=write_lines("old2.jsonl", second))
    assert [result[name] for name in COUNTS] == [8, 8, 0, 0, 0, 0]
    assert [result["control"][name] for name in COUNTS] == [8, 2, 0, 0, 6, 0]
    assert (result["verdict"], result["differences"]) == ("no_measurable_regression", [])
    text = demur("compare", "report", FOLDER).stdout
    assert "6 of 8 differ materially between two runs of the old version, and 0 of 8 between" in text
    assert "The two old runs lean against each other" in text and "no control" not in text


def test_on_screening_an_overall_gain_hides_a_regression_in_one_review():
    with shared_data("screening/screening.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for arm in ("gpt4_zeroshot", "gpt4_cot"):
        lines = [
            {
                "fixture": row["source_row"],
                "domain": row["study"],
                "input": row["source_row"],
                "output": row[arm],
            }
            for row in rows
        ]
        write_lines(f"{arm}.jsonl", lines)
    human = {row["source_row"]: row["human"] for row in rows}
    Path("labels.py").write_text(
        f"HUMAN = {json.dumps(human)}\ndef judge(input, a, b): return 'a' if a == HUMAN[input] else 'b'\n"
    )
    demur("compare", "start", "gpt4_zeroshot.jsonl", "gpt4_cot.jsonl", "--out", FOLDER)
    demur("compare", "judge", FOLDER, "--with", "labels:judge")
    result = demur("compare", "report", FOLDER, "--json", code=1).json()
    covid = result["domains"]["COVID"]
    assert (result["old_worse"], result["new_worse"], result["floor"]["checked"]) == (86, 42, 0)
    assert (covid["old_worse"], covid["new_worse"]) == (14, 32)
    assert result["verdict"] == "regression" and "in COVID" in result["claim"]
    assert [name for name, domain in result["domains"].items() if domain["regressed"]] == ["COVID"]


def test_two_runs_of_demur_check_compare():
    with Client() as client:
        alerts = declare(client)
        for n in range(6):
            record(alerts, [(f"Outage {n}", "skip", "alert"), ("Lunch", "skip", None)])
    demur("export", "alerts", "cases.jsonl")
    Path("app.py").write_text(
        "def old(input): return {'verdicts': {'t0': 'alert'}}\n"
        "def new(input): return {'verdicts': {'t0': 'skip' if '3' in str(input) else 'alert'}}\n"
    )
    for arm, code in (("old", 0), ("new", 1)):
        demur(
            "check", "cases.jsonl", "--run", f"app:{arm}", "--samples", 2, "--save", f"{arm}.jsonl", code=code
        )
    demur("compare", "start", "old.jsonl", "new.jsonl", "--out", FOLDER)
    text = demur("compare", "report", FOLDER, code=1).stdout
    assert "broke 1 and fixed 0 of 6" in text and "Outage 3 (and 1 more)" in text


def test_the_text_lists_every_broken_fixture_but_only_the_first_fixed_ones():
    passed = {number: [[number < 12], [number >= 12]] for number in range(25)}
    compared("=" * 25, passed=passed)
    text = demur("compare", "report", FOLDER, code=1).stdout
    assert (text.count("  broke  fx"), text.count("  fixed  fx")) == (12, 10)
    assert "And 3 more, which" in text
