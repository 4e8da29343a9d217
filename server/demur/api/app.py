"""The Flask app."""

from flask import Flask, Response

from demur import tickets
from demur.api import problems
from demur.api.routes import record, review, system, widget
from demur.api.settings import Settings
from demur.api.throttle import Throttle
from demur.store.connection.database import Database

ROUTES = (record.routes, review.routes, widget.routes, system.routes)


def create_app(database: Database, settings: Settings | None = None) -> Flask:
    """The app over a database that `open_database` has brought up to date."""
    settings = settings or Settings()
    tickets.shared_secrets()  # a weak secret stops the start, not some later request
    app = Flask("demur", static_folder=None)
    app.url_map.merge_slashes = False
    app.extensions["demur"] = (database, settings)
    app.extensions["demur.addresses"] = Throttle(settings.address_rate, "address")
    app.extensions["demur.tickets"] = Throttle(settings.ticket_rate, "ticket")
    for routes in ROUTES:
        app.register_blueprint(routes.blueprint)
    app.register_error_handler(Exception, problems.respond)
    app.after_request(_guard)
    return app


def _guard(response: Response) -> Response:
    response.headers.add("X-Content-Type-Options", "nosniff")
    if "Cache-Control" not in response.headers:
        response.headers.add("Cache-Control", "no-store")
    return response
