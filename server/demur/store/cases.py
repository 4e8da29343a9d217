"""Reading the cases as the lines of a case file."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Select, or_, select

from demur.domain import clock, jsontext
from demur.domain.case import ERASED, FORMAT, text_digest, withdrawal
from demur.store.case_content import IN_FORCE, UNCONFIRMED, CaseState
from demur.store.tables import cases, decisions
from demur.store.transaction import CountedLines, FeatureTransaction

_CASES_IN_MEMORY = 500
_DECISIONS_IN_MEMORY = 16  # few, because each may be megabytes long

_DECISIONS = select(
    decisions.c.pk, decisions.c.version, decisions.c.domain, decisions.c.input_text, decisions.c.output_text
)


def lines(tx: FeatureTransaction, *, unconfirmed: bool) -> CountedLines:
    """Return the number of lines, and an iterator over them that reads the store as it goes.

    There is a line for each case in force, and a withdrawal for each other case that a file may hold.
    With `unconfirmed`, the cases that only viewers have reported count as in force.
    """
    exported: list[CaseState] = [IN_FORCE]
    if unconfirmed:
        exported.append(UNCONFIRMED)
    has_a_line = or_(cases.c.state.in_(exported), cases.c.why.is_not(None), cases.c.redacted)
    query = select(cases).where(cases.c.feature_pk == tx.feature.pk, has_a_line)
    return tx.count(query), _read_lines(tx, query, exported)


def _read_lines(tx: FeatureTransaction, query: Select[Any], exported: list[CaseState]) -> Iterator[bytes]:
    in_order = query.order_by(cases.c.pk).execution_options(yield_per=_CASES_IN_MEMORY)
    with tx.connection.execute(in_order) as result:
        for rows in result.partitions(_DECISIONS_IN_MEMORY):
            # A join would make the database sort whole inputs.
            pks = {row.decision_pk for row in rows if row.state in exported}
            found = tx.connection.execute(_DECISIONS.where(decisions.c.pk.in_(pks)))
            decisions_by_pk = {decision.pk: decision for decision in found}
            for row in rows:
                if row.state in exported:
                    yield _case_line(tx, row, decisions_by_pk[row.decision_pk])
                else:
                    yield _withdrawal_line(row)


def _withdrawal_line(row: Any) -> bytes:
    line = withdrawal(row.id, row.why or ERASED)
    if row.redacted and row.why != ERASED:
        line["redacted"] = True
    return jsontext.line(line)


def _case_line(tx: FeatureTransaction, row: Any, decision: Any) -> bytes:
    """Write a `CaseLine` as JSON. The input, checks and output go in as they were stored, unparsed."""
    definition = tx.widened_definition(decision.version, row.feature_version or decision.version)
    judged_under = tx.definition(row.reaffirmed_version or decision.version)
    first_fields = {
        "format": FORMAT,
        "id": row.id,
        "feature": tx.feature.name,
        **definition.spec.to_json(),
        "domain": decision.domain,
    }
    last_fields = {
        "rule_version": decision.version,
        "rule_digest": text_digest(judged_under.rule),
        "fault": row.fault,
        "note": row.note,
        "source": row.source,
        "shape": row.shape,
        "at": clock.to_text(row.at),
    }
    if row.note:
        last_fields["note_digest"] = text_digest(row.note)
    if row.reaffirmed_version:
        last_fields["reaffirmed_version"] = row.reaffirmed_version
        decided_under = tx.definition(decision.version)
        last_fields["decided_rule_digest"] = text_digest(decided_under.rule)
    if row.replaces:
        last_fields["replaces"] = row.replaces.split()
    if row.state == UNCONFIRMED:
        last_fields["unconfirmed"] = True
    if row.redacted:
        last_fields["redacted"] = True

    opening = jsontext.dumps(first_fields).removesuffix("}")
    frozen = f'"input":{decision.input_text},"checks":{row.checks},"recorded":{decision.output_text}'
    closing = jsontext.dumps(last_fields).removeprefix("{")
    return jsontext.line_of_text(f"{opening},{frozen},{closing}")
