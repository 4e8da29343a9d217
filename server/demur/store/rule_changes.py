"""Telling whether a feature's rule has changed since an item was judged.

An answer is given by the rule of its decision's version. When an answered item is asked about again, the
reviewer is shown how the rule has changed since, so the answer that they give then is by today's rule. That
is how a case is reaffirmed.
"""

from collections.abc import Iterable

from demur.domain.answers import IMPORT, Answer
from demur.domain.payloads import RuleChange
from demur.domain.resolution import StoredAnswer
from demur.store.transaction import FeatureTransaction, StoredDecision


def since_judged(
    tx: FeatureTransaction, decision: StoredDecision, item_answers: list[StoredAnswer]
) -> RuleChange | None:
    """Return the rule that an item was judged by and today's, or None if it is unjudged or they are equal."""
    reviews = [stored for stored in item_answers if stored.is_reviewed]
    if not reviews:
        return None
    version = max(decision.version, latest_reaffirmed(reviews) or 0)
    old = tx.feature.definition(tx.connection, version).rule
    new = tx.feature.definition(tx.connection).rule
    if old == new:
        return None
    return {"version": version, "old": old, "new": new}


def reaffirms(
    tx: FeatureTransaction, decision: StoredDecision, answer: Answer, item_answers: list[StoredAnswer]
) -> bool:
    """Return whether a new answer judges an item again by a changed rule. An imported one never does."""
    if not answer.is_explicit or answer.source == IMPORT:
        return False
    return since_judged(tx, decision, item_answers) is not None


def latest_reaffirmed(stored_answers: Iterable[StoredAnswer]) -> int | None:
    """Return the latest version under which any of these answers was reaffirmed, or None."""
    return max((stored.reaffirmed_version or 0 for stored in stored_answers), default=0) or None
