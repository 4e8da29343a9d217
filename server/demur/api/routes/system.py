"""The routes that belong to no feature."""

from typing import Any

from flask import Response, current_app, request

import demur_widget
from demur.api.context import ADMIN_ONLY, PUBLIC, RequestContext
from demur.api.openapi import document
from demur.api.responses import script_response
from demur.api.routing import Routes
from demur.domain.payloads import EraseResult, Health
from demur.domain.requests import ErasureRequest
from demur.store import migrate, retention

# The key of `app.extensions` under which the app lists its routes, for the OpenAPI document.
ROUTE_GROUPS = "demur.route_groups"

routes = Routes("operating")


@routes.post("/api/v1/erase", access=ADMIN_ONLY)
def erase(context: RequestContext, body: ErasureRequest) -> EraseResult:
    """Remove one person's decisions, answers and cases, and void their tickets."""
    compact = body.get("compact") is not False
    return retention.erase(context.database, body["subject"], context.feature_limit, compact=compact)


@routes.get("/health", access=PUBLIC)
def health(context: RequestContext) -> Health:
    """Check that the database answers."""
    migrate.require_unchanged(context.database)
    return {"status": "ok"}


@routes.get("/openapi.json", access=PUBLIC)
def openapi() -> dict[str, Any]:
    """Read this document."""
    servers = [{"url": request.script_root or "/"}]
    return {**document(current_app.extensions[ROUTE_GROUPS]), "servers": servers}


@routes.get("/widget.js", access=PUBLIC, reply="text/javascript")
def widget_script() -> Response:
    """Load the widget."""
    response = script_response(demur_widget.script(), "public, max-age=3600, stale-while-revalidate=86400")
    # These two are for pages that check its integrity, or that isolate themselves from other origins.
    response.headers["Access-Control-Allow-Origin"] = "*"
    response.headers["Cross-Origin-Resource-Policy"] = "cross-origin"
    return response
