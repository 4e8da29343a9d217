"""Reading and writing a run file."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur import InputError
from demur.files.run_file import Generation, fixture_id, read_run, write_run
from support.case_lines import day, verdict_case, write_lines

LINE = {"fixture": "a", "input": "Hello", "output": "Hi"}
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(VALUES, VALUES)
def test_any_input_and_output_come_back_exactly(input, output):
    write_run("run.jsonl", [Generation("a", 0, input, output)])
    [read] = read_run("run.jsonl")
    assert json.dumps([read.input, read.output]) == json.dumps([input, output])


@given(st.dictionaries(st.sampled_from([*LINE, "sample", "domain", "passed", "cases"]), VALUES))
def test_any_line_is_read_or_refused(changes):
    with suppress(InputError):
        assert read_run(write_lines({**LINE, **changes}))[0].passed in (True, False, None)


def test_a_data_frame_s_whole_numbers_are_read_as_such():
    [read] = read_run(write_lines({**LINE, "fixture": 7.0, "sample": 1.0, "output": 2.0}))
    assert repr((read.fixture, read.sample, read.output)) == "('7', 1, 2.0)"


def test_samples_are_numbered_where_a_harness_leaves_them_out():
    run = read_run(write_lines(LINE, {**LINE, "fixture": 7}, LINE, {**LINE, "sample": "5"}))
    assert [(line.fixture, line.sample) for line in run] == [("a", 0), ("7", 0), ("a", 1), ("a", 5)]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "holds no generation"),
        ([verdict_case(day("a"))], "This is a case file"),
        ([LINE, {"fixture": "b", "input": 1}], "line 2: output: is missing"),
        ([{**LINE, "fixture": ""}], "fixture: must name the input"),
        ([{**LINE, "domain": [1]}], r"domain: is \[1\]. Use a string"),
        ([{**LINE, "output": [float("nan")]}], r"output\[0\]: is NaN"),
        ([{**LINE, "passed": "false"}], "Use true, false or null"),
        ([{**LINE, "sample": 1}, {**LINE, "sample": "1"}], "on an earlier line too"),
    ],
)
def test_a_bad_run_is_refused_with_the_cause(lines, message):
    with pytest.raises(InputError, match=message):
        read_run(write_lines(*lines))


def test_samples_share_one_copy_of_their_input():
    line = {**LINE, "input": day("monday")}
    first, second = read_run(write_lines(line, line))
    assert first.input is second.input


def test_the_fixture_id_never_changes():
    assert fixture_id({"items": [{"id": "é"}]}) == "f_b72adb111a740c46ebac4a0d"
