"""When the viewer clicks again before the server has replied, the last click wins."""

import pytest
from playwright.sync_api import expect

from widget.host import INPUT, TITLES, UNCONFIRMED, VERDICTS, answers, reports, tag

AGREE = "It was right, I just chose otherwise"


def set_clock(hours):
    """Return a page script that makes the device's clock wrong."""
    return f"{{ const {{ now }} = Date; Date.now = () => now() + {hours} * 3600e3 }}"


@pytest.mark.parametrize("is_sealed", [False, True], ids=["recorded", "sealed"])
@pytest.mark.parametrize(
    ("choice", "status", "standing"),
    [
        ("upvote", "Saved. Thanks.", [("t1", "upvote", [])]),
        (AGREE, "Thanks.", []),
        ("Not sure, later", "Left for later.", []),
    ],
)
def test_a_click_that_reaches_the_server_after_the_next_one_loses(
    host, threads, ticket, is_sealed, choice, status, standing
):
    if is_sealed:
        ticket = threads.seal({**INPUT, "context": None}, VERDICTS, viewer="user-42")
    widget = host.show(tag("t1"), ticket=ticket).open()
    deliver = host.stall("answers")
    widget.click("skip", says=UNCONFIRMED)
    widget.click(choice, says=status)
    assert deliver()["superseded"]
    assert reports(threads) == standing


def test_a_late_undo_leaves_the_answer_that_followed_it(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip", says="Saved. Thanks.")
    deliver = host.stall("answers/retract")
    widget.click("Undo", says=UNCONFIRMED)
    widget.field.fill("After all.")
    widget.click("Save note", says="Saved. Thanks.")
    assert deliver()["superseded"]
    assert reports(threads) == [("t1", "skip", ["After all."])]


@pytest.mark.parametrize("hours", [-30, 30])
def test_wrong_clocks_change_nothing(host, threads, ticket, hours):
    first = host.show(tag("t1"), ticket=ticket, script=set_clock(hours)).open()
    first.click(AGREE, says="Thanks.")
    first.click("Undo", says="Undone.")
    deliver = host.stall("answers")
    first.click("skip", says=UNCONFIRMED)
    second = host.show(tag("t1"), ticket=ticket, script=set_clock(-hours)).open()
    second.click("upvote", says="Saved. Thanks.")
    assert deliver()["superseded"]
    assert reports(threads) == [("t1", "upvote", [])]


def answer_in_another_tab(host, ticket, route="answers", **fields):
    url = f"{host.product.server_url}/widget/v1/{route}"
    assert host.page.request.post(url, data={"ticket": ticket, "item": "t1", **fields}).ok


def test_trying_again_after_answering_elsewhere_shows_the_answer_that_stands(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    host.fail("answers")
    widget.click("skip", says=UNCONFIRMED)
    answer_in_another_tab(host, ticket, answer="disagreed", expected="upvote")
    widget.click("Try again", says="You changed this elsewhere.")
    widget.shows("You said: upvote")
    assert reports(threads) == [("t1", "upvote", [])]


def test_a_note_from_an_older_tab_restores_nothing_and_is_not_lost(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip", says="Saved. Thanks.")
    answer_in_another_tab(host, ticket, answer="disagreed", expected="upvote")
    widget.field.fill("A note.")
    widget.click("Save note", says="Saved. Thanks.")
    widget.shows("You said: upvote")
    assert reports(threads) == [("t1", "upvote", ["A note."])]

    answer_in_another_tab(host, ticket, "answers/retract")
    widget.field.fill("Another note.")
    widget.click("Save note", says="You changed this elsewhere.")
    assert reports(threads) == []
    widget.click("skip")
    expect(widget.field).to_have_value("Another note.")


def test_agreeing_replaces_a_verdict_that_is_on_its_way(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    release = host.hold("answers")
    for choice in ("skip", "upvote", AGREE):
        widget.click(choice, says="One moment…")
    assert host.sent == ["view", "answers"]
    release()
    widget.says("Thanks.")
    widget.shows(f"You said: {AGREE}")
    assert answers(threads) == ["agreed"]
    assert [event["answer"] for event in host.events("answer")] == ["disagreed", "agreed"]


def test_it_does_not_say_saved_while_the_last_click_is_unconfirmed(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    release = host.hold("answers")
    widget.click("skip")
    widget.click("upvote")
    host.fail("answers")
    release()
    widget.says(UNCONFIRMED)
    widget.shows("What should this have been?")
    widget.click("Try again", says="Saved. Thanks.")
    assert reports(threads) == [("t1", "upvote", [])]


def test_not_sure_replaces_a_verdict_that_is_on_its_way(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    release = host.hold("answers")
    widget.click("skip")
    widget.click("Not sure, later")
    release()
    widget.says("Undone.")
    assert answers(threads) == []


def test_undo_follows_a_note_that_is_on_its_way(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip")
    widget.field.fill("Only a rant.")
    release = host.hold("answers")
    widget.click("Save note")
    widget.click("Undo")
    release()
    widget.says("Undone.")
    assert answers(threads) == []


def test_a_note_follows_an_undo_that_is_on_its_way(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip")
    widget.field.fill("Only a rant.")
    release = host.hold("answers/retract")
    widget.click("Undo")
    widget.click("Save note")
    release()
    widget.says("Saved. Thanks.")
    widget.shows("You said: skip")
    assert reports(threads) == [("t1", "skip", ["Only a rant."])]


def test_clicks_on_different_missing_items_are_all_sent_even_after_a_failure(host, brief):
    ticket = brief.seal(input=INPUT, output={"selection": []}, viewer="user-42", show_hidden=True)
    widget = host.show(tag(), ticket=ticket).open()
    host.fail("answers")
    widget.click(TITLES["t1"], says=UNCONFIRMED)
    release = host.hold("answers")
    widget.click(TITLES["t2"])
    widget.click(TITLES["t3"])
    release()
    widget.says("Saved. Thanks.")
    assert sorted(reports(brief)) == [("t1", "include", []), ("t2", "include", []), ("t3", "include", [])]


def test_a_waiting_click_is_sent_even_if_the_page_reuses_the_button_for_another_item(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    release = host.hold("answers")
    widget.click("skip")
    widget.click("upvote")
    widget.element.evaluate("(element) => element.setAttribute('item', 't2')")
    with host.page.expect_response(lambda response: "upvote" in (response.request.post_data or "")):
        release()
    widget.says("")
    assert reports(threads) == [("t1", "upvote", [])]
