"""Reading a reply as a value, a stream of lines or an error."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

from demur.domain import errors, jsontext
from demur.domain.errors import DemurError, FieldError, InputError, UnavailableError
from demur.domain.jsontext import Json

NOT_DEMUR = "not_demur"  # the code of an error reply that came from something else, such as a proxy

_ERROR_BY_STATUS: dict[int, type[DemurError]] = {
    error_class.status: error_class
    for error_class in (
        errors.MalformedError,
        errors.UnauthorizedError,
        errors.ForbiddenError,
        errors.NotFoundError,
        errors.ConflictError,
        errors.ExpiredError,
        errors.TooLargeError,
        errors.RateLimitedError,
    )
}


@dataclass
class Reply:
    """A reply whose body has not been read yet. `origin` names the store in messages."""

    origin: str
    status: int
    headers: Mapping[str, str]
    body: Iterator[bytes]

    def raise_for_status(self) -> None:
        """Raise the error that the reply stands for, unless it is a success."""
        if self.status < HTTPStatus.MULTIPLE_CHOICES:
            return
        error = self._read_error()
        if isinstance(error, UnavailableError):
            retry_after = self.headers.get("Retry-After", "")
            error.retry_after = int(retry_after) if retry_after.isdecimal() else 0
        raise error

    def read_object(self) -> Json:
        """Read the body as one JSON object."""
        text = b"".join(self.body)
        return self._parse(text, keep_repeated_keys=b'"output":' in text)

    def read_lines(self) -> Iterator[Json]:
        """Read the body as JSON Lines. A stream that is cut short ends in an error."""
        line_count = 0
        unfinished = b""
        for chunk in self.body:
            *finished, unfinished = (unfinished + chunk).split(b"\n")
            for text in finished:
                line = self._parse(text, keep_repeated_keys=True)
                if "error" in line:
                    raise UnavailableError(f"{self.origin} failed part-way through its reply. Try again.")
                line_count += 1
                yield line
        if unfinished or self.headers.get("Demur-Lines") != str(line_count):
            raise UnavailableError(f"The reply from {self.origin} was cut short. Try again.")

    def _parse(self, text: bytes, *, keep_repeated_keys: bool) -> Json:
        """Parse a JSON object. Keeping repeated keys is slower, and only an invalid output can have any."""
        loads = jsontext.loads if keep_repeated_keys else json.loads
        with suppress(ValueError):
            value = loads(text)
            if isinstance(value, dict):
                return value
        raise UnavailableError(f"The reply from {self.origin} is not Demur's. Check the URL, and any proxy.")

    def _read_error(self) -> DemurError:
        error_class: type[DemurError] = UnavailableError
        if self.status < HTTPStatus.INTERNAL_SERVER_ERROR:
            error_class = _ERROR_BY_STATUS.get(self.status, InputError)
        problem: Json = None
        with suppress(ValueError):
            problem = json.loads(b"".join(self.body))
        if not (isinstance(problem, dict) and {"code", "detail", "errors"} <= problem.keys()):
            return error_class(self._describe_foreign_reply(), code=NOT_DEMUR)
        field_errors = [FieldError(entry["field"], entry["message"]) for entry in problem["errors"]]
        return error_class(problem["detail"], code=problem["code"], errors=field_errors)

    def _describe_foreign_reply(self) -> str:
        redirect = ""
        if "Location" in self.headers:
            redirect = f", pointing to {self.headers['Location']}"
        fix = "that Demur is running behind it"
        if self.status < HTTPStatus.INTERNAL_SERVER_ERROR:
            fix = "the URL, and any proxy"
        return f"{self.origin} replied {self.status}{redirect}, and not as Demur. Check {fix}."
