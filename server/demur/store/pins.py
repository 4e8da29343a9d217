"""Pinning agreed items, and decisions that have no item to agree with."""

from sqlalchemy import delete

from demur.domain import clock
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.domain.resolution import STANDS
from demur.store import answer_queries, case_sync
from demur.store.case_sync import WHOLE
from demur.store.connection.database import upsert
from demur.store.tables import pins
from demur.store.transaction import FeatureTransaction, StoredDecision

_SET = upsert(
    lambda insert: (new := insert(pins).inline()).on_conflict_do_update(
        index_elements=["decision_pk", "item"], set_={"shape": new.excluded.shape, "note": new.excluded.note}
    )
)


def pin(
    tx: FeatureTransaction, decision: StoredDecision, item: str | None, shape: str, note: str | None
) -> list[str]:
    """The ids of the cases that the pin holds in force."""
    row = {"feature_pk": tx.feature.pk, "decision_pk": decision.pk, "input_hash": decision.input_hash}
    ids = []
    for each in _pinnable(tx, decision, item):
        tx.connection.execute(
            _SET(tx.connection), {**row, "item": each, "shape": shape, "note": note, "at": clock.now()}
        )
        ids.append(case_sync.resettle(tx, decision.input_hash, each, "unpinned").cases[decision.pk])
    return ids


def unpin(tx: FeatureTransaction, decision: StoredDecision, item: str | None) -> int:
    statement = delete(pins).where(pins.c.decision_pk == decision.pk)
    if item is not None:
        decision.require_item(item)
        statement = statement.where(pins.c.item == item)
    items = tx.connection.scalars(statement.returning(pins.c.item)).all()
    for each in items:
        case_sync.resettle(tx, decision.input_hash, each, "unpinned")
    return len(items)


def _pinnable(tx: FeatureTransaction, decision: StoredDecision, item: str | None) -> list[str]:
    status = decision.parsed.status
    if status == "prose_only":
        raise InputError.at(
            "decision", f"{quote(decision.id)} cannot be pinned. {decision.parsed.problems[0]}"
        )
    if status != "ok" or not decision.items:
        if item is not None:
            raise InputError.at(
                "item", f"{quote(decision.id)} has no verdict to agree with. Pin it without an item."
            )
        return [WHOLE]
    if item is not None:
        decision.require_item(item)
        if item not in decision.parsed.item_verdicts:
            raise InputError.at(
                "item", f"{quote(item)} is unjudged, so there is no verdict to keep. Pin another."
            )
    given = answer_queries.of_decision(tx, decision.pk)
    agreed = [
        each
        for each in (decision.parsed.item_verdicts if item is None else [item])
        if any(one.is_reviewed and not one.disagrees and one.state == STANDS for one in given.get(each, []))
    ]
    if not agreed:
        what = f"any item of {quote(decision.id)}" if item is None else quote(item)
        raise InputError.at(
            "item",
            f"No reviewer's agreement stands on {what}, and a pin keeps only what was explicitly agreed. "
            "Agree with it in the review first, or settle its contest.",
        )
    return agreed
