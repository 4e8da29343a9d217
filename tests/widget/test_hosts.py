"""Living in someone else's page: its modals, shortcuts, forms and re-renders."""

import pytest
from playwright.sync_api import expect

from widget.host import INPUT, TITLES, UNCONFIRMED, VERDICTS, answers, reports, tag

# Wraps Tab at the controls that it can see, and closes on Escape, as the common libraries do.
TRAP = """
const modal = document.querySelector("#modal");
document.addEventListener("keydown", (event) => {
  const stops = [...modal.querySelectorAll("button, [tabindex='0']")];
  if (event.key === "Escape") modal.hidden = true;
  if (event.key === "Tab" && document.activeElement === stops.at(event.shiftKey ? 0 : -1)) {
    event.preventDefault();
    stops.at(event.shiftKey ? -1 : 0).focus();
  }
}, true);
modal.querySelector("button").focus();
"""
SHORTCUTS = """
window.fired = [];
for (const type of ["keydown", "keypress", "keyup"]) {
  for (const [target, capture] of [[document, true], [document, false], [window, false]]) {
    target.addEventListener(type, ({ key }) => "sn/".includes(key) && fired.push(key), capture);
  }
}
"""


def test_under_a_strict_csp_it_is_styled_and_takes_the_font_and_theme(host, ticket):
    style = """main { font-family: "DejaVu Serif"; --demur-accent: rgb(1, 2, 3); --demur-muted: rgb(4, 5, 6);
        --demur-text: rgb(7, 8, 9); --demur-background: rgb(250, 251, 252); --demur-radius: 3px }
        button, fieldset { display: none !important }"""
    widget = host.show(tag("t1"), ticket=ticket, style=style).open()
    choice = widget.button("skip")
    expect(choice).to_have_css("font-family", '"DejaVu Serif"')
    expect(choice).to_have_css("border-top-color", "rgb(1, 2, 3)")
    expect(choice).to_have_css("border-top-left-radius", "3px")
    expect(choice).to_have_css("color", "rgb(7, 8, 9)")
    expect(widget.trigger).to_have_css("color", "rgb(4, 5, 6)")
    expect(widget.card).to_have_css("background-color", "rgb(250, 251, 252)")


def test_the_test_page_would_report_a_violation(host):
    with host.page.expect_console_message(lambda message: message.text.startswith("CSP:")):
        host.show("", script="document.body.innerHTML = ''")
    assert "CSP: require-trusted-types-for" in host.errors
    host.page.goto("about:blank")
    host.errors.clear()


@pytest.mark.parametrize(
    ("modal", "script"),
    [
        ('<dialog id="modal">{}</dialog>', "document.querySelector('dialog').showModal()"),
        ('<div id="modal" role="dialog" aria-modal="true">{}</div><button>Behind</button>', TRAP),
    ],
    ids=["dialog", "focus trap"],
)
def test_inside_a_modal_it_is_answered_by_keyboard_and_focus_returns(host, threads, ticket, modal, script):
    widget = host.show(modal.format(f"<button>First</button>{tag('t1')}"), ticket=ticket, script=script)
    host.press("Tab", "Enter")
    expect(widget.card).to_be_focused()
    host.press("Tab", "Tab", "Enter")
    widget.shows("You said: skip")
    expect(widget.card).to_be_focused()
    host.press("Tab", "x", "Enter")
    widget.says("Saved. Thanks.")
    assert reports(threads) == [("t1", "skip", ["x"])]

    if script == TRAP:
        host.press("Tab", "Tab", "Tab", "Tab")
        expect(host.page.get_by_text("First")).to_be_focused()
        host.press("Tab")
    host.press("Escape")
    widget.is_closed()
    expect(widget.trigger).to_be_focused()
    expect(host.page.locator("#modal")).to_be_visible()
    host.press("Escape")
    expect(host.page.locator("#modal")).to_be_hidden()


def test_typing_a_note_fires_none_of_the_hosts_shortcuts(host, threads, ticket):
    widget = host.show(tag("t1"), ticket=ticket, script=SHORTCUTS).open()
    widget.click("skip")
    widget.field.press_sequentially("sn/ d")
    widget.click("Save note", says="Saved. Thanks.")
    assert (host.page.evaluate("fired"), reports(threads)) == ([], [("t1", "skip", ["sn/ d"])])

    widget.click("Close")
    host.press("s")
    assert set(host.page.evaluate("fired")) == {"s"}


def test_typing_in_the_host_answers_nothing(host, threads, ticket):
    widget = host.show(f'{tag("t1")}<input aria-label="Search">', ticket=ticket).open()
    host.page.get_by_label("Search").press_sequentially("d 1\n")
    expect(host.page.get_by_label("Search")).to_have_value("d 1")
    expect(widget.card).to_be_visible()
    assert (host.sent, answers(threads)) == (["view"], [])


def test_escape_outside_closes_the_question_and_still_reaches_the_host(host, threads, ticket):
    script = "document.querySelector('input').onkeydown = ({ key, target }) => { target.value = key }"
    widget = host.show(f'{tag("t1")}<input aria-label="Search">', ticket=ticket, script=script)
    search = host.page.get_by_label("Search")
    search.focus()
    widget.acted("skip")
    widget.says("You chose otherwise.")
    host.press("Escape")
    widget.is_closed()
    expect(search).to_be_focused()
    expect(search).to_have_value("Escape")
    assert answers(threads) == []


@pytest.mark.parametrize("wrapping", ["normal", "anywhere"])
def test_beside_a_long_title_in_a_flex_row_it_stays_whole(host, ticket, wrapping):
    host.page.set_viewport_size({"width": 320, "height": 640})
    row = f"<div><span>{' '.join(TITLES.values()) * 4}</span>{tag('t1')}</div>"
    widget = host.show(row, ticket=ticket, style=f"div {{ display: flex; overflow-wrap: {wrapping} }}")
    widget.open().click("skip", says="Saved. Thanks.")
    count_lines = """(element) => {
        const range = new Range();
        range.selectNodeContents(element);
        return range.getClientRects().length;
    }"""
    for part in (widget.trigger, widget.button("Save note"), widget.button("Undo")):
        assert part.evaluate(count_lines) == 1
    assert host.page.evaluate("document.documentElement.scrollWidth") == 320


def test_it_works_when_the_hosts_tracing_adds_headers_to_fetch(plain_host, threads, ticket):
    script = """
        const plainFetch = fetch;
        const headers = { traceparent: "00-1-2-01", baggage: "a=b", "X-Own-Header": "1" };
        window.fetch = (url, options) => plainFetch(url, { ...options, headers });
    """
    widget = plain_host.show(tag("t1"), ticket=ticket, script=script).open()
    with plain_host.page.expect_request("**/answers") as request:
        widget.click("skip", says="Saved. Thanks.")
    assert request.value.headers["traceparent"] == "00-1-2-01"
    assert reports(threads) == [("t1", "skip", [])]


@pytest.mark.parametrize("way", ["tag", "import"])
def test_it_can_be_loaded_as_a_module(host, server, threads, ticket, way):
    if way == "tag":
        widget = host.show(tag("t1"), ticket=ticket, loading='type="module"')
    else:
        script = f"import('{server.url}/widget.js')"
        widget = host.show(tag("t1"), ticket=ticket, loading='type="text/plain"', script=script)
    widget.open().click("skip", says="Saved. Thanks.")
    assert reports(threads) == [("t1", "skip", [])]


@pytest.mark.parametrize("key", ["Enter", "Escape"])
def test_a_key_that_ends_a_composition_is_left_to_the_input_method(host, threads, ticket, key):
    widget = host.show(tag("t1"), ticket=ticket).open()
    widget.click("skip")
    widget.field.focus()
    devtools = host.page.context.new_cdp_session(host.page)
    devtools.send("Input.imeSetComposition", {"text": "しんぶん", "selectionStart": 4, "selectionEnd": 4})
    host.press(key)
    devtools.send("Input.insertText", {"text": "新聞"})
    # Safari's form of the same key: after the composition has ended, with the code 229.
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229})
    widget.says("")
    assert host.sent == ["view", "answers"]

    host.press("Enter")
    widget.says("Saved. Thanks.")
    assert reports(threads) == [("t1", "skip", ["新聞"])]


@pytest.mark.parametrize("row", ['<a href="#followed">{}</a>', '<form action="#followed">{}</form>'])
def test_it_does_not_set_off_the_link_or_form_around_it(host, ticket, row):
    script = "window.clicks = 0; document.querySelector('main').onclick = () => clicks++"
    widget = host.show(row.format(tag("t1")), ticket=ticket, script=script).open()
    widget.click("skip")
    widget.field.click()
    host.press("x", "Enter")
    widget.says("Saved. Thanks.")
    assert (host.page.url, host.page.evaluate("clicks")) == (f"{host.origin}/page.html", 0)


def test_inside_a_summary_a_note_is_typed_whole_and_nothing_unfolds(host, threads, ticket):
    row = f"<details><summary>Story {tag('t1')}</summary>More</details>"
    widget = host.show(row, ticket=ticket).open()
    host.press("Space", "Enter")
    widget.click("skip", says="Saved. Thanks.")
    host.page.keyboard.type("only a rant about bills\n")
    widget.says("Saved. Thanks.")
    assert reports(threads) == [("t1", "skip", ["only a rant about bills"])]
    expect(host.page.get_by_text("More")).not_to_have_attribute("open", "")


def test_with_the_empty_ticket_of_an_outage_it_shows_and_sends_nothing(host):
    widget = host.show(tag("t1", ticket=""))
    widget.acted("skip")
    expect(host.page.get_by_role("button")).to_have_count(0)
    assert host.sent == []


def test_it_finds_its_ticket_and_language_from_inside_the_hosts_shadow_root(host, threads, ticket):
    body = f'<div><template shadowrootmode="open">{tag("t1")}</template></div>'
    host.show(body, ticket=ticket, lang="es").open().click("skip", says="Guardado. Gracias.")
    assert reports(threads) == [("t1", "skip", [])]


def test_loading_the_script_twice_and_remounting_give_one_widget_and_one_request(
    host, server, threads, ticket
):
    again = f'<script src="{server.url}/widget.js?again" defer></script>'
    widget = host.show(tag("t1"), ticket=ticket, head=again)
    remount = "(element) => { const { parentNode } = element; element.remove(); parentNode.append(element) }"
    widget.element.evaluate(remount)
    expect(host.page.get_by_role("button")).to_have_count(1)
    widget.open().element.evaluate(remount)
    widget.button("skip").focus()
    host.press("d")
    widget.says("Left for later.")
    assert (host.sent, answers(threads)) == (["view", "answers"], ["deferred"])


@pytest.mark.parametrize(
    "swap",
    [
        "(element, ticket) => element.setAttribute('ticket', ticket)",
        "(element, ticket) => { element.closest('main').dataset.demurTicket = ticket }",
    ],
    ids=["its own", "inherited"],
)
def test_after_the_ticket_is_swapped_only_the_new_decision_is_answered(host, threads, ticket, swap):
    tomorrow = threads.seal(id="tomorrow", input={**INPUT, "context": None}, output=VERDICTS, viewer="v")
    widget = host.show(tag("t1"), ticket=ticket).open()
    host.fail("answers")
    widget.click("upvote", says=UNCONFIRMED)
    widget.element.evaluate(swap, tomorrow)
    widget.is_closed()
    expect(widget.button("Try again")).to_be_hidden()

    widget.open().click("skip", says="Saved. Thanks.")
    reported = [item for item in threads.queue()["items"] if item["reports"]]
    assert [(item["decision"], item["reports"][0]["expected"]) for item in reported] == [("tomorrow", "skip")]


def test_a_late_reply_about_the_old_item_is_dropped(host, ticket):
    widget = host.show(tag("t1"), ticket=ticket)
    release = host.hold("view")
    widget.click("Not right?", says="One moment…")
    widget.element.evaluate("(element) => element.setAttribute('item', 't2')")
    widget.open()
    release()
    widget.click("skip", says="Saved. Thanks.")
    assert [event["item"] for event in host.events("answer")] == ["t2"]
