"""Finding what run files say about the cases, and about the harness that wrote them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.files.run_file import Generation, fixture_id
from demur.replay.results import FAILED, PASSED, CaseResult, group_by_input
from demur_cli.audit.findings import Finding, finding
from demur_cli.formatting import count


@dataclass
class EvaluatedRun:
    """A run file's outputs, evaluated against today's cases."""

    name: str
    outputs: dict[str, list[Json]] = field(default_factory=dict)  # by the fixture's id
    results: list[CaseResult] = field(default_factory=list)
    disputed: list[Case] = field(default_factory=list)  # where its own `passed` is not what the checks give


def evaluate_run(name: str, generations: Sequence[Generation], cases: Sequence[Case]) -> EvaluatedRun:
    """Match a run's generations to the cases by their input, and run the checks on them."""
    by_input: dict[str, list[Generation]] = defaultdict(list)
    for generation in generations:
        by_input[_input_key(generation.input)].append(generation)

    run = EvaluatedRun(name)
    for fixture in group_by_input(cases):
        for generation in by_input[_input_key(fixture.input)]:
            fixture.add(_parsed_if_json(generation.output))
            if generation.passed is None or generation.cases is not None:  # only Demur writes `cases`
                continue
            # A harness may write a line for each case, under the case's id, or one for the whole input.
            named = [result for result in fixture.results if result.case.id == generation.fixture]
            covered = named or fixture.results
            if generation.passed != all(result.outcomes[-1] == PASSED for result in covered):
                run.disputed += [result.case for result in covered]
        run.outputs[fixture.id] = fixture.outputs
        run.results += fixture.results
    if not run.results:
        raise InputError(
            f"{name} holds no generation for any input of these cases. "
            "Write a run of this file with: demur check FILE --save RUN"
        )
    return run


def find_problems(runs: Sequence[EvaluatedRun]) -> Iterator[Finding]:
    """Yield the warnings that the runs give rise to. Most need at least two runs."""
    by_case: dict[str, list[CaseResult]] = defaultdict(list)
    for run in runs:
        for result in run.results:
            by_case[result.case.id].append(result)
        if run.disputed:
            message = f"The `passed` in {run.name} is not what the checks give."
            fix = "Read one of those outputs. The harness that wrote the run may have a bug, or other checks."
            yield finding("warning", "evaluator_differs", message, fix, run.disputed)

    if len(runs) > 1 and all(run.outputs == runs[0].outputs for run in runs):
        message = "The runs hold the very same outputs, so they are one opinion."
        fix = "If they are meant to be different models or prompts, look for a cache or an ignored setting."
        yield finding("warning", "identical_runs", message, fix)

    by_suspect: dict[str, list[Case]] = defaultdict(list)
    for results in by_case.values():
        ways = {sample.failed_checks for result in results for sample in result.samples}
        if len(results) > 1 and len(ways) == 1 and results[0].outcome != PASSED:
            by_suspect["case" if results[0].outcome == FAILED else "harness"].append(results[0].case)
    for suspect, cases in sorted(by_suspect.items()):
        message = f"Every run fails {count(len(cases), 'case')} in the same way."
        fix = f"Suspect the {suspect} before the model. See each with `demur check --case ID`."
        yield finding("warning", "fails_in_every_run", message, fix, cases)


def _input_key(input: Json) -> str:
    """Hash an input whatever the order of its keys, which another harness may have sorted."""
    return fixture_id(json.dumps(input, sort_keys=True))


def _parsed_if_json(output: Json) -> Json:
    """Parse an output that is JSON in a string, as another harness may have saved it."""
    if isinstance(output, str):
        with suppress(InputError):
            return jsontext.loads(output)
    return output
