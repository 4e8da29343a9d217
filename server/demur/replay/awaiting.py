"""Getting the result of a function that may be async, from code that is not."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable
from typing import Any

_loops: list[asyncio.AbstractEventLoop] = []
_loops_lock = threading.Lock()


def awaited(result: Any) -> Any:
    """`result`, or what it gives when awaited.

    Every call shares one event loop, because async clients keep connections that belong to the first.
    """
    if not inspect.isawaitable(result):
        return result
    with _loops_lock:
        if not _loops:
            _loops.append(asyncio.new_event_loop())
            threading.Thread(target=_loops[0].run_forever, daemon=True).start()
    value, error = asyncio.run_coroutine_threadsafe(_caught(result), _loops[0]).result()
    if error is not None:
        raise error
    return value


async def _caught(result: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await result, None
    except BaseException as error:  # SystemExit would otherwise stop the loop for every other call
        return None, error
