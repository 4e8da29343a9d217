"""Evaluating each case against the outputs that came back for its frozen input."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final, Literal

from demur.domain.case import Case
from demur.domain.checks import FailedCheck, failed_checks
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput
from demur.files.run_file import fixture_id

CaseOutcome = Literal["passed", "failed", "invalid", "error"]
PASSED: Final = "passed"
FAILED: Final = "failed"  # the output is valid, and a check is not met
INVALID: Final = "invalid"  # the output cannot be read as a decision
ERROR: Final = "error"  # the call crashed, timed out or returned an error

_MAX_ERROR_CHARS = 2000


@dataclass
class Fixture:
    """A distinct frozen input, and the cases on it. One call of the feature serves them all."""

    id: str
    input: JsonObject
    cases: list[Case] = field(default_factory=list)

    def parse(self, output: Json) -> list[ParsedOutput]:
        """Parse an output for each case, in order. Cases with the same spec share one parse."""
        by_spec: dict[OutputSpec, ParsedOutput] = {}
        for case in self.cases:
            if case.spec not in by_spec:
                by_spec[case.spec] = case.parse(output)
        return [by_spec[case.spec] for case in self.cases]


@dataclass(frozen=True)
class SampleResult:
    """How one case did against one output."""

    outcome: CaseOutcome
    failed_checks: tuple[FailedCheck, ...]
    reason: str | None = None  # the one that the model gave for the case's item, if the case failed


@dataclass(frozen=True)
class CaseResult:
    """How one case did against all the outputs for its input."""

    case: Case
    fixture: str  # the fixture's id
    samples: tuple[SampleResult, ...]

    def count(self, outcome: CaseOutcome) -> int:
        """Count the samples that had this outcome."""
        return [sample.outcome for sample in self.samples].count(outcome)

    @property
    def outcome(self) -> CaseOutcome:
        """The outcome of a strict majority of the samples. A tie fails.

        One error makes the outcome an error, because a majority must not hide a crash.
        """
        half = len(self.samples) / 2
        if self.count(ERROR):
            return ERROR
        if self.count(PASSED) > half:
            return PASSED
        if self.count(INVALID) > half:
            return INVALID
        return FAILED

    @property
    def unstable(self) -> bool:
        """Whether some samples passed and others did not."""
        return 0 < self.count(PASSED) < len(self.samples)

    @property
    def failed_checks(self) -> tuple[FailedCheck, ...]:
        """The most common way in which a sample did not pass. Empty if they all passed."""
        not_passed = [sample for sample in self.samples if sample.outcome != PASSED]
        if not not_passed:
            return ()
        outcome = self.outcome
        deciding = [sample for sample in not_passed if sample.outcome == outcome]
        ways = Counter(sample.failed_checks for sample in deciding or not_passed)
        [(most_common, _)] = ways.most_common(1)
        return most_common

    @property
    def reason(self) -> str | None:
        """The model's reason in the first sample that failed in the way of `failed_checks`."""
        failures = self.failed_checks
        for sample in self.samples:
            if sample.failed_checks == failures:
                return sample.reason
        return None


def group_by_input(cases: Iterable[Case]) -> list[Fixture]:
    """Group cases into one fixture for each distinct input, in the order of first appearance."""
    fixtures: dict[str, Fixture] = {}
    # Cases read from a file share the object of their input, so each input is hashed only once.
    by_object: dict[int, Fixture] = {}
    for case in cases:
        if id(case.input) not in by_object:
            fixture = Fixture(fixture_id(case.input), case.input)
            by_object[id(case.input)] = fixtures.setdefault(fixture.id, fixture)
        by_object[id(case.input)].cases.append(case)
    return list(fixtures.values())


def evaluate_output(fixture: Fixture, output: Json) -> list[SampleResult]:
    """Evaluate one output against each of the fixture's cases, in order."""
    results = []
    for case, parsed in zip(fixture.cases, fixture.parse(output), strict=True):
        failures = _failed_checks(case, parsed)
        if parsed.status == "failed":
            results.append(SampleResult(ERROR, _with_full_error(failures, output["error"])))
        elif parsed.status != "ok":
            results.append(SampleResult(INVALID, tuple(failures)))
        elif failures:
            results.append(SampleResult(FAILED, tuple(failures), _reason_for(case, parsed)))
        else:
            results.append(SampleResult(PASSED, ()))
    return results


def evaluate_samples(fixture: Fixture, outputs: Sequence[Json]) -> list[CaseResult]:
    """Evaluate several outputs for one input against each of the fixture's cases, in order."""
    by_output = [evaluate_output(fixture, output) for output in outputs]
    results = []
    for index, case in enumerate(fixture.cases):
        samples = tuple(sample_results[index] for sample_results in by_output)
        results.append(CaseResult(case, fixture.id, samples))
    return results


def recorded_reason(case: Case) -> str | None:
    """Return the reason that the model gave for a case's item when the decision was recorded."""
    return _reason_for(case, case.parse(case.recorded))


def _reason_for(case: Case, parsed: ParsedOutput) -> str | None:
    if case.item is None or not parsed.is_judged(case.item):
        return None
    return parsed.by_item[case.item].reason


def _failed_checks(case: Case, parsed: ParsedOutput) -> list[FailedCheck]:
    """List why an output fails a case. A text is about the input's one item, so its failures name that."""
    failures = failed_checks(case.checks, case.items, parsed, case.spec)
    if case.kind != "text" or case.item is None:
        return failures
    return [failure._replace(item=case.item, title=case.title) for failure in failures]


def _with_full_error(failures: list[FailedCheck], error: Json) -> tuple[FailedCheck, ...]:
    """Put a failed call's own message in place of the short, quoted form that parsing gives."""
    if not isinstance(error, str) or not error.strip():
        return tuple(failures)
    return tuple(failure._replace(got=error[:_MAX_ERROR_CHARS]) for failure in failures)
