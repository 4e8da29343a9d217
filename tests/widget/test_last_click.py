"""When the viewer clicks again before the server has replied, the last click wins."""

from widget.host import FAILED, INPUT, TITLES, answers, reports, tag

AGREE = "It was right, I just chose otherwise"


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
    widget.says(FAILED)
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
    widget.click(TITLES["t1"], says=FAILED)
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
