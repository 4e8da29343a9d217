"""What reviewers' answers come to: for the daily counts, the judged items, and the traffic to replay."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, case, false, or_, select

from demur.domain import clock, jsontext
from demur.domain.answers import AGREED, DEFERRED, DISAGREED
from demur.domain.case import text_digest
from demur.domain.checks import Check, check_error, checked_item, is_met, pin_checks, wanted_verdict
from demur.domain.feature import FeatureDefinition
from demur.domain.fields import ORDER
from demur.domain.payloads import JudgedItem, Outcome, SettledItem, TrafficInput
from demur.domain.queue import DEFAULT_WINDOW
from demur.domain.requests import TrafficQuery
from demur.domain.resolution import CONTESTED, STANDS, latest_reaffirmed
from demur.domain.values import build_output
from demur.store import answer_queries
from demur.store.answer_queries import IS_REVIEW, checks_in
from demur.store.tables import answers, decisions, disagreements, pins
from demur.store.transaction import CountedLines, FeatureTransaction

_ROWS_AT_A_TIME = 1_000
_INPUTS_AT_A_TIME = 100

# The day on which the model decided. A time after the decision's arrival comes from a wrong clock.
DAY_DECIDED = case(
    (decisions.c.at < decisions.c.arrived, decisions.c.at // clock.DAY), else_=decisions.c.day
).label("day")

_REVIEWERS_ANSWERS = (
    select(*answers.c["decision_pk", "item", "answer", "state", "drawn", "verdict", "hidden"])
    .add_columns(answers.c.feature_version, *disagreements.c["expected", "before", "checks"])
    .add_columns(DAY_DECIDED, decisions.c.domain, decisions.c.version)
    .join_from(answers, decisions)
    .outerjoin(disagreements, disagreements.c.answer_pk == answers.c.pk)
    .where(answers.c.is_viewer == false())
    .order_by(answers.c.decision_pk, answers.c.item)
    .execution_options(yield_per=_ROWS_AT_A_TIME)
)


class ReviewedItem(NamedTuple):
    """What reviewers' answers about one item of one decision come to."""

    row: Any  # one of those answers, with its decision's day, domain and version
    definition: FeatureDefinition  # the decision's, with what the answers needed of later versions
    outcome: Outcome
    expected: str | None  # the one verdict that they settled on
    checks: list[Check]  # of the disagreements that stand
    drawn: bool  # whether it counts as a spot check


def reviewed_items(tx: FeatureTransaction, which: ColumnElement[bool]) -> Iterator[ReviewedItem]:
    """Yield the outcome of each item that a reviewer has answered, among the rows that meet a condition."""
    with tx.connection.execute(_REVIEWERS_ANSWERS.where(which)) as result:
        for _, rows_of_item in groupby(result, lambda row: (row.decision_pk, row.item)):
            reviewed = _reviewed_item(tx, list(rows_of_item))
            if reviewed is not None:
                yield reviewed


def judged(tx: FeatureTransaction, domain: str | None) -> CountedLines:
    """Return how many items reviewers have settled, and a line of JSON for each."""
    which = answers.c.feature_pk == tx.feature.pk
    if domain is not None:
        which &= decisions.c.domain == domain
    settled = []
    for reviewed in reviewed_items(tx, which):
        is_agreed_unjudged = reviewed.outcome == AGREED and reviewed.row.hidden and reviewed.expected is None
        if reviewed.outcome not in (DEFERRED, CONTESTED) and not is_agreed_unjudged:
            settled.append(reviewed)
    return len(settled), (jsontext.line(_judged_item(tx, reviewed)) for reviewed in settled)


def _judged_item(tx: FeatureTransaction, reviewed: ReviewedItem) -> JudgedItem:
    decision = tx.decision_by_pk(reviewed.row.decision_pk)
    item = reviewed.row.item
    checks = reviewed.checks
    if reviewed.outcome == AGREED:
        checks = pin_checks(item, decision.parsed, decision.definition.spec)
    return {
        "decision": decision.id,
        "item": item,
        "domain": decision.domain,
        "fields": decision.items[item],
        "verdict": decision.parsed.verdict(item),
        "expected": reviewed.expected,
        "outcome": reviewed.outcome,
        "checks": checks,
    }


def _reviewed_item(tx: FeatureTransaction, rows: list[Any]) -> ReviewedItem | None:
    """Work out what reviewers' answers about one item of one decision come to.

    Return None if a ruling on another decision with the same input overruled every answer. That decision
    counts the item.
    """
    first = rows[0]
    definition = tx.definition(first.version)
    drawn = any(row.drawn for row in rows)
    if all(row.answer == DEFERRED for row in rows):
        return ReviewedItem(first, definition, DEFERRED, None, [], drawn)
    if any(row.state == CONTESTED for row in rows):
        return ReviewedItem(first, definition, CONTESTED, None, [], drawn)
    standing = [row for row in rows if row.state == STANDS]
    if not standing:
        return None

    checks: list[Check] = []
    for row in standing:
        definition = definition.widened(
            tx.widened_definition(row.version, row.feature_version or row.version)
        )
        checks += [check for check in checks_in(row, definition.kind) if check not in checks]
    item_checks = checks
    if ORDER in definition.spec.shared:
        item_checks = [check for check in checks if checked_item(check) is not None]

    if item_checks:
        outcome, expected = _correction(item_checks, first.verdict)
        return ReviewedItem(first, definition, outcome, expected, checks, drawn)
    if any(row.answer == AGREED for row in standing):
        return ReviewedItem(first, definition, AGREED, first.verdict, [], drawn)
    # Only the prose was judged, so nobody has said whether the item was rightly hidden.
    return ReviewedItem(first, definition, "prose", None, checks, drawn=False)


def _correction(checks: list[Check], verdict: str | None) -> tuple[Outcome, str | None]:
    """Return the outcome of an item that fails these checks, and the one verdict that they ask for."""
    for check in checks:
        if check["op"] == "before":
            return "reordered", verdict
        if wanted_verdict(check) is not None:
            return DISAGREED, wanted_verdict(check)
    return DISAGREED, None


_ChecksByItem = dict[str, list[Check]]


class _Input(NamedTuple):
    """A distinct input, with the decision that stands for it."""

    hash: str
    decision_pk: int
    domain: str | None


def distinct_inputs(tx: FeatureTransaction, query: TrafficQuery) -> CountedLines:
    """Return how many inputs to send, and a line of JSON for each: with the answered ones first."""
    settled, answered_pks = _settled_by_input(tx)
    inputs = _one_decision_for_each_input(tx, query, answered_pks)
    answered = [input for input in inputs if input.hash in settled]
    unanswered = [input for input in inputs if input.hash not in settled]
    in_order = _with_domains_mixed(answered) + _with_domains_mixed(unanswered)
    chosen = in_order[: query.get("limit")]

    def lines() -> Iterator[bytes]:
        for position, input in enumerate(chosen, start=1):
            more = len(inputs) - position
            more_answered = max(len(answered) - position, 0)
            checks = settled.get(input.hash, {})
            yield jsontext.line(_describe(tx, input.decision_pk, checks, more, more_answered))

    return len(chosen), lines()


def _with_domains_mixed(inputs: list[_Input]) -> list[_Input]:
    """Reorder inputs so that a limit takes the same share of each domain. Each domain keeps its own order.

    A log is often sorted by domain, and its newest inputs alone would hide a domain that gets worse.
    """
    by_domain = defaultdict(list)
    for input in inputs:
        by_domain[input.domain].append(input)
    share_before = {}
    for of_domain in by_domain.values():
        for position, input in enumerate(of_domain):
            share_before[input] = position / len(of_domain)
    return sorted(inputs, key=lambda input: share_before[input])


def _settled_by_input(tx: FeatureTransaction) -> tuple[dict[str, _ChecksByItem], set[int]]:
    """Return the checks that reviewers ask of each input by its hash, and the decisions that they answered.

    To agree is to ask what a pin would.
    """
    pinned = {(pin.decision_pk, pin.item): json.loads(pin.checks) for pin in tx.rows(pins) if pin.checks}
    by_hash: dict[str, _ChecksByItem] = {}
    answered_pks = set()
    for reviewed in list(reviewed_items(tx, answers.c.feature_pk == tx.feature.pk)):
        if reviewed.outcome in (DEFERRED, CONTESTED):
            continue
        decision, item = tx.decision_by_pk(reviewed.row.decision_pk), reviewed.row.item
        checks = reviewed.checks
        if reviewed.outcome == AGREED:
            if not decision.parsed.is_judged(item):
                continue
            default_checks = pin_checks(item, decision.parsed, decision.definition.spec)
            checks = pinned.get((decision.pk, item), default_checks)
        answered_pks.add(decision.pk)
        asked = by_hash.setdefault(decision.input_hash, {}).setdefault(item, [])
        asked += [check for check in checks if check not in asked]
    return by_hash, answered_pks


def _one_decision_for_each_input(
    tx: FeatureTransaction, query: TrafficQuery, answered_pks: set[int]
) -> list[_Input]:
    """List the inputs, newest first. Of twins, the newest that was answered stands, or else the newest."""
    rows = select(decisions.c.pk, decisions.c.domain, decisions.c.input_text).where(
        decisions.c.feature_pk == tx.feature.pk, decisions.c.status == "ok"
    )
    if "domain" in query:
        rows = rows.where(decisions.c.domain == query["domain"])
    if "since" not in query:
        answered = select(answers.c.decision_pk).where(answers.c.feature_pk == tx.feature.pk, IS_REVIEW)
        is_answered = decisions.c.pk.in_(answered)
        rows = rows.where(or_(decisions.c.arrived >= clock.now() - DEFAULT_WINDOW, is_answered))
    elif query["since"] is not None:
        rows = rows.where(decisions.c.at >= clock.now() - query["since"])
    rows = rows.order_by(decisions.c.arrived.desc(), decisions.c.pk.desc())

    by_hash: dict[str, _Input] = {}
    with tx.connection.execute(rows.execution_options(yield_per=_INPUTS_AT_A_TIME)) as result:
        for pk, domain, input_text in result:
            input_hash = hashlib.sha256(input_text.encode()).hexdigest()
            chosen = by_hash.get(input_hash)
            if chosen is None or (pk in answered_pks and chosen.decision_pk not in answered_pks):
                by_hash[input_hash] = _Input(input_hash, pk, domain)
    return list(by_hash.values())


def _describe(
    tx: FeatureTransaction, pk: int, checks_by_item: _ChecksByItem, more: int, more_answered: int
) -> TrafficInput:
    decision = tx.decision_by_pk(pk)
    spec = tx.widened_definition(decision.version).spec
    settled: dict[str, SettledItem] = {}
    judged_version = decision.version
    for item, asked in checks_by_item.items():
        reviews = answer_queries.of_reviewers(tx, decision.input_hash, item)
        judged_version = max(judged_version, latest_reaffirmed(reviews) or 0)
        # The answers may be about a twin, which may have said something else or been of another kind.
        checks = [check for check in asked if check_error(check, spec, decision.items) is None]
        if asked and not checks:
            continue
        was_right = all(is_met(check, decision.parsed, spec) for check in checks)
        settled[item] = {"agreed": was_right, "checks": checks}
    # The output is written out again, with today's names for any verdicts that have been renamed.
    parsed = decision.parsed
    reasons = {item: {"reason": said.reason} for item, said in parsed.by_item.items()}
    return {
        "decision": decision.id,
        "domain": decision.domain,
        "spec": spec.to_json(),
        "input": decision.input,
        "output": build_output(
            spec, parsed.values(spec), prose=parsed.prose, calls=parsed.calls, details=reasons
        ),
        "settled": settled,
        "rule_digest": text_digest(tx.definition(judged_version).rule),
        "decided_rule_digest": text_digest(tx.definition(decision.version).rule),
        "more": more,
        "more_answered": more_answered,
    }
