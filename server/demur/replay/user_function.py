"""Calling the user's function. Every replay of a Python function goes through `call_function`."""

import asyncio
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypedDict

from demur.converting import to_json, with_text_verdicts
from demur.domain import jsontext
from demur.domain.jsontext import Json
from demur.replay.awaiting import awaited
from demur.replay.tracebacks import describe_error


class FailedCall(TypedDict):
    """The output of a call that gave no result."""

    error: str


def failed_call(message: str) -> FailedCall:
    """Build the output that stands for a failed call."""
    return {"error": message}


def replay_entry(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return what to call with a frozen input: `function.replay` if there is one, or else the function.

    A watched function takes its own arguments, and its `replay` rebuilds them from the input.
    """
    replay: Callable[..., Any] | None = getattr(function, "replay", None)
    if not callable(replay):
        return function
    if inspect.ismethod(function):  # under another decorator, `replay` does not know the method's object
        return partial(replay, self=function.__self__)
    return replay


def call_function(function: Callable[..., Any], *arguments: Json) -> Json:
    """Call a sync or async function on its own copy of the arguments, and return its output as JSON.

    Enums, models and the like are converted as they are when a decision is recorded.
    A crash is returned as a failed call. MemoryError is raised, because it says nothing about the case.
    """
    try:
        output = awaited(function(*json_copy(arguments)))
    except MemoryError:
        raise
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        message = describe_error(error)
        # A connection opened on import, as sqlite3's often is, refuses the threads of concurrent calls.
        if "same thread" in str(error) or "main thread" in str(error):
            message += " Try --concurrency 1."
        return failed_call(message)
    return frozen_output(to_json(with_text_verdicts(output)))


def frozen_output(output: Any) -> Json:
    """Copy an output as JSON holds it. Return a failed call if JSON cannot hold it."""
    errors = jsontext.find_errors(output, "output", repeats=True)
    if errors:
        return failed_call(f"{errors[0].field} {errors[0].message}")
    return json_copy(output)


def json_copy(value: Json) -> Json:
    """Copy a value by writing it as JSON and reading it back."""
    return jsontext.loads(jsontext.dumps(value))
