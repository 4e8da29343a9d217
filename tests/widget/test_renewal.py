"""Tickets that expire or become void, and their renewal by the page."""

import json

import pytest
from playwright.sync_api import expect

from widget.host import EXPIRED, INPUT, SELECTION, UNCONFIRMED, answers, reports, tag

KEEP_RENEW = "addEventListener('demur-expired', (event) => { window.renew = event.detail.renew })"


def renew_at_once_with(ticket):
    """Return a page script that answers every expiry with this ticket."""
    return f"addEventListener('demur-expired', (event) => event.detail.renew({json.dumps(ticket)}))"


def test_renewing_sends_the_waiting_answers_and_serves_every_button(host, threads, ticket, expired_ticket):
    host.show(tag("t1") + tag("t2") + tag("t3"), ticket=expired_ticket, script=KEEP_RENEW)
    first, second, third = map(host.widget, range(3))
    for widget in (first, second):
        host.swap_ticket("view", ticket)  # the question was opened while the ticket was still good
        widget.open().click("skip", says=EXPIRED)
    assert (host.events("expired"), host.events("error")) == ([{"item": "t1"}, {"item": "t2"}], [])

    host.page.evaluate("(ticket) => renew(ticket)", ticket)
    first.says("Saved. Thanks.")
    second.says("Saved. Thanks.")
    third.open().click("upvote", says="Saved. Thanks.")
    assert sorted(reports(threads)) == [("t1", "skip", []), ("t2", "skip", []), ("t3", "upvote", [])]


@pytest.mark.parametrize(
    "steps",
    [
        "renew(ticket); element.setAttribute('ticket', ticket)",
        "element.setAttribute('ticket', ticket); await new Promise(requestAnimationFrame); renew(ticket)",
        "renew(ticket); element.closest('main').dataset.demurTicket = ticket",
    ],
    ids=["renew first", "attribute first", "inherited attribute"],
)
def test_also_setting_the_attribute_is_the_same_as_renewing_alone(
    host, threads, ticket, expired_ticket, steps
):
    widget = host.show(tag("t1"), ticket=expired_ticket, script=KEEP_RENEW)
    host.swap_ticket("view", ticket)
    widget.open().click("skip", says=EXPIRED)
    host.fail("answers")
    widget.element.evaluate(f"async (element, ticket) => {{ {steps} }}", ticket)
    widget.says(UNCONFIRMED)
    widget.click("Try again", says="Saved. Thanks.")
    widget.shows("You said: skip")
    assert host.events("answer") == [{"item": "t1", "answer": "disagreed", "expected": "skip"}]
    assert reports(threads) == [("t1", "skip", [])]


def test_a_renewed_ticket_that_expires_in_its_turn_is_renewed_again(host, ticket, expired_ticket):
    widget = host.show(tag("t1"), ticket=expired_ticket, script=renew_at_once_with(ticket)).open()
    host.swap_ticket("answers", expired_ticket)
    widget.click("skip", says="Saved. Thanks.")
    assert len(host.events("expired")) == 2


def test_a_host_that_renews_with_a_stale_ticket_causes_no_loop(host, expired_ticket):
    widget = host.show(tag("t1"), ticket=expired_ticket, script=renew_at_once_with(expired_ticket))
    widget.click("Not right?", says=EXPIRED)
    assert host.sent == ["view"] * 4


def test_a_valid_ticket_after_a_stale_one_resends(host, threads, ticket, expired_ticket):
    widget = host.show(tag("t1"), ticket=expired_ticket, script=KEEP_RENEW)
    host.swap_ticket("view", ticket)
    widget.open().click("skip", says=EXPIRED)
    for _ in range(5):
        with host.page.expect_response("**/answers"):
            host.page.evaluate("(ticket) => renew(ticket)", expired_ticket)
        widget.says(EXPIRED)
    host.page.evaluate("(ticket) => renew(ticket)", ticket)
    widget.says("Saved. Thanks.")
    assert reports(threads) == [("t1", "skip", [])]


def test_on_a_phone_the_expiry_is_brought_into_view(host, declare, expired_ticket):
    feature = declare(verdicts=list("abcdef"), public_rule="A long rule. " * 70)
    ticket = feature.seal({"items": [{"id": 1}]}, {"verdicts": {"1": "a"}}, viewer="v")
    host.page.set_viewport_size({"width": 320, "height": 400})
    widget = host.show(tag("1"), ticket=ticket).open()
    host.swap_ticket("answers", expired_ticket)
    widget.click("f", says=EXPIRED)
    expect(widget.status).to_be_in_viewport()


@pytest.mark.parametrize(
    ("selection", "status", "remaining"),
    [(SELECTION["selection"], "Undone.", []), (["t1"], "That couldn't be undone.", ["disagreed"])],
    ids=["the same decision", "another output"],
)
def test_undo_under_a_renewed_ticket_says_what_happened(
    host, brief, expired_ticket, selection, status, remaining
):
    old = brief.seal(input=INPUT, output=SELECTION, viewer="user-42")
    new = brief.seal(input=INPUT, output={"selection": selection}, viewer="user-42")
    widget = host.show(tag("t1"), ticket=old, script=renew_at_once_with(new)).open()
    widget.click("Shouldn't be here", says="Saved. Thanks.")
    host.swap_ticket("answers/retract", expired_ticket)
    widget.click("Undo", says=status)
    assert answers(brief) == remaining


def test_with_no_handler_an_expired_ticket_asks_for_a_reload(host, expired_ticket):
    widget = host.show(tag("t1"), ticket=expired_ticket)
    widget.click("Not right?", says=EXPIRED)
    expect(widget.button("Try again")).to_be_hidden()


def test_an_erased_viewer_is_asked_to_reload_and_can_then_answer(host, admin, threads):
    widget = host.show(tag("t1"), ticket=threads.ticket("day", viewer="leaver")).open()
    admin.erase("leaver")
    widget.click("skip", says=EXPIRED)
    expect(widget.button("Try again")).to_be_hidden()
    assert [error["code"] for error in host.events("error")] == ["ticket_void"]

    host.show(tag("t1"), ticket=threads.ticket("day", viewer="leaver"))
    widget.open().click("skip", says="Saved. Thanks.")
