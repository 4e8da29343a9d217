"""Logs that already hold Demur's own decisions."""

import json

import pytest

from demur import InputError
from support.logs import case_line, json_lines, read

DECISION = {"input": {"items": [{"z": 1, "id": 7}], "context": "007"}, "output": {"verdicts": {"7": "skip"}}}
FULL = {
    "id": "d1",
    "domain": "forum",
    "subject": "u1",
    "model": "m",
    "attempts": 2,
    "at": "2026-12-24T07:00:00+05:30",
    "meta": {"cost": 1},
    **DECISION,
}


def native(content):
    return read(content, "log.jsonl", native=True)


@pytest.mark.parametrize(
    "content",
    [
        json_lines([FULL]),
        json.dumps([FULL], indent=1),
        json.dumps(FULL, indent=1),
        json.dumps({"decisions": [FULL]}),
        json.dumps({"d1": {**FULL, "id": None, "attempts": 2.0}}),
    ],
)
def test_a_decision_goes_in_as_it_is(content):
    assert json.dumps(native(content).decisions) == json.dumps([FULL])


def test_a_bad_output_is_kept_for_the_store_to_judge():
    assert native(json_lines([{**DECISION, "output": None}])).outputs == [None]


def test_a_decision_without_an_id_gets_the_same_one_each_time():
    log = json_lines([DECISION, {**DECISION, "subject": "u1"}])
    ids = [decision["id"] for decision in native(log).decisions]
    assert ids == [decision["id"] for decision in native(log).decisions]
    assert len(set(ids)) == 2


def test_made_ids_never_change():
    # Stores hold them: another id would import every old log a second time.
    row = {**FULL, "id": None, "domain": 7, "version": 1.0}
    assert native(json_lines([row])).decisions[0]["id"] == "d_db126a74f8b5c5690475"


def test_an_unknown_field_is_left_out_and_named():
    result = native(json_lines([{**DECISION, "subjcet": "u1"}]))
    assert "subjcet" not in result.decisions[0]
    assert '"subjcet"' in next(iter(result.findings.notes))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"input": {"items": [{}]}}, r"input.items\[0\].id: is missing"),
        ({"input": {"items": [{"id": 1}, {"id": "1"}]}}, "is also the id of"),
        ({"input": {"items": [{"id": 1, "n": float("nan")}]}}, r"input.items\[0\].n: is NaN"),
        ({"output": {"n": float("inf")}}, "output.n: is NaN or infinite"),
        ({"at": "2026-12-24T07:00:00"}, "at: .*has no time zone"),
        ({"at": "today"}, "at: .*is not a time"),
        ({"attempts": 0}, "attempts: must be a whole number from 1"),
        ({"version": 2**31}, "version: must be a whole number from 1 to 2,147,483,647"),
        ({"id": "a\0"}, "id: holds a NUL"),
        ({"id": 1.5}, "id: must be"),
        ({"subject": ["u1"]}, "subject: must be text"),
        ({"meta": []}, "meta: must be an object"),
    ],
)
def test_what_the_store_would_refuse_is_refused_first(fields, message):
    with pytest.raises(InputError, match=f"log.jsonl, line 2: .*{message}"):
        native(json_lines([DECISION, {**DECISION, **fields}]))


def test_a_table_without_flags_is_shown_its_columns():
    with pytest.raises(InputError, match=r'(?s)--input COLUMN.*text +"a".*model +"skip"'):
        read("text,model\na,skip\n", native=True)
    with pytest.raises(InputError, match=r"(?s)--input COLUMN.*vars.text") as refusal:
        native(json_lines([{"vars": {"text": "a"}, "model": "skip"}] * 3))
    assert "line 2" not in str(refusal.value)


def test_a_case_file_is_not_a_log():
    with pytest.raises(InputError, match=r"this is a case file"):
        native(json_lines([case_line("a")]))
