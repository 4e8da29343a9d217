"""Building the queue's reply: all that a screen needs to ask about a list of items."""

import json
import re

from demur.domain import clock
from demur.domain.answers import Person
from demur.domain.claims import content_of
from demur.domain.conversation import TOOL_RESULTS, calls_with_results, transcript
from demur.domain.evidence import texts_in
from demur.domain.inputs import title_of
from demur.domain.jsontext import Json
from demur.domain.outputs import ItemOutput
from demur.domain.payloads import ItemState, Queue, QueueDecision, QueueItem, ReviewerAnswer
from demur.domain.queue import REVISITED, Question
from demur.domain.requests import QueueQuery
from demur.domain.resolution import StoredAnswer
from demur.domain.values import describe_values
from demur.store import answer_queries, answers, reports, signals, status
from demur.store.queue import Listing
from demur.store.reports import WaitingGroup
from demur.store.tables import pins
from demur.store.transaction import FeatureTransaction, StoredDecision

_LINK = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)


def describe(tx: FeatureTransaction, reviewer: Person, query: QueueQuery) -> Queue:
    """Choose the list that a query asks for, and describe its items and their decisions."""
    listing = Listing(tx, reviewer, query)
    items = []
    decisions_by_id = {}
    for question in listing.questions():
        decision = tx.decision_by_pk(question.ref[0])
        items.append(_queue_item(tx, reviewer, decision, question, query.get("direction")))
        if decision.id not in decisions_by_id:
            decisions_by_id[decision.id] = _queue_decision(tx, decision)
    return {
        "reviewer": reviewer.name,
        "items": items,
        "decisions": decisions_by_id,
        "unreviewable": status.unreviewable(tx, listing.since),
        "waiting": status.waiting(tx, listing.triage.directions, listing.domain),
        "now": clock.now_in_milliseconds(),
    }


def item_state(tx: FeatureTransaction, reviewer: Person, decision: StoredDecision, item: str) -> ItemState:
    """Describe a reviewer's answer about an item, its pin, and its waiting reports, the commonest first."""
    state: ItemState = {"mine": None, "pin": None, "pin_checks": [], "reports": []}
    reviews = answer_queries.of_reviewers(tx, decision.input_hash, item)
    own = answer_queries.find_own(reviews, decision.pk, reviewer)
    if own is not None:
        state["mine"] = _reviewer_answer(own)
    pin = tx.rows(pins, decision_pk=decision.pk, item=item).first()
    if pin is not None:
        state["pin"] = pin.shape
        state["pin_checks"] = json.loads(pin.checks or "[]")
    for group in sorted(_groups(tx, decision, item), key=lambda group: -group.viewers):
        state["reports"].append(
            {
                "id": group.id,
                "expected": group.first.answer.expected,
                "before": group.first.answer.before,
                "checks": list(group.first.answer.checks),
                "direction": group.direction,
                "count": group.viewers,
                "notes": reports.notes(tx, decision.input_hash, item, group),
            }
        )
    return state


def _queue_item(
    tx: FeatureTransaction,
    reviewer: Person,
    decision: StoredDecision,
    question: Question,
    direction: str | None,
) -> QueueItem:
    """Describe one question. If the list is of one `direction`, the item's reports in it come first."""
    _, item = question.ref
    state = item_state(tx, reviewer, decision, item)
    state["reports"].sort(key=lambda group: group["direction"] != direction)
    reviews = [
        each for each in answer_queries.of_reviewers(tx, decision.input_hash, item) if each.is_reviewed
    ]
    others = []
    # Others' answers would lead a second reviewer, so only the lists that exist to weigh them show them.
    if question.why in REVISITED:
        own = answer_queries.find_own(reviews, decision.pk, reviewer)
        others = [_reviewer_answer(review) for review in reviews if review is not own]
    said = decision.parsed.by_item.get(item, ItemOutput())
    return {
        "decision": decision.id,
        "item": item,
        "verdict": decision.parsed.verdict(item),
        "why": question.why,
        "because": question.because,
        "marks": signals.marks_of(tx, [decision.pk, *question.marked_on], item),
        "title": title_of(decision.items[item], decision.input),
        "fields": decision.items[item],
        "transcript": transcript(decision.items[item], _shown_context(decision)),
        "values": describe_values(tx.widened_definition(decision.version).spec, decision.parsed, item),
        "output_fields": said.fields,
        "confidence": said.confidence,
        "score": said.score,
        "reason": said.reason,
        "did": signals.did(tx, decision.pk, item),
        **state,
        "direction": state["reports"][0]["direction"] if state["reports"] else None,
        "reported_since": bool(reviews)
        and any(group.first.at > reviews[-1].at for group in _groups(tx, decision, item)),
        "rule_change": answers.rule_change(tx, decision, reviews),
        "answered": bool(reviews),
        "others": others,
    }


def _groups(tx: FeatureTransaction, decision: StoredDecision, item: str) -> list[WaitingGroup]:
    """Return the waiting reports that bear on this decision. A note alone is only about its own output."""
    bearing = []
    for group in reports.groups(tx, decision.input_hash, item, decision.domain):
        reported = tx.decision_by_pk(group.first.decision_pk)
        if not group.first.answer.is_note_only or content_of(reported, item) == content_of(decision, item):
            bearing.append(group)
    return bearing


def _shown_context(decision: StoredDecision) -> Json:
    """Return the input's context, without the tools' results, which are shown with their calls."""
    context = decision.input.get("context")
    if isinstance(context, dict) and TOOL_RESULTS in context:
        return {name: value for name, value in context.items() if name != TOOL_RESULTS} or None
    return context


def _reviewer_answer(stored: StoredAnswer) -> ReviewerAnswer:
    return {
        "reviewer": stored.person.name,
        **answer_queries.describe_answer(stored.answer),
        "fault": stored.answer.fault,
        "ruling": stored.answer.ruling,
        "why": stored.why,
    }


def _queue_decision(tx: FeatureTransaction, decision: StoredDecision) -> QueueDecision:
    definition = tx.widened_definition(decision.version)
    selection = decision.parsed.selection
    return {
        "domain": decision.domain,
        "at": clock.to_text(decision.at),
        "context": _shown_context(decision),
        "version": decision.version,
        **definition.spec.to_json(),
        "hidden": list(definition.hidden),
        "rule": definition.rule,
        "selection": [{"item": item, "title": title_of(decision.items[item])} for item in selection],
        "prose": decision.parsed.prose,
        "values": describe_values(definition.spec, decision.parsed, None),
        "calls": calls_with_results(decision.parsed.calls, decision.input.get("context")),
        "link": _first_link(json.loads(decision.meta_text or "null")),
    }


def _first_link(meta: Json) -> str | None:
    """Return the first value inside a decision's `meta` that is an http or https address."""
    for text in texts_in(meta):
        if _LINK.fullmatch(text) and text.isprintable():
            return text
    return None
