"""One line for each request, which holds nothing that the caller wrote."""

import sys
import time
from contextlib import suppress

from flask import Flask, Response, request

_START = "demur.start"


def logged(app: Flask) -> Flask:
    @app.before_request
    def start() -> None:
        request.environ[_START] = time.perf_counter()

    @app.after_request
    def write(response: Response) -> Response:
        # The route's pattern stands for the path, in which a careless caller may have put a key or a ticket.
        route = request.url_rule.rule if request.url_rule else "(no route)"
        if response.status_code < 400 and (name := (request.view_args or {}).get("name")):
            route = route.replace("<name>", name if request.method != "OPTIONS" else "<name>")
        method = request.method if request.url_rule else "-"
        took = (time.perf_counter() - request.environ.get(_START, time.perf_counter())) * 1_000
        with suppress(OSError):  # a full disk must not turn a committed write into an error
            sys.stderr.write(
                f"{time.strftime('%F %T')} {method} {route} {response.status_code} {took:.1f}ms\n"
            )
        return response

    return app
