"""Actions and marks, which move an item up the queue and are never answers (law 2).

An action is what a person did with an item. A `flagged` mark is someone's thumbs-down, with their comment. A
`versions_differ` mark says that another version of the feature decided the item otherwise. Each counts for
as long as the queue's window, and is deleted with its decision.
"""

import hashlib

from sqlalchemy import bindparam, func, select, true

from demur.domain import clock
from demur.domain.answers import require_verdict
from demur.domain.decision import FrozenDecision
from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.domain.payloads import Mark, MarkKind
from demur.store.tables import actions, marks
from demur.store.transaction import FeatureTransaction, StoredDecision

_MAX_SHOWN_MARKS = 20  # of one item's

_ACTIONS_OF_ITEM = select(actions.c.did).where(
    actions.c.decision_pk == bindparam("decision"), actions.c.item == bindparam("item")
)
_ONE_DIFFERING = _ACTIONS_OF_ITEM.where(actions.c.differs == true()).limit(1)
_MOST_TELLING = _ACTIONS_OF_ITEM.order_by(actions.c.differs.desc(), actions.c.pk.desc()).limit(1)


def compare(definition: FeatureDefinition, decision: FrozenDecision, item: str, did: str) -> bool:
    """Validate an action, and return whether it differs from the model's verdict.

    `definition` is the decision's, widened by what the feature has gained since. An unjudged item was not
    shown, so an action differs from it only if its verdict is a shown one.
    """
    decision.require_ok()
    decision.require_item(item)
    if not definition.verdicts:
        raise InputError.at(
            "did",
            f"An action names a verdict, and the kind {definition.kind} has none. "
            "To have the item asked about first, mark it as flagged.",
        )
    did = definition.spec.todays_name(did)
    require_verdict("did", did, definition.spec)
    verdict = decision.parsed.verdict(item)
    if verdict is None:
        return definition.shows(did)
    return did != verdict


def act(tx: FeatureTransaction, decision: StoredDecision, item: str, did: str, viewer: str = "") -> bool:
    """Store an action in place of this person's last one, and return whether it differs from the model."""
    definition = tx.widened_definition(decision.version)
    is_different = compare(definition, decision, item, did)
    row = {
        "decision_pk": decision.pk,
        "arrived": decision.arrived,
        "item": item,
        "viewer": viewer,
        "did": definition.spec.todays_name(did),
        "differs": is_different,
    }
    tx.insert(actions, row, replacing=("did", "differs"))
    return is_different


def differs(tx: FeatureTransaction, decision_pk: int, item: str) -> bool:
    """Return whether anyone's action on the item differs from the model."""
    return bool(tx.run(_ONE_DIFFERING, decision=decision_pk, item=item))


def did(tx: FeatureTransaction, decision_pk: int, item: str) -> str | None:
    """Return the action to show a reviewer: the latest that differs from the model, or else the latest."""
    verdict: str | None = tx.run(_MOST_TELLING, decision=decision_pk, item=item).scalar()
    return verdict


def mark(
    tx: FeatureTransaction, decision: StoredDecision, item: str, because: MarkKind, note: str | None
) -> None:
    """Mark an item. It keeps a flag for each comment, and only the latest difference of versions."""
    decision.require_ok()
    decision.require_item(item)
    row = {"decision_pk": decision.pk, "item": item, "because": because, "note": note, "at": clock.now()}
    if because == "flagged":
        tx.insert(marks, row | {"note_hash": hashlib.sha256((note or "").encode()).hexdigest()[:32]})
    else:
        tx.insert(marks, row | {"note_hash": ""}, replacing=("note", "at"))


def marks_of(tx: FeatureTransaction, decision_pks: list[int], item: str) -> list[Mark]:
    """Return the different marks that an item has on these decisions, oldest first."""
    query = (
        select(marks.c.because, marks.c.note)
        .where(marks.c.decision_pk.in_(decision_pks), marks.c.item == item)
        .group_by(marks.c.because, marks.c.note)
        .order_by(func.min(marks.c.pk))
        .limit(_MAX_SHOWN_MARKS)
    )
    return [{"because": row.because, "note": row.note} for row in tx.connection.execute(query)]
