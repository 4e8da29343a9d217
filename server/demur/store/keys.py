"""The keys that callers of a server present.

Only a key's hash is stored. A key is 256 random bits, so a fast hash without salt is enough.
"""

import hashlib
import secrets
from typing import Final, Literal, NamedTuple, TypedDict, get_args

from sqlalchemy import Connection, bindparam, select, update

from demur.domain import clock, jsontext, limits
from demur.domain.errors import ConflictError, InputError, NotFoundError
from demur.domain.jsontext import quote
from demur.store.connection import compiled_queries
from demur.store.connection.database import Database, upsert
from demur.store.features import FeatureRow
from demur.store.tables import features, keys

Role = Literal["record", "review", "admin"]
RECORD: Final = "record"
REVIEW: Final = "review"
ADMIN: Final = "admin"
ROLES: Final[tuple[Role, ...]] = get_args(Role)

_KEY_BYTES = 32

_FIND_CALLER_AND_FEATURE = (
    select(keys.c.name.label("caller"), keys.c.role, features)
    .outerjoin_from(keys, features, features.c.name == bindparam("feature"))
    .where(keys.c.hash == bindparam("hash"), keys.c.revoked.is_(None))
)
_ADD = upsert(lambda insert: insert(keys).inline().on_conflict_do_nothing())


class Caller(NamedTuple):
    """Who made a request: the name of their key, and its role."""

    name: str
    role: Role


class KeyInfo(TypedDict):
    """A key as `demur key list` shows it. The times are ISO 8601."""

    name: str
    role: Role
    created: str
    revoked: str | None


def create(database: Database, name: str, role: Role) -> str:
    """Make a key and return it. It cannot be read again."""
    _validate_name(name)
    key = f"demur_{secrets.token_hex(_KEY_BYTES)}"
    row = {"name": name, "role": role, "hash": _hash(key), "created": clock.now()}
    with database.write() as connection:
        result = connection.execute(_ADD(connection), row)
        if result.rowcount == 0:
            raise ConflictError(f"{quote(name)} already has a key. Revoke it first, or use another name.")
    return key


def revoke(database: Database, name: str) -> None:
    """Revoke the key that is in use under this name."""
    _validate_name(name)
    statement = update(keys).where(keys.c.name == name, keys.c.revoked.is_(None)).values(revoked=clock.now())
    with database.write() as connection:
        result = connection.execute(statement)
        if result.rowcount == 0:
            raise NotFoundError(f"{quote(name)} has no key in use. See: demur key list")


def every(database: Database) -> list[KeyInfo]:
    """Return every key, revoked ones too, with the oldest first."""
    infos = []
    with database.connect() as connection:
        for row in connection.execute(select(keys).order_by(keys.c.pk)):
            info = KeyInfo(name=row.name, role=row.role, created=clock.to_text(row.created), revoked=None)
            if row.revoked is not None:
                info["revoked"] = clock.to_text(row.revoked)
            infos.append(info)
    return infos


def find_caller(
    connection: Connection, key: str, feature_name: str
) -> tuple[Caller | None, FeatureRow | None]:
    """Return whose key it is and, from the same query, the feature that they ask about."""
    values = {"hash": _hash(key), "feature": feature_name}
    row = compiled_queries.run(connection, _FIND_CALLER_AND_FEATURE, values).first()
    if row is None:
        return None, None
    caller = Caller(name=row.caller, role=row.role)
    if row.pk is None:
        return caller, None
    return caller, FeatureRow.from_row(row)


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def _validate_name(name: str) -> None:
    if not name.strip() or len(name) > limits.NAME_CHARS or jsontext.text_error(name):
        raise InputError(
            f"{quote(name)} cannot name a key. Use 1 to {limits.NAME_CHARS} ordinary characters."
        )
