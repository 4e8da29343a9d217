"""Keeping answers' states and the cases in step with the answers and pins about one item of one input."""

import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, select, update

from demur.domain import jsontext
from demur.domain.answers import AGREED
from demur.domain.case import ERASED
from demur.domain.check_ops import Check
from demur.domain.checks import case_id_of_text, expectation
from demur.domain.jsontext import JsonObject
from demur.domain.resolution import DISMISSED, STANDS, Resolution, StoredAnswer, resolve
from demur.store import answer_queries
from demur.store.connection.database import upsert
from demur.store.tables import answers, cases, pins
from demur.store.transaction import FeatureTransaction, StoredDecision

IN_FORCE, UNCONFIRMED, WITHDRAWN = "in_force", "unconfirmed", "withdrawn"
WHOLE = ""  # the item of a pin on the decision itself

_CONTENT = ("decision_pk", "input_hash", "item", "checks", "fault", "source", "shape", "at", "note")
_ENDED: JsonObject = {"state": WITHDRAWN, "subjects": "", **dict.fromkeys(_CONTENT)}


def _of_twins(table: Any) -> Any:
    return select(table).where(
        table.c.feature_pk == bindparam("feature"),
        table.c.input_hash == bindparam("hash"),
        table.c.item == bindparam("item"),
    )


_PINS = _of_twins(pins).order_by(pins.c.pk)
_CASES = _of_twins(cases)
_CASE = select(cases).where(cases.c.feature_pk == bindparam("feature"), cases.c.id == bindparam("id"))
_ADD_CASE = upsert(lambda insert: insert(cases).inline().on_conflict_do_nothing())
_SET_CASE = update(cases).where(cases.c.pk == bindparam("which"))
_SET_STATE = update(answers).where(answers.c.pk == bindparam("which"))


class Settled(NamedTuple):
    contested: bool
    cases: dict[
        StoredAnswer | int, str
    ]  # the case that each answer, and each pinned decision, holds in force


def subject_hash(subject: str) -> str:
    return hashlib.sha256(f"subject:{subject}".encode()).hexdigest()[:32]


def settle_answers(tx: FeatureTransaction, item: str, group: list[StoredAnswer]) -> Resolution:
    if any(one.said.before for one in group):
        for one in group:
            if one.said.answer == AGREED and item in (
                order := tx.decision_by_pk(one.decision_pk).parsed.selection
            ):
                one.ahead_of = frozenset(order[order.index(item) + 1 :])
    return resolve(group)


def resettle(tx: FeatureTransaction, input_hash: str, item: str, cause: str) -> Settled:
    group = answer_queries.of_twins(tx, input_hash, item)
    return apply(tx, input_hash, item, settle_answers(tx, item, group), cause)


def apply(
    tx: FeatureTransaction,
    input_hash: str,
    item: str,
    settlement: Resolution,
    cause: str,
    *,
    first: bool = False,
) -> Settled:
    """Write a settlement. `cause` is why a case that it ends was withdrawn.

    `first` says that the item had no explicit answer before, and so can have no pin and no case yet.
    """
    pinned = [] if first else _remaining_pins(tx, input_hash, item, settlement)
    for one, state in settlement.states.items():
        if (one.state, one.holds) != (state, holds := settlement.holds(one, pinned=bool(pinned))):
            tx.execute_write(_SET_STATE, {"which": one.pk, "state": state, "holds": holds})

    settled = Settled(settlement.contested, {})
    wanted: dict[str, JsonObject] = {}
    for support in settlement.cases:
        case = _from_disagreements(tx, item, support)
        wanted[case["id"]] = case
        if case["state"] == IN_FORCE:
            settled.cases.update((one, case["id"]) for one in support)
    for case in _from_pins(tx, pinned, item, settlement):
        if wanted.get(case["id"], _ENDED)["state"] != IN_FORCE:
            wanted[case["id"]] = case
        settled.cases[case["decision_pk"]] = case["id"]

    for row in [] if first else tx.run(_CASES, hash=input_hash, item=item):
        case = wanted.pop(row.id, _ENDED)
        _revise(tx, row, case, _why_withdrawn(row, settlement, cause))
    for case in wanted.values():
        values = {**case, "feature_pk": tx.feature.pk, "redacted": False}
        if not tx.execute_write(_ADD_CASE(tx.connection), values).changed:
            _revise(tx, tx.run(_CASE, id=case["id"])[0], case, cause)
    return settled


def _revise(tx: FeatureTransaction, row: Any, case: JsonObject, why: str) -> None:
    values = {**case, "subjects": " ".join(sorted({*row.subjects.split(), *case["subjects"].split()}))}
    if case["state"] == IN_FORCE:
        values["why"] = None
    elif case["state"] == WITHDRAWN or row.state == IN_FORCE:
        values["why"] = why
    if any(getattr(row, name) != value for name, value in values.items()):
        tx.execute_write(_SET_CASE, {"which": row.pk, **values})


def _why_withdrawn(row: Any, settlement: Resolution, cause: str) -> str:
    if cause == ERASED:
        return cause
    if settlement.contested:
        return "contested"
    if any(state == DISMISSED and one.state != DISMISSED for one, state in settlement.states.items()):
        if row.state == UNCONFIRMED:
            return "rejected"
        if any(one.said.ruling for one in settlement.states):
            return "overruled"
    return cause


def _case(
    tx: FeatureTransaction, decision: StoredDecision, item: str, checks: list[Check], people: set[str | None]
) -> JsonObject:
    return {
        **dict.fromkeys(_CONTENT),
        "id": case_id_of_text(tx.feature.name, decision.input_text, checks),
        "state": IN_FORCE,
        "subjects": " ".join(sorted(subject_hash(name) for name in {decision.subject, *people} if name)),
        "decision_pk": decision.pk,
        "input_hash": decision.input_hash,
        "item": item,
        "checks": jsontext.dumps(checks),
    }


def _from_disagreements(tx: FeatureTransaction, item: str, support: list[StoredAnswer]) -> JsonObject:
    deciding, earliest = support[0], min(support, key=lambda one: one.at)
    noted = next((one for one in support if one.said.note), deciding)
    decision = tx.decision_by_pk(deciding.decision_pk)
    people = {one.person.name for one in (deciding, noted) if one.person.is_viewer}
    checks = [deciding.said.check(decision, item)]
    return {
        **_case(tx, decision, item, checks, {*people, tx.decision_by_pk(noted.decision_pk).subject}),
        "state": UNCONFIRMED if deciding.person.is_viewer else IN_FORCE,
        "fault": deciding.said.fault,
        "source": earliest.said.source,
        "at": earliest.at,
        "note": noted.said.note,
    }


def _agreements(settlement: Resolution, decision_pk: int) -> list[str]:
    """The states of reviewers' agreements with one decision."""
    return [
        state
        for one, state in settlement.states.items()
        if one.decision_pk == decision_pk and one.is_reviewed and not one.disagrees
    ]


def _remaining_pins(tx: FeatureTransaction, input_hash: str, item: str, settlement: Resolution) -> list[Any]:
    """A pin goes with the last agreement under it."""
    remaining = []
    for pin in tx.run(_PINS, hash=input_hash, item=item):
        if item == WHOLE or _agreements(settlement, pin.decision_pk):
            remaining.append(pin)
        else:
            tx.connection.execute(delete(pins).where(pins.c.pk == pin.pk))
    return remaining


def _from_pins(
    tx: FeatureTransaction, pinned: list[Any], item: str, settlement: Resolution
) -> Iterator[JsonObject]:
    for pin in pinned:
        decision, checks = tx.decision_by_pk(pin.decision_pk), []
        if item != WHOLE:
            if STANDS not in _agreements(settlement, decision.pk):
                continue
            checks = [expectation(decision.definition.kind, item, decision.parsed.verdict(item))]
        case = _case(tx, decision, item, checks, set())
        yield {**case, "source": "pin", "shape": pin.shape, "at": pin.at, "note": pin.note}
