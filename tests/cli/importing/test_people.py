"""Several people's labels, and feedback that names no verdict."""

import re

import pytest

from cli.importing.scene import TABLE, checks_of_cases, flagged, imported, numbers, refused, write
from support.command import demur

ROW_EACH = """id,text,model,who,label
1,Tap drips,keep,ana,drop
2,Fan rattles,keep,ana,keep
3,Hinge squeaks,keep,ana,drop
1,Tap drips,keep,bo,keep
2,Fan rattles,keep,bo,drop
3,Hinge squeaks,keep,bo,drop
"""
JUDGED = (*TABLE, "--judgement", "label")
DROP = [{"op": "verdict", "is": "drop"}]


def contest_of(feature):
    return len(feature.queue(contested=True)["items"])


@pytest.mark.parametrize("ids", [(), ("--id", "id"), ("--group", "id"), ("--group", "id", "--id", "id")])
def test_a_row_for_each_person_gives_one_decision_and_several_answers(feature, ids):
    flags = (write("log.csv", ROW_EACH), *JUDGED, "--annotator", "who", *ids)
    for new in (3, 0):
        result = imported(*flags)
        assert numbers(result, "decisions", "new", "disagreements", "agreed") == (3, new, 4, 2)
        assert (result["contested"], contest_of(feature), checks_of_cases(feature)) == (2, 2, [DROP])


@pytest.mark.parametrize("ids", [("--id", "id"), ("--group", "id"), ("--group", "id", "--id", "id")])
def test_without_the_annotator_the_error_names_that_flag(feature, ids):
    message = refused(feature, write("log.csv", ROW_EACH), *JUDGED, *ids)
    assert "--annotator" in message
    assert "--group" not in message


def test_rows_without_ids_still_make_a_contest_and_the_summary_names_the_flag(feature):
    log = write("log.csv", ROW_EACH)
    assert "--annotator" in demur("import", "f", log, *JUDGED).stdout
    assert checks_of_cases(feature) == [DROP]
    assert "--annotator" not in demur("import", "f", log, *JUDGED, "--annotator", "who").stdout


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,Tap drips,keep,ana,keep", '"ana" gave item "1" two labels'),
        (
            "1,Tap drips,drop,cy,keep",
            "line 8: this row and line 2 are about one item, but differ in what the model said",
        ),
        (
            "1,Tap leaks,keep,cy,keep",
            "line 8: this row and line 2 are about one item, but differ in what the model saw",
        ),
        ("1,Tap drips,keep,,keep", 'line 8: this row has a label, but "who" holds no name'),
    ],
)
def test_rows_that_cannot_be_told_apart_are_refused(feature, row, message):
    log = write("log.csv", ROW_EACH + row)
    assert message in refused(feature, log, *JUDGED, "--id", "id", "--annotator", "who")


@pytest.mark.parametrize(
    ("labels", "flags"),
    [
        ({"votes": ["drop", None, "keep"]}, ("--judgement", "votes[*]")),
        ({"votes": '["drop", "keep"]'}, ("--judgement", "votes[*]")),
        ({"votes": {"ana": "drop", "bo": "keep"}}, ("--judgement", "votes[*]")),
        ({"votes": [{"is": "drop"}, {}, {"is": "keep"}]}, ("--judgement", "votes[*].is")),
        ({"votes": [["drop"], ["keep"]]}, ("--judgement", "votes[*][0]")),
        ({"votes": [False, True]}, ("--correct", "votes[*]")),
        ({"ana": "drop", "bo": "keep"}, ("--judgement", "ana", "--judgement", "bo")),
    ],
)
def test_people_on_one_row_who_differ_make_a_contest(feature, labels, flags):
    result = imported(write("log.jsonl", [{"text": "Tap drips", "model": "keep", **labels}]), *TABLE, *flags)
    assert numbers(result, "decisions", "disagreements", "agreed", "contested") == (1, 1, 1, 1)
    assert (contest_of(feature), checks_of_cases(feature)) == (1, [])


def test_each_persons_empty_column_is_counted(feature):
    log = write("log.csv", "text,model,ana,bo\nTap drips,keep,,\nFan rattles,keep,keep,\n")
    assert imported(log, *TABLE, "--judgement", "ana", "--judgement", "bo")["empty_labels"] == 3


def test_each_entry_has_its_own_name_and_note(feature):
    votes = [{"by": "ana", "is": "drop", "why": "Cosmetic"}, {"by": "bo", "why": "Unsure"}]
    log = write("log.jsonl", [{"id": 1, "text": "Tap drips", "model": "keep", "votes": votes}])
    flags = ("--judgement", "votes[*].is", "--annotator", "votes[*].by", "--note", "votes[*].why")
    imported(log, *TABLE, "--id", "id", *flags)
    assert [case["note"] for case in feature.cases()] == ["Cosmetic"]
    assert feature.decision("1")["meta"] == {"note": "Unsure"}
    assert feature.retract("1", "1", reviewer="ana")


@pytest.mark.parametrize(
    ("votes", "flag", "wider_path"),
    [
        ([{"is": "drop"}, {"is": "keep"}], "--judgement=votes[0].is", "votes[*].is"),
        ([{}, {"is": "keep"}], "--judgement=votes[0].is", "votes[*].is"),
        ([[{"note": "Hm"}, {"is": "keep"}]], "--judgement=votes[*][0].is", "votes[*][*].is"),
        (["up", "down"], "--flagged=votes[0]=down", "votes[*]"),
        ([{"is": "drop"}], "--judgement=votes[0].is", None),
        ([{"is": "drop"}, {"is": None}], "--judgement=votes[0].is", None),
    ],
)
def test_labels_beside_the_entry_that_is_read_are_noted(feature, votes, flag, wider_path):
    plain_votes = [[{"is": "keep"}]] if "[*]" in flag else [{"is": "keep"}]
    rows = [{"text": "Tap drips", "model": "keep", "votes": each} for each in (plain_votes, votes)]
    notes = demur("import", "f", write("log.jsonl", rows), *TABLE, flag).stdout
    assert re.findall(r'were not read.* as "(.+)"', notes) == ([wider_path] if wider_path else [])


def test_a_lone_value_is_a_list_of_one_and_a_list_that_is_not_json_is_refused(feature):
    flags = (*TABLE, "--judgement", "votes[*]")
    log = 'text,model,votes\nTap drips,keep,"[""keep""]"\nFan rattles,keep,drop\n'
    in_python = write("python.csv", log + "Lid cracks,keep,['drop']\n")
    assert "line 4: \"['drop']\" is not JSON" in refused(feature, in_python, *flags)
    assert numbers(imported(write("log.csv", log), *flags), "agreed", "disagreements") == (1, 1)


@pytest.mark.parametrize(
    ("labels", "judgement", "where"),
    [
        ({"votes": [{"is": "keep"}, {"is": "drop", "sent": True}]}, "votes[*].is", "votes[*].sent=true"),
        (
            {"a.votes": ["keep", "drop"], "a.votes.state": ["draft", "sent"]},
            "a.votes[*]",
            "a.votes.state[*]=sent",
        ),
        (
            {"votes": [[{"q": "tone", "is": "keep"}, {"q": "fault", "is": "drop"}]]},
            "votes[*][*].is",
            "votes[*][*].q=fault",
        ),
    ],
)
def test_where_picks_among_the_labels_of_a_row(feature, labels, judgement, where):
    rows = [{"text": "Tap drips", "model": "keep", **labels}, {"text": "Fan rattles", "model": "keep"}]
    flags = (write("log.jsonl", rows), *TABLE, "--judgement", judgement)
    assert 'no row has "vots[*]"' in refused(feature, *flags, "--where", "vots[*]=1")
    result = imported(*flags, "--where", where)
    assert numbers(result, "decisions", "agreed", "filtered_labels") == (2, 0, 1)
    assert checks_of_cases(feature) == [DROP]


def test_a_label_on_a_row_without_input_is_never_lost_in_silence(feature):
    log = write("log.csv", "text,model,who,label\nTap drips,keep,ana,drop\n,,bo,keep\n")
    assert "line 3: this row has a person's label" in refused(feature, log, *JUDGED, "--annotator", "who")
    assert "line 3: This row has no input, so its label" in demur("import", "f", log, *JUDGED).stdout


def test_a_persons_row_may_lack_its_input_only_if_every_row_of_that_call_does(feature):
    flags = (*JUDGED, "--id", "id", "--annotator", "who")
    log = write("log.csv", ROW_EACH + "3,,keep,cy,keep\n")
    assert "line 8: this row has a person's label, but no input" in refused(feature, log, *flags)
    assert imported(write("log.csv", ROW_EACH + "4,,keep,cy,keep\n"), *flags)["no_input"] == 1


def test_nan_is_an_empty_cell(feature):
    nan = float("nan")
    rows = [{"text": "a", "model": "keep", "label": nan, "p": nan}, {"text": "b", "model": nan, "p": 1}]
    result = imported(write("log.jsonl", rows), *JUDGED, "--confidence", "p")
    assert (result["empty_labels"], numbers(result["statuses"], "ok", "failed")) == (2, (1, 1))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--judgement", "votes"), "add [*]"),
        (("--judgement", "votes[*]", "--input", "votes[0]"), "into the frozen input"),
        (("--judgement", "votes[*]", "--annotator", "text"), "in all the columns"),
        (("--context", "votes[*]"), "is for several people's labels"),
        (("--flagged", "text=bad"), "into the frozen input"),
        (("--correct", "votes[0]", "--correct", "votes[1]"), "'--correct': give it once"),
        (("--where", "votes[*]=keep"), "to pick among labels"),
        (("--judgement", "votes[0]", "--annotator", "votes"), "Name the one field that says who"),
        (("--annotator", "votes"), "--annotator needs a column"),
    ],
)
def test_flags_that_confuse_people_are_refused(feature, flags, message):
    log = write("log.jsonl", [{"text": "Tap drips", "model": "keep", "votes": ["keep", "drop"]}])
    assert message in refused(feature, log, *TABLE, *flags)


RIGHT_OR_WRONG = (
    "id,text,model,ok,why\n1,Tap,keep,No,Cosmetic\n2,Fan,drop,FALSE,\n3,Hinge,keep,yes,\n4,Lid,keep,,\n"
)
CORRECT = (*TABLE, "--id", "id", "--correct", "ok", "--note", "why")


def test_wrong_is_a_disagreement_where_one_other_verdict_exists(feature):
    result = imported(write("log.csv", RIGHT_OR_WRONG), *CORRECT)
    assert numbers(result, "disagreements", "agreed", "empty_labels", "flagged") == (2, 1, 1, 0)
    assert checks_of_cases(feature) == [DROP, [{"op": "verdict", "is": "keep"}]]


def test_wrong_only_flags_where_it_does_not_say_what_is_right(client):
    feature = client.feature("f", verdicts=["keep", "drop", "later"], rule="Keep real faults.")
    result = imported(write("log.csv", RIGHT_OR_WRONG), *CORRECT)
    assert numbers(result, "disagreements", "agreed", "flagged") == (0, 1, 2)
    assert (flagged(feature), checks_of_cases(feature)) == ({"1": ["Cosmetic"], "2": [None]}, [])


def test_another_word_for_wrong_must_be_mapped(feature):
    log = write("log.csv", "id,text,model,ok,why\n1,Tap,keep,bad,\n")
    assert 'is not one of "yes", "no"' in refused(feature, log, *CORRECT)
    assert "doing nothing" in refused(feature, log, *CORRECT, "--map", "ignored=no")
    assert imported(log, *CORRECT, "--map", "bad=no")["disagreements"] == 1


def test_a_label_that_contradicts_its_yes_or_no_only_flags(feature):
    rows = "1,Tap,keep,no,,drop\n2,Fan,keep,yes,,drop\n3,Lid,keep,no,,keep\n"
    imported(write("log.csv", "id,text,model,ok,why,label\n" + rows), *CORRECT, "--judgement", "label")
    assert (flagged(feature).keys(), checks_of_cases(feature)) == ({"2", "3"}, [DROP])


def test_a_thumbs_down_is_asked_about_first_and_is_never_a_case(feature):
    log = write(
        "log.csv", "id,text,model,thumb,why\n1,Tap,keep,up,Good\n2,Fan,keep,Down,Too loud\n3,Lid,keep,,\n"
    )
    for _ in range(2):
        done = demur("import", "f", log, *TABLE, "--id", "id", "--flagged", "thumb=down", "--note", "why")
        assert "1 item that someone doubted" in done.stdout
        assert (flagged(feature), checks_of_cases(feature)) == ({"2": ["Too loud"]}, [])
    assert feature.decision("1")["meta"] == {"note": "Good"}
    assert 'such as "up", "Down"' in demur("import", "f", log, *TABLE, "--flagged", "thumb=-1").stdout


def test_a_note_that_the_store_would_refuse_is_refused_first(feature):
    log = write("log.csv", f"id,text,model,ok,why\n1,Tap,keep,no,{'x' * 4001}\n")
    assert "line 2: the note is longer than 4,000" in refused(feature, log, *CORRECT)
