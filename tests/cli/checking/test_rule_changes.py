"""Case files and baselines after a verdict is renamed or merged, and after a case is reaffirmed."""

import json
from pathlib import Path

import pytest

from demur import Client
from demur.domain.case import withdrawal
from demur.files.case_file import read_cases
from demur.testing import case_tests
from support.case_lines import write_app
from support.command import demur
from support.logs import declare, json_lines, lines_of

PATH = Path("cases.jsonl")
APP = """
    import os

    def judge(input):
        return {"verdicts": {"t": os.environ["VERDICT"]}}
"""


@pytest.fixture
def threads():
    with Client() as client:
        yield declare(client)


def answer(feature, title, said, expected, **details):
    input = {"items": [{"id": "t", "title": title}]}
    feature.record(id=title, input=input, output={"verdicts": {"t": said}}, **details)
    if said == expected:
        return feature.answer(title, "t", "agreed")
    return feature.answer(title, "t", "disagreed", expected=expected)["case"]


def export(*flags):
    return demur("export", "threads", PATH, *flags, "--json").json()


def check(verdict, *flags, code):
    """Check a function that gives every item this verdict."""
    write_app(APP)
    return demur("check", PATH, "--run", "app:judge", *flags, env={"VERDICT": verdict}, code=code)


def expectations():
    return {case.title: case.checks[0]["is"] for case in read_cases(PATH)}


def test_a_renamed_case_is_withdrawn_for_its_successor_and_the_baseline_follows(threads):
    old_id = answer(threads, "passes", "skip", "comment")
    answer(threads, "fails", "comment", "upvote")
    export()
    before = PATH.read_bytes()
    check("comment", "--baseline", "b.json", "--accept", code=0)

    threads.rename_verdict("comment", "reply")
    threads.rename_verdict("reply", "answer")
    assert export()["directions"] == {"skip → answer": 1}
    assert PATH.read_bytes().startswith(before)
    assert withdrawal(old_id, "renamed") in lines_of(PATH)
    assert expectations() == {"passes": "answer", "fails": "upvote"}
    after = PATH.read_bytes()
    export()
    assert PATH.read_bytes() == after

    same = check("answer", "--baseline", "b.json", "--json", code=0).json()
    assert (same["passed"], same["known"], same["new"]) == (1, 1, 0)
    assert check("skip", "--baseline", "b.json", "--json", code=1).json()["regressions"] == 1
    [successor] = [case for case in read_cases(PATH) if case.title == "passes"]
    with pytest.raises(pytest.fail.Exception, match="regression"):
        case_tests(PATH, lambda _: {"verdicts": {"t": "skip"}}, baseline="b.json")(successor)

    check("answer", "--baseline", "b.json", "--accept", code=0)
    assert json.loads(Path("b.json").read_text())["baseline"].keys() == {case.id for case in read_cases(PATH)}


def test_a_merge_withdraws_what_it_makes_moot_and_a_name_can_come_back(threads):
    moot = answer(threads, "moot", "comment", "upvote")
    answer(threads, "stays", "skip", "upvote")
    export()
    threads.rename_verdict("upvote", "like")
    export()
    threads.rename_verdict("like", "upvote")
    export()
    assert expectations() == {"moot": "upvote", "stays": "upvote"}
    threads.rename_verdict("upvote", "comment", merge=True)
    assert export()["held_back"]["withdrawn_by_hand"] == 0
    assert withdrawal(moot, "merged") in lines_of(PATH)
    assert expectations() == {"stays": "comment"}


def test_a_successor_takes_no_quota_and_stays_out_if_its_case_was_withdrawn_by_hand(threads):
    ids = [answer(threads, title, "skip", "comment") for title in "abc"]
    export()
    PATH.write_text(PATH.read_text() + json_lines([withdrawal(ids[0], "the forum has closed")]))
    threads.rename_verdict("comment", "reply")
    assert export("--per-direction", 1)["held_back"]["withdrawn_by_hand"] == 1
    assert expectations() == {"b": "reply", "c": "reply"}


def test_an_erasure_reaches_the_lines_from_before_a_rename(threads):
    answer(threads, "A secret", "skip", "comment", subject="u1")
    export()
    threads.rename_verdict("comment", "reply")
    export()
    threads.client.erase("u1")
    export()
    assert "secret" not in PATH.read_text()


def test_pins_from_before_a_rename_still_count(threads):
    for title in "ab":
        answer(threads, title, "comment", "comment")
    demur("pin", "threads", "--agreed", 1)
    threads.rename_verdict("comment", "reply")
    assert demur("pin", "threads", "--agreed", 1, "--json").json()["cases"] == []
    assert demur("pin", "threads", "--agreed", 2, "--json").json()["pins"]["reply"] == 2
    assert export()["unguarded"] == ["upvote", "skip"]


def test_the_question_about_an_older_rule_follows_its_text_and_ends_with_a_reaffirmation(threads):
    answer(threads, "old", "skip", "upvote")
    export()
    threads.rename_verdict("comment", "reply")
    verdicts = ["reply", "upvote", "skip"]
    answer(declare(threads.client, verdicts=verdicts), "after the rename", "skip", "upvote")
    export()
    assert "another rule" not in check("skip", code=1).stderr

    stricter = declare(threads.client, verdicts=verdicts, rule="Help, but only with bills.")
    answer(stricter, "after the new rule", "skip", "upvote")
    export()
    text = check("skip", code=1).stderr
    assert "2 of the failures were judged under another rule" in text
    assert text.count("demur review threads --rule-changed") == 1

    stricter.answer("old", "t", "disagreed", expected="upvote")
    assert (export()["updated"], export()["updated"]) == (1, 0)
    results = check("skip", "--json", code=1).json()["results"]
    assert [result["title"] for result in results if result["older_rule"]] == ["after the rename"]


@pytest.mark.parametrize("is_exported_before", [True, False])
def test_an_export_tells_the_file_of_a_new_verdict_with_one_line(threads, is_exported_before):
    for title in "abc":
        answer(threads, title, "skip", "comment")
    if is_exported_before:
        export()
    declare(threads.client, verdicts=["comment", "upvote", "report", "skip"])

    export()
    export()
    assert len(lines_of(PATH)) == 4
    assert {result["outcome"] for result in check("report", "--json", code=1).json()["results"]} == {"failed"}

    threads.answer("c", "t", "disagreed", expected="upvote")
    threads.answer("c", "t", "disagreed", expected="comment", note="Edited.")
    threads.retract("b", "t")
    export()
    assert {result["outcome"] for result in check("report", "--json", code=1).json()["results"]} == {"failed"}


def test_an_export_tells_the_file_of_a_new_choice(threads):
    def declare_tags(*choices):
        fields = {"total": {}, "tags": {"many": True, "choices": list(choices)}}
        return threads.client.feature("bills", fields=fields, rule="Read the bill.")

    bills = declare_tags("late")
    bills.record({"items": [{"id": "1"}]}, {"fields": {"1": {"total": 41.5, "tags": []}}}, id="d")
    bills.answer("d", "1", "disagreed", checks=[{"op": "field", "name": "total", "is": 14.5}])
    demur("export", "bills", PATH)
    write_app("def judge(input): return {'fields': {'1': {'total': 14.5, 'tags': ['legal']}}}")
    declare_tags("late", "legal")
    demur("check", PATH, "--run", "app:judge", code=1)
    demur("export", "bills", PATH)
    demur("check", PATH, "--run", "app:judge", code=0)
    demur("export", "bills", "other/bills.json", "--format", "pydantic-evals", "--run", "app:judge")
    assert "legal" in Path("other/bills.json").read_text()


@pytest.mark.parametrize("later", [{"verdicts": list("4321"), "ordered": True}, {"verdicts": list("1234")}])
def test_a_bound_keeps_its_scale_when_the_order_is_changed_or_dropped(threads, later):
    scale = threads.client.feature("scale", verdicts=list("123"), ordered=True, rule="Score it.")
    scale.record({"items": [{"id": "t"}]}, {"verdicts": {"t": "3"}}, id="d")
    scale.answer("d", "t", "disagreed", checks=[{"op": "at_most", "is": "2"}])
    demur("export", "scale", PATH)
    threads.client.feature("scale", rule="Score it.", **later)
    demur("export", "scale", PATH)
    check("1", code=0)
