"""Demur turns the moments when a person disagrees with an LLM feature into regression cases."""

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
from demur.watching import watch
from demur.watching.state import keep, recording, replaying
from demur.watching.tools import tool
from demur.watching.wrapper import Watched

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
