"""Real Chromium, a web site on loopback for it to visit, and axe-core.

with chromium() as browser:
    page = browser.new_page()
    page.goto(path.as_uri())
    assert axe_violations(page) == []

Playwright runs an event loop while it is open, and that would break `asyncio.run` in other tests. So a
fixture that holds a browser lasts for a module at most.
"""

import os
import shutil
import threading
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from playwright.sync_api import expect, sync_playwright

from support.shared import ROOT, missing

PATIENCE = int(os.environ.get("PATIENCE", "60000"))  # milliseconds; reached only by a test that is failing

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_LOOPBACK_ONLY = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=PATIENCE)


@contextmanager
def chromium():
    """The browser that CHROMIUM names, else the one on PATH, else Playwright's own."""
    with sync_playwright() as playwright:
        setting = os.environ.get("CHROMIUM")
        names = [setting] if setting else [*_NAMES, playwright.chromium.executable_path]
        path = next(filter(None, map(shutil.which, names)), None)
        if not path:
            missing("Chromium: put it on PATH, name it in CHROMIUM, or run `playwright install chromium`")
        with playwright.chromium.launch(executable_path=path, args=_LOOPBACK_ONLY) as browser:
            yield browser


def start_intercepting(page):
    """Prepare a blank page for `page.route`, by giving it a route that matches nothing.

    A page's first route switches interception on, and on a loaded page Chromium does that a moment late:
    about one time in sixty, the next request slips through. While intercepting, Playwright answers CORS
    preflights itself, so a test of those needs a page without it.
    """
    page.route("**/never-requested", lambda route: route.abort())


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Handler(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def site(app):
    """Serve a WSGI application, and give its origin."""
    with make_server("127.0.0.1", 0, app, _Server, _Handler) as server:
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02})
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


def node_module(relative) -> Path:
    path = ROOT / "web_widget" / "node_modules" / relative
    if not path.exists():
        missing(f"{relative}: run `npm --prefix web_widget install`")
    return path


@cache
def _axe():
    return node_module("axe-core/axe.min.js").read_text(encoding="utf-8")


def axe_violations(page):
    """What axe-core finds against WCAG 2.2 AA and its own best practices, one sentence for each place."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(_axe())
    return page.evaluate(
        """async () => {
            const tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"];
            // Preloading fetches stylesheets, which a page's CSP would report.
            const { violations } = await axe.run({ runOnly: tags, preload: false });
            return violations.flatMap(({ id, nodes }) =>
                nodes.map((node) => `${id}: ${node.html}: ${node.failureSummary}`));
        }"""
    )
