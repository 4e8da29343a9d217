"""WSGI middleware that logs one line for each request. The line holds nothing that the caller wrote."""

import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Request


def logged(app: WSGIApplication) -> WSGIApplication:
    """Make the app write each request's route, status and duration to standard error."""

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
