"""Counting what waits for someone in a feature."""

from typing import Any

from sqlalchemy import Column, ColumnElement, Select, Table, bindparam, exists, false, func, select, true

from demur.domain import clock
from demur.domain.answers import DEFERRED
from demur.domain.payloads import FeatureStatus
from demur.domain.queue import DEFAULT_WINDOW
from demur.domain.resolution import CONTESTED
from demur.store import directions, queue_reply
from demur.store.answer_queries import constant
from demur.store.case_content import IN_FORCE
from demur.store.tables import actions, answers, cases, decisions, marks
from demur.store.transaction import FeatureTransaction


def _count_of(*columns: Column[Any], where: list[ColumnElement[bool]]) -> Select[int]:
    """Build the query that counts the different values of one table's columns in the feature."""
    in_feature = columns[0].table.c.feature_pk == bindparam("feature")
    different = select(*columns).where(in_feature, *where).distinct()
    return select(func.count()).select_from(different.subquery())


def _is_unanswered(table: Table) -> ColumnElement[bool]:
    return ~exists().where(
        answers.c.decision_pk == table.c.decision_pk,
        answers.c.is_viewer == false(),
        answers.c.item == table.c.item,
        answers.c.answer != DEFERRED,
    )


_SINCE = bindparam("since", type_=decisions.c.arrived.type)
_CONTESTED = _count_of(answers.c.input_hash, answers.c.item, where=[answers.c.state == constant(CONTESTED)])
_CASES = _count_of(cases.c.pk, where=[cases.c.state == IN_FORCE])
_DECISIONS = _count_of(decisions.c.pk, where=[decisions.c.arrived >= _SINCE])
_ACTED_OTHERWISE = _count_of(
    actions.c.decision_pk,
    actions.c.item,
    where=[actions.c.differs == true(), actions.c.arrived >= _SINCE, _is_unanswered(actions)],
)
_MARKED = _count_of(marks.c.decision_pk, marks.c.item, where=[marks.c.at >= _SINCE, _is_unanswered(marks)])
_LAST_ARRIVAL = select(func.max(decisions.c.arrived)).where(decisions.c.feature_pk == bindparam("feature"))


def of_feature(tx: FeatureTransaction) -> FeatureStatus:
    """Count what waits for a reviewer, and what has gone wrong lately."""
    since = clock.now() - DEFAULT_WINDOW
    waiting = directions.describe(tx, directions.read(tx, reviewer=None, domain=None), domain=None)
    unreviewable = queue_reply.unreviewable(tx, since)
    last_arrival = tx.run(_LAST_ARRIVAL).scalar()
    return {
        "name": tx.feature.name,
        "reports": waiting["reports"],
        "directions": waiting["directions"],
        "contested": tx.run(_CONTESTED).scalar(),
        "cases": tx.run(_CASES).scalar(),
        "decisions": tx.run(_DECISIONS, since=since).scalar(),
        "failed": unreviewable["failed"] + unreviewable["invalid"],
        "prose_only": unreviewable["prose_only"],
        "acted_otherwise": tx.run(_ACTED_OTHERWISE, since=since).scalar(),
        "marked": tx.run(_MARKED, since=since).scalar(),
        "last_decision": None if last_arrival is None else clock.to_text(last_arrival),
    }
