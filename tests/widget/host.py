"""A product's page with the widget in it, on another origin than the server, and an invented day to show."""

import json
from html import escape

import urllib3
from flask import Flask, Response
from playwright.sync_api import expect

from support.browser import PATIENCE
from support.server import wait_for

TITLES = {
    "t1": "Retries double my bill",
    "t2": "Show off: a tiny tokenizer",
    "t3": "Which index for 10 million rows?",
    "t4": "Weekly hiring thread",
}
INPUT = {
    "context": {"account": "private context"},
    "items": [{"id": id, "title": title, "body": "private body"} for id, title in TITLES.items()],
}
VERDICTS = {"verdicts": {"t1": "comment", "t2": "upvote", "t3": "comment", "t4": "skip"}}
SELECTION = {"selection": ["t1", "t2", "t3"]}

_WATCH = """
window.seen = [];
addEventListener("securitypolicyviolation", (event) => console.error("CSP:", event.violatedDirective));
for (const type of ["answer", "error", "expired"]) {
  addEventListener(`demur-${type}`, ({ detail }) => seen.push([type, JSON.parse(JSON.stringify(detail))]));
}
"""


def tag(item=None, **attributes):
    """The element's HTML. An attribute that is a dict becomes JSON."""
    pairs = [
        f' {name.replace("_", "-")}="{escape(json.dumps(value) if isinstance(value, dict) else value)}"'
        for name, value in {"item": item, **attributes}.items()
        if value is not None
    ]
    return f"<demur-button{''.join(pairs)}></demur-button>"


def reports(feature):
    """The viewers' disagreements that await a reviewer, as (item, what was expected, notes)."""
    return [
        (item["item"], report["expected"] or f"before {report['before']}", report["notes"])
        for item in feature.queue(limit=100)["items"]
        for report in item["reports"]
    ]


def answers(feature):
    """Every standing answer in the store, by its kind."""
    return sorted(row["answer"] for row in feature.counts()["answers"] for _ in range(row["count"]))


def expired_ticket(server, feature, decision):
    ticket = feature.ticket(decision, viewer="user-42", show_hidden=True, expires_in=1)
    url = f"{server.url}/widget/v1/view"
    with urllib3.PoolManager() as http:
        wait_for(lambda: http.request("POST", url, json={"ticket": ticket}).status == 410, "it to expire")
    return ticket


class Widget:
    """One <demur-button>, found and used as a person would."""

    def __init__(self, element):
        self.element = element
        self.trigger = element.get_by_role("button").first
        self.status = element.get_by_role("status").first
        self.card = element.get_by_role("group")
        self.field = element.get_by_role("textbox")

    def button(self, name):
        return self.element.get_by_role("button", name=name, exact=True)

    def open(self):
        self.trigger.click()
        expect(self.card).to_be_visible()
        return self

    def click(self, name, says=None):
        self.button(name).click()
        if says is not None:
            self.says(says)

    def says(self, status):
        expect(self.status).to_have_text(status)

    def shows(self, heading):
        expect(self.card).to_have_accessible_name(heading)

    def is_closed(self):
        expect(self.trigger).to_have_attribute("aria-expanded", "false")
        expect(self.card).to_be_hidden()

    def choices(self):
        return self.card.get_by_role("button").all_inner_texts()

    def acted(self, verdict):
        self.element.evaluate("(element, verdict) => element.acted(verdict)", verdict)


class Product:
    """Serves one page under the strictest CSP that still admits the script and the server."""

    def __init__(self, server_url):
        self.server_url = server_url
        self.files = {}
        self.app = Flask(__name__)
        self.app.get("/<path:name>")(self._file)

    def _file(self, name):
        policy = (
            f"default-src 'none'; script-src 'self' {self.server_url}; connect-src {self.server_url}; "
            "style-src 'self'; img-src data:; require-trusted-types-for 'script'; trusted-types 'none'"
        )
        type = {"html": "text/html", "js": "text/javascript", "css": "text/css"}[name.rpartition(".")[2]]
        return Response(self.files[name], mimetype=type, headers={"Content-Security-Policy": policy})


class Host:
    """A browser tab. `sent` has the widget's requests, and `faults` any CSP violation or uncaught error."""

    def __init__(self, page, product, origin):
        self.page = page
        self.product = product
        self.origin = origin
        self.sent = []
        self.faults = []
        page.set_default_timeout(PATIENCE)
        page.add_init_script(_WATCH)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._on_console)
        page.on("request", self._on_request)

    def _on_console(self, message):
        if message.text.startswith("CSP:"):
            self.faults.append(message.text)

    def _on_request(self, request):
        if "/widget/v1/" in request.url:
            self.sent.append(request.url.partition("/widget/v1/")[2])

    def show(self, body, *, ticket=None, lang="en", script="", style="", head=""):
        """Load a page, and give its first widget. The page's own script runs before the widget's."""
        holder = f' data-demur-ticket="{escape(ticket)}"' if ticket else ""
        self.product.files = {
            "page.html": f"""<!doctype html><html lang="{lang}"><title>Product</title>
                <meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
                <link rel="stylesheet" href="page.css"><script src="page.js" defer></script>
                <script src="{self.product.server_url}/widget.js" defer></script>{head}
                <main{holder}><h1>Product</h1>{body}</main>""",
            "page.js": script,
            "page.css": f":root {{ color-scheme: light dark; background: Canvas }} {style}",
        }
        self.page.goto(f"{self.origin}/page.html")
        return self.widget()

    def widget(self, place=0):
        return Widget(self.page.locator("demur-button").nth(place))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def events(self, type):
        return [detail for name, detail in self.page.evaluate("seen") if name == type]

    def hold(self, route):
        """Keep back the next request to a route. The function returned lets it go, and awaits its end."""
        held = []
        self.page.route(f"**/widget/v1/{route}", lambda request: held.append(request), times=1)

        def release():
            while not held:
                self.page.wait_for_timeout(10)
            with self.page.expect_request_finished():
                held[0].continue_()

        return release

    def fail(self, route):
        """Block the next request to a route."""
        self.page.route(f"**/widget/v1/{route}", lambda request: request.abort(), times=1)
