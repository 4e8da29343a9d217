"""Running the web demo, from the address to the cases."""

import contextlib
import signal
import sys
import tempfile
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import WSGIApplication

import click

from demur import Client, Feature, InputError
from demur_cli.demo.terminal.cases import show_cases
from demur_cli.demo.web.arrivals import Arrivals
from demur_cli.demo.web.brief import RULE
from demur_cli.demo.web.product import product
from demur_cli.output import count, print_err, print_out
from demur_cli.review_ui.query import Wanted
from demur_cli.review_ui.run import sit
from demur_cli.review_ui.summary import say_summary
from demur_cli.terminal.check import has_terminal


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True  # a browser holds idle connections open, and they must not delay the exit

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a browser may hang up at any time
            super().handle_error(request, client_address)


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def run(port: int = 0) -> None:
    """Serve the brief on loopback until Ctrl-C. Port 0 takes any free one."""
    with (
        tempfile.TemporaryDirectory(prefix="demur-demo-") as folder,
        Client(f"sqlite:///{Path(folder) / 'demo.db'}", reviewer="you") as client,
    ):
        feature = client.feature("brief", kind="selection", rule=RULE, public_rule=RULE)
        arrivals = Arrivals(feature)
        _serve(product(feature, arrivals.show_new), port)
        arrivals.show_new()  # an answer may have been on its way
        _finish(feature, len(arrivals.standing), Path(folder))
    print_err("\nThe demo's database is gone. To put the widget in your own product, see docs/embedding.md.")


def _serve(app: WSGIApplication, port: int) -> None:
    try:
        server = make_server("127.0.0.1", port, app, _Server, _QuietHandler)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port}: {error}. Choose another port.") from None
    # Being terminated ends the demo as Ctrl-C does, so the temporary database is still removed.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with server, contextlib.suppress(KeyboardInterrupt):
            print_err("An invented morning brief, with the widget in it, is at:\n")
            print_out(f"  http://127.0.0.1:{server.server_port}/")
            print_err("\nClick “Not right?” or “Something missing?”. Disagreements appear here.")
            print_err("Press Ctrl-C when you are done.\n")
            server.serve_forever()
    finally:
        signal.signal(signal.SIGTERM, previous)


def _finish(feature: Feature, disagreements: int, folder: Path) -> None:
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
        # Not review(), whose closing advice would name a database that is about to be deleted.
        summary, _ = sit(feature, Wanted(), spool=folder)
        say_summary(summary, Wanted().nothing)
        show_cases(feature)
