"""It says "saved" only after the server has, and keeps what it could not send."""

import json

import pytest
from playwright.sync_api import expect

from demur import Client
from support.browser import site
from support.server import Served
from widget.host import ANY_ORIGIN, INPUT, SELECTION, UNCONFIRMED, answers, reports, tag


def test_it_waits_for_the_server_before_it_says_saved(host, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    release = host.hold("answers")
    widget.click("skip", says="One moment…")
    assert host.events("answer") == []
    release()
    widget.says("Saved. Thanks.")


@pytest.mark.parametrize(
    "failure",
    [
        lambda route: route.abort("blockedbyclient"),
        lambda route: route.fulfill(status=500, json={"answer": "disagreed"}, headers=ANY_ORIGIN),
        lambda route: route.fulfill(status=429, json={"code": "rate_limited"}, headers=ANY_ORIGIN),
        lambda route: route.fulfill(status=403, body="<h1>Firewall</h1>", headers=ANY_ORIGIN),
        lambda route: route.fulfill(body="<h1>Sign in to the Wi-Fi</h1>", headers=ANY_ORIGIN),
        lambda route: route.fulfill(json={"ok": True}, headers=ANY_ORIGIN),
        lambda route: route.fulfill(body="null", headers=ANY_ORIGIN),
    ],
    ids=[
        "blocked",
        "500",
        "429",
        "a proxy's 403",
        "200 holding HTML",
        "200 holding other JSON",
        "200 holding null",
    ],
)
def test_a_failed_answer_is_never_called_saved_and_is_kept(host, threads, ticket, failure):
    widget = host.show(tag("t1"), ticket=ticket).open()
    host.page.route("**/answers", failure, times=1)
    widget.click("skip", says=UNCONFIRMED)
    assert (host.events("answer"), len(host.events("error")), answers(threads)) == ([], 1, [])

    host.press("Escape")
    widget.click("Try again", says="Saved. Thanks.")
    assert reports(threads) == [("t1", "skip", [])]


def test_a_server_that_never_replies_times_out(host, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    host.page.evaluate("() => { const { timeout } = AbortSignal; AbortSignal.timeout = () => timeout(50) }")
    host.hold("answers")
    widget.click("skip", says=UNCONFIRMED)


def test_a_failed_note_and_a_failed_undo_are_kept(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip")
    widget.field.fill("Only a rant.")
    host.fail("answers")
    widget.click("Save note", says=UNCONFIRMED)
    host.press("Escape")
    expect(widget.open().field).to_have_value("Only a rant.")
    widget.click("Try again", says="Saved. Thanks.")

    host.fail("answers/retract")
    widget.click("Undo", says=UNCONFIRMED)
    assert reports(threads) == [("t1", "skip", ["Only a rant."])]
    widget.click("Try again", says="Undone.")
    assert reports(threads) == []


@pytest.mark.parametrize("button", ["Try again", "Not right?"])
def test_a_question_that_failed_to_load_can_be_asked_for_again(host, ticket, button):
    widget = host.show(tag("t1"), ticket=ticket)
    host.fail("view")
    widget.click("Not right?", says="This isn't available.")
    host.press("Escape")
    widget.click(button)
    widget.shows("What should this have been?")


def lose_the_reply(route):
    route.fetch()
    route.abort()


def test_an_answer_retried_after_a_lost_reply_is_one_record(host, brief):
    ticket = brief.seal(input=INPUT, output=SELECTION, viewer="user-42")
    widget = host.show(tag("t1"), ticket=ticket).open()
    host.page.route("**/answers", lose_the_reply, times=1)
    widget.click("Shouldn't be here", says=UNCONFIRMED)
    assert answers(brief) == ["disagreed"]
    widget.click("Try again", says="Saved. Thanks.")
    assert answers(brief) == ["disagreed"]
    assert [row["count"] for row in brief.counts()["decisions"]] == [1]


def test_deferring_after_a_lost_reply_takes_that_click_back(host, brief, sealed):
    widget = host.show(tag("t1"), ticket=sealed).open()
    host.page.route("**/answers", lose_the_reply, times=1)
    widget.click("Shouldn't be here", says=UNCONFIRMED)
    widget.click("Not sure, later", says="Undone.")
    assert answers(brief) == []


def test_only_a_refusal_is_said_not_to_have_gone_through(host, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    host.swap_ticket("answers", ticket[:-8])
    widget.click("skip", says="That didn't go through.")


def test_a_double_click_is_one_request(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket)
    widget.trigger.dblclick()
    widget.button("skip").dblclick()
    widget.says("Saved. Thanks.")
    assert (host.sent, answers(threads)) == (["view", "answers"], ["disagreed"])


def test_the_second_half_of_a_double_click_does_not_choose_from_the_next_screen(host, sealed):
    widget = host.show(tag("t3"), ticket=sealed).open()
    widget.click("Should come before…")
    widget.card.get_by_role("button").first.hover()
    host.page.mouse.down(click_count=2)
    host.page.mouse.up(click_count=2)
    widget.says("")
    assert host.sent == ["view"]


@pytest.mark.parametrize(
    ("item", "alter", "code", "status"),
    [("t1", lambda ticket: ticket[:-8], "ticket_invalid", 403), ("t9", str, "not_found", 404)],
)
def test_the_page_can_read_a_refusal_from_the_other_origin(host, ticket, item, alter, code, status):
    widget = host.show(tag(item), ticket=alter(ticket))
    widget.click("Not right?", says="This isn't available.")
    expect(widget.button("Try again")).to_be_hidden()
    [error] = host.events("error")
    assert (error["item"], error["code"], error["status"]) == (item, code, status)
    assert error["message"]


def test_a_preflight_passes_for_the_widget_routes_and_not_for_the_keyed_api(plain_host, server, admin_key):
    plain_host.show("")
    call = "([url, options]) => fetch(url, options).then((reply) => reply.status, () => 'blocked')"
    post = {"method": "POST", "headers": {"Content-Type": "application/json"}, "body": '{"ticket": "x"}'}
    keyed = {"headers": {"Authorization": f"Bearer {admin_key}"}}
    assert plain_host.page.evaluate(call, [f"{server.url}/widget/v1/view", post]) == 403
    assert plain_host.page.evaluate(call, [f"{server.url}/api/v1/features", keyed]) == "blocked"


def test_allow_origin_admits_only_the_origins_that_it_names(plain_host, monkeypatch):
    with Served(None, "--allow-origin", plain_host.origin) as narrow, Client() as client:
        feature = client.feature("brief", kind="selection", rule="Only news.")
        ticket = feature.seal(input=INPUT, output=SELECTION, viewer="user-42")
        monkeypatch.setattr(plain_host.product, "server_url", narrow.url)
        plain_host.show(tag("t1"), ticket=ticket).open().click("Shouldn't be here", says="Saved. Thanks.")

        # The widget's requests need no preflight, so it is the server that must refuse to write.
        plain_host.page.goto("about:blank")
        with site(plain_host.product.app) as other_origin:
            monkeypatch.setattr(plain_host, "origin", other_origin)
            plain_host.show(tag("t2"), ticket=ticket).click("Not right?", says="This isn't available.")
            body = json.dumps({"ticket": ticket, "item": "t2", "answer": "disagreed", "expected": "omit"})
            send = "([url, body]) => fetch(url, { method: 'POST', body }).catch(() => {})"
            plain_host.page.evaluate(send, [f"{narrow.url}/widget/v1/answers", body])
        assert reports(feature) == [("t1", "omit", [])]


def test_a_hidden_item_without_show_hidden_names_that_option_and_does_not_reveal_the_item(host, threads):
    host.show(tag("t4") + tag("no-such-item"), ticket=threads.ticket("day", viewer="user-42"))
    for widget in (host.widget(0), host.widget(1)):
        widget.click("Not right?", says="This isn't available.")
        expect(widget.button("Try again")).to_be_hidden()
    hidden, absent = host.events("error")
    assert "show_hidden" in hidden["message"]
    assert {**hidden, "item": None} == {**absent, "item": None}


def test_an_undo_that_removed_nothing_is_not_called_undone(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip", says="Saved. Thanks.")
    nothing_removed = {"json": {"retracted": False, "mine": {"answer": "agreed"}}, "headers": ANY_ORIGIN}
    host.page.route("**/retract", lambda route: route.fulfill(**nothing_removed), times=1)
    widget.click("Undo", says="That couldn't be undone.")
    widget.shows("You said: skip")
    assert [event["answer"] for event in host.events("answer")] == ["disagreed"]
    assert answers(threads) == ["disagreed"]


def test_an_undo_retried_after_a_lost_reply_is_undone(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip", says="Saved. Thanks.")
    host.page.route("**/retract", lose_the_reply, times=1)
    widget.click("Undo", says=UNCONFIRMED)
    widget.click("Try again", says="Undone.")
    assert answers(threads) == []
