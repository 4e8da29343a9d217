"""What people did with items. An action can move an item up the queue, and nothing more (law 2)."""

from sqlalchemy import bindparam, select, true

from demur.domain.answers import require_verdict
from demur.domain.decision import FrozenDecision
from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.store.connection.database import upsert
from demur.store.tables import actions
from demur.store.transaction import FeatureTransaction, StoredDecision

_UPSERT = upsert(
    lambda insert: (
        insert(actions)
        .inline()
        .on_conflict_do_update(
            index_elements=["decision_pk", "item", "viewer"],
            set_={"did": insert(actions).excluded.did, "differs": insert(actions).excluded.differs},
        )
    )
)
_OF_ITEM = select(actions.c.did).where(
    actions.c.decision_pk == bindparam("decision"), actions.c.item == bindparam("item")
)
_ONE_DIFFERING = _OF_ITEM.where(actions.c.differs == true()).limit(1)
_MOST_TELLING = _OF_ITEM.order_by(actions.c.differs.desc(), actions.c.pk.desc()).limit(1)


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
    require_verdict("did", did, definition.spec)
    verdict = decision.parsed.verdict(item)
    if verdict is None:
        return definition.shows(did)
    return did != verdict


def act(tx: FeatureTransaction, decision: StoredDecision, item: str, did: str, viewer: str = "") -> bool:
    """Store an action in place of this person's last one, and return whether it differs from the model."""
    is_different = compare(tx.widened_definition(decision.version), decision, item, did)
    row = {
        "feature_pk": tx.feature.pk,
        "decision_pk": decision.pk,
        "arrived": decision.arrived,
        "item": item,
        "viewer": viewer,
        "did": did,
        "differs": is_different,
    }
    tx.execute_write(_UPSERT(tx.connection), row)
    return is_different


def differs(tx: FeatureTransaction, decision_pk: int, item: str) -> bool:
    """Return whether anyone's action on the item differs from the model."""
    return bool(tx.run(_ONE_DIFFERING, decision=decision_pk, item=item))


def did(tx: FeatureTransaction, decision_pk: int, item: str) -> str | None:
    """Return the action to show a reviewer: the latest that differs from the model, or else the latest."""
    verdict: str | None = tx.run(_MOST_TELLING, decision=decision_pk, item=item).scalar()
    return verdict
