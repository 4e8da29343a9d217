"""The Flask app."""

from flask import Flask, Response

from demur import tickets
from demur.api.context import AppState, Throttle
from demur.api.responses import error_response
from demur.api.routes import browser, record, review, system, widget
from demur.api.settings import Settings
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
    app.after_request(_add_safety_headers)
    app.url_map.update()  # or the first request would, under a lock that a forked child could inherit held
    return app


def _add_safety_headers(response: Response) -> Response:
    """Forbid browsers to guess a reply's type, and caches to keep it unless the route said that they may."""
    response.headers.add("X-Content-Type-Options", "nosniff")
    if "Cache-Control" not in response.headers:
        response.headers.add("Cache-Control", "no-store")
    return response
