"""The secrets that tickets are sealed with, where DEMUR_SECRET gives none."""

from secrets import token_hex

from sqlalchemy import Connection, delete, func, select

from demur.domain import clock, limits
from demur.store.connection import compiled_queries
from demur.store.connection.database import Database, upsert
from demur.store.tables import secrets

s = secrets.c

_EVERY = select(s.secret).order_by(s.number.desc())
_ADD = upsert(lambda insert: insert(secrets).inline().on_conflict_do_nothing())


def every(connection: Connection) -> list[str]:
    """The newest first."""
    return [row.secret for row in compiled_queries.run(connection, _EVERY, {})]


def current(database: Database) -> str:
    """The secret to seal with, which is made on first use."""
    with database.connect() as connection:
        if found := every(connection):
            return found[0]
    with database.write() as connection:
        _add(connection, 1)
        return every(connection)[0]


def rotate(database: Database, *, void: bool = False) -> None:
    """Seal with a new secret from now on. An old one opens tickets until its last can have expired."""
    with database.write() as connection:
        number = (connection.scalar(select(func.max(s.number))) or 0) + 1
        _add(connection, number)
        long_ago = clock.now() - limits.TICKET_SECONDS * clock.SECOND
        oldest = number if void else connection.scalar(select(func.max(s.number)).where(s.created < long_ago))
        connection.execute(delete(secrets).where(s.number < (oldest or 0)))


def _add(connection: Connection, number: int) -> None:
    connection.execute(_ADD(connection), {"number": number, "secret": token_hex(32), "created": clock.now()})
