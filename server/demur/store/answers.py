"""Giving and retracting answers."""

from sqlalchemy import bindparam, delete, false, func, insert, select, update

from demur.domain import clock
from demur.domain.answers import DEFERRED, DISAGREED, IMPORT, Answer, Person, validate_answer
from demur.domain.jsontext import JsonObject
from demur.domain.queue import (
    ACTED_OTHERWISE,
    ASKED,
    DEFAULT_WINDOW,
    NEAR_LINE,
    REPORTED,
    SHOWN,
    SPOT_CHECK,
    UNASKED,
    near_ranks,
)
from demur.domain.resolution import StoredAnswer
from demur.store import actions, answer_queries, case_sync
from demur.store.ranking import Ranking
from demur.store.tables import answers, decisions, disagreements
from demur.store.transaction import FeatureTransaction, StoredDecision

a = answers.c

_ADD = insert(answers).returning(a.pk)
_ADD_DISAGREEMENT = insert(disagreements).inline()
_REMOVE = delete(answers).where(a.pk == bindparam("pk"))
_ANSWERED_ITEMS = select(func.count(a.item.distinct())).where(
    a.decision_pk == bindparam("decision"), a.is_viewer == false(), a.answer != DEFERRED
)
_SET_ANSWERED = update(decisions).where(decisions.c.pk == bindparam("which"))
_ARRIVED = select(decisions.c.arrived).where(decisions.c.pk == a.decision_pk).scalar_subquery()
_DRAW = (
    update(answers)
    .where(
        a.feature_pk == bindparam("feature"), a.spot_rank <= bindparam("rank"), bindparam("since") <= _ARRIVED
    )
    .values(spot_rank=None, drawn=True)
)


def give(
    tx: FeatureTransaction,
    decision: StoredDecision,
    item: str,
    person: Person,
    answer: Answer,
    why: str | None = None,
) -> JsonObject:
    validate_answer(answer, decision, item)
    group = answer_queries.of_twins(tx, decision.input_hash, item)
    first = not any(one.said.is_explicit for one in group)
    mine = earlier = answer_queries.own(group, decision.pk, person)
    if mine is None or answer.replaces(mine.said):
        if why not in ASKED:
            why = earlier.why if earlier else _why_asked(tx, decision, item, person, answer, group)
        if earlier:
            tx.run(_REMOVE, pk=earlier.pk)
            group.remove(earlier)
        # Later than every other answer even where servers' clocks differ, since the latest ruling decides.
        at = max([clock.now(), *(one.at + 1 for one in group)])
        verdict, hidden = decision.parsed.verdict(item), not decision.shows(item)
        mine = StoredAnswer(0, decision.pk, person, answer, verdict, hidden, why, at)
        mine.drawn = hidden and (why == SPOT_CHECK or bool(earlier and earlier.drawn))
        group.append(mine)
    settlement = case_sync.settle_answers(tx, item, group)
    if mine is not earlier:
        mine.state, mine.holds = settlement.states[mine], settlement.holds(mine)
        _add(tx, decision, item, mine)
        if mine.is_reviewed and not decision.answered:
            _mark_answered(tx, decision)
    settled = case_sync.apply(tx, decision.input_hash, item, settlement, "answer changed", first=first)
    return {"answer": mine.said.answer, "case": settled.cases.get(mine), "contested": settled.contested}


def retract(tx: FeatureTransaction, decision: StoredDecision, item: str, person: Person) -> bool:
    decision.require_item(item)
    mine = answer_queries.own(answer_queries.of_twins(tx, decision.input_hash, item), decision.pk, person)
    if mine is None:
        return False
    tx.run(_REMOVE, pk=mine.pk)
    if decision.answered:
        _mark_answered(tx, decision)
    case_sync.resettle(tx, decision.input_hash, item, "retracted")
    return True


def _add(tx: FeatureTransaction, decision: StoredDecision, item: str, given: StoredAnswer) -> None:
    said = given.said
    rank = decision.draws[item] if given.hidden and not given.person.is_viewer else None
    row = {
        "feature_pk": tx.feature.pk,
        "decision_pk": decision.pk,
        "input_hash": decision.input_hash,
        "item": item,
        "is_viewer": given.person.is_viewer,
        "person": given.person.name,
        "answer": said.answer,
        "ruling": said.ruling,
        "source": said.source,
        "why": given.why,
        "at": given.at,
        "verdict": given.verdict,
        "hidden": given.hidden,
        "spot_rank": None if given.drawn else rank,
        "drawn": given.drawn,
        "state": given.state,
        "holds": given.holds,
        "note": said.note,
    }
    given.pk = tx.execute_write(_ADD, row).scalar()
    if said.answer == DISAGREED:
        row = {"expected": said.expected, "before": said.before, "fault": said.fault}
        tx.execute_write(_ADD_DISAGREEMENT, {"answer_pk": given.pk, "answer": DISAGREED, **row})
    if given.why == SPOT_CHECK and rank is not None:
        # The draw passed over hidden items that had been answered for another reason. They are the doubtful
        # ones, so a sample without them would make the miss rate look lower than it is.
        tx.run(_DRAW, rank=rank, since=min(decision.arrived, clock.now() - DEFAULT_WINDOW))


def _mark_answered(tx: FeatureTransaction, decision: StoredDecision) -> None:
    answered = tx.run(_ANSWERED_ITEMS, decision=decision.pk).scalar() == len(decision.items)
    if answered != decision.answered:
        tx.execute_write(_SET_ANSWERED, {"which": decision.pk, "answered": answered})
        decision.answered = answered


def _why_asked(
    tx: FeatureTransaction,
    decision: StoredDecision,
    item: str,
    person: Person,
    answer: Answer,
    group: list[StoredAnswer],
) -> str:
    """The `why` under which the queue offers an item, for callers that do not pass it on."""
    if person.is_viewer or answer.source == IMPORT:
        return UNASKED
    if any(one.state == REPORTED for one in group):
        return REPORTED
    if actions.differs(tx, decision.pk, item):
        return ACTED_OTHERWISE
    if decision.shows(item):
        return SHOWN
    if Ranking(tx, person, clock.now() - DEFAULT_WINDOW).draws_next(decision, item):
        return SPOT_CHECK
    return NEAR_LINE if item in near_ranks(decision) else UNASKED
