"""Giving and retracting reviewers' answers. Viewers' answers are in `viewer_answers`."""

from sqlalchemy import bindparam, select, update

from demur.domain import clock
from demur.domain.answers import IMPORT, Answer, Person, accept_answer
from demur.domain.claims import SeenItem
from demur.domain.payloads import AnswerResult
from demur.domain.queue import (
    ACTED_OTHERWISE,
    ASKED,
    DEFAULT_WINDOW,
    NEAR_LINE,
    REPORTED,
    SHOWN,
    SPOT_CHECK,
    UNASKED,
    Why,
)
from demur.domain.resolution import StoredAnswer
from demur.store import (
    actions,
    answer_queries,
    answer_rows,
    case_sync,
    directions,
    open_ranks,
    rule_changes,
    waiting_reports,
)
from demur.store.closed_items import ClosedItems
from demur.store.ranking import Ranking
from demur.store.tables import answers, decisions
from demur.store.transaction import FeatureTransaction, StoredDecision

_ARRIVED = select(decisions.c.arrived).where(decisions.c.pk == answers.c.decision_pk).scalar_subquery()
_MARK_DRAWN = (
    update(answers)
    .where(answers.c.feature_pk == bindparam("feature"), answers.c.spot_rank <= bindparam("rank"))
    .where(bindparam("since") <= _ARRIVED)
    .values(spot_rank=None, drawn=True)
)
_DEFER_REPORTS = (
    update(answers).where(answers.c.pk == bindparam("answer_pk")).values(deferred_at=bindparam("now"))
)
_MARK_ONE_DRAWN = (
    update(answers)
    .where(answers.c.pk == bindparam("answer_pk"), answers.c.spot_rank.is_not(None))
    .values(spot_rank=None, drawn=True)
)


def give(
    tx: FeatureTransaction,
    decision: StoredDecision,
    item: str,
    reviewer: Person,
    answer: Answer,
    why: Why | None = None,
) -> AnswerResult:
    """Store a reviewer's answer, unless their earlier one stays, and bring the item's cases up to date.

    `why` is the reason that the queue gave for asking. It is worked out if the caller does not pass it on.
    """
    answer = accept_answer(answer, decision, item, tx.widened_definition(decision.version).spec)
    item_answers = answer_queries.of_item(tx, decision.input_hash, item)
    is_first = not any(stored.answer.is_explicit for stored in item_answers)
    earlier = answer_queries.find_own(item_answers, decision.pk, reviewer)

    has_read_reports = answer.source != IMPORT and any(stored.state == REPORTED for stored in item_answers)
    if has_read_reports:
        directions.mark_seen(tx, reviewer, decision.input_hash, item)

    reaffirms = rule_changes.reaffirms(tx, decision, answer, item_answers)
    if earlier is not None and not reaffirms and not _replaces(answer, earlier, item_answers):
        standing = earlier
        if has_read_reports and not answer.is_explicit:
            # Their answer stays, and only the reports that have come since are deferred.
            tx.run(_DEFER_REPORTS, answer_pk=earlier.pk, now=answer_rows.time_after(item_answers))
        resolution = case_sync.resolve_answers(tx, item, item_answers)
    else:
        standing = _new_answer(tx, decision, item, reviewer, answer, why, item_answers)
        if earlier is not None:
            standing.reaffirmed_version = earlier.reaffirmed_version
            answer_rows.remove(tx, earlier)
            item_answers.remove(earlier)
        if reaffirms:
            standing.reaffirmed_version = tx.feature.version
        resolution = case_sync.resolve_answers(tx, item, [*item_answers, standing])
        answer_rows.add(tx, decision, item, standing, resolution)
        if standing.why == SPOT_CHECK and standing.seen.hidden:
            _mark_passed_over_as_drawn(tx, decision, item, reviewer)
        if answer.is_explicit:
            open_ranks.mark_answered(tx, decision, item)
        if any(stored.is_report for stored in item_answers):
            waiting_reports.recount(tx, decision.input_hash, item, resolution)

    in_force = case_sync.write_resolution(
        tx, decision.input_hash, item, resolution, "answer changed", is_first=is_first
    )
    return {
        "answer": standing.answer.answer,
        "case": in_force.by_answer.get(standing),
        "contested": resolution.contested,
    }


def retract(tx: FeatureTransaction, decision: StoredDecision, item: str, reviewer: Person) -> bool:
    """Remove a reviewer's answer, and return whether there was one."""
    decision.require_item(item)
    reviews = answer_queries.of_reviewers(tx, decision.input_hash, item)
    own = answer_queries.find_own(reviews, decision.pk, reviewer)
    if own is None:
        return False
    answer_rows.remove(tx, own)
    open_ranks.refresh(tx, decision)
    case_sync.sync_item(tx, decision.input_hash, item, "retracted")
    return True


def _replaces(answer: Answer, earlier: StoredAnswer, item_answers: list[StoredAnswer]) -> bool:
    reported_since = any(stored.state == REPORTED and stored.at > earlier.at for stored in item_answers)
    return answer.replaces(earlier.answer, reported_since=reported_since)


def _new_answer(
    tx: FeatureTransaction,
    decision: StoredDecision,
    item: str,
    reviewer: Person,
    answer: Answer,
    why: Why | None,
    item_answers: list[StoredAnswer],
) -> StoredAnswer:
    """Build the answer to store. It inherits `why` and `drawn` from the reviewer's earlier one."""
    earlier = answer_queries.find_own(item_answers, decision.pk, reviewer)
    if why is None or why not in ASKED:
        if earlier is not None:
            why = earlier.why
        elif answer.source == IMPORT:
            why = UNASKED
        else:
            why = _why_asked(tx, decision, item, reviewer, item_answers)
    hidden = not decision.shows(item)
    was_drawn = earlier is not None and earlier.drawn
    return StoredAnswer(
        decision_pk=decision.pk,
        person=reviewer,
        answer=answer,
        seen=SeenItem(decision.parsed.verdict(item), hidden),
        why=why,
        at=answer_rows.time_after(item_answers),
        spec=tx.widened_definition(decision.version).spec,
        feature_version=tx.feature.version,
        domain=decision.domain,
        drawn=hidden and (why == SPOT_CHECK or was_drawn),
    )


def _why_asked(
    tx: FeatureTransaction,
    decision: StoredDecision,
    item: str,
    reviewer: Person,
    item_answers: list[StoredAnswer],
) -> Why:
    """Work out the reason under which the queue would offer an item to this reviewer."""
    if any(stored.state == REPORTED for stored in item_answers):
        return REPORTED
    if actions.differs(tx, decision.pk, item):
        return ACTED_OTHERWISE
    if decision.shows(item):
        return SHOWN
    if Ranking(tx, ClosedItems(tx, reviewer), clock.now() - DEFAULT_WINDOW).draws_next(decision, item):
        return SPOT_CHECK
    if decision.parsed.is_judged(item):
        return NEAR_LINE
    return UNASKED


def _mark_passed_over_as_drawn(
    tx: FeatureTransaction, decision: StoredDecision, item: str, reviewer: Person
) -> None:
    """Add to the sample every answered hidden item that the draw passed over on its way to this one.

    Those were answered for another reason, so they are the doubtful ones. A sample without them would make
    the miss rate look lower than it is.
    """
    since = min(decision.arrived, clock.now() - DEFAULT_WINDOW)
    tx.run(_MARK_DRAWN, rank=decision.draws[item], since=since)
    # The draw also passes over the repeats of an answered item, each of which has a draw of its own.
    ranking = Ranking(tx, ClosedItems(tx, reviewer), since)
    for answer_pk in ranking.answers_passed_over(decision.draws[item]):
        tx.run(_MARK_ONE_DRAWN, answer_pk=answer_pk)
