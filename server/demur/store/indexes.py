"""The indexes, which importing this module adds to the tables.

Only migrations are checked against it. Queries do not need it, and it loads PostgreSQL's dialect.
"""

from sqlalchemy import Index, Table, text

from demur.domain.queue import RANKED
from demur.store.tables import (
    actions,
    answers,
    cases,
    decisions,
    keys,
    marks,
    metadata,
    open_ranks,
    pins,
    report_counts,
    sealed_decisions,
)

__all__ = ["metadata"]


def _index(table: Table, name: str, *columns: str, where: str = "", unique: bool = False) -> None:
    condition = text(where) if where else None
    on = (table.c[column] for column in columns)
    Index(f"ix_{table.name}_{name}", *on, unique=unique, sqlite_where=condition, postgresql_where=condition)


_index(decisions, "arrived", "feature_pk", "arrived", "pk")
_index(decisions, "unreviewable", "feature_pk", "arrived", "status", where="status <> 'ok'")
_index(decisions, "subject", "subject", where="subject IS NOT NULL")
for _why in RANKED:
    _index(decisions, _why, "feature_pk", "answered", "day", _why, "pk", where=f"{_why} IS NOT NULL")
    _index(open_ranks, _why, "feature_pk", "day", _why, "pk", where=f"{_why} IS NOT NULL")

_ITEM = ("feature_pk", "input_hash", "item")
_index(pins, "twins", *_ITEM)
_index(cases, "twins", *_ITEM)
_index(answers, "twins", *_ITEM, "is_viewer", "person")

# Only viewers' answers have a `group_key` or an `output_hash`.
_index(answers, "groups", *_ITEM, "state", "group_key", "at", where="group_key IS NOT NULL")
_index(
    answers, "notes", *_ITEM, "state", "group_key", "at", where="group_key IS NOT NULL AND note IS NOT NULL"
)
_index(answers, "seen", "feature_pk", "input_hash", "output_hash", "person", where="output_hash IS NOT NULL")
_index(sealed_decisions, "fingerprint", "fingerprint")

_index(answers, "contested", "feature_pk", "at", where="state = 'contested'")
_index(answers, "deferred", "feature_pk", "person", "at", where="answer = 'deferred'")
_index(answers, "deferred_since", "feature_pk", "person", where="deferred_at IS NOT NULL")
_index(answers, "unconfirmed", "feature_pk", "at", where="is_viewer AND state IN ('reported', 'contested')")
_index(answers, "reviewers", "feature_pk", "input_hash", where="NOT is_viewer")
_index(answers, "undrawn", "feature_pk", "spot_rank", where="spot_rank IS NOT NULL")
_index(answers, "reviewed", "feature_pk", "at", where="NOT is_viewer AND answer <> 'deferred'")
_index(marks, "recent", "feature_pk", "because", "at")
_index(actions, "differs", "feature_pk", "differs", "arrived")
_index(cases, "decision", "decision_pk")
_index(keys, "name", "name", where="revoked IS NULL AND reviewer IS NULL", unique=True)
Index(
    "ix_report_counts_direction",
    *report_counts.c["feature_pk", "direction"],
    report_counts.c.viewers.desc(),
    report_counts.c.since,
)
