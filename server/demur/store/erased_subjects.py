"""Remembering whose data was erased and when, so that a late copy of it cannot be stored again.

Only a hash of each name is kept. An erasure in some features only is kept under a hash for each of them.
"""

import hashlib
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, func, select

from demur.domain import clock
from demur.store.tables import erasures
from demur.store.transaction import inserting

_ADVISORY_LOCK = int.from_bytes(b"erasure")

_REMEMBER = inserting(erasures, "at")
_ERASURES = (
    select(erasures)
    .where(erasures.c.subject_hash.in_(bindparam("hashes", expanding=True)))
    .order_by(erasures.c.at)
)


def subject_hash(subject: str) -> str:
    """Return the hash that stands for a person in the tables `erasures` and `cases`."""
    return hashlib.sha256(f"subject:{subject}".encode()).hexdigest()[:32]


def _hash_in_feature(subject: str, feature_name: str) -> str:
    return hashlib.sha256(f"feature:{feature_name}:subject:{subject}".encode()).hexdigest()[:32]


def remember(connection: Connection, subject: str, feature_names: list[str] | None) -> None:
    """Note that a subject is erased as of now, in the named features or else in all.

    First wait for the writes that called `delay_erasures`.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    hashes = [subject_hash(subject)]
    if feature_names is not None:
        hashes = [_hash_in_feature(subject, name) for name in feature_names]
    for digest in hashes:
        connection.execute(_REMEMBER(connection), {"subject_hash": digest, "at": clock.now()})


def delay_erasures(connection: Connection) -> None:
    """Keep any erasure from starting until this transaction ends.

    Otherwise one could start after `erasure_times` found none, and end before our rows could be found.
    On SQLite the write lock already does this.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock_shared(_ADVISORY_LOCK)))


def erasure_times(connection: Connection, feature_name: str, people: Iterable[str | None]) -> dict[str, int]:
    """Return when each of these people was last erased from a feature, for those who were."""
    names = {}
    for name in filter(None, people):
        names[subject_hash(name)] = name
        names[_hash_in_feature(name, feature_name)] = name
    if not names:
        return {}
    rows = connection.execute(_ERASURES, {"hashes": list(names)})
    # The rows come oldest first, so a person's latest erasure is the one that stays.
    return {names[row.subject_hash]: row.at for row in rows}
