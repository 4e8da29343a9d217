"""Making the calls of a replay: one for each input, and more only where the gate is in doubt.

Calls are made in rounds, each of which calls an input at most once. So one pause serves all the calls that
failed in a round, and a cache can be emptied between one call of an input and the next.
"""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypedDict

from demur.domain.case import Case
from demur.domain.jsontext import Json
from demur.domain.outputs import is_failed_call
from demur.replay.gate import CALLS_TO_SETTLE, Gate
from demur.replay.results import ERROR, CaseResult, Fixture, group_by_input

RETRY_PAUSES: tuple[float, ...] = (1, 5)  # the seconds before each retry of a failed call
_RATE_LIMIT = re.compile(r"(?i)\b429\b|rate.?limit|too many requests|throttl")
_CALLS_IF_STEADY = 3  # what a baseline records of a feature whose calls never differ
# Once the first inputs in doubt have confirmed this many breaks, the gate is red, and more calls are a waste.
_FIRST_IN_DOUBT = 20
_ENOUGH_BREAKS = 10

# Calls the feature on each input, and returns the outputs in order. The flag marks a repeat.
Round = Callable[[Sequence[Fixture], bool], Sequence[Json]]


class CallCounts(TypedDict):
    """How many calls a replay made. `--json` prints these fields."""

    calls: int  # with retries
    failed_calls: int  # those that no retry mended
    recovered_calls: int  # those that one did


class Replay:
    """One replay of some cases through a feature, and all that it has found so far."""

    def __init__(self, cases: Sequence[Case], gate: Gate, call_round: Round) -> None:
        self.gate = gate
        self.fixtures = group_by_input(cases)
        self.counts = CallCounts(calls=0, failed_calls=0, recovered_calls=0)
        self._cases = cases
        self._call_round = call_round
        self._lasting_errors: set[str] = set()  # they have outlasted the retries once, so they get no more

    def results(self) -> list[CaseResult]:
        """Return the result of each case whose input has been called, in the order of the cases."""
        by_id = {result.case.id: result for result in _results_of(self.fixtures)}
        return [by_id[case.id] for case in self._cases if case.id in by_id]

    def check(self, fixtures: Sequence[Fixture], allowed_breaks: int = 0) -> None:
        """Call each input, and then confirm or dismiss the failures that would block the gate."""
        self._call_up_to(self.gate.samples, fixtures)
        in_doubt = self._in_doubt(fixtures)
        first = in_doubt[: _FIRST_IN_DOUBT + allowed_breaks]
        self._settle(first)
        if sum(map(self.gate.blocks, _results_of(first))) < _ENOUGH_BREAKS + allowed_breaks:
            self._settle(in_doubt)

    def measure(self) -> None:
        """Call every input often enough for a baseline to record how steadily its cases pass."""
        self._call_up_to(self.gate.samples, self.fixtures)
        self._call_up_to(_CALLS_IF_STEADY, _without_errors(self.fixtures))
        working = _without_errors(self.fixtures)
        if any(result.is_mixed for result in _results_of(working)):
            self._call_up_to(CALLS_TO_SETTLE, working)

    def describe_calls(self) -> str:
        """Say how many calls have been made, and how many of them failed."""
        counts = self.counts
        text = f"Made {counts['calls']:,} {'call' if counts['calls'] == 1 else 'calls'}."
        if counts["recovered_calls"]:
            text += f" {counts['recovered_calls']:,} failed at first, and recovered when tried again."
        if counts["failed_calls"]:
            text += f" {counts['failed_calls']:,} failed for good."
        return text

    def _in_doubt(self, fixtures: Sequence[Fixture]) -> list[Fixture]:
        return [fixture for fixture in fixtures if any(map(self.gate.is_in_doubt, fixture.results))]

    def _settle(self, fixtures: Sequence[Fixture]) -> None:
        while fixtures := self._in_doubt(fixtures):
            self._call_once(fixtures)

    def _call_up_to(self, number: int, fixtures: Sequence[Fixture]) -> None:
        while fixtures := [fixture for fixture in fixtures if len(fixture.outputs) < number]:
            self._call_once(fixtures)

    def _call_once(self, fixtures: Sequence[Fixture]) -> None:
        """Get one more output for each input. A call that fails is tried again before it counts."""
        outputs = self._call(fixtures, is_repeat=bool(fixtures[0].outputs))
        failed_at_first = {id for id, output in outputs.items() if _error_in(output) is not None}
        pauses = list(RETRY_PAUSES)
        while pauses and (to_retry := [each for each in fixtures if self._may_recover(outputs[each.id])]):
            time.sleep(pauses.pop(0))
            outputs |= self._call(to_retry, is_repeat=True)
            errors = [_error_in(outputs[fixture.id]) for fixture in to_retry]
            # A rate limit lets a few calls through at a time, so it is waited out while any get through.
            if not pauses and None in errors and any(_RATE_LIMIT.search(error or "") for error in errors):
                pauses.append(RETRY_PAUSES[-1])

        for fixture in fixtures:
            fixture.add(outputs[fixture.id])
            error = _error_in(outputs[fixture.id])
            if error is not None:
                self._lasting_errors.add(error)
                self.counts["failed_calls"] += 1
            elif fixture.id in failed_at_first:
                self.counts["recovered_calls"] += 1

    def _call(self, fixtures: Sequence[Fixture], *, is_repeat: bool) -> dict[str, Json]:
        """Make one round of calls, and return the outputs by the id of the fixture."""
        self.counts["calls"] += len(fixtures)
        outputs = self._call_round(fixtures, is_repeat)
        return {fixture.id: output for fixture, output in zip(fixtures, outputs, strict=True)}

    def _may_recover(self, output: Json) -> bool:
        error = _error_in(output)
        return error is not None and error not in self._lasting_errors and output.get("retry") is not False


def _error_in(output: Json) -> str | None:
    """Return the error of a failed call. One that stopped at a tool has not failed: its calls are judged."""
    if is_failed_call(output) and "stopped_at" not in output:
        return str(output["error"])
    return None


def _results_of(fixtures: Iterable[Fixture]) -> list[CaseResult]:
    return [result for fixture in fixtures for result in fixture.results]


def _without_errors(fixtures: Iterable[Fixture]) -> list[Fixture]:
    return [fixture for fixture in fixtures if not all(result.count(ERROR) for result in fixture.results)]
