"""A store that is mounted under a product's path, and a browser tab in which to review it."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect
from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from demur import Client
from support.browser import PATIENCE, chromium, site, start_intercepting
from support.command import demur


class Tab:
    def __init__(self, page, client, base):
        self.page, self.client, self.base = page, client, base
        self.status = page.get_by_role("status")

    def link(self, feature, reviewer="ana"):
        return demur("link", feature.name, "--reviewer", reviewer, "--base", self.base).stdout.strip()

    def open(self, feature):
        self.visit(self.link(feature))
        return feature

    def visit(self, address):
        self.page.goto("about:blank")
        self.page.goto(address)
        expect(self.page.locator("h2.start")).to_be_focused()

    def reload(self):
        self.page.reload()
        expect(self.page.locator("h2.start")).to_be_focused()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, words):
        self.page.keyboard.type(words)

    def click(self, label):
        self.page.locator("button:visible", has=self.page.get_by_text(label, exact=True)).first.click()

    def find(self, words):
        self.press("/")
        self.page.get_by_role("textbox").fill(words)
        self.press("Enter")

    def open_list(self, label):
        """Open one of the lists behind Find, and wait for it."""
        self.press("/")
        self.page.locator(".dock").get_by_text(label, exact=True).click()
        expect(self.page.locator("h2.start")).to_be_focused()

    def screenshot(self, name):
        """Save a picture of the page in the folder that SCREENSHOTS names, if it names one."""
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))

    def shows(self, words):
        expect(self.page.get_by_role("main")).to_contain_text(words)

    def says(self, words):
        expect(self.status).to_contain_text(words)


@pytest.fixture(scope="package")
def browser():
    """Chromium. It closes when the tests of this package end, since its event loop would disturb others."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser, request):
    """A tab, whose parameter is the page's options. A CSP violation or an uncaught error fails the test."""
    errors = []
    with (
        Client() as client,
        site(DispatcherMiddleware(NotFound(), {"/tools/demur": client.wsgi_app()})) as origin,
        browser.new_page(**getattr(request, "param", {})) as page,
    ):
        start_intercepting(page)
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        yield Tab(page, client, f"{origin}/tools/demur")
    assert errors == []
