"""A second file, joined by id."""

import pytest

from cli.importing.scene import (
    TABLE,
    checks_of_cases,
    flagged,
    imported,
    numbers,
    refused,
    write,
    write_workbook,
)
from support.command import demur

ASKS = "id,text\n1,Tap drips\n2,Fan rattles\n3,Lid cracks\n"
CALLS = "id,text,model\n1,Tap drips,keep\n2,Fan rattles,keep\n"


def joined(first, second, on="id"):
    return (
        write("first.txt", first),
        "--join",
        write("second.txt", second),
        "--on",
        on,
        *TABLE,
        "--id",
        "id",
    )


def test_rows_find_their_partners_in_any_order_and_the_others_are_reported(feature):
    replies = [{"ask": 2, "model": "drop"}, {"ask": 9, "model": "keep"}, {"ask": "1", "model": "keep"}]
    flags = joined(ASKS, replies, "id=ask")
    printed = demur("import", "f", *flags).stdout
    assert "first.txt, line 4: This row has no partner in second.txt, and was left out" in printed
    assert "second.txt, line 2: This row has no partner" in printed
    assert [feature.decision(id)["output"]["verdicts"] for id in "12"] == [{"1": "keep"}, {"2": "drop"}]
    assert numbers(imported(*flags), "decisions", "repeats", "unmatched", "unmatched_joined") == (2, 2, 1, 1)


@pytest.mark.parametrize(
    ("first", "early", "late"),
    [
        (ASKS, "id,model\n1,keep\n", "2,drop\n3,\n"),
        ("id,model\n1,keep\n2,drop\n3,\n", "id,text\n1,Tap drips\n", "2,Fan rattles\n3,Lid cracks\n"),
    ],
)
def test_a_partner_that_arrives_later_completes_its_row(feature, first, early, late):
    assert imported(*joined(first, early))["decisions"] == 1
    result = imported(*joined(first, early + late))
    assert (result["new"], numbers(result["statuses"], "ok", "failed")) == (2, (2, 1))


def test_rows_may_match_on_several_columns(feature):
    calls = "id,question,turn,text,model\na,1,1,Tap drips,keep\nb,1,2,Fan rattles,keep\n"
    labels = "q,turn,who,label\n1,2,ana,drop\n1,1,ana,keep\n1,1,bo,drop\n"
    flags = (*joined(calls, labels, "question=q"), "--judgement", "label", "--annotator", "who")
    assert "repeating --on" in refused(feature, *flags)
    assert numbers(imported(*flags, "--on", "turn"), "decisions", "contested") == (2, 1)
    assert [case["input"]["items"][0]["id"] for case in feature.cases()] == ["b"]


def test_the_second_file_may_be_keyed_nested_or_a_workbook(feature):
    nested = {"run": 1, "out": {"1": {"model": "keep"}, "2": {"model": "drop"}}}
    assert imported(*joined(ASKS, nested), "--join-rows", "out")["statuses"]["ok"] == 2
    book = write_workbook("b.xlsx", Out=[["Run 1"], ["id", "model"], [1, "keep"], [2.0, "drop"]])
    assert imported("first.txt", "--join", book, "--on", "id", *TABLE, "--id", "id")["repeats"] == 2


SCORES = "id,name,value\n1,thumb,0\n1,toxic,1\n2,thumb,1\n2,toxic,0\n"


def test_one_of_several_scores_must_be_picked(feature):
    flags = (*joined(CALLS, SCORES), "--flagged", "value=0")
    message = refused(feature, *flags)
    assert "line 2: line 2 and line 3 of second.txt both match, and differ" in message
    assert "--join-where" in message
    imported(*flags, "--join-where", "name=thumb")
    assert flagged(feature).keys() == {"1"}


def test_a_repeated_partner_is_not_ambiguous(feature):
    assert imported(*joined(ASKS, "id,model\n1,keep\n1,keep\n"))["decisions"] == 1


def test_several_annotators_in_the_second_file_give_several_answers(feature):
    labels = "id,who,label\n1,ana,drop\n2,ana,drop\n1,bo,keep\n"
    flags = (*joined(CALLS, labels), "--judgement", "label")
    assert "--annotator" in refused(feature, *flags)
    assert numbers(imported(*flags, "--annotator", "who"), "decisions", "contested") == (2, 1)
    assert len(checks_of_cases(feature)) == 1


def test_one_label_is_never_given_to_two_calls(feature):
    steps = "id,trace,text,model\n1,t,Tap drips,keep\n2,t,Fan rattles,keep\n"
    flags = joined(steps, "trace,label,site\nt,drop,north\n", "trace")
    assert "line 3: line 2 of second.txt matches both this row and line 2" in refused(
        feature, *flags, "--judgement", "label"
    )
    assert imported(*flags, "--domain", "site")["new"] == 2
    assert imported(*flags, "--judgement", "label", "--where", "id=2")["disagreements"] == 1


def test_a_name_in_both_files_is_the_firsts_and_is_noted(feature):
    flags = joined(CALLS, "id,Model\n1,drop\n2,keep\n")
    done = demur("import", "f", *flags, "--judgement", "joined.model")
    assert 'Both files have "model", and it was read from first.txt' in done.stdout
    assert checks_of_cases(feature) == [[{"op": "verdict", "is": "drop"}]]


@pytest.mark.parametrize(
    ("second", "on", "message"),
    [
        ("id,model\n7,keep\n", "id", 'no value in "id" is also in the column "id" of second.txt'),
        ("id,model\n1,keep\n", "id=ask", 'second.txt has no column "ask"'),
        ([{"id": 1, "model": "keep"}] * 2, "id=ask", 'second.txt: no row has "ask"'),
        ("id,model\n1,keep\n2,keep,\n", "id", "second.txt, line 3: the header has 2 columns"),
        ("id,reply\n1,keep\n", "id", 'no row has "model"'),
        ("id,model\n1,keep\n", "", "and --on id"),
    ],
)
def test_a_join_that_cannot_work_is_refused(feature, second, on, message):
    assert message in refused(feature, *joined(ASKS, second, on))


def test_requests_and_replies_end_to_end_are_refused(feature):
    log = write("log.jsonl", [{"id": 1, "text": "Tap drips"}, {"id": 1, "model": "keep"}])
    assert "no row has both an input and a verdict" in refused(feature, log, *TABLE)
