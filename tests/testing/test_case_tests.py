"""`case_tests`, under a real pytest."""

import functools
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from demur.replay.baseline import Accepted, write_baseline
from demur.testing import case_tests
from support.case_lines import day, parsed, verdict_case, write_app, write_lines

LINES = [
    verdict_case(day("right")),
    verdict_case(day("right"), "t2"),
    verdict_case(day("wrong"), note="It asks how.\x1b[2J"),
    verdict_case(day("down")),
]
APP = """
    import os
    calls = []
    async def judge(input):
        assert os.environ["DEMUR_REPLAY"] == "1"
        calls.append(input["context"])
        verdict = {"right": "comment", "wrong": "skip"}[input["context"]]
        return {"verdicts": {item["id"]: verdict for item in input["items"]}}
"""


def run_pytest(arguments, after=""):
    """Run `case_tests` under pytest. Return the exit code, the output, and each test's outcome by name."""
    write_app(APP)
    source = "import os, app, demur.replay.engine\ndemur.replay.engine.RETRY_PAUSES = (0, 0)\n"
    source += f"from demur.testing import case_tests\ntest_cases = case_tests({arguments})\n"
    write_app(source + after, "test_feature.py")
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "--junit-xml", "junit.xml"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    outcomes = {}
    for test in ElementTree.parse("junit.xml").iter("testcase"):
        outcomes[test.get("name")] = test[0].tag if len(test) else "passed"
    return done.returncode, done.stdout, outcomes


def test_there_is_one_test_for_each_case_and_one_call_for_each_input():
    after = "def test_after():\n    assert app.calls == ['right', 'wrong', 'down', 'down', 'down']\n"
    after += "    assert 'DEMUR_REPLAY' not in os.environ\n"
    code, text, tests = run_pytest(f"{write_lines(*LINES)!r}, 'app:judge'", after)
    assert code == 1
    assert list(tests) == [*(f"test_cases[{line['id']}]" for line in LINES), "test_after"]
    assert list(tests.values()) == ["passed", "passed", "failure", "failure", "passed"]
    assert "item: Thread 1 of wrong [t1]\nexpected: comment\ngot: skip\nnote: It asks how.\\x1b[2J" in text


def test_a_known_failure_is_an_xfail_and_an_error_still_fails():
    write_baseline(Path("b.json"), {line["id"]: Accepted("failed") for line in LINES})
    _, text, tests = run_pytest(f"{write_lines(*LINES)!r}, app.judge, baseline='b.json', samples=3")
    assert list(tests.values()) == ["passed", "passed", "skipped", "failure"]
    assert "1 xfailed" in text


def test_an_empty_file_fails_instead_of_skipping():
    code, text, _ = run_pytest(f"{write_lines()!r}, app.judge")
    assert code == 2
    assert "no case to replay" in text


def scripted(**verdicts):
    """Make a function that gives each day's verdicts in turn, and return the tests and the cases."""
    lines = [verdict_case(day(name)) for name in verdicts]
    write_baseline(Path("b.json"), {line["id"]: Accepted("passed", 5, 5) for line in lines})

    def judge(input):
        return {"verdicts": {"t1": verdicts[input["context"]].pop(0)}}

    return case_tests(write_lines(*lines), judge, baseline="b.json"), parsed(*lines)


def test_a_regression_is_confirmed_before_it_fails_a_test():
    test, (slipped, broken) = scripted(slipped=["skip", "comment", "comment"], broken=["skip"] * 4)
    test(slipped)
    with pytest.raises(pytest.fail.Exception, match="passed 0 of 4, and 5 of 5 in the baseline"):
        test(broken)


def test_many_slips_fail_the_last_test():
    test, cases = scripted(**{name: ["skip", "comment", "comment"] for name in "abcd"})
    for case in cases[:-1]:
        test(case)
    with pytest.raises(pytest.fail.Exception, match="less reliable"):
        test(cases[-1])


def test_an_answer_that_another_test_left_in_a_cache_passes_no_case():
    model = {"verdict": "comment"}  # a mock's
    ask = functools.cache(lambda day: model["verdict"])
    ask("right")
    model["verdict"] = "skip"
    test = case_tests(write_lines(LINES[0]), lambda input: {"verdicts": {"t1": ask(input["context"])}})
    with pytest.raises(pytest.fail.Exception, match="got: skip"):
        test(*parsed(LINES[0]))
