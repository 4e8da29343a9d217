"""Judging each case by what came back for its frozen input."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from demur.domain.case import Case
from demur.domain.checks import FailedCheck, failed_checks
from demur.domain.jsontext import Json, JsonObject
from demur.domain.outputs import ParsedOutput
from demur.files.run_file import Generation, fixture_id

PASSED, FAILED, INVALID, ERROR = "passed", "failed", "invalid", "error"


@dataclass
class Fixture:
    """A distinct frozen input, and the cases on it. One generation serves them all."""

    id: str
    input: JsonObject
    cases: list[Case] = field(default_factory=list)

    def read(self, output: Json) -> list[ParsedOutput]:
        """The output as each case reads it. Cases from versions with the same verdicts share the work."""
        kinds = {(case.kind, case.verdicts): case for case in self.cases}
        readings = {key: case.parse(output) for key, case in kinds.items()}
        return [readings[case.kind, case.verdicts] for case in self.cases]


@dataclass(frozen=True)
class Trial:
    """One case against one generation."""

    outcome: str
    failed_checks: tuple[FailedCheck, ...]


@dataclass(frozen=True)
class Result:
    """One case against all its samples."""

    case: Case
    fixture: str
    trials: tuple[Trial, ...]

    def count(self, outcome: str) -> int:
        return sum(trial.outcome == outcome for trial in self.trials)

    @property
    def outcome(self) -> str:
        """By strict majority, so a tie fails. One error is enough, since a majority must not hide a crash."""
        if self.count(ERROR):
            return ERROR
        return next((o for o in (PASSED, INVALID) if self.count(o) * 2 > len(self.trials)), FAILED)

    @property
    def unstable(self) -> bool:
        return 0 < self.count(PASSED) < len(self.trials)

    @property
    def failed_checks(self) -> tuple[FailedCheck, ...]:
        """The commonest way in which it did not pass."""
        bad = [trial for trial in self.trials if trial.outcome != PASSED]
        telling = [trial for trial in bad if trial.outcome == self.outcome] or bad
        return Counter(trial.failed_checks for trial in telling).most_common(1)[0][0] if bad else ()


def fixtures_of(cases: Iterable[Case]) -> list[Fixture]:
    fixtures: dict[str, Fixture] = {}
    for case in cases:
        id = fixture_id(case.input)
        fixtures.setdefault(id, Fixture(id, case.input)).cases.append(case)
    return list(fixtures.values())


def try_output(fixture: Fixture, output: Json) -> list[Trial]:
    """One trial for each case of the fixture."""
    trials = []
    for case, reading in zip(fixture.cases, fixture.read(output), strict=True):
        missed = failed_checks(case.checks, case.items, reading, case.spec)
        if reading.status == "failed":
            if isinstance(output["error"], str) and output["error"].strip():  # whole, and without escapes
                missed = [miss._replace(got=output["error"][:2000]) for miss in missed]
            outcome = ERROR
        else:
            outcome = INVALID if reading.status != "ok" else FAILED if missed else PASSED
        trials.append(Trial(outcome, tuple(missed)))
    return trials


def judge(fixture: Fixture, outputs: Sequence[Json]) -> list[Result]:
    by_case = zip(*(try_output(fixture, output) for output in outputs), strict=True)
    return [Result(case, fixture.id, trials) for case, trials in zip(fixture.cases, by_case, strict=True)]


def generations(fixture: Fixture, outputs: Sequence[Json], results: Sequence[Result]) -> Iterator[Generation]:
    for sample, output in enumerate(outputs):
        cases = {result.case.id: result.trials[sample].outcome == PASSED for result in results}
        domain = fixture.cases[0].domain
        yield Generation(fixture.id, sample, fixture.input, output, domain, all(cases.values()), cases)
