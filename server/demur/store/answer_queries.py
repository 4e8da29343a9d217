"""Reading and writing the rows of the tables `answers` and `disagreements`.

Thousands of viewers may answer about one item, so only `of_item` reads all of an item's answers. The other
queries cost the same however many viewers there are.
"""

import json
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Select, bindparam, select

from demur.domain import clock, jsontext
from demur.domain.answers import DISAGREED, Answer, Person
from demur.domain.checks import Check, expectation
from demur.domain.claims import SeenItem
from demur.domain.evidence import repeat_key
from demur.domain.kinds import Kind
from demur.domain.payloads import OwnAnswer
from demur.domain.queue import UNASKED
from demur.domain.resolution import AnswerState, Resolution, StoredAnswer
from demur.store.tables import answers, decisions, disagreements
from demur.store.transaction import FeatureTransaction, StoredDecision, in_feature

_SAMPLE_PAGE = 16
_END_OF_TIME = 2**63 - 1
_KEYS_IN_ONE_UPDATE = 1_000

_INSERT = sa.insert(answers)  # without RETURNING, which is slow on SQLite

# The attributes of a `StoredAnswer` that are stored as they are, each in the column of its name.
_ATTRIBUTES = {field.name for field in fields(StoredAnswer)} - {"pk", "person", "answer"}
_PLAIN_COLUMNS = _ATTRIBUTES.intersection(answers.c.keys())


def _of_own_decision(column: str) -> ColumnElement[Any]:
    own = decisions.alias("own_decision")
    return select(own.c[column]).where(own.c.pk == answers.c.decision_pk).scalar_subquery().label(column)


# Every answer, with the columns that `from_row` reads.
_ANSWERS = (
    select(answers, _of_own_decision("domain"), _of_own_decision("version"))
    .add_columns(*disagreements.c["expected", "before", "checks", "fault"])
    .outerjoin_from(answers, disagreements, disagreements.c.answer_pk == answers.c.pk)
)

# The condition for reviewers' explicit answers, written as its partial index has it.
IS_REVIEW = sa.text("NOT answers.is_viewer AND answers.answer <> 'deferred'")

_OF_INPUT = _ANSWERS.where(in_feature(answers), answers.c.input_hash == bindparam("hash"))  # on all its twins
ALL_OF_ITEM = _OF_INPUT.where(answers.c.item == bindparam("item"))
_OF_REVIEWERS = ALL_OF_ITEM.where(answers.c.is_viewer == sa.false())
_OF_VIEWER = ALL_OF_ITEM.where(answers.c.is_viewer == sa.true(), answers.c.person == bindparam("viewer"))
_OF_VIEW = _OF_INPUT.where(
    answers.c.output_hash == bindparam("output"), answers.c.person == bindparam("viewer")
)

_GROUP_ORDER = (answers.c.state, answers.c.group_key, answers.c.at)
_GROUP_END = sa.tuple_(
    bindparam("state", type_=sa.Text),
    bindparam("group_key", type_=sa.Text),
    bindparam("end", type_=sa.BigInteger),
)
_GROUPS = (
    ALL_OF_ITEM.where(answers.c.group_key.is_not(None), sa.tuple_(*_GROUP_ORDER) > _GROUP_END)
    .order_by(*_GROUP_ORDER)
    .limit(_SAMPLE_PAGE)
)
_GROUPS_WITH_NOTES = _GROUPS.where(answers.c.note.is_not(None))


def checks_in(row: Any, kind: Kind) -> tuple[Check, ...]:
    """Return the checks of a row that has an answer's `item` and the columns of its disagreement, if any."""
    if row.checks is not None:
        return tuple(json.loads(row.checks))
    if row.expected is None and row.before is None:
        return ()
    return (expectation(kind, row.item, row.expected, row.before),)


def from_row(tx: FeatureTransaction, row: Any) -> StoredAnswer:
    """Build an answer from a row of one of these queries."""
    spec = tx.widened_definition(row.version, row.feature_version or row.version).spec
    answer = Answer(
        answer=row.answer,
        expected=row.expected,
        before=row.before,
        checks=checks_in(row, spec.kind),
        fault=row.fault,
        note=row.note,
        ruling=row.ruling,
        source=row.source,
    )
    return StoredAnswer(
        pk=row.pk,
        person=Person(row.person, row.is_viewer),
        answer=answer,
        seen=SeenItem(row.verdict, row.hidden),
        spec=spec,
        domain=row.domain,
        **{name: getattr(row, name) for name in _PLAIN_COLUMNS},
    )


def new_answer(
    tx: FeatureTransaction, decision: StoredDecision, item: str, person: Person, answer: Answer, at: int
) -> StoredAnswer:
    """Build an answer that is given now, and that has no row yet."""
    return StoredAnswer(
        decision_pk=decision.pk,
        person=person,
        answer=answer,
        seen=SeenItem(decision.parsed.verdict(item), hidden=not decision.shows(item)),
        why=UNASKED,
        at=at,
        spec=tx.widened_definition(decision.version).spec,
        feature_version=tx.feature.version,
        domain=decision.domain,
    )


def describe_answer(answer: Answer) -> OwnAnswer:
    """Return what a person said, as replies give it."""
    return {
        "answer": answer.answer,
        "expected": answer.expected,
        "before": answer.before,
        "checks": list(answer.checks),
        "note": answer.note,
    }


def own_on_repeat(
    tx: FeatureTransaction, reviewer: Person, decision_pk: int, item: str
) -> StoredAnswer | None:
    """Find a reviewer's answer about an item, on this decision or on a twin that did the same with it."""
    decision = tx.decision_by_pk(decision_pk)
    key = repeat_key(decision, item)
    own = []
    for review in of_reviewers(tx, decision.input_hash, item):
        is_candidate = review.person == reviewer and (review.is_reviewed or review.decision_pk == decision_pk)
        if is_candidate and repeat_key(tx.decision_by_pk(review.decision_pk), item) == key:
            own.append(review)
    return max(
        own, key=lambda each: (each.is_reviewed, each.decision_pk == decision_pk, each.said_at), default=None
    )


def of_item(tx: FeatureTransaction, input_hash: str, item: str) -> list[StoredAnswer]:
    """Return everyone's answers about an item, on all the twins with this input."""
    return _read(tx, ALL_OF_ITEM, hash=input_hash, item=item)


def of_reviewers(tx: FeatureTransaction, input_hash: str, item: str) -> list[StoredAnswer]:
    """Return the reviewers' answers about an item on all its twins, oldest first."""
    found = _read(tx, _OF_REVIEWERS, hash=input_hash, item=item)
    return sorted(found, key=lambda stored: stored.at)


def of_viewer(tx: FeatureTransaction, input_hash: str, item: str, viewer: Person) -> list[StoredAnswer]:
    """Return one viewer's answers about an item on all its twins."""
    return _read(tx, _OF_VIEWER, hash=input_hash, item=item, viewer=viewer.name)


def of_view(
    tx: FeatureTransaction, input_hash: str, output_hash: str, viewer: Person
) -> dict[str, StoredAnswer]:
    """Return one viewer's answers about one input and output, by item."""
    rows = tx.run(_OF_VIEW, hash=input_hash, output=output_hash, viewer=viewer.name)
    return {row.item: from_row(tx, row) for row in rows}


def sample_of_viewers(tx: FeatureTransaction, input_hash: str, item: str) -> list[StoredAnswer]:
    """Return enough of the viewers' answers about an item to give the same cases as all of them would.

    Answers with the same state and `group_key` are interchangeable, except that a case takes its time from
    the earliest, and its note from the earliest that has one. So the sample has those two from each group.
    """
    sample = _start_of_each_group(tx, _GROUPS, input_hash, item)
    might_lack_a_note = len(sample) >= _SAMPLE_PAGE
    if might_lack_a_note:
        sample.update(_start_of_each_group(tx, _GROUPS_WITH_NOTES, input_hash, item))
    return list(sample.values())


def find_own(candidates: list[StoredAnswer], decision_pk: int, reviewer: Person) -> StoredAnswer | None:
    """Pick out the answer that a reviewer gave on one decision, if there is one."""
    for stored in candidates:
        if stored.decision_pk == decision_pk and stored.person == reviewer:
            return stored
    return None


def _read(tx: FeatureTransaction, query: Select[Any], **values: str | int) -> list[StoredAnswer]:
    return [from_row(tx, row) for row in tx.run(query, **values)]


def _start_of_each_group(
    tx: FeatureTransaction, query: Select[Any], input_hash: str, item: str
) -> dict[int, StoredAnswer]:
    """Read a page at a time, skipping the rest of the group in which each page ends. The keys are `pk`s."""
    found = {}
    state, group_key = "", ""
    while True:
        page = tx.run(query, hash=input_hash, item=item, state=state, group_key=group_key, end=_END_OF_TIME)
        for row in page:
            found[row.pk] = from_row(tx, row)
        if len(page) < _SAMPLE_PAGE:
            return found
        state, group_key = page[-1].state, page[-1].group_key


def time_after(earlier: Iterable[StoredAnswer]) -> int:
    """Return the time for a new answer: now, or just after the latest of the earlier ones.

    Servers' clocks differ, and the order of answers decides which ruling stands and which reports are new.
    """
    at = clock.now()
    for stored in earlier:
        at = max(at, stored.at + 1)
    return at


def add(
    tx: FeatureTransaction, decision: StoredDecision, item: str, new: StoredAnswer, resolution: Resolution
) -> None:
    """Insert an answer in the state that `resolution` gives it, and fill in its `pk`, `state` and `holds`."""
    new.state = resolution.states[new]
    new.holds = resolution.holds(new)
    spot_rank = None
    if new.seen.hidden and not new.drawn and not new.person.is_viewer:
        spot_rank = decision.draws[item]
    row = {name: getattr(new, name) for name in _PLAIN_COLUMNS} | {
        "feature_pk": tx.feature.pk,
        "input_hash": decision.input_hash,
        "item": item,
        "is_viewer": new.person.is_viewer,
        "person": new.person.name,
        "answer": new.answer.answer,
        "ruling": new.answer.ruling,
        "source": new.answer.source,
        "note": new.answer.note,
        "verdict": new.seen.verdict,
        "hidden": new.seen.hidden,
        "spot_rank": spot_rank,
    }
    new.pk = tx.execute_write(_INSERT, row).new_pk
    if new.answer.checks:
        said = {"expected": new.answer.expected, "before": new.answer.before}
        if not any(said.values()):
            said["checks"] = jsontext.dumps(new.answer.checks)
        tx.insert(
            disagreements, {"answer_pk": new.pk, "answer": DISAGREED, "fault": new.answer.fault, **said}
        )


def write_states(tx: FeatureTransaction, resolution: Resolution, *, pinned: bool) -> None:
    """Update the answers whose `state` or `holds` the resolution changes."""
    changed: dict[tuple[AnswerState, bool], list[int]] = {}
    for stored, state in resolution.states.items():
        holds = resolution.holds(stored, pinned=pinned)
        if state != stored.state or holds != stored.holds:
            changed.setdefault((state, holds), []).append(stored.pk)
    for (state, holds), pks in changed.items():
        change(tx, pks, state=state, holds=holds)


def change(tx: FeatureTransaction, pks: list[int], **columns: object) -> None:
    """Set some columns of these answers. There may be thousands, as when a reviewer settles reports."""
    for start in range(0, len(pks), _KEYS_IN_ONE_UPDATE):
        statement = sa.update(answers).where(answers.c.pk.in_(pks[start : start + _KEYS_IN_ONE_UPDATE]))
        tx.connection.execute(statement.values(**columns))
