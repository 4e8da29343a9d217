"""`element.acted(verdict)`: behaviour may prompt the question, and is never an answer."""

import pytest
from playwright.sync_api import expect

from support.server import wait_for
from widget.host import answers, reports, tag

AGREE = "It was right, I just chose otherwise"


def test_an_action_that_differs_offers_the_question_without_taking_focus(host, threads, ticket):
    widget = host.show(f'<input aria-label="Search">{tag("t1")}', ticket=ticket)
    search = host.page.get_by_label("Search")
    search.focus()
    widget.acted("skip")
    widget.shows("By the rule, should this have been skip?")
    widget.says("You chose otherwise.")
    expect(search).to_be_focused()

    host.press("d", "Enter")
    assert widget.choices() == ["Yes", AGREE, "Something else…", "Not sure, later"]
    first = threads.queue()["items"][0]
    assert (first["item"], first["why"], first["did"]) == ("t1", "acted_otherwise", "skip")
    assert answers(threads) == []

    widget.click("Yes", says="Saved. Thanks.")
    assert reports(threads) == [("t1", "skip", [])]


def test_an_action_that_agrees_asks_nothing(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket)
    widget.acted("comment")
    widget.is_closed()
    assert (host.sent, answers(threads)) == (["actions"], [])


def test_the_question_is_offered_once_a_page_though_every_action_is_reported(host, threads, ticket):
    host.show(tag("t1") + tag("t2") + tag("t3"), ticket=ticket)
    host.page.evaluate(
        "Promise.all([...document.querySelectorAll('demur-button')].map((b) => b.acted('skip')))"
    )
    expect(host.page.get_by_role("group")).to_have_count(1)
    host.page.get_by_role("heading").click()
    for index in range(3):
        host.widget(index).acted("skip")
        host.widget(index).is_closed()
        host.widget(index).says("")
    assert [item["did"] for item in threads.queue()["items"]][:3] == ["skip"] * 3


def test_the_offer_is_not_spent_on_an_answered_or_a_hidden_row(host, ticket):
    answered = host.show(f"{tag('t1')}<p hidden>{tag('t2')}</p>{tag('t3')}", ticket=ticket).open()
    answered.click("skip", says="Saved. Thanks.")
    answered.click("Close")
    for index in range(3):
        host.widget(index).acted("skip")
    answered.is_closed()
    host.widget(2).says("You chose otherwise.")


def test_an_action_outlives_the_link_that_it_reports(host, threads, ticket):
    script = "document.querySelector('a').onclick = ({ target }) => { target.nextSibling.acted('upvote') }"
    host.show(f'<a href="about:blank">Open</a>{tag("t1")}', ticket=ticket, script=script)
    host.page.get_by_role("link").click()
    wait_for(lambda: threads.queue()["items"][0]["did"] == "upvote", "the action")


def test_an_action_that_fails_tells_the_host_and_not_the_viewer(host, ticket):
    widget = host.show(tag("t1"), ticket=ticket)
    widget.acted("archive")
    widget.says("")
    [error] = host.events("error")
    assert (error["code"], error["status"]) == ("invalid", 422)
    assert "archive" in error["message"]


@pytest.mark.parametrize(
    ("choice", "status", "stored"),
    [(AGREE, "Thanks.", "agreed"), ("Not sure, later", "Left for later.", "deferred")],
)
def test_one_click_declines_the_offer(host, threads, ticket, choice, status, stored):
    widget = host.show(tag("t1"), ticket=ticket)
    widget.acted("skip")
    widget.click(choice, says=status)
    assert answers(threads) == [stored]


def test_the_offer_leads_on_to_the_other_verdicts(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket)
    widget.acted("skip")
    widget.click("Something else…")
    widget.click("upvote", says="Saved. Thanks.")
    assert reports(threads) == [("t1", "upvote", [])]


def test_an_open_offer_follows_the_latest_action(host, ticket):
    widget = host.show(tag("t1", labels={"upvote": "a vote"}), ticket=ticket)
    widget.acted("skip")
    widget.acted("upvote")
    widget.shows("By the rule, should this have been a vote?")
    widget.acted("comment")
    widget.is_closed()


def test_a_host_can_ask_on_every_correction(host, threads, ticket):
    first = host.show(f'<p data-demur-ask="always">{tag("t1")}{tag("t2")}</p>', ticket=ticket)
    for widget in (host.widget(1), first):
        widget.acted("skip")
        widget.click("Yes", says="Saved. Thanks.")
    first.click("Close")
    first.acted("skip")
    first.is_closed()

    first.acted("upvote")
    first.shows("By the rule, should this have been upvote?")
    first.click("Not sure, later")
    first.is_closed()
    assert sorted(reports(threads)) == [("t1", "skip", []), ("t2", "skip", [])]

    first.acted("upvote")
    release = host.hold("answers")
    first.click("Yes")
    first.click("Not sure, later")
    release()
    first.says("Undone.")
    assert reports(threads) == [("t2", "skip", [])]


def test_going_back_to_the_models_verdict_asks_about_the_report_that_stands(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket)
    widget.acted("skip")
    widget.click("Yes", says="Saved. Thanks.")
    host.page.reload()
    expect(widget.trigger).to_contain_text("✓")
    widget.acted("comment")
    widget.shows("By the rule, should this have been comment?")
    widget.click("Keep what I said")
    assert reports(threads) == [("t1", "skip", [])]
    widget.acted("comment")
    widget.click("Yes", says="Thanks.")
    assert answers(threads) == ["agreed"]


def test_an_offer_never_replaces_an_unsaved_note(host, ticket):
    widget = host.show(tag("t1", ask="always"), ticket=ticket).open()
    widget.click("skip")
    widget.field.fill("Half a thou")
    widget.acted("upvote")
    expect(widget.field).to_have_value("Half a thou")


def test_a_long_list_of_verdicts_has_a_filter(host, declare):
    feature = declare(verdicts=["login", "sso", *(f"team {number}" for number in range(22))])
    feature.record(id="call", input={"items": [{"id": "1"}]}, output={"verdicts": {"1": "login"}})
    widget = host.show(tag(labels={"sso": "Sesión única"}), ticket=feature.ticket("call", viewer="v")).open()
    host.page.keyboard.type("UNICA\n")
    assert widget.choices()[:-2] == ["Sesión única"]
    assert answers(feature) == []
    widget.click("Sesión única", says="Saved. Thanks.")
    assert reports(feature) == [("1", "sso", [])]
