"""Disagreeing with an agent's tool calls."""

import pytest

from cli.review_ui.scene import (
    asked,
    cases,
    leave,
    pressing,
    record_agent,
    report,
    review_with,
    reviewing,
    said,
)
from demur.domain.checks import outcome_of
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import parse_output

TWO_REFUNDS = [
    {"tool": "refund", "arguments": {"order_id": "17", "amount": 20}},
    {"tool": "refund", "arguments": {"order_id": "18", "amount": 20}},
]


def corrected(tool, name, old, new):
    return [("called", tool, {name: new}), ("not_called", tool, {name: old})]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("-2", [("not_called", "cancel_order")]),
        ("x-2", [("not_called", "cancel_order")]),
        ("+1", [("called", "refund")]),
        ([*"e2A2", "enter"], corrected("cancel_order", "order_id", "A1", "A2")),
        ([*"e41", "enter"], corrected("send_mail", "copies", 2, 1)),
        (
            [*"e41", "enter", *"e3bo", "enter"],
            [
                ("called", "send_mail", {"copies": 1, "to": "bo"}),
                ("not_called", "send_mail", {"copies": 2}),
                ("not_called", "send_mail", {"to": "ada@shop.example"}),
            ],
        ),
        ([*"e41", "enter", *"e42", "enter", *"-1"], [("not_called", "find_order")]),
        ([*"+1e620", "enter", *"e57", "enter"], [("called", "refund", {"amount": 20, "order_id": "7"})]),
        ([*"-21shall I", "enter"], [("must", ["shall I"]), ("not_called", "cancel_order")]),
    ],
)
def test_a_call_is_forbidden_required_or_corrected(store, keys, expected):
    support = record_agent(store)
    assert "Kept as a case" in pressing(support, *keys, "s")
    assert said(support) == expected


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("-2", ("not_called", "refund", {"order_id": "18"})),
        ("-3", ("not_called", "refund")),
        ([*"e317", "enter"], ("not_called", "refund", {"order_id": "18"})),
    ],
)
def test_one_of_two_calls_of_a_tool_is_told_from_the_other(store, keys, expected):
    support = record_agent(store, calls=TWO_REFUNDS)
    pressing(support, *keys, "s")
    assert said(support) == [expected]


@pytest.mark.parametrize(("amounts", "outcome"), [([5], "passed"), ([5, 20], "failed"), ([], "failed")])
def test_a_corrected_call_may_not_also_be_made_as_it_was(store, amounts, outcome):
    support = record_agent(store, calls=TWO_REFUNDS)
    pressing(support, *"e45", "enter", "s")
    calls = [{"tool": "refund", "arguments": {"order_id": "18", "amount": amount}} for amount in amounts]
    spec = OutputSpec("text")
    replayed = parse_output(spec, ["t1"], {"prose": "Done.", "calls": [TWO_REFUNDS[0], *calls]})
    assert outcome_of(cases(support)[0]["checks"], replayed, spec) == outcome


def test_a_call_is_not_told_apart_by_prose_that_a_replay_would_reword(store):
    calls = [
        {"tool": "send_mail", "arguments": {"text": f"Dear {to}, sorry.", "to": to}} for to in ("al", "bo")
    ]
    support = record_agent(store, calls=calls)
    pressing(support, *"-2s")
    assert said(support) == [("not_called", "send_mail", {"to": "bo"})]


def test_a_pin_with_words_keeps_the_calls_too(store):
    support = record_agent(store, calls=TWO_REFUNDS[:1])
    pressing(support, "p", "enter", *"sorted", "enter")
    assert ("must", ["sorted"]) in said(support)
    assert ("called", "refund", {"amount": 20, "order_id": "17"}) in said(support)
    assert ("not_called", "cancel_order") in said(support)


def test_the_only_call_takes_two_keys_in_a_real_terminal(store):
    support = record_agent(store, calls=TWO_REFUNDS[:1])
    with reviewing("support") as terminal:
        terminal.press("-", until="✗ it should not have called refund")
        assert "Ask before you cancel." in terminal.text
        terminal.press("s", until="Kept as a case: it should not have called refund.")
        leave(terminal, "enter")
    assert said(support) == [("not_called", "refund")]


def test_an_agent_that_called_nothing_can_be_told_what_to_call(store):
    support = record_agent(store, calls=[])

    def steps(press):
        assert "Called    no tool" in press()
        assert "it should have called refund" in press(*"+4s")

    review_with(support, steps)


def test_checks_on_calls_assert_nothing_until_they_are_saved(store, capsys):
    support = record_agent(store)
    pressing(support, *"-2", "enter")
    assert (cases(support), asked(support, deferred=True)) == ([], ["t1"])
    assert "were not saved: it should not have called cancel_order" in capsys.readouterr().err


def test_an_argument_as_the_model_gave_it_is_no_change(store):
    assert "Nothing differs" in pressing(record_agent(store), *"e2A1", "enter", "s")


def test_a_viewers_note_becomes_a_check_on_a_call(store):
    support = record_agent(store)
    report(support, "v1", "t1", note="I wanted my money back.")
    assert "I wanted my money back." in pressing(support, *"c+")
    pressing(support, *"c+1s")
    assert (said(support), asked(support)) == ([("called", "refund")], [])


@pytest.mark.parametrize(("verdict", "more"), [("1", []), ("2", [("verdict", "escalate")])])
def test_a_verdict_is_saved_with_the_checks_on_its_calls(store, verdict, more):
    routing = store.feature("routing", verdicts=["close", "escalate"], rule="Escalate refunds.")
    routing.record({"items": [{"id": "t1"}]}, {"verdicts": {"t1": "close"}, "calls": TWO_REFUNDS[:1]})
    pressing(routing, "-", verdict)
    assert said(routing) == [("not_called", "refund"), *more]
