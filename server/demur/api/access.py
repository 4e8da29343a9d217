"""Who may call a route, and checking the key that a request brings."""

from dataclasses import dataclass

from flask import request
from sqlalchemy import Connection

from demur.api.context import LOCAL
from demur.domain import clock, jsontext
from demur.domain.errors import ForbiddenError, UnauthorizedError
from demur.domain.jsontext import quote
from demur.store import keys
from demur.store.features import FeatureRow
from demur.store.keys import ADMIN, READ, RECORD, REVIEW, Caller, Role


@dataclass(frozen=True)
class Access:
    """The roles whose keys may call a route."""

    roles: tuple[Role, ...]
    needs_key: bool = True

    def for_reading(self) -> "Access":
        """Return the access to a route that only reads: a read key may read whatever a review key may."""
        if REVIEW in self.roles:
            return Access(roles=(READ, *self.roles))
        return self


PUBLIC = Access(roles=(), needs_key=False)
ADMIN_ONLY = Access(roles=(ADMIN,))
RECORDERS = Access(roles=(RECORD, ADMIN))
REVIEWERS = Access(roles=(REVIEW, ADMIN))
RECORDERS_AND_REVIEWERS = Access(roles=(RECORD, REVIEW, ADMIN))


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
    if caller.role not in access.roles:
        allowed = " or ".join(access.roles)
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
