"""`demur try`, on small invented features and on the public screening data."""

import csv
from pathlib import Path

import pytest

from demur import Client
from demur.domain import clock
from support.case_lines import write_app
from support.command import demur
from support.shared import shared_data

OUTCOMES = ("fixed", "still_wrong", "kept", "broke", "changed", "unchanged", "errors", "in_doubt")

# Each input carries the outputs that the changed function is to give, one for each call.
SCRIPTED = """
    import json

    def judge(input):
        with open("calls.txt", "a+") as calls:
            line = json.dumps(input) + "\\n"
            calls.seek(0)
            earlier = calls.readlines().count(line)
            calls.write(line)
        outputs = input["context"]
        return outputs[earlier % len(outputs)]
"""


def counts(result):
    return {outcome: result[outcome] for outcome in OUTCOMES if result[outcome]}


def try_(*flags, code=0):
    write_app(SCRIPTED)
    return demur("try", "f", "--run", "app:judge", "-j", 1, *flags, code=code)


def said(verdict):
    if isinstance(verdict, dict):
        return verdict
    return {"verdicts": {"1": {"verdict": verdict, "reason": f"It is a {verdict}."}}}


def record(feature, title, old, *new, answer=None, **details):
    """Record `old` for an input on which the change says `new`. `answer` is a word, a verdict or checks."""
    input = {"context": [said(output) for output in new], "items": [{"id": "1", "title": title}]}
    decision = feature.record(input, said(old), **details)
    assert decision.status == "ok"
    if answer in ("agreed", "deferred"):
        feature.answer(decision.id, "1", answer)
    elif isinstance(answer, list):
        feature.answer(decision.id, "1", "disagreed", checks=answer)
    elif answer:
        feature.answer(decision.id, "1", "disagreed", expected=answer)
    return decision.id


@pytest.fixture
def local():
    with Client() as client:
        yield client


@pytest.fixture
def feature(local):
    return local.feature("f", verdicts=["read", "later", "skip"], hidden=["skip"], rule="A rule.")


def test_it_says_what_a_change_fixes_breaks_and_changes_and_writes_nothing(feature):
    record(feature, "Mended", "skip", "read", answer="read", domain="a")
    record(feature, "Wrong anew", "skip", "later", answer="read", domain="a")
    record(feature, "Kept", "skip", "skip", answer="agreed", domain="a")
    record(feature, "Flipped \x1b[2J", "read", "skip", answer="agreed", domain="b", id="flipped")
    record(feature, "Deferred", "read", "skip", answer="deferred", domain="b")
    record(feature, "Same", "read", "read")
    before = feature.counts(), feature.queue()["items"]

    result = try_("--json", code=1).json()
    assert counts(result) == dict.fromkeys(OUTCOMES[:-2], 1)
    assert {name: counts(domain) for name, domain in result["domains"].items()} == {
        "": {"unchanged": 1},
        "a": {"fixed": 1, "still_wrong": 1, "kept": 1},
        "b": {"broke": 1, "changed": 1},
    }
    assert counts(result["directions"]["read → skip"]) == {"broke": 1, "changed": 1}

    done = try_(code=1)
    assert (
        "Flipped \\x1b[2J (b, decision flipped)\n    was  read: It is a read.\n    now  skip: It is a skip."
        in done.stdout
    )
    assert "b gets worse: 1 broke against 0 fixed" in done.stdout
    assert "not a sample of traffic" in done.stdout
    assert "Replaying 6 inputs, 4 of them answered." in done.stderr
    assert "The change passes" in try_("--allow-breaks", 1).stderr
    assert counts(try_("--domain", "a", "--json").json()) == {"fixed": 1, "still_wrong": 1, "kept": 1}
    assert (feature.counts(), feature.queue()["items"]) == before


def test_the_route_gives_each_input_once_and_the_answered_ones_first(client):
    feature = client.feature("f", verdicts=["read", "later", "skip"], rule="A rule.")
    record(feature, "Twin", "skip", "read", answer="read", id="answered")
    record(feature, "Twin", "later", "read", id="twin", domain="d")
    record(feature, "Old", "skip", "read", id="old", at="2020-01-01T00:00:00Z")
    record(feature, "New", "skip", "read", id="new")
    feature.record({"items": []}, {"error": "No model."})

    def listed(**query):
        return [(line["decision"], line["more"]) for line in feature.traffic(**query)]

    assert listed() == listed(since="all") == [("answered", 2), ("new", 1), ("old", 0)]
    assert listed(limit=1) == [("answered", 2)]
    assert listed(since="1d") == [("answered", 1), ("new", 0)]
    (twin,) = feature.traffic(domain="d")
    assert twin["settled"] == {
        "1": {"agreed": False, "checks": [{"op": "verdict", "item": "1", "is": "read"}]}
    }


def test_the_default_has_a_week_of_traffic_and_all_that_was_answered(feature, monkeypatch):
    record(feature, "Answered", "read", "read", answer="agreed")
    record(feature, "Unanswered", "read", "read")
    later = clock.now() + 8 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    assert counts(try_("--json").json()) == {"kept": 1}
    assert "--since all" in try_("--since", "7d", code=2).stderr


def test_the_limit_bounds_the_calls_and_says_what_it_left_out(feature):
    for title in "ab":
        record(feature, title, "read", "read", answer="agreed")
        record(feature, title, "read", "read")
    record(feature, "c", "read", "skip")
    done = try_("--limit", 1, "--samples", 3, "--json")
    assert done.json()["calls"] == 3
    assert "leaves out 2 more, 1 of them answered." in done.stderr
    assert "Among the inputs tried" in done.stderr and "passes" not in done.stderr
    assert counts(done.json()) == {"kept": 1}
    assert len(Path("calls.txt").read_text().splitlines()) == 3


def test_the_limit_takes_the_same_share_of_each_domain(feature):
    for number in range(4):
        record(feature, f"Early {number}", "read", "skip", answer="agreed", domain="early")
    for number in range(7):
        record(feature, f"Late {number}", "skip", "read", answer="read", domain="late")
    record(feature, "Last", "read", "skip", answer="agreed", domain="late")
    domains = try_("--limit", 6, "--json", code=1).json()["domains"]
    assert counts(domains["early"]) == {"broke": 2}
    assert counts(domains["late"]) == {"broke": 1, "fixed": 3}


def test_a_long_error_is_cut_and_an_undeclared_verdict_is_explained(feature):
    record(feature, "Crash", "read", {"error": "No model. " * 150})
    text = try_(code=1).stdout
    assert 20 < text.count("No model.") < 40
    assert "declare that first" not in text
    record(feature, "Unknown", "read", "soon")
    assert "declare that first" in try_(code=1).stdout


def test_a_break_is_confirmed_and_a_failed_call_is_tried_again(feature):
    record(feature, "Slipped", "read", "skip", "read", "skip", "read", answer="agreed")
    record(feature, "Broke", "read", "skip", "read", "skip", "skip", "skip", answer="agreed")
    record(feature, "Garbled once", "read", "banana", "read")
    record(feature, "Limited", "read", {"error": "429"}, "read")
    record(feature, "Down", "read", {"error": "No model."})
    record(feature, "Invalid", "read", "banana")
    result = try_("--allow-breaks", 1, "--json", code=1).json()
    assert counts(result) == {"kept": 1, "in_doubt": 1, "unchanged": 2, "errors": 2}
    assert {item["title"] for item in result["items"] if item["unstable"]} == {
        "Slipped",
        "Broke",
        "Garbled once",
    }
    assert counts(result["directions"]["read → skip"]) == {"in_doubt": 1}
    assert (result["recovered_calls"], result["failed_calls"]) == (1, 1)
    assert result["calls"] == len(Path("calls.txt").read_text().splitlines())
    assert "1 item: No model." in try_(code=1).stdout


def test_an_item_that_still_passes_some_calls_is_not_said_to_be_broken(feature):
    record(feature, "Shaky", "read", "skip", "read", "skip", "skip", "skip", answer="agreed")
    done = try_(code=1)
    assert "0 kept, 0 broke, 1 in doubt" in done.stdout and "may have been luck" in done.stdout
    assert "may not be at fault" in done.stderr and "The change fails" not in done.stderr
    assert "nothing could" not in try_("--allow-breaks", 1).stderr


def test_the_default_leaves_out_no_answered_input_and_stops_confirming_once_it_is_sure(feature):
    def decision(number, new):
        input = {"context": [said(new)], "items": [{"id": "1", "title": f"Paper {number}"}]}
        return {"id": f"d{number}", "input": input, "output": said("read")}

    feature.record_many(decision(number, "skip" if number < 50 else "read") for number in range(460))
    feature.answer_many({"decision": f"d{n}", "item": "1", "answer": "agreed"} for n in range(250))
    result = try_("--json", code=1).json()
    assert counts(result) == {"broke": 50, "kept": 200, "unchanged": 200}
    assert (result["left_out"], result["left_out_answered"]) == (10, 0)
    assert result["calls"] == 450 + 20 * 3
    assert "The change passes" in try_("--allow-breaks", 50).stderr
    assert "The change passes" not in try_("--allow-breaks", 50, "--since", "1d").stderr


def test_contested_items_are_not_held_against_a_change(feature):
    id = record(feature, "Contested", "read", "skip", answer="agreed")
    feature.answer(id, "1", "disagreed", expected="later", reviewer="bob")
    done = try_("--json")
    assert counts(done.json()) == {"changed": 1}
    assert "nothing could" in done.stderr


def test_a_renamed_verdict_is_no_change(feature):
    record(feature, "Agreed", "later", "soon", answer="agreed")
    record(feature, "Mended", "skip", "soon", answer="later")
    record(feature, "Unanswered", "later", "soon")
    feature.rename_verdict("later", "soon")
    assert counts(try_("--json").json()) == {"kept": 1, "fixed": 1, "unchanged": 1}


def test_a_scale_is_held_to_its_bound(local):
    feature = local.feature("f", verdicts=range(1, 6), ordered=True, rule="A rule.")
    for new in "13":
        record(feature, new, "5", new, answer=[{"op": "at_most", "is": "2"}])
    assert counts(try_("--json").json()) == {"fixed": 1, "still_wrong": 1}


def test_fields_are_compared_in_their_own_types(local):
    feature = local.feature(
        "f", fields={"total": {"type": "decimal"}, "tags": {"many": True}}, rule="A rule."
    )

    def fields(total, tags):
        return {"fields": {"1": {"total": total, "tags": list(tags)}}}

    record(feature, "Same", fields("1.5", "ab"), fields("1.50", "ba"))
    record(feature, "Broke", fields("1", "a"), fields("2", "a"), answer="agreed")
    record(
        feature,
        "Fixed",
        fields("1", ""),
        fields("1", "a"),
        answer=[{"op": "has", "name": "tags", "value": "a"}],
    )
    result = try_("--json", code=1).json()
    assert counts(result) == {"unchanged": 1, "broke": 1, "fixed": 1}
    assert {name: counts(row) for name, row in result["directions"].items()} == {
        "total: another value": {"broke": 1},
        "tags: add a value": {"fixed": 1},
    }


def test_text_is_held_to_the_words_of_answers_and_pins(local):
    feature = local.feature("f", kind="text", rule="A rule.")
    must = [{"op": "must", "any": ["5 days"]}]
    record(feature, "Fixed", {"prose": "Soon."}, {"prose": "In 5 days."}, answer=must)
    record(feature, "Reworded", {"prose": "Hello."}, {"prose": "Hi."}, answer="agreed")
    record(feature, "Changed", {"prose": "Hello."}, {"prose": "Hi."})
    pinned = record(feature, "Pinned", {"prose": "In 5 days."}, {"prose": "Soon."}, answer="agreed")
    feature.pin(pinned, "1", checks=must)
    assert counts(try_("--json", code=1).json()) == {"fixed": 1, "kept": 1, "changed": 1, "broke": 1}
    assert 'needs  prose that says "5 days"' in try_(code=1).stdout


def test_a_selection_counts_each_item(local):
    feature = local.feature("f", kind="selection", rule="A rule.")
    input = {"context": [{"selection": ["b", "a", "d"]}], "items": [{"id": id} for id in "abcde"]}
    id = feature.record(input, {"selection": ["a", "b", "c"]}).id
    feature.answer(id, "b", "disagreed", before="a")
    feature.answer(id, "c", "agreed")
    assert counts(try_("--json", code=1).json()) == {"fixed": 1, "broke": 1, "changed": 1, "unchanged": 2}


def test_ask_puts_changed_items_first_and_is_no_answer(feature):
    changed = record(feature, "Changed", "later", "read")
    for title in "abc":
        record(feature, title, "read", "read")
    for _ in range(2):
        assert try_("--ask", "--json").json()["asked"] == 1
    first = feature.queue()["items"][0]
    assert first["decision"] == changed
    assert first["marks"] == [{"because": "versions_differ", "note": "read: It is a read."}]
    assert (feature.counts()["answers"], list(feature.cases())) == ([], [])


def test_compare_starts_on_the_traffic_and_sets_answered_pairs_apart(feature):
    record(feature, "Mended", "skip", "read", answer="read")
    record(feature, "Changed", "skip", "read")
    record(feature, "Same", "skip", "skip")
    Path("taken").write_text("")
    assert "is a file" in try_("--compare", "taken", code=2).stderr
    assert not Path("calls.txt").exists()
    done = try_("--compare", "blind", "--json")
    started = done.json()["comparison"]
    assert (started["to_judge"], started["identical"], started["answered"]) == (1, 1, 1)
    assert "demur compare judge blind" in done.stderr


COLUMN = """
    import csv

    with open(%r, encoding="utf-8", newline="") as file:
        ROWS = {row["source_row"]: row for row in csv.DictReader(file)}

    def judge(input):
        [item] = input["items"]
        row = ROWS[item["id"]]
        return {"verdicts": {item["id"]: {"verdict": row["gpt4_cot"], "reason": row["gpt4_cot_reason"]}}}
"""


def try_on_screening(*import_flags):
    """Record `gpt4_zeroshot`, and return the command that tries `gpt4_cot`."""
    path = shared_data("screening/screening.csv")
    demur(
        "feature", "papers", "--verdicts", "INCLUDE,EXCLUDE", "--hidden", "EXCLUDE", "--rule", "The criteria."
    )
    flags = "--id source_row --input title,abstract --domain study --verdict gpt4_zeroshot"
    demur("import", "papers", path, *flags.split(), *import_flags)
    write_app(COLUMN % str(path))
    return ["try", "papers", "--run", "app:judge"]


@pytest.mark.system
def test_the_screening_data_with_its_labels():
    command = try_on_screening("--judgement", "human")
    done = demur(*command, code=1)
    assert "86 fixed, 34 still wrong" in done.stdout
    assert "373 kept, 42 broke" in done.stdout
    assert "COVID gets worse: 32 broke against 14 fixed." in done.stdout


@pytest.mark.system
def test_the_screening_data_without_labels_leads_a_reviewer_to_disagreements(local):
    result = demur(*try_on_screening(), "--limit", 535, "--ask", "--json").json()
    assert counts(result) == {"changed": 128, "unchanged": 407}
    with shared_data("screening/screening.csv").open(encoding="utf-8", newline="") as file:
        labels = {row["source_row"]: row["human"] for row in csv.DictReader(file)}

    papers = local.feature("papers")
    found = 0
    for _ in range(5):
        questions = papers.queue(20)["items"]
        assert len(questions) == 20
        for question in questions:
            label = labels[question["item"]]
            answer = {"answer": "agreed"}
            if label != question["verdict"]:
                answer = {"answer": "disagreed", "expected": label}
                found += 1
            papers.answer(question["decision"], question["item"], why=question["why"], **answer)
    assert found >= 55
