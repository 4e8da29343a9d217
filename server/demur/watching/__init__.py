"""`demur.watch`: recording the calls of an ordinary function, and replaying them.

The decorator here puts the parts together. `arguments` turns a call into an input and back, `declaring` turns
the return annotation into a feature, and `results` turns each result into an output. `wrapper` follows a call
to its end, `calls` records it and `replay` repeats it. `state` is what code inside the call can reach.
"""

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar, cast
from weakref import WeakKeyDictionary

from demur.domain.errors import InputError
from demur.watching.arguments import Arguments
from demur.watching.calls import LazyFeature, Watch
from demur.watching.declaring import Declarer
from demur.watching.options import Options
from demur.watching.results import Results
from demur.watching.state import keep, recording, replaying
from demur.watching.tools import tool
from demur.watching.wrapper import Watched, watched

__all__ = ["Watched", "keep", "recording", "replaying", "tool", "watch"]

P = ParamSpec("P")
R = TypeVar("R")

# By a feature's name and store: the functions that are watched so, each with its module's spec at the time.
_claims: dict[tuple[object, ...], WeakKeyDictionary[Watch, object]] = {}


class watch(Options):
    """Record each call of a function as a decision of the feature `name`. See `docs/python.md`.

    The arguments become the input, and the return annotation says what kind of feature it is. Decorating
    touches no store, and raises InputError for a mistake in the options. Demur then never fails a call.
    """

    def __call__(self, function: Callable[P, R]) -> Watched[P, R]:
        """Decorate a function."""
        if isinstance(function, staticmethod | classmethod):
            return cast(Watched[P, R], type(function)(self(function.__func__)))
        arguments = Arguments(function, self)
        declarer = Declarer(self, arguments)
        declaration, spec = declarer.declare()
        feature = LazyFeature(self.name, declaration, self.client)
        watch = Watch(function, feature, declaration, arguments, Results(self, spec, declarer.enums))
        _claim_name(watch, self)
        return cast(Watched[P, R], watched(watch))


def _claim_name(watch: Watch, options: Options) -> None:
    """Raise InputError if another function declares the same feature differently.

    Each start of the program would make two new versions, and a replay would give one the other's inputs.
    """
    store = options.client.store_id if options.client else os.environ.get("DEMUR_URL")
    claims = _claims.setdefault((options.name, store, Path.cwd()), WeakKeyDictionary())
    # Code that runs again, as a notebook's cell does, takes the name over. So does a candidate in a replay.
    is_reloaded = any(spec is not _module_spec(other) for other, spec in claims.items())
    if is_reloaded or replaying() or _full_name(watch) in map(_full_name, claims):
        claims.clear()
    if any(other.declaration != watch.declaration for other in claims):
        gc.collect()  # a function that has been deleted may linger in a cycle
        for other in claims:
            raise InputError(
                f"{watch.name} and {_full_name(other)} are both watched as {options.name!r}, with "
                "different rules or results. Give each its own name, or delete the one that is not used."
            )
    claims[watch] = _module_spec(watch)


def _full_name(watch: Watch) -> str:
    return f"{watch.function.__module__}.{watch.name}"


def _module_spec(watch: Watch) -> object:
    """Return an object that reloading the function's module replaces."""
    return getattr(sys.modules.get(watch.function.__module__), "__spec__", None)
