"""Sending one request: retries, and replies turned into values or errors."""

import json
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import NamedTuple

from demur.domain import errors, jsontext
from demur.domain.errors import DemurError, FieldError, InputError, UnavailableError
from demur.domain.jsontext import Json, JsonObject

_PAUSES = (0.2, 0.6, 1.5)  # seconds before each retry
_GIVE_UP = 10.0  # no retry starts later than this after the first attempt
_ERRORS: dict[int, type[DemurError]] = {
    kind.status: kind
    for kind in (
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


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: Iterator[bytes]


class Transport(ABC):
    """Every write is safe to send again, so any request is retried unless `hurried`."""

    name: str  # for messages; it holds no password
    identity: str  # the same for every client of one store

    def open(self) -> None:  # noqa: B027
        """Get ready for requests. What fails here is not worth a retry."""

    @abstractmethod
    def exchange(
        self, method: str, target: str, body: bytes, hurried: bool
    ) -> AbstractContextManager[Reply]: ...

    @abstractmethod
    def close(self) -> None: ...

    def request(self, method: str, target: str, body: bytes = b"", *, hurried: bool = False) -> JsonObject:
        self.open()
        pauses = _Pauses(hurried)
        while True:
            try:
                with self.exchange(method, target, body, hurried) as reply:
                    self._check(reply)
                    return self._object(b"".join(reply.body))
            except UnavailableError as error:
                pauses.wait(error)

    def lines(self, target: str) -> Generator[JsonObject, None, None]:
        """A stream of JSON Lines. One that is cut short ends in an error."""
        self.open()
        pauses = _Pauses(hurried=False)
        with ExitStack() as stack:
            while True:
                try:
                    reply = stack.enter_context(self.exchange("GET", target, b"", False))
                    self._check(reply)
                    break
                except UnavailableError as error:
                    stack.close()
                    pauses.wait(error)
            count, rest = 0, b""
            for chunk in reply.body:
                *whole, rest = (rest + chunk).split(b"\n")
                for text in whole:
                    if "error" in (line := self._object(text, exact=True)):
                        raise UnavailableError(f"{self.name} failed part-way through its reply. Try again.")
                    count += 1
                    yield line
            if rest or reply.headers.get("Demur-Lines") != str(count):
                raise UnavailableError(f"The reply from {self.name} was cut short. Try again.")

    def _object(self, text: bytes, *, exact: bool = False) -> JsonObject:
        with suppress(ValueError):
            # Only `jsontext` keeps a key that an invalid output repeats, and only it is slower.
            value = jsontext.loads(text) if exact or b'"output":' in text else json.loads(text)
            if isinstance(value, dict):
                return value
        raise UnavailableError(f"The reply from {self.name} is not Demur's. Check the URL, and any proxy.")

    def _check(self, reply: Reply) -> None:
        if reply.status < 300:
            return
        problem: Json = None
        with suppress(ValueError):
            problem = json.loads(b"".join(reply.body))
        if not (isinstance(problem, dict) and {"code", "detail", "errors"} <= problem.keys()):
            moved = f", pointing to {reply.headers['Location']}" if "Location" in reply.headers else ""
            fix = "the URL, and any proxy" if reply.status < 500 else "that Demur is running behind it"
            detail = f"{self.name} replied {reply.status}{moved}, and not as Demur. Check {fix}."
            problem = {"detail": detail, "code": "not_demur", "errors": []}
        error = _ERRORS.get(reply.status, InputError if reply.status < 500 else UnavailableError)(
            problem["detail"],
            code=problem["code"],
            errors=[FieldError(each["field"], each["message"]) for each in problem["errors"]],
        )
        if isinstance(error, UnavailableError):
            after = reply.headers.get("Retry-After", "")
            error.retry_after = int(after) if after.isdecimal() else 0
        raise error


class _Pauses:
    def __init__(self, hurried: bool) -> None:
        self._left = [] if hurried else list(_PAUSES)
        self._until = time.monotonic() + _GIVE_UP

    def wait(self, error: UnavailableError) -> None:
        """Sleep until the next attempt, or raise the error if there is to be none."""
        if not self._left:
            raise error
        # The jitter keeps many clients from coming back at one instant.
        pause = max(self._left.pop(0), error.retry_after) * random.uniform(1, 1.25)
        if time.monotonic() + pause > self._until:
            raise error
        time.sleep(pause)


def encode(value: Json, path: str = "") -> bytes:
    """A request's JSON, or an error that names what JSON cannot hold."""
    try:
        return jsontext.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        found = jsontext.find_errors(value, path, repeats=True) or [FieldError(path, f"is not JSON: {error}")]
        raise InputError.naming(found) from None
