"""The widget's script, as it is served."""

import re
from functools import cache
from importlib.resources import files

# Only comments that begin a line are dropped, so nothing here needs to understand JavaScript.
_COMMENT = re.compile(r"^[ ]*(?://[^\n]*|/\*.*?\*/)", re.MULTILINE | re.DOTALL)


@cache
def script() -> bytes:
    """The bytes of /widget.js: the source without its comment lines, blank lines and indentation."""
    source = files(__package__).joinpath("widget.js").read_text(encoding="utf-8")
    lines = (line.strip() for line in _COMMENT.sub("", source).split("\n"))
    return "".join(f"{line}\n" for line in lines if line).encode()
