"""`demur demo --web`: an invented product with the widget in it, and Demur mounted beside it."""

import logging
from contextlib import suppress
from functools import partial

from flask import Flask, render_template
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

import demur
from demur.domain import clock
from demur.store import keys
from demur.store.migrate import open_database
from demur_cli.demo import show_cases, temporary_store
from demur_cli.demo.threads import READER, THREADS, Thread
from demur_cli.output import print_err, print_out
from demur_widget import render_selection

_RULE = "Include open questions and solid write-ups on queues, retries or Postgres. Omit what is selling."
_OWN_PRODUCT = """\
  @demur.watch("brief", rule=RULE, items="threads", kind="selection")
  def choose(threads: list[Thread], reader: str) -> list[Thread]: ...

To put the widget beside what it chose, see docs/embedding.md."""


def run(port: int = 0) -> None:
    """Serve the brief on loopback until Ctrl-C, and then print its cases. Port 0 takes any free port."""
    with temporary_store(_OWN_PRODUCT) as client:

        @demur.watch("brief", rule=_RULE, public_rule=_RULE, items="threads", kind="selection", client=client)
        def choose(threads: list[Thread], reader: str) -> list[Thread]:
            return threads[:4]  # One of them is an advert, and the fifth is an open question.

        with demur.recording(id="today"):
            choose(THREADS, READER)
        choose.feature.flush()

        logging.getLogger("werkzeug").setLevel(logging.WARNING)  # It would print each request.
        server = make_server("127.0.0.1", port, _create_product(choose.feature), threaded=True)
        # The command line turns SIGTERM into a KeyboardInterrupt too, so the database is still removed.
        with server, suppress(KeyboardInterrupt):
            print_err("An invented morning brief, with the widget in it, is at:\n")
            print_out(f"  http://127.0.0.1:{server.port}/")
            print_err("\nFollow the steps at the top of that page, and press Ctrl-C when you are done.\n")
            server.serve_forever()
        show_cases(choose.feature)


def _create_product(feature: demur.Feature) -> Flask:
    """Create the product's application, with Demur mounted as any Flask application could mount it."""
    app = Flask(__name__)
    stored = feature.decision("today")
    with open_database(feature.client.url) as database:
        link = keys.create_link(database, feature.name, "you", clock.DAY)

    @app.get("/")
    def page() -> str:
        """Render the brief."""
        ticket = feature.ticket("today", viewer="you", show_hidden=True)
        render = partial(render_selection, stored["input"], stored["output"], ticket=ticket, missing=True)
        return render_template(
            "brief.html", render_stories=render, review_address=f"/demur/review#{link.secret}"
        )

    with_demur = DispatcherMiddleware(app.wsgi_app, {"/demur": feature.client.wsgi_app()})
    app.wsgi_app = with_demur  # type: ignore[method-assign]
    return app
