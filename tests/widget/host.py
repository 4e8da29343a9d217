"""A product's page with the widget in it, on another origin than the server, and an invented day to show."""

import json
import mimetypes
from html import escape

from flask import Flask, Response, abort
from playwright.sync_api import expect

from support.browser import PATIENCE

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

UNCONFIRMED = "We couldn't confirm that."
EXPIRED = "This page has expired. Please reload it."
ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}

_WATCH = """
window.seen = [];
addEventListener("securitypolicyviolation", (event) => console.error("CSP:", event.violatedDirective));
for (const type of ["answer", "error", "expired"]) {
  addEventListener(`demur-${type}`, ({ detail }) => seen.push([type, JSON.parse(JSON.stringify(detail))]));
}
"""


def tag(item=None, **attributes):
    """Return the element's HTML. An attribute that is a dict becomes JSON."""
    html = "<demur-button"
    for name, value in {"item": item, **attributes}.items():
        if isinstance(value, dict):
            value = json.dumps(value)
        if value is not None:
            html += f' {name.replace("_", "-")}="{escape(value)}"'
    return f"{html}></demur-button>"


def reports(feature):
    """Return the viewers' disagreements that await a reviewer, as (item, what was expected, notes)."""
    found = []
    for item in feature.queue(limit=100)["items"]:
        for report in item["reports"]:
            expected = report["expected"] or f"before {report['before']}"
            found.append((item["item"], expected, report["notes"]))
    return found


def answers(feature):
    """Return the value of every answer in the store, such as ["agreed", "disagreed"]."""
    values = []
    for row in feature.counts()["answers"]:
        values += [row["answer"]] * row["count"]
    return sorted(values)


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
    """A site that serves one page, under the strictest CSP that still admits the script and the server."""

    def __init__(self, server_url):
        self.server_url = server_url
        self.files = {}
        self.app = Flask(__name__)
        self.app.get("/<path:name>")(self._file)

    def set_page(self, body, *, ticket=None, lang="en", script="", style="", head="", loading="defer"):
        """Set what /page.html holds. `script` runs before the widget's, whose tag gets `loading`."""
        ticket_attribute = ""
        if ticket:
            ticket_attribute = f' data-demur-ticket="{escape(ticket)}"'
        self.files = {
            "page.html": f"""<!doctype html><html lang="{lang}"><title>Product</title>
                <meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
                <link rel="stylesheet" href="page.css"><script src="page.js" defer></script>
                <script src="{self.server_url}/widget.js" {loading}></script>{head}
                <main{ticket_attribute}><h1>Product</h1>{body}</main>""",
            "page.js": script,
            "page.css": f":root {{ color-scheme: light dark; background: Canvas }} {style}",
        }

    def _file(self, name):
        if name not in self.files:
            abort(404)
        policy = (
            f"default-src 'none'; script-src 'self' {self.server_url}; connect-src {self.server_url}; "
            "style-src 'self'; img-src data:; require-trusted-types-for 'script'; trusted-types 'none'"
        )
        mimetype, _ = mimetypes.guess_type(name)
        return Response(self.files[name], mimetype=mimetype, headers={"Content-Security-Policy": policy})


class Host:
    """A Chromium tab that shows the product.

    `sent` lists the routes that the widget has called, but for the look-up of earlier answers, which
    `lookups` counts. `errors` lists any CSP violation or uncaught error.
    """

    def __init__(self, page, product, origin):
        self.page = page
        self.product = product
        self.origin = origin
        self.sent = []
        self.lookups = 0
        self.errors = []
        page.set_default_timeout(PATIENCE)
        page.add_init_script(_WATCH)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", self._on_console)
        page.on("request", self._on_request)

    def _on_console(self, message):
        if message.text.startswith("CSP:"):
            self.errors.append(message.text)

    def _on_request(self, request):
        if request.url.endswith("/widget/v1/views"):
            self.lookups += 1
        elif "/widget/v1/" in request.url:
            self.sent.append(request.url.partition("/widget/v1/")[2])

    def reset(self):
        """Undo whatever a test may have changed, so that the next one can use the same tab."""
        self.page.goto("about:blank")
        self.page.unroute_all(behavior="ignoreErrors")
        self.page.emulate_media(color_scheme="light", forced_colors="none")
        self.page.set_viewport_size({"width": 1280, "height": 720})
        self.page.mouse.move(0, 0)
        self.page.context.set_offline(False)
        self.page.context.clear_cookies()
        self.sent.clear()
        self.lookups = 0
        self.errors.clear()

    def show(self, body, **options):
        """Load a page, and return its first widget. The options are those of `Product.set_page`."""
        self.product.set_page(body, **options)
        self.page.goto(f"{self.origin}/page.html")
        return self.widget()

    def widget(self, index=0):
        return Widget(self.page.locator("demur-button").nth(index))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def events(self, type):
        """Return the details of the page's `demur-TYPE` events so far."""
        return [detail for name, detail in self.page.evaluate("seen") if name == type]

    def hold(self, route):
        """Hold back the next request to a route. Return a function that lets it go and waits for its end."""
        held = []
        self.page.route(f"**/widget/v1/{route}", lambda request: held.append(request), times=1)

        def release():
            while not held:
                self.page.evaluate("0")  # Playwright delivers events only during a call
            with self.page.expect_request_finished():
                held[0].continue_()

        return release

    def stall(self, route):
        """Let the next request to a route time out. Return a function that delivers it after all."""
        lost = []

        def time_out(request):
            lost.append(request.request)
            request.abort("timedout")

        self.page.route(f"**/widget/v1/{route}", time_out, times=1)
        return lambda: self.page.request.post(lost[0].url, data=lost[0].post_data).json()

    def fail(self, route):
        """Block the next request to a route."""
        self.page.route(f"**/widget/v1/{route}", lambda request: request.abort(), times=1)

    def swap_ticket(self, route, ticket):
        """Send the next request to a route with another ticket, such as one that has expired."""

        def swap(request):
            request.continue_(post_data={**json.loads(request.request.post_data), "ticket": ticket})

        self.page.route(f"**/widget/v1/{route}", swap, times=1)
