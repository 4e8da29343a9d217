"""The secrets that tickets are sealed with, where DEMUR_SECRET gives none. They are numbered from 1."""

from secrets import token_hex

from sqlalchemy import Connection, delete, func, select

from demur.domain import clock, limits
from demur.store.connection import compiled_queries
from demur.store.connection.database import Database, upsert
from demur.store.tables import secrets

_SECRET_BYTES = 32

_NEWEST_FIRST = select(secrets.c.secret).order_by(secrets.c.number.desc())
_HIGHEST_NUMBER = select(func.coalesce(func.max(secrets.c.number), 0))
_ADD = upsert(lambda insert: insert(secrets).inline().on_conflict_do_nothing())


def every(connection: Connection) -> list[str]:
    """Return the secrets that open tickets, with the newest first."""
    return [row.secret for row in compiled_queries.run(connection, _NEWEST_FIRST, {})]


def current(database: Database) -> str:
    """Return the secret to seal with. It is made on first use."""
    with database.connect() as connection:
        existing = every(connection)
    if existing:
        return existing[0]
    with database.write() as connection:
        _add(connection, number=1)
        return every(connection)[0]


def rotate(database: Database, *, void: bool = False) -> None:
    """Seal with a new secret from now on.

    An old secret stays until its last ticket must have expired. With `void`, all the old ones go at once.
    """
    with database.write() as connection:
        number = connection.execute(_HIGHEST_NUMBER).scalar_one() + 1
        _add(connection, number)
        if void:
            oldest_needed = number
        else:
            # The secret that was in use when the oldest live ticket could have been issued.
            earliest_issue = clock.now() - limits.TICKET_SECONDS * clock.SECOND
            in_use_then = _HIGHEST_NUMBER.where(secrets.c.created < earliest_issue)
            oldest_needed = connection.execute(in_use_then).scalar_one()
        connection.execute(delete(secrets).where(secrets.c.number < oldest_needed))


def _add(connection: Connection, number: int) -> None:
    """Add a secret, unless another process has just added one with this number."""
    row = {"number": number, "secret": token_hex(_SECRET_BYTES), "created": clock.now()}
    connection.execute(_ADD(connection), row)
