"""The furniture of a screen: the key bar, dividers and progress."""

from collections.abc import Iterable

from demur_cli.terminal.style import ACCENT, KEY, PLAIN, QUIET
from demur_cli.terminal.text import Line, clip, flow, line_cells


def key_bar(keys: Iterable[tuple[str, str]], width: int) -> list[Line]:
    """Each (key, meaning), on as many lines as it takes to keep them all on screen."""
    return flow(([(KEY, key), (PLAIN, f" {meaning}")] for key, meaning in keys), width)


def divider(width: int, title: Line | None = None, hint: str = "") -> Line:
    end = f" {hint} ─" if hint else ""
    start = [(QUIET, "─ "), *clip(title, width - len(end) - 4), (PLAIN, " ")] if title else []
    return [*start, (QUIET, "─" * (width - line_cells(start) - len(end)) + end)]


def progress(done: int, total: int, width: int) -> Line:
    filled = width * done // max(total, 1)
    return [(ACCENT, "━" * filled), (QUIET, "─" * (width - filled))]
