"""Deleting decisions, for pruning and for erasure, without holding up other writers."""

import time
from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import delete, false, select, true, union

from demur.domain.resolution import DISMISSED, RECEIPT, REPORTED
from demur.store import answer_queries, case_sync, counts, open_ranks
from demur.store.connection.database import Database, yield_write_lock
from demur.store.features import FeatureRow
from demur.store.tables import answers, decisions, pins
from demur.store.transaction import FeatureTransaction, write_transaction

MAX_ROWS = 500  # in one statement's IN list

_FIRST_STEP_ROWS = 16
_STEP_SECONDS = 0.2


class InputItem(NamedTuple):
    """One item of one input, across all the decisions that have that input."""

    input_hash: str
    item: str


def in_short_transactions(
    database: Database, feature: FeatureRow, step: Callable[[FeatureTransaction, int], int]
) -> int:
    """Call `step(tx, limit)` in one transaction after another, until it deletes fewer rows than `limit`.

    Return how many it deleted in all. Decisions differ in size by thousands of times, so the limit is
    doubled after a quick step and halved after a slow one.
    """
    limit = _FIRST_STEP_ROWS
    total = 0
    while True:
        with write_transaction(database, feature) as tx:
            start = time.monotonic()
            deleted = step(tx, limit)
        total += deleted
        if deleted < limit:
            return total
        if time.monotonic() - start < _STEP_SECONDS:
            limit = min(2 * limit, MAX_ROWS)
        else:
            limit = max(limit // 2, _FIRST_STEP_ROWS)
        yield_write_lock()


def delete_decisions(tx: FeatureTransaction, pks: list[int], cause: str) -> None:
    """Delete decisions with their answers, actions and pins, and update the cases that rested on them."""
    affected = _affected_items(tx, pks)
    tx.connection.execute(delete(decisions).where(decisions.c.pk.in_(pks)))
    resolve_after_delete(tx, affected, cause)


def resolve_after_delete(tx: FeatureTransaction, items: set[InputItem], cause: str) -> None:
    """Recompute these items' cases. `cause` is the reason given for each case that is withdrawn.

    Answers that only a deleted answer had dismissed are deleted too, so that they do not become active again.
    """
    for input_hash, item in items:
        remaining = answer_queries.of_item(tx, input_hash, item)
        new_states = case_sync.resolve_answers(tx, item, remaining).states
        revived = []
        for answer in remaining:
            if answer.state == DISMISSED and new_states[answer] != DISMISSED:
                revived.append(answer)
        for start in range(0, len(revived), MAX_ROWS):
            pks = [answer.pk for answer in revived[start : start + MAX_ROWS]]
            counts.save_for_answers(tx, pks)
            tx.connection.execute(delete(answers).where(answers.c.pk.in_(pks)))
        for answer in revived:
            if answer.is_reviewed:
                open_ranks.refresh(tx, tx.decision_by_pk(answer.decision_pk))
        case_sync.sync_item(tx, input_hash, item, cause)


def _affected_items(tx: FeatureTransaction, pks: list[int]) -> set[InputItem]:
    """Find the items whose other answers or cases may change when these decisions go."""
    others = answers.alias("others")
    on_a_remaining_twin = select(others.c.pk).where(
        others.c.feature_pk == answers.c.feature_pk,
        others.c.input_hash == answers.c.input_hash,
        others.c.item == answers.c.item,
        others.c.decision_pk.not_in(pks),
    )
    answered = select(answers.c.input_hash, answers.c.item).where(answers.c.decision_pk.in_(pks))
    queries = union(
        answered.where(answers.c.holds == true()),
        # A reviewer's answer can decide any other.
        answered.where(
            answers.c.is_viewer == false(),
            answers.c.state != RECEIPT,
            on_a_remaining_twin.where(others.c.state != RECEIPT).exists(),
        ),
        select(pins.c.input_hash, pins.c.item).where(pins.c.decision_pk.in_(pks)),
    )
    affected = {InputItem(row.input_hash, row.item) for row in tx.connection.execute(queries)}

    # Any other viewer's answer matters only to the reports that still await a reviewer.
    by_viewers = answered.where(answers.c.is_viewer == true()).distinct().subquery()
    awaiting = select(others.c.pk).where(
        others.c.feature_pk == tx.feature.pk,
        others.c.input_hash == by_viewers.c.input_hash,
        others.c.item == by_viewers.c.item,
        others.c.state == REPORTED,
    )
    for row in tx.connection.execute(select(by_viewers).where(awaiting.exists())):
        affected.add(InputItem(row.input_hash, row.item))
    return affected
