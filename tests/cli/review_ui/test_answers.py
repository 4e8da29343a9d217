"""The keys on an item and in the rule question."""

import time

import pytest

from cli.review_ui.scene import (
    END,
    QUESTION,
    RULE,
    asked,
    cases,
    checks,
    declare,
    disagree,
    done,
    go_to,
    leave,
    record,
    record_brief,
    reviewing,
    should_be,
)


def test_one_key_agrees_two_disagree_and_one_clears_the_morning(threads):
    record(threads, 5)
    with reviewing("threads") as terminal:
        terminal.press("a", until="Agreed: comment was right")
        disagree(terminal, "3")
        assert checks(threads) == [should_be("t2", "skip")]  # before the review ends
        summary = leave(terminal, "D")
    assert "threads: 1 agreed, 3 deferred, 1 disagreed." in summary
    assert "comment → skip: 1" in summary
    assert "demur export threads cases.jsonl\n" in summary
    assert asked(threads) == []
    assert sorted(asked(threads, deferred=True)) == ["t3", "t4", "t5"]
    assert cases(threads)[0]["source"] == "terminal"


def test_enter_through_five_items_asserts_nothing_and_all_five_come_back(threads):
    record(threads, 5)
    with reviewing("threads") as terminal:
        for number in range(1, 6):
            terminal.press("enter", until=done(number))
        assert "0 agreed, 5 deferred, 0 disagreed." in leave(terminal, "enter")
    assert list(threads.cases()) == list(threads.judged()) == []
    with reviewing("threads", "--deferred") as terminal:
        assert "0 of 5" in terminal.text
        disagree(terminal, "2")
        leave(terminal)
    assert len(cases(threads)) == 1


@pytest.mark.parametrize("key", ["q", "c-c"])
def test_leaving_keeps_the_answers_and_leaves_the_rest_unanswered(threads, key):
    record(threads)
    with reviewing("threads") as terminal:
        terminal.press("a", until=done(1))
        terminal.press("x", until=QUESTION)
        assert "1 agreed, 0 deferred, 0 disagreed, 2 unanswered." in leave(terminal, key)
    assert asked(threads) == ["t2", "t3"]


def test_the_rule_appears_only_after_x_and_a_digit_needs_it(threads):
    record(threads)
    with reviewing("threads") as terminal:
        terminal.press("3")
        time.sleep(0.2)  # It has no effect to wait for.
        terminal.press("?", until="On an item")
        terminal.press("escape", until="Thread 2")
        assert "something that I can answer" not in terminal.raw
        terminal.press("x", until=RULE)
        assert "Thread 1" in terminal.text
        terminal.press("u", until="Thread 2")
        leave(terminal)
    assert asked(threads) == ["t1", "t2", "t3"]


def test_the_ways_out_of_the_rule_question_make_no_case(threads):
    record(threads, 5)
    with reviewing("threads") as terminal:
        for number, key in enumerate(["a", "1", "d", "enter", "escape"], 1):
            terminal.press("x", until=QUESTION)
            terminal.press("r", until="The rule itself is wrong.")
            terminal.press(key, until=done(number))
        assert "2 agreed, 3 deferred, 0 disagreed." in leave(terminal)
    assert list(threads.cases()) == []


def test_what_someone_did_is_shown_and_is_no_answer(threads):
    record(threads)
    threads.acted("today", "t3", did="skip")
    with reviewing("threads") as terminal:
        assert "Treated as skip, where the model said comment." in terminal.text
        terminal.press("enter", until=done(1))
        leave(terminal)
    assert asked(threads, deferred=True) == ["t3"]
    assert list(threads.cases()) == []


def test_a_changed_answer_replaces_the_case_and_undo_walks_all_the_way_back(threads):
    record(threads, 1)
    with reviewing("threads") as terminal:
        terminal.press("d", until="Deferred")
        terminal.press("k", until="─ Item 1")
        disagree(terminal, "3")
        terminal.press("k", until="─ Item 1")
        terminal.press("enter", until="Your answer stands")
        assert checks(threads) == [should_be("t1", "skip")]
        terminal.press("k", until="─ Item 1")
        terminal.press("a", until="Agreed")
        assert cases(threads) == []

        terminal.press("u", until="Undone")
        assert checks(threads) == [should_be("t1", "skip")]
        terminal.press("u", until="Its answer had not changed")
        terminal.press("u", until=lambda text: "Undone" in text and "– comment" in text)
        assert (cases(threads), asked(threads, deferred=True)) == ([], ["t1"])
        terminal.press("u", until=lambda text: "Undone" in text and "0 of 1" in text)
        assert asked(threads) == ["t1"]
        terminal.press("u", until="Nothing to undo")


def test_notes_and_the_fault_reach_the_case(threads):
    record(threads, 2)
    with reviewing("threads") as terminal:
        terminal.press("x", until=QUESTION)
        terminal.press("n", until="Note on this item")
        terminal.send("a quiz, x1 ¿qué? 信息")
        terminal.wait_for("信息")
        terminal.press("enter", until=QUESTION)
        terminal.press("r", until="The rule itself is wrong.")
        terminal.press("3", until="Kept as a case")
        disagree(terminal, "2", until=END)
        terminal.press("n", until="Note on this item")
        terminal.paste("added\nlater")
        terminal.wait_for("added later")
        terminal.press("enter", until="Note saved")
    found = {case["checks"][0]["item"]: (case["fault"], case["note"]) for case in cases(threads)}
    assert found == {"t1": ("rule", "a quiz, x1 ¿qué? 信息"), "t2": ("model", "added later")}


def test_a_note_is_never_cut_or_silently_dropped(threads):
    record(threads)
    with reviewing("threads") as terminal:
        terminal.press("n", until="Note on this item")
        terminal.paste("w" * 4_002)
        terminal.wait_for("wwww")
        terminal.press("enter", until="Remove 2.")
        terminal.press("c-u", until="Why?")
        terminal.paste("half a thought")
        terminal.wait_for("half a thought")
        assert "half a thought" in leave(terminal, "c-c")
    assert asked(threads) == ["t1", "t2", "t3"]


def test_every_one_of_fifteen_verdicts_can_be_chosen_whatever_its_name(store):
    names = ["skip", "quit", "deferred", "a", "x", "2nd", "agreed", "q", "undo"]
    names += ["quitter", "d", "r", "1st", "Quit", "信息"]
    feature = declare(store, verdicts=names, hidden=[])
    record(feature, 15, verdict="skip")
    with reviewing("threads") as terminal:
        for number, name in enumerate(names, 1):
            terminal.press("x", until="type to find 6 more")
            if number <= 9:
                terminal.press(str(number), until=done(number))
                continue
            terminal.press("/", until="type its name")
            terminal.send(name)
            terminal.wait_for(f"›    {name}")
            terminal.press("enter", until=done(number))
        assert "1 agreed, 0 deferred, 14 disagreed." in leave(terminal)
    expected = {f"t{number}": name for number, name in enumerate(names, 1) if number > 1}
    assert {check["item"]: check["is"] for check in checks(feature)} == expected


def test_a_selection_can_be_reordered_shortened_and_added_to(store):
    brief = record_brief(store)
    with reviewing("brief") as terminal:
        go_to(terminal, "Ash")
        terminal.press("x", until=QUESTION)
        assert "come before" not in terminal.text  # it is first already
        terminal.press("2", until=done(1))
        terminal.press("home", until="─ Item 1")
        go_to(terminal, "Cedar")
        assert "number 3 of 3" in terminal.text
        terminal.press("x", until="it should have come before…")
        terminal.press("b", until="before which item?")
        terminal.press("2", until="should have come before “Birch”")
        terminal.press("home", until="─ Item 1")
        go_to(terminal, "Date")
        disagree(terminal, "1", until=done(3))
        assert "order: 1" in leave(terminal)
    assert sorted(checks(brief), key=str) == [
        {"op": "before", "item": "c", "other": "b"},
        {"op": "include", "item": "d"},
        {"op": "omit", "item": "a"},
    ]


def test_an_unjudged_item_is_not_passed_off_as_hidden(threads):
    items = [{"id": 1, "title": "Judged"}, {"id": 2, "text": "Forgotten, and without a title"}]
    threads.record(input={"items": items}, output={"verdicts": {"1": "comment"}})
    with reviewing("threads") as terminal:
        go_to(terminal, "Forgotten")
        assert "Model     no verdict" in terminal.text
        disagree(terminal, "3")
        assert "unjudged → skip: 1" in leave(terminal)


def test_each_item_is_asked_about_under_the_version_it_was_decided_under(store):
    record(declare(store), 1)
    feature = declare(store, verdicts=["skip", "reply"], rule="A newer rule.")
    with reviewing("threads") as terminal:
        terminal.press("x", until=RULE)
        terminal.press("2", until="Kept as a case")
    assert checks(feature) == [should_be("t1", "upvote")]
