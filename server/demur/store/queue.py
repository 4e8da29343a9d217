"""The lists that a reviewer can ask for: the queue, their deferrals, the contests, and the item of a case.

Each function chooses items and says why they are listed. `queue_reply` adds what a screen needs to show them.
"""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, exists, false, func, or_, select, true

from demur.domain.answers import DEFERRED, Person
from demur.domain.errors import NotFoundError
from demur.domain.jsontext import quote
from demur.domain.queue import ACTED_OTHERWISE, RANKED, REPORTED, Why, compose
from demur.domain.resolution import CONTESTED
from demur.store import answer_queries, waiting_reports
from demur.store.answer_queries import constant
from demur.store.case_content import WHOLE_DECISION
from demur.store.ranking import Ranking, Ref
from demur.store.tables import actions, answers, cases, decisions
from demur.store.transaction import FeatureTransaction
from demur.store.waiting_reports import ReportedItem

ListedItems = dict[Ref, Why]  # in the order of asking

_ACTIONS_IN_MEMORY = 64

_IN_FEATURE = answers.c.feature_pk == bindparam("feature")
_BY_A_REVIEWER = answers.c.is_viewer == false()
_BY_THIS_PERSON = answers.c.person == bindparam("reviewer")


def _differing_actions(closes_item: ColumnElement[bool]) -> Select[Any, Any]:
    """Build the query for recent actions that differ from the model, on items that no answer has closed."""
    is_closed = exists().where(
        answers.c.decision_pk == actions.c.decision_pk,
        answers.c.item == actions.c.item,
        _BY_A_REVIEWER,
        closes_item,
    )
    return (
        select(actions.c.decision_pk, actions.c.item)
        .where(actions.c.feature_pk == bindparam("feature"), actions.c.differs == true())
        .where(actions.c.arrived >= bindparam("since"), ~is_closed)
        .order_by(actions.c.arrived.desc(), actions.c.pk)
        .execution_options(yield_per=_ACTIONS_IN_MEMORY)
    )


_ACTED = _differing_actions(or_(_BY_THIS_PERSON, answers.c.answer != DEFERRED))
_ACTED_WITH_OVERLAP = _differing_actions(_BY_THIS_PERSON)

_DEFERRED = (
    select(answers.c.decision_pk, answers.c.item, answers.c.why)
    .join(decisions, decisions.c.pk == answers.c.decision_pk)
    .where(_IN_FEATURE, answers.c.answer == constant(DEFERRED), _BY_A_REVIEWER, _BY_THIS_PERSON)
    .where(or_(decisions.c.arrived >= bindparam("since"), answers.c.why == REPORTED))
    .order_by(answers.c.at)
    .limit(bindparam("limit"))
)
_CONTESTED = (
    select(answers.c.decision_pk, answers.c.item)
    .where(_IN_FEATURE, answers.c.state == constant(CONTESTED), _BY_A_REVIEWER)
    .group_by(answers.c.decision_pk, answers.c.item)
    .order_by(func.min(answers.c.at))
    .limit(bindparam("limit"))
)
_CASE_BY_ID = select(cases).where(cases.c.feature_pk == bindparam("feature"), cases.c.id == bindparam("id"))


def open_items(
    tx: FeatureTransaction, reviewer: Person, limit: int, since: int, *, overlap: bool
) -> ListedItems:
    """List the items that are most worth a question. With `overlap`, others' answers do not close an item."""
    ranking = Ranking(tx, reviewer, since, overlap=overlap)
    candidates: dict[Why, Iterator[Ref]] = {why: ranking.best(why) for why in RANKED}
    candidates[REPORTED] = _reported_items(tx, reviewer, limit)
    acted_query = _ACTED_WITH_OVERLAP if overlap else _ACTED
    values = {"feature": tx.feature.pk, "reviewer": reviewer.name, "since": since}
    with tx.connection.execute(acted_query, values) as acted:
        candidates[ACTED_OTHERWISE] = ((row.decision_pk, row.item) for row in acted)
        return compose(limit, candidates)


def deferred_items(tx: FeatureTransaction, reviewer: Person, limit: int, since: int) -> ListedItems:
    """List what the reviewer deferred, oldest first. A reported item is listed however old it is."""
    rows = tx.run(_DEFERRED, reviewer=reviewer.name, since=since, limit=limit)
    return {(row.decision_pk, row.item): row.why for row in rows}


def contested_items(tx: FeatureTransaction, limit: int) -> ListedItems:
    """List the items on which reviewers contradict each other, oldest first."""
    return {(row.decision_pk, row.item): "contested" for row in tx.run(_CONTESTED, limit=limit)}


def case_items(tx: FeatureTransaction, id: str, limit: int) -> ListedItems:
    """List the item of a case: on the case's own decision, and on each twin where a reviewer answered it."""
    case = tx.run(_CASE_BY_ID, id=id).first()
    if case is None:
        raise NotFoundError.at(
            "case", f"{tx.feature.name} has no case {quote(id)}. Check the id and feature."
        )
    if case.decision_pk is None:
        raise NotFoundError.at("case", f"{id} was withdrawn ({case.why}), so it has no item to review.")
    if case.item == WHOLE_DECISION:
        raise NotFoundError.at(
            "case",
            f"{id} pins the whole decision {quote(tx.decision_by_pk(case.decision_pk).id)}, "
            "so it has no item to review. To withdraw it, remove the pin.",
        )
    reviews = answer_queries.of_reviewers(tx, case.input_hash, case.item)
    twin_pks = {review.decision_pk for review in reviews if review.is_reviewed} - {case.decision_pk}
    decision_pks = [case.decision_pk, *sorted(twin_pks)]
    return {(pk, case.item): "case" for pk in decision_pks[:limit]}


def _reported_items(tx: FeatureTransaction, reviewer: Person, limit: int) -> Iterator[Ref]:
    """Yield each reported item once for each domain that its reports come from."""
    for reported in waiting_reports.most_reported(tx, reviewer, limit):
        yield _decision_to_ask_about(tx, reviewer, reported), reported.item


def _decision_to_ask_about(tx: FeatureTransaction, reviewer: Person, reported: ReportedItem) -> int:
    """Choose among a reported item's twins, and return that decision's primary key.

    It is the one that was reported first, unless the reviewer has answered a twin that did the same with the
    item. A change of mind then replaces their answer, where on another twin it would contest it.
    """
    report = waiting_reports.groups(tx, reported)[0].first
    for review in answer_queries.of_reviewers(tx, reported.input_hash, reported.item):
        if review.person != reviewer or not review.is_reviewed:
            continue
        if review.domain != report.domain or review.seen != report.seen:
            continue
        reviewed_selection = tx.decision_by_pk(review.decision_pk).parsed.selection
        if reviewed_selection == tx.decision_by_pk(report.decision_pk).parsed.selection:
            return review.decision_pk
    return report.decision_pk
