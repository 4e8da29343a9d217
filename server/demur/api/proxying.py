"""WSGI middleware for working behind a proxy, and under a path prefix."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.middleware.proxy_fix import ProxyFix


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
