"""Helpers for the test suite of a product: its cases as tests, and inputs that can be frozen."""

import difflib
import json
import os
import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.inputs import validate_input
from demur.domain.jsontext import Json, JsonObject
from demur.files.case_file import of_feature, read_case_set
from demur.replay.baseline import read_baseline
from demur.replay.engine import Replay
from demur.replay.gate import Gate, advice_on_rule, under_another_rule
from demur.replay.results import FAILED, PASSED, CaseResult, Fixture
from demur.replay.user_function import (
    awaited,
    call_function,
    clear_caches,
    json_copy,
    load_function,
    rule_digests,
    user_location,
)
from demur.replay_mode import replay_entry, replaying

__all__ = ["assert_freezable", "case_tests", "ordered_queries"]

_DEMUR_STORE_FOLDER = str(Path(__file__).parent / "store") + os.sep

# Comments, strings, quoted names, parameters and columns, any of which may hold the word "limit".
_NOT_KEYWORDS = re.compile(r"""(?s)--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|`[^`]*`|\[\w+\]|%\(\w+\)s|[:@.]\w+""")
_BRACKETS = re.compile(r"(?i)(?P<exists>\bEXISTS\s*)?\((?P<inside>[^()]*)\)")
_LIMIT = re.compile(r"(?i)\bLIMIT\b|\bFETCH\s+(FIRST|NEXT)\b|\b(SELECT|DISTINCT)\s+TOP\b\s*[\d(?:@%_]")
_ORDER = re.compile(r"(?i)\bORDER\s+BY\b")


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
    accepted = None if baseline is None else read_baseline(Path(baseline), cases)
    gate = Gate(accepted, fail_new, samples)

    def load() -> Callable[..., Any]:
        return load_function(function) if isinstance(function, str) else function

    def call_round(fixtures: Sequence[Fixture], is_repeat: bool) -> list[Json]:
        with replaying():
            if is_repeat or replay.counts["calls"] == 1:  # other tests may have cached a mock's answers
                clear_caches(load())
            entry = replay_entry(load())
            return [call_function(entry, json_copy(fixture.input_to_replay())) for fixture in fixtures]

    replay = Replay(cases, gate, call_round)
    fixtures = {case.id: fixture for fixture in replay.fixtures for case in fixture.cases}
    untested = set(fixtures)

    def explain(result: CaseResult) -> list[str]:
        lines = gate.explain(result)
        if result.outcome == FAILED and result.case.id in under_another_rule(cases, rule_digests(load())):
            lines.append(("rule", advice_on_rule(1, result.case.feature)))
        return [f"{label}: {_printable(text)}" for label, text in lines]

    def test_case(case: Case) -> None:
        untested.discard(case.id)
        fixture = fixtures[case.id]
        replay.check([fixture])  # it makes no call if another test has settled this input
        [result] = [result for result in fixture.results if result.case.id == case.id]
        if gate.blocks(result):
            heading = gate.change(result) or result.outcome
            pytest.fail("\n".join([heading, *explain(result)]), pytrace=False)
        # The total has no test of its own, so it falls to the test that runs last.
        drop = not untested and gate.find_drop(replay.results())
        if drop:
            pytest.fail(drop, pytrace=False)
        if result.outcome != PASSED:
            pytest.xfail("; ".join([gate.why_tolerated(result), *explain(result)]))

    return pytest.mark.parametrize("case", cases, ids=[case.id for case in cases])(test_case)


def _printable(text: str) -> str:
    """Spell out control characters, which pytest would pass on to the terminal."""
    if text.isprintable():
        return text
    return repr(text)[1:-1]


@contextmanager
def ordered_queries() -> Iterator[None]:
    """Fail if the code inside runs a SQLAlchemy query with LIMIT and no ORDER BY, on any engine.

    The database may then return other rows each time. The failure is raised when the block ends, so that the
    code inside cannot catch it.
    """
    __tracebackhide__ = True
    from sqlalchemy import Engine, event

    locations: dict[str, str] = {}  # where each unordered query was first run

    def note_if_unordered(connection: object, cursor: object, statement: str, *_: object) -> None:
        if not limits_without_order(statement):
            return
        stack = traceback.extract_stack()
        is_demur_query = any(frame.filename.startswith(_DEMUR_STORE_FOLDER) for frame in stack)
        if not is_demur_query:
            locations.setdefault(" ".join(statement.split()), user_location(stack))

    event.listen(Engine, "before_cursor_execute", note_if_unordered)
    try:
        yield
    finally:
        event.remove(Engine, "before_cursor_execute", note_if_unordered)
    if locations:
        message = (
            "A query has LIMIT and no ORDER BY, so the database chooses which rows the model sees. "
            "Order it by columns that end in a unique one."
        )
        for statement, location in locations.items():
            message += f"\n  {statement}{location}"
        raise AssertionError(message)


def assert_freezable(build: Callable[..., Any], /, *args: Any, **kwargs: Any) -> JsonObject:
    """Call `build`, sync or async, twice under `ordered_queries`, and return the input that it builds.

    It fails if the two differ in any value, type or order, or if Demur would refuse the input.
    """
    __tracebackhide__ = True
    with ordered_queries():
        first = _valid_copy(awaited(build(*args, **kwargs)))
        second = _valid_copy(awaited(build(*args, **kwargs)))
    # They are compared as text, since in Python 1 equals 1.0 and True, and the order of keys is lost.
    lines = [json.dumps(each, indent=1, ensure_ascii=False).splitlines() for each in (first, second)]
    if lines[0] != lines[1]:
        difference = "\n".join(difflib.unified_diff(lines[0], lines[1], "first", "second", lineterm=""))
        raise AssertionError(
            "Two builds of the input differ. Pass the time and any random seed in as arguments, and sort "
            f"what has no order of its own.\n{difference}"
        )
    return first


def _valid_copy(input: Json) -> JsonObject:
    """Validate an input and copy it, since the next build may change the same object."""
    try:
        validate_input(input)
    except InputError as error:
        raise AssertionError(f"Demur would refuse this input. {error}") from None
    copy: JsonObject = json_copy(input)
    return copy


def limits_without_order(sql: str) -> bool:
    """Return whether any query or subquery in `sql` limits its rows without ordering them."""
    if not _LIMIT.search(sql):
        return False
    rest = _NOT_KEYWORDS.sub(" ? ", sql)
    queries = []
    # Only a query's own ORDER BY counts for it, so the subqueries are taken out, from the innermost.
    while match := _BRACKETS.search(rest):
        if not match["exists"]:  # EXISTS gives the same answer whichever row it finds
            queries.append(match["inside"])
        rest = rest.replace(match[0], " ? ", 1)
    return any(_LIMIT.search(query) and not _ORDER.search(query) for query in queries + rest.split(";"))
