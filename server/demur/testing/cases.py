"""A case file as pytest tests."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.files.case_set import of_feature, read_case_set
from demur.replay.baseline import read_baseline
from demur.replay.gate import Gate, current_rules
from demur.replay.results import PASSED, Result, fixtures_of, judge
from demur.replay.user_function import call_function, load_function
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
    """A pytest test for each case in force. Give the result a name that pytest collects:

        test_cases = case_tests("cases.jsonl", "app:judge", baseline="baseline.json")

    The function runs inside the tests, so autouse fixtures apply, and once a sample for each distinct input.
    A failure that the baseline tolerates is an xfail. `feature` chooses one, in a file that holds several.
    """
    import pytest

    if samples < 1:
        raise InputError.at("samples", "must be at least 1.")
    cases = of_feature(read_case_set(path), feature)
    gate = Gate(None if baseline is None else read_baseline(Path(baseline)), current_rules(cases), fail_new)
    fixtures = fixtures_of(cases)
    places = {case.id: place for place, fixture in enumerate(fixtures) for case in fixture.cases}

    @cache
    def results(place: int) -> dict[str, Result]:
        with replaying():
            call = load_function(function) if isinstance(function, str) else function
            outputs = [call_function(call, fixtures[place].input) for _ in range(samples)]
        return {result.case.id: result for result in judge(fixtures[place], outputs)}

    def test_case(case: Case) -> None:
        result = results(places[case.id])[case.id]
        # repr spells out control characters, which pytest would pass on to the terminal.
        lines = [
            f"{label}: {repr(text)[1:-1] if not text.isprintable() else text}"
            for label, text in gate.explain(result)
        ]
        if gate.blocks(result):
            pytest.fail("\n".join([gate.change(result) or result.outcome, *lines]), pytrace=False)
        if result.outcome != PASSED:
            pytest.xfail("; ".join([gate.excuse(result), *lines]))

    return pytest.mark.parametrize("case", cases, ids=[case.id for case in cases])(test_case)
