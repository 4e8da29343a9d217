"""The browser review's script, as it is served.

Its source is in web_widget/review. Like the widget's, the built script is kept in git.
"""

from functools import cache
from importlib.resources import files


@cache
def script() -> bytes:
    """Return the bytes of /review.js."""
    return files("demur_widget").joinpath("review.min.js").read_bytes()
