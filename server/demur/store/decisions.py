"""Recording decisions."""

from collections.abc import Sequence

from sqlalchemy import Connection

from demur.domain import clock, jsontext
from demur.domain.decision import FrozenDecision
from demur.domain.errors import ConflictError, UnavailableError
from demur.domain.jsontext import JsonObject, quote
from demur.domain.queue import RANKS, SPOT_CHECK
from demur.store.connection.database import Database, upsert
from demur.store.features import FeatureRow
from demur.store.tables import decisions
from demur.store.transaction import FeatureTransaction, StoredDecision

_INSERT = upsert(lambda insert: insert(decisions).inline().on_conflict_do_nothing())


def record(
    database: Database, feature: FeatureRow, batch: Sequence[FrozenDecision]
) -> list[JsonObject | ConflictError]:
    rows = [row_of(feature, frozen) for frozen in batch]  # before the lock is taken

    def write(connection: Connection) -> list[JsonObject | ConflictError]:
        tx = FeatureTransaction(connection, feature)
        if len(batch) > 1:
            tx.lock()  # or two batches with the same ids in another order would deadlock
        if add(tx, rows) == len(batch):
            return [_reply(frozen, repeat=False) for frozen in batch]
        return [_compare(frozen, tx.find(frozen.id)) for frozen in batch]

    return database.commit(write)


def add(tx: FeatureTransaction, rows: list[JsonObject]) -> int:
    """Insert the rows whose ids are new, and count them."""
    statement = _INSERT(tx.connection)
    return (
        tx.execute_write(statement, rows[0]).changed
        if len(rows) == 1
        else tx.connection.execute(statement, rows).rowcount
    )


def row_of(feature: FeatureRow, frozen: FrozenDecision) -> JsonObject:
    ranks = {why: rank(frozen) for why, rank in RANKS.items()}
    now = clock.now()
    return {
        "feature_pk": feature.pk,
        "version": frozen.version,
        "id": frozen.id,
        "status": frozen.parsed.status,
        "arrived": now,
        "day": now // clock.DAY,
        "at": frozen.at,
        "domain": frozen.domain,
        "subject": frozen.subject,
        "model": frozen.model,
        "attempts": frozen.attempts,
        "item_count": len(frozen.items),
        "hidden_count": len(ranks[SPOT_CHECK]),
        "seed": frozen.seed,
        "answered": False,
        **{why: min(ranked.values(), default=None) for why, ranked in ranks.items()},
        "meta_text": frozen.meta_text,
        "output_text": frozen.output_text,
        "input_text": frozen.input_text,
    }


def _compare(frozen: FrozenDecision, stored: StoredDecision | None) -> JsonObject | ConflictError:
    if stored is None:
        raise UnavailableError(f"Decision {quote(frozen.id)} was pruned at this very moment. Send it again.")
    if stored.seed == frozen.seed:
        return _reply(frozen, repeat=False)
    if stored.repeats(frozen):
        return _reply(stored, repeat=True)
    return ConflictError.at(
        "id",
        f"{quote(frozen.id)} is already recorded with another input or output, which stays as it is. "
        "Give this decision an id of its own.",
    )


def _reply(frozen: FrozenDecision, *, repeat: bool) -> JsonObject:
    parsed = frozen.parsed
    return {"id": frozen.id, "status": parsed.status, "problems": parsed.problems, "repeat": repeat}


def describe(stored: StoredDecision) -> JsonObject:
    return {
        "id": stored.id,
        "status": stored.parsed.status,
        "problems": stored.parsed.problems,
        "version": stored.version,
        "domain": stored.domain,
        "subject": stored.subject,
        "model": stored.model,
        "attempts": stored.attempts,
        "at": clock.to_text(stored.at),
        "arrived": clock.to_text(stored.arrived),
        "meta": jsontext.loads(stored.meta_text or "{}"),
        "input": stored.input,
        "output": jsontext.loads(stored.output_text),
    }
