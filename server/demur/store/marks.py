"""Marks: notes that an item is worth asking about first. A mark is never an answer (law 2).

A `flagged` mark is someone's thumbs-down, with their comment. A `versions_differ` mark says that another
version of the feature decided the item otherwise. Either counts for as long as the queue's window, and is
deleted with its decision.
"""

import hashlib

from sqlalchemy import bindparam, exists, false, select

from demur.domain import clock
from demur.domain.answers import DEFERRED
from demur.domain.payloads import Mark, MarkKind
from demur.store.connection.compiled_queries import Rows
from demur.store.connection.database import upsert
from demur.store.tables import answers, decisions, marks
from demur.store.transaction import FeatureTransaction, StoredDecision

_MAX_SHOWN = 20  # of one item's marks

_KEY = ["decision_pk", "item", "because", "note_hash"]
_ADD = upsert(lambda insert: insert(marks).inline().on_conflict_do_nothing())
_RENEW = upsert(
    lambda insert: (
        insert(marks)
        .inline()
        .on_conflict_do_update(
            index_elements=_KEY, set_={"note": insert(marks).excluded.note, "at": insert(marks).excluded.at}
        )
    )
)
_IS_ANSWERED = exists().where(
    answers.c.decision_pk == marks.c.decision_pk,
    answers.c.item == marks.c.item,
    answers.c.is_viewer == false(),
    answers.c.answer != DEFERRED,
)
_DOMAIN = select(decisions.c.domain).where(decisions.c.pk == marks.c.decision_pk).scalar_subquery()
_RECENT = (
    select(marks.c.decision_pk, marks.c.item, marks.c.at)
    .where(marks.c.feature_pk == bindparam("feature"), marks.c.because == bindparam("because"))
    .where(marks.c.at >= bindparam("since"), ~_IS_ANSWERED)
    .order_by(marks.c.at.desc())
    .limit(bindparam("limit"))
)
_RECENT_IN_DOMAIN = _RECENT.where(bindparam("domain") == _DOMAIN)
_OF_ITEM = (
    select(marks.c.because, marks.c.note)
    .where(marks.c.decision_pk == bindparam("decision"), marks.c.item == bindparam("item"))
    .order_by(marks.c.pk)
    .limit(_MAX_SHOWN)
)


def add(
    tx: FeatureTransaction, decision: StoredDecision, item: str, because: MarkKind, note: str | None
) -> None:
    """Mark an item. It keeps a flag for each comment, and only the latest difference of versions."""
    decision.require_ok()
    decision.require_item(item)
    statement, note_hash = _RENEW, ""
    if because == "flagged":
        statement = _ADD
        note_hash = hashlib.sha256((note or "").encode()).hexdigest()[:32]
    row = {
        "feature_pk": tx.feature.pk,
        "decision_pk": decision.pk,
        "item": item,
        "because": because,
        "note_hash": note_hash,
        "note": note,
        "at": clock.now(),
    }
    tx.execute_write(statement(tx.connection), row)


def recent(tx: FeatureTransaction, because: MarkKind, since: int, domain: str | None, limit: int) -> Rows:
    """Return the `decision_pk`, `item` and `at` of the latest marks on items that nobody has answered."""
    if domain is None:
        return tx.run(_RECENT, because=because, since=since, limit=limit)
    return tx.run(_RECENT_IN_DOMAIN, because=because, since=since, limit=limit, domain=domain)


def of_item(tx: FeatureTransaction, decision_pk: int, item: str) -> list[Mark]:
    """Return an item's marks, oldest first."""
    rows = tx.run(_OF_ITEM, decision=decision_pk, item=item)
    return [{"because": row.because, "note": row.note} for row in rows]
