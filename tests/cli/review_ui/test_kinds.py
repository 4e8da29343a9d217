"""Reviewing scales, fields, tags and text."""

from functools import partial

import pytest

from cli.review_ui.scene import (
    INK,
    PEN,
    asked,
    cases,
    leave,
    pressing,
    record_brief,
    record_invoice,
    record_reply,
    record_rich,
    record_scale,
    report,
    review_with,
    reviewing,
    said,
)
from demur import Client

ZERO_TO_TEN = [str(number) for number in range(11)]
KINDS = [record_scale, record_invoice, record_reply]


@pytest.mark.parametrize("record_kind", KINDS)
def test_in_every_kind_enter_defers_and_one_key_agrees_and_pins_need_no_name(store, record_kind):
    feature = record_kind(store)
    pressing(feature, "x", "enter", limit=1)
    assert len(asked(feature, deferred=True)) == 1

    def steps(press):
        assert "Agreed" in press("a")
        assert cases(feature) == []
        press("p", "enter", "enter")

    review_with(feature, steps, deferred=True)
    assert [case["shape"] for case in cases(feature)] == ["agreed"]


@pytest.mark.parametrize(
    ("scale", "verdict", "keys", "check"),
    [
        ("12345", "5", "2", ("at_most", "2")),
        ("12345", "1", "4", ("at_least", "4")),
        ("12345", "5", "2=", ("verdict", "2")),
        ("12345", "5", "=2", ("verdict", "2")),
        ("12345", "5", "2=u", ("at_most", "2")),
        ("012345", "5", "3", ("at_most", "3")),
        ("012345", "5", "0", ("at_most", "0")),
        (ZERO_TO_TEN, "5", "9", ("at_least", "9")),
        (ZERO_TO_TEN, "5", [*"10", "enter"], ("at_least", "10")),
        (ZERO_TO_TEN, "5", ["1", "enter"], ("at_most", "1")),
        (["-1", "0", "1"], "1", ["-", "enter"], ("at_most", "-1")),
        (["low", "fair", "high"], "high", "2", ("at_most", "fair")),
    ],
)
def test_a_scale_takes_a_bound_and_one_more_key_makes_it_exact(store, scale, verdict, keys, check):
    judge = record_scale(store, scale, verdict)
    pressing(judge, "x", *keys)
    assert said(judge) == [check]


@pytest.mark.parametrize(("key", "expected"), [("1", "1"), ("0", "0"), ("2", "unsure")])
def test_digits_are_their_own_keys_without_an_order_too(store, key, expected):
    judge = record_scale(store, ["unsure", "3", "1", "0"], "3", ordered=False)
    pressing(judge, "x", key)
    assert said(judge) == [("verdict", expected)]


def test_the_screen_offers_the_bound_and_then_the_exact_verdict(store):
    def steps(press):
        assert "2 at most 2" in press("x")
        assert "= exactly 2" in press("2")

    assert review_with(record_scale(store), steps).directions == {"5 → at most 2": 1}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("12", [("field", "team", "tech")]),
        ("13", [("field", "team", None)]),
        ([*"212", "enter"], [("has", "tags", "urgent"), ("has_not", "tags", "refund")]),
        ([*"2323", "enter"], [("has", "tags", "urgent")]),
        ([*"314.5", "enter"], [("field", "total", 14.5)]),
        (["3", "tab", "backspace", "7", "enter"], [("field", "total", 41.7)]),
        (["3", "c-d"], [("field", "total", None)]),
        ("41", [("field", "paid", True)]),
        (
            [*"57 Bo", "enter", "down", "enter", "enter"],
            [("has", "names", "7 Bo"), ("has_not", "names", "Ada")],
        ),
        ([*"1239", "enter"], [("field", "team", "tech"), ("field", "total", 9)]),
        ("124111", [("field", "paid", True)]),
        ([*"1241", "backspace"], [("field", "team", "tech")]),
    ],
)
def test_a_case_about_fields_asserts_only_what_was_touched(store, keys, expected):
    invoices = record_invoice(store)
    assert "Kept as a case" in pressing(invoices, "x", *keys, "s")
    assert said(invoices) == expected


def test_a_draft_refuses_a_wrong_type_and_is_saved_only_by_s(store):
    invoices = record_invoice(store)

    def steps(press):
        assert "total needs a number" in press(*"x3ten", "enter")
        assert "what the model said" in press("c-u", *"41.50", "enter")
        assert "Nothing differs" in press("s")
        assert "billing → tech" in press(*"12")
        assert "Deferred" in press("escape")

    review_with(invoices, steps)
    assert cases(invoices) == []


DRAFTS = [
    (record_invoice, ["x"], [*"314.5", "enter"], "total should be 14.5"),
    (record_reply, ["x"], [*"1five days", "enter"], "it must say “five days”"),
    (partial(record_brief, prose="All calm."), ["x", "t"], [*"2calm", "enter"], "it must not say “calm”"),
]


@pytest.mark.parametrize("key", ["enter", "escape", "d"])
@pytest.mark.parametrize(("record_kind", "opening", "typing", "claim"), DRAFTS)
def test_deferring_keeps_changes_unsaved(store, capsys, record_kind, opening, typing, claim, key):
    feature = record_kind(store)

    def steps(press):
        screen = press(*opening, *typing, key)
        assert "Deferred. Your changes are not saved" in screen
        assert "changes unsaved" in screen
        assert (len(asked(feature, deferred=True)), cases(feature)) == (1, [])
        assert f"Kept as a case: {claim}" in press("u", *opening, "s")

    review_with(feature, steps)
    assert "not saved" not in capsys.readouterr().err


@pytest.mark.parametrize("key", ["enter", "q", "c-c"])
@pytest.mark.parametrize(("record_kind", "opening", "typing", "claim"), DRAFTS)
def test_unsaved_changes_are_printed_on_leaving(store, capsys, record_kind, opening, typing, claim, key):
    feature = record_kind(store)
    pressing(feature, *opening, *typing, key)
    assert f"were not saved: {claim}" in capsys.readouterr().err
    assert cases(feature) == []


def test_unsaved_changes_leave_an_earlier_answer_standing_and_agreeing_drops_them(store):
    invoices = record_invoice(store)
    pressing(invoices, *"x12s")

    def steps(press):
        assert "Unchanged. Your changes are not saved" in press(*"x41", "enter")
        assert said(invoices) == [("field", "team", "tech")]
        assert "changes unsaved" not in press("u", "a")

    review_with(invoices, steps, case=cases(invoices)[0]["id"])


def test_the_input_stays_in_view_while_fields_are_corrected(store):
    assert "Total: 14.50" in pressing(record_invoice(store), "x")


def test_a_later_review_adds_to_an_answer_and_undo_restores_it(store):
    invoices = record_invoice(store)
    pressing(invoices, *"x12s")

    def steps(press):
        press(*"x41s")
        assert said(invoices) == [("field", "paid", True), ("field", "team", "tech")]
        press("u", *"nWhy", "enter")

    review_with(invoices, steps, case=cases(invoices)[0]["id"])
    assert (said(invoices), cases(invoices)[0]["note"]) == ([("field", "team", "tech")], "Why")


def test_a_contest_about_a_field_shows_the_other_answer(store):
    invoices = record_invoice(store)
    pressing(invoices, *"x39", "enter", "s")
    with Client(reviewer="bo") as other:
        assert "reviewers differ" in pressing(other.feature("invoices"), *"x38", "enter", "s", overlap=True)
    assert "bo: total should be 8" in pressing(invoices, contested=True)
    pressing(invoices, *"fxs", contested=True)
    assert said(invoices) == [("field", "total", 9)]


def test_a_reply_is_shown_with_its_link_and_a_check_that_it_meets_is_refused(store):
    chat = record_reply(store, meta={"trace": "https://traces.example/7"})

    def steps(press):
        screen = press()
        assert "Refunds take 30 days" in screen
        assert "https://traces.example/7" in screen
        assert "It says “30 DAYS” already" in press(*"x1a week|30 DAYS", "enter")
        press("c-u", *"5 days | five days", "enter")
        assert "It does not say “0 days”" in press(*"20 days", "enter")
        assert "Kept as a case" in press("c-u", "tab", "1", "enter", "s")

    assert review_with(chat, steps).directions == {"must say": 1, "must not say": 1}
    assert said(chat) == [("must", ["5 days", "five days"]), ("must_not", ["Refunds take 30 days"])]


@pytest.mark.parametrize(
    ("prose", "phrase"),
    [("好的，退款需要三十天。", "退款需要三十天"), ("# One\n\nIt is **2.5**, or so.", "It is 2.5")],
)
def test_words_are_picked_in_any_script(store, prose, phrase):
    chat = record_reply(store, prose)
    pressing(chat, *"x2", "tab", "2", "enter", "s")
    assert said(chat) == [("must_not", [phrase])]


def test_a_note_is_turned_into_a_check(store):
    chat = record_reply(store)
    report(chat, "v1", "t1", note="It is five days.")

    def steps(press):
        assert "It is five days." in press("c")
        assert cases(chat) == []
        press(*"1five days", "enter", "s")

    review_with(chat, steps)
    assert said(chat) == [("must", ["five days"])]
    assert asked(chat) == []


def test_a_selections_prose_takes_checks_that_say_nothing_of_the_item(store):
    brief = record_brief(store, prose="Nothing is urgent.")
    assert "Nothing is urgent." in pressing(brief)
    pressing(brief, *"xt2nothing", "enter", "s")
    assert said(brief) == [("must_not", ["nothing"])]


def test_a_pinned_reply_keeps_its_words_through_a_later_note(store):
    chat = record_reply(store)
    assert "It does not say “a week”" in pressing(chat, "p", "enter", *"a week", "enter")
    pressing(chat, "p", "enter", *"30 days", "enter")
    pressing(chat, *"nGood", "enter", case=cases(chat)[0]["id"])
    assert (said(chat), cases(chat)[0]["note"]) == ([("must", ["30 days"])], "Good")


def test_in_a_real_terminal_a_value_is_typed_and_saved(store):
    invoices = record_invoice(store)
    with reviewing("invoices") as terminal:
        terminal.press("x", until="which field")
        terminal.press("3", until="total should be")
        terminal.send("14.5")
        terminal.wait_for("› 14.5")
        terminal.press("enter", until="41.5 → 14.5")
        terminal.press("s", until="Kept as a case: total should be 14.5")
        assert "total: another value: 1" in leave(terminal, "enter")
    assert said(invoices) == [("field", "total", 14.5)]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("22", ("at_most", "urgency", 2)),
        ("25", ("at_least", "urgency", 5)),
        ("22=", ("field", "urgency", 2)),
        ("=22", ("field", "urgency", 2)),
        (["3", "up", "<", "<", "escape"], ("field", "steps", ["fix", "log", "ask"])),
        (["3", "down", ">", "escape"], ("field", "steps", ["ask", "log", "fix"])),
        (["3", "down", "-", "enter"], ("field", "steps", ["ask", "fix"])),
        ([*"3+test", "enter", "enter"], ("field", "steps", ["log", "ask", "fix", "test"])),
        ([*"3+call", "enter", "up", "<", "escape"], ("field", "steps", ["log", "ask", "call", "fix"])),
        ([*"42today", "enter"], ("must_not", "reply", ["today"])),
        ([*"41sorry", "enter"], ("must", "reply", ["sorry"])),
        ([*"5590", "enter", "enter"], ("field", "lines", [PEN, {**INK, "amount": 90}])),
        ([*"517", "enter", "enter"], ("field", "lines", [{**PEN, "name": "7"}, INK])),
        (
            [*"53", "tab", "backspace", "7", "enter", "enter"],
            ("field", "lines", [{**PEN, "shipped": "2026-02-27"}, INK]),
        ),
        ([*"52", "c-d", "enter"], ("field", "lines", [{**PEN, "amount": None}, INK])),
        (["5", "up", "-", "enter"], ("field", "lines", [PEN])),
        ([*"5+7Nib", "enter", "enter"], ("field", "lines", [PEN, INK, {**INK, "name": "Nib"}])),
        ([*"62027-01-15", "enter"], ("field", "due", "2027-01-15")),
    ],
)
def test_each_type_of_value_in_one_result_is_corrected_in_its_own_way(store, keys, expected):
    tickets = record_rich(store)
    assert "Kept as a case" in pressing(tickets, "x", *keys, "s")
    assert said(tickets) == [expected]


def test_several_types_make_one_case_and_the_reply_stays_in_view(store):
    tickets = record_rich(store)

    def steps(press):
        screen = press(*"x1122", *"5590", "enter", "enter")
        assert "→ 90 at [2] amount" in screen
        assert "We will fix it today." in screen.partition("The rule")[0]
        press(*"42today", "enter", "s")

    review_with(tickets, steps)
    assert [check[1] for check in said(tickets)] == ["urgency", "lines", "team", "reply"]


def test_a_part_keeps_its_type_and_an_empty_list_can_be_filled(store):
    tickets = record_rich(store, steps=[])

    def steps(press):
        assert "lines [1] amount needs a number" in press(*"x52many", "enter")
        assert "needs a date" in press("escape", "escape", *"631 Dec", "enter")
        press("escape", *"3+log", "enter", *"+fix", "enter", "enter", "s")

    review_with(tickets, steps)
    assert said(tickets) == [("field", "steps", ["log", "fix"])]
