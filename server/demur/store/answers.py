"""Giving and retracting answers."""

from sqlalchemy import bindparam, delete, false, func, insert, select, update

from demur.domain import clock
from demur.domain.answers import DEFERRED, DISAGREED, IMPORT, Answer, Person, check_answer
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
from demur.domain.settlement import Given
from demur.store import actions, settling, standing
from demur.store.ranking import Ranking
from demur.store.tables import answers, decisions, disagreements
from demur.store.work import Stored, Work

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
    work: Work, decision: Stored, item: str, person: Person, answer: Answer, why: str | None = None
) -> JsonObject:
    check_answer(answer, decision, item)
    group = standing.of_twins(work, decision.input_hash, item)
    first = not any(one.said.is_explicit for one in group)
    mine = earlier = standing.own(group, decision.pk, person)
    if mine is None or answer.replaces(mine.said):
        if why not in ASKED:
            why = earlier.why if earlier else _why_asked(work, decision, item, person, answer, group)
        if earlier:
            work.run(_REMOVE, pk=earlier.pk)
            group.remove(earlier)
        # Later than every other answer even where servers' clocks differ, since the latest ruling decides.
        at = max([clock.now(), *(one.at + 1 for one in group)])
        verdict, hidden = decision.reading.verdict(item), not decision.shows(item)
        mine = Given(0, decision.pk, person, answer, verdict, hidden, why, at)
        mine.drawn = hidden and (why == SPOT_CHECK or bool(earlier and earlier.drawn))
        group.append(mine)
    settlement = settling.settle_answers(work, item, group)
    if mine is not earlier:
        mine.state, mine.holds = settlement.states[mine], settlement.holds(mine)
        _add(work, decision, item, mine)
        if mine.is_reviewed and not decision.answered:
            _mark_answered(work, decision)
    settled = settling.apply(work, decision.input_hash, item, settlement, "answer changed", first=first)
    return {"answer": mine.said.answer, "case": settled.cases.get(mine), "contested": settled.contested}


def retract(work: Work, decision: Stored, item: str, person: Person) -> bool:
    decision.require_item(item)
    mine = standing.own(standing.of_twins(work, decision.input_hash, item), decision.pk, person)
    if mine is None:
        return False
    work.run(_REMOVE, pk=mine.pk)
    if decision.answered:
        _mark_answered(work, decision)
    settling.resettle(work, decision.input_hash, item, "retracted")
    return True


def _add(work: Work, decision: Stored, item: str, given: Given) -> None:
    said = given.said
    rank = decision.draws[item] if given.hidden and not given.person.is_viewer else None
    row = {
        "feature_pk": work.feature.pk,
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
    given.pk = work.put(_ADD, row).scalar()
    if said.answer == DISAGREED:
        row = {"expected": said.expected, "before": said.before, "fault": said.fault}
        work.put(_ADD_DISAGREEMENT, {"answer_pk": given.pk, "answer": DISAGREED, **row})
    if given.why == SPOT_CHECK and rank is not None:
        # The draw passed over hidden items that had been answered for another reason. They are the doubtful
        # ones, so a sample without them would make the miss rate look lower than it is.
        work.run(_DRAW, rank=rank, since=min(decision.arrived, clock.now() - DEFAULT_WINDOW))


def _mark_answered(work: Work, decision: Stored) -> None:
    answered = work.run(_ANSWERED_ITEMS, decision=decision.pk).scalar() == len(decision.items)
    if answered != decision.answered:
        work.put(_SET_ANSWERED, {"which": decision.pk, "answered": answered})
        decision.answered = answered


def _why_asked(
    work: Work, decision: Stored, item: str, person: Person, answer: Answer, group: list[Given]
) -> str:
    """The `why` under which the queue offers an item, for callers that do not pass it on."""
    if person.is_viewer or answer.source == IMPORT:
        return UNASKED
    if any(one.state == REPORTED for one in group):
        return REPORTED
    if actions.differs(work, decision.pk, item):
        return ACTED_OTHERWISE
    if decision.shows(item):
        return SHOWN
    if Ranking(work, person, clock.now() - DEFAULT_WINDOW).draws_next(decision, item):
        return SPOT_CHECK
    return NEAR_LINE if item in near_ranks(decision) else UNASKED
