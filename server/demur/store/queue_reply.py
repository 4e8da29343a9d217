"""Building the queue's reply: all that a screen needs to ask about a list of items."""

import json
import re

from sqlalchemy import bindparam, func, select

from demur.domain import clock
from demur.domain.answers import Person
from demur.domain.claims import content_of
from demur.domain.evidence import texts_in
from demur.domain.inputs import title_of
from demur.domain.jsontext import Json
from demur.domain.payloads import (
    Queue,
    QueueDecision,
    QueueItem,
    ReportGroup,
    ReviewerAnswer,
    SelectedItem,
    Unreviewable,
    UnreviewableDecision,
)
from demur.domain.queue import REVISITED, Question
from demur.domain.resolution import StoredAnswer
from demur.store import actions, answer_queries, marks, rule_changes, waiting_reports
from demur.store.answer_queries import constant
from demur.store.tables import decisions, pins
from demur.store.transaction import FeatureTransaction, StoredDecision
from demur.store.triage import Triage
from demur.store.waiting_reports import ReportedItem, WaitingGroup

_UNREVIEWABLE_EXAMPLES = 5
_LINK = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)

_PIN = select(pins.c.shape, pins.c.checks).where(
    pins.c.decision_pk == bindparam("decision"), pins.c.item == bindparam("item")
)
_IS_UNREVIEWABLE = (
    decisions.c.feature_pk == bindparam("feature"),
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


def describe(
    tx: FeatureTransaction, triage: Triage, listed: list[Question], since: int, direction: str | None
) -> Queue:
    """Describe the listed items and their decisions, and count what arrived unreviewable since `since`.

    If the list is of one `direction`, each item's reports in that direction come first.
    """
    reviewer = triage.reviewer
    items = []
    decisions_by_id = {}
    for question in listed:
        decision_pk, item = question.ref
        decision = tx.decision_by_pk(decision_pk)
        items.append(_queue_item(tx, reviewer, decision, item, question, direction))
        if decision.id not in decisions_by_id:
            decisions_by_id[decision.id] = _queue_decision(tx, decision)
    return {
        "reviewer": reviewer.name,
        "items": items,
        "decisions": decisions_by_id,
        "unreviewable": unreviewable(tx, since),
        "waiting": triage.waiting,
    }


def _queue_item(
    tx: FeatureTransaction,
    reviewer: Person,
    decision: StoredDecision,
    item: str,
    question: Question,
    direction: str | None,
) -> QueueItem:
    reviewers_answers = answer_queries.of_reviewers(tx, decision.input_hash, item)
    reviews = [stored for stored in reviewers_answers if stored.is_reviewed]
    own = answer_queries.find_own(reviewers_answers, decision.pk, reviewer)
    reported = ReportedItem(decision.input_hash, item, decision.domain)
    groups = [group for group in waiting_reports.groups(tx, reported) if _applies(tx, group, decision, item)]
    groups.sort(key=lambda group: (group.direction != direction, -group.viewers))
    queue_item: QueueItem = {
        "decision": decision.id,
        "item": item,
        "verdict": decision.parsed.verdict(item),
        "why": question.why,
        "because": question.because,
        "marks": marks.of_item(tx, decision.pk, item),
        "title": title_of(decision.items[item]),
        "fields": decision.items[item],
        "output_fields": None,
        "confidence": None,
        "score": None,
        "reason": None,
        "did": actions.did(tx, decision.pk, item),
        "reports": _report_groups(tx, reported, groups),
        "direction": groups[0].direction if groups else None,
        "reported_since": _is_reported_since(reviews, groups),
        "rule_change": rule_changes.since_judged(tx, decision, reviews),
        "mine": None,
        "others": [],
        "pin": None,
        "pin_checks": [],
    }
    item_output = decision.parsed.by_item.get(item)
    if item_output is not None:
        queue_item["output_fields"] = item_output.fields
        queue_item["confidence"] = item_output.confidence
        queue_item["score"] = item_output.score
        queue_item["reason"] = item_output.reason
    pin = tx.run(_PIN, decision=decision.pk, item=item).first()
    if pin is not None:
        queue_item["pin"] = pin.shape
        queue_item["pin_checks"] = json.loads(pin.checks or "[]")
    if own is not None:
        queue_item["mine"] = _reviewer_answer(own)
    # Others' answers would lead a second reviewer, so only the lists that exist to weigh them show them.
    if question.why in REVISITED:
        queue_item["others"] = [_reviewer_answer(review) for review in reviews if review is not own]
    return queue_item


def _applies(tx: FeatureTransaction, group: WaitingGroup, decision: StoredDecision, item: str) -> bool:
    """Return whether reports bear on this decision. A note alone is only about the output that it was on."""
    if not group.first.answer.is_note_only:
        return True
    return content_of(tx.decision_by_pk(group.first.decision_pk), item) == content_of(decision, item)


def _reviewer_answer(stored: StoredAnswer) -> ReviewerAnswer:
    return {
        "reviewer": stored.person.name,
        "answer": stored.answer.answer,
        "expected": stored.answer.expected,
        "before": stored.answer.before,
        "checks": list(stored.answer.checks),
        "fault": stored.answer.fault,
        "note": stored.answer.note,
        "ruling": stored.answer.ruling,
        "why": stored.why,
    }


def _report_groups(
    tx: FeatureTransaction, reported: ReportedItem, groups: list[WaitingGroup]
) -> list[ReportGroup]:
    described: list[ReportGroup] = []
    for group in groups:
        described.append(
            {
                "expected": group.first.answer.expected,
                "before": group.first.answer.before,
                "checks": list(group.first.answer.checks),
                "direction": group.direction,
                "count": group.viewers,
                "notes": waiting_reports.notes(tx, reported, group),
            }
        )
    return described


def _is_reported_since(reviews: list[StoredAnswer], groups: list[WaitingGroup]) -> bool:
    """Return whether some group of reports began after the last of the reviews, which come oldest first."""
    if not reviews:
        return False
    return any(group.first.at > reviews[-1].at for group in groups)


def _queue_decision(tx: FeatureTransaction, decision: StoredDecision) -> QueueDecision:
    definition = tx.widened_definition(decision.version)
    selection: list[SelectedItem] = []
    for item in decision.parsed.selection:
        selection.append({"item": item, "title": title_of(decision.items[item])})
    return {
        "domain": decision.domain,
        "at": clock.to_text(decision.at),
        "context": decision.input.get("context"),
        "version": decision.version,
        **definition.spec.to_json(),
        "hidden": list(definition.hidden),
        "rule": definition.rule,
        "selection": selection,
        "prose": decision.parsed.prose,
        "link": _first_link(json.loads(decision.meta_text or "null")),
    }


def _first_link(meta: Json) -> str | None:
    """Return the first value inside a decision's `meta` that is an http or https address."""
    for text in texts_in(meta):
        if _LINK.fullmatch(text) and text.isprintable():
            return text
    return None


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
