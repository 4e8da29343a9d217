"""The widget's script, as it is served.

Its source is in web_widget/src, and `npm --prefix web_widget run build` makes widget.min.js from that. The
result is kept in git, so that installing Demur needs no Node. A test fails when it is out of date.
"""

from functools import cache
from importlib.resources import files


@cache
def script() -> bytes:
    """Return the bytes of /widget.js."""
    return files("demur_widget").joinpath("widget.min.js").read_bytes()
