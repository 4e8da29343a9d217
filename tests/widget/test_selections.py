"""What the widget asks about a selection: what should go, what should move, and what is missing."""

from playwright.sync_api import expect

from widget.host import INPUT, SELECTION, TITLES, reports, tag


def test_the_first_item_can_only_be_left_out(host, brief, sealed):
    widget = host.show(tag("t1"), ticket=sealed).open()
    assert widget.choices()[:-2] == ["Shouldn't be here"]
    widget.click("Shouldn't be here", says="Saved. Thanks.")
    assert reports(brief) == [("t1", "omit", [])]


def test_an_item_can_come_before_those_that_precede_it_in_the_selection(host, brief):
    ticket = brief.seal(input=INPUT, output={"selection": ["t4", "t2", "t1", "t3"]}, viewer="user-42")
    host.show(tag("t4") + tag("t1"), ticket=ticket).open().click("Shouldn't be here", says="Saved. Thanks.")
    widget = host.widget(1).open()
    widget.click("Should come before…")
    assert widget.choices() == [TITLES["t4"], TITLES["t2"], "Back", "Not sure, later"]
    widget.click("Back")
    widget.click("Should come before…")
    widget.click(TITLES["t2"])
    widget.shows(f"You said: Should come before “{TITLES['t2']}”")
    widget.field.fill("It costs money.")
    widget.click("Save note", says="Saved. Thanks.")
    assert sorted(reports(brief)) == [("t1", "before t2", ["It costs money."]), ("t4", "omit", [])]


def test_something_missing_lists_the_hidden_items(host, brief, sealed):
    widget = host.show(tag(), ticket=sealed).open()
    assert widget.choices() == [TITLES["t4"], "Close"]
    expect(widget.field).to_have_count(0)
    host.press("d")
    widget.click(TITLES["t4"], says="Saved. Thanks.")
    assert reports(brief) == [("t4", "include", [])]


def test_a_missing_item_of_a_feature_with_verdicts_gets_the_question(host, threads, ticket):
    widget = host.show(tag(), ticket=ticket).open()
    widget.click(TITLES["t4"])
    expect(widget.card).to_contain_text(TITLES["t4"])
    widget.click("upvote", says="Saved. Thanks.")
    assert reports(threads) == [("t4", "upvote", [])]


def test_many_hidden_items_get_a_filter_that_ignores_case_and_accents(host, brief):
    items = [{"id": number, "title": f"Item {number}"} for number in range(2_000)]
    items.append({"id": "last", "title": "Añadir un café"})
    ticket = brief.seal(input={"items": items}, output={"selection": []}, viewer="v", show_hidden=True)
    widget = host.show(tag(), ticket=ticket).open()
    expect(widget.card).to_contain_text("Showing 100 / 2001")
    host.page.keyboard.type("dir")
    expect(widget.field).to_have_value("dir")
    widget.field.fill("")
    widget.field.press_sequentially("ANAdir")
    host.press("Enter")
    assert widget.choices() == ["Añadir un café", "Close"]
    assert host.sent == ["view"]
    widget.click("Añadir un café", says="Saved. Thanks.")
    assert reports(brief) == [("last", "include", [])]


def test_it_says_so_when_nothing_was_left_out(host, brief):
    ticket = brief.seal(input=INPUT, output={"selection": list(TITLES)}, viewer="v", show_hidden=True)
    host.show(tag(), ticket=ticket).open().shows("Nothing was left out.")


def test_after_a_failed_call_it_does_not_claim_that_nothing_was_left_out(host, brief):
    ticket = brief.seal(input=INPUT, output={"error": "timeout"}, viewer="v", show_hidden=True)
    host.show(tag(), ticket=ticket).open().shows("This isn't available.")


def test_without_show_hidden_it_does_not_claim_that_nothing_was_left_out(host, brief):
    widget = host.show(tag(), ticket=brief.seal(input=INPUT, output=SELECTION, viewer="user-42"))
    widget.click("Something missing?", says="This isn't available.")
    expect(widget.card).to_be_hidden()
    assert "show_hidden" in host.events("error")[0]["message"]
