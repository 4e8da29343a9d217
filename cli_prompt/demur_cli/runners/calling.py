"""Calling a feature on a list of inputs, with a progress bar."""

import sys
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import click

from demur.domain.jsontext import Json
from demur.replay_mode import replaying
from demur_cli.runners.common import Runner
from demur_cli.runners.options import RunnerSettings, start_runner
from demur_cli.runners.pool import call_all


@dataclass
class InputCalls:
    """What the calls for one input gave."""

    outputs: list[Json]  # one for each sample
    seconds: float = 0.0  # the time that they took, added up


def call_feature(settings: RunnerSettings, inputs: Sequence[Json]) -> list[InputCalls]:
    """Call the feature `settings.samples` times for each input, and return the calls in the inputs' order.

    It runs in replay mode, so a feature that uses Demur's client records nothing.
    """
    calls = [InputCalls([None] * settings.samples) for _ in inputs]
    repeated_inputs = []
    for input in inputs:
        repeated_inputs += [input] * settings.samples

    with replaying(), closing(start_runner(settings)) as runner:
        returned = call_all(partial(_timed_call, runner), repeated_inputs, settings.concurrency)
        with click.progressbar(
            returned,
            length=len(repeated_inputs),
            label="Calls",
            show_pos=True,
            hidden=not sys.stderr.isatty(),
            file=sys.stderr,
        ) as progress:
            for index, (output, seconds) in progress:
                input_index, sample = divmod(index, settings.samples)
                calls[input_index].outputs[sample] = output
                calls[input_index].seconds += seconds
    return calls


def _timed_call(runner: Runner, input: Json) -> tuple[Json, float]:
    started = time.perf_counter()
    output = runner.call(input)
    return output, time.perf_counter() - started
