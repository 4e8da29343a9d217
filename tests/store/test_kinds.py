"""Answers, reports, pins and counts for scales, fields and text. All the data is invented."""

import pytest

from demur import InputError
from demur.domain.case import Case
from support.api import decision, in_force, items, report, widget, withdrawals

FIELDS = {
    "team": {"choices": ["billing", "tech"]},
    "tags": {"choices": ["refund", "urgent"], "many": True},
    "total": {"type": "number"},
}
REPLY = "Refunds take 30 days."


def check(op, value):
    if op in ("must", "must_not"):
        return {"op": op, "any": [value]}
    return {"op": op, "is": value}


def field(name, value):
    return {"op": "field", "name": name, "is": value}


def disagree(feature, *checks, id="d", item="a", by="ada", **more):
    return feature.answer(id, item, "disagreed", checks=checks, reviewer=by, **more)


def agree(feature, id="d", item="a", by="ada"):
    return feature.answer(id, item, "agreed", reviewer=by)


def waiting(feature):
    return feature.case_summary()["unconfirmed"]


@pytest.fixture
def judge(client):
    feature = client.feature("judge", verdicts=list("12345"), hidden=["1", "2"], ordered=True, rule="Score.")
    feature.record(**decision(a="5", b="1"))
    return feature


def record_ticket(feature, id, **changes):
    values = {"team": "billing", "tags": ["refund"], "total": 41.5, **changes}
    feature.record(items("a"), {"fields": {"a": values}}, id=id)


@pytest.fixture
def tickets(client):
    feature = client.feature("tickets", fields=FIELDS, rule="Extract.")
    record_ticket(feature, "d")
    return feature


@pytest.fixture
def chat(client):
    feature = client.feature("chat", kind="text", rule="Answer from the sources.")
    meta = {"file": "file:///tmp/x", "trace": {"url": "https://traces.example/1"}}
    feature.record(items("a"), {"prose": REPLY}, id="d", meta=meta)
    return feature


@pytest.fixture
def digest(brief):
    brief.record(items("a", "b", "c"), {"selection": ["a", "b"], "prose": REPLY}, id="d")
    return brief


def test_a_short_form_and_its_check_are_one_answer_and_one_case(judge, digest):
    for feature, item, short, long in [
        (judge, "a", {"expected": "2"}, check("verdict", "2")),
        (digest, "c", {"expected": "include"}, {"op": "include"}),
        (digest, "b", {"before": "a"}, {"op": "before", "other": "a"}),
    ]:
        case = feature.answer("d", item, "disagreed", **short, reviewer="bo")["case"]
        assert disagree(feature, long, item=item)["case"] == case
        assert disagree(feature, long, item=item, **short)["case"] == case
        mine = feature.queue(case=case)["items"][0]["mine"]
        assert mine.items() >= {**short, "checks": [{**long, "item": item}]}.items()


def test_what_is_no_real_disagreement_is_refused(judge, tickets, chat):
    refused = [
        (judge, {"checks": [check("at_least", "4")]}, r"already meets this \(at least 4\)"),
        (judge, {"checks": [check("at_most", "2")], "expected": "2"}, "only one of them"),
        (judge, {"checks": [check("must", "five")]}, "is about prose"),
        (tickets, {"checks": [field("total", 14.5), field("team", "billing")]}, "Leave that check out"),
        (tickets, {"checks": [field("total", "lots")]}, "needs a number"),
        (tickets, {"expected": "tech"}, "the kind fields has none"),
        (chat, {"checks": [check("must", "30  DAYS")]}, "already meets"),
        (chat, {"note": "Wrong."}, "Give checks that the output fails"),
    ]
    for feature, said, message in refused:
        with pytest.raises(InputError, match=message):
            feature.answer("d", "a", "disagreed", **said)
        assert feature.counts()["answers"] == []
    with pytest.raises(InputError, match="goes only with"):
        chat.answer("d", "a", "agreed", checks=[check("must", "5 days")])
    with pytest.raises(InputError, match="the kind text has none"):
        chat.acted("d", "a", did="copied")


def test_compatible_checks_are_each_a_case_until_someone_contradicts_them(judge, tickets, chat):
    for feature, first, second, against in [
        (judge, check("at_most", "2"), check("at_most", "3"), check("verdict", "3")),
        (tickets, field("total", 14.5), field("team", "tech"), field("total", 15)),
        (chat, check("must", "5 days"), check("must_not", "30 days"), check("must", "not 30 days")),
    ]:
        disagree(feature, first)
        disagree(feature, second, by="bo")
        cases = [Case.from_json(line) for line in in_force(feature)]
        assert [case.checks for case in cases] == [[{**first, "item": "a"}], [{**second, "item": "a"}]]
        assert not any(case.passes(case.line["recorded"]) for case in cases)
        assert disagree(feature, against, by="cy")["contested"]
        assert agree(feature, by="cy")["contested"]
        assert withdrawals(feature) == ["contested"] * 2


def test_an_agreement_with_a_twin_contests_only_the_checks_that_the_twin_fails(chat):
    chat.record(items("a"), {"prose": "Within 5 days."}, id="right")
    chat.record(items("a"), {"prose": "Soon."}, id="vague")
    disagree(chat, check("must", "5 days"))
    assert not agree(chat, "right", by="bo")["contested"]
    assert agree(chat, "vague", by="bo")["contested"]
    chat.retract("d", "a")
    assert chat.case_summary()["contested"] == 0


def test_agreed_twins_contest_only_in_fields_with_choices(tickets):
    record_ticket(tickets, "other total", total=41.51)
    record_ticket(tickets, "other team", team="tech")
    agree(tickets)
    assert not agree(tickets, "other total", by="bo")["contested"]
    assert agree(tickets, "other team", by="bo")["contested"]


def test_a_check_on_a_selections_prose_says_nothing_about_the_item(digest):
    report(digest, "d", "c", "viewer", expected="include")
    disagree(digest, check("must", "5 days"), item="c", why="spot_check")
    (row,) = digest.counts()["items"]
    assert (row["outcome"], row["missed"], row["spot_check"]) == ("prose", False, False)
    assert waiting(digest) == 1

    assert not agree(digest, item="c", by="bo")["contested"]
    assert not digest.answer("d", "c", "disagreed", expected="include", reviewer="bo")["contested"]
    (row,) = digest.counts()["items"]
    assert (row["outcome"], row["expected"], row["missed"]) == ("disagreed", "include", True)
    assert len(in_force(digest)) == 2


def test_a_note_alone_is_never_a_case_until_a_reviewer_gives_it_a_check(chat, tickets, digest):
    for feature, correction in [
        (chat, check("must", "5 days")),
        (tickets, field("total", 14.5)),
        (digest, check("must", "5 days")),
    ]:
        ticket = report(feature, "d", "a", "viewer", note="That is wrong.")
        assert widget(feature.client, "answers", ticket, item="a", answer="disagreed", note=" ").status == 422
        assert list(feature.cases(unconfirmed=True)) == []
        (group,) = feature.queue()["items"][0]["reports"]
        assert (group["checks"], group["notes"]) == ([], ["That is wrong."])

        disagree(feature, correction)
        assert [line["note"] for line in in_force(feature)] == ["That is wrong."]
        assert waiting(feature) == 0
        report(feature, "d", "a", "later viewer", note="And it is rude.")
        assert feature.queue()["items"][0]["reported_since"]
        disagree(feature, correction)
        assert waiting(feature) == 0


def test_a_note_alone_is_refused_where_a_verdict_can_be_named(judge):
    ticket = judge.ticket("d", viewer="viewer")
    assert widget(judge.client, "answers", ticket, item="a", answer="disagreed", note="No.").status == 422


def test_notes_on_twins_with_different_prose_are_settled_apart(chat):
    chat.record(items("a"), {"prose": "Soon."}, id="vague")
    report(chat, "d", "a", "first", note="Not 30.")
    report(chat, "vague", "a", "second", note="When?")
    for id, note in [("d", "Not 30."), ("vague", "When?")]:
        entry = chat.queue()["items"][0]
        assert (entry["decision"], [group["notes"] for group in entry["reports"]]) == (id, [[note]])
        agree(chat, id)
    assert waiting(chat) == 0


def test_an_exact_verdict_confirms_a_looser_report(judge):
    report(judge, "d", "a", "viewer", checks=[check("at_most", "3")], note="Too kind.")
    assert len(in_force(judge, unconfirmed=True)) == 1
    judge.answer("d", "a", "disagreed", expected="2")
    (line,) = in_force(judge, unconfirmed=True)
    assert (line["checks"][0]["is"], line["note"], line["ordered"]) == ("2", "Too kind.", True)


def test_a_viewers_check_cannot_probe_for_hidden_items(digest):
    ticket = digest.ticket("d", viewer="viewer")
    for other in ("c", "absent"):
        said = {"answer": "disagreed", "checks": [{"op": "before", "other": other}]}
        assert widget(digest.client, "answers", ticket, item="b", **said).status == 404


def test_the_queue_and_the_view_show_fields_prose_and_a_link(chat, tickets):
    shown = chat.queue()["decisions"]["d"]
    assert (shown["prose"], shown["link"]) == (REPLY, "https://traces.example/1")
    assert widget(chat.client, "view", chat.ticket("d", viewer="viewer")).json["has_prose"]

    queue = tickets.queue()
    view = widget(tickets.client, "view", tickets.ticket("d", viewer="viewer")).json
    assert queue["decisions"]["d"]["fields"] == view["fields"] == FIELDS
    assert queue["items"][0]["output_fields"]["total"] == view["items"][0]["output_fields"]["total"] == 41.5
    assert (queue["decisions"]["d"]["link"], view["has_prose"]) == (None, False)


def test_a_pin_keeps_what_the_model_said_or_the_checks_that_it_is_given(judge, tickets, chat):
    for feature, count, chosen, unmet in [
        (judge, 1, check("at_least", "4"), check("at_most", "4")),
        (tickets, 3, field("team", "billing"), field("team", "tech")),
        (chat, 0, check("must", "30 days"), check("must", "5 days")),
    ]:
        agree(feature)
        feature.pin("d")
        (line,) = in_force(feature)
        assert (line["shape"], len(line["checks"])) == ("agreed", count)
        assert Case.from_json(line).passes(line["recorded"])
        with pytest.raises(InputError, match="does not meet"):
            feature.pin("d", "a", checks=[unmet])
        (case,) = feature.pin("d", "a", checks=[chosen])
        assert [line["checks"] for line in in_force(feature)] == [[{**chosen, "item": "a"}]]
        assert feature.queue(case=case)["items"][0]["pin_checks"] == [{**chosen, "item": "a"}]


def test_a_pin_leaves_out_a_value_of_the_wrong_type(tickets):
    record_ticket(tickets, "odd", total="n/a")
    agree(tickets, "odd")
    tickets.pin("odd")
    assert [each["name"] for each in Case.from_json(in_force(tickets)[0]).checks] == ["team", "tags"]


@pytest.mark.parametrize("first", ["d", "failed"])
def test_a_case_that_two_pins_share_lasts_until_both_are_removed(chat, first):
    chat.record(items("a"), {"error": "timeout"}, id="failed")
    agree(chat)
    assert chat.pin("d") == chat.pin("failed")
    chat.unpin(first)
    assert len(in_force(chat)) == 1
    chat.unpin("d")
    chat.unpin("failed")
    assert in_force(chat) == []


def test_a_verdict_added_later_can_be_the_correction(client, judge):
    scale = ["0", "1", "2", "2.5", "3", "4", "5"]
    client.feature("judge", verdicts=scale, hidden=["0", "1", "2"], ordered=True, rule="Score.")
    shown = judge.queue()["decisions"]["d"]
    view = widget(client, "view", judge.ticket("d", viewer="viewer")).json
    assert shown["verdicts"] == view["verdicts"] == scale
    assert set(shown["hidden"]) == {"0", "1", "2"}
    assert judge.acted("d", "a", did="0")
    disagree(judge, check("at_most", "2.5"))
    judge.answer("d", "b", "disagreed", expected="2.5")
    assert [row["missed"] for row in judge.counts()["items"] if row["verdict"] == "1"] == [True]

    # The lines stay as they are, even if the verdict is dropped again.
    lines = in_force(judge)
    client.feature("judge", verdicts=list("12345"), ordered=True, rule="Score.")
    assert in_force(judge) == lines
    case = Case.from_json(lines[0])
    assert [verdict for verdict in scale if case.passes({"verdicts": {"a": verdict}})] == scale[:4]


def test_a_choice_or_a_field_added_later_can_be_the_correction(client, tickets):
    client.feature(
        "tickets", fields={"team": {"choices": ["legal"]}, "due": {"type": "date"}}, rule="Extract."
    )
    disagree(tickets, field("team", "legal"), field("due", "2026-12-24"))
    case = Case.from_json(in_force(tickets)[0])
    assert case.parse(case.line["recorded"]).status == "ok"
    assert case.passes({"fields": {"a": {"team": "legal", "due": "2026-12-24"}}})


def test_counts_and_judged_items_name_each_mistake(judge, tickets, chat):
    disagree(judge, check("at_least", "3"), item="b")
    disagree(tickets, field("team", "tech"), {"op": "has", "name": "tags", "value": "urgent"})
    disagree(chat, check("must", "5 days"))
    for feature, directions, missed in [
        (judge, ["1 → at least 3"], True),
        (tickets, ["tags: add urgent", "team: billing → tech"], False),
        (chat, ["must say"], False),
    ]:
        (row,) = feature.counts()["items"]
        assert (row["outcome"], row["directions"], row["missed"]) == ("disagreed", directions, missed)
        assert row["direction"] == Case.from_json(in_force(feature)[0]).direction
        (line,) = feature.judged()
        assert (line["expected"], line["checks"]) == (None, in_force(feature)[0]["checks"])
    agree(tickets)
    (line,) = tickets.judged()
    assert (line["outcome"], len(line["checks"])) == ("agreed", 3)


def test_an_edited_note_reaches_the_case(chat):
    case = disagree(chat, check("must", "5 days"), note="Frist.")["case"]
    disagree(chat, check("must", "5 days"), note="First.")
    assert [(line["id"], line["note"]) for line in chat.cases()] == [(case, "First.")]
