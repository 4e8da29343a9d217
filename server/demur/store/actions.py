"""What people did. An action can move an item up the queue, and nothing more (law 2)."""

from sqlalchemy import bindparam, select, true

from demur.domain.decision import FrozenDecision
from demur.store.connection.database import upsert
from demur.store.tables import actions
from demur.store.transaction import FeatureTransaction, StoredDecision

c = actions.c

_SET = upsert(
    lambda insert: (new := insert(actions).inline()).on_conflict_do_update(
        index_elements=["decision_pk", "item", "viewer"],
        set_={"did": new.excluded.did, "differs": new.excluded.differs},
    )
)
_OF_ITEM = select(c.did).where(c.decision_pk == bindparam("decision"), c.item == bindparam("item"))
_DIFFERING = _OF_ITEM.where(c.differs == true())
_DID = _OF_ITEM.order_by(c.differs.desc(), c.pk.desc())


def compare(decision: FrozenDecision, item: str, did: str) -> bool:
    """Whether an action differs from the model. Passing over an item that nobody judged does not."""
    decision.require_ok()
    decision.require_item(item)
    decision.require_verdict("did", did)
    verdict = decision.parsed.verdict(item)
    return decision.definition.shows(did) if verdict is None else did != verdict


def act(tx: FeatureTransaction, decision: StoredDecision, item: str, did: str, viewer: str = "") -> bool:
    differs = compare(decision, item, did)
    row = {"feature_pk": tx.feature.pk, "decision_pk": decision.pk, "arrived": decision.arrived}
    tx.execute_write(
        _SET(tx.connection), {**row, "item": item, "viewer": viewer, "did": did, "differs": differs}
    )
    return differs


def differs(tx: FeatureTransaction, decision_pk: int, item: str) -> bool:
    return tx.run(_DIFFERING, decision=decision_pk, item=item).first() is not None


def did(tx: FeatureTransaction, decision_pk: int, item: str) -> str | None:
    verdict: str | None = tx.run(_DID, decision=decision_pk, item=item).scalar()
    return verdict
