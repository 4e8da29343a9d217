"""Building responses: JSON, a batch's results, a script, or an error as RFC 9457 details."""

import gzip
import hashlib
import logging
import traceback
from collections.abc import Callable, Iterable
from functools import cache
from http import HTTPStatus
from typing import Any, TypeVar

from flask import Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from demur.api.context import LOCAL
from demur.domain import jsontext
from demur.domain.errors import DemurError, InputError, UnavailableError
from demur.domain.jsontext import Json
from demur.domain.payloads import BatchResults, Refusal

Result = TypeVar("Result")

JSON_LINES = "application/x-ndjson"
_ETAG_CHARS = 20

log = logging.getLogger("demur.server")

_ROUTING_MESSAGES = {
    HTTPStatus.NOT_FOUND: "There is no such route. See /openapi.json.",
    HTTPStatus.METHOD_NOT_ALLOWED: "This route does not take that method. See the Allow header.",
}


def json_response(value: Json, status: int = 200) -> Response:
    """Build a JSON response. Flask's own would sort the keys, and so reorder a frozen input."""
    # With `direct_passthrough` the server gets a list, which it sends in one piece with the headers.
    return Response(jsontext.encode(value), status, content_type="application/json", direct_passthrough=True)


def attempt_each(entries: Iterable[Any], attempt: Callable[[Any], Result]) -> list[Result | InputError]:
    """Call a function with each of a batch's entries. One that is refused, or was before, gives its error."""
    outcomes: list[Result | InputError] = []
    for entry in entries:
        try:
            outcomes.append(entry if isinstance(entry, InputError) else attempt(entry))
        except InputError as error:
            outcomes.append(error)
    return outcomes


def batch_reply(outcomes: Iterable[Result | InputError]) -> BatchResults[Result]:
    """Build a batch's reply from each entry's result or error."""
    results = [Refusal(error=each.problem()) if isinstance(each, InputError) else each for each in outcomes]
    return {"results": results}


def error_response(exception: Exception) -> Response:
    """Build the response for any exception that a request raised."""
    error = _error_for_caller(exception)
    response = Response(jsontext.encode(error.problem()), error.status, mimetype="application/problem+json")
    if isinstance(error, UnavailableError):
        response.headers["Retry-After"] = str(error.retry_after)
    if error.status == HTTPStatus.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(exception, MethodNotAllowed):
        response.headers["Allow"] = ", ".join(sorted(exception.valid_methods or ()))
    return response


def _error_for_caller(exception: Exception) -> DemurError:
    """Return what the caller may be told, and log what only the operator may."""
    if isinstance(exception, HTTPException):
        status = HTTPStatus(exception.code or HTTPStatus.BAD_REQUEST)
        error = DemurError(
            _ROUTING_MESSAGES.get(status, exception.description or ""), code=status.name.lower()
        )
        error.status = status.value
        return error
    if isinstance(exception, MemoryError):
        return UnavailableError("Demur ran out of memory. Give it more, or give it less to do at once.")
    if not isinstance(exception, DemurError):
        # An exception's message may quote users' data, so only its type and its stack are logged.
        type_name = type(exception).__name__
        log.error("%s in\n%s", type_name, "".join(traceback.format_tb(exception.__traceback__)))
        return DemurError(f"Demur failed with a {type_name}. This is a bug; its log has the place.")
    if exception.code == UnavailableError.code and LOCAL not in request.environ:
        log.error("%s", exception)  # it names paths and hosts
        return UnavailableError("The server's database failed; its log has the cause. Try again.")
    return exception


def script_response(script: bytes, cache_control: str) -> Response:
    """Build the response that carries a script, or says that the browser's copy is current."""
    compressed = request.accept_encodings["gzip"] > 0
    body, etag = _script_body(script, compressed=compressed)
    response = Response(body, mimetype="text/javascript")
    response.headers["Cache-Control"] = cache_control
    response.headers["Vary"] = "Accept-Encoding"
    if compressed:
        response.headers["Content-Encoding"] = "gzip"
    response.set_etag(etag)
    response.make_conditional(request)
    return response


@cache
def _script_body(data: bytes, *, compressed: bool) -> tuple[bytes, str]:
    """Return a script as it is sent, with its ETag."""
    if compressed:
        data = gzip.compress(data, mtime=0)
    return data, hashlib.sha256(data).hexdigest()[:_ETAG_CHARS]
