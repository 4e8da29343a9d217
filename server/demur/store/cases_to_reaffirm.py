"""Listing the cases that were judged under another rule than today's, for a reviewer to look at again."""

from sqlalchemy import Text, bindparam, func, or_, select

from demur.domain.queue import Question
from demur.store import queue
from demur.store.case_content import IN_FORCE, WHOLE_DECISION
from demur.store.tables import cases, decisions
from demur.store.transaction import FeatureTransaction

_DOMAIN = bindparam("domain", type_=Text)  # null means every domain
_JUDGED_VERSION = func.coalesce(cases.c.reaffirmed_version, decisions.c.version)
_CASES_WITH_VERSIONS = (
    select(cases.c.id, _JUDGED_VERSION.label("version"))
    .join(decisions, decisions.c.pk == cases.c.decision_pk)
    .where(cases.c.feature_pk == bindparam("feature"), cases.c.state == IN_FORCE)
    .where(cases.c.item != WHOLE_DECISION, or_(_DOMAIN.is_(None), decisions.c.domain == _DOMAIN))
    .order_by(cases.c.pk)
)


def items(tx: FeatureTransaction, limit: int, domain: str | None) -> list[Question]:
    """List the items of those cases, oldest first. An item with several cases is listed once."""
    todays_rule = tx.feature.definition(tx.connection).rule
    listed = {}
    for case in tx.run(_CASES_WITH_VERSIONS, domain=domain):
        if tx.feature.definition(tx.connection, case.version).rule == todays_rule:
            continue
        for question in queue.case_items(tx, case.id, limit):
            listed[question.ref] = question
        if len(listed) >= limit:
            break
    return list(listed.values())[:limit]
