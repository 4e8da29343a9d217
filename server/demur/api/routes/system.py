"""The routes that belong to no feature."""

import gzip
import hashlib
from functools import cache

from flask import Response, request

import demur_widget
from demur import schemas
from demur.api import replies
from demur.api.routing import RequestContext, Routes
from demur.domain.jsontext import JsonObject
from demur.store import erasure, migrate

routes = Routes("operating")


@routes.add("POST /api/v1/erase", (), schemas.ErasureSchema, replies.ERASED)
def erase(call: RequestContext, data: JsonObject) -> dict[str, int]:
    """Remove one person's decisions, answers and cases, and void their tickets."""
    return erasure.erase(call.database, data["subject"], compact=data.get("compact") is not False)


@routes.add("GET /health", None, schemas.EmptySchema, replies.HEALTH)
def health(call: RequestContext, _: JsonObject) -> JsonObject:
    """Check that the database answers."""
    migrate.check(call.database)
    return {"status": "ok"}


@routes.add("GET /openapi.json", None, schemas.EmptySchema, {"type": "object"})
def openapi(call: RequestContext, _: JsonObject) -> JsonObject:
    """Read this document."""
    from demur.api.openapi import document

    return {**document(), "servers": [{"url": request.script_root or "/"}]}


@cache
def _script(compressed: bool) -> tuple[bytes, str]:
    data = gzip.compress(demur_widget.script(), mtime=0) if compressed else demur_widget.script()
    return data, hashlib.sha256(data).hexdigest()[:20]


@routes.add("GET /widget.js", None, schemas.EmptySchema, "text/javascript")
def widget_script(call: RequestContext, _: JsonObject) -> Response:
    """Load the widget."""
    compressed = request.accept_encodings["gzip"] > 0
    data, tag = _script(compressed)
    headers = {
        "Cache-Control": "public, max-age=3600, stale-while-revalidate=86400",
        "Vary": "Accept-Encoding",
        # For pages that load it with an integrity check, or that isolate themselves from other origins.
        "Access-Control-Allow-Origin": "*",
        "Cross-Origin-Resource-Policy": "cross-origin",
        **({"Content-Encoding": "gzip"} if compressed else {}),
    }
    response = Response(data, mimetype="text/javascript", headers=headers)
    response.set_etag(tag)
    response.make_conditional(request)
    return response
