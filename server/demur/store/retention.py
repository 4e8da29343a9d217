"""Deleting decisions that nothing holds (law 4)."""

from sqlalchemy import bindparam, delete, exists, select, true, tuple_, union, update

from demur.domain import clock
from demur.domain.resolution import DISMISSED, RECEIPT
from demur.store import answer_queries, case_sync, counts, features
from demur.store.connection.database import Database, yield_write_lock
from demur.store.features import FeatureRow
from demur.store.tables import answers, decisions, pins
from demur.store.transaction import FeatureTransaction, write_transaction

a, d = answers.c, decisions.c

CHUNK = 500

_EXPIRED = (
    select(d.arrived, d.pk)
    .where(d.feature_pk == bindparam("feature"), d.arrived <= bindparam("until"))
    .where(
        tuple_(d.arrived, d.pk)
        > tuple_(bindparam("arrived", type_=d.arrived.type), bindparam("pk", type_=d.pk.type))
    )
    .where(
        ~exists().where(a.decision_pk == d.pk, a.holds == true()), ~exists().where(pins.c.decision_pk == d.pk)
    )
    .order_by(d.arrived, d.pk)
    .limit(CHUNK)
)


def prune(database: Database, feature: FeatureRow) -> int:
    """Prune in short transactions, so that live traffic goes on beside it."""
    keep_days = feature.definition(database).keep_days
    if keep_days is None:
        return 0
    until, arrived, pk, deleted = clock.now() - keep_days * clock.DAY, 0, 0, 0
    while True:
        with write_transaction(database, feature) as tx:
            rows = tx.run(_EXPIRED, until=until, arrived=arrived, pk=pk)
            if pks := [row.pk for row in rows]:
                counts.fold(tx, pks)
                settle_remains(tx, remove(tx, pks), "retracted")
        deleted += len(rows)
        if len(rows) < CHUNK:
            return deleted
        arrived, pk = rows[-1]
        yield_write_lock()


def prune_all(database: Database) -> int:
    with database.connect() as connection:
        every = features.every(connection)
    return sum(prune(database, feature) for feature in every)


def remove(tx: FeatureTransaction, pks: list[int]) -> set[tuple[str, str]]:
    """Delete decisions with all that hangs on them. Gives the items that must be settled again."""
    gone = answers.alias("gone")
    on_twin = (
        (gone.c.feature_pk == a.feature_pk) & (gone.c.input_hash == a.input_hash) & (gone.c.item == a.item)
    )
    touched = union(
        select(a.input_hash, a.item)
        .join_from(gone, answers, on_twin)
        .where(gone.c.decision_pk.in_(pks), a.decision_pk.not_in(pks), a.state != RECEIPT),
        select(a.input_hash, a.item).where(a.decision_pk.in_(pks), a.holds == true()),
        select(pins.c.input_hash, pins.c.item).where(pins.c.decision_pk.in_(pks)),
    )
    items = {(row.input_hash, row.item) for row in tx.connection.execute(touched)}
    tx.connection.execute(delete(decisions).where(d.pk.in_(pks)))
    return items


def settle_remains(tx: FeatureTransaction, items: set[tuple[str, str]], cause: str) -> None:
    """What a deleted answer alone had dismissed goes with it, or it would come back to life."""
    for input_hash, item in items:
        states = case_sync.settle_answers(tx, item, answer_queries.of_twins(tx, input_hash, item)).states
        for given, state in states.items():
            if given.state == DISMISSED != state:
                counts.fold_answer(tx, given.pk)
                tx.connection.execute(delete(answers).where(a.pk == given.pk))
                tx.connection.execute(
                    update(decisions).where(d.pk == given.decision_pk).values(answered=False)
                )
        case_sync.resettle(tx, input_hash, item, cause)
