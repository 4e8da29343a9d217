"""One replay of a set of cases."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from demur.domain.case import Case
from demur.domain.jsontext import Json
from demur.files.run_file import Generation
from demur.replay.results import PASSED, Result, fixtures_of, judge
from demur_cli.runners.common import Runner, call_all


class Run(NamedTuple):
    results: list[Result]  # in the order of the cases, however the calls returned
    generations: list[Generation]


def replay(
    cases: Sequence[Case],
    runner: Runner,
    *,
    samples: int,
    concurrency: int,
    progress: Callable[[int, int], None],
) -> Run:
    """Call the feature `samples` times for each distinct input. `progress` gets calls done and in all."""
    fixtures = fixtures_of(cases)
    inputs = [fixture.input for fixture in fixtures for _ in range(samples)]
    outputs: list[Json] = [None] * len(inputs)
    progress(0, len(inputs))
    for done, (place, output) in enumerate(call_all(runner.call, inputs, concurrency), 1):
        outputs[place] = output
        progress(done, len(inputs))

    by_id: dict[str, Result] = {}
    lines: list[Generation] = []
    for place, fixture in enumerate(fixtures):
        own = outputs[place * samples : (place + 1) * samples]
        results = judge(fixture, own)
        by_id |= {result.case.id: result for result in results}
        for sample, output in enumerate(own):
            passed = {result.case.id: result.samples[sample].outcome == PASSED for result in results}
            domain = fixture.cases[0].domain
            lines.append(
                Generation(fixture.id, sample, fixture.input, output, domain, all(passed.values()), passed)
            )
    return Run([by_id[case.id] for case in cases], lines)
