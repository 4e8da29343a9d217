"""Draws the bars that frame a screen: the keys, dividers and progress."""

from collections.abc import Iterable

from demur_cli.terminal.style import ACCENT, KEY, PLAIN, QUIET
from demur_cli.terminal.text import Line, clip, flow, line_cells

_CELLS_AROUND_TITLE = 4  # "─ " before it, and at least " ─" after it.


def key_bar(keys: Iterable[tuple[str, str]], width: int) -> list[Line]:
    """Draw each (key, meaning), on as many lines as it takes to keep them all on screen."""
    pieces = [[(KEY, key), (PLAIN, f" {meaning}")] for key, meaning in keys]
    return flow(pieces, width)


def divider(width: int, title: Line | None = None, hint: str = "") -> Line:
    """Draw a horizontal line, with a title near its left end and a hint near its right."""
    end = ""
    if hint:
        end = f" {hint} ─"
    start = []
    if title:
        start = [(QUIET, "─ "), *clip(title, width - len(end) - _CELLS_AROUND_TITLE), (PLAIN, " ")]
    middle = "─" * (width - line_cells(start) - len(end))
    return [*start, (QUIET, middle + end)]


def progress(done: int, total: int, width: int) -> Line:
    """Draw a progress bar."""
    filled = width * done // max(total, 1)
    return [(ACCENT, "━" * filled), (QUIET, "─" * (width - filled))]
