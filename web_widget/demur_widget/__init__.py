"""The widget's source and its template helper."""

from demur_widget.selection import render_selection
from demur_widget.source import script

__all__ = ["render_selection", "script"]
