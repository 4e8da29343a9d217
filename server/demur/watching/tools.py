"""`demur.tool`: a tool's call is part of the decision, and its result is part of the input.

In a replay a tool never runs. It gives what it gave that day, or its `otherwise=`, or else the replay stops.
"""

import copy
import functools
import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar, overload

from demur.domain.conversation import TOOL_RESULTS
from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject
from demur.freezing import UnfreezableError
from demur.signatures import signature_of
from demur.watching import state
from demur.watching.state import CallState

Function = TypeVar("Function", bound=Callable[..., Any])

_NO_VALUE: Any = object()
# The annotations of the parameters that a framework fills in. The model never sees those.
_INJECTED = re.compile(
    r"\b(RunContext\w*|Tool(Context|Runtime)|RunnableConfig|Injected\w+|CallbackManager\w*)\b"
)
_DECORATOR_LINE = re.compile(r"\s*@([\w.]*tool\w*)")


class ReplayStopped(BaseException):
    """A replay reached a call that has no result. An agent would catch an Exception, and go on."""


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(*, otherwise: Any = ..., name: str | None = None) -> Callable[[Function], Function]: ...
def tool(function: Any = None, /, *, otherwise: Any = _NO_VALUE, name: str | None = None) -> Any:
    """Record each call of a function that a model may choose to call, and keep it from running in a replay.

    `otherwise` is what a replay gets for a call that was not recorded. `name` is for a tool that the model
    knows by another name than the function's. Put this decorator below any framework's.
    """
    if function is None:
        return functools.partial(tool, otherwise=otherwise, name=name)
    _require_own_function(function)
    this = _Tool(name or function.__name__, signature_of(function), otherwise)

    @functools.wraps(function)
    def call_tool(*args: Any, **kwargs: Any) -> Any:
        if _must_not_run():
            return this.replay(args, kwargs)
        with this.recording(args, kwargs) as entry:
            entry["result"] = function(*args, **kwargs)
        return entry["result"]

    @functools.wraps(function)
    async def await_tool(*args: Any, **kwargs: Any) -> Any:
        if _must_not_run():
            return this.replay(args, kwargs)
        with this.recording(args, kwargs) as entry:
            entry["result"] = await function(*args, **kwargs)
        return entry["result"]

    is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(inspect.unwrap(function))
    wrapper: Any = await_tool if is_async else call_tool
    wrapper.tool_name = this.name
    return wrapper


def declare_tools(tools: Iterable[Any]) -> dict[str, list[str]]:
    """Return each tool's parameters by its name. A tool is a function, a framework's, a schema or a name."""
    declared: dict[str, list[str]] = {}
    for entry in tools.values() if isinstance(tools, Mapping) else tools:
        if isinstance(entry, str):
            declared[entry] = []
        elif isinstance(entry, Mapping):
            schema = entry.get("function", entry)
            parameters = schema.get("parameters") or schema.get("input_schema") or {}
            declared[schema.get("name") or schema["type"]] = list(parameters.get("properties", ()))
        else:
            # LangChain and pydantic-ai keep the function in an attribute of their own object.
            inside = [getattr(entry, attribute, None) for attribute in ("func", "coroutine", "function")]
            function = next(filter(callable, inside), entry)
            name = getattr(function, "tool_name", None) or getattr(entry, "name", None) or function.__name__
            declared[name] = list(_model_parameters(signature_of(function))) if callable(function) else []
    return declared


@dataclass
class _Tool:
    name: str
    signature: inspect.Signature
    otherwise: Any

    @contextmanager
    def recording(self, args: tuple[Any, ...], kwargs: JsonObject) -> Iterator[JsonObject]:
        """Note a call in each watched call around it. The block runs the tool, and sets the "result"."""
        innermost = state.current_call()
        if innermost is None:
            yield {}
            return
        calls = innermost.chain()
        entry: JsonObject = {"tool": self.name, "arguments": self._arguments(innermost, args, kwargs)}
        for call in calls:
            with call.lock:
                call.output.setdefault("calls", []).append(dict(entry))
        try:
            with state.as_current(None):  # a replay skips the tool, and so all that the tool itself calls
                yield entry
        except Exception as error:
            entry |= _describe(error, innermost)
            raise
        finally:
            if "result" in entry or "error" in entry:  # a cancelled call has neither
                for call in calls:
                    call.append(TOOL_RESULTS, entry)

    def replay(self, args: tuple[Any, ...], kwargs: JsonObject) -> Any:
        """Note a call, and return or raise what it did that day. Repeats get their results in turn."""
        call = state.current_call()
        if call is None:
            return self._replay_outside_call()
        arguments = self._arguments(call, args, kwargs)
        defaults = {
            name: call.freeze(parameter.default)
            for name, parameter in _model_parameters(self.signature).items()
            if parameter.default is not parameter.empty
        }

        def is_this_call(entry: JsonObject) -> bool:
            return bool(entry["tool"] == self.name and defaults | entry["arguments"] == defaults | arguments)

        recorded = list(filter(is_this_call, call.stored(TOOL_RESULTS, [])))
        with call.lock:
            if call.has_stopped:
                raise ReplayStopped
            made = call.output.setdefault("calls", [])
            earlier_count = sum(map(is_this_call, made))
            made.append({"tool": self.name, "arguments": arguments})
            if not recorded and self.otherwise is _NO_VALUE:
                self._stop(call)
        if not recorded:
            return copy.deepcopy(self.otherwise)
        entry = recorded[min(earlier_count, len(recorded) - 1)]
        if "error" in entry:
            raise _rebuild(entry, call)
        return entry.get("result")

    def _stop(self, call: CallState) -> NoReturn:
        call.has_stopped = True
        call.output["stopped_at"] = self.name
        call.output["error"] = (
            f"The replay stopped at a call of {self.name} that was not made that day, and so has no result. "
            "To let it go on, say what such a call returns: @demur.tool(otherwise=…)."
        )
        raise ReplayStopped

    def _replay_outside_call(self) -> Any:
        """Refuse a call that no replay can note, since a check that it was not made would then pass."""
        message = (
            f"{self.name} was called in a replay, but outside the watched call, so it was not run. Watch the "
            "function that uses it. In a thread that was started earlier, call it through "
            "contextvars.copy_context().run."
        )
        refusals = [call.refuse(message) for call in list(state.running_replays)]
        if refusals or self.otherwise is _NO_VALUE:
            raise InputError(message)
        return copy.deepcopy(self.otherwise)

    def _arguments(self, call: CallState, args: tuple[Any, ...], kwargs: JsonObject) -> JsonObject:
        """Freeze the arguments that the model chose. It cannot have chosen one such as a connection."""
        parameters = self.signature.parameters.values()
        by_position = [each.name for each in parameters if each.kind != each.KEYWORD_ONLY]
        given = dict(zip(by_position, args, strict=False)) | kwargs
        injected = self.signature.parameters.keys() - _model_parameters(self.signature).keys()
        return _freezable(call, {name: value for name, value in given.items() if name not in injected})


def _model_parameters(signature: inspect.Signature) -> dict[str, inspect.Parameter]:
    return {
        name: parameter
        for name, parameter in signature.parameters.items()
        if name not in ("self", "cls")
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        and not _INJECTED.search(str(parameter.annotation))
    }


def _must_not_run() -> bool:
    """Return whether this code is in a replay, or in no watched call while a replay may have sent it."""
    is_stray = bool(state.running_replays) and state.current_call() is None
    return is_stray or state.replaying()


def _freezable(call: CallState, values: JsonObject) -> JsonObject:
    """Freeze the values that can be, and leave out the others."""
    frozen: JsonObject = {}
    for name, value in values.items():
        with suppress(UnfreezableError):
            frozen |= call.freezer.freeze({name: value}).json
    return frozen


def _describe(error: Exception, call: CallState) -> JsonObject:
    """Describe an exception for a reviewer, and for `_rebuild`."""
    exception = {
        "class": _full_name(type(error)),
        "args": [call.freeze(argument) for argument in error.args],
        "fields": _freezable(call, vars(error)),
    }
    return {"error": f"{type(error).__name__}: {error}", "exception": exception}


def _rebuild(entry: JsonObject, call: CallState) -> Exception:
    """Make a recorded exception again. Its class must be loaded, and none of its code runs."""
    stored = entry.get("exception")
    if stored is None:  # in a case that was written by hand
        return RuntimeError(entry["error"])
    classes: list[type[Exception]] = [Exception]
    while classes:
        cls = classes.pop()
        classes += type.__subclasses__(cls)
        if _full_name(cls) == stored["class"]:
            built_in: Any = next(base for base in cls.__mro__ if base.__module__ == "builtins")
            with suppress(TypeError):
                error: Exception = built_in.__new__(cls, *stored["args"])
                built_in.__init__(error, *stored["args"])
                vars(error).update(stored["fields"])
                return error
    return call.refuse(
        f"That day {entry['tool']} raised {stored['class']}, which Demur cannot make again. "
        "Import its module, or have the tool return its error as a value."
    )


def _full_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def _require_own_function(function: Any) -> None:
    """Refuse a function that a framework has already taken, which would call it past this decorator."""
    unwrapped = inspect.unwrap(function)
    if inspect.isgeneratorfunction(unwrapped) or inspect.isasyncgenfunction(unwrapped):
        raise TypeError(f"{function.__name__} is a generator. A tool must return its whole result.")
    decorators = []
    with suppress(OSError, TypeError):  # it has no source
        lines, _ = inspect.getsourcelines(function)
        decorators = [found[1] for found in map(_DECORATOR_LINE.match, lines) if found]
    is_above_another = "demur.tool" in decorators[:-1]
    if is_above_another or not (inspect.isroutine(function) and hasattr(function, "__name__")):
        raise TypeError(
            "Put @demur.tool directly on a function, below the framework's own decorator. "
            "Otherwise the framework calls the function past it, and a replay would really run the tool."
        )
