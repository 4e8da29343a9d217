"""Running a case file as pytest tests."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.files.case_set import of_feature, read_case_set
from demur.replay.baseline import following_renames, read_baseline
from demur.replay.gate import Gate, current_rules
from demur.replay.loading import load_function
from demur.replay.results import PASSED, CaseResult, evaluate_samples, group_by_input
from demur.replay.user_function import call_function, replay_entry
from demur.replay_mode import replaying


def case_tests(
    path: str | Path,
    function: str | Callable[..., Any],
    *,
    baseline: str | Path | None = None,
    samples: int = 1,
    fail_new: bool = False,
    feature: str | None = None,
) -> Callable[..., None]:
    """Make a pytest test for each case in force. Give the result a name that pytest collects:

        test_cases = case_tests("cases.jsonl", "app:judge", baseline="baseline.json")

    The function is called `samples` times for each distinct input. That happens inside the tests, so autouse
    fixtures apply. A failure that the baseline tolerates is an xfail. If the file holds the cases of several
    features, `feature` chooses one.
    """
    import pytest

    if samples < 1:
        raise InputError.at("samples", "must be at least 1.")
    cases = of_feature(read_case_set(path), feature)
    accepted = None
    if baseline is not None:
        accepted = following_renames(read_baseline(Path(baseline)), cases)
    gate = Gate(accepted, current_rules(cases), fail_new)

    fixtures = group_by_input(cases)
    fixture_index = {}  # by case id
    for index, fixture in enumerate(fixtures):
        for case in fixture.cases:
            fixture_index[case.id] = index

    @cache
    def replay(index: int) -> dict[str, CaseResult]:
        """Replay one input when the first test needs it, and return the results of all its cases."""
        fixture = fixtures[index]
        with replaying():
            loaded = load_function(function) if isinstance(function, str) else function
            outputs = [call_function(replay_entry(loaded), fixture.input) for _ in range(samples)]
        return {result.case.id: result for result in evaluate_samples(fixture, outputs)}

    def test_case(case: Case) -> None:
        result = replay(fixture_index[case.id])[case.id]
        lines = [f"{label}: {_printable(text)}" for label, text in gate.explain(result)]
        if gate.blocks(result):
            heading = gate.change(result) or result.outcome
            pytest.fail("\n".join([heading, *lines]), pytrace=False)
        if result.outcome != PASSED:
            pytest.xfail("; ".join([gate.why_tolerated(result), *lines]))

    return pytest.mark.parametrize("case", cases, ids=[case.id for case in cases])(test_case)


def _printable(text: str) -> str:
    """Spell out control characters, which pytest would pass on to the terminal."""
    if text.isprintable():
        return text
    return repr(text)[1:-1]
