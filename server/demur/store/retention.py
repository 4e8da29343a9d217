"""Deleting data, in short transactions that do not hold up other writers.

Pruning deletes what has expired: waiting reports, and decisions that no disagreement or pin holds (law 4).

Erasure removes one person's data, and is the one exception to law 7. It is noted first, which stops late
copies of the data from being stored. If it is interrupted, erasing the person again finishes it.
"""

import time
from collections.abc import Callable

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, bindparam, delete, select

from demur.domain import clock
from demur.domain.answers import DISAGREED
from demur.domain.case import ERASED
from demur.domain.payloads import EraseResult
from demur.domain.queue import DEFAULT_WINDOW
from demur.domain.resolution import CONTESTED, DISMISSED, RECEIPT, REPORTED
from demur.store import answer_queries, case_sync, counts, erased_subjects, features, last_said, ranking
from demur.store.case_content import WITHDRAWN
from demur.store.connection.database import Database, yield_write_lock
from demur.store.erased_subjects import subject_hash
from demur.store.features import FeatureRow
from demur.store.tables import actions, answers, cases, decisions, disagreements, losses, pins
from demur.store.transaction import FeatureTransaction, in_feature, read_transaction, write_transaction

InputItem = tuple[str, str]  # an input's hash and the id of one of its items

_MAX_ROWS = 500  # in one statement's IN list
_FIRST_STEP_ROWS = 16
_STEP_SECONDS = 0.2

_LAST_PRUNED = sa.tuple_(
    bindparam("arrived", type_=decisions.c.arrived.type), bindparam("pk", type_=decisions.c.pk.type)
)
_EXPIRED = (
    select(decisions.c.arrived, decisions.c.pk)
    .where(in_feature(decisions), decisions.c.arrived <= bindparam("until"))
    # Each step goes on from the last, so that decisions which are held are passed over only once.
    .where(sa.tuple_(decisions.c.arrived, decisions.c.pk) > _LAST_PRUNED)
    .where(~sa.exists().where(answers.c.decision_pk == decisions.c.pk, answers.c.holds == sa.true()))
    .where(~sa.exists().where(pins.c.decision_pk == decisions.c.pk))
    .order_by(decisions.c.arrived, decisions.c.pk)
    .limit(bindparam("limit"))
)


def prune(database: Database, feature: FeatureRow) -> int:
    """Delete a feature's expired decisions, keeping their daily counts, and return how many there were."""
    _expire_reports(database, feature)
    with write_transaction(database, feature) as tx:
        last_said.expire(tx)
        is_old = losses.c.at < clock.now() - DEFAULT_WINDOW
        tx.connection.execute(delete(losses).where(losses.c.feature_pk == feature.pk, is_old))
    keep_days = feature.definition(database).keep_days
    if keep_days is None:
        return 0
    until = clock.now() - keep_days * clock.DAY
    last_arrived = last_pk = 0

    def prune_some(tx: FeatureTransaction, limit: int) -> int:
        nonlocal last_arrived, last_pk
        rows = tx.run(_EXPIRED, until=until, arrived=last_arrived, pk=last_pk, limit=limit)
        if rows:
            pks = [row.pk for row in rows]
            counts.save_for_decisions(tx, pks)
            _delete_decisions(tx, pks, "retracted")
            last_arrived, last_pk = rows[-1].arrived, rows[-1].pk
        return len(rows)

    return _in_short_transactions(database, feature, prune_some)


def prune_all(database: Database) -> int:
    """Prune every feature, and return how many decisions were deleted."""
    with database.connect() as connection:
        all_features = features.every(connection)
    return sum(prune(database, feature) for feature in all_features)


def _expire_reports(database: Database, feature: FeatureRow) -> None:
    """Delete the reports that no reviewer has confirmed in time, which frees their decisions to expire."""
    report_days = feature.definition(database).report_days
    if report_days is None:
        return
    is_waiting = sa.text("is_viewer AND state IN ('reported', 'contested')")  # as the index has it
    is_old = answers.c.at <= clock.now() - report_days * clock.DAY
    _delete_reports(database, feature, sa.and_(is_waiting, is_old), "expired")


def erase(
    database: Database, subject: str, among: list[str] | None = None, *, compact: bool = True
) -> EraseResult:
    """Delete a person's decisions, and their answers and actions as a viewer, from every feature.

    With `among`, only the features that it names are touched. With `compact`, a SQLite file is then
    rewritten, so that none of the deleted text is left in it.
    """
    with database.write() as connection:
        erased_subjects.remember(connection, subject, among)
        all_features = features.every(connection, among)
    removed: EraseResult = {"decisions": 0, "answers": 0, "cases": 0, "without_subject": 0}
    if among is not None:
        removed["features"] = among
    for feature in all_features:
        with read_transaction(database, feature) as tx:
            cases_before = _count_live_cases(tx, subject)
            held = decisions.c.feature_pk == feature.pk
            removed["without_subject"] += tx.count(
                select(decisions.c.pk).where(held, decisions.c.subject.is_(None))
            )
        removed["answers"] += _delete_reports(
            database, feature, answers.c.is_viewer & (answers.c.person == subject), ERASED
        )
        removed["decisions"] += _erase_decisions(database, feature, subject)
        with write_transaction(database, feature) as tx:
            removed["cases"] += max(0, cases_before - _count_live_cases(tx, subject))
            tx.delete(actions, viewer=subject)
            last_said.erase(tx, subject)
            _mark_cases(tx, subject)
    if compact:
        database.compact()
    return removed


def _delete_reports(database: Database, feature: FeatureRow, which: ColumnElement[bool], cause: str) -> int:
    """Delete the viewers' answers that meet a condition, and return how many. Erased ones leave no count."""
    query = select(*answers.c["pk", "input_hash", "item"]).where(answers.c.feature_pk == feature.pk, which)

    def delete_some(tx: FeatureTransaction, limit: int) -> int:
        rows = tx.connection.execute(query.limit(limit)).all()
        _drop_answers(tx, [row.pk for row in rows], keep_counts=cause != ERASED)
        _resolve_after_delete(tx, {(row.input_hash, row.item) for row in rows}, cause)
        return len(rows)

    return _in_short_transactions(database, feature, delete_some)


def _erase_decisions(database: Database, feature: FeatureRow, subject: str) -> int:
    def delete_some(tx: FeatureTransaction, limit: int) -> int:
        # Adding 0 keeps the planner on the index of subjects.
        theirs = select(decisions.c.pk).where(
            decisions.c.feature_pk + 0 == feature.pk, decisions.c.subject == subject
        )
        pks = list(tx.connection.scalars(theirs.limit(limit)))
        if pks:
            _delete_decisions(tx, pks, ERASED)
        return len(pks)

    return _in_short_transactions(database, feature, delete_some)


def _ever_held(tx: FeatureTransaction, subject: str) -> ColumnElement[bool]:
    """Build the condition for the cases of which some version has held this person's text."""
    return (cases.c.feature_pk == tx.feature.pk) & cases.c.subjects.contains(subject_hash(subject))


def _count_live_cases(tx: FeatureTransaction, subject: str) -> int:
    return tx.count(select(cases.c.pk).where(_ever_held(tx, subject), cases.c.state != WITHDRAWN))


def _mark_cases(tx: FeatureTransaction, subject: str) -> None:
    """Flag the person's cases as redacted, so that the next export replaces their old lines in a case file.

    That includes cases that were withdrawn long ago, and those that other people still keep in force.
    """
    theirs = sa.update(cases).where(_ever_held(tx, subject))
    tx.connection.execute(theirs.where(cases.c.state == WITHDRAWN).values(why=ERASED))
    without_them = sa.func.replace(cases.c.subjects, subject_hash(subject), "")
    tx.connection.execute(theirs.values(redacted=True, subjects=without_them))


def _in_short_transactions(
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
            limit = min(2 * limit, _MAX_ROWS)
        else:
            limit = max(limit // 2, _FIRST_STEP_ROWS)
        yield_write_lock()


def _delete_decisions(tx: FeatureTransaction, pks: list[int], cause: str) -> None:
    """Delete decisions with their answers, actions and pins, and update the cases that rested on them."""
    affected = _affected_items(tx, pks)
    tx.connection.execute(delete(decisions).where(decisions.c.pk.in_(pks)))
    _resolve_after_delete(tx, affected, cause)


def _resolve_after_delete(tx: FeatureTransaction, items: set[InputItem], cause: str) -> None:
    """Recompute these items' cases. `cause` is the reason given for each case that is withdrawn.

    Answers that only a deleted answer had dismissed are deleted too, so that they do not become active again.
    """
    for input_hash, item in items:
        remaining = answer_queries.of_item(tx, input_hash, item)
        new_states = case_sync.resolve_answers(tx, item, remaining).states
        revived = [each for each in remaining if each.state == DISMISSED and new_states[each] != DISMISSED]
        _drop_answers(tx, [answer.pk for answer in revived])
        for answer in revived:
            if answer.is_reviewed:
                ranking.refresh_open_ranks(tx, tx.decision_by_pk(answer.decision_pk))
        case_sync.sync_item(tx, input_hash, item, cause)


def _drop_answers(tx: FeatureTransaction, pks: list[int], *, keep_counts: bool = True) -> None:
    """Delete answers, and by default keep their daily counts."""
    for start in range(0, len(pks), _MAX_ROWS):
        some = pks[start : start + _MAX_ROWS]
        if keep_counts:
            counts.save_for_answers(tx, some)
        # Nothing cascades during an upgrade, for which SQLite's foreign keys are off.
        tx.connection.execute(delete(disagreements).where(disagreements.c.answer_pk.in_(some)))
        tx.connection.execute(delete(answers).where(answers.c.pk.in_(some)))


def _affected_items(tx: FeatureTransaction, pks: list[int]) -> set[InputItem]:
    """Find the items whose other answers or cases may change when these decisions go."""
    others = answers.alias("others")
    has_answer_on_twin = sa.exists().where(
        others.c.feature_pk == answers.c.feature_pk,
        others.c.input_hash == answers.c.input_hash,
        others.c.item == answers.c.item,
        others.c.decision_pk.not_in(pks),
        others.c.state != RECEIPT,
    )
    answered = select(answers.c.input_hash, answers.c.item).where(answers.c.decision_pk.in_(pks))
    by_viewers = answered.where(answers.c.is_viewer == sa.true()).distinct().subquery()
    has_waiting_report = sa.exists().where(
        others.c.feature_pk == tx.feature.pk,
        others.c.input_hash == by_viewers.c.input_hash,
        others.c.item == by_viewers.c.item,
        others.c.state == REPORTED,
    )
    affected = sa.union(
        answered.where(answers.c.holds == sa.true()),
        # A reviewer's answer can decide any other, and a viewer's matters only to the reports that wait.
        answered.where(answers.c.is_viewer == sa.false(), answers.c.state != RECEIPT, has_answer_on_twin),
        select(by_viewers).where(has_waiting_report),
        select(pins.c.input_hash, pins.c.item).where(pins.c.decision_pk.in_(pks)),
    )
    return {(row.input_hash, row.item) for row in tx.connection.execute(affected)}


def refresh_after_upgrade(connection: Connection) -> None:
    """Delete the answers that a migration marked as replaced, and resolve reports and contests again."""
    for feature in features.every(connection):
        tx = FeatureTransaction(connection, feature)
        _drop_answers(tx, [row.pk for row in tx.rows(answers, state="replaced")])
        is_report = answers.c.is_viewer & (answers.c.answer == DISAGREED)
        unsettled = select(answers.c.input_hash, answers.c.item).where(
            answers.c.feature_pk == feature.pk, sa.or_(is_report, answers.c.state == CONTESTED)
        )
        for input_hash, item in connection.execute(unsettled.distinct()).all():
            case_sync.sync_item(tx, input_hash, item, "answer changed")
