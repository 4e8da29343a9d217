"""Serving the browser elements' scripts, compressed and with an ETag."""

import gzip
import hashlib
from functools import cache
from typing import NamedTuple

from flask import Response, request

_ETAG_CHARS = 20


class _Body(NamedTuple):
    data: bytes
    etag: str


def script_response(script: bytes, cache_control: str) -> Response:
    """Build the response that carries a script, or says that the browser's copy is current."""
    compressed = request.accept_encodings["gzip"] > 0
    body = _body(script, compressed=compressed)
    response = Response(body.data, mimetype="text/javascript")
    response.headers["Cache-Control"] = cache_control
    response.headers["Vary"] = "Accept-Encoding"
    if compressed:
        response.headers["Content-Encoding"] = "gzip"
    response.set_etag(body.etag)
    response.make_conditional(request)
    return response


@cache
def _body(data: bytes, *, compressed: bool) -> _Body:
    if compressed:
        data = gzip.compress(data, mtime=0)
    return _Body(data, etag=hashlib.sha256(data).hexdigest()[:_ETAG_CHARS])
