"""Setting all that a reviewer says about an item: reports are settled apart from their own answer."""

import pytest

from support.api import THREADS, checks, decision, in_force, items, post, report, set_state, withdrawals

FIELDS = {
    "team": {"choices": ["login", "sso", "billing"]},
    "priority": {"choices": ["low", "normal", "high"], "ordered": True},
    "reply": {"type": "text"},
}


@pytest.fixture
def tickets(client):
    feature = client.feature("tickets", fields=FIELDS, rule="Route the ticket.")
    feature.record(
        items("a"), {"fields": {"a": {"team": "login", "priority": "low", "reply": "Hi."}}}, id="d"
    )
    return feature


def field(name, value, op="field"):
    return {"op": op, "item": "a", "name": name, "is": value}


def waiting(feature, **options):
    listed = feature.queue(decision="d", **options)["items"][0]
    return {group["direction"]: group for group in listed["reports"]}


def test_confirming_adds_to_the_answer_and_can_be_undone(tickets):
    own = {"answer": "disagreed", "checks": [field("team", "sso")], "note": "SAML."}
    set_state(tickets, "d", "a", **own)
    report(tickets, "d", "a", "sam", checks=[field("priority", "high")])
    (group,) = waiting(tickets).values()

    state = set_state(tickets, "d", "a", **own, confirm=group["checks"], reports={group["id"]: "read"})
    assert state["mine"]["checks"] == checks(tickets) == [field("priority", "high"), field("team", "sso")]
    assert (state["reports"], state["mine"]["note"]) == ([], "SAML.")

    state = set_state(tickets, "d", "a", **own, reports={group["id"]: "waiting"})
    assert (checks(tickets), state["reports"]) == ([field("team", "sso")], [group])


def test_confirming_one_report_dismisses_only_those_that_contradict_it(tickets):
    for viewer, check in enumerate(
        [field("team", "sso"), field("team", "billing"), field("priority", "high")]
    ):
        report(tickets, "d", "a", viewer, checks=[check])
    sso, billing, high = waiting(tickets).values()
    outcomes = {sso["id"]: "read", billing["id"]: "waiting", high["id"]: "waiting"}
    assert set_state(tickets, "d", "a", confirm=sso["checks"], reports=outcomes)["reports"] == [high]

    both = sso["checks"] + high["checks"]
    assert (
        set_state(tickets, "d", "a", confirm=both, reports=outcomes | {high["id"]: "read"})["reports"] == []
    )
    assert checks(tickets) == [field("priority", "high"), field("team", "sso")]


@pytest.mark.parametrize(
    ("own", "confirmed", "kept"),
    [
        (field("priority", "normal"), field("priority", "high"), "confirmed"),
        (field("priority", "normal", "at_least"), field("priority", "high"), "confirmed"),
        (field("priority", "high"), field("priority", "normal", "at_least"), "own"),
    ],
)
def test_of_two_checks_on_one_value_only_the_needed_one_stays(tickets, own, confirmed, kept):
    set_state(tickets, "d", "a", answer="disagreed", checks=[own, field("team", "sso")], confirm=[confirmed])
    assert checks(tickets) == [{"own": own, "confirmed": confirmed}[kept], field("team", "sso")]


@pytest.mark.parametrize("said", [{"checks": [field("team", "billing")]}, {"note": "Wrong."}])
def test_rejecting_leaves_the_answer_and_its_case_alone_and_can_be_undone(client, tickets, said):
    own = {"answer": "disagreed", "checks": [field("team", "sso")]}
    set_state(tickets, "d", "a", **own, source="terminal")
    report(tickets, "d", "a", "sam", **said)
    client.feature("tickets", fields=FIELDS, rule="Another rule, which rejecting does not reaffirm it under.")
    before = list(tickets.cases())
    (group,) = waiting(tickets).values()

    assert (
        set_state(tickets, "d", "a", **own, source="browser", reports={group["id"]: "rejected"})["reports"]
        == []
    )
    assert (list(tickets.cases(unconfirmed=True)), tickets.status()["reports"]) == (before, 0)
    assert set_state(tickets, "d", "a", **own, reports={group["id"]: "waiting"})["reports"] == [group]


def test_rejecting_a_report_contests_no_other_reviewer(tickets):
    tickets.answer("d", "a", "disagreed", checks=[field("team", "sso")], reviewer="bo")
    report(tickets, "d", "a", "sam", checks=[field("team", "billing")])
    (entry,) = tickets.queue()["items"]
    assert (entry["answered"], entry["mine"]) == (True, None)
    state = set_state(tickets, "d", "a", reports={entry["reports"][0]["id"]: "rejected"})
    assert (state["mine"], state["contested"], tickets.queue()["items"]) == (None, False, [])
    assert checks(tickets) == [field("team", "sso")]


def test_a_report_that_came_after_the_list_was_read_still_waits(tickets):
    report(tickets, "d", "a", "sam", checks=[field("team", "sso")])
    (shown,) = waiting(tickets).values()
    report(tickets, "d", "a", "kim", checks=[field("team", "sso")], note="Me too.")
    (left,) = set_state(tickets, "d", "a", answer="agreed", reports={shown["id"]: "rejected"})["reports"]
    assert (left["count"], left["notes"]) == (1, ["Me too."])


def test_a_note_is_confirmed_by_the_check_that_the_reviewer_gives_it(tickets):
    report(tickets, "d", "a", "sam", note="It should apologise.")
    (group,) = waiting(tickets).values()
    must = {"op": "must", "name": "reply", "any": ["sorry"]}
    set_state(tickets, "d", "a", confirm=[must], reports={group["id"]: "read"})
    assert [case["note"] for case in in_force(tickets)] == ["It should apologise."]


def test_the_pin_is_set_with_the_answer_and_left_alone_when_absent(threads):
    threads.record(**decision())
    state = set_state(threads, "d", "t1", answer="agreed", note="Typical.", pin={"shape": "ordinary day"})
    (case,) = in_force(threads)
    assert (state["pin"], state["case"], case["note"]) == ("ordinary day", case["id"], "Typical.")
    assert set_state(threads, "d", "t1", answer="agreed")["pin"] == "ordinary day"
    assert set_state(threads, "d", "t1", answer="deferred", pin=None)["mine"]["answer"] == "agreed"
    assert set_state(threads, "d", "t1", answer="agreed", pin=None)["pin"] is None
    assert set_state(threads, "d", "t1")["mine"] is None
    assert withdrawals(threads) == ["unpinned"]


def test_a_contested_agreement_is_kept_without_its_pin(threads):
    threads.record(**decision())
    threads.answer("d", "t1", "disagreed", expected="skip", reviewer="bo")
    state = set_state(threads, "d", "t1", answer="agreed", pin={})
    assert (state["mine"]["answer"], state["contested"], state["pin"]) == ("agreed", True, None)


def test_a_refused_state_writes_nothing(threads):
    threads.record(**decision())
    unmet = {"checks": [{"op": "verdict", "is": "skip"}]}
    states = [
        {"decision": "d", "item": "t1", "answer": "agreed", "pin": unmet},
        {"decision": "d", "item": "t1", "reports": {"made up": "read"}},
        {"decision": "d", "item": "t2", "answer": "agreed"},
    ]
    assert [post(threads, "answers/set", **state).status for state in states] == [422, 422, 200]
    assert [entry["item"] for entry in threads.queue(answered=True)["items"]] == ["t2"]


def test_nobody_contests_herself_when_the_rule_changes(client, threads):
    threads.record(**decision("old", t1="comment"))
    set_state(threads, "old", "t1", answer="agreed", pin={})
    threads = client.feature("threads", **THREADS | {"rule": "Only upvote."})
    threads.record(**decision("new", t1="upvote"))

    assert not set_state(threads, "new", "t1", answer="agreed", pin={})["contested"]
    assert ([check["is"] for check in checks(threads)], withdrawals(threads)) == (
        ["upvote"],
        ["answer changed"],
    )
    set_state(threads, "new", "t1")
    assert [check["is"] for check in checks(threads)] == ["comment"]


def test_a_logs_labels_on_twins_still_contest_each_other_and_give_way_to_the_review(threads):
    for id in ("first", "second", "third"):
        threads.record(**decision(id))
    threads.answer("first", "t1", "agreed", source="import")
    assert threads.answer("second", "t1", "disagreed", expected="skip", source="import")["contested"]
    assert not threads.answer("third", "t1", "disagreed", expected="upvote")["contested"]
    assert threads.answer("third", "t1", "agreed", source="import")["superseded"]
    assert [check["is"] for check in checks(threads)] == ["upvote"]
