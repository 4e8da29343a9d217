"""Loading and calling the user's function. Every replay of a Python function goes through `call_function`."""

import asyncio
import gc
import inspect
import os
import threading
import traceback
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from operator import attrgetter
from pathlib import Path
from types import FunctionType
from typing import Any, NotRequired, TypedDict

from demur.domain import jsontext
from demur.domain.case import text_digest
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.freezing import to_json, with_text_verdicts
from demur.replay.loading import import_module_or_file
from demur.replay_mode import declaration_of, replay_entry
from demur.signatures import signature_of

_MAX_MESSAGE_CHARS = 1000
_DEMUR_FOLDER = Path(__file__).parents[1]
_STANDARD_LIBRARY = Path(traceback.__file__).parent

_loop_lock = threading.Lock()


class FailedCall(TypedDict):
    """The output of a call that gave no result."""

    error: str
    retry: NotRequired[bool]  # false if another call would fail in the same way


def load_function(spec: str, parameters: Sequence[str] = ()) -> Callable[..., Any]:
    """Import `package.module:function` from the current folder or the environment.

    The module may also be a path, as in `src/app.py:judge`, and the function an attribute, as in
    `app:judges.daily`. It must take the `parameters`, or else be a feature that can be replayed.
    """
    module_name, _, attribute_path = spec.rpartition(":")
    if not module_name:
        raise InputError(f"{spec!r} does not name a function. Write it as MODULE:FUNCTION, like app:judge.")

    try:
        function: Callable[..., Any] = attrgetter(attribute_path)(_import(module_name))
    except AttributeError as error:
        raise InputError(f"{module_name} has no {error.name!r}. Check the spelling of {spec}.") from None
    if parameters and not _accepts(function, parameters):
        raise InputError(f"{spec} has the wrong arguments. Give it these: {', '.join(parameters)}.")
    if not parameters and replay_entry(function) is function and not _accepts(function, ["input"]):
        raise InputError(
            f"{spec} is not watched, and is not a function that takes the whole input as one argument. "
            "Put @demur.watch on it, or name a function that does."
        )
    return function


def _import(name: str) -> object:
    """Import a module or a file. Raise InputError with advice if that fails."""
    try:
        return import_module_or_file(name, Path.cwd())
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        message = f"Importing {name} failed: {describe_error(error)}."
        if isinstance(error, ModuleNotFoundError | FileNotFoundError):
            message += " Run Demur in your application's folder and environment, or set PYTHONPATH."
        raise InputError(message) from None


def _accepts(function: Callable[..., Any], parameters: Sequence[str]) -> bool:
    """Return whether a function can be called with one positional argument for each parameter."""
    try:
        signature_of(function).bind(*parameters)
    except TypeError:
        return False
    except ValueError:
        pass  # it has no signature to inspect, so the first call will tell
    return True


def rule_digests(function: Callable[..., Any]) -> dict[str, str]:
    """Return the digest of the rule that a watched function carries today, by the name of its feature."""
    declaration = declaration_of(function)
    if not declaration or not declaration.get("rule"):
        return {}
    return {declaration["name"]: text_digest(declaration["rule"])}


def call_function(function: Callable[..., Any], *arguments: Json) -> Json:
    """Call a sync or async function, and return its output as JSON.

    Enums, models and the like are converted as they are when a decision is recorded.
    A crash is returned as a failed call. MemoryError is raised, because it says nothing about the case.
    """
    try:
        output = awaited(function(*arguments))
    except MemoryError:
        raise
    except InputError as error:  # the input cannot be replayed, and the message says why
        return FailedCall(error=str(error), retry=False)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        message = describe_error(error)
        # A connection opened on import, as sqlite3's often is, refuses the threads of concurrent calls.
        if "same thread" in str(error) or "main thread" in str(error):
            return FailedCall(error=f"{message} Try --concurrency 1.", retry=False)
        return FailedCall(error=message)
    return frozen_output(to_json(with_text_verdicts(output)))


def frozen_output(output: Any) -> Json:
    """Copy an output as JSON holds it. Return a failed call if JSON cannot hold it."""
    errors = jsontext.find_errors(output, "output")
    if errors:
        return FailedCall(error=f"{errors[0].field} {errors[0].message}", retry=False)
    return json_copy(output)


def json_copy(value: Json) -> Json:
    """Copy a value by writing it as JSON and reading it back."""
    return jsontext.loads(jsontext.dumps(value))


def clear_caches(function: Callable[..., Any]) -> None:
    """Empty the caches in the user's code, so that a repeated call reaches the model again.

    A cache is whatever has `cache_clear`, as those of functools, async-lru and cachetools do. A cached
    function without parameters is left alone. It holds a client or a loaded model, not an answer.
    """
    objects = gc.get_objects()
    kinds = {kind for kind in set(map(type, objects)) if inspect.getattr_static(kind, "cache_clear", None)}
    for cached in objects:
        if type(cached) not in kinds and not (
            type(cached) is FunctionType and hasattr(cached, "cache_clear")
        ):
            continue
        original = inspect.unwrap(cached)
        if not inspect.isfunction(original) or not inspect.signature(original).parameters:
            continue
        # An application that has been installed lies among its libraries, so only its package tells.
        if _is_user_code(original.__code__.co_filename) or _package_of(original) == _package_of(function):
            cached.cache_clear()


def _package_of(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__module__", "")).partition(".")[0]


def awaited(result: Any) -> Any:
    """Wait for `result` and return its value if it is awaitable. Otherwise return it as it is."""
    if not inspect.isawaitable(result):
        return result
    with _loop_lock:
        loop = _shared_loop()
    value, error = asyncio.run_coroutine_threadsafe(_value_or_error(result), loop).result()
    if error is not None:
        raise error
    return value


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    """Start the one event loop of all calls. An async client's connections work only on their first loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _value_or_error(result: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await result, None
    except BaseException as error:  # SystemExit would otherwise stop the loop for every other call
        return None, error


def describe_error(error: BaseException) -> str:
    """Describe an exception as `Type: message (file, line N)`."""
    message = " ".join(str(error).split())[:_MAX_MESSAGE_CHARS]
    location = user_location(traceback.extract_tb(error.__traceback__))
    return f"{type(error).__name__}: {message}".removesuffix(": ") + location


def user_location(stack: traceback.StackSummary) -> str:
    """Return ` (file, line N)` for the innermost frame of the user's own code, or "" if there is none."""
    for frame in reversed(stack):
        if _is_user_code(frame.filename):
            return f" ({frame.filename.removeprefix(str(Path.cwd()) + os.sep)}, line {frame.lineno})"
    return ""


def _is_user_code(filename: str) -> bool:
    path = Path(filename)
    if filename.startswith("<") or "site-packages" in path.parts:
        return False
    return not path.is_relative_to(_DEMUR_FOLDER) and not path.is_relative_to(_STANDARD_LIBRARY)
