"""Running the web demo, from the address to the cases."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import WSGIApplication

import click

from demur import Client, Feature, InputError
from demur.domain import clock
from demur.store import keys
from demur.store.migrate import open_database
from demur_cli.demo.terminal.cases import show_result
from demur_cli.demo.web.arrivals import ArrivalPrinter
from demur_cli.demo.web.brief import RULE
from demur_cli.demo.web.product import create_product
from demur_cli.formatting import count
from demur_cli.output import print_err, print_out
from demur_cli.review_ui.lists import ReviewQuery
from demur_cli.review_ui.run import run_review
from demur_cli.terminal.screen import has_terminal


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


def run(port: int = 0) -> None:
    """Serve the brief on loopback until Ctrl-C, and then offer a review. Port 0 takes any free port."""
    with (
        tempfile.TemporaryDirectory(prefix="demur-demo-") as folder,
        Client(f"sqlite:///{Path(folder) / 'demo.db'}", reviewer="you") as client,
    ):
        feature = client.feature("brief", kind="selection", rule=RULE, public_rule=RULE)
        os.environ["DEMUR_SPOOL"] = folder
        arrivals = ArrivalPrinter(feature)
        with open_database(client.url) as database:
            link = keys.create_link(database, feature.name, "you", clock.DAY)
        _serve(create_product(feature, link.secret, arrivals.print_changes), port)
        arrivals.print_changes()  # an answer may have been on its way
        if arrivals.cases and not arrivals.reports:
            print_err(f"\nYour review made {count(len(arrivals.cases), 'case')}, and no report is waiting.")
        else:
            _offer_review(feature, len(arrivals.reports), Path(folder))
    print_err("\nThe demo's database is gone. To put the widget in your own product, see docs/embedding.md.")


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


def _offer_review(feature: Feature, disagreements: int, folder: Path) -> None:
    """Say how many disagreements arrived, and let the person confirm them and see their cases."""
    print_err()
    if not disagreements:
        print_err("No disagreement stands, so there is nothing to review and no case.")
        return
    print_err(
        f"{count(disagreements, 'disagreement')} arrived. Each becomes a case once a reviewer confirms it."
    )
    if not has_terminal():
        print_err("Run the demo in a terminal to review them.")
    elif click.confirm("Review now?", default=True, err=True):
        # This avoids review(), whose closing advice would name a database that is about to be deleted.
        show_result(feature, run_review(feature, ReviewQuery()))
