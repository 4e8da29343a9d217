"""What code around and inside a watched function can reach: the running call, and the `recording` blocks."""

import functools
import inspect
import sys
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, TypeVar, Unpack, overload

from demur import forks
from demur.client.decision import Decision, Details
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject
from demur.freezing import Freezer, Frozen, UnfreezableError
from demur.replay_mode import is_replaying, running_call

T = TypeVar("T")

_GENERATOR_FLAGS = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
# These modules run a generator up to its `yield` so that its `with` blocks stay open for other code.
_DRIVERS_OF_BLOCKS = ("contextlib", "_pytest", "pytest_asyncio")

replaying = is_replaying  # as users know it
running_replays: set["CallState"] = set()  # in this process, for a tool that no call can be traced to


class CallState:
    """One running call of a watched function. `replay` extends it for a replayed one."""

    is_replay = False

    def __init__(self, freezer: Freezer, outer: "CallState | None" = None) -> None:
        self.freezer = freezer
        self.outer = outer  # the watched call inside which this one was made
        self.output: JsonObject = {}  # added to the output that the result gives
        self.has_stopped = False  # in a replay, `output` is all of the output
        self.has_ended = False
        self.refusal: InputError | None = None
        self.lock = threading.RLock()
        self.kept: dict[str, Frozen] = {}  # what the input's context holds besides arguments

    def running(self) -> AbstractContextManager[None]:
        """Make this the current call, in a block and in the tasks and threads that the block starts."""
        _follow_calls_into_threads()
        return as_current(self)

    def chain(self) -> list["CallState"]:
        """Return this call and those around it that have not ended, the innermost first."""
        outer = self.outer.chain() if self.outer else []
        return outer if self.has_ended else [self, *outer]

    def freeze(self, value: Any) -> Json:
        """Return a copy of a value as it would be stored. One that cannot be is described."""
        try:
            return self.freezer.freeze(value).json
        except UnfreezableError as error:
            return f"({error})"

    def added_to(self, output: JsonObject) -> JsonObject:
        """Return an output with what this call has added. The tools that ran come before a reply's calls."""
        with self.lock:
            merged = {**output, **self.output}
            if "calls" in merged:
                merged["calls"] = [*self.output.get("calls", ()), *output.get("calls", ())]
        return merged

    def refuse(self, message: str) -> InputError:
        """Return an error to raise. The replay ends with it, even if the function catches it."""
        self.refusal = self.refusal or InputError(message)
        return self.refusal

    def add(self, name: str, value: Any, *, is_awaited: bool = False) -> None:
        """Freeze a value into the input's context."""
        frozen = self._freeze_kept(name, value)
        if is_awaited:
            frozen.note["is_awaited"] = True
        with self.lock:
            first = self.kept.setdefault(name, frozen)
            if first.json != frozen.json:
                first.note["problem"] = "One call kept different values so. Give each its own name."

    def append(self, name: str, value: Any) -> None:
        """Freeze a value onto a list in the input's context."""
        json, note = self._freeze_kept(name, value)
        with self.lock:
            entries, list_note = self.kept.setdefault(name, Frozen([], {}))
            if note:
                list_note.setdefault("parts", {})[str(len(entries))] = note
            entries.append(json)

    def _freeze_kept(self, name: str, value: Any) -> Frozen:
        try:
            return self.freezer.freeze(value, name)
        except UnfreezableError as error:
            self.refuse(f"What it keeps as {name} holds {error}. Keep plain data, such as a list of dicts.")
            return Frozen(None, {})

    def stored(self, name: str, default: Any = ...) -> Any:
        """Return a copy of a value in the replayed input's context. Without a default, it must be there."""
        raise NotImplementedError


def current_call() -> CallState | None:
    """Return the innermost watched call that is running here."""
    call = running_call.get()
    return next(iter(call.chain()), None) if call else None


@overload
def keep(name: str, value: Callable[[], Awaitable[T]] | Awaitable[T], /) -> Awaitable[T]: ...
@overload
def keep(name: str, value: Callable[[], T], /) -> T: ...
@overload
def keep(name: str, value: T, /) -> T: ...
def keep(name: str, value: Any, /) -> Any:
    """Freeze something that a watched function reads for itself, so that a replay gets the same.

    `value` may be a function or an awaitable that gives it. In a replay neither is run, and the stored value
    is returned. Outside a watched call, this only gives the value.
    """
    call = current_call()
    if call is not None and call.is_replay:
        return _replay_kept(call, name, value)
    if callable(value):
        value = value()
    calls = call.chain() if call else []
    if inspect.isawaitable(value):
        return _keep_when_done(calls, name, value)
    for call in calls:
        call.add(name, value)
    return value


async def _keep_when_done(calls: list[CallState], name: str, awaitable: Awaitable[Any]) -> Any:
    value = await awaitable
    for call in calls:
        if not call.has_ended:
            call.add(name, value, is_awaited=True)
    return value


def _replay_kept(call: CallState, name: str, source: Any) -> Any:
    async def stored_value() -> Any:
        return call.stored(name)

    if inspect.iscoroutine(source):
        source.close()
    elif inspect.isawaitable(source) and hasattr(source, "cancel"):  # a task, which is about to start
        source.cancel()
    was_awaited = callable(source) and name in call.kept and call.kept[name].note.get("is_awaited")
    if was_awaited or inspect.iscoroutinefunction(source) or inspect.isawaitable(source):
        return stored_value()
    return call.stored(name)


@contextmanager
def as_current(call: CallState | None) -> Iterator[None]:
    """Make this the current call in a block. With None, the block is outside any watched call."""
    outer = running_call.get()
    running_call.set(call)
    try:
        yield
    finally:
        running_call.set(outer)  # `reset` would raise in a coroutine that is closed from elsewhere


def _run_in_call(call: CallState, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with as_current(call):
        return function(*args, **kwargs)


@functools.cache
def _follow_calls_into_threads() -> None:
    """Make the threads and the pool jobs that a watched call starts part of that call.

    Python does so only for tasks, and has no hook for threads. Without this, `keep` or a tool in a worker
    thread would go unrecorded, and would really run in a replay. Outside a watched call nothing changes.
    """
    start = threading.Thread.start

    @functools.wraps(start)
    def start_in_call(thread: threading.Thread) -> None:
        if call := current_call():
            thread.run = functools.partial(_run_in_call, call, thread.run)  # type: ignore[method-assign]
        start(thread)

    threading.Thread.start = start_in_call  # type: ignore[method-assign, assignment]

    with suppress(RuntimeError), forks.postponed():  # it cannot be imported while Python exits
        from concurrent.futures import ThreadPoolExecutor

        submit: Callable[..., Any] = ThreadPoolExecutor.submit

        @functools.wraps(submit)
        def submit_in_call(pool: Any, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            if call := current_call():
                function = functools.partial(_run_in_call, call, function)
            with as_current(None):  # a thread that the pool starts now will serve other calls too
                return submit(pool, function, *args, **kwargs)

        ThreadPoolExecutor.submit = submit_in_call  # type: ignore[method-assign]


@dataclass(eq=False)
class Block:
    """One `recording` block."""

    details: Details
    around: list["Block"]  # the blocks that were open where it began
    generator: FrameType | None  # the frame of the generator that it is in, if any
    opened_by: object  # the task or thread
    decisions: list[Decision] = field(default_factory=list)

    def reaches_here(self) -> bool:
        """Return whether a block that this context has inherited holds for the code that is running.

        A generator's block stays in its reader's context while the generator is suspended. It holds only
        for the generator's own code, and for the tasks and threads which that starts.
        """
        if self.generator is None:
            return True
        is_async = self.generator.f_code.co_flags & inspect.CO_ASYNC_GENERATOR
        may_be_running = is_async or self.generator.f_back is not None
        is_open = self in _blocks_in_generators.get(self.generator, ())
        return bool(is_open and may_be_running and self.opened_by is not _task_or_thread())


_entered_blocks: ContextVar[tuple[Block, ...]] = ContextVar("demur_recording", default=())
_blocks_in_generators: dict[FrameType, list[Block]] = {}


@contextmanager
def recording(**details: Unpack[Details]) -> Iterator[list[Decision]]:
    """Give the watched calls in a block a `subject`, a `domain` or another of a decision's optional fields.

    Each call's decision is appended to the list when the call ends. A block inside another adds to its
    details. Tasks inherit the block, and threads do if they copy the context, as `asyncio.to_thread` does.
    """
    validate_details("recording", details)
    generator = _enclosing_generator(sys._getframe(1))
    block = Block(details, open_blocks(), generator, _task_or_thread())
    _entered_blocks.set((*_entered_blocks.get(), block))
    if generator:
        _blocks_in_generators.setdefault(generator, []).append(block)
    try:
        yield block.decisions
    finally:
        _entered_blocks.set(tuple(other for other in _entered_blocks.get() if other is not block))
        if generator:
            _blocks_in_generators[generator].remove(block)
            if not _blocks_in_generators[generator]:
                del _blocks_in_generators[generator]


def validate_details(function_name: str, details: Details) -> None:
    """Raise TypeError for a keyword that is none of a decision's optional fields."""
    unknown_names = details.keys() - Details.__annotations__.keys()
    if unknown_names:
        raise TypeError(f"{function_name}() got an unexpected keyword argument {min(unknown_names)!r}")


def open_blocks() -> list[Block]:
    """Return the `recording` blocks that hold for the code that is running, the outermost first."""
    blocks = [block for block in _entered_blocks.get() if block.reaches_here()]
    # A web server may resume a generator in a new context each time, so its blocks are found by its frame.
    frame: FrameType | None = sys._getframe()
    while _blocks_in_generators and frame:
        for own in _blocks_in_generators.get(frame, [])[-1:]:
            inside = [block for block in blocks if own in block.around]
            outside = [block for block in blocks if block not in inside]
            return list(dict.fromkeys([*outside, *own.around, own, *inside]))
        frame = frame.f_back
    return blocks


def details_of(blocks: list[Block]) -> Details:
    """Merge the details of nested blocks. The inner wins, except that each adds to `meta`."""
    merged = Details()
    for block in blocks:
        outer_meta = merged.get("meta")
        merged |= block.details
        if outer_meta and block.details.get("meta"):
            merged["meta"] = outer_meta | (merged["meta"] or {})
    return merged


def _enclosing_generator(frame: FrameType | None) -> FrameType | None:
    """Return the frame that a `with` statement is in, if that is a generator's and no context manager's."""
    while frame and (_drives_blocks(frame) or frame.f_code.co_name in ("__enter__", "__aenter__")):
        frame = frame.f_back
    if frame is None or not frame.f_code.co_flags & _GENERATOR_FLAGS:
        return None
    if frame.f_back and _drives_blocks(frame.f_back):
        return _enclosing_generator(frame.f_back)
    return frame


def _drives_blocks(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(_DRIVERS_OF_BLOCKS)


def _task_or_thread() -> object:
    asyncio = sys.modules.get("asyncio")
    with suppress(AttributeError, RuntimeError):  # there is no event loop
        return asyncio.current_task() or threading.current_thread()  # type: ignore[union-attr]
    return threading.current_thread()
