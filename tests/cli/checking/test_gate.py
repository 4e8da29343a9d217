"""`demur check`: what passes, what fails, and what the reader is told."""

import json
import os
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from demur.files.run_file import fixture_id, read_run
from demur.replay import engine
from demur.testing import case_tests
from support.case_lines import day, selection_case, verdict_case, write_app, write_lines
from support.command import demur

# Answers from a table, by the input's context. A list there gives one answer for each sample.
APP = """
    import json, pathlib, threading

    ANSWERS = json.loads(pathlib.Path("answers.json").read_text())
    lock = threading.Lock()

    def judge(input):
        with lock, open("calls.txt", "a") as calls:
            print(input["context"], file=calls)
            answer = ANSWERS[input["context"]]
            answer = answer.pop(0) if isinstance(answer, list) else answer
        if answer == "crash":
            raise RuntimeError("the model is down")
        if isinstance(answer, str):
            return {"verdicts": {item["id"]: answer for item in input["items"]}}
        return answer
"""
MONDAY, TUESDAY, FRIDAY = (verdict_case(day(name)) for name in ("monday", "tuesday", "friday"))


def check(answers, *flags, code):
    """Run `demur check` on a feature that gives these answers."""
    write_app(APP)
    Path("answers.json").write_text(json.dumps(answers))
    return demur("check", "cases.jsonl", "--run", "app:judge", *flags, code=code)


def by_id(result, field):
    """Return one field of each case's result, by case id."""
    return {entry["id"]: entry[field] for entry in result.json()["results"]}


def test_it_is_red_until_every_case_passes_and_needs_no_database():
    write_lines(MONDAY, TUESDAY)
    assert "1 of 2 cases passed, 1 failed." in check({"monday": "comment", "tuesday": "skip"}, code=1).stdout
    assert check({"monday": "comment", "tuesday": "comment"}, code=0).stdout.startswith(
        "2 of 2 cases passed."
    )
    assert not list(Path().glob("demur.db*"))


def test_cases_on_one_input_share_one_call():
    write_lines(MONDAY, verdict_case(day("monday"), "t2"), TUESDAY)
    summary = check({"monday": "comment", "tuesday": "comment"}, "--json", code=0).json()
    assert (summary["cases"], summary["calls"]) == (3, 2)
    assert sorted(Path("calls.txt").read_text().split()) == ["monday", "tuesday"]


def test_every_case_requires_a_valid_output():
    outputs = {
        "foreign id": {"selection": ["t1", "t9"]},
        "repeated id": {"selection": ["t1", "t1"]},
        "prose alone": {"prose": "t1 is best."},
        "nothing": None,
    }
    empty = selection_case(day("empty", 0), shape="empty")
    write_lines(*(selection_case(day(name), ("include", "t1")) for name in outputs), empty)
    result = check({**outputs, "empty": {"selection": ["t1"]}}, "--json", code=1)
    assert list(by_id(result, "outcome").values()) == ["invalid"] * 5
    check({"empty": {"selection": []}}, "--case", empty["id"], code=0)


def test_five_crashes_of_ten_are_five_errors_of_ten():
    write_lines(*(verdict_case(day(str(n))) for n in range(10)))
    answers = {str(n): "comment" for n in range(5)} | {str(n): "crash" for n in range(5, 9)}
    result = check({**answers, "9": {"error": "rate limited"}}, code=1)
    assert "5 of 10 cases passed, 5 errors.\n  Made 20 calls. 5 failed for good." in result.stdout
    assert result.stdout.count("RuntimeError: the model is down (app.py, line") == 1
    assert "rate limited" in result.stdout


@pytest.mark.parametrize("lines", [[], [MONDAY, {"withdraws": MONDAY["id"]}]], ids=["empty", "withdrawn"])
def test_a_file_with_no_case_in_force_is_an_error(lines):
    write_lines(*lines)
    assert "no case to replay" in check({}, code=2).stderr


def test_an_unknown_op_is_an_error():
    write_lines(selection_case(day("monday"), {"op": "rhymes"}))
    assert "unknown op" in check({"monday": {"selection": []}}, code=2).stderr


def test_a_failure_shows_the_title_both_verdicts_the_note_and_the_rule():
    write_lines(
        verdict_case(day("monday"), "t2", note="It asks\nhow.\x1b]0;x\x07", rule_version=1, fault="rule"),
        verdict_case(day("tuesday"), rule_version=2),
    )
    done = check({"monday": "upvote", "tuesday": "skip"}, code=1)
    assert (
        "    item      Thread 2 of monday [t2]\n"
        "    expected  comment\n"
        "    got       upvote\n"
        "    note      It asks how.\\x1b]0;x\\x07\n"
        "    rule      Asks for a rule change: the model had followed the rule.\n"
    ) in done.stdout
    assert "1 of the failures was judged under another rule" in done.stderr
    stated = check({"monday": "skip", "tuesday": "skip"}, "--rule-version", 3, "--json", code=1)
    assert list(by_id(stated, "older_rule").values()) == [True, True]


def test_an_older_case_accepts_a_verdict_that_the_feature_has_gained():
    old = verdict_case(day("monday"), verdicts=["comment", "skip"], rule_version=1)
    answers = {"monday": {"verdicts": {"t1": "comment", "t2": "upvote"}}, "tuesday": "comment"}
    write_lines(old)
    check(answers, code=1)
    write_lines(old, verdict_case(day("tuesday"), rule_version=2))
    check(answers, code=0)


def test_each_domain_has_its_own_denominator():
    write_lines({**MONDAY, "domain": "a"}, {**TUESDAY, "domain": "a"}, {**FRIDAY, "domain": "b"})
    answers = {"monday": "comment", "tuesday": "crash", "friday": "comment"}
    rows = [line.split() for line in check(answers, code=1).stdout.splitlines()]
    assert ["a", "1/2", "0", "1"] in rows
    assert ["b", "1/1", "0", "0"] in rows
    assert check(answers, "--domain", "b", "--json", code=0).json()["cases"] == 1
    assert '"a","b"' in check(answers, "--domain", "c", code=2).stderr


def test_samples_are_judged_by_majority_but_one_crash_is_an_error():
    answers = {
        "mostly": ["comment", "skip", "comment", "comment"],
        "tie": ["comment", "skip", "skip", "comment"],
        "steady": "comment",
        "crashed": ["comment", "comment", "comment", "crash"],
    }
    lines = [verdict_case(day(name)) for name in answers]
    write_lines(*lines)
    result = check(answers, "--samples", 4, "--json", code=1)
    assert list(by_id(result, "outcome").values()) == ["passed", "failed", "passed", "error"]
    assert list(by_id(result, "unstable").values()) == [True, True, False, True]
    text = check(answers, "--samples", 4, "--case", lines[0]["id"], code=0).stdout
    assert "Unstable (1)" in text
    assert "passed 3 of 4" in text


def test_a_baseline_tolerates_known_and_new_failures_but_no_regression():
    flags = ("--baseline", "baseline.json")
    write_lines(MONDAY, TUESDAY)
    answers = {"monday": "comment", "tuesday": "skip", "friday": "skip"}
    assert "--accept" in check(answers, *flags, code=2).stderr
    check(answers, *flags, "--accept", code=0)
    accepted = Path("baseline.json").read_bytes()

    write_lines(MONDAY, TUESDAY, FRIDAY)
    text = check(answers, *flags, code=0).stdout
    assert "Known failures (1). List them with --show-known." in text
    assert TUESDAY["id"] not in text
    for listing in (["--show-known"], ["--case", TUESDAY["id"]]):
        assert f"Known failures (1)\n  {TUESDAY['id']}" in check(answers, *flags, *listing, code=0).stdout
    assert f"New, failing (1)\n  {FRIDAY['id']}" in text
    check(answers, *flags, "--fail-new", code=1)

    swapped = check({**answers, "monday": "skip", "tuesday": "comment"}, *flags, "--json", code=1)
    assert list(by_id(swapped, "change").values()) == ["regression", "fixed", "new"]
    assert Path("baseline.json").read_bytes() == accepted


def test_a_known_failure_may_not_become_an_invalid_output():
    write_lines(MONDAY)
    check({"monday": "skip"}, "--baseline", "b.json", "--accept", code=0)
    assert "Regressions (1)" in check({"monday": "banana"}, "--baseline", "b.json", code=1).stdout


def test_an_error_is_never_accepted_and_does_not_erase_a_pass():
    flags = ("--baseline", "b.json")
    write_lines(MONDAY)
    check({"monday": "comment"}, *flags, "--accept", code=0)
    write_lines(MONDAY, TUESDAY)
    down = {"monday": "crash", "tuesday": "crash"}
    assert "2 errors" in check(down, *flags, "--accept", code=0).stderr
    assert json.loads(Path("b.json").read_text())["baseline"] == {MONDAY["id"]: "passed 3/3"}
    assert list(by_id(check(down, *flags, "--json", code=1), "blocks").values()) == [True, True]


def test_accepting_some_cases_keeps_the_others_and_drops_the_withdrawn():
    flags = ("--baseline", "b.json", "--accept")
    write_lines(MONDAY, TUESDAY, FRIDAY)
    check(dict.fromkeys(["monday", "tuesday", "friday"], "skip"), *flags, code=0)
    write_lines(MONDAY, TUESDAY, FRIDAY, {"withdraws": FRIDAY["id"]})
    check({"monday": "comment"}, *flags, "--case", MONDAY["id"], code=0)
    assert json.loads(Path("b.json").read_text())["baseline"] == {
        MONDAY["id"]: "passed 3/3",
        TUESDAY["id"]: "failed 0/3",
    }


def test_a_saved_run_has_a_line_for_each_generation():
    write_lines({**MONDAY, "domain": "a"}, TUESDAY)
    answers = {"monday": ["comment", "skip"], "tuesday": "crash"}
    check(answers, "--samples", 2, "-j", 1, "--save", "runs/new.jsonl", code=1)
    run = read_run("runs/new.jsonl")
    assert [(line.sample, line.domain, line.passed) for line in run] == [
        (0, "a", True), (1, "a", False), (0, None, False), (1, None, False),
    ]  # fmt: skip
    assert (run[0].fixture, run[0].input) == (fixture_id(day("monday")), day("monday"))
    assert run[1].output == MONDAY["recorded"]
    assert "the model is down" in run[2].output["error"]


def test_junit_has_a_test_for_each_case():
    odd = {"context": "odd", "items": [{"id": "t1", "title": "<b> & ]]> \0 \ud83d"}]}
    lines = [MONDAY, {**TUESDAY, "domain": "a"}, FRIDAY, verdict_case(odd, note="Why\x1b?")]
    write_lines(*lines)
    flags = ("--baseline", "b.json", "--junit", "junit.xml")
    answers = {"monday": "comment", "tuesday": "comment", "friday": "skip", "odd": "comment"}
    check(answers, *flags, "--accept", code=0)
    check({**answers, "tuesday": "crash", "odd": "skip"}, *flags, code=1)
    root = ElementTree.parse("junit.xml").getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["4", "1", "1"]
    assert [suite.get("skipped") for suite in root] == ["1", "0"]
    assert [suite.get("name") for suite in root] == ["threads", "threads.a"]
    failure = root.find(".//failure")
    assert (failure.get("type"), failure.get("message")) == ("regression", "expected comment, got skip")
    assert "item: <b> & ]]> \\u0000 \\ud83d [t1]" in failure.text


# The attributes that Jenkins's schema, junit-10.xsd, allows, of those that Demur has a use for.
JUNIT_ATTRIBUTES = {
    "testsuites": {"name", "tests", "failures", "errors"},
    "testsuite": {"name", "tests", "failures", "errors", "skipped"},
    "testcase": {"name", "classname"},
}


def test_junit_has_the_attributes_of_jenkins_s_schema():
    write_lines(MONDAY, verdict_case(day("monday"), "t2"), {**TUESDAY, "domain": "a"})
    check({"monday": "comment", "tuesday": "skip"}, "--junit", "junit.xml", "-j", 1, code=1)
    root = ElementTree.parse("junit.xml").getroot()
    for tag, attributes in JUNIT_ATTRIBUTES.items():
        assert all(set(element.attrib) == attributes for element in root.iter(tag))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--save", "cases.jsonl"], "is a case file"),
        (["--baseline", "answers.json", "--accept"], "is not a baseline"),
        (["--save", "x", "--junit", "./x"], "both name"),
        (["--junit", "app.py/junit.xml"], "Cannot make the folder"),
        (["--markdown", "pipe"], "not a regular file"),
        (["--accept"], "needs --baseline"),
        (["--command", "cat"], "Give one of"),
        (["--timeout", "nan"], "--timeout"),
        (["--markdown", "cases.jsonl"], "is a case file"),
        (["--case", "c_z"], "No case has the id"),
    ],
)
def test_a_mistake_is_refused_before_any_call(flags, message):
    before = Path(write_lines(MONDAY)).read_bytes()
    os.mkfifo("pipe")
    assert message in check({"monday": "comment"}, *flags, code=2).stderr
    assert Path("cases.jsonl").read_bytes() == before
    assert not Path("calls.txt").exists()


def test_a_file_of_two_features_is_replayed_a_feature_at_a_time():
    write_lines(MONDAY, selection_case(day("tuesday"), ("include", "t1")))
    answers = {"monday": "comment", "tuesday": "comment"}
    assert "Choose with --feature" in check(answers, code=1).stderr
    assert check(answers, "--feature", "threads", "--json", code=0).json()["cases"] == 1
    assert "Use one of: digest, threads." in check(answers, "--feature", "thread", code=2).stderr
    (chosen,) = case_tests("cases.jsonl", "app:judge", feature="threads").pytestmark[0].args[1]
    assert chosen.id == MONDAY["id"]


@pytest.mark.parametrize(
    ("answer", "times"), [("crash", 1), ({"selection": ["t9"]}, 1), ({"selection": []}, 2)]
)
def test_a_cause_that_fails_every_check_is_said_once(answer, times):
    write_lines(selection_case(day("monday"), ("include", "t1"), ("include", "t2")))
    text = check({"monday": answer}, code=1).stdout
    assert (text.count("    expected "), text.count("    got ")) == (2, times)


def test_the_start_of_an_id_is_enough_unless_it_starts_several():
    write_lines({**MONDAY, "id": "c_ab"}, {**TUESDAY, "id": "c_ab1"}, {**FRIDAY, "id": "c_ac"})
    answers = dict.fromkeys(["monday", "tuesday", "friday"], "comment")
    assert list(by_id(check(answers, "--case", "c_ab", "--case", "ac", "--json", code=0), "id")) == [
        "c_ab",
        "c_ac",
    ]
    assert '"c_a" starts the ids ["c_ab","c_ab1","c_ac"]' in check(answers, "--case", "c_a", code=2).stderr


def reasoned(verdict, reason):
    return {"verdicts": {"t1": {"verdict": verdict, "reason": reason}}}


def test_a_failure_shows_the_old_reason_and_that_of_a_failing_sample():
    write_lines({**MONDAY, "recorded": reasoned("skip", "Off topic.")})
    answers = {"monday": [reasoned("comment", "A question."), *[reasoned("upvote", "Good\nnews.")] * 2]}
    text = check(answers, "--samples", 3, "-j", 1, "--junit", "junit.xml", code=1).stdout
    assert "    got       upvote\n    reason    old: Off topic.\n    reason    new: Good news.\n" in text
    assert "reason: new: Good\nnews." in ElementTree.parse("junit.xml").find(".//failure").text
    [result] = check(answers, "--samples", 3, "--json", code=1).json()["results"]
    assert (result["old_reason"], result["new_reason"]) == ("Off topic.", "Good\nnews.")


def test_a_verdict_is_guarded_only_by_a_pin_or_by_a_case_that_has_passed():
    skip = verdict_case(day("tuesday"), expected="skip", said="comment", rule_version=1)
    pin = verdict_case(day("friday"), expected="upvote", said="upvote", shape="agreed", rule_version=1)
    write_lines({**MONDAY, "rule_version": 1}, skip, pin)
    always_skip = dict.fromkeys(["monday", "tuesday", "friday"], "skip")
    advice = "No case guards the verdict comment. Pin what works: demur pin threads --agreed 5\n"
    assert advice in check(always_skip, code=1).stderr
    assert check(always_skip, "--json", code=1).json()["unguarded"] == {"threads": ["comment"]}
    assert "guards the verdict" not in check(always_skip, "--case", skip["id"], code=0).stderr

    check({**always_skip, "monday": "comment"}, "--baseline", "b.json", "--accept", code=0)
    assert "guards the verdict" not in check(always_skip, "--baseline", "b.json", code=1).stderr


MARKUP = "``` `<img src=x>` **b** [a](http://a.example) @ada #1 |\n# Title\n</code>\\`"


def test_the_markdown_summary_starts_with_regressions_and_keeps_text_as_text():
    odd = verdict_case(
        {"context": "odd", "items": [{"id": "t1", "title": MARKUP}]}, note=MARKUP, domain=MARKUP
    )
    write_lines(MONDAY, TUESDAY, {**odd, "rule_version": 1})
    flags = ("--baseline", "b.json", "--markdown", "out/summary.md")
    check({"monday": "skip", "tuesday": "skip", "odd": "comment"}, *flags, "--accept", code=0)
    check({"monday": "skip", "tuesday": "comment", "odd": reasoned("skip", MARKUP)}, *flags, code=1)

    text = Path("out/summary.md").read_text("utf-8")
    headings = [line for line in text.splitlines() if line.startswith("#")]
    assert headings == ["## Demur: the gate failed", "### Regressions (1)", "### Fixed (1)", "### Domains"]
    assert "1 regression, 1 known failure" in text
    assert MONDAY["id"] not in text
    assert "demur pin threads `--agreed` 5" in text
    inline = [child for token in MarkdownIt().enable("table").parse(text) for child in token.children or ()]
    assert {token.type for token in inline} <= {"text", "code_inline", "softbreak"}
    holders = [token for token in inline if "@ada" in token.content]
    assert [token.type for token in holders] == ["code_inline"] * 5
    assert "".join(token.content for token in inline).count(" ".join(MARKUP.split())) == 5


def test_the_markdown_summary_fits_a_comment():
    long = "x" * 600
    lines = [selection_case(day(str(n), 9), *[("include", f"t{i}") for i in range(1, 10)]) for n in range(30)]
    for line in lines:
        for item in line["input"]["items"]:
            item["title"] = long
    write_lines(*lines)
    check({str(n): {"selection": []} for n in range(30)}, "--markdown", "summary.md", code=1)
    text = Path("summary.md").read_text("utf-8")
    assert 50_000 < len(text) < 65_536
    assert text.endswith("The log has it.\n")


BASELINE = ("--baseline", "b.json")


def test_a_failure_is_called_again_and_only_the_first_call_is_saved():
    write_lines(MONDAY, TUESDAY)
    check({"monday": "comment", "tuesday": "comment"}, *BASELINE, "--accept", code=0)
    slip = {"monday": ["skip", "comment", "comment"], "tuesday": "comment"}
    text = check(slip, *BASELINE, "--save", "run.jsonl", code=0).stdout
    assert f"{MONDAY['id']} Thread 1 of monday: passed 2 of 3, and 3 of 3 in the baseline" in text
    assert "Made 4 calls." in text
    assert [line.passed for line in read_run("run.jsonl")] == [False, True]
    broken = {"monday": ["skip", "comment", "skip", "skip", "skip"], "tuesday": "comment"}
    assert "Regressions (1)" in check(broken, *BASELINE, code=1).stdout


def test_a_case_that_was_unstable_is_named_and_is_neither_fixed_nor_broken_by_one_call():
    write_lines(MONDAY)
    check({"monday": ["skip", "comment", "skip", "comment", "skip"]}, *BASELINE, "--accept", code=0)
    assert json.loads(Path("b.json").read_text())["baseline"] == {MONDAY["id"]: "failed 2/5"}
    for verdict in ("comment", "skip"):
        summary = check({"monday": verdict}, *BASELINE, "--json", code=0).json()
        assert (summary["unstable"], summary["fixed"], summary["calls"]) == (1, 0, 1)


def test_many_slips_fail_the_gate_together():
    names = [str(number) for number in range(20)]
    write_lines(*(verdict_case(day(name)) for name in names))
    answers = dict.fromkeys(names, "comment")
    check(answers, *BASELINE, "--accept", code=0)
    answers |= {name: ["skip", "comment", "comment"] for name in names[:8]}
    done = check(answers, *BASELINE, "--junit", "junit.xml", "--json", code=1)
    assert (done.json()["less_reliable"], done.json()["regressions"]) == (True, 0)
    assert "failed 8 times" in done.stderr
    assert ElementTree.parse("junit.xml").getroot().get("failures") == "1"


def test_a_failed_call_is_tried_again_after_one_pause_for_all(monkeypatch):
    pauses = []
    monkeypatch.setattr(engine, "RETRY_PAUSES", (1, 5))
    monkeypatch.setattr(engine, "time", SimpleNamespace(sleep=pauses.append))
    write_lines(MONDAY, TUESDAY)
    limited = {"monday": ["crash", "comment"], "tuesday": [{"error": "429"}, "comment"]}
    assert "Made 4 calls. 2 failed at first, and recovered" in check(limited, code=0).stdout
    assert pauses == [1]


def test_a_rate_limit_is_waited_out_while_calls_get_through_but_a_crash_is_not():
    write_lines(*(verdict_case(day(str(n))) for n in range(6)))
    limited = {str(n): [*[{"error": "HTTP 429"}] * n, "comment"] for n in range(6)}
    assert check(limited, "--json", code=0).json()["recovered_calls"] == 5
    crashing = {str(n): [*["crash"] * n, "comment"] for n in range(6)}
    assert check(crashing, "--json", code=1).json()["errors"] == 3
    spent = {str(n): {"error": "HTTP 429"} for n in range(6)}
    assert check(spent, "--json", code=1).json()["calls"] == 18


def test_accepting_during_an_outage_leaves_no_empty_baseline_to_pass_against():
    write_lines(MONDAY)
    assert "accept again" in check({"monday": "crash"}, *BASELINE, "--accept", code=0).stderr
    assert "There is no baseline" in check({"monday": "skip"}, *BASELINE, code=2).stderr


def test_a_failing_pin_blocks_though_the_baseline_lacks_it():
    write_lines(MONDAY)
    check({"monday": "comment"}, *BASELINE, "--accept", code=0)
    write_lines(MONDAY, {**TUESDAY, "shape": "agreed"})
    assert "Failed (1)" in check({"monday": "comment", "tuesday": "skip"}, *BASELINE, code=1).stdout
    check({"monday": "comment", "tuesday": ["skip", "comment", "comment"]}, *BASELINE, code=0)


def test_merging_two_branches_baselines_loses_no_guard():
    write_lines(MONDAY, TUESDAY)
    ours, theirs = (f'    "{line["id"]}": "passed 3/3"\n' for line in (MONDAY, TUESDAY))
    conflict = f"<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> other\n"
    Path("b.json").write_text('{\n  "format": 2,\n  "baseline": {\n' + conflict + "  }\n}\n")
    answers = {"monday": "skip", "tuesday": "skip"}
    assert "git conflict" in check(answers, *BASELINE, "--accept", code=2).stderr
    assert "Regressions (2)" in check(answers, *BASELINE, "--merge", code=1).stdout
    assert "Regressions (2)" in check(answers, *BASELINE, code=1).stdout


@pytest.mark.parametrize(
    ("item", "words", "code"),
    [
        ({"ticket_id": 7}, "holds only ids", "input_incomplete"),
        (
            {"title": "Hi", "settings": {"api_key": "sk-1"}},
            "a credential, at items[0].settings.api_key",
            "credential",
        ),
    ],
)
def test_check_and_audit_say_why_a_case_is_unsound(item, words, code):
    write_lines(verdict_case({"items": [{"id": "t1", **item}]}))
    write_app("def judge(input): return {'verdicts': {'t1': 'comment'}}")
    done = demur("check", "cases.jsonl", "--run", "app:judge")
    assert words in done.stderr and "some of its cases are unsound" in done.stderr
    findings = demur("audit", "cases.jsonl", "--json", code=1).json()["findings"]
    [finding] = [finding for finding in findings if finding["code"] == code]
    assert words in finding["message"] and "sk-1" not in finding["message"] + done.stderr
