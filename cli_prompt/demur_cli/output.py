"""Prints to the terminal. Results go to stdout and all else to stderr, and users' text stays text.

The exit codes that all commands share are here too.
"""

import json
import re
import sys

from demur.domain.jsontext import Json

BAD_INPUT = 2
UNAVAILABLE = 3  # The store, the disk or the memory failed. The same command may work later.
SIGNALLED = 128  # A shell reports this, plus the signal's number, for a process that a signal ended.
INTERRUPTED = 130

# Control characters, direction overrides, Unicode's line breaks and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def clean(text: str) -> str:
    """Make text unable to steer a terminal. Line breaks stay; other control characters are spelled out."""
    text = text.replace("\r\n", "\n").replace("\t", "    ")
    return _UNSAFE.sub(_spell_out, text)


def _spell_out(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code <= 0xFF:
        return f"\\x{code:02x}"
    return f"\\u{code:04x}"


def one_line(text: str) -> str:
    """Clean text, and turn each run of spaces and line breaks into one space."""
    return " ".join(clean(text).split())


def print_out(text: str = "") -> None:
    """Print a result."""
    print(clean(text), flush=True)


def print_err(text: str = "") -> None:
    """Print progress, advice or an error."""
    print(clean(text), file=sys.stderr, flush=True)


def print_json(value: Json) -> None:
    """Print a result as JSON. It is all ASCII, so it suits any locale."""
    print(json.dumps(value, indent=2, allow_nan=False), flush=True)


def print_result(value: Json, text: str, as_json: bool) -> None:
    """Print a result as JSON if --json asks for that, and otherwise as text."""
    if as_json:
        print_json(value)
    else:
        print_out(text)
