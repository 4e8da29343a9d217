"""Reading the cases, as the lines of a case file."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, false, func, or_, select

from demur.domain import clock, jsontext
from demur.domain.answers import AGREED, DEFERRED
from demur.domain.case import ERASED, FORMAT, withdrawal
from demur.domain.jsontext import JsonObject
from demur.domain.resolution import CONTESTED, REPORTED
from demur.store.case_sync import IN_FORCE, UNCONFIRMED
from demur.store.tables import actions, answers, cases, decisions
from demur.store.transaction import FeatureTransaction

a, c, d = answers.c, cases.c, decisions.c


def lines(tx: FeatureTransaction, *, unconfirmed: bool) -> tuple[int, Iterator[bytes]]:
    """How many lines there are, and the lines."""
    wanted = [IN_FORCE, UNCONFIRMED] if unconfirmed else [IN_FORCE]
    listed = (c.feature_pk == tx.feature.pk, or_(c.state.in_(wanted), c.why.is_not(None), c.redacted))
    count = tx.connection.scalar(select(func.count()).where(*listed)) or 0

    def read() -> Iterator[bytes]:
        # The decision is fetched apart, so that the database never sorts whole inputs.
        with tx.connection.execute(
            select(cases).where(*listed).order_by(c.pk).execution_options(yield_per=500)
        ) as rows:
            for part in rows.partitions(16):
                held = select(d.pk, d.version, d.domain, d.input_text, d.output_text)
                pks = {row.decision_pk for row in part if row.state in wanted}
                found = {one.pk: one for one in tx.connection.execute(held.where(d.pk.in_(pks)))}
                for row in part:
                    yield (
                        _case(tx, row, found[row.decision_pk]) if row.state in wanted else _withdrawal(row)
                    )

    return count, read()


def _withdrawal(row: Any) -> bytes:
    flag = {"redacted": True} if row.redacted and row.why != ERASED else {}
    return jsontext.line({**withdrawal(row.id, row.why or ERASED), **flag})


def _case(tx: FeatureTransaction, row: Any, decision: Any) -> bytes:
    definition = tx.feature.definition(tx.connection, decision.version)
    head = {
        "format": FORMAT,
        "id": row.id,
        "feature": tx.feature.name,
        "kind": definition.kind,
        "verdicts": definition.verdicts,
        "domain": decision.domain,
    }
    tail = {
        "rule_version": decision.version,
        "fault": row.fault,
        "note": row.note,
        "source": row.source,
        "shape": row.shape,
        "at": clock.to_text(row.at),
    }
    if row.state == UNCONFIRMED:
        tail["unconfirmed"] = True
    if row.redacted:
        tail["redacted"] = True
    # The frozen texts go out as they were stored, unparsed.
    frozen = f'"input":{decision.input_text},"checks":{row.checks},"recorded":{decision.output_text}'
    return jsontext.line_of_text(f"{jsontext.dumps(head)[:-1]},{frozen},{jsontext.dumps(tail)[1:]}")


def summary(tx: FeatureTransaction) -> JsonObject:
    def count(statement: Any) -> int:
        return tx.connection.scalar(select(func.count()).select_from(statement.subquery())) or 0

    def items(owner: Any, *conditions: ColumnElement[bool]) -> Any:
        return select(owner, a.item).where(a.feature_pk == tx.feature.pk, *conditions).group_by(owner, a.item)

    reviewed = items(a.decision_pk, a.is_viewer == false())
    return {
        "in_force": count(select(c.pk).where(c.feature_pk == tx.feature.pk, c.state == IN_FORCE)),
        "unconfirmed": count(items(a.input_hash, a.state == REPORTED)),
        "contested": count(items(a.input_hash, a.state == CONTESTED)),
        "deferred": count(reviewed.having(func.count().filter(a.answer != DEFERRED) == 0)),
        "agreed": count(reviewed.where(a.answer == AGREED)),
        "actions": count(select(actions.c.pk).where(actions.c.feature_pk == tx.feature.pk)),
    }
