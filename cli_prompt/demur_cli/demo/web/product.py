"""The invented product: one page, with Demur mounted beside it as any Flask application could."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, get_template_attribute, render_template
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from demur import Feature
from demur_cli.demo.web.brief import INPUT, OUTPUT
from demur_widget import render_selection

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "require-trusted-types-for 'script'"
)


def product(feature: Feature, on_answer: Callable[[], None]) -> Flask:
    """`on_answer` is called after each answer or undo that the widget sends."""
    app = Flask(__name__)
    demur = feature.client.wsgi_app()

    def story(item: Mapping[str, Any]) -> object:
        return get_template_attribute("story.html", "story")(item)

    @app.get("/")
    def page() -> tuple[str, dict[str, str]]:
        # Sealed, so the database stays empty until the reader disagrees.
        ticket = feature.seal(input=INPUT, output=OUTPUT, id="this-morning", viewer="you", show_hidden=True)
        stories = render_selection(INPUT, OUTPUT, ticket=ticket, missing=True, content=story)
        counts = {"picked": len(OUTPUT["selection"]), "read": len(INPUT["items"])}
        return render_template("brief.html", stories=stories, **counts), {"Content-Security-Policy": _POLICY}

    def watched(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        answering = environ["PATH_INFO"].startswith("/widget/v1/answers")
        reply: Iterable[bytes] = demur(environ, start_response)
        if answering:
            on_answer()
        return reply

    app.wsgi_app = DispatcherMiddleware(app.wsgi_app, {"/demur": watched})  # type: ignore[method-assign]
    return app
