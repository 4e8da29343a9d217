"""Finds out whether there is a terminal at which a person could answer."""

import os
import sys
from typing import TextIO

from demur.domain.errors import InputError


class NoTerminalError(InputError):
    """A screen was asked for where nobody can answer it."""


def has_terminal() -> bool:
    """Return whether keys come from a terminal, and a screen can be drawn on one."""
    if os.environ.get("TERM") in ("dumb", "unknown"):
        return False
    # With stdout redirected, as for --json, the screen is drawn on stderr.
    can_draw = _is_terminal(sys.stdout) or _is_terminal(sys.stderr)
    return can_draw and _is_terminal(sys.stdin)


def require_terminal(what: str, advice: str = "Run it in one.") -> None:
    """Raise NoTerminalError unless there is a terminal. `what` starts the message, as in "The review"."""
    if not has_terminal():
        raise NoTerminalError(f"{what} needs a terminal, and never takes answers from a pipe. {advice}")


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and not stream.closed and stream.isatty()
