"""Recording decisions, and reading one back."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection

from demur.domain import clock, jsontext
from demur.domain.decision import FrozenDecision
from demur.domain.errors import ConflictError, UnavailableError
from demur.domain.jsontext import quote
from demur.domain.payloads import DecisionInfo, RecordResult
from demur.domain.queue import SPOT_CHECK
from demur.store import erased_subjects, ranking
from demur.store.connection.database import Database
from demur.store.features import FeatureRow
from demur.store.tables import decisions
from demur.store.transaction import FeatureTransaction, StoredDecision, inserting

_FROZEN_COLUMNS = [field.name for field in fields(FrozenDecision) if field.name in decisions.c]


def record(
    database: Database, feature: FeatureRow, batch: Sequence[FrozenDecision]
) -> list[RecordResult | ConflictError]:
    """Store decisions in one transaction, and return a result or a refusal for each, in order."""
    rows = [row_of(feature, frozen) for frozen in batch]  # ranking takes time, so do it before locking

    def write(connection: Connection) -> list[RecordResult | ConflictError]:
        tx = FeatureTransaction(connection, feature)
        if len(batch) > 1:
            tx.lock()  # or two batches with the same ids in another order would deadlock
        erased_at = _erasure_times(tx, batch)
        # A late spool may hold decisions that were made before their subject's erasure.
        is_erased = [
            frozen.subject in erased_at and frozen.at <= erased_at[frozen.subject] for frozen in batch
        ]
        new_rows = [row for row, erased in zip(rows, is_erased, strict=True) if not erased]
        all_added = _add(tx, new_rows) == len(new_rows)

        results: list[RecordResult | ConflictError] = []
        for frozen, erased in zip(batch, is_erased, strict=True):
            if erased:
                results.append(_erased_error(frozen))
            elif all_added:
                results.append(_result(frozen, repeat=False))
            else:
                results.append(_compare_with_stored(frozen, tx.find(frozen.id)))
        return results

    return database.commit(write)


def _add(tx: FeatureTransaction, rows: list[dict[str, Any]]) -> int:
    """Insert the rows whose ids are new, and return how many that was."""
    if len(rows) <= 1 or tx.connection.dialect.name == "sqlite":
        return sum(tx.insert(decisions, row) for row in rows)
    return tx.connection.execute(inserting(decisions)(tx.connection), rows).rowcount  # in one round trip


def row_of(feature: FeatureRow, frozen: FrozenDecision) -> dict[str, Any]:
    """Build the row for a decision that arrives now."""
    now = clock.now()
    return {
        **{name: getattr(frozen, name) for name in _FROZEN_COLUMNS},
        **ranking.lowest_ranks(frozen),
        "feature_pk": feature.pk,
        "status": frozen.parsed.status,
        "arrived": now,
        "day": now // clock.DAY,
        "item_count": len(frozen.items),
        "hidden_count": len(frozen.ranks(SPOT_CHECK)),
        "answered": False,
    }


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


def _erasure_times(tx: FeatureTransaction, batch: Sequence[FrozenDecision]) -> dict[str, int]:
    """Return when these decisions' subjects were erased, and keep new erasures waiting until the commit."""
    subjects = [frozen.subject for frozen in batch if frozen.subject]
    if subjects:
        erased_subjects.delay_erasures(tx.connection)
    return erased_subjects.erasure_times(tx.connection, tx.feature.name, subjects)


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
