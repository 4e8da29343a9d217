"""The daily counts, and the items that reviewers have settled."""

import hashlib
import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, false, func, literal_column, select

from demur.domain import clock, jsontext
from demur.domain.answers import AGREED, DEFERRED, DISAGREED
from demur.domain.jsontext import JsonObject
from demur.domain.resolution import CONTESTED, STANDS, StoredAnswer
from demur.store import answer_queries
from demur.store.connection.database import upsert
from demur.store.tables import answers, counts, decisions
from demur.store.transaction import FeatureTransaction

a, d = answers.c, decisions.c

Tally = dict[tuple[str, str], list[int]]  # (list, labels as JSON) -> count, items, hidden

_SUMS = ("count", "item_count", "hidden_count")
_ADD = upsert(
    lambda insert: (new := insert(counts).inline()).on_conflict_do_update(
        index_elements=["feature_pk", "labels_hash"],
        set_={name: counts.c[name] + new.excluded[name] for name in _SUMS},
    )
)


class _Reviewed(NamedTuple):
    row: Any
    outcome: str
    expected: str | None
    drawn: bool


def daily(tx: FeatureTransaction) -> JsonObject:
    """What was folded at pruning, plus what is still held."""
    tally = _tally(tx, d.feature_pk == tx.feature.pk)
    for row in tx.connection.execute(select(counts).where(counts.c.feature_pk == tx.feature.pk)):
        _add(tally.setdefault((row.list, row.labels), [0, 0, 0]), *(row._mapping[name] for name in _SUMS))
    lists: dict[str, list[JsonObject]] = {"decisions": [], "answers": [], "items": []}
    for (name, labels), (count, items, hidden) in sorted(tally.items()):
        sums = {"items": items, "hidden": hidden} if name == "decisions" else {}
        lists[name].append({**json.loads(labels), "count": count, **sums})
    return lists


def fold(tx: FeatureTransaction, pks: list[int]) -> None:
    """Keep the counts of decisions that are about to be deleted."""
    _keep(tx, _tally(tx, d.pk.in_(pks)))


def fold_answer(tx: FeatureTransaction, pk: int) -> None:
    _keep(tx, _tally_answers(tx, a.pk == pk))


def _keep(tx: FeatureTransaction, tally: Tally) -> None:
    rows = [
        {
            "feature_pk": tx.feature.pk,
            "labels_hash": hashlib.sha256(f"{name}{labels}".encode()).hexdigest(),
            "list": name,
            "labels": labels,
            **dict(zip(_SUMS, sums, strict=True)),
        }
        for (name, labels), sums in tally.items()
    ]
    tx.connection.execute(_ADD(tx.connection), rows)


def judged(tx: FeatureTransaction, domain: str | None) -> tuple[int, Iterator[bytes]]:
    """How many items reviewers have settled, and a line for each."""
    where = a.feature_pk == tx.feature.pk
    settled = [
        (one.row.decision_pk, one.row.item, one.expected)
        for one in _reviewed(tx, where if domain is None else where & (d.domain == domain))
        if one.expected is not None
    ]

    def line(pk: int, item: str, expected: str) -> bytes:
        decision = tx.decision_by_pk(pk)
        about = {
            "decision": decision.id,
            "item": item,
            "domain": decision.domain,
            "fields": decision.items[item],
        }
        return jsontext.line({**about, "verdict": decision.parsed.verdict(item), "expected": expected})

    return len(settled), (line(*one) for one in settled)


def _add(sums: list[int], *amounts: int) -> None:
    for place, amount in enumerate(amounts):
        sums[place] += int(amount)


def _sums(tally: Tally, name: str, row: Any, **labels: object) -> list[int]:
    day = {"day": clock.day_to_text(row.day), "domain": row.domain, "version": row.version}
    return tally.setdefault((name, jsontext.dumps({**day, **labels})), [0, 0, 0])


def _tally(tx: FeatureTransaction, which: ColumnElement[bool]) -> Tally:
    tally = _tally_answers(tx, which)
    by = (d.day, d.domain, d.version, d.status, (d.attempts > literal_column("1")).label("recovered"))
    totals = (func.count(), func.sum(d.item_count), func.sum(d.hidden_count))
    for row in tx.connection.execute(select(*by, *totals).where(which).group_by(*by)):
        _add(_sums(tally, "decisions", row, status=row.status, recovered=bool(row.recovered)), *row[-3:])
    for item, outcome, expected, drawn in _reviewed(tx, which):
        missed = item.hidden and tx.feature.definition(tx.connection, item.version).shows(expected)
        labels = {"outcome": outcome, "hidden": item.hidden, "missed": missed, "spot_check": drawn}
        _add(_sums(tally, "items", item, verdict=item.verdict, expected=expected, **labels), 1)
    return tally


def _tally_answers(tx: FeatureTransaction, which: ColumnElement[bool]) -> Tally:
    tally: Tally = {}
    labels = ((a.at // clock.DAY).label("day"), d.domain, d.version, a.is_viewer, a.why, a.answer)
    given = select(*labels).join_from(answers, decisions).where(which).subquery()
    for row in tx.connection.execute(select(*given.c, func.count()).group_by(*given.c)):
        by = "viewer" if row.is_viewer else "reviewer"
        _add(_sums(tally, "answers", row, by=by, why=row.why, answer=row.answer), row[-1])
    return tally


def _reviewed(tx: FeatureTransaction, which: ColumnElement[bool]) -> Iterator[_Reviewed]:
    """What reviewers' answers come to, for each item of a decision."""
    statement = (
        answer_queries.GIVEN.add_columns(d.day, d.domain, d.version)
        .join(decisions, d.pk == a.decision_pk)
        .where(which, a.is_viewer == false())
        .order_by(a.decision_pk, a.item)
    )
    with tx.connection.execute(statement.execution_options(yield_per=1_000)) as result:
        for _, group in groupby(result, lambda row: (row.decision_pk, row.item)):
            rows = list(group)
            if outcome := _outcome([answer_queries.given(row) for row in rows]):
                yield _Reviewed(rows[0], *outcome, any(row.drawn for row in rows))


def _outcome(given: list[StoredAnswer]) -> tuple[str, str | None] | None:
    """None where a ruling on a twin overruled them all: the item is counted there."""
    if not any(one.said.is_explicit for one in given):
        return DEFERRED, None
    if any(one.state == CONTESTED for one in given):
        return CONTESTED, None
    stands = [one for one in given if one.state == STANDS]
    if not stands:
        return None
    said = next((one for one in stands if one.disagrees), stands[0]).said
    if said.expected is not None:
        return DISAGREED, said.expected
    return AGREED if said.before is None else "reordered", stands[0].verdict
