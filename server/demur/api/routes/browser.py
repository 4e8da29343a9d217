"""The page and the script of the browser review.

Both are public and hold no data. The script reads the link's secret from the address's fragment, and calls
the same routes as any reviewer.
"""

import base64
import hashlib

from flask import Response, request

from demur.api.context import PUBLIC, RequestContext
from demur.api.responses import script_response
from demur.api.routing import Routes
from demur_widget import review_script as built_script

routes = Routes("browser review")

_TITLES = {"en": "Review", "es": "Revisión"}
_NEEDS_SCRIPT = {"en": "The review needs JavaScript.", "es": "La revisión necesita JavaScript."}
_STYLE = ":root { color-scheme: light dark } body { margin: 0 }"
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
# Nothing that a decision names can be fetched. A frame shows a PDF, and lit-html parses its own templates.
_CONTENT_SECURITY_POLICY = (
    f"default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'sha256-{_STYLE_HASH}'; "
    "img-src data:; frame-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types lit-html"
)

# The script's address is relative, so the page works under any path.
_PAGE = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<title>{title} · Demur</title>
<link rel="icon" href="data:,">
<style>{style}</style>
<script src="review.js" defer></script>
<demur-review></demur-review>
<noscript>{needs_script}</noscript>
</html>
"""


@routes.get("/review", access=PUBLIC, reply="text/html")
def review_page(context: RequestContext) -> Response:
    """Open the browser review, in the browser's language. `demur link` prints its address."""
    language = _preferred_language()
    page = _PAGE.format(
        language=language, title=_TITLES[language], style=_STYLE, needs_script=_NEEDS_SCRIPT[language]
    )
    headers = {"Content-Security-Policy": _CONTENT_SECURITY_POLICY, "Referrer-Policy": "no-referrer"}
    return Response(page, mimetype="text/html", headers=headers)


@routes.get("/review.js", access=PUBLIC, reply="text/javascript")
def review_script(context: RequestContext) -> Response:
    """Load the browser review."""
    return script_response(built_script(), "no-cache")  # it must match this server's API


def _preferred_language() -> str:
    """Return the first of the browser's languages that the review speaks, whatever its region."""
    for tag in request.accept_languages.values():
        language, _, _ = tag.lower().partition("-")
        if language in _TITLES:
            return language
    return "en"
