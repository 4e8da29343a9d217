"""Named values: prose and scales as fields, the calls of tools, and the difference between two outputs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur import InputError
from demur.domain.checks import (
    can_all_hold,
    correction,
    directions_of,
    failed_checks,
    follows_from,
    is_met,
    outcome_of,
    pin_checks,
    read_checks,
)
from demur.domain.feature import define
from demur.domain.outputs import parse_output
from demur.domain.values import build_output, describe_values, differences, infer_spec

FIELDS = {
    "team": {"choices": ["billing", "tech"]},
    "stars": {"choices": [1, 2, 3], "ordered": True},
    "tags": {"many": True},
    "steps": {},
    "reply": {"type": "text"},
}
TICKET = define(rule="r", fields=FIELDS).spec
AGENT = define(rule="r", kind="text", tools={"refund": ["order", "why"], "cancel": ["order"]}).spec
SCALE = define(rule="r", verdicts=["low", "high"], ordered=True).spec
BRIEF = define(rule="r", kind="selection").spec
VALUES = {"team": "tech", "stars": 3, "tags": ["x", "y"], "steps": ["outage", "lunch"], "reply": "Sorry."}


def ticket(**changes):
    return parse_output(TICKET, ["a"], {"fields": {"a": VALUES | changes}})


def call(tool, **arguments):
    return {"tool": tool, "arguments": arguments}


def turn(*calls, **output):
    return parse_output(AGENT, ["a"], {"prose": "Done.", "calls": list(calls), **output})


def called(tool, op="called", **arguments):
    return {"op": op, "item": "a", "tool": tool, **({"with": arguments} if arguments else {})}


def not_called(tool, **arguments):
    return called(tool, "not_called", **arguments)


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({"reply": "So sorry about that."}, "passed"),
        ({"tags": ["y", "x"]}, "passed"),
        ({"steps": ["lunch", "outage"]}, "failed"),
        ({"stars": 2}, "failed"),
        ({"reply": 5}, "invalid"),
    ],
)
def test_a_pin_keeps_a_lists_order_but_not_a_sets_and_no_wording(changes, outcome):
    assert outcome_of(pin_checks("a", ticket(), TICKET), ticket(**changes), TICKET) == outcome


def test_each_field_is_checked_in_its_own_way():
    given = [{"op": "at_most", "name": "stars", "is": 2}, {"op": "must", "name": "reply", "any": ["refund"]}]
    checks = read_checks(given, "a", ticket(), TICKET)
    assert directions_of(checks, ticket(), TICKET) == ["reply: must say", "stars: 3 → at most 2"]
    failures = failed_checks(checks, {"a": {"id": "a"}}, ticket(), TICKET)
    assert [failure[:2] for failure in failures] == [
        ("stars at most 2", "stars = 3"),
        ('reply that says "refund"', '"Sorry."'),
    ]
    assert outcome_of(checks, ticket(stars=1, reply="A **refund**."), TICKET) == "passed"
    assert outcome_of(checks, ticket(stars=None, reply="A refund."), TICKET) == "failed"


@pytest.mark.parametrize(
    ("spec", "check", "message"),
    [
        (TICKET, {"op": "field", "name": "reply", "is": "Exactly this."}, "word for word"),
        (TICKET, {"op": "at_most", "name": "team", "is": "tech"}, "needs ordered"),
        (TICKET, {"op": "at_most", "name": "stars", "is": 9}, "to be one of"),
        (TICKET, {"op": "must", "name": "team", "any": ["x"]}, "is not text"),
        (TICKET, {"op": "must", "any": ["x"]}, 'needs "name"'),
        (TICKET, called("refund"), "Declare any other"),
        (AGENT, not_called("refnd"), "to be one of"),
        (AGENT, not_called("refund", ordr="A1"), "refund takes"),
        (AGENT, {"op": "called", "tool": "refund", "with": ["A1"]}, "an object"),
    ],
)
def test_a_check_that_could_not_mean_what_was_meant_is_refused(spec, check, message):
    with pytest.raises(InputError, match=message):
        read_checks([check], "a", ticket() if spec is TICKET else turn(), spec)


def test_the_verdict_and_the_prose_may_be_named_as_fields_are():
    selected = parse_output(BRIEF, ["a"], {"selection": ["a"], "prose": "Hello."})
    named = [{"op": "field", "name": "verdict", "is": "omit"}, {"op": "must", "name": "prose", "any": ["Hi"]}]
    assert read_checks(named, "a", selected, BRIEF) == [
        {"op": "must", "item": "a", "any": ["Hi"]},
        {"op": "omit", "item": "a"},
    ]


@pytest.mark.parametrize(
    ("check", "met"),
    [
        (called("refund"), True),
        (called("refund", order="7"), True),
        (called("refund", order=7), True),
        (called("refund", order="8"), False),
        (called("cancel"), False),
        (not_called("cancel"), True),
        (not_called("refund", order="8"), True),
        (not_called("refund"), False),
    ],
)
def test_a_call_is_matched_by_the_arguments_that_matter(check, met):
    assert is_met(check, turn(call("refund", order="7", why="It broke.")), AGENT) == met


@pytest.mark.parametrize(
    ("checks", "outcome"),
    [
        ([called("refund"), called("cancel")], "passed"),
        ([called("refund"), not_called("cancel")], "failed"),
        ([called("refund", order="B2")], "error"),
        ([not_called("refund", order="B2")], "error"),
        ([called("refund"), {"op": "must_not", "any": ["sorry"]}], "error"),
        ([], "error"),
    ],
)
def test_a_replay_that_stopped_decides_only_what_its_calls_show(checks, outcome):
    stopped = turn(
        call("refund", order="A1"), call("cancel"), error="No result for cancel.", stopped_at="cancel"
    )
    assert outcome_of(checks, stopped, AGENT) == outcome
    assert (failed_checks(checks, {}, stopped, AGENT) == []) == (outcome == "passed")


def test_calls_in_another_form_are_invalid_and_never_pass():
    assert turn(calls=3).status == "invalid"
    without_tools = define(rule="r", kind="text").spec
    counted = parse_output(without_tools, ["a"], {"prose": "Done.", "calls": 3})
    assert (counted.status, is_met(not_called("refund"), counted, without_tools)) == ("ok", False)
    assert parse_output(AGENT, ["a"], {"calls": [call("refund")]}).status == "ok"


def test_checks_on_calls_bear_on_each_other():
    assert not can_all_hold([called("refund", order="A1"), not_called("refund")], AGENT)
    assert can_all_hold([called("refund"), not_called("refund", order="A1")], AGENT)
    assert can_all_hold([called("refund", order="A1"), called("refund", order="B2")], AGENT)
    assert follows_from(called("refund"), [called("refund", order="A1")], AGENT)
    assert not follows_from(called("refund", order="A1"), [called("refund")], AGENT)
    assert follows_from(not_called("refund", order="A1"), [not_called("refund")], AGENT)
    assert not follows_from(not_called("refund"), [not_called("refund", order="A1")], AGENT)


def test_a_pin_keeps_the_calls_without_their_free_text():
    pinned = pin_checks("a", turn(call("refund", order="A1", why="It broke.")), AGENT)
    assert pinned == [called("refund", order="A1"), not_called("cancel")]


def test_two_outputs_differ_by_named_value():
    changed = ticket(team="billing", stars=1, tags=["y", "x"], steps=["lunch", "outage"], reply="Oh.")
    assert [
        (each.directions, each.rise, each.new_text) for each in differences(TICKET, ticket(), changed)
    ] == [
        (["team: tech → billing"], 0, "team = billing"),
        (["stars: 3 → 1"], -2, "stars = 1"),
        (["steps: another value"], 0, "steps = [lunch, outage]"),
        (["reply"], 0, "reply = Oh."),
    ]
    old, new = (parse_output(BRIEF, "abc", {"selection": list(ids)}) for ids in ("ab", "cba"))
    found = differences(BRIEF, old, new)
    assert [(each.item, each.directions) for each in found] == [("c", ["omit → include"]), (None, ["order"])]
    (calls,) = differences(AGENT, turn(call("cancel")), turn(call("refund", order="A1")))
    assert (calls.item, calls.directions) == ("a", ["call refund", "do not call cancel"])
    assert (
        differences(AGENT, turn(call("cancel"), call("refund")), turn(call("refund"), call("cancel"))) == []
    )


def test_a_viewer_is_told_nothing_of_the_calls():
    output = turn(call("refund", order="A1"))
    assert describe_values(AGENT, output, None)[0]["tools"] == {
        "refund": ["order", "why"],
        "cancel": ["order"],
    }
    assert describe_values(AGENT, output, None, for_viewer=True) == []


LISTS = st.lists(st.sampled_from("xyz"), max_size=3)
TICKETS = st.fixed_dictionaries(
    {
        "team": st.sampled_from(["billing", "tech", None]),
        "stars": st.integers(1, 3),
        "tags": LISTS,
        "steps": LISTS,
    }
)


@given(TICKETS, TICKETS)
def test_a_correction_fails_the_old_value_and_passes_the_new(old_values, new_values):
    old, new = ticket(**old_values), ticket(**new_values)
    for found in differences(TICKET, old, new):
        checks = correction(TICKET, "a", found.field, found.old, found.new)
        assert read_checks(checks, "a", old, TICKET)
        assert all(is_met(check, new, TICKET) and not is_met(check, old, TICKET) for check in checks)


@pytest.mark.parametrize(
    ("spec", "output"),
    [
        (SCALE, {"verdicts": {"a": "low"}, "calls": [call("refund")]}),
        (BRIEF, {"selection": ["a"], "prose": "Hello."}),
        (TICKET, {"fields": {"a": VALUES}}),
        (AGENT, {"prose": "Done."}),
    ],
)
def test_building_an_output_undoes_parsing_it(spec, output):
    parsed = parse_output(spec, ["a"], output)
    assert build_output(spec, parsed.values(spec), prose=parsed.prose, calls=parsed.calls) == output
    assert parse_output(infer_spec([output]), ["a"], output).values(spec) == parsed.values(spec)
