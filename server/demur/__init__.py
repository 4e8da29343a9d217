"""Demur turns the moments when a person disagrees with an LLM feature into regression cases."""

from typing import TYPE_CHECKING

from demur import forks
from demur.client import Client, Decision, Feature
from demur.domain.errors import (
    ConflictError,
    DemurError,
    ForbiddenError,
    InputError,
    NotFoundError,
    TooLargeError,
    UnauthorizedError,
    UnavailableError,
)
from demur.version import __version__

if TYPE_CHECKING:
    from demur.watching import Watched, keep, recording, replaying, tool, watch

__all__ = [
    "Client",
    "ConflictError",
    "Decision",
    "DemurError",
    "Feature",
    "ForbiddenError",
    "InputError",
    "NotFoundError",
    "TooLargeError",
    "UnauthorizedError",
    "UnavailableError",
    "Watched",
    "__version__",
    "keep",
    "recording",
    "replaying",
    "tool",
    "watch",
]


def _import_when_used(name: str) -> object:
    """Import `watch` and its companions when they are first used, since the command line needs none."""
    if name not in __all__:
        raise AttributeError(f"module 'demur' has no attribute {name!r}")
    with forks.postponed():
        from demur import watching

    return globals().setdefault(name, getattr(watching, name))


if not TYPE_CHECKING:  # a type checker would take any name as valid
    __getattr__ = _import_when_used
