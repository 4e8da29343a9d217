"""Everything that a screen needs to ask about a list of items."""

from sqlalchemy import bindparam, func, select

from demur.domain import clock
from demur.domain.answers import Person
from demur.domain.inputs import title_of
from demur.domain.jsontext import JsonObject
from demur.domain.outputs import STATUSES
from demur.domain.queue import REVISITED
from demur.domain.resolution import REPORTED, StoredAnswer
from demur.store import actions, answer_queries
from demur.store.answer_queries import constant
from demur.store.ranking import Ref
from demur.store.tables import decisions, pins
from demur.store.transaction import FeatureTransaction, StoredDecision

d = decisions.c

_MOST_NOTES = 20
_PIN = select(pins.c.shape).where(
    pins.c.decision_pk == bindparam("decision"), pins.c.item == bindparam("item")
)
_UNREVIEWABLE = (
    d.feature_pk == bindparam("feature"),
    d.status != constant("ok"),
    d.arrived >= bindparam("since"),
)
_TALLY = select(d.status, func.count()).where(*_UNREVIEWABLE).group_by(d.status)
_LATEST = select(d.pk).where(*_UNREVIEWABLE).order_by(d.arrived.desc()).limit(5)


def describe(tx: FeatureTransaction, reviewer: Person, items: dict[Ref, str], since: int) -> JsonObject:
    entries, headers = [], {}
    for (pk, item), why in items.items():
        decision = tx.decision_by_pk(pk)
        entries.append(_entry(tx, reviewer, decision, item, why))
        if decision.id not in headers:
            headers[decision.id] = _header(decision)
    unreviewable = _unreviewable(tx, since)
    return {"reviewer": reviewer.name, "items": entries, "decisions": headers, "unreviewable": unreviewable}


def _entry(
    tx: FeatureTransaction, reviewer: Person, decision: StoredDecision, item: str, why: str
) -> JsonObject:
    group = sorted(answer_queries.of_twins(tx, decision.input_hash, item), key=lambda one: one.at)
    mine = answer_queries.own(group, decision.pk, reviewer)
    # Others' answers would lead a second reviewer, so only the lists that exist to weigh them show them.
    others = [one for one in group if why in REVISITED and one.is_reviewed and one is not mine]
    judged = decision.parsed.item_verdicts.get(item)
    return {
        "decision": decision.id,
        "item": item,
        "verdict": judged and judged.verdict,
        "why": why,
        "title": title_of(decision.items[item]),
        "fields": decision.items[item],
        "confidence": judged and judged.confidence,
        "score": judged and judged.score,
        "reason": judged and judged.reason,
        "did": actions.did(tx, decision.pk, item),
        "reports": _reports(group),
        "mine": mine and _answer(mine),
        "others": [_answer(one) for one in others],
        "pin": tx.run(_PIN, decision=decision.pk, item=item).scalar(),
    }


def _answer(given: StoredAnswer) -> JsonObject:
    said = {name: value for name, value in vars(given.said).items() if name != "source"}
    return {"reviewer": given.person.name, **said, "why": given.why}


def _reports(group: list[StoredAnswer]) -> list[JsonObject]:
    alike: dict[tuple[str | None, str | None], list[StoredAnswer]] = {}
    for one in group:
        if one.state == REPORTED:
            alike.setdefault((one.said.expected, one.said.before), []).append(one)
    reports: list[JsonObject] = [
        {
            "expected": expected,
            "before": before,
            "count": len({one.person for one in given}),
            "notes": list(dict.fromkeys(one.said.note for one in given if one.said.note))[:_MOST_NOTES],
        }
        for (expected, before), given in alike.items()
    ]
    return sorted(reports, key=lambda report: -report["count"])


def _header(decision: StoredDecision) -> JsonObject:
    definition = decision.definition
    return {
        "domain": decision.domain,
        "at": clock.to_text(decision.at),
        "context": decision.input.get("context"),
        "version": decision.version,
        "kind": definition.kind,
        "verdicts": definition.verdicts,
        "hidden": definition.hidden,
        "rule": definition.rule,
        "selection": [
            {"item": item, "title": title_of(decision.items[item])} for item in decision.parsed.selection
        ],
    }


def _unreviewable(tx: FeatureTransaction, since: int) -> JsonObject:
    found = dict(tx.run(_TALLY, since=since))
    latest = [tx.decision_by_pk(row.pk) for row in tx.run(_LATEST, since=since)]
    return {
        **{status: found.get(status, 0) for status in STATUSES if status != "ok"},
        "latest": [
            {"decision": one.id, "status": one.parsed.status, "problems": one.parsed.problems}
            for one in latest
        ],
    }
