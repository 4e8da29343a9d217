"""`element.acted(verdict)`: behaviour may prompt the question, and is never an answer."""

from playwright.sync_api import expect

from support.server import wait_for
from widget.host import answers, reports, tag


def test_an_action_that_differs_offers_the_question_without_taking_focus(host, threads, ticket):
    widget = host.show(f'<input aria-label="Search">{tag("t1")}', ticket=ticket)
    search = host.page.get_by_label("Search")
    search.focus()
    widget.acted("skip")
    widget.shows("What should this have been?")
    widget.says("You chose otherwise.")
    expect(search).to_be_focused()

    host.press("d", "Enter")
    first = threads.queue()["items"][0]
    assert (first["item"], first["why"], first["did"]) == ("t1", "acted_otherwise", "skip")
    assert answers(threads) == []

    widget.click("upvote", says="Saved. Thanks.")
    assert reports(threads) == [("t1", "upvote", [])]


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
