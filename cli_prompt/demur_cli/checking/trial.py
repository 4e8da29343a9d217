"""Replaying stored inputs as cases: each item is one, and what reviewers said of it is its baseline."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from demur import Feature
from demur.domain.case import Case
from demur.domain.fields import CALLS
from demur.domain.inputs import items_by_id, title_of
from demur.domain.jsontext import Json
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput
from demur.domain.payloads import TrafficInput
from demur.domain.values import Difference, differences
from demur.replay.baseline import Accepted
from demur.replay.engine import Replay, Round
from demur.replay.gate import Drop, Gate
from demur.replay.results import ERROR, FAILED, INVALID, PASSED, CaseResult

Outcome = Literal["fixed", "still_wrong", "kept", "broke", "changed", "unchanged", "errors"]


class TriedItem(NamedTuple):
    """What became of one item."""

    stored: TrafficInput
    id: str
    outcome: Outcome
    result: CaseResult
    old: ParsedOutput
    new: ParsedOutput  # the most usual of the outputs that have this outcome
    differences: list[Difference]

    @property
    def title(self) -> str:
        """A line that tells a person which item this is."""
        return title_of(self.result.case.items[self.id], self.stored["input"])


class _Sample(NamedTuple):
    """One output for an input, and how it differs from the stored one, by item."""

    output: Json
    parsed: ParsedOutput
    differences: dict[str | None, list[Difference]]

    def said(self, item: str) -> tuple[str, ...]:
        return tuple(difference.new_text for difference in self.differences[item])


def read_traffic(
    feature: Feature, *, since: str | None, domain: str | None, others: int
) -> list[TrafficInput]:
    """Read every answered input, and then up to `others` that are not."""
    for first in list(feature.traffic(since=since, domain=domain, limit=1)):
        answered = bool(first["settled"]) + first["more_answered"]
        return list(feature.traffic(since=since, domain=domain, limit=max(answered + others, 1)))
    return []


class Trial:
    """A replay of stored inputs through a change."""

    def __init__(
        self, traffic: Sequence[TrafficInput], call_round: Round, *, samples: int = 1, allowed_breaks: int = 0
    ) -> None:
        """Make the calls."""
        self._traffic = traffic
        self._cases = {stored["decision"]: _cases_of(stored) for stored in traffic}
        baseline = {}
        for stored in traffic:
            for item, case in self._cases[stored["decision"]].items():
                # An item that nobody has agreed with can get worse only by becoming invalid.
                is_agreed = item in stored["settled"] and stored["settled"][item]["agreed"]
                baseline[case.id] = Accepted(PASSED if is_agreed else FAILED)

        cases = [case for by_item in self._cases.values() for case in by_item.values()]
        self.replay = Replay(cases, Gate(baseline, samples=samples), call_round)
        self.replay.check(self.replay.fixtures, allowed_breaks)
        self._results = {result.case.id: result for result in self.replay.results()}
        self._outputs = {fixture.id: fixture.outputs for fixture in self.replay.fixtures}
        self.items = [item for stored in traffic for item in self._tried_items(stored)]

    def find_drop(self) -> Drop | None:
        """Test whether the answered items that did not break fail too often in all."""
        answered = [item.result for item in self.items if item.id in item.stored["settled"]]
        return self.replay.gate.find_drop(answered)

    def usual_outputs(self) -> Iterator[tuple[TrafficInput, Json]]:
        """Yield each input that has items, with the first of its outputs that decide as most do."""
        for stored in self._traffic:
            items = self._cases[stored["decision"]]
            alike: dict[object, list[Json]] = defaultdict(list)
            for sample in _valid_if_any(self._samples(stored)):
                alike[tuple(map(sample.said, items))].append(sample.output)
            if alike:
                yield stored, max(alike.values(), key=len)[0]

    def _samples(self, stored: TrafficInput) -> list[_Sample]:
        case = next(iter(self._cases[stored["decision"]].values()), None)
        if case is None:
            return []
        old = case.parse(case.recorded)
        samples = []
        for output in self._outputs[self._results[case.id].fixture]:
            sample = _Sample(output, case.parse(output), defaultdict(list))
            for difference in differences(case.spec, old, sample.parsed):
                if sample.parsed.status == "ok" or (sample.parsed.stopped_at and difference.field is CALLS):
                    sample.differences[difference.item].append(difference)
            samples.append(sample)
        return samples

    def _tried_items(self, stored: TrafficInput) -> Iterator[TriedItem]:
        samples = self._samples(stored)
        old = None
        for item, case in self._cases[stored["decision"]].items():
            old = old or case.parse(stored["output"])
            result = self._results[case.id]
            outcome = self._outcome(stored, item, result)
            wanted = FAILED if outcome in ("broke", "still_wrong") else PASSED
            deciding = [each for each, had in zip(samples, result.outcomes, strict=True) if had == wanted]
            counts = Counter(sample.said(item) for sample in deciding)
            shown = max(deciding or samples, key=lambda sample: counts[sample.said(item)])
            found = shown.differences[item]
            # A replay that stopped at a new call has shown a change, which is all that is asked here.
            if (
                found
                and item not in stored["settled"]
                and (outcome == "unchanged" or shown.parsed.stopped_at)
            ):
                outcome = "changed"
            yield TriedItem(stored, item, outcome, result, old, shown.parsed, found)

    def _outcome(self, stored: TrafficInput, item: str, result: CaseResult) -> Outcome:
        """Name a result. Whether an unanswered item has changed is not known yet."""
        if self.replay.gate.blocks(result):
            return "errors" if result.outcome in (ERROR, INVALID) else "broke"
        if item not in stored["settled"]:
            return "unchanged"
        if stored["settled"][item]["agreed"]:
            return "kept"
        return "fixed" if result.outcome == PASSED else "still_wrong"


def _valid_if_any(samples: list[_Sample]) -> list[_Sample]:
    return [sample for sample in samples if sample.parsed.status == "ok"] or samples


def _cases_of(stored: TrafficInput) -> dict[str, Case]:
    """Make a case of each item. One that nobody has answered asks only for a valid output."""
    items = items_by_id(stored["input"])
    line = {"rule_digest": stored["rule_digest"], "recorded": stored["output"]}
    blank = Case("", "", OutputSpec.from_json(stored["spec"]), stored["input"], items, [], line)
    cases = {}
    for item in items:
        checks = stored["settled"][item]["checks"] if item in stored["settled"] else []
        cases[item] = replace(blank, id=repr((stored["decision"], item)), checks=checks)
    return cases
