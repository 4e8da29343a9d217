"""The main paths of the widget and the browser review in Firefox and WebKit, under the strict CSP."""

import pytest

from support.api import in_force, report
from support.browser import site
from support.command import demur
from support.server import wait_for
from widget.host import INPUT, TITLES, Product, answers, reports, tag
from widget.webdriver import firefox, webkit

pytestmark = pytest.mark.system

# WebDriver's codes for these keys.
ENTER = "\ue007"
ESCAPE = "\ue00c"

_ROOT = "const root = document.querySelectorAll('demur-button')[arguments[0]].shadowRoot;"
_BUTTON_CENTRE = """
    const button = [...root.querySelectorAll("button")].find((other) => other.textContent === arguments[1]);
    const box = button?.getBoundingClientRect();
    return box?.width ? [box.x + box.width / 2, box.y + box.height / 2] : null;
"""
_REVIEW_TEXT = "return document.querySelector('demur-review').shadowRoot?.textContent ?? ''"
_REVIEW_BUTTON_CENTRE = """
    const root = document.querySelector("demur-review").shadowRoot;
    const box = root.querySelector(`.dock [data-name="${arguments[0]}"]`)?.getBoundingClientRect();
    return box?.width ? [box.x + box.width / 2, box.y + box.height / 2] : null;
"""


class DriverWidget:
    """One <demur-button> in a WebDriver tab."""

    def __init__(self, tab, index):
        self.tab = tab
        self.index = index

    def run(self, script, *arguments):
        return self.tab.run(_ROOT + script, self.index, *arguments)

    def click(self, text):
        self.tab.click(*wait_for(lambda: self.run(_BUTTON_CENTRE, text), f"the button {text!r}"))

    def wait_for_text(self, selector, text):
        """Wait until a part of the widget has this text. None waits until there is no such part."""
        script = "return root.querySelector(arguments[1])?.textContent ?? null"
        wait_for(lambda: self.run(script, selector) == text, f"{selector} to be {text!r}")

    def says(self, status):
        self.wait_for_text("[role=status]", status)

    def shows(self, heading):
        self.wait_for_text("legend", heading)


class DriverReview:
    """The browser review in a WebDriver tab."""

    def __init__(self, tab):
        self.tab = tab

    def shows(self, words):
        wait_for(lambda: words in self.tab.run(_REVIEW_TEXT), f"the review to show {words!r}")

    def click(self, label):
        self.tab.click(*wait_for(lambda: self.tab.run(_REVIEW_BUTTON_CENTRE, label), f"the button {label!r}"))


@pytest.fixture(scope="module", params=[firefox, webkit])
def tab(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as tab:
        yield tab


@pytest.fixture
def show(tab, server):
    """Give a function that loads a page, and returns its first widget."""
    product = Product(server.url)
    with site(product.app) as origin:

        def show(body, **options):
            product.set_page(body, **options)
            tab.visit(f"{origin}/page.html")
            return DriverWidget(tab, 0)

        yield show


def test_disagree_add_a_note_reload_and_undo(tab, show, threads, ticket):
    widget = show(tag("t1") + tag("t2"), ticket=ticket)
    widget.click("Not right?")
    widget.click("skip")
    widget.says("Saved. Thanks.")
    assert widget.run("return getComputedStyle(root.querySelector('fieldset')).display") == "grid"
    tab.type("dull" + ESCAPE)
    widget.says("Your note isn't saved.")
    tab.type(ENTER)
    widget.click("Save note")
    widget.says("Saved. Thanks.")
    assert reports(threads) == [("t1", "skip", ["dull"])]

    tab.reload()
    other = DriverWidget(tab, 1)
    other.click("Not right?")
    other.shows("What should this have been?")
    tab.type("d")
    other.says("Left for later.")
    widget.click("✓ Not right?")
    widget.shows("You said: skip")
    widget.click("Undo")
    widget.says("Undone.")
    assert answers(threads) == ["deferred"]


def test_as_a_module_it_finds_a_missing_item_through_the_filter(tab, show, brief):
    fillers = [{"id": number, "title": f"Item {number}"} for number in range(10)]
    input = {"items": [*fillers, *INPUT["items"]]}
    ticket = brief.seal(input=input, output={"selection": []}, viewer="user-42", show_hidden=True)
    widget = show(tag(), ticket=ticket, loading='type="module"')
    widget.click("Something missing?")
    widget.shows("What should have been here?")
    tab.type("double")
    widget.wait_for_text("p[role=status]", "Showing 1 / 14")
    widget.click(TITLES["t1"])
    widget.says("Saved. Thanks.")
    assert reports(brief) == [("t1", "include", [])]


def test_an_action_offers_the_question_and_escape_dismisses_it(tab, show, threads, ticket):
    widget = show(tag("t1"), ticket=ticket)
    widget.run("root.host.acted('skip')")
    widget.says("You chose otherwise.")
    tab.type(ESCAPE)
    widget.shows(None)
    assert (threads.queue()["items"][0]["did"], answers(threads)) == ("skip", [])


def test_the_review_confirms_by_click_undoes_and_disagrees_by_keys_with_a_note(tab, server, threads):
    report(threads, "day", "t1", "maya", expected="skip")
    link = demur("link", threads.name, "--reviewer", "ana", "--base", server.url, "--url", server.database)
    tab.visit(link.stdout.strip())
    review = DriverReview(tab)
    review.shows("1 viewer says")
    review.click("Confirm report")
    review.shows("Saved. Kept as a case: it should be skip.")
    tab.type("u")
    review.shows("Undone.")
    assert in_force(threads) == []

    tab.type("ndull" + ENTER + "x")
    review.shows("The private rule.")
    tab.type("2")
    review.shows("Saved. Kept as a case: it should be upvote.")
    assert [(case["checks"][0]["is"], case["note"]) for case in in_force(threads)] == [("upvote", "dull")]
    review.click("Finish")
    review.shows("1 disagreed")
