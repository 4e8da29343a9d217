"""What a replay needs before it calls anything: the switch that stops recording, and the function to call.

The switch is an environment variable so that threads, and commands that a replay starts, see it too.
"""

import inspect
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from types import MethodType
from typing import Any

from demur.signatures import signature_of

VARIABLE = "DEMUR_REPLAY"

_MAX_WRAPPERS = 6  # around one watched function

# The `watching.state.CallState` of the watched call that is running here. It may be a replay by itself, in a
# program whose other calls are still recorded.
running_call: ContextVar[Any] = ContextVar("demur_call", default=None)


def is_replaying() -> bool:
    """Return whether this code runs in a replay, so that it can skip a cache or a write."""
    call = running_call.get()
    return (call is not None and call.is_replay) or os.environ.get(VARIABLE, "") not in ("", "0")


@contextmanager
def replaying() -> Iterator[None]:
    """Turn replay mode on for the block. Inside it, the client writes nothing and needs no store."""
    before = os.environ.get(VARIABLE)
    os.environ[VARIABLE] = "1"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(VARIABLE, None)
        else:
            os.environ[VARIABLE] = before


def replay_entry(target: Any) -> Any:
    """Return what to call with a stored input: the replay of the watched function in `target`, if any.

    Any other target takes an input itself, and is returned as it is. Raise InputError if the watched
    function can replay no input at all.
    """
    replay, given = _find_replay(target)
    if replay is None:
        return target
    if hasattr(replay, "validate"):
        replay.validate(given)
    return partial(replay, **given)


def declaration_of(target: Any) -> dict[str, Any] | None:
    """Return the name, the rule and the rest of what the watched function in `target` declares today."""
    replay, _ = _find_replay(target)
    return getattr(replay, "declaration", None)


def _find_replay(target: Any) -> tuple[Any, dict[str, Any]]:
    """Return the `replay` of the watched function that a target is or wraps, and the arguments it binds."""
    waiting: list[tuple[Any, dict[str, Any], int]] = [(target, {}, 0)]
    for wrapper, given, depth in waiting:
        if inspect.ismethod(wrapper):
            given = {"self": wrapper.__self__, **given}
        replay = _attribute(wrapper, "replay")
        if callable(replay) and (depth == 0 or hasattr(replay, "declaration")):
            return replay, given
        if isinstance(wrapper, partial):
            positional = zip(signature_of(wrapper.func).parameters, wrapper.args, strict=False)
            given = {**dict(positional), **wrapper.keywords, **given}
        if depth < _MAX_WRAPPERS:
            waiting += [(inner, given, depth + 1) for inner in _wrapped_by(wrapper) if callable(inner)]
    return None, {}


def _wrapped_by(wrapper: Any) -> list[Any]:
    """Return what a wrapper may pass its call on to.

    Something that names its own arguments is no wrapper. It may well call a watched function, but it is
    the user's way of turning an input into that call.
    """
    if inspect.ismethod(wrapper):
        return [wrapper.__func__]
    if isinstance(wrapper, partial):
        return [wrapper.func]
    if inspect.isfunction(wrapper):
        if "__wrapped__" in vars(wrapper):
            return [wrapper.__wrapped__]  # type: ignore[attr-defined]
        if wrapper.__code__.co_flags & inspect.CO_VARARGS:
            return list(inspect.getclosurevars(wrapper).nonlocals.values())
        return []
    if inspect.isclass(wrapper) or inspect.isbuiltin(wrapper):
        return []
    call = inspect.getattr_static(type(wrapper), "__call__", None)
    if hasattr(call, "replay"):
        return [MethodType(call, wrapper)]
    if inspect.isfunction(call) and not call.__code__.co_flags & inspect.CO_VARARGS:
        return []
    # Queues and frameworks keep the function in an attribute, which may be one of a proxy's target.
    named = [_attribute(wrapper, name) for name in ("__wrapped__", "run", "fn", "func")]
    return [*named, *(_attribute(wrapper, "__dict__") or {}).values()]


def _attribute(holder: Any, name: str) -> Any:
    """Return an attribute, or None. A proxy, such as Flask's `request`, may raise anything for one."""
    try:
        return getattr(holder, name)
    except Exception:
        return None
