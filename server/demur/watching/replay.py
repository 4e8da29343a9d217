"""Calling a watched function on a stored input: today's code, on what the model saw that day."""

import inspect
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from demur.domain.case import text_digest
from demur.domain.errors import InputError
from demur.domain.inputs import validate_input
from demur.domain.jsontext import Json, JsonObject
from demur.domain.soundness import TYPES
from demur.freezing import Frozen, copy_output
from demur.watching.calls import Watch
from demur.watching.state import CallState, running_replays

# What the wrappers of functools, cachetools, async-lru, diskcache and joblib have.
_CACHE_ATTRIBUTES = ("cache_clear", "__cache_key__", "call_and_shelve")


class Replay:
    """The `replay` of a watched function, which is bound to an object if the function is a method."""

    def __init__(self, watch: Watch, receiver: Any) -> None:
        self.declaration = {"name": watch.feature.name, **watch.declaration}
        self._watch = watch
        self._receiver = receiver

    def __call__(self, input: JsonObject, /, **given: Any) -> Any:
        """Call the function on an input, and return the output. It is awaitable if need be.

        A recorded input is one call. An imported one may have several items, and each is then a call.
        """
        given = self.validate(given)
        ids = validate_input(input)
        options = self._watch.arguments.options
        input = _with_todays_rule(input, options.rule)
        if options.items:
            return _ReplayedCall(self._watch, input, {}, ids, given).run()
        if not ids:
            raise InputError("The input has no item, so there is nothing to replay.")
        calls = [_ReplayedCall(self._watch, input, item, [item["id"]], given) for item in input["items"]]
        first = calls[0].run()
        others = (call.run() for call in calls[1:])
        return _merged_later(first, others) if inspect.isawaitable(first) else _merged([first, *others])

    def validate(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the given arguments with a method's object or class, or raise InputError if it has none."""
        arguments = self._watch.arguments
        given = dict(given)
        receiver = given.pop("self", self._receiver)
        name = arguments.receiver
        if name and receiver is not None:
            return {name: receiver, **given}
        if name is None or name in given or arguments.options.live.keys() & {name, "self"}:
            return given
        class_path, _, method = arguments.name.rpartition(".")
        class_name = class_path.rpartition(".")[2]
        raise InputError(
            f"{arguments.name} is a method, and Demur cannot tell which object or class decided. "
            f"Name it through one that a module holds, as in {self._watch.function.__module__}:"
            f'{class_name.lower()}.{method}, or pass live={{"self": lambda: {class_name}(…)}} to demur.watch.'
        )


class _ReplayedCall(CallState):
    """One call in a replay."""

    is_replay = True

    def __init__(
        self, watch: Watch, input: JsonObject, item: JsonObject, ids: list[Json], given: dict[str, Any]
    ) -> None:
        arguments = watch.arguments
        super().__init__(arguments.freezer())
        self._watch = watch
        if isinstance(input.get("context"), dict):
            notes = (input.get(TYPES) or {}).get("kept", {})
            self.kept = {name: Frozen(json, notes.get(name, {})) for name, json in input["context"].items()}
        self._given = given
        self._thawed = arguments.thaw(input, item, given)
        # What the context holds may yet be asked for by `keep`.
        arguments.require_claimed(self._thawed, excused=self.kept)
        self._read_names: set[str] = set()
        self._ids = ids

    def stored(self, name: str, default: Any = ...) -> Any:
        self._read_names.add(name)
        if name not in self.kept and default is not ...:
            return default
        if name not in self.kept:
            raise self.refuse(
                f"The function keeps {name}, which this input lacks, and a replay reads nothing live. "
                "If it was kept under another name, use that again. Otherwise this case needs a new decision."
            )
        try:
            return self._watch.arguments.thaw_kept(name, self.kept[name])
        except InputError as error:
            raise self.refuse(str(error)) from None

    def run(self) -> Any:
        """Call the function, and return the output or, if the function is async, an awaitable of it."""
        cleanup = ExitStack()
        if inspect.iscoroutinefunction(self._watch.function):
            return self._finish_later(self._call_async(cleanup), cleanup)
        with cleanup:
            result = None
            with self._replaying():
                result = self._call(self._make_live(cleanup), cleanup)
                if inspect.isawaitable(result) or isinstance(result, AsyncIterable):
                    return self._finish_later(result, cleanup.pop_all())
                result = self._read(result)
            return self._output(result)

    async def _finish_later(self, result: Any, cleanup: ExitStack) -> Json:
        with cleanup:
            with self._replaying():
                if inspect.isawaitable(result):
                    result = await result
                if isinstance(result, AsyncIterable):
                    result = iter([piece async for piece in result])
                result = self._read(result)
            return self._output(result)

    @contextmanager
    def _replaying(self) -> Iterator[None]:
        """Run the function's code. Once the replay has been refused or stopped, what it raises is moot."""
        running_replays.add(self)
        try:
            with self.running():
                yield
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) or not (self.refusal or self.has_stopped):
                raise
        finally:
            running_replays.discard(self)

    def _make_live(self, cleanup: ExitStack) -> dict[str, Any]:
        """Call the factories of `live=`. One that yields its value, as FastAPI's do, is finished later."""
        arguments = self._watch.arguments
        live = {}
        for name, factory in arguments.options.live.items():
            if name == "self":
                name = arguments.receiver or name
            if name in self._given:
                continue
            if inspect.isgeneratorfunction(inspect.unwrap(factory)):
                live[name] = cleanup.enter_context(contextmanager(inspect.unwrap(factory))())
            else:
                live[name] = factory()
        return live

    async def _call_async(self, cleanup: ExitStack) -> Any:
        """Call an async function. Its factories run on the event loop, and may be async too."""
        live = self._make_live(cleanup)
        for name, value in live.items():
            if inspect.iscoroutine(value):
                live[name] = await value
        return await self._call(live, cleanup)

    def _call(self, live: dict[str, Any], cleanup: ExitStack) -> Any:
        arguments = self._watch.arguments
        bound = arguments.bind(self._thawed.values, live | self._given, cleanup)
        self._named = arguments.named(bound)
        self._items = arguments.items_by_id(self._ids, self._named)
        return _uncached(self._watch.function)(*bound.args, **bound.kwargs)

    def _read(self, result: Any) -> Any:
        results = self._watch.results
        return results.join(list(result)) if results.is_stream(result) else result

    def _output(self, result: Any) -> Json:
        if self.refusal:
            raise self.refusal
        self._watch.arguments.require_claimed(self._thawed, excused=self._read_names)
        for name in sorted((self.kept.keys() - self._read_names) & {*self._thawed.defaulted}):
            raise InputError(f"This input kept {name}, which is now an argument. Read it with demur.keep.")
        if self.has_stopped:
            return copy_output(self.output)
        return copy_output(self.added_to(self._watch.results.output(result, self._items, self._named)))


def _merged(outputs: list[Json]) -> Json:
    """Merge the outputs of the calls for an input's items."""
    merged: JsonObject = {}
    for output in outputs:
        if not isinstance(output, dict):
            return output
        for key, part in output.items():
            merged[key] = merged[key] | part if isinstance(merged.get(key), dict) else part
    return merged


async def _merged_later(first: Awaitable[Json], others: Iterator[Awaitable[Json]]) -> Json:
    return _merged([await first, *[await output for output in others]])


def _uncached(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return the function below a cache, which would otherwise answer for an older prompt."""
    inner = getattr(function, "__wrapped__", None)
    if inner is None or inspect.ismethod(function):
        return function
    if any(hasattr(function, name) and not hasattr(inner, name) for name in _CACHE_ATTRIBUTES):
        return _uncached(inner)
    return function


def _with_todays_rule(input: JsonObject, rule: str) -> JsonObject:
    """Replace the texts that `soundness.with_rule_marked` has found to be an input's own rule."""
    digest = (input.get(TYPES) or {}).get("rule_digest")

    def replaced(value: Json) -> Json:
        if isinstance(value, dict):
            return {key: replaced(part) for key, part in value.items()}
        if isinstance(value, list):
            return list(map(replaced, value))
        return rule if isinstance(value, str) and text_digest(value) == digest else value

    return replaced(input) if digest else input
