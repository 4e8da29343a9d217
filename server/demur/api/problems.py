"""Errors as RFC 9457 problem details."""

import logging
import traceback
from http import HTTPStatus

from flask import Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from demur.api.context import LOCAL
from demur.domain import jsontext
from demur.domain.errors import DemurError, UnavailableError

log = logging.getLogger("demur.server")

_ROUTING = {
    404: "There is no such route. See /openapi.json.",
    405: "This route does not take that method. See the Allow header.",
}


def respond(failure: Exception) -> Response:
    error = _explained(failure)
    response = Response(jsontext.encode(error.problem()), error.status, mimetype="application/problem+json")
    if isinstance(error, UnavailableError):
        response.headers["Retry-After"] = str(error.retry_after)
    if error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(failure, MethodNotAllowed):
        response.headers["Allow"] = ", ".join(sorted(failure.valid_methods or ()))
    return response


def _explained(failure: Exception) -> DemurError:
    if isinstance(failure, HTTPException):
        status = failure.code or 400
        error = DemurError(
            _ROUTING.get(status) or failure.description or "", code=HTTPStatus(status).name.lower()
        )
        error.status = status
        return error
    if not isinstance(failure, DemurError):
        # An exception's message may quote users' data, so only its type and place are logged.
        log.error("%s in\n%s", type(failure).__name__, "".join(traceback.format_tb(failure.__traceback__)))
        return DemurError(
            f"Demur failed with a {type(failure).__name__}. This is a bug; its log has the place."
        )
    if failure.code == UnavailableError.code and LOCAL not in request.environ:
        # The cause names paths and hosts, which are for the operator.
        log.error("%s", failure)
        return UnavailableError("The server's database failed; its log has the cause. Try again.")
    return failure
