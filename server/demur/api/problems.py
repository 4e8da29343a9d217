"""Turning exceptions into responses with RFC 9457 problem details."""

import logging
import traceback
from http import HTTPStatus

from flask import Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from demur.api.context import LOCAL
from demur.domain import jsontext
from demur.domain.errors import DemurError, UnavailableError

log = logging.getLogger("demur.server")

_ROUTING_MESSAGES = {
    HTTPStatus.NOT_FOUND: "There is no such route. See /openapi.json.",
    HTTPStatus.METHOD_NOT_ALLOWED: "This route does not take that method. See the Allow header.",
}


def respond(exception: Exception) -> Response:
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
        return _from_flask(exception)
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


def _from_flask(exception: HTTPException) -> DemurError:
    status = HTTPStatus(exception.code or HTTPStatus.BAD_REQUEST)
    message = _ROUTING_MESSAGES.get(status) or exception.description or ""
    error = DemurError(message, code=status.name.lower())
    error.status = status.value
    return error
