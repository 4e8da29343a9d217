"""A feature's distinct inputs, each with its output and what reviewers settled, for trying a change on."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import or_, select

from demur.domain import clock, jsontext
from demur.domain.answers import AGREED, DEFERRED
from demur.domain.case import text_digest
from demur.domain.checks import Check, check_error, is_met, pin_checks
from demur.domain.payloads import SettledItem, TrafficInput
from demur.domain.queue import DEFAULT_WINDOW
from demur.domain.requests import TrafficQuery
from demur.domain.resolution import CONTESTED, latest_reaffirmed
from demur.domain.values import build_output
from demur.store import answer_queries
from demur.store.outcomes import reviewed_items
from demur.store.tables import answers, decisions, pins
from demur.store.transaction import FeatureTransaction

_INPUTS_AT_A_TIME = 100


@dataclass
class _Settled:
    """What reviewers have settled about one input, on all its twins."""

    decision_pks: set[int] = field(default_factory=set)
    checks: defaultdict[str, list[Check]] = field(default_factory=lambda: defaultdict(list))  # by item


class _Input(NamedTuple):
    """A distinct input, with the decision that stands for it."""

    hash: str
    decision_pk: int
    domain: str | None


def distinct_inputs(tx: FeatureTransaction, query: TrafficQuery) -> tuple[int, Iterator[bytes]]:
    """Return how many inputs to send, and a line of JSON for each: with the answered ones first."""
    settled = _settled_by_input(tx)
    inputs = _one_decision_for_each_input(tx, query, settled)
    answered = [input for input in inputs if input.hash in settled]
    unanswered = [input for input in inputs if input.hash not in settled]
    in_order = _with_domains_mixed(answered) + _with_domains_mixed(unanswered)
    chosen = in_order[: query.get("limit")]

    def lines() -> Iterator[bytes]:
        for position, input in enumerate(chosen, start=1):
            more = len(inputs) - position
            more_answered = max(len(answered) - position, 0)
            checks = settled.get(input.hash, _Settled()).checks
            yield jsontext.line(_describe(tx, input.decision_pk, checks, more, more_answered))

    return len(chosen), lines()


def _with_domains_mixed(inputs: list[_Input]) -> list[_Input]:
    """Reorder inputs so that a limit takes the same share of each domain. Each domain keeps its own order.

    A log is often sorted by domain, and its newest inputs alone would hide a domain that gets worse.
    """
    by_domain = defaultdict(list)
    for input in inputs:
        by_domain[input.domain].append(input)
    share_before = {}
    for of_domain in by_domain.values():
        for position, input in enumerate(of_domain):
            share_before[input] = position / len(of_domain)
    return sorted(inputs, key=lambda input: share_before[input])


def _settled_by_input(tx: FeatureTransaction) -> dict[str, _Settled]:
    """Collect the checks that reviewers' answers ask of each input. To agree is to ask what a pin would."""
    chosen_pins = select(pins).where(pins.c.feature_pk == tx.feature.pk, pins.c.checks.is_not(None))
    pinned = {
        (pin.decision_pk, pin.item): json.loads(pin.checks) for pin in tx.connection.execute(chosen_pins)
    }
    by_hash: defaultdict[str, _Settled] = defaultdict(_Settled)
    for reviewed in list(reviewed_items(tx, answers.c.feature_pk == tx.feature.pk)):
        if reviewed.outcome in (DEFERRED, CONTESTED):
            continue
        decision = tx.decision_by_pk(reviewed.row.decision_pk)
        item = reviewed.row.item
        checks = reviewed.checks
        if reviewed.outcome == AGREED:
            if not decision.parsed.is_judged(item):
                continue
            default_checks = pin_checks(item, decision.parsed, decision.definition.spec)
            checks = pinned.get((decision.pk, item), default_checks)
        settled = by_hash[decision.input_hash]
        settled.decision_pks.add(decision.pk)
        settled.checks[item] += [check for check in checks if check not in settled.checks[item]]
    return dict(by_hash)


def _one_decision_for_each_input(
    tx: FeatureTransaction, query: TrafficQuery, settled: dict[str, _Settled]
) -> list[_Input]:
    """List the inputs, newest first. Of twins, the newest that was answered stands, or else the newest."""
    rows = select(decisions.c.pk, decisions.c.domain, decisions.c.input_text).where(
        decisions.c.feature_pk == tx.feature.pk, decisions.c.status == "ok"
    )
    if "domain" in query:
        rows = rows.where(decisions.c.domain == query["domain"])
    if "since" not in query:
        answered = select(answers.c.decision_pk).where(
            answers.c.feature_pk == tx.feature.pk, ~answers.c.is_viewer, answers.c.answer != DEFERRED
        )
        is_answered = decisions.c.pk.in_(answered)
        rows = rows.where(or_(decisions.c.arrived >= clock.now() - DEFAULT_WINDOW, is_answered))
    elif query["since"] is not None:
        rows = rows.where(decisions.c.at >= clock.now() - query["since"])
    rows = rows.order_by(decisions.c.arrived.desc(), decisions.c.pk.desc())

    by_hash: dict[str, _Input] = {}
    with tx.connection.execute(rows.execution_options(yield_per=_INPUTS_AT_A_TIME)) as result:
        for pk, domain, input_text in result:
            input_hash = hashlib.sha256(input_text.encode()).hexdigest()
            input = _Input(input_hash, pk, domain)
            chosen = by_hash.setdefault(input_hash, input)
            if input_hash in settled:
                answered_pks = settled[input_hash].decision_pks
                if pk in answered_pks and chosen.decision_pk not in answered_pks:
                    by_hash[input_hash] = input
    return list(by_hash.values())


def _describe(
    tx: FeatureTransaction, pk: int, checks_by_item: dict[str, list[Check]], more: int, more_answered: int
) -> TrafficInput:
    decision = tx.decision_by_pk(pk)
    spec = tx.widened_definition(decision.version).spec
    settled: dict[str, SettledItem] = {}
    judged_version = decision.version
    for item, asked in checks_by_item.items():
        reviews = answer_queries.of_reviewers(tx, decision.input_hash, item)
        judged_version = max(judged_version, latest_reaffirmed(reviews) or 0)
        # The answers may be about a twin, which may have said something else or been of another kind.
        checks = [check for check in asked if check_error(check, spec, decision.items) is None]
        if asked and not checks:
            continue
        was_right = all(is_met(check, decision.parsed, spec) for check in checks)
        settled[item] = {"agreed": was_right, "checks": checks}
    # The output is written out again, with today's names for any verdicts that have been renamed.
    parsed = decision.parsed
    reasons = {item: {"reason": said.reason} for item, said in parsed.by_item.items()}
    return {
        "decision": decision.id,
        "domain": decision.domain,
        "spec": spec.to_json(),
        "input": decision.input,
        "output": build_output(
            spec, parsed.values(spec), prose=parsed.prose, calls=parsed.calls, details=reasons
        ),
        "settled": settled,
        "rule_digest": text_digest(tx.feature.definition(tx.connection, judged_version).rule),
        "more": more,
        "more_answered": more_answered,
    }
