"""Paths into rows, and rows inside other rows."""

import json

import pytest

from cli.importing.scene import TABLE, first_decision, flagged, imported, numbers, refused, write


def item_of(row, *flags):
    [item] = first_decision(write("log.jsonl", [row]), *flags)["input"]["items"]
    del item["id"]
    return item


def chat(*texts):
    return {"messages": [{"content": text} for text in texts]}


def test_an_index_may_count_from_the_end(feature):
    log = write("log.jsonl", [chat("Tap?", "keep"), chat("Hello", "Hi.", "Fan?", "drop")])
    flags = ("--input", "ask=messages[-2].content", "--verdict", "messages[-1].content")
    assert imported(log, *flags)["statuses"]["ok"] == 2
    assert item_of(chat("Hello", "Hi.", "Fan?", "drop"), *flags) == {"ask": "Fan?"}


def test_all_but_the_last_entry_can_be_frozen_but_not_all(feature):
    verdict = ("--verdict", "messages[-1].content")
    assert item_of(chat("Fan?", "drop"), "--input", "messages=messages[:-1]", *verdict) == chat("Fan?")
    assert "into the frozen input" in refused(feature, "log.jsonl", "--input", "all=messages", *verdict)
    picked = ("--input", "messages=messages[:-1]", "--verdict", "messages[content=drop].content")
    assert item_of(chat("Fan?", "drop"), *picked) == chat("Fan?")


def test_a_sign_tells_two_indexes_apart(feature):
    flags = ("--input", "messages[1].content", "--verdict", "messages[-1].content")
    assert item_of(chat("Be brief.", "Fan?", "drop"), *flags) == {"content": "Fan?"}


ATTRIBUTES = [
    {"key": "a.0.text", "value": {"stringValue": "Tap, hot"}},
    {"key": "a.1.text", "value": {"stringValue": "Fan"}},
    {"key": "said", "value": {"stringValue": "keep"}},
]
SAID = ("--verdict", "attributes[key=said].value.stringValue")


@pytest.mark.parametrize("attributes", [ATTRIBUTES, ATTRIBUTES[::-1], json.dumps(ATTRIBUTES)])
def test_an_entry_is_picked_by_one_of_its_fields(feature, attributes):
    one, two = (f"attributes[key=a.{number}.text].value.stringValue" for number in (0, 1))
    flags = ("--input", f"one={one},two={two}", *SAID, "--where", f"{two}=fan")
    assert item_of({"attributes": attributes}, *flags) == {"one": "Tap, hot", "two": "Fan"}
    assert item_of({"attributes": attributes}, "--input", one, *SAID) == {"stringValue": "Tap, hot"}


def test_a_pick_is_never_a_guess_or_a_leak(feature):
    turns = [{"role": "user", "content": text} for text in ("Tap?", "Fan?")]
    log = write("log.jsonl", [{"turns": turns, "attributes": ATTRIBUTES}])
    assert "several entries match [role=user]" in refused(feature, log, "--input", "turns[role=user]", *SAID)
    assert "into the frozen input" in refused(feature, log, "--input", "attributes[key=said]", *SAID)
    assert "gives two columns one name" in refused(feature, log, "--input", "a=turns[0],a=turns[1]", *SAID)


def test_spans_are_found_and_their_attributes_are_listed_by_key(feature):
    log = write("log.json", {"resourceSpans": [{"scopeSpans": [{"spans": [{"attributes": ATTRIBUTES}]}]}]})
    command = refused(feature, log).splitlines()[-2]
    assert "--rows 'resourceSpans[*].scopeSpans[*].spans'" in command
    assert "--verdict 'attributes[key=said].value'" in command


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ({"stringValue": "Tap"}, "Tap"),
        ({"intValue": "-42"}, -42),
        ({"intValue": 42}, 42),
        ({"doubleValue": 0.5}, 0.5),
        ({"boolValue": False}, False),
        ({"arrayValue": {"values": [{"intValue": "1"}, {"stringValue": "a"}]}}, [1, "a"]),
        ({"kvlistValue": {"values": [{"key": "a", "value": {"boolValue": True}}]}}, {"a": True}),
        ({"intValue": "many"}, {"intValue": "many"}),
    ],
)
def test_an_attributes_value_is_read_whatever_its_type(feature, typed, plain):
    row = {"attributes": [*ATTRIBUTES, {"key": "seen", "value": typed}]}
    flags = ("--input", "seen=attributes[key=seen].value", "--verdict", "attributes[key=said].value")
    assert item_of(row, *flags) == {"seen": plain}


THREADS = [
    {
        "text": "Tap drips",
        "site": "north",
        "replies": [{"model": "keep"}, {"model": "drop", "Site": "south"}],
    },
    {"text": "Fan rattles", "site": "west", "replies": [{"model": "keep", "thumb": "down"}]},
]


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (json.dumps(THREADS), "[*].replies"),
        (json.dumps(THREADS), "*.replies"),
        (THREADS, "replies"),
        ({"site": "any", "run": {"threads": THREADS}}, "run.threads[*].replies"),
    ],
)
def test_a_nested_row_reads_the_columns_around_it_and_the_nearest_wins(feature, content, place):
    flags = (write("log.json", content), "--rows", place, *TABLE)
    assert "no row has" in refused(feature, *flags, "--input", "replies")  # it holds the verdicts
    result = imported(*flags, "--domain", "site", "--flagged", "thumb=down")
    assert numbers(result, "decisions", "flagged") == (3, 1)
    assert {row["domain"] for row in feature.counts()["decisions"]} == {"north", "south", "west"}
    [id] = flagged(feature)
    assert feature.decision(id)["input"]["items"] == [{"id": "1", "text": "Fan rattles"}]


def test_verdicts_in_a_list_of_each_row_point_to_rows(feature):
    assert "name the list with --rows" in refused(feature, write("log.json", json.dumps(THREADS)))


def test_demurs_own_decisions_take_nothing_from_around_them(feature):
    decision = {"input": {"items": [{"id": 1}]}, "output": {"verdicts": {"1": "keep"}}}
    log = write("log.json", {"id": "run-1", "model": "m", "decisions": [decision]})
    assert first_decision(log, "--rows", "decisions") == first_decision(write("log.jsonl", [decision]))


def test_a_name_may_hold_brackets_or_an_equals_sign(feature):
    row = {"Score [1-5]": 4, "a=b": 1, "model": "keep"}
    assert item_of(row, "--input", r"Score [1-5],a\=b", "--verdict=model") == {"Score [1-5]": 4, "a=b": 1}


@pytest.mark.parametrize(
    ("input", "verdict"),
    [
        ("messages[1].content", "messages[-1].content"),
        ("messages[-1]", "messages[1].content"),
        ("messages[:-1]", "messages[-2].content"),
        ("messages[:-1]", "messages.1.content"),
        ("messages[-1].content", "messages[content=drop].content"),
        ("messages[content=drop]", "messages[-1].content"),
        ("messages[:-1]", "messages[content=Fan?].content"),
    ],
)
def test_two_paths_that_meet_in_some_row_are_a_leak(feature, input, verdict):
    log = write("log.jsonl", [chat("Be brief.", "Tap?", "keep"), chat("Fan?", "drop")])
    assert "into the frozen input" in refused(feature, log, "--input", input, "--verdict", verdict)


def test_a_chat_of_any_length_is_shown_its_question_and_its_reply(feature):
    log = write(
        "log.jsonl", [chat("Be brief.", "Tap?", "keep"), chat("Hello", "Hi.", "Go on", "Fan?", "drop")]
    )
    assert "log.jsonl --input 'messages[-2].content' --verdict 'messages[-1].content'" in refused(
        feature, log
    )


def test_batches_of_spans_on_lines_are_shown_as_spans(feature):
    batch = {"resourceSpans": [{"scopeSpans": [{"spans": [{"attributes": ATTRIBUTES}] * 3}]}]}
    assert "--rows 'resourceSpans[*].scopeSpans[*].spans'" in refused(
        feature, write("log.jsonl", [batch] * 2)
    )
