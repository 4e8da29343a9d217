"""Evaluating each case against the outputs that came back for its frozen input."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple, TypeVar

from demur.domain.case import Case
from demur.domain.checks import FailedCheck, failed_checks, outcome_of
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput
from demur.domain.soundness import with_rule_marked
from demur.files.run_file import fixture_id

CaseOutcome = Literal["passed", "failed", "invalid", "error"]
PASSED: Final = "passed"
FAILED: Final = "failed"  # the output is valid, and a check is not met
INVALID: Final = "invalid"  # the output cannot be read as a decision
ERROR: Final = "error"  # the call crashed, timed out or returned an error

_MAX_ERROR_CHARS = 2000

Key = TypeVar("Key")
Member = TypeVar("Member")


class SampleResult(NamedTuple):
    """How one case did against one output."""

    outcome: CaseOutcome
    failed_checks: tuple[FailedCheck, ...] = ()
    reason: str | None = None  # the one that the model gave for the case's item, if the case failed


@dataclass
class CaseResult:
    """How one case did against all the outputs for its input."""

    case: Case
    fixture: str  # the fixture's id
    samples: list[SampleResult] = field(default_factory=list)

    @property
    def outcomes(self) -> list[CaseOutcome]:
        """The outcome of each sample, in the order of the calls."""
        return [sample.outcome for sample in self.samples]

    def count(self, outcome: CaseOutcome) -> int:
        """Count the samples that had this outcome."""
        return self.outcomes.count(outcome)

    @property
    def outcome(self) -> CaseOutcome:
        """The outcome of a strict majority of the samples. A tie fails.

        One error makes the outcome an error, because a majority must not hide a crash.
        """
        outcomes = self.outcomes
        if ERROR in outcomes:
            return ERROR
        if outcomes.count(PASSED) > len(outcomes) / 2:
            return PASSED
        if outcomes.count(INVALID) > len(outcomes) / 2:
            return INVALID
        return FAILED

    @property
    def is_mixed(self) -> bool:
        """Whether some samples passed and others did not."""
        return 0 < self.count(PASSED) < len(self.samples)

    @property
    def failure(self) -> SampleResult:
        """The first sample that shows how the case fails. If they all passed, it has no failed checks."""
        not_passed = [sample for sample in self.samples if sample.outcome != PASSED]
        deciding = [sample for sample in not_passed if sample.outcome == self.outcome]
        return (deciding or not_passed or self.samples)[0]


@dataclass
class Fixture:
    """A distinct frozen input, the cases on it, and its outputs so far. One call serves all the cases."""

    id: str
    input: JsonObject
    cases: list[Case]
    outputs: list[Json] = field(default_factory=list)
    results: list[CaseResult] = field(default_factory=list)  # one for each case, once there is an output

    def input_to_replay(self) -> JsonObject:
        """Return the input, with a note that tells a watched function if it holds the rule of its day."""
        input = self.input
        for digest in {case.decided_rule_digest for case in self.cases}:
            input = with_rule_marked(input, digest)
        return input

    def parse(self, output: Json) -> list[tuple[Case, ParsedOutput]]:
        """Parse an output for each case, in order. Cases with the same spec share one parse."""
        parsed: dict[OutputSpec, ParsedOutput] = {}
        for case in self.cases:
            if case.spec not in parsed:
                parsed[case.spec] = case.parse(output)
        return [(case, parsed[case.spec]) for case in self.cases]

    def add(self, output: Json) -> None:
        """Keep the output of one more call, and add a sample to each case's result."""
        if not self.outputs:
            self.results = [CaseResult(case, self.id) for case in self.cases]
        self.outputs.append(output)
        for result, (case, parsed) in zip(self.results, self.parse(output), strict=True):
            result.samples.append(_evaluate(case, output, parsed))


def group_by(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    """Group things by a key, in the order of first appearance."""
    groups: dict[Key, list[Member]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups


def group_by_input(cases: Sequence[Case]) -> list[Fixture]:
    """Group cases into one fixture for each distinct input, in the order of first appearance."""
    # Cases read from a file share the object of their input, so each input is hashed only once.
    inputs = {id(case.input): case.input for case in cases}
    names = {key: fixture_id(input) for key, input in inputs.items()}
    groups = group_by(cases, lambda case: names[id(case.input)])
    return [Fixture(name, group[0].input, group) for name, group in groups.items()]


def _evaluate(case: Case, output: Json, parsed: ParsedOutput) -> SampleResult:
    outcome = outcome_of(case.checks, parsed, case.spec)
    if outcome == PASSED:
        return SampleResult(PASSED)
    failures = failed_checks(case.checks, case.items, parsed, case.spec)
    if len(case.items) == 1 and case.item is not None:  # the prose and the calls are about that item too
        failures = [failure._replace(item=case.item, title=case.title) for failure in failures]
    if outcome == ERROR and isinstance(output.get("error"), str) and output["error"].strip():
        # Parsing gives only a short, quoted form of the message.
        failures = [failure._replace(got=output["error"][:_MAX_ERROR_CHARS]) for failure in failures]
    return SampleResult(outcome, tuple(failures), parsed.reason(case.item))
