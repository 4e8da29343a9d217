"""Answering for every kind, by key and by click, and what the store then holds."""

from playwright.sync_api import expect

from browser_review import desk
from support.api import checks, in_force, report, rows


def asserted(feature):
    """The checks of the cases in force, each as its values without the item."""
    return [[value for key, value in check.items() if key != "item"] for check in checks(feature)]


def answers(tab):
    return rows(tab.client.url, "SELECT person, answer FROM answers WHERE NOT is_viewer ORDER BY pk")


def test_a_report_is_confirmed_with_one_click_and_undone(tab):
    feature = tab.open(desk.routing(tab.client))
    for words in ("Reported by 2", "2 viewers say", "Okta is single sign-on", "returned to the sign-in page"):
        tab.shows(words)
    expect(tab.page.get_by_text("identity provider")).to_have_count(0)  # the rule
    tab.page.get_by_role("button", name="Confirm report").dblclick()
    tab.says("Saved. Kept as a case: it should be sso.")
    assert asserted(feature) == [["verdict", "sso"]]
    assert answers(tab) == [("ana", "disagreed")]
    tab.press("u")
    tab.says("Undone")
    assert in_force(feature) == answers(tab) == []


def test_enter_escape_and_leaving_assert_nothing(tab):
    tab.open(desk.routing(tab.client))
    tab.press("Enter", "x", "Enter", "x", "Escape")
    tab.click("Disagree")
    tab.shows("identity provider")
    tab.press("Enter", "1", "q")
    tab.shows("3 items are unanswered")
    tab.shows("4 deferred")
    assert answers(tab) == [("ana", "deferred")] * 4
    tab.click("Deferred items")
    expect(tab.page.get_by_role("banner")).to_contain_text("0 of 4")


def test_a_note_goes_with_the_answer_and_the_rule_can_be_blamed(tab):
    feature = tab.open(desk.verdicts(tab.client))
    tab.press("n")
    tab.type("a dax query")  # letters that are also keys
    tab.press("Enter", "x", "r", "3")
    tab.shows("That is all")
    tab.shows("1 disagreed")
    (case,) = in_force(feature)
    assert (case["note"], case["fault"], case["checks"][0]["is"]) == ("a dax query", "rule", "billing")
    tab.press("k", "Enter")
    tab.says("Your answer stands")
    tab.press("k", "Backspace")
    tab.says("taken back")
    assert answers(tab) == []


def test_a_long_list_of_verdicts_is_searched(tab):
    feature = tab.open(desk.verdicts(tab.client, [f"team {number}" for number in range(24)], "team 0"))
    tab.press("x", "t")  # Some letters answer here, so none starts a search.
    expect(tab.page.get_by_role("searchbox")).not_to_be_focused()
    tab.type("/team 2")
    tab.press("Enter")
    tab.says("Kept as a case")
    assert asserted(feature) == [["verdict", "team 2"]]


def test_a_verdict_that_is_a_number_is_its_own_key_also_off_a_scale(tab):
    feature = tab.open(desk.verdicts(tab.client, ["none", "0", "1", "2"], "none"))
    tab.press("x", "1")
    tab.says("Kept as a case")
    assert asserted(feature) == [["verdict", "1"]]


def test_a_scale_gives_a_bound_unless_it_is_made_exact(tab):
    feature = tab.open(desk.scale(tab.client, top=10))
    tab.press("x", "2")
    tab.says("at most 2")
    assert asserted(feature) == [["at_most", "2"]]
    tab.press("=")
    tab.says("should be 2")
    assert asserted(feature) == [["verdict", "2"]]
    tab.press("k", "x", "1", "0", "Enter")
    tab.says("at least 10")
    assert asserted(feature) == [["at_least", "10"]]


def test_fields_and_tags_assert_only_what_was_changed(tab):
    feature = tab.open(desk.fields(tab.client))
    tab.shows(str(2**53 + 1))
    tab.press("x", "1", "1", "2", "2", "3", "Enter", "4")
    tab.type("soon")
    tab.press("Enter")
    tab.shows("Type a whole number")
    expect(tab.page.get_by_role("textbox")).to_be_focused()
    tab.page.get_by_role("textbox").fill(str(2**53 + 3))
    tab.press("Enter")
    assert answers(tab) == []
    tab.press("s")
    tab.says("Kept as a case")
    assert asserted(feature) == [
        ["field", "order", 2**53 + 3],
        ["field", "team", "billing"],
        ["has", "tags", "urgent"],
        ["has_not", "tags", "spam"],
    ]


def test_enter_defers_unsaved_changes_which_wait_in_any_list(tab):
    feature = tab.open(desk.fields(tab.client))
    tab.press("x", "1", "1", "Enter")
    tab.says("Deferred. Your changes are not saved")
    tab.shows("closing this page drops them")
    assert answers(tab) == [("ana", "deferred")]
    tab.click("Deferred items")
    expect(tab.page.get_by_role("banner")).to_contain_text("0 of 1")
    tab.shows("The field team should be billing")
    tab.press("x", "s")
    tab.shows("That is all")
    assert asserted(feature) == [["field", "team", "billing"]]


def test_a_value_keeps_its_lines_and_is_no_correction_until_it_is_changed(tab):
    values = {"address": " 1 Quay Road\r\nLeith ", "lines": [{"sku": "A-1", "count": 2}]}
    declared = {"address": {}, "lines": {}}
    feature = tab.open(desk.single(tab.client, "parcels", {"fields": {"1": values}}, fields=declared))
    tab.press("x", "1", "Enter", "2", "Enter")
    tab.shows("(sku: A-1, count: 2)")
    expect(tab.page.get_by_role("button", name="Save as a case")).to_have_count(0)
    tab.press("1", *"Dock", "Shift+Enter", *"Leith", "Enter", "s")
    tab.says("Kept as a case")
    assert asserted(feature) == [["field", "address", "Dock\nLeith"]]


def test_a_note_alone_is_turned_into_checks_with_words_picked_from_the_reply(tab):
    feature = desk.text(tab.client)
    report(feature, "d", "1", "maya", note="We never guarantee that.")
    tab.open(feature)
    tab.press("c", "2")
    picker = tab.page.locator(".picker")
    picker.get_by_text("guarantee").click()
    picker.get_by_text("refund").click()
    tab.press("Enter", "1")
    tab.type("30 DAYS")
    tab.press("Enter")
    tab.shows("already says “30 DAYS”")
    tab.page.get_by_role("textbox").fill("0 days | five days")
    tab.press("Enter", "s")
    tab.says("Kept as a case")
    assert asserted(feature) == [["must", ["0 days", "five days"]], ["must_not", ["guarantee a full refund"]]]


def test_a_selection_takes_an_order_an_omission_and_words(tab):
    feature = tab.open(desk.selection(tab.client))
    for story, keys in {"b": "xb1", "c": "x1", "a": ["x", "t", "2", *"quiet", "Enter", "s"]}.items():
        tab.page.get_by_role("navigation").get_by_text(f"Story {story}", exact=True).click()
        tab.press(*keys)
    tab.shows("3 disagreed")
    assert sorted(asserted(feature)) == [["before", "a"], ["include"], ["must_not", ["quiet"]]]


def test_a_pin_is_made_removed_and_brought_back(tab):
    feature = tab.open(desk.text(tab.client))
    tab.press("p", "6", "1", *"refund")
    tab.reload()
    tab.press("p", "6", "s")
    tab.says("Pinned")
    tab.press("p", "0")
    tab.says("pin is removed")
    assert in_force(feature) == []
    tab.press("u")
    tab.says("Undone")
    assert [case["shape"] for case in in_force(feature)] == ["ordinary day"]
    assert asserted(feature) == [["must", ["refund"]]]


def test_a_group_of_reports_is_narrowed_to_and_its_rest_deferred(tab):
    feature = tab.open(desk.routing(tab.client))
    tab.press("g")
    tab.click("login → sso")
    expect(tab.page.get_by_role("banner")).to_contain_text("0 of 2")
    tab.press("c", "G")
    tab.says("deferred until it grows")
    tab.shows("1 deferred")
    assert len(in_force(feature)) == 1
    (group,) = feature.queue(reviewer="ana")["waiting"]["directions"]
    assert (group["count"], group["deferred"]) == (1, True)


def test_an_answer_that_another_reviewer_contests_says_so(tab):
    feature = tab.open(desk.verdicts(tab.client))
    feature.answer("d", "1", "agreed", reviewer="bo")
    tab.press("x", "2")
    tab.says("another reviewer differs")
    tab.click("1 item on which reviewers differ")
    tab.shows("Reviewers differ")
    expect(tab.page.get_by_role("heading", name="bo")).to_be_visible()
    tab.shows("an admin gives a final answer")


def test_a_link_cannot_turn_its_reviewers_ruling_into_a_plain_answer_by_a_note(tab):
    feature = desk.verdicts(tab.client)
    feature.answer("d", "1", "agreed", reviewer="bo")
    feature.answer("d", "1", "disagreed", expected="sso", reviewer="ana", ruling=True)
    tab.open(feature)
    tab.find("refund")
    tab.shows("It should be sso (final answer)")
    tab.press("n", "z", "Enter")
    tab.says("needs an admin key")
    assert asserted(feature) == [["verdict", "sso"]]


def test_confirming_reports_adds_to_the_reviewers_answer(tab):
    feature = desk.fields(tab.client)
    feature.answer(
        "d", "1", "disagreed", checks=[{"op": "field", "name": "total", "is": 14.5}], reviewer="ana"
    )
    report(feature, "d", "1", "maya", checks=[{"op": "field", "name": "team", "is": "billing"}])
    report(feature, "d", "1", "jon", checks=[{"op": "has", "name": "tags", "value": "urgent"}])
    tab.open(feature)
    tab.press("c", "c")
    tab.shows("That is all")
    total = ["field", "total", 14.5]
    assert asserted(feature) == [["field", "team", "billing"], total, ["has", "tags", "urgent"]]
    tab.press("u", "u")
    tab.says("Undone")
    assert asserted(feature) == [total]
    assert len(feature.queue(reviewer="ana")["items"][0]["reports"]) == 2


def test_rejecting_a_report_leaves_the_reviewers_answer(tab):
    feature = desk.verdicts(tab.client)
    feature.answer("d", "1", "disagreed", expected="sso", note="Okta.", reviewer="ana")
    report(feature, "d", "1", "maya", expected="billing")
    tab.open(feature)
    tab.click("Reject report")
    tab.says("The report is rejected")
    assert (asserted(feature), in_force(feature)[0]["note"]) == ([["verdict", "sso"]], "Okta.")
    assert feature.queue(reviewer="ana")["items"] == []
    tab.press("u")
    tab.says("Undone")
    assert asserted(feature) == [["verdict", "sso"]]
    assert feature.queue(reviewer="ana")["waiting"]["reports"] == 1


def test_undo_after_deferring_a_group_brings_the_group_back_and_keeps_the_case(tab):
    feature = tab.open(desk.routing(tab.client))
    tab.press("c", "G")
    tab.says("deferred until it grows")
    tab.press("u")
    tab.says("Undone")
    expect(tab.page.get_by_role("banner")).to_contain_text("1 of 7")
    assert asserted(feature) == [["verdict", "sso"]]
    assert [group["deferred"] for group in feature.queue(reviewer="ana")["waiting"]["directions"]] == [False]


def test_a_choice_a_scale_an_ordered_list_tags_and_prose_are_each_corrected_in_their_own_way(tab):
    feature = tab.open(desk.rich(tab.client))
    tab.press("x", "1", "1", "2", "2", "3")
    tab.page.get_by_role("button", name="Move up: Row 3").click()
    tab.click("Set")
    tab.press("4")
    tab.page.get_by_role("textbox").fill("urgent")
    tab.click("Done")  # without pressing Add
    tab.press("5", "2", *"guarantee", "Enter", "s")
    tab.says("Kept as a case")
    assert {(check["name"], check["op"]): list(check.values())[-1] for check in checks(feature)} == {
        ("team", "field"): "billing",
        ("score", "at_most"): 2,
        ("steps", "field"): ["ask", "pay", "check"],
        ("tags", "has"): "urgent",
        ("reply", "must_not"): ["guarantee"],
    }


def test_a_date_and_a_nested_value_are_edited_without_json(tab):
    feature = tab.open(desk.invoice(tab.client, desk.pdf()))
    tab.press("x", "2")
    expect(tab.page.get_by_label("A date")).to_have_attribute("type", "date")
    tab.press("Backspace", *"02012026")  # month first, as the browser's locale has it
    tab.press("Enter", "3")
    tab.page.get_by_role("button", name="Remove: Row 2").click()
    tab.click("Add a row")
    tab.page.get_by_label("count").first.fill("3")
    tab.page.get_by_label("sku").last.fill("007")
    tab.page.get_by_label("taxed").last.check()
    tab.page.get_by_label("count").last.fill("one")
    tab.click("Set")
    tab.shows("Type a number")
    tab.page.get_by_label("count").last.fill("1")
    tab.press("Enter", "s")
    tab.says("Kept as a case")
    lines = [{"sku": "A-1", "count": 3, "taxed": True}, {"sku": "007", "count": 1, "taxed": True}]
    assert {check["name"]: check["is"] for check in checks(feature)} == {"due": "2026-02-01", "lines": lines}


def test_what_was_typed_outlasts_back_a_reload_and_leaving_the_page(tab):
    feature = tab.open(desk.rich(tab.client))
    tab.press("n", *"A note", "Escape", "x", "5", "1", *"sorry")
    tab.click("Back")
    tab.press("Escape", "4")
    tab.page.get_by_role("textbox").fill("urgent")
    tab.reload()
    tab.press("n", "End", *", longer")
    tab.page.goto("about:blank")
    tab.page.go_back()
    unsaved = tab.page.locator(".card.unsaved")
    for words in ("must say “sorry”", "should have urgent", "A note, longer"):
        expect(unsaved).to_contain_text(words)
    assert answers(tab) == []
    tab.press("x", "s")
    tab.shows("That is all")
    assert ({case["note"] for case in in_force(feature)}, len(checks(feature))) == ({"A note, longer"}, 2)
    tab.reload()
    tab.shows("Nothing new to review")


def test_an_unsaved_note_on_an_answered_item_comes_first_after_a_reload(tab):
    feature = tab.open(desk.verdicts(tab.client))
    tab.press("x", "2")
    tab.says("Saved")
    tab.press("n", *"Okta")
    tab.reload()
    tab.shows("Your changes, not saved")
    tab.press("n", "Enter")
    tab.says("Saved your note")
    assert in_force(feature)[0]["note"] == "Okta"


def test_a_call_is_forbidden_another_wanted_and_an_argument_corrected_beside_a_phrase(tab):
    feature = desk.agent(tab.client)
    report(feature, "d", "1", "maya", note="I wanted a refund.")
    tab.open(feature)
    tab.press("c", "-", "2", "-", "3", "+")
    tab.click("refund")
    tab.press("e", "4")
    tab.page.get_by_label("amount").fill("40")
    tab.press("Enter", "e", "1", *"A2", "Enter", "1", *"sorry", "Enter", "s")
    tab.says("Kept as a case")
    assert sorted(asserted(feature), key=str) == [
        ["called", "find_order", {"order_id": "A2"}],
        ["called", "refund", {"amount": 40}],
        ["must", ["sorry"]],
        ["not_called", "cancel_order"],
        ["not_called", "find_order", {"order_id": "A1"}],
        ["not_called", "find_order", {"order_id": "B2"}],
    ]
    assert feature.queue(reviewer="ana")["waiting"]["reports"] == 0


def test_looking_at_a_value_or_emptying_the_question_changes_no_earlier_check(tab):
    feature = desk.rich(tab.client)
    earlier = [{"op": "has", "name": "steps", "value": "thank"}]
    feature.answer("d", "1", "disagreed", checks=earlier, reviewer="ana")
    tab.open(feature)
    tab.open_list("Your answers")
    tab.press("x")
    tab.click("Remove")
    tab.press("u", "x", "3", "Escape", "1", "1", "s")
    tab.says("Kept as a case")
    assert sorted(asserted(feature)) == [["field", "team", "billing"], ["has", "steps", "thank"]]


def test_correcting_an_argument_again_replaces_the_correction_and_forbids_the_models_value(tab):
    feature = tab.open(desk.agent(tab.client))
    for fee in ("1", "0"):
        tab.press("e", "2")
        tab.page.get_by_label("fee").fill(fee)
        tab.press("Enter")
    tab.press("+")
    tab.click("refund")
    tab.press("e", "4", *"123", "Enter", "s")
    tab.says("Kept as a case")
    assert sorted(asserted(feature), key=str) == [
        ["called", "cancel_order", {"fee": 0}],
        ["called", "refund", {"order_id": "123"}],  # text, as in the other calls
        ["not_called", "cancel_order", {"fee": 5}],
    ]


def test_an_argument_can_be_corrected_to_that_of_another_call(tab):
    feature = tab.open(desk.agent(tab.client))
    tab.press("e", "3", *"A1", "Enter", "s")
    tab.says("Kept as a case")
    assert asserted(feature) == [["not_called", "find_order", {"order_id": "B2"}]]
