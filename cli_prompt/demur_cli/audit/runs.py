"""What several runs say about the cases, and about the evaluator that judged them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject
from demur.files.run_file import Generation, fixture_id
from demur.replay.results import FAILED, PASSED, Fixture, Result, judge
from demur_cli.audit.findings import WARNING, Finding
from demur_cli.formatting import count


class JudgedRun:
    """A run's outputs, judged again by today's cases, since its own `passed` is one of the suspects."""

    def __init__(self, name: str, generations: Sequence[Generation], fixtures: Sequence[Fixture]) -> None:
        self.name = name
        self.results: dict[str, Result] = {}
        self.disputed: list[Case] = []
        self.outputs: dict[str, list[Json]] = {}
        by_input: dict[str, list[Generation]] = {}
        for generation in generations:
            by_input.setdefault(_unordered(generation.input), []).append(generation)
        for fixture in fixtures:
            alike = by_input.get(_unordered(fixture.input), [])
            if own := [each for each in alike if each.fixture == fixture.id] or alike:
                self.outputs[fixture.id] = [_as_output(generation.output) for generation in own]
                results = judge(fixture, self.outputs[fixture.id])
                self.results |= {result.case.id: result for result in results}
                self.disputed += _disputed(own, results)
        if not self.results:
            raise InputError(
                f"{name} holds no generation for any input of these cases. "
                "Write a run of this file with: demur check FILE --save RUN"
            )

    def to_json(self) -> JsonObject:
        passed = sum(result.outcome == PASSED for result in self.results.values())
        return {"run": self.name, "passed": passed, "cases": len(self.results)}


def _unordered(input: Json) -> str:
    """Another harness may have sorted the keys as it wrote the run."""
    return fixture_id(json.dumps(input, sort_keys=True))


def _as_output(output: Json) -> Json:
    """Another harness may keep the model's JSON as text."""
    with suppress(InputError):
        return jsontext.loads(output) if isinstance(output, str) else output
    return output


def _disputed(generations: Sequence[Generation], results: Sequence[Result]) -> Iterator[Case]:
    """The cases on which another harness's `passed` differs from ours. `demur check` fills in `cases`."""
    for sample, generation in enumerate(generations):
        # A harness may write a line for each case, under the case's id, or one for the whole input.
        meant = [result for result in results if result.case.id == generation.fixture] or results
        passed = all(result.trials[sample].outcome == PASSED for result in meant)
        if generation.cases is None and generation.passed not in (None, passed):
            yield from (result.case for result in meant)


def run_findings(cases: Sequence[Case], runs: Sequence[JudgedRun]) -> Iterator[Finding]:
    for run in runs:
        if disputed := {case.id: case for case in run.disputed}:
            yield Finding.about(
                disputed.values(),
                WARNING,
                "evaluator_differs",
                f"The `passed` in {run.name} is not what the checks give, on {count(len(disputed), 'case')}.",
                "Read one of those outputs. The harness that wrote the run may have a bug, or other checks.",
            )
    if len(runs) < 2:
        return
    if all(run.outputs == runs[0].outputs for run in runs):
        yield Finding(
            WARNING,
            "identical_runs",
            "The runs hold the very same outputs, so they are one opinion.",
            "If they are meant to be different models or prompts, look for a cache or an ignored setting.",
        )
    yield from _stuck(cases, runs)


def _stuck(cases: Sequence[Case], runs: Sequence[JudgedRun]) -> Iterator[Finding]:
    wrong: list[Result] = []
    unusable: list[Result] = []
    for case in cases:
        results = [run.results[case.id] for run in runs if case.id in run.results]
        trials = {trial for result in results for trial in result.trials}
        if len(results) > 1 and len(trials) == 1 and results[0].outcome != PASSED:
            (wrong if results[0].outcome == FAILED else unusable).append(results[0])
    for results, what, fix in (
        (
            wrong,
            "in the same way",
            "Suspect the case before the model. Reread each with `demur review --case ID`: does the rule ask "
            "for this, and does the frozen input hold what is needed to know it?",
        ),
        (
            unusable,
            "with the same error or invalid output",
            "Suspect the harness before the model: check how it calls the feature and passes the output on.",
        ),
    ):
        if results:
            yield Finding(
                WARNING,
                "fails_in_every_run",
                f"Every run fails {count(len(results), 'case')} of {len(cases):,} {what}.",
                fix,
                [result.case.id for result in results],
                {"failures": [_failure(result) for result in results]},
            )


def _failure(result: Result) -> Mapping[str, str]:
    miss = result.failed_checks[0]
    title = miss.title or result.case.title
    return {"case": result.case.id, "title": title, "expected": miss.expected, "got": miss.got}
