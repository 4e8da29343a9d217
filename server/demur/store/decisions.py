"""Recording decisions, and reading one back."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from demur.domain import clock, jsontext
from demur.domain.decision import FrozenDecision
from demur.domain.errors import ConflictError, UnavailableError
from demur.domain.jsontext import quote
from demur.domain.payloads import DecisionInfo, RecordResult
from demur.domain.queue import SPOT_CHECK
from demur.store import erased_subjects, ranking
from demur.store.connection.database import Database, upsert
from demur.store.features import FeatureRow
from demur.store.tables import decisions
from demur.store.transaction import FeatureTransaction, StoredDecision

DecisionRow = dict[str, Any]  # the values of a new row of `decisions`, by column

_INSERT = upsert(lambda insert: insert(decisions).inline().on_conflict_do_nothing())


def record(
    database: Database, feature: FeatureRow, batch: Sequence[FrozenDecision]
) -> list[RecordResult | ConflictError]:
    """Store decisions in one transaction, and return a result or a refusal for each, in order."""
    rows = [row_of(feature, frozen) for frozen in batch]  # ranking takes time, so do it before locking

    def write(connection: Connection) -> list[RecordResult | ConflictError]:
        tx = FeatureTransaction(connection, feature)
        if len(batch) > 1:
            tx.lock()  # or two batches with the same ids in another order would deadlock
        erased = _erased_indexes(connection, feature, batch)
        new_rows = [row for index, row in enumerate(rows) if index not in erased]
        all_added = add(tx, new_rows) == len(new_rows)

        results: list[RecordResult | ConflictError] = []
        for index, frozen in enumerate(batch):
            if index in erased:
                results.append(_erased_error(frozen))
            elif all_added:
                results.append(_result(frozen, repeat=False))
            else:
                results.append(_compare_with_stored(frozen, tx.find(frozen.id)))
        return results

    return database.commit(write)


def add(tx: FeatureTransaction, rows: list[DecisionRow]) -> int:
    """Insert the rows whose ids are new, and return how many that was."""
    statement = _INSERT(tx.connection)
    if not rows:
        return 0
    if len(rows) == 1:
        return tx.execute_write(statement, rows[0]).changed
    return tx.connection.execute(statement, rows).rowcount


def row_of(feature: FeatureRow, frozen: FrozenDecision) -> DecisionRow:
    """Build the row for a decision that arrives now."""
    now = clock.now()
    row: DecisionRow = {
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
        "hidden_count": len(frozen.ranks(SPOT_CHECK)),
        "seed": frozen.seed,
        "answered": False,
        "meta_text": frozen.meta_text,
        "output_text": frozen.output_text,
        "input_text": frozen.input_text,
    }
    for why, rank in ranking.lowest_ranks(frozen).items():
        row[why] = rank
    return row


def describe(stored: StoredDecision) -> DecisionInfo:
    """Return a decision as the API gives it."""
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


def _erased_indexes(connection: Connection, feature: FeatureRow, batch: Sequence[FrozenDecision]) -> set[int]:
    """Find the decisions that were made before their subject's erasure, as a late spool may hold."""
    if any(frozen.subject for frozen in batch):
        erased_subjects.delay_erasures(connection)
    erased_at = erased_subjects.erasure_times(connection, feature.name, [frozen.subject for frozen in batch])
    indexes = set()
    for index, frozen in enumerate(batch):
        if frozen.subject in erased_at and frozen.at <= erased_at[frozen.subject]:
            indexes.add(index)
    return indexes


def _erased_error(frozen: FrozenDecision) -> ConflictError:
    error = ConflictError.at(
        "subject",
        f"was erased after decision {quote(frozen.id)} was made, so it is not stored. Drop your copy.",
    )
    error.code = "erased"
    return error


def _compare_with_stored(
    frozen: FrozenDecision, stored: StoredDecision | None
) -> RecordResult | ConflictError:
    """Work out whether a decision was just stored, is a repeat, or conflicts with the one that has its id."""
    if stored is None:
        raise UnavailableError(f"Decision {quote(frozen.id)} was pruned at this very moment. Send it again.")
    if stored.seed == frozen.seed:
        return _result(frozen, repeat=False)
    if stored.repeats(frozen):
        return _result(stored, repeat=True)
    return ConflictError.at(
        "id",
        f"{quote(frozen.id)} is already recorded with another input or output, which stays as it is. "
        "Give this decision an id of its own.",
    )


def _result(frozen: FrozenDecision, *, repeat: bool) -> RecordResult:
    parsed = frozen.parsed
    return {"id": frozen.id, "status": parsed.status, "problems": parsed.problems, "repeat": repeat}
