"""Each screen is accessible and fits, on a desktop and a phone. Set SCREENSHOTS to a folder to see them."""

import pytest
from playwright.sync_api import expect

from browser_review import desk
from demur import Client
from support.api import report, request
from support.browser import axe_violations
from support.command import demur
from support.console import blocks, run_console
from support.server import Served

PAGES = {
    "desktop": {"viewport": {"width": 1200, "height": 720}},
    "phone": {
        "viewport": {"width": 320, "height": 640},
        "has_touch": True,
        "color_scheme": "dark",
        "locale": "es-MX",
    },
}
OVERFLOWING = """() => [document.documentElement, ...document.querySelector("demur-review").shadowRoot
    .querySelectorAll(".page, .dock, header, nav")]
    .filter((box) => box.scrollWidth > box.clientWidth).length"""


def visit_every_state(tab):
    """Go through the screens by keys, which are the same in every language, and yield a name at each."""
    tab.open(desk.routing(tab.client))
    yield "report"
    tab.press("/")
    yield "find"
    tab.press("Escape")
    for name, keys in {"groups": "g", "help": "u?", "question": "ux", "pin": "2ap", "note": "un"}.items():
        tab.press(*keys)
        yield name
    tab.press("Escape")
    yield "item"
    tab.press("D")
    expect(tab.page.locator(".totals .deferred")).to_contain_text("5")
    yield "summary"
    tab.open(desk.scale(tab.client))
    tab.press("x")
    yield "scale"
    tab.open(desk.fields(tab.client))
    tab.press(*"x1122")
    yield "tags"
    tab.press("Enter", "3", *"lots", "Enter")
    yield "value"
    tab.press("Escape")
    yield "fields"
    replies = desk.text(tab.client)
    report(replies, "d", "1", "maya", note="We never guarantee a refund.")
    tab.open(replies)
    tab.press("c", "2")
    tab.page.locator(".picker").get_by_text("guarantee").click()
    yield "picker"
    tab.page.locator(".form button").click()
    yield "words"
    tab.open(desk.agent(tab.client))
    tab.press("e")
    yield "calls"
    tab.press("2")
    yield "arguments"
    tab.press("Escape", "-", "2")
    yield "gathered-calls"
    tab.open(desk.invoice(tab.client, desk.scan(tab.page)))
    tab.press("x", "3")
    yield "rows"
    tab.open(desk.chat(tab.client))
    tab.press("m", "r", "h")
    yield "unfolded"
    nested = desk.nested(tab.client)
    tab.open(nested)
    yield "nested"
    nested.answer("d", "1", "disagreed", expected="sso", reviewer="ana")
    tab.client.feature("nested", verdicts=["login", "sso"], rule="Send Okta to login.")
    tab.find("Okta")
    expect(tab.page.locator("ins")).to_be_visible()
    yield "changed-rule"
    tab.open(desk.selection(tab.client))
    tab.page.route("**/answers/set", lambda route: route.abort())
    tab.press("a")
    expect(tab.page.locator(".waiting")).to_be_visible()
    yield "selection-offline"
    demur("key", "revoke", "ana")
    tab.page.unroute("**/answers/set")
    expect(tab.page.locator("code")).to_be_visible()
    yield "revoked"


@pytest.mark.parametrize("tab", PAGES.values(), ids=PAGES, indirect=True)
def test_every_state_is_accessible_and_fits(tab, request):
    device = request.node.callspec.id
    problems = []
    for state in visit_every_state(tab):
        tab.screenshot(f"{device}-{state}")
        problems += [f"{state}: {violation}" for violation in axe_violations(tab.page)]
        if tab.page.evaluate(OVERFLOWING):
            problems.append(f"{state}: scrolls sideways")
    assert problems == []
    tab.shows({"desktop": "This link no longer works", "phone": "Este enlace ya no funciona"}[device])


@pytest.mark.parametrize("tab", [PAGES["phone"]], indirect=True)
def test_a_phone_reaches_the_list_and_the_other_language_by_touch(tab):
    tab.open(desk.routing(tab.client))
    for name in ("Ayuda", "English"):
        tab.page.get_by_role("button", name=name, exact=True).tap()
    tab.page.get_by_role("button", name="Items", exact=True).tap()
    assert axe_violations(tab.page) == []
    tab.page.get_by_role("button", name="Charged twice").tap()
    tab.page.get_by_role("button", name="was right").tap()
    tab.says("Saved. Agreed: “billing” was right.")


@pytest.mark.parametrize("tab", [PAGES["phone"]], indirect=True)
def test_on_a_phone_a_long_input_leaves_the_models_answer_in_view_until_it_is_unfolded(tab):
    feature = tab.client.feature("long", verdicts=["login", "sso"], rule=desk.RULE)
    feature.record(input=desk.one_item("Okta", message="No way in. " * 80), output={"verdicts": {"1": "sso"}})
    tab.open(feature)
    verdict = tab.page.locator(".verdict")
    expect(verdict).to_be_in_viewport()
    tab.page.get_by_text("Mostrar el resto").tap()
    expect(verdict).not_to_be_in_viewport()


def test_users_text_stays_text_and_only_web_addresses_are_links(tab):
    markup = "<img src=x onerror=alert(1)>"
    feature = tab.client.feature("odd", verdicts=[markup, "__proto__"], rule=markup)
    item = {
        "title": markup,
        "script": "javascript:alert(1)",
        "page": "https://a.example/",
        "log": "x" * 10**5,
    }
    feature.record(id="__proto__", input=desk.one_item(**item), output={"verdicts": {"1": markup}})
    tab.open(feature)
    tab.press("x")
    expect(tab.page.locator("h2.start")).to_have_text(markup)
    expect(tab.page.locator("img")).to_have_count(0)
    expect(tab.page.get_by_role("link")).to_have_text(["https://a.example/"])
    assert not tab.page.evaluate(OVERFLOWING)
    tab.press("2")
    tab.says("it should be __proto__")


def test_the_keys_can_be_switched_off(tab):
    tab.open(desk.verdicts(tab.client))
    tab.press("?")
    tab.click("Keyboard shortcuts")
    tab.press("Escape", "a")
    expect(tab.page.get_by_role("banner")).to_contain_text("0 of 1")


def test_it_runs_under_a_servers_prefix_and_its_secret_reaches_no_log(tab):
    feature = desk.verdicts(tab.client)
    with Served(None, "--prefix", "/demur") as served:
        tab.base = f"{served.url}/demur"
        tab.open(feature)
        tab.press("a")
        tab.says("Saved")
        policy = request(served.url, "GET", "/demur/review").headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert tab.page.url.partition("#")[2] not in served.log


def test_the_manuals_example():
    with Client() as client:
        desk.routing(client)
    run_console(*blocks("browser-review.md", "console"))
