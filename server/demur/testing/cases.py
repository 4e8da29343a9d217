"""Running a case file as pytest tests."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.files.case_file import of_feature, read_case_set
from demur.replay.baseline import following_renames, read_baseline
from demur.replay.engine import Call, Replay
from demur.replay.gate import Gate, review_command, under_another_rule
from demur.replay.loading import load_function
from demur.replay.results import FAILED, PASSED, CaseResult, Fixture
from demur.replay.user_function import call_function, clear_caches, json_copy, rule_digests
from demur.replay_mode import replay_entry, replaying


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

    The function is called `samples` times for each distinct input, and again to confirm a regression. That
    happens inside the tests, so autouse fixtures apply. A failure that the baseline tolerates is an xfail.
    If the file holds the cases of several features, `feature` chooses one.
    """
    import pytest

    if samples < 1:
        raise InputError.at("samples", "must be at least 1.")
    cases = of_feature(read_case_set(path), feature)
    accepted = None
    if baseline is not None:
        accepted = following_renames(read_baseline(Path(baseline)), cases)
    gate = Gate(accepted, fail_new, samples)

    def load() -> Callable[..., Any]:
        return load_function(function) if isinstance(function, str) else function

    def call_round(fixtures: Sequence[Fixture], is_repeat: bool) -> list[Call]:
        with replaying():
            if is_repeat:
                clear_caches(load())
            entry = replay_entry(load())
            return [Call(call_function(entry, json_copy(each.input_for_function()))) for each in fixtures]

    replay = Replay(cases, gate, call_round)
    fixtures = {case.id: fixture for fixture in replay.fixtures for case in fixture.cases}

    def explain(result: CaseResult) -> list[str]:
        lines = gate.explain(result)
        if result.outcome == FAILED and result.case.id in under_another_rule(cases, rule_digests(load())):
            lines.append(("rule", f"Judged under another rule. See: {review_command(result.case.feature)}"))
        return [f"{label}: {_printable(text)}" for label, text in lines]

    def test_case(case: Case) -> None:
        fixture = fixtures[case.id]
        replay.check([fixture])  # it makes no call if another test has settled this input
        [result] = [result for result in fixture.results if result.case.id == case.id]
        if gate.blocks(result):
            heading = gate.change(result) or result.outcome
            pytest.fail("\n".join([heading, *explain(result)]), pytrace=False)
        # The total has no test of its own. It fails the unstable cases, as soon as it shows in those so far.
        drop = gate.is_unstable(result) and gate.find_drop(replay.results())
        if drop:
            pytest.fail("\n".join([drop.sentence(), *explain(result)]), pytrace=False)
        if result.outcome != PASSED:
            pytest.xfail("; ".join([gate.why_tolerated(result), *explain(result)]))

    return pytest.mark.parametrize("case", cases, ids=[case.id for case in cases])(test_case)


def _printable(text: str) -> str:
    """Spell out control characters, which pytest would pass on to the terminal."""
    if text.isprintable():
        return text
    return repr(text)[1:-1]
