"""The page and the script of the browser review.

Both are public and hold no data. The script reads the link's secret from the address's fragment, and calls
the same routes as any reviewer.
"""

import base64
import hashlib

from flask import Response

from demur.api.context import PUBLIC, RequestContext
from demur.api.responses import script_response
from demur.api.routing import Routes
from demur_widget import review_script as built_script

routes = Routes("browser review")

_STYLE = ":root { color-scheme: light dark } body { margin: 0 }"
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
# Nothing that a decision names can be fetched. A frame shows a PDF, and lit-html parses its own templates.
_CONTENT_SECURITY_POLICY = (
    f"default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'sha256-{_STYLE_HASH}'; "
    "img-src data:; frame-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types lit-html"
)

# The script's address is relative, so the page works under any path.
_PAGE = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<title>Demur</title>
<link rel="icon" href="data:,">
<style>{_STYLE}</style>
<script src="review.js" defer></script>
<demur-review></demur-review>
<noscript>The review needs JavaScript. <span lang="es">La revisión necesita JavaScript.</span></noscript>
</html>
"""


@routes.get("/review", access=PUBLIC, reply="text/html")
def review_page(context: RequestContext) -> Response:
    """Open the browser review, in the browser's language. `demur link` prints its address."""
    headers = {"Content-Security-Policy": _CONTENT_SECURITY_POLICY, "Referrer-Policy": "no-referrer"}
    return Response(_PAGE, mimetype="text/html", headers=headers)


@routes.get("/review.js", access=PUBLIC, reply="text/javascript")
def review_script(context: RequestContext) -> Response:
    """Load the browser review."""
    return script_response(built_script(), "no-cache")  # it must match this server's API
