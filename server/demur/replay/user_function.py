"""Finding the user's function from `MODULE:FUNCTION`, and calling it."""

import asyncio
import importlib
import inspect
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.replay.awaiting import awaited


def load_function(spec: str, parameters: Sequence[str] = ()) -> Callable[..., Any]:
    """Import `package.module:function` from the current folder or the environment.

    The module may also be a path, `src/app.py:judge`, and the function an attribute, `app:judges.daily`.
    With `parameters`, a function that cannot take that many arguments is refused.
    """
    module_name, _, attribute = spec.rpartition(":")
    if not module_name or not all(part.isidentifier() for part in attribute.split(".")):
        raise InputError(f"{spec!r} does not name a function. Write it as MODULE:FUNCTION, like app:judge.")
    target: Any = _import(module_name)
    for part in attribute.split("."):
        if not hasattr(target, part):
            raise InputError(f"{module_name} has no {attribute!r}.{_offer(target)}")
        target = getattr(target, part)
    if not callable(target):
        raise InputError(f"{spec} is a {type(target).__name__}, not a function. Name one that can be called.")
    function: Callable[..., Any] = target
    if parameters and not _takes(function, parameters):
        raise InputError(f"{spec} has the wrong arguments. Give it these: {', '.join(parameters)}.")
    return function


def _takes(function: Callable[..., Any], parameters: Sequence[str]) -> bool:
    try:
        inspect.signature(function).bind(*parameters)
    except TypeError:
        return False
    except ValueError:
        pass  # it has no signature to inspect, so the first call will tell
    return True


def call_function(function: Callable[..., Any], *arguments: Json) -> Json:
    """The output of a sync or async function on its own copy of the arguments. A crash is a failed call."""
    try:
        output = awaited(function(*jsontext.loads(jsontext.dumps(arguments))))
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        # A connection opened on import, as sqlite3's often is, refuses the threads of concurrent calls.
        threads = "same thread" in str(error) or "main thread" in str(error)
        return {"error": describe(error) + (" Try --concurrency 1." if threads else "")}
    return frozen_output(output)


def frozen_output(output: Any) -> Json:
    """A copy of the output as JSON holds it, or a failed call if JSON cannot."""
    if faults := jsontext.find_errors(output, "output", repeats=True):
        return {"error": " ".join(faults[0])}
    return jsontext.loads(jsontext.dumps(output))


def describe(error: BaseException) -> str:
    """An exception from the user's code on one line, with the place that raised it."""
    message = error.msg if isinstance(error, SyntaxError) else " ".join(str(error).split())
    text = f"{type(error).__name__}: {message[:1000]}" if message else type(error).__name__
    if isinstance(error, SyntaxError) and error.filename:
        return f"{text} ({_short(error.filename)}, line {error.lineno})"
    return text + place_in(traceback.extract_tb(error.__traceback__))


def place_in(stack: traceback.StackSummary) -> str:
    """The innermost line of the user's own code, as a suffix for a message."""
    frames = [frame for frame in stack if _is_users(frame.filename)]
    return f" ({_short(frames[-1].filename)}, line {frames[-1].lineno})" if frames else ""


def _import(name: str) -> ModuleType:
    folder = Path.cwd()
    if name.endswith(".py"):
        path = Path(name)
        if not path.is_file():
            raise InputError(f"There is no file {name}. Give its path from {folder}, or its module name.")
        _search(folder)
        folder, name = path.resolve().parent, path.stem
    _search(folder)
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        absent = error.name if isinstance(error, ModuleNotFoundError) else None
        if absent and f"{name}.".startswith(f"{absent}."):
            raise InputError(
                f"There is no module {name!r} in {folder} or in this Python environment. "
                "Run the command from the folder that holds it, or set PYTHONPATH."
            ) from None
        advice = " Install Demur in the environment that runs your application." if absent else ""
        raise InputError(f"Importing {name} failed: {describe(error)}.{advice}") from None


def _search(folder: Path) -> None:
    # An installed command, unlike `python app.py`, does not look in the current folder.
    if str(folder) not in sys.path[:2]:
        sys.path.insert(0, str(folder))


def _offer(module: object) -> str:
    home = getattr(module, "__name__", None)
    names = [
        name
        for name, value in getattr(module, "__dict__", {}).items()
        if callable(value) and not name.startswith("_") and getattr(value, "__module__", None) == home
    ]
    found = f" It was loaded from {_short(file)}." if (file := getattr(module, "__file__", None)) else ""
    return found + (f" It defines {', '.join(names[:10])}." if names else "")


def _is_users(filename: str) -> bool:
    path = Path(filename)
    libraries = (Path(__file__).parents[1], Path(traceback.__file__).parent)
    return not (
        filename.startswith("<") or "site-packages" in path.parts or any(map(path.is_relative_to, libraries))
    )


def _short(filename: str) -> str:
    path = Path(filename)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
