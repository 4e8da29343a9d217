"""Writing to the terminal. Results go to stdout, all else to stderr, and users' text stays text."""

import json
import re
import sys

from demur.domain.jsontext import Json
from demur_cli.formatting import count

__all__ = ["clean", "count", "one_line", "print_err", "print_json", "print_out"]

# Control characters, direction overrides, Unicode's line breaks and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def _visible(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def clean(text: str) -> str:
    """Text that cannot steer a terminal. Line breaks stay; other control characters are spelled out."""
    return _UNSAFE.sub(_visible, text.replace("\r\n", "\n").replace("\t", "    "))


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def print_out(text: str = "") -> None:
    """Print a result."""
    print(clean(text), flush=True)


def print_err(text: str = "") -> None:
    """Print progress, advice or an error."""
    print(clean(text), file=sys.stderr, flush=True)


def print_json(value: Json) -> None:
    print(json.dumps(value, indent=2, allow_nan=False), flush=True)
