"""Finding the stored decision that stands for a sealed one, and storing it when there is none.

A product seals its decision again for each load of a page, often under a new id. However often one viewer is
shown the same decision, it is stored only once.
"""

import hashlib
import json
from dataclasses import replace

from sqlalchemy import bindparam, insert, select

from demur.domain.answers import Person
from demur.domain.decision import FrozenDecision
from demur.store import decisions, viewer_answers
from demur.store.tables import sealed_decisions
from demur.store.transaction import FeatureTransaction, StoredDecision

# A fallback id is the start of the product's id and the start of a digest. Stores hold such ids.
_FALLBACK_ID_CHARS = 200
_FALLBACK_DIGEST_CHARS = 16

_BY_FINGERPRINT = select(sealed_decisions.c.decision_pk).where(
    sealed_decisions.c.fingerprint == bindparam("fingerprint")
)
_REMEMBER = insert(sealed_decisions).inline()


def find(tx: FeatureTransaction, sealed: FrozenDecision, viewer: Person) -> StoredDecision | None:
    """Return the stored decision that this viewer's answers about a sealed one go to, if there is one."""
    return _find_by_id(tx, sealed) or _find_seen_before(tx, sealed, viewer)


def store(tx: FeatureTransaction, sealed: FrozenDecision, viewer: Person) -> StoredDecision:
    """Store a sealed decision that `find` did not find, as if it had been recorded."""
    inserted = decisions.add(tx, [decisions.row_of(tx.feature, sealed)])
    stored = _find_by_id(tx, sealed)
    if stored is None:
        # A product may seal many decisions under one id, such as the date. The viewer cannot mend that
        # conflict, so this one takes an id of its own.
        renamed = replace(sealed, id=_fallback_id(sealed))
        inserted = decisions.add(tx, [decisions.row_of(tx.feature, renamed)])
        stored = tx.decision(renamed.id)
    if inserted:
        row = {"decision_pk": stored.pk, "fingerprint": _fingerprint(tx, sealed, viewer)}
        tx.execute_write(_REMEMBER, row)
    return stored


def _find_by_id(tx: FeatureTransaction, sealed: FrozenDecision) -> StoredDecision | None:
    """Find the same decision under the id that it was sealed with, or under its fallback id."""
    stored = tx.find(_fallback_id(sealed))
    if stored is not None:
        return stored
    stored = tx.find(sealed.id)
    if stored is not None and stored.repeats(sealed) and stored.subject in (None, sealed.subject):
        return stored
    return None


def _find_seen_before(
    tx: FeatureTransaction, sealed: FrozenDecision, viewer: Person
) -> StoredDecision | None:
    """Find the same decision under another id: one that was stored for this viewer, or has their answers."""
    decision_pk = tx.run(_BY_FINGERPRINT, fingerprint=_fingerprint(tx, sealed, viewer)).scalar()
    if decision_pk is not None:
        return tx.decision_by_pk(decision_pk)
    for own_answer in viewer_answers.read(tx, sealed, viewer).values():
        twin = tx.decision_by_pk(own_answer.decision_pk)
        if _can_stand_in(twin, sealed, viewer):
            return twin
    return None


def _can_stand_in(twin: StoredDecision, sealed: FrozenDecision, viewer: Person) -> bool:
    """Return whether a twin with the same output gives the same case, and is erased with the same people."""
    if twin.domain != sealed.domain or twin.version != sealed.version:
        return False
    if twin.subject is None:
        # The viewer is a sealed decision's subject by default, and erasing them finds their answers anywhere.
        return sealed.subject == viewer.name
    return twin.subject == sealed.subject


def _fallback_id(sealed: FrozenDecision) -> str:
    content = f"{sealed.subject}{sealed.input_text}{sealed.output_text}"
    digest = hashlib.sha256(content.encode()).hexdigest()
    return f"{sealed.id[:_FALLBACK_ID_CHARS]}~{digest[:_FALLBACK_DIGEST_CHARS]}"


def _fingerprint(tx: FeatureTransaction, sealed: FrozenDecision, viewer: Person) -> str:
    """Hash what stays the same when a page is loaded again. It finds the decision even after an undo."""
    parts = [
        tx.feature.name,
        viewer.name,
        sealed.subject,
        sealed.domain,
        sealed.version,
        sealed.input_hash,
        viewer_answers.hash_of_output(sealed),
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
