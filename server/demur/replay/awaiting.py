"""Getting the result of a function that may be async, from code that is not."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable
from functools import cache
from typing import Any

_loop_lock = threading.Lock()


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
