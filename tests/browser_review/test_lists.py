"""The lists beyond the open questions: a search, a domain, a large group, and the cases to reaffirm."""

from playwright.sync_api import expect

from browser_review import desk
from support.api import Clock, in_force, report


def holds(tab, number):
    expect(tab.page.get_by_role("banner")).to_contain_text(f"0 of {number}")


def test_an_earlier_answer_is_found_by_words_or_by_its_case_and_taken_back(tab):
    feature = desk.routing(tab.client)
    case = feature.answer("ticket-4814", "1", "disagreed", expected="billing", reviewer="ana")["case"]
    tab.open(feature)
    tab.find("c_" + "0" * 24)
    tab.shows("has no case")
    tab.click("All items")
    holds(tab, 6)
    tab.find(case)
    tab.shows("Kept as a case")
    tab.find("last row")
    expect(tab.page.get_by_role("navigation")).to_contain_text("“last row”")
    tab.shows("It should be billing")
    tab.press("Backspace")
    tab.says("taken back")
    assert in_force(feature) == []


def test_older_items_and_those_that_others_answered_are_listed_when_asked_for(tab, monkeypatch):
    feature = desk.verdicts(tab.client)
    Clock(monkeypatch).advance(days=8)
    feature.record(id="new", input=desk.one_item("Okta loops"), output={"verdicts": {"1": "login"}})
    feature.answer("new", "1", "disagreed", expected="sso", reviewer="bo")
    tab.open(feature)
    tab.shows("Nothing new to review")
    tab.open_list("Older items too")
    tab.shows("When will I get my refund?")
    tab.open_list("A second opinion")
    tab.shows("Okta loops")
    expect(tab.page.get_by_role("main")).not_to_contain_text("sso")


def test_the_rest_of_a_large_group_is_deferred_from_the_summary_in_one_domain(tab):
    feature = tab.client.feature("routing", verdicts=["login", "sso"], rule=desk.RULE)
    for number, domain in enumerate(["us", *["eu"] * 21, "us"]):
        input = desk.one_item(f"Ticket {number}")
        feature.record(id=number, domain=domain, input=input, output={"verdicts": {"1": "login"}})
        report(feature, number, "1", "maya", expected="sso")
    tab.open(feature)
    tab.open_list("eu")
    tab.press("g", "1")
    expect(tab.page.get_by_role("navigation")).to_contain_text("login → sso · eu")
    tab.press("D")
    tab.shows("Defer this group")
    tab.press("G")
    tab.says("deferred until it grows")
    for domain, is_deferred in {"eu": True, "us": False}.items():
        (group,) = feature.queue(reviewer="ana", domain=domain)["waiting"]["directions"]
        assert group["deferred"] == is_deferred


def test_a_changed_rule_is_shown_and_one_key_reaffirms(tab):
    feature = tab.open(desk.changed_rule(tab.client))
    tab.open_list("Judged under an older rule")
    expect(tab.page.locator("del")).to_have_text(["Charges and invoices go to billing."])
    expect(tab.page.locator("ins")).to_have_text(["Refunds go to billing."])
    tab.press("x")
    expect(tab.page.get_by_role("group", name="The rule")).to_contain_text("Refunds go to billing.")
    tab.press("Enter")
    tab.says("Your answer stands")
    assert "reaffirmed_version" not in in_force(feature)[0]
    tab.press("u", "y")
    tab.says("It still holds: it should be sso")
    assert [(case["reaffirmed_version"], case["note"]) for case in in_force(feature)] == [(2, "As agreed.")]
    tab.open_list("Judged under an older rule")
    tab.shows("This list is empty")


def test_one_key_withdraws_and_undo_restores(tab):
    feature = tab.open(desk.changed_rule(tab.client))
    (case,) = in_force(feature)
    tab.open_list("Judged under an older rule")
    tab.press("w")
    tab.says("taken back")
    assert in_force(feature) == []
    tab.shows("0 deferred")
    tab.press("u")
    tab.says("Undone")
    assert [restored["id"] for restored in in_force(feature)] == [case["id"]]


def test_another_reviewer_can_reaffirm_but_not_withdraw(tab):
    feature = tab.open(desk.changed_rule(tab.client, reviewer="bo"))
    tab.open_list("Judged under an older rule")
    expect(tab.page.get_by_role("button", name="Take back")).to_have_count(0)
    tab.click("It still holds")
    tab.says("It still holds")
    assert [case["reaffirmed_version"] for case in in_force(feature)] == [2]


def test_an_empty_queue_says_what_needs_the_reviewer(tab):
    feature = desk.changed_rule(tab.client)
    feature.record(id="e", input=desk.one_item("Okta loops"), output={"verdicts": {"1": "login"}})
    feature.answer("e", "1", "agreed", reviewer="ana")
    feature.answer("e", "1", "disagreed", expected="sso", reviewer="bo")
    tab.open(feature)
    tab.shows("But these need you.")
    tab.shows("1 case was judged under an older rule")
    tab.click("1 item on which reviewers differ")
    tab.shows("Okta loops")


def test_a_search_marks_the_reviewers_answers_and_a_list_has_them(tab):
    feature = desk.routing(tab.client)
    feature.answer("ticket-4812", "1", "agreed", reviewer="ana")
    feature.answer("ticket-4814", "1", "disagreed", expected="billing", reviewer="ana")
    tab.open(feature)
    rows = tab.page.locator("nav .row")
    tab.find("last row")
    expect(rows).to_have_accessible_name("disagreed Export to CSV drops the last row It should be billing")
    tab.open_list("Your answers")
    expect(rows.locator(".label")).to_have_text([desk.TICKETS[4][0], desk.TICKETS[2][0]])
