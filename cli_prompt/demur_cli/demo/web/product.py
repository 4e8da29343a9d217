"""The invented product: its pages, with Demur mounted beside it as any Flask application could mount it."""

from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, get_template_attribute, render_template
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from demur import Feature
from demur_cli.demo.web.arrivals import cases_in_force
from demur_cli.demo.web.brief import INPUT, OUTPUT
from demur_widget import render_selection

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {"Content-Security-Policy": _CONTENT_SECURITY_POLICY, "Cache-Control": "no-store"}


def create_product(feature: Feature, link_secret: str, on_answer: Callable[[bool], None]) -> Flask:
    """Create the product's application.

    After each answer or undo it calls `on_answer`, with whether that came from the review.
    """
    app = Flask(__name__)
    app.jinja_env.globals["review_address"] = f"/demur/review#{link_secret}"
    demur_app = feature.client.wsgi_app()

    @app.get("/")
    def page() -> tuple[str, dict[str, str]]:
        """Render the brief."""
        # The ticket is sealed, so the database stays empty until the reader disagrees.
        ticket = feature.seal(input=INPUT, output=OUTPUT, viewer="you", show_hidden=True)
        render_story = get_template_attribute("story.html", "story")
        stories = render_selection(INPUT, OUTPUT, ticket=ticket, missing=True, content=render_story)
        html = render_template(
            "brief.html", stories=stories, picked=len(OUTPUT["selection"]), read=len(INPUT["items"])
        )
        return html, _HEADERS

    @app.get("/cases")
    def cases_page() -> tuple[str, dict[str, str]]:
        """Render the cases that the review has made."""
        return render_template("cases.html", cases=cases_in_force(feature)), _HEADERS

    def watched_demur_app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """Pass a request to Demur, and call `on_answer` if it was an answer, a pin or an undo."""
        path = environ["PATH_INFO"]
        reply: Iterable[bytes] = demur_app(environ, start_response)
        if "/answers" in path or "/pins" in path:
            on_answer(path.startswith("/api/"))
        return reply

    mounts: dict[str, WSGIApplication] = {"/demur": watched_demur_app}
    app.wsgi_app = DispatcherMiddleware(app.wsgi_app, mounts)  # type: ignore[method-assign]
    return app
