"""Removing one person's data: the one exception to law 7.

The erasure is noted first, which stops late copies of the data from being stored. The rows then go in short
transactions. If that is interrupted, erasing the person again finishes it.
"""

from sqlalchemy import ColumnElement, delete, func, select, true, update

from demur.domain.case import ERASED
from demur.domain.payloads import EraseResult
from demur.store import deletion, erased_subjects, features
from demur.store.case_content import WITHDRAWN
from demur.store.connection.database import Database
from demur.store.deletion import InputItem
from demur.store.erased_subjects import subject_hash
from demur.store.features import FeatureRow
from demur.store.tables import actions, answers, cases, decisions
from demur.store.transaction import FeatureTransaction, read_transaction, write_transaction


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
    removed: EraseResult = {"decisions": 0, "answers": 0, "cases": 0}
    if among is not None:
        removed["features"] = among
    for feature in all_features:
        with read_transaction(database, feature) as tx:
            cases_before = _count_live_cases(tx, subject)
        removed["answers"] += _delete_answers(database, feature, subject)
        removed["decisions"] += _delete_decisions(database, feature, subject)
        with write_transaction(database, feature) as tx:
            removed["cases"] += max(0, cases_before - _count_live_cases(tx, subject))
            _delete_actions(tx, subject)
            _mark_cases(tx, subject)
    if compact:
        database.compact()
    return removed


def _delete_answers(database: Database, feature: FeatureRow, viewer: str) -> int:
    def delete_some(tx: FeatureTransaction, limit: int) -> int:
        theirs = select(answers.c.pk, answers.c.input_hash, answers.c.item).where(
            answers.c.feature_pk == feature.pk, answers.c.is_viewer == true(), answers.c.person == viewer
        )
        rows = tx.connection.execute(theirs.limit(limit)).all()
        tx.connection.execute(delete(answers).where(answers.c.pk.in_([row.pk for row in rows])))
        deletion.resolve_after_delete(tx, {InputItem(row.input_hash, row.item) for row in rows}, ERASED)
        return len(rows)

    return deletion.in_short_transactions(database, feature, delete_some)


def _delete_decisions(database: Database, feature: FeatureRow, subject: str) -> int:
    def delete_some(tx: FeatureTransaction, limit: int) -> int:
        # Adding 0 keeps the planner on the index of subjects.
        theirs = select(decisions.c.pk).where(
            decisions.c.feature_pk + 0 == feature.pk, decisions.c.subject == subject
        )
        pks = list(tx.connection.scalars(theirs.limit(limit)))
        if pks:
            deletion.delete_decisions(tx, pks, ERASED)
        return len(pks)

    return deletion.in_short_transactions(database, feature, delete_some)


def _delete_actions(tx: FeatureTransaction, viewer: str) -> None:
    theirs = delete(actions).where(actions.c.feature_pk == tx.feature.pk, actions.c.viewer == viewer)
    tx.connection.execute(theirs)


def _ever_held(tx: FeatureTransaction, subject: str) -> ColumnElement[bool]:
    """Build the condition for the cases of which some version has held this person's text."""
    return (cases.c.feature_pk == tx.feature.pk) & cases.c.subjects.contains(subject_hash(subject))


def _count_live_cases(tx: FeatureTransaction, subject: str) -> int:
    query = select(func.count()).where(_ever_held(tx, subject), cases.c.state != WITHDRAWN)
    return tx.connection.execute(query).scalar_one()


def _mark_cases(tx: FeatureTransaction, subject: str) -> None:
    """Flag the person's cases as redacted, so that the next export replaces their old lines in a case file.

    That includes cases that were withdrawn long ago, and those that other people still keep in force.
    """
    theirs = update(cases).where(_ever_held(tx, subject))
    tx.connection.execute(theirs.where(cases.c.state == WITHDRAWN).values(why=ERASED))
    without_them = func.replace(cases.c.subjects, subject_hash(subject), "")
    tx.connection.execute(theirs.values(redacted=True, subjects=without_them))
