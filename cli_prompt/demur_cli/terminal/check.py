"""Whether there is a person at a terminal."""

import os
import sys
from typing import TextIO

from demur.domain.errors import InputError


class NoTerminalError(InputError):
    """A screen was asked for where nobody can answer it."""


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and not stream.closed and stream.isatty()


def has_terminal() -> bool:
    # With stdout redirected, as for --json, the screen is drawn on stderr.
    visible = _is_terminal(sys.stdout) or _is_terminal(sys.stderr)
    return _is_terminal(sys.stdin) and visible and os.environ.get("TERM") not in ("dumb", "unknown")


def require_terminal(what: str, advice: str = "Run it in one.") -> None:
    """`what` starts the message, as in "The review"."""
    if not has_terminal():
        raise NoTerminalError(f"{what} needs a terminal, and never takes answers from a pipe. {advice}")
