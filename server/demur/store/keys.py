"""The keys that callers of a server present, reviewers' links, and the secrets behind tickets.

A link is a review key that expires, covers one feature, and answers as a named reviewer. Only the hash of
either is stored. Each is 256 random bits, so a fast hash without salt is enough.

The secrets are numbered from 1, and seal tickets where DEMUR_SECRET gives none.
"""

import hashlib
from collections.abc import Sequence
from secrets import token_hex
from typing import Any, Final, Literal, NamedTuple, TypedDict, get_args

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from demur.domain import clock, jsontext, limits
from demur.domain.errors import ConflictError, InputError, NotFoundError
from demur.domain.feature import validate_name as validate_feature_name
from demur.domain.jsontext import quote
from demur.store.connection import compiled_queries
from demur.store.connection.database import Database, upsert
from demur.store.features import FeatureRow
from demur.store.features import find as find_feature
from demur.store.tables import features, keys, secrets

Role = Literal["read", "record", "review", "admin"]
READ: Final = "read"
RECORD: Final = "record"
REVIEW: Final = "review"
ADMIN: Final = "admin"
ROLES: Final[tuple[Role, ...]] = get_args(Role)

_KEY_BYTES = 32

_FIND_CALLER_AND_FEATURE = (
    select(keys.c.name.label("caller"), keys.c.role, keys.c.reach, keys.c.reviewer, keys.c.expires, features)
    .outerjoin_from(keys, features, features.c.name == bindparam("feature"))
    .where(keys.c.hash == bindparam("hash"), keys.c.revoked.is_(None))
)
_ADD = upsert(lambda insert: insert(keys).inline().on_conflict_do_nothing())
_NEWEST_FIRST = select(secrets.c.secret).order_by(secrets.c.number.desc())
_HIGHEST_NUMBER = select(func.coalesce(func.max(secrets.c.number), 0))
_ADD_SECRET = upsert(lambda insert: insert(secrets).inline().on_conflict_do_nothing())


class Caller(NamedTuple):
    """Who made a request, and what their key allows."""

    name: str  # under which they answer
    role: Role
    features: list[str] | None = None  # the only features that they may use, or None for all
    expires: int | None = None


class KeyInfo(TypedDict):
    """A key or a link as `demur key list` shows it. The times are ISO 8601."""

    name: str
    role: Role
    created: str
    revoked: str | None
    features: list[str] | None  # None for all
    reviewer: str | None  # of a link
    expires: str | None


class Link(NamedTuple):
    """A new link: the name under which it is listed, its secret, and when it expires."""

    name: str
    secret: str
    expires: int


def create(database: Database, name: str, role: Role, feature_names: Sequence[str] = ()) -> str:
    """Make a key and return it. It cannot be read again.

    With `feature_names` it reaches only those features, which need not be declared yet.
    """
    _validate_name(name)
    key = _new_key()
    row = {"name": name, "role": role, "hash": _hash(key), "created": clock.now()}
    if feature_names:
        row["reach"] = _write_reach(feature_names)
    with database.write() as connection:
        result = connection.execute(_ADD(connection), row)
        if result.rowcount == 0:
            raise ConflictError(f"{quote(name)} already has a key. Revoke it first, or use another name.")
    return key


def create_link(database: Database, feature_name: str, reviewer: str, lifetime: int) -> Link:
    """Make a link for one reviewer and one declared feature. Their earlier links keep working."""
    _validate_name(reviewer)
    reach = _write_reach([feature_name])
    now = clock.now()
    link = Link(name=f"{feature_name}/{reviewer}", secret=_new_key(), expires=now + lifetime)
    statement = insert(keys).values(
        name=link.name,
        role=REVIEW,
        hash=_hash(link.secret),
        created=now,
        reach=reach,
        reviewer=reviewer,
        expires=link.expires,
    )
    with database.write() as connection:
        find_feature(connection, feature_name)  # raises if there is none
        connection.execute(statement)
    return link


def revoke(database: Database, name: str) -> int:
    """Revoke the key or the links of this name, and every link of a reviewer of this name.

    Return how many links that was.
    """
    if jsontext.text_error(name):
        raise InputError(f"{quote(name)} cannot name a key. See: demur key list")
    is_theirs = (keys.c.name == name) | (keys.c.reviewer == name)
    statement = update(keys).where(is_theirs, keys.c.revoked.is_(None)).values(revoked=clock.now())
    with database.write() as connection:
        reviewers = connection.scalars(statement.returning(keys.c.reviewer)).all()
    if not reviewers:
        raise NotFoundError(f"{quote(name)} has no key in use. See: demur key list")
    return sum(reviewer is not None for reviewer in reviewers)


def every(database: Database) -> list[KeyInfo]:
    """Return every key and link, revoked and expired ones too, with the oldest first."""
    with database.connect() as connection:
        return [_describe(row) for row in connection.execute(select(keys).order_by(keys.c.pk))]


def find_caller(
    connection: Connection, key: str, feature_name: str
) -> tuple[Caller | None, FeatureRow | None]:
    """Return whose key it is and, from the same query, the feature that they ask about."""
    values = {"hash": _hash(key), "feature": feature_name}
    row = compiled_queries.run(connection, _FIND_CALLER_AND_FEATURE, values).first()
    if row is None:
        return None, None
    caller = Caller(row.reviewer or row.caller, row.role, _read_reach(row.reach), row.expires)
    if row.pk is None:
        return caller, None
    return caller, FeatureRow.from_row(row)


def ticket_secrets(connection: Connection) -> list[str]:
    """Return the secrets that open tickets, with the newest first."""
    return [row.secret for row in compiled_queries.run(connection, _NEWEST_FIRST, {})]


def sealing_secret(database: Database) -> str:
    """Return the secret to seal with. It is made on first use."""
    with database.connect() as connection:
        existing = ticket_secrets(connection)
    if existing:
        return existing[0]
    with database.write() as connection:
        _add_secret(connection, number=1)
        return ticket_secrets(connection)[0]


def rotate_secret(database: Database, *, void: bool = False) -> None:
    """Seal with a new secret from now on.

    An old secret stays until its last ticket must have expired. With `void`, all the old ones go at once.
    """
    with database.write() as connection:
        number = connection.execute(_HIGHEST_NUMBER).scalar_one() + 1
        _add_secret(connection, number)
        if void:
            oldest_needed = number
        else:
            # The secret that was in use when the oldest live ticket could have been issued.
            earliest_issue = clock.now() - limits.TICKET_SECONDS * clock.SECOND
            in_use_then = _HIGHEST_NUMBER.where(secrets.c.created < earliest_issue)
            oldest_needed = connection.execute(in_use_then).scalar_one()
        connection.execute(delete(secrets).where(secrets.c.number < oldest_needed))


def _add_secret(connection: Connection, number: int) -> None:
    """Add a secret, unless another process has just added one with this number."""
    row = {"number": number, "secret": token_hex(_KEY_BYTES), "created": clock.now()}
    connection.execute(_ADD_SECRET(connection), row)


def _describe(row: Any) -> KeyInfo:
    return {
        "name": row.name,
        "role": row.role,
        "created": clock.to_text(row.created),
        "revoked": _optional_time(row.revoked),
        "features": _read_reach(row.reach),
        "reviewer": row.reviewer,
        "expires": _optional_time(row.expires),
    }


def _optional_time(moment: int | None) -> str | None:
    if moment is None:
        return None
    return clock.to_text(moment)


def _write_reach(feature_names: Sequence[str]) -> str:
    """Join features' names with spaces, which no such name can hold."""
    return " ".join(sorted(set(map(validate_feature_name, feature_names))))


def _read_reach(text: str | None) -> list[str] | None:
    if text is None:
        return None
    return text.split()


def _new_key() -> str:
    return f"demur_{token_hex(_KEY_BYTES)}"


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def _validate_name(name: str) -> None:
    if not name.strip() or len(name) > limits.NAME_CHARS or jsontext.text_error(name):
        raise InputError(
            f"{quote(name)} cannot name a key or a reviewer. "
            f"Use 1 to {limits.NAME_CHARS} ordinary characters."
        )
