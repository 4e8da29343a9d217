"""Keys. Only a hash is stored; a key is 256 random bits, so a fast hash is enough."""

import hashlib
import secrets
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from demur.domain import clock, jsontext, limits
from demur.domain.errors import ConflictError, InputError, NotFoundError
from demur.domain.jsontext import JsonObject, quote
from demur.store.connection import compiled_queries
from demur.store.connection.database import Database, upsert
from demur.store.features import FeatureRow
from demur.store.tables import features, keys

RECORD, REVIEW, ADMIN = ROLES = ("record", "review", "admin")

k = keys.c

_FIND = (
    select(k.name.label("caller"), k.role, features)
    .outerjoin_from(keys, features, features.c.name == bindparam("feature"))
    .where(k.hash == bindparam("hash"), k.revoked.is_(None))
)
_ADD = upsert(lambda insert: insert(keys).inline().on_conflict_do_nothing())


class Caller(NamedTuple):
    name: str
    role: str


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def _check_name(name: str) -> None:
    if not name.strip() or len(name) > limits.NAME_CHARS or jsontext.text_error(name):
        raise InputError(
            f"{quote(name)} cannot name a key. Use 1 to {limits.NAME_CHARS} ordinary characters."
        )


def create(database: Database, name: str, role: str) -> str:
    _check_name(name)
    key = f"demur_{secrets.token_hex(32)}"
    with database.write() as connection:
        row = {"name": name, "role": role, "hash": _hash(key), "created": clock.now()}
        if not connection.execute(_ADD(connection), row).rowcount:
            raise ConflictError(f"{quote(name)} already has a key. Revoke it first, or use another name.")
    return key


def revoke(database: Database, name: str) -> None:
    _check_name(name)
    with database.write() as connection:
        live = update(keys).where(k.name == name, k.revoked.is_(None))
        if not connection.execute(live.values(revoked=clock.now())).rowcount:
            raise NotFoundError(f"{quote(name)} has no key in use. See: demur key list")


def every(database: Database) -> list[JsonObject]:
    with database.connect() as connection:
        return [
            {
                "name": row.name,
                "role": row.role,
                "created": clock.to_text(row.created),
                "revoked": row.revoked and clock.to_text(row.revoked),
            }
            for row in connection.execute(select(keys).order_by(k.pk))
        ]


def caller(connection: Connection, key: str, feature: str) -> tuple[Caller | None, FeatureRow | None]:
    """Whose key it is and, in the same round trip, the feature that they ask about."""
    row = compiled_queries.run(connection, _FIND, {"hash": _hash(key), "feature": feature}).first()
    if row is None:
        return None, None
    return Caller(*row[:2]), None if row[2] is None else FeatureRow(*row[2:])
