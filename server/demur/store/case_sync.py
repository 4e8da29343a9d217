"""Keeping the cases in step with the answers and pins about one item of one input.

Nothing edits a case directly. Whatever changes an answer or a pin then comes here, in the same transaction:

1. The item's answers are resolved (`domain.resolution`), and their new states are written.
2. The cases that should exist are built: one for each claim that stands, and one for each pin whose agreement
   stands (`case_content`).
3. Those are compared with the item's rows. A new case is inserted, a changed one is updated, and any other is
   withdrawn. A withdrawn case keeps its id and the reason, so that an export can tell a file about it.

For example, the model says `skip`:

    ada: should be `comment`    a case is inserted, in force
    bo:  should be `upvote`     no claim stands, so it is withdrawn as "contested"
    bo retracts                 the same row is in force again, since a case's id follows from its content

`tests/domain/test_case_sync.py` has a table of examples.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import bindparam, update

from demur.domain.case import ERASED
from demur.domain.claims import SeenItem, needs_output
from demur.domain.resolution import DISMISSED, STANDS, Resolution, StoredAnswer, latest_reaffirmed, resolve
from demur.store import answer_queries, case_content, reports
from demur.store.case_content import IN_FORCE, UNCONFIRMED, WHOLE_DECISION, WITHDRAWN, CaseContent, Pin
from demur.store.tables import cases, pins
from demur.store.transaction import FeatureTransaction

_UPDATE_CASE = update(cases).where(cases.c.pk == bindparam("case"))


@dataclass
class CasesInForce:
    """The ids of an item's cases in force, by what keeps each in force."""

    by_answer: dict[StoredAnswer, str] = field(default_factory=dict)
    by_pinned_decision: dict[int, str] = field(default_factory=dict)


def resolve_answers(tx: FeatureTransaction, item: str, item_answers: list[StoredAnswer]) -> Resolution:
    """Resolve answers about one item, after reading the outputs behind them if their claims need those."""
    explicit = [stored for stored in item_answers if stored.answer.is_explicit]
    if any(needs_output(stored.answer, stored.spec) for stored in explicit):
        # Many viewers see one output, each through a decision of their own.
        seen_by_output: dict[str | int, SeenItem] = {}
        for stored in explicit:
            output = stored.output_hash or stored.decision_pk
            if output not in seen_by_output:
                seen_by_output[output] = SeenItem.in_full(tx.decision_by_pk(stored.decision_pk), item)
            stored.seen = replace(seen_by_output[output], hidden=stored.seen.hidden)
    return resolve(item_answers)


def sync_item(tx: FeatureTransaction, input_hash: str, item: str, cause: str) -> CasesInForce:
    """Bring all that follows from an item's answers and pins up to date: states, counts and cases.

    `cause` says what just happened, such as "retracted". It becomes the reason of a case that this withdraws.
    """
    resolution = resolve_answers(tx, item, answer_queries.of_item(tx, input_hash, item))
    reports.recount(tx, input_hash, item, resolution)
    return write_resolution(tx, input_hash, item, resolution, cause)


def write_resolution(
    tx: FeatureTransaction,
    input_hash: str,
    item: str,
    resolution: Resolution,
    cause: str,
    *,
    is_first: bool = False,
) -> CasesInForce:
    """Write the states and cases that follow from a resolution. `cause` is as for `sync_item`.

    `is_first` says that the item had no explicit answer before. It then has no pin and no case to read, which
    saves most answers two queries.
    """
    item_pins: list[Pin] = []
    case_rows: list[Any] = []
    if not is_first:
        item_pins = _prune_pins(tx, input_hash, item, resolution)
        case_rows = tx.rows(cases, input_hash=input_hash, item=item)
    answer_queries.write_states(tx, resolution, pinned=bool(item_pins))

    due, in_force = _cases_due(tx, item, resolution, item_pins)
    # A case without checks names no item, so pins on other items of this input may still hold it.
    is_shared_case_withdrawn = any(row.checks == "[]" and row.id not in due for row in case_rows)
    for row in case_rows:
        # A case that is no longer due is withdrawn here.
        content = due.pop(row.id, CaseContent(row.id, WITHDRAWN))
        _update_case(tx, row, content, _why_withdrawn(row, resolution, cause))
    for content in due.values():
        if not tx.insert(cases, {**content._asdict(), "redacted": False}):
            # A withdrawn case has its id, and comes back.
            _update_case(tx, tx.rows(cases, id=content.id)[0], content, cause)
    if is_shared_case_withdrawn:
        for other_item in sorted({pin.item for pin in tx.rows(pins, input_hash=input_hash)} - {item}):
            sync_item(tx, input_hash, other_item, cause)
    return in_force


def _prune_pins(tx: FeatureTransaction, input_hash: str, item: str, resolution: Resolution) -> list[Pin]:
    """Delete the item's pins that have no reviewer's agreement under them any more, and return the rest."""
    remaining = []
    for row in sorted(tx.rows(pins, input_hash=input_hash, item=item), key=lambda row: row.pk):
        if item == WHOLE_DECISION or _agreements(resolution, row.decision_pk):
            remaining.append(Pin(row.pk, row.decision_pk, row.shape, row.at, row.note, row.checks))
        else:
            tx.delete(pins, pk=row.pk)
    return remaining


def _agreements(resolution: Resolution, decision_pk: int) -> list[StoredAnswer]:
    """Return the reviewers' agreements with one decision."""
    reviews = [stored for stored in resolution.states if stored.is_reviewed]
    return [review for review in reviews if review.decision_pk == decision_pk and review.agrees]


def _cases_due(
    tx: FeatureTransaction, item: str, resolution: Resolution, item_pins: list[Pin]
) -> tuple[dict[str, CaseContent], CasesInForce]:
    """Build the cases that the item should have, by id, and say what keeps each in force."""
    due = {}
    in_force = CasesInForce()
    for disagreements in resolution.cases:
        content = case_content.from_disagreements(tx, item, disagreements)
        due[content.id] = content
        if content.state == IN_FORCE:
            in_force.by_answer.update(dict.fromkeys(disagreements, content.id))

    for pin in item_pins:
        states = {resolution.states[stored] for stored in _agreements(resolution, pin.decision_pk)}
        if item != WHOLE_DECISION and STANDS not in states:
            continue
        content = case_content.from_pin(tx, item, pin)
        agreements = [stored for stored in resolution.states if stored.agrees]
        content = content._replace(reaffirmed_version=latest_reaffirmed(agreements))
        # A disagreement with a twin, or an earlier pin, may assert the same thing. That one is kept.
        if content.id not in due or due[content.id].state != IN_FORCE:
            due[content.id] = content
        in_force.by_pinned_decision[pin.decision_pk] = content.id
    return due, in_force


def _update_case(tx: FeatureTransaction, row: Any, content: CaseContent, why_withdrawn: str) -> None:
    """Give a case's row this content, unless it has it already."""
    values = content._asdict()
    # Files may hold the case's older lines, so erasure must still find it by the people who were in those.
    subjects = {*row.subjects.split(), *content.subjects.split()}
    values["subjects"] = " ".join(sorted(subjects))
    if content.state == IN_FORCE:
        values["why"] = None
    elif content.state == WITHDRAWN or row.state == IN_FORCE:
        values["why"] = why_withdrawn
    if any(getattr(row, name) != value for name, value in values.items()):
        tx.execute_write(_UPDATE_CASE, {"case": row.pk, **values})


def _why_withdrawn(row: Any, resolution: Resolution, cause: str) -> str:
    """Return the most exact reason to give if this case goes out of force."""
    if cause == ERASED:
        return cause
    if resolution.contested:
        return "contested"
    states = resolution.states.items()
    dismisses_an_answer = any(state == DISMISSED and stored.state != DISMISSED for stored, state in states)
    if dismisses_an_answer and row.state == UNCONFIRMED:
        return "rejected"
    if dismisses_an_answer and any(stored.answer.ruling for stored in resolution.states):
        return "overruled"
    return cause
