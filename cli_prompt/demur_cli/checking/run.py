"""One replay of a set of cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from demur.domain.case import Case
from demur.domain.jsontext import Json
from demur.files.run_file import Generation
from demur.replay.results import PASSED, CaseResult, Fixture, evaluate_samples, group_by_input
from demur_cli.runners.calling import call_feature
from demur_cli.runners.options import RunnerSettings


@dataclass
class Replay:
    """All that a replay found."""

    results: list[CaseResult] = field(default_factory=list)  # in the order of the cases
    generations: list[Generation] = field(default_factory=list)  # one for each call
    # By case id. The cases on one input divide the time of its calls, so that the times add up.
    seconds: dict[str, float] = field(default_factory=dict)


def replay_cases(cases: Sequence[Case], settings: RunnerSettings) -> Replay:
    """Call the feature for each distinct input, and evaluate every case against the outputs."""
    fixtures = group_by_input(cases)
    all_calls = call_feature(settings, [fixture.input for fixture in fixtures])

    replay = Replay()
    results_by_id = {}
    for fixture, calls in zip(fixtures, all_calls, strict=True):
        results = evaluate_samples(fixture, calls.outputs)
        replay.generations += _generations(fixture, calls.outputs, results)
        for result in results:
            results_by_id[result.case.id] = result
            replay.seconds[result.case.id] = calls.seconds / len(results)
    replay.results = [results_by_id[case.id] for case in cases]
    return replay


def _generations(fixture: Fixture, outputs: list[Json], results: list[CaseResult]) -> Iterator[Generation]:
    """Build a run file's line for each of one input's outputs."""
    for sample, output in enumerate(outputs):
        passed_by_id = {result.case.id: result.samples[sample].outcome == PASSED for result in results}
        yield Generation(
            fixture=fixture.id,
            sample=sample,
            input=fixture.input,
            output=output,
            domain=fixture.cases[0].domain,
            passed=all(passed_by_id.values()),
            cases=passed_by_id,
        )
