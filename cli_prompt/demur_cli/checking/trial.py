"""Replaying stored inputs as cases: each item is one, and what reviewers said of it is its baseline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from demur import Feature
from demur.domain.case import Case
from demur.domain.fields import CALLS
from demur.domain.inputs import items_by_id, title_of
from demur.domain.jsontext import Json
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput
from demur.domain.payloads import SettledItem, TrafficInput
from demur.domain.values import Difference, differences
from demur.replay.baseline import Accepted
from demur.replay.engine import Replay, Round
from demur.replay.gate import Gate
from demur.replay.results import ERROR, FAILED, INVALID, PASSED, CaseResult

Outcome = Literal["fixed", "still_wrong", "kept", "broke", "changed", "unchanged", "errors"]


class _Sample(NamedTuple):
    """One output for an input, and how it differs from the stored one, by item."""

    output: Json
    parsed: ParsedOutput
    differences: dict[str | None, list[Difference]]


class TriedItem(NamedTuple):
    """What became of one item."""

    stored: TrafficInput
    id: str
    title: str
    outcome: Outcome
    result: CaseResult
    old: ParsedOutput
    new: _Sample  # one of the outputs that gave it its outcome

    @property
    def differences(self) -> list[Difference]:
        """What the two versions say differently about the item."""
        return self.new.differences[self.id]


def read_traffic(
    feature: Feature, *, since: str | None, domain: str | None, others: int
) -> list[TrafficInput]:
    """Read every answered input, and then up to `others` that are not."""
    for first in list(feature.traffic(since=since, domain=domain, limit=1)):
        answered = bool(first["settled"]) + first["more_answered"]
        return list(feature.traffic(since=since, domain=domain, limit=max(answered + others, 1)))
    return []


def try_change(
    traffic: Sequence[TrafficInput], call_round: Round, *, samples: int = 1, allowed_breaks: int = 0
) -> tuple[Replay, list[TriedItem]]:
    """Replay stored inputs through a change, and say what became of each item."""
    places: dict[str, tuple[TrafficInput, str]] = {}  # by the id of the case
    cases = []
    baseline = {}
    for stored in traffic:
        for item, case in _cases_of(stored).items():
            cases.append(case)
            places[case.id] = stored, item
            # An item that nobody has agreed with can get worse only by becoming invalid.
            is_agreed = item in stored["settled"] and stored["settled"][item]["agreed"]
            baseline[case.id] = Accepted(PASSED if is_agreed else FAILED)
    replay = Replay(cases, Gate(baseline, samples=samples), call_round)
    replay.check(replay.fixtures, allowed_breaks)

    items = []
    for fixture in replay.fixtures:
        first = fixture.cases[0]
        old = first.parse(first.recorded)
        outputs = [_compare(first, old, output) for output in fixture.outputs]
        for result in fixture.results:
            stored, item = places[result.case.id]
            outcome, shown = _judge(replay.gate, result, stored["settled"].get(item), item, outputs)
            title = title_of(first.items[item], fixture.input)
            items.append(TriedItem(stored, item, title, outcome, result, old, shown))
    return replay, items


def _compare(case: Case, old: ParsedOutput, output: Json) -> _Sample:
    """Compare an output with the stored one. Of a replay that stopped at a tool, only the calls are known."""
    sample = _Sample(output, case.parse(output), defaultdict(list))
    for difference in differences(case.spec, old, sample.parsed):
        if sample.parsed.status == "ok" or (sample.parsed.stopped_at and difference.field is CALLS):
            sample.differences[difference.item].append(difference)
    return sample


def _judge(
    gate: Gate, result: CaseResult, settled: SettledItem | None, item: str, samples: list[_Sample]
) -> tuple[Outcome, _Sample]:
    """Name an item's outcome, and choose the sample that shows it."""
    is_kept = settled is not None and settled["agreed"] and not gate.blocks(result)
    wanted = PASSED if is_kept else result.outcome
    alike = [sample for sample, had in zip(samples, result.outcomes, strict=True) if had == wanted]
    # The one in the middle differs from the stored output if most of them do.
    ordered = sorted(alike or samples, key=lambda sample: bool(sample.differences[item]))
    shown = ordered[len(ordered) // 2]
    if settled is None and shown.differences[item]:
        return "changed", shown
    if gate.blocks(result):
        return "errors" if result.outcome in (ERROR, INVALID) else "broke", shown
    if settled is None:
        return "unchanged", shown
    if is_kept:
        return "kept", shown
    return "fixed" if result.outcome == PASSED else "still_wrong", shown


def _cases_of(stored: TrafficInput) -> dict[str, Case]:
    """Make a case of each item. One that nobody has answered asks only for a valid output."""
    items = items_by_id(stored["input"])
    line = {"rule_digest": stored["decided_rule_digest"], "recorded": stored["output"]}
    blank = Case("", "", OutputSpec.from_json(stored["spec"]), stored["input"], items, [], line)
    cases = {}
    for item in items:
        checks = stored["settled"][item]["checks"] if item in stored["settled"] else []
        cases[item] = replace(blank, id=repr((stored["decision"], item)), checks=checks)
    return cases
