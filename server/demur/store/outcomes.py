"""What reviewers' answers about each item come to: for the daily counts, and as the list of judged items."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, case, false, select

from demur.domain import clock, jsontext
from demur.domain.answers import AGREED, DEFERRED, DISAGREED
from demur.domain.checks import Check, checked_item, pin_checks, wanted_verdict
from demur.domain.feature import FeatureDefinition
from demur.domain.fields import ORDER
from demur.domain.payloads import JudgedItem, Outcome
from demur.domain.resolution import CONTESTED, STANDS
from demur.store.answer_queries import checks_in
from demur.store.tables import answers, decisions, disagreements
from demur.store.transaction import FeatureTransaction

_ROWS_AT_A_TIME = 1_000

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


def judged(tx: FeatureTransaction, domain: str | None) -> tuple[int, Iterator[bytes]]:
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
    definition = tx.feature.definition(tx.connection, first.version)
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
