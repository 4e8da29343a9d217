"""`demur demo --web`: an invented product with the widget in it, and Demur mounted beside it."""

import contextlib
import logging
import socket
from wsgiref.types import WSGIApplication

from flask import Flask, get_template_attribute, render_template
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

import demur
from demur import Decision, Feature, InputError
from demur.domain import clock
from demur.store import keys
from demur.store.migrate import open_database
from demur_cli.demo import brief, cases_in_force, show_cases, temporary_store
from demur_cli.output import print_err, print_out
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


def run(port: int = 0) -> None:
    """Serve the brief on loopback until Ctrl-C, and then print its cases. Port 0 takes any free port."""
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
        show_cases(feature)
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
        return render_template("brief.html", stories=stories, **stored), _HEADERS

    @app.get("/cases")
    def cases_page() -> tuple[str, dict[str, str]]:
        """Render the cases that the review has made."""
        return render_template("cases.html", cases=cases_in_force(feature)), _HEADERS

    mounts: dict[str, WSGIApplication] = {"/demur": feature.client.wsgi_app()}
    app.wsgi_app = DispatcherMiddleware(app.wsgi_app, mounts)  # type: ignore[method-assign]
    return app


def _serve(app: WSGIApplication, port: int) -> None:
    """Serve the application until Ctrl-C, or until the process is told to end."""
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # It would print each request.
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error}. Choose another port.") from None
    # The command line turns SIGTERM into a KeyboardInterrupt too, so the temporary database is still removed.
    with listener, contextlib.suppress(KeyboardInterrupt):
        server = make_server("127.0.0.1", port, app, threaded=True, fd=listener.fileno())
        print_err("An invented morning brief, with the widget in it, is at:\n")
        print_out(f"  http://127.0.0.1:{server.port}/")
        print_err("\nClick “Not right?” or “Something missing?”.")
        print_err("Then follow the page's link to the review, and confirm one as a case.")
        print_err("Press Ctrl-C when you are done.\n")
        server.serve_forever()
