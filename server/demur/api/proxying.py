"""Working behind a proxy, and under a path prefix."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.middleware.proxy_fix import ProxyFix


def behind(app: WSGIApplication, prefix: str, proxies: int) -> WSGIApplication:
    """`proxies` is how many set X-Forwarded headers. With none, anyone could forge them, so none is read."""
    if prefix:
        app = _under(app, prefix)
    return ProxyFix(app, x_for=proxies, x_proto=1, x_host=1, x_prefix=1) if proxies else app


def _under(app: WSGIApplication, prefix: str) -> WSGIApplication:
    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # Some proxies strip the prefix and some do not, and a health check often comes direct.
        if environ["PATH_INFO"].startswith(prefix + "/"):
            environ["PATH_INFO"] = environ["PATH_INFO"][len(prefix) :]
        environ["SCRIPT_NAME"] = prefix
        return app(environ, start_response)

    return serve
