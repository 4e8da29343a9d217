"""Importing the module that `MODULE:FUNCTION` names.

Exports copy this module, so it uses only the standard library.
"""

import importlib
import re
import sys
from pathlib import Path
from types import ModuleType

_RELATIVE_IMPORT = re.compile(rb"^\s*from\s+\.", re.MULTILINE)


def import_module_or_file(name: str, root: Path) -> ModuleType:
    """Import `package.module` or `src/app.py`, looking in the folder `root` first.

    A file finds its neighbours, whether it imports them by name or relatively.
    """
    importlib.invalidate_caches()
    _search_first(root)
    if not name.endswith(".py"):
        return importlib.import_module(name)

    path = (root / name).resolve()
    name = path.stem
    if _RELATIVE_IMPORT.search(path.read_bytes()):
        # That works only inside a package. The package is imported before its folder is searched, or
        # app/app.py would hide the package app.
        package_root = _package_root(path.parent, root)
        package = ".".join(path.parent.relative_to(package_root).parts)
        _search_first(package_root)
        importlib.import_module(package)
        name = f"{package}.{name}".removesuffix(".__init__")
    _search_first(path.parent)
    return importlib.import_module(name)


def _package_root(folder: Path, root: Path) -> Path:
    """Find the folder from which the package in `folder` is imported."""
    top = folder
    while top != top.parent and (top.parent / "__init__.py").is_file():
        top = top.parent
    # Nothing marks the top of a package that has no __init__.py, so it is taken to start here.
    if not (top / "__init__.py").is_file() and root in top.parents:
        return root
    return top.parent


def _search_first(folder: Path) -> None:
    """Put a folder at the front of the import path. An installed command does not search the current one."""
    if str(folder) not in sys.path[:2]:
        sys.path.insert(0, str(folder))
