"""Pruning: deleting expired reports, and the expired decisions that no disagreement or pin holds (law 4)."""

from sqlalchemy import bindparam, delete, exists, select, text, true, tuple_

from demur.domain import clock
from demur.store import counts, deletion, features
from demur.store.connection.database import Database
from demur.store.deletion import InputItem
from demur.store.features import FeatureRow
from demur.store.tables import answers, decisions, pins
from demur.store.transaction import FeatureTransaction

_LAST_PRUNED = tuple_(
    bindparam("arrived", type_=decisions.c.arrived.type), bindparam("pk", type_=decisions.c.pk.type)
)
_EXPIRED = (
    select(decisions.c.arrived, decisions.c.pk)
    .where(decisions.c.feature_pk == bindparam("feature"), decisions.c.arrived <= bindparam("until"))
    # Each step goes on from the last, so that decisions which are held are passed over only once.
    .where(tuple_(decisions.c.arrived, decisions.c.pk) > _LAST_PRUNED)
    .where(~exists().where(answers.c.decision_pk == decisions.c.pk, answers.c.holds == true()))
    .where(~exists().where(pins.c.decision_pk == decisions.c.pk))
    .order_by(decisions.c.arrived, decisions.c.pk)
    .limit(bindparam("limit"))
)
_EXPIRED_REPORTS = (
    select(answers.c.pk, answers.c.input_hash, answers.c.item)
    .where(answers.c.feature_pk == bindparam("feature"), answers.c.at <= bindparam("until"))
    .where(text("is_viewer AND state IN ('reported', 'contested')"))  # as the index has it
    .order_by(answers.c.at)
    .limit(bindparam("limit"))
)


def prune(database: Database, feature: FeatureRow) -> int:
    """Delete a feature's expired decisions, keeping their daily counts, and return how many there were."""
    _expire_reports(database, feature)
    keep_days = feature.definition(database).keep_days
    if keep_days is None:
        return 0
    until = clock.now() - keep_days * clock.DAY
    last_arrived = last_pk = 0

    def prune_some(tx: FeatureTransaction, limit: int) -> int:
        nonlocal last_arrived, last_pk
        rows = tx.run(_EXPIRED, until=until, arrived=last_arrived, pk=last_pk, limit=limit)
        if rows:
            pks = [row.pk for row in rows]
            counts.save_for_decisions(tx, pks)
            deletion.delete_decisions(tx, pks, "retracted")
            last_arrived, last_pk = rows[-1].arrived, rows[-1].pk
        return len(rows)

    return deletion.in_short_transactions(database, feature, prune_some)


def prune_all(database: Database) -> int:
    """Prune every feature, and return how many decisions were deleted."""
    with database.connect() as connection:
        all_features = features.every(connection)
    return sum(prune(database, feature) for feature in all_features)


def _expire_reports(database: Database, feature: FeatureRow) -> None:
    """Delete the reports that no reviewer has confirmed in time, which frees their decisions to expire."""
    report_days = feature.definition(database).report_days
    if report_days is None:
        return
    until = clock.now() - report_days * clock.DAY

    def expire_some(tx: FeatureTransaction, limit: int) -> int:
        rows = tx.run(_EXPIRED_REPORTS, until=until, limit=limit)
        if rows:
            pks = [row.pk for row in rows]
            counts.save_for_answers(tx, pks)
            tx.connection.execute(delete(answers).where(answers.c.pk.in_(pks)))
            deletion.resolve_after_delete(
                tx, {InputItem(row.input_hash, row.item) for row in rows}, "expired"
            )
        return len(rows)

    deletion.in_short_transactions(database, feature, expire_some)
