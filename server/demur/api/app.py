"""The Flask app, and the WSGI middleware that a server may put around it."""

import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Request
from werkzeug.middleware.proxy_fix import ProxyFix

from demur import tickets
from demur.api.context import AppState, Settings, Throttle
from demur.api.responses import error_response
from demur.api.routes import browser, record, review, system, widget
from demur.domain import clock
from demur.store.connection.database import Database

ROUTE_GROUPS = (record.routes, review.routes, widget.routes, browser.routes, system.routes)


def create_app(database: Database, settings: Settings | None = None) -> Flask:
    """Build the app over a database that `open_database` has brought up to date."""
    settings = settings or Settings()
    tickets.shared_secrets()  # a weak secret must stop the start, and not some later request
    app = Flask("demur", static_folder=None)
    app.url_map.merge_slashes = False
    app.extensions["demur"] = AppState(
        database=database,
        settings=settings,
        address_throttle=Throttle(settings.address_rate, "address"),
        ticket_throttle=Throttle(settings.ticket_rate, "ticket"),
    )
    app.extensions[system.ROUTE_GROUPS] = ROUTE_GROUPS
    for group in ROUTE_GROUPS:
        app.register_blueprint(group.blueprint)
    app.register_error_handler(Exception, error_response)
    app.wsgi_app = _with_common_headers(app.wsgi_app)  # type: ignore[method-assign, assignment]
    app.url_map.update()  # or the first request would, under a lock that a forked child could inherit held
    return app


def _with_common_headers(app: WSGIApplication) -> WSGIApplication:
    """Make every reply give the server's time, and forbid browsers to guess its type and caches to keep it.

    A route may allow caching with a header of its own. This is quicker than Flask's `after_request`.
    """

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def add_and_start(status_line: str, headers: list[tuple[str, str]], *exc_info: Any) -> Any:
            if not any(name == "Cache-Control" for name, _ in headers):
                headers += [("Cache-Control", "no-store"), ("Demur-Now", str(clock.now_in_milliseconds()))]
            headers.append(("X-Content-Type-Options", "nosniff"))
            return start_response(status_line, headers, *exc_info)

        return app(environ, add_and_start)

    return serve


def behind_proxies(app: WSGIApplication, proxies: int) -> WSGIApplication:
    """Make the app trust the X-Forwarded headers that this many proxies have set."""
    return ProxyFix(app, x_for=proxies, x_proto=1, x_host=1, x_prefix=1)


def under_prefix(app: WSGIApplication, prefix: str) -> WSGIApplication:
    """Make the app answer both under `prefix` and without it.

    Some proxies strip the prefix and some do not, and a health check often comes straight to the server.
    """

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"].startswith(f"{prefix}/"):
            environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(prefix)
        environ["SCRIPT_NAME"] = prefix
        return app(environ, start_response)

    return serve


def logged(app: WSGIApplication) -> WSGIApplication:
    """Make the app write each request's route, status and duration to standard error, and no more."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        start = time.perf_counter()

        def log_and_start(status_line: str, headers: list[tuple[str, str]], *exc_info: Any) -> Any:
            milliseconds = (time.perf_counter() - start) * 1_000
            status = int(status_line[:3])
            route = _describe_route(environ.get("werkzeug.request"), status)
            with suppress(OSError):  # a full disk must not turn a committed write into an error
                sys.stderr.write(f"{time.strftime('%F %T')} {route} {status} {milliseconds:.1f}ms\n")
            return start_response(status_line, headers, *exc_info)

        return app(environ, log_and_start)

    return serve


def _describe_route(request: Request | None, status: int) -> str:
    """Return the method and the route's pattern.

    The path itself is not logged, because a careless caller may have put a key or a ticket in it. A feature's
    name is filled in only after a success, which shows that it really is one.
    """
    if request is None or request.url_rule is None:
        return "(no route)"
    pattern = request.url_rule.rule
    succeeded = status < HTTPStatus.BAD_REQUEST and request.method != "OPTIONS"
    if succeeded and request.view_args:
        pattern = pattern.replace("<name>", request.view_args["name"])
    return f"{request.method} {pattern}"
