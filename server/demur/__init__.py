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
from demur.watching import Watched, recording, watch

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
    "recording",
    "watch",
]
