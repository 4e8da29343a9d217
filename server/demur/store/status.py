"""Counting what waits for someone in a feature, and what has gone wrong lately."""

from sqlalchemy import bindparam, exists, false, func, select

from demur.domain import clock, limits
from demur.domain.answers import AGREED, DEFERRED, Person
from demur.domain.payloads import CaseSummary, FeatureStatus, Unreviewable, UnreviewableDecision, Waiting
from demur.domain.requests import LossRequest
from demur.domain.resolution import CONTESTED
from demur.store import queue, reports
from demur.store.case_content import IN_FORCE
from demur.store.queue import Listing
from demur.store.reports import Direction
from demur.store.tables import actions, answers, cases, decisions, losses, pins
from demur.store.transaction import FeatureTransaction, constant, in_feature

_UNREVIEWABLE_EXAMPLES = 5

_LAST_ARRIVAL = select(func.max(decisions.c.arrived)).where(in_feature(decisions))
_LOSSES = (
    select(losses.c.kind, losses.c.reason, func.sum(losses.c.calls).label("calls"))
    .where(in_feature(losses), losses.c.at >= bindparam("since"))
    .group_by(losses.c.kind, losses.c.reason)
    .order_by(func.sum(losses.c.calls).desc(), losses.c.reason)
)
_IS_UNREVIEWABLE = (
    in_feature(decisions),
    decisions.c.status != constant("ok"),
    decisions.c.arrived >= bindparam("since"),
)
_UNREVIEWABLE_BY_STATUS = (
    select(decisions.c.status, func.count().label("total"))
    .where(*_IS_UNREVIEWABLE)
    .group_by(decisions.c.status)
)
_LATEST_UNREVIEWABLE = (
    select(decisions.c.pk)
    .where(*_IS_UNREVIEWABLE)
    .order_by(decisions.c.arrived.desc())
    .limit(_UNREVIEWABLE_EXAMPLES)
)


def add_loss(tx: FeatureTransaction, loss: LossRequest) -> None:
    """Count calls that Demur failed with. Of the counts that come under one id, the largest stands."""
    calls = loss.get("count") or 1
    if all(calls > earlier.calls for earlier in tx.rows(losses, id=loss["id"])):
        row = {"id": loss["id"], "kind": loss["kind"], "reason": loss["reason"], "calls": calls}
        tx.insert(losses, row | {"at": clock.now()}, replacing=("calls", "at"))


def of_feature(tx: FeatureTransaction) -> FeatureStatus:
    """Count what waits for a reviewer, and what has gone wrong in the queue's window."""
    listing = Listing(tx, Person(""), {"limit": limits.QUEUE_ITEMS})  # for a reviewer who has done nothing
    since = listing.since
    recent = select(decisions.c.pk).where(
        decisions.c.feature_pk == tx.feature.pk, decisions.c.arrived >= since
    )
    bad = unreviewable(tx, since)
    acted_otherwise, marked = listing.count_signals()
    last_arrival = tx.run(_LAST_ARRIVAL).scalar()
    return {
        "name": tx.feature.name,
        **waiting(tx, listing.triage.directions, domain=None),
        "cases": _count_in_force(tx),
        "decisions": tx.count(recent),
        "failed": bad["failed"] + bad["invalid"],
        "prose_only": bad["prose_only"],
        "losses": [
            {"kind": row.kind, "reason": row.reason, "count": row.calls}
            for row in tx.run(_LOSSES, since=since)
        ],
        "acted_otherwise": acted_otherwise,
        "marked": marked,
        "last_decision": None if last_arrival is None else clock.to_text(last_arrival),
    }


def waiting(tx: FeatureTransaction, directions: list[Direction], domain: str | None) -> Waiting:
    """Count the reports, contests and changed rules of a domain, or of all, given its `directions`."""
    to_reaffirm = queue.cases_to_reaffirm(tx, domain).with_only_columns(cases.c.input_hash, cases.c.item)
    return {
        "reports": reports.count_items(tx, domain),
        "directions": [direction.describe() for direction in directions[: limits.QUEUE_ITEMS]],
        "contested": _count_contested(tx, domain),
        "rule_changed": tx.count(to_reaffirm.distinct()),
    }


def case_summary(tx: FeatureTransaction) -> CaseSummary:
    """Count the cases in force, and the items and actions that give no case."""
    seen_by_reviewers = (
        select(answers.c.decision_pk, answers.c.item)
        .where(answers.c.feature_pk == tx.feature.pk, answers.c.is_viewer == false())
        .group_by(answers.c.decision_pk, answers.c.item)
    )
    explicit_answers = func.count().filter(answers.c.answer != DEFERRED)
    is_pinned = exists().where(
        pins.c.feature_pk == tx.feature.pk,
        pins.c.input_hash == answers.c.input_hash,
        pins.c.item == answers.c.item,
    )
    return {
        "in_force": _count_in_force(tx),
        "unconfirmed": reports.count_items(tx, domain=None),
        "contested": _count_contested(tx, domain=None),
        "deferred": tx.count(seen_by_reviewers.having(explicit_answers == 0)),
        "agreed": tx.count(seen_by_reviewers.where(answers.c.answer == AGREED, ~is_pinned)),
        "actions": tx.count(select(actions.c.pk).where(actions.c.feature_pk == tx.feature.pk)),
    }


def _count_in_force(tx: FeatureTransaction) -> int:
    return tx.count(select(cases.c.pk).where(cases.c.feature_pk == tx.feature.pk, cases.c.state == IN_FORCE))


def _count_contested(tx: FeatureTransaction, domain: str | None) -> int:
    # Joining the two texts keeps the planner on the index of contests, away from the one of all answers.
    items = select(answers.c.input_hash + answers.c.item).where(answers.c.feature_pk == tx.feature.pk)
    if domain is not None:
        items = items.join_from(answers, decisions).where(decisions.c.domain == domain)
    return tx.count(items.where(answers.c.state == constant(CONTESTED)).distinct())


def unreviewable(tx: FeatureTransaction, since: int) -> Unreviewable:
    """Count the decisions that have arrived since `since` and cannot be reviewed, and name the latest."""
    totals = {row.status: row.total for row in tx.run(_UNREVIEWABLE_BY_STATUS, since=since)}
    latest: list[UnreviewableDecision] = []
    for row in tx.run(_LATEST_UNREVIEWABLE, since=since):
        decision = tx.decision_by_pk(row.pk)
        parsed = decision.parsed
        latest.append({"decision": decision.id, "status": parsed.status, "problems": parsed.problems})
    return {
        "failed": totals.get("failed", 0),
        "invalid": totals.get("invalid", 0),
        "prose_only": totals.get("prose_only", 0),
        "latest": latest,
    }
