"""The exceptions that Demur raises on purpose. Each message names the cause and the fix."""

from collections.abc import Iterable
from http import HTTPStatus
from typing import NamedTuple, Self, TypedDict

_TITLES = {413: "Content Too Large", 422: "Unprocessable Content"}  # Python has these names from 3.13

MAX_FIELD_ERRORS = 100  # in one error's list
_MAX_FIELDS_IN_MESSAGE = 10


class FieldError(NamedTuple):
    """What is wrong with one field. The message reads on from the field's name."""

    field: str
    message: str


class ProblemField(TypedDict):
    """What is wrong with one field of a request."""

    field: str
    message: str


class Problem(TypedDict):
    """An error as RFC 9457 problem details. `code` is a stable word for programs."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    errors: list[ProblemField]


def and_more(left_out: int) -> str:
    """Write the end of a shortened list, such as "and 3 more". Capitalize it to start a sentence."""
    return f"and {left_out:,} more"


class DemurError(Exception):
    """The base of Demur's errors. `status` is the HTTP status, and `code` a stable word for programs."""

    status = 500
    code = "error"

    def __init__(self, message: str, *, errors: Iterable[FieldError] = (), code: str | None = None) -> None:
        super().__init__(message)
        self.errors = list(errors)
        self.code = code or self.code

    @classmethod
    def at(cls, field: str, message: str) -> Self:
        """Build an error about one field."""
        return cls.naming([FieldError(field, message)])

    @classmethod
    def naming(cls, errors: list[FieldError]) -> Self:
        """Build an error about several fields. Its message has the first few, and `errors` has them all."""
        shown = []
        for field, message in errors[:_MAX_FIELDS_IN_MESSAGE]:
            shown.append(f"{field}: {message}" if field else message)
        if len(errors) > len(shown):
            shown.append(and_more(len(errors) - len(shown)).capitalize() + ".")
        return cls(" ".join(shown), errors=errors)

    def problem(self) -> Problem:
        """Return the error as RFC 9457 problem details."""
        return {
            "type": "about:blank",
            "title": _TITLES.get(self.status) or HTTPStatus(self.status).phrase,
            "status": self.status,
            "code": self.code,
            "detail": str(self),
            "errors": [{"field": field, "message": message} for field, message in self.errors],
        }


class InputError(DemurError, ValueError):
    """The caller's request, file or option is wrong. Sending it again will not help."""

    status = 422
    code = "invalid"


class MalformedError(InputError):
    """The request is not JSON."""

    status = 400
    code = "malformed"


class UnauthorizedError(InputError):
    """The key is missing, unknown or revoked."""

    status = 401
    code = "unauthorized"


class ForbiddenError(InputError):
    """The key or the ticket does not allow this."""

    status = 403
    code = "forbidden"


class NotFoundError(InputError):
    """There is no such feature, decision, item or case."""

    status = 404
    code = "not_found"


class NoStoreError(NotFoundError):
    """A SQLite file is absent, and the work would mean nothing on a new one."""

    code = "no_store"


class ConflictError(InputError):
    """The write contradicts what is stored, which stays as it is."""

    status = 409
    code = "conflict"


class ExpiredError(InputError):
    """The ticket has expired, or its decision is no longer kept."""

    status = 410
    code = "ticket_expired"


class TooLargeError(InputError):
    """The request is past one of the stated limits."""

    status = 413
    code = "too_large"


class UnavailableError(DemurError):
    """The store or the server failed. Every write is safe to send again."""

    status = 503
    code = "unavailable"
    retry_after = 1  # seconds


class RateLimitedError(UnavailableError):
    """The caller has made too many requests, and should wait `retry_after` seconds."""

    status = 429
    code = "rate_limited"
