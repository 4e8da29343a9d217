"""Pinning agreed items as cases, and decisions that have no item to agree with."""

from typing import Any

from sqlalchemy import Executable, bindparam, delete, false, select

from demur.domain import clock, jsontext
from demur.domain.answers import AGREED
from demur.domain.case import DEFAULT_SHAPE
from demur.domain.checks import expected_text, is_met, read_checks
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.domain.resolution import STANDS
from demur.store import case_sync
from demur.store.case_content import WHOLE_DECISION
from demur.store.connection.database import upsert
from demur.store.tables import answers, pins
from demur.store.transaction import FeatureTransaction, StoredDecision

_AGREED_ITEMS = select(answers.c.item).where(
    answers.c.decision_pk == bindparam("decision"),
    answers.c.is_viewer == false(),
    answers.c.answer == AGREED,
    answers.c.state == STANDS,
)


@upsert
def _set_pin(insert: Any) -> Executable:
    """Build the statement that adds a pin, or gives an existing one a new shape, note and checks."""
    new = insert(pins).inline()
    changes = {name: new.excluded[name] for name in ("shape", "note", "checks")}
    statement: Executable = new.on_conflict_do_update(index_elements=["decision_pk", "item"], set_=changes)
    return statement


def pin(
    tx: FeatureTransaction,
    decision: StoredDecision,
    item: str | None,
    shape: str | None,
    note: str | None,
    checks: list[Json] | None = None,
) -> list[str]:
    """Pin one item, or all that can be pinned if `item` is None. Return the ids of their cases.

    Given `checks`, the case asserts those in place of all that the model said about the item.
    """
    case_ids = []
    for pinned_item in _items_to_pin(tx, decision, item):
        row = {
            "feature_pk": tx.feature.pk,
            "decision_pk": decision.pk,
            "input_hash": decision.input_hash,
            "item": pinned_item,
            "shape": shape or DEFAULT_SHAPE,
            "checks": _chosen_checks(decision, pinned_item, checks),
            "note": note,
            "at": clock.now(),
        }
        tx.execute_write(_set_pin(tx.connection), row)
        in_force = case_sync.sync_item(tx, decision.input_hash, pinned_item, "unpinned")
        case_ids.append(in_force.by_pinned_decision[decision.pk])
    return case_ids


def unpin(tx: FeatureTransaction, decision: StoredDecision, item: str | None) -> int:
    """Remove one item's pin, or all of the decision's if `item` is None. Return how many were removed."""
    statement = delete(pins).where(pins.c.decision_pk == decision.pk)
    if item is not None:
        decision.require_item(item)
        statement = statement.where(pins.c.item == item)
    unpinned_items = tx.connection.scalars(statement.returning(pins.c.item)).all()
    for unpinned_item in unpinned_items:
        case_sync.sync_item(tx, decision.input_hash, unpinned_item, "unpinned")
    return len(unpinned_items)


def _chosen_checks(decision: StoredDecision, item: str, raw_checks: list[Json] | None) -> str | None:
    """Return a pin's own checks as JSON, or raise InputError unless the output meets each."""
    if not raw_checks:
        return None
    if item == WHOLE_DECISION:
        raise InputError.at("checks", f"{quote(decision.id)} has no item to check. Pin it without checks.")
    spec = decision.definition.spec
    checks = read_checks(raw_checks, item, decision.parsed, spec)
    for check in checks:
        if not is_met(check, decision.parsed, spec):
            raise InputError.at(
                "checks",
                f"The model's output does not meet this ({expected_text(check, decision.items)}), and a pin "
                "keeps only what it got right. Disagree with it instead.",
            )
    return jsontext.dumps(checks)


def _items_to_pin(tx: FeatureTransaction, decision: StoredDecision, item: str | None) -> list[str]:
    """Return the items that a request pins, or raise InputError if it can pin none."""
    parsed = decision.parsed
    if parsed.status == "prose_only":
        raise InputError.at("decision", f"{quote(decision.id)} cannot be pinned. {parsed.problems[0]}")
    if parsed.status != "ok" or not decision.items:
        if item is not None:
            raise InputError.at("item", f"{quote(decision.id)} has no verdict. Pin it without an item.")
        return [WHOLE_DECISION]

    items = list(parsed.by_item)
    if item is not None:
        decision.require_item(item)
        if item not in items:
            raise InputError.at("item", f"{quote(item)} is unjudged, so it has nothing to keep. Pin another.")
        items = [item]
    agreed = {row.item for row in tx.run(_AGREED_ITEMS, decision=decision.pk)}
    if agreed.isdisjoint(items):
        raise InputError.at(
            "item",
            f"No reviewer's agreement stands on {quote(item or decision.id)}, and a pin keeps only what was "
            "explicitly agreed. Agree with it in the review first, or settle the reviewers' difference.",
        )
    return [each for each in items if each in agreed]
