"""`demur demo --web`: an invented product with the widget in it, and Demur mounted beside it."""

import contextlib
import sys
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import WSGIApplication

import click
from flask import Flask, get_template_attribute, render_template
from werkzeug.middleware.dispatcher import DispatcherMiddleware

import demur
from demur import Decision, Feature, InputError
from demur.domain import clock
from demur.store import keys
from demur.store.migrate import open_database
from demur_cli.demo import brief, cases_in_force, show_cases, show_review, temporary_store
from demur_cli.formatting import count
from demur_cli.output import print_err, print_out
from demur_cli.review_ui.lists import ReviewQuery
from demur_cli.review_ui.run import run_review
from demur_cli.terminal.screen import has_terminal
from demur_widget import render_selection

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {"Content-Security-Policy": _CONTENT_SECURITY_POLICY, "Cache-Control": "no-store"}
_OWN_PRODUCT = """
The demo's database is gone. To use Demur, watch the function that calls
your model:

  @demur.watch("brief", rule=RULE, items="messages", selection="ids")
  def choose(messages: list[Message], reader: str) -> Brief: ...

To put the widget beside what it chose, see docs/embedding.md."""


class _DemoServer(ThreadingMixIn, WSGIServer):
    """The standard library's server, with a thread for each connection."""

    daemon_threads = True  # a browser holds idle connections open, and they must not delay the exit

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a browser may hang up at any time
            super().handle_error(request, client_address)


class _QuietHandler(WSGIRequestHandler):
    """A request handler that logs nothing, so that the address stays in view."""

    def log_message(self, format: str, *args: Any) -> None:
        pass


def run(port: int = 0) -> None:
    """Serve the brief on loopback until Ctrl-C, and then offer a review. Port 0 takes any free port."""
    with temporary_store() as client:
        watch = demur.watch(
            "brief", rule=brief.RULE, public_rule=brief.RULE, items="messages", selection="ids", client=client
        )
        choose = watch(brief.choose)
        with demur.recording() as decisions:
            choose(brief.MESSAGES, brief.READER)
        feature = choose.feature
        feature.flush()
        with open_database(client.url) as database:
            link = keys.create_link(database, feature.name, "you", clock.DAY)
        _serve(_create_product(feature, decisions[0], link.secret), port)
        _offer_review(feature)
    print_err(_OWN_PRODUCT)


def _create_product(feature: Feature, decision: Decision, link_secret: str) -> Flask:
    """Create the product's application, with Demur mounted as any Flask application could mount it."""
    app = Flask(__name__)
    app.jinja_env.globals["review_address"] = f"/demur/review#{link_secret}"
    stored = feature.decision(decision.id)

    @app.get("/")
    def page() -> tuple[str, dict[str, str]]:
        """Render the brief."""
        ticket = feature.ticket(decision.id, viewer="you", show_hidden=True)
        story = get_template_attribute("page.html", "story")
        stories = render_selection(
            stored["input"], stored["output"], ticket=ticket, missing=True, content=story
        )
        picked = len(stored["output"]["selection"])
        return render_template(
            "brief.html", stories=stories, picked=picked, read=len(brief.MESSAGES)
        ), _HEADERS

    @app.get("/cases")
    def cases_page() -> tuple[str, dict[str, str]]:
        """Render the cases that the review has made."""
        return render_template("cases.html", cases=cases_in_force(feature)), _HEADERS

    mounts: dict[str, WSGIApplication] = {"/demur": feature.client.wsgi_app()}
    app.wsgi_app = DispatcherMiddleware(app.wsgi_app, mounts)  # type: ignore[method-assign]
    return app


def _serve(app: WSGIApplication, port: int) -> None:
    """Serve the application until Ctrl-C, or until the process is told to end."""
    try:
        server = make_server("127.0.0.1", port, app, _DemoServer, _QuietHandler)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port}: {error}. Choose another port.") from None
    # The command line turns SIGTERM into a KeyboardInterrupt too, so the temporary database is still removed.
    with server, contextlib.suppress(KeyboardInterrupt):
        print_err("An invented morning brief, with the widget in it, is at:\n")
        print_out(f"  http://127.0.0.1:{server.server_port}/")
        print_err("\nClick “Not right?” or “Something missing?”.")
        print_err("Then follow the page's link to the review, and confirm one as a case.")
        print_err("Press Ctrl-C when you are done.\n")
        server.serve_forever()


def _offer_review(feature: Feature) -> None:
    """Let the person confirm the disagreements that still wait, and print the cases."""
    waiting = feature.status()["reports"]
    if waiting:
        print_err(f"\n{count(waiting, 'disagreement')} arrived. Each becomes a case once it is confirmed.")
    if waiting and has_terminal() and click.confirm("Review now?", default=True, err=True):
        # This avoids review(), whose closing advice would name a database that is about to be deleted.
        show_review(run_review(feature, ReviewQuery()))
    show_cases(feature)
