"""Calling a watched function on a stored input, for `demur check`, `demur try` and the export adapters."""

import inspect
import sys
from collections.abc import AsyncIterable, Mapping
from inspect import BoundArguments
from typing import Any

from demur.client.frozen_call import copy_output
from demur.domain.errors import InputError
from demur.domain.inputs import validate_input
from demur.domain.jsontext import Json, JsonObject
from demur.replay_mode import replaying_here
from demur.signatures import signature_of
from demur.watching.calls import Watch
from demur.watching.results import build_output, join_pieces
from demur.watching.streams import is_stream


def replay(watch: Watch, input: JsonObject, given: Mapping[str, Any]) -> Any:
    """Call the function for each item of an input, and return the output. It is awaitable if need be."""
    if _is_async(watch.function):
        return _areplay(watch, input, given)
    results = {}
    with replaying_here():
        for item, bound in _calls(watch, input, given).items():
            results[item] = _read(watch, watch.function(*bound.args, **bound.kwargs))
    # A function that is not async itself may still have returned a coroutine or an async stream.
    if any(inspect.isawaitable(result) or isinstance(result, AsyncIterable) for result in results.values()):
        return _await_results(watch, results)
    return _merge_outputs(watch, results)


async def _areplay(watch: Watch, input: JsonObject, given: Mapping[str, Any]) -> Json:
    results = {}
    with replaying_here():
        for item, bound in _calls(watch, input, given).items():
            results[item] = await _aread(watch, watch.function(*bound.args, **bound.kwargs))
    return _merge_outputs(watch, results)


async def _await_results(watch: Watch, results: dict[str, Any]) -> Json:
    with replaying_here():
        for item, result in results.items():
            results[item] = await _aread(watch, result)
    return _merge_outputs(watch, results)


def _is_async(function: Any) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


def _read(watch: Watch, result: Any) -> Any:
    if is_stream(result, watch.spec) and not isinstance(result, AsyncIterable):
        return join_pieces(list(result), watch.spec)
    return result


async def _aread(watch: Watch, result: Any) -> Any:
    if inspect.isawaitable(result):
        result = await result
    if isinstance(result, AsyncIterable):
        return join_pieces([piece async for piece in result], watch.spec)
    return _read(watch, result)


def _calls(watch: Watch, input: JsonObject, given: Mapping[str, Any]) -> dict[str, BoundArguments]:
    """Rebuild the arguments for each item. A recorded input has one, and an imported one may have more."""
    item_ids = validate_input(input)
    given = _with_receiver(watch, given)
    calls = {}
    for item_id, item in zip(item_ids, input["items"], strict=True):
        calls[item_id] = watch.arguments.thaw(copy_output(item), copy_output(input.get("context")), given)
    return calls


def _with_receiver(watch: Watch, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the given arguments with a method's `self` or `cls`. Either may have been given as `self`."""
    arguments = dict(given)
    receiver = arguments.pop("self", None)
    name = watch.arguments.receiver
    if name is not None and name not in arguments:
        arguments[name] = _make_receiver(watch) if receiver is None else receiver
    return arguments


def _make_receiver(watch: Watch) -> Any:
    """Return the `cls` of a class method, or for `self` a new object that needs no arguments."""
    name = watch.arguments.function_name
    class_path, _, method_name = name.rpartition(".")
    owner = watch.owner or _find(watch.function.__module__, class_path)
    if owner is not None:
        if watch.arguments.receiver == "cls":
            return owner
        # `Child.method` is the very same function as `Parent.method`, so either class could be meant.
        if _takes_no_arguments(owner) and not type.__subclasses__(owner):
            return owner()
    raise InputError(
        f"{name} is a method, and Demur cannot make its object or cannot tell its class. "
        f"Make one in a module, and name the method through it: "
        f"--run MODULE:OBJECT.{method_name}, or OBJECT.{method_name}.replay(input)."
    )


def _find(module_name: str, class_path: str) -> Any:
    found: Any = sys.modules.get(module_name)
    for name in class_path.split("."):
        found = getattr(found, name, None)
    return found


def _takes_no_arguments(cls: type) -> bool:
    try:
        signature_of(cls).bind()
    except (TypeError, ValueError):
        return False
    return True


def _merge_outputs(watch: Watch, results: dict[str, Any]) -> Json:
    merged: JsonObject = {}
    for item, result in results.items():
        for key, part in build_output(result, item, watch.spec, watch.parts).items():
            if isinstance(merged.get(key), dict):
                merged[key].update(part)
            else:
                merged[key] = part
    return copy_output(merged)
