"""Outages, refusals and dead links: nothing is called saved too soon, and nothing is lost."""

import pytest
from playwright.sync_api import expect

from browser_review import desk
from support.api import Clock, checks, in_force, report
from support.command import demur


def test_unsent_answers_outlast_a_reload_and_arrive_in_order(tab):
    feature = tab.open(desk.verdicts(tab.client))
    tab.page.route("**/answers/set", lambda route: route.fulfill(json={"from": "a proxy"}))
    tab.press("x", "2", "k", "x", "3")
    tab.says("1 answer has not reached the server")
    tab.shows("0 disagreed")
    tab.page.reload()
    tab.shows("This browser keeps what is unsent")
    assert in_force(feature) == []
    tab.page.unroute("**/answers/set")
    tab.shows("Nothing new to review")
    assert [case["checks"][0]["is"] for case in in_force(feature)] == ["billing"]
    assert tab.page.evaluate("localStorage.length") == 0


def test_saved_is_said_only_after_the_reply_which_leaves_typing_alone(tab):
    tab.open(desk.routing(tab.client))
    held = []
    tab.page.route("**/answers/set", lambda route: held.append(route))
    tab.press("a", "n", *"half")
    expect(tab.status).to_have_text("Saving…")
    while not held:
        tab.page.wait_for_timeout(10)
    held[0].continue_()
    tab.says("Saved")
    tab.type(" done")
    expect(tab.page.get_by_role("textbox")).to_have_value("half done")


def test_a_deferral_in_a_second_tab_cannot_be_undone_into_losing_the_first_tabs_answer(tab):
    feature = tab.open(desk.verdicts(tab.client))
    feature.answer("d", "1", "disagreed", expected="sso", reviewer="ana")
    tab.press("Enter")
    tab.says("You have answered that item elsewhere")
    tab.press("k", "u")
    tab.says("Nothing to undo")
    assert len(in_force(feature)) == 1


def test_an_unsent_answer_that_a_second_tab_has_sent_is_not_sent_again_over_a_later_one(tab):
    feature = tab.open(desk.verdicts(tab.client))
    tab.page.route("**/answers/set", lambda route: route.abort())
    tab.press("x", "2")
    tab.says("has not reached the server")
    with tab.page.expect_popup() as popup:
        tab.page.evaluate("void window.open(location.href)")
    expect(popup.value.get_by_role("main")).to_contain_text("Nothing new to review")
    feature.answer("d", "1", "disagreed", expected="billing", reviewer="ana")
    tab.page.unroute("**/answers/set")
    tab.says("You have answered that item elsewhere")
    tab.shows("It should be billing")
    assert [case["checks"][0]["is"] for case in in_force(feature)] == ["billing"]


def test_an_unsent_answer_loses_to_one_given_since_even_on_a_clock_that_is_ahead(tab):
    tab.page.add_init_script("{ const { now } = Date; Date.now = () => now() + 30 * 3600e3 }")
    feature = tab.open(desk.verdicts(tab.client))
    tab.page.route("**/answers/set", lambda route: route.abort())
    tab.press("a")
    tab.says("has not reached the server")
    address = tab.page.url
    tab.page.goto("about:blank")
    feature.answer("d", "1", "disagreed", expected="billing", reviewer="ana")
    tab.page.unroute("**/answers/set")
    tab.visit(address)
    assert tab.page.evaluate("localStorage.length") == 0
    assert [case["checks"][0]["is"] for case in in_force(feature)] == ["billing"]


def test_a_new_answer_wins_even_on_a_clock_that_is_behind(tab):
    tab.page.add_init_script("{ const { now } = Date; Date.now = () => now() - 30 * 3600e3 }")
    feature = desk.verdicts(tab.client)
    feature.answer("d", "1", "disagreed", expected="billing", reviewer="ana")
    tab.open(feature)
    tab.open_list("Your answers")
    tab.press("x", "2")
    tab.says("Kept as a case")
    assert [case["checks"][0]["is"] for case in in_force(feature)] == ["sso"]


def test_a_request_that_reaches_the_server_after_the_next_one_changes_nothing(tab):
    feature = tab.open(desk.verdicts(tab.client))
    with tab.page.expect_request("**/answers/set") as first:
        tab.press("x", "2")
    tab.press("k", "x", "3")
    tab.says("it should be billing")
    assert tab.page.request.fetch(first.value).json()["superseded"]
    assert [case["checks"][0]["is"] for case in in_force(feature)] == ["billing"]


def test_a_new_link_sends_what_a_revoked_one_could_not(tab):
    feature = tab.open(desk.verdicts(tab.client))
    demur("key", "revoke", "teams/ana")
    tab.press("x", "2")
    tab.shows("This link no longer works")
    tab.shows("Open the new link in this browser")
    assert "demur_" not in tab.page.evaluate("JSON.stringify(localStorage)")
    tab.visit(tab.link(feature, "bo"))
    assert in_force(feature) == []
    tab.page.goto(tab.link(feature))  # only the fragment differs
    tab.shows("Nothing new to review")
    assert len(in_force(feature)) == 1


def test_an_expired_and_a_cut_link_say_what_to_do(tab, monkeypatch):
    link = tab.link(desk.verdicts(tab.client))
    tab.visit(link[:-5])
    tab.shows("This link is incomplete")
    Clock(monkeypatch).advance(days=7)
    tab.visit(link)
    tab.shows("This link has expired")
    tab.shows("Ask whoever sent it")


def test_an_item_that_was_pruned_meanwhile_is_refused_and_not_counted(tab, monkeypatch):
    feature = tab.open(desk.verdicts(tab.client, keep_days=1))
    Clock(monkeypatch).advance(days=3)
    feature.prune()
    tab.press("a")
    tab.says("It was deleted after this review began")
    tab.shows("0 agreed")
    expect(tab.page.get_by_role("main")).not_to_contain_text("has every answer")


def test_a_note_in_an_older_tab_restores_no_verdict_and_is_not_lost(tab):
    feature = tab.open(desk.verdicts(tab.client))
    tab.press("x", "2")
    tab.says("Saved")
    feature.answer("d", "1", "disagreed", expected="billing", reviewer="ana")
    tab.press("n", *"Okta", "Enter")
    tab.says("You have answered that item elsewhere")
    tab.shows("Your changes, not saved")
    tab.press("n", "Enter")
    tab.says("Saved your note")
    assert [(case["checks"][0]["is"], case["note"]) for case in in_force(feature)] == [("billing", "Okta")]


@pytest.mark.parametrize(("key", "names"), [("c", ["team", "total"]), ("a", ["total"])])
def test_settling_a_report_in_an_older_tab_keeps_the_answer_given_since(tab, key, names):
    feature = desk.fields(tab.client)
    feature.answer("d", "1", "disagreed", checks=[{"op": "field", "name": "order", "is": 7}], reviewer="ana")
    report(feature, "d", "1", "maya", checks=[{"op": "field", "name": "team", "is": "billing"}])
    tab.open(feature)
    total = {"op": "field", "name": "total", "is": 14.5}
    body = {"decision": "d", "item": "1", "answer": "disagreed", "checks": [total]}
    headers = {"Authorization": f"Bearer {tab.page.url.partition('#')[2]}"}
    assert tab.page.request.post(
        f"{tab.base}/api/v1/features/extract/answers/set", data=body, headers=headers
    ).ok
    tab.press(key)
    tab.says("You have answered that item elsewhere")
    tab.click("Carry on")
    tab.press(key)
    tab.says("Saved")
    assert [check["name"] for check in checks(feature)] == names


def test_after_the_clock_was_put_forward_a_late_request_still_changes_nothing(tab):
    feature = tab.open(desk.verdicts(tab.client))
    tab.page.evaluate("{ const { now } = Date; Date.now = () => now() + 30 * 3600e3 }; 0")
    tab.press("a")
    tab.says("Saved")
    with tab.page.expect_request("**/answers/set") as first:
        tab.press("k", "x", "2")
    tab.press("k", "x", "3")
    tab.says("it should be billing")
    assert tab.page.request.fetch(first.value).json()["superseded"]
    assert [case["checks"][0]["is"] for case in in_force(feature)] == ["billing"]


@pytest.mark.parametrize("key", ["a", "d"], ids=["reject", "defer"])
def test_an_older_tab_that_shows_no_answer_neither_replaces_one_nor_loses_its_note(tab, key):
    feature = desk.verdicts(tab.client)
    report(feature, "d", "1", "maya", expected="billing")
    tab.open(feature)
    feature.answer("d", "1", "disagreed", expected="sso", reviewer="ana")
    tab.press("n", *"Okta", "Enter", key)
    tab.says("You have answered that item elsewhere")
    tab.shows("Your changes, not saved")
    assert [check["is"] for check in checks(feature)] == ["sso"]
