"""Catching an input that cannot be frozen: one that the same data would not build again."""

import os
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.inputs import validate_input
from demur.domain.jsontext import Json, JsonObject, quote
from demur.replay.awaiting import awaited
from demur.replay.tracebacks import user_location
from demur.replay.user_function import json_copy
from demur.testing.sql import limits_without_order

_DEMUR_STORE_FOLDER = str(Path(__file__).parents[1] / "store") + os.sep
_CHARS_BEFORE_DIFFERENCE = 30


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
    for difference in _differences(first, second, "input"):
        raise AssertionError(
            f"Two builds of the input differ: {difference}. "
            "Pass the time and any random seed in as arguments, and sort what has no order of its own."
        )
    return first


def _valid_copy(input: Json) -> JsonObject:
    """Validate an input and copy it, since the next build may change the same object."""
    __tracebackhide__ = True
    try:
        validate_input(input)
    except InputError as error:
        raise AssertionError(f"Demur would refuse this input. {error}") from None
    copy: JsonObject = json_copy(input)
    return copy


def _differences(first: Json, second: Json, path: str) -> Iterator[str]:
    """Describe each difference between two JSON values, which are found at `path`."""
    if isinstance(first, dict) and isinstance(second, dict):
        if list(first) != list(second):
            yield f"{path} had the keys {quote(list(first), 200)}, then {quote(list(second), 200)}"
            return
        for key in first:
            yield from _differences(first[key], second[key], f"{path}.{key}")
    elif isinstance(first, list) and isinstance(second, list):
        if len(first) != len(second):
            yield f"{path} had the length {len(first):,}, then {len(second):,}"
            return
        for index in range(len(first)):
            yield from _differences(first[index], second[index], f"{path}[{index}]")
    elif isinstance(first, str) and isinstance(second, str) and first != second:
        start = _common_length(first, second) - _CHARS_BEFORE_DIFFERENCE
        yield f"{path} was {_quote_from(first, start)}, then {_quote_from(second, start)}"
    elif jsontext.dumps(first) != jsontext.dumps(second):  # as text, since in Python 1 equals 1.0 and True
        yield f"{path} was {quote(first)}, then {quote(second)}"


def _common_length(first: str, second: str) -> int:
    """Count the characters with which both texts begin."""
    shorter = min(len(first), len(second))
    for index in range(shorter):
        if first[index] != second[index]:
            return index
    return shorter


def _quote_from(text: str, start: int) -> str:
    if start > 0:
        text = "…" + text[start:]
    return quote(text, 80)
