"""`demur demo --web`: an invented product with the widget in it, and Demur mounted beside it."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterable
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import click
from flask import Flask, get_template_attribute, render_template
from werkzeug.middleware.dispatcher import DispatcherMiddleware

import demur
from demur import Decision, Feature, InputError
from demur.domain import clock
from demur.store import keys
from demur.store.migrate import open_database
from demur_cli.demo import brief, cases_in_force, show_result, temporary_store, title_of_case
from demur_cli.formatting import count
from demur_cli.output import one_line, print_err, print_out
from demur_cli.review_ui.item import ReviewItem
from demur_cli.review_ui.lists import ReviewQuery
from demur_cli.review_ui.run import run_review
from demur_cli.review_ui.wording import word_checks
from demur_cli.terminal.screen import has_terminal
from demur_widget import render_selection

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {"Content-Security-Policy": _CONTENT_SECURITY_POLICY, "Cache-Control": "no-store"}
_OWN_PRODUCT = """
The demo's database is gone. For a product of your own, watch the function that calls the model:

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
    """A request handler that logs nothing, so that the terminal shows only the disagreements."""

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Arrivals:
    """Prints how the reports, their notes and the cases change. It prints only what the store holds."""

    def __init__(self, feature: Feature) -> None:
        self._feature = feature
        self._lock = threading.Lock()
        self._printed: list[tuple[str, str]] = []  # (label, text) pairs

    def count(self, label: str) -> int:
        """Count the disagreements, or the cases, that stand."""
        return sum(each == label for each, _ in self._printed)

    def print_changes(self, by_reviewer: bool = False) -> None:
        """Print what is new, and the reports that were undone. One that a reviewer settled was not undone."""
        with self._lock:
            current = list(self._read())
            for label, text in self._printed:
                if label == "Disagreed" and (label, text) not in current and not by_reviewer:
                    print_out(f"  Undone     {text}")
            for label, text in current:
                if (label, text) not in self._printed:
                    print_out(f"  {label:<10} {text}")
            self._printed = current

    def _read(self) -> Iterable[tuple[str, str]]:
        queue = self._feature.queue(limit=len(brief.MESSAGES) * 2)
        for queued in queue["items"]:
            item = ReviewItem(queued, queue["decisions"][queued["decision"]])
            for report in item.reports:
                yield "Disagreed", f"“{item.title}”: {word_checks(item, report['checks'])}"
                for note in report["notes"]:
                    yield "Note", one_line(note)
        for case in cases_in_force(self._feature):
            yield "Case", f"“{title_of_case(case)}”: {case.direction}"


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
        arrivals = _Arrivals(feature)
        _serve(_create_product(feature, decisions[0], link.secret, arrivals.print_changes), port)
        arrivals.print_changes()  # an answer may have been on its way
        _offer_review(feature, arrivals.count("Disagreed"), arrivals.count("Case"))
    print_err(_OWN_PRODUCT)


def _create_product(
    feature: Feature, decision: Decision, link_secret: str, on_answer: Callable[[bool], None]
) -> Flask:
    """Create the product. After each answer or undo it calls `on_answer`, with whether a reviewer gave it."""
    app = Flask(__name__)
    app.jinja_env.globals["review_address"] = f"/demur/review#{link_secret}"
    demur_app = feature.client.wsgi_app()
    stored = feature.decision(decision.id)

    @app.get("/")
    def page() -> tuple[str, dict[str, str]]:
        """Render the brief."""
        ticket = feature.ticket(decision.id, viewer="you", show_hidden=True)
        story = get_template_attribute("story.html", "story")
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

    def watched_demur_app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """Pass a request to Demur, and call `on_answer` if it was an answer, a pin or an undo."""
        path = environ["PATH_INFO"]
        reply: Iterable[bytes] = demur_app(environ, start_response)
        if "/answers" in path or "/pins" in path:
            on_answer(path.startswith("/api/"))
        return reply

    mounts: dict[str, WSGIApplication] = {"/demur": watched_demur_app}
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
        print_err("\nClick “Not right?” or “Something missing?”. Disagreements appear here.")
        print_err("Then follow the page's link to the review, and confirm one as a case.")
        print_err("Press Ctrl-C when you are done.\n")
        server.serve_forever()


def _offer_review(feature: Feature, disagreements: int, cases: int) -> None:
    """Say how many disagreements arrived, and let the person confirm them and see their cases."""
    if cases and not disagreements:
        print_err(f"\nYour review made {count(cases, 'case')}, and no report is waiting.")
        return
    if not disagreements:
        print_err("\nNo disagreement stands, so there is nothing to review and no case.")
        return
    print_err(
        f"\n{count(disagreements, 'disagreement')} arrived. Each becomes a case once a reviewer confirms it."
    )
    if not has_terminal():
        print_err("Run the demo in a terminal to review them.")
    elif click.confirm("Review now?", default=True, err=True):
        # This avoids review(), whose closing advice would name a database that is about to be deleted.
        show_result(feature, run_review(feature, ReviewQuery()))
