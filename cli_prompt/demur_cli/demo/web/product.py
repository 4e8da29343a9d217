"""The invented product: one page, with Demur mounted beside it as any Flask application could mount it."""

from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, get_template_attribute, render_template
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from demur import Feature
from demur_cli.demo.web.brief import INPUT, OUTPUT
from demur_widget import render_selection

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "require-trusted-types-for 'script'"
)


def create_product(feature: Feature, on_answer: Callable[[], None]) -> Flask:
    """Create the product's application. It calls `on_answer` after each answer or undo from the widget."""
    app = Flask(__name__)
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
        return html, {"Content-Security-Policy": _CONTENT_SECURITY_POLICY}

    def watched_demur_app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """Pass a request to Demur, and call `on_answer` if it was an answer or an undo."""
        is_answer = environ["PATH_INFO"].startswith("/widget/v1/answers")
        reply: Iterable[bytes] = demur_app(environ, start_response)
        if is_answer:
            on_answer()
        return reply

    mounts: dict[str, WSGIApplication] = {"/demur": watched_demur_app}
    app.wsgi_app = DispatcherMiddleware(app.wsgi_app, mounts)  # type: ignore[method-assign]
    return app
