"""Reading a case file."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from demur import InputError
from demur.domain.case import withdrawal
from demur.files.case_file import read_cases
from demur.files.jsonl import read_lines
from demur_cli.exporting.case_export import export_cases
from demur_cli.exporting.summary import Export
from support.case_lines import day, verdict_case, write_lines
from support.logs import case_line, json_lines, json_values, mangled

PATH = Path("cases.jsonl")
A, B = case_line("¿Añadir? 信息安全 \u2028 \x85"), case_line("b")
TEXT = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in (A, B))


def read(content):
    PATH.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [case.line for case in read_cases(PATH)]


def test_the_last_line_about_an_id_decides():
    gone = withdrawal(A["id"], "retracted")
    assert read(json_lines([A, B, gone])) == [B]
    assert read(json_lines([gone, A, B, gone, {**A, "note": "again"}])) == [B, {**A, "note": "again"}]


def test_cases_share_one_copy_of_each_distinct_input_and_recorded_output():
    write_lines(
        verdict_case(day("monday"), "t1"), verdict_case(day("monday"), "t2"), verdict_case(day("friday"))
    )
    first, second, other = read_cases(PATH)
    assert first.input is second.input is second.line["input"]
    assert first.items is second.items
    assert first.line["recorded"] is second.line["recorded"] is other.line["recorded"]
    assert other.input == day("friday")


def test_inputs_that_python_calls_equal_stay_apart():
    contexts = [1, 1.0, True, {"a": 1, "b": 2}, {"b": 2, "a": 1}]
    write_lines(*(verdict_case({**day("monday"), "context": context}) for context in contexts))
    assert json.dumps([case.input["context"] for case in read_cases(PATH)]) == json.dumps(contexts)


def test_unknown_fields_are_ignored():
    assert read(json_lines([{**A, "owner": "search team"}]))[0]["input"] == A["input"]


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-le"),
        TEXT.encode("utf-16-be"),
        TEXT.encode("utf-32"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "\n \n\ufeff"),
        TEXT.rstrip("\n"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(content):
    assert read(content) == [A, B]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (json.dumps({**B, "checks": [{"op": "matches"}]}), 'unknown op "matches"'),
        (json.dumps({**B, "format": 2}), "Upgrade Demur"),
        (json.dumps({**B, "input": {"items": [{"id": "t", "n": float("nan")}]}}), r"input.items\[0\].n"),
        (json.dumps(B, indent=2), "one whole JSON object"),
        (json.dumps(B)[:-20], "Not valid JSON"),
        ('{"withdraws": 7}', "must be the id of a case"),
        ("<<<<<<< HEAD", "git conflict"),
        ("[1]", "is not a case"),
        ('{"note": "é"}'.encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(InputError, match=f"cases.jsonl, line 3: .*{message}"):
        read(TEXT.encode() + (line if isinstance(line, bytes) else line.encode()))


_CHANGED = st.dictionaries(
    st.sampled_from([*A, "withdraws", "why", "shape", "domain"]), json_values, max_size=2
)
_CHECKS = st.fixed_dictionaries(
    {"op": st.sampled_from(["verdict", "before", "omit", "contains", "min_length"])},
    optional=dict.fromkeys(["item", "is", "other", "text", "chars"], json_values | st.just("t")),
)


@pytest.mark.system
@settings(max_examples=400)
@given(
    mangled(TEXT.encode())
    | mangled(TEXT.encode("utf-16"))
    | _CHANGED.map(lambda fields: json_lines([{**A, "id": None, **fields}]).encode())
    | _CHECKS.map(lambda check: json_lines([{**A, "checks": [check]}]).encode()),
    st.sampled_from([None, 1]),
)
def test_any_file_is_read_or_refused(content, per_direction):
    PATH.write_bytes(content)
    with suppress(InputError):
        for case in read_cases(PATH):
            assert case.direction
            assert not case.passes({"error": "timeout"})
    try:
        export_cases(PATH, lambda: [B], Export(per_direction=per_direction))
    except InputError:
        assert PATH.read_bytes() == content
    else:
        assert B["id"] in "".join(read_lines(PATH))


def test_a_reaffirmed_case_learns_the_rule_of_its_day_from_an_earlier_line():
    first = verdict_case(day("monday"), rule_version=1, rule_digest="old")
    [case] = read_cases(write_lines(first, {**first, "reaffirmed_version": 2, "rule_digest": "new"}))
    assert (case.decided_rule_digest, case.line["rule_digest"]) == ("old", "new")
