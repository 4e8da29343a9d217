"""Finding the user's function from `MODULE:FUNCTION`.

The adapter that exports copy, `demur_cli/exporting/targets/adapters/checks.py`, imports in the same way.
"""

import importlib
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from demur.domain.errors import InputError
from demur.replay.user_function import describe_error, short_path
from demur.replay_mode import declaration_of
from demur.signatures import signature_of

_RELATIVE_IMPORT = re.compile(rb"^\s*from\s+\.", re.MULTILINE)
_MAX_NAMES_SUGGESTED = 10


def load_function(spec: str, parameters: Sequence[str] = ()) -> Callable[..., Any]:
    """Import `package.module:function` from the current folder or the environment.

    The module may also be a path, as in `src/app.py:judge`, and the function an attribute, as in
    `app:judges.daily`. With `parameters`, a function that cannot take that many arguments is refused.
    """
    module_name, _, attribute_path = spec.rpartition(":")
    attributes = attribute_path.split(".")
    if not module_name or not all(attribute.isidentifier() for attribute in attributes):
        raise InputError(f"{spec!r} does not name a function. Write it as MODULE:FUNCTION, like app:judge.")

    _search_first(Path.cwd())
    if module_name.endswith(".py"):
        target: Any = _import_file(module_name)
    else:
        target = _import_module(module_name, Path.cwd())
    for attribute in attributes:
        if not hasattr(target, attribute):
            raise InputError(f"{module_name} has no {attribute!r}.{_describe_contents(target)}")
        target = getattr(target, attribute)

    if not callable(target) and declaration_of(target) is None:
        raise InputError(f"{spec} is a {type(target).__name__}, not a function. Name one that can be called.")
    function: Callable[..., Any] = target
    if parameters and not _accepts(function, parameters):
        raise InputError(f"{spec} has the wrong arguments. Give it these: {', '.join(parameters)}.")
    return function


def _import_file(filename: str) -> ModuleType:
    """Import a file so that it finds its neighbours, whether it imports them by name or relatively."""
    path = Path(filename)
    if not path.is_file():
        raise InputError(f"There is no file {filename}. Give its path from {Path.cwd()}, or its module name.")
    folder = path.resolve().parent
    name = path.stem
    if _RELATIVE_IMPORT.search(path.read_bytes()):
        # That works only inside a package. The package is imported before its folder is searched, or
        # app/app.py would hide the package app.
        root = _package_root(folder)
        package = ".".join(folder.relative_to(root).parts)
        _import_module(package, root)
        name = f"{package}.{name}".removesuffix(".__init__")
    return _import_module(name, folder)


def _package_root(folder: Path) -> Path:
    """Find the folder from which the package in `folder` is imported."""
    top = folder
    while top != top.parent and (top.parent / "__init__.py").is_file():
        top = top.parent
    # Nothing marks the top of a package that has no __init__.py, so it is taken to start here.
    if not (top / "__init__.py").is_file() and Path.cwd() in top.parents:
        return Path.cwd()
    return top.parent


def _import_module(name: str, folder: Path) -> ModuleType:
    """Import a module, looking in `folder` first. Raise InputError with advice if that fails."""
    _search_first(folder)
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        message = f"Importing {name} failed: {describe_error(error)}."
        if isinstance(error, ModuleNotFoundError) and error.name:
            if name == error.name or name.startswith(f"{error.name}."):
                message = (
                    f"There is no module {name!r} in {folder} or in this Python environment. "
                    "Run the command from the folder that holds it, or set PYTHONPATH."
                )
            else:
                message += " Install Demur in the environment that runs your application."
        raise InputError(message) from None


def _search_first(folder: Path) -> None:
    """Put a folder at the front of the import path. An installed command does not search the current one."""
    if str(folder) not in sys.path[:2]:
        sys.path.insert(0, str(folder))


def _accepts(function: Callable[..., Any], parameters: Sequence[str]) -> bool:
    """Return whether a function can be called with one positional argument for each parameter."""
    try:
        signature_of(function).bind(*parameters)
    except TypeError:
        return False
    except ValueError:
        pass  # it has no signature to inspect, so the first call will tell
    return True


def _describe_contents(module: object) -> str:
    """Say where a module came from and which functions it defines, to help with a mistyped name."""
    text = ""
    filename = getattr(module, "__file__", None)
    if filename:
        text += f" It was loaded from {short_path(filename)}."
    names = []
    for name, value in getattr(module, "__dict__", {}).items():
        if not callable(value) or name.startswith("_"):
            continue
        if getattr(value, "__module__", None) == getattr(module, "__name__", None):
            names.append(name)
    if names:
        text += f" It defines {', '.join(names[:_MAX_NAMES_SUGGESTED])}."
    return text
