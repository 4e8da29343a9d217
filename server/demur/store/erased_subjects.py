"""Remembering whose data was erased and when, so that a late copy of it cannot be stored again.

Only a hash of each name is kept.
"""

import hashlib
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, func, select

from demur.domain import clock
from demur.store.connection.database import upsert
from demur.store.tables import erasures

_ADVISORY_LOCK = int.from_bytes(b"erasure")

_REMEMBER = upsert(
    lambda insert: (
        insert(erasures)
        .inline()
        .on_conflict_do_update(index_elements=["subject_hash"], set_={"at": insert(erasures).excluded.at})
    )
)
_ERASURES = select(erasures).where(erasures.c.subject_hash.in_(bindparam("hashes", expanding=True)))


def subject_hash(subject: str) -> str:
    """Return the hash that stands for a person in the tables `erasures` and `cases`."""
    return hashlib.sha256(f"subject:{subject}".encode()).hexdigest()[:32]


def remember(connection: Connection, subject: str) -> None:
    """Note that a subject is erased as of now, once the writes that called `delay_erasures` have ended."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    connection.execute(_REMEMBER(connection), {"subject_hash": subject_hash(subject), "at": clock.now()})


def delay_erasures(connection: Connection) -> None:
    """Keep any erasure from starting until this transaction ends.

    Otherwise one could start after `erasure_times` found none, and end before our rows were there to be found.
    On SQLite the write lock already does this.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock_shared(_ADVISORY_LOCK)))


def erasure_times(connection: Connection, people: Iterable[str | None]) -> dict[str, int]:
    """Return when each of these people was last erased, for those who were."""
    names = {subject_hash(name): name for name in people if name}
    if not names:
        return {}
    rows = connection.execute(_ERASURES, {"hashes": list(names)})
    return {names[row.subject_hash]: row.at for row in rows}


def erased_since(connection: Connection, people: Iterable[str | None], moment: int) -> bool:
    """Return whether any of these people was erased at `moment` or later."""
    return any(erased_at >= moment for erased_at in erasure_times(connection, people).values())
