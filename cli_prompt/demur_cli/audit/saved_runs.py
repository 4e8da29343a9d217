"""Finding what run files say about the cases, and about the harness that wrote them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.files.run_file import Generation, fixture_id
from demur.replay.results import CaseResult, Fixture, group_by_input
from demur_cli.audit.findings import Finding, RepeatedFailure, RunScore
from demur_cli.formatting import count

_SUSPECT_THE_CASE = (
    "Suspect the case before the model. Reread each with `demur review --case ID`: does the rule ask "
    "for this, and does the frozen input hold what is needed to know it?"
)
_SUSPECT_THE_HARNESS = (
    "Suspect the harness before the model: check how it calls the feature and passes the output on."
)


@dataclass
class EvaluatedRun:
    """A run file's outputs, evaluated against today's cases."""

    name: str
    outputs: dict[str, list[Json]] = field(default_factory=dict)  # by the fixture's id
    results: dict[str, CaseResult] = field(default_factory=dict)  # by the case's id
    # The cases on which the file's own `passed` is not what the checks give, by id.
    disputed: dict[str, Case] = field(default_factory=dict)

    def score(self) -> RunScore:
        """Count the cases that the run holds, and those that it passes."""
        passed = sum(result.outcome == "passed" for result in self.results.values())
        return {"run": self.name, "passed": passed, "cases": len(self.results)}


def evaluate_run(name: str, generations: Sequence[Generation], cases: Sequence[Case]) -> EvaluatedRun:
    """Match a run's generations to the cases by their input, and run the checks on them.

    The run's own `passed` is not trusted, since a mistake in it is one of the things to find.
    """
    generations_by_input: dict[str, list[Generation]] = {}
    for generation in generations:
        generations_by_input.setdefault(_input_key(generation.input), []).append(generation)

    run = EvaluatedRun(name)
    for fixture in group_by_input(cases):
        samples = _samples_of(fixture, generations_by_input)
        if not samples:
            continue
        for generation in samples:
            fixture.add(_parsed_if_json(generation.output))
        run.outputs[fixture.id] = fixture.outputs
        for result in fixture.results:
            run.results[result.case.id] = result
        for case in _disputed_cases(samples, fixture.results):
            run.disputed[case.id] = case
    if not run.results:
        raise InputError(
            f"{name} holds no generation for any input of these cases. "
            "Write a run of this file with: demur check FILE --save RUN"
        )
    return run


def _input_key(input: Json) -> str:
    """Hash an input whatever the order of its keys, which another harness may have sorted."""
    return fixture_id(json.dumps(input, sort_keys=True))


def _samples_of(fixture: Fixture, generations_by_input: dict[str, list[Generation]]) -> list[Generation]:
    """Return the generations with the fixture's input. If some also have its id, return only those."""
    same_input = generations_by_input.get(_input_key(fixture.input), [])
    same_id = [generation for generation in same_input if generation.fixture == fixture.id]
    return same_id or same_input


def _parsed_if_json(output: Json) -> Json:
    """Parse an output that is JSON in a string, as another harness may have saved it."""
    if not isinstance(output, str):
        return output
    try:
        return jsontext.loads(output)
    except InputError:
        return output


def _disputed_cases(samples: Sequence[Generation], results: Sequence[CaseResult]) -> Iterator[Case]:
    """Yield the cases on which another harness's `passed` differs from what the checks give."""
    for index, generation in enumerate(samples):
        is_from_demur_check = generation.cases is not None
        if is_from_demur_check or generation.passed is None:
            continue
        # A harness may write a line for each case, under the case's id, or one line for the whole input.
        named = [result for result in results if result.case.id == generation.fixture]
        covered = named or results
        passed = all(result.samples[index].outcome == "passed" for result in covered)
        if generation.passed != passed:
            for result in covered:
                yield result.case


def find_problems(cases: Sequence[Case], runs: Sequence[EvaluatedRun]) -> Iterator[Finding]:
    """Yield the warnings that the runs give rise to. Most need at least two runs."""
    for run in runs:
        if run.disputed:
            disputed = list(run.disputed.values())
            yield Finding(
                "warning",
                "evaluator_differs",
                f"The `passed` in {run.name} is not what the checks give, on {count(len(disputed), 'case')}.",
                "Read one of those outputs. The harness that wrote the run may have a bug, or other checks.",
                disputed,
            )
    if len(runs) < 2:
        return
    if all(run.outputs == runs[0].outputs for run in runs):
        yield Finding(
            "warning",
            "identical_runs",
            "The runs hold the very same outputs, so they are one opinion.",
            "If they are meant to be different models or prompts, look for a cache or an ignored setting.",
        )
    yield from _failing_in_every_run(cases, runs)


def _failing_in_every_run(cases: Sequence[Case], runs: Sequence[EvaluatedRun]) -> Iterator[Finding]:
    """Yield warnings for the cases that two or more runs hold, and every sample fails in the same way."""
    failed = []
    unusable = []
    for case in cases:
        results = [run.results[case.id] for run in runs if case.id in run.results]
        distinct_samples = {sample for result in results for sample in result.samples}
        if len(results) < 2 or len(distinct_samples) > 1:
            continue
        result = results[0]
        if result.outcome == "failed":
            failed.append(result)
        elif result.outcome != "passed":
            unusable.append(result)
    if failed:
        yield _repeated_failures(failed, len(cases), "in the same way", _SUSPECT_THE_CASE)
    if unusable:
        how = "with the same error or invalid output"
        yield _repeated_failures(unusable, len(cases), how, _SUSPECT_THE_HARNESS)


def _repeated_failures(results: list[CaseResult], total: int, how: str, fix: str) -> Finding:
    cases = []
    failures: list[RepeatedFailure] = []
    for result in results:
        case = result.case
        failed_check = result.failed_checks[0]
        cases.append(case)
        failures.append(
            {
                "case": case.id,
                "title": failed_check.title or case.title,
                "expected": failed_check.expected,
                "got": failed_check.got,
            }
        )
    message = f"Every run fails {count(len(results), 'case')} of {total:,} {how}."
    return Finding("warning", "fails_in_every_run", message, fix, cases, {"failures": failures})
