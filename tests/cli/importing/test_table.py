"""What the columns of a table become."""

import json

import pytest

from demur import InputError
from support.logs import SELECTION, json_lines, read


def labelled(*labels, verdict="skip", **columns):
    rows = "".join(f"row {index},{verdict},{label}\n" for index, label in enumerate(labels))
    return read(
        "text,model,human\n" + rows,
        **(columns if "behaviour" in columns else {"judgement": "human", **columns}),
    )


def test_only_the_input_and_context_are_frozen():
    result = read(
        "text,topic,model,why,human,site,user\nHi,billing,skip,Dull,comment,forum,u1\n",
        context=("topic",),
        reason="why",
        judgement="human",
        domain="site",
        subject="user",
    )
    (decision,) = result.decisions
    assert decision["input"] == {"context": {"topic": "billing"}, "items": [{"id": "1", "text": "Hi"}]}
    assert decision["output"] == {"verdicts": {"1": {"verdict": "skip", "reason": "Dull"}}}
    assert (decision["domain"], decision["subject"]) == ("forum", "u1")


@pytest.mark.parametrize(
    "columns",
    [
        {"input": ("text", "Human")},
        {"context": ("human",)},
        {"title": "human"},
        {"id": "human"},
        {"input": ("text", "model")},
        {"input": ("row",), "judgement": "row.human"},
    ],
)
def test_a_label_or_verdict_cannot_be_frozen(columns):
    with pytest.raises(InputError, match=r"into the frozen input"):
        labelled("comment", **columns)


def test_a_label_cannot_be_frozen_by_a_second_spelling_of_its_path():
    row = {"turns": [{"text": "a", "human": "comment"}], "model": "skip"}
    with pytest.raises(InputError, match=r"into the frozen input"):
        read(json_lines([row]), input=("turns.0",), judgement="turns[0].human")


def test_a_title_from_outside_the_input_is_mentioned():
    result = read("name,text,model\nOne,a,skip\n", title="name")
    assert result.items == [{"id": "1", "text": "a", "title": "One"}]
    assert "frozen as each item's title" in next(iter(result.findings.notes))


def test_paths_reach_nested_fields_lists_and_json_in_strings():
    row = {"a.b": 1, "vars": {"title": "T", "tags": ["x", "y"]}, "out": json.dumps({"label": "skip"})}
    result = read(json_lines([row]), input=("a.b", "vars.title", "vars.tags[1]"), verdict="out.label")
    assert result.items == [{"id": "1", "a.b": 1, "title": "T", "vars.tags[1]": "y"}]
    assert result.outputs == [{"verdicts": {"1": "skip"}}]


def test_the_key_of_an_object_is_the_id():
    (decision,) = read('{"https://example.com/1": {"text": "a", "model": "skip"}}').decisions
    assert decision["id"] == decision["input"]["items"][0]["id"] == "https://example.com/1"


def test_values_keep_their_types_and_a_missing_field_stays_missing():
    values = ['{"a":1}', {"a": 1}, "007", 0, False, "", [], None, 10**30]
    rows = [{"text": "t", "more": value, "model": "skip"} for value in values] + [
        {"text": "t", "model": "skip"}
    ]
    *items, last = read(json_lines(rows), input=("text", "more")).items
    assert repr([item["more"] for item in items]) == repr(values)
    assert "more" not in last


@pytest.mark.parametrize("number", ["NaN", "Infinity", "1e999"])
def test_a_number_that_json_cannot_hold_is_refused_with_its_path(number):
    with pytest.raises(InputError, match=r"line 1: text\.scores\[1\]: is NaN or infinite"):
        read(f'{{"text": {{"scores": [1, {number}]}}, "model": "skip"}}')


def test_a_row_without_input_is_counted_and_an_empty_verdict_is_a_failure():
    result = read("text,model\n ,skip\na,\nb,perhaps\nc,skip\n")
    assert result.findings.counts.no_input == 1
    assert result.outputs == [
        {"error": "The log has no verdict."},
        {"verdicts": {"1": "perhaps"}},
        {"verdicts": {"1": "skip"}},
    ]


def test_a_column_with_no_verdict_at_all_is_the_wrong_column():
    with pytest.raises(InputError, match=r'no value in "model" fits this feature.*"4", "2".*--map'):
        read("text,model\na,4\nb,2\n")


def test_empty_and_ambiguous_labels_assert_nothing():
    result = labelled("", " ", "Unsure", "comment", ambiguous=("unsure",))
    assert result.answers == [{"item": "1", "answer": "disagreed", "expected": "comment"}]
    assert (result.findings.counts.empty_labels, result.findings.counts.ambiguous) == (2, 1)


def test_ambiguous_wins_over_a_verdict_of_the_same_name():
    assert labelled("skip", verdict="comment", ambiguous=("skip",)).answers == []


def test_an_unknown_label_is_refused_by_name():
    with pytest.raises(
        InputError, match=r'line 3 \(and 1 more\): the label "maybe" in "human".*--map.*--ambiguous'
    ):
        labelled("skip", "maybe", "maybe")


def test_a_map_matches_whole_values_in_both_columns():
    result = read(
        "text,model,human\na,Reply,REPLY\nb,reply later,skip\n",
        judgement="human",
        map=(("reply", "comment"),),
    )
    assert result.outputs == [{"verdicts": {"1": "comment"}}, {"verdicts": {"1": "reply later"}}]
    assert result.answers[0]["answer"] == "agreed"


@pytest.mark.parametrize("word", ["ignored", "Ignore", "no_action", "Not read", "deferred", "n/a", ""])
def test_doing_nothing_cannot_be_mapped_to_a_verdict(word):
    with pytest.raises(InputError, match=r"doing nothing is no answer about the rule"):
        labelled(word, verdict="comment", map=((word, "skip"),))


def test_the_model_may_use_a_do_nothing_word():
    result = labelled("comment", verdict="ignore", map_verdict=(("ignore", "skip"),))
    assert result.outputs == [{"verdicts": {"1": "skip"}}]


def test_behaviour_makes_actions_only():
    result = labelled("ignored", verdict="comment", behaviour="human", map=(("ignored", "skip"),))
    assert (result.answers, result.actions) == ([], [{"item": "1", "did": "skip"}])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"judgement": "human", "behaviour": "did"}, "not both"),
        ({"judgement": "model"}, "cannot be both"),
        ({"map": (("x", "reply"),)}, '"reply", which is not a verdict'),
        ({"map": (("x", "skip"), ("X", "comment"))}, "mapped to two verdicts"),
    ],
)
def test_flags_that_cannot_hold_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        labelled("skip", **columns)


def test_where_takes_any_value_of_a_column_and_every_column():
    log = "text,model,site,day\na,skip,A,1\nb,skip,b,1\nc,skip,c,1\nd,skip,a,2\n"
    result = read(log, where=(("site", "a"), ("site", "b"), ("day", "1")))
    assert ([item["text"] for item in result.items], result.findings.counts.filtered) == (["a", "b"], 2)
    with pytest.raises(InputError, match=r'no row passes --where. Some have "site=A", "site=b"'):
        read(log, where=(("site", "z"),))


@pytest.mark.parametrize(
    ("cells", "scores"),
    [(["1,5", "1,234"], [1.5, 1.234]), (["1.234", "-2e3"], [1.234, -2000]), (["n/a"], [None])],
)
def test_numbers(cells, scores):
    result = read("text\tmodel\tn\n" + "".join(f"a\tskip\t{cell}\n" for cell in cells), score="n")
    entries = [output["verdicts"]["1"] for output in result.outputs]
    assert [entry["score"] if isinstance(entry, dict) else None for entry in entries] == scores


def test_a_number_that_reads_two_ways_is_refused():
    with pytest.raises(InputError, match=r'line 2: in "n", the mark in "1,234" may be decimal'):
        read("text\tmodel\tn\na\tskip\t1,234\n", score="n")


def test_a_confidence_on_another_scale_is_refused():
    with pytest.raises(InputError, match=r"line 2: the confidence 85 is not between 0 and 1.*--score"):
        read("text,model,p\na,skip,85\n", confidence="p")


def test_made_ids_survive_a_growing_log_and_keep_twins_apart():
    before = [decision["id"] for decision in read("text,model\na,skip\na,skip\n").decisions]
    after = [decision["id"] for decision in read("text,model\nz,skip\na,skip\na,skip\n").decisions]
    assert before == after[1:]
    assert len(set(after)) == 3


def test_made_ids_never_change():
    # Stores hold them: another id would import every old log a second time.
    assert read("text,model\na,skip\n").decisions[0]["id"] == "d_a78986f39dffa47a15f4"


def test_an_id_may_repeat_only_with_the_same_row():
    assert len(read("id,text,model\n1,a,skip\n1,a,skip\n", id="id").decisions) == 2
    with pytest.raises(InputError, match=r'line 3: "1" is also the id on line 2, which differs.*--group'):
        read("id,text,model\n1,a,skip\n1,b,skip\n", id="id")


@pytest.mark.parametrize(("id", "message"), [("", "is empty"), ("a\0", "NUL"), ("\ud83d", "surrogate")])
def test_an_id_that_no_database_could_hold_is_refused(id, message):
    with pytest.raises(InputError, match=f"line 1: the id .*{message}"):
        read(json_lines([{"id": id, "text": "a", "model": "skip"}]), id="id")


GROUPS = "day,id,ask,text,model,p\nmon,a,Q,one,include,0.9\ntue,a,R,two,omit,0.6\nmon,b,Q,three,omit,0.8\n"
GROUPED = {"group": "day", "id": "id", "context": ("ask",), "feature": SELECTION}


def test_a_group_joins_rows_from_anywhere_in_the_file():
    monday, tuesday = read(GROUPS, confidence="p", **GROUPED).decisions
    assert monday == {
        "id": "mon",
        "input": {
            "context": {"ask": "Q"},
            "items": [{"id": "a", "text": "one"}, {"id": "b", "text": "three"}],
        },
        "output": {"selection": ["a"], "scores": {"a": 0.9, "b": 0.2}},
    }
    assert tuesday["output"]["selection"] == []


def test_a_missing_verdict_in_a_group_is_never_read_as_an_answer():
    assert "error" in read(GROUPS + "mon,c,Q,four,,\n", **GROUPED).outputs[0]
    assert read("day,text,model\n1,a,skip\n1,b,\n", group="day").outputs == [{"verdicts": {"1": "skip"}}]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("mon,a,Q,four,omit,1", "line 5: this row and line 2 are about one item, but differ"),
        ("mon,c,S,four,omit,1", "line 2 and line 5 differ in context"),
        (",c,Q,four,omit,1", "line 5: the column of --group is empty"),
    ],
)
def test_rows_that_cannot_be_one_call_are_refused(row, message):
    with pytest.raises(InputError, match=message):
        read(GROUPS + row, **GROUPED)
