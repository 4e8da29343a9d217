"""What a handler is given: the app's shared state, and who is asking, once their key has been checked."""

import itertools
import time
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from flask import current_app, request
from sqlalchemy import Connection

from demur.domain import clock, jsontext, limits
from demur.domain.answers import Person
from demur.domain.errors import ForbiddenError, RateLimitedError, UnauthorizedError
from demur.domain.jsontext import quote
from demur.store import keys
from demur.store.connection.database import Database
from demur.store.features import FeatureRow
from demur.store.keys import ADMIN, RECORD, REVIEW, Caller, Role

# Who may call a route: the roles whose keys may, or none for a route that needs no key.
Access = tuple[Role, ...]
PUBLIC: Access = ()
ADMIN_ONLY: Access = (ADMIN,)
RECORDERS: Access = (RECORD, ADMIN)
REVIEWERS: Access = (REVIEW, ADMIN)
RECORDERS_AND_REVIEWERS: Access = (RECORD, REVIEW, ADMIN)

# The key of the WSGI environ that a client sets to `(reviewer,)` when it mounts the app in its own process.
# It is a tuple because headers and environment variables can put only text there, so it cannot be forged.
LOCAL = "demur.local"

_WINDOW_SECONDS = 60


@dataclass(frozen=True)
class Settings:
    """The limits that an app applies to requests."""

    origins: tuple[str, ...] = ()  # those that may use the widget routes; empty means any
    decision_bytes: int = field(default_factory=limits.decision_bytes)
    ticket_rate: int = limits.TICKET_RATE  # widget requests a minute with one ticket
    address_rate: int = limits.ADDRESS_RATE  # widget requests a minute from one address


class Throttle:
    """A rate limit. It counts each sender's requests for a minute, and then forgets them all.

    It has no lock, which a forked child could inherit held. At worst, a request or two at the turn of a
    minute go uncounted.
    """

    def __init__(self, requests_per_minute: int, sender_noun: str) -> None:
        self._requests_per_minute = requests_per_minute
        self._sender_noun = sender_noun
        self._start_window()

    def admit(self, sender: Hashable) -> None:
        """Count a request, and raise RateLimitedError if the sender has made too many."""
        now = time.monotonic()
        if now >= self._window_end:
            self._start_window()
        earlier_requests = next(self._counters[sender])
        if earlier_requests >= self._requests_per_minute:
            error = RateLimitedError(
                f"One {self._sender_noun} may make {self._requests_per_minute:,} requests a minute. Wait."
            )
            error.retry_after = int(self._window_end - now) + 1
            raise error

    def _start_window(self) -> None:
        self._counters: dict[Hashable, Iterator[int]] = defaultdict(itertools.count)
        self._window_end = time.monotonic() + _WINDOW_SECONDS


@dataclass(frozen=True)
class AppState:
    """What all the requests to one app share."""

    database: Database
    settings: Settings
    address_throttle: Throttle
    ticket_throttle: Throttle


def app_state() -> AppState:
    """Return the state of the app that is serving the current request."""
    state: AppState = current_app.extensions["demur"]
    return state


class RequestContext(NamedTuple):
    """One request, after its key has been checked."""

    database: Database
    settings: Settings
    caller: Caller | None = None  # None on a public route
    feature_name: str = ""  # from the path, if it has one
    declared_feature: FeatureRow | None = None  # None if the path names none, or one that is not declared yet

    @property
    def feature(self) -> FeatureRow:
        """The feature that the path names."""
        assert self.declared_feature is not None, "This route's path names no declared feature."
        return self.declared_feature

    @property
    def is_admin(self) -> bool:
        """Whether the caller has an admin key, or is the client that mounted the app."""
        return self.caller is not None and self.caller.role == ADMIN

    @property
    def feature_limit(self) -> list[str] | None:
        """The only features that the caller may use, or None for all.

        A feature in the path has been checked already. A route whose path names none must keep to these.
        """
        assert self.caller is not None, "A public route has no key."
        return self.caller.features

    def reviewer(self, name: str | None) -> Person:
        """Return the reviewer that the request speaks for. Only an admin may name someone else."""
        assert self.caller is not None, "A public route has no reviewer."
        if name not in (None, self.caller.name) and not self.is_admin:
            message = f"This key answers as {quote(self.caller.name)}. Leave it out, or use an admin key."
            raise ForbiddenError.at("reviewer", message)
        return Person(name or self.caller.name)


def authorize(connection: Connection, access: Access, feature_name: str) -> tuple[Caller, FeatureRow | None]:
    """Return who is calling, or raise an error if they may not call the route.

    The query that finds the key also finds the named feature, which saves every request a round trip. So the
    feature is returned too, if it came that way.
    """
    local = request.environ.get(LOCAL)
    if type(local) is tuple:
        return Caller(name=local[0], role=ADMIN), None
    name_to_find = feature_name
    if jsontext.text_error(feature_name):
        name_to_find = ""  # the database cannot take it, and it is refused once the key has been checked
    caller, feature = keys.find_caller(connection, _bearer_key(), name_to_find)
    if caller is None:
        raise UnauthorizedError("The key is unknown or revoked. Make one with: demur key create")
    if caller.expires is not None and caller.expires <= clock.now():
        raise UnauthorizedError("The link has expired. Make a new one with: demur link", code="link_expired")
    if caller.role not in access:
        allowed = " or ".join(access)
        raise ForbiddenError(f"A {caller.role} key cannot do this. Use a key for {allowed}.")
    if feature_name and caller.features is not None and feature_name not in caller.features:
        # The same whether or not the feature exists, so that a tenant cannot learn another's name.
        own_names = ", ".join(caller.features)
        raise ForbiddenError(f"This key cannot use {quote(feature_name)}. It is limited to: {own_names}.")
    return caller, feature


def _bearer_key() -> str:
    header: str = request.environ.get("HTTP_AUTHORIZATION", "")
    scheme, _, key = header.partition(" ")
    if scheme.lower() != "bearer" or not key.strip():
        raise UnauthorizedError("This needs a key. Set DEMUR_KEY, or send: Authorization: Bearer KEY")
    return key.strip()
