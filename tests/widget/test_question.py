"""The rule question, the note and undo."""

import pytest
from playwright.sync_api import expect

from widget.host import INPUT, TITLES, answers, reports, tag

MARKUP = '<img src=x onerror="alert(1)"> <b>$& {}</b> &amp;'


def test_at_rest_it_is_one_button_and_sends_nothing(host, ticket):
    widget = host.show(tag("t1") + tag(), ticket=ticket)
    widget.trigger.hover()
    widget.trigger.focus()
    host.press("d", "Escape")
    assert host.page.get_by_role("button").all_inner_texts() == ["Not right?", "Something missing?"]
    widget.open()
    assert host.sent == ["view"]


def test_two_clicks_make_a_disagreement(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    expect(widget.card).to_contain_text("The rule: Comment when you can help.It was: comment")
    assert widget.choices() == ["upvote", "skip", "It was right, I just chose otherwise", "Not sure, later"]
    widget.click("skip", says="Saved. Thanks.")
    widget.shows("You said: skip")
    assert reports(threads) == [("t1", "skip", [])]
    assert host.events("answer") == [{"item": "t1", "answer": "disagreed", "expected": "skip"}]


def test_the_product_names_the_verdicts(host, threads, ticket):
    labels = {"skip": "Not for me", "comment": "Worth a reply"}
    widget = host.show(tag("t1", ticket=ticket, labels=labels)).open()
    expect(widget.card).to_contain_text("It was: Worth a reply")
    assert widget.choices()[:2] == ["upvote", "Not for me"]
    widget.click("Not for me", says="Saved. Thanks.")
    assert reports(threads) == [("t1", "skip", [])]


def test_any_verdict_name_and_an_integer_id_can_be_used(host, declare):
    verdicts = ["ok", "deferred", "constructor", "close", *(f"level {number}" for number in range(11))]
    feature = declare(verdicts=verdicts)
    ticket = feature.seal(input={"items": [{"id": 0}]}, output={"verdicts": {"0": "ok"}}, viewer="user-42")
    widget = host.show(tag("0"), ticket=ticket).open()
    assert widget.choices()[:-2] == verdicts[1:]
    widget.click("deferred", says="Saved. Thanks.")
    assert reports(feature) == [("0", "deferred", [])]


def test_a_note_and_undo_are_still_there_on_the_next_visit(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip")
    widget.card.get_by_text("Add a note (optional)").click()
    host.page.keyboard.type("Only a rant.")
    widget.click("Save note", says="Saved. Thanks.")
    assert reports(threads) == [("t1", "skip", ["Only a rant."])]

    host.page.reload()
    expect(widget.open().field).to_have_value("Only a rant.")
    widget.click("Undo", says="Undone.")
    widget.shows("What should this have been?")
    assert answers(threads) == []
    assert host.events("answer") == [{"item": "t1", "answer": None}]


def test_a_note_can_be_taken_back_alone(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip")
    for note in ("My name is in here.", ""):
        widget.field.fill(note)
        widget.click("Save note", says="Saved. Thanks.")
    assert reports(threads) == [("t1", "skip", [])]


@pytest.mark.parametrize(
    "close",
    [
        lambda host: host.press("Escape"),
        lambda host: host.widget().click("Close"),
        lambda host: host.page.get_by_role("heading").click(),
    ],
    ids=["Escape", "Close", "a click elsewhere"],
)
def test_an_unsent_note_survives_closing_and_is_shown_as_unsaved(host, threads, ticket, close):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip")
    widget.field.fill("Half a thou")
    widget.says("")
    close(host)
    widget.says("Your note isn't saved.")
    expect(widget.open().field).to_have_value("Half a thou")
    assert reports(threads) == [("t1", "skip", [])]

    widget.click("Save note", says="Saved. Thanks.")
    close(host)
    widget.says("Saved. Thanks.")


def test_typing_on_while_a_note_is_sent_loses_nothing(host, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip")
    widget.field.fill("First.")
    release = host.hold("answers")
    host.press("Enter")
    host.page.keyboard.type(" Second.")
    host.page.evaluate("() => { window.sent = new Promise((end) => addEventListener('demur-answer', end)) }")
    release()
    host.page.evaluate("sent.then(() => null)")
    expect(widget.field).to_have_value("First. Second.")
    widget.says("")


def test_typing_straight_after_disagreeing_starts_the_note(host, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip", says="Saved. Thanks.")
    host.page.keyboard.type("dull stuff")
    expect(widget.field).to_have_value("dull stuff")


def test_answered_buttons_are_marked_also_after_a_reload(host, threads, ticket):
    others_ticket = threads.ticket("day", viewer="someone-else")
    host.show(tag("t1") + tag("t2") + tag("t3") + tag() + tag("t1", ticket=others_ticket), ticket=ticket)
    disagreed, agreed, deferred, missing = map(host.widget, range(4))
    disagreed.open().click("skip", says="Saved. Thanks.")
    agreed.open().click("It was right, I just chose otherwise", says="Thanks.")
    deferred.open().click("Not sure, later", says="Left for later.")
    missing.open().click(TITLES["t4"])
    missing.click("upvote", says="Saved. Thanks.")
    triggers = host.page.locator("[aria-expanded]")
    marked = ["✓ Not right?", "✓ Not right?", "Not right?", "✓ Something missing?", "Not right?"]
    expect(triggers).to_have_text(marked)

    host.sent.clear()
    host.page.reload()
    expect(triggers).to_have_text(marked)
    expect(disagreed.trigger).to_have_accessible_description("Answered")
    assert host.sent == []

    disagreed.open().click("Undo", says="Undone.")
    expect(disagreed.trigger).to_have_text("Not right?")
    expect(disagreed.trigger).to_have_accessible_description("")


def test_a_chat_page_marks_its_answered_replies_with_one_request(host, declare, expired_ticket):
    chat = declare(kind="text")
    tickets = [chat.seal({"items": [{"id": turn}]}, {"prose": "Yes."}, viewer="v") for turn in range(30)]
    page = "".join(tag(ticket=ticket) for ticket in tickets) + tag("t1", ticket=expired_ticket)
    host.show(page)
    for turn in (0, 7, 8, 29):
        host.widget(turn).open().field.fill("No.")
        host.widget(turn).click("Save note", says="Saved. Thanks.")
    host.sent.clear()
    host.lookups = 0

    host.page.reload()
    marked = ["✓ Not right?" if turn in (0, 7, 8, 29) else "Not right?" for turn in range(31)]
    expect(host.page.get_by_role("button")).to_have_text(marked)
    host.widget(1).element.evaluate("(element) => element.setAttribute('ticket', 'a later reply')")
    host.page.wait_for_timeout(600)
    assert (host.lookups, host.sent, host.page.evaluate("seen")) == (1, [], [])


@pytest.mark.parametrize("at_first", [0, 1])
def test_replies_that_arrive_after_the_page_has_loaded_are_marked_at_once(host, declare, at_first):
    chat = declare(kind="text")
    tickets = [chat.seal({"items": [{"id": turn}]}, {"prose": "Yes."}, viewer="v") for turn in range(4)]
    widget = host.show(tag(ticket=tickets[2])).open()
    widget.field.fill("No.")
    widget.click("Save note", says="Saved. Thanks.")

    host.show("".join(tag(ticket=ticket) for ticket in tickets[:at_first]))
    host.lookups = 0
    host.page.wait_for_timeout(600)
    add_replies = """(tickets) => tickets.forEach((ticket) => {
        document.body.appendChild(document.createElement("demur-button")).setAttribute("ticket", ticket);
    })"""
    host.page.evaluate(add_replies, tickets[at_first:])
    marked = ["Not right?", "Not right?", "✓ Not right?", "Not right?"]
    expect(host.page.get_by_role("button")).to_have_text(marked)
    assert host.lookups <= 1 + at_first


def test_choosing_otherwise_is_an_agreement(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("It was right, I just chose otherwise", says="Thanks.")
    assert (answers(threads), reports(threads)) == (["agreed"], [])


@pytest.mark.parametrize("way", ["button", "key"])
def test_not_sure_defers_and_the_question_can_be_asked_again(host, threads, ticket, way):
    widget = host.show(tag("t1"), ticket=ticket).open()
    if way == "button":
        widget.click("Not sure, later")
    else:
        host.press("d")
    widget.says("Left for later.")
    widget.is_closed()
    expect(widget.trigger).to_be_focused()
    assert answers(threads) == ["deferred"]
    widget.open().shows("What should this have been?")


def test_escape_enter_clicking_away_and_leaving_assert_nothing(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket).open()
    host.press("Enter", "Space", "Control+d", "Escape")
    widget.is_closed()
    widget.open()
    host.page.get_by_role("heading").click()
    widget.is_closed()
    widget.open().trigger.click()
    widget.is_closed()
    widget.open()
    host.page.goto("about:blank")
    assert set(host.sent) == {"view"}
    assert answers(threads) == []


def test_markup_in_titles_rules_labels_and_notes_stays_text(host, declare):
    feature = declare(verdicts=["show", MARKUP, "hide"], hidden=["hide"], public_rule=MARKUP)
    input = {"items": [{"id": MARKUP, "title": MARKUP}]}
    ticket = feature.seal(input=input, output={"verdicts": {MARKUP: "hide"}}, viewer="v", show_hidden=True)
    widget = host.show(tag(), ticket=ticket).open()
    expect(widget.card).to_contain_text(f"The rule: {MARKUP}")
    widget.click(MARKUP)
    widget.shows("What should this have been?")
    widget.click(MARKUP)
    widget.shows(f"You said: {MARKUP}")
    widget.field.fill(MARKUP)
    widget.click("Save note", says="Saved. Thanks.")

    host.page.reload()
    widget.open().click(f"✓ {MARKUP}")
    expect(widget.field).to_have_value(MARKUP)
    assert host.page.locator("img, b").count() == 0
    assert reports(feature) == [(MARKUP, MARKUP, [MARKUP])]


def test_the_browser_is_told_nothing_private_and_keeps_nothing(host, threads):
    other = threads.ticket("day", viewer="someone-else")
    host.show(tag("t1"), ticket=other).open().click("upvote", says="Saved. Thanks.")

    widget = host.show(tag("t1"), ticket=threads.ticket("day", viewer="user-42"))
    host.page.context.add_cookies([{"name": "session", "value": "1", "url": host.product.server_url}])
    with host.page.expect_response("**/view") as view:
        widget.open()
    widget.shows("What should this have been?")
    assert TITLES["t1"] in view.value.text()
    for secret in ("private", TITLES["t4"], "someone-else", "disagreed"):
        assert secret not in view.value.text()
    assert "cookie" not in view.value.request.all_headers()

    host.page.context.clear_cookies()
    widget.click("skip", says="Saved. Thanks.")
    assert host.page.context.storage_state() == {"cookies": [], "origins": []}


def test_a_sealed_decision_is_stored_only_once_the_viewer_disagrees(host, brief, sealed):
    first, second = host.show(tag("t1") + tag("t2"), ticket=sealed), host.widget(1)
    first.acted("omit")
    first.click("Not sure, later", says="Left for later.")
    second.open().click("It was right, I just chose otherwise", says="Thanks.")
    second.click("Undo", says="Undone.")
    assert brief.counts()["decisions"] == []

    second.click("Shouldn't be here", says="Saved. Thanks.")
    assert brief.decision("day")["input"] == INPUT
