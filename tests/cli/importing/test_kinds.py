"""Importing scales, fields, tags and text."""

import pytest

from cli.importing.scene import (
    TABLE,
    checks_of_cases,
    first_decision,
    flagged,
    imported,
    numbers,
    refused,
    write,
)
from support.command import demur

JUDGED = (*TABLE, "--judgement", "human")
FIELDS = {
    "team": {"choices": ["billing", "sales"]},
    "tags": {"choices": ["refund", "urgent", "spam"], "many": True},
    "total": {"type": "number"},
}
BY_COLUMN = (
    "--input=text",
    *(f"--verdict-field={name}={name}" for name in FIELDS),
    *(f"--judgement-field={name}=right {name}" for name in FIELDS),
)
HEADER = "text;team;tags;total;right team;right tags;right total\n"


@pytest.fixture
def extractor(client):
    return client.feature("f", fields=FIELDS, rule="Read the invoice.")


@pytest.fixture
def chat(client):
    return client.feature("f", kind="text", rule="Answer from the sources.")


def test_a_differing_score_gives_a_bound(client):
    scale = client.feature("f", verdicts=list("12345"), ordered=True, rule="Rate it.")
    log = write("log.csv", "text,model,human\na,5.0,2.0\nb,1,4\nc,3,3.0\nd,9,1\n")
    for _ in range(2):
        assert numbers(imported(log, *JUDGED), "disagreements", "agreed", "unusable_labels") == (2, 1, 1)
        assert checks_of_cases(scale) == [[{"op": "at_most", "is": "2"}], [{"op": "at_least", "is": "4"}]]


@pytest.mark.parametrize("ids", [(), ("--id", "text")])
def test_a_log_with_a_renamed_verdicts_old_name_keeps_its_decisions(feature, ids):
    rows = "text,model,human\na,Keep,drop\nb,drop,KEEP\nc,keep,keep\n"
    imported(write("log.csv", rows), *JUDGED, *ids)
    demur("feature", "f", "--rename", "keep=fix")
    result = imported(write("log.csv", rows + "d,keep,fix\ne,fix,keep\n"), *JUDGED, *ids)
    assert (result["statuses"]["ok"], *numbers(result, "new", "disagreements", "agreed")) == (5, 2, 2, 3)
    assert {checks[0]["is"] for checks in checks_of_cases(feature)} == {"drop", "fix"}


def test_scores_on_one_side_of_the_models_are_no_contest(client):
    client.feature("f", verdicts=list("12345"), ordered=True, rule="Rate it.")
    rows = [{"text": "a", "model": 5, "human": [2, 3]}, {"text": "b", "model": 3, "human": [1, 5]}]
    result = imported(write("log.jsonl", rows), *TABLE, "--judgement", "human[*]")
    assert numbers(result, "disagreements", "contested", "overruled") == (4, 1, 0)


def test_a_case_asserts_only_the_given_fields_that_differ(extractor):
    rows = (
        "a;Billing;refund, spam;41,5;billing;refund|urgent;\nb;sales;;7;;;14,5\nc;sales;spam;7;sales;;7.0\n"
    )
    log = write("log.csv", HEADER + rows + "d;sales;spam;7;;;\ne;;;;sales;;\nf;legal;;1;sales;;\n")
    assert first_decision(log, *BY_COLUMN)["output"] == {
        "fields": {"1": {"team": "billing", "tags": ["refund", "spam"], "total": 41.5}}
    }
    for _ in range(2):
        result = imported(log, *BY_COLUMN)
        assert result["statuses"] == {"ok": 4, "failed": 1, "invalid": 1, "prose_only": 0}
        assert numbers(result, "disagreements", "agreed", "empty_labels", "unusable_labels") == (2, 1, 1, 2)
    assert checks_of_cases(extractor) == [
        [
            {"op": "has", "name": "tags", "value": "urgent"},
            {"op": "has_not", "name": "tags", "value": "spam"},
        ],
        [{"op": "field", "name": "total", "is": 14.5}],
    ]


def test_fields_come_from_json_and_null_asserts_nothing(extractor):
    model = '```json\n{"team": "sales", "tags": ["spam"], "total": 3}\n```'
    human = {"team": "billing", "tags": [], "total": None}
    log = write("log.jsonl", [{"text": "a", "model": model, "human": human, "p": 0.5}])
    assert first_decision(log, *TABLE, "--confidence", "p")["output"]["confidences"] == {"1": 0.5}
    imported(log, *JUDGED)
    assert checks_of_cases(extractor) == [
        [{"op": "field", "name": "team", "is": "billing"}, {"op": "has_not", "name": "tags", "value": "spam"}]
    ]


@pytest.mark.parametrize(("declared", "right"), [({}, "124"), ({"type": "integer"}, 124)])
def test_digits_in_a_json_string_stay_text_unless_a_type_is_declared(client, declared, right):
    feature = client.feature("f", fields={"order": declared}, rule="Read the order's number.")
    imported(write("log.jsonl", [{"text": "a", "model": "123", "human": 124}]), *JUDGED)
    assert checks_of_cases(feature) == [[{"op": "field", "name": "order", "is": right}]]


def test_the_only_field_needs_no_name_and_no_tags_is_an_answer(client):
    tagger = client.feature("f", fields={"tags": FIELDS["tags"]}, rule="Tag it.")
    result = imported(
        write("log.csv", 'text,model,human\na,[],urgent\nb,"spam,refund",refund;spam\n'), *JUDGED
    )
    assert numbers(result, "disagreements", "agreed") == (1, 1)
    assert checks_of_cases(tagger) == [[{"op": "has", "name": "tags", "value": "urgent"}]]


@pytest.mark.parametrize(
    ("row", "flags", "message"),
    [
        ("a;sales;;7;;;seven", BY_COLUMN, 'line 2: total needs a number, such as 14.5, not "seven"'),
        ("a;sales;;7;legal;;", BY_COLUMN, "line 2: team needs one of"),
        ("a;sales;;7;;['spam'];", BY_COLUMN, "line 2: tags needs a list"),
        ("a;sales;;7;;;", (*BY_COLUMN, "--verdict-field=sum=total"), '"sum" is not a field'),
        ("a;sales;;7;;;\nb;sales;;7;;;", ("--input=text", "--verdict=team"), "use --verdict-field"),
        (
            "a;sales;;7;;;",
            (*BY_COLUMN, "--score=total"),
            "--score has no meaning for a feature of the kind fields",
        ),
    ],
)
def test_what_is_no_value_of_a_field_is_refused(extractor, row, flags, message):
    assert message in refused(extractor, write("log.csv", HEADER + row), *flags)


REPLIES = (
    "id,text,model,ok,better\n1,Refund?, In 9 days. ,no,In 5 days.\n2,Hours?,Nine to five.,yes,\n3,Map?,,,\n"
)


def test_a_reply_is_agreed_or_flagged_and_never_given_a_check(chat):
    result = imported(write("log.csv", REPLIES), *TABLE, "--id=id", "--correct=ok", "--note=better")
    assert (result["statuses"]["ok"], result["statuses"]["failed"], result["agreed"]) == (2, 1, 1)
    assert chat.decision("1")["output"] == {"prose": " In 9 days. "}
    assert (flagged(chat), checks_of_cases(chat)) == ({"1": ["In 5 days."]}, [])


@pytest.mark.parametrize("flag", ["--judgement", "--behaviour", "--group", "--confidence", "--reason"])
def test_a_flag_with_no_meaning_for_text_says_so(chat, flag):
    assert f"{flag} has no meaning for" in refused(chat, write("log.csv", REPLIES), *TABLE, flag, "better")


def native_reply(**answer):
    answers = [{"item": "1", "answer": "disagreed", **answer}]
    return {"input": {"items": [{"id": 1}]}, "output": {"prose": "In 9 days."}, "answers": answers}


def test_a_native_log_carries_answers_with_checks(chat):
    log = write("log.jsonl", [native_reply(checks=[{"op": "must", "any": ["5  days"]}], reviewer="ana")])
    for new in (1, 0):
        assert numbers(imported(log), "new", "disagreements", "overruled") == (new, 1, 0)
    assert checks_of_cases(chat) == [[{"op": "must", "any": ["5 days"]}]]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"checks": [{"op": "must", "any": ["9 days"]}]}, "already meets"),
        ({"checks": [{"op": "rhymes"}]}, "unknown op"),
        ({"item": "2"}, 'has no item "2"'),
        ({"note": "Wrong"}, "Give checks"),
    ],
)
def test_a_native_answer_that_the_store_would_refuse_is_refused_first(chat, answer, message):
    printed = refused(chat, write("log.jsonl", [native_reply(**answer)]))
    assert "line 1: answers[0]: " in printed
    assert message in printed


def test_a_native_logs_own_use_of_the_name_answers_is_left_out(chat):
    assert imported(write("log.jsonl", [{**native_reply(), "answers": ["Paris"]}]))["new"] == 1
