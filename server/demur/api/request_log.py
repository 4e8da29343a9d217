"""One line for each request, which holds nothing that the caller wrote."""

import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment


def logged(app: WSGIApplication) -> WSGIApplication:
    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        start = time.perf_counter()

        def respond(status: str, headers: list[tuple[str, str]], *more: Any) -> Any:
            took = (time.perf_counter() - start) * 1_000
            what = _route(environ.get("werkzeug.request"), succeeded=status < "400")
            with suppress(OSError):  # a full disk must not turn a committed write into an error
                sys.stderr.write(f"{time.strftime('%F %T')} {what} {status[:3]} {took:.1f}ms\n")
            return start_response(status, headers, *more)

        return app(environ, respond)

    return serve


def _route(request: Any, *, succeeded: bool) -> str:
    """The route's pattern stands for the path, in which a careless caller may have put a key or a ticket."""
    if request is None or request.url_rule is None:
        return "(no route)"
    name = request.view_args.get("name") if succeeded and request.method != "OPTIONS" else None
    return f"{request.method} {request.url_rule.rule.replace('<name>', name or '<name>')}"
