"""The routes that belong to no feature."""

import gzip
import hashlib
from functools import cache
from typing import Any, NamedTuple

from flask import Response, current_app, request

import demur_widget
from demur import schemas
from demur.api.access import ADMIN_ONLY, PUBLIC
from demur.api.context import RequestContext
from demur.api.routing import Routes
from demur.domain.payloads import EraseResult, Health
from demur.domain.requests import ErasureRequest
from demur.store import erasure, migrate

# The key of `app.extensions` under which the app lists its routes, for the OpenAPI document.
ROUTE_GROUPS = "demur.route_groups"

_ETAG_CHARS = 20

routes = Routes("operating")


@routes.post("/api/v1/erase", access=ADMIN_ONLY, body=schemas.ErasureSchema, reply=EraseResult)
def erase(context: RequestContext, body: ErasureRequest) -> EraseResult:
    """Remove one person's decisions, answers and cases, and void their tickets."""
    compact = body.get("compact") is not False
    return erasure.erase(context.database, body["subject"], context.feature_limit, compact=compact)


@routes.get("/health", access=PUBLIC, reply=Health)
def health(context: RequestContext) -> Health:
    """Check that the database answers."""
    migrate.require_unchanged(context.database)
    return {"status": "ok"}


@routes.get("/openapi.json", access=PUBLIC, reply=dict[str, Any])
def openapi(context: RequestContext) -> dict[str, Any]:
    """Read this document."""
    # Imported here, so that a process that is never asked for the document does not load apispec.
    from demur.api.openapi import document

    servers = [{"url": request.script_root or "/"}]
    return {**document(current_app.extensions[ROUTE_GROUPS]), "servers": servers}


class _Script(NamedTuple):
    data: bytes
    etag: str


@cache
def _script(*, compressed: bool) -> _Script:
    data = demur_widget.script()
    if compressed:
        data = gzip.compress(data, mtime=0)
    return _Script(data, etag=hashlib.sha256(data).hexdigest()[:_ETAG_CHARS])


@routes.get("/widget.js", access=PUBLIC, reply="text/javascript")
def widget_script(context: RequestContext) -> Response:
    """Load the widget."""
    compressed = request.accept_encodings["gzip"] > 0
    script = _script(compressed=compressed)
    response = Response(script.data, mimetype="text/javascript")
    response.headers["Cache-Control"] = "public, max-age=3600, stale-while-revalidate=86400"
    response.headers["Vary"] = "Accept-Encoding"
    # These two are for pages that check its integrity, or that isolate themselves from other origins.
    response.headers["Access-Control-Allow-Origin"] = "*"
    response.headers["Cross-Origin-Resource-Policy"] = "cross-origin"
    if compressed:
        response.headers["Content-Encoding"] = "gzip"
    response.set_etag(script.etag)
    response.make_conditional(request)
    return response
