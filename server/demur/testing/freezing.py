"""Catching an input that cannot be frozen: one that the same data would not build again."""

import operator
import os
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.inputs import validate_input
from demur.domain.jsontext import Json, JsonObject, quote
from demur.replay.awaiting import awaited
from demur.replay.user_function import place_in
from demur.testing.sql import limits_without_order

_OWN_STORE = str(Path(__file__).parents[1] / "store") + os.sep


@contextmanager
def ordered_queries() -> Iterator[None]:
    """Fail if the code inside runs a SQLAlchemy query with LIMIT and no ORDER BY, on any engine.

    The database may then return other rows each time. It fails at the end, where that code cannot catch it.
    """
    __tracebackhide__ = True
    from sqlalchemy import Engine, event

    found: dict[str, str] = {}

    def watch(connection: object, cursor: object, statement: str, *_: object) -> None:
        if limits_without_order(statement):
            stack = traceback.extract_stack()
            if not any(frame.filename.startswith(_OWN_STORE) for frame in stack):
                found.setdefault(" ".join(statement.split()), place_in(stack))

    event.listen(Engine, "before_cursor_execute", watch)
    try:
        yield
    finally:
        event.remove(Engine, "before_cursor_execute", watch)
    if found:
        raise AssertionError(
            "A query has LIMIT and no ORDER BY, so the database chooses which rows the model sees. "
            "Order it by columns that end in a unique one."
            + "".join(f"\n  {statement}{place}" for statement, place in found.items())
        )


def assert_freezable(build: Callable[..., Any], /, *args: Any, **kwargs: Any) -> JsonObject:
    """Call `build`, sync or async, twice under `ordered_queries`, and return the input that it builds.

    It fails if the two differ in any value, type or order, or if Demur would refuse the input.
    """
    __tracebackhide__ = True
    builds: list[JsonObject] = []
    with ordered_queries():
        for _ in range(2):
            input = awaited(build(*args, **kwargs))
            try:
                validate_input(input)
            except InputError as error:
                raise AssertionError(f"Demur would refuse this input. {error}") from None
            builds.append(jsontext.loads(jsontext.dumps(input)))  # the next build may change the same object
    if difference := next(_differences(*builds, path="input"), None):
        raise AssertionError(
            f"Two builds of the input differ: {difference}. "
            "Pass the time and any random seed in as arguments, and sort what has no order of its own."
        )
    return builds[0]


def _differences(first: Json, second: Json, *, path: str) -> Iterator[str]:
    if isinstance(first, dict) and isinstance(second, dict):
        if list(first) != list(second):
            yield f"{path} had the keys {quote(list(first), 200)}, then {quote(list(second), 200)}"
        else:
            for key in first:
                yield from _differences(first[key], second[key], path=f"{path}.{key}")
    elif isinstance(first, list) and isinstance(second, list):
        if len(first) != len(second):
            yield f"{path} had the length {len(first):,}, then {len(second):,}"
        else:
            for place, pair in enumerate(zip(first, second, strict=True)):
                yield from _differences(*pair, path=f"{path}[{place}]")
    elif isinstance(first, str) and isinstance(second, str) and first != second:
        alike = sum(1 for _ in takewhile(bool, map(operator.eq, first, second)))
        start = max(0, alike - 30)
        was, then = (quote("…" * bool(start) + text[start:], 80) for text in (first, second))
        yield f"{path} was {was}, then {then}"
    elif jsontext.dumps(first) != jsontext.dumps(second):  # in Python, 1 equals 1.0 and True
        yield f"{path} was {quote(first)}, then {quote(second)}"
