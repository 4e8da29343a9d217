"""The daily counts, and the items whose right verdict reviewers have settled.

Counts are worked out from the rows on each request. Before rows are pruned, their counts are added to the
table `counts`, so that the totals stay the same.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, false, func, literal_column, select

from demur.domain import clock, jsontext
from demur.domain.answers import AGREED, DEFERRED, DISAGREED
from demur.domain.payloads import Counts, JudgedItem, Outcome
from demur.domain.resolution import CONTESTED, STANDS
from demur.store.connection.database import upsert
from demur.store.tables import answers, counts, decisions, disagreements
from demur.store.transaction import FeatureTransaction

_ListName = Literal["decisions", "answers", "items"]

_ROWS_AT_A_TIME = 1_000


class _Group(NamedTuple):
    """What one row of the counts is about. `labels` is JSON text, and its form is stored."""

    list_name: _ListName
    labels: str


@dataclass
class _Sums:
    """The numbers of one row of the counts. Only the list `decisions` uses the last two."""

    count: int = 0
    item_count: int = 0
    hidden_count: int = 0

    def add(self, count: int, item_count: int = 0, hidden_count: int = 0) -> None:
        """Add to each number. PostgreSQL gives its sums as decimals, so they are converted."""
        self.count += int(count)
        self.item_count += int(item_count)
        self.hidden_count += int(hidden_count)


_Tally = defaultdict[_Group, _Sums]


class _ReviewedItem(NamedTuple):
    """What reviewers' answers about one item of one decision come to."""

    row: Any  # one of those answers, with its decision's day, domain and version
    outcome: Outcome
    expected: str | None
    drawn: bool


_ADD_SUMS = upsert(
    lambda insert: (
        insert(counts)
        .inline()
        .on_conflict_do_update(
            index_elements=["feature_pk", "labels_hash"],
            set_={name: counts.c[name] + insert(counts).excluded[name] for name in asdict(_Sums())},
        )
    )
)
_REVIEWERS_ANSWERS = (
    select(answers.c.decision_pk, answers.c.item, answers.c.answer, answers.c.state, answers.c.drawn)
    .add_columns(answers.c.verdict, answers.c.hidden, disagreements.c.expected, disagreements.c.before)
    .add_columns(decisions.c.day, decisions.c.domain, decisions.c.version)
    .join_from(answers, decisions)
    .outerjoin(disagreements, disagreements.c.answer_pk == answers.c.pk)
    .where(answers.c.is_viewer == false())
    .order_by(answers.c.decision_pk, answers.c.item)
    .execution_options(yield_per=_ROWS_AT_A_TIME)
)


def daily(tx: FeatureTransaction) -> Counts:
    """Return a feature's daily counts: those of the rows that are held, plus those of the pruned ones."""
    tally = _tally(tx, decisions.c.feature_pk == tx.feature.pk)
    saved = tx.connection.execute(select(counts).where(counts.c.feature_pk == tx.feature.pk))
    for row in saved.mappings():
        tally[_Group(row["list"], row["labels"])].add(row["count"], row["item_count"], row["hidden_count"])

    reply: Counts = {"decisions": [], "answers": [], "items": []}
    for group in sorted(tally):
        sums = tally[group]
        entry = json.loads(group.labels)
        entry["count"] = sums.count
        if group.list_name == "decisions":
            entry["items"] = sums.item_count
            entry["hidden"] = sums.hidden_count
        reply[group.list_name].append(entry)
    return reply


def save_for_decisions(tx: FeatureTransaction, pks: list[int]) -> None:
    """Save the counts of decisions that are about to be deleted, with those of their answers."""
    _save(tx, _tally(tx, decisions.c.pk.in_(pks)))


def save_for_answers(tx: FeatureTransaction, pks: list[int]) -> None:
    """Save the counts of answers that are about to be deleted."""
    tally: _Tally = defaultdict(_Sums)
    _count_answers(tx, tally, answers.c.pk.in_(pks))
    _save(tx, tally)


def judged(tx: FeatureTransaction, domain: str | None) -> tuple[int, Iterator[bytes]]:
    """Return how many items reviewers have settled, and a line of JSON for each."""
    which = answers.c.feature_pk == tx.feature.pk
    if domain is not None:
        which &= decisions.c.domain == domain
    settled = []
    for reviewed in _reviewed_items(tx, which):
        if reviewed.expected is not None:
            settled.append((reviewed.row.decision_pk, reviewed.row.item, reviewed.expected))

    def lines() -> Iterator[bytes]:
        for pk, item, expected in settled:
            decision = tx.decision_by_pk(pk)
            line: JudgedItem = {
                "decision": decision.id,
                "item": item,
                "domain": decision.domain,
                "fields": decision.items[item],
                "verdict": decision.parsed.verdict(item),
                "expected": expected,
            }
            yield jsontext.line(line)

    return len(settled), lines()


def _save(tx: FeatureTransaction, tally: _Tally) -> None:
    rows = []
    for group, sums in tally.items():
        rows.append(
            {
                "feature_pk": tx.feature.pk,
                "labels_hash": hashlib.sha256(f"{group.list_name}{group.labels}".encode()).hexdigest(),
                "list": group.list_name,
                "labels": group.labels,
                **asdict(sums),
            }
        )
    if rows:
        tx.connection.execute(_ADD_SUMS(tx.connection), rows)


def _group(list_name: _ListName, row: Any, **more_labels: object) -> _Group:
    labels = {"day": clock.day_to_text(row.day), "domain": row.domain, "version": row.version, **more_labels}
    return _Group(list_name, jsontext.dumps(labels))


def _tally(tx: FeatureTransaction, which: ColumnElement[bool]) -> _Tally:
    """Count the decisions that meet a condition, their answers, and their reviewed items."""
    tally: _Tally = defaultdict(_Sums)
    _count_decisions(tx, tally, which)
    _count_answers(tx, tally, which)
    _count_items(tx, tally, which)
    return tally


def _count_decisions(tx: FeatureTransaction, tally: _Tally, which: ColumnElement[bool]) -> None:
    # The 1 is written into the SQL, because PostgreSQL cannot group by an expression with a parameter.
    recovered = (decisions.c.attempts > literal_column("1")).label("recovered")
    labels = (decisions.c.day, decisions.c.domain, decisions.c.version, decisions.c.status, recovered)
    totals = (
        func.count().label("decision_count"),
        func.sum(decisions.c.item_count).label("item_count"),
        func.sum(decisions.c.hidden_count).label("hidden_count"),
    )
    for row in tx.connection.execute(select(*labels, *totals).where(which).group_by(*labels)):
        group = _group("decisions", row, status=row.status, recovered=bool(row.recovered))
        tally[group].add(row.decision_count, row.item_count, row.hidden_count)


def _count_answers(tx: FeatureTransaction, tally: _Tally, which: ColumnElement[bool]) -> None:
    labelled = (
        select((answers.c.at // clock.DAY).label("day"), decisions.c.domain, decisions.c.version)
        .add_columns(answers.c.is_viewer, answers.c.why, answers.c.answer)
        .join_from(answers, decisions)
        .where(which)
        .subquery()
    )
    query = select(*labelled.c, func.count().label("answer_count")).group_by(*labelled.c)
    for row in tx.connection.execute(query):
        by = "viewer" if row.is_viewer else "reviewer"
        tally[_group("answers", row, by=by, why=row.why, answer=row.answer)].add(row.answer_count)


def _count_items(tx: FeatureTransaction, tally: _Tally, which: ColumnElement[bool]) -> None:
    for reviewed in _reviewed_items(tx, which):
        row = reviewed.row
        definition = tx.feature.definition(tx.connection, row.version)
        group = _group(
            "items",
            row,
            verdict=row.verdict,
            expected=reviewed.expected,
            outcome=reviewed.outcome,
            hidden=row.hidden,
            missed=row.hidden and definition.shows(reviewed.expected),
            spot_check=reviewed.drawn,
        )
        tally[group].add(1)


def _reviewed_items(tx: FeatureTransaction, which: ColumnElement[bool]) -> Iterator[_ReviewedItem]:
    """Yield the outcome of each item that a reviewer has answered."""
    with tx.connection.execute(_REVIEWERS_ANSWERS.where(which)) as result:
        for _, rows_of_item in groupby(result, lambda row: (row.decision_pk, row.item)):
            rows = list(rows_of_item)
            found = _outcome(rows)
            if found is not None:
                outcome, expected = found
                yield _ReviewedItem(rows[0], outcome, expected, drawn=any(row.drawn for row in rows))


def _outcome(rows: list[Any]) -> tuple[Outcome, str | None] | None:
    """Return the outcome of reviewers' answers about one item, and the verdict that they settled on.

    Return None if a ruling on another decision with the same input overruled every answer. That decision
    counts the item.
    """
    if all(row.answer == DEFERRED for row in rows):
        return "deferred", None
    if any(row.state == CONTESTED for row in rows):
        return "contested", None
    standing = [row for row in rows if row.state == STANDS]
    if not standing:
        return None
    for row in standing:
        if row.answer == DISAGREED and row.expected is not None:
            return DISAGREED, row.expected
        if row.answer == DISAGREED:
            return "reordered", row.verdict
    return AGREED, standing[0].verdict
