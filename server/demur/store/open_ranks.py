"""Keeping track of each decision's best unanswered items, so that the queue never reads past answered ones.

A decision's row holds the lowest rank among all its items, for each ranked part of the queue. Once reviewers
have answered the best item of a part, that rank promises too much. The decision is then flagged `answered`,
and the lowest ranks among its remaining items go into the table `open_ranks`. A decision with no item left
has no row there.
"""

from collections.abc import Container

from sqlalchemy import bindparam, delete, false, insert, select, update

from demur.domain import clock
from demur.domain.answers import DEFERRED
from demur.domain.decision import FrozenDecision
from demur.domain.queue import NEAR_LINE, RANKED, SHOWN, Why
from demur.domain.ranks import Ranks
from demur.store.tables import answers, decisions, open_ranks
from demur.store.transaction import FeatureTransaction, StoredDecision

LowestRanks = dict[Why, float | None]  # None where a part has no item

_ANSWERED_ITEMS = select(answers.c.item).where(
    answers.c.decision_pk == bindparam("decision"),
    answers.c.is_viewer == false(),
    answers.c.answer != DEFERRED,
)
_SET_FLAG = update(decisions).where(decisions.c.pk == bindparam("decision"))
_DELETE = delete(open_ranks).where(open_ranks.c.pk == bindparam("decision"))
_INSERT = insert(open_ranks).inline()


def lowest_ranks(decision: FrozenDecision, without: Container[str] = ()) -> LowestRanks:
    """Return the rank of the decision's best item in each part, leaving out the items in `without`."""
    lowest: LowestRanks = dict.fromkeys(RANKED)
    for why in RANKED:
        for item, rank in decision.ranks(why).items():
            if item not in without:
                lowest[why] = rank
                break
    return lowest


def mark_answered(tx: FeatureTransaction, decision: StoredDecision, item: str) -> None:
    """Take an item out of the queue's index. Call it after storing a reviewer's explicit answer."""
    if decision.answered_items is None:
        if decision.answered or _is_a_best_item(decision, item):
            refresh(tx, decision)
        return
    before = lowest_ranks(decision, without=decision.answered_items)
    decision.answered_items.add(item)
    after = lowest_ranks(decision, without=decision.answered_items)
    if after != before:
        _store(tx, decision, after)


def refresh(tx: FeatureTransaction, decision: StoredDecision) -> None:
    """Work out a decision's open ranks from its answers. Call it after deleting a reviewer's answer."""
    decision.answered_items = {row.item for row in tx.run(_ANSWERED_ITEMS, decision=decision.pk)}
    _store(tx, decision, lowest_ranks(decision, without=decision.answered_items))


def _is_a_best_item(decision: StoredDecision, item: str) -> bool:
    """Return whether the item has the rank that its decision is indexed by. Most answers need no more."""
    if decision.shows(item):
        return _is_lowest(decision.ranks(SHOWN), item)
    has_lowest_draw = decision.draws[item] == decision.spot_check
    return has_lowest_draw or _is_lowest(decision.ranks(NEAR_LINE), item)


def _is_lowest(ranks: Ranks, item: str) -> bool:
    return item in ranks and ranks[item] == min(ranks.values())


def _store(tx: FeatureTransaction, decision: StoredDecision, lowest: LowestRanks) -> None:
    if decision.answered:
        tx.run(_DELETE, decision=decision.pk)
    answered = lowest != lowest_ranks(decision)
    if answered != decision.answered:
        tx.execute_write(_SET_FLAG, {"decision": decision.pk, "answered": answered})
        decision.answered = answered
    if answered and any(rank is not None for rank in lowest.values()):
        row: dict[str, float | None] = {
            "pk": decision.pk,
            "feature_pk": tx.feature.pk,
            "arrived": decision.arrived,
            "day": decision.arrived // clock.DAY,
        }
        for why, rank in lowest.items():
            row[why] = rank
        tx.execute_write(_INSERT, row)
