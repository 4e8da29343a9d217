"""The built scripts of the widget and the browser review, and the widget's template helper.

`npm --prefix web_widget run build` makes the scripts from web_widget/src and web_widget/review. They are
kept in git, so that installing Demur needs no Node. A test fails when one is out of date.
"""

from functools import cache
from importlib.resources import files

from demur_widget.selection import render_selection

__all__ = ["render_selection", "review_script", "script"]


@cache
def script() -> bytes:
    """Return the bytes of /widget.js."""
    return files("demur_widget").joinpath("widget.min.js").read_bytes()


@cache
def review_script() -> bytes:
    """Return the bytes of /review.js."""
    return files("demur_widget").joinpath("review.min.js").read_bytes()
